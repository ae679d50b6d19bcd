#include "traffic.h"

#include "require.h"

#include <ts/ts.h>

enum { ITEMS = 16, DRIVERS = 4 };

static ts_token *stop;
static ts_group *drivers;

void traffic_create_scheduler(void)
{
    REQUIRE(ts_scheduler_create(&(ts_scheduler_config){.workers = 3, .background_workers = 1}) == TS_OK);
}

static void increment(void *const objects[], void *arg)
{
    (void)arg;
    TS_CHECK_WRITE(objects[0]);
    ++*(int *)objects[0];
}

static void increment_each(size_t begin, size_t end, unsigned slot, void *object)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        REQUIRE(ts_join(ts_access_async(TS_USES(TS_WRITE(object)), increment, NULL, NULL)) == TS_OK);
    }
}

static void block_and_sleep(void *arg)
{
    (void)arg;
    REQUIRE(ts_blocking_begin());
    ts_blocking_end();
    REQUIRE(ts_sleep(TS_MICROSECONDS(10), NULL) == TS_OK);
}

void traffic_run_once(void)
{
    int total = 0;
    ts_guarded *object = ts_guarded_adopt(&total, sizeof total, NULL);
    ts_gate *gate = ts_gate_create(NULL);
    ts_task *opening = ts_gate_next_async(gate);
    ts_task *blocker = ts_launch(block_and_sleep, NULL, &(ts_task_options){.pinned = true});
    REQUIRE(ts_parallel_for(ITEMS, increment_each, object, NULL) == TS_OK);
    ts_gate_open(gate);
    REQUIRE(ts_join(opening) == TS_OK && ts_join(blocker) == TS_OK);
    ts_gate_destroy(gate);
    ts_guarded_destroy(object);
    REQUIRE(total == ITEMS);
}

static void drive(size_t index, void *arg)
{
    (void)arg;
    if (index == 0) {
        REQUIRE(ts_sleep(TS_SECONDS(3600), &(ts_sleep_options){.token = stop}) == TS_CANCELLED);
    }
    while (!ts_token_cancelled(stop)) {
        traffic_run_once();
    }
}

void traffic_start(void)
{
    stop = ts_token_create();
    drivers = ts_group_create(NULL);
    REQUIRE(ts_group_launch_bulk(drivers, DRIVERS, drive, NULL, NULL) == TS_OK);
    traffic_run_once();
}

void traffic_stop(void)
{
    ts_token_cancel(stop);
    REQUIRE(ts_group_wait(drivers) == TS_OK);
    ts_group_destroy(drivers);
    ts_token_release(stop);
}

bool traffic_live_once(void)
{
    if (ts_scheduler_running()) {
        return false;
    }
    traffic_create_scheduler();
    traffic_start();
    traffic_stop();
    ts_scheduler_destroy();
    return true;
}
