/* The end of a blocking scope never waits, so the body may go on without a seat. */
#include "support/test.h"

/* ---- With a lock held ---- */

static void end_scopes_while_rivals_have_every_seat(void *arg)
{
    const unsigned depth = *(const unsigned *)arg;
    user_lock lock = {0};
    ts_group *rivals = ts_group_create(NULL);
    for (unsigned i = 0; i < depth; i++) {
        EXPECT(ts_blocking_begin());
    }
    EXPECT(user_lock_acquire(&lock));
    for (unsigned i = 0; i < ts_worker_count(); i++) {
        EXPECT_OK(ts_group_launch(rivals, lock_task, &lock, NULL));
    }
    user_lock_await_requests(&lock, 1 + ts_worker_count());
    for (unsigned i = 0; i < depth; i++) {
        ts_blocking_end();
    }
    EXPECT(ts_blocking_begin()); /* and one that begins with no seat to lend */
    ts_blocking_end();
    user_lock_release(&lock);
    ts_group_destroy(rivals);
}

TEST_IN(THREADED, a_scope_ends_with_a_lock_that_the_standbys_body_wants)
{
    ASSERT_OK(ts_join(launch_on_worker(0, end_scopes_while_rivals_have_every_seat, &(unsigned){1})));
}

TEST_IN(THREADED, nested_scopes_end_with_a_lock_that_the_standbys_body_wants)
{
    ASSERT_OK(ts_join(launch_on_worker(0, end_scopes_while_rivals_have_every_seat, &(unsigned){3})));
}

typedef struct crowd {
    user_lock lock;
    counter refused;
    unsigned served; /* under the lock */
} crowd;

static void lock_in_scope(size_t index, void *arg)
{
    (void)index;
    crowd *self = arg;
    counter_add(&self->refused, !ts_blocking_begin());
    const bool is_locked = user_lock_acquire(&self->lock);
    ts_blocking_end();
    if (is_locked) {
        self->served++;
        user_lock_release(&self->lock);
    }
}

TEST_IN(TWO_WORKERS, more_scopes_than_standbys_can_queue_for_one_lock)
{
    enum { SCOPES = TS_MAX_STANDBY_THREADS + 20 };
    crowd self = {0};
    EXPECT(user_lock_acquire(&self.lock));
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(group, SCOPES, lock_in_scope, &self, NULL));
    counter_wait(&self.refused, 1);
    user_lock_release(&self.lock);
    ASSERT_OK(ts_group_wait(group));
    ts_group_destroy(group);
    ck_assert_uint_eq(self.served, SCOPES);
}

static void open_and_close_scope(void *arg)
{
    EXPECT(ts_blocking_begin());
    count_task(arg);
    ts_blocking_end();
}

static void nest_in_refused_scope(void *steps)
{
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch(group, open_and_close_scope, steps, NULL));
    EXPECT(!ts_blocking_begin());
    counter_meet(steps, 2);
    EXPECT_OK(ts_group_wait(group));
    open_and_close_scope(steps);
    ts_blocking_end();
    EXPECT_EQ(ts_worker_index(), 0);
    ts_group_destroy(group);
}

/* Until the sleepers end, they have every stack that a standby could use. */
TEST_IN(ONE_WORKER, a_scope_inside_a_refused_scope_can_have_a_standby)
{
    sleeper hoarders[3];
    ts_scheduler_config config = test_config();
    config.max_stacks = 1 + COUNT_OF(hoarders);
    test_restart(&config);
    for (size_t i = 0; i < COUNT_OF(hoarders); i++) {
        sleeper_start(&hoarders[i], &(ts_task_options){.affinity = TS_AFFINITY_MAIN});
    }
    counter steps = {0};
    ts_task *task = launch_on_worker(0, nest_in_refused_scope, &steps);
    counter_wait(&steps, 1);
    for (size_t i = 0; i < COUNT_OF(hoarders); i++) {
        EXPECT(!sleeper_finish(&hoarders[i]));
    }
    counter_add(&steps, 1);
    ASSERT_OK(ts_join(task));
    ck_assert_uint_eq(counter_get(&steps), 4);
}

/* ---- Going on without the one seat ---- */

enum { MEMBERS = 16 };

typedef struct lost_seat {
    ts_task *occupant;
    counter occupied;
    counter scope_ended;
    counter users; /* of worker index 0 */
    counter started;
    counter ended;
} lost_seat;

static void claim_index(lost_seat *self)
{
    EXPECT_EQ(ts_worker_index(), 0);
    EXPECT_EQ(counter_add(&self->users, 1), 1);
}

static void release_index(lost_seat *self) { counter_add(&self->users, 0U - 1); }

static void occupy_seat(void *arg)
{
    lost_seat *self = arg;
    claim_index(self);
    counter_add(&self->occupied, 1);
    counter_wait(&self->scope_ended, 1);
    for (int i = 0; i < 10; i++) {
        tsi_os_yield(); /* a chance for the other to take the index too soon */
    }
    release_index(self);
}

static void lose_seat(lost_seat *self)
{
    self->occupant = ts_launch(occupy_seat, self, &(ts_task_options){.priority = TS_PRIORITY_HIGH});
    EXPECT(ts_blocking_begin());
    counter_wait(&self->occupied, 1);
    ts_blocking_end();
    counter_add(&self->scope_ended, 1);
}

static void ask_for_index_after_scope(void *arg)
{
    lose_seat(arg);
    claim_index(arg);
    release_index(arg);
}

TEST_IN(ONE_WORKER, the_worker_index_is_valid_and_exclusive_after_a_scope)
{
    for (int round = 0; round < 10; round++) {
        lost_seat self = {0};
        ASSERT_OK(ts_join(launch_on_worker(0, ask_for_index_after_scope, &self)));
        ASSERT_OK(ts_join(self.occupant));
    }
}

static void member(void *arg)
{
    lost_seat *self = arg;
    if (counter_add(&self->started, 1) == 1) {
        lose_seat(self);
    } else {
        claim_index(self);
        release_index(self);
    }
    counter_add(&self->ended, 1);
}

static void bulk_member(size_t index, void *arg)
{
    (void)index;
    member(arg);
}

static void wait_for_members(void *arg)
{
    ts_group *group = ts_group_create(NULL);
    for (int i = 0; i < MEMBERS; i++) {
        EXPECT_OK(ts_group_launch(group, member, arg, NULL));
    }
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

static void wait_for_bulk(void *arg)
{
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, MEMBERS, bulk_member, arg, NULL));
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

static void expect_every_member_runs(ts_task_fn waiter)
{
    lost_seat self = {0};
    ASSERT_OK(ts_join(launch_on_worker(0, waiter, &self)));
    ASSERT_OK(ts_join(self.occupant));
    ck_assert_uint_eq(counter_get(&self.ended), MEMBERS);
}

TEST_IN(ONE_WORKER, a_group_wait_can_lose_its_seat_to_a_members_scope) { expect_every_member_runs(wait_for_members); }
TEST_IN(ONE_WORKER, a_group_wait_can_lose_its_seat_to_a_bulk_members_scope) { expect_every_member_runs(wait_for_bulk); }

TEST_IN(ONE_WORKER, a_bulk_launch_can_lose_its_seat_to_a_members_scope)
{
    lost_seat self = {0};
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(group, MEMBERS, bulk_member, &self, NULL));
    counter_wait(&self.ended, MEMBERS);
    ts_group_destroy(group);
    ASSERT_OK(ts_join(self.occupant));
    ck_assert_uint_eq(counter_get(&self.ended), MEMBERS);
}
