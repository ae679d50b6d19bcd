/* Producers, consumers, cancellations and readers race, driven by seeded dice.
 *
 * Each producer numbers its commands, and the value keeps a count and a sum of them, so the model of a
 * producer is a formula. A command that is lost, repeated or out of order breaks it; so does a payload or
 * a batch that is torn. */
#include "journal/journals.h"

enum {
    PRODUCERS = 6, /* the even ones have recorders of their own, the odd ones share a parallel one */
    CONSUMERS = 2,
    READERS = 2,
    ACTORS = PRODUCERS + CONSUMERS + READERS,
    COMMANDS = 300,
    SEEDS = 8,
};

typedef struct Ledger {
    uint64_t count[PRODUCERS];
    uint64_t sum[PRODUCERS];
    uint64_t total;
} Ledger;

typedef struct model {
    uint64_t seed;
    ts_deferred *deferred; /* one of these two */
    ts_versioned *versioned;
    ts_graph *graph; /* if there is one, it is the only publisher */
    ts_guarded *objects[2];
    size_t object_count;
    ts_recorder *shared;
    counter staged[PRODUCERS];
    counter destroyed;
    counter with_destructor;
    counter producers_done;
} model;

typedef struct entry {
    model *model;
    unsigned producer;
    unsigned number;
    size_t size;
    unsigned char filler[];
} entry;

static void enter(void *value, void *payload)
{
    Ledger *ledger = value;
    const entry *self = payload;
    TS_CHECK_WRITE(ledger);
    EXPECT(self->size == 0 || (self->filler[0] == (unsigned char)self->number &&
                               memcmp(self->filler, self->filler + 1, self->size - 1) == 0));
    if (self->producer % 2 == 0) {
        EXPECT_EQ(self->number, ledger->count[self->producer]);
    }
    ledger->count[self->producer]++;
    ledger->sum[self->producer] += (uint64_t)self->number * self->number;
    if (self->number % 64 == 0) {
        ts_yield();
    }
    ledger->total++;
}

static void destroy_entry(void *payload)
{
    entry *self = payload;
    counter_add(&self->model->destroyed, 1);
    self->number = UINT32_MAX;
}

static uint64_t hash_ledger(const void *value, void *user)
{
    (void)user;
    const Ledger *ledger = value;
    uint64_t hash = ledger->total;
    for (size_t i = 0; i < PRODUCERS; i++) {
        hash = hash * 1000003 + ledger->sum[i];
    }
    return hash;
}

static ts_recorder *create_recorder(const model *self, const ts_recorder_options *options)
{
    return self->deferred ? ts_deferred_create_recorder(self->deferred, options)
                          : ts_versioned_create_recorder(self->versioned, options);
}

/* Lets the others run, even on one worker. */
static void give_way(void) { EXPECT_OK(ts_sleep(1, NULL)); }

/* ---- Producers ---- */

static void stage_entry(model *self, ts_recorder *recorder, unsigned producer, unsigned number, uint64_t *dice)
{
    entry head = {.model = self, .producer = producer, .number = number};
    const bool sorted = recorder == self->shared && self->seed % 2;
    const unsigned roll = random_below(dice, 32);
    if (roll >= 12 && !sorted) {
        EXPECT_OK(ts_stage(recorder, enter, &head, sizeof head, NULL));
        return;
    }
    const ts_stage_options options = {
        .key = sorted ? (uint64_t)head.number * PRODUCERS + head.producer : 0,
        .alignment = (size_t)1 << random_below(dice, 9),
        .destroy = destroy_entry,
    };
    head.size = random_below(dice, roll == 0 ? 20000 : 600);
    entry *built = ts_stage_begin(recorder, enter, sizeof head + head.size, &options);
    if (roll == 1) {
        ts_stage_abandon(built);
        built = ts_stage_begin(recorder, enter, sizeof head + head.size, &options);
    }
    memcpy(built, &head, sizeof head);
    if (roll == 2) {
        give_way();
    }
    memset(built->filler, (unsigned char)head.number, head.size);
    counter_add(&self->with_destructor, 1);
    ts_stage_end(built);
}

static void produce(model *self, unsigned producer, uint64_t *dice)
{
    ts_recorder *recorder = producer % 2 ? self->shared : create_recorder(self, NULL);
    for (unsigned number = 0; number < COMMANDS; number++) {
        stage_entry(self, recorder, producer, number, dice);
        counter_add(&self->staged[producer], 1);
        if (recorder != self->shared && random_below(dice, 50) == 0) {
            ts_recorder_destroy(recorder);
            recorder = create_recorder(self, NULL);
        }
    }
    if (recorder != self->shared) {
        ts_recorder_destroy(recorder);
    }
    counter_add(&self->producers_done, 1);
}

/* ---- Readers ---- */

typedef struct reading {
    size_t object_count;
    Ledger ledger;
} reading;

static void read_ledgers(void *const objects[], void *arg)
{
    reading *self = arg;
    const Ledger *ledger = objects[0];
    const Ledger *previous = objects[self->object_count - 1];
    TS_CHECK_READ(ledger);
    TS_CHECK_READ(previous);
    uint64_t total = 0;
    for (size_t i = 0; i < PRODUCERS; i++) {
        EXPECT(ledger->count[i] >= self->ledger.count[i] && ledger->count[i] >= previous->count[i]);
        total += ledger->count[i];
    }
    EXPECT_EQ(ledger->total, total);
    EXPECT(previous == ledger || previous->total < total || total == 0);
    self->ledger = *ledger;
}

