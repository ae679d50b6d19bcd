/* What shuffle must leave alone, and how long it holds work back. */
#include "support/test.h"

#if TS_SAFETY_CHECKS

enum { SEEDS = 24, BODIES = 4 };

static void restart(uint64_t seed)
{
    ts_scheduler_config config = test_config();
    config.shuffle_seed = seed;
    test_restart(&config);
}

static void run_tasks(ts_task_fn fn, void *arg, const ts_task_options *options)
{
    ts_task *tasks[BODIES];
    for (size_t i = 0; i < BODIES; i++) {
        tasks[i] = ts_launch(fn, arg, options);
    }
    for (size_t i = 0; i < BODIES; i++) {
        EXPECT_OK(ts_join(tasks[i]));
    }
}

/* ---- Stretches in which no other body may run on the thread ---- */

/* It stands for a mutex or a thread-local. A body that found it entered would hang or corrupt that. */
typedef struct section {
    void (*inside)(struct section *self);
    ts_guarded *shared;
    ts_guarded *other;
    ts_task *settled;
    bool is_entered;
    unsigned intrusions;
} section;

static void pass_section(void *arg)
{
    section *self = arg;
    self->intrusions += self->is_entered;
    self->is_entered = true;
    self->inside(self);
    self->is_entered = false;
}

static void knock(void *arg)
{
    section *self = arg;
    self->intrusions += self->is_entered;
}

/* Tasks with these options pass the section, and so does the test's thread if they have none or are its own. */
static unsigned count_intrusions(void (*inside)(section *self), const ts_task_options *options)
{
    section self = {.inside = inside};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        restart(seed);
        self.shared = int_create("shared", 1);
        self.other = int_create("other", 2);
        self.settled = ts_launch(idle_task, NULL, NULL);
        EXPECT_OK(ts_await(self.settled));
        run_tasks(pass_section, &self, options);
        if (!options || options->affinity == TS_AFFINITY_MAIN) {
            ts_task *rivals[] = {ts_launch(knock, &self, options), ts_launch(knock, &self, options)};
            pass_section(&self);
            EXPECT_OK(ts_join(rivals[0]));
            EXPECT_OK(ts_join(rivals[1]));
        }
        ts_pump(); /* for the detached tasks */
        ts_task_release(self.settled);
        ts_guarded_destroy(self.shared);
        ts_guarded_destroy(self.other);
    }
    return self.intrusions;
}

static const ts_task_options only_tasks = {.name = "rival"};

static void increment(ts_guarded *object)
{
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), increment_body, NULL, NULL));
}

static void idle_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot, (void)arg;
}

static const ts_parallel_options one_by_one = {.balance = TS_BALANCE_SINGLE};

static void loop(section *self) { EXPECT_OK(ts_parallel_for(8, idle_range, self, &one_by_one)); }

static void launch_knock(void *self) { EXPECT_OK(ts_detach(ts_launch(knock, self, NULL))); }

static void loop_branch(void *self) { loop(self); }

static void invoke_loops_and_launches(section *self)
{
    const ts_branch branches[] = {{loop_branch, self}, {launch_knock, self}, {loop_branch, self}};
    EXPECT_OK(ts_parallel_invoke(branches, COUNT_OF(branches), NULL));
}

TEST_IN(ONE_WORKER, no_other_body_runs_during_a_blocking_loop)
{
    EXPECT_EQ(count_intrusions(loop, NULL), 0);
    EXPECT_EQ(count_intrusions(invoke_loops_and_launches, NULL), 0);
    EXPECT_EQ(count_intrusions(loop, &(ts_task_options){.affinity = TS_AFFINITY_MAIN}), 0);
}

static void pass_in_chunk(size_t begin, size_t end, unsigned slot, void *self)
{
    (void)begin, (void)end, (void)slot;
    pass_section(self);
}

TEST_IN(ONE_WORKER, no_sibling_runs_during_the_loop_of_a_chunk)
{
    section self = {.inside = loop};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        restart(seed);
        EXPECT_OK(ts_parallel_for(8, pass_in_chunk, &self, &one_by_one));
    }
    EXPECT_EQ(self.intrusions, 0);
}

static void launch_and_await_settled(section *self)
{
    launch_knock(self);
    EXPECT_OK(ts_await(self->settled));
    launch_knock(self);
}

