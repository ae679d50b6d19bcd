// Scratch memory.
#include "check.hpp"

#include <numeric>
#include <ts/graph.h>
#include <ts/scratch.h>

int main()
{
    CHECK_OK(ts_scheduler_create(nullptr));
    CHECK(!ts_scratch(1) && !ts_run_scratch(1));
    const ts_body_fn add_up = [](void *const[], void *total) {
        int *numbers = TS_SCRATCH(int, 10);
        int *sums = TS_RUN_SCRATCH(int, 10);
        CHECK(numbers && sums);
        std::iota(numbers, numbers + 10, 1);
        std::partial_sum(numbers, numbers + 10, sums);
        *static_cast<int *>(total) = sums[9];
    };
    int total = 0;
    ts_graph *graph = ts_graph_create(nullptr);
    CHECK(ts_graph_add(graph, nullptr, 0, add_up, &total, nullptr));
    CHECK_OK(ts_graph_compile(graph, nullptr));
    CHECK_OK(ts_graph_run(graph, nullptr));
    CHECK(total == 55);
    ts_graph_destroy(graph);
    ts_scheduler_destroy();
}
