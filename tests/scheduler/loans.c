/* A body that cannot return lends its seat, which costs a thread. Only loans count against the bound on those, and a
 * backlog that gets no loan still gets its turn elsewhere. */
#include "scheduler/seats/seats.h"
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

static void expect_few_threads(ts_task_fn looper)
{
    enum { LOOPS = 40 };
    scene self = {0};
    workers_hold();
    for (unsigned i = 0; i < LOOPS; i++) {
        EXPECT_OK(ts_detach(ts_launch(looper, &self, &low)));
    }
    workers_release();
    EXPECT(counter_reaches(&self.looping, LOANS_PER_WORKER));
    EXPECT(!counter_reaches_within(&self.looping, 3 * LOANS_PER_WORKER, TS_MILLISECONDS(200)));
    counter_add(&self.over, 1);
    ts_scheduler_destroy();
}

TEST_IN(ONE_WORKER, a_backlog_of_long_loops_gets_few_threads) { expect_few_threads(loop_until_over); }

static void loop_between_scopes(void *arg)
{
    scene *self = arg;
    counter_add(&self->looping, 1);
    while (!counter_get(&self->over)) {
        EXPECT_OK(ts_parallel_for(300, work_until_over, self, &(ts_parallel_options){.max_workers = 1}));
        EXPECT(ts_blocking_begin());
        ts_blocking_end();
    }
}

TEST_IN(ONE_WORKER, a_loan_still_counts_after_a_blocking_scope) { expect_few_threads(loop_between_scopes); }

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

#ifndef TS_SHARED /* which hides the library's own variables */

enum { LONG_BACKLOG = 200 };

typedef struct backlog {
    scene *scene;
    counter *makers;
    counter served;
} backlog;

/* Outlasts the age at which a backlog that gets no loan stops rising in rank. */
static void serve_backlog(void *arg)
{
    backlog *self = arg;
    work_for_us(counter_get(&self->scene->over) ? 0 : 12000);
    counter_add(&self->served, 1);
    counter_add(&self->scene->served, 1);
}

static void leave_backlog_and_loop(void *arg)
{
    backlog *self = arg;
    counter_meet(self->makers, 2);
    for (unsigned i = 0; i < LONG_BACKLOG; i++) {
        EXPECT_OK(ts_detach(ts_launch(serve_backlog, self, NULL)));
    }
    loop_until_over(self->scene);
}

/* Real loans would go to long jobs, and the one worker that returns might start such a job itself. */
TEST_IN(NO_SCHEDULER, backlogs_on_two_deques_that_get_no_loan_are_both_served)
{
    enum { WORKERS = 3, TURNS = 48 };
    ASSERT_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = WORKERS}));
    tsi_add(&tsi_the_pool.lenders, WORKERS);
    scene self = {0};
    counter makers = {0};
    backlog backlogs[] = {{.scene = &self, .makers = &makers}, {.scene = &self, .makers = &makers}};
    for (unsigned i = 0; i < 2; i++) {
        EXPECT_OK(ts_detach(launch_on_worker(i, leave_backlog_and_loop, &backlogs[i])));
    }
    EXPECT(counter_reaches(&self.served, TURNS));
    EXPECT(counter_get(&backlogs[0].served) >= TURNS / 4 && counter_get(&backlogs[1].served) >= TURNS / 4);
    counter_add(&self.over, 1);
    tsi_subtract(&tsi_the_pool.lenders, WORKERS);
    ts_scheduler_destroy();
}

#endif
