/* Item-wise nodes in a trace: their shares of a fused loop, the rows in each output, and what keeps rows apart. */
#include "traces.h"

#include "base/probes.h"
#include "graph/each.h"

enum { ITEMS = 2000 };

typedef struct world {
    traced frame;
    size_t count;
    ts_guarded *items, *x, *y, *z;
} world;

static void world_begin(world *self, const char *items)
{
    *self = (world){traced_create("frame", 4), ITEMS, NULL, int_create("x", 0), int_create("y", 0), int_create("z", 0)};
    self->items = ts_guarded_adopt(&self->count, sizeof self->count, &(ts_guarded_options){.name = items});
}

static void world_end(const world *self)
{
    traced_destroy(&self->frame);
    ts_guarded *const objects[] = {self->items, self->x, self->y, self->z};
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        ts_guarded_destroy(objects[i]);
    }
}

static void idle_each(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects, (void)begin, (void)end, (void)arg;
}

static ts_graph_node *add_with(const world *self, const ts_use *uses, size_t count, ts_graph_node_options options)
{
    return ts_graph_add_each(self->frame.graph, self->items, uses, count, idle_each, NULL, &options);
}

static ts_graph_node *add(const world *self, const char *name, const ts_use *uses, size_t count)
{
    return add_with(self, uses, count, (ts_graph_node_options){.name = name});
}

/* ---- Real runs ---- */

static void expect_sums_to_hold(const ts_trace_report *report)
{
    for (const ts_trace_frame *frame = report->frames; frame < report->frames + report->frame_count; frame++) {
        double in_slices = 0;
        for (const ts_trace_slice *slice = frame->slices; slice < frame->slices + frame->slice_count; slice++) {
            EXPECT(slice->begin <= slice->end);
            in_slices += slice->end - slice->begin;
        }
        EXPECT(in_slices == frame->work || frame->slices_dropped > 0);
        for (size_t i = 0; i < frame->path_length; i++) {
            EXPECT(frame->path[i].begin >= (i > 0 ? frame->path[i - 1].end : 0));
        }
        EXPECT(frame->dead_time >= 0 && frame->work <= frame->makespan * (report->workers + 1));
    }
    for (const ts_trace_node *node = report->nodes; node < report->nodes + report->node_count; node++) {
        EXPECT(node->ready_wait.median >= 0 && node->slack.median >= 0);
    }
}

static bool never(void *run_arg, void *arg)
{
    (void)run_arg, (void)arg;
    return false;
}

static void add_row_with_a_disabled_node(const world *self)
{
    add(self, "a", TS_USES(TS_WRITE_EACH(self->x)));
    add_with(self, TS_USES(TS_WRITE_EACH(self->x)), (ts_graph_node_options){.name = "off", .enabled = never});
    add(self, "b", TS_USES(TS_READ_EACH(self->x), TS_WRITE_EACH(self->y)));
    add(self, "c", TS_USES(TS_WRITE_EACH(self->z)));
    add_idle(&self->frame, "after", TS_USES(TS_READ(self->x), TS_READ(self->z)));
}

static void expect_all_to_have_run_but_one(const ts_trace_report *report, size_t frames)
{
    for (const ts_trace_node *node = report->nodes; node < report->nodes + report->node_count; node++) {
        EXPECT_EQ(node->frames, strcmp(node->name, "off") == 0 ? 0 : frames);
    }
    expect_sums_to_hold(report);
}

TEST(every_enabled_node_of_a_row_has_run_even_with_no_items)
{
    world self;
    world_begin(&self, "items");
    add_row_with_a_disabled_node(&self);
    run_frames(&self.frame, 2);
    self.count = 0;
    run_frames(&self.frame, 1);
    const ts_trace_report *report = report_on(&self.frame, NULL);
    expect_all_to_have_run_but_one(report, 3);
    EXPECT(report->rows[0].node_count == 4 && !report->rows[1].nodes);
    EXPECT(report->nodes[3].row == report->rows && !report->nodes[4].row);
    EXPECT_TEXT(report->rows[0].items, "items");
    world_end(&self);
}

