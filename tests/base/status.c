#include "support/test.h"

TEST_IN(NO_SCHEDULER, a_status_is_named_as_it_is_spelled)
{
#define EXPECT_SPELLED(status) EXPECT_TEXT(ts_status_name(status), #status)
    EXPECT_SPELLED(TS_OK);
    EXPECT_SPELLED(TS_PENDING);
    EXPECT_SPELLED(TS_CANCELLED);
    EXPECT_SPELLED(TS_FAILED);
    EXPECT_SPELLED(TS_TIMED_OUT);
    EXPECT_SPELLED(TS_INVALID);
    EXPECT_SPELLED(TS_NO_MEMORY);
    EXPECT_SPELLED(TS_LIMIT);
    EXPECT_SPELLED(TS_CYCLE);
    EXPECT_SPELLED(TS_SYSTEM_ERROR);
}

TEST_IN(NO_SCHEDULER, an_unknown_status_still_has_a_name)
{
    ck_assert_ptr_nonnull(ts_status_name((ts_status)(TS_SYSTEM_ERROR + 1)));
    ck_assert_ptr_nonnull(ts_status_name((ts_status)-1));
}

static void provoke_limit(void *arg)
{
    (void)arg;
    EXPECT_STATUS(ts_error_status(), TS_OK);
    EXPECT(ts_error_message() != NULL);
    EXPECT(!ts_launch(forbidden_task, NULL, &(ts_task_options){.result_size = TS_MAX_VALUE_SIZE + 1}));
    EXPECT_ERROR(TS_LIMIT, "result_size");
}

TEST(each_thread_has_its_own_latest_error)
{
    ck_assert_ptr_null(ts_clock_create(0, NULL));
    outside_thread other;
    thread_start(&other, provoke_limit, NULL);
    thread_join(&other);
    EXPECT_ERROR(TS_INVALID, "period");
}

DUAL_TEST(a_call_that_succeeds_leaves_the_latest_error)
{
    EXPECT(!ts_clock_create(0, NULL));
    ts_token_release(ts_token_create());
    EXPECT_OK(ts_detach(ts_launch(idle_task, NULL, NULL)));
    EXPECT_ERROR(TS_INVALID, "period");
}

TEST_IN(NO_SCHEDULER, a_name_in_a_message_is_text_and_not_a_format)
{
    ck_assert_ptr_null(ts_guarded_create(8, &(ts_guarded_options){.name = "100%s%n", .alignment = 3}));
    EXPECT_ERROR(TS_INVALID, "100%s%n");
    EXPECT_ERROR(TS_INVALID, "alignment");
}

TEST_IN(NO_SCHEDULER, a_huge_name_leaves_room_for_the_cause)
{
    static char name[20000];
    memset(name, 'n', sizeof name - 1);
    ck_assert_ptr_null(ts_guarded_create(8, &(ts_guarded_options){.name = name, .alignment = 3}));
    EXPECT_ERROR(TS_INVALID, "nnnnnnnn");
    EXPECT_ERROR(TS_INVALID, "alignment");
}

TEST_IN(NO_SCHEDULER | ONE_WORKER, every_destroy_and_release_accepts_null)
{
    ts_status before = ts_error_status();
    ts_task_release(NULL);
    ts_token_release(NULL);
    ts_token_unregister(NULL);
    ts_signal_release(NULL);
    ts_guarded_destroy(NULL);
    ts_graph_destroy(NULL);
    ts_group_destroy(NULL);
    ts_gate_destroy(NULL);
    ts_clock_destroy(NULL);
    ASSERT_STATUS(ts_error_status(), before);
}

