#include "support/test.h"

static const ts_task_options on_main = {.affinity = TS_AFFINITY_MAIN};
static const ts_task_options in_background = {.affinity = TS_AFFINITY_BACKGROUND};

static void restart_with_background(unsigned threads)
{
    ts_scheduler_config config = test_config();
    config.background_workers = threads;
    test_restart(&config);
}

static void wait_for_another_task(void) { EXPECT_OK(ts_sleep(1, NULL)); }

/* The arg is a thread's id. */
static void expect_thread(void *arg)
{
    EXPECT(thread_id() == arg);
    wait_for_another_task();
    EXPECT(thread_id() == arg);
}

static void expect_thread_in_body(void *const objects[], void *arg)
{
    (void)objects;
    expect_thread(arg);
}

static void expect_thread_at(size_t index, void *arg)
{
    (void)index;
    expect_thread(arg);
}

static void *this_thread(void) { return (void *)(uintptr_t)thread_id(); }

/* ---- The main thread ---- */

static void launch_every_kind_on_main(void *main_id)
{
    ts_guarded *object = int_create("object", 0);
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_join(ts_launch(expect_thread, main_id, &on_main)));
    EXPECT_OK(ts_join(ts_launch_after(1, expect_thread, main_id, &on_main)));
    EXPECT_OK(ts_join(ts_access_async(TS_USES(TS_WRITE(object)), expect_thread_in_body, main_id, &on_main)));
    EXPECT_OK(ts_group_launch(group, expect_thread, main_id, &on_main));
    EXPECT_OK(ts_group_launch_bulk(group, 3, expect_thread_at, main_id, &on_main));
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
    ts_guarded_destroy(object);
}

TEST(the_main_thread_runs_its_work_while_it_waits)
{
    ASSERT_OK(ts_join(ts_launch(launch_every_kind_on_main, this_thread(), NULL)));
}

TEST(the_main_thread_runs_its_work_in_a_pump_though_every_worker_is_busy)
{
    counter runs = {0};
    workers_hold();
    for (int i = 0; i < 200; i++) {
        ASSERT_OK(ts_detach(ts_launch(count_task, &runs, &on_main)));
    }
    ck_assert_uint_eq(counter_get(&runs), 0);
    ts_pump();
    ck_assert_uint_eq(counter_get(&runs), 200);
    workers_release();
}

static void pump(void *arg)
{
    (void)arg;
    ts_pump();
}

TEST(no_other_thread_runs_main_work_and_destroying_does)
{
    counter runs = {0};
    ASSERT_OK(ts_detach(ts_launch(count_task, &runs, &on_main)));
    outside_thread other;
    thread_start(&other, pump, NULL);
    thread_join(&other);
    ck_assert_uint_eq(counter_get(&runs), 0);
    ts_scheduler_destroy();
    ck_assert_uint_eq(counter_get(&runs), 1);
}

TEST_IN(ALL_MODES | NOTHING_OVERDUE, main_work_starts_by_priority_and_may_suspend_between_pumps)
{
    ts_signal *go = ts_signal_create(NULL);
    ts_task *waiting = ts_launch(wait_task, go, &on_main);
    for (ts_priority priority = TS_PRIORITY_LOW; priority >= TS_PRIORITY_HIGH; priority--) {
        const ts_task_options options = {.affinity = TS_AFFINITY_MAIN, .priority = priority};
        ASSERT_OK(ts_detach(ts_launch(note_task, LETTER("-hnl"[priority]), &options)));
    }
    ts_pump();
    ck_assert_str_eq(notes(), "hnl");
    ASSERT_STATUS(ts_poll(waiting), TS_PENDING);
    ts_signal_trigger(go);
    ts_pump();
    ASSERT_OK(ts_poll(waiting));
    ts_task_release(waiting);
    ts_signal_release(go);
}

static void use_the_pool_from_off_it(void *arg)
{
    counter items = {0};
    EXPECT_EQ(ts_worker_index(), -1);
    EXPECT_OK(ts_parallel_for(1000, count_range, &items, NULL));
    EXPECT_OK(ts_join(ts_launch(count_task, &items, NULL)));
    EXPECT_OK(ts_graph_run(arg, NULL));
    ts_yield();
    EXPECT_EQ(counter_get(&items), 1001);
    EXPECT_EQ(ts_worker_index(), -1);
}

TEST(main_and_background_work_has_no_index_but_can_use_the_pool)
{
    restart_with_background(1);
    counter runs = {0};
    ts_graph *graph = graph_of_one(TS_NO_USES, count_body, &runs);
    ASSERT_OK(ts_join(ts_launch(use_the_pool_from_off_it, graph, &on_main)));
    if (!test_config().single_threaded) {
        ASSERT_OK(ts_join(ts_launch(use_the_pool_from_off_it, graph, &in_background)));
    }
    ck_assert_uint_eq(counter_get(&runs), test_config().single_threaded ? 1 : 2);
    ts_graph_destroy(graph);
}

/* ---- Workers ---- */

static void record_thread(unsigned worker, void *arg)
{
    const void **ids = arg;
    EXPECT(!ids[worker]);
    EXPECT_EQ(ts_worker_index(), worker);
    ids[worker] = thread_id();
}

DUAL_TEST(every_worker_gets_one_call_on_a_thread_of_its_own)
{
    const void *ids[8] = {0};
    EXPECT_OK(ts_on_every_worker(record_thread, (void *)ids, NULL));
    for (unsigned i = 0; i < ts_worker_count(); i++) {
        EXPECT(ids[i] != NULL);
        for (unsigned j = 0; j < i; j++) {
            EXPECT(ids[i] != ids[j]);
        }
    }
}