TEST_IN(PARALLEL, overlapping_runs_each_give_the_nodes_their_shares)
{
    world self;
    ts_task *runs[4];
    world_begin(&self, "items");
    add_row_with_a_disabled_node(&self);
    self.frame.compiling.runs_in_flight = 2;
    run_frames(&self.frame, 0);
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        runs[i] = ts_graph_run_async(self.frame.graph, NULL);
    }
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        EXPECT_OK(ts_join(runs[i]));
    }
    expect_all_to_have_run_but_one(report_on(&self.frame, NULL), COUNT_OF(runs));
    world_end(&self);
}

static void run_nested(void *const objects[], void *graph)
{
    (void)objects;
    EXPECT_OK(ts_graph_run(graph, NULL));
}

TEST(a_nested_row_counts_for_the_outer_node_whether_or_not_it_is_traced)
{
    world self;
    world_begin(&self, "items");
    add_row_with_a_disabled_node(&self);
    run_frames(&self.frame, 0);
    traced outer = traced_create("outer", 2);
    add_body(&outer, "nests", run_nested, self.frame.graph);
    run_frames(&outer, 1);
    expect_all_to_have_run_but_one(report_on(&self.frame, NULL), 1);
    EXPECT_OK(ts_graph_set_trace(self.frame.graph, NULL));
    run_frames(&outer, 1);
    EXPECT(report_on(&outer, NULL)->frames[0].work >= self.frame.report->frames[0].work);
    expect_sums_to_hold(outer.report);
    traced_destroy(&outer);
    world_end(&self);
}

/* ---- Made-up frames ---- */

TEST_IN(TWO_WORKERS, a_fused_loop_follows_the_latest_predecessor_of_any_of_its_nodes)
{
    world self;
    world_begin(&self, "items");
    add(&self, "a", TS_USES(TS_WRITE_EACH(self.x)));
    add_idle(&self.frame, "aim", TS_USES(TS_WRITE(self.z)));
    add(&self, "b", TS_USES(TS_WRITE_EACH(self.x), TS_READ(self.z)));
    run_script(&self.frame, 60, SCRIPT({.begin = 40, .end = 50}, {.end = 40}, {.begin = 50, .end = 60}));
    latest_frame(&self.frame)->stamps[0].company = latest_frame(&self.frame)->stamps[2].company = 1;
    const ts_trace_report *report = report_on(&self.frame, NULL);
    EXPECT(report->median_frame->path_length == 3 && report->median_frame->dead_time == 0);
    EXPECT(report->nodes[0].ready_wait.median == 0 && report->nodes[2].ready_wait.median == 0);
    EXPECT(report->edge_count == 2 && report->edges[0].critical == 1 && report->edges[1].critical == 1);
    world_end(&self);
}

#ifndef TS_SHARED /* which hides the probe */

/* "a" and "b" are one loop on two workers, from 10 to 410 microseconds, in which "b" takes three times as long. Only
 * "reader", which comes between them in the compiled order and runs from 410 to 510, follows "a". */
static const ts_trace_report *report_on_fused_pair(world *self, const char *a_name, const char *b_name)
{
    ts_graph_node *a = add(self, a_name, TS_USES(TS_WRITE_EACH(self->x)));
    add_idle(&self->frame, "reader", TS_USES(TS_READ(self->x)));
    ts_graph_node *b = add(self, b_name, TS_USES(TS_WRITE_EACH(self->y)));
    run_script(&self->frame, 510, SCRIPT({.begin = 10, .end = 410, .gap = 10}, {.begin = 410, .end = 510}, {.end = 0}));
    tsi_frame *frame = latest_frame(&self->frame);
    tsi_stamps *loop = frame->stamps;
    loop->whole = false;
    loop->serial = 0;
    tsi_store(&loop->spread, 800000);
    tsi_store(&loop->spread_path, 400000);
    for (uint16_t lane = 0; lane < 2; lane++) {
        frame->slices[tsi_add(&frame->slice_count, 1)] = (tsi_slice){loop->begin, loop->end, 0, lane, true};
    }
    tsi_store(&a->each->sampled, 1000000);
    tsi_store(&b->each->sampled, 3000002);
    a->each->company = a->each->self | b->each->self;
    tsi_probe_fused(&(tsi_probed_run){.trace = self->frame.trace, .frame = frame}, a);
    a->each->company = 0;
    return report_on(&self->frame, NULL);
}

