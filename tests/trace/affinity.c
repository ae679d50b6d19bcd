/* Nodes of the main thread, of one worker and of the background pool: their lanes, verdicts and simulation. */
#include "traces.h"

/* Two nodes of the main thread, and one for any worker. */
static traced two_on_main(void)
{
    const traced self = traced_create("frame", 0);
    add_placed(&self, "input", TS_AFFINITY_MAIN, TS_NO_USES);
    add_idle(&self, "physics", TS_NO_USES);
    add_placed(&self, "present", TS_AFFINITY_MAIN, TS_NO_USES);
    return self;
}

static ts_trace_verdict verdict_on(traced *self, double makespan, const scripted *nodes, size_t count)
{
    EXPECT_OK(ts_trace_clear(self->trace));
    run_script(self, makespan, nodes, count);
    return report_on(self, NULL)->verdict;
}

TEST_IN(TWO_WORKERS, a_frame_that_waits_for_the_main_thread_is_bound_by_it)
{
    traced self = two_on_main();
    EXPECT_EQ(verdict_on(&self, 200, SCRIPT({.end = 100}, {.end = 100}, {.begin = 101, .end = 200, .gap = 1})),
              TS_BOUND_BY_MAIN_THREAD);
    const ts_trace_frame *frame = self.report->frames;
    EXPECT_US(frame->work, 299);
    EXPECT_US(frame->main_thread_work, 199);
    EXPECT(frame->utilisation == 0.25 && frame->overhead == 0);
    EXPECT(output_has(self.report, TS_FORMAT_TEXT, "Bound by the main thread"));
    EXPECT(output_has(self.report, TS_FORMAT_HTML, "bound by <b>the main thread</b>"));

    /* It came late to nodes that take little time. */
    EXPECT_EQ(verdict_on(&self, 200,
                         SCRIPT({.begin = 180, .end = 190, .gap = 900}, {.end = 100}, {.begin = 190, .end = 200})),
              TS_BOUND_BY_MAIN_THREAD);
    traced_destroy(&self);
}

TEST_IN(TWO_WORKERS, a_main_thread_that_the_frame_does_not_wait_for_is_not_blamed)
{
    traced self = two_on_main();
    EXPECT_EQ(verdict_on(&self, 200, SCRIPT({.end = 60}, {.end = 200}, {.begin = 60, .end = 120})),
              TS_BOUND_BY_DEPENDENCIES);
    EXPECT_EQ(verdict_on(&self, 200, SCRIPT({.end = 200, .blocked = 190}, {.end = 20}, {.begin = 10, .end = 20})),
              TS_BOUND_BY_DEPENDENCIES);
    add_idle(&self, "more physics", TS_NO_USES);
    EXPECT_EQ(
        verdict_on(&self, 200, SCRIPT({.end = 90}, {.end = 200}, {.begin = 90, .end = 180}, {.end = 200, .worker = 1})),
        TS_BOUND_BY_CORES);
    traced_destroy(&self);
}

TEST_IN(TWO_WORKERS, a_main_thread_that_helps_or_wakes_slowly_is_not_away)
{
    traced self = traced_create("frame", 0);
    ts_graph_node *cull = add_idle(&self, "cull", TS_NO_USES);
    add_idle(&self, "physics", TS_NO_USES);
    ts_graph_node_before(cull, add_placed(&self, "present", TS_AFFINITY_MAIN, TS_NO_USES));
    const scripted present = {.begin = 3000, .end = 3200, .gap = 9000};

    verdict_on(&self, 3200, SCRIPT({.end = 1000}, {.end = 2000, .worker = 1}, present));
    EXPECT(strstr(self.report->overlap->text, "away"));
    EXPECT_US(self.report->predicted[64], 3200);

    /* It came straight from "physics", which it ran in a worker's place. */
    verdict_on(&self, 3200, SCRIPT({.end = 1000}, {.end = 2999, .worker = 1}, present));
    EXPECT(!strstr(self.report->overlap->text, "away") && self.report->predicted[64] < 3100 * US);

    verdict_on(&self, 3200, SCRIPT({.end = 2700}, {.end = 2000, .worker = 1}, present));
    EXPECT(!strstr(self.report->overlap->text, "away") && self.report->predicted[64] < 3100 * US);
    traced_destroy(&self);
}

