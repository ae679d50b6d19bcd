/* The trees that spread loops, bulk launches and long lists of nodes, in a pool that is large enough to linger, to be
 * invited and to have queues for each seat.
 */
#include "models/models.h"
#include "platform/os.h"
#include "scheduler/lineage.h"

enum { ITEMS = 6 };

static void run_loop(int *counts, int round, ts_priority priority)
{
    const ts_parallel_options options = {.priority = priority, .balance = (ts_balance)model_choose(3)};
    CHECK((model_choose(3) ? ts_parallel_for(ITEMS, increment_range, counts, &options)
                           : ts_join(ts_parallel_for_async(ITEMS, increment_range, counts, &options))) == TS_OK);
    for (int i = 0; i < ITEMS; i++) {
        CHECK(counts[i] == round);
    }
}

/* The second finds workers that the first has left watching, and a late helper of the first may meet it. */
static void loops_come_back_to_back(void)
{
    start_scheduler(2 + model_choose(4));
    int counts[ITEMS] = {0};
    const ts_priority priority = any_priority();
    for (int round = 1; round <= 3; round++) {
        run_loop(counts, round, priority);
    }
}

static void launch_urgent(size_t begin, size_t end, unsigned slot, void *counts)
{
    static int ran[ITEMS];
    CHECK(ts_detach(ts_launch(increment, &ran[begin], &(ts_task_options){.priority = TS_PRIORITY_HIGH})) == TS_OK);
    increment_range(begin, end, slot, counts);
}

static void helpers_leave_and_come_back(void)
{
    start_scheduler(3 + model_choose(3));
    int counts[ITEMS] = {0};
    CHECK(ts_parallel_for(ITEMS, launch_urgent, counts, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}) == TS_OK);
    for (int i = 0; i < ITEMS; i++) {
        CHECK(counts[i] == 1);
    }
}

static void *loop_twice(void *arg)
{
    int counts[ITEMS] = {0};
    run_loop(counts, 1, TS_PRIORITY_DEFAULT);
    run_loop(counts, 2, TS_PRIORITY_DEFAULT);
    return arg;
}

static void loop_twice_in_task(void *arg) { loop_twice(arg); }

/* It runs runner 0 in line, and so may end the loop with no atomic step. */
static void a_body_calls_loops(void)
{
    start_scheduler(2 + model_choose(2));
    CHECK(ts_join(ts_launch(loop_twice_in_task, NULL, NULL)) == TS_OK);
}

static void a_seat_is_borrowed_from_under_an_invited_keeper(void)
{
    start_scheduler(2 + model_choose(2));
    model_thread *other = model_start(loop_twice, NULL);
    loop_twice(NULL);
    model_join(other);
}

static void increment_at(size_t index, void *counts) { increment((int *)counts + index); }

/* With many members, the first wakes the whole pool at once. */
static void bulk_launches_spread_and_their_groups_go(void)
{
    enum { MOST = 48 };
    start_scheduler(5);
    int counts[MOST] = {0};
    const ts_task_options options = {.priority = any_priority()};
    const size_t first_count = model_choose(4) == 0 ? MOST : ITEMS;
    for (int round = 1; round <= 2; round++) {
        ts_group *group = ts_group_create(NULL);
        CHECK(ts_group_launch_bulk(group, round == 1 ? first_count : ITEMS, increment_at, counts, &options) == TS_OK);
        ts_group_destroy(group);
        for (int i = 0; i < ITEMS; i++) {
            CHECK(counts[i] == round);
        }
    }
}

static void increment_in_node(void *const objects[], void *counter)
{
    (void)objects;
    increment(counter);
}

static void the_pool_stops_only_after_the_parts_of_a_run(void)
{
    enum { NODES = 8 };
    start_scheduler(5);
    int counts[NODES] = {0};
    ts_graph *graph = ts_graph_create(NULL);
    for (int i = 0; i < NODES; i++) {
        ts_graph_add(graph, TS_NO_USES, increment_in_node, &counts[i], NULL);
    }
    CHECK(ts_graph_compile(graph, NULL) == TS_OK && ts_graph_run(graph, NULL) == TS_OK);
    CHECK(ts_detach(ts_graph_run_async(graph, NULL)) == TS_OK);
    ts_scheduler_destroy();
    for (int i = 0; i < NODES; i++) {
        CHECK(counts[i] == 2);
    }
    ts_graph_destroy(graph);
}

/* Owners are multiples of 4. Both threads' work falls in the one bucket that the models have. */
static void *begin_and_end_work(void *arg)
{
    for (tsi_owner owner = 8; owner <= 12; owner += 4) {
        tsi_descent_end(tsi_descent_begin(owner, owner * 100 + TSI_LAUNCHED));
    }
    return arg;
}

static void no_work_is_given_anothers_origin(void)
{
    model_thread *other = model_start(begin_and_end_work, NULL);
    CHECK(!tsi_descends_from(8, 1200, TSI_LAUNCHED));
    CHECK(!tsi_descends_from(12, 800, TSI_LAUNCHED));
    model_join(other);
}

static void execute(void)
{
    static void (*const scenes[])(void) = {
        loops_come_back_to_back,
        helpers_leave_and_come_back,
        a_body_calls_loops,
        a_seat_is_borrowed_from_under_an_invited_keeper,
        bulk_launches_spread_and_their_groups_go,
        the_pool_stops_only_after_the_parts_of_a_run,
        no_work_is_given_anothers_origin,
    };
    RUN_ONE_OF(scenes);
    ts_scheduler_destroy();
}

const model loops_model = {
    .name = "loops",
    .execute = execute,
    .executions = 15000,
    .weakenings = {WITHOUT(UPDATE, "parallel/runners"), WITHOUT(ACQUIRE, "parallel/runners"),
                   WITHOUT(ACQUIRE, "scheduler/seats/idle"), WITHOUT(ACQUIRE, "scheduler/lineage"),
                   WITHOUT(UPDATE, "task/bulk")},
};
