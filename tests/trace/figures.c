#include "traces.h"

/* "top", then "left" and "right", then "bottom". */
static traced diamond(ts_guarded *object)
{
    traced self = traced_create("diamond", 0);
    add_idle(&self, "top", TS_USES(TS_WRITE(object)));
    ts_graph_node *left = add_idle(&self, "left", TS_USES(TS_READ(object)));
    add_idle(&self, "right", TS_USES(TS_READ(object)));
    ts_graph_node_after(add_idle(&self, "bottom", TS_USES(TS_WRITE(object))), left);
    return self;
}

static const ts_trace_edge *edge_of(const ts_trace_report *report, size_t from, size_t to, bool derived)
{
    const ts_trace_edge *edge = report->edges;
    while (edge->from != from || edge->to != to || (edge->object != NULL) != derived) {
        ck_assert(++edge < report->edges + report->edge_count);
    }
    return edge;
}

TEST_IN(TWO_WORKERS, a_frames_figures_follow_their_definitions)
{
    ts_guarded *object = int_create("shared", 0);
    traced self = diamond(object);
    run_script(&self, 1000,
               SCRIPT({.begin = 10, .end = 110, .gap = 5000}, {.begin = 112, .end = 412, .gap = 2},
                      {.begin = 150, .end = 850, .worker = 1, .gap = 5000, .blocked = 100},
                      {.begin = 853, .end = 993, .worker = 1, .gap = 3}));
    const ts_trace_report *report = report_on(&self, NULL);
    const ts_trace_frame *frame = report->median_frame;
    EXPECT_US(frame->makespan, 1000);
    EXPECT_US(frame->work, 100 + 300 + 600 + 140);
    EXPECT_US(frame->critical_path, 100 + 600 + 140);
    EXPECT_US(frame->dead_time, 160);
    EXPECT_US(frame->overhead, 2 + 3);
    EXPECT_EQ(llround(100 * frame->utilisation), 57);
    EXPECT_EQ(frame->verdict, TS_BOUND_BY_DEPENDENCIES);
    ck_assert_uint_eq(frame->path_length, 3);
    EXPECT(frame->path[0].node == 0 && frame->path[1].node == 2 && frame->path[2].node == 3);
    EXPECT_US(report->nodes[1].slack.median, 400);
    EXPECT_US(report->nodes[2].slack.median, 0);
    EXPECT_US(report->nodes[2].ready_wait.median, 40);
    EXPECT_US(report->nodes[2].duration.median - report->nodes[2].busy.median, 100);

    EXPECT_EQ(report->edge_count, 5);
    const ts_trace_edge *edge = edge_of(report, 2, 3, true);
    EXPECT_TEXT(edge->object, "shared");
    EXPECT(edge->from_mode == TS_MODE_READ && edge->to_mode == TS_MODE_WRITE && edge->critical == 1);
    EXPECT(edge_of(report, 1, 3, false)->critical == 0);
    traced_destroy(&self);
    ts_guarded_destroy(object);
}

TEST_IN(TWO_WORKERS, statistics_cover_the_frames_and_the_path_may_change)
{
    ts_guarded *object = int_create("shared", 0);
    traced self = diamond(object);
    for (int i = 0; i < 100; i++) {
        const double left = (i * 37) % 100 + 1, last = fmax(left, 75.5);
        run_script(&self, last + 1,
                   SCRIPT({.end = 0}, {.end = left}, {.end = 75.5, .worker = 1}, {.begin = last, .end = last + 1}));
    }
    const ts_trace_report *report = report_on(&self, NULL);
    const ts_trace_node *left = &report->nodes[1];
    EXPECT_US(left->duration.median, 50);
    EXPECT_US(left->duration.p95, 95);
    EXPECT_US(left->duration.mean * 10, 505);
    EXPECT_US(left->duration.variance / US, 833);
    EXPECT(left->critical == 0.25 && report->nodes[2].critical == 0.75 && report->nodes[3].critical == 1);
    EXPECT(edge_of(report, 0, 1, true)->critical == 0.25);
    EXPECT_US(report->slowest_frame->makespan, 101);
    EXPECT_US(report->makespan.p95, 96);
    traced_destroy(&self);
    ts_guarded_destroy(object);
}

