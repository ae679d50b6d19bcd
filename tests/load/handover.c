/* Tasks that are made on one thread and released on another. */
#include "support/test.h"

enum { BATCH = 1000, IN_FLIGHT = 4, BATCHES = TSI_ASAN || TSI_TSAN ? 200 : 10000 };

typedef struct conveyor {
    ts_task *tasks[IN_FLIGHT][BATCH];
    counter made;
    counter released;
    tsi_atomic runs;
} conveyor;

/* Not a counter, which would make a system call each time while a thread waits on another. */
static void count_run(void *runs) { tsi_add(runs, 1); }

static void make_batches(void *arg)
{
    conveyor *self = arg;
    for (unsigned batch = 0; batch < BATCHES; batch++) {
        counter_wait(&self->released, batch < IN_FLIGHT ? 0 : batch + 1 - IN_FLIGHT);
        for (unsigned i = 0; i < BATCH; i++) {
            self->tasks[batch % IN_FLIGHT][i] = ts_launch(count_run, &self->runs, NULL);
        }
        counter_add(&self->made, 1);
    }
}

/* The bound is for the tasks in flight, the caches and their slabs. Losing one block in a thousand
 * would exceed it. */
static void release_batches(conveyor *self)
{
    const size_t bound = allocator_live_bytes() + (size_t)(IN_FLIGHT + 4) * BATCH * 256;
    for (unsigned batch = 0; batch < BATCHES; batch++) {
        counter_wait(&self->made, batch + 1);
        EXPECT_OK(ts_await_all(self->tasks[batch % IN_FLIGHT], BATCH, NULL));
        for (unsigned i = 0; i < BATCH; i++) {
            ts_task_release(self->tasks[batch % IN_FLIGHT][i]);
        }
        counter_add(&self->released, 1);
    }
    ck_assert_uint_le(allocator_live_bytes(), bound);
    ck_assert_uint_eq(tsi_load(&self->runs), (size_t)BATCHES * BATCH);
}

TEST_IN(TWO_WORKERS, ten_million_tasks_from_a_worker_leave_memory_flat)
{
    static conveyor self;
    ts_task *maker = ts_launch(make_batches, &self, NULL);
    release_batches(&self);
    ASSERT_OK(ts_join(maker));
}

TEST_IN(ONE_WORKER, ten_million_tasks_from_an_outside_thread_leave_memory_flat)
{
    static conveyor self;
    outside_thread maker;
    thread_start(&maker, make_batches, &self);
    release_batches(&self);
    thread_join(&maker);
}
