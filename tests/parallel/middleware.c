/* The sample's adapter, under an engine that uses tasks as Box2D does: ranges with scratch memory for each worker,
 * handles that stay open across other waits, and solver tasks that spin until the first ends. */
#include "../../samples/middleware/adapter.h"
#include "support/test.h"

enum { BODIES = 500, MIN_RANGE = 16, MAX_WORKERS = 8, STAGES = 4, BLOCKS = 10, STEPS = 20, WORLDS = 2 };

typedef struct world world;

typedef struct solver_task {
    world *world;
    bool leads;
} solver_task;

struct world {
    Adapter adapter;
    bool split_waits;   /* so that the stepper suspends with the whole solver queued */
    bool is_plain;      /* the solver's tasks are, and the stepper competes to be the first of them */
    ts_guarded *object; /* if the stepper holds one */
    unsigned values[BODIES];
    counter scratch_users[MAX_WORKERS];
    unsigned scratch[MAX_WORKERS];
    unsigned trees, splits;

    tsi_atomic offered, claimed, solved; /* blocks, over all stages of a step */
    tsi_atomic over, has_leader;
};

static void expect_grant(const world *self) { EXPECT(!self->object || ts_holds(self->object, TS_MODE_WRITE)); }

static void collide(int begin, int end, uint32_t worker, void *context)
{
    world *self = context;
    expect_grant(self);
    EXPECT(worker < self->adapter.workers);
    EXPECT(end - begin >= MIN_RANGE || end == BODIES);
    EXPECT_EQ(counter_add(&self->scratch_users[worker], 1), 1);
    for (int i = begin; i < end; i++) {
        self->values[i]++;
        self->scratch[worker]++;
    }
    counter_add(&self->scratch_users[worker], (unsigned)-1);
}

static void rebuild_tree(int begin, int end, uint32_t worker, void *context)
{
    (void)worker;
    expect_grant(context);
    ((world *)context)->trees += (unsigned)(end - begin);
}

static void split_island(int begin, int end, uint32_t worker, void *context)
{
    (void)worker;
    world *self = context;
    if (self->split_waits) {
        EXPECT_OK(ts_join(ts_launch_after(1, idle_task, NULL, NULL)));
    }
    self->splits += (unsigned)(end - begin);
}

static void solve_a_block_or_spin(world *self)
{
    const size_t block = tsi_load(&self->claimed);
    if (block >= tsi_load_acquire(&self->offered) || !tsi_cas(&self->claimed, block, block + 1)) {
        tsi_os_yield();
        return;
    }
    for (size_t i = block % BLOCKS; i < BODIES; i += BLOCKS) {
        self->values[i] = self->values[i] * 3 + (unsigned)(block / BLOCKS);
    }
    tsi_add(&self->solved, 1);
}

static void solve_plainly(void *context)
{
    const solver_task *task = context;
    world *self = task->world;
    expect_grant(self);
    if (!task->leads) {
        while (!tsi_load(&self->over)) {
            solve_a_block_or_spin(self);
        }
        return;
    }
    if (!tsi_cas(&self->has_leader, false, true)) {
        return;
    }
    for (size_t stage = 1; stage <= STAGES; stage++) {
        tsi_store_release(&self->offered, stage * BLOCKS);
        while (tsi_load_acquire(&self->solved) < stage * BLOCKS) {
            solve_a_block_or_spin(self);
        }
    }
    tsi_store(&self->over, true);
}

static void solve(int begin, int end, uint32_t worker, void *context)
{
    (void)begin, (void)end, (void)worker;
    solve_plainly(context);
}

static void step(world *self)
{
    Adapter *adapter = &self->adapter;
    void *tree = adapter_enqueue(rebuild_tree, 1, 1, self, adapter);
    adapter_finish(adapter_enqueue(collide, BODIES, MIN_RANGE, self, adapter), adapter);

    self->offered = self->claimed = self->solved = self->over = self->has_leader = (tsi_atomic){0};
    void *split = adapter_enqueue(split_island, 1, 1, self, adapter);
    const unsigned workers = adapter->workers;
    solver_task tasks[MAX_WORKERS];
    void *solvers[MAX_WORKERS];
    for (unsigned i = 0; i < workers; i++) {
        tasks[i] = (solver_task){self, i == 0};
        solvers[i] = self->is_plain ? adapter_enqueue_plain(solve_plainly, &tasks[i], adapter)
                                    : adapter_enqueue(solve, 1, 1, &tasks[i], adapter);
    }
    if (self->is_plain) {
        solve_plainly(&(solver_task){self, true});
    }
    adapter_finish(split, adapter);
    for (unsigned i = 0; i < workers; i++) {
        if (solvers[i]) {
            (self->is_plain ? adapter_finish_plain : adapter_finish)(solvers[i], adapter);
        }
    }
    adapter_finish(tree, adapter);
}

static void simulate(size_t index, void *worlds)
{
    world *self = (world *)worlds + index;
    unsigned expected = 0, collided = 0;
    for (int i = 0; i < STEPS; i++) {
        step(self);
        expected++;
        for (unsigned stage = 0; stage < STAGES; stage++) {
            expected = expected * 3 + stage;
        }
    }

    for (size_t i = 0; i < BODIES; i++) {
        EXPECT_EQ(self->values[i], expected);
    }
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        collided += self->scratch[i];
    }
    EXPECT_EQ(collided, STEPS * BODIES);
    EXPECT_EQ(self->trees, STEPS);
    EXPECT_EQ(self->splits, STEPS);
}

