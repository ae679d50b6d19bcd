/* Real runs. Timed checks here are lower bounds and identities, which hold on any machine. */
#include "traces.h"

enum { SPIN = 200000, ITEMS = 8 };

static void spin(void)
{
    for (const uint64_t start = ts_now(); ts_now() - start < SPIN;) {
    }
}

static void spin_body(void *const objects[], void *arg)
{
    (void)objects;
    (void)arg;
    spin();
}

static void spin_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    (void)arg;
    for (size_t i = begin; i < end; i++) {
        spin();
    }
}

static void loop_body(void *const objects[], void *options)
{
    (void)objects;
    EXPECT_OK(ts_parallel_for(ITEMS, spin_range, NULL, options));
}

static void run_body(void *const objects[], void *graph)
{
    (void)objects;
    EXPECT_OK(ts_graph_run(graph, NULL));
}

/* No moment of a worker is counted twice, and the slices are all of the work. A body may resume without a
 * seat, and is then on no worker. */
static void expect_consistent(const ts_trace_report *report)
{
    for (const ts_trace_frame *frame = report->frames; frame < report->frames + report->frame_count; frame++) {
        double work = 0;
        double unseated = 0;
        for (const ts_trace_slice *a = frame->slices; a < frame->slices + frame->slice_count; a++) {
            EXPECT(0 <= a->begin && a->begin <= a->end && a->end <= frame->makespan && a->worker <= report->workers);
            const bool is_seated = a->worker < report->workers;
            unseated += is_seated ? 0 : a->end - a->begin;
            work += a->end - a->begin;
            for (const ts_trace_slice *b = frame->slices; b < a; b++) {
                EXPECT(!is_seated || a->worker != b->worker || a->end <= b->begin || b->end <= a->begin);
            }
        }
        EXPECT(frame->slices_dropped > 0 ? work <= frame->work : work == frame->work);
        EXPECT(frame->work - unseated + frame->overhead <= frame->makespan * report->workers);
        EXPECT(frame->critical_path >= 0 && frame->dead_time >= 0);
    }
}

TEST(a_chain_is_its_own_critical_path)
{
    traced self = traced_create("chain", 0);
    ts_graph_node *second = add_body(&self, "second", spin_body, NULL);
    ts_graph_node_before(ts_graph_add_at("first.c:7", self.graph, TS_NO_USES, spin_body, NULL, NULL), second);
    run_frames(&self, 5);
    const ts_trace_report *report = report_on(&self, NULL);
    EXPECT_TEXT(report->name, "chain");
    EXPECT_TEXT(report->nodes[0].name, "first.c:7");
    EXPECT_TEXT(report->nodes[1].name, "second");
    EXPECT(report->workers == ts_worker_count() && report->runs == 5 && report->frame_count == 5);
    for (const ts_trace_node *node = report->nodes; node < report->nodes + 2; node++) {
        EXPECT(node->frames == 5 && node->critical == 1 && node->slack.p95 == 0 && node->width == 1);
        EXPECT(node->duration.median >= SPIN && node->busy.median == node->duration.median);
    }
    EXPECT(report->median_frame->critical_path == report->median_frame->work);
    expect_consistent(report);
    traced_destroy(&self);
}

TEST_IN(THREADED | NOTHING_OVERDUE, a_suspended_node_is_not_busy)
{
    ts_signal *go = ts_signal_create(NULL);
    traced self = traced_create("waiter", 0);
    add_body(&self, "wait", wait_body, go);
    add_body(&self, "meanwhile", spin_body, NULL);
    ASSERT_OK(ts_graph_compile(self.graph, NULL));
    ts_task *run = ts_graph_run_async(self.graph, NULL);
    workers_flush();
    spin();
    trigger_task(go);
    ASSERT_OK(ts_join(run));
    const ts_trace_report *report = report_on(&self, NULL);
    const ts_trace_node *waiter = &report->nodes[0];
    EXPECT(waiter->duration.mean - waiter->busy.mean >= SPIN && waiter->object_wait.mean == 0);
    EXPECT(report->frames[0].slice_count == 3);
    EXPECT(report->predicted[64] >= waiter->duration.mean);
    expect_consistent(report);
    traced_destroy(&self);
    ts_signal_release(go);
}

