/* A test of the checker: it must see the use of a block that has gone back to the library's pools. */
#include "models/models.h"

static void execute(void)
{
    start_scheduler(0);
    ts_signal *signal = ts_signal_create(NULL);
    ts_signal_release(signal);
    (void)ts_signal_retain(signal);
    ts_scheduler_destroy();
}

const model misuse_model = {.name = "misuse", .execute = execute, .executions = 1};
