/* Work that is ready but stuck behind its thread: in the dump, and in the net's report that is not fatal. */
#include "base/hooks.h"
#include "harness/net.h"
#include "support/patience.h"
#include "support/test.h"

#if TSI_WATCHING

#define EXPECT_SAYS(phrase) test_expect(TS_SITE, text, strstr(text, phrase) != NULL)

static char text[1 << 15];

static struct scene {
    counter reports;
    counter blocked;  /* how many bodies are about to block their threads */
    counter released; /* lets them go on */
    ts_signal *go;
    tsi_lock mutex;
} scene;

static void dump(void)
{
    FILE *stream = scratch_file();
    EXPECT(stream != NULL);
    if (stream) {
        ts_dump_tasks(stream);
        EXPECT_EQ(fseek(stream, 0, SEEK_SET), 0);
        text[fread(text, 1, sizeof text - 1, stream)] = '\0';
        fclose(stream);
    }
}

static void block(void *arg)
{
    (void)arg;
    counter_add(&scene.blocked, 1);
    counter_wait(&scene.released, 1);
}

static void yield_to_a_blocker(void *arg)
{
    ts_detach(ts_launch(block, arg, &(ts_task_options){.name = "hog", .priority = TS_PRIORITY_HIGH}));
    ts_yield();
}

TEST_IN(ONE_WORKER, a_dump_shows_a_body_that_has_yielded_as_ready)
{
    scene = (struct scene){0};
    ts_task *polite = ts_launch(yield_to_a_blocker, NULL, &(ts_task_options){.name = "polite"});
    counter_wait(&scene.blocked, 1);
    dump();
    EXPECT_SAYS("ts: 1 waiting\n  task \"polite\"");
    EXPECT_SAYS("waits in a yield\n    is ready, and waits for its own thread, worker 0\n");
    EXPECT_SAYS("worker 0 is running task \"hog\"");
    counter_add(&scene.released, 1);
    EXPECT_OK(ts_join(polite));
}

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET && !defined(TS_SHARED) /* which hides the library's own variables */

#define WINDOW TS_MILLISECONDS(40)
#define USUAL_WINDOW TS_SECONDS(2)
#define PATIENCE TS_SECONDS(20)

static void receive(const char *report, void *user)
{
    (void)user;
    if (counter_get(&scene.reports) == 0) {
        snprintf(text, sizeof text, "%s", report);
    }
    counter_add(&scene.reports, 1);
    tsi_os_unpark_all(&scene.reports.word);
}

/* The window stays long until the scene is set, so that a slow machine cannot give an early report. */
static void scene_begin(void)
{
    ts_set_deadlock_window(TS_SECONDS(3600));
    scene = (struct scene){.go = ts_signal_create(NULL)};
    text[0] = '\0';
    tsi_outlet_set(&tsi_net_stall_outlet, receive, NULL);
    ts_external_wait_begin();
}

static void scene_end(unsigned reports)
{
    ts_external_wait_end();
    ts_set_deadlock_window(USUAL_WINDOW);
    tsi_outlet_set(&tsi_net_stall_outlet, NULL, NULL);
    EXPECT_EQ(counter_get(&scene.reports), reports);
    ts_signal_release(scene.go);
}

/* Unlike counter_wait, it never pumps, and gives up. */
static bool reaches(counter *count, unsigned target, uint64_t patience)
{
    const uint64_t deadline = ts_now() + patience;
    for (unsigned seen = counter_get(count); seen < target && ts_now() < deadline; seen = counter_get(count)) {
        tsi_os_park(&count->word, seen, deadline);
    }
    return counter_get(count) >= target;
}

static void expect_one_report_within(uint64_t window)
{
    ts_set_deadlock_window(window);
    EXPECT(reaches(&scene.reports, 1, PATIENCE));
    EXPECT(!reaches(&scene.reports, 2, 3 * window));
    ts_set_deadlock_window(TS_SECONDS(3600));
    EXPECT_SAYS("ts: warning: deadlock_net");
    EXPECT_SAYS("fix: do not hold a lock");
    EXPECT_SAYS("may_migrate");
    EXPECT_SAYS("ts_blocking_call");
}

static void expect_one_report(void) { expect_one_report_within(WINDOW); }

/* ---- Behind a worker ---- */