TEST_IN(TWO_WORKERS, a_main_thread_loop_that_keeps_the_workers_busy_is_bound_by_cores)
{
    traced self = traced_create("frame", 0);
    add_placed(&self, "skin", TS_AFFINITY_MAIN, TS_NO_USES);
    run_script(&self, 200, SCRIPT({.end = 200, .spread = 200, .width = 8}));
    tsi_store(&latest_frame(&self)->extra_work[TSI_LANE_MAIN], 200000);
    tsi_add(&latest_frame(&self)->stamps[0].spread, 360000);
    EXPECT_EQ(report_on(&self, NULL)->verdict, TS_BOUND_BY_CORES);
    EXPECT_EQ(llround(100 * self.report->frames[0].utilisation), 90);
    traced_destroy(&self);
}

TEST_IN(TWO_WORKERS, the_main_thread_has_a_lane_in_every_output)
{
    traced self = two_on_main();
    verdict_on(&self, 200, SCRIPT({.end = 100}, {.end = 100, .worker = 2}, {.begin = 100, .end = 200}));
    const ts_trace_frame *frame = self.report->frames;
    ck_assert(frame->slice_count == 3 && frame->main_slice_count == 2);
    EXPECT(frame->slices[0].node + frame->slices[1].node == 2 && frame->slices[2].node == 1);
    for (ts_trace_format format = TS_FORMAT_SVG; format <= TS_FORMAT_HTML; format++) {
        EXPECT(output_has(self.report, format, "y=\"82.0\" text-anchor=\"end\">main thread<"));
        EXPECT(output_has(self.report, format, "input: 100 \xC2\xB5s, from 0 ns</title><rect x=\"78.0\" y=\"64.0\""));
        EXPECT(output_has(self.report, format, "y=\"178.0\" text-anchor=\"end\">outside<"));
        EXPECT(
            output_has(self.report, format, "physics: 100 \xC2\xB5s, from 0 ns</title><rect x=\"78.0\" y=\"160.0\""));
    }
    EXPECT(output_has(self.report, TS_FORMAT_CHROME_JSON, "\"tid\":5,\"args\":{\"name\":\"main thread\"}"));
    EXPECT(
        output_has(self.report, TS_FORMAT_CHROME_JSON, "\"input\",\"cat\":\"node\",\"ph\":\"X\",\"pid\":1,\"tid\":5,"));
    EXPECT(output_has(self.report, TS_FORMAT_CHROME_JSON,
                      "\"physics\",\"cat\":\"node\",\"ph\":\"X\",\"pid\":1,\"tid\":4,"));
    traced_destroy(&self);
}

TEST_IN(ONE_WORKER, simulated_main_thread_nodes_take_turns_and_need_no_worker)
{
    traced self = two_on_main();
    const ts_trace_report *report = report_on_times(&self, TIMES(10, 15, 10));
    EXPECT_MS(report->predicted[1], 20);
    EXPECT_MS(report->predicted[64], 20);

    /* A wait frees the thread, and workers help with a loop. */
    EXPECT_OK(ts_trace_clear(self.trace));
    report = report_on_costs(&self, (cost[]){{.blocked = 10}, {.serial = 0}, {.spread = 60, .width = 4}}, 3);
    EXPECT_MS(report->predicted[1], 30);
    EXPECT_MS(report->predicted[64], 15);
    traced_destroy(&self);
}

TEST_IN(ONE_WORKER, the_simulated_main_thread_takes_the_most_urgent_node_first)
{
    for (int urgent = 0; urgent < 2; urgent++) {
        traced self = traced_create("frame", 0);
        ts_graph_node *nodes[2];
        for (int i = 0; i < 2; i++) {
            const ts_graph_node_options options = {.affinity = TS_AFFINITY_MAIN,
                                                   .priority = i == urgent ? TS_PRIORITY_HIGH : TS_PRIORITY_NORMAL};
            nodes[i] = ts_graph_add(self.graph, TS_NO_USES, idle_body, NULL, &options);
        }
        ts_graph_node_before(nodes[0], add_idle(&self, "after", TS_NO_USES));
        EXPECT_MS(report_on_times(&self, TIMES(10, 10, 10))->predicted[1], urgent == 0 ? 20 : 30);
        traced_destroy(&self);
    }
}