TEST(busy_time_includes_loops_on_every_worker)
{
    traced self = traced_create("loops", 0);
    add_body(&self, "wide", loop_body, NULL);
    add_body(&self, "narrow", loop_body, &(ts_parallel_options){.max_workers = 3});
    add_body(&self, "coarse", loop_body, &(ts_parallel_options){.grain = ITEMS / 2});
    run_frames(&self, 3);
    const ts_trace_report *report = report_on(&self, NULL);
    const int widths[] = {ITEMS, 3, 2};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        EXPECT(report->nodes[i].busy.median >= ITEMS * SPIN);
        EXPECT_EQ(llround(report->nodes[i].width), widths[i]);
    }
    expect_consistent(report);
    traced_destroy(&self);
}

static void meet_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    counter_meet(arg, 2);
    spin_range(begin, end, slot, NULL);
}

static void meet_body(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_parallel_for(2, meet_range, arg, NULL));
}

TEST_IN(PARALLEL, a_loop_on_two_workers_has_a_slice_on_each)
{
    traced self = traced_create("pair", 0);
    counter met = {0};
    add_body(&self, "meet", meet_body, &met);
    run_frames(&self, 1);
    const ts_trace_frame *frame = report_on(&self, NULL)->frames;
    unsigned workers = 0;
    for (const ts_trace_slice *slice = frame->slices; slice < frame->slices + frame->slice_count; slice++) {
        workers |= slice->spread && slice->end - slice->begin >= SPIN ? 1U << slice->worker : 0;
    }
    EXPECT((workers & (workers - 1)) != 0);
    traced_destroy(&self);
}

static void loop_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        loop_body(NULL, arg);
    }
}

static void nested_loop_body(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_parallel_for(2, loop_range, arg, NULL));
}

TEST(a_loop_in_a_loop_counts_once)
{
    traced self = traced_create("nest", 0);
    add_body(&self, "nest", nested_loop_body, NULL);
    run_frames(&self, 3);
    const ts_trace_report *report = report_on(&self, NULL);
    EXPECT(report->nodes[0].busy.median >= 2 * ITEMS * SPIN);
    EXPECT(report->nodes[0].width > 2 && report->nodes[0].width < 2 * ITEMS + 1);
    expect_consistent(report);
    traced_destroy(&self);
}

TEST(a_nested_run_counts_once_whether_or_not_it_has_a_trace)
{
    traced inner = traced_create("inner", 0), outer = traced_create("outer", 0);
    add_body(&inner, "plain", spin_body, NULL);
    add_body(&inner, "loop", loop_body, NULL);
    add_body(&outer, "host", run_body, inner.graph);
    ASSERT_OK(ts_graph_compile(inner.graph, NULL));
    run_frames(&outer, 2);
    ASSERT_OK(ts_graph_set_trace(inner.graph, NULL));
    run_frames(&outer, 1);
    expect_consistent(report_on(&inner, NULL));
    expect_consistent(report_on(&outer, NULL));
    EXPECT(inner.report->runs == 2 && outer.report->runs == 3 && outer.report->node_count == 1);
    EXPECT(outer.report->frames[1].work >= inner.report->frames[1].work);
    EXPECT(outer.report->frames[2].work >= (ITEMS + 1) * SPIN && outer.report->nodes[0].width > 1.9);
    traced_destroy(&outer);
    traced_destroy(&inner);
}

static void detach_body(void *const objects[], void *graph)
{
    (void)objects;
    ts_task_release(ts_graph_run_async(graph, &(ts_run_options){.detach = true}));
}

TEST(a_detached_run_may_outlive_the_trace)
{
    ts_signal *go = ts_signal_create(NULL);
    ts_graph *later = graph_of_one(TS_NO_USES, wait_body, go);
    traced self = traced_create("starter", 0);
    add_body(&self, "start", detach_body, later);
    run_frames(&self, 1);
    EXPECT_EQ(report_on(&self, NULL)->frames[0].slice_count, 1);
    traced_destroy(&self);
    trigger_task(go);
    ts_scheduler_destroy();
    ts_graph_destroy(later);
    ts_signal_release(go);
}

static void access_body(void *const objects[], void *object)
{
    (void)objects;
    EXPECT_OK(ts_access(TS_USES(TS_WRITE((ts_guarded *)object)), idle_body, NULL, NULL));
}

