/* How a seat changes hands between a worker and a thread that waits. */
#include "scheduler/internal.h"
#include "support/test.h"

#ifndef TS_SHARED /* which hides the pool */

typedef struct scene {
    const void *main_thread;
    ts_signal *wake;
    counter at_post;
    counter pool_has_worked;
    bool played;
} scene;

static void block_on_the_pool(void *arg)
{
    scene *self = arg;
    counter_add(&self->at_post, 1);
    counter_wait(&self->pool_has_worked, 1);
}

/* Keeps the only seat until the main thread has asked for it, and has then gone to its post. */
static void keep_the_seat(void *arg)
{
    scene *self = arg;
    ts_signal_trigger(self->wake);
    while (!tsi_queue_has_work(tsi_queue_for(TS_PRIORITY_HIGH))) {
        tsi_os_yield();
    }
    EXPECT_OK(ts_detach(ts_launch(block_on_the_pool, self, &(ts_task_options){.affinity = TS_AFFINITY_MAIN})));
    counter_wait(&self->at_post, 1);
    EXPECT_OK(ts_detach(ts_launch(count_task, &self->pool_has_worked, NULL)));
}

static void suspend_on_the_main_thread(void *const objects[], void *arg)
{
    (void)objects;
    scene *self = arg;
    if (thread_id() == self->main_thread) {
        self->played = true;
        EXPECT_OK(ts_detach(ts_launch(keep_the_seat, self, NULL)));
        EXPECT_OK(ts_signal_wait(self->wake));
    }
}

TEST_IN(ONE_WORKER, a_seat_is_not_handed_to_a_thread_that_has_gone_to_its_post_since_asking)
{
    scene self = {.main_thread = thread_id(), .wake = ts_signal_create(NULL)};
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, suspend_on_the_main_thread, &self, &(ts_graph_node_options){.pinned = true});
    ASSERT_OK(ts_graph_compile(graph, NULL));
    while (!self.played) { /* the caller can borrow the seat only once the worker is idle */
        ASSERT_OK(ts_graph_run(graph, NULL));
    }
    ck_assert_uint_eq(counter_get(&self.pool_has_worked), 1);
    workers_flush();
    ts_graph_destroy(graph);
    ts_signal_release(self.wake);
}

#endif
