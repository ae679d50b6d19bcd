/* Code that runs without a seat, or lends its own: it must not come to wait for a holder that wants its lock. */
#include "support/patience.h"
#include "support/test.h"

static void expect_index(size_t begin, size_t end, unsigned slot, void *items)
{
    EXPECT(ts_worker_index() >= 0 && (unsigned)ts_worker_index() < ts_worker_count());
    count_range(begin, end, slot, items);
}

TEST_IN(THREADED, a_loop_has_an_index_although_every_worker_wants_its_callers_lock)
{
    user_lock lock = {0};
    counter items = {0};
    EXPECT(user_lock_acquire(&lock));
    for (unsigned i = 0; i < ts_worker_count(); i++) {
        EXPECT_OK(ts_detach(ts_launch(lock_task, &lock, NULL)));
    }
    user_lock_await_requests(&lock, 1 + ts_worker_count());
    EXPECT_OK(ts_parallel_for(8, expect_index, &items, NULL));
    user_lock_release(&lock);
    ts_scheduler_destroy();
    EXPECT_EQ(counter_get(&items), 8);
}

static void add_one(void *value, void *payload)
{
    (void)payload;
    ++*(int *)value;
}

static void stage_under_lock(void *recorder)
{
    user_lock lock = {0};
    EXPECT(ts_blocking_begin() && user_lock_acquire(&lock));
    ts_task *rival = ts_launch(lock_task, &lock, NULL);
    user_lock_await_requests(&lock, 2);
    ts_blocking_end();
    EXPECT_OK(ts_stage(recorder, add_one, NULL, 0, NULL));
    EXPECT_EQ(ts_worker_index(), 0);
    user_lock_release(&lock);
    EXPECT_OK(ts_join(rival));
}

TEST_IN(ONE_WORKER, a_body_stages_and_has_an_index_while_its_standby_wants_its_lock)
{
    ts_guarded *object = int_create("object", 0);
    ts_deferred *deferred = ts_deferred_create(object, NULL);
    ts_recorder *recorder = ts_deferred_create_recorder(deferred, &(ts_recorder_options){.parallel = true});
    EXPECT_OK(ts_join(launch_on_worker(0, stage_under_lock, recorder)));
    EXPECT_OK(ts_deferred_commit(deferred, NULL));
    EXPECT_EQ(int_read(object), 1);
    ts_recorder_destroy(recorder);
    ts_deferred_destroy(deferred);
    ts_guarded_destroy(object);
}

/* ---- Work that runs on top of its joiner ---- */

static void launch_rival_from_first(size_t index, void *lock)
{
    if (index == 0) {
        EXPECT_OK(ts_detach(ts_launch(lock_task, lock, &(ts_task_options){.priority = TS_PRIORITY_HIGH})));
    } else {
        user_lock_await_requests(lock, 2);
    }
}

static void launch_rival_from_first_chunk(size_t begin, size_t end, unsigned slot, void *lock)
{
    (void)end, (void)slot;
    launch_rival_from_first(begin, lock);
}

static void wait_for_bulk_under_lock(void *lock)
{
    ts_group *group = ts_group_create(NULL);
    EXPECT(user_lock_acquire(lock));
    EXPECT_OK(ts_group_launch_bulk(group, 4, launch_rival_from_first, lock, NULL));
    ts_group_destroy(group);
    user_lock_release(lock);
}

static void join_async_loop_under_lock(void *lock)
{
    const ts_parallel_options options = {.balance = TS_BALANCE_SINGLE};
    EXPECT(user_lock_acquire(lock));
    EXPECT_OK(ts_join(ts_parallel_for_async(4, launch_rival_from_first_chunk, lock, &options)));
    user_lock_release(lock);
}

static void run_with_lock(ts_task_fn fn)
{
    user_lock lock = {0};
    EXPECT_OK(ts_join(launch_on_worker(0, fn, &lock)));
    ts_scheduler_destroy();
    EXPECT_EQ(counter_get(&lock.served), 2);
}

TEST_IN(ONE_WORKER, a_bulk_launch_on_its_joiner_gives_way_on_another_thread)
{
    run_with_lock(wait_for_bulk_under_lock);
}
TEST_IN(ONE_WORKER, an_async_loop_on_its_joiner_gives_way_on_another_thread)
{
    run_with_lock(join_async_loop_under_lock);
}

/* ---- A loop's caller ---- */

typedef struct pair_of_chunks {
    const void *caller;
    counter met;
    sleeper neighbour;
} pair_of_chunks;

static void spin_for_callers_neighbour(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    pair_of_chunks *self = arg;
    counter_meet(&self->met, 2);
    if (thread_id() != self->caller) {
        ts_signal_trigger(self->neighbour.wake);
        while (!counter_get(&self->neighbour.resumed)) {
            ts_yield();
        }
    }
}

static void loop_with_a_spinner(void *arg)
{
    ((pair_of_chunks *)arg)->caller = thread_id();
    EXPECT_OK(ts_parallel_for(2, spin_for_callers_neighbour, arg, NULL));
}

TEST_IN(PARALLEL, a_chunk_may_spin_with_yield_for_a_body_of_the_callers_thread)
{
    static const ts_affinity affinities[] = {TS_AFFINITY_WORKER, TS_AFFINITY_MAIN};
    for (size_t i = 0; i < COUNT_OF(affinities); i++) {
        const ts_task_options options = {.affinity = affinities[i]};
        pair_of_chunks self = {0};
        sleeper_start(&self.neighbour, &options);
        EXPECT_OK(ts_join(ts_launch(loop_with_a_spinner, &self, &options)));
        EXPECT(!sleeper_finish(&self.neighbour));
    }
}

