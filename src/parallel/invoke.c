/* Fork and join: a loop with one branch to a chunk. */
#include "base/error.h"
#include "base/options.h"
#include "parallel/runners.h"

#include <stdint.h>
#include <ts/parallel_for.h>

static void call_branch(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)end;
    (void)slot;
    tsi_call_branch(arg, begin);
}

ts_status ts_parallel_invoke_at(ts_site site, const ts_branch *branches, size_t count, const ts_invoke_options *options)
{
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_parallel_invoke", site)) {
        return TS_INVALID;
    }
    for (size_t i = 0; i < count && count <= PTRDIFF_MAX; i++) {
        if (!branches || !branches[i].fn) {
            return TSI_ERROR(TS_INVALID, "%s: the fn of branch %zu is NULL",
                             tsi_label_of("ts_parallel_invoke", options ? options->name : NULL, site).text, i);
        }
    }
    static const ts_parallel_options plain = {.balance = TS_BALANCE_SINGLE};
    ts_parallel_options given;
    const ts_parallel_options *as_loop = &plain;
    if (TSI_UNLIKELY(options)) {
        given = (ts_parallel_options){.name = options->name,
                                      .priority = options->priority,
                                      .balance = TS_BALANCE_SINGLE,
                                      .token = options->token};
        as_loop = &given;
    }
    return tsi_run_branches(
        &(tsi_loop_call){site, count, call_branch, (void *)&branches, as_loop, TSI_CHUNK_BRANCH, 0});
}
