/* State that no declaration mentions: behind a pointer in an object, or inside a function. */
#include "corpus.h"
#include "platform/atomic.h"

#include <stdlib.h>

/* ---- Members on the heap ---- */

typedef struct skeleton {
    point *pose;
} skeleton;

static ts_guarded *skeleton_with(point *pose)
{
    ts_guarded *object = object_of("skeleton", sizeof(skeleton), 0);
    ((skeleton *)ts_guard_write(object))->pose = pose;
    ts_guard_end();
    return object;
}

static void animate(void *const objects[], void *arg)
{
    (void)arg;
    const skeleton *self = objects[0];
    point_move(self->pose);
}

BUG(heap_member, AUDIT, "two readers of an object write through a pointer in it")
{
    point *pose = calloc(1, sizeof *pose);
    ts_guarded *object = skeleton_with(pose);
    const node animator = {TS_USES(fixed ? TS_WRITE(object) : TS_READ(object)), animate, NULL};
    run_nodes(animator, animator, false);
    free(pose);
    return true;
}

BUG(shallow_copy, AUDIT, "a cloned object shares a heap member with its original")
{
    point *poses = calloc(2, sizeof *poses);
    run_nodes((node){TS_USES(TS_WRITE(skeleton_with(&poses[0]))), animate, NULL},
              (node){TS_USES(TS_WRITE(skeleton_with(&poses[fixed]))), animate, NULL}, false);
    free(poses);
    return true;
}

/* ---- State inside a function, which two systems call that share no object ---- */

static bool from_two_systems(ts_body_fn fn, bool fixed)
{
    run_nodes((node){TS_USES(TS_WRITE(object_of("physics", sizeof(int), 0))), fn, &fixed},
              (node){TS_USES(TS_WRITE(object_of("audio", sizeof(int), 0))), fn, &fixed}, false);
    return true;
}

static tsi_atomic spin_lock;

static void lock_if(bool locks)
{
    while (locks && !tsi_cas(&spin_lock, false, true)) {
    }
}

static void unlock_if(bool locks)
{
    if (locks) {
        tsi_store_release(&spin_lock, false);
    }
}

static void find_path(void *const objects[], void *arg)
{
    static struct {
        int goal, length;
    } latest;
    const int goal = 7;
    lock_if(*(bool *)arg);
    if (latest.goal != goal) {
        work();
        latest.goal = goal;
        latest.length = 2 * goal;
    }
    *(int *)objects[0] = latest.length;
    unlock_if(*(bool *)arg);
}

BUG(hidden_cache, AUDIT, "a query remembers its latest answer in a static variable")
{
    return from_two_systems(find_path, fixed);
}

static void roll_dice(void *const objects[], void *arg)
{
    static unsigned shared_seed = 1;
    unsigned *seed = *(bool *)arg ? objects[0] : &shared_seed;
    work();
    *seed = *seed * 1664525 + 1013904223;
    *(unsigned *)objects[0] = *seed;
}

BUG(shared_generator, AUDIT, "two systems draw from one random number generator")
{
    return from_two_systems(roll_dice, fixed);
}

static int *table;

static void make_table(void)
{
    int *made = malloc(sizeof *made);
    work();
    *made = 1;
    table = made;
}

static void look_up(void *const objects[], void *arg)
{
    lock_if(*(bool *)arg);
    if (!table) {
        make_table();
    }
    unlock_if(*(bool *)arg);
    *(int *)objects[0] = *table;
}

BUG(lazy_table, AUDIT, "the first caller builds a table") { return from_two_systems(look_up, fixed); }

static void check_twice(void *const objects[], void *arg)
{
    lock_if(*(bool *)arg);
    const int *seen = table;
    unlock_if(*(bool *)arg);
    if (!seen) {
        lock_if(true);
        if (!table) {
            make_table();
        }
        seen = table;
        unlock_if(true);
    }
    *(int *)objects[0] = *seen;
}

BUG(double_checked, AUDIT, "a singleton is made under a lock, but first tested without it")
{
    return from_two_systems(check_twice, fixed);
}

static void take_from_pool(void *const objects[], void *arg)
{
    static struct particle {
        struct particle *next;
        int age;
    } last, first = {&last, 0}, *unused = &first;
    lock_if(*(bool *)arg);
    struct particle *taken = unused;
    unused = taken->next;
    unlock_if(*(bool *)arg);
    work();
    *(int *)objects[0] = ++taken->age;
    lock_if(*(bool *)arg);
    taken->next = unused;
    unused = taken;
    unlock_if(*(bool *)arg);
}

BUG(shared_pool, AUDIT, "two systems allocate from one free list") { return from_two_systems(take_from_pool, fixed); }

static void count_in_profile(void *const objects[], void *arg)
{
    static int samples;
    lock_if(true);
    *(int *)objects[0] = ++samples;
    unlock_if(true);
    work();
    lock_if(*(bool *)arg);
    *(int *)objects[0] = samples;
    unlock_if(*(bool *)arg);
}

BUG(read_after_unlock, AUDIT, "a counter is written under a lock, and read again after it")
{
    return from_two_systems(count_in_profile, fixed);
}
