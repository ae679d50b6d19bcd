/* Every part of a step reads what the parts before it wrote, so the final state shows a part that ran out of order. */
#include "workloads/physics.h"

#include "workloads/stages.h"

#include <stdlib.h>

enum { CONTACTS_PER_BODY = 2, MIN_RANGE = 64, SOLVER_STAGES = 32, STEPS_PER_SAMPLE = 10 };

/* Costs, in steps of bench_work. */
enum {
    BODY_COST = 10,
    CONTACT_COST = 20,
    CONSTRAINT_COST = 6,
    TREE_COST_PER_BODY = 20,
    SERIAL_COST = 20 * BENCH_STEPS_PER_US
};

static struct BENCH_OWN_LINE {
    uint64_t *bodies, *contacts;
    int body_count, contact_count;
} world;

static struct BENCH_OWN_LINE {
    uint64_t value;
} summary, tree; /* written by the stepping thread, and by the tree's task */

static uint64_t expected_hash;

/* As bench_work, but the CPU cannot begin it before it has `previous`, and so cannot overlap a range's items. */
static uint64_t work_after(uint64_t previous, uint64_t value, uint32_t steps)
{
    static const volatile uint64_t hidden_zero = 0;
    return bench_work(value + (previous & hidden_zero), steps);
}

BENCH_KERNEL static void update_bodies(int begin, int end, uint32_t worker, void *unused)
{
    (void)worker, (void)unused;
    uint64_t last = 0;
    for (int i = begin; i < end; i++) {
        world.bodies[i] = last = work_after(last, world.bodies[i] + summary.value + (uint64_t)i, BODY_COST);
    }
}

BENCH_KERNEL static void collide(int begin, int end, uint32_t worker, void *unused)
{
    (void)worker, (void)unused;
    uint64_t last = 0;
    for (int i = begin; i < end; i++) {
        uint64_t body = world.bodies[i / CONTACTS_PER_BODY];
        world.contacts[i] = last = work_after(last, world.contacts[i] + body + summary.value, CONTACT_COST);
    }
}

BENCH_KERNEL static void rebuild_tree(int begin, int end, uint32_t worker, void *unused)
{
    (void)begin, (void)end, (void)worker, (void)unused;
    tree.value = bench_work(tree.value, (uint32_t)world.body_count * TREE_COST_PER_BODY);
}

/* A constraint joins two neighbours. Those of one stage share no body, and the next stage is shifted by one. */
BENCH_KERNEL static void solve_constraints(int stage, int begin, int end)
{
    uint64_t last = 0;
    for (int i = begin; i < end; i++) {
        int first = 2 * i + stage % 2;
        int second = first + 1 == world.body_count ? 0 : first + 1;
        uint64_t contact = world.contacts[first * CONTACTS_PER_BODY + stage / 2 % CONTACTS_PER_BODY];
        last = work_after(last, world.bodies[first] * 31 + world.bodies[second] + contact, CONSTRAINT_COST);
        world.bodies[first] += last;
        world.bodies[second] ^= last;
    }
}

static void solver_task(int begin, int end, uint32_t worker, void *unused)
{
    (void)begin, (void)end, (void)worker, (void)unused;
    wl_stages_work();
}

/* A serial stretch. It reads one value from each cache line that the part before it wrote. */
static void summarise(const uint64_t values[], int count)
{
    uint64_t sum = summary.value;
    for (int i = 0; i < count; i += (int)(BENCH_LINE_SIZE / sizeof *values)) {
        sum += values[i];
    }
    summary.value = bench_work(sum, SERIAL_COST);
}

static void run_range(const wl_physics_callbacks *callbacks, wl_physics_task *task, int count)
{
    callbacks->finish(callbacks->enqueue(task, count, MIN_RANGE, NULL, callbacks->user), callbacks->user);
}

int wl_physics_workers(void) { return wl.threads < WL_PHYSICS_MOST_WORKERS ? wl.threads : WL_PHYSICS_MOST_WORKERS; }

static void solve(const wl_physics_callbacks *callbacks)
{
    int workers = wl_physics_workers();
    void *handles[WL_PHYSICS_MOST_WORKERS];
    wl_stages_reset((wl_stages){SOLVER_STAGES, world.body_count / 2, workers, solve_constraints});
    for (int i = 0; i < workers; i++) {
        handles[i] = callbacks->enqueue(solver_task, 1, 1, NULL, callbacks->user);
    }
    for (int i = 0; i < workers; i++) {
        callbacks->finish(handles[i], callbacks->user);
    }
}

void wl_physics_step(const wl_physics_callbacks *callbacks)
{
    run_range(callbacks, update_bodies, world.body_count); /* the search for new pairs */
    summarise(world.bodies, world.body_count);

    void *rebuild = callbacks->enqueue(rebuild_tree, 1, 1, NULL, callbacks->user);
    run_range(callbacks, collide, world.contact_count);
    summarise(world.contacts, world.contact_count);

    solve(callbacks);
    run_range(callbacks, update_bodies, world.body_count); /* the new positions */
    callbacks->finish(rebuild, callbacks->user);
    summary.value += tree.value;
    summarise(world.bodies, world.body_count);
    tree.value = summary.value;
}

void wl_prepare_physics(void)
{
    free(world.bodies);
    free(world.contacts);
    world.body_count = wl.bodies;
    world.contact_count = wl.bodies * CONTACTS_PER_BODY;
    world.bodies = bench_allocate((size_t)world.body_count, sizeof *world.bodies);
    world.contacts = bench_allocate((size_t)world.contact_count, sizeof *world.contacts);
    expected_hash = 0;
}

static void *enqueue_in_line(wl_physics_task *task, int count, int min_range, void *context, void *user)
{
    (void)min_range, (void)user;
    task(0, count, 0, context);
    return NULL;
}

static void finish_nothing(void *handle, void *user) { (void)handle, (void)user; }

static void step_serially(void) { wl_physics_step(&(wl_physics_callbacks){enqueue_in_line, finish_nothing, NULL}); }

static uint64_t hash_and_clear(uint64_t hash, uint64_t values[], int count)
{
    for (int i = 0; i < count; i++) {
        hash = hash * 31 + values[i];
        values[i] = 0;
    }
    return hash;
}

static void verify_world(void)
{
    uint64_t hash = hash_and_clear(summary.value, world.bodies, world.body_count);
    wl_check_hash(&expected_hash, hash_and_clear(hash, world.contacts, world.contact_count));
    summary.value = tree.value = 0;
}

wl_result wl_measure_physics(wl_fn run)
{
    for (int i = 0; i < STEPS_PER_SAMPLE; i++) {
        step_serially();
    }
    verify_world();
    double ns = wl_sample_ns(run, (wl_sampling){.runs = STEPS_PER_SAMPLE, .verify = verify_world});
    return (wl_result){.run_ns = ns, .value = ns / 1e3};
}
