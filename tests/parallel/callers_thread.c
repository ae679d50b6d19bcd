/* A blocking loop keeps its caller's thread to itself. */
#include "support/test.h"

/* ---- Every form of loop, from every kind of caller ---- */

/* A loop whose first two chunks meet. One that is not on the caller's thread then calls `elsewhere`. */
typedef struct scene {
    void (*loop)(struct scene *self);
    void (*elsewhere)(struct scene *self);
    const void *caller;
    counter arrived;
    counter arrived_elsewhere;
    counter is_over;
    sleeper suspended; /* on the caller's thread */
    ts_group *strangers;
    counter strangers_run;
} scene;

static void step(void *arg)
{
    scene *self = arg;
    counter_meet(&self->arrived, 2);
    if (thread_id() != self->caller && counter_add(&self->arrived_elsewhere, 1) == 1) {
        self->elsewhere(self);
    }
}

static void step_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    step(arg);
}

static void step_fold(size_t begin, size_t end, void *partial, void *arg)
{
    (void)begin, (void)end, (void)partial;
    step(arg);
}

static void step_gather(size_t begin, size_t end, ts_outbox *outbox, void *arg)
{
    (void)begin, (void)end, (void)outbox;
    step(arg);
}

static void step_band(ts_indices items, unsigned round, unsigned slot, void *arg)
{
    (void)items, (void)round, (void)slot;
    step(arg);
}

static void combine_nothing(void *into, const void *from, void *arg) { (void)into, (void)from, (void)arg; }
static void apply_nothing(ts_indices targets, const void *messages, void *arg)
{
    (void)targets, (void)messages, (void)arg;
}

static void merge_nothing(void *into, const void *from, size_t count, void *arg)
{
    (void)into, (void)from, (void)count, (void)arg;
}

static void plain_loop(scene *self) { EXPECT_OK(ts_parallel_for(2, step_range, self, NULL)); }

static void inner_loop(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    plain_loop(arg);
}

static void nested_loop(scene *self) { EXPECT_OK(ts_parallel_for(1, inner_loop, self, NULL)); }
static void invoke(scene *self) { EXPECT_OK(ts_parallel_invoke((ts_branch[]){{step, self}, {step, self}}, 2, NULL)); }

static void reduce(scene *self)
{
    int value = 0;
    EXPECT_OK(ts_parallel_reduce(2, step_fold, combine_nothing, &value, sizeof value, self, NULL));
}

static void accumulate(scene *self)
{
    int total = 0;
    ts_accumulator *accumulator = ts_accumulator_create(sizeof total, merge_nothing, NULL);
    EXPECT_OK(ts_parallel_accumulate(accumulator, 2, step_fold, &total, 1, self, NULL));
    ts_accumulator_destroy(accumulator);
}

static void gather(scene *self)
{
    EXPECT_OK(ts_parallel_gather_apply(2, step_gather, 1, apply_nothing, 1, self, NULL));
}

/* With a second round, the caller waits between two stages as well as at the end. */
static void coloured_loop(scene *self)
{
    ts_colouring *colouring = ts_colouring_create(2, 2, NULL);
    for (uint32_t item = 0; item < 2; item++) {
        EXPECT_OK(ts_colouring_add(colouring, item, &item, 1));
    }
    EXPECT_OK(ts_parallel_for_coloured(colouring, 2, step_band, self, NULL));
    ts_colouring_destroy(colouring);
}

static void call_loop(void *arg)
{
    scene *self = arg;
    self->caller = thread_id();
    EXPECT(self->suspended.started_on == self->caller);
    self->loop(self);
    counter_add(&self->is_over, 1);
}

typedef enum caller_kind { WORKER_BODY, MAIN_THREAD, MAIN_THREAD_BODY } caller_kind;

static void play_every_form(caller_kind caller, void (*elsewhere)(scene *self))
{
    static void (*const forms[])(scene *) = {plain_loop, nested_loop, invoke,       reduce,
                                             accumulate, gather,      coloured_loop};
    const ts_task_options there = {.affinity = caller == WORKER_BODY ? TS_AFFINITY_WORKER : TS_AFFINITY_MAIN};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        scene self = {.loop = forms[i], .elsewhere = elsewhere, .strangers = ts_group_create(NULL)};
        sleeper_start(&self.suspended, &there);
        if (caller == MAIN_THREAD) {
            call_loop(&self);
        } else {
            ASSERT_OK(ts_join(ts_launch(call_loop, &self, &there)));
        }
        EXPECT(counter_get(&self.arrived_elsewhere) > 0);
        EXPECT(!sleeper_finish(&self.suspended));
        ts_group_destroy(self.strangers);
    }
}

