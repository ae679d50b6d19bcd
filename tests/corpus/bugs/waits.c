/* Lock-order cycles, and other ways to wait for ever. */
#include "corpus.h"

typedef struct pair {
    ts_guarded *low;
    ts_guarded *high;
    bool fixed;
} pair;

static pair ranked_pair(bool fixed)
{
    return (pair){object_of("low", sizeof(point), 1), object_of("high", sizeof(point), 2), fixed};
}

static void move_other_too(void *const objects[], void *arg)
{
    point_move(objects[0]);
    must(ts_access(TS_USES(TS_WRITE(arg)), move_body, NULL, NULL));
}

static void access_upwards(void *arg)
{
    const pair *both = arg;
    must(ts_access(TS_USES(TS_WRITE(both->low)), move_other_too, both->high, NULL));
}

static void access_downwards(void *arg)
{
    const pair *both = arg;
    must(ts_access(TS_USES(TS_WRITE(both->high)), move_other_too, both->low, NULL));
}

BUG(nested_accesses, HARNESS, "two tasks nest accesses to two objects in opposite orders")
{
    pair both = ranked_pair(fixed);
    run_tasks(access_upwards, fixed ? access_upwards : access_downwards, &both);
    return true;
}

static void guard_in_order(ts_guarded *first, ts_guarded *second, bool at_once)
{
    must(ts_guard_begin((const ts_use[]){TS_WRITE(first), TS_WRITE(second)}, at_once ? 2 : 1, NULL));
    point_move(ts_guard_write(second));
    ts_guard_end();
    ts_guard_end();
}

static void guard_upwards(void *arg)
{
    const pair *both = arg;
    guard_in_order(both->low, both->high, both->fixed);
}

static void guard_downwards(void *arg)
{
    const pair *both = arg;
    guard_in_order(both->high, both->low, both->fixed);
}

BUG(nested_guards, HARNESS, "the same with guards")
{
    pair both = ranked_pair(fixed);
    run_tasks(guard_upwards, guard_downwards, &both);
    return true;
}

static void move_low(void *arg) { must(ts_access(TS_USES(TS_WRITE(((pair *)arg)->low)), move_body, NULL, NULL)); }

static void delegate(void *const objects[], void *arg)
{
    (void)objects;
    if (((pair *)arg)->fixed) {
        move_low(arg);
    } else {
        must(ts_join(ts_launch(move_low, arg, NULL)));
    }
}

BUG(awaits_own_object, HARNESS, "a holder awaits a task that needs what it holds")
{
    pair both = ranked_pair(fixed);
    must(ts_access(TS_USES(TS_WRITE(both.low)), delegate, &both, NULL));
    return true;
}