TEST_IN(ONE_WORKER, no_other_body_runs_at_a_launch_or_at_a_wait_that_is_over)
{
    EXPECT_EQ(count_intrusions(launch_and_await_settled, NULL), 0);
}

static void access_again_and_again(section *self)
{
    for (int i = 0; i < 8; i++) {
        increment(self->shared);
    }
}

static void access_own_objects(section *self)
{
    launch_knock(self);
    ts_guarded *own[] = {int_create(NULL, 0), int_create(NULL, 0)};
    for (size_t i = 0; i < 4; i++) {
        increment(own[i % 2]);
    }
    ts_guarded_destroy(own[0]);
    ts_guarded_destroy(own[1]);
}

static void only_read(section *self) { EXPECT_EQ(int_read(self->shared) + int_read(self->other), 0); }

TEST_IN(ONE_WORKER, no_other_body_runs_at_a_first_or_repeated_access_or_at_an_uncontested_object)
{
    EXPECT_EQ(count_intrusions(access_again_and_again, &only_tasks), 0);
    EXPECT_EQ(count_intrusions(access_own_objects, NULL), 0);
    EXPECT_EQ(count_intrusions(only_read, NULL), 0);
}

static void read_then_write(section *self)
{
    (void)int_read(self->shared);
    increment(self->shared);
    increment(self->other);
}

static void under_guard(section *self)
{
    EXPECT_OK(ts_guard_begin(TS_USES(TS_WRITE(self->shared), TS_WRITE(self->other)), NULL));
    read_then_write(self);
    ts_yield();
    ts_guard_end();
}

static void in_blocking_scope(section *self)
{
    ts_blocking_begin();
    read_then_write(self);
    ts_blocking_end();
}

static void with_worker_index(section *self)
{
    EXPECT(ts_worker_index() >= 0);
    read_then_write(self);
}

TEST_IN(ONE_WORKER, no_other_body_runs_under_a_guard_in_a_scope_or_on_the_same_index)
{
    EXPECT(count_intrusions(read_then_write, &only_tasks) > 0);
    EXPECT_EQ(count_intrusions(under_guard, &only_tasks), 0);
    EXPECT_EQ(count_intrusions(in_blocking_scope, NULL), 0);
    EXPECT_EQ(count_intrusions(with_worker_index, &only_tasks), 0);
}

TEST_IN(ONE_WORKER, bodies_that_are_bound_to_one_thread_do_not_interleave)
{
    EXPECT_EQ(count_intrusions(read_then_write, &(ts_task_options){.affinity = TS_AFFINITY_MAIN}), 0);
    EXPECT_EQ(count_intrusions(read_then_write, &(ts_task_options){.affinity = TS_AFFINITY_WORKER}), 0);
}

TEST_IN(ONE_WORKER, on_request_it_switches_only_at_waits_or_at_every_call)
{
    tsi_process_set_variable("TS_SHUFFLE_AT", "waits");
    EXPECT_EQ(count_intrusions(read_then_write, NULL), 0);
    tsi_process_set_variable("TS_SHUFFLE_AT", "calls");
    EXPECT(count_intrusions(launch_and_await_settled, NULL) > 0);
    EXPECT(count_intrusions(loop, NULL) > 0);
    tsi_process_set_variable("TS_SHUFFLE_AT", "random");
    ts_scheduler_destroy();
    EXPECT_STATUS(ts_scheduler_create(&(ts_scheduler_config){.shuffle_seed = 1}), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "TS_SHUFFLE_AT is \"random\"");
    tsi_process_set_variable("TS_SHUFFLE_AT", NULL);
}

/* ---- Orders ---- */

TEST_IN(ONE_WORKER, an_objects_queue_keeps_its_order)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        restart(seed);
        notes_clear();
        ts_guarded *object = int_create(NULL, 0);
        for (const char *letter = "abcde"; *letter; letter++) {
            EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(object)), note_body, LETTER(*letter), NULL)));
        }
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), note_body, LETTER('f'), NULL));
        EXPECT_TEXT(notes(), "abcdef");
        ts_guarded_destroy(object);
    }
}

static void await_a_task(size_t begin, size_t end, unsigned slot, void *runs)
{
    (void)begin, (void)end, (void)slot;
    EXPECT_OK(ts_join(ts_launch(count_task, runs, NULL)));
    ts_yield();
}

