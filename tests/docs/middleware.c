/* The code of docs/middleware.md. */
#include "support/test.h"

#include "middleware.inc"

static void step_body(void *const objects[], void *arg)
{
    (void)arg;
    EXPECT_OK(step_cloth(objects[0]));
}

TEST(the_cloth_steps_from_a_node_and_under_a_guard)
{
    ts_guarded *object = ts_guarded_create(sizeof(Cloth), NULL);
    ts_graph *frame = graph_of_one(TS_USES(TS_WRITE(object)), step_body, NULL);
    ASSERT_OK(ts_graph_run(frame, NULL));
    Cloth *cloth = ts_guard_write(object);
    ASSERT_OK(step_cloth(cloth));
    EXPECT_EQ(cloth->steps, 2);
    EXPECT_EQ(cloth->heights[PARTICLES - 1], -2);
    ts_guard_end();
    ts_graph_destroy(frame);
    ts_guarded_destroy(object);
}

TEST(the_librarys_tasks_run_unless_there_are_no_workers)
{
    const bool is_serial = ts_scheduler_current_config().single_threaded;
    counter calls = {0};
    EXPECT_EQ(run_for_library(3, count_index, &calls), is_serial ? -1 : 0);
    EXPECT_EQ(counter_get(&calls), is_serial ? 0 : 3);
}
