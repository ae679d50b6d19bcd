// Recorders, Deferred and Versioned.
#include "check.hpp"

#include <ts/deferred.h>
#include <ts/ts.h>
#include <ts/versioned.h>

struct Total {
    int value;
};
TS_DECLARE_GUARDED(Total);
TS_DECLARE_STAGED(Total);

TS_COMMAND(add, TS_OUT(Total, total), TS_IN(int, amount)) { total->value += *amount; }

TS_BODY(produce, TS_STAGER(Total, recorder))
{
    ts_fail(TS_STAGE(add, recorder, static_cast<const int *>(arg), nullptr));
}
TS_BODY(commit, TS_COMMITTER(Total, changes)) { ts_fail(ts_deferred_commit(changes.deferred, nullptr)); }

namespace
{

int value_of(TS_GUARDED(Total) total)
{
    const int value = TS_GUARD_READ(Total, total)->value;
    ts_guard_end();
    return value;
}

void stage(TS_RECORDER(Total) recorder, int amount) { CHECK_OK(TS_STAGE(add, recorder, &amount, nullptr)); }

void use_in_a_graph(TS_DEFERRED(Total) changes, TS_RECORDER(Total) recorder)
{
    CHECK(TS_STAGES(recorder.recorder).object == ts_recorder_use(recorder.recorder).object);
    CHECK(TS_COMMITS(changes.deferred).object == ts_deferred_use(changes.deferred).object);
    int amount = 10;
    ts_graph *graph = ts_graph_create(nullptr);
    ts_graph_add(graph, TS_CALL(produce, recorder), &amount, nullptr);
    ts_graph_add(graph, TS_CALL(commit, changes), nullptr, nullptr);
    ts_compile_options options{};
    options.runs_in_flight = TS_MAX_RUNS_IN_FLIGHT;
    CHECK_OK(ts_graph_compile(graph, &options));
    CHECK_OK(ts_detach(ts_graph_run_async(graph, nullptr)));
    CHECK_OK(ts_graph_run(graph, nullptr));
    ts_graph_destroy(graph);
}

void use_deferred()
{
    const TS_GUARDED(Total) total = TS_CREATE(Total, nullptr);
    ts_deferred_options options{};
    options.max_bytes = TS_JOURNAL_DEFAULT_MAX_BYTES - TS_JOURNAL_BLOCK_SIZE;
    const TS_DEFERRED(Total) changes = TS_DEFERRED_CREATE(Total, total, &options);
    const TS_RECORDER(Total) recorder = TS_DEFERRED_CREATE_RECORDER(Total, changes, nullptr);

    stage(recorder, 1);
    CHECK_OK(ts_deferred_commit(changes.deferred, nullptr));
    stage(recorder, 100);
    CHECK_OK(ts_deferred_discard(changes.deferred));
    ts_stage_abandon(TS_STAGE_BEGIN(add, recorder, nullptr));
    int *amount = TS_STAGE_BEGIN(add, recorder, nullptr);
    *amount = 2;
    ts_stage_end(amount);
    CHECK_OK(ts_join(ts_deferred_commit_async(changes.deferred, nullptr)));
    CHECK(value_of(total) == 3);
    use_in_a_graph(changes, recorder);
    CHECK(value_of(total) == 23);

    ts_recorder_destroy(recorder.recorder);
    ts_deferred_destroy(changes.deferred);
    ts_guarded_destroy(total.object);
}

void use_versioned()
{
    ts_versioned_options options{};
    options.keep_previous = true;
    const TS_VERSIONED(Total) total = TS_VERSIONED_CREATE(Total, &options);
    const TS_RECORDER(Total) recorder = TS_VERSIONED_CREATE_RECORDER(Total, total, nullptr);
    ts_graph *graph = ts_graph_create(nullptr);
    ts_graph_add_publish(graph, total.versioned, nullptr);
    CHECK_OK(ts_graph_compile(graph, nullptr));

    stage(recorder, 1);
    CHECK_OK(ts_versioned_publish(total.versioned, nullptr));
    stage(recorder, 100);
    CHECK_OK(ts_versioned_discard(total.versioned));
    stage(recorder, 2);
    CHECK_OK(ts_join(ts_versioned_publish_async(total.versioned, nullptr)));
    stage(recorder, 4);
    CHECK_OK(ts_graph_run(graph, nullptr));
    ts_front_info info;
    CHECK_OK(ts_versioned_info(total.versioned, &info));
    CHECK(info.serial == 3 && value_of(TS_FRONT(Total, total)) == 7 && value_of(TS_PREVIOUS(Total, total)) == 3);

    ts_graph_destroy(graph);
    ts_recorder_destroy(recorder.recorder);
    ts_versioned_destroy(total.versioned);
}

void use_plain_handles()
{
    const ts_command_fn increment = [](void *value, void *) { ++*static_cast<int *>(value); };
    ts_versioned *versioned = ts_versioned_create(sizeof(int), nullptr);
    ts_recorder *recorder = ts_versioned_create_recorder(versioned, nullptr);
    CHECK_OK(ts_stage(recorder, increment, nullptr, 0, nullptr));
    ts_stage_end(ts_stage_begin(recorder, increment, 0, nullptr));
    CHECK_OK(ts_versioned_publish(versioned, nullptr));
    CHECK(value_of(TS_TYPED(Total, ts_versioned_front(versioned))) == 2);
    CHECK(!ts_versioned_previous(versioned));
    CHECK(!ts_deferred_create_recorder(ts_deferred_create(ts_versioned_front(versioned), nullptr), nullptr));
    ts_recorder_destroy(recorder);
    ts_versioned_destroy(versioned);
}

} // namespace

int main()
{
    CHECK_OK(ts_scheduler_create(nullptr));
    use_deferred();
    use_versioned();
    use_plain_handles();
    ts_scheduler_destroy();
}
