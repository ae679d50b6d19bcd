/* ts in its default configuration, but for the number of workers. Every status is checked. */
#include "drivers/ts_driver.h"

#include "middleware/adapter.h"
#include "support/require.h"
#include "workloads/declared.h"

static void call(void *fn) { (*(wl_fn *)fn)(); }

static void in_task(wl_fn fn) { REQUIRE_OK(ts_join(ts_launch(call, (void *)&fn, NULL))); }

static void measure_pointee(void *run) { wl_measure(*(wl_fn *)run); }

/* A sample's gap and its check then hold a worker, as they do for Taskflow's corun. */
static void measure_in_task(wl_fn run) { REQUIRE_OK(ts_join(ts_launch(measure_pointee, (void *)&run, NULL))); }

/* Tasks */

static void tick(void *unused)
{
    (void)unused;
    wl_tick();
}

static void tick_at(size_t index, void *unused)
{
    (void)index;
    tick(unused);
}

static void launch_each(ts_group *group)
{
    for (int i = 0; i < wl.spawn_tasks; i++) {
        REQUIRE_OK(ts_group_launch(group, tick, NULL, NULL));
    }
}

static void launch_bulk(ts_group *group)
{
    REQUIRE_OK(ts_group_launch_bulk(group, (size_t)wl.spawn_tasks, tick_at, NULL, NULL));
}

static void spawn_rounds(void (*launch)(ts_group *group))
{
    ts_group *group = REQUIRE(ts_group_create(NULL));
    for (int round = 0; round < WL_SPAWN_ROUNDS; round++) {
        launch(group);
        REQUIRE_OK(ts_group_wait(group));
    }
    ts_group_destroy(group);
}

static void spawn_each(void) { spawn_rounds(launch_each); }

static void spawn_bulk(void) { spawn_rounds(launch_bulk); }

static void chain(void)
{
    for (int i = 0; i < WL_CHAIN_STAGES; i++) {
        REQUIRE_OK(ts_join(ts_launch(tick, NULL, NULL)));
    }
}

/* Both versions replace the n that they are given with fib(n). */
static void fib_by_launch(void *arg)
{
    long *n = arg;
    if (*n < 2) {
        return;
    }
    long first = *n - 1;
    long second = *n - 2;
    ts_task *task = ts_launch(fib_by_launch, &first, NULL);
    fib_by_launch(&second);
    REQUIRE_OK(ts_join(task));
    *n = first + second;
}

static void fib_by_invoke(void *arg)
{
    long *n = arg;
    if (*n < 2) {
        return;
    }
    long first = *n - 1;
    long second = *n - 2;
    const ts_branch branches[] = {{fib_by_invoke, &first}, {fib_by_invoke, &second}};
    REQUIRE_OK(ts_parallel_invoke(branches, BENCH_COUNT(branches), NULL));
    *n = first + second;
}

static void answer_fib(ts_task_fn fib)
{
    long n = wl.fib;
    REQUIRE_OK(ts_join(ts_launch(fib, &n, NULL)));
    wl_fib_answer(n);
}

static void solve_subtree(void *arg)
{
    wl_subtree *tree = arg;
    wl_subtree children[WL_MOST_CHILDREN];
    ts_task *tasks[WL_MOST_CHILDREN];
    int count = wl_expand(tree, children);
    for (int i = 0; i < count; i++) {
        tasks[i] = ts_launch(solve_subtree, &children[i], NULL);
    }
    for (int i = count - 1; i >= 0; i--) {
        REQUIRE_OK(ts_join(tasks[i]));
        tree->total += children[i].total;
    }
}

static void run_tree(void)
{
    wl_subtree root = {0};
    REQUIRE_OK(ts_join(ts_launch(solve_subtree, &root, NULL)));
    wl_tree_answer(root.total);
}

typedef struct player {
    int side;
    ts_signal *mine, *theirs;
} player;

