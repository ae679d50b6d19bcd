/* Runs that overlap: recording them, judging them, simulating them, and naming what holds them apart. */
#include "traces.h"

#include "graph/graph.h"

/* ---- Pipelines ---- */

/* Stages that each hand on to the next through a Deferred, so that each may be in another frame. */
typedef struct pipeline {
    traced traced;
    size_t stages;
    ts_guarded *objects[4];
    ts_deferred *deferreds[4];
    ts_recorder *recorders[4];
} pipeline;

/* Stage n is node 2n, and its commit follows it. The last has none, and has the affinity. */
static pipeline pipeline_create(size_t stages, unsigned runs_in_flight, ts_affinity affinity)
{
    static const char *const names[] = {"simulate", "render", "encode", "send"};
    pipeline self = {.traced = traced_create("pipeline", 0), .stages = stages};
    self.traced.compiling.runs_in_flight = runs_in_flight;
    for (size_t i = 0; i < stages; i++) {
        self.objects[i] = int_create(names[i], 0);
        self.deferreds[i] = ts_deferred_create(self.objects[i], NULL);
        self.recorders[i] = ts_deferred_create_recorder(self.deferreds[i], NULL);
        const ts_use uses[] = {TS_STAGES(self.recorders[i]), TS_READ(self.objects[i - (i > 0)])};
        add_placed(&self.traced, names[i], i + 1 < stages ? TS_AFFINITY_ANY : affinity, uses, 1 + (i > 0));
        if (i + 1 < stages) {
            add_idle(&self.traced, "commit", TS_USES(TS_COMMITS(self.deferreds[i])));
        }
    }
    return self;
}

static void pipeline_destroy(const pipeline *self)
{
    traced_destroy(&self->traced);
    for (size_t i = 0; i < self->stages; i++) {
        ts_recorder_destroy(self->recorders[i]);
        ts_deferred_destroy(self->deferreds[i]);
        ts_guarded_destroy(self->objects[i]);
    }
}

/* ---- Measuring ---- */

/* Two stages in the steady state with two runs in flight: a frame begins as the one before the last ends. */
static const ts_trace_report *report_on_steady_frames(pipeline *self, double simulate, double render)
{
    const double period = fmax(simulate, render);
    for (int i = 0; i < 12; i++) {
        const double begin = i * period, handed = begin + 2 * period - render, end = handed + render;
        const double first = simulate < render ? begin : handed - simulate;
        run_script_at(&self->traced, TSI_SECOND, begin, end,
                      SCRIPT({.begin = first, .end = first + simulate}, {.begin = handed, .end = handed},
                             {.begin = handed, .end = end, .worker = 1}));
    }
    return report_on(&self->traced, NULL);
}

TEST_IN(TWO_WORKERS, overlapping_frames_have_an_interval_and_a_latency_and_fill_the_cores)
{
    pipeline self = pipeline_create(2, 2, TS_AFFINITY_ANY);
    const ts_trace_report *report = report_on_steady_frames(&self, 1000, 1000);
    EXPECT_EQ(report->runs_in_flight, 2);
    EXPECT_US(report->interval.median, 1000);
    EXPECT_US(report->makespan.median, 2000);
    EXPECT(report->frames[5].utilisation == 1 && report->verdict == TS_BOUND_BY_CORES);
    EXPECT_EQ(report->overlap->obstacle, TS_OBSTACLE_CORES);
    EXPECT_US(report->predicted[1], 2000);
    EXPECT(fabs(report->predicted[2] - 1000 * US) <= US); /* an idle worker takes that long to start */

    EXPECT(output_has(report, TS_FORMAT_TEXT, "Time per frame: 1.00 ms"));
    EXPECT(output_has(report, TS_FORMAT_TEXT, "Simulated latency at 2 workers: 2.00 ms"));
    EXPECT(output_has(report, TS_FORMAT_TEXT, report->overlap->text));
    EXPECT(output_has(report, TS_FORMAT_HTML, "Time per frame</a><b>1.00 ms"));
    EXPECT(output_has(report, TS_FORMAT_HTML, "Median latency</a><b>2.00 ms"));
    EXPECT(output_has(report, TS_FORMAT_HTML, report->overlap->text));
    EXPECT(output_has(report, TS_FORMAT_SVG, "other frames"));
    EXPECT(output_has(report, TS_FORMAT_SVG, "<title>render: 1.00 ms, from 0 ns"));
    EXPECT(
        output_has(report, TS_FORMAT_CHROME_JSON, "\"frame 4\",\"cat\":\"frame\",\"ph\":\"X\",\"pid\":1,\"tid\":1,"));
    EXPECT(
        output_has(report, TS_FORMAT_CHROME_JSON, "\"frame 5\",\"cat\":\"frame\",\"ph\":\"X\",\"pid\":1,\"tid\":2,"));
    pipeline_destroy(&self);
}