TEST_IN(THREADED | NOTHING_OVERDUE, waits_for_objects_are_counted_before_and_during_the_body)
{
    ts_guarded *object = int_create("held", 0);
    traced self = traced_create("waiters", 0);
    add_idle(&self, "declared", TS_USES(TS_READ(object)));
    add_body(&self, "asks", access_body, object);
    add_idle(&self, "free", TS_NO_USES);
    ASSERT_OK(ts_graph_compile(self.graph, NULL));
    holder outsider;
    holder_start(&outsider, TS_WRITE(object));
    ts_task *run = ts_graph_run_async(self.graph, NULL);
    workers_flush();
    spin();
    holder_finish(&outsider);
    ASSERT_OK(ts_join(run));
    const ts_trace_node *nodes = report_on(&self, NULL)->nodes;
    EXPECT(nodes[0].object_wait.mean >= SPIN && nodes[0].ready_wait.mean >= nodes[0].object_wait.mean);
    EXPECT(nodes[1].object_wait.mean >= SPIN);
    EXPECT(nodes[1].busy.mean + nodes[1].object_wait.mean == nodes[1].duration.mean);
    EXPECT(nodes[2].object_wait.mean == 0);
    traced_destroy(&self);
    ts_guarded_destroy(object);
}

static bool every_other_run(void *run_arg, void *runs)
{
    (void)run_arg;
    return counter_add(runs, 1) % 2 == 1;
}

TEST(a_disabled_node_takes_no_time_and_the_path_leads_through_it)
{
    traced self = traced_create("switched", 4);
    counter runs = {0};
    ts_graph_node *first = add_body(&self, "first", spin_body, NULL);
    ts_graph_node *middle =
        ts_graph_add(self.graph, TS_NO_USES, spin_body, &runs, &(ts_graph_node_options){.enabled = every_other_run});
    ts_graph_node_before(first, middle);
    ts_graph_node_before(middle, add_body(&self, "last", spin_body, NULL));
    run_frames(&self, 10);
    const ts_trace_report *report = report_on(&self, NULL);
    EXPECT(report->nodes[1].frames == 2 && report->nodes[1].critical == 0.5 && report->nodes[1].busy.median >= SPIN);
    EXPECT(report->nodes[0].critical == 1 && report->frames[3].slice_count == 2);
    expect_consistent(report);
    traced_destroy(&self);
}

TEST_IN(THREADED, a_main_thread_node_is_outside_the_pool)
{
    traced self = traced_create("placed", 0);
    ts_graph_add(self.graph, TS_NO_USES, spin_body, NULL, &(ts_graph_node_options){.affinity = TS_AFFINITY_MAIN});
    run_frames(&self, 1);
    const ts_trace_frame *frame = report_on(&self, NULL)->frames;
    EXPECT(frame->slice_count == 1 && frame->slices[0].worker == ts_worker_count() && frame->work >= SPIN);
    traced_destroy(&self);
}

static void blocking_body(void *const objects[], void *arg)
{
    ts_blocking_begin();
    spin_body(objects, arg);
    loop_body(objects, arg);
    ts_blocking_end();
}

TEST_IN(THREADED, a_blocking_scope_is_not_busy_time)
{
    traced self = traced_create("blocker", 0);
    add_body(&self, "block", blocking_body, NULL);
    run_frames(&self, 1);
    const ts_trace_frame *frame = report_on(&self, NULL)->frames;
    double in_body = 0;
    for (const ts_trace_slice *slice = frame->slices; slice < frame->slices + frame->slice_count; slice++) {
        in_body += slice->spread ? 0 : slice->end - slice->begin;
    }
    EXPECT(self.report->nodes[0].duration.median - in_body >= 2 * SPIN && frame->dead_time >= 2 * SPIN);
    traced_destroy(&self);
}

static void fail_if_body(void *const objects[], void *arg)
{
    (void)objects;
    ts_fail(*(ts_status *)arg);
}

TEST(cancelled_and_failed_runs_are_left_out_and_overwrite_nothing)
{
    traced self = traced_create("fickle", 2);
    ts_status outcome = TS_OK;
    add_body(&self, "node", fail_if_body, &outcome);
    ts_token *token = cancelled_token();
    ASSERT_OK(ts_graph_compile(self.graph, NULL));
    EXPECT_STATUS(ts_graph_run(self.graph, &(ts_run_options){.token = token}), TS_CANCELLED);
    EXPECT(!ts_trace_report_create(self.trace, NULL));
    EXPECT_ERROR(TS_INVALID, "cancelled or failed");
    run_frames(&self, 4);
    const ts_trace_statistic before = report_on(&self, NULL)->nodes[0].duration;
    outcome = TS_FAILED;
    EXPECT_STATUS(ts_graph_run(self.graph, NULL), TS_FAILED);
    const ts_trace_report *report = report_on(&self, NULL);
    EXPECT(report->runs == 4 && report->left_out == 2 && report->frame_count == 2);
    EXPECT(report->frames[0].number == 3 && report->frames[1].number == 4);
    EXPECT(report->nodes[0].duration.mean == before.mean);
    ts_token_release(token);
    traced_destroy(&self);
}

