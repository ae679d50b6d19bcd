/* What the files of the audit library share.
 *
 *   compiler.c, atomics.c           The functions that instrumented code calls.
 *   libc.c, formats.c               Those that it calls in place of the C library's.
 *   malloc.c, threads.c, signals.c  Those that the whole process does.
 *   permits.c                       Whether the running body may touch an address.
 *   strands.c, order.c, loops.c     Which work follows which.
 *   shadow.c, places.c, races.c     Whether other work has touched the address, and which.
 *   blocks.c, thread_locals.c       What kind of memory it is.
 *   unused.c                        What each node has touched.
 *   learn*.c                        What nodes with no uses share. */
#ifndef TSI_AUDIT_H
#define TSI_AUDIT_H

#include "audit/inside.h"
#include "harness/audit_bridge.h"

/* ts's functions. Set before any instrumented code runs. */
extern const tsi_audit_bridge *tsi_engine;

/* Where an access is in the code: the address that its hook returns to. */
typedef uintptr_t tsi_code;

#define TSI_CALLER ((tsi_code)__builtin_return_address(0))

/* The body that runs on the calling thread. */
tsi_body *tsi_audited_body(void);

/* "file.c:12" */
tsi_label tsi_code_label(tsi_code code);

/* "offset 8 of its value", for an address that an object owns. */
tsi_label tsi_offset_label(uintptr_t address);

/* Whether the body is between ts_audit_exempt_begin and its end, or works for one that is. */
bool tsi_is_exempt(const tsi_body *body);

/* Makes every thread ask again. */
void tsi_void_permits(void);

/* For memory that is being freed: checks that as a write of the registered blocks in it, and unregisters them. */
void tsi_free_registered(uintptr_t begin, size_t size, tsi_code code);

/* Narrows [*begin, *end), which has the address, to one side of each end of [low, high). True if it is inside. */
static inline bool tsi_narrow(uintptr_t address, uintptr_t low, uintptr_t high, uintptr_t *begin, uintptr_t *end)
{
    const uintptr_t below = address >= high ? high : address >= low ? low : 0;
    const uintptr_t above = address < low ? low : address < high ? high : UINTPTR_MAX;
    *begin = below > *begin ? below : *begin;
    *end = above < *end ? above : *end;
    return address >= low && address < high;
}

/* For a fiber's `lowest_audited`. */
static inline void tsi_note_lowest(uintptr_t *lowest, uintptr_t address)
{
    if (address - 1 < *lowest - 1) {
        *lowest = address;
    }
}

/* ---- loops.c ---- */

/* The chunk that the body is part of, or NULL. */
static inline const tsi_body *tsi_chunk_of(const tsi_body *body)
{
    while (body->kind != TSI_BODY_CHUNK && body->lender) {
        body = body->lender;
    }
    return body->kind == TSI_BODY_CHUNK ? body : NULL;
}

static inline bool tsi_kind_has_slots(tsi_chunk_kind kind) { return kind == TSI_CHUNK_RANGE || kind == TSI_CHUNK_BAND; }

/* Whether the body is in a chunk, or the starter, of a loop that borrows the object for writing. */
bool tsi_loop_shares(const tsi_body *body, const ts_guarded *object);

/* ---- unused.c ---- */

void tsi_unused_configure(void);
void tsi_node_begins(ts_graph_node *node);
void tsi_node_write_unused(const ts_graph_node *node, FILE *stream, size_t *count);

/* Credits the access to the node that the body is part of, if there is one. */
void tsi_node_touch(const tsi_body *body, const ts_guarded *object, ts_mode mode);

#endif
