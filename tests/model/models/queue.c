/* The shared queue: each job is taken once, by someone who sees what was written to it, and no
 * consumer gets one producer's jobs out of order. The ring has two cells, so it wraps and overflows. */
#include "scheduler/queue.h"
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
    item *taken = (item *)tsi_queue_pop(&queue, TSI_ANY_JOB);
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

static void execute(void)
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

const model queue_model = {
    .name = "queue",
    .execute = execute,
    .executions = 100000,
    .weakenings = {WITHOUT(ACQUIRE, "scheduler/queue"), WITHOUT(RELEASE, "scheduler/queue"),
                   WITHOUT(UPDATE, "base/lock")},
};
