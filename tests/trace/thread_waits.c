/* The time that a node waits for its own thread, and the advice to let it migrate. */
#include "traces.h"

#include "scheduler/seats/seats.h"

static const ts_trace_advice *advice_to_migrate(const ts_trace_report *report)
{
    for (const ts_trace_advice *advice = report->advice; advice < report->advice + report->advice_count; advice++) {
        if (advice->remedy == TS_REMEDY_MIGRATE) {
            return advice;
        }
    }
    return NULL;
}

TEST_IN(TWO_WORKERS, a_wait_for_its_thread_off_the_critical_path_earns_no_advice)
{
    traced self = traced_create("slack", 0);
    add_idle(&self, "short", TS_NO_USES);
    add_idle(&self, "long", TS_NO_USES);
    run_script(&self, 1000, SCRIPT({.end = 500, .blocked = 400}, {.end = 1000, .worker = 1}));
    latest_frame(&self)->stamps[0].has_thread_wait = true;
    latest_frame(&self)->thread_waits[0] = (tsi_thread_wait){400000, 400000};
    const ts_trace_report *report = report_on(&self, NULL);
    EXPECT_US(report->nodes[0].thread_wait.median, 400);
    EXPECT(!advice_to_migrate(report));
    traced_destroy(&self);
}

#ifndef TS_SHARED /* which hides the library's own variables */

#define HOLD_UP TS_MILLISECONDS(20)

typedef struct scene {
    ts_signal *go;
    counter others_may_go;
    counter others_started;
    counter hog_ended;
    bool others_stay_busy;
    bool hog_outlasts_frame;
    counter done;
} scene;

static void spin_for(uint64_t time)
{
    for (const uint64_t start = ts_now(); ts_now() - start < time;) {
    }
}

/* Runs on the node's thread once that has suspended, since the other worker is occupied. */
static void hog(void *arg)
{
    scene *self = arg;
    counter_add(&self->others_may_go, !self->others_stay_busy);
    ts_signal_trigger(self->go);
    while (!self->others_stay_busy && tsi_nobody_idle()) {
        tsi_os_yield();
    }
    spin_for(HOLD_UP);
    counter_block(&self->done, self->hog_outlasts_frame);
    counter_add(&self->hog_ended, 1);
}

static void wait_behind_a_hog(void *const objects[], void *arg)
{
    (void)objects;
    scene *self = arg;
    EXPECT_OK(ts_detach(ts_launch(hog, self, NULL)));
    EXPECT_OK(ts_signal_wait(self->go));
}

static void occupy(void *arg)
{
    scene *self = arg;
    counter_add(&self->others_started, 1);
    counter_wait(&self->others_may_go, 1);
}

/* One frame on two workers, in which the main thread takes no part. */
static const ts_trace_report *report_on_scene(traced *self, ts_graph_node_options options, bool others_stay_busy)
{
    scene stage = {
        .go = ts_signal_create(NULL), .others_stay_busy = others_stay_busy, .hog_outlasts_frame = options.may_migrate};
    options.name = "patient";
    ts_graph_node *patient = ts_graph_add(self->graph, TS_NO_USES, wait_behind_a_hog, &stage, &options);
    ts_graph_node_before(patient, add_body(self, "after", count_body, &stage.done));
    ASSERT_OK(ts_graph_compile(self->graph, NULL));
    ts_task *other = ts_launch(occupy, &stage, &(ts_task_options){.affinity = TS_AFFINITY_WORKER, .worker = 1});
    counter_wait(&stage.others_started, 1);
    ts_task *run = ts_graph_run_async(self->graph, NULL);
    counter_wait(&stage.done, 1);
    counter_wait(&stage.hog_ended, 1);
    counter_add(&stage.others_may_go, 1);
    EXPECT(ts_join(run) == TS_OK && ts_join(other) == TS_OK);
    workers_flush();
    ts_signal_release(stage.go);
    return report_on(self, NULL);
}