TEST_IN(EIGHT_WORKERS, a_wait_for_the_run_before_is_a_dependency_and_not_dispatch)
{
    for (int on_main = 0; on_main < 2; on_main++) {
        pipeline self = pipeline_create(2, 2, on_main ? TS_AFFINITY_MAIN : TS_AFFINITY_ANY);
        const ts_trace_report *report = report_on_steady_frames(&self, 300, 1000);
        EXPECT_EQ(report->verdict, on_main ? TS_BOUND_BY_MAIN_THREAD : TS_BOUND_BY_DEPENDENCIES);
        EXPECT_US(report->nodes[1].ready_wait.median, 0);
        EXPECT_US(report->frames[5].critical_path, 1000);
        EXPECT_EQ(report->overlap->obstacle, on_main ? TS_OBSTACLE_MAIN_THREAD : TS_OBSTACLE_NODE);
        EXPECT_EQ(report->overlap->node, on_main ? TS_TRACE_NO_NODE : 2);
        EXPECT_US(report->predicted[8], 1000);
        pipeline_destroy(&self);
    }
}

TEST_IN(EIGHT_WORKERS, the_chain_leads_back_through_explicit_edges)
{
    traced self = traced_create("chain", 0);
    self.compiling.runs_in_flight = 2;
    ts_graph_node *first = add_idle(&self, "first", TS_NO_USES), *second = add_idle(&self, "second", TS_NO_USES);
    ts_graph_node_before(first, second);
    ts_graph_node_before(second, add_idle(&self, "third", TS_NO_USES));
    for (int i = 1; i < 10; i++) {
        const double at = 300.0 * i;
        run_script_at(&self, TSI_SECOND, at - 300, at + 300,
                      SCRIPT({.begin = at, .end = at + 100}, {.begin = at + 100, .end = at + 200},
                             {.begin = at + 200, .end = at + 300}));
    }
    const ts_trace_report *report = report_on(&self, NULL);
    EXPECT(report->verdict == TS_BOUND_BY_DEPENDENCIES && report->nodes[0].ready_wait.median == 0);
    EXPECT_US(report->interval.median, 300);
    const ts_trace_overlap *overlap = report->overlap;
    EXPECT(overlap->obstacle == TS_OBSTACLE_EXPLICIT_EDGE && overlap->node == 0 && overlap->predecessor == 2);
    EXPECT(strstr(overlap->text, "from \"first\" to \"third\"") && !overlap->object);
    traced_destroy(&self);
}

