/* Steps that run loops and the patterns built on them. */
#include "stress.h"

enum { MAX_ITEMS = 48, TARGETS = 8, ROUNDS = 2 };

/* A few of the items are whole steps, so that chunks wait and nest. The others only compute. */
typedef struct items {
    step step;
    unsigned count;
    unsigned stride;
    bool lent; /* the chunks share the caller's grants */
    uint64_t hashes[MAX_ITEMS];
    uint64_t targets[TARGETS];
    bool slot_in_use[MAX_WORKERS];
} items;

static items draw_items(step *self)
{
    items drawn = {.count = 1 + draw(self, MAX_ITEMS), .lent = true};
    drawn.stride = 1 + drawn.count / (1 + draw(self, MAX_FAN));
    drawn.step = *self;
    return drawn;
}

static uint64_t do_item(const items *self, size_t index)
{
    const step item = (self->lent ? part : apart)(&self->step, index, 1 + self->count / self->stride);
    return index % self->stride == 0 ? perform(item) : compute(item.seed);
}

static uint64_t hash_items(const items *self)
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < MAX_ITEMS; i++) {
        hash = mix(hash, self->hashes[i] + self->targets[i % TARGETS]);
    }
    return hash;
}

static void do_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    items *self = arg;
    CHECK(slot < world.config.workers && !self->slot_in_use[slot]);
    self->slot_in_use[slot] = true;
    for (size_t i = begin; i < end; i++) {
        self->hashes[i] += do_item(self, i);
    }
    self->slot_in_use[slot] = false;
}

uint64_t run_loop(step self)
{
    items all = draw_items(&self);
    all.lent = draw(&self, 3) > 0;
    ts_parallel_options options = {.priority = any_priority(&self)};
    options.balance = (ts_balance)whim(&self, 3);
    options.grain = whim(&self, 4);
    options.max_workers = whim(&self, 2) ? 0 : whim(&self, 4);
    if (world.serial) {
        do_range(0, all.count, 0, &all);
    } else if (all.lent) {
        CHECK_OK(ts_parallel_for(all.count, do_range, &all, &options));
    } else {
        CHECK_OK(ts_join(ts_parallel_for_async(all.count, do_range, &all, &options)));
    }
    return hash_items(&all);
}

/* ---- A lock of the program's own, held across loops ---- */

static void take_lock(void)
{
    while (!tsi_cas32(&world.lock, false, true)) {
        tsi_os_park(&world.lock, true, TSI_FOREVER);
    }
}

static void release_lock(void)
{
    tsi_store32_release(&world.lock, false);
    tsi_os_unpark_all(&world.lock);
}

static void mix_for_a_while(size_t begin, size_t end, unsigned slot, void *hash)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        for (uint64_t left = *((uint64_t *)hash + i) % 4096; left > 0; left--) {
            ((uint64_t *)hash)[i] = mix(((uint64_t *)hash)[i], left);
        }
    }
}

static void nest_loop(size_t begin, size_t end, unsigned slot, void *hashes)
{
    (void)slot;
    CHECK_OK(ts_parallel_for(end - begin, mix_for_a_while, (uint64_t *)hashes + begin, NULL));
}

/* Without workers the caller that has the seat may be the one that wants the lock, so there must be only one. */
uint64_t loop_under_lock(step self)
{
    items all = draw_items(&self);
    for (unsigned i = 0; i < all.count; i++) {
        all.hashes[i] = mix(self.seed, i);
    }
    if (world.serial || !world.may_pin) {
        mix_for_a_while(0, all.count, 0, all.hashes);
    } else {
        const bool in_scope = world.may_block && whim(&self, 3) == 0;
        CHECK(!in_scope || ts_blocking_begin());
        take_lock();
        if (in_scope) {
            ts_blocking_end();
        }
        const thread_facts *thread = this_thread();
        const ts_parallel_options options = {.priority = any_priority(&self), .balance = (ts_balance)whim(&self, 3)};
        CHECK_OK(ts_parallel_for(all.count, whim(&self, 2) ? nest_loop : mix_for_a_while, all.hashes, &options));
        CHECK(this_thread() == thread);
        release_lock();
    }
    return mix(hash_items(&all), perform(part(&self, 0, 1)));
}

typedef struct branch {
    step step;
    uint64_t hash;
} branch;

static void run_branch(void *arg)
{
    branch *self = arg;
    self->hash += perform(self->step);
}

uint64_t invoke_branches(step self)
{
    branch left = {.step = part(&self, 0, 2)};
    branch right = {.step = part(&self, 1, 2)};
    if (world.serial) {
        run_branch(&left);
        run_branch(&right);
    } else {
        const ts_branch both[] = {{run_branch, &left}, {run_branch, &right}};
        CHECK_OK(ts_parallel_invoke(both, 2, &(ts_invoke_options){.priority = any_priority(&self)}));
    }
    return mix(left.hash, right.hash);
}

/* ---- Patterns ---- */

static ts_pattern_options any_pattern_options(step *self)
{
    ts_pattern_options options = {.priority = any_priority(self)};
    options.grain = whim(self, 4);
    options.max_workers = whim(self, 2) ? 0 : whim(self, 4);
    return options;
}

/* x -> scale * x + shift. Composing these is associative, and shows any change of order. */
typedef struct affine {
    uint64_t scale;
    uint64_t shift;
} affine;

static void compose(void *into, const void *from, void *arg)
{
    (void)arg;
    affine *first = into;
    const affine *second = from;
    *first = (affine){first->scale * second->scale, first->shift * second->scale + second->shift};
}

static void fold_maps(size_t begin, size_t end, void *partial, void *arg)
{
    for (size_t i = begin; i < end; i++) {
        compose(partial, &(affine){3, do_item(arg, i)}, NULL);
    }
}