static void play(void *arg)
{
    const player *self = arg;
    for (int i = 0; i < WL_SUSPEND_TURNS; i++) {
        REQUIRE_OK(ts_signal_wait(self->mine));
        ts_signal_reset(self->mine);
        wl_take_turn(self->side);
        ts_signal_trigger(self->theirs);
    }
}

static void take_turns(const ts_task_options *options)
{
    ts_signal *ping = REQUIRE(ts_signal_create(NULL));
    ts_signal *pong = REQUIRE(ts_signal_create(NULL));
    player players[] = {{0, ping, pong}, {1, pong, ping}};
    ts_task *first = REQUIRE(ts_launch(play, &players[0], options));
    ts_task *second = REQUIRE(ts_launch(play, &players[1], options));
    ts_signal_trigger(ping);
    REQUIRE_OK(ts_join(first));
    REQUIRE_OK(ts_join(second));
    ts_signal_release(ping);
    ts_signal_release(pong);
}

static void run_suspend(void) { take_turns(NULL); }

static void run_suspend_migrating(void) { take_turns(&(ts_task_options){.may_migrate = true}); }

static void run_spawn(void) { in_task(spawn_each); }

static void run_spawn_bulk(void) { in_task(spawn_bulk); }

static void run_chain(void) { in_task(chain); }

static void run_fib_by_launch(void) { answer_fib(fib_by_launch); }

static void run_fib_by_invoke(void) { answer_fib(fib_by_invoke); }

/* Graphs */

static declared_graph declared;

static void run_node(void *const objects[], void *node)
{
    (void)objects;
    wl_run_node((int)((const wl_node *)node - wl_graph.nodes));
}

static void visit_object(void *const objects[], void *body) { (*(wl_object_fn *)body)(objects[0]); }

static void access_object(int index, bool write, wl_object_fn body)
{
    ts_use use = {declared.objects[index], write ? TS_MODE_WRITE : TS_MODE_READ};
    REQUIRE_OK(ts_access(&use, 1, visit_object, (void *)&body, NULL));
}

static void with_graph(void (*measure)(wl_fn run), wl_fn run)
{
    declared = declared_create(&wl_graph, wl_objects);
    declared_add_nodes(&declared, run_node, NULL);
    REQUIRE_OK(ts_graph_compile(declared.graph, NULL));
    wl_access_object = access_object;
    measure(run);
    declared_destroy(&declared);
}

static void host_graph(wl_fn run) { with_graph(wl_measure, run); }

static void host_graph_in_task(wl_fn run) { with_graph(measure_in_task, run); }

static void run_graph(void) { REQUIRE_OK(ts_graph_run(declared.graph, NULL)); }

/* Loops */

static void run_range(size_t begin, size_t end, unsigned slot, void *unused)
{
    (void)slot;
    (void)unused;
    wl_loop.range((int)begin, (int)end);
}

static void run_guided_loop(void) { REQUIRE_OK(ts_parallel_for((size_t)wl_loop.count, run_range, NULL, NULL)); }

static void run_even_loop(void)
{
    static const ts_parallel_options even = {.balance = TS_BALANCE_EVEN};
    REQUIRE_OK(ts_parallel_for((size_t)wl_loop.count, run_range, NULL, &even));
}

static void run_member(size_t index, void *unused)
{
    (void)unused;
    wl_loop.range((int)index, (int)index + 1);
}