TEST_IN(TWO_WORKERS, the_interval_evens_out_bursts_and_leaves_out_the_time_between_runs)
{
    pipeline self = pipeline_create(2, 2, TS_AFFINITY_ANY);
    for (uint64_t pair = 1; pair <= 4; pair++) {
        run_script_at(&self.traced, pair * TSI_SECOND, 0, 200,
                      SCRIPT({.begin = 0, .end = 100}, {.begin = 100, .end = 100}, {.begin = 100, .end = 200}));
        run_script_at(&self.traced, pair * TSI_SECOND, 0, 300,
                      SCRIPT({.begin = 100, .end = 200, .worker = 1}, {.begin = 200, .end = 200, .worker = 1},
                             {.begin = 200, .end = 300, .worker = 1}));
    }
    const ts_trace_report *report = report_on(&self.traced, NULL);
    for (size_t i = 1; i < report->frame_count; i++) {
        EXPECT_US(report->frames[i].interval, 150);
        EXPECT_EQ(report->frames[i].verdict, TS_BOUND_BY_DEPENDENCIES);
    }
    pipeline_destroy(&self);
}

/* ---- The caller ---- */

/* Two stages of a millisecond, which never wait. Each run starts `period` after the one before. */
static const ts_trace_report *report_on_paced_frames(pipeline *self, double period)
{
    for (int i = 0; i < 12; i++) {
        const double begin = i * period, handed = begin + 1000, end = handed + 1000;
        run_script_at(&self->traced, TSI_SECOND, begin, end,
                      SCRIPT({.begin = begin, .end = handed}, {.begin = handed, .end = handed},
                             {.begin = handed, .end = end, .worker = 1, .gap = period - 1000}));
    }
    return report_on(&self->traced, NULL);
}

static void expect_late_start(const ts_trace_report *report, const char *loss)
{
    const ts_trace_overlap *overlap = report->overlap;
    EXPECT_EQ(overlap->obstacle, TS_OBSTACLE_LATE_START);
    EXPECT(overlap->node == TS_TRACE_NO_NODE && overlap->predecessor == TS_TRACE_NO_NODE && !overlap->object);
    ck_assert_msg(strstr(overlap->text, loss), "%s", overlap->text);
    EXPECT(strstr(overlap->text, "joins each run") && strstr(overlap->text, "between_runs"));
}

TEST_IN(TWO_WORKERS, joining_each_run_at_once_is_a_late_start)
{
    pipeline self = pipeline_create(2, 2, TS_AFFINITY_MAIN);
    expect_late_start(report_on_paced_frames(&self, 2000), "loses 1.00 ms a frame: each begins 2.00 ms after");
    EXPECT(output_has(self.traced.report, TS_FORMAT_TEXT, "1.0 of 2 are in flight"));
    pipeline_destroy(&self);
}

TEST_IN(TWO_WORKERS, a_caller_that_is_busy_elsewhere_loses_part_of_the_overlap)
{
    pipeline self = pipeline_create(2, 2, TS_AFFINITY_MAIN);
    expect_late_start(report_on_paced_frames(&self, 1500), "loses 500 ");
    pipeline_destroy(&self);
}

TEST_IN(TWO_WORKERS, an_access_that_drains_the_runs_is_a_late_start)
{
    pipeline self = pipeline_create(2, 2, TS_AFFINITY_MAIN);
    expect_late_start(report_on_paced_frames(&self, 2300), "loses 1.30 ms a frame: each begins 2.60 ms after");
    pipeline_destroy(&self);
}

TEST_IN(TWO_WORKERS, a_late_start_that_costs_nothing_is_not_blamed)
{
    pipeline self = pipeline_create(2, 4, TS_AFFINITY_MAIN);
    EXPECT_EQ(report_on_paced_frames(&self, 1000)->overlap->obstacle, TS_OBSTACLE_MAIN_THREAD);
    pipeline_destroy(&self);
}

TEST_IN(TWO_WORKERS, a_pause_between_single_runs_is_no_fault)
{
    pipeline self = pipeline_create(2, 1, TS_AFFINITY_MAIN);
    const ts_trace_report *report = report_on_paced_frames(&self, 16000);
    EXPECT_EQ(report->overlap->obstacle, TS_OBSTACLE_RUNS_IN_FLIGHT);
    const ts_trace_advice *advice = advice_on(report, TS_REMEDY_OVERLAP, TS_TRACE_NO_NODE);
    ck_assert_ptr_nonnull(advice);
    EXPECT_MS(advice->gain, 1);
    pipeline_destroy(&self);
}

