/* A body that cannot return lends its seat, which costs a thread. Only loans count against the bound on those, and a
 * backlog that gets no loan still gets its turn elsewhere. */
#include "support/patience.h"
#include "support/test.h"

enum { BACKLOG = 12, LOANS_PER_WORKER = 3 };

static const ts_task_options low = {.priority = TS_PRIORITY_LOW};

typedef struct scene {
    counter blocked;
    counter looping;
    counter served;
    counter over;
} scene;

static void work_until_over(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const scene *self = arg;
    for (; begin < end && !counter_get(&self->over); begin++) {
        work_for_us(10);
    }
}

static void loop_until_over(void *arg)
{
    scene *self = arg;
    counter_add(&self->looping, 1);
    while (!counter_get(&self->over)) {
        EXPECT_OK(ts_parallel_for(100000, work_until_over, self, &(ts_parallel_options){.max_workers = 1}));
    }
}

/* Outlasts a slice, so that each needs a turn of its own. */
static void serve(void *arg)
{
    work_for_us(500);
    counter_add(&((scene *)arg)->served, 1);
}

static void expect_backlog_to_be_served(scene *self)
{
    for (unsigned i = 0; i < BACKLOG; i++) {
        EXPECT_OK(ts_detach(ts_launch(serve, self, &low)));
    }
    EXPECT(counter_reaches(&self->served, BACKLOG));
    counter_add(&self->over, 1);
    ts_scheduler_destroy();
}

/* ---- Beside threads that have no seat for other reasons ---- */

static void block(void *arg)
{
    scene *self = arg;
    counter_add(&self->blocked, 1);
    counter_wait(&self->over, 1);
}

static void block_in_call(void *arg) { EXPECT_OK(ts_blocking_call(block, arg)); }

static void block_in_scope(void *arg)
{
    EXPECT(ts_blocking_begin());
    block(arg);
    ts_blocking_end();
}

static void expect_loans_beside(ts_task_fn blocker, ts_affinity affinity)
{
    scene self = {0};
    for (unsigned i = 0; i < LOANS_PER_WORKER; i++) {
        EXPECT_OK(ts_detach(ts_launch(blocker, &self, &(ts_task_options){.affinity = affinity})));
    }
    counter_wait(&self.blocked, LOANS_PER_WORKER);
    EXPECT_OK(ts_detach(ts_launch(loop_until_over, &self, &low)));
    counter_wait(&self.looping, 1);
    expect_backlog_to_be_served(&self);
}

TEST_IN(ONE_WORKER, a_loop_lends_to_a_backlog_beside_blocking_calls)
{
    expect_loans_beside(block_in_call, TS_AFFINITY_ANY);
}

TEST_IN(ONE_WORKER, a_loop_lends_to_a_backlog_beside_blocking_scopes)
{
    expect_loans_beside(block_in_scope, TS_AFFINITY_ANY);
}

TEST_IN(ONE_WORKER, a_loop_lends_to_a_backlog_beside_background_work)
{
    ts_scheduler_config config = test_config();
    config.background_workers = LOANS_PER_WORKER;
    test_restart(&config);
    expect_loans_beside(block, TS_AFFINITY_BACKGROUND);
}

/* ---- At the bound ---- */

static void start_long_loops(scene *self, unsigned count)
{
    workers_hold();
    for (unsigned i = 0; i < count; i++) {
        EXPECT_OK(ts_detach(ts_launch(loop_until_over, self, &low)));
    }
    workers_release();
}

TEST_IN(ONE_WORKER, a_backlog_of_long_loops_gets_few_threads)
{
    enum { LOOPS = 40 };
    scene self = {0};
    start_long_loops(&self, LOOPS);
    EXPECT(counter_reaches(&self.looping, LOANS_PER_WORKER));
    EXPECT(!counter_reaches_within(&self.looping, 3 * LOANS_PER_WORKER, TS_MILLISECONDS(200)));
    counter_add(&self.over, 1);
    ts_scheduler_destroy();
}

static void poll_until_over(void *arg)
{
    const scene *self = arg;
    while (!counter_get(&self->over)) {
        work_for_us(10);
        ts_yield();
    }
}

/* The loops use up the loans, so only the pollers' worker is left to start the backlog. */
TEST_IN(TWO_WORKERS, a_backlog_that_gets_no_loan_is_served_between_other_jobs)
{
    enum { LOOPS = 2 + 2 * LOANS_PER_WORKER };
    scene self = {0};
    for (unsigned i = 0; i < 2; i++) {
        EXPECT_OK(ts_detach(launch_on_worker(1, poll_until_over, &self)));
    }
    for (unsigned i = 0; i < LOOPS; i++) {
        EXPECT_OK(ts_detach(ts_launch(loop_until_over, &self, &low)));
        EXPECT(counter_reaches(&self.looping, i + 1));
    }
    expect_backlog_to_be_served(&self);
}
