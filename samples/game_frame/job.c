#include "job.h"

#include "require.h"

#include <ts/digest.h>

static void work(void *arg)
{
    const JobOrder *order = arg;
    order->fn(order->request, ts_result(sizeof(JobAnswer)));
}

void job_start(Job *job, const Frame *frame, JobOrder order)
{
    TS_CHECK_WRITE(job);
    *job = (Job){.busy = true, .order = order};
    if (frame->driver == DRIVER_SERIAL) {
        return;
    }
    job->token = ts_token_create();
    require(job->token != NULL);
    job->task = ts_launch(work, &order,
                          &(ts_task_options){.name = order.name,
                                             .priority = TS_PRIORITY_LOW,
                                             .token = job->token,
                                             .arg_size = sizeof order,
                                             .result_size = sizeof(JobAnswer)});
    require(job->task != NULL);
}

JobAnswer job_collect(Job *job)
{
    TS_CHECK_WRITE(job);
    JobAnswer answer = {{0}};
    if (job->task) {
        /* A system may wait for this task while it holds objects, because the task needs none. */
        require(ts_join_result(job->task, &answer, sizeof answer) == TS_OK);
    } else {
        job->order.fn(job->order.request, &answer);
    }
    ts_token_release(job->token);
    *job = (Job){.busy = false};
    return answer;
}

void job_cancel(Job *job)
{
    TS_CHECK_WRITE(job);
    if (job->task) {
        ts_token_cancel(job->token);
        ts_token_release(job->token);
        ts_task_release(job->task);
    }
    *job = (Job){.busy = false};
}

void job_destroy(void *job) { job_cancel(job); }

/* It leaves out the pointers, and the padding after `busy`. */
uint64_t job_hash(const void *value, void *user)
{
    (void)user;
    const Job *job = value;
    uint64_t hash = ts_hash_bytes(0, &job->busy, sizeof job->busy);
    hash = ts_hash_bytes(hash, &job->order.request, sizeof job->order.request);
    return ts_hash_bytes(hash, &job->order.due_frame, sizeof job->order.due_frame);
}
