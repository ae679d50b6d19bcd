/* A run's scratch memory.
 *
 * Its list of pages is under its lock, which comes before those of the pages and the heap. A body that asks is a part
 * of one of the run's nodes, so it ends before the run concludes. The counts of the nodes and the sinks carry its
 * writes there, and the list is then given back with no lock. */
#include "task/scratch.h"

#include "graph/run.h"

#include <ts/scratch.h>

void *ts_run_scratch(size_t size)
{
    static const char call[] = "ts_run_scratch";
    tsi_thread *thread = tsi_thread_self();
    const tsi_body *body = tsi_body_outermost(tsi_body_current(thread));
    if (body->kind != TSI_BODY_NODE) {
        return tsi_scratch_refuse(call, size, TS_INVALID);
    }
    if (size > TSI_MAX_SCRATCH_SIZE) {
        return tsi_scratch_refuse(call, size, TS_LIMIT);
    }
    tsi_run *run = TSI_CONTAINER(body->activity, tsi_run, activity);
    tsi_lock_acquire(&run->scratch_lock);
    void *memory = tsi_pages_cut(&run->scratch, size, tsi_page_source_of(thread));
    tsi_lock_release(&run->scratch_lock);
    return memory ? memory : tsi_scratch_refuse(call, size, TS_NO_MEMORY);
}
