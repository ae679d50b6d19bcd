/* Goes one past each row of docs/limits.md that is an error, and expects a message that names the limit.
 * The fatal rows and relaxed scopes are tested beside their features, and TS_BODY in tests/typed/mistakes.c. */
#include "graph/graph.h"
#include "support/test.h"

#define PAST_32_BITS ((size_t)UINT32_MAX + 1)
#define PAST_PTRDIFF ((size_t)PTRDIFF_MAX + 1)

enum { GIB = 1 << 30 };

/* The call's own result must show the failure too: a status other than TS_OK, or NULL. */
#define REFUSED(call, status, phrase) (EXPECT_STATUS(call, status), EXPECT_ERROR(status, phrase))
#define NOT_MADE(call, status, phrase) (EXPECT((call) == NULL), EXPECT_ERROR(status, phrase))

TEST_IN(NO_SCHEDULER, the_config_has_limits)
{
    REFUSED(ts_scheduler_create(&(ts_scheduler_config){.workers = 1025}), TS_LIMIT, "TS_MAX_WORKERS");
    REFUSED(ts_scheduler_create(&(ts_scheduler_config){.background_workers = 1025}), TS_LIMIT, "TS_MAX_WORKERS");
    REFUSED(ts_scheduler_create(&(ts_scheduler_config){.stack_size = (16 << 10) - 1}), TS_INVALID, "16 KiB");
    REFUSED(ts_scheduler_create(&(ts_scheduler_config){.stack_size = GIB + 1}), TS_INVALID, "1 GiB");
    REFUSED(ts_scheduler_create(&(ts_scheduler_config){.workers = 2, .max_stacks = 1}), TS_LIMIT, "max_stacks");
}

static void forbidden_index(size_t index, void *arg)
{
    (void)index;
    forbidden_task(arg);
}

TEST_IN(SERIAL, tasks_and_loops_have_limits)
{
    char byte = 0;
    REFUSED(ts_scheduler_create(NULL), TS_INVALID, "already running");
    NOT_MADE(ts_launch(forbidden_task, NULL, &(ts_task_options){.stack_size = GIB + 1}), TS_INVALID, "1 GiB");
    NOT_MADE(ts_launch(forbidden_task, &byte, &(ts_task_options){.arg_size = GIB + 1}), TS_LIMIT, "TS_MAX_VALUE_SIZE");
    REFUSED(ts_parallel_for(1, forbidden_range, &byte, &(ts_parallel_options){.arg_size = GIB + 1}), TS_LIMIT,
            "TS_MAX_VALUE_SIZE");
    REFUSED(ts_parallel_for(PAST_PTRDIFF, forbidden_range, NULL, NULL), TS_INVALID, "PTRDIFF_MAX");
    ts_group *group = ts_group_create(NULL);
    REFUSED(ts_group_launch_bulk(group, PAST_PTRDIFF, forbidden_index, NULL, NULL), TS_INVALID, "PTRDIFF_MAX");
    ts_group_destroy(group);
}

static void take_too_much_scratch(void *arg)
{
    (void)arg;
    NOT_MADE(ts_scratch(((size_t)GIB << 10) + 1), TS_LIMIT, "1 TiB");
}

TEST_IN(SERIAL, scratch_memory_has_a_limit)
{
    REFUSED(ts_join(ts_launch(take_too_much_scratch, NULL, NULL)), TS_LIMIT, "1 TiB");
}

