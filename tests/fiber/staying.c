/* Which bodies end on the thread that started them, though it is busy when they wake. */
#include "support/test.h"

#include <errno.h>

typedef struct trial {
    bool must_move;
    ts_signal *wake;
    counter probed;
    counter resumed;
    counter ended;
} trial;

/* Runs on the thread that the body has just left. A worker takes low work last, so by the time that the probe has
 * run, another has passed over the ready body. */
static void keep_thread_busy(void *arg)
{
    trial *self = arg;
    ts_signal_trigger(self->wake);
    if (self->must_move) {
        counter_wait(&self->resumed, 1);
    } else {
        EXPECT_OK(ts_detach(ts_launch(count_task, &self->probed, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
        counter_wait(&self->probed, 1);
        EXPECT_EQ(counter_get(&self->resumed), 0);
    }
    counter_add(&self->ended, 1);
}

static void wait_once(void *arg)
{
    trial *self = arg;
    const void *thread = thread_id();
    EXPECT_OK(ts_detach(launch_on_worker((unsigned)ts_worker_index(), keep_thread_busy, self)));
    EXPECT_OK(ts_signal_wait(self->wake));
    EXPECT_EQ(thread_id() != thread, self->must_move);
    counter_add(&self->resumed, 1);
    counter_add(&self->ended, 1);
}

static void wait_in_index(size_t index, void *arg)
{
    (void)index;
    wait_once(arg);
}

static void wait_in_body(void *const objects[], void *arg)
{
    (void)objects;
    wait_once(arg);
}

static void wait_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    wait_once(arg);
}

typedef enum body_kind { TASK, MEMBER, BULK_MEMBER, ASYNC_ACCESS, NODE, CHUNK } body_kind;

static void try_body(body_kind kind, ts_task_options options, bool must_move)
{
    trial self = {.must_move = must_move, .wake = ts_signal_create(NULL)};
    ts_group *group = ts_group_create(NULL);
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_task *task = NULL;
    switch (kind) {
    case TASK:
        task = ts_launch(wait_once, &self, &options);
        break;
    case MEMBER:
        ASSERT_OK(ts_group_launch(group, wait_once, &self, &options));
        break;
    case BULK_MEMBER:
        ASSERT_OK(ts_group_launch_bulk(group, 1, wait_in_index, &self, &options));
        break;
    case ASYNC_ACCESS:
        task = ts_access_async(TS_USES(TS_WRITE(object)), wait_in_body, &self, &options);
        break;
    case NODE:
        ts_graph_add(graph, TS_NO_USES, wait_in_body, &self,
                     &(ts_graph_node_options){.pinned = options.pinned, .may_migrate = options.may_migrate});
        ASSERT_OK(ts_graph_compile(graph, NULL));
        task = ts_graph_run_async(graph, NULL);
        break;
    case CHUNK:
        task = ts_parallel_for_async(1, wait_in_chunk, &self, NULL);
        break;
    }
    counter_wait(&self.ended, 2); /* a join would bring the body to this thread */
    EXPECT_OK(task ? ts_join(task) : ts_group_wait(group));
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
    ts_group_destroy(group);
    ts_signal_release(self.wake);
}

/* A chunk has no options of its own. */
static void try_bodies_up_to(body_kind last, ts_task_options options, bool must_move)
{
    for (unsigned kind = TASK; kind <= (unsigned)last; kind++) {
        try_body((body_kind)kind, options, must_move);
    }
}

static void restart_with(bool may_migrate, bool no_migration)
{
    ts_scheduler_config config = test_config();
    config.may_migrate = may_migrate;
    config.no_migration = no_migration;
    test_restart(&config);
}

TEST_IN(PARALLEL, every_kind_of_body_waits_for_its_own_busy_thread)
{
    try_bodies_up_to(CHUNK, (ts_task_options){0}, false);
}

TEST_IN(PARALLEL, a_task_or_node_with_may_migrate_leaves_its_busy_thread)
{
    try_bodies_up_to(NODE, (ts_task_options){.may_migrate = true}, true);
}

TEST_IN(PARALLEL, may_migrate_in_the_config_holds_for_every_kind_of_body)
{
    restart_with(true, false);
    try_bodies_up_to(CHUNK, (ts_task_options){0}, true);
}

TEST_IN(PARALLEL, pinned_overrides_may_migrate)
{
    try_bodies_up_to(NODE, (ts_task_options){.pinned = true, .may_migrate = true}, false);
    restart_with(true, false);
    try_bodies_up_to(NODE, (ts_task_options){.pinned = true}, false);
}

TEST_IN(PARALLEL, no_migration_overrides_may_migrate)
{
    restart_with(true, true);
    try_bodies_up_to(CHUNK, (ts_task_options){.may_migrate = true}, false);
}

static TSI_THREAD_LOCAL unsigned visits_to_this_thread;

/* The counts are plain, so that TSan sees a body that reaches another thread's. */
static void use_thread_locals(size_t index, void *arg)
{
    (void)arg;
    volatile unsigned *visits = &visits_to_this_thread;
    const volatile int *error = &errno;
    const void *thread = thread_id();
    for (int i = 0; i < 50; i++) {
        errno = (int)index + 1;
        const unsigned before = *visits = *visits + 1;
        EXPECT_OK(ts_sleep(1, NULL));
        EXPECT(thread_id() == thread && *visits >= before);
        EXPECT_EQ(*error, index + 1);
        thread_set_errno(ERANGE);
        EXPECT_EQ(errno, ERANGE);
    }
}

DUAL_TEST(plain_errno_and_thread_locals_are_right_after_a_wait)
{
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, 16, use_thread_locals, NULL, NULL));
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}
