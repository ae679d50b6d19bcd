/* No kind keeps ready jobs queued once every worker is busy, so a probe has none of its priority ahead of it.
 * A loop or a bulk launch is shared by the workers. The other kinds have one lane for each worker, and a lane has
 * one job ready or running at a time. */
#include "cliffs/busy.h"

#include <stdlib.h>
#include <ts/patterns.h>

enum { ITEM_US = 10, CHAIN_NODES = 10000, QUEUED_ACCESSES = 4, SHORT_REDUCE_ITEMS = 1024 };

typedef struct busy_lane {
    busy_work *work;
    ts_guarded *object;
    ts_graph *chain;
} busy_lane;

static void run_item(void *arg)
{
    static _Thread_local unsigned counted_in;
    busy_work *work = arg;
    if (work->stopped) {
        return;
    }
    if (counted_in != work->opening) {
        counted_in = work->opening;
        work->threads++;
    }
    work->on_item(work->user);
    volatile uint64_t value = work->items_begun++;
    value = bench_work(value, ITEM_US * BENCH_STEPS_PER_US);
}

static void require_ok_or_stopped(ts_status status) { REQUIRE_OK(status == TS_CANCELLED ? TS_OK : status); }

static void launch_lanes(busy_work *work, ts_task_fn fn)
{
    for (unsigned i = 0; i < work->workers; i++) {
        REQUIRE_OK(ts_detach(ts_launch(fn, &work->lanes[i], NULL)));
    }
}

static void run_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const busy_work *work = arg;
    for (; begin < end && !work->stopped; begin++) {
        run_item(arg);
    }
}

static void run_loop(void *arg)
{
    busy_work *work = arg;
    require_ok_or_stopped(ts_parallel_for(work->items, run_chunk, work, &(ts_parallel_options){.token = work->token}));
}

static void start_loop(busy_work *work) { REQUIRE_OK(ts_detach(ts_launch(run_loop, work, NULL))); }

static void start_main_loop(busy_work *work) { run_loop(work); }

static void start_async_loop(busy_work *work)
{
    const ts_parallel_options options = {.token = work->token};
    REQUIRE_OK(ts_detach(ts_parallel_for_async(work->items, run_chunk, work, &options)));
}

static void fold(size_t begin, size_t end, void *partial, void *work)
{
    run_chunk(begin, end, 0, work);
    *(size_t *)partial += end - begin;
}

static void combine(void *into, const void *from, void *unused)
{
    (void)unused;
    *(size_t *)into += *(const size_t *)from;
}

static void reduce_items(busy_work *work, size_t count)
{
    size_t total = 0;
    require_ok_or_stopped(ts_parallel_reduce(count, fold, combine, &total, sizeof total, work,
                                             &(ts_pattern_options){.token = work->token}));
}

static void keep_reducing(void *arg)
{
    busy_work *work = arg;
    while (!work->stopped) {
        reduce_items(work, SHORT_REDUCE_ITEMS);
    }
}

static void start_reduces(busy_work *work) { REQUIRE_OK(ts_detach(ts_launch(keep_reducing, work, NULL))); }

static void run_long_reduce(void *work) { reduce_items(work, ((busy_work *)work)->items); }

static void start_long_reduce(busy_work *work) { REQUIRE_OK(ts_detach(ts_launch(run_long_reduce, work, NULL))); }

static void run_member(size_t index, void *work)
{
    (void)index;
    run_item(work);
}

static void start_bulk(busy_work *work)
{
    REQUIRE_OK(ts_group_launch_bulk(work->group, work->items, run_member, work, NULL));
}

static void keep_joining(void *arg)
{
    busy_work *work = ((busy_lane *)arg)->work;
    while (!work->stopped) {
        REQUIRE_OK(ts_join(ts_launch(run_item, work, NULL)));
    }
}

static void start_joins(busy_work *work) { launch_lanes(work, keep_joining); }

