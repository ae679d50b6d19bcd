/* The steady state allocates nothing, and a refused allocation is an error that changes nothing. */
#include "support/test.h"

typedef struct world {
    ts_guarded *a;
    ts_guarded *b;
    ts_graph *graph;
    ts_group *group;
    ts_signal *signal;
    counter calls;
} world;

static void loop_body(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_parallel_for(64, count_range, arg, NULL));
}

static void world_create(world *self)
{
    *self = (world){.a = int_create("a", 0), .b = int_create("b", 0), .graph = ts_graph_create(NULL)};
    self->group = ts_group_create(NULL);
    self->signal = ts_signal_create(NULL);
    ts_graph_add(self->graph, TS_USES(TS_WRITE(self->a)), increment_body, NULL, NULL);
    ts_graph_add(self->graph, TS_USES(TS_READ(self->a)), loop_body, &self->calls, NULL);
    ts_graph_add(self->graph, TS_USES(TS_READ(self->a)), count_body, &self->calls, NULL);
    ts_graph_add(self->graph, TS_USES(TS_WRITE(self->b), TS_WRITE(self->a)), increment_body, NULL, NULL);
    EXPECT_OK(ts_graph_compile(self->graph, NULL));
}

static void world_destroy(world *self)
{
    ts_signal_release(self->signal);
    ts_group_destroy(self->group);
    ts_graph_destroy(self->graph);
    ts_guarded_destroy(self->a);
    ts_guarded_destroy(self->b);
}

static void expect_steady(void (*step)(void *arg))
{
    world self;
    world_create(&self);
    EXPECT(allocator_goes_quiet(step, &self));
    world_destroy(&self);
}

static void run_graph(void *arg) { EXPECT_OK(ts_graph_run(((world *)arg)->graph, NULL)); }
DUAL_TEST(graph_runs_stop_allocating) { expect_steady(run_graph); }

static void launch_with_values(void *arg)
{
    (void)arg;
    char value[48] = {0};
    EXPECT_OK(ts_join(ts_launch(idle_task, value, &(ts_task_options){.arg_size = sizeof value, .result_size = 8})));
}
DUAL_TEST(launches_stop_allocating) { expect_steady(launch_with_values); }

static void access_both_ways(void *arg)
{
    world *self = arg;
    ts_task *first = ts_access_async(TS_USES(TS_WRITE(self->a), TS_READ(self->b)), increment_body, NULL, NULL);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self->b), TS_READ(self->a)), increment_body, NULL, NULL));
    EXPECT_OK(ts_join(first));
}
DUAL_TEST(accesses_stop_allocating) { expect_steady(access_both_ways); }

static void loop_both_ways(void *arg)
{
    world *self = arg;
    EXPECT_OK(ts_parallel_for(64, count_range, &self->calls, NULL));
    EXPECT_OK(ts_join(ts_parallel_for_async(64, count_range, &self->calls, NULL)));
}
DUAL_TEST(loops_stop_allocating) { expect_steady(loop_both_ways); }

static void suspend_in_group(void *arg)
{
    world *self = arg;
    ts_signal_reset(self->signal);
    EXPECT_OK(ts_group_launch(self->group, wait_task, self->signal, NULL));
    EXPECT_OK(ts_group_launch(self->group, trigger_task, self->signal, NULL));
    EXPECT_OK(ts_group_wait(self->group));
}
DUAL_TEST(groups_and_suspensions_stop_allocating) { expect_steady(suspend_in_group); }

/* This thread takes each block and a worker frees it. */
static void produce_for_workers(void *arg)
{
    world *self = arg;
    unsigned target = counter_get(&self->calls) + 8;
    for (int i = 0; i < 8; i++) {
        EXPECT_OK(ts_detach(ts_launch(count_task, &self->calls, NULL)));
    }
    counter_wait(&self->calls, target);
}
TEST(a_producer_and_its_consumers_stay_flat) { expect_steady(produce_for_workers); }

TEST(an_uncontended_access_never_allocates_and_a_guard_reuses_its_block)
{
    ts_guarded *objects[16];
    ts_use uses[16];
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        objects[i] = int_create(NULL, 0);
        uses[i] = TS_WRITE(objects[i]);
    }
    workers_hold();
    size_t before = allocator_requests();
    EXPECT_OK(ts_access(uses, COUNT_OF(uses), increment_body, NULL, NULL));
    EXPECT_EQ(allocator_requests(), before);
    EXPECT_OK(ts_guard_begin(uses, 2, NULL));
    ts_guard_end();
    before = allocator_requests();
    EXPECT_OK(ts_guard_begin(uses, 2, NULL));
    ts_guard_end();
    EXPECT_EQ(allocator_requests(), before);
    workers_release();
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        ts_guarded_destroy(objects[i]);
    }
}

