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
static bool can_fork(void) { return !(TSI_ASAN || TSI_TSAN) && tsi_host_fork(do_nothing) != TSI_FORK_UNSUPPORTED; }

static int fork_while_busy(void)
{
    if (!can_fork()) {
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

/* ---- What a child must not do. Each of these must end in the report that has this phrase ---- */

static const char *phrase;
static ts_task *unfinished;

static void judge_report(const char *report, void *user)
{
    (void)user;
    _Exit(strstr(report, phrase) ? EXIT_SUCCESS : EXIT_FAILURE);
}

static bool await_inherited(void)
{
    (void)ts_await(unfinished);
    return false;
}

static bool await_inherited_under_a_scheduler(void)
{
    traffic_create_scheduler();
    return await_inherited();
}

static bool read_inherited(void)
{
    (void)ts_guard_read(inherited);
    return false;
}

static bool destroy_inherited(void)
{
    ts_guarded_destroy(inherited);
    return false;
}

static void fork_and_return(void *arg)
{
    (void)arg;
    REQUIRE(tsi_host_fork(NULL) != TSI_FORK_FAILED);
}

static int misuse_in_child(void)
{
    if (!TS_SAFETY_CHECKS || !can_fork()) {
        return SKIP_EXIT_CODE;
    }
    ts_signal *signal = ts_signal_create(NULL);
    unfinished = ts_signal_task(signal);
    inherited = ts_guarded_create(sizeof(int), NULL);
    ts_set_fatal_handler(judge_report, NULL);
    phrase = "a handle from before a fork";
    REQUIRE(tsi_host_fork(await_inherited) == TSI_FORK_PASSED);
    REQUIRE(tsi_host_fork(await_inherited_under_a_scheduler) == TSI_FORK_PASSED);
    REQUIRE(tsi_host_fork(read_inherited) == TSI_FORK_PASSED);
    REQUIRE(tsi_host_fork(destroy_inherited) == TSI_FORK_PASSED);
    phrase = "forked inside a body has returned";
    REQUIRE(ts_join(ts_launch(fork_and_return, NULL, NULL)) == TS_OK);
    REQUIRE(ts_join(ts_launch(fork_and_return, NULL, &(ts_task_options){.affinity = TS_AFFINITY_WORKER})) == TS_OK);
    ts_set_fatal_handler(NULL, NULL);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } endings[] = {{"exit", exit_from_thread},
                   {"exit_in_task", exit_from_task},
                   {"fork", fork_while_busy},
                   {"fork_misuse", misuse_in_child}};
    for (size_t i = 0; argc == 2 && i < sizeof endings / sizeof *endings; i++) {
        if (strcmp(argv[1], endings[i].name) == 0) {
            traffic_create_scheduler();
            return endings[i].run();
        }
    }
    fprintf(stderr, "usage: %s exit|exit_in_task|fork|fork_misuse\n", argv[0]);
    return EXIT_FAILURE;
}
