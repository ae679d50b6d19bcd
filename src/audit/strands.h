/* The logical order of all work, as vector clocks.
 *
 * A *strand* is work that runs in sequence: a task, a node, a chunk, or a thread's own code. It passes on all that it
 * knows by *releasing* to a *key*, which is any address, and learns what was released there by *acquiring* it. A
 * release comes before the real step that it stands for, and an acquire after. Which thread runs a strand orders
 * nothing.
 *
 * A release ends a *stretch* of the strand. A stretch that touches memory takes the next *time* of one of the *lines*,
 * and is before whoever has reached that time on that line. It picks a line whose latest stretch is before it, which
 * loses nothing. If there is no such line left, it shares one of the last few, and then seems to follow more than it
 * does. Every shortcut here errs in that direction: it may hide a race, but never makes one up. */
#ifndef TSI_STRANDS_H
#define TSI_STRANDS_H

#include "audit/audit.h"

enum { TSI_LINE_BITS = 9, TSI_TIME_BITS = 31, TSI_LINES = 1 << TSI_LINE_BITS };

/* No stretch is on this one, so nothing ever follows what is said to be. */
enum { TSI_NO_LINE = TSI_LINES - 1 };

/* A line above a time. 0 is before everything. */
typedef uint64_t tsi_stretch;

static inline tsi_stretch tsi_stretch_at(size_t line, uint32_t time)
{
    return (tsi_stretch)line << TSI_TIME_BITS | time;
}

/* What a strand uses of the thread's own variables: see thread_locals.c. */
typedef struct tsi_local_uses {
    uintptr_t read_begin, read_end, written_begin, written_end;
    bool has_read_pointer;
    bool follows_thread; /* it has acquired the thread's key since it came to this thread */
} tsi_local_uses;

typedef enum tsi_mirror { TSI_FOR_JOINER, TSI_FOR_THREAD, TSI_FOR_INDEX, TSI_MIRRORS } tsi_mirror;

typedef struct tsi_strand {
    tsi_stretch stretch; /* 0 from a release until it next touches memory */
    size_t last_line;
    const void *mirrors[TSI_MIRRORS]; /* keys that learn all that it does, with no release; or NULL */
    tsi_local_uses locals;
    unsigned locks;            /* of the program's, that it holds */
    const ts_guarded *entered; /* the latest object through whose own atomic it has acquired */
    const ts_guarded *entered_at_fence;
    const void *peeked[8]; /* a ring of the atomics that it has loaded, which a fence may yet acquire */
    unsigned peeks;
    bool has_fenced;       /* so its relaxed stores release */
    unsigned worker_index; /* plus one, once it has been dealt one */
    size_t width;          /* the times from here on are 0 */
    uint32_t times[TSI_LINES];
} tsi_strand;

static inline bool tsi_strand_follows(const tsi_strand *self, tsi_stretch stretch)
{
    return self->times[stretch >> TSI_TIME_BITS] >= stretch % ((tsi_stretch)1 << TSI_TIME_BITS);
}

/* That of the calling thread's own code, and of the bodies that must run on this thread. */
extern TSI_THREAD_LOCAL tsi_strand tsi_own_strand;

static inline tsi_strand *tsi_strand_of(const tsi_body *body)
{
    while (body->kind == TSI_BODY_ACCESS) {
        body = body->outer;
    }
    return body->audit.strand ? body->audit.strand : &tsi_own_strand;
}

/* ---- strands.c. All of these but the first need the thread to be inside. ---- */

void tsi_strands_start(void);

/* Makes it a new strand, which follows nothing. */
void tsi_strand_clear(tsi_strand *self);

/* Gives it a stretch. */
void tsi_strand_go_on(tsi_strand *self);

void tsi_strand_release(tsi_strand *self, const void *key);
void tsi_strand_acquire(tsi_strand *self, const void *key);
void tsi_strand_follow_everything(tsi_strand *self);
void tsi_strand_mirror(tsi_strand *self, tsi_mirror which, const void *key);

/* Acquires one key and releases to the other, in no strand. */
void tsi_key_pass(const void *from, const void *to);

/* For a key whose memory changes hands. */
void tsi_key_forget(uintptr_t word);

/* ---- order.c ---- */

/* The strand of the running code. NULL in ts's own code between two bodies. */
tsi_strand *tsi_running_strand(void);

/* For that strand, from outside. */
void tsi_release(const void *key);
void tsi_acquire(const void *key);

/* ---- thread_locals.c ---- */

/* Narrows [*begin, *end) to addresses that are all the thread's own variables or all not, and says which. The C
 * library's own, such as errno, lead to no memory of the program's. */
typedef enum tsi_locality { TSI_NOT_LOCAL, TSI_LOCAL, TSI_LOCAL_TO_LIBC } tsi_locality;
tsi_locality tsi_locality_of(uintptr_t address, uintptr_t *begin, uintptr_t *end);

/* Says that the thread may have been given room for the variables of another library. */
void tsi_locals_may_have_grown(void);

void tsi_local_access(tsi_strand *self, uintptr_t address, size_t size, ts_mode mode);

/* For a pointer that the thread has kept somewhere else. */
void tsi_local_pointer_read(tsi_strand *self);

/* Has the strand follow the earlier ones of its thread, if it may have reached memory as they did. True if it had not.
 */
bool tsi_strand_follow_thread(tsi_strand *self);

#endif
