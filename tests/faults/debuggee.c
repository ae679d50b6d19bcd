/* For debugger.cmake: stops on a pooled stack while a task and a node are suspended, and another task is ready.
 * With an argument it makes both kinds of report instead. */
#include "platform/compiler.h"
#include "require.h"

#include <ts/ts.h>

static ts_signal *wake;
static ts_signal *wake_early;

TSI_NOINLINE static void wait_in_here(void *arg) { REQUIRE(ts_signal_wait(arg ? arg : wake) == TS_OK); }

static void await_child(void *const objects[], void *arg)
{
    (void)objects;
    REQUIRE(ts_join(ts_launch(wait_in_here, arg, &(ts_task_options){.name = "child"})) == TS_OK);
}

TSI_NOINLINE static void stop_here(void *arg)
{
    ts_signal_trigger(wake);
    REQUIRE(!arg);
}

static void wake_one_and_stop(void *arg)
{
    ts_signal_trigger(wake_early);
    stop_here(arg);
}

TSI_NOINLINE static void fail_an_ensure(int count) { REQUIRE(!TS_ENSURE(count < 0, "the count is not negative")); }

TSI_NOINLINE static void break_a_rule(void) { REQUIRE(!ts_launch(stop_here, NULL, NULL)); }

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        fail_an_ensure(argc);
        break_a_rule();
    }
    REQUIRE(ts_scheduler_create(&(ts_scheduler_config){.single_threaded = true}) == TS_OK);
    wake = ts_signal_create(NULL);
    wake_early = ts_signal_create(NULL);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, await_child, NULL, &(ts_graph_node_options){.name = "parent"});
    REQUIRE(ts_graph_compile(graph, NULL) == TS_OK);
    ts_task *run = ts_graph_run_async(graph, NULL);
    REQUIRE(ts_detach(ts_launch(wait_in_here, NULL, NULL)) == TS_OK);
    REQUIRE(ts_detach(ts_launch(wait_in_here, wake_early, &(ts_task_options){.name = "early"})) == TS_OK);
    ts_pump();
    REQUIRE(ts_join(ts_launch(wake_one_and_stop, NULL, NULL)) == TS_OK && ts_join(run) == TS_OK);
    ts_scheduler_destroy();
    ts_graph_destroy(graph);
    ts_signal_release(wake);
    ts_signal_release(wake_early);
    return EXIT_SUCCESS;
}