TEST_IN(TWO_WORKERS, nodes_of_one_worker_take_turns_and_are_not_short_of_cores)
{
    traced self = traced_create("frame", 0);
    for (unsigned i = 0; i < 3; i++) {
        const ts_graph_node_options options = {.name = "bound", .affinity = TS_AFFINITY_WORKER, .worker = i / 2};
        ts_graph_add(self.graph, TS_NO_USES, idle_body, NULL, &options);
    }
    EXPECT_EQ(
        verdict_on(&self, 20000, SCRIPT({.end = 10000}, {.begin = 10000, .end = 20000}, {.end = 5000, .worker = 1})),
        TS_BOUND_BY_DEPENDENCIES);
    EXPECT_MS(self.report->predicted[1], 25);
    EXPECT_MS(self.report->predicted[64], 20);
    EXPECT_EQ(self.report->overlap->obstacle, TS_OBSTACLE_AFFINITY);
    EXPECT(strstr(self.report->overlap->text, "to leave worker 0"));
    traced_destroy(&self);
}

TEST_IN(ONE_WORKER, background_nodes_share_their_own_threads_and_loop_alone)
{
    ts_scheduler_config config = test_config();
    config.background_workers = 2;
    test_restart(&config);
    traced self = traced_create("frame", 0);
    for (int i = 0; i < 4; i++) {
        add_placed(&self, "bake", TS_AFFINITY_BACKGROUND, TS_NO_USES);
    }
    run_frames(&self, 1);
    const ts_trace_frame *frame = report_on(&self, NULL)->frames;
    EXPECT(frame->slice_count == 4 && frame->main_slice_count == 0 && frame->utilisation == 0);

    EXPECT_OK(ts_trace_clear(self.trace));
    const cost loop = {.spread = 10, .width = 8};
    const ts_trace_report *report = report_on_costs(&self, (cost[]){loop, loop, loop, loop}, 4);
    EXPECT_MS(report->predicted[1], 20);
    EXPECT_MS(report->predicted[64], 20);
    traced_destroy(&self);
}

static void block_briefly(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    ts_blocking_begin();
    ts_blocking_begin();
    for (const uint64_t start = ts_now(); ts_now() == start;) {
    }
    ts_blocking_end();
    ts_blocking_end();
}

TEST(a_real_main_thread_node_is_that_threads_work_even_while_it_blocks)
{
    traced self = traced_create("frame", 0);
    ts_graph_add(self.graph, TS_NO_USES, block_briefly, NULL, &(ts_graph_node_options){.affinity = TS_AFFINITY_MAIN});
    run_frames(&self, 1);
    const ts_trace_frame *frame = report_on(&self, NULL)->frames;
    EXPECT(frame->slice_count == 1 && frame->main_slice_count == 1 && frame->utilisation == 0);
    EXPECT(frame->main_thread_work > 0 && frame->main_thread_work == self.report->nodes[0].duration.mean);
    traced_destroy(&self);
}

static void meet_range(size_t begin, size_t end, unsigned slot, void *met)
{
    (void)begin, (void)end, (void)slot;
    counter_meet(met, 2);
}

static void meet_in_a_loop(void *const objects[], void *met)
{
    (void)objects;
    EXPECT_OK(ts_parallel_for(2, meet_range, met, NULL));
}

TEST_IN(PARALLEL, a_worker_that_helps_a_main_thread_loop_keeps_its_own_lane)
{
    traced self = traced_create("frame", 0);
    counter met = {0};
    ts_graph_add(self.graph, TS_NO_USES, meet_in_a_loop, &met, &(ts_graph_node_options){.affinity = TS_AFFINITY_MAIN});
    run_frames(&self, 1);
    const ts_trace_frame *frame = report_on(&self, NULL)->frames;
    double on_main = 0;
    for (size_t i = 0; i < frame->slice_count; i++) {
        const ts_trace_slice *slice = &frame->slices[i];
        on_main += i < frame->main_slice_count ? slice->end - slice->begin : 0;
        EXPECT(i < frame->main_slice_count ? slice->worker == self.report->workers : slice->spread);
    }
    EXPECT(frame->main_slice_count < frame->slice_count && on_main == frame->main_thread_work);
    traced_destroy(&self);
}
