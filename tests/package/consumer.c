/* What every consumer runs: tasks that suspend, and so need threads and stacks, and add to an object. */
#include <stdio.h>
#include <ts/ts.h>

enum { TASKS = 100 };

typedef struct shared {
    ts_guarded *total;
    ts_signal *start;
} shared;

static void add_one(void *const objects[], void *arg)
{
    (void)arg;
    int *total = objects[0];
    TS_CHECK_WRITE(total);
    ++*total;
}

static void wait_then_add(void *arg)
{
    const shared *state = arg;
    ts_fail(ts_signal_wait(state->start));
    ts_fail(ts_access(TS_USES(TS_WRITE(state->total)), add_one, NULL, NULL));
}

int consume(void);

/* Prints the flavour that it was compiled for. */
int consume(void)
{
    if (ts_scheduler_create(&(ts_scheduler_config){.workers = 2}) != TS_OK) {
        (void)fprintf(stderr, "%s\n", ts_error_message());
        return 1;
    }
    int total = 0;
    shared state = {ts_guarded_adopt(&total, sizeof total, NULL), ts_signal_create(NULL)};
    ts_task *tasks[TASKS];
    for (int i = 0; i < TASKS; i++) {
        tasks[i] = ts_launch(wait_then_add, &state, NULL);
    }
    ts_signal_trigger(state.start);
    int failures = 0;
    for (int i = 0; i < TASKS; i++) {
        failures += ts_join(tasks[i]) != TS_OK;
    }
    ts_signal_release(state.start);
    ts_guarded_destroy(state.total);
    ts_scheduler_destroy();
    puts(TS_SAFETY_CHECKS ? "checked" : "shipping");
    return failures != 0 || total != TASKS;
}
