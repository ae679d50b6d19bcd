/* Bugs planted in tasks that have suspended. A sanitizer that ts had blinded by switching stacks would
 * pass the whole suite, so ctest requires its report for each of these. */
#include "platform/atomic.h"
#include "platform/os.h"

#include <stdlib.h>
#include <string.h>
#include <ts/ts.h>

enum { SIZE = 24, LEAKS = 16, RACERS = 2 };

static void suspend(void) { ts_sleep(TS_MILLISECONDS(1), NULL); }

static void overflow_after_a_wait(void *arg)
{
    (void)arg;
    char buffer[SIZE] = {0};
    char *volatile hidden = buffer;
    suspend();
    hidden[SIZE] = 1;
}

/* Many, since a stale copy of a pointer may hide one. */
static void leak_after_a_wait(void *arg)
{
    void *volatile *last = arg;
    suspend();
    for (int i = 0; i < LEAKS; i++) {
        *last = malloc(SIZE);
    }
}

/* The racers meet through relaxed atomics, which order nothing. */
static void meet(tsi_atomic flags[RACERS], size_t self)
{
    tsi_store(&flags[self], true);
    while (!tsi_load(&flags[RACERS - 1 - self])) {
        tsi_os_yield();
    }
}

static void race_after_a_wait(void *arg)
{
    static tsi_atomic arrived[RACERS];
    static tsi_atomic finished[RACERS][RACERS];
    static volatile size_t shared;
    const size_t self = *(const size_t *)arg;
    suspend();
    meet(arrived, self);
    for (size_t turn = 0; turn < RACERS; turn++) { /* ThreadSanitizer can miss two accesses at the very same moment */
        if (turn == self) {
            shared += self;
        }
        meet(finished[turn], self);
    }
}

/* The racers spin for each other, so they must not resume on the same thread. */
static ts_task *launch_racer(size_t *index)
{
    return ts_launch(race_after_a_wait, index,
                     &(ts_task_options){.affinity = TS_AFFINITY_WORKER, .worker = (unsigned)*index});
}

static ts_status race(void)
{
    size_t racers[RACERS] = {0, 1};
    ts_task *first = launch_racer(&racers[0]);
    const ts_status status = ts_join(launch_racer(&racers[1]));
    return ts_join(first) == TS_OK ? status : TS_FAILED;
}

int main(int argc, char **argv)
{
    static void *last;
    if (argc != 2 || ts_scheduler_create(&(ts_scheduler_config){.workers = RACERS}) != TS_OK) {
        return EXIT_FAILURE;
    }
    const ts_task_fn body = strcmp(argv[1], "leak") == 0 ? leak_after_a_wait : overflow_after_a_wait;
    const ts_status status = strcmp(argv[1], "race") == 0 ? race() : ts_join(ts_launch(body, (void *)&last, NULL));
    ts_scheduler_destroy();
    return status == TS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