TEST_IN(TWO_WORKERS, a_node_behind_its_thread_beside_an_idle_worker_is_advised_to_migrate)
{
    traced self = traced_create("behind", 0);
    const ts_trace_report *report = report_on_scene(&self, (ts_graph_node_options){0}, false);
    const ts_trace_node *patient = &report->nodes[0];
    EXPECT(patient->thread_wait.mean >= HOLD_UP && report->nodes[1].thread_wait.mean == 0);
    EXPECT(patient->thread_wait.mean <= patient->duration.mean - patient->busy.mean);
    const ts_trace_advice *advice = advice_to_migrate(report);
    ck_assert_ptr_nonnull(advice);
    EXPECT(advice->node == 0 && advice->gain >= 0.9 * HOLD_UP && advice->gain <= patient->thread_wait.mean);
    EXPECT(strstr(advice->text, "\"patient\"") && strstr(advice->text, "may_migrate"));

    double makespan = 0;
    const ts_trace_change change = {.remedy = TS_REMEDY_MIGRATE, .node = "patient"};
    EXPECT_OK(ts_trace_report_predict(report, 2, &makespan,
                                      &(ts_trace_predict_options){.changes = &change, .change_count = 1}));
    EXPECT(fabs(report->advice_makespan - makespan - advice->gain) < 1);
    EXPECT(output_has(report, TS_FORMAT_TEXT, "Waits for its own thread"));
    EXPECT(output_has(report, TS_FORMAT_HTML, "Thread wait"));
    EXPECT(!advice_to_migrate(report_on(&self, &(ts_trace_report_options){.advice_workers = 1})));
    traced_destroy(&self);
}

static void expect_no_advice(ts_graph_node_options options, bool others_stay_busy)
{
    traced self = traced_create("behind", 0);
    const ts_trace_report *report = report_on_scene(&self, options, others_stay_busy);
    const double waited = report->nodes[0].thread_wait.mean;
    EXPECT(options.may_migrate ? waited == 0 : waited >= HOLD_UP);
    EXPECT(!advice_to_migrate(report));
    traced_destroy(&self);
}

TEST_IN(TWO_WORKERS, a_pinned_node_is_not_advised_to_migrate)
{
    expect_no_advice((ts_graph_node_options){.pinned = true}, false);
}

TEST_IN(TWO_WORKERS, a_placed_node_is_not_advised_to_migrate)
{
    expect_no_advice((ts_graph_node_options){.affinity = TS_AFFINITY_WORKER}, false);
}

/* This takes the advice. The frame ends while the hog still has the thread, so it gains all of the wait. */
TEST_IN(TWO_WORKERS, a_node_that_migrates_does_not_wait_for_its_thread)
{
    expect_no_advice((ts_graph_node_options){.may_migrate = true}, false);
}

TEST_IN(TWO_WORKERS, a_node_is_not_advised_to_migrate_if_no_worker_was_idle)
{
    expect_no_advice((ts_graph_node_options){0}, true);
}

/* The helper ends only once the caller has given up its seat, and so has suspended. */
static void outlast_the_caller(size_t begin, size_t end, unsigned slot, void *started)
{
    (void)begin, (void)end;
    counter_meet(started, 2);
    while (slot != 0 && tsi_nobody_idle()) {
        tsi_os_yield();
    }
}

static void run_a_loop(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    counter started = {0};
    EXPECT_OK(ts_parallel_for(2, outlast_the_caller, &started, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}));
}

TEST_IN(TWO_WORKERS, a_wait_for_its_own_loop_counts_but_earns_no_advice)
{
    traced self = traced_create("loop", 0);
    counter done = {0};
    ts_graph_node *loop = add_body(&self, "loop", run_a_loop, NULL);
    ts_graph_node_before(loop, add_body(&self, "after", count_body, &done));
    ASSERT_OK(ts_graph_compile(self.graph, NULL));
    ts_task *run = ts_graph_run_async(self.graph, NULL);
    counter_wait(&done, 1);
    ASSERT_OK(ts_join(run));
    const ts_trace_report *report = report_on(&self, NULL);
    EXPECT(report->nodes[0].thread_wait.mean > 0 && !advice_to_migrate(report));
    traced_destroy(&self);
}

#endif
