/* What a process may do to a busy scheduler: exit under it, and fork it. */
#include "platform/compiler.h"
#include "platform/host.h"
#include "require.h"
#include "traffic.h"

#include <string.h>
#include <ts/ts.h>

static void exit_now(void *arg)
{
    (void)arg;
    exit(EXIT_SUCCESS);
}

static void keep_worker(void *arg)
{
    (void)arg;
    traffic_run_once();
}

static void queue_work(void)
{
    traffic_start();
    for (int i = 0; i < 5000; i++) {
        REQUIRE(ts_detach(ts_launch(keep_worker, NULL, &(ts_task_options){.priority = TS_PRIORITY_LOW})) == TS_OK);
    }
}

static int exit_from_thread(void)
{
    queue_work();
    return EXIT_SUCCESS;
}

static int exit_from_task(void)
{
    queue_work();
    (void)ts_join(ts_launch(exit_now, NULL, NULL));
    return EXIT_FAILURE;
}

/* The parent's handles are not the child's leaks. */
static bool live_as_child(void) { return traffic_live_once() && (!TS_SAFETY_CHECKS || ts_dump_handles(NULL) == 0); }

static bool do_nothing(void) { return true; }

static void fork_in_task(void *arg)
{
    (void)arg;
    REQUIRE(tsi_host_fork(do_nothing) == TSI_FORK_PASSED);
}

static ts_guarded *inherited;

static bool use_inherited(void)
{
    traffic_create_scheduler();
    const int *value = ts_guard_read(inherited);
    const bool intact = value && *value == 7;
    ts_guard_end();
    ts_guarded_destroy(inherited);
    ts_scheduler_destroy();
    return intact;
}

/* The sanitizers' own locks do not survive the fork of a process with threads. */
static int fork_while_busy(void)
{
    if (TSI_ASAN || TSI_TSAN || tsi_host_fork(do_nothing) == TSI_FORK_UNSUPPORTED) {
        return SKIP_EXIT_CODE;
    }
    traffic_start();
    for (int round = 0; round < 25; round++) {
        REQUIRE(tsi_host_fork(live_as_child) == TSI_FORK_PASSED);
        REQUIRE(ts_join(ts_launch(fork_in_task, NULL, NULL)) == TS_OK);
        traffic_run_once();
    }
    traffic_stop();
    ts_scheduler_destroy();

    /* With no scheduler running, the child keeps what the parent made. */
    inherited = ts_guarded_create(sizeof(int), &(ts_guarded_options){.initial = &(int){7}});
    REQUIRE(tsi_host_fork(use_inherited) == TSI_FORK_PASSED);
    ts_guarded_destroy(inherited);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } endings[] = {{"exit", exit_from_thread}, {"exit_in_task", exit_from_task}, {"fork", fork_while_busy}};
    for (size_t i = 0; argc == 2 && i < sizeof endings / sizeof *endings; i++) {
        if (strcmp(argv[1], endings[i].name) == 0) {
            traffic_create_scheduler();
            return endings[i].run();
        }
    }
    fprintf(stderr, "usage: %s exit|exit_in_task|fork\n", argv[0]);
    return EXIT_FAILURE;
}