uint64_t reduce_items(step self)
{
    items all = draw_items(&self);
    affine map = {1, 0};
    const ts_pattern_options options = any_pattern_options(&self);
    if (world.serial) {
        fold_maps(0, all.count, &map, &all);
    } else {
        CHECK_OK(ts_parallel_reduce(all.count, fold_maps, compose, &map, sizeof map, &all, &options));
    }
    return map.shift;
}

static void fold_totals(size_t begin, size_t end, void *partial, void *arg)
{
    for (size_t i = begin; i < end; i++) {
        const uint64_t hash = do_item(arg, i);
        ((uint64_t *)partial)[hash % TARGETS] += hash;
    }
}

static void merge_totals(void *into, const void *from, size_t count, void *arg)
{
    (void)arg;
    for (size_t i = 0; i < count; i++) {
        ((uint64_t *)into)[i] += ((const uint64_t *)from)[i];
    }
}

uint64_t accumulate_items(step self)
{
    items all = draw_items(&self);
    if (world.serial) {
        fold_totals(0, all.count, all.targets, &all);
    } else {
        ts_accumulator *totals =
            ts_accumulator_create(sizeof(uint64_t), merge_totals, &(ts_accumulator_options){.slots = whim(&self, 5)});
        const ts_pattern_options options = any_pattern_options(&self);
        CHECK_OK(ts_parallel_accumulate(totals, all.count, fold_totals, all.targets, TARGETS, &all, &options));
        ts_accumulator_destroy(totals);
    }
    return hash_items(&all);
}

static void apply_hashes(ts_indices targets, const void *messages, void *arg)
{
    items *self = arg;
    for (size_t i = 0; i < targets.count; i++) {
        self->targets[targets.at[i]] = mix(self->targets[targets.at[i]], ((const uint64_t *)messages)[i]);
    }
}

static void gather_hashes(size_t begin, size_t end, ts_outbox *outbox, void *arg)
{
    for (size_t i = begin; i < end; i++) {
        const uint64_t hash = do_item(arg, i);
        const uint32_t target = hash % TARGETS;
        if (world.serial) {
            apply_hashes((ts_indices){&target, 1}, &hash, arg);
        } else {
            *(uint64_t *)ts_outbox_post(outbox, target) = hash;
        }
    }
}

uint64_t gather_messages(step self)
{
    items all = draw_items(&self);
    const ts_pattern_options options = any_pattern_options(&self);
    if (world.serial) {
        gather_hashes(0, all.count, NULL, &all);
    } else {
        CHECK_OK(ts_parallel_gather_apply(all.count, gather_hashes, TARGETS, apply_hashes, sizeof(uint64_t), &all,
                                          &options));
    }
    return hash_items(&all);
}

static uint32_t target_of(const items *self, size_t item) { return mix(self->step.seed, item) % TARGETS; }

/* The total is read before the item's work and written after it, so an overlap loses an update. */
static void relax_band(ts_indices band, unsigned round, unsigned slot, void *arg)
{
    (void)slot;
    items *self = arg;
    for (size_t i = 0; i < band.count; i++) {
        uint64_t *total = &self->targets[target_of(self, band.at[i])];
        const uint64_t before = *total;
        *total = before + (round == 0 ? do_item(self, band.at[i]) : compute(band.at[i]));
    }
}

uint64_t relax_coloured(step self)
{
    items all = draw_items(&self);
    if (world.serial) {
        for (uint32_t turn = 0; turn < ROUNDS * all.count; turn++) {
            relax_band((ts_indices){&(uint32_t){turn % all.count}, 1}, turn / all.count, 0, &all);
        }
        return hash_items(&all);
    }
    ts_colouring *colouring =
        ts_colouring_create(all.count, TARGETS, &(ts_colouring_options){.colours = whim(&self, 6)});
    for (unsigned i = 0; i < all.count; i++) {
        CHECK_OK(ts_colouring_add(colouring, i, &(uint32_t){target_of(&all, i)}, 1));
    }
    const ts_pattern_options options = any_pattern_options(&self);
    CHECK_OK(ts_parallel_for_coloured(colouring, ROUNDS, relax_band, &all, &options));
    ts_colouring_destroy(colouring);
    return hash_items(&all);
}

typedef struct links {
    items items;
    ts_union_find *sets;
} links;

static void unite_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const links *self = arg;
    for (size_t i = begin; i < end; i++) {
        CHECK_OK(ts_union_find_unite(self->sets, i, do_item(&self->items, i) % MAX_ITEMS));
    }
}

static size_t count_islands_serially(const items *all)
{
    size_t parent[MAX_ITEMS] = {0}; /* plus one, or 0 for a root */
    size_t islands = MAX_ITEMS;
    for (size_t i = 0; i < all->count; i++) {
        size_t ends[] = {i, do_item(all, i) % MAX_ITEMS};
        for (size_t side = 0; side < 2; side++) {
            while (parent[ends[side]]) {
                ends[side] = parent[ends[side]] - 1;
            }
        }
        if (ends[0] != ends[1]) {
            parent[ends[0]] = ends[1] + 1;
            islands--;
        }
    }
    return islands;
}

uint64_t find_islands(step self)
{
    links all = {.items = draw_items(&self)};
    if (world.serial) {
        return count_islands_serially(&all.items);
    }
    all.sets = ts_union_find_create(MAX_ITEMS, NULL);
    CHECK_OK(ts_parallel_for(all.items.count, unite_range, &all, NULL));
    const size_t islands = ts_union_find_islands(all.sets).count;
    ts_union_find_destroy(all.sets);
    return islands;
}
