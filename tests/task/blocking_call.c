#include "support/test.h"

#include <errno.h>

static void note_thread(void *arg) { *(const void **)arg = thread_id(); }

static bool call_runs_here(void)
{
    const void *caller = thread_id();
    const void *callee = NULL;
    EXPECT_OK(ts_blocking_call(note_thread, (void *)&callee));
    EXPECT(callee && thread_id() == caller);
    return callee == caller;
}

TASK_TEST_IN(THREADED, a_blocking_call_runs_on_another_thread) { EXPECT(!call_runs_here()); }
TASK_TEST_IN(SINGLE_THREADED, without_workers_a_blocking_call_runs_in_place) { EXPECT(call_runs_here()); }
TEST_IN(ALL_MODES | NO_SCHEDULER, outside_a_task_a_blocking_call_runs_in_place) { EXPECT(call_runs_here()); }

static void block_until_resumed(void *arg)
{
    sleeper *neighbour = arg;
    ts_signal_trigger(neighbour->wake);
    counter_wait(&neighbour->resumed, 1);
}

static void call_beside(void *arg)
{
    const sleeper *neighbour = arg;
    EXPECT_OK(ts_blocking_call(block_until_resumed, arg));
    EXPECT(thread_id() == neighbour->started_on);
}

TEST_IN(THREADED, a_blocking_call_holds_up_no_body_of_the_callers_thread)
{
    sleeper neighbour;
    sleeper_start(&neighbour, NULL);
    ASSERT_OK(ts_join(launch_on_worker((unsigned)neighbour.worker, call_beside, &neighbour)));
    EXPECT(!sleeper_finish(&neighbour));
}

static void call_beside_in_node(void *const objects[], void *arg)
{
    (void)objects;
    call_beside(arg);
}

TEST_IN(THREADED, a_blocking_call_from_a_main_thread_node_frees_the_main_thread)
{
    sleeper neighbour;
    sleeper_start(&neighbour, &(ts_task_options){.affinity = TS_AFFINITY_MAIN});
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, call_beside_in_node, &neighbour,
                 &(ts_graph_node_options){.affinity = TS_AFFINITY_MAIN});
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
    EXPECT(!sleeper_finish(&neighbour));
}

static void swap_errno(void *arg)
{
    EXPECT_EQ(errno, EDOM);
    ts_fail(*(const ts_status *)arg);
    errno = ERANGE;
}

DUAL_TEST(errno_goes_to_a_blocking_call_and_back_even_if_it_fails)
{
    ts_status outcomes[] = {TS_OK, TS_FAILED};
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        errno = EDOM;
        const ts_status status = ts_blocking_call(swap_errno, &outcomes[i]);
        EXPECT_EQ(errno, ERANGE);
        EXPECT_STATUS(status, outcomes[i]);
    }
}

static void fail_twice(void *arg)
{
    (void)arg;
    ts_fail(TS_LIMIT);
    ts_fail(TS_FAILED);
}

/* The runner checks that the test's own task completes. */
DUAL_TEST(a_blocking_call_returns_its_first_failure_and_does_not_fail_its_caller)
{
    EXPECT_STATUS(ts_blocking_call(fail_twice, NULL), TS_LIMIT);
    EXPECT_ERROR(TS_LIMIT, "ts_blocking_call");
}

DUAL_TEST(a_blocking_call_needs_a_function)
{
    EXPECT_STATUS(ts_blocking_call(NULL, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "fn is NULL");
}

typedef struct context {
    ts_guarded *object;
    ts_token *token;
} context;

static void use_context(void *arg)
{
    const context *self = arg;
    EXPECT(ts_holds(self->object, TS_MODE_WRITE));
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self->object)), increment_body, NULL, NULL));
    EXPECT(ts_current_token() == self->token && !ts_cancelled());
    ts_token_cancel(self->token);
    EXPECT(ts_cancelled());
}

static void call_with_context(void *const objects[], void *arg)
{
    EXPECT_OK(ts_blocking_call(use_context, arg));
    EXPECT_EQ(*(const int *)objects[0], 1);
}

TEST(a_blocking_call_has_its_callers_grants_and_token)
{
    context self = {int_create("object", 0), ts_token_create()};
    const ts_task_options options = {.token = self.token};
    ASSERT_OK(ts_join(ts_access_async(TS_USES(TS_WRITE(self.object)), call_with_context, &self, &options)));
    ts_guarded_destroy(self.object);
    ts_token_release(self.token);
}

static void wait_in_every_way(void *arg)
{
    const void *thread = thread_id();
    EXPECT_OK(ts_sleep(1, NULL));
    EXPECT_OK(ts_join(ts_launch(count_task, arg, NULL)));
    EXPECT_OK(ts_parallel_for(8, count_range, arg, NULL));
    EXPECT_OK(ts_blocking_call(count_task, arg));
    EXPECT(thread_id() == thread);
}

static void call_and_wait(size_t index, void *arg)
{
    (void)index;
    EXPECT_OK(ts_blocking_call(wait_in_every_way, arg));
}

DUAL_TEST(a_blocking_call_may_itself_wait_in_ts)
{
    counter items = {0};
    call_and_wait(0, &items);
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, 9, call_and_wait, &items, NULL));
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
    EXPECT_EQ(counter_get(&items), 100);
}

typedef struct crowd {
    counter callers;
    counter calls;
    counter may_return;
} crowd;

static void block_until_told(void *arg)
{
    crowd *self = arg;
    counter_add(&self->calls, 1);
    counter_wait(&self->may_return, 1);
}

static void call_in_crowd(size_t index, void *arg)
{
    (void)index;
    crowd *self = arg;
    counter_add(&self->callers, 1);
    EXPECT_OK(ts_blocking_call(block_until_told, self));
}

TEST_IN(TWO_WORKERS, blocking_calls_past_the_limit_take_turns_and_block_no_worker)
{
    enum { CALLS = TS_MAX_STANDBY_THREADS + 20 };
    crowd self = {0};
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(group, CALLS, call_in_crowd, &self, NULL));
    counter_wait(&self.callers, CALLS);
    counter_wait(&self.calls, TS_MAX_STANDBY_THREADS);
    workers_flush();
    EXPECT_EQ(counter_get(&self.calls), TS_MAX_STANDBY_THREADS);
    counter_add(&self.may_return, 1);
    ASSERT_OK(ts_group_wait(group));
    ts_group_destroy(group);
    ck_assert_uint_eq(counter_get(&self.calls), CALLS);
}
