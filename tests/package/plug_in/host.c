/* A C program that loads, runs and unloads each C++ plug-in that it is given, while one body keeps its only worker. So
 * that worker began to run bodies before there was a C++ runtime. */
#include <dlfcn.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>

static _Atomic bool has_started;
static _Atomic(const ts_task_fn *) entry;

static void require(bool holds, const char *otherwise)
{
    if (!holds) {
        fprintf(stderr, "%s\n", otherwise);
        _Exit(EXIT_FAILURE);
    }
}

static void run_when_loaded(void *arg)
{
    has_started = true;
    while (!entry) {
        sched_yield();
    }
    (*entry)(arg);
}

static void suspend(void *arg)
{
    (void)arg;
    ts_sleep(TS_MILLISECONDS(1), NULL);
}

/* A timed wait never runs the task on the waiter's stack. */
static void finish(ts_task *task)
{
    require(ts_await_for(task, &(ts_wait_options){.timeout_ns = TS_SECONDS(50)}) == TS_OK, "a task failed");
    ts_task_release(task);
}

static void use(const char *path)
{
    has_started = false;
    entry = NULL;
    ts_task *task = ts_launch(run_when_loaded, NULL, NULL);
    while (!has_started) {
        sched_yield();
    }
    void *plug_in = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    require(plug_in != NULL, "the plug-in did not load");
    const ts_task_fn *found = dlsym(plug_in, "plug_in_entry");
    require(found != NULL, "the plug-in has no entry");
    entry = found;
    finish(task);
    dlclose(plug_in);
    require(!dlopen(path, RTLD_NOW | RTLD_NOLOAD), "the plug-in stayed loaded");
    finish(ts_launch(suspend, NULL, NULL));
}

int main(int argc, char **argv)
{
    require(ts_scheduler_create(&(ts_scheduler_config){.workers = 1}) == TS_OK, "no scheduler");
    for (int i = 1; i < argc; i++) {
        use(argv[i]);
    }
    ts_scheduler_destroy();
    puts("private");
    return 0;
}
