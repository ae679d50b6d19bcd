/* Tasks are held back while many wait for objects, and all of them still start. */
#include "support/patience.h"
#include "support/test.h"

enum { MOST_UNFINISHED = 1000, MOST_OBJECTS = 4, QUEUE_OF_WAITERS = 32 };

typedef struct crowd {
    ts_guarded *objects[MOST_OBJECTS];
    unsigned object_count;
    counter begun;
    counter finished;
    counter too_many; /* tasks that began while MOST_UNFINISHED had not finished */
} crowd;

static crowd crowd_create(unsigned object_count)
{
    crowd self = {.object_count = object_count};
    for (unsigned i = 0; i < object_count; i++) {
        self.objects[i] = int_create("shared", 0);
    }
    return self;
}

/* Returns how many writes the objects had. */
static unsigned crowd_destroy(crowd *self)
{
    unsigned writes = 0;
    for (unsigned i = 0; i < self->object_count; i++) {
        writes += (unsigned)int_read(self->objects[i]);
        ts_guarded_destroy(self->objects[i]);
    }
    return writes;
}

/* The first holder stays until a queue has formed, which later tasks join faster than it moves. */
static void write_slowly(void *const objects[], void *arg)
{
    const crowd *self = arg;
    EXPECT(counter_reaches(&self->begun, QUEUE_OF_WAITERS));
    work_for_us(1);
    increment_body(objects, NULL);
}

/* Tasks beyond the bound do not wait, so that a failure cannot use up the stacks. */
static void contend(void *arg)
{
    crowd *self = arg;
    const unsigned number = counter_add(&self->begun, 1);
    if (number > counter_get(&self->finished) + MOST_UNFINISHED) {
        counter_add(&self->too_many, 1);
    } else {
        ts_guarded *first = self->objects[number % self->object_count];
        ts_guarded *second = self->objects[(number + 1 + number / MOST_OBJECTS % 3) % self->object_count];
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(first), TS_WRITE(second)), write_slowly, self, NULL));
    }
    counter_add(&self->finished, 1);
}

static void contend_in_bulk(size_t index, void *self)
{
    (void)index;
    contend(self);
}

typedef enum launch_form { SINGLY, IN_A_GROUP, IN_BULK } launch_form;

static void launch_crowd(crowd *self, unsigned count, launch_form form, ts_group *group, const ts_task_options *options)
{
    if (form == IN_BULK) {
        EXPECT_OK(ts_group_launch_bulk(group, count, contend_in_bulk, self, options));
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        EXPECT_OK(form == SINGLY ? ts_detach(ts_launch(contend, self, options))
                                 : ts_group_launch(group, contend, self, options));
    }
}

/* ---- The bound ---- */

static void expect_bounded(unsigned object_count, launch_form form)
{
    enum { TASKS = TSI_TSAN ? 10000 : 50000 };
    crowd self = crowd_create(object_count);
    ts_group *group = ts_group_create(NULL);
    workers_hold();
    launch_crowd(&self, TASKS, form, group, NULL);
    workers_release();
    ASSERT_OK(ts_group_wait(group));
    counter_wait(&self.finished, TASKS);
    ck_assert_uint_eq(counter_get(&self.too_many), 0);
    ck_assert_uint_eq(crowd_destroy(&self), TASKS);
    ts_group_destroy(group);
}

TEST_IN(TWO_WORKERS, tasks_on_one_object_do_not_pile_up) { expect_bounded(1, SINGLY); }
TEST_IN(TWO_WORKERS, members_on_one_object_do_not_pile_up) { expect_bounded(1, IN_A_GROUP); }
TEST_IN(TWO_WORKERS, bulk_members_on_one_object_do_not_pile_up) { expect_bounded(1, IN_BULK); }
TEST_IN(TWO_WORKERS, tasks_on_pairs_of_objects_do_not_pile_up) { expect_bounded(MOST_OBJECTS, SINGLY); }
TEST_IN(TWO_WORKERS, members_on_pairs_of_objects_do_not_pile_up) { expect_bounded(MOST_OBJECTS, IN_A_GROUP); }
TEST_IN(TWO_WORKERS, bulk_members_on_pairs_of_objects_do_not_pile_up) { expect_bounded(MOST_OBJECTS, IN_BULK); }

enum { LESSER_CROWD = 10000 };

