/* What a body's thread does while it joins work that has started. */
#include "support/test.h"

typedef enum work_kind { TASK, GROUP, BULK, RUN, ASYNC_LOOP, WORK_KINDS } work_kind;

typedef struct scene {
    work_kind kind;
    ts_task_fn work;
    ts_task *task;
    ts_group *group;
    ts_graph *graph;
    ts_signal *wake;
    const void *joiner;
    counter started;
    counter joining;
    counter may_end;
    counter others_run;
} scene;

static void work_in_node(void *const objects[], void *arg)
{
    (void)objects;
    ((scene *)arg)->work(arg);
}

static void work_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    ((scene *)arg)->work(arg);
}

static void work_in_member(size_t index, void *arg) { work_in_chunk(index, index + 1, 0, arg); }

/* Returns once the work has said that it has started, which is therefore on another thread. */
static void start_work(scene *self)
{
    if (self->kind == TASK) {
        self->task = ts_launch(self->work, self, NULL);
    } else if (self->kind == GROUP) {
        self->group = ts_group_create(NULL);
        EXPECT_OK(ts_group_launch(self->group, self->work, self, NULL));
    } else if (self->kind == BULK) {
        self->group = ts_group_create(NULL);
        EXPECT_OK(ts_group_launch_bulk(self->group, 1, work_in_member, self, NULL));
    } else if (self->kind == RUN) {
        self->graph = graph_of_one(TS_NO_USES, work_in_node, self);
        self->task = ts_graph_run_async(self->graph, NULL);
    } else {
        self->task = ts_parallel_for_async(1, work_in_chunk, self, NULL);
    }
    counter_wait(&self->started, 1);
}

static void join_work(scene *self)
{
    counter_add(&self->joining, 1);
    EXPECT_OK(self->group ? ts_group_wait(self->group) : ts_join(self->task));
    ts_group_destroy(self->group);
    ts_graph_destroy(self->graph);
}

static void start_and_join(void *arg)
{
    scene *self = arg;
    self->joiner = thread_id();
    start_work(self);
    join_work(self);
}

static void run_until_told(void *arg)
{
    scene *self = arg;
    counter_add(&self->started, 1);
    counter_wait(&self->may_end, 1);
}

static void run_off_joiners_thread(void *arg)
{
    scene *self = arg;
    EXPECT(thread_id() != self->joiner);
    counter_add(&self->others_run, 1);
}

static void run_on_joiners_thread(void *arg)
{
    scene *self = arg;
    EXPECT(thread_id() == self->joiner);
    counter_add(&self->others_run, 1);
}

/* With two workers the work has one seat, so the others can only have the joiner's. */
TEST_IN(PARALLEL, a_join_of_running_work_starts_no_unrelated_body_on_its_thread)
{
    for (unsigned kind = 0; kind < WORK_KINDS; kind++) {
        scene self = {.kind = (work_kind)kind, .work = run_until_told};
        ts_task *joiner = launch_on_worker(0, start_and_join, &self);
        counter_wait(&self.joining, 1);
        for (unsigned i = 0; i < 3; i++) {
            const ts_task_options options = {.priority = (ts_priority)(TS_PRIORITY_HIGH + i)};
            ASSERT_OK(ts_detach(ts_launch(run_off_joiners_thread, &self, &options)));
        }
        counter_wait(&self.others_run, 3);
        counter_add(&self.may_end, 1);
        ASSERT_OK(ts_join(joiner));
    }
}

TEST_IN(PARALLEL, a_join_of_running_work_still_resumes_the_bodies_of_its_thread)
{
    for (unsigned kind = 0; kind < WORK_KINDS; kind++) {
        sleeper neighbour;
        sleeper_start(&neighbour, &(ts_task_options){.affinity = TS_AFFINITY_WORKER});
        scene self = {.kind = (work_kind)kind, .work = run_until_told};
        ts_task *joiner = launch_on_worker(0, start_and_join, &self);
        counter_wait(&self.joining, 1);
        ASSERT_OK(ts_detach(ts_launch(run_off_joiners_thread, &self, NULL)));
        counter_wait(&self.others_run, 1); /* with two workers, the joiner has now given its seat away */
        EXPECT(!sleeper_finish(&neighbour));
        counter_add(&self.may_end, 1);
        ASSERT_OK(ts_join(joiner));
    }
}

