#include "traces.h"

TEST_IN(ONE_WORKER, a_loop_scales_to_its_width_and_a_wait_needs_no_worker)
{
    traced self = traced_create("loop", 0);
    add_idle(&self, "loop", TS_NO_USES);
    ts_graph_add(self.graph, TS_NO_USES, idle_body, NULL, &(ts_graph_node_options){.priority = TS_PRIORITY_HIGH});
    const ts_trace_report *report =
        report_on_costs(&self, (cost[]){{.serial = 10, .spread = 120, .width = 6}, {.blocked = 25}}, 2);
    EXPECT_MS(report->predicted[1], 130);
    EXPECT_MS(report->predicted[2], 70);
    EXPECT_MS(report->predicted[4], 40);
    EXPECT_MS(report->predicted[64], 30);
    EXPECT_MS(predict(report, TS_MAX_WORKERS, NULL, 0), 30);
    EXPECT_MS(predict(report, 64, &(ts_trace_change){.remedy = TS_REMEDY_SPLIT, .node = "loop"}, 1), 25);
    traced_destroy(&self);
}

TEST_IN(ONE_WORKER, the_longest_remaining_path_goes_first_within_a_priority)
{
    for (ts_priority priority = TS_PRIORITY_HIGH; priority <= TS_PRIORITY_NORMAL; priority++) {
        traced self = traced_create("order", 0);
        for (int i = 0; i < 2; i++) {
            ts_graph_add(self.graph, TS_NO_USES, idle_body, NULL, &(ts_graph_node_options){.priority = priority});
        }
        ts_graph_node *head = add_idle(&self, "head", TS_NO_USES);
        ts_graph_node_before(head, add_idle(&self, "tail", TS_NO_USES));
        const cost costs[] = {{.serial = 20}, {.serial = 20}, {.serial = 10}, {.serial = 30}};
        EXPECT_MS(report_on_costs(&self, costs, 4)->predicted[2], priority == TS_PRIORITY_HIGH ? 60 : 40);

        self.compiling.first_come = true;
        EXPECT_MS(report_on_costs(&self, costs, 4)->predicted[2], 60);
        traced_destroy(&self);
    }
}

TEST_IN(ONE_WORKER, the_model_ignores_a_minority_of_disturbed_frames)
{
    traced self = traced_create("disturbed", 0);
    add_idle(&self, "node", TS_NO_USES);
    for (int i = 0; i < 20; i++) {
        report_on_costs(&self, &(cost){.serial = i % 5 < 2 ? 500 : 10}, 1);
    }
    EXPECT_MS(self.report->predicted[1], 10);
    traced_destroy(&self);
}

/* Any schedule that leaves no worker idle lies between these two bounds. */
TEST_IN(ONE_WORKER, predictions_for_random_graphs_keep_to_the_classic_bounds)
{
    enum { NODES = 40, OBJECTS = 12 };
    ts_guarded *objects[OBJECTS];
    for (size_t i = 0; i < OBJECTS; i++) {
        objects[i] = int_create("object", 0);
    }
    for (uint64_t seed = 1; seed <= 8; seed++) {
        uint64_t state = seed;
        traced self = traced_create("random", 1);
        cost costs[NODES];
        for (size_t i = 0; i < NODES; i++) {
            const unsigned written = random_below(&state, OBJECTS), read = random_below(&state, OBJECTS);
            add_idle(&self, "node", TS_USES(TS_WRITE(objects[written]), TS_READ(objects[read])));
            costs[i] = (cost){.serial = 1 + random_below(&state, 20)};
        }
        const ts_trace_report *report = report_on_costs(&self, costs, NODES);
        double ends[NODES] = {0}, longest = 0;
        for (size_t i = 0, edge = 0; i < NODES; i++) {
            for (; edge < report->edge_count && report->edges[edge].to == i; edge++) {
                ends[i] = fmax(ends[i], ends[report->edges[edge].from]);
            }
            ends[i] += costs[i].serial * 1e6;
            longest = fmax(longest, ends[i]);
        }
        for (unsigned workers = 1; workers <= TS_TRACE_PLOTTED_WORKERS; workers++) {
            const double share = report->frames[0].work / workers, predicted = report->predicted[workers];
            EXPECT(predicted >= fmax(share, longest) && predicted <= share + longest);
        }
        EXPECT_MS(report->predicted[NODES], llround(longest / 1e6));
        traced_destroy(&self);
    }
    for (size_t i = 0; i < OBJECTS; i++) {
        ts_guarded_destroy(objects[i]);
    }
}

