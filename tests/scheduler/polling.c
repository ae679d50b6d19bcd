/* Polling with ts_yield, where the poller and what it polls for have only one thread between them. */
#include "support/patience.h"
#include "support/test.h"

enum { MOST_POLLS = 1000 };

static const ts_task_options on_main = {.affinity = TS_AFFINITY_MAIN};

static void poll_until(const counter *count, unsigned target)
{
    for (unsigned polls = 0; polls < MOST_POLLS && counter_get(count) < target; polls++) {
        ts_yield();
    }
    EXPECT(counter_get(count) >= target);
}

/* Such work has no thread but the test's own. */
static const ts_task_options *on_this_thread(void) { return test_config().single_threaded ? NULL : &on_main; }

static void poll_for_a_child(void *runs)
{
    EXPECT_OK(ts_detach(ts_launch(count_task, runs, NULL)));
    poll_until(runs, 1);
}

TEST_IN(SINGLE_THREADED, main_thread_work_that_yields_lets_the_pools_work_run)
{
    counter runs = {0};
    ASSERT_OK(ts_join(ts_launch(poll_for_a_child, &runs, &on_main)));
    ts_scheduler_destroy();
}

/* ---- A body polls for the code that waits outside ---- */

typedef struct handshake {
    ts_signal *started;
    counter has_started;
    counter answered;
} handshake;

static void signal_then_poll(void *arg)
{
    handshake *self = arg;
    ts_signal_trigger(self->started);
    poll_until(&self->answered, 1);
}

static void shake_hands(const ts_task_options *options)
{
    handshake self = {.started = ts_signal_create(NULL)};
    ts_task *task = ts_launch(signal_then_poll, &self, options);
    EXPECT_OK(ts_signal_wait(self.started));
    counter_add(&self.answered, 1);
    EXPECT_OK(ts_join(task));
    ts_signal_release(self.started);
}

TEST_IN(SINGLE_THREADED, a_task_that_yields_lets_its_threads_wait_return) { shake_hands(NULL); }

TEST(main_thread_work_that_yields_lets_its_threads_wait_return) { shake_hands(&on_main); }

static void poll_for_seconds(void *answered)
{
    for (const uint64_t end = ts_now() + TS_SECONDS(10); ts_now() < end && !counter_get(answered);) {
        ts_yield();
    }
}

TEST(a_wait_times_out_while_its_task_polls)
{
    counter answered = {0};
    ts_task *task = ts_launch(poll_for_seconds, &answered, on_this_thread());
    EXPECT_STATUS(ts_await_for(task, &(ts_wait_options){.timeout_ns = TS_MILLISECONDS(1)}), TS_TIMED_OUT);
    EXPECT_STATUS(ts_await_for(task, &(ts_wait_options){.timeout_ns = TS_MILLISECONDS(1)}), TS_TIMED_OUT);
    counter_add(&answered, 1);
    EXPECT_OK(ts_join(task));
}

typedef struct polling_loop {
    handshake handshake;
    const void *caller;
    counter helped;
} polling_loop;

static void poll_on_a_worker(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    polling_loop *self = arg;
    if (thread_id() == self->caller) {
        EXPECT(counter_reaches(&self->helped, 1));
    } else if (counter_add(&self->helped, 1) == 1) {
        ts_signal_trigger(self->handshake.started);
        poll_for_seconds(&self->handshake.answered);
        EXPECT_EQ(counter_get(&self->handshake.answered), 1);
    }
}

static void run_polling_loop(void *arg)
{
    EXPECT_OK(ts_parallel_for(2, poll_on_a_worker, arg, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}));
}

TEST_IN(PARALLEL, a_chunk_that_yields_lets_the_wait_of_its_callers_thread_return)
{
    polling_loop self = {.handshake.started = ts_signal_create(NULL), .caller = thread_id()};
    ts_task *task = ts_launch(run_polling_loop, &self, &on_main);
    EXPECT_OK(ts_signal_wait(self.handshake.started));
    counter_add(&self.handshake.answered, 1);
    EXPECT_OK(ts_join(task));
    ts_signal_release(self.handshake.started);
}

/* ---- Accesses that follow one another for as long as the code outside lets them ---- */

typedef struct relay {
    ts_guarded *object;
    uint64_t deadline;
    bool is_stopped;
    bool ran_out;
} relay;

static void submit_next(void *const objects[], void *arg)
{
    (void)objects;
    relay *self = arg;
    self->ran_out = ts_now() > self->deadline;
    if (!self->is_stopped && !self->ran_out) {
        EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(self->object)), submit_next, self, NULL)));
    }
}

TEST_IN(SINGLE_THREADED, yields_and_sleeps_outside_any_task_end_beside_a_chain_of_accesses)
{
    relay self = {.object = int_create("relay", 0), .deadline = ts_now() + TS_SECONDS(10)};
    submit_next(NULL, &self);
    for (int i = 0; i < 10; i++) {
        ts_yield();
    }
    EXPECT(!self.ran_out);
    EXPECT_OK(ts_sleep(TS_MICROSECONDS(100), NULL));
    EXPECT(!self.ran_out);
    self.is_stopped = true;
    ts_pump();
    ts_guarded_destroy(self.object);
}

/* ---- Code outside any task polls ---- */