TEST_IN(SERIAL, objects_and_nodes_have_limits)
{
    const size_t too_many = ((size_t)1 << 24) + 1;
    NOT_MADE(ts_guarded_create(PTRDIFF_MAX / 4 + 1, NULL), TS_NO_MEMORY, "more than any machine has");
    ts_guarded *object = int_create("only", 0);
    const ts_use use = TS_READ(object);
    ts_graph *graph = ts_graph_create(NULL);
    REFUSED(ts_access(&use, too_many, forbidden_body, NULL, NULL), TS_LIMIT, "16777216");
    REFUSED(ts_guard_begin(&use, too_many, NULL), TS_LIMIT, "16777216");
    NOT_MADE(ts_access_async(&use, too_many, forbidden_body, NULL, NULL), TS_LIMIT, "16777216");
    NOT_MADE(ts_graph_add(graph, &use, too_many, forbidden_body, NULL, NULL), TS_LIMIT, "16777216");
    NOT_MADE(ts_graph_add(graph, &use, 1, forbidden_body, NULL, &(ts_graph_node_options){.result_size = GIB + 1}),
             TS_LIMIT, "TS_MAX_VALUE_SIZE");
    NOT_MADE(ts_graph_add(graph, &use, 1, forbidden_body, NULL, &(ts_graph_node_options){.stack_size = GIB + 1}),
             TS_INVALID, "1 GiB");
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

static void forbidden_merge(void *into, const void *from, size_t count, void *arg)
{
    (void)into, (void)from;
    forbidden_index(count, arg);
}

static void forbidden_gather(size_t begin, size_t end, ts_outbox *outbox, void *arg)
{
    (void)outbox;
    forbidden_range(begin, end, 0, arg);
}

static void forbidden_apply(ts_indices targets, const void *messages, void *arg)
{
    (void)messages;
    forbidden_index(targets.count, arg);
}

static void forbidden_band(ts_indices items, unsigned round, unsigned slot, void *arg)
{
    forbidden_range(round, items.count, slot, arg);
}

TEST_IN(SERIAL, patterns_have_limits)
{
    REFUSED(ts_parallel_gather_apply(1, forbidden_gather, 1, forbidden_apply, 1025, NULL, NULL), TS_LIMIT,
            "TS_MAX_PATTERN_VALUE_SIZE");
    REFUSED(ts_parallel_gather_apply(1, forbidden_gather, PAST_32_BITS, forbidden_apply, 1, NULL, NULL), TS_LIMIT,
            "UINT32_MAX");
    uint32_t one = 0;
    static const ts_column columns[257];
    REFUSED(ts_parallel_prefix_sum(&one, &one, PAST_32_BITS, NULL, NULL), TS_LIMIT, "UINT32_MAX");
    REFUSED(ts_parallel_sort_u32(&one, NULL, PAST_32_BITS, NULL), TS_LIMIT, "UINT32_MAX");
    REFUSED(ts_parallel_compact(columns, 257, NULL, 0, NULL, NULL), TS_LIMIT, "256");
    NOT_MADE(ts_accumulator_create(GIB + 1, forbidden_merge, NULL), TS_LIMIT, "TS_MAX_VALUE_SIZE");
    NOT_MADE(ts_accumulator_create(1, forbidden_merge, &(ts_accumulator_options){.slots = 1025}), TS_LIMIT,
             "TS_MAX_WORKERS");
    NOT_MADE(ts_union_find_create(PAST_32_BITS, NULL), TS_LIMIT, "UINT32_MAX");
    NOT_MADE(ts_colouring_create(PAST_32_BITS, 1, NULL), TS_LIMIT, "UINT32_MAX");
    NOT_MADE(ts_colouring_create(1, PAST_32_BITS, NULL), TS_LIMIT, "UINT32_MAX");
    NOT_MADE(ts_colouring_create(1, 1, &(ts_colouring_options){.colours = 65}), TS_LIMIT, "TS_MAX_COLOURS");
    NOT_MADE(ts_colouring_create(1, 1, &(ts_colouring_options){.entities_per_item = 257}), TS_LIMIT, "256");
    ts_colouring *colouring = ts_colouring_create(1, 5, NULL);
    REFUSED(ts_colouring_add(colouring, 0, (const uint32_t[]){0, 1, 2, 3, 4}, 5), TS_LIMIT, "entities_per_item");
    REFUSED(ts_parallel_for_coloured(colouring, INT32_MAX + 1U, forbidden_band, NULL, NULL), TS_INVALID, "INT32_MAX");
    ts_colouring_destroy(colouring);
}

static void forbidden_command(void *value, void *payload)
{
    (void)value;
    forbidden_task(payload);
}

TEST_IN(SERIAL, journals_have_limits)
{
    ts_guarded *target = int_create("target", 0);
    NOT_MADE(ts_deferred_create(target, &(ts_deferred_options){.max_bytes = 8191}), TS_INVALID, "8192");
    ts_deferred *deferred = ts_deferred_create(target, NULL);
    ts_recorder *recorder = ts_deferred_create_recorder(deferred, NULL);
    NOT_MADE(ts_stage_begin(recorder, forbidden_command, (256 << 20) + 1, NULL), TS_LIMIT, "max_bytes");
    ts_recorder_destroy(recorder);
    ts_deferred_destroy(deferred);
    ts_guarded_destroy(target);
}

TEST_IN(SERIAL, traces_have_limits)
{
    double makespan = 0;
    NOT_MADE(ts_trace_create(&(ts_trace_options){.frames = 65537}), TS_LIMIT, "TS_MAX_TRACE_FRAMES");
    ts_trace *trace = ts_trace_create(NULL);
    ts_graph *graph = graph_of_one(TS_NO_USES, idle_body, NULL);
    EXPECT_OK(ts_graph_set_trace(graph, trace));
    EXPECT_OK(ts_graph_run(graph, NULL));
    ts_trace_report *report = ts_trace_report_create(trace, NULL);
    EXPECT_OK(ts_trace_report_predict(report, 1024, &makespan, NULL));
    REFUSED(ts_trace_report_predict(report, 1025, &makespan, NULL), TS_LIMIT, "TS_MAX_WORKERS");
    ts_trace_report_destroy(report);
    ts_graph_destroy(graph);
    ts_trace_destroy(trace);
}

/* So many uses would take hundreds of gigabytes, so the graph is only told that it has them. */
TEST_IN(SERIAL, a_graph_has_a_limit)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, idle_body, NULL, NULL);
    graph->link_count = UINT32_MAX / 2;
    REFUSED(ts_graph_compile(graph, NULL), TS_LIMIT, "32 bits");
    graph->link_count = 0;
    REFUSED(ts_graph_compile(graph, &(ts_compile_options){.runs_in_flight = 9}), TS_LIMIT, "the limit is 8");
    ts_graph_destroy(graph);
}

enum { STANDBYS = 256 };

typedef struct blockers {
    counter inside, refused;
} blockers;

static void block_until_all_do(size_t index, void *arg)
{
    (void)index;
    blockers *all = arg;
    if (!ts_blocking_begin()) {
        EXPECT_ERROR(TS_LIMIT, "TS_MAX_STANDBY_THREADS");
        counter_add(&all->refused, 1);
    }
    counter_meet(&all->inside, STANDBYS + 1);
    ts_blocking_end();
}

TEST_IN(ONE_WORKER, one_more_blocked_body_than_there_are_standbys_keeps_its_worker)
{
    blockers all = {0};
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(group, STANDBYS + 1, block_until_all_do, &all, NULL));
    counter_wait(&all.inside, STANDBYS + 1); /* not in ts, where this thread could take the seat */
    ts_group_destroy(group);
    EXPECT_EQ(counter_get(&all.refused), 1);
}