/* One member at a time: a second would lie on the deque, ahead of the probe. */
static void keep_waiting_for_group(void *arg)
{
    busy_work *work = ((busy_lane *)arg)->work;
    ts_group *group = REQUIRE(ts_group_create(NULL));
    while (!work->stopped) {
        REQUIRE_OK(ts_group_launch(group, run_item, work, NULL));
        REQUIRE_OK(ts_group_wait(group));
    }
    ts_group_destroy(group);
}

static void start_group_waits(busy_work *work) { launch_lanes(work, keep_waiting_for_group); }

static void run_node(void *const objects[], void *work)
{
    (void)objects;
    run_item(work);
}

/* A chain takes longer than the cap on a wait, so the gap between two runs cannot hide a starved probe. */
static ts_graph *create_chain(const busy_lane *lane)
{
    ts_graph *chain = REQUIRE(ts_graph_create(NULL));
    for (int i = 0; i < CHAIN_NODES; i++) {
        ts_graph_add(chain, TS_USES(TS_WRITE(lane->object)), run_node, lane->work, NULL);
    }
    REQUIRE_OK(ts_graph_compile(chain, NULL));
    return chain;
}

static void keep_running_chain(void *arg)
{
    const busy_lane *lane = arg;
    while (!lane->work->stopped) {
        require_ok_or_stopped(ts_graph_run(lane->chain, &(ts_run_options){.token = lane->work->token}));
    }
}

static void start_chains(busy_work *work) { launch_lanes(work, keep_running_chain); }

static void access_again(void *const objects[], void *arg);

static void queue_access(busy_lane *lane)
{
    REQUIRE_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(lane->object)), access_again, lane, NULL)));
}

static void access_again(void *const objects[], void *arg)
{
    (void)objects;
    busy_lane *lane = arg;
    run_item(lane->work);
    if (!lane->work->stopped) {
        queue_access(lane);
    }
}

/* An object's writers fill only one worker, so each lane has its own. They queue on the object, not in the pool. */
static void start_hot_objects(busy_work *work)
{
    for (unsigned i = 0; i < work->workers * QUEUED_ACCESSES; i++) {
        queue_access(&work->lanes[i % work->workers]);
    }
}

static void launch_again(void *arg)
{
    busy_work *work = ((busy_lane *)arg)->work;
    run_item(work);
    if (!work->stopped) {
        REQUIRE_OK(ts_detach(ts_launch(launch_again, arg, NULL)));
    }
}

static void start_launches(busy_work *work) { launch_lanes(work, launch_again); }

const busy_kind busy_kinds[] = {
    {"loop", start_loop, true},
    {"main_loop", start_main_loop, true},
    {"async_loop", start_async_loop, false},
    {"reduces", start_reduces, true},
    {"long_reduce", start_long_reduce, true},
    {"bulk", start_bulk, false},
    {"joins", start_joins, false},
    {"group_waits", start_group_waits, false},
    {"chains", start_chains, false},
    {"hot_object", start_hot_objects, false},
    {"launches", start_launches, false},
    {NULL, NULL, false},
};

void busy_create(busy_work *work)
{
    work->lanes = bench_allocate(work->workers, sizeof *work->lanes);
    for (unsigned i = 0; i < work->workers; i++) {
        busy_lane *lane = &work->lanes[i];
        *lane = (busy_lane){.work = work, .object = REQUIRE(ts_guarded_create(0, NULL))};
        lane->chain = work->kind->start == start_chains ? create_chain(lane) : NULL;
    }
}

void busy_destroy(busy_work *work)
{
    for (unsigned i = 0; i < work->workers; i++) {
        ts_graph_destroy(work->lanes[i].chain);
        ts_guarded_destroy(work->lanes[i].object);
    }
    free(work->lanes);
}

void busy_open(busy_work *work)
{
    static unsigned openings;
    work->opening = ++openings;
    work->stopped = false;
    work->threads = 0;
    work->items_begun = 0;
    work->token = REQUIRE(ts_token_create());
    work->group = REQUIRE(ts_group_create(&(ts_group_options){.token = work->token}));
}

void busy_stop(busy_work *work)
{
    work->stopped = true;
    ts_token_cancel(work->token);
}

void busy_close(busy_work *work)
{
    ts_group_destroy(work->group);
    ts_token_release(work->token);
}
