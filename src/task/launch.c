/* The plain task: a function and its argument. */
#include "task/task.h"

static void execute(ts_task *task, tsi_thread *thread)
{
    const ts_status status = tsi_task_call(task, thread, false, NULL);
    tsi_task_settle(task, tsi_thread_self(), status);
}

const tsi_task_type tsi_plain_task = {
    .job = TSI_CLAIMABLE_JOB, .kind = "task", .size = sizeof(ts_task), .execute = execute};

ts_task *ts_launch_at(ts_site site, ts_task_fn fn, void *arg, const ts_task_options *options)
{
    tsi_scheduler_require("ts_launch", site);
    if (!fn) {
        return tsi_task_without_fn("ts_launch", site);
    }
    tsi_thread *thread = tsi_thread_self();
    tsi_task_request request = {
        .type = &tsi_plain_task, .call = "ts_launch", .site = site, .arg = arg, .options = options};
    ts_task *task = tsi_task_create(thread, &request);
    if (task) {
        task->fn = fn;
        tsi_store(&task->state, TSI_TASK_HANDLE + TSI_TASK_HOLD + TSI_TASK_READY);
        tsi_task_submit(task, thread);
        TSI_SHUFFLE_POINT();
    }
    return task;
}

ts_status ts_detach(ts_task *task)
{
    if (!task) {
        return tsi_error_of_null("ts_detach");
    }
    ts_task_release(task);
    return TS_OK;
}
