/* Nodes that declare their staging, and the report for those that nothing orders. */
#include "support/test.h"

#include <ts/deferred.h>
#include <ts/versioned.h>

typedef struct Total {
    unsigned value;
} Total;

TS_DECLARE_GUARDED(Total);
TS_DECLARE_STAGED(Total);

TS_COMMAND(append, TS_OUT(Total, total), TS_IN(unsigned, digit)) { total->value = 10 * total->value + *digit; }

TS_BODY(produce, TS_STAGER(Total, recorder)) { EXPECT_OK(TS_STAGE(append, recorder, (const unsigned *)arg, NULL)); }
TS_BODY(commit, TS_COMMITTER(Total, changes)) { ts_fail(ts_deferred_commit(changes.deferred, NULL)); }
TS_BODY(look, TS_IN(Total, total)) { *(unsigned *)arg = total->value; }

typedef struct world {
    TS_GUARDED(Total) total;
    TS_DEFERRED(Total) changes;
    TS_RECORDER(Total) recorder;
    ts_graph *graph;
} world;

static unsigned one = 1, two = 2;

static world world_create(const ts_recorder_options *options)
{
    world self = {.total = TS_CREATE(Total, &(ts_guarded_options){.name = "total"}), .graph = ts_graph_create(NULL)};
    self.changes = TS_DEFERRED_CREATE(Total, self.total, NULL);
    self.recorder = TS_DEFERRED_CREATE_RECORDER(Total, self.changes, options);
    return self;
}

/* The graph goes after the journal, which its nodes must not keep from being freed. */
static unsigned world_finish(const world *self)
{
    unsigned value = 0;
    EXPECT_OK(ts_access(TS_CALL(look, self->total), &value, NULL));
    EXPECT_OK(ts_deferred_discard(self->changes.deferred));
    ts_recorder_destroy(self->recorder.recorder);
    ts_deferred_destroy(self->changes.deferred);
    ts_graph_destroy(self->graph);
    ts_guarded_destroy(self->total.object);
    return value;
}

static void run_three_times(ts_graph *graph, unsigned runs_in_flight)
{
    const ts_compile_options options = {.runs_in_flight = runs_in_flight, .declared_order_is_intent = true};
    EXPECT_OK(ts_graph_compile(graph, &options));
    EXPECT_OK(ts_detach(ts_graph_run_async(graph, NULL)));
    EXPECT_OK(ts_detach(ts_graph_run_async(graph, NULL)));
    EXPECT_OK(ts_graph_run(graph, NULL));
}

DUAL_TEST(a_commit_gets_what_was_declared_before_it_and_the_next_one_the_rest)
{
    for (unsigned in_flight = 1; in_flight <= 3; in_flight++) {
        const world w = world_create(NULL);
        ts_graph_add(w.graph, TS_CALL(produce, w.recorder), &one, NULL);
        ts_graph_add(w.graph, TS_CALL(commit, w.changes), NULL, NULL);
        ts_graph_add(w.graph, TS_CALL(produce, w.recorder), &two, NULL);
        run_three_times(w.graph, in_flight);
        EXPECT_EQ(world_finish(&w), 12121);
    }
}

TEST(a_publish_node_is_ordered_against_declared_producers)
{
    const TS_VERSIONED(Total) totals = TS_VERSIONED_CREATE(Total, NULL);
    const TS_RECORDER(Total) recorder = TS_VERSIONED_CREATE_RECORDER(Total, totals, NULL);
    unsigned before = 0, after = 0;
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_CALL(look, TS_FRONT(Total, totals)), &before, NULL);
    ts_graph_add(graph, TS_CALL(produce, recorder), &one, NULL);
    ts_graph_add(graph, TS_CALL(produce, recorder), &two, NULL);
    ts_graph_add_publish(graph, totals.versioned, NULL);
    ts_graph_add(graph, TS_CALL(look, TS_FRONT(Total, totals)), &after, NULL);
    run_three_times(graph, 3);
    EXPECT(before == 1212 && after == 121212);
    ts_graph_destroy(graph);
    ts_recorder_destroy(recorder.recorder);
    ts_versioned_destroy(totals.versioned);
}

static void count_pair(const ts_implicit_order *pair, void *count)
{
    EXPECT(strstr(pair->message, "\"recorder moves\""));
    ++*(unsigned *)count;
}