TEST(two_graphs_are_traced_at_once)
{
    traced pair[] = {traced_create("one", 0), traced_create("other", 0)};
    add_body(&pair[0], "plain", spin_body, NULL);
    add_body(&pair[1], "loop", loop_body, NULL);
    EXPECT_STATUS(ts_graph_set_trace(pair[1].graph, pair[0].trace), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "is set on graph \"one\"");
    ASSERT_OK(ts_graph_compile(pair[0].graph, NULL));
    for (int i = 0; i < 4; i++) {
        ts_task *run = ts_graph_run_async(pair[0].graph, NULL);
        run_frames(&pair[1], 1);
        ASSERT_OK(ts_join(run));
    }
    for (size_t i = 0; i < 2; i++) {
        expect_consistent(report_on(&pair[i], NULL));
        EXPECT(pair[i].report->runs == 4 && pair[i].report->nodes[0].busy.median >= (i ? ITEMS : 1) * SPIN);
    }
    EXPECT_EQ(pair[0].report->frames[3].slice_count, 1);
    traced_destroy(&pair[0]);
    traced_destroy(&pair[1]);
}

static void many_loops_body(void *const objects[], void *count)
{
    (void)objects;
    for (int i = 0; i < 400; i++) {
        EXPECT_OK(ts_parallel_for(1, count_range, count, NULL));
    }
}

TEST(slices_without_room_are_counted_and_still_add_to_the_work)
{
    traced self = traced_create("crowded", 0);
    counter count = {0};
    add_body(&self, "loops", many_loops_body, &count);
    run_frames(&self, 1);
    const ts_trace_report *report = report_on(&self, NULL);
    EXPECT(report->frames[0].slices_dropped > 0);
    EXPECT_EQ(report->frames[0].slice_count + report->frames[0].slices_dropped, 801);
    EXPECT(report->nodes[0].busy.median == report->nodes[0].duration.median);
    expect_consistent(report);
    traced_destroy(&self);
}

static void run_once(void *graph) { EXPECT_OK(ts_graph_run(graph, NULL)); }

TEST(memory_does_not_grow_with_the_runs)
{
    traced self = traced_create("steady", 4);
    add_idle(&self, "node", TS_NO_USES);
    run_frames(&self, 1);
    EXPECT(allocator_goes_quiet(run_once, self.graph));
    const ts_trace_report *report = report_on(&self, NULL);
    EXPECT(report->frame_count == 4 && report->runs > 100 && report->frames[3].number == report->runs - 1);
    traced_destroy(&self);
}

TEST(an_edit_starts_afresh_and_stopping_keeps_the_frames)
{
    traced self = traced_create("edited", 0);
    run_frames(&self, 3);
    EXPECT(report_on(&self, NULL)->runs == 3 && self.report->node_count == 0);
    add_idle(&self, "new", TS_NO_USES);
    run_frames(&self, 2);
    EXPECT(report_on(&self, NULL)->runs == 2 && self.report->node_count == 1);
    EXPECT_OK(ts_trace_clear(self.trace));
    run_frames(&self, 1);
    EXPECT_OK(ts_graph_set_trace(self.graph, NULL));
    run_frames(&self, 5);
    EXPECT_OK(ts_graph_set_trace(self.graph, self.trace));
    ts_graph_destroy(self.graph);
    self.graph = NULL;
    EXPECT_EQ(report_on(&self, NULL)->runs, 1);
    EXPECT_TEXT(self.report->nodes[0].name, "new");
    traced_destroy(&self);
}

TEST(calls_during_a_run_and_bad_arguments_are_refused)
{
    ts_signal *go = ts_signal_create(NULL);
    traced self = traced_create("running", 0);
    add_body(&self, "wait", wait_body, go);
    EXPECT(!ts_trace_report_create(self.trace, NULL));
    EXPECT_ERROR(TS_INVALID, "no completed run");
    ASSERT_OK(ts_graph_compile(self.graph, NULL));
    ts_task *run = ts_graph_run_async(self.graph, NULL);
    EXPECT_STATUS(ts_graph_set_trace(self.graph, NULL), TS_INVALID);
    EXPECT_STATUS(ts_trace_clear(self.trace), TS_INVALID);
    EXPECT(!ts_trace_report_create(self.trace, NULL));
    EXPECT_ERROR(TS_INVALID, "is running");
    trigger_task(go);
    ASSERT_OK(ts_join(run));
    EXPECT(!ts_trace_create(&(ts_trace_options){.frames = TS_MAX_TRACE_FRAMES + 1}));
    EXPECT_ERROR(TS_LIMIT, "TS_MAX_TRACE_FRAMES");
    EXPECT(!ts_trace_report_create(self.trace, &(ts_trace_report_options){.advice_workers = TS_MAX_WORKERS + 1}));
    EXPECT_ERROR(TS_LIMIT, "advice_workers");
    EXPECT(!ts_trace_report_create(NULL, NULL) && ts_trace_clear(NULL) != TS_OK);
    ts_trace_destroy(NULL);
    traced_destroy(&self);
    ts_signal_release(go);
}

