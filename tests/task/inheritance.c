/* Priority passes from a waiter to the work that it waits for.
 *
 * The awaited work is of low priority, and queues behind many other low jobs, the bystanders. Normal work keeps the
 * pool busy, so those are served one at a time, milliseconds apart. Work that ends before the last of them has
 * inherited. */
#include "support/patience.h"
#include "support/test.h"

enum { BYSTANDERS = 200, PARTS = 4, ITEM_US = 20 };

static const ts_task_options low = {.priority = TS_PRIORITY_LOW};
static const ts_task_options high = {.priority = TS_PRIORITY_HIGH};

typedef struct scene scene;

/* Queues low work behind the bystanders, and waits for it. */
typedef void (*wait_fn)(scene *self);

struct scene {
    wait_fn wait;
    ts_task *middle;     /* a low task that calls `wait` */
    ts_task *sleeper;    /* a low task that is suspended already */
    ts_signal *wakes[2]; /* for suspended bystanders, and for the sleeper */
    counter bystanders_run;
    counter is_over;
};

/* ---- Ways to wait ---- */

/* Unlike a join, this does not run the task in line. */
static void await_only(ts_task *task)
{
    EXPECT_OK(ts_await_for(task, &(ts_wait_options){.timeout_ns = TS_SECONDS(3600)}));
}

static void wait_for_a_task(scene *self)
{
    (void)self;
    ts_task *task = ts_launch(idle_task, NULL, &low);
    await_only(task);
    ts_task_release(task);
}

static void wait_for_several_tasks(scene *self)
{
    (void)self;
    ts_task *tasks[PARTS];
    for (size_t i = 0; i < PARTS; i++) {
        tasks[i] = ts_launch(idle_task, NULL, &low);
    }
    EXPECT_OK(ts_await_all(tasks, PARTS, NULL));
    for (size_t i = 0; i < PARTS; i++) {
        ts_task_release(tasks[i]);
    }
}

static void wait_for_members(scene *self)
{
    (void)self;
    ts_group *group = ts_group_create(NULL);
    for (size_t i = 0; i < PARTS; i++) {
        EXPECT_OK(ts_group_launch(group, idle_task, NULL, &low));
    }
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

static void wait_for_bulk_members(scene *self)
{
    (void)self;
    counter runs = {0};
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, PARTS, count_index, &runs, &low));
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

static void wait_for_a_loop(scene *self)
{
    (void)self;
    counter runs = {0};
    ts_task *loop =
        ts_parallel_for_async(PARTS, count_range, &runs, &(ts_parallel_options){.priority = TS_PRIORITY_LOW});
    await_only(loop);
    ts_task_release(loop);
}

/* The run has a priority of its own, so it is raised only if its caller has been. */
static void wait_for_a_run(scene *self)
{
    (void)self;
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.priority = TS_PRIORITY_LOW});
    for (size_t i = 0; i < PARTS; i++) {
        ts_graph_add(graph, TS_NO_USES, idle_body, NULL, NULL);
    }
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
}

static void wait_for_an_object(scene *self)
{
    (void)self;
    ts_guarded *object = int_create("object", 0);
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(object)), increment_body, NULL, &low)));
    EXPECT_EQ(int_read(object), 1);
    ts_guarded_destroy(object);
}

static void wait_for_the_sleeper(scene *self)
{
    ts_signal_trigger(self->wakes[0]);
    ts_signal_trigger(self->wakes[1]);
    EXPECT_OK(ts_await(self->sleeper));
}

static void call_wait(void *arg) { ((scene *)arg)->wait(arg); }

/* ---- Scenes ---- */

static void wait_urgently(void *arg)
{
    scene *self = arg;
    if (self->middle) {
        EXPECT_OK(ts_join(self->middle));
    } else {
        self->wait(self);
    }
    EXPECT(counter_get(&self->bystanders_run) < BYSTANDERS);
    counter_add(&self->is_over, 1);
}

static void keep_busy(void *arg)
{
    scene *self = arg;
    work_for_us(ITEM_US);
    if (!counter_get(&self->is_over) && counter_get(&self->bystanders_run) < BYSTANDERS) {
        EXPECT_OK(ts_detach(ts_launch(keep_busy, self, NULL)));
    }
}

static void start_normal_work(scene *self)
{
    for (unsigned i = 0; i < 4 * ts_worker_count(); i++) {
        EXPECT_OK(ts_detach(ts_launch(keep_busy, self, NULL)));
    }
}

static void queue_bystanders(scene *self)
{
    for (unsigned i = 0; i < BYSTANDERS; i++) {
        EXPECT_OK(ts_detach(ts_launch(count_task, &self->bystanders_run, &low)));
    }
}

/* Needs the workers held. The caller waits outside ts, so that it runs none of the work itself. */
static void play(scene *self)
{
    start_normal_work(self);
    EXPECT_OK(ts_detach(ts_launch(wait_urgently, self, &high)));
    workers_release();
    counter_wait(&self->is_over, 1);
    ts_scheduler_destroy();
}

static void expect_raised_by_waiter(wait_fn wait)
{
    scene self = {.wait = wait};
    workers_hold();
    queue_bystanders(&self);
    play(&self);
}