TEST_IN(ONE_WORKER, producers_conflict_only_on_a_recorder_that_is_not_parallel)
{
    for (unsigned parallel = 0; parallel < 2; parallel++) {
        const world w = world_create(&(ts_recorder_options){.name = "moves", .parallel = parallel});
        const TS_RECORDER(Total) other = TS_DEFERRED_CREATE_RECORDER(Total, w.changes, NULL);
        ts_graph_add(w.graph, TS_CALL(produce, w.recorder), &one, NULL);
        ts_graph_add(w.graph, TS_CALL(produce, w.recorder), &one, NULL);
        ts_graph_add(w.graph, TS_CALL(produce, other), &one, NULL);
        ts_graph_add(w.graph, TS_CALL(look, w.total), NULL, NULL);
        unsigned pairs = 0;
        EXPECT_OK(ts_graph_compile(
            w.graph, &(ts_compile_options){.on_implicit_order = count_pair, .implicit_order_arg = &pairs}));
        EXPECT_EQ(pairs, !parallel);
        ts_recorder_destroy(other.recorder);
        world_finish(&w);
    }
}

static void access_other(void *const objects[], void *other)
{
    (void)objects;
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(other)), increment_body, NULL, NULL));
}

TEST(staging_holds_nothing_so_its_node_may_still_wait_for_any_object)
{
    const world w = world_create(NULL);
    ts_guarded *other = int_create("other", 0);
    ts_graph_add(w.graph, TS_USES(TS_STAGES(w.recorder.recorder)), access_other, other, NULL);
    run_three_times(w.graph, 2);
    EXPECT_EQ(int_read(other), 3);
    ts_guarded_destroy(other);
    world_finish(&w);
}

DUAL_TEST(a_blocking_access_takes_the_same_uses_and_other_calls_refuse_them)
{
    const world w = world_create(NULL);
    EXPECT_OK(ts_access(TS_CALL(produce, w.recorder), &two, NULL));
    EXPECT_OK(ts_access(TS_CALL(commit, w.changes), NULL, NULL));
    EXPECT_STATUS(ts_join(ts_access_async(TS_CALL(produce, w.recorder), &one, NULL)), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "belongs in a graph's node");
    EXPECT_STATUS(ts_guard_begin(TS_USES(TS_COMMITS(w.changes.deferred)), NULL), TS_INVALID);
    EXPECT(!ts_graph_add(w.graph, TS_USES(TS_STAGES(w.recorder.recorder), TS_COMMITS(NULL)), idle_body, NULL, NULL));
    EXPECT_ERROR(TS_INVALID, "uses[1].object is NULL");
    EXPECT(!ts_graph_add(w.graph, TS_USES(TS_STAGES(NULL)), idle_body, NULL, NULL));
    EXPECT_EQ(world_finish(&w), 2);
}

DUAL_TEST(an_access_between_runs_follows_the_graphs_that_use_its_journal)
{
    const world w = world_create(NULL);
    ts_graph_add(w.graph, TS_CALL(produce, w.recorder), &one, NULL);
    EXPECT_OK(ts_graph_compile(w.graph, &(ts_compile_options){.runs_in_flight = 2}));
    for (unsigned i = 0; i < 3; i++) {
        EXPECT_OK(ts_detach(ts_graph_run_async(w.graph, NULL)));
    }
    EXPECT_OK(ts_access(TS_CALL(commit, w.changes), NULL, &(ts_access_options){.between_runs = true}));
    EXPECT_EQ(world_finish(&w), 111);
}

/* ---- Undeclared ---- */

static void stage_undeclared(void *const objects[], void *recorder)
{
    (void)objects;
    EXPECT_OK(ts_stage(recorder, ts_command_fn_append, &one, sizeof one, NULL));
}

static void commit_undeclared(void *const objects[], void *deferred)
{
    (void)objects;
    EXPECT_OK(ts_deferred_commit(deferred, NULL));
}

static ts_graph_node *add_spawner(const world *w, const ts_use *uses, size_t count)
{
    return ts_graph_add(w->graph, uses, count, stage_undeclared, w->recorder.recorder,
                        &(ts_graph_node_options){.name = "spawner"});
}

static ts_graph_node *add_applier(const world *w, const ts_use *uses, size_t count)
{
    return ts_graph_add(w->graph, uses, count, commit_undeclared, w->changes.deferred,
                        &(ts_graph_node_options){.name = "applier"});
}

TEST(explicit_edges_order_staging_as_well_also_between_runs)
{
    for (unsigned commits_first = 0; commits_first < 2; commits_first++) {
        const world w = world_create(NULL);
        ts_graph_node *ends[] = {add_spawner(&w, TS_NO_USES), add_applier(&w, TS_USES(TS_WRITE(w.total.object)))};
        ts_graph_node *middle = ts_graph_add(w.graph, TS_NO_USES, idle_body, NULL, NULL);
        ts_graph_node_after(middle, ends[commits_first]);
        ts_graph_node_before(middle, ends[!commits_first]);
        run_three_times(w.graph, 2);
        EXPECT_EQ(world_finish(&w), commits_first ? 11 : 111);
    }
}