TEST(a_refused_launch_leaves_the_arg_with_the_caller)
{
    static char value[1 << 20];
    ts_task_options options = {.arg_size = sizeof value, .arg_destroy = forbidden_task};
    ts_guarded *object = int_create("object", 0);
    ts_group *group = ts_group_create(NULL);
    allocator_refuse_after(0);
    EXPECT_STATUS(ts_join(ts_launch(forbidden_task, value, &options)), TS_NO_MEMORY);
    EXPECT_ERROR(TS_NO_MEMORY, "");
    EXPECT_STATUS(ts_join(ts_launch_after(1, forbidden_task, value, &options)), TS_NO_MEMORY);
    EXPECT_STATUS(ts_join(ts_access_async(TS_USES(TS_WRITE(object)), forbidden_body, value, &options)), TS_NO_MEMORY);
    EXPECT_STATUS(ts_group_launch(group, forbidden_task, value, &options), TS_NO_MEMORY);
    ts_parallel_options loop = {.arg_size = sizeof value, .arg_destroy = forbidden_task};
    EXPECT_STATUS(ts_join(ts_parallel_for_async(4, forbidden_range, value, &loop)), TS_NO_MEMORY);
    EXPECT(!ts_guarded_create(sizeof value, &(ts_guarded_options){.destroy = forbidden_task}));
    EXPECT_ERROR(TS_NO_MEMORY, "");
    allocator_refuse_after(ALLOCATOR_NEVER);

    EXPECT(object_is_free(object));
    EXPECT_STATUS(ts_group_wait(group), TS_NO_MEMORY);
    EXPECT_OK(ts_join(ts_launch(idle_task, value, &(ts_task_options){.arg_size = sizeof value})));
    ts_group_destroy(group);
    ts_guarded_destroy(object);
}

TEST(scheduler_creation_survives_a_refusal_at_every_step)
{
    ts_scheduler_config config = test_config();
    ts_scheduler_destroy();
    size_t granted = 0;
    for (;; granted++) {
        allocator_refuse_after(granted);
        ts_status status = ts_scheduler_create(&config);
        allocator_refuse_after(ALLOCATOR_NEVER);
        if (status == TS_OK) {
            break;
        }
        ASSERT_STATUS(status, TS_NO_MEMORY);
        ck_assert(!ts_scheduler_running());
        ck_assert_uint_eq(allocator_live_blocks(), 0);
    }
    ck_assert_uint_gt(granted, 0);
    ASSERT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
}

TEST_IN(SERIAL, graph_building_survives_a_refusal_at_every_step)
{
    enum { NODES = 40 };
    ts_scheduler_config config = test_config();
    ts_status status = TS_NO_MEMORY;
    size_t granted = 0;
    for (; status != TS_OK; granted++) {
        test_restart(&config);
        ts_guarded *object = int_create("object", 0);
        allocator_refuse_after(granted);
        ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = "frame"});
        ts_graph_node *previous = NULL;
        for (int i = 0; graph && i < NODES; i++) {
            ts_graph_node *node = ts_graph_add(graph, TS_USES(TS_WRITE(object)), increment_body, NULL, NULL);
            if (node && previous) {
                ts_graph_node_after(node, previous);
            }
            previous = node;
        }
        status = graph ? ts_graph_compile(graph, NULL) : ts_error_status();
        allocator_refuse_after(ALLOCATOR_NEVER);
        if (status == TS_OK) {
            EXPECT_OK(ts_graph_run(graph, NULL));
            EXPECT_EQ(int_read(object), NODES);
        } else {
            ASSERT_STATUS(status, TS_NO_MEMORY);
        }
        ts_graph_destroy(graph);
        ts_guarded_destroy(object);
    }
    ck_assert_uint_gt(granted, 1);
}

TEST(launches_accepted_before_memory_ran_out_all_run)
{
    counter runs = {0};
    unsigned accepted = 0;
    workers_hold();
    allocator_refuse_after(2);
    while (accepted < 1000000 && ts_detach(ts_launch(count_task, &runs, NULL)) == TS_OK) {
        accepted++;
    }
    EXPECT_ERROR(TS_NO_MEMORY, "");
    allocator_refuse_after(ALLOCATOR_NEVER);
    workers_release();
    ts_scheduler_destroy();
    ck_assert_uint_gt(accepted, 0);
    ck_assert_uint_eq(counter_get(&runs), accepted);
}
