/* Waits that several things can end: tasks, a deadline, a token.
 *
 * They race to set `outcome`, and the winner wakes the waiter. The waiter then withdraws from each
 * of them. Each makes its call under a lock that withdrawing takes too, so afterwards none can touch
 * the race, and an old deadline can never wake a later wait. */
#include "time/wait.h"

#include "base/options.h"
#include "task/task.h"
#include "time/timer.h"

#include <ts/wait.h>

typedef enum outcome { UNDECIDED, SETTLED, EXPIRED, STOPPED } outcome;

typedef struct race {
    tsi_waiter waiter;
    tsi_atomic outcome;
    tsi_atomic missing; /* tasks that must still settle */
    tsi_timer timer;
    tsi_cancel_hook hook;
} race;

typedef struct entrant {
    tsi_watcher watcher;
    race *race; /* NULL if it never joined */
} entrant;

typedef struct terms {
    tsi_wait wait;
    size_t needed; /* of wait.tasks, not counting NULL entries */
    bool timed;
    uint64_t deadline;
    ts_token *token;
} terms;

static void decide(race *self, outcome result, ts_priority priority)
{
    if (tsi_cas(&self->outcome, UNDECIDED, result)) {
        tsi_waiter_wake(&self->waiter, priority);
    }
}

static void count_settled(race *self, ts_priority priority)
{
    if (tsi_subtract(&self->missing, 1) == 1) {
        decide(self, SETTLED, priority);
    }
}

static void on_settled(tsi_watcher *watcher, ts_priority priority)
{
    count_settled(TSI_CONTAINER(watcher, entrant, watcher)->race, priority);
}

static void on_timer(tsi_timer *timer, bool cancelled)
{
    decide(TSI_CONTAINER(timer, race, timer), cancelled ? STOPPED : EXPIRED, TS_PRIORITY_DEFAULT);
}

static void on_cancel(tsi_cancel_hook *hook) { decide(TSI_CONTAINER(hook, race, hook), STOPPED, TS_PRIORITY_DEFAULT); }

static outcome run_race(const terms *given, entrant *entrants)
{
    const tsi_wait *wait = &given->wait;
    tsi_thread *thread = tsi_thread_self();
    race self = {.missing = {given->needed}};
    tsi_waiter_init(&self.waiter, thread);

    for (size_t i = 0; i < wait->task_count; i++) {
        entrants[i] = (entrant){.watcher.settled = on_settled, .race = wait->tasks[i] ? &self : NULL};
        if (wait->tasks[i] && !tsi_task_watch(wait->tasks[i], &entrants[i].watcher)) {
            entrants[i].race = NULL;
            count_settled(&self, TS_PRIORITY_DEFAULT);
        }
    }
    if (!tsi_token_hook(given->token, &self.hook, on_cancel)) {
        on_cancel(&self.hook);
    }
    if (given->timed) {
        tsi_timer_arm(&self.timer, given->deadline, on_timer);
    }

    tsi_body_wait(tsi_body_current(thread), &self.waiter, wait);

    if (given->timed) {
        tsi_timer_disarm(&self.timer);
    }
    tsi_token_unhook(given->token, &self.hook);
    for (size_t i = 0; i < wait->task_count; i++) {
        if (entrants[i].race) {
            tsi_task_unwatch(wait->tasks[i], &entrants[i].watcher);
        }
    }
    return (outcome)tsi_load(&self.outcome);
}

ts_status tsi_wait_until(uint64_t deadline, ts_token *token, const char *call, ts_site site)
{
    const terms given = {
        .wait = {.call = call, .site = site, .is_sleep = true}, .timed = true, .deadline = deadline, .token = token};
    TSI_NET_HOOK(tsi_on_poll_begun(TSI_POLL_FOR_END); tsi_on_poll_begun(TSI_POLL_SLEEP));
    const outcome result = run_race(&given, NULL);
    TSI_NET_HOOK(tsi_on_poll_ended());
    return result == EXPIRED ? TS_OK : TS_CANCELLED;
}

/* ---- Waiting for tasks ---- */

static size_t count_settled_tasks(const tsi_wait *wait)
{
    size_t settled = 0;
    for (size_t i = 0; i < wait->task_count; i++) {
        settled += wait->tasks[i] && tsi_task_status(wait->tasks[i]) != TS_PENDING;
    }
    return settled;
}

static size_t count_present(ts_task *const tasks[], size_t count)
{
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        present += tasks[i] != NULL;
    }
    return present;
}