/* ---- Standbys ---- */

enum { POLLERS = 2, MOST_POLLS = 20000 };

typedef struct pollers {
    counter arrived;
    counter children_run;
    counter ended;
} pollers;

static void poll_for(const counter *count)
{
    for (unsigned polls = 0; polls < MOST_POLLS && counter_get(count) < POLLERS; polls++) {
        work_for_us(10);
        ts_yield();
    }
    EXPECT_EQ(counter_get(count), POLLERS);
}

static void poll_for_children(void *arg)
{
    pollers *self = arg;
    if (counter_add(&self->arrived, 1) < POLLERS) {
        EXPECT_OK(ts_detach(ts_launch(poll_for_children, self, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
    }
    poll_for(&self->arrived);
    EXPECT_OK(ts_detach(ts_launch(count_task, &self->children_run, NULL)));
    poll_for(&self->children_run);
    counter_add(&self->ended, 1);
}

/* The sleeper sends the low pollers to a standby, whose mailbox is then never empty. */
TEST_IN(ONE_WORKER, a_standby_with_endless_mail_lets_the_pools_work_run)
{
    sleeper body;
    pollers self = {0};
    sleeper_start(&body, NULL);
    EXPECT_OK(ts_detach(ts_launch(poll_for_children, &self, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
    counter_wait(&self.ended, POLLERS);
    counter_wait(&self.children_run, POLLERS);
    EXPECT(!sleeper_finish(&body));
}

static void count_standby(int worker, void *standbys) { counter_add(standbys, worker < 0); }

TEST_IN(THREADED, low_work_beside_ever_more_suspended_bodies_needs_few_standbys)
{
    enum { PAIRS = 150 };
    counter standbys = {0};
    ts_scheduler_config config = test_config();
    config.on_thread_start = count_standby;
    config.thread_user = &standbys;
    test_restart(&config);
    static sleeper bodies[PAIRS];
    counter runs = {0};
    for (unsigned i = 0; i < PAIRS; i++) {
        sleeper_start(&bodies[i], NULL);
        EXPECT_OK(ts_detach(ts_launch(count_task, &runs, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
        counter_wait(&runs, i + 1);
    }
    EXPECT(counter_get(&standbys) <= 4 * ts_worker_count() + 8);
    for (unsigned i = 0; i < PAIRS; i++) {
        EXPECT(!sleeper_finish(&bodies[i]));
    }
    ts_scheduler_destroy();
}

/* ---- The main thread's two roles ---- */

typedef struct two_roles {
    const void *main_thread;
    counter child_started;
    counter main_blocked;
    counter parent_ended;
    bool played;
} two_roles;

static void run_until_main_blocks(void *arg)
{
    two_roles *self = arg;
    counter_add(&self->child_started, 1);
    counter_wait(&self->main_blocked, 1);
}

static void block_until_parent_ends(void *arg)
{
    two_roles *self = arg;
    EXPECT(ts_blocking_begin());
    counter_add(&self->main_blocked, 1);
    counter_wait(&self->parent_ended, 1);
    ts_blocking_end();
}

/* Overwrites what the caller's last call has left on the stack, and checks that nobody else writes there. */
static TSI_NOINLINE void reuse_stack_until_main_goes_on(two_roles *self)
{
    volatile unsigned char bytes[4096];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = 0xEE;
    }
    counter_add(&self->parent_ended, 1);
    ts_task *on_main = ts_launch(idle_task, NULL, &(ts_task_options){.affinity = TS_AFFINITY_MAIN});
    EXPECT_OK(ts_join(on_main));
    for (size_t i = 0; i < sizeof bytes; i++) {
        EXPECT_EQ(bytes[i], 0xEE);
    }
}

static void join_beside_main_work(void *arg)
{
    two_roles *self = arg;
    self->played = thread_id() == self->main_thread;
    if (self->played) {
        ts_task *child = ts_launch(run_until_main_blocks, self, NULL);
        counter_wait(&self->child_started, 1);
        EXPECT_OK(
            ts_detach(ts_launch(block_until_parent_ends, self, &(ts_task_options){.affinity = TS_AFFINITY_MAIN})));
        EXPECT_OK(ts_join(child));
        EXPECT(thread_id() != self->main_thread);
        reuse_stack_until_main_goes_on(self);
    }
}

TEST_IN(PARALLEL, a_joiner_leaves_the_main_thread_when_main_thread_work_blocks_that)
{
    two_roles self = {.main_thread = thread_id()};
    while (!self.played) { /* a worker may get to the task first */
        ASSERT_OK(ts_join(ts_launch(join_beside_main_work, &self, NULL)));
    }
    ASSERT_OK(ts_sleep(1, NULL));
}

TEST_IN(THREADED, a_main_thread_root_needs_no_worker)
{
    counter runs = {0};
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, count_body, &runs, &(ts_graph_node_options){.affinity = TS_AFFINITY_MAIN});
    ASSERT_OK(ts_graph_compile(graph, NULL));
    workers_hold();
    EXPECT_OK(ts_graph_run(graph, NULL));
    workers_release();
    EXPECT_EQ(counter_get(&runs), 1);
    ts_graph_destroy(graph);
}