TEST_IN(TWO_WORKERS, fused_nodes_share_their_loop_as_the_samples_do)
{
    world self;
    world_begin(&self, "items");
    const ts_trace_report *report = report_on_fused_pair(&self, "a", "b");
    const ts_trace_node *a = &report->nodes[0], *b = &report->nodes[2];
    EXPECT(a->duration.median == 100 * US && a->busy.median == 200 * US && a->width == 2 && a->fused == 1);
    EXPECT(b->duration.median == 300 * US && b->busy.median == 600 * US && b->width == 2 && b->fused == 1);
    EXPECT(report->rows[0].duration.median == 400 * US && report->rows[0].busy.median == 800 * US);
    EXPECT_US(report->predicted[1], 910);

    const ts_trace_frame *frame = report->median_frame;
    ck_assert_uint_eq(frame->stretch_count, 2);
    const ts_trace_slice *slices = frame->stretches[1].slices;
    EXPECT(frame->stretches[1].slice_count == 2 && slices[0].worker == 1 && slices[0].end == 110 * US);
    EXPECT(slices[1].node == 2 && slices[1].begin == 110 * US && slices[1].end == 410 * US);
    expect_sums_to_hold(report);
    world_end(&self);
}

TEST_IN(TWO_WORKERS, the_time_in_a_fused_loop_is_no_wait_for_its_nodes_or_their_successors)
{
    world self;
    world_begin(&self, "items");
    const ts_trace_report *report = report_on_fused_pair(&self, "a", "b");
    const ts_trace_frame *frame = report->median_frame;
    EXPECT_US(report->nodes[0].ready_wait.median, 10);
    EXPECT_US(report->nodes[2].ready_wait.median, 10);
    EXPECT_US(report->nodes[1].ready_wait.median, 0);
    ck_assert_uint_eq(frame->path_length, 3);
    EXPECT(frame->path[0].node == 0 && frame->path[1].node == 2 && frame->path[2].node == 1);
    EXPECT(frame->dead_time == 10 * US && frame->overhead == 10 * US && frame->verdict == TS_BOUND_BY_CORES);
    EXPECT(report->edges[0].critical == 1 && report->edges[0].from_mode == TS_MODE_WRITE_EACH);
    world_end(&self);
}

TEST_IN(TWO_WORKERS, each_format_shows_a_row_with_its_shares_and_its_names_as_text)
{
    world self;
    world_begin(&self, "<\"i>");
    const ts_trace_report *report = report_on_fused_pair(&self, "<a>", "\"b");
    EXPECT(output_has(report, TS_FORMAT_TEXT, "Row 0, each of \"<\"i>\": lasts 400"));
    EXPECT(output_has(report, TS_FORMAT_TEXT, "<a> 25%, \"b 75%"));
    EXPECT(output_has(report, TS_FORMAT_SVG, "<title>row 0, each of &lt;&quot;i&gt;, fused for 400"));
    EXPECT(output_has(report, TS_FORMAT_SVG, "&lt;a&gt; 25%, &quot;b 75%</title>"));
    EXPECT(output_has(report, TS_FORMAT_HTML, "<td>&lt;&quot;i&gt;<td>&lt;a&gt; 25%, &quot;b 75%<td"));
    EXPECT(output_has(report, TS_FORMAT_CHROME_JSON, "\"name\":\"row 0, each of <\\\"i>\",\"cat\":\"row\""));
    EXPECT(output_has(report, TS_FORMAT_CHROME_JSON, "\"shares\":\"<a> 25%, \\\"b 75%\""));
    world_end(&self);
}