TEST(a_yield_outside_any_task_runs_work_that_has_no_other_thread)
{
    counter runs = {0};
    ASSERT_OK(ts_detach(ts_launch(count_task, &runs, on_this_thread())));
    ASSERT_OK(ts_detach(ts_launch(count_task, &runs, &on_main)));
    poll_until(&runs, 2);
    ts_scheduler_destroy();
}

enum { TURNS = 100 };

static void take_even_turns(void *turn)
{
    for (unsigned i = 2; i <= TURNS; i += 2) {
        poll_until(turn, i - 1);
        counter_add(turn, 1);
    }
}

static void take_turns(const ts_task_options *options)
{
    counter turn = {0};
    ts_task *task = ts_launch(take_even_turns, &turn, options);
    for (unsigned i = 1; i < TURNS; i += 2) {
        counter_add(&turn, 1);
        poll_until(&turn, i + 1);
    }
    EXPECT_OK(ts_join(task));
}

TEST_IN(SINGLE_THREADED, a_task_and_its_caller_can_poll_for_each_other) { take_turns(NULL); }

TEST(main_thread_work_and_its_caller_can_poll_for_each_other) { take_turns(&on_main); }

TEST(a_yield_outside_any_task_reaches_low_work_behind_a_body_that_polls)
{
    counter runs = {0};
    ts_task_options options = {.affinity = test_config().single_threaded ? TS_AFFINITY_ANY : TS_AFFINITY_MAIN,
                               .priority = TS_PRIORITY_HIGH};
    ts_task *poller = ts_launch(poll_for_seconds, &runs, &options);
    options.priority = TS_PRIORITY_LOW;
    ts_task *low = ts_launch(count_task, &runs, &options);
    poll_for_seconds(&runs);
    EXPECT_EQ(counter_get(&runs), 1);
    EXPECT_OK(ts_join(poller));
    EXPECT_OK(ts_join(low));
}

static void wait_then_count(void *arg)
{
    handshake *self = arg;
    EXPECT_OK(ts_signal_wait(self->started));
    counter_add(&self->answered, 1);
}

static void signal_then_poll_for_seconds(void *arg)
{
    handshake *self = arg;
    ts_signal_trigger(self->started);
    counter_add(&self->has_started, 1);
    poll_for_seconds(&self->answered);
}

static void join_a_poller(void *arg) { EXPECT_OK(ts_join(ts_launch(signal_then_poll_for_seconds, arg, NULL))); }

TEST_IN(SINGLE_THREADED, a_yield_gets_the_seat_from_another_caller_for_a_pinned_body)
{
    enum { MOST_YIELDS = 2000 };
    handshake self = {.started = ts_signal_create(NULL)};
    ts_task *pinned = launch_until_suspended(wait_then_count, &self, &(ts_task_options){.pinned = true});
    outside_thread other;
    thread_start(&other, join_a_poller, &self);
    counter_block(&self.has_started, 1);
    for (unsigned yields = 0; yields < MOST_YIELDS && !counter_get(&self.answered); yields++) {
        work_for_us(500);
        ts_yield();
    }
    EXPECT_EQ(counter_get(&self.answered), 1);
    EXPECT_OK(ts_join(pinned));
    thread_join(&other);
    ts_signal_release(self.started);
}

TEST_IN(SINGLE_THREADED, a_poll_returns_beside_bodies_that_spin)
{
    counter answered = {0};
    ts_task *spinners[] = {ts_launch(poll_for_seconds, &answered, NULL),
                           ts_launch(poll_for_seconds, &answered, &on_main)};
    ts_task *quick = ts_launch(idle_task, NULL, NULL);
    unsigned polls = 0;
    while (polls < 100 && ts_poll(quick) == TS_PENDING) {
        polls++;
    }
    EXPECT(polls < 100);
    EXPECT_STATUS(ts_poll(spinners[0]), TS_PENDING);
    EXPECT_STATUS(ts_poll(spinners[1]), TS_PENDING);
    counter_add(&answered, 1);
    EXPECT_OK(ts_poll(spinners[0]));
    EXPECT_OK(ts_join(spinners[0]));
    EXPECT_OK(ts_join(spinners[1]));
    ts_task_release(quick);
}

static void yield_often(void *arg)
{
    (void)arg;
    for (int i = 0; i < 5000; i++) {
        ts_yield();
    }
}

TEST_IN(SINGLE_THREADED, a_pump_finishes_work_that_a_poll_leaves_yielding)
{
    ts_task *task = ts_launch(yield_often, NULL, NULL);
    EXPECT_STATUS(ts_poll(task), TS_PENDING);
    ts_pump();
    EXPECT_OK(ts_poll(task));
    ts_task_release(task);
}

TEST(a_yield_outside_any_task_does_nothing_under_a_guard)
{
    ts_guarded *object = int_create("object", 0);
    EXPECT(ts_guard_write(object) != NULL);
    ASSERT_OK(ts_detach(ts_launch(note_task, LETTER('a'), on_this_thread())));
    ts_yield();
    EXPECT_TEXT(notes(), "");
    ts_guard_end();
    ts_guarded_destroy(object);
}

TEST_IN(NO_SCHEDULER, a_yield_needs_no_scheduler)
{
    thread_set_errno(7);
    ts_yield();
    EXPECT_EQ(thread_errno(), 7);
}