static void expect_raised_through_a_join(wait_fn wait)
{
    scene self = {.wait = wait};
    workers_hold();
    queue_bystanders(&self);
    self.middle = ts_launch(call_wait, &self, &low);
    play(&self);
}

/* With one worker, this can start only once the middle task has begun its wait. */
static void start_urgent_waiter(void *self) { EXPECT_OK(ts_detach(ts_launch(wait_urgently, self, &high))); }

static void set_scene_and_wait(void *arg)
{
    scene *self = arg;
    queue_bystanders(self);
    start_normal_work(self);
    EXPECT_OK(ts_detach(ts_launch(start_urgent_waiter, self, NULL)));
    self->wait(self);
}

static void expect_raised_during_its_wait(wait_fn wait)
{
    scene self = {.wait = wait};
    workers_hold();
    self.middle = ts_launch(set_scene_and_wait, &self, &low);
    workers_release();
    counter_wait(&self.is_over, 1);
    ts_scheduler_destroy();
}

#define RAISE_TEST(name) TEST_IN(SERIAL | TWO_WORKERS, name)

RAISE_TEST(an_awaited_task_inherits) { expect_raised_by_waiter(wait_for_a_task); }
RAISE_TEST(each_of_several_awaited_tasks_inherits) { expect_raised_by_waiter(wait_for_several_tasks); }
RAISE_TEST(the_members_of_an_awaited_group_inherit) { expect_raised_by_waiter(wait_for_members); }
RAISE_TEST(the_bulk_members_of_an_awaited_group_inherit) { expect_raised_by_waiter(wait_for_bulk_members); }
RAISE_TEST(an_awaited_loop_inherits) { expect_raised_by_waiter(wait_for_a_loop); }

RAISE_TEST(a_joined_task_passes_its_raise_to_a_task) { expect_raised_through_a_join(wait_for_a_task); }
RAISE_TEST(a_joined_task_passes_its_raise_to_a_group) { expect_raised_through_a_join(wait_for_members); }
RAISE_TEST(a_joined_task_passes_its_raise_to_a_loop) { expect_raised_through_a_join(wait_for_a_loop); }
RAISE_TEST(a_joined_task_passes_its_raise_to_an_objects_queue) { expect_raised_through_a_join(wait_for_an_object); }

static void run_from_a_task(void *unused) { wait_for_a_run(unused); }

static void await_a_caller_of_a_run(scene *self)
{
    (void)self;
    ts_task *task = ts_launch(run_from_a_task, NULL, &low);
    await_only(task);
    ts_task_release(task);
}

RAISE_TEST(a_joined_task_passes_its_raise_to_a_run) { expect_raised_through_a_join(wait_for_a_run); }
RAISE_TEST(a_task_that_is_raised_before_it_starts_passes_that_to_a_run)
{
    expect_raised_by_waiter(await_a_caller_of_a_run);
}

TEST_IN(SERIAL, a_raise_reaches_a_task_that_was_awaited_already) { expect_raised_during_its_wait(wait_for_a_task); }
TEST_IN(SERIAL, a_raise_reaches_a_group_that_was_awaited_already) { expect_raised_during_its_wait(wait_for_members); }
TEST_IN(SERIAL, a_raise_reaches_bulk_members_that_were_awaited_already)
{
    expect_raised_during_its_wait(wait_for_bulk_members);
}
TEST_IN(SERIAL, a_raise_reaches_a_loop_that_was_awaited_already) { expect_raised_during_its_wait(wait_for_a_loop); }
TEST_IN(SERIAL, a_raise_reaches_an_object_that_was_awaited_already)
{
    expect_raised_during_its_wait(wait_for_an_object);
}

static void stand_by_suspended(void *arg)
{
    scene *self = arg;
    wait_task(self->wakes[0]);
    count_task(&self->bystanders_run);
}

TEST_IN(ONE_WORKER, an_awaited_body_resumes_ahead_of_those_woken_before_it)
{
    scene self = {.wait = wait_for_the_sleeper, .wakes = {ts_signal_create(NULL), ts_signal_create(NULL)}};
    for (unsigned i = 0; i < BYSTANDERS; i++) {
        ASSERT_OK(ts_detach(ts_launch(stand_by_suspended, &self, &low)));
    }
    self.sleeper = launch_until_suspended(wait_task, self.wakes[1], &low);
    workers_hold();
    play(&self);
    ts_task_release(self.sleeper);
    ts_signal_release(self.wakes[0]);
    ts_signal_release(self.wakes[1]);
}

/* ---- The end of a raise ---- */

/* The last wait has the queues sorted, which would move a member that was still raised. */
static void reuse_group(void *group)
{
    EXPECT_OK(ts_group_launch(group, note_task, LETTER('a'), &low));
    EXPECT_OK(ts_group_wait(group));
    EXPECT_OK(ts_detach(ts_launch(note_task, LETTER('b'), &low)));
    EXPECT_OK(ts_group_launch(group, note_task, LETTER('c'), &low));
    wait_for_a_task(NULL);
}

TEST_IN(ORDERED, a_groups_raise_ends_with_the_wait)
{
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_join(ts_launch(reuse_group, group, &high)));
    ts_scheduler_destroy();
    EXPECT_TEXT(notes(), "abc");
    ts_group_destroy(group);
}