TEST_IN(TWO_WORKERS, a_main_thread_that_is_away_is_the_obstacle_and_bounds_the_gains)
{
    for (unsigned runs = 1; runs <= 2; runs++) {
        pipeline self = pipeline_create(2, runs, TS_AFFINITY_MAIN);
        for (int i = 0; i < 12; i++) {
            /* After each start the thread is away for 3 ms, and then joins the oldest run. */
            const double begin = i * 3200.0, end = begin + runs * 3200.0;
            const double handed = begin + (runs == 1 ? 1000 : 3200);
            run_script_at(&self.traced, TSI_SECOND, begin, end,
                          SCRIPT({.begin = begin, .end = begin + 1000}, {.begin = handed, .end = handed},
                                 {.begin = end - 200, .end = end, .gap = 3000}));
        }
        const ts_trace_report *report = report_on(&self.traced, NULL);
        EXPECT_EQ(report->overlap->obstacle, TS_OBSTACLE_MAIN_THREAD);
        EXPECT(strstr(report->overlap->text, "away from the graph for about 3.00 ms"));
        EXPECT_US(report->advice_makespan, 3200);
        EXPECT_US(interval_with(report, 8, 4), 3200);
        for (size_t i = 0; i < report->advice_count; i++) {
            EXPECT_EQ(report->advice[i].remedy, TS_REMEDY_ANY_THREAD);
            EXPECT_US(report->advice[i].gain, 200);
        }
        pipeline_destroy(&self);
    }
}

/* ---- Real runs ---- */

typedef struct relay {
    counter simulated, rendered;
    unsigned frames, failing;
} relay;

static void simulate_frame(void *const objects[], void *arg)
{
    (void)objects;
    counter_add(&((relay *)arg)->simulated, 1);
}

/* Ends only once the next frame has been simulated. */
static void render_frame(void *const objects[], void *arg)
{
    (void)objects;
    relay *self = arg;
    const unsigned frame = counter_add(&self->rendered, 1);
    counter_block(&self->simulated, frame < self->frames ? frame + 1 : frame);
    if (frame == self->failing) {
        ts_fail(TS_FAILED);
    }
}

TEST_IN(PARALLEL, each_real_run_in_flight_has_its_own_frame_and_a_failed_one_spoils_none)
{
    enum { FRAMES = 20, KEPT = 8, FAILING = 16 };
    for (unsigned runs_in_flight = 2; runs_in_flight <= 4; runs_in_flight++) {
        relay progress = {.frames = FRAMES, .failing = FAILING + 1};
        traced self = traced_create("relay", KEPT);
        self.compiling.runs_in_flight = runs_in_flight;
        add_body(&self, "simulate", simulate_frame, &progress);
        add_body(&self, "render", render_frame, &progress);
        ASSERT_OK(ts_graph_compile(self.graph, &self.compiling));
        ts_task *runs[FRAMES];
        for (size_t i = 0; i < FRAMES; i++) {
            runs[i] = ts_graph_run_async(self.graph, NULL);
        }
        for (size_t i = 0; i < FRAMES; i++) {
            EXPECT_STATUS(ts_join(runs[i]), i == FAILING ? TS_FAILED : TS_OK);
        }
        const ts_trace_report *report = report_on(&self, NULL);
        ck_assert(report->runs == FRAMES - 1 && report->left_out == 1 && report->frame_count == KEPT);
        for (const ts_trace_frame *frame = report->frames + 1; frame < report->frames + KEPT; frame++) {
            EXPECT_EQ(frame->number, frame[-1].number + 1 + (frame->number == FAILING + 1));
            EXPECT(frame->number == FAILING + 1 || frame->start <= frame[-1].start + frame[-1].makespan);
            EXPECT_EQ(frame->slice_count, 2);
            for (size_t i = 0; i < frame->slice_count; i++) {
                const ts_trace_slice *slice = &frame->slices[i];
                EXPECT(slice->begin >= 0 && slice->end <= frame->makespan);
                EXPECT(frame->start + slice->begin >= frame[-1].start + frame[-1].slices[i].end);
            }
        }
        const ts_trace_frame *last = &report->frames[4], *before = last - runs_in_flight;
        const double between_ends = last->start + last->makespan - (before->start + before->makespan);
        EXPECT(fabs(last->interval * runs_in_flight - between_ends) < 1);
        traced_destroy(&self);
    }
}