#endif

/* ---- Advice ---- */

/* Each node takes a millisecond. Empties the graph. */
static void expect_apart(world *self, size_t node, const char *phrase)
{
    static const double times[] = {1, 1, 1, 1};
    run_frames(&self->frame, 1);
    EXPECT_OK(ts_trace_clear(self->frame.trace));
    const ts_trace_report *report = report_on_times(&self->frame, times, self->frame.trace->shape.node_count);
    const ts_trace_advice *advice = advice_on(report, TS_REMEDY_FUSE, node);
    ck_assert_msg(advice != NULL, "no advice with: %s", phrase);
    ck_assert_msg(strstr(advice->text, phrase), "%s", advice->text);
    EXPECT(advice->gain == 0 && advice->rows_time == 2000 * US && strstr(advice->text, "2.00 ms together"));
    EXPECT(output_has(report, TS_FORMAT_TEXT, "unknown  Row "));
    EXPECT_OK(ts_graph_clear(self->frame.graph));
}

TEST_IN(TWO_WORKERS, advice_names_the_whole_read_or_the_explicit_edge_between_two_rows)
{
    world self;
    world_begin(&self, "items");
    add(&self, "a", TS_USES(TS_WRITE_EACH(self.x), TS_WRITE_EACH(self.y)));
    add(&self, "b", TS_USES(TS_READ_EACH(self.x), TS_READ(self.y)));
    expect_apart(&self, 1, "\"b\" has a TS_READ of all of \"y\", which \"a\" writes with TS_WRITE_EACH");

    add(&self, "a", TS_USES(TS_READ(self.x)));
    add(&self, "b", TS_USES(TS_WRITE_EACH(self.x)));
    expect_apart(&self, 0, "\"a\" has a TS_READ of all of \"x\", which \"b\" writes");

    ts_graph_node *first = add(&self, "a", TS_NO_USES);
    EXPECT_OK(ts_graph_node_after(add(&self, "b", TS_NO_USES), first));
    expect_apart(&self, 1, "\"b\" follows \"a\" by an explicit edge");
    world_end(&self);
}

TEST_IN(TWO_WORKERS, advice_names_the_node_between_two_rows_with_both_uses)
{
    world self;
    world_begin(&self, "items");
    add(&self, "a", TS_USES(TS_WRITE_EACH(self.x)));
    add_idle(&self.frame, "aim", TS_USES(TS_READ(self.x), TS_WRITE(self.z)));
    add(&self, "b", TS_USES(TS_WRITE_EACH(self.y), TS_READ(self.z)));
    expect_apart(&self, 1,
                 "\"aim\" follows \"a\" by its TS_READ of \"x\", and \"b\" follows \"aim\" by its TS_READ of \"z\"");

    add(&self, "a", TS_USES(TS_WRITE_EACH(self.x)));
    add_idle(&self.frame, "sum", TS_USES(TS_READ(self.x), TS_WRITE(self.z)));
    add_idle(&self.frame, "spawn", TS_USES(TS_READ(self.z), TS_WRITE(self.y)));
    add(&self, "b", TS_USES(TS_READ_EACH(self.y)));
    expect_apart(&self, 1, "of \"x\", and at the other end \"b\" follows \"spawn\" by its TS_READ_EACH of \"y\"");

    add(&self, "a", TS_NO_USES);
    add_idle(&self.frame, "spawn", TS_USES(TS_WRITE(self.items)));
    add(&self, "b", TS_NO_USES);
    expect_apart(&self, 1, "its TS_WRITE of \"items\", and \"b\" follows \"spawn\" by its count of \"items\"");
    world_end(&self);
}

