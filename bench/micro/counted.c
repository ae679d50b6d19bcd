/* Runs the counted cases under `valgrind --tool=callgrind --collect-atstart=no`, leaving one dump for
 * each, labelled with its name and its number of items. The scheduler has no threads, so nothing
 * spins or races, and the counts repeat. */
#include "micro/micro.h"

#include <stdio.h>
#include <valgrind/callgrind.h>

/* Enough that filling the pools in the first iteration disappears in the average. */
enum { LEAST_ITEMS = 20000 };

void micro_start(micro_state *state) { micro_resume(state); }

void micro_stop(micro_state *state) { micro_pause(state); }

void micro_pause(micro_state *state) { micro_resume(state); }

void micro_resume(micro_state *state)
{
    (void)state;
    CALLGRIND_TOGGLE_COLLECT;
}

static void count(const micro_case *entry)
{
    size_t size = entry->sizes[0] > 0 ? entry->sizes[0] : 1;
    micro_state state = {.size = size, .iterations = (LEAST_ITEMS + size - 1) / size};
    micro_run(entry, &state, &(ts_scheduler_config){.single_threaded = true});

    char label[256];
    snprintf(label, sizeof label, "%s %zu", entry->name, (size_t)state.iterations * size);
    CALLGRIND_DUMP_STATS_AT(label);
}

int main(void)
{
    if (!RUNNING_ON_VALGRIND) {
        bench_fail("this program counts nothing outside callgrind; run bench/instructions.py");
    }
    for (const micro_case *entry = micro_cases(); entry; entry = entry->next) {
        if (entry->counted) {
            count(entry);
        }
    }
    return 0;
}
