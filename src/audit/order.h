/* The hooks by which audit learns the order of ts's work. base/audit_hooks.h says when each is called. */
#ifndef TSI_AUDIT_ORDER_H
#define TSI_AUDIT_ORDER_H

#include "audit/strands.h"

void tsi_pass(const void *from, const void *to);
void tsi_forget(const void *memory, size_t size);
void tsi_turn_begins(const tsi_turn *turn);
void tsi_turn_ends(const tsi_turn *turn);
void tsi_node_is_ready(const struct tsi_run *run, const ts_graph_node *node);
void tsi_node_follows(const ts_graph_node *node);
void tsi_run_begins(const struct tsi_run *run);
void tsi_run_ends(const struct tsi_run *run);
void tsi_body_begins(tsi_body *body);
void tsi_body_ends(const tsi_body *body);
void tsi_thread_has_started(void);
void tsi_all_work_has_ended(void);
void tsi_worker_index_given(int *index);

/* Inside only: the two ends of a body's strand, or of one chunk's. The first follows the key, unless that is NULL. */
void tsi_strand_begin(const tsi_body *body, const void *key);
void tsi_strand_end(const tsi_body *body);

/* ---- loops.c ---- */

void tsi_chunk_begins(tsi_body *chunk, tsi_audit_loop *loop, unsigned *slot, bool deal);
void tsi_tile_begins(tsi_body *chunk, size_t tile);

/* Inside only. */
void tsi_chunk_ends(const tsi_body *chunk);

#endif
