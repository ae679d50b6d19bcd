/* Sleeps and delayed launches.
 *
 * A delayed task becomes ready when its timer fires, or when its token's hook disarms the timer;
 * the timers' lock lets only one of the two happen. A worker then runs or skips it like any other,
 * so neither the timer thread nor the canceller runs user code. */
#include "base/options.h"
#include "task/task.h"
#include "time/timer.h"
#include "time/wait.h"

#include <ts/timers.h>

typedef struct delayed {
    ts_task task;
    tsi_timer timer;
    tsi_cancel_hook hook;
    bool cancelled; /* by the scheduler's end */
} delayed;

uint64_t ts_now(void) { return tsi_os_now(); }

static void on_timer(tsi_timer *timer, bool cancelled)
{
    delayed *self = TSI_CONTAINER(timer, delayed, timer);
    self->cancelled = cancelled;
    tsi_task_make_ready(&self->task);
}

static void on_cancel(tsi_cancel_hook *hook)
{
    delayed *self = TSI_CONTAINER(hook, delayed, hook);
    if (tsi_timer_disarm(&self->timer)) {
        tsi_task_make_ready(&self->task);
    }
}

static void execute(ts_task *task, tsi_thread *thread)
{
    delayed *self = TSI_CONTAINER(task, delayed, task);
    tsi_pending_add(thread, -1);
    tsi_token_unhook(task->token, &self->hook);
    tsi_failure *failure = tsi_task_call(task, thread, self->cancelled, NULL, NULL);
    tsi_task_settle(task, tsi_thread_self(), failure);
}

static ts_task *launch_after(tsi_task_request *request, uint64_t delay_ns, ts_task_fn fn)
{
    tsi_scheduler_require(request->call, request->site);
    if (!fn) {
        tsi_task_without_fn(request->call, request->site);
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    tsi_thread *thread = tsi_thread_self();
    ts_task *task = tsi_task_create(thread, request);
    if (!task) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    delayed *self = TSI_CONTAINER(task, delayed, task);
    task->fn = fn;
    self->timer = (tsi_timer){0};
    self->cancelled = false;
    tsi_pending_add(thread, 1);
    tsi_token_hook(task->token, &self->hook, on_cancel);
    tsi_timer_arm(&self->timer, tsi_deadline_after(delay_ns), on_timer);
    if (tsi_token_cancelled(task->token)) {
        on_cancel(&self->hook); /* the hook may have come before there was a timer to disarm */
    }
    return task;
}

ts_task *ts_launch_after_at(ts_site site, uint64_t delay_ns, ts_task_fn fn, void *arg, const ts_task_options *options)
{
    static const tsi_task_type type = {
        .job = TSI_CLAIMABLE_JOB, .kind = "delayed task", .size = sizeof(delayed), .execute = execute};
    tsi_task_request request = {.type = &type, .call = "ts_launch_after", .site = site, .arg = arg, .options = options};
    return launch_after(&request, delay_ns, fn);
}

static void do_nothing(void *arg) { (void)arg; }

ts_task *ts_sleep_async_at(ts_site site, uint64_t delay_ns, const ts_sleep_options *options)
{
    static const tsi_task_type type = {
        .job = TSI_CLAIMABLE_JOB, .kind = "sleep", .size = sizeof(delayed), .execute = execute};
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_sleep_async", site)) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    /* High, so that it settles on time; its waiters still resume at their own priorities. */
    const ts_task_options as_task = {.priority = TS_PRIORITY_HIGH, .token = options ? options->token : NULL};
    tsi_task_request request = {.type = &type, .call = "ts_sleep_async", .site = site, .options = &as_task};
    return launch_after(&request, delay_ns, do_nothing);
}

ts_status ts_sleep_at(ts_site site, uint64_t delay_ns, const ts_sleep_options *options)
{
    static const char call[] = "ts_sleep";
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TS_INVALID;
    }
    tsi_scheduler_require(call, site);
    tsi_body_may_wait(tsi_body_current(tsi_thread_self()), call, site);
    if (tsi_wait_until(tsi_deadline_after(delay_ns), options ? options->token : NULL, call, site) != TS_OK) {
        return TSI_ERROR(TS_CANCELLED, "%s was cancelled", tsi_label_of(call, NULL, site).text);
    }
    return TS_OK;
}
