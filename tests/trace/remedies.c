/* Taking the advice. Each test builds the graph again as the text says, gives its nodes the same costs, and expects the
 * frame to be shorter by the predicted gain. Migrating is in thread_waits.c, and overlapping in overlap.c. */
#include "traces.h"

typedef struct world {
    ts_guarded *object;
    ts_deferred *deferred;
    ts_versioned *versioned;
    ts_recorder *to_deferred[3], *to_versioned;
    traced before, after;
} world;

static world world_create(unsigned runs_in_flight)
{
    world self = {
        .object = int_create("poses", 0),
        .versioned = ts_versioned_create(sizeof(int), &(ts_versioned_options){.name = "shown"}),
        .before = traced_create("before", 1),
        .after = traced_create("after", 1),
    };
    self.deferred = ts_deferred_create(self.object, NULL);
    for (size_t i = 0; i < COUNT_OF(self.to_deferred); i++) {
        self.to_deferred[i] = ts_deferred_create_recorder(self.deferred, NULL);
    }
    self.to_versioned = ts_versioned_create_recorder(self.versioned, NULL);
    self.before.compiling.runs_in_flight = self.after.compiling.runs_in_flight = runs_in_flight;
    return self;
}

static void world_destroy(const world *self)
{
    traced_destroy(&self->before);
    traced_destroy(&self->after);
    for (size_t i = 0; i < COUNT_OF(self->to_deferred); i++) {
        ts_recorder_destroy(self->to_deferred[i]);
    }
    ts_recorder_destroy(self->to_versioned);
    ts_deferred_destroy(self->deferred);
    ts_versioned_destroy(self->versioned);
    ts_guarded_destroy(self->object);
}

static void expect_gain(const world *self, ts_trace_remedy remedy, size_t node, const char *call, int milliseconds)
{
    const ts_trace_advice *advice = advice_on(self->before.report, remedy, node);
    ck_assert_ptr_nonnull(advice);
    EXPECT(strstr(advice->text, call));
    EXPECT_MS(advice->gain, milliseconds);
    EXPECT_MS(self->before.report->advice_makespan - self->after.report->advice_makespan, milliseconds);
}

static size_t count_advice(const ts_trace_report *report, ts_trace_remedy remedy)
{
    size_t count = 0;
    for (size_t i = 0; i < report->advice_count; i++) {
        count += report->advice[i].remedy == remedy;
    }
    return count;
}

/* ---- Taking it ---- */

TEST_IN(ONE_WORKER, versioning_gains_what_was_predicted)
{
    for (unsigned runs = 1; runs <= 3; runs++) {
        world self = world_create(runs);
        add_idle(&self.before, "animate", TS_USES(TS_WRITE(self.object)));
        add_idle(&self.before, "draw", TS_USES(TS_READ(self.object)));
        report_on_times(&self.before, TIMES(80, 40));

        add_idle(&self.after, "animate", TS_USES(TS_WRITE(self.object), TS_STAGES(self.to_versioned)));
        add_idle(&self.after, "draw", TS_USES(TS_READ(ts_versioned_front(self.versioned))));
        ts_graph_add_publish(self.after.graph, self.versioned, NULL);
        report_on_times(&self.after, TIMES(80, 40, 0));
        expect_gain(&self, TS_REMEDY_VERSION, 1, "ts_graph_add_publish", 40);
        world_destroy(&self);
    }
}

/* Two nodes that could work on different frames, but for one more use each. */
static void add_two_stages(const world *self, const traced *graph, ts_use first, ts_use second)
{
    add_idle(graph, "cull", TS_USES(first, TS_STAGES(self->to_deferred[0])));
    add_idle(graph, "commit", TS_USES(TS_COMMITS(self->deferred)));
    add_idle(graph, "draw", TS_USES(second, TS_READ(self->object)));
}

