/* A thread that ends, and the pinned tasks that only it can resume. */
#include "support/test.h"

typedef struct pinned_errand {
    ts_signal *go;
    ts_task *task;
} pinned_errand;

static void start_pinned(void *arg)
{
    pinned_errand *self = arg;
    self->task = ts_launch(wait_task, self->go, &(ts_task_options){.name = "the orphan", .pinned = true});
    ts_pump();
}

static void see_it_out(void *arg)
{
    const pinned_errand *self = arg;
    ts_signal_trigger(self->go);
    EXPECT_OK(ts_await(self->task));
}

static void start_pinned_and_see_it_out(void *arg)
{
    start_pinned(arg);
    see_it_out(arg);
}

static void join_what_a_thread_started(ts_task_fn fn)
{
    pinned_errand self = {.go = ts_signal_create(&(ts_signal_options){.name = "the word"})};
    outside_thread thread;
    thread_start(&thread, fn, &self);
    thread_join(&thread);
    ts_signal_trigger(self.go);
    ASSERT_OK(ts_join(self.task));
    ts_signal_release(self.go);
}

TEST_IN(SINGLE_THREADED, a_thread_may_end_once_its_pinned_tasks_have)
{
    join_what_a_thread_started(start_pinned_and_see_it_out);
}

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET && !defined(_WIN32)

#include <pthread.h>

static pthread_key_t late_key;

/* Keys are destroyed in the order of their making, so this one comes after ts's. */
static void start_pinned_and_see_it_out_at_the_end(void *arg)
{
    start_pinned(arg);
    EXPECT(pthread_key_create(&late_key, see_it_out) == 0 && pthread_setspecific(late_key, arg) == 0);
}

TEST_IN(SINGLE_THREADED, a_thread_may_finish_its_pinned_tasks_in_a_destructor)
{
    join_what_a_thread_started(start_pinned_and_see_it_out_at_the_end);
    pthread_key_delete(late_key);
}

DEATH_TEST_IN(SINGLE_THREADED, a_thread_that_ends_before_its_pinned_task_is_fatal, "deadlock_net: a thread has ended",
              "\"the orphan\"", "awaits signal \"the word\"", "fix:")
{
    join_what_a_thread_started(start_pinned);
}

static void yield_to_a_trigger(void *go)
{
    ts_detach(ts_launch(trigger_task, go, NULL));
    ts_yield();
}

static void leave_during_a_yield(void *arg)
{
    pinned_errand *self = arg;
    self->task =
        ts_launch(yield_to_a_trigger, self->go, &(ts_task_options){.priority = TS_PRIORITY_LOW, .pinned = true});
    ts_signal_wait(self->go);
}

DEATH_TEST_IN(SINGLE_THREADED, a_thread_that_ends_while_its_pinned_task_has_yielded_is_fatal,
              "deadlock_net: a thread has ended", "waits in a yield")
{
    join_what_a_thread_started(leave_during_a_yield);
}

#endif
