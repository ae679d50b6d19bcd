/* The workers' indices, and running on every worker. */
#include "base/options.h"
#include "task/task.h"

#include <ts/threads.h>

int ts_worker_index(void)
{
    tsi_thread *thread = tsi_thread_self();
    const tsi_body *body = thread->fiber ? tsi_fiber_locals(thread->fiber)->body : NULL;
    if (!thread->fiber && tsi_own_locals()->blocking) {
        return -1;
    }
    int index = tsi_worker_index(thread, body && body->mobility == TSI_PINNED); /* as a worker's affinity makes it */
    TSI_AUDIT(worker_index_given(&index));
    return index;
}

typedef struct worker_call {
    ts_worker_fn fn;
    void *arg;
    unsigned worker;
} worker_call;

static void call_on_worker(void *arg)
{
    const worker_call *call = arg;
    call->fn(call->worker, call->arg);
}

/* Makes a task for each worker, the last first, and links them through their jobs. */
static tsi_job *create_all(tsi_task_request request, worker_call call, ts_task_options options)
{
    tsi_thread *thread = tsi_thread_self();
    tsi_job *first = NULL;
    request.arg = &call;
    request.options = &options;
    for (unsigned left = ts_worker_count(); left > 0; left--) {
        call.worker = options.worker = left - 1;
        ts_task *task = tsi_task_create(thread, &request);
        if (!task) {
            while (first) {
                ts_task *unwanted = tsi_task_of_job(first);
                first = first->next;
                tsi_task_free(unwanted, thread);
            }
            return NULL;
        }
        task->fn = call_on_worker;
        task->job.next = first;
        first = &task->job;
    }
    return first;
}

ts_status ts_on_every_worker_at(ts_site site, ts_worker_fn fn, void *arg, const ts_every_worker_options *options)
{
    static const char call[] = "ts_on_every_worker";
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TS_INVALID;
    }
    tsi_scheduler_require(call, site);
    tsi_body *body = tsi_body_current(tsi_thread_self());
    tsi_body_may_wait(body, call, site);
    if (!fn) {
        tsi_task_without_fn(call, site);
        return TS_INVALID;
    }
    const ts_task_options as_task = {
        .name = options ? options->name : NULL,
        .priority = tsi_priority_or(options ? options->priority : TS_PRIORITY_DEFAULT, TS_PRIORITY_HIGH),
        .arg_size = sizeof(worker_call),
        .affinity = TS_AFFINITY_WORKER,
    };
    tsi_job *job = create_all((tsi_task_request){.type = &tsi_plain_task, .call = call, .site = site},
                              (worker_call){.fn = fn, .arg = arg}, as_task);
    if (!job) {
        return ts_error_status();
    }
    ts_task *tasks[TS_MAX_WORKERS];
    size_t count = 0;
    while (job) {
        tasks[count] = tsi_task_of_job(job);
        job = job->next;
        tsi_task_make_ready(tasks[count++]);
    }
    for (size_t i = 0; i < count; i++) {
        tsi_task_wait(tasks[i], body, call, site);
    }
    ts_status status = TS_OK;
    for (size_t i = 0; i < count; i++) {
        status = status == TS_OK ? ts_poll(tasks[i]) : status;
        ts_task_release(tasks[i]);
    }
    return status;
}