static void loop_that_waits(void *runs) { EXPECT_OK(ts_parallel_for(4, await_a_task, runs, &one_by_one)); }

TEST_IN(ONE_WORKER, a_loop_whose_chunks_wait_lets_other_work_run)
{
    counter runs = {0};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        restart(seed);
        loop_that_waits(&runs);
        run_tasks(loop_that_waits, &runs, NULL);
    }
    EXPECT_EQ(counter_get(&runs), SEEDS * (BODIES + 1) * 4);
}

/* ---- Polling ---- */

enum { MOST_POLLS = 200000 };

typedef struct polling {
    bool (*is_over)(struct polling *self);
    ts_guarded *object;
    ts_task *task;
    counter runs;
} polling;

static bool by_yield(polling *self)
{
    ts_yield();
    return counter_get(&self->runs) > 0;
}

static bool by_poll(polling *self) { return ts_poll(self->task) != TS_PENDING; }

static bool by_try(polling *self)
{
    const bool is_free = ts_guard_try(TS_USES(TS_READ(self->object)), NULL) == TS_OK;
    if (is_free) {
        ts_guard_end();
    }
    return is_free;
}

static void poll_until_over(void *arg)
{
    polling *self = arg;
    unsigned polls = 0;
    while (polls < MOST_POLLS && !self->is_over(self)) {
        polls++;
    }
    EXPECT(polls < MOST_POLLS);
}

TEST_IN(ONE_WORKER, polling_ends_although_the_work_is_held_back)
{
    bool (*const ways[])(polling *self) = {by_yield, by_poll, by_try};
    for (uint64_t seed = 1; seed <= 3 * (uint64_t)SEEDS; seed++) {
        restart(seed);
        polling self = {.is_over = ways[seed % 3], .object = int_create(NULL, 0)};
        self.task = ts_access_async(TS_USES(TS_WRITE(self.object)), count_body, &self.runs, NULL);
        if (seed % 4 == 0) {
            poll_until_over(&self);
        } else {
            run_tasks(poll_until_over, &self, seed % 4 == 1 ? &(ts_task_options){.affinity = TS_AFFINITY_MAIN} : NULL);
        }
        EXPECT_OK(ts_join(self.task));
        ts_guarded_destroy(self.object);
    }
}

/* ---- Holding back ---- */

/* How many of 40 seeds leave a task unstarted behind that many others, which run one after another. */
static unsigned count_late_starts(unsigned steps)
{
    unsigned late = 0;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        restart(seed);
        counter runs = {0};
        ts_task *early = ts_launch(count_task, &runs, NULL);
        for (unsigned step = 0; step < steps && counter_get(&runs) == 0; step++) {
            EXPECT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
        }
        late += counter_get(&runs) == 0;
        EXPECT_OK(ts_join(early));
    }
    return late;
}

TEST_IN(ONE_WORKER, some_seeds_hold_one_task_back_behind_a_thousand)
{
    const unsigned late = count_late_starts(1000);
    EXPECT(late >= 2 && late <= 20);
    EXPECT_EQ(count_late_starts(1000), late);
}

static void note_lateness(void *const objects[], void *runs) { *(int *)objects[0] = counter_get(runs) == 0; }

TEST_IN(ONE_WORKER, some_seeds_hold_a_node_back_behind_a_chain_even_on_the_main_thread)
{
    for (ts_affinity affinity = TS_AFFINITY_ANY; affinity <= TS_AFFINITY_MAIN; affinity++) {
        int late = 0;
        for (uint64_t seed = 1; seed <= 40; seed++) {
            restart(seed);
            counter runs = {0};
            ts_guarded *chain = int_create("chain", 0);
            ts_graph *graph = ts_graph_create(NULL);
            ts_graph_add(graph, TS_NO_USES, count_body, &runs, &(ts_graph_node_options){.affinity = affinity});
            for (int i = 0; i < 100; i++) {
                ts_graph_add(graph, TS_USES(TS_WRITE(chain)), note_lateness, &runs, NULL);
            }
            EXPECT_OK(ts_graph_compile(graph, NULL));
            EXPECT_OK(ts_graph_run(graph, NULL));
            late += int_read(chain);
            ts_graph_destroy(graph);
            ts_guarded_destroy(chain);
        }
        EXPECT(late >= 2 && late <= 20);
    }
}

#endif