static void wait_for_low_members(void *self)
{
    ts_group *group = ts_group_create(NULL);
    launch_crowd(self, LESSER_CROWD, IN_BULK, group, &(ts_task_options){.priority = TS_PRIORITY_LOW});
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

static void launch_from_holder(void *const objects[], void *self)
{
    (void)objects;
    launch_crowd(self, LESSER_CROWD, SINGLY, NULL, NULL);
}

static void expect_lesser_crowd_bounded(crowd *self)
{
    counter_wait(&self->finished, LESSER_CROWD);
    ck_assert_uint_eq(counter_get(&self->too_many), 0);
    ck_assert_uint_eq(crowd_destroy(self), LESSER_CROWD);
}

TEST_IN(TWO_WORKERS, members_that_their_waiter_has_raised_do_not_pile_up)
{
    crowd self = crowd_create(1);
    ASSERT_OK(ts_join(ts_launch(wait_for_low_members, &self, &(ts_task_options){.priority = TS_PRIORITY_HIGH})));
    expect_lesser_crowd_bounded(&self);
}

TEST_IN(TWO_WORKERS, tasks_that_a_holder_launches_do_not_pile_up)
{
    crowd self = crowd_create(1);
    ts_guarded *other = int_create("other", 0);
    ASSERT_OK(ts_access(TS_USES(TS_WRITE(other)), launch_from_holder, &self, NULL));
    expect_lesser_crowd_bounded(&self);
    ts_guarded_destroy(other);
}

/* ---- Tasks that wait for one another ---- */

enum { PARTY = TSI_TSAN ? 500 : 2000 };

/* The holder of the object leaves only when the whole party has begun. */
typedef struct party {
    ts_guarded *object;
    holder holder;
    counter begun;
} party;

static void arrive(party *self)
{
    if (counter_add(&self->begun, 1) == PARTY) {
        ts_signal_trigger(self->holder.leave);
    }
}

static void write_object(size_t index, void *arg)
{
    (void)index;
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(((party *)arg)->object)), increment_body, NULL, NULL));
}

static void arrive_and_write(size_t index, void *self)
{
    arrive(self);
    write_object(index, self);
}

static void arrive_and_write_task(void *self) { arrive_and_write(0, self); }

static void meet_at_barrier(void *arg)
{
    party *self = arg;
    arrive(self);
    EXPECT_OK(ts_signal_wait(self->holder.leave));
}

static void expect_party_begins(void (*launch)(party *self, ts_group *group), int writes)
{
    party self = {.object = int_create("object", 0)};
    ts_group *group = ts_group_create(NULL);
    holder_start(&self.holder, TS_WRITE(self.object));
    launch(&self, group);
    ts_pump();

    /* The machine may be slow, so only a lack of progress is a failure. */
    for (unsigned begun = 0; begun < PARTY; begun = counter_get(&self.begun)) {
        ck_assert_msg(counter_reaches(&self.begun, begun + 1), "only %u tasks began", begun);
    }
    ASSERT_OK(ts_group_wait(group));
    holder_finish(&self.holder);
    ck_assert_int_eq(int_read(self.object), writes);
    ts_group_destroy(group);
    ts_guarded_destroy(self.object);
}

static void launch_writers(party *self, ts_group *group)
{
    for (unsigned i = 0; i < PARTY; i++) {
        EXPECT_OK(ts_group_launch(group, arrive_and_write_task, self, NULL));
    }
}

static void launch_writers_in_bulk(party *self, ts_group *group)
{
    EXPECT_OK(ts_group_launch_bulk(group, PARTY, arrive_and_write, self, NULL));
}

enum { WRITERS_BEFORE_BARRIER = 300 };

static void write_object_task(void *self) { write_object(0, self); }

static void launch_writers_then_barrier(party *self, ts_group *group)
{
    for (unsigned i = 0; i < WRITERS_BEFORE_BARRIER + PARTY; i++) {
        EXPECT_OK(ts_group_launch(group, i < WRITERS_BEFORE_BARRIER ? write_object_task : meet_at_barrier, self, NULL));
    }
}

TEST(every_contender_starts_if_the_holder_waits_for_the_last) { expect_party_begins(launch_writers, PARTY); }
TEST(every_bulk_contender_starts_if_the_holder_waits_for_the_last)
{
    expect_party_begins(launch_writers_in_bulk, PARTY);
}

TEST(a_barrier_fills_behind_the_contenders_for_an_object)
{
    expect_party_begins(launch_writers_then_barrier, WRITERS_BEFORE_BARRIER);
}