/* `seen` holds what the caller saw last. */
static void read_again(const model *self, reading *seen)
{
    seen->object_count = self->object_count;
    const ts_use uses[] = {TS_READ(self->objects[0]), TS_READ(self->objects[1])};
    EXPECT_OK(ts_access(uses, self->object_count, read_ledgers, seen, NULL));
}

/* ---- Consumers ---- */

static ts_task *start_consuming(const model *self, ts_token *token)
{
    if (self->graph) {
        return ts_graph_run_async(self->graph, &(ts_run_options){.token = token});
    }
    return self->deferred ? ts_deferred_commit_async(self->deferred, &(ts_commit_options){.token = token})
                          : ts_versioned_publish_async(self->versioned, &(ts_publish_options){.token = token});
}

static ts_status consume_now(const model *self)
{
    if (self->graph) {
        return ts_graph_run(self->graph, NULL);
    }
    return self->deferred ? ts_deferred_commit(self->deferred, NULL) : ts_versioned_publish(self->versioned, NULL);
}

static ts_status consume_somehow(const model *self, uint64_t *dice)
{
    const unsigned roll = random_below(dice, 4);
    if (roll == 0) {
        return consume_now(self);
    }
    ts_token *token = ts_token_create();
    ts_task *task = start_consuming(self, token);
    if (roll == 1) {
        ts_token_cancel(token);
    }
    ts_token_release(token);
    const ts_status status = ts_join(task);
    EXPECT(status == TS_OK || (status == TS_CANCELLED && roll == 1));
    return status;
}

/* A batch must have all that was staged before the call. */
static void consume(model *self, reading *seen, uint64_t *dice)
{
    unsigned staged[PRODUCERS];
    for (size_t i = 0; i < PRODUCERS; i++) {
        staged[i] = counter_get(&self->staged[i]);
    }
    if (consume_somehow(self, dice) == TS_OK) {
        read_again(self, seen);
        for (size_t i = 0; i < PRODUCERS; i++) {
            EXPECT(seen->ledger.count[i] >= staged[i]);
        }
    }
}

/* ---- The race ---- */

static void act(size_t actor, void *arg)
{
    model *self = arg;
    uint64_t dice = self->seed * ACTORS + actor;
    if (actor < PRODUCERS) {
        produce(self, (unsigned)actor, &dice);
        return;
    }
    const bool consumes = actor < PRODUCERS + (self->graph ? 1 : CONSUMERS);
    reading seen = {0};
    while (counter_get(&self->producers_done) < PRODUCERS) {
        if (consumes) {
            consume(self, &seen, &dice);
        } else {
            read_again(self, &seen);
        }
        give_way();
    }
}

/* Every third actor is a thread outside the pool, and the rest are tasks. */
static void act_as_thread(size_t index, void *arg) { act(index * 3, arg); }

static void act_as_task(size_t index, void *arg) { act(index + index / 2 + 1, arg); }

static void race(model *self)
{
    enum { THREADS = (ACTORS + 2) / 3 };
    self->shared = create_recorder(self, &(ts_recorder_options){.parallel = true, .sorted = self->seed % 2});
    ts_group *tasks = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(tasks, ACTORS - THREADS, act_as_task, self, NULL));
    threads_run(THREADS, act_as_thread, self);
    ts_group_destroy(tasks);
    ts_recorder_destroy(self->shared);

    reading seen = {0};
    ASSERT_OK(consume_now(self));
    read_again(self, &seen);
    for (size_t i = 0; i < PRODUCERS; i++) {
        ck_assert_uint_eq(seen.ledger.count[i], COMMANDS);
        ck_assert_uint_eq(seen.ledger.sum[i], (uint64_t)(COMMANDS - 1) * COMMANDS * (2 * COMMANDS - 1) / 6);
    }
    ts_graph_destroy(self->graph);
    ts_deferred_destroy(self->deferred);
    ts_versioned_destroy(self->versioned);
    ck_assert_uint_eq(counter_get(&self->destroyed), counter_get(&self->with_destructor));
}

TEST(racing_commits_lose_repeat_and_tear_nothing)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        ts_guarded *ledger = ts_guarded_create(sizeof(Ledger), NULL);
        race(&(model){
            .seed = seed, .deferred = ts_deferred_create(ledger, NULL), .objects = {ledger}, .object_count = 1});
        ts_guarded_destroy(ledger);
    }
}

static model versioned_model(uint64_t seed)
{
    const ts_versioned_options options = {
        .rank = (unsigned)seed % 3,
        .resync = seed / 2 % 2 ? TS_RESYNC_COPY : TS_RESYNC_REPLAY,
        .keep_previous = seed / 4 % 2,
        .hash = hash_ledger,
    };
    ts_versioned *versioned = ts_versioned_create(sizeof(Ledger), &options);
    return (model){
        .seed = seed,
        .versioned = versioned,
        .objects = {ts_versioned_front(versioned), options.keep_previous ? ts_versioned_previous(versioned) : NULL},
        .object_count = options.keep_previous ? 2 : 1,
    };
}

TEST(racing_publishes_lose_repeat_and_tear_nothing)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        model self = versioned_model(seed);
        race(&self);
    }
}

TEST(a_racing_publish_node_loses_repeats_and_tears_nothing)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        model self = versioned_model(seed);
        self.graph = ts_graph_create(NULL);
        ts_graph_add_publish(self.graph, self.versioned, NULL);
        ASSERT_OK(ts_graph_compile(self.graph, NULL));
        race(&self);
    }
}
