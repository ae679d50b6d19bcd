/* Code that keeps running or looking, and gets nowhere: the net's warnings. The first warning ends each spin. */
#include "base/hooks.h"
#include "harness/net.h"
#include "support/patience.h"
#include "support/test.h"

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET && !defined(TS_SHARED) /* which hides the library's own variables */

#define WINDOW TS_MILLISECONDS(40)
#define PATIENCE TS_SECONDS(20)
#define EXPECT_SAYS(phrase) test_expect(TS_SITE, text, strstr(text, phrase) != NULL)

static char text[1 << 15];
static counter claims, reports, steps;
static uint64_t start;
static tsi_lock mutex;

static const ts_task_options named = {.name = "spinner"};
static const ts_task_options on_main = {.name = "spinner", .affinity = TS_AFFINITY_MAIN};

static void receive(const char *report, void *user)
{
    (void)user;
    if (counter_add(&claims, 1) == 1) {
        snprintf(text, sizeof text, "%s", report);
        counter_add(&reports, 1);
    }
}

static void watch(void)
{
    claims = reports = steps = (counter){0};
    text[0] = '\0';
    start = ts_now();
    tsi_outlet_set(&tsi_net_stall_outlet, receive, NULL);
    ts_external_wait_begin();
    ts_set_deadlock_window(WINDOW);
}

static void expect_reports(unsigned count)
{
    ts_set_deadlock_window(TS_SECONDS(2));
    ts_external_wait_end();
    tsi_outlet_set(&tsi_net_stall_outlet, NULL, NULL);
    test_expect(TS_SITE, text, counter_get(&claims) == count);
}

static bool is_unreported(void) { return counter_get(&reports) == 0 && ts_now() - start < PATIENCE; }

static void spin(void *arg)
{
    (void)arg;
    while (is_unreported()) {
        ts_yield();
    }
}

static void spin_for_windows(unsigned count)
{
    for (const uint64_t end = ts_now() + count * WINDOW; ts_now() < end;) {
        ts_yield();
    }
}

static void block_until_reported(void)
{
    while (is_unreported()) {
        tsi_os_park(&reports.word, 0, ts_now() + WINDOW);
    }
}

/* ---- ts_pump ---- */

static void spin_and_go_on(void *arg)
{
    spin(arg);
    spin_for_windows(3);
}

static void pump_beside_a_spinner(const ts_task_options *options)
{
    watch();
    ts_task *task = ts_launch(spin_and_go_on, NULL, options);
    ts_pump();
    EXPECT_OK(ts_join(task));
    expect_reports(1);
    EXPECT_SAYS("ts: warning: deadlock_net");
    EXPECT_SAYS("task \"spinner\"");
    EXPECT_SAYS("ts_pump cannot return");
}

TEST(main_thread_work_that_spins_in_a_pump_is_reported_once) { pump_beside_a_spinner(&on_main); }

TEST_IN(SINGLE_THREADED, a_task_that_spins_in_a_pump_is_reported_once) { pump_beside_a_spinner(&named); }

static void launch_again(void *arg)
{
    if (is_unreported()) {
        EXPECT_OK(ts_detach(ts_launch(launch_again, arg, &on_main)));
    }
}

TEST(main_thread_work_that_launches_itself_for_ever_is_reported)
{
    watch();
    launch_again(NULL);
    ts_pump();
    expect_reports(1);
    EXPECT_SAYS("has been in one ts_pump");
}

/* ---- Guards and chunks ---- */

DUAL_TEST_IN(SERIAL, a_spin_under_a_guard_is_reported)
{
    ts_guarded *object = int_create(NULL, 0);
    watch();
    EXPECT(ts_guard_write(object));
    spin(NULL);
    ts_guard_end();
    expect_reports(1);
    EXPECT_SAYS("under one open guard");
    ts_guarded_destroy(object);
}

/* A sleeper is often ready for a moment. If the machine stalls its thread then, that is another report, and a true one.
 */
#define SLEEPERS_WINDOW (10 * WINDOW)

static void poll_for_sibling(size_t begin, size_t end, unsigned slot, void *sleeps)
{
    (void)end, (void)slot;
    while (begin == 0 && is_unreported()) {
        sleeps ? (void)ts_sleep(TS_MILLISECONDS(1), NULL) : ts_yield();
    }
}

static void loop_that_needs_its_second_item(void *sleeps)
{
    watch();
    ts_set_deadlock_window(sleeps ? SLEEPERS_WINDOW : WINDOW);
    EXPECT_OK(ts_parallel_for(2, poll_for_sibling, sleeps, &(ts_parallel_options){.name = "wave", .max_workers = 1}));
    expect_reports(1);
    EXPECT_SAYS("a chunk of loop \"wave\"");
    EXPECT_SAYS("ts_group_launch_bulk");
}

DUAL_TEST_IN(SERIAL, a_chunk_that_yields_for_a_sibling_is_reported) { loop_that_needs_its_second_item(NULL); }

TEST_IN(SERIAL, a_chunk_that_sleeps_for_a_sibling_is_reported) { loop_that_needs_its_second_item(&start); }