static void poll_for_party(void *const objects[], void *arg)
{
    (void)objects;
    party *self = arg;
    ts_signal_trigger(self->holder.entered);
    while (counter_get(&self->begun) < PARTY) {
        EXPECT_OK(ts_sleep(TS_MICROSECONDS(100), NULL));
    }
}

TEST_IN(THREADED, every_contender_starts_if_the_holder_polls_for_the_last)
{
    party self = {.object = int_create("object", 0),
                  .holder = {.entered = ts_signal_create(NULL), .leave = ts_signal_create(NULL)}};
    ts_group *group = ts_group_create(NULL);
    ts_task *poller = ts_access_async(TS_USES(TS_WRITE(self.object)), poll_for_party, &self, NULL);
    ASSERT_OK(ts_signal_wait(self.holder.entered));
    launch_writers(&self, group);
    ASSERT_OK(ts_group_wait(group));
    ASSERT_OK(ts_join(poller));
    ck_assert_int_eq(int_read(self.object), PARTY);
    ts_group_destroy(group);
    ts_signal_release(self.holder.entered);
    ts_signal_release(self.holder.leave);
    ts_guarded_destroy(self.object);
}

/* ---- While tasks are held back ---- */

enum { JAMMED = 3000 };

/* A crowd behind a holder that sleeps until it is cancelled. */
typedef struct jam {
    crowd crowd;
    ts_group *group;
    ts_token *wake;
    ts_token *cancel;
    ts_signal *all_begun;
    counter is_held;
    ts_task_fn before_leaving; /* optional: a task that the holder then joins */
} jam;

static void sleep_until_cancelled(void *const objects[], void *arg)
{
    (void)objects;
    jam *self = arg;
    counter_add(&self->is_held, 1);
    EXPECT_STATUS(ts_sleep(TS_SECONDS(3600), &(ts_sleep_options){.token = self->wake}), TS_CANCELLED);
    if (self->before_leaving) {
        EXPECT_OK(ts_join(ts_launch(self->before_leaving, self, NULL)));
    }
}

static counter worker_sleeps;

static void count_sleep(unsigned worker, void *user)
{
    (void)worker, (void)user;
    counter_add(&worker_sleeps, 1);
}

/* Returns once a queue has formed and a worker has run out of work, though most tasks have not begun.
 * More are let in as time passes, up to about half of max_stacks. So the crowd stays held on a slow machine. */
static void jam_start(jam *self, launch_form form, ts_destroy_fn arg_destroy)
{
    static const ts_profiler profiler = {.worker_sleep = count_sleep};
    ts_scheduler_config config = test_config();
    config.profiler = &profiler;
    config.max_stacks = MOST_UNFINISHED + 100;
    test_restart(&config);
    *self = (jam){.crowd = crowd_create(1),
                  .group = ts_group_create(NULL),
                  .wake = ts_token_create(),
                  .cancel = ts_token_create()};
    ASSERT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(self->crowd.objects[0])), sleep_until_cancelled, self, NULL)));
    counter_wait(&self->is_held, 1);
    workers_hold();
    const unsigned sleeps = counter_get(&worker_sleeps);
    launch_crowd(&self->crowd, JAMMED, form, self->group,
                 &(ts_task_options){.token = self->cancel, .arg_destroy = arg_destroy});
    workers_release();
    EXPECT(counter_reaches(&self->crowd.begun, QUEUE_OF_WAITERS));
    EXPECT(counter_reaches(&worker_sleeps, sleeps + 1));
    EXPECT(counter_get(&self->crowd.begun) <= MOST_UNFINISHED);
}

/* Returns how many tasks wrote the object. */
static unsigned jam_finish(jam *self)
{
    ts_token_cancel(self->wake);
    const ts_scheduler_config config = test_config();
    test_restart(&config); /* which waits for all the work */
    ts_group_destroy(self->group);
    ts_token_release(self->wake);
    ts_token_release(self->cancel);
    EXPECT_EQ(counter_get(&self->crowd.finished), counter_get(&self->crowd.begun));
    return crowd_destroy(&self->crowd);
}