TEST_IN(TWO_WORKERS, a_task_that_is_queued_for_a_blocked_worker_is_reported_once)
{
    scene_begin();
    ts_task *hog = launch_on_worker(1, block, NULL);
    counter_wait(&scene.blocked, 1);
    ts_task *queued =
        ts_launch(idle_task, NULL, &(ts_task_options){.name = "set-up", .affinity = TS_AFFINITY_WORKER, .worker = 1});
    expect_one_report();
    EXPECT_SAYS("task \"set-up\"");
    EXPECT_SAYS("is queued for worker 1\n");
    counter_add(&scene.released, 1);
    EXPECT_OK(ts_join(hog));
    EXPECT_OK(ts_join(queued));
    scene_end(1);
}

static void keep_starting_jobs(void *arg)
{
    (void)arg;
    while (counter_get(&scene.released) == 0) {
        EXPECT_OK(ts_sleep(TS_MILLISECONDS(1), NULL));
    }
}

TEST_IN(TWO_WORKERS, work_behind_a_blocked_worker_is_reported_once_although_other_jobs_keep_starting)
{
    scene_begin();
    ts_task *hog = launch_on_worker(1, block, NULL);
    counter_wait(&scene.blocked, 1);
    ts_task *queued = launch_on_worker(1, idle_task, NULL);
    ts_task *frames = launch_on_worker(0, keep_starting_jobs, NULL);
    expect_one_report_within(10 * WINDOW); /* A whole window without a job would be a second report. */
    EXPECT_SAYS("is queued for worker 1\n");
    counter_add(&scene.released, 1);
    EXPECT_OK(ts_join(hog));
    EXPECT_OK(ts_join(queued));
    EXPECT_OK(ts_join(frames));
    scene_end(1);
}

static void meet_other_runner(size_t begin, size_t end, unsigned slot, void *met)
{
    (void)begin, (void)end;
    counter_meet(met, 2);
    work_for_us(slot > 0 ? 1000 : 0); /* so that the caller is suspended, and resumed through its mailbox */
}

static void call_loops(void *arg)
{
    (void)arg;
    counter_add(&scene.blocked, 1);
    while (counter_get(&scene.released) == 0) {
        EXPECT_OK(ts_parallel_for(2, meet_other_runner, &(counter){0}, NULL));
    }
}

TEST_IN(TWO_WORKERS, work_behind_a_worker_that_calls_loop_after_loop_is_reported_once)
{
    scene_begin();
    ts_task *hog = launch_on_worker(1, call_loops, NULL);
    counter_wait(&scene.blocked, 1);
    ts_task *queued = launch_on_worker(1, idle_task, NULL);
    expect_one_report_within(10 * WINDOW);
    counter_add(&scene.released, 1);
    EXPECT_OK(ts_join(hog));
    EXPECT_OK(ts_join(queued));
    scene_end(1);
}

static void work_briefly(size_t index, void *arg)
{
    (void)index, (void)arg;
    work_for_us(1000);
}

TEST_IN(ONE_WORKER, a_long_bulk_launch_on_the_main_thread_is_not_reported)
{
    scene_begin();
    ts_set_deadlock_window(10 * WINDOW);
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, 700, work_briefly, NULL, &(ts_task_options){.affinity = TS_AFFINITY_MAIN}));
    ts_group_destroy(group);
    scene_end(0);
}

/* The net tells progress by a sum of counts. If a new scheduler's started again from 0, one of these steps down would
 * make up for the waits in between. */
TEST_IN(TWO_WORKERS, a_stall_is_reported_although_the_last_scheduler_had_one_after_as_many_jobs)
{
    static const unsigned jobs[] = {21, 21, 20, 18, 15, 11, 6, 0};
    const ts_task_options on_worker = {.affinity = TS_AFFINITY_WORKER, .worker = 1};
    const ts_scheduler_config config = test_config();
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        test_restart(&config);
        scene_begin();
        for (unsigned job = 0; job < jobs[i]; job++) {
            EXPECT_OK(ts_detach(ts_launch(idle_task, NULL, &on_worker)));
        }
        EXPECT_OK(ts_detach(ts_launch(block, NULL, &on_worker)));
        counter_wait(&scene.blocked, 1);
        ts_task *queued = ts_launch(idle_task, NULL, &on_worker);
        expect_one_report();
        counter_add(&scene.released, 1);
        EXPECT_OK(ts_join(queued));
        scene_end(1);
    }
}

static void lock_and_wait(void *arg)
{
    (void)arg;
    tsi_lock_acquire(&scene.mutex);
    EXPECT_OK(ts_signal_wait(scene.go));
}