TEST_IN(ONE_WORKER, versioned_readers_wait_for_the_last_frames_publish)
{
    world self = world_create(4);
    ts_guarded *camera = int_create("camera", 0), *front = ts_versioned_front(self.versioned);
    add_idle(&self.before, "follow", TS_USES(TS_WRITE(camera)));
    add_two_stages(&self, &self.before, TS_READ(camera), TS_READ(camera));
    report_on_times(&self.before, TIMES(50, 30, 0, 40));

    add_idle(&self.after, "follow", TS_USES(TS_WRITE(camera), TS_STAGES(self.to_versioned)));
    add_two_stages(&self, &self.after, TS_READ(front), TS_READ(front));
    ts_graph_add_publish(self.after.graph, self.versioned, NULL);
    report_on_times(&self.after, TIMES(50, 30, 0, 40, 0));
    EXPECT_MS(self.after.report->advice_makespan, 30 + 40);
    EXPECT_MS(predict(self.before.report, 8, &(ts_trace_change){.remedy = TS_REMEDY_VERSION, .object = "camera"}, 1),
              30 + 40);
    world_destroy(&self);
    ts_guarded_destroy(camera);
}

TEST_IN(ONE_WORKER, staged_writers_wait_for_the_last_frames_commit)
{
    world self = world_create(4);
    ts_guarded *log = int_create("log", 0);
    ts_deferred *entries = ts_deferred_create(log, NULL);
    ts_recorder *recorder = ts_deferred_create_recorder(entries, &(ts_recorder_options){.parallel = true});
    add_two_stages(&self, &self.before, TS_WRITE(log), TS_WRITE(log));
    report_on_times(&self.before, TIMES(30, 0, 40));

    add_two_stages(&self, &self.after, TS_STAGES(recorder), TS_STAGES(recorder));
    add_idle(&self.after, "flush", TS_USES(TS_COMMITS(entries)));
    report_on_times(&self.after, TIMES(30, 0, 40, 0));
    EXPECT_MS(self.after.report->advice_makespan, 30 + 40);
    EXPECT_MS(predict(self.before.report, 8, &(ts_trace_change){.remedy = TS_REMEDY_STAGE, .object = "log"}, 1),
              30 + 40);
    world_destroy(&self);
    ts_recorder_destroy(recorder);
    ts_deferred_destroy(entries);
    ts_guarded_destroy(log);
}

TEST_IN(ONE_WORKER, staging_several_writers_gains_what_was_predicted)
{
    for (unsigned runs = 1; runs <= 3; runs++) {
        world self = world_create(runs);
        for (size_t i = 0; i < 3; i++) {
            add_idle(&self.before, "record", TS_USES(TS_WRITE(self.object)));
            add_idle(&self.after, "record", TS_USES(TS_STAGES(self.to_deferred[i])));
        }
        add_idle(&self.before, "submit", TS_USES(TS_READ(self.object)));
        add_idle(&self.after, "commit", TS_USES(TS_COMMITS(self.deferred)));
        add_idle(&self.after, "submit", TS_USES(TS_READ(self.object)));
        report_on_times(&self.before, TIMES(30, 20, 20, 5));
        report_on_times(&self.after, TIMES(30, 20, 20, 0, 5));
        expect_gain(&self, TS_REMEDY_STAGE, TS_TRACE_NO_NODE, "TS_COMMITS", runs == 1 ? 40 : 45);
        world_destroy(&self);
    }
}

TEST_IN(ONE_WORKER, staging_a_write_that_waits_for_the_last_frame_gains_what_was_predicted)
{
    world self = world_create(2);
    add_idle(&self.before, "simulate", TS_USES(TS_WRITE(self.object)));
    add_idle(&self.before, "render", TS_USES(TS_READ(self.object)));
    report_on_times(&self.before, TIMES(30, 20));

    add_idle(&self.after, "simulate", TS_USES(TS_STAGES(self.to_deferred[0])));
    add_idle(&self.after, "commit", TS_USES(TS_COMMITS(self.deferred)));
    add_idle(&self.after, "render", TS_USES(TS_READ(self.object)));
    report_on_times(&self.after, TIMES(30, 0, 20));
    expect_gain(&self, TS_REMEDY_STAGE, 0, "waits for the last frame's \"render\" over \"poses\"", 20);
    world_destroy(&self);
}