static const ts_trace_report *report_on_three(traced *self, double makespan, const scripted *nodes)
{
    EXPECT_OK(ts_trace_clear(self->trace));
    run_script(self, makespan, nodes, 3);
    return report_on(self, NULL);
}

TEST_IN(TWO_WORKERS, each_verdict_has_its_frame)
{
    traced self = traced_create("three", 0);
    for (int i = 0; i < 3; i++) {
        add_idle(&self, "node", TS_NO_USES);
    }
    const scripted full[] = {{.end = 50}, {.end = 100, .worker = 1}, {.begin = 51, .end = 100, .gap = 1}};
    EXPECT_EQ(report_on_three(&self, 100, full)->verdict, TS_BOUND_BY_CORES);
    const scripted lopsided[] = {{.end = 5}, {.end = 100, .worker = 1}, {.begin = 6, .end = 10, .gap = 1}};
    EXPECT_EQ(report_on_three(&self, 100, lopsided)->verdict, TS_BOUND_BY_DEPENDENCIES);
    const scripted tiny[] = {{.end = 2}, {.end = 10, .worker = 1}, {.begin = 8, .end = 10, .gap = 6}};
    EXPECT_EQ(report_on_three(&self, 10, tiny)->verdict, TS_BOUND_BY_DISPATCH);

    /* A worker that was away for this long had other work, which is not overhead. */
    const scripted starved[] = {{.end = 50}, {.end = 50, .worker = 1}, {.begin = 950, .end = 1000, .gap = 900}};
    EXPECT_EQ(report_on_three(&self, 1000, starved)->verdict, TS_BOUND_BY_DISPATCH);
    EXPECT_US(self.report->frames[0].overhead, 0);
    traced_destroy(&self);
}

TEST_IN(NO_SCHEDULER, one_worker_shows_which_nodes_are_slower_in_parallel)
{
    traced self = traced_create("pair", 0);
    add_idle(&self, "steady", TS_NO_USES);
    add_idle(&self, "contended", TS_NO_USES);
    ts_graph_node *tiny = add_idle(&self, "tiny", TS_NO_USES);
    ASSERT_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = 1}));
    run_script(&self, 401, SCRIPT({.end = 300}, {.begin = 300, .end = 400}, {.begin = 400, .end = 401}));
    ts_trace_report *alone = ts_trace_report_create(self.trace, NULL);
    ts_scheduler_destroy();
    ASSERT_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = 2}));
    run_script(&self, 330, SCRIPT({.end = 330}, {.end = 200, .worker = 1}, {.begin = 200, .end = 202, .worker = 1}));

    const ts_trace_report *report = report_on(&self, &(ts_trace_report_options){.one_worker = alone});
    EXPECT(report->runs == 1 && report->workers == 2 && report->nodes[1].slowdown == 2);
    EXPECT(!report->nodes[0].slower_in_parallel && report->nodes[1].slower_in_parallel);
    EXPECT(!report->nodes[2].slower_in_parallel);
    EXPECT_US(report->predicted_from_one_worker, 300);

    EXPECT(!ts_trace_report_create(self.trace, &(ts_trace_report_options){.one_worker = report}));
    EXPECT_ERROR(TS_INVALID, "traced on 2 workers");
    EXPECT_OK(ts_graph_node_remove(tiny));
    run_frames(&self, 1);
    EXPECT(!ts_trace_report_create(self.trace, &(ts_trace_report_options){.one_worker = alone}));
    EXPECT_ERROR(TS_INVALID, "has 3 nodes");
    add_idle(&self, "stranger", TS_NO_USES);
    run_frames(&self, 1);
    EXPECT(!ts_trace_report_create(self.trace, &(ts_trace_report_options){.one_worker = alone}));
    EXPECT_ERROR(TS_INVALID, "\"tiny\" where the trace has node \"stranger\"");
    ts_trace_report_destroy(alone);
    traced_destroy(&self);
    ts_scheduler_destroy();
}