static void want_the_lock(void *arg)
{
    (void)arg;
    counter_add(&scene.blocked, 1);
    tsi_lock_acquire(&scene.mutex);
    tsi_lock_release(&scene.mutex);
}

/* The lock is one that any thread may release, so that the test can end the deadlock. */
TEST_IN(ONE_WORKER, a_body_behind_one_that_wants_its_mutex_is_reported_once)
{
    scene_begin();
    ts_task *owner = launch_until_suspended(lock_and_wait, NULL, &(ts_task_options){.name = "owner"});
    ts_task *rival = ts_launch_at("rival.c:1", want_the_lock, NULL, &(ts_task_options){.name = "rival"});
    counter_wait(&scene.blocked, 1);
    ts_signal_trigger(scene.go);
    expect_one_report();
    EXPECT_SAYS("task \"owner\"");
    EXPECT_SAYS("is ready, and waits for its own thread, worker 0\n");
    EXPECT_SAYS("worker 0 is running task \"rival\" (rival.c:1)\n");
    tsi_lock_release(&scene.mutex);
    EXPECT(ts_join(owner) == TS_OK && ts_join(rival) == TS_OK);
    scene_end(1);
}

static void block_in_a_scope(void *arg)
{
    EXPECT(ts_blocking_begin());
    block(arg);
    ts_blocking_end();
}

static void move_a_body(const ts_task_options *options)
{
    sleeper moved;
    scene.blocked = scene.released = (counter){0};
    test_restart(&(ts_scheduler_config){.workers = 1});
    sleeper_start(&moved, options);
    ts_task *reader = launch_on_worker(0, block_in_a_scope, NULL);
    counter_wait(&scene.blocked, 1);
    EXPECT(sleeper_finish(&moved));
    counter_add(&scene.released, 1);
    EXPECT_OK(ts_join(reader));
}

/* The warning comes once in a process. */
TEST_IN(NO_SCHEDULER, the_first_body_that_is_moved_unasked_is_named)
{
    if (test_is_child()) {
        move_a_body(&(ts_task_options){.name = "willing", .may_migrate = true});
        move_a_body(&(ts_task_options){.name = "first"});
        move_a_body(&(ts_task_options){.name = "second"});
        return;
    }
    static tsi_process_result child;
    ck_assert_int_eq(tsi_process_run_self((const char *[]){test_program(), "--die", __func__, NULL}, &child), 0);
    snprintf(text, sizeof text, "%s", child.errors);
    EXPECT_EQ(child.status, 0);
    EXPECT_SAYS("ts: warning: deadlock_net: task \"first\"");
    EXPECT_SAYS("thread-local");
    EXPECT(!strstr(text, "willing") && !strstr(text, "second"));
}

TEST_IN(ONE_WORKER, a_pinned_body_behind_a_blocking_scope_is_reported_once)
{
    scene_begin();
    ts_task *pinned = launch_until_suspended(wait_task, scene.go, &(ts_task_options){.name = "pin", .pinned = true});
    ts_task *reader = ts_launch_at("reader.c:1", block_in_a_scope, NULL, &(ts_task_options){.name = "reader"});
    counter_wait(&scene.blocked, 1);
    ts_signal_trigger(scene.go);
    expect_one_report();
    EXPECT_SAYS("task \"pin\"");
    EXPECT_SAYS("worker 0 is running task \"reader\" (reader.c:1), in a blocking scope\n");
    counter_add(&scene.released, 1);
    EXPECT(ts_join(pinned) == TS_OK && ts_join(reader) == TS_OK);
    scene_end(1);
}

TEST_IN(ONE_WORKER, a_ready_body_that_may_migrate_is_not_stuck_behind_a_thread)
{
    scene_begin();
    ts_task *rover = launch_until_suspended(wait_task, scene.go, &(ts_task_options){.may_migrate = true});
    workers_hold();
    ts_signal_trigger(scene.go);
    dump();
    EXPECT_SAYS("    is ready\n");
    ts_set_deadlock_window(WINDOW);
    EXPECT(!reaches(&scene.reports, 1, 3 * WINDOW + TS_MILLISECONDS(250)));
    workers_release();
    EXPECT_OK(ts_join(rover));
    scene_end(0);
}

/* ---- Behind the main thread ---- */

static void block_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    block(arg);
}