/* A task may be taken for one of the crowd, by a hash. So the normal ones have two sites, and one is enough. */
TEST_IN(THREADED, other_work_starts_while_tasks_are_held_back)
{
    static const char sites[] = "ab";
    jam self;
    counter urgent_runs = {0}, normal_runs = {0};
    jam_start(&self, SINGLY, NULL);
    EXPECT_OK(ts_detach(ts_launch(count_task, &urgent_runs, &(ts_task_options){.priority = TS_PRIORITY_HIGH})));
    EXPECT_OK(ts_detach(ts_launch_at(&sites[0], count_task, &normal_runs, NULL)));
    EXPECT_OK(ts_detach(ts_launch_at(&sites[1], count_task, &normal_runs, NULL)));
    EXPECT(counter_reaches(&urgent_runs, 1));
    EXPECT(counter_reaches(&normal_runs, 1));
    EXPECT(counter_get(&self.crowd.begun) <= MOST_UNFINISHED);
    ck_assert_uint_eq(jam_finish(&self), JAMMED);
}

TEST_IN(SINGLE_THREADED, without_workers_tasks_do_not_pile_up_behind_a_sleeping_holder)
{
    jam self = {.crowd = crowd_create(1), .group = ts_group_create(NULL), .wake = ts_token_create()};
    ASSERT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(self.crowd.objects[0])), sleep_until_cancelled, &self, NULL)));
    counter_wait(&self.is_held, 1);
    launch_crowd(&self.crowd, JAMMED, IN_A_GROUP, self.group, NULL);
    ts_pump();
    EXPECT(counter_get(&self.crowd.begun) >= QUEUE_OF_WAITERS && counter_get(&self.crowd.begun) <= MOST_UNFINISHED);
    ck_assert_uint_eq(jam_finish(&self), JAMMED);
}

enum { BURST = 200, BURSTS = 5, BURSTS_TO_SPEND_ALLOWANCE = 2 };

static void launch_burst(void *const objects[], void *arg)
{
    (void)objects;
    jam *self = arg;
    launch_crowd(&self->crowd, BURST, SINGLY, NULL, NULL);
}

/* After each burst the limit is raised once, by an eighth. That must not earn the next burst another allowance. */
TEST_IN(SINGLE_THREADED, a_stream_of_tasks_from_holders_does_not_drive_the_limit_up)
{
    jam self = {.crowd = crowd_create(1), .wake = ts_token_create()};
    ts_guarded *other = int_create("other", 0);
    ASSERT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(self.crowd.objects[0])), sleep_until_cancelled, &self, NULL)));
    counter_wait(&self.is_held, 1);
    for (unsigned burst = 1; burst <= BURSTS; burst++) {
        const unsigned before = counter_get(&self.crowd.begun);
        ASSERT_OK(ts_access(TS_USES(TS_WRITE(other)), launch_burst, &self, NULL));
        ts_pump();
        const unsigned begun = counter_get(&self.crowd.begun);
        while (begun < burst * BURST && counter_get(&self.crowd.begun) == begun) {
            ts_pump();
        }
        EXPECT(burst <= BURSTS_TO_SPEND_ALLOWANCE || counter_get(&self.crowd.begun) <= before + before / 4);
    }
    ts_guarded_destroy(other);
    EXPECT_EQ(jam_finish(&self), BURST * BURSTS);
}

typedef struct errand {
    jam jam;
    crowd aside; /* on another object, but like the jam's tasks in function and site */
    unsigned begun_meanwhile;
} errand;

static void sleep_then_await_a_child(void *const objects[], void *arg)
{
    errand *self = arg;
    sleep_until_cancelled(objects, &self->jam);
    const unsigned before = counter_get(&self->jam.crowd.begun);
    launch_crowd(&self->aside, 1, SINGLY, NULL, NULL);
    while (!counter_get(&self->aside.finished)) {
        EXPECT_OK(ts_sleep(1, NULL));
    }
    self->begun_meanwhile = counter_get(&self->jam.crowd.begun) - before;
}

TEST_IN(SINGLE_THREADED, a_holders_task_does_not_wait_for_the_crowd_once_another_has_spent_the_allowance)
{
    errand self = {.jam = {.crowd = crowd_create(1), .wake = ts_token_create()}, .aside = crowd_create(1)};
    ts_guarded *other = int_create("other", 0);
    counter_add(&self.aside.begun, QUEUE_OF_WAITERS); /* so that its one task need not wait for more */
    ts_task *slow =
        ts_access_async(TS_USES(TS_WRITE(self.jam.crowd.objects[0])), sleep_then_await_a_child, &self, NULL);
    counter_wait(&self.jam.is_held, 1);
    launch_crowd(&self.jam.crowd, JAMMED, SINGLY, NULL, NULL);
    ts_pump();
    for (unsigned burst = 0; burst < BURSTS; burst++) {
        ASSERT_OK(ts_access(TS_USES(TS_WRITE(other)), launch_burst, &self.jam, NULL));
    }
    ts_pump();
    ts_token_cancel(self.jam.wake);
    ASSERT_OK(ts_join(slow));
    ck_assert_uint_lt(self.begun_meanwhile, MOST_UNFINISHED / 2);
    ts_guarded_destroy(other);
    EXPECT_EQ(crowd_destroy(&self.aside), 1);
    EXPECT_EQ(jam_finish(&self.jam), JAMMED + BURSTS * BURST);
}

