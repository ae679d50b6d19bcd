/* What the patterns need of loops. */
#ifndef TSI_PARALLEL_LOOP_H
#define TSI_PARALLEL_LOOP_H

#include <ts/parallel_for.h>

/* ts_parallel_for over blocks, each of which may be long. */
ts_status tsi_parallel_for_blocks(ts_site site, size_t count, ts_range_fn fn, void *arg,
                                  const ts_parallel_options *options);

#endif
