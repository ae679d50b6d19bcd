/* What the files of the audit library share.
 *
 *   compiler.c, atomics.c  The functions that instrumented code calls.
 *   permits.c              Whether the running body may touch an address.
 *   loops.c, ledger.c      Whether another slot of its loop has touched it.
 *   unused.c               What each node has touched. */
#ifndef TSI_AUDIT_H
#define TSI_AUDIT_H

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

/* ---- loops.c ---- */

void tsi_loop_begins(tsi_body *caller, unsigned slots, tsi_chunk_kind kind);
void tsi_loop_ended(tsi_body *caller);
void tsi_chunk_begins(tsi_body *chunk, unsigned *slot, bool deal);
void tsi_tile_begins(tsi_body *chunk, size_t tile, size_t size);

/* Whether the body is in a chunk whose loop borrows the object for writing. */
bool tsi_loop_shares(const tsi_body *body, const ts_guarded *object);

/* Enters an access to such an object in the loop's ledger. Fatal if it conflicts with another slot's. */
void tsi_loop_record(const tsi_body *body, const ts_guarded *object, uintptr_t address, size_t size, ts_mode mode,
                     tsi_code code);

/* The region's memory changes hands, so what the body's loops did with it no longer counts. */
void tsi_loops_forget(const tsi_body *body, const tsi_region *region);

/* Stops comparing the slots of the body's loops. */
void tsi_loops_excuse(const tsi_body *body);

/* ---- unused.c ---- */

void tsi_unused_configure(void);
void tsi_node_begins(ts_graph_node *node);
void tsi_node_write_unused(const ts_graph_node *node, FILE *stream, size_t *count);

/* Credits the access to the node that the body is part of, if there is one. */
void tsi_node_touch(const tsi_body *body, const ts_guarded *object, ts_mode mode);

#endif
