/* Giving way to other work does not change a pattern's result. */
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