static void step_as_tasks(unsigned engine_workers, bool split_waits)
{
    const world empty = {.adapter.workers = engine_workers, .split_waits = split_waits};
    world worlds[WORLDS] = {empty, empty};
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, WORLDS, simulate, worlds, NULL));
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

TEST(two_worlds_step_at_once_as_tasks) { step_as_tasks(ts_worker_count(), false); }

TEST(two_worlds_step_at_once_from_threads_of_their_own)
{
    const world empty = {.adapter.workers = ts_worker_count()};
    world worlds[WORLDS] = {empty, empty};
    threads_run(WORLDS, simulate, worlds);
}

TEST(spinners_never_take_every_worker_before_their_leader_has_one) { step_as_tasks(MAX_WORKERS, true); }

static void simulate_body(void *const objects[], void *self)
{
    (void)objects;
    simulate(0, self);
}

static void step_as_nodes(bool is_plain)
{
    world worlds[WORLDS];
    ts_graph *frame = ts_graph_create(NULL);
    for (size_t i = 0; i < WORLDS; i++) {
        worlds[i] = (world){.adapter.workers = MAX_WORKERS, .is_plain = is_plain, .object = int_create("world", 0)};
        ts_graph_add(frame, TS_USES(TS_WRITE(worlds[i].object)), simulate_body, &worlds[i], NULL);
    }
    EXPECT_OK(ts_graph_compile(frame, NULL));
    EXPECT_OK(ts_graph_run(frame, NULL));
    ts_graph_destroy(frame);
    for (size_t i = 0; i < WORLDS; i++) {
        ts_guarded_destroy(worlds[i].object);
    }
}

TEST(ranges_hold_the_world_that_their_node_declared) { step_as_nodes(false); }

TEST(plain_tasks_hold_the_world_that_their_node_declared) { step_as_nodes(true); }

TEST(a_world_steps_under_a_guard)
{
    for (int is_plain = 0; is_plain < 2; is_plain++) {
        world self = {.adapter.workers = ts_worker_count(), .is_plain = is_plain, .object = int_create("world", 0)};
        ts_guard_write(self.object);
        simulate(0, &self);
        ts_guard_end();
        ts_guarded_destroy(self.object);
    }
}

#if TS_SAFETY_CHECKS
TEST_IN(SINGLE_THREADED, a_shuffle_never_starts_a_spinner_before_its_leader)
{
    ts_scheduler_config config = test_config();
    for (config.shuffle_seed = 1; config.shuffle_seed <= 3; config.shuffle_seed++) {
        test_restart(&config);
        step_as_nodes(false);
        step_as_nodes(true);
    }
}
#endif

static void count_call(int begin, int end, uint32_t worker, void *calls)
{
    (void)worker;
    counter_add(calls, (unsigned)(end - begin));
}

TEST(more_tasks_of_one_item_than_the_adapter_can_hold_all_run)
{
    enum { TASKS = 2 * ADAPTER_MAX_HELD + 1 };
    Adapter adapter = {.workers = ts_worker_count()};
    counter calls = {0};
    void *handles[TASKS];
    for (size_t i = 0; i < TASKS; i++) {
        handles[i] = adapter_enqueue(count_call, 1, 1, &calls, &adapter);
    }
    for (size_t i = 0; i < TASKS; i++) {
        adapter_finish(handles[i], &adapter);
    }
    EXPECT_EQ(counter_get(&calls), TASKS);
}

static void await_call(int begin, int end, uint32_t worker, void *calls)
{
    (void)begin, (void)end, (void)worker;
    counter_block(calls, 1);
}

DUAL_TEST_IN(THREADED, a_leader_that_a_range_has_set_off_runs_before_later_spinners)
{
    Adapter adapter = {.workers = ts_worker_count()};
    counter leader_calls = {0}, items = {0};
    void *leader = adapter_enqueue(count_call, 1, 1, &leader_calls, &adapter);
    void *range = adapter_enqueue(count_call, 8, 1, &items, &adapter);
    for (unsigned i = 0; i < adapter.workers; i++) {
        adapter_enqueue(await_call, 1, 1, &leader_calls, &adapter);
    }
    adapter_finish(leader, &adapter);
    adapter_finish(range, &adapter);
    EXPECT_EQ(counter_get(&items), 8);
}

TEST(finishing_a_plain_task_has_run_it_even_without_a_handle)
{
    counter calls = {0};
    Adapter adapter = {0};
    adapter_finish_plain(adapter_enqueue_plain(count_task, &calls, &adapter), &adapter);
    EXPECT_EQ(counter_get(&calls), 1);
}

DUAL_TEST(finishing_a_plain_task_finishes_the_later_ones_and_any_number_can_be_open)
{
    enum { TASKS = ADAPTER_MAX_HELD + 5 };
    counter calls = {0};
    Adapter adapter = {0};
    void *handles[TASKS];
    for (size_t i = 0; i < TASKS; i++) {
        handles[i] = adapter_enqueue_plain(count_task, &calls, &adapter);
    }
    adapter_finish_plain(handles[0], &adapter);
    EXPECT(counter_get(&calls) >= ADAPTER_MAX_HELD);
    for (size_t i = 1; i < TASKS; i++) {
        adapter_finish_plain(handles[i], &adapter);
    }
    EXPECT_EQ(counter_get(&calls), TASKS);
    EXPECT_EQ(adapter.open_count, 0);
}