static void stranger(void *arg)
{
    scene *self = arg;
    EXPECT(thread_id() != self->caller || counter_get(&self->is_over));
    counter_add(&self->strangers_run, 1);
}

/* With two workers this chunk has one seat, so the strangers can only have the caller's. */
static void tempt_caller(scene *self)
{
    ts_signal_trigger(self->suspended.wake);
    EXPECT_OK(ts_group_launch(self->strangers, stranger, self, &(ts_task_options){.affinity = TS_AFFINITY_MAIN}));
    for (unsigned i = 0; i < 3; i++) {
        const ts_task_options options = {.priority = (ts_priority)(TS_PRIORITY_HIGH + i)};
        EXPECT_OK(ts_group_launch(self->strangers, stranger, self, &options));
    }
    counter_wait(&self->strangers_run, 3);
    EXPECT_EQ(counter_get(&self->suspended.resumed), 0);
}

TEST_IN(PARALLEL, a_loop_in_a_body_lends_its_seat_and_not_its_thread) { play_every_form(WORKER_BODY, tempt_caller); }
TEST_IN(PARALLEL, a_loop_on_the_main_thread_lends_its_seat_and_not_its_thread)
{
    play_every_form(MAIN_THREAD, tempt_caller);
}
TEST_IN(PARALLEL, a_loop_in_main_thread_work_lets_no_other_in) { play_every_form(MAIN_THREAD_BODY, tempt_caller); }

static void await_suspended_body(scene *self)
{
    ts_signal_trigger(self->suspended.wake);
    EXPECT_OK(ts_await(self->suspended.task));
}

TEST_IN(PARALLEL, a_chunk_can_wait_for_a_body_that_is_suspended_on_the_callers_worker)
{
    play_every_form(WORKER_BODY, await_suspended_body);
}

TEST_IN(PARALLEL, a_chunk_can_wait_for_a_body_that_is_suspended_on_the_calling_main_thread)
{
    play_every_form(MAIN_THREAD, await_suspended_body);
    play_every_form(MAIN_THREAD_BODY, await_suspended_body);
}

/* ---- Locks ---- */

static const ts_task_options urgently = {.priority = TS_PRIORITY_HIGH};
static const ts_parallel_options one_by_one = {.balance = TS_BALANCE_SINGLE};
static const ts_parallel_options alone = {.balance = TS_BALANCE_SINGLE, .max_workers = 1};

typedef struct contest {
    user_lock lock;
    ts_group *rivals;
    counter items;
} contest;

static void loop_under_lock(void *arg)
{
    contest *self = arg;
    if (user_lock_acquire(&self->lock)) {
        EXPECT_OK(ts_parallel_for(16, count_range, &self->items, &one_by_one));
        user_lock_release(&self->lock);
    }
}

DUAL_TEST(tasks_of_any_priority_can_hold_one_lock_across_their_loops)
{
    enum { ROUNDS = 20, TASKS = 6 };
    contest self = {.rivals = ts_group_create(NULL)};
    for (int round = 0; round < ROUNDS; round++) {
        for (unsigned i = 0; i < TASKS; i++) {
            const ts_task_options options = {.priority = (ts_priority)(TS_PRIORITY_LOW - i % 3)};
            EXPECT_OK(ts_group_launch(self.rivals, loop_under_lock, &self, &options));
        }
        EXPECT_OK(ts_group_wait(self.rivals));
    }
    ts_group_destroy(self.rivals);
    EXPECT_EQ(counter_get(&self.items), ROUNDS * TASKS * 16);
}

/* The last rival gets the loop's own seat, between the first two chunks. */
static void fill_seats_with_rivals(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)end, (void)slot;
    contest *self = arg;
    for (unsigned i = 0; begin == 0 && i < ts_worker_count(); i++) {
        EXPECT_OK(ts_group_launch(self->rivals, lock_task, &self->lock, &urgently));
    }
    user_lock_await_requests(&self->lock, ts_worker_count() + (begin > 0));
    counter_add(&self->items, 1);
}

static void lose_seat_under_lock(void *arg)
{
    contest *self = arg;
    EXPECT(user_lock_acquire(&self->lock));
    EXPECT_OK(ts_parallel_for(4, fill_seats_with_rivals, self, &alone));
    EXPECT_OK(ts_parallel_for(16, count_range, &self->items, &one_by_one));
    user_lock_release(&self->lock);
}