/* Both workers are busy until the join begins, so the child is still queued then. */
static void detach_child(void *arg)
{
    scene *self = arg;
    EXPECT_OK(ts_detach(ts_launch(run_off_joiners_thread, self, NULL)));
    counter_add(&self->started, 1);
    counter_wait(&self->others_run, 1);
}

static void keep_child(void *arg)
{
    scene *self = arg;
    ts_task *child = ts_launch(run_on_joiners_thread, self, NULL);
    counter_add(&self->started, 1);
    counter_wait(&self->others_run, 1);
    EXPECT_OK(ts_join(child));
}

static void join_each_kind(ts_task_fn work)
{
    for (unsigned kind = 0; kind < WORK_KINDS; kind++) {
        scene self = {.kind = (work_kind)kind, .work = work};
        ASSERT_OK(ts_join(launch_on_worker(0, start_and_join, &self)));
    }
}

TEST_IN(TWO_WORKERS, a_joiner_does_not_start_a_detached_child_of_the_work) { join_each_kind(detach_child); }
TEST_IN(TWO_WORKERS | NOTHING_OVERDUE, a_joiner_helps_with_a_child_that_the_work_has_kept)
{
    join_each_kind(keep_child);
}

static void suspend_at_once(void *arg)
{
    scene *self = arg;
    counter_add(&self->started, 1);
    EXPECT_OK(ts_signal_wait(self->wake));
}

static void wake_from_joiners_thread(void *arg)
{
    scene *self = arg;
    run_on_joiners_thread(self);
    ts_signal_trigger(self->wake);
}

static void launch_waker_and_join(void *arg)
{
    scene *self = arg;
    self->joiner = thread_id();
    EXPECT_OK(ts_detach(ts_launch(wake_from_joiners_thread, self, NULL)));
    join_work(self);
}

TEST_IN(ONE_WORKER, a_join_of_suspended_work_is_an_ordinary_suspension)
{
    for (unsigned kind = 0; kind < WORK_KINDS; kind++) {
        scene self = {.kind = (work_kind)kind, .work = suspend_at_once, .wake = ts_signal_create(NULL)};
        start_work(&self);
        ASSERT_OK(ts_join(launch_on_worker(0, launch_waker_and_join, &self)));
        ts_signal_release(self.wake);
    }
}

static void suspend_when_told(void *arg)
{
    scene *self = arg;
    run_until_told(self);
    EXPECT_OK(ts_signal_wait(self->wake));
}

/* A task for the joiner's worker takes the seat back from the standby. Once the join has lapsed, that worker goes on to
 * what the task launched, since the other one is held. Nothing says when it lapses, so this asks until it has. */
typedef struct probe {
    counter done;
    const void *thread;
} probe;

static void note_probe_thread(void *arg)
{
    probe *self = arg;
    self->thread = thread_id();
    counter_add(&self->done, 1);
}

static void launch_probe(void *arg) { EXPECT_OK(ts_detach(ts_launch(note_probe_thread, arg, NULL))); }

static void hold_worker(void *arg)
{
    counter_add(arg, 1);
    counter_wait(arg, 2);
}