static void run_bulk_loop(void)
{
    ts_group *group = REQUIRE(ts_group_create(NULL));
    REQUIRE_OK(ts_group_launch_bulk(group, (size_t)wl_loop.count, run_member, NULL, NULL));
    REQUIRE_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

/* Physics, through the adapter of the middleware sample */

static Adapter adapter;
static ts_graph *physics_graph;

static void step_physics(void) { wl_physics_step(&(wl_physics_callbacks){adapter_enqueue, adapter_finish, &adapter}); }

static void step_physics_node(void *const objects[], void *unused)
{
    (void)objects;
    (void)unused;
    step_physics();
}

static void host_physics(wl_fn run)
{
    adapter = (Adapter){.workers = (unsigned)wl_physics_workers()};
    wl_measure(run);
}

/* The node writes an object, so that the engine's tasks have a grant to borrow. */
static void host_physics_graph(wl_fn run)
{
    ts_guarded *world = REQUIRE(ts_guarded_adopt(&adapter, sizeof adapter, NULL));
    physics_graph = REQUIRE(ts_graph_create(NULL));
    REQUIRE(ts_graph_add(physics_graph, TS_USES(TS_WRITE(world)), step_physics_node, NULL, NULL));
    REQUIRE_OK(ts_graph_compile(physics_graph, NULL));
    host_physics(run);
    ts_graph_destroy(physics_graph);
    ts_guarded_destroy(world);
}

static void run_physics_graph(void) { REQUIRE_OK(ts_graph_run(physics_graph, NULL)); }

/* One object */

static ts_guarded *shared;

static void host_shared(wl_fn run)
{
    shared = REQUIRE(ts_guarded_adopt(&wl_shared, sizeof wl_shared, NULL));
    wl_measure(run);
    ts_guarded_destroy(shared);
}

static void increment(void *const objects[], void *unused)
{
    (void)unused;
    ((wl_object *)objects[0])->value++;
}

static void run_accesses(void)
{
    for (int i = 0; i < WL_ACCESSES; i++) {
        REQUIRE_OK(ts_access(TS_USES(TS_WRITE(shared)), increment, NULL, NULL));
    }
}

static void hot_body(void *const objects[], void *unused)
{
    (void)objects;
    (void)unused;
    wl_hot_body();
}

/* One task's accesses run in the order submitted, so waiting for the last waits for all. */
static void feed(void *unused)
{
    for (int i = 1; i < WL_HOT_BODIES_PER_FEEDER; i++) {
        REQUIRE_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(shared)), hot_body, unused, NULL)));
    }
    REQUIRE_OK(ts_join(ts_access_async(TS_USES(TS_WRITE(shared)), hot_body, unused, NULL)));
}

static void run_hot(void)
{
    ts_group *feeders = REQUIRE(ts_group_create(NULL));
    for (int i = 0; i < wl.threads; i++) {
        REQUIRE_OK(ts_group_launch(feeders, feed, NULL, NULL));
    }
    REQUIRE_OK(ts_group_wait(feeders));
    ts_group_destroy(feeders);
}

static const wl_spelling spellings[] = {
    {WL_SPAWN, "group", run_spawn, NULL},
    {WL_SPAWN_BULK, "bulk", run_spawn_bulk, NULL},
    {WL_FIB, "launch", run_fib_by_launch, NULL},
    {WL_FIB, "invoke", run_fib_by_invoke, NULL},
    {WL_TREE, "launch", run_tree, NULL},
    {WL_CHAIN, "launch", run_chain, NULL},
    {WL_SUSPEND, "signals", run_suspend, NULL},
    {WL_SUSPEND, "may_migrate", run_suspend_migrating, NULL},
    {WL_GRAPH | WL_HAMMERED_GRAPH, "run", run_graph, host_graph},
    {WL_GRAPH, "run_in_task", run_graph, host_graph_in_task},
    {WL_LOOP | WL_DEFAULT_LOOP | WL_SHORT_LOOP, "guided", run_guided_loop, NULL},
    {WL_LOOP, "guided_in_task", run_guided_loop, measure_in_task},
    {WL_LOOP, "even_in_task", run_even_loop, measure_in_task},
    {WL_BULK_LOOP, "bulk", run_bulk_loop, measure_in_task},
    {WL_PHYSICS, "main", step_physics, host_physics},
    {WL_PHYSICS, "node", run_physics_graph, host_physics_graph},
    {WL_ACCESS, "access", run_accesses, host_shared},
    {WL_HOT, "access_async", run_hot, host_shared},
};

static void start(void) { REQUIRE_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = (unsigned)wl.threads})); }

const wl_driver driver_for_ts = {spellings, BENCH_COUNT(spellings), start, ts_scheduler_destroy};
