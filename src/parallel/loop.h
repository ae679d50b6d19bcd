/* What the patterns, graphs and the harness need of loops. */
#ifndef TSI_PARALLEL_LOOP_H
#define TSI_PARALLEL_LOOP_H

#include "base/audit_hooks.h"

#include <ts/parallel_for.h>

/* ts_parallel_for for chunks of that kind. The items of a pattern are blocks, each of which may be long. */
ts_status tsi_parallel_for_kind(ts_site site, size_t count, ts_range_fn fn, void *arg,
                                const ts_parallel_options *options, tsi_chunk_kind kind);

/* Whether the loop with that activity has a chunk that is yet to start. */
struct tsi_activity;
bool tsi_loop_has_work(struct tsi_activity *activity);

/* Whether it was started by ts_parallel_for_async. */
bool tsi_loop_is_async(struct tsi_activity *activity);

#endif
