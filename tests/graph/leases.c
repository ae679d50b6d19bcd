/* A graph of small nodes leases its objects after a few runs. Nobody should be able to tell. */
#include "graph/graphs.h"
#include "graph/run.h"

typedef struct scene {
    ts_guarded *used;
    ts_guarded *other;
    ts_graph *graph;
    void (*act)(struct scene *self); /* inside the node that writes `used`, once there is a lease */
    ts_signal *entered;
    ts_signal *leave;
} scene;

static void act_and_increment(void *const objects[], void *arg)
{
    scene *self = arg;
    if (self->act) {
        self->act(self);
    }
    increment_body(objects, NULL);
}

/* Returns how many runs it took. */
static int run_until_leased(scene *self)
{
    self->used = int_create("used", 1);
    self->other = int_create("other", 2);
    self->graph = ts_graph_create(NULL);
    ts_graph_node *first = ts_graph_add(self->graph, TS_USES(TS_WRITE(self->used)), act_and_increment, self, NULL);
    ts_graph_node_after(ts_graph_add(self->graph, TS_USES(TS_WRITE(self->other)), increment_body, NULL, NULL), first);
    EXPECT_OK(ts_graph_compile(self->graph, NULL));
    int runs = 0;
    for (; !tsi_load(&self->graph->states->lease.active); runs++) {
        EXPECT_OK(ts_graph_run(self->graph, NULL));
    }
    return runs;
}

static void tear_down(scene *self)
{
    ts_graph_destroy(self->graph);
    EXPECT(object_is_free(self->used) && object_is_free(self->other));
    ts_guarded_destroy(self->used);
    ts_guarded_destroy(self->other);
}

TEST_IN(THREADED, between_runs_a_leased_object_is_free)
{
    scene self = {0};
    const int runs = run_until_leased(&self);
    EXPECT(object_is_free(self.other));
    EXPECT_EQ(int_read(self.used), runs);
    tear_down(&self);

    run_until_leased(&self);
    tear_down(&self);
}

static void stay_inside(scene *self)
{
    ts_signal_trigger(self->entered);
    EXPECT_OK(ts_signal_wait(self->leave));
}

static void copy_out(void *const objects[], void *arg) { *(int *)arg = *(const int *)objects[0]; }

TEST_IN(THREADED, an_outsider_waits_only_for_the_node_that_is_inside_its_object)
{
    scene self = {.entered = ts_signal_create(NULL), .leave = ts_signal_create(NULL)};
    const int runs = run_until_leased(&self);
    self.act = stay_inside;
    ts_task *run = ts_graph_run_async(self.graph, NULL);
    ASSERT_OK(ts_signal_wait(self.entered));

    EXPECT_EQ(int_read(self.other), runs);
    EXPECT(!object_is_free(self.used));
    int seen = 0;
    ts_task *reader = ts_access_async(TS_USES(TS_READ(self.used)), copy_out, &seen, NULL);
    ts_signal_trigger(self.leave);
    ASSERT_OK(ts_join(reader));
    ASSERT_OK(ts_join(run));
    EXPECT_EQ(seen, runs + 1);
    tear_down(&self);
    ts_signal_release(self.entered);
    ts_signal_release(self.leave);
}

static void access_other(scene *self)
{
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self->other)), increment_body, NULL, NULL));
}

TEST_IN(THREADED, a_node_can_ask_for_another_object_of_its_own_lease)
{
    scene self = {0};
    const int runs = run_until_leased(&self);
    self.act = access_other;
    ASSERT_OK(ts_graph_run(self.graph, NULL));
    EXPECT_EQ(int_read(self.other), runs + 2);
    tear_down(&self);
}

static void increment_often(void *arg)
{
    for (int i = 0; i < 20; i++) {
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(arg)), increment_body, NULL, NULL));
    }
}

TEST_IN(THREADED, revoking_in_the_middle_of_runs_loses_no_update)
{
    for (int round = 0; round < 30; round++) {
        scene self = {0};
        const int runs = run_until_leased(&self) + 50;
        ts_task *outsider = ts_launch(increment_often, round % 2 ? self.used : self.other, NULL);
        for (int run = 0; run < 50; run++) {
            EXPECT_OK(ts_graph_run(self.graph, NULL));
        }
        EXPECT_OK(ts_join(outsider));
        EXPECT_EQ(int_read(self.used) + int_read(self.other), 2 * runs + 20);
        tear_down(&self);
    }
}
