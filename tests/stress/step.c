#include "stress.h"

enum { MAX_DEPTH = 7 };

world_state world;

/* SplitMix64's finaliser, over both. */
uint64_t mix(uint64_t first, uint64_t second)
{
    uint64_t bits = first * UINT64_C(0x9E3779B97F4A7C15) + second + 1;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return bits ^ (bits >> 31);
}

unsigned draw(step *self, unsigned bound)
{
    self->draws = mix(self->draws, self->seed);
    return (unsigned)(self->draws % bound);
}

unsigned whim(step *self, unsigned bound)
{
    self->whims = mix(self->whims, ~self->seed);
    return (unsigned)(self->whims % bound);
}

ts_priority any_priority(step *self) { return whim(self, 2) ? TS_PRIORITY_DEFAULT : (ts_priority)whim(self, 4); }

step first_step(uint64_t seed, unsigned budget) { return (step){.seed = seed, .budget = budget}; }

step part(const step *self, uint64_t index, unsigned count)
{
    return (step){
        .seed = mix(index, self->seed),
        .budget = self->budget > 0 && self->depth < MAX_DEPTH ? (self->budget - 1) / count : 0,
        .depth = self->depth + 1,
        .first_shared = self->first_shared,
        .holding = self->holding,
    };
}

step apart(const step *self, uint64_t index, unsigned count)
{
    step other = part(self, index, count);
    other.first_shared = self->holding ? SHARED_CELLS : 0;
    return other;
}

step under_private_grant(step self)
{
    self.holding = true;
    self.first_shared = SHARED_CELLS;
    return self;
}

/* Above the shared objects, the shared Versioned, and the objects of every step around this one. */
unsigned private_rank(const step *self) { return SHARED_CELLS + 2 + self->depth; }

uint64_t compute(uint64_t seed)
{
    static volatile uint64_t scratch[MAX_WORKERS];
    const int index = world.serial ? -1 : ts_worker_index();
    if (index >= 0) {
        CHECK((unsigned)index < ts_worker_count());
        scratch[index] = seed;
    }
    uint64_t value = seed;
    for (uint64_t left = seed % 16 == 0 ? seed % 2048 : 1; left > 0; left--) {
        value = mix(value, left);
    }
    CHECK(index < 0 || scratch[index] == seed);
    return value;
}

static uint64_t just_compute(step self) { return compute(self.seed); }

static uint64_t one_after_another(step self)
{
    const unsigned count = 2 + draw(&self, 3);
    uint64_t hash = 0;
    for (unsigned i = 0; i < count; i++) {
        hash = mix(hash, perform(part(&self, i, count)));
    }
    return hash;
}

/* A kind that is listed twice is twice as likely. */
static step_fn *const leaves[] = {just_compute, just_compute, just_compute, pause_briefly,
                                  guard_shared, stage_shared, read_version};

static step_fn *const branches[] = {
    one_after_another,  one_after_another, fan_out,         fan_out,        fan_out,      use_group,
    detach_task,        race_cancellation, wait_for_signal, block_thread,   block_thread, block_thread,
    visit_every_worker, access_shared,     access_shared,   queue_accesses, run_graph,    run_graph,
    run_graph,          run_tiny_graph,    stop_graph,      run_loop,       run_loop,     invoke_branches,
    reduce_items,       accumulate_items,  gather_messages, relax_coloured, find_islands, commit_in_order,
    publish_in_order,   call_blocking,     loop_under_lock, loop_under_lock};

uint64_t perform(step self)
{
    step_fn *const kind =
        self.budget == 0 ? leaves[draw(&self, COUNT_OF(leaves))] : branches[draw(&self, COUNT_OF(branches))];
    const thread_facts *thread = this_thread();
    const int rounding = fegetround();
    const uint64_t hash = kind(self);
    CHECK(fegetround() == rounding);
    CHECK(this_thread() == thread || (!world.config.no_migration && (world.may_migrate || !bodies_stay())));
    return hash;
}
