/* The plain task: a function and its argument. */
#include "task/throttle.h"

#include <string.h>

static void execute(ts_task *task, tsi_thread *thread)
{
    tsi_failure *failure = tsi_task_call(task, thread, false, NULL, NULL);
    tsi_task_settle(task, tsi_thread_self(), failure);
}

static void run(tsi_job *job, tsi_thread *thread)
{
    if (!tsi_throttle_holds(tsi_task_of_job(job), tsi_task_job_priority, thread)) {
        tsi_task_run_job(job, thread);
    }
}

const tsi_task_type tsi_plain_task = {
    .job = TSI_CLAIMABLE_JOB_RUN_BY(run), .kind = "task", .size = sizeof(ts_task), .execute = execute};

static const char call[] = "ts_launch";

static inline void prepare(ts_task *task, ts_task_fn fn, tsi_thread *thread)
{
    task->job.ownership = tsi_ownership_here(thread, TSI_LAUNCHED);
    task->fn = fn;
    tsi_throttle_note_launch(task, thread);
    tsi_store(&task->state, TSI_TASK_HANDLE + TSI_TASK_HOLD + TSI_TASK_READY);
}

static TSI_NOINLINE ts_task *launch_in_full(ts_site site, ts_task_fn fn, void *arg, const ts_task_options *options)
{
    if (!fn) {
        tsi_task_without_fn(call, site);
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    tsi_thread *thread = tsi_thread_self();
    tsi_task_request request = {.type = &tsi_plain_task, .call = call, .site = site, .arg = arg, .options = options};
    ts_task *task = tsi_task_create(thread, &request);
    if (task) {
        prepare(task, fn, thread);
        tsi_task_submit(task, thread);
        TSI_SHUFFLE(at_launch());
    }
    return task ? task : TSI_NO_HANDLE(TSI_TASK_TAG);
}

/* Whether the options only give the task a small argument or result that is nothing but bytes. */
static inline bool only_sizes_are_set(const ts_task_options *options)
{
    enum { SMALL = 256 };
    uintptr_t others = (uintptr_t)options->name | (unsigned)options->priority | (uintptr_t)options->token |
                       (uintptr_t)options->arg_destroy | (uintptr_t)options->result_destroy |
                       (unsigned)options->affinity | options->worker | options->stack_size |
                       (uintptr_t)options->arg_construct | (options->arg_size | options->result_size) / SMALL;
    for (size_t i = 0; i < sizeof options->reserved / sizeof *options->reserved; i++) {
        others |= (uintptr_t)options->reserved[i];
    }
    /* The flags come last: in options that were never initialised they are not even bools. */
    return !others && !options->pinned && !options->may_migrate && !options->between_runs;
}

/* The next commonest case, and that of most lambdas. */
static TSI_NOINLINE ts_task *launch_with_options(ts_site site, ts_task_fn fn, void *arg, const ts_task_options *options)
{
    tsi_thread *thread = &tsi_this_thread;
    const size_t result_at = tsi_align_up(sizeof(ts_task), TSI_MAX_ALIGN);
    const size_t arg_at = result_at + tsi_align_up(options->result_size, TSI_MAX_ALIGN);
    const bool is_plain = only_sizes_are_set(options) && fn && (arg || !options->arg_size) && tsi_site_lasts(site) &&
                          thread->cache && tsi_takes_shortcuts();
    ts_task *task = TSI_LIKELY(is_plain) ? tsi_block_allocate(thread->cache, arg_at + options->arg_size) : NULL;
    if (TSI_UNLIKELY(!task)) {
        return launch_in_full(site, fn, arg, options);
    }
    char *block = (char *)task;
    tsi_task_init(task, &tsi_plain_task, options->arg_size ? memcpy(block + arg_at, arg, options->arg_size) : arg,
                  site);
    task->result_size = (uint32_t)options->result_size;
    if (options->result_size) {
        memset(block + result_at, 0, options->result_size);
    }
    prepare(task, fn, thread);
    tsi_submit(thread, &task->job, TS_PRIORITY_NORMAL);
    return task;
}

/* The commonest case has a path of its own: no options, a site that needs no copy, and a block at hand. */
TSI_NOINLINE ts_task *ts_launch_at(ts_site site, ts_task_fn fn, void *arg, const ts_task_options *options)
{
    tsi_scheduler_require(call, site);
    if (TSI_UNLIKELY(options)) {
        return launch_with_options(site, fn, arg, options);
    }
    tsi_thread *thread = &tsi_this_thread;
    const bool is_plain =
        fn && tsi_site_lasts(site) && tsi_block_at_hand(thread->cache, sizeof(ts_task)) && tsi_takes_shortcuts();
    ts_task *task = TSI_LIKELY(is_plain) ? tsi_block_allocate(thread->cache, sizeof *task) : NULL;
    if (TSI_UNLIKELY(!task)) {
        return launch_in_full(site, fn, arg, NULL);
    }
    tsi_task_init(task, &tsi_plain_task, arg, site);
    prepare(task, fn, thread);
    tsi_enqueue(thread, &task->job, TS_PRIORITY_NORMAL, false);
    return task;
}

ts_status ts_detach(ts_task *task)
{
    if (!task) {
        return tsi_error_of_null(TSI_TASK_TAG, "ts_detach");
    }
    tsi_note_detached(tsi_thread_self(), &task->job);
    ts_task_release(task);
    return TS_OK;
}
