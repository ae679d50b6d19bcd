#include "support/test.h"

DUAL_TEST(a_handle_settles_at_the_first_opening_after_it_was_taken)
{
    ts_gate *gate = ts_gate_create(&(ts_gate_options){.name = "frame"});
    ts_gate_open(gate);
    ts_task *first = ts_gate_next_async(gate);
    ts_task *also_first = ts_gate_next_async(gate);
    EXPECT_STATUS(ts_poll(first), TS_PENDING);
    ts_gate_open(gate);
    ts_task *second = ts_gate_next_async(gate);
    EXPECT_OK(ts_join(first));
    EXPECT_STATUS(ts_poll(second), TS_PENDING);
    ts_gate_open(gate);
    ts_gate_destroy(gate);
    EXPECT_OK(ts_join(second));
    EXPECT_OK(ts_join(also_first));
}

typedef struct stream {
    ts_gate *gate;
    counter steps;
} stream;

static void step_each_frame(void *arg)
{
    stream *self = arg;
    ts_status status = TS_OK;
    while ((status = ts_gate_next(self->gate)) == TS_OK) {
        counter_add(&self->steps, 1);
    }
    EXPECT_STATUS(status, TS_CANCELLED);
}

TEST(each_opening_releases_each_waiter_once_and_destroying_cancels_them)
{
    stream self = {.gate = ts_gate_create(NULL)};
    ts_task *first = launch_until_suspended(step_each_frame, &self, NULL);
    ts_task *second = launch_until_suspended(step_each_frame, &self, NULL);
    for (unsigned frame = 1; frame <= 5; frame++) {
        ts_gate_open(self.gate);
        counter_wait(&self.steps, 2 * frame);
        workers_flush();
        EXPECT_EQ(counter_get(&self.steps), 2 * frame);
    }
    ts_task *handle = ts_gate_next_async(self.gate);
    ts_gate_destroy(self.gate);
    EXPECT_OK(ts_join(first));
    EXPECT_OK(ts_join(second));
    EXPECT_STATUS(ts_join(handle), TS_CANCELLED);
}

static void pass_twenty_times(void *arg)
{
    stream *self = arg;
    for (int i = 0; i < 20; i++) {
        EXPECT_OK(ts_gate_next(self->gate));
    }
    counter_add(&self->steps, 1);
}

TEST(an_outside_thread_may_wait_at_a_gate)
{
    stream self = {.gate = ts_gate_create(NULL)};
    outside_thread other;
    thread_start(&other, pass_twenty_times, &self);
    while (counter_get(&self.steps) == 0) {
        ts_gate_open(self.gate);
        tsi_os_yield();
    }
    thread_join(&other);
    ts_gate_destroy(self.gate);
}

static void pass_and_note(void *arg)
{
    EXPECT_OK(ts_gate_next(arg));
    note('g');
}

/* A waiter that kept its thread could resume beside the other work, in no order. */
static void expect_resume_order(ts_priority gate_priority, const char *order)
{
    ts_gate *gate = ts_gate_create(&(ts_gate_options){.priority = gate_priority});
    ts_task_release(launch_until_suspended(pass_and_note, gate, &(ts_task_options){.may_migrate = true}));
    workers_hold();
    EXPECT_OK(ts_detach(ts_launch(note_task, LETTER('n'), NULL)));
    ts_gate_open(gate);
    EXPECT_OK(ts_detach(ts_launch(note_task, LETTER('n'), NULL)));
    workers_release();
    ts_scheduler_destroy();
    EXPECT_TEXT(notes(), order);
    ts_gate_destroy(gate);
}

TEST_IN(ORDERED, waiters_resume_at_low_priority) { expect_resume_order(TS_PRIORITY_DEFAULT, "nng"); }
TEST_IN(ORDERED, waiters_resume_at_the_gates_priority) { expect_resume_order(TS_PRIORITY_HIGH, "gnn"); }
