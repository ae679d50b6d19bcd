/* Edges by name. */
#include "graph/graphs.h"

static const ts_graph_edge_options optional = {.optional = true};

/* Its nodes all write one object, so they run as declared unless an edge says otherwise. */
typedef struct frame {
    ts_graph *graph;
    ts_guarded *object;
} frame;

static frame frame_create(void)
{
    return (frame){ts_graph_create(&(ts_graph_options){.name = "frame"}), int_create("object", 0)};
}

static void frame_destroy(frame self)
{
    ts_graph_destroy(self.graph);
    ts_guarded_destroy(self.object);
}

static ts_graph_node *add(frame self, const char *name)
{
    return add_note(self.graph, TS_USES(TS_WRITE(self.object)), name);
}

TEST(an_edge_may_name_a_node_that_is_added_later_and_the_name_is_copied)
{
    const frame self = frame_create();
    char name[] = "physics";
    EXPECT_OK(ts_graph_node_after_named(add(self, "draw"), name, NULL));
    name[0] = '?';
    add(self, "physics");
    expect_run_notes(self.graph, "pd");
    EXPECT_OK(ts_graph_node_before_named(add(self, "input"), "physics", NULL));
    expect_run_notes(self.graph, "ipd");
    frame_destroy(self);
}

TEST(an_unknown_name_fails_the_compile_until_its_node_is_added)
{
    const frame self = frame_create();
    EXPECT_OK(ts_graph_node_after_named(add(self, "draw"), "physics", NULL));
    add(self, "physics2");
    EXPECT_STATUS(ts_graph_compile(self.graph, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "node \"draw\"");
    EXPECT_ERROR(TS_INVALID, "after node \"physics\", but graph \"frame\"");
    add(self, "physics");
    expect_run_notes(self.graph, "ppd");
    frame_destroy(self);
}

TEST(an_optional_edge_holds_whenever_its_node_is_there)
{
    const frame self = frame_create();
    ts_graph_node *draw = add(self, "draw");
    expect_run_notes(self.graph, "d");
    EXPECT_OK(ts_graph_node_after_named(draw, "physics", &optional));
    EXPECT_STATUS(ts_graph_run(self.graph, NULL), TS_INVALID);
    for (int round = 0; round < 2; round++) {
        expect_run_notes(self.graph, "d");
        ts_graph_node *physics = add(self, "physics");
        expect_run_notes(self.graph, "pd");
        EXPECT_OK(ts_graph_node_remove(physics));
    }
    frame_destroy(self);
}

TEST(a_required_edge_outlives_the_node_that_it_names_but_not_its_own)
{
    const frame self = frame_create();
    ts_graph_node *physics = add(self, "physics");
    ts_graph_node *input = add(self, "input");
    EXPECT_OK(ts_graph_node_before_named(input, "physics", NULL));
    expect_run_notes(self.graph, "ip");
    EXPECT_OK(ts_graph_node_remove(physics));
    EXPECT_STATUS(ts_graph_compile(self.graph, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "before node \"physics\"");
    EXPECT_OK(ts_graph_node_remove(input));
    add(self, "sound");
    expect_run_notes(self.graph, "s");
    frame_destroy(self);
}

TEST(an_ambiguous_name_fails_the_compile_even_if_the_edge_is_optional)
{
    for (int is_optional = 0; is_optional < 2; is_optional++) {
        const frame self = frame_create();
        const ts_graph_node_options physics = {.name = "physics"};
        EXPECT_OK(ts_graph_node_after_named(add(self, "draw"), "physics", is_optional ? &optional : NULL));
        ts_graph_node *old = ts_graph_add_at("old.c:1", self.graph, TS_NO_USES, forbidden_body, NULL, &physics);
        EXPECT_OK(ts_graph_compile(self.graph, NULL));
        ts_graph_add_at("new.c:2", self.graph, TS_NO_USES, note_body, LETTER('p'), &physics);
        EXPECT_STATUS(ts_graph_compile(self.graph, NULL), TS_INVALID);
        EXPECT_ERROR(TS_INVALID, "node \"draw\"");
        EXPECT_ERROR(TS_INVALID, "both node \"physics\" (old.c:1) and node \"physics\" (new.c:2)");
        EXPECT_OK(ts_graph_node_remove(old));
        expect_run_notes(self.graph, "pd");
        frame_destroy(self);
    }
}

TEST(nodes_may_share_a_name_that_no_edge_gives)
{
    const frame self = frame_create();
    EXPECT_OK(ts_graph_node_after_named(add(self, "draw"), "physics", NULL));
    add(self, "physics");
    add(self, "sound");
    add(self, "sound");
    expect_run_notes(self.graph, "pdss");
    frame_destroy(self);
}

TEST_IN(NO_SCHEDULER, an_edge_by_name_backs_a_conflict_and_can_close_a_cycle)
{
    const frame self = frame_create();
    ts_graph_node *physics = add(self, "physics");
    EXPECT_OK(ts_graph_node_after_named(add(self, "draw"), "physics", NULL));
    EXPECT_OK(ts_graph_compile(self.graph, &(ts_compile_options){.refuse_implicit_order = true}));
    EXPECT_OK(ts_graph_node_after_named(physics, "draw", &optional));
    EXPECT_STATUS(ts_graph_compile(self.graph, NULL), TS_CYCLE);
    EXPECT_ERROR(TS_CYCLE, "\"physics\" -> \"draw\"");
    frame_destroy(self);
}

static void expect_turn(void *const objects[], void *turn) { EXPECT_EQ((*(int *)objects[0])++, *(const int *)turn); }

TEST_IN(ONE_WORKER, each_of_many_names_finds_its_own_node)
{
    enum { NODES = 5000 };
    const frame self = frame_create();
    for (int turn = NODES - 1; turn >= 0; turn--) {
        char name[32];
        snprintf(name, sizeof name, "system %d", turn);
        ts_graph_node *node = ts_graph_add(self.graph, TS_USES(TS_WRITE(self.object)), expect_turn, &turn,
                                           &(ts_graph_node_options){.name = name, .arg_size = sizeof turn});
        snprintf(name, sizeof name, "system %d", turn - 1);
        EXPECT_OK(ts_graph_node_after_named(node, name, &optional));
    }
    expect_run_notes(self.graph, "");
    EXPECT_EQ(int_read(self.object), NODES);
    frame_destroy(self);
}

/* ---- Refusals ---- */

static void expect_refusal(const char *name, const ts_graph_edge_options *options, ts_status status, const char *phrase)
{
    const frame self = frame_create();
    ts_graph_node *draw = add(self, "draw");
    allocator_refuse_after(status == TS_NO_MEMORY ? 0 : ALLOCATOR_NEVER);
    EXPECT_STATUS(ts_graph_node_before_named(draw, name, options), status);
    allocator_refuse_after(ALLOCATOR_NEVER);
    EXPECT_ERROR(status, "ts_graph_node_before_named");
    EXPECT_STATUS(ts_graph_compile(self.graph, NULL), status);
    EXPECT_ERROR(status, phrase);
    frame_destroy(self);
}

TEST_IN(SINGLE_THREADED, a_refused_edge_by_name_also_fails_the_compile)
{
    static char long_name[1 << 16];
    memset(long_name, 'x', sizeof long_name - 1);
    expect_refusal(NULL, NULL, TS_INVALID, "a name that is NULL");
    expect_refusal("", &optional, TS_INVALID, "a name that is empty");
    expect_refusal("draw", &optional, TS_INVALID, "its own name");
    expect_refusal("physics", &(ts_graph_edge_options){.reserved = {long_name}}, TS_INVALID, "`reserved`");
    expect_refusal(long_name, NULL, TS_NO_MEMORY, "no memory for an edge of node \"draw\"");
}

TEST_IN(NO_SCHEDULER, an_edge_by_name_needs_a_node)
{
    EXPECT_STATUS(ts_graph_node_after_named(NULL, "physics", NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "ts_graph_node_after_named");
}

static void name_an_edge(void *const objects[], void *node)
{
    (void)objects;
    EXPECT_STATUS(ts_graph_node_after_named(node, "physics", &optional), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "is running");
}

TEST(an_edge_by_name_during_a_run_is_invalid)
{
    const frame self = frame_create();
    ts_graph_add(self.graph, TS_NO_USES, name_an_edge, add(self, "draw"), NULL);
    expect_run_notes(self.graph, "d");
    frame_destroy(self);
}
