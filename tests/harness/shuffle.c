#include "graph/graphs.h"
#include "support/patience.h"

static ts_status restart_with_seed(uint64_t seed)
{
    ts_scheduler_config config = test_config();
    config.shuffle_seed = seed;
    ts_scheduler_destroy();
    return ts_scheduler_create(&config);
}

#if TS_SAFETY_CHECKS

enum { SEEDS = 60, LONGEST = 64 };

/* How many different lines of notes the scenario leaves. Each seed must leave the same one twice. */
static size_t count_outcomes(void (*scenario)(void))
{
    static char seen[SEEDS][LONGEST];
    size_t different = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        for (int replay = 0; replay < 2; replay++) {
            EXPECT_OK(restart_with_seed(seed));
            notes_clear();
            scenario();
            if (replay) {
                EXPECT_TEXT(notes(), seen[different]);
            }
            snprintf(seen[different], LONGEST, "%s", notes());
        }
        size_t first = 0;
        while (strcmp(seen[first], seen[different]) != 0) {
            first++;
        }
        different += first == different;
    }
    return different;
}

static void launch_three(void)
{
    ts_task *tasks[3];
    for (size_t i = 0; i < 3; i++) {
        tasks[i] = ts_launch(note_task, LETTER("abc"[i]), NULL);
    }
    for (size_t i = 0; i < 3; i++) {
        EXPECT_OK(ts_join(tasks[i]));
    }
}

TEST_IN(TWO_WORKERS, ready_tasks_start_in_any_order) { EXPECT_EQ(count_outcomes(launch_three), 6); }

TEST_IN(ONE_WORKER, the_last_of_many_ready_nodes_often_starts_before_the_first)
{
    enum { WIDTH = 200 };
    ts_graph *graph = ts_graph_create(NULL);
    add_note(graph, TS_NO_USES, "first");
    for (int i = 0; i < WIDTH; i++) {
        ts_graph_add(graph, TS_NO_USES, idle_body, NULL, NULL);
    }
    add_note(graph, TS_NO_USES, "last");
    ASSERT_OK(ts_graph_compile(graph, NULL));
    unsigned overtaken = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        ASSERT_OK(restart_with_seed(seed));
        notes_clear();
        ASSERT_OK(ts_graph_run(graph, NULL));
        overtaken += notes()[0] == 'l';
    }
    ck_assert_uint_gt(overtaken, SEEDS / 4);
    ts_graph_destroy(graph);
}

static void set_to(void *const objects[], void *arg) { *(int *)objects[0] = *(const int *)arg; }

static void increment_in_two_accesses(void *arg)
{
    int value = int_read(arg) + 1;
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(arg)), set_to, &value, NULL));
}

static void increment_in_one_access(void *arg)
{
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(arg)), increment_body, NULL, NULL));
}

static void increment_twice(ts_task_fn increment)
{
    ts_guarded *object = int_create("count", 0);
    ts_task *other = ts_launch(increment, object, NULL);
    increment(object);
    EXPECT_OK(ts_join(other));
    note((char)('0' + int_read(object)));
    ts_guarded_destroy(object);
}

static void lose_an_update(void) { increment_twice(increment_in_two_accesses); }

static void lose_none(void) { increment_twice(increment_in_one_access); }

TEST_IN(ONE_WORKER, a_gap_between_two_accesses_shows_and_one_access_does_not)
{
    EXPECT_EQ(count_outcomes(lose_an_update), 2);
    EXPECT_EQ(count_outcomes(lose_none), 1);
}