/* TS_OK once `needed` of the tasks have settled, and otherwise why the wait gave up. */
static ts_status await_some(const tsi_wait *wait, size_t needed, const ts_wait_options *options)
{
    enum { ON_STACK = 16 };
    if (!TSI_OPTIONS_ARE_KNOWN(options, wait->call, wait->site)) {
        return TS_INVALID;
    }
    TSI_SHUFFLE(at_call());
    const tsi_body *body = tsi_body_current(tsi_thread_self());
    TSI_HOOK(for (size_t i = 0; i < wait->task_count; i++) { tsi_task_check(wait->tasks[i], wait->call, wait->site); });
    tsi_body_may_wait(body, wait->call, wait->site);
    TSI_RANK_HOOK(tsi_on_holder_awaits(body, wait->tasks, wait->task_count, wait->call, wait->site));
    if (count_settled_tasks(wait) >= needed) {
        return TS_OK;
    }
    terms given = {.wait = *wait, .needed = needed, .token = options ? options->token : NULL};
    if (options && options->timeout_ns > 0) {
        tsi_scheduler_require(wait->call, wait->site);
        given.timed = true;
        given.deadline = tsi_deadline_after(options->timeout_ns);
    }
    TSI_WATCH_HOOK(given.wait.may_end_early = given.timed || given.token || needed < wait->task_count);
    entrant few[ON_STACK];
    entrant *many = NULL;
    if (wait->task_count > ON_STACK) {
        many = tsi_block_allocate(tsi_thread_self()->cache, wait->task_count * sizeof *many);
        if (!many) {
            return TSI_ERROR(TS_NO_MEMORY, "%s: no memory to watch %zu tasks",
                             tsi_label_of(wait->call, NULL, wait->site).text, wait->task_count);
        }
    }
    const outcome result = run_race(&given, many ? many : few);
    tsi_free(tsi_thread_self()->cache, many);

    if (result == SETTLED || count_settled_tasks(wait) >= needed) {
        return TS_OK;
    }
    if (result == EXPIRED) {
        return TSI_ERROR(TS_TIMED_OUT, "%s timed out", tsi_label_of(wait->call, NULL, wait->site).text);
    }
    return TSI_ERROR(TS_PENDING, "%s was told to stop waiting", tsi_label_of(wait->call, NULL, wait->site).text);
}

static TSI_COLD ts_status without_tasks(const char *call, ts_site site)
{
    return TSI_ERROR(TS_INVALID, "%s: there is no task to wait for", tsi_label_of(call, NULL, site).text);
}

ts_status ts_await_for_at(ts_site site, ts_task *task, const ts_wait_options *options)
{
    static const char call[] = "ts_await_for";
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TS_INVALID;
    }
    if (!task || !options || (options->timeout_ns == 0 && !options->token)) {
        return tsi_task_await(task, call, site);
    }
    const ts_status status =
        await_some(&(tsi_wait){.call = call, .site = site, .tasks = &task, .task_count = 1}, 1, options);
    return status == TS_OK ? ts_poll(task) : status;
}

ts_status ts_await_all_at(ts_site site, ts_task *const tasks[], size_t count, const ts_wait_options *options)
{
    static const char call[] = "ts_await_all";
    if (!tasks && count > 0) {
        return without_tasks(call, site);
    }
    /* The failure behind a NULL entry is the thread's latest only until the wait. */
    const size_t present = count_present(tasks, count);
    const ts_status of_null = present < count ? tsi_error_of_null(TSI_TASK_TAG, call) : TS_OK;
    char cause[TSI_MESSAGE_SIZE / 4];
    tsi_text_copy(cause, sizeof cause, present < count ? ts_error_message() : NULL);

    ts_status status =
        await_some(&(tsi_wait){.call = call, .site = site, .tasks = tasks, .task_count = count}, present, options);
    for (size_t i = 0; i < count && status == TS_OK; i++) {
        status = tasks[i] ? ts_poll(tasks[i]) : TSI_ERROR(of_null, "%s", cause);
    }
    return status;
}

ts_status ts_await_any_at(ts_site site, ts_task *const tasks[], size_t count, size_t *index,
                          const ts_wait_options *options)
{
    static const char call[] = "ts_await_any";
    if (index) {
        *index = count;
    }
    if (!tasks || count_present(tasks, count) == 0) {
        return without_tasks(call, site);
    }
    const ts_status status =
        await_some(&(tsi_wait){.call = call, .site = site, .tasks = tasks, .task_count = count}, 1, options);
    if (status != TS_OK) {
        return status;
    }
    size_t first = 0;
    while (!tasks[first] || tsi_task_status(tasks[first]) == TS_PENDING) {
        first++;
    }
    if (index) {
        *index = first;
    }
    return ts_poll(tasks[first]);
}
