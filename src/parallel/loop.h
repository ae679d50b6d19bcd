/* What the patterns and ts_parallel_invoke need of loops. */
#ifndef TSI_PARALLEL_LOOP_H
#define TSI_PARALLEL_LOOP_H

#include "base/audit_hooks.h"

#include <ts/parallel_for.h>

/* ts_parallel_for for chunks of that kind. The items of a pattern are blocks, each of which may be long. */
ts_status tsi_parallel_for_kind(ts_site site, size_t count, ts_range_fn fn, void *arg,
                                const ts_parallel_options *options, tsi_chunk_kind kind);

#endif
