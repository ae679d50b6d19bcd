/* A plug-in with its own copy of ts, for copies.c. */
#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>

bool copy_start(void);
bool copy_stop(void);
bool copy_stop_at_unload(void);
bool copy_launch(void);
bool copy_overflow(void);
bool copy_fail(void);

static bool stops_at_unload;

/* CTest judges the text only of a program that has not been killed. */
static void print_and_exit(const char *report, void *user)
{
    (void)user;
    puts(report);
    fflush(stdout);
    _Exit(EXIT_SUCCESS);
}

static size_t recurse(size_t depth)
{
    volatile char frame[512];
    frame[depth % sizeof frame] = 1;
    return depth > 0 ? recurse(depth - 1) + (size_t)frame[depth % sizeof frame] : 0;
}

static void recurse_task(void *depth) { *(size_t *)depth = recurse(*(size_t *)depth); }

static bool run_to_depth(size_t depth)
{
    ts_set_fatal_handler(print_and_exit, NULL);
    return ts_join(ts_launch(recurse_task, &depth, NULL)) == TS_OK;
}

bool copy_launch(void) { return run_to_depth(1); }

bool copy_overflow(void) { return run_to_depth(1000000); }

bool copy_fail(void)
{
    ts_set_fatal_handler(print_and_exit, NULL);
    ts_fail(TS_FAILED);
    return true;
}

bool copy_start(void) { return ts_scheduler_create(&(ts_scheduler_config){.single_threaded = true}) == TS_OK; }

bool copy_stop(void)
{
    ts_scheduler_destroy();
    return true;
}

bool copy_stop_at_unload(void) { return stops_at_unload = true; }

#ifndef _WIN32
__attribute__((destructor)) static void on_unload(void)
{
    if (stops_at_unload) {
        ts_scheduler_destroy();
    }
}
#endif
