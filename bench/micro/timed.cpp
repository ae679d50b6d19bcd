// Runs the cases under Google Benchmark. This is the only C++ that they need.
#include "micro/micro.h"

#include <benchmark/benchmark.h>

struct micro_runner {
    benchmark::State &timer;
};

// All the iterations are one batch: the first call starts the timer, and the second stops it.
void micro_start(micro_state *state) { state->runner->timer.KeepRunningBatch(state->runner->timer.max_iterations); }

void micro_stop(micro_state *state) { state->runner->timer.KeepRunningBatch(1); }

void micro_pause(micro_state *state) { state->runner->timer.PauseTiming(); }

void micro_resume(micro_state *state) { state->runner->timer.ResumeTiming(); }

static void run_case(benchmark::State &timer, const micro_case *entry)
{
    const bool sized = entry->sizes[0] > 0;
    micro_runner runner{timer};
    micro_state state{};
    state.size = sized ? static_cast<size_t>(timer.range(0)) : 1;
    state.iterations = static_cast<uint64_t>(timer.max_iterations);
    state.runner = &runner;
    ts_scheduler_config config{};
    config.workers = entry->workers;
    micro_run(entry, &state, &config);
    if (sized) {
        using benchmark::Counter;
        timer.counters["per_item"] =
            Counter(static_cast<double>(state.size), Counter::kIsIterationInvariantRate | Counter::kInvert);
    }
}

int main(int argc, char **argv)
{
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
        return 1;
    }
    for (const micro_case *entry = micro_cases(); entry; entry = entry->next) {
        // One thread's CPU time means nothing here: the work is shared, and a task can change threads.
        auto *registered = benchmark::RegisterBenchmark(entry->name, run_case, entry);
        registered->UseRealTime()->MeasureProcessCPUTime();
        for (size_t size : entry->sizes) {
            if (size > 0) {
                registered->Arg(static_cast<int64_t>(size));
            }
        }
    }
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
}
