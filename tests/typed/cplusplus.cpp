// The typed macros have their own definitions in C++, where the list of uses is a temporary.
#include <cstdio>
#include <ts/ts.h>

struct Step {
    int size;
};

TS_DECLARE_GUARDED(Step);
TS_DECLARE_GUARDED(long);

TS_BODY(walk, TS_IN(Step, step), TS_OUT(long, distance)) { *distance += step->size * *static_cast<int *>(arg); }

TS_DECLARE_GUARDED(size_t);
TS_BODY_EACH(leap, TS_IN_EACH(Step, step), TS_OUT_EACH(long, distance))
{
    *distance += step->size * static_cast<long>(end - begin);
}

int main()
{
    if (ts_scheduler_create(nullptr) != TS_OK) {
        return 1;
    }
    Step memory{0};
    int once = 1, often = 10;
    const TS_GUARDED(Step) step = TS_ADOPT(Step, static_cast<void *>(&memory), nullptr); // as from malloc
    const TS_GUARDED(long) distance = TS_CREATE(long, nullptr);
    TS_GUARD_WRITE(Step, step)->size = 3;
    ts_guard_end();

    ts_graph *graph = ts_graph_create(nullptr);
    ts_graph_add(graph, TS_CALL(walk, step, distance), &often, nullptr);
    size_t one = 1;
    const TS_GUARDED(size_t) walkers = TS_ADOPT(size_t, &one, nullptr);
    ts_graph_add_each(graph, walkers.object, TS_CALL(leap, step, distance), nullptr, nullptr);
    const bool failed = ts_graph_compile(graph, nullptr) || ts_graph_run(graph, nullptr) ||
                        ts_access(TS_CALL(walk, step, distance), &once, nullptr) ||
                        ts_join(ts_access_async(TS_CALL(walk, step, distance), &once, nullptr));
    const long walked = *TS_GUARD_READ(long, distance);
    ts_guard_end();
    std::printf("walked %ld %s\n", walked, failed ? ts_error_message() : "");

    ts_graph_destroy(graph);
    ts_guarded_destroy(walkers.object);
    ts_guarded_destroy(step.object);
    ts_guarded_destroy(distance.object);
    ts_scheduler_destroy();
    return failed || walked != 39;
}
