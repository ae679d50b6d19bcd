/* The time of the scripts that a node steps. Timed checks here are lower bounds and identities. */
#include "traces.h"

enum { SPIN = 200000, FRAMES = 3 };

static void spin(void)
{
    for (const uint64_t start = ts_now(); ts_now() - start < SPIN;) {
    }
}

static void spin_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    for (size_t i = begin; i < end; i++) {
        spin();
    }
}

static void spin_once(void *arg)
{
    (void)arg;
    spin();
}

static void spin_each_step(void *gate)
{
    do {
        spin();
    } while (ts_gate_next(gate) == TS_OK);
}

static void step_body(void *const objects[], void *gate)
{
    (void)objects;
    EXPECT_OK(ts_gate_step(gate));
}

typedef struct stage {
    ts_gate *gate;
    traced frame;
} stage;

static stage stage_create(ts_affinity stepper)
{
    const stage self = {ts_gate_create(NULL), traced_create("frame", 0)};
    ts_graph_add(self.frame.graph, TS_NO_USES, step_body, self.gate, &(ts_graph_node_options){.affinity = stepper});
    return self;
}

static void stage_destroy(const stage *self)
{
    traced_destroy(&self->frame);
    ts_gate_destroy(self->gate);
}

static void start_script(const stage *self, ts_task_fn fn, ts_affinity affinity)
{
    EXPECT_OK(ts_detach(ts_gate_launch(self->gate, fn, self->gate, &(ts_task_options){.affinity = affinity})));
}

static const ts_trace_report *expect_spins_in_each_frame(stage *self, size_t frames, double spins)
{
    run_frames(&self->frame, frames);
    const ts_trace_report *report = report_on(&self->frame, NULL);
    for (size_t i = 0; i < frames; i++) {
        EXPECT(report->frames[i].work >= spins * SPIN);
    }
    return report;
}

TEST(scripts_are_the_work_of_the_node_that_steps_them)
{
    stage self = stage_create(TS_AFFINITY_ANY);
    start_script(&self, spin_each_step, TS_AFFINITY_ANY);
    start_script(&self, spin_each_step, TS_AFFINITY_ANY);
    const ts_trace_report *report = expect_spins_in_each_frame(&self, FRAMES, 2);
    EXPECT(report->nodes[0].width < 1.001);
    EXPECT(report->median_frame->critical_path >= 2 * SPIN);
    EXPECT(report->predicted[64] >= 2 * SPIN);
    stage_destroy(&self);
}

static void loop_once(void *arg) { EXPECT_OK(ts_parallel_for(4, spin_range, arg, NULL)); }

TEST(a_script_that_ends_counts_and_so_do_its_loops)
{
    stage self = stage_create(TS_AFFINITY_ANY);
    start_script(&self, spin_once, TS_AFFINITY_ANY);
    start_script(&self, loop_once, TS_AFFINITY_ANY);
    expect_spins_in_each_frame(&self, 1, 5);
    stage_destroy(&self);
}

TEST_IN(THREADED, a_main_thread_script_is_main_thread_work)
{
    stage self = stage_create(TS_AFFINITY_ANY);
    start_script(&self, spin_each_step, TS_AFFINITY_MAIN);
    EXPECT(expect_spins_in_each_frame(&self, FRAMES, 1)->median_frame->main_thread_work >= SPIN);
    stage_destroy(&self);
}

/* The simulator gives all but a node's serial work to the workers. */
TEST_IN(THREADED, a_main_thread_script_is_serial_work_of_a_main_thread_node)
{
    stage self = stage_create(TS_AFFINITY_MAIN);
    start_script(&self, spin_each_step, TS_AFFINITY_MAIN);
    expect_spins_in_each_frame(&self, FRAMES, 1);
    const tsi_stamps *stamps = latest_frame(&self.frame)->stamps;
    EXPECT(stamps->serial >= SPIN && tsi_load(&stamps->spread) == 0 && stamps->blocked == 0);
    stage_destroy(&self);
}

static void wait_in_blocking_scope(void *gate)
{
    for (ts_status status = TS_OK; status == TS_OK;) {
        spin();
        ts_blocking_begin();
        spin();
        status = ts_gate_next(gate);
        spin();
        ts_blocking_end();
        ts_yield();
    }
}

TEST_IN(THREADED, a_blocking_scope_may_be_open_from_one_step_to_the_next)
{
    stage self = stage_create(TS_AFFINITY_ANY);
    start_script(&self, wait_in_blocking_scope, TS_AFFINITY_ANY);
    const ts_trace_report *report = expect_spins_in_each_frame(&self, FRAMES, 1);
    for (size_t i = 1; i < FRAMES; i++) {
        double in_script = 0;
        for (size_t j = 0; j < report->frames[i].slice_count; j++) {
            const ts_trace_slice *slice = &report->frames[i].slices[j];
            in_script += slice->spread ? slice->end - slice->begin : 0;
        }
        EXPECT(in_script >= SPIN && in_script <= report->frames[i].makespan - 2 * SPIN);
    }
    stage_destroy(&self);
}

static void spin_after_gate(void *const objects[], void *gate)
{
    (void)objects;
    EXPECT_OK(ts_gate_next(gate));
    spin();
}

static void run_task(void *graph) { EXPECT_OK(ts_graph_run(graph, NULL)); }

TEST_IN(THREADED, a_traced_node_that_is_stepped_keeps_its_own_time)
{
    stage self = stage_create(TS_AFFINITY_ANY);
    traced other = traced_create("other", 0);
    add_body(&other, "waiter", spin_after_gate, self.gate);
    ASSERT_OK(ts_graph_compile(other.graph, NULL));
    ts_task *run = ts_launch(run_task, other.graph, NULL);
    for (; ts_poll(run) == TS_PENDING; ts_yield()) {
        run_frames(&self.frame, 1);
    }
    EXPECT_OK(ts_join(run));
    EXPECT(report_on(&other, NULL)->frames[0].work >= SPIN);
    traced_destroy(&other);
    stage_destroy(&self);
}
