/* Steps that stage, commit and publish. */
#include "stress.h"

static void add_command(void *value, void *payload)
{
    cell *target = value;
    CHECK(!target->being_written);
    target->value += *(const uint64_t *)payload;
}

static void mix_command(void *value, void *payload)
{
    cell *target = value;
    target->value = mix(target->value, *(const uint64_t *)payload);
}

static uint64_t hash_cell(const void *value, void *user)
{
    (void)user;
    return ((const cell *)value)->value;
}

static ts_versioned *create_versioned(unsigned rank, unsigned choice)
{
    const ts_versioned_options options = {.rank = rank,
                                          .resync = choice % 2 ? TS_RESYNC_COPY : TS_RESYNC_REPLAY,
                                          .keep_previous = choice / 2 % 2,
                                          .hash = hash_cell};
    return ts_versioned_create(sizeof(cell), &options);
}

static uint64_t read_front(ts_versioned *versioned)
{
    const cell *front = ts_guard_read(ts_versioned_front(versioned));
    CHECK(front);
    const uint64_t value = front->value;
    compute(value);
    CHECK(((const volatile cell *)front)->value == value);
    ts_guard_end();
    return value;
}

static void commit_somehow(step *self, ts_deferred *deferred)
{
    const ts_commit_options options = {.priority = any_priority(self)};
    CHECK_OK(whim(self, 2) ? ts_deferred_commit(deferred, NULL)
                           : ts_join(ts_deferred_commit_async(deferred, &options)));
}

static void publish_somehow(step *self, ts_versioned *versioned)
{
    const ts_publish_options options = {.priority = any_priority(self)};
    CHECK_OK(whim(self, 2) ? ts_versioned_publish(versioned, NULL)
                           : ts_join(ts_versioned_publish_async(versioned, &options)));
}

/* ---- The journals that all steps share ---- */

void shared_journals_create(void)
{
    const ts_recorder_options parallel = {.parallel = true, .unordered = true};
    world.deferred = ts_deferred_create(world.objects[0], NULL);
    world.deferred_recorder = ts_deferred_create_recorder(world.deferred, &parallel);
    world.versioned = create_versioned(SHARED_CELLS + 1, world.config.workers);
    world.versioned_recorder = ts_versioned_create_recorder(world.versioned, &parallel);
}

void shared_journals_destroy(void)
{
    CHECK_OK(ts_deferred_commit(world.deferred, NULL));
    CHECK_OK(ts_versioned_publish(world.versioned, NULL));
    world.published = read_front(world.versioned);
    ts_recorder_destroy(world.deferred_recorder);
    ts_deferred_destroy(world.deferred);
    ts_versioned_destroy(world.versioned);
    ts_recorder_destroy(world.versioned_recorder);
}

/* Small, so that the shared version only grows. */
static uint64_t amount_of(const step *self) { return 1 + self->seed % 1000; }

uint64_t stage_shared(step self)
{
    const uint64_t amount = amount_of(&self);
    if (world.serial) {
        world.cells[0].value += amount;
        world.published += amount;
        return 0;
    }
    CHECK_OK(ts_stage(world.deferred_recorder, add_command, &amount, sizeof amount, NULL));
    uint64_t *payload = ts_stage_begin(world.versioned_recorder, add_command, sizeof amount, NULL);
    CHECK(payload);
    pause_briefly(self);
    *payload = amount;
    ts_stage_end(payload);
    const unsigned next = whim(&self, 6);
    if (next == 0 && !ts_holds(world.objects[0], TS_MODE_READ)) {
        CHECK_OK(ts_detach(ts_deferred_commit_async(world.deferred, NULL)));
    } else if (next == 1) {
        CHECK_OK(ts_detach(ts_versioned_publish_async(world.versioned, NULL)));
    } else if (next == 2 && !self.holding) {
        commit_somehow(&self, world.deferred);
    }
    return 0;
}

/* A publish includes all that was staged before it began. */
uint64_t read_version(step self)
{
    const uint64_t amount = amount_of(&self);
    if (self.holding) {
        return 0;
    }
    if (world.serial) {
        world.published += amount;
        return 0;
    }
    const uint64_t before = read_front(world.versioned);
    CHECK_OK(ts_stage(world.versioned_recorder, add_command, &amount, sizeof amount, NULL));
    publish_somehow(&self, world.versioned);
    CHECK(read_front(world.versioned) >= before + amount);
    return 0;
}

/* ---- Journals of one step's own, which apply in a known order ---- */

enum { BATCHES = 2, PRODUCERS = 3 };

typedef struct production {
    step step;
    unsigned batch;
    ts_recorder *recorders[PRODUCERS];
    cell value; /* the model's, or a Deferred's target */
} production;

static void produce(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    production *self = arg;
    for (size_t i = begin; i < end; i++) {
        uint64_t hash = perform(part(&self->step, (size_t)self->batch * PRODUCERS + i, BATCHES * PRODUCERS));
        for (uint64_t left = hash % 16 == 0 ? 400 : 2; left > 0; left--, hash++) {
            if (world.serial) {
                mix_command(&self->value, &hash);
            } else {
                CHECK_OK(ts_stage(self->recorders[i], mix_command, &hash, sizeof hash, NULL));
            }
        }
    }
}

static uint64_t produce_serially(production *self)
{
    for (; self->batch < BATCHES; self->batch++) {
        produce(0, PRODUCERS, 0, self);
    }
    return self->value.value;
}

static void release_recorders(production *self)
{
    for (unsigned i = 0; i < PRODUCERS; i++) {
        ts_recorder_destroy(self->recorders[i]);
    }
}

uint64_t commit_in_order(step self)
{
    production work = {.step = self};
    if (world.serial) {
        return produce_serially(&work);
    }
    ts_guarded *target = NULL;
    adopt_cells(&work.value, &target, 1, private_rank(&self), 0);
    ts_deferred *deferred = ts_deferred_create(target, NULL);
    for (unsigned i = 0; i < PRODUCERS; i++) {
        work.recorders[i] = ts_deferred_create_recorder(deferred, NULL);
    }
    for (; work.batch < BATCHES; work.batch++) {
        CHECK_OK(ts_parallel_for(PRODUCERS, produce, &work, NULL));
        commit_somehow(&self, deferred);
    }
    release_recorders(&work);
    ts_deferred_destroy(deferred);
    ts_guarded_destroy(target);
    return work.value.value;
}

uint64_t publish_in_order(step self)
{
    production work = {.step = self};
    if (world.serial) {
        return produce_serially(&work);
    }
    ts_versioned *versioned = create_versioned(private_rank(&self), whim(&self, 4));
    for (unsigned i = 0; i < PRODUCERS; i++) {
        work.recorders[i] = ts_versioned_create_recorder(versioned, NULL);
    }
    for (; work.batch < BATCHES; work.batch++) {
        CHECK_OK(ts_parallel_for(PRODUCERS, produce, &work, NULL));
        publish_somehow(&self, versioned);
    }
    const uint64_t value = read_front(versioned);
    release_recorders(&work);
    ts_versioned_destroy(versioned);
    return value;
}