static void run_three_writers(const ts_compile_options *options)
{
    ts_guarded *object = int_create("object", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *first = add_note(graph, TS_USES(TS_WRITE(object)), "a");
    add_note(graph, TS_USES(TS_WRITE(object)), "b");
    ts_graph_node_after(add_note(graph, TS_USES(TS_WRITE(object)), "c"), first);
    EXPECT_OK(ts_graph_compile(graph, options));
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT(strchr(notes(), 'a') < strchr(notes(), 'c'));
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

static void rely_on_declaration(void) { run_three_writers(NULL); }

static void say_so(void) { run_three_writers(&(ts_compile_options){.declared_order_is_intent = true}); }

TEST_IN(ONE_WORKER, the_declared_order_is_kept)
{
    EXPECT_EQ(count_outcomes(rely_on_declaration), 1);
    EXPECT_TEXT(notes(), "abc");
}

TEST_IN(ONE_WORKER, on_request_compiling_picks_among_the_orders_that_explicit_edges_allow)
{
    tsi_process_set_variable("TS_SHUFFLE_ORDER", "1");
    EXPECT_EQ(count_outcomes(rely_on_declaration), 3);
    EXPECT_EQ(count_outcomes(say_so), 1);
    tsi_process_set_variable("TS_SHUFFLE_ORDER", NULL);
}

TEST_IN(ONE_WORKER, a_bad_request_for_other_orders_is_refused)
{
    static const char *const values[] = {"yes", "2", "-1", "1x"};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        tsi_process_set_variable("TS_SHUFFLE_ORDER", values[i]);
        EXPECT_STATUS(restart_with_seed(1), TS_INVALID);
        EXPECT_ERROR(TS_INVALID, "TS_SHUFFLE_ORDER is");
        EXPECT_ERROR(TS_INVALID, values[i]);
    }
    tsi_process_set_variable("TS_SHUFFLE_ORDER", NULL);
}

static void note_slot(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)arg;
    EXPECT(slot < ts_worker_count());
    note((char)('0' + slot));
}

static void loop_over_slots(void)
{
    EXPECT_OK(ts_parallel_for(6, note_slot, NULL, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}));
}

TEST_IN(ONE_WORKER | TWO_WORKERS, chunks_are_dealt_over_several_slots_with_no_threads)
{
    EXPECT(count_outcomes(loop_over_slots) > 5);
    EXPECT(ts_scheduler_current_config().single_threaded);
    EXPECT_EQ(ts_worker_count(), test_config().workers == 2 ? 2 : 4);
}

typedef struct caller {
    ts_task_fn call;
    void *arg;
    counter step;
} caller;

static void call_until_told(void *arg)
{
    caller *self = arg;
    counter_add(&self->step, 1);
    while (counter_get(&self->step) < 2) {
        self->call(self->arg);
    }
    counter_add(&self->step, 1);
}

static void stop_schedulers_beside(ts_task_fn call, void *arg)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        ASSERT_OK(restart_with_seed(seed));
        caller self = {.call = call, .arg = arg};
        outside_thread other;
        thread_start(&other, call_until_told, &self);
        counter_block(&self.step, 1);
        ts_scheduler_destroy();
        counter_add(&self.step, 1);
        ck_assert(counter_reaches(&self.step, 3));
        thread_join(&other);
    }
}

static void yield_once(void *arg)
{
    (void)arg;
    ts_yield();
}

TEST_IN(ONE_WORKER, another_thread_may_yield_while_the_scheduler_stops) { stop_schedulers_beside(yield_once, NULL); }

TEST_IN(ONE_WORKER, another_thread_may_pass_a_signal_while_the_scheduler_stops)
{
    ts_signal *open = ts_signal_create(NULL);
    ts_signal_trigger(open);
    stop_schedulers_beside(wait_task, open);
    ts_signal_release(open);
}

static void await_once(void *task) { EXPECT_OK(ts_await(task)); }

TEST_IN(ONE_WORKER, another_thread_may_await_a_settled_task_while_the_scheduler_stops)
{
    ts_task *settled = ts_launch(idle_task, NULL, NULL);
    ASSERT_OK(ts_await(settled));
    stop_schedulers_beside(await_once, settled);
    ts_task_release(settled);
}

static void access_once(void *object) { EXPECT_OK(ts_access(TS_USES(TS_READ(object)), idle_body, NULL, NULL)); }

TEST_IN(ONE_WORKER, another_thread_may_access_a_free_object_while_the_scheduler_stops)
{
    ts_guarded *object = int_create(NULL, 0);
    stop_schedulers_beside(access_once, object);
    ts_guarded_destroy(object);
}

#else

TEST_IN(ONE_WORKER, shipping_refuses_a_shuffle_seed)
{
    EXPECT_STATUS(restart_with_seed(1), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "TS_SAFETY_CHECKS");
}

#endif