static void sleep_then_await_the_crowd(void *const objects[], void *arg)
{
    sleep_until_cancelled(objects, arg);
    EXPECT_OK(ts_signal_wait(((jam *)arg)->all_begun));
}

static void arrive_and_contend(void *arg)
{
    jam *self = arg;
    if (counter_get(&self->crowd.begun) == MOST_UNFINISHED - 1) {
        ts_signal_trigger(self->all_begun);
    }
    contend(&self->crowd);
}

TEST_IN(SINGLE_THREADED, one_pump_starts_the_held_tasks_once_their_holder_waits_for_them)
{
    jam self = {.crowd = crowd_create(1), .wake = ts_token_create(), .all_begun = ts_signal_create(NULL)};
    ASSERT_OK(
        ts_detach(ts_access_async(TS_USES(TS_WRITE(self.crowd.objects[0])), sleep_then_await_the_crowd, &self, NULL)));
    counter_wait(&self.is_held, 1);
    for (unsigned i = 0; i < MOST_UNFINISHED; i++) {
        ASSERT_OK(ts_detach(ts_launch(arrive_and_contend, &self, NULL)));
    }
    ts_pump();
    ck_assert_uint_lt(counter_get(&self.crowd.begun), MOST_UNFINISHED);
    ts_token_cancel(self.wake);
    ts_pump();
    ck_assert_uint_eq(counter_get(&self.crowd.finished), MOST_UNFINISHED);
    ck_assert_uint_eq(jam_finish(&self), MOST_UNFINISHED);
    ts_signal_release(self.all_begun);
}

static void await_own_child(void *arg)
{
    jam *self = arg;
    ts_task *child = ts_launch(idle_task, NULL, NULL);
    EXPECT_OK(ts_await_all(&child, 1, NULL));
    ts_task_release(child);
    EXPECT(counter_get(&self->crowd.begun) <= MOST_UNFINISHED);
}

TEST_IN(THREADED, a_holders_grandchild_starts_while_tasks_are_held_back)
{
    jam self;
    jam_start(&self, SINGLY, NULL);
    self.before_leaving = await_own_child;
    ck_assert_uint_eq(jam_finish(&self), JAMMED);
}

static counter destroyed_args;

static void count_destroyed_arg(void *arg)
{
    (void)arg;
    counter_add(&destroyed_args, 1);
}

TEST_IN(THREADED, cancelled_tasks_that_were_held_back_settle_and_destroy_their_args)
{
    for (launch_form form = IN_A_GROUP; form <= IN_BULK; form++) {
        jam self;
        const unsigned expected = counter_get(&destroyed_args) + (form == IN_BULK ? 1 : JAMMED);
        jam_start(&self, form, count_destroyed_arg);
        ts_token_cancel(self.cancel);
        ts_token_cancel(self.wake);
        EXPECT(counter_reaches(&destroyed_args, expected));
        EXPECT_STATUS(ts_group_wait(self.group), TS_CANCELLED);
        EXPECT(counter_get(&self.crowd.begun) <= MOST_UNFINISHED);
        const unsigned writes = jam_finish(&self);
        ck_assert_uint_eq(writes, counter_get(&self.crowd.begun));
        ck_assert_uint_eq(counter_get(&destroyed_args), expected);
    }
}

/* Destroying cancels the holder's sleep. */
TEST_IN(THREADED, destroying_the_scheduler_runs_the_tasks_that_were_held_back)
{
    for (launch_form form = SINGLY; form <= IN_BULK; form++) {
        jam self;
        jam_start(&self, form, NULL);
        ts_scheduler_destroy();
        ck_assert_uint_eq(counter_get(&self.crowd.finished), JAMMED);
        ck_assert_uint_eq(jam_finish(&self), JAMMED);
    }
}