static void wait_and_fail_once(void *const objects[], void *go)
{
    wait_body(objects, go);
    ts_fail(ts_run_arg() ? TS_FAILED : TS_OK);
}

TEST_IN(THREADED | NOTHING_OVERDUE, a_wait_for_an_object_outlasts_the_failure_of_the_run_before)
{
    ts_guarded *object = int_create("held", 0);
    ts_signal *go = ts_signal_create(NULL);
    counter reads = {0};
    traced self = traced_create("waiter", 0);
    ts_graph_add(self.graph, TS_USES(TS_READ(object)), count_body, &reads, NULL);
    add_body(&self, "fail", wait_and_fail_once, go);
    self.compiling.runs_in_flight = 2;
    ASSERT_OK(ts_graph_compile(self.graph, &self.compiling));
    ts_task *failing = ts_graph_run_async(self.graph, &(ts_run_options){.arg = &self});
    counter_wait(&reads, 1);
    holder outsider;
    holder_start(&outsider, TS_WRITE(object));
    ts_task *waiting = ts_graph_run_async(self.graph, NULL);
    workers_flush();
    trigger_task(go);
    EXPECT_STATUS(ts_join(failing), TS_FAILED);
    holder_finish(&outsider);
    EXPECT_OK(ts_join(waiting));
    const ts_trace_node *reader = report_on(&self, NULL)->nodes;
    EXPECT(reader->object_wait.mean > 0 && reader->object_wait.mean <= reader->ready_wait.mean);
    traced_destroy(&self);
    ts_signal_release(go);
    ts_guarded_destroy(object);
}

TEST(another_number_of_runs_in_flight_starts_the_trace_afresh)
{
    traced self = traced_create("recompiled", 0);
    add_idle(&self, "node", TS_NO_USES);
    run_frames(&self, 3);
    const ts_trace_report *report = report_on(&self, NULL);
    EXPECT(report->runs_in_flight == 1 && report->interval.mean == report->makespan.mean);
    self.compiling.runs_in_flight = 3;
    run_frames(&self, 2);
    EXPECT(report_on(&self, NULL)->runs == 2 && self.report->runs_in_flight == 3);
    traced_destroy(&self);
}

/* ---- Simulating ---- */

TEST_IN(ONE_WORKER, overlapping_is_advised_from_single_runs_and_gains_what_was_predicted)
{
    pipeline self = pipeline_create(3, 0, TS_AFFINITY_ANY);
    const ts_trace_report *report = report_on_times(&self.traced, TIMES(20, 0, 20, 0, 20));
    static const int intervals[] = {60, 60, 30, 20, 20}, latencies[] = {60, 60, 60, 60, 80};
    for (unsigned runs = 0; runs < COUNT_OF(intervals); runs++) {
        double interval = 0, latency = 0;
        const ts_trace_predict_options options = {.runs_in_flight = runs, .latency = &latency};
        EXPECT_OK(ts_trace_report_predict(report, 8, &interval, &options));
        EXPECT_MS(interval, intervals[runs]);
        EXPECT_MS(latency, latencies[runs]);
    }
    EXPECT_MS(interval_with(report, 2, TS_MAX_RUNS_IN_FLIGHT), 30);
    EXPECT_MS(predict(report, 8, &(ts_trace_change){.remedy = TS_REMEDY_OVERLAP}, 1), 30);
    EXPECT_EQ(report->overlap->obstacle, TS_OBSTACLE_RUNS_IN_FLIGHT);
    const ts_trace_advice *advice = advice_on(report, TS_REMEDY_OVERLAP, TS_TRACE_NO_NODE);
    ck_assert(advice && advice->runs_in_flight == 3 && strstr(advice->text, "runs_in_flight = 3"));
    EXPECT_MS(advice->gain, 40);

    self.traced.compiling.runs_in_flight = advice->runs_in_flight;
    report = report_on_times(&self.traced, TIMES(20, 0, 20, 0, 20));
    EXPECT_MS(report->advice_makespan, 60 - 40);
    EXPECT(!advice_on(report, TS_REMEDY_OVERLAP, TS_TRACE_NO_NODE) && report->overlap->obstacle == TS_OBSTACLE_NODE);
    pipeline_destroy(&self);
}

