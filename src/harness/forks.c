/* What a forked child may not do, because the scheduler's threads stayed with its parent. */
#include "harness/lifetime.h"

#include "task/body.h"

uint8_t tsi_fork_depth;

static void report_return(tsi_job *job, tsi_thread *thread)
{
    (void)job, (void)thread;
    tsi_fatal("a child that was forked inside a body has returned from it, and has no scheduler to return to\n"
              "  fix: end the child with exec or _exit");
}

void tsi_on_scheduler_forgotten(void)
{
    static const tsi_job_type type = {.run = report_return};
    static tsi_job job = {.type = &type};
    tsi_fork_depth++;
    tsi_thread *thread = tsi_thread_self();
    if (thread->fiber) {
        thread->handed = &job;
    }
}

void tsi_on_inherited_handle(const char *call, ts_site site)
{
    tsi_fatal("%s was given a handle from before a fork, whose scheduler runs only in the parent\n"
              "  fix: in the child, make new handles and leave the old ones alone, also at exit; or fork while no "
              "scheduler runs",
              tsi_label_of(call, NULL, site).text);
}