TEST(so_does_a_conflict_over_an_object)
{
    const world w = world_create(NULL);
    add_spawner(&w, TS_USES(TS_READ(w.total.object)));
    add_applier(&w, TS_USES(TS_WRITE(w.total.object)));
    run_three_times(w.graph, 2);
    EXPECT_EQ(world_finish(&w), 111);
}

TEST(an_unordered_recorder_is_not_reported_and_loses_nothing)
{
    const world w = world_create(&(ts_recorder_options){.unordered = true});
    add_spawner(&w, TS_NO_USES);
    add_applier(&w, TS_USES(TS_WRITE(w.total.object)));
    run_three_times(w.graph, 2);
    EXPECT_OK(ts_deferred_commit(w.changes.deferred, NULL));
    EXPECT_EQ(world_finish(&w), 111);
}

/* The spawner leads to the applier through a third node, so nothing holds it back in the next run. */
static unsigned run_relay(unsigned runs_in_flight)
{
    const world w = world_create(NULL);
    ts_guarded *near = int_create("near", 0);
    add_spawner(&w, TS_USES(TS_WRITE(near)));
    ts_graph_add(w.graph, TS_USES(TS_READ(near), TS_READ(w.total.object)), idle_body, NULL, NULL);
    add_applier(&w, TS_USES(TS_WRITE(w.total.object)));
    run_three_times(w.graph, runs_in_flight);
    const unsigned total = world_finish(&w);
    ts_guarded_destroy(near);
    return total;
}

TEST(any_path_will_do_while_runs_do_not_overlap) { EXPECT_EQ(run_relay(1), 111); }

#if TS_SAFETY_CHECKS

DEATH_TEST(a_path_in_one_run_may_not_order_the_next, "\"spawner\"", "\"applier\"", "from one run to the next")
{
    run_relay(2);
}

DEATH_TEST(unordered_staging_is_fatal, "unordered staging", "\"spawner\"", "Deferred \"total\"", "\"applier\"",
           "TS_COMMITS")
{
    const world w = world_create(NULL);
    add_applier(&w, TS_USES(TS_WRITE(w.total.object)));
    add_spawner(&w, TS_USES(TS_STAGES(w.recorder.recorder)));
    run_three_times(w.graph, 1);
}

static void stage_in_script(void *recorder) { stage_undeclared(NULL, recorder); }

static void step_gate(void *const objects[], void *gate)
{
    (void)objects;
    ts_gate_step(gate);
}

DEATH_TEST(so_is_that_of_the_scripts_that_a_node_steps, "\"scripts\" ", "\"applier\"")
{
    const world w = world_create(NULL);
    ts_gate *gate = ts_gate_create(NULL);
    ts_task_release(ts_gate_launch(gate, stage_in_script, w.recorder.recorder, NULL));
    ts_graph_add(w.graph, TS_NO_USES, step_gate, gate, &(ts_graph_node_options){.name = "scripts"});
    add_applier(&w, TS_USES(TS_WRITE(w.total.object)));
    run_three_times(w.graph, 1);
}

static void launch_script(void *const objects[], void *gate)
{
    (void)objects;
    ts_task_release(ts_gate_launch(gate, idle_task, NULL, NULL));
}

DEATH_TEST(so_is_launching_a_script_beside_its_gates_step, "\"spawner\" ", "launches at gate", "\"scripts\" ")
{
    ts_gate *gate = ts_gate_create(NULL);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, step_gate, gate, &(ts_graph_node_options){.name = "scripts"});
    ts_graph_add(graph, TS_NO_USES, launch_script, gate, &(ts_graph_node_options){.name = "spawner"});
    run_three_times(graph, 1);
}

static void stage_in_chunk(size_t begin, size_t end, unsigned slot, void *recorder)
{
    (void)begin, (void)end, (void)slot;
    ts_stage_end(ts_stage_begin(recorder, ts_command_fn_append, sizeof one, NULL));
}

static void stage_in_loop(void *const objects[], void *recorder)
{
    (void)objects;
    ts_parallel_for(1, stage_in_chunk, recorder, NULL);
}

static void run_inner(void *const objects[], void *graph)
{
    (void)objects;
    ts_graph_run(graph, NULL);
}

DEATH_TEST(so_is_that_of_a_nodes_loops_and_nested_runs, "\"outer\" ", "\"publish\"", "publishes it")
{
    ts_versioned *totals = ts_versioned_create(sizeof(Total), NULL);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph *inner = graph_of_one(TS_NO_USES, stage_in_loop, ts_versioned_create_recorder(totals, NULL));
    ts_graph_add(graph, TS_NO_USES, run_inner, inner, &(ts_graph_node_options){.name = "outer"});
    ts_graph_add_publish(graph, totals, NULL);
    run_three_times(graph, 1);
}

#endif