TEST_IN(SERIAL, a_chunk_that_sleeps_for_a_later_item_of_its_own_is_reported)
{
    watch();
    ts_set_deadlock_window(SLEEPERS_WINDOW);
    EXPECT_OK(ts_parallel_for(2, poll_for_sibling, &start, &(ts_parallel_options){.grain = 2}));
    expect_reports(1);
    EXPECT_SAYS("within one chunk");
}

/* ---- Polls that do not yield ---- */

static void poll_without_yielding(const ts_task_options *options, bool pumps)
{
    watch();
    ts_task *task = ts_launch(idle_task, NULL, options);
    while (is_unreported()) {
        pumps ? ts_pump() : (void)ts_poll(task);
    }
    EXPECT_OK(ts_join(task));
    expect_reports(1);
    EXPECT_SAYS("has polled and never yielded");
}

/* With a worker, the test's own thread might run the polling task, and leave the worker for the other. */
TASK_TEST_IN(SINGLE_THREADED, a_task_that_only_polls_is_reported) { poll_without_yielding(NULL, false); }

TASK_TEST_IN(SINGLE_THREADED, a_task_that_only_pumps_is_reported) { poll_without_yielding(NULL, true); }

TEST_IN(THREADED, a_main_thread_that_only_polls_its_own_work_is_reported) { poll_without_yielding(&on_main, false); }

TEST_IN(THREADED, a_main_thread_that_draws_frames_between_such_polls_is_reported_too)
{
    watch();
    ts_task *task = ts_launch(idle_task, NULL, &on_main);
    while (is_unreported() && ts_poll(task) == TS_PENDING) {
        work_for_us(1000);
    }
    EXPECT_OK(ts_join(task));
    expect_reports(1);
    EXPECT_SAYS("has polled and never yielded");
}

/* ---- The scheduler's end ---- */

/* Each step is too slow to count as a spin by itself. */
static void work_a_little(void)
{
    for (const uint64_t end = ts_now() + TS_MILLISECONDS(1); ts_now() < end;) {
    }
}

static void serve_while_running(void *arg)
{
    (void)arg;
    while (ts_scheduler_running() && is_unreported()) {
        work_a_little();
        ts_yield();
    }
}

static void serve_each_frame(void *gate)
{
    while (is_unreported()) {
        work_a_little();
        EXPECT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
        (void)(gate ? ts_gate_next(gate) : ts_sleep(TS_SECONDS(3600), NULL));
    }
}

static void destroy_beside(ts_task_fn service, void *arg)
{
    watch();
    EXPECT_OK(ts_detach(ts_launch(service, arg, &named)));
    ts_scheduler_destroy();
    expect_reports(1);
    EXPECT_SAYS("task \"spinner\"");
    EXPECT_SAYS("while ts_scheduler_destroy waits for it");
}

TEST(a_task_that_waits_for_the_scheduler_to_stop_is_reported) { destroy_beside(serve_while_running, NULL); }

TEST(a_task_that_ignores_cancelled_sleeps_is_reported) { destroy_beside(serve_each_frame, NULL); }

TEST(a_task_that_ignores_a_cancelled_gate_is_reported)
{
    ts_gate *gate = ts_gate_create(NULL);
    destroy_beside(serve_each_frame, gate);
    ts_gate_destroy(gate);
}

/* ---- Threads that are held up. The lock is one that any thread may release, so that the test can go on ---- */

static void want_the_lock(void *arg)
{
    (void)arg;
    EXPECT_EQ(ts_worker_index(), 0);
    counter_add(&steps, 1);
    tsi_lock_acquire(&mutex);
    tsi_lock_release(&mutex);
}

static void want_an_index(void *arg)
{
    (void)arg;
    EXPECT(ts_blocking_begin());
    tsi_lock_acquire(&mutex);
    EXPECT_OK(ts_detach(ts_launch(want_the_lock, NULL, NULL)));
    counter_block(&steps, 1);
    ts_blocking_end();
    EXPECT_EQ(ts_worker_index(), 0);
}

TEST_IN(ONE_WORKER, a_wait_for_an_index_under_a_lock_is_reported)
{
    watch();
    ts_task *task = ts_launch(want_an_index, NULL, &named);
    counter_block(&steps, 1);
    block_until_reported();
    tsi_lock_release(&mutex);
    EXPECT_OK(ts_join(task));
    expect_reports(1);
    EXPECT_SAYS("task \"spinner\"");
    EXPECT_SAYS("has waited in ts_worker_index");
}

static void join_a_rival(void *arg) { EXPECT_OK(ts_join(ts_launch(want_the_lock, arg, NULL))); }

static void unlock_once_reported(void *arg)
{
    (void)arg;
    block_until_reported();
    tsi_lock_release(&mutex);
}

static void hold_a_lock_beside_another_caller(bool loops)
{
    outside_thread caller, rescuer;
    counter ran = {0};
    watch();
    tsi_lock_acquire(&mutex);
    thread_start(&caller, join_a_rival, NULL);
    counter_block(&steps, 1);
    thread_start(&rescuer, unlock_once_reported, NULL);
    EXPECT_OK(loops ? ts_parallel_for(1, count_range, &ran, NULL) : ts_join(ts_launch(count_task, &ran, NULL)));
    thread_join(&caller);
    thread_join(&rescuer);
    EXPECT_EQ(counter_get(&ran), 1);
    expect_reports(1);
    EXPECT_SAYS("a caller waits for the body that another is running");
}