static void expect_object(const ts_trace_report *report, const char *object, size_t node, size_t predecessor)
{
    const ts_trace_overlap *overlap = report->overlap;
    ck_assert_int_eq(overlap->obstacle, TS_OBSTACLE_OBJECT);
    EXPECT_TEXT(overlap->object, object);
    EXPECT(overlap->node == node && overlap->predecessor == predecessor && strstr(overlap->text, object));
    EXPECT(!advice_on(report, TS_REMEDY_OVERLAP, TS_TRACE_NO_NODE));
}

TEST_IN(ONE_WORKER, the_object_that_holds_frames_apart_is_named_among_others)
{
    ts_guarded *sounds = int_create("sounds", 0), *poses = int_create("poses", 0);
    for (unsigned runs = 1; runs <= TS_MAX_RUNS_IN_FLIGHT; runs++) {
        traced self = traced_create("game", 1);
        self.compiling.runs_in_flight = runs;
        add_idle(&self, "animate", TS_USES(TS_WRITE(poses)));
        add_idle(&self, "mix", TS_USES(TS_WRITE(sounds)));
        add_idle(&self, "peek", TS_USES(TS_READ(poses)));
        add_idle(&self, "draw", TS_USES(TS_READ(poses), TS_READ(sounds)));
        expect_object(report_on_times(&self, TIMES(30, 10, 5, 20)), "poses", 0, 3);
        expect_object(report_on_times(&self, TIMES(10, 30, 5, 20)), "sounds", 1, 3);
        traced_destroy(&self);
    }
    ts_guarded_destroy(sounds);
    ts_guarded_destroy(poses);
}

TEST_IN(ONE_WORKER, a_result_is_named_and_not_the_edge_that_comes_with_it)
{
    traced self = traced_create("game", 1);
    const ts_graph_node_options options = {.name = "cull", .result_size = sizeof(int)};
    ts_guarded *result =
        ts_graph_node_result(ts_graph_add(self.graph, TS_NO_USES, idle_body, NULL, &options), sizeof(int));
    add_idle(&self, "draw", TS_USES(TS_READ(result)));
    expect_object(report_on_times(&self, TIMES(10, 10)), "cull", 0, 1);
    EXPECT(strstr(self.report->overlap->text, "The result of \"cull\""));
    traced_destroy(&self);
}

/* ---- Random graphs ---- */

enum { NODES = 14, OBJECTS = 14 };

typedef struct random_graph {
    traced traced;
    double times[NODES];
    bool follows[NODES][NODES];      /* the first node follows the second, in one run */
    bool follows_last[NODES][NODES]; /* the same, with the second in the run before */
} random_graph;

static void add_random_nodes(random_graph *self, ts_guarded *const *objects, uint64_t seed)
{
    ts_graph_node *nodes[NODES];
    for (size_t i = 0; i < NODES; i++) {
        const unsigned written = random_below(&seed, OBJECTS), read = random_below(&seed, OBJECTS);
        nodes[i] = add_idle(&self->traced, "node", TS_USES(TS_WRITE(objects[written]), TS_READ(objects[read])));
        self->times[i] = 1 + random_below(&seed, 20);
        if (i > 0 && random_below(&seed, 4) == 0) {
            ts_graph_node_after(nodes[i], nodes[random_below(&seed, (unsigned)i)]);
        }
    }
}