static void watch_and_release(void *arg)
{
    (void)arg;
    counter_wait(&scene.blocked, 1);
    ts_signal_trigger(scene.go);
    ts_detach(ts_launch(idle_task, NULL, &(ts_task_options){.name = "upload", .affinity = TS_AFFINITY_MAIN}));
    expect_one_report();
    counter_add(&scene.released, 1);
}

static void block_if_on_thread(void *wanted)
{
    if (thread_id() == wanted) {
        block(NULL);
    }
}

static ts_task *suspend_on_main(void)
{
    ts_task *task = ts_launch(wait_task, scene.go, &(ts_task_options){.name = "present", .affinity = TS_AFFINITY_MAIN});
    ts_pump();
    return task;
}

TEST_IN(THREADED, main_thread_work_behind_a_task_that_the_main_thread_joined_is_reported_once)
{
    scene_begin();
    ts_task *present = suspend_on_main();
    outside_thread watchdog;
    thread_start(&watchdog, watch_and_release, NULL);
    while (counter_get(&scene.blocked) == 0) { /* a worker may get to it first */
        EXPECT_OK(ts_join(ts_launch_at("loader.c:1", block_if_on_thread, (void *)(uintptr_t)thread_id(),
                                       &(ts_task_options){.name = "loader"})));
    }
    thread_join(&watchdog);
    EXPECT_SAYS("task \"present\"");
    EXPECT_SAYS("is ready, and waits for its own thread, the main thread\n");
    EXPECT_SAYS("task \"upload\"");
    EXPECT_SAYS(" is queued for the main thread\n");
    EXPECT_SAYS("the main thread is running task \"loader\" (loader.c:1)\n");
    EXPECT_OK(ts_join(present));
    scene_end(1);
}

TEST_IN(ONE_WORKER, main_thread_work_behind_the_main_threads_loop_is_reported_once)
{
    scene_begin();
    outside_thread watchdog;
    thread_start(&watchdog, watch_and_release, NULL);
    EXPECT_OK(ts_parallel_for(1, block_range, NULL, &(ts_parallel_options){.name = "bake"}));
    thread_join(&watchdog);
    EXPECT_SAYS("the main thread is running loop \"bake\"");
    ts_pump();
    scene_end(1);
}

TEST_IN(THREADED, work_for_the_next_pump_is_dumped_but_not_reported)
{
    scene_begin();
    ts_task *present = suspend_on_main();
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add_at("swap.c:1", graph, TS_NO_USES, idle_body, NULL,
                    &(ts_graph_node_options){.name = "swap", .affinity = TS_AFFINITY_MAIN});
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ts_set_deadlock_window(WINDOW);
    ts_task *run = ts_graph_run_async(graph, NULL);
    ts_signal_trigger(scene.go);
    for (const uint64_t end = ts_now() + PATIENCE; !strstr(text, "swap") && ts_now() < end; tsi_os_yield()) {
        dump();
    }
    EXPECT_SAYS("node \"swap\" (swap.c:1) is queued for the main thread\n");
    EXPECT_SAYS("the main thread is outside ts\n");
    EXPECT(!reaches(&scene.reports, 1, 3 * WINDOW));
    ts_set_deadlock_window(USUAL_WINDOW);
    EXPECT(ts_join(present) == TS_OK && ts_join(run) == TS_OK);
    ts_graph_destroy(graph);
    scene_end(0);
}

/* ---- Behind a caller that has left ---- */

static void start_pinned_and_stay_away(void *task)
{
    *(ts_task **)task = ts_launch(wait_task, scene.go, &(ts_task_options){.name = "pin", .pinned = true});
    ts_pump();
    counter_add(&scene.blocked, 1);
    tsi_os_unpark_all(&scene.blocked.word);
    expect_one_report();
    ts_pump();
}

TEST_IN(SINGLE_THREADED, a_pinned_body_whose_caller_stays_outside_ts_is_reported_once)
{
    scene_begin();
    ts_task *task = NULL;
    outside_thread caller;
    thread_start(&caller, start_pinned_and_stay_away, (void *)&task);
    ck_assert(reaches(&scene.blocked, 1, PATIENCE));
    ts_signal_trigger(scene.go);
    EXPECT_OK(ts_join(task));
    thread_join(&caller);
    EXPECT_SAYS("task \"pin\"");
    EXPECT_SAYS("is ready, and waits for its own thread, outside thread #");
    EXPECT_SAYS(" is outside ts");
    scene_end(1);
}

#endif
#endif