DEATH_TEST_IN(SERIAL, destroying_a_trace_during_its_run_is_fatal, "ts_trace_destroy", "doomed")
{
    traced self = traced_create("doomed", 0);
    add_body(&self, "wait", wait_body, ts_signal_create(NULL));
    EXPECT_OK(ts_graph_compile(self.graph, NULL));
    ts_task_release(ts_graph_run_async(self.graph, NULL));
    ts_trace_destroy(self.trace);
}

TEST_IN(SINGLE_THREADED, any_refusal_of_memory_is_an_error_and_the_run_goes_ahead)
{
    ts_guarded *object = int_create("object", 0);
    traced self = traced_create("short", 0);
    ts_graph_add(self.graph, TS_USES(TS_WRITE(object)), increment_body, NULL, NULL);
    run_frames(&self, 1);
    const ts_trace_report_options options = {.one_worker = report_on(&self, NULL)};
    int runs = 1;
    for (ts_trace_report *report = NULL; !report; runs++) {
        EXPECT_OK(ts_graph_set_trace(self.graph, NULL));
        EXPECT_OK(ts_graph_set_trace(self.graph, self.trace));
        allocator_refuse_after((size_t)runs - 1);
        EXPECT_OK(ts_graph_run(self.graph, NULL));
        report = ts_trace_report_create(self.trace, &options);
        allocator_refuse_after(ALLOCATOR_NEVER);
        EXPECT(report || ts_error_status() == TS_NO_MEMORY);
        ts_trace_report_destroy(report);
    }
    EXPECT(runs > 30);
    EXPECT_EQ(int_read(object), runs);
    traced_destroy(&self);
    ts_guarded_destroy(object);
}

#if TS_SAFETY_CHECKS
TEST_IN(SINGLE_THREADED, a_graph_compiled_in_a_shuffled_order_can_be_traced)
{
    static const char *const names[] = {"a", "b", "c", "d", "e"};
    ts_scheduler_config config = test_config();
    config.shuffle_seed = 1;
    tsi_process_set_variable("TS_SHUFFLE_ORDER", "1");
    test_restart(&config);
    tsi_process_set_variable("TS_SHUFFLE_ORDER", NULL);
    traced self = traced_create("shuffled", 0);
    self.compiling.declared_order_is_intent = false;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        add_idle(&self, names[i], TS_NO_USES);
    }
    run_frames(&self, 2);
    const ts_trace_report *report = report_on(&self, NULL);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        EXPECT_TEXT(report->nodes[self.trace->shape.nodes[i].declared_nth].name, names[i]);
    }
    traced_destroy(&self);
}
#endif

typedef struct overlay {
    traced game;
    counter reports;
} overlay;

enum { OVERLAY_REPORTS = 20 };

static void report_at_any_time(void *arg)
{
    overlay *self = arg;
    while (counter_get(&self->reports) < OVERLAY_REPORTS) {
        ts_trace_report *report = ts_trace_report_create(self->game.trace, NULL);
        for (size_t i = 0; report && i < report->frame_count; i++) {
            EXPECT_EQ(report->frames[i].number, report->runs - report->frame_count + i);
        }
        counter_add(&self->reports, report != NULL);
        ts_trace_report_destroy(report);
    }
}

TEST_IN(SERIAL, a_run_that_starts_during_another_threads_report_leaves_that_whole)
{
    overlay self = {.game = traced_create("game", 64)};
    for (int i = 0; i < 50; i++) {
        add_idle(&self.game, NULL, TS_NO_USES);
    }
    run_frames(&self.game, 64);
    outside_thread thread;
    thread_start(&thread, report_at_any_time, &self);
    while (counter_get(&self.reports) < OVERLAY_REPORTS) {
        EXPECT_OK(ts_graph_run(self.game.graph, NULL));
        tsi_os_yield();
    }
    thread_join(&thread);
    traced_destroy(&self.game);
}
