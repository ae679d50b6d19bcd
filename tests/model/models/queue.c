/* The shared queue: each job is taken once, by someone who sees what was written to it, and no
 * consumer gets one producer's jobs out of order. The ring has two cells, so it wraps and overflows. */
#include "scheduler/queues/queue.h"
#include "models/models.h"

enum { PRODUCERS = 2, JOBS_EACH = 3, POPS_EACH = 4 };

typedef struct item {
    tsi_job job;
    unsigned producer;
    unsigned number; /* from 1 */
    int takers;
} item;

typedef struct consumer {
    unsigned latest[PRODUCERS];
} consumer;

static tsi_queue queue;
static item items[PRODUCERS][JOBS_EACH];

static void *produce(void *arg)
{
    const unsigned producer = (unsigned)(uintptr_t)arg;
    for (unsigned i = 0; i < JOBS_EACH; i++) {
        items[producer][i] = (item){.producer = producer, .number = i + 1};
        tsi_queue_push(&queue, &items[producer][i].job);
    }
    return NULL;
}

static bool consume_one(consumer *self)
{
    item *taken = (item *)tsi_queue_pop(&queue, TSI_ANY_JOB, true);
    if (taken) {
        CHECK(taken->takers++ == 0);
        CHECK(taken->number > self->latest[taken->producer]);
        self->latest[taken->producer] = taken->number;
        taken->job = (tsi_job){0}; /* the queue must be done with it */
    }
    return taken;
}

static void *consume(void *arg)
{
    for (int i = 0; i < POPS_EACH; i++) {
        consume_one(arg);
    }
    return NULL;
}

static void producers_meet_consumers(void)
{
    consumer consumers[2] = {0};
    model_thread *threads[] = {
        model_start(produce, (void *)0),
        model_start(produce, (void *)1),
        model_start(consume, &consumers[0]),
        model_start(consume, &consumers[1]),
    };
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        model_join(threads[i]);
    }
    while (tsi_queue_has_work(&queue)) {
        CHECK(consume_one(&consumers[0]));
    }
    for (size_t i = 0; i < PRODUCERS * JOBS_EACH; i++) {
        CHECK(items[i / JOBS_EACH][i % JOBS_EACH].takers == 1);
    }
}

/* Takes what the ring holds, and then moves the last job there from the overflow, but leaves it. */
static void *consume_all_but_one(void *arg)
{
    consumer self = {0};
    for (int i = 1; i < JOBS_EACH; i++) {
        CHECK(consume_one(&self));
    }
    CHECK(!tsi_queue_pop(&queue, (tsi_filter){NULL, 1, 1}, true));
    return arg;
}

/* A worker that saw an empty queue here would go to sleep. */
static void a_job_stays_in_sight_as_it_moves(void)
{
    produce(NULL);
    model_thread *mover = model_start(consume_all_but_one, NULL);
    for (int look = 0; look < 8; look++) {
        CHECK(tsi_queue_has_work(&queue));
    }
    model_join(mover);
}

static void execute(void)
{
    static void (*const scenes[])(void) = {producers_meet_consumers, a_job_stays_in_sight_as_it_moves};
    RUN_ONE_OF(scenes);
}

const model queue_model = {
    .name = "queue",
    .execute = execute,
    .executions = 100000,
    .weakenings = {WITHOUT(ACQUIRE, "scheduler/queues/queue.c"), WITHOUT(ACQUIRE, "scheduler/queues/queue.h"),
                   WITHOUT(RELEASE, "scheduler/queues/queue"), WITHOUT(UPDATE, "base/lock")},
};