static void loop_body(void *const objects[], void *items)
{
    (void)objects;
    EXPECT_OK(ts_parallel_for(TS_MAX_WORKERS, count_range, items, NULL));
}

TEST_IN(ONE_WORKER, splitting_gains_what_was_predicted)
{
    world self = world_create(1);
    add_idle(&self.before, "integrate", TS_USES(TS_STAGES(self.to_deferred[0])));
    report_on_times(&self.before, TIMES(80));

    counter items = {0};
    add_body(&self.after, "integrate", loop_body, &items);
    run_frames(&self.after, 1);
    const double width = report_on(&self.after, NULL)->nodes[0].width;
    report_on_costs(&self.after, &(cost){.spread = 80, .width = width}, 1);
    expect_gain(&self, TS_REMEDY_SPLIT, 0, "ts_parallel_for, and make its recorder parallel", 70);
    world_destroy(&self);
}

/* Nodes that each take `work` microseconds after a dispatch of 10. */
static const ts_trace_report *report_on_specks(traced *self, size_t count, double work, unsigned workers)
{
    scripted nodes[64];
    for (size_t i = 0; i < count; i++) {
        const double begin = (10 + work) * (double)i + 10;
        nodes[i] = (scripted){.begin = begin, .end = begin + work, .gap = 10};
    }
    run_script(self, (10 + work) * (double)count, nodes, count);
    return report_on(self, &(ts_trace_report_options){.advice_workers = workers});
}

TEST_IN(ONE_WORKER, merging_gains_what_was_predicted_and_leaves_work_for_each_worker)
{
    world self = world_create(1);
    for (int i = 0; i < 32; i++) {
        add_idle(&self.before, "speck", TS_USES(TS_READ(self.object)));
    }
    const ts_trace_advice *advice =
        advice_on(report_on_specks(&self.before, 32, 5, 4), TS_REMEDY_MERGE, TS_TRACE_NO_NODE);
    ck_assert(advice && strstr(advice->text, "up to 8 at a time, into one ts_graph_add"));

    for (int i = 0; i < 32 / 8; i++) {
        add_idle(&self.after, "specks", TS_USES(TS_READ(self.object)));
    }
    report_on_specks(&self.after, 32 / 8, 8 * 5, 4);
    EXPECT_US(advice->gain, 70);
    EXPECT_US(self.before.report->advice_makespan - self.after.report->advice_makespan, 70);
    world_destroy(&self);
}

TEST_IN(ONE_WORKER, leaving_the_main_thread_gains_what_was_predicted)
{
    world self = world_create(1);
    add_placed(&self.before, "decode", TS_AFFINITY_MAIN, TS_NO_USES);
    add_placed(&self.before, "present", TS_AFFINITY_MAIN, TS_NO_USES);
    report_on_times(&self.before, TIMES(10, 30));

    add_placed(&self.after, "decode", TS_AFFINITY_ANY, TS_NO_USES);
    add_placed(&self.after, "present", TS_AFFINITY_MAIN, TS_NO_USES);
    report_on_times(&self.after, TIMES(10, 30));
    expect_gain(&self, TS_REMEDY_ANY_THREAD, 0, "of the main thread. Give it TS_AFFINITY_ANY", 10);

    EXPECT_MS(predict(self.before.report, 8, &(ts_trace_change){.remedy = TS_REMEDY_ANY_THREAD, .node = "decode"}, 1),
              30);
    world_destroy(&self);
}

/* ---- What cannot be done is not advised ---- */

static void expect_no_change_of_use(const ts_trace_report *report)
{
    EXPECT_EQ(count_advice(report, TS_REMEDY_VERSION) + count_advice(report, TS_REMEDY_STAGE), 0);
}

TEST_IN(ONE_WORKER, a_versioned_and_its_publish_node_are_left_alone)
{
    for (unsigned runs = 1; runs <= 2; runs++) {
        world self = world_create(runs);
        ts_guarded *front = ts_versioned_front(self.versioned);
        add_idle(&self.before, "old", TS_USES(TS_READ(front)));
        ts_graph_add_publish(self.before.graph, self.versioned, NULL);
        add_idle(&self.before, "new", TS_USES(TS_READ(front)));
        const ts_trace_report *report = report_on_times(&self.before, TIMES(40, 30, 30));
        expect_no_change_of_use(report);
        EXPECT(advice_on(report, TS_REMEDY_SPLIT, 0) && !advice_on(report, TS_REMEDY_SPLIT, 1));
        world_destroy(&self);
    }
}

