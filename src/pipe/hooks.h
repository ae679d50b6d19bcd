/* What the pipes ask of the graphs, which lie above them. See graph/between.c. */
#ifndef TSI_PIPE_HOOKS_H
#define TSI_PIPE_HOOKS_H

#include <ts/guarded.h>

/* ts_access and ts_access_async with `between_runs`. The uses and `fn` are valid for that call. */
ts_status tsi_access_between_runs(ts_site site, const ts_use *uses, size_t count, ts_body_fn fn, void *arg,
                                  const ts_access_options *options);
ts_task *tsi_access_between_runs_async(ts_site site, const ts_use *uses, size_t count, ts_body_fn fn, void *arg,
                                       const ts_task_options *options);

#endif