TEST_IN(TWO_WORKERS, a_join_becomes_a_suspension_when_the_work_suspends)
{
    for (unsigned kind = 0; kind < WORK_KINDS; kind++) {
        const ts_scheduler_config config = test_config();
        test_restart(&config);
        scene self = {.kind = (work_kind)kind, .work = suspend_when_told, .wake = ts_signal_create(NULL)};
        ts_task *joiner = launch_on_worker(0, start_and_join, &self);
        counter_wait(&self.joining, 1);
        ASSERT_OK(ts_detach(ts_launch(run_off_joiners_thread, &self, NULL)));
        counter_wait(&self.others_run, 1);

        counter held = {0};
        ts_task *hold = launch_on_worker(1, hold_worker, &held);
        counter_add(&self.may_end, 1);
        counter_wait(&held, 1);
        bool is_open = false;
        for (int tries = 0; tries < 1000 && !is_open; tries++) {
            probe next = {0};
            ASSERT_OK(ts_detach(launch_on_worker(0, launch_probe, &next)));
            counter_wait(&next.done, 1);
            is_open = next.thread == self.joiner;
        }
        EXPECT(is_open);
        counter_add(&held, 1);
        ts_signal_trigger(self.wake);
        ASSERT_OK(ts_join(hold));
        ASSERT_OK(ts_join(joiner));
        ts_signal_release(self.wake);
    }
}

static void count_standby(int worker, void *arg) { counter_add(arg, worker < 0); }

static void await_work(size_t index, void *arg)
{
    (void)index;
    scene *self = arg;
    counter_add(&self->joining, 1);
    EXPECT_OK(ts_await(self->task));
}

TEST_IN(PARALLEL, a_thousand_joiners_of_one_running_task_make_few_threads)
{
    enum { JOINERS = 1000 };
    counter standbys = {0};
    ts_scheduler_config config = test_config();
    config.on_thread_start = count_standby;
    config.thread_user = &standbys;
    test_restart(&config);
    scene self = {.kind = TASK, .work = run_until_told};
    start_work(&self);
    ts_group *joiners = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(joiners, JOINERS, await_work, &self, NULL));
    counter_wait(&self.joining, JOINERS);
    counter_add(&self.may_end, 1);
    ts_group_destroy(joiners);
    ASSERT_OK(ts_join(self.task));
    ts_scheduler_destroy();
    ck_assert_uint_le(counter_get(&standbys), 48);
}

/* ---- Whose job is whose ---- */

static void launch_cover(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)end, (void)slot;
    if (begin == 0) {
        *(ts_task **)arg = ts_launch(idle_task, NULL, NULL);
    }
}

/* The inner loop cannot take back a helper that lies between two tasks, and that helper belongs to the outer loop. */
static void strand_helper(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    ts_task **tasks = arg;
    tasks[0] = ts_launch(idle_task, NULL, NULL);
    EXPECT_OK(ts_parallel_for(2, launch_cover, &tasks[1], NULL));
}

/* A group's name is in its block, so one of these lengths gives it the block that the loop had. */
static void wait_for_groups_after_loops(void *arg)
{
    (void)arg;
    char name[1024] = {0};
    for (size_t length = 0; length < sizeof name; length += 16) {
        ts_task *tasks[2];
        EXPECT_OK(ts_parallel_for(1, strand_helper, tasks, NULL));
        memset(name, 'g', length);
        ts_group *group = ts_group_create(&(ts_group_options){.name = name});
        EXPECT_OK(ts_join(tasks[1]));
        counter runs = {0};
        EXPECT_OK(ts_group_launch(group, count_task, &runs, NULL));
        EXPECT_OK(ts_group_wait(group));
        EXPECT_EQ(counter_get(&runs), 1);
        ts_group_destroy(group);
        EXPECT_OK(ts_join(tasks[0]));
    }
}

TEST_IN(TWO_WORKERS, a_group_never_takes_the_helper_of_an_ended_loop)
{
    counter held = {0};
    ts_task *hold = launch_on_worker(1, hold_worker, &held);
    counter_wait(&held, 1);
    ASSERT_OK(ts_join(launch_on_worker(0, wait_for_groups_after_loops, NULL)));
    counter_add(&held, 1);
    ASSERT_OK(ts_join(hold));
}
