/* Giving way to other work changes no pattern's result, and runs nothing on a loop's caller. */
#include "parallel/patterns.h"
#include "support/patience.h"

enum { ITEMS = 5000 };

typedef struct reduction {
    bool is_disturbed;
    counter intruders_run;
    float sum;
} reduction;

/* Each block launches urgent work, and the last cannot end unless the reduction has given way to some. */
static void sum_and_disturb(size_t begin, size_t end, void *partial, void *arg)
{
    reduction *self = arg;
    for (size_t i = begin; i < end; i++) {
        *(float *)partial += awkward_float(i);
    }
    if (self->is_disturbed) {
        const ts_task_options urgent = {.priority = TS_PRIORITY_HIGH};
        EXPECT_OK(ts_detach(ts_launch(count_task, &self->intruders_run, &urgent)));
        EXPECT(end < ITEMS || counter_reaches(&self->intruders_run, 1));
    }
}

static void add_float(void *into, const void *from, void *arg)
{
    (void)arg;
    *(float *)into += *(const float *)from;
}

static void reduce(void *arg)
{
    reduction *self = arg;
    EXPECT_OK(ts_parallel_reduce(ITEMS, sum_and_disturb, add_float, &self->sum, sizeof self->sum, self, NULL));
}

TEST_IN(THREADED, a_reduced_float_has_the_same_bits_when_the_reduction_gives_way)
{
    reduction alone = {0}, in_a_task = {.is_disturbed = true}, on_this_thread = {.is_disturbed = true};
    reduce(&alone);
    reduce(&on_this_thread);
    ASSERT_OK(ts_detach(ts_launch(reduce, &in_a_task, NULL)));
    ts_scheduler_destroy();
    EXPECT(same_bytes(&on_this_thread.sum, &alone.sum, sizeof alone.sum));
    EXPECT(same_bytes(&in_a_task.sum, &alone.sum, sizeof alone.sum));
}

/* ---- A lock across a loop that gives way ---- */

typedef struct rivals {
    user_lock lock;
    ts_signal *wake;
} rivals;

static void lock_when_woken(void *arg)
{
    rivals *self = arg;
    EXPECT_OK(ts_signal_wait(self->wake));
    lock_task(&self->lock);
}

static void loop_under_lock(void *arg)
{
    rivals *self = arg;
    counter items = {0};
    user_lock_acquire(&self->lock);
    ts_signal_trigger(self->wake);
    EXPECT_OK(ts_parallel_for(4, count_range, &items, NULL));
    user_lock_release(&self->lock);
}

TEST_IN(ONE_WORKER, no_urgent_body_resumes_on_a_loops_caller_as_the_loop_ends)
{
    rivals self = {.wake = ts_signal_create(NULL)};
    const ts_task_options urgent = {.priority = TS_PRIORITY_HIGH, .affinity = TS_AFFINITY_WORKER};
    ts_task *woken = launch_until_suspended(lock_when_woken, &self, &urgent);
    ASSERT_OK(ts_join(launch_on_worker(0, loop_under_lock, &self)));
    ASSERT_OK(ts_join(woken));
    ts_signal_release(self.wake);
}
