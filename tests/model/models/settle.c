/* Settling against waiting: a task runs once, every waiter wakes and sees what it wrote, and its result
 * and its block each go exactly once, whoever lets go last. */
#include "models/models.h"

enum { ANSWER = 42 };

static int runs;
static int results_destroyed;

static void compute(void *arg)
{
    (void)arg;
    runs++;
    *(int *)ts_result(sizeof(int)) = ANSWER;
}

static void destroy_result(void *result)
{
    CHECK(*(int *)result == ANSWER);
    *(int *)result = 0;
    results_destroyed++;
}

/* Uses up one handle. */
static void await_or_let_go(void *task)
{
    const unsigned way = model_choose(4);
    const ts_status status = way == 0 ? TS_PENDING : way == 1 ? ts_poll(task) : ts_await(task);
    CHECK(status == TS_OK || (status == TS_PENDING && way < 2));
    if (status == TS_OK) {
        CHECK(runs == 1 && *(const int *)ts_task_result(task) == ANSWER);
    }
    ts_task_release(task);
}

static void *await_from_outside(void *task)
{
    await_or_let_go(task);
    return NULL;
}

/* The waiting task may run it inline, or suspend. */
static void threads_and_a_task_share_a_handle(void)
{
    const ts_task_options options = {
        .priority = any_priority(),
        .result_size = sizeof(int),
        .result_destroy = model_choose(2) ? destroy_result : NULL,
    };
    ts_task *task = ts_launch(compute, NULL, &options);
    CHECK(ts_detach(ts_launch(await_or_let_go, ts_task_retain(task), NULL)) == TS_OK);
    model_thread *other = model_start(await_from_outside, ts_task_retain(task));
    await_or_let_go(task);
    model_join(other);
    ts_scheduler_destroy();
    CHECK(runs == 1 && results_destroyed == (options.result_destroy != NULL));
}

static void fork_and_join(void *arg)
{
    int counts[3] = {0};
    ts_task *tasks[3];
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        tasks[i] = ts_launch(increment, &counts[i], NULL);
    }
    for (size_t i = 0, first = model_choose(COUNT_OF(tasks)); i < COUNT_OF(tasks); i++) {
        const size_t next = (first + i) % COUNT_OF(tasks);
        CHECK(ts_join(tasks[next]) == TS_OK && counts[next] == 1);
    }
    increment(arg);
}

static void a_joiner_and_a_thief_claim_one_task(void)
{
    CHECK(ts_join(ts_launch(fork_and_join, &runs, NULL)) == TS_OK && runs == 1);
}

static void give_up_or_not(void *token)
{
    int counts[2] = {0};
    ts_task *tasks[] = {ts_launch(increment, &counts[0], NULL), ts_launch(increment, &counts[1], NULL)};
    size_t first = 0;
    const ts_wait_options options = {.timeout_ns = model_choose(2) * TS_MILLISECONDS(1), .token = token};
    const ts_status status = ts_await_any(tasks, 2, &first, &options);
    CHECK(status == TS_OK ? counts[first] == 1 : status == TS_TIMED_OUT || status == TS_PENDING);
    CHECK(ts_await_all(tasks, 2, NULL) == TS_OK && counts[0] == 1 && counts[1] == 1);
    ts_task_release(tasks[0]);
    ts_task_release(tasks[1]);
}

static void tasks_a_deadline_and_a_token_race_to_end_a_wait(void)
{
    ts_token *token = ts_token_create();
    ts_task *waiter = ts_launch(give_up_or_not, token, NULL);
    for (unsigned delay = model_choose(16); delay > 0; delay--) {
        model_yield();
    }
    ts_token_cancel(token);
    CHECK(ts_join(waiter) == TS_OK);
    ts_token_release(token);
}

static void count_index(size_t index, void *counts) { increment((int *)counts + index); }

static void use_a_group(void *arg)
{
    (void)arg;
    int counts[3] = {0};
    ts_group *group = ts_group_create(NULL);
    CHECK(ts_group_launch(group, increment, &counts[2], NULL) == TS_OK);
    CHECK(ts_group_launch_bulk(group, 2, count_index, counts, NULL) == TS_OK);
    ts_group_destroy(group);
    CHECK(counts[0] == 1 && counts[1] == 1 && counts[2] == 1);
}

static void a_group_is_destroyed_as_its_last_member_leaves(void)
{
    if (model_choose(2)) {
        use_a_group(NULL);
    } else {
        CHECK(ts_join(ts_launch(use_a_group, NULL, NULL)) == TS_OK);
    }
}

static void trigger(void *signal) { ts_signal_trigger(signal); }

static void a_signal_is_reset_by_whoever_it_woke(void)
{
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *triggered = model_choose(2) ? ts_signal_task(signal) : NULL;
    ts_task *triggering = ts_launch(trigger, signal, NULL);
    CHECK((triggered ? ts_join(triggered) : ts_signal_wait(signal)) == TS_OK);
    ts_signal_reset(signal);
    CHECK(ts_join(triggering) == TS_OK);
    ts_task *again = ts_signal_task(signal);
    CHECK(ts_poll(again) == TS_PENDING);
    ts_task_release(again);
    ts_signal_release(signal);
}

static void execute(void)
{
    static void (*const scenes[])(void) = {
        threads_and_a_task_share_a_handle,
        a_joiner_and_a_thief_claim_one_task,
        tasks_a_deadline_and_a_token_race_to_end_a_wait,
        a_group_is_destroyed_as_its_last_member_leaves,
        a_signal_is_reset_by_whoever_it_woke,
    };
    start_scheduler(model_choose(4) == 0 ? model_choose(2) : 2);
    RUN_ONE_OF(scenes);
    ts_scheduler_destroy();
}

const model settle_model = {
    .name = "settle",
    .execute = execute,
    .executions = 30000,
    .weakenings = {WITHOUT(UPDATE, "task/task"), WITHOUT(ACQUIRE, "task/task"), WITHOUT(UPDATE, "scheduler/loop"),
                   WITHOUT(UPDATE, "task/group")},
};