TEST_IN(ONE_WORKER, declared_staging_and_its_commit_are_left_alone)
{
    world self = world_create(1);
    add_idle(&self.before, "first", TS_USES(TS_STAGES(self.to_deferred[0])));
    add_idle(&self.before, "second", TS_USES(TS_STAGES(self.to_deferred[0])));
    add_idle(&self.before, "commit", TS_USES(TS_COMMITS(self.deferred)));
    expect_no_change_of_use(report_on_times(&self.before, TIMES(30, 30, 30)));
    EXPECT(advice_on(self.before.report, TS_REMEDY_SPLIT, 1) && !advice_on(self.before.report, TS_REMEDY_SPLIT, 2));

    add_idle(&self.after, "read", TS_USES(TS_READ(self.object)));
    add_idle(&self.after, "commit", TS_USES(TS_COMMITS(self.deferred)));
    expect_no_change_of_use(report_on_times(&self.after, TIMES(30, 30)));
    world_destroy(&self);
}

static ts_guarded *add_producer(const traced *self)
{
    const ts_graph_node_options options = {.name = "produce", .result_size = sizeof(int)};
    return ts_graph_node_result(ts_graph_add(self->graph, TS_NO_USES, idle_body, NULL, &options), sizeof(int));
}

TEST_IN(ONE_WORKER, a_result_and_an_object_without_a_value_are_left_alone)
{
    world self = world_create(2);
    ts_guarded *result = add_producer(&self.before);
    add_idle(&self.before, "consume", TS_USES(TS_READ(result)));
    expect_no_change_of_use(report_on_times(&self.before, TIMES(30, 30)));

    ts_guarded *library = ts_guarded_create(0, NULL);
    add_idle(&self.after, "call", TS_USES(TS_WRITE(library)));
    add_idle(&self.after, "ask", TS_USES(TS_READ(library)));
    expect_no_change_of_use(report_on_times(&self.after, TIMES(30, 30)));
    world_destroy(&self);
    ts_guarded_destroy(library);
}

TEST_IN(ONE_WORKER, a_node_with_an_affinity_is_not_split)
{
    static const ts_affinity affinities[] = {TS_AFFINITY_ANY, TS_AFFINITY_MAIN, TS_AFFINITY_WORKER};
    for (size_t i = 0; i < COUNT_OF(affinities); i++) {
        traced self = traced_create("placed", 0);
        add_placed(&self, "long", affinities[i], TS_NO_USES);
        EXPECT_EQ(count_advice(report_on_times(&self, TIMES(80)), TS_REMEDY_SPLIT), affinities[i] == TS_AFFINITY_ANY);
        traced_destroy(&self);
    }
}

static bool always(void *run_arg, void *arg)
{
    (void)run_arg, (void)arg;
    return true;
}

TEST_IN(ONE_WORKER, nodes_that_cannot_share_a_body_are_not_merged)
{
    static const ts_graph_node_options seconds[] = {
        {.name = "alike"},
        {.affinity = TS_AFFINITY_WORKER},
        {.priority = TS_PRIORITY_LOW},
        {.enabled = always},
        {.result_size = 1},
        {.name = "publish"},
    };
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        world self = world_create(1);
        add_idle(&self.before, "first", TS_NO_USES);
        if (i + 1 < COUNT_OF(seconds)) {
            ts_graph_add(self.before.graph, TS_NO_USES, idle_body, NULL, &seconds[i]);
        } else {
            ts_graph_add_publish(self.before.graph, self.versioned, &seconds[i]);
        }
        EXPECT_EQ(count_advice(report_on_specks(&self.before, 2, 5, 1), TS_REMEDY_MERGE), i == 0);
        world_destroy(&self);
    }
}