static void fail_on_the_last(unsigned worker, void *arg)
{
    counter_add(arg, 1);
    ts_fail(worker + 1 == ts_worker_count() ? TS_FAILED : TS_OK);
}

TEST(a_failure_on_one_worker_is_reported_and_skips_no_other)
{
    counter calls = {0};
    ASSERT_STATUS(ts_on_every_worker(fail_on_the_last, &calls, NULL), TS_FAILED);
    ck_assert_uint_eq(counter_get(&calls), ts_worker_count());
    ASSERT_STATUS(ts_on_every_worker(NULL, NULL, NULL), TS_INVALID);
}

DUAL_TEST(tasks_and_nodes_stay_on_the_worker_that_they_name)
{
    const void *ids[8] = {0};
    EXPECT_OK(ts_on_every_worker(record_thread, (void *)ids, NULL));
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    for (unsigned i = 0; i < ts_worker_count(); i++) {
        void *id = (void *)(uintptr_t)ids[i];
        EXPECT_OK(
            ts_join(ts_launch(expect_thread, id, &(ts_task_options){.affinity = TS_AFFINITY_WORKER, .worker = i})));
        ts_graph_add(graph, TS_USES(TS_WRITE(object)), increment_body, NULL, NULL);
        ts_graph_add(graph, TS_USES(TS_READ(object)), expect_thread_in_body, id,
                     &(ts_graph_node_options){.affinity = TS_AFFINITY_WORKER, .worker = i});
    }
    EXPECT_OK(ts_graph_compile(graph, NULL));
    for (int run = 0; run < 10; run++) {
        EXPECT_OK(ts_graph_run(graph, NULL));
    }
    EXPECT_EQ(int_read(object), 10 * ts_worker_count());
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

TEST(a_node_for_the_main_thread_runs_there_even_after_its_turn_has_queued)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(object)), expect_thread_in_body, this_thread(),
                 &(ts_graph_node_options){.affinity = TS_AFFINITY_MAIN});
    ts_graph_add(graph, TS_USES(TS_WRITE(object)), increment_body, NULL, NULL);
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_run(graph, NULL));

    holder outsider;
    holder_start(&outsider, TS_WRITE(object));
    ts_task *run = ts_graph_run_async(graph, NULL);
    workers_flush();
    ts_pump();
    holder_finish(&outsider);
    ASSERT_OK(ts_join(run));
    ck_assert_int_eq(int_read(object), 2);
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

TEST(a_place_that_does_not_exist_is_invalid)
{
    const ts_task_options past_the_last = {.affinity = TS_AFFINITY_WORKER, .worker = ts_worker_count()};
    EXPECT(!ts_launch(forbidden_task, NULL, &past_the_last));
    EXPECT_ERROR(TS_INVALID, "ts_worker_count");
    EXPECT(!ts_launch(forbidden_task, NULL, &(ts_task_options){.worker = 1}));
    EXPECT_ERROR(TS_INVALID, "TS_AFFINITY_WORKER");
    EXPECT(!ts_launch(forbidden_task, NULL, &in_background));
    EXPECT_ERROR(TS_INVALID, "background_workers");

    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, forbidden_body, NULL,
                 &(ts_graph_node_options){.affinity = TS_AFFINITY_WORKER, .worker = 8});
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_STATUS(ts_graph_run(graph, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "ts_worker_count");
    ts_graph_destroy(graph);
}

/* ---- The background pool ---- */

static void meet_three_ways(void *arg) { counter_meet(arg, 3); }

TEST_IN(THREADED, background_threads_run_together_while_every_worker_is_busy)
{
    restart_with_background(2);
    counter met = {0};
    workers_hold();
    ts_task *tasks[] = {ts_launch(meet_three_ways, &met, &in_background),
                        ts_launch(meet_three_ways, &met, &in_background)};
    counter_meet(&met, 3);
    ASSERT_OK(ts_join(tasks[0]));
    ASSERT_OK(ts_join(tasks[1]));
    workers_release();
}

static void expect_no_index(size_t begin, size_t end, unsigned slot, void *arg)
{
    EXPECT_EQ(ts_worker_index(), -1);
    count_range(begin, end, slot, arg);
}

static void wait_and_loop(void *arg)
{
    wait_for_another_task();
    EXPECT_OK(ts_parallel_for(100, expect_no_index, arg, NULL));
}

TEST_IN(THREADED, background_work_stays_off_the_workers_and_destroying_waits_for_it)
{
    restart_with_background(2);
    counter items = {0};
    ts_task *tasks[20];
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        tasks[i] =
            ts_launch(wait_and_loop, &items, &(ts_task_options){.affinity = TS_AFFINITY_BACKGROUND, .pinned = i % 2});
    }
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        ASSERT_OK(ts_join(tasks[i]));
    }
    for (int i = 0; i < 100; i++) {
        ASSERT_OK(ts_detach(ts_launch(count_task, &items, &in_background)));
    }
    ts_scheduler_destroy();
    ck_assert_uint_eq(counter_get(&items), 2100);
}

TEST_IN(SINGLE_THREADED, background_work_runs_on_the_caller_when_there_are_no_threads)
{
    restart_with_background(2);
    ASSERT_OK(ts_join(ts_launch(expect_thread, this_thread(), &in_background)));
}