TEST_IN(THREADED, a_loop_ends_though_it_gave_its_seat_to_a_task_that_wants_its_lock)
{
    contest self = {.rivals = ts_group_create(NULL)};
    ASSERT_OK(ts_join(launch_on_worker(0, lose_seat_under_lock, &self)));
    ts_group_destroy(self.rivals);
    ck_assert_uint_eq(counter_get(&self.items), 4 + 16);
}

TEST_IN(THREADED, an_outside_loop_ends_though_every_worker_is_blocked_on_its_lock)
{
    contest self = {.rivals = ts_group_create(NULL)};
    EXPECT(user_lock_acquire(&self.lock));
    for (unsigned i = 0; i < ts_worker_count(); i++) {
        ASSERT_OK(ts_group_launch(self.rivals, lock_task, &self.lock, NULL));
    }
    user_lock_await_requests(&self.lock, 1 + ts_worker_count());
    ASSERT_OK(ts_parallel_for(16, count_range, &self.items, &one_by_one));
    user_lock_release(&self.lock);
    ts_group_destroy(self.rivals);
    ck_assert_uint_eq(counter_get(&self.items), 16);
}

/* ---- Giving way ---- */

enum { ITEMS = 100 };

typedef struct interruption {
    const void *caller;
    ts_task *urgent;
    const void *urgent_thread;
    unsigned items_before_urgent;
    counter urgent_ran;
    counter arrived;
    counter items;
    counter visits[ITEMS];
} interruption;

static void interrupt(void *arg)
{
    interruption *self = arg;
    self->urgent_thread = thread_id();
    self->items_before_urgent = counter_get(&self->items);
    counter_add(&self->urgent_ran, 1);
}

static void launch_urgent_first(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)end, (void)slot;
    interruption *self = arg;
    if (begin == 0) {
        self->urgent = ts_launch(interrupt, self, &urgently);
    } else if (!test_config().single_threaded) {
        counter_wait(&self->urgent_ran, 1);
    }
    EXPECT(thread_id() == self->caller);
    counter_add(&self->items, 1);
}

static void run_interrupted_loop(void *arg)
{
    interruption *self = arg;
    self->caller = thread_id();
    EXPECT_OK(ts_parallel_for(ITEMS, launch_urgent_first, self, &one_by_one));
    EXPECT_OK(ts_join(self->urgent));
}

TEST_IN(ONE_WORKER, a_loop_gives_way_to_urgent_work_on_another_thread)
{
    interruption self = {0};
    ASSERT_OK(ts_join(launch_on_worker(0, run_interrupted_loop, &self)));
    ck_assert_ptr_ne(self.urgent_thread, self.caller);
    ck_assert_uint_eq(self.items_before_urgent, 1);
}

DUAL_TEST_IN(SINGLE_THREADED, without_workers_a_loop_does_not_give_way)
{
    interruption self = {0};
    run_interrupted_loop(&self);
    EXPECT_EQ(self.items_before_urgent, ITEMS);
}

/* The caller stays in its first chunk, so only the helper's seat can serve the urgent task. */
static void interrupt_helper(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)end, (void)slot;
    interruption *self = arg;
    if (counter_add(&self->arrived, 1) <= 2) {
        counter_wait(&self->arrived, 2);
        if (thread_id() == self->caller) {
            counter_wait(&self->urgent_ran, 1);
        } else {
            self->urgent = ts_launch(interrupt, self, &urgently);
        }
    }
    counter_add(&self->visits[begin], 1);
    counter_add(&self->items, 1);
}

static void run_loop_with_helper(void *arg)
{
    interruption *self = arg;
    self->caller = thread_id();
    EXPECT_OK(ts_parallel_for(ITEMS, interrupt_helper, self, &one_by_one));
    EXPECT_OK(ts_join(self->urgent));
}

TEST_IN(TWO_WORKERS, a_helper_leaves_for_urgent_work_and_the_range_is_covered_once)
{
    interruption self = {0};
    ASSERT_OK(ts_join(launch_on_worker(0, run_loop_with_helper, &self)));
    ck_assert_uint_eq(self.items_before_urgent, 1);
    for (size_t i = 0; i < ITEMS; i++) {
        ck_assert_uint_eq(counter_get(&self.visits[i]), 1);
    }
}