DUAL_TEST(a_null_function_or_handle_is_invalid)
{
    EXPECT_STATUS(ts_join(ts_launch(NULL, NULL, NULL)), TS_INVALID);
    EXPECT_STATUS(ts_join(ts_launch_after(1, NULL, NULL, NULL)), TS_INVALID);
    EXPECT_STATUS(ts_access(TS_NO_USES, NULL, NULL, NULL), TS_INVALID);
    EXPECT_STATUS(ts_join(ts_access_async(TS_NO_USES, NULL, NULL, NULL)), TS_INVALID);
    EXPECT_STATUS(ts_parallel_for(1, NULL, NULL, NULL), TS_INVALID);
    EXPECT_STATUS(ts_join(ts_parallel_for_async(1, NULL, NULL, NULL)), TS_INVALID);
    EXPECT_STATUS(ts_parallel_invoke(NULL, 1, NULL), TS_INVALID);
    EXPECT_STATUS(ts_signal_wait(NULL), TS_INVALID);
    EXPECT_STATUS(ts_join(ts_signal_task(NULL)), TS_INVALID);
    EXPECT_STATUS(ts_gate_next(NULL), TS_INVALID);
    EXPECT_STATUS(ts_join(ts_gate_next_async(NULL)), TS_INVALID);
    EXPECT_STATUS(ts_group_launch(NULL, forbidden_task, NULL, NULL), TS_INVALID);
    EXPECT_STATUS(ts_group_wait(NULL), TS_INVALID);
    EXPECT_STATUS(ts_await_all(NULL, 1, NULL), TS_INVALID);
    EXPECT_STATUS(ts_await_any(NULL, 1, NULL, NULL), TS_INVALID);
    EXPECT_STATUS(ts_graph_compile(NULL, NULL), TS_INVALID);
    EXPECT_STATUS(ts_graph_run(NULL, NULL), TS_INVALID);
    EXPECT_STATUS(ts_join(ts_graph_run_async(NULL, NULL)), TS_INVALID);
    EXPECT_STATUS(ts_graph_clear(NULL), TS_INVALID);
    EXPECT_STATUS(ts_graph_node_remove(NULL), TS_INVALID);
    EXPECT_STATUS(ts_graph_write_dot(NULL, stdout), TS_INVALID);
}

static void time_out(void)
{
    ts_signal *never = ts_signal_create(NULL);
    ts_task *task = ts_signal_task(never);
    EXPECT_STATUS(ts_await_for(task, &(ts_wait_options){.timeout_ns = 1}), TS_TIMED_OUT);
    ts_task_release(task);
    ts_signal_release(never);
}

static void use_null_after_other_failures(void *arg)
{
    (void)arg;
    time_out();
    EXPECT_STATUS(ts_graph_run(NULL, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "ts_graph_run: the graph is NULL");
    EXPECT_STATUS(ts_parallel_for(1, forbidden_range, &arg, &(ts_parallel_options){.arg_size = SIZE_MAX}), TS_LIMIT);
    EXPECT_STATUS(ts_join(NULL), TS_INVALID);
    EXPECT(!ts_trace_create(&(ts_trace_options){.frames = SIZE_MAX}));
    EXPECT_STATUS(ts_group_wait(NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "the group is NULL");
}

static void use_null_from_a_failed_call(void *arg)
{
    ts_task *refused = ts_launch(forbidden_task, &arg, &(ts_task_options){.arg_size = SIZE_MAX});
    ts_task *launched = ts_launch(idle_task, NULL, NULL);
    EXPECT_STATUS(ts_poll(refused), TS_LIMIT);
    EXPECT_ERROR(TS_LIMIT, "TS_MAX_VALUE_SIZE");
    EXPECT_OK(ts_join(launched));
    time_out();
    EXPECT_STATUS(ts_join(refused), TS_LIMIT);
    EXPECT_ERROR(TS_LIMIT, "ts_join: the task is NULL");

    /* Through a chain of handles, the first cause stands. */
    ts_deferred *deferred = ts_deferred_create(ts_guarded_create(SIZE_MAX, NULL), NULL);
    EXPECT_STATUS(ts_stage(ts_deferred_create_recorder(deferred, NULL), NULL, NULL, 0, NULL), TS_NO_MEMORY);
    EXPECT_STATUS(ts_join(ts_deferred_commit_async(deferred, NULL)), TS_NO_MEMORY);
    EXPECT_ERROR(TS_NO_MEMORY, "more than any machine has");
}

static void on_a_new_thread(ts_task_fn fn)
{
    outside_thread other;
    thread_start(&other, fn, NULL);
    thread_join(&other);
}

TEST(a_null_handle_does_not_take_the_status_of_another_call) { on_a_new_thread(use_null_after_other_failures); }

TEST(a_null_handle_keeps_the_status_of_the_call_that_gave_it) { on_a_new_thread(use_null_from_a_failed_call); }