TEST_IN(ONE_WORKER, advice_ranks_an_edge_and_the_nodes_by_their_gain)
{
    ts_guarded *poses = int_create("poses", 0);
    traced self = traced_create("advised", 0);
    ts_graph_node *animate = add_idle(&self, "animate", TS_USES(TS_WRITE(poses)));
    ts_graph_node *draw = add_idle(&self, "draw", TS_USES(TS_READ(poses)));
    const cost costs[] = {{.serial = 80}, {.serial = 40}};
    const ts_trace_report *report = report_on_costs(&self, costs, 2);
    ck_assert_uint_eq(report->advice_count, 3);
    EXPECT_EQ(report->advice_workers, 8);
    EXPECT(advice_on(report, TS_REMEDY_SPLIT, 0) == &report->advice[0]);
    EXPECT_MS(report->advice[0].gain, 70);
    EXPECT(advice_on(report, TS_REMEDY_VERSION, 1) == &report->advice[1]);
    EXPECT_MS(report->advice[1].gain, 40);
    EXPECT_EQ(report->advice[1].predecessor, 0);
    EXPECT_TEXT(report->advice[1].object, "poses");
    EXPECT(strstr(report->advice[1].text, "\"draw\" waits for \"animate\" over \"poses\" (write, then read). Version"));
    EXPECT_EQ(report_on(&self, &(ts_trace_report_options){.advice_workers = 1})->advice_count, 0);

    /* Order that is intent is not questioned. */
    ts_graph_node_after(draw, animate);
    EXPECT(!advice_on(report_on_costs(&self, costs, 2), TS_REMEDY_VERSION, 1));
    traced_destroy(&self);
    ts_guarded_destroy(poses);
}

TEST_IN(ONE_WORKER, staged_writers_overlap_and_their_reader_still_waits_for_all)
{
    ts_guarded *draws = int_create("draws", 0);
    traced self = traced_create("staged", 0);
    for (int i = 0; i < 3; i++) {
        add_idle(&self, "record", TS_USES(TS_WRITE(draws)));
    }
    add_idle(&self, "submit", TS_USES(TS_READ(draws)));
    const ts_trace_report *report =
        report_on_costs(&self, (cost[]){{.serial = 30}, {.serial = 20}, {.serial = 20}, {.serial = 5}}, 4);
    const ts_trace_advice *advice = advice_on(report, TS_REMEDY_STAGE, TS_TRACE_NO_NODE);
    ck_assert_ptr_eq(advice, report->advice);
    EXPECT_MS(advice->gain, 40);
    EXPECT(strstr(advice->text, "3 nodes take turns to write \"draws\""));

    const ts_trace_change changes[] = {{.remedy = TS_REMEDY_STAGE, .node = "record", .object = "draws"},
                                       {.remedy = TS_REMEDY_VERSION, .object = "draws"}};
    EXPECT_MS(predict(report, 8, changes, 1), 35);
    EXPECT_MS(predict(report, 8, changes + 1, 1), 70);
    EXPECT_MS(predict(report, 8, changes, 2), 30);
    traced_destroy(&self);
    ts_guarded_destroy(draws);
}