TEST_IN(SINGLE_THREADED, a_callers_lock_across_a_loop_is_reported) { hold_a_lock_beside_another_caller(true); }

TEST_IN(SINGLE_THREADED, a_callers_lock_across_a_join_is_reported) { hold_a_lock_beside_another_caller(false); }

static void join_main_thread_work(void *arg) { EXPECT_OK(ts_join(ts_launch(idle_task, arg, &on_main))); }

TEST(awaited_work_for_a_main_thread_that_stays_away_is_reported)
{
    outside_thread game;
    watch();
    thread_start(&game, join_main_thread_work, NULL);
    block_until_reported();
    ts_pump();
    thread_join(&game);
    expect_reports(1);
    EXPECT_SAYS("is queued for the main thread");
    EXPECT_SAYS("the main thread is outside ts");
}

/* ---- What is not reported ---- */

DUAL_TEST_IN(SINGLE_THREADED, a_spin_that_keeps_nothing_out_is_not_reported)
{
    ts_guarded *object = int_create(NULL, 0);
    watch();
    spin_for_windows(3);
    for (const uint64_t end = ts_now() + 3 * WINDOW; ts_now() < end; ts_guard_end()) {
        EXPECT(ts_guard_read(object));
        ts_yield();
    }
    expect_reports(0);
    ts_guarded_destroy(object);
}

static void work_and_yield(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot, (void)arg;
    for (const uint64_t until = ts_now() + 3 * WINDOW; ts_now() < until; ts_yield()) {
        work_a_little();
    }
}

static void yield_once(size_t begin, size_t end, unsigned slot, void *token)
{
    (void)begin, (void)end, (void)slot;
    ts_yield();
    if (ts_now() - start > 6 * WINDOW) {
        ts_token_cancel(token);
    }
}

TEST_IN(SINGLE_THREADED, a_long_chunk_that_yields_and_many_that_yield_once_are_not_reported)
{
    ts_token *token = ts_token_create();
    watch();
    EXPECT_OK(ts_parallel_for(1, work_and_yield, NULL, NULL));
    const ts_parallel_options options = {.balance = TS_BALANCE_SINGLE, .token = token};
    EXPECT_STATUS(ts_parallel_for(PTRDIFF_MAX, yield_once, token, &options), TS_CANCELLED);
    expect_reports(0);
    ts_token_release(token);
}

/* A few microseconds, or more where everything is slow. */
static void work_on_an_item(void)
{
    const uint64_t end = ts_now() + 5000;
    for (int steps_taken = 0; ts_now() < end || steps_taken < 150;) {
        steps_taken++;
    }
}

static void yield_after_each_item(void *arg)
{
    (void)arg;
    for (const uint64_t end = ts_now() + 3 * WINDOW; ts_now() < end; ts_yield()) {
        work_on_an_item();
    }
}

TEST(work_that_yields_after_each_small_item_is_not_reported)
{
    watch();
    ts_task *task = ts_launch(yield_after_each_item, NULL, &on_main);
    ts_pump();
    EXPECT_OK(ts_join(task));
    expect_reports(0);
}

TASK_TEST_IN(SINGLE_THREADED, work_that_polls_several_times_between_its_steps_is_not_reported)
{
    watch();
    ts_task *task = ts_launch(idle_task, NULL, NULL);
    while (ts_now() - start < 3 * WINDOW) {
        for (int i = 0; i < 4; i++) {
            EXPECT_STATUS(ts_poll(task), TS_PENDING);
        }
        work_a_little();
    }
    EXPECT_OK(ts_join(task));
    expect_reports(0);
}

static void sleep_in_last_item(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)end, (void)slot, (void)arg;
    for (const uint64_t until = ts_now() + 3 * WINDOW; begin == 1 && ts_now() < until;) {
        EXPECT_OK(ts_sleep(TS_MILLISECONDS(1), NULL));
    }
}

TEST_IN(SINGLE_THREADED, a_chunk_that_polls_once_every_item_has_started_is_not_reported)
{
    watch();
    EXPECT_OK(ts_parallel_for(2, sleep_in_last_item, NULL, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}));
    expect_reports(0);
}

static void yield_each_frame(void *gate)
{
    while (ts_gate_next(gate) == TS_OK) {
        ts_yield();
        ts_yield();
        ts_yield();
    }
}

TEST_IN(SINGLE_THREADED, a_body_that_yields_in_each_of_many_pumps_is_not_reported)
{
    ts_gate *gate = ts_gate_create(NULL);
    watch();
    EXPECT_OK(ts_detach(ts_launch(yield_each_frame, gate, &on_main)));
    while (ts_now() - start < 3 * WINDOW) {
        ts_gate_open(gate);
        ts_pump();
    }
    ts_scheduler_destroy();
    expect_reports(0);
    ts_gate_destroy(gate);
}

#endif
