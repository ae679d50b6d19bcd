/* An async loop that borrows, and its starter, on the same object. */
#include "audited.h"

enum { COUNT = 64 };

typedef struct cells {
    int of[COUNT];
    int steps;
} cells;

static void fill(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        ((cells *)arg)->of[i]++;
    }
}

static ts_task *start(cells *all)
{
    const ts_parallel_options options = {.name = "fill", .balance = TS_BALANCE_SINGLE, .borrow = true};
    return ts_parallel_for_async(COUNT, fill, all, &options);
}

static void run_twice(ts_body_fn body)
{
    ts_guarded *object = named_object("cells", sizeof(cells));
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(object)), body, NULL);
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_OK(ts_graph_run(graph, NULL));
    const cells *all = ts_guard_read(object);
    EXPECT_EQ(all->of[0], 2 * all->steps);
    ts_guard_end();
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

static void step_beside(void *const objects[], void *arg)
{
    (void)arg;
    cells *all = objects[0];
    ts_task *loop = start(all);
    all->steps++;
    EXPECT_OK(ts_join(loop));
    EXPECT_EQ(all->of[1], 2 * all->steps - 1);
    EXPECT_OK(ts_detach(start(all)));
}

TEST(a_starter_that_touches_other_bytes_meanwhile_passes) { run_twice(step_beside); }

TEST(a_loop_under_a_guard_passes)
{
    ts_guarded *object = named_object("cells", sizeof(cells));
    for (int i = 1; i <= 2; i++) {
        cells *all = ts_guard_write(object);
        ts_task *loop = start(all);
        all->steps++;
        EXPECT_OK(ts_join(loop));
        EXPECT_EQ(all->of[0], i);
        ts_guard_end();
    }
    ts_guarded_destroy(object);
}

static void write_before_joining(void *const objects[], void *arg)
{
    (void)arg;
    cells *all = objects[0];
    all->of[3] = 1; /* so that it has a permit from before the loop */
    ts_task *loop = start(all);
    HERE(all->of[3] = 0);
    ts_join(loop);
}

DEATH_TEST_IN(TWO_WORKERS, a_starter_that_touches_a_chunks_bytes_is_fatal, "unordered accesses", "loop \"fill\"",
              "object \"cells\"", "fix: join the loop before its starter")
{
    run_twice(write_before_joining);
}

static void start_two(void *const objects[], void *arg)
{
    (void)arg;
    ts_task *first = start(objects[0]);
    ts_join(start(objects[0]));
    ts_join(first);
}

DEATH_TEST_IN(SINGLE_THREADED, two_open_loops_on_the_same_bytes_are_fatal, "overlapping chunks", "object \"cells\"")
{
    run_twice(start_two);
}