TEST_IN(ONE_WORKER, versioning_a_reader_leaves_the_writers_in_order)
{
    ts_guarded *object = int_create("object", 0);
    traced self = traced_create("sandwich", 0);
    add_idle(&self, "before", TS_USES(TS_WRITE(object)));
    add_idle(&self, "reader", TS_USES(TS_READ(object)));
    add_idle(&self, "after", TS_USES(TS_WRITE(object)));
    const ts_trace_report *report = report_on_costs(&self, (cost[]){{.serial = 10}, {.serial = 5}, {.serial = 10}}, 3);
    EXPECT_MS(
        predict(report, 8, &(ts_trace_change){.remedy = TS_REMEDY_VERSION, .node = "reader", .object = "object"}, 1),
        20);

    static const struct {
        ts_trace_change change;
        const char *complaint;
    } mistakes[] = {
        {{.remedy = TS_REMEDY_STAGE, .node = "reader", .object = "object"},
         "no node \"reader\" writes object \"object\""},
        {{.remedy = TS_REMEDY_VERSION, .object = "other"}, "no node reads object \"other\""},
        {{.remedy = TS_REMEDY_SPLIT, .node = "nobody"}, "no node \"nobody\""},
        {{.remedy = TS_REMEDY_VERSION, .node = "reader"}, "the object is NULL"},
        {{.remedy = TS_REMEDY_FUSE}, "not simulated"},
        {{.remedy = (ts_trace_remedy)(TS_REMEDY_FUSE + 1)}, "not a ts_trace_remedy"},
        {{.remedy = (ts_trace_remedy)0}, "not a ts_trace_remedy"},
    };
    double makespan = -1;
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        const ts_trace_predict_options options = {.changes = &mistakes[i].change, .change_count = 1};
        EXPECT_STATUS(ts_trace_report_predict(report, 2, &makespan, &options), TS_INVALID);
        EXPECT_ERROR(TS_INVALID, mistakes[i].complaint);
    }
    EXPECT_STATUS(ts_trace_report_predict(report, 0, &makespan, NULL), TS_INVALID);
    EXPECT_STATUS(ts_trace_report_predict(report, TS_MAX_WORKERS + 1, &makespan, NULL), TS_LIMIT);
    EXPECT_STATUS(ts_trace_report_predict(report, 2, NULL, NULL), TS_INVALID);
    EXPECT_STATUS(ts_trace_report_predict(report, 2, &makespan, &(ts_trace_predict_options){.change_count = 1}),
                  TS_INVALID);
    const ts_trace_predict_options too_many = {.runs_in_flight = TS_MAX_RUNS_IN_FLIGHT + 1};
    EXPECT_STATUS(ts_trace_report_predict(report, 2, &makespan, &too_many), TS_LIMIT);
    EXPECT(makespan == -1);
    traced_destroy(&self);
    ts_guarded_destroy(object);
}

TEST_IN(ONE_WORKER, nodes_too_small_to_dispatch_are_named)
{
    enum { NODES = 16 };
    traced self = traced_create("dust", 0);
    scripted nodes[NODES];
    for (int i = 0; i < NODES; i++) {
        char name[32];
        snprintf(name, sizeof name, "speck %d", i);
        add_idle(&self, name, TS_NO_USES);
        nodes[i] = (scripted){.begin = 15 * i + 10, .end = 15 * i + 15, .gap = 10};
    }
    run_script(&self, 15 * NODES, nodes, NODES);
    const ts_trace_report *report = report_on(&self, &(ts_trace_report_options){.advice_workers = 1});
    EXPECT_EQ(report->verdict, TS_BOUND_BY_DISPATCH);
    ck_assert_uint_eq(report->advice_count, 1);
    EXPECT_EQ(report->advice->remedy, TS_REMEDY_MERGE);
    EXPECT_US(report->advice->gain, 10 * (NODES - 1));
    EXPECT(strstr(report->advice->text, "16 small ones (\"speck 0\", \"speck 1\", \"speck 2\", ...)"));
    traced_destroy(&self);
}