/* By the engine's own edges, and with no shortcut for what a node reaches. */
static void read_plan(random_graph *self, const tsi_plan *plan)
{
    for (size_t i = 0; i < NODES; i++) {
        self->follows_last[i][i] = true;
    }
    for (size_t i = plan->edge_count; i-- > 0;) {
        const tsi_edge *edge = &plan->edges[i];
        self->follows[edge->to][edge->from] = true;
        for (size_t reached = 0; reached < NODES && !edge->object; reached++) {
            self->follows_last[edge->from][reached] |= self->follows_last[edge->to][reached];
        }
    }
    for (size_t i = 0; i < plan->carried_count; i++) {
        self->follows_last[plan->carried[i].to][plan->carried[i].from] = true;
    }
}

/* With a worker for each node, a node starts as soon as the rule lets it. In milliseconds. */
static double interval_by_the_rule(const random_graph *self, unsigned runs_in_flight)
{
    enum { RUNS = 240, TIMED = 120 };
    double ends[RUNS] = {0}, last[NODES] = {0};
    for (size_t run = 0; run < RUNS; run++) {
        double now[NODES];
        for (size_t i = 0; i < NODES; i++) {
            double begin = run < runs_in_flight ? 0 : ends[run - runs_in_flight];
            for (size_t other = 0; other < NODES; other++) {
                begin = fmax(begin, self->follows[i][other] ? now[other] : 0);
                begin = fmax(begin, self->follows_last[i][other] ? last[other] : 0);
            }
            now[i] = begin + self->times[i];
            ends[run] = fmax(ends[run], now[i]);
        }
        memcpy(last, now, sizeof last);
    }
    return (ends[RUNS - 1] - ends[RUNS - 1 - TIMED]) / TIMED;
}

TEST_IN(ONE_WORKER, simulated_overlap_keeps_to_the_engines_rule_for_random_graphs)
{
    ts_guarded *objects[OBJECTS];
    for (size_t i = 0; i < OBJECTS; i++) {
        objects[i] = int_create("object", 0);
    }
    unsigned sped_up = 0;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        random_graph self = {.traced = traced_create("random", 1)};
        add_random_nodes(&self, objects, seed);
        const ts_trace_report *report = report_on_times(&self.traced, self.times, NODES);
        ASSERT_OK(ts_graph_compile(self.traced.graph,
                                   &(ts_compile_options){.runs_in_flight = 2, .declared_order_is_intent = true}));
        read_plan(&self, &self.traced.graph->plan);
        for (unsigned runs = 1; runs <= 4; runs++) {
            const double expected = 1e6 * interval_by_the_rule(&self, runs);
            EXPECT(fabs(interval_with(report, NODES, runs) / expected - 1) < 0.001);
            EXPECT(fabs(interval_with(report, 1, runs) / report->frames[0].work - 1) < 0.001);
        }
        /* Changing every use makes the most vertices and arcs. It leaves the work as it is. */
        static const ts_trace_change changes[] = {{.remedy = TS_REMEDY_VERSION, .object = "object"},
                                                  {.remedy = TS_REMEDY_STAGE, .object = "object"},
                                                  {.remedy = TS_REMEDY_OVERLAP}};
        EXPECT(fabs(predict(report, 1, changes, COUNT_OF(changes)) / report->frames[0].work - 1) < 0.001);
        sped_up += interval_with(report, NODES, 2) < 0.9 * report->predicted[NODES];
        traced_destroy(&self.traced);
    }
    EXPECT(sped_up >= 10);
    for (size_t i = 0; i < OBJECTS; i++) {
        ts_guarded_destroy(objects[i]);
    }
}