TEST_IN(TWO_WORKERS, advice_names_a_priority_a_rank_or_an_affinity_that_differs)
{
    world self;
    world_begin(&self, "items");
    add(&self, "a", TS_NO_USES);
    add_with(&self, TS_NO_USES, (ts_graph_node_options){.name = "b", .priority = TS_PRIORITY_LOW});
    expect_apart(&self, 1, "\"a\" runs at normal priority, and \"b\" at low");

    add_with(&self, TS_NO_USES, (ts_graph_node_options){.name = "a", .affinity = TS_AFFINITY_MAIN});
    add(&self, "b", TS_NO_USES);
    expect_apart(&self, 0, "Its affinity for the main thread keeps that node out");

    ts_guarded_destroy(self.items);
    self.items = ts_guarded_adopt(&self.count, sizeof self.count, &(ts_guarded_options){.rank = 1});
    add(&self, "a", TS_NO_USES);
    add(&self, "b", TS_USES(TS_READ(self.x)));
    expect_apart(&self, 1, "\"b\" uses \"x\", which has no rank, and \"a\" uses nothing above rank 1");
    world_end(&self);
}

TEST_IN(TWO_WORKERS, rows_that_take_little_of_the_frame_get_no_advice)
{
    world self;
    world_begin(&self, "items");
    add(&self, "a", TS_USES(TS_WRITE_EACH(self.x)));
    add(&self, "b", TS_USES(TS_READ(self.x)));
    add_idle(&self.frame, "other", TS_NO_USES);
    EXPECT(!advice_on(report_on_times(&self.frame, TIMES(4, 4, 92)), TS_REMEDY_FUSE, 1));
    EXPECT_OK(ts_trace_clear(self.frame.trace));
    EXPECT(!advice_on(report_on_times(&self.frame, TIMES(90, 0.5, 10)), TS_REMEDY_FUSE, 1));
    world_end(&self);
}

TEST_IN(TWO_WORKERS, a_row_is_not_to_be_split_merged_or_cut)
{
    world self;
    world_begin(&self, "items");
    add(&self, "a", TS_USES(TS_WRITE_EACH(self.x)));
    add(&self, "b", TS_USES(TS_WRITE_EACH(self.x)));
    run_script(&self.frame, 40, SCRIPT({.begin = 10, .end = 20, .gap = 10}, {.begin = 30, .end = 40, .gap = 10}));
    const ts_trace_report *report = report_on(&self.frame, NULL);
    for (size_t i = 0; i < report->advice_count; i++) {
        EXPECT_EQ(report->advice[i].remedy, TS_REMEDY_OVERLAP);
    }
    world_end(&self);
}

TEST_IN(TWO_WORKERS, an_item_wise_writer_is_to_stage_on_a_parallel_recorder)
{
    world self;
    world_begin(&self, "items");
    add_idle(&self.frame, "render", TS_USES(TS_READ(self.x)));
    add(&self, "move", TS_USES(TS_WRITE_EACH(self.x)));
    const ts_trace_advice *advice = advice_on(report_on_times(&self.frame, TIMES(1, 1)), TS_REMEDY_STAGE, 1);
    EXPECT(advice && strstr(advice->text, "(read, then write each)") && strstr(advice->text, "must be parallel"));
    world_end(&self);
}

TEST_IN(TWO_WORKERS, an_item_wise_node_without_its_affinity_is_simulated_as_a_loop)
{
    world self;
    world_begin(&self, "items");
    add_with(&self, TS_NO_USES, (ts_graph_node_options){.affinity = TS_AFFINITY_MAIN});
    const ts_trace_advice *advice = advice_on(report_on_times(&self.frame, TIMES(8)), TS_REMEDY_ANY_THREAD, 0);
    EXPECT_MS(advice ? advice->gain : 0, 4);
    world_end(&self);
}
