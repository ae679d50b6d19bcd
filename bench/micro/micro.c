#include "micro/micro.h"

#include <string.h>

typedef struct invocation {
    const micro_case *entry;
    micro_state *state;
} invocation;

static micro_case *cases;

void micro_register(micro_case *entry)
{
    micro_case **place = &cases;
    while (*place && strcmp((*place)->name, entry->name) < 0) {
        place = &(*place)->next;
    }
    entry->next = *place;
    *place = entry;
}

const micro_case *micro_cases(void) { return cases; }

bool micro_start_or_stop(micro_state *state)
{
    if (state->started) {
        micro_stop(state);
        return false;
    }
    state->started = true;
    state->left = state->iterations;
    micro_start(state);
    return true;
}

static void invoke(void *arg)
{
    const invocation *call = arg;
    call->entry->run(call->state);
}

void micro_run(const micro_case *entry, micro_state *state, const ts_scheduler_config *config)
{
    REQUIRE_OK(ts_scheduler_create(config));
    if (entry->in_task) {
        REQUIRE_OK(ts_join(ts_launch(invoke, &(invocation){entry, state}, NULL)));
    } else {
        entry->run(state);
    }
    ts_scheduler_destroy();
    if (!state->started || state->left > 0) {
        bench_fail("%s did not finish its micro_next loop", entry->name);
    }
}

void micro_empty_task(void *arg) { (void)arg; }

void micro_empty_body(void *const objects[], void *arg)
{
    (void)objects;
    (void)arg;
}

void micro_increment(void *const objects[], void *arg)
{
    (void)arg;
    ++*(uint64_t *)objects[0];
}
