/* The protocol is at the top of strands.h. A strand is only ever touched by the thread that runs it. The keys are in
 * one hash table, in which a lock guards each share of the buckets. */
#include "audit/strands.h"

#include "audit/shadow.h"
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

TSI_THREAD_LOCAL tsi_strand tsi_own_strand;

/* ---- Keys ---- */

typedef struct entry {
    struct entry *next;
    uintptr_t word;
    size_t width;
    uint32_t times[];
} entry;

enum { BUCKETS = 1 << 16, LOCKS = 64, WIDTH_STEP = 8 };

static entry *buckets[BUCKETS];
static tsi_spin_lock locks[LOCKS];

static uintptr_t word_of(const void *key) { return (uintptr_t)key - (uintptr_t)key % TSI_WORD_BYTES; }

static tsi_spin_lock *lock_of(uintptr_t word) { return &locks[tsi_hash(word) % LOCKS]; }

/* Takes the word's lock, and returns the link to its entry, or the NULL at the end of its bucket. */
static entry **lock_and_find(uintptr_t word)
{
    tsi_spin_acquire(lock_of(word));
    entry **link = &buckets[tsi_hash(word) % BUCKETS];
    while (*link && (*link)->word != word) {
        link = &(*link)->next;
    }
    return link;
}

/* Widths are multiples of the step, so that this is done in vectors. */
static void catch_up(uint32_t *restrict times, const uint32_t *restrict with, size_t width)
{
    for (size_t first = 0; first < width; first += WIDTH_STEP) {
        for (size_t i = first; i < first + WIDTH_STEP; i++) {
            times[i] = with[i] > times[i] ? with[i] : times[i];
        }
    }
}

static void add_to_key(const void *key, const uint32_t *times, size_t width)
{
    const uintptr_t word = word_of(key);
    entry **link = lock_and_find(word);
    entry *old = *link;
    if (!old || old->width < width) {
        *link = tsi_audit_allocate(sizeof *old + width * sizeof *times);
        if (old) {
            memcpy(*link, old, sizeof *old + old->width * sizeof *times);
            free(old);
        }
        (*link)->word = word;
        (*link)->width = width;
    }
    catch_up((*link)->times, times, width);
    tsi_spin_release(lock_of(word));
    if (!old) {
        tsi_shadow_mark_key(word);
    }
}

/* Returns the key's width. */
static size_t add_from_key(const void *key, uint32_t *times)
{
    const entry *found = *lock_and_find(word_of(key));
    const size_t width = found ? found->width : 0;
    if (found) {
        catch_up(times, found->times, width);
    }
    tsi_spin_release(lock_of(word_of(key)));
    return width;
}

void tsi_key_pass(const void *from, const void *to)
{
    uint32_t times[TSI_LINES] = {0};
    const size_t width = add_from_key(from, times);
    if (width > 0) {
        add_to_key(to, times, width);
    }
}

void tsi_key_forget(uintptr_t word)
{
    entry **link = lock_and_find(word);
    entry *found = *link;
    *link = found ? found->next : NULL;
    tsi_spin_release(lock_of(word));
    free(found);
}

void tsi_strands_start(void) { tsi_hold_across_forks(locks, LOCKS); }

/* ---- Lines ---- */

enum { SHARED_LINES = 61, FIRST_SHARED = TSI_NO_LINE - SHARED_LINES, LAST_TIME = INT32_MAX };

static tsi_atomic32 latest[TSI_LINES];
static tsi_atomic lines_asked_for;

static void widen(tsi_strand *self, size_t width)
{
    width = (width + WIDTH_STEP - 1) / WIDTH_STEP * WIDTH_STEP;
    self->width = width > self->width ? width : self->width;
}

/* True if the line's latest stretch was before the strand, which then has the next. */
static bool try_line(tsi_strand *self, size_t line)
{
    const uint32_t time = self->times[line];
    return time > 0 && time < LAST_TIME && tsi_load32(&latest[line]) == time &&
           tsi_cas32(&latest[line], time, time + 1);
}

/* On a line that has run out of times, all stretches from then on are one. */
static size_t take_any_line(tsi_strand *self)
{
    const size_t asked = tsi_add(&lines_asked_for, 1);
    const size_t line = asked < TSI_NO_LINE ? asked : FIRST_SHARED + asked % SHARED_LINES;
    uint32_t time = tsi_load32(&latest[line]);
    while (time < LAST_TIME && !tsi_cas32(&latest[line], time, time + 1)) {
        time = tsi_load32(&latest[line]);
    }
    self->times[line] = time < LAST_TIME ? time : LAST_TIME - 1;
    widen(self, line + 1);
    return line;
}

static size_t take_line(tsi_strand *self)
{
    if (try_line(self, self->last_line)) {
        return self->last_line;
    }
    for (size_t line = 0; line < self->width; line++) {
        if (try_line(self, line)) {
            return line;
        }
    }
    return take_any_line(self);
}

/* ---- Strands ---- */

/* The present stretch goes on, so whoever acquires a mirror seems to follow the rest of that too. */
static void tell_mirrors(const tsi_strand *self)
{
    for (size_t i = 0; i < TSI_MIRRORS; i++) {
        if (TSI_UNLIKELY(self->mirrors[i])) {
            add_to_key(self->mirrors[i], self->times, self->width);
        }
    }
}

void tsi_strand_mirror(tsi_strand *self, tsi_mirror which, const void *key)
{
    if (self->mirrors[which] != key) {
        self->mirrors[which] = key;
        add_to_key(key, self->times, self->width);
    }
}

void tsi_strand_clear(tsi_strand *self)
{
    memset(self, 0, offsetof(tsi_strand, times) + self->width * sizeof *self->times);
}

void tsi_strand_go_on(tsi_strand *self)
{
    self->last_line = take_line(self);
    self->stretch = tsi_stretch_at(self->last_line, ++self->times[self->last_line]);
    tell_mirrors(self);
}

void tsi_strand_release(tsi_strand *self, const void *key)
{
    self->stretch = 0;
    if (self->width > 0) {
        add_to_key(key, self->times, self->width);
    }
}

void tsi_strand_acquire(tsi_strand *self, const void *key)
{
    const size_t width = add_from_key(key, self->times);
    if (width > 0) {
        widen(self, width);
        tell_mirrors(self);
    }
}

void tsi_strand_follow_everything(tsi_strand *self)
{
    const size_t asked = tsi_load(&lines_asked_for);
    for (size_t line = 0; line < TSI_NO_LINE && line < asked; line++) {
        self->times[line] = tsi_load32(&latest[line]);
        widen(self, line + 1);
    }
    tell_mirrors(self);
}
