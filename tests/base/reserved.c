#include "support/test.h"

/* As a struct that was never initialised, so no other field may be read. */
static const void *rubbish(void)
{
    static _Alignas(max_align_t) unsigned char bytes[512];
    return memset(bytes, 0xa5, sizeof bytes);
}

/* Another failure comes between any two, so that no message is left over. */
static void expect_refused(ts_site site, ts_status status)
{
    test_expect_status(site, "the call", status, TS_INVALID);
    test_expect_error(site, TS_INVALID, "`reserved`");
    EXPECT(!ts_clock_create(0, NULL));
}
#define REFUSED(call) expect_refused(TS_SITE, call)
#define NOT_MADE(call) expect_refused(TS_SITE, (call) ? TS_OK : ts_error_status())

static void no_worker(unsigned worker, void *arg) { (void)worker, forbidden_task(arg); }
static void no_index(size_t index, void *arg) { (void)index, forbidden_task(arg); }
static void no_command(void *value, void *payload) { (void)value, forbidden_task(payload); }

TEST_IN(NO_SCHEDULER, a_config_with_a_reserved_field_is_refused)
{
    REFUSED(ts_scheduler_create(rubbish()));
    REFUSED(ts_scheduler_create(&(ts_scheduler_config){.allocator = rubbish()}));
    REFUSED(ts_scheduler_create(&(ts_scheduler_config){.profiler = rubbish()}));
}

TEST_IN(SERIAL, any_one_reserved_field_is_enough)
{
    ts_task_options options = {0};
    for (size_t i = 0; i < COUNT_OF(options.reserved); i++) {
        options.reserved[i] = &options;
        NOT_MADE(ts_launch(forbidden_task, NULL, &options));
        options.reserved[i] = NULL;
    }
}

TEST_IN(SERIAL, nothing_is_created_from_rubbish)
{
    int value = 0;
    NOT_MADE(ts_guarded_create(4, rubbish()));
    NOT_MADE(ts_guarded_adopt(&value, sizeof value, rubbish()));
    NOT_MADE(ts_group_create(rubbish()));
    NOT_MADE(ts_signal_create(rubbish()));
    NOT_MADE(ts_gate_create(rubbish()));
    NOT_MADE(ts_clock_create(1, rubbish()));
    NOT_MADE(ts_graph_create(rubbish()));
    NOT_MADE(ts_trace_create(rubbish()));
    NOT_MADE(ts_versioned_create(4, rubbish()));
    NOT_MADE(ts_accumulator_create(4, NULL, rubbish()));
    NOT_MADE(ts_colouring_create(1, 1, rubbish()));
    NOT_MADE(ts_union_find_create(1, rubbish()));
}

TEST_IN(SERIAL, nothing_is_started_or_awaited_with_rubbish)
{
    ts_task *task = ts_launch(idle_task, NULL, NULL);
    ts_group *group = ts_group_create(NULL);
    NOT_MADE(ts_launch(forbidden_task, NULL, rubbish()));
    NOT_MADE(ts_launch_after(1, forbidden_task, NULL, rubbish()));
    NOT_MADE(ts_access_async(TS_NO_USES, forbidden_body, NULL, rubbish()));
    NOT_MADE(ts_parallel_for_async(1, forbidden_range, NULL, rubbish()));
    NOT_MADE(ts_sleep_async(1, rubbish()));
    REFUSED(ts_sleep(1, rubbish()));
    REFUSED(ts_access(TS_NO_USES, forbidden_body, NULL, rubbish()));
    REFUSED(ts_group_launch(group, forbidden_task, NULL, rubbish()));
    REFUSED(ts_group_launch_bulk(group, 1, no_index, NULL, rubbish()));
    REFUSED(ts_on_every_worker(no_worker, NULL, rubbish()));
    REFUSED(ts_await_for(task, rubbish()));
    REFUSED(ts_await_all(&task, 1, rubbish()));
    REFUSED(ts_await_any(&task, 1, NULL, rubbish()));
    REFUSED(ts_parallel_for(1, forbidden_range, NULL, rubbish()));
    REFUSED(ts_parallel_invoke(NULL, 0, rubbish()));
    REFUSED(ts_parallel_reduce(1, NULL, NULL, NULL, 4, NULL, rubbish()));
    REFUSED(ts_parallel_accumulate(NULL, 1, NULL, NULL, 0, NULL, rubbish()));
    REFUSED(ts_parallel_gather_apply(1, NULL, 1, NULL, 4, NULL, rubbish()));
    REFUSED(ts_parallel_prefix_sum(NULL, NULL, 0, NULL, rubbish()));
    REFUSED(ts_parallel_compact(NULL, 0, NULL, 0, NULL, rubbish()));
    REFUSED(ts_parallel_sort_u32(NULL, NULL, 0, rubbish()));
    REFUSED(ts_parallel_sort_u64(NULL, NULL, 0, rubbish()));
    REFUSED(ts_parallel_for_coloured(NULL, 1, NULL, NULL, rubbish()));
    ts_group_destroy(group);
    EXPECT_OK(ts_join(task));
}

TEST_IN(SERIAL, graphs_and_traces_refuse_rubbish)
{
    ts_graph *graph = graph_of_one(TS_NO_USES, idle_body, NULL);
    ts_trace *trace = ts_trace_create(NULL);
    REFUSED(ts_graph_compile(graph, rubbish()));
    REFUSED(ts_graph_run(graph, rubbish()));
    NOT_MADE(ts_graph_run_async(graph, rubbish()));
    ASSERT_OK(ts_graph_set_trace(graph, trace));
    ASSERT_OK(ts_graph_run(graph, NULL));
    NOT_MADE(ts_trace_report_create(trace, rubbish()));
    ts_trace_report *report = ts_trace_report_create(trace, NULL);
    double makespan = 0;
    REFUSED(ts_trace_report_predict(report, 1, &makespan, rubbish()));
    REFUSED(ts_trace_report_predict(report, 1, &makespan,
                                    &(ts_trace_predict_options){.changes = rubbish(), .change_count = 1}));
    NOT_MADE(ts_graph_add(graph, TS_NO_USES, forbidden_body, NULL, rubbish()));
    ts_trace_report_destroy(report);
    ts_graph_destroy(graph);
    ts_trace_destroy(trace);
}

TEST_IN(SERIAL, journals_refuse_rubbish)
{
    ts_guarded *object = int_create("object", 0);
    NOT_MADE(ts_deferred_create(object, rubbish()));
    ts_deferred *deferred = ts_deferred_create(object, NULL);
    ts_recorder *recorder = ts_deferred_create_recorder(deferred, NULL);
    REFUSED(ts_deferred_commit(deferred, rubbish()));
    NOT_MADE(ts_deferred_commit_async(deferred, rubbish()));
    REFUSED(ts_stage(recorder, no_command, NULL, 0, rubbish()));
    REFUSED(ts_deferred_commit(deferred, NULL));
    NOT_MADE(ts_deferred_create_recorder(deferred, rubbish()));
    REFUSED(ts_deferred_commit(deferred, NULL));
    ts_recorder_destroy(recorder);
    ts_deferred_destroy(deferred);
    ts_guarded_destroy(object);

    ts_versioned *versioned = ts_versioned_create(4, NULL);
    ts_graph *graph = ts_graph_create(NULL);
    REFUSED(ts_versioned_publish(versioned, rubbish()));
    NOT_MADE(ts_versioned_publish_async(versioned, rubbish()));
    NOT_MADE(ts_graph_add_publish(graph, versioned, rubbish()));
    ts_graph_destroy(graph);
    ts_versioned_destroy(versioned);
}
