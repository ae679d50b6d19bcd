/* Shuffle: worker-less mode, with every choice made by a seeded generator.
 *
 * The seat's holder moves all ready jobs into a bag and draws one. Only it touches the bag, whose size
 * is `tsi_the_pool.shuffled`, so that the jobs count as visible work. To switch, a fiber goes back
 * into the bag; a thread on its own stack puts in a job that wakes it, and serves until that is drawn.
 * How eager the switching is depends on the seed, since some bugs need long undisturbed stretches. */
#include "scheduler/internal.h"
#include "task/body.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { POCKETS = 256, EAGERNESS_LEVELS = 3 };

static tsi_atomic generator;
static tsi_atomic switch_mask;
static tsi_job_list bag[POCKETS];
TSI_FORGET_AT_FORK(bag);

/* SplitMix64. */
static uint64_t draw(void)
{
    const uint64_t step = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = tsi_add(&generator, step) + step;
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

/* ---- The seed ---- */

/* False if TS_SHUFFLE is neither empty nor a number. */
static bool read_environment(uint64_t *seed)
{
    const char *text = getenv("TS_SHUFFLE");
    const int saved = errno;
    char *end = NULL;
    errno = 0;
    *seed = text ? strtoull(text, &end, 10) : 0;
    const bool fits = errno != ERANGE;
    errno = saved;
    for (const char *at = text; at && *at; at++) {
        if (!isspace((unsigned char)*at) && !(at < end && isdigit((unsigned char)*at))) {
            return false;
        }
    }
    return fits;
}

ts_status tsi_shuffle_configure(ts_scheduler_config *config)
{
    if (config->shuffle_seed == 0 && !read_environment(&config->shuffle_seed)) {
        return TSI_ERROR(TS_INVALID,
                         "ts_scheduler_create: TS_SHUFFLE is \"%s\", which is not a whole number below 2^64",
                         getenv("TS_SHUFFLE"));
    }
    if (config->shuffle_seed != 0) {
        tsi_store(&generator, config->shuffle_seed);
        tsi_store(&switch_mask, ((size_t)2 << draw() % EAGERNESS_LEVELS) - 1);
        tsi_store(&tsi_scheduler_settings.shuffled_slots,
                  config->workers > 1 ? config->workers : TSI_SLOTS_FOR_ONE_WORKER);
        config->single_threaded = true;
        config->workers = 1;
    }
    return TS_OK;
}

bool tsi_shuffle_compiles(void)
{
    uint64_t seed = 0;
    if (ts_scheduler_running() || !read_environment(&seed) || seed == 0) {
        return tsi_shuffling();
    }
    tsi_cas(&generator, 0, seed);
    return true;
}

size_t tsi_shuffle_draw(void) { return draw(); }

/* ---- The bag ---- */

static void put_in_bag(tsi_job *job)
{
    const uint64_t bits = draw();
    tsi_job_list *pocket = &bag[bits % POCKETS];
    if (pocket->first && bits & POCKETS) {
        job->next = pocket->first;
        pocket->first = job;
    } else {
        tsi_job_list_append(pocket, job);
    }
    tsi_store(&tsi_the_pool.shuffled, tsi_load(&tsi_the_pool.shuffled) + 1);
}

tsi_job *tsi_shuffle_pick(tsi_thread *thread)
{
    /* A pinned strand cannot go in the bag, from which another caller might draw it. */
    if (thread->pinned > 0 && draw() % 2 == 0 && tsi_mail_waiting(thread, TSI_ALL_PRIORITIES)) {
        return tsi_mail_take(thread, TSI_ALL_PRIORITIES);
    }
    for (tsi_job *job; (job = tsi_deque_take_oldest(&thread->seat->deque, TSI_ANY_JOB));) {
        put_in_bag(job);
    }
    for (size_t priority = 0; priority < TSI_PRIORITIES; priority++) {
        for (tsi_job *job; (job = tsi_queue_pop(&tsi_the_pool.queues[priority], TSI_ANY_JOB));) {
            put_in_bag(job);
        }
    }
    if (tsi_load(&tsi_the_pool.shuffled) == 0) {
        return tsi_mail_take(thread, TSI_ALL_PRIORITIES);
    }
    tsi_job_list *pocket = &bag[draw() % POCKETS];
    while (!pocket->first) {
        pocket = &bag[draw() % POCKETS];
    }
    tsi_store(&tsi_the_pool.shuffled, tsi_load(&tsi_the_pool.shuffled) - 1);
    return tsi_job_list_remove_after(pocket, NULL);
}

/* ---- Switching ---- */

typedef struct alarm {
    tsi_job job;
    tsi_waiter waiter;
} alarm;

static void ring(tsi_job *job, tsi_thread *thread)
{
    (void)thread;
    tsi_waiter_wake(&TSI_CONTAINER(job, alarm, job)->waiter, TS_PRIORITY_DEFAULT);
}

void tsi_shuffle_switch(void)
{
    static const tsi_job_type alarm_type = {.run = ring};
    tsi_thread *thread = tsi_thread_self();
    if (draw() & tsi_load(&switch_mask) || !ts_scheduler_running()) {
        return;
    }
    if (thread->fiber) {
        tsi_body_requeue(tsi_body_current(thread), thread);
        return;
    }
    alarm self = {.job.type = &alarm_type};
    tsi_waiter_init(&self.waiter, thread);
    const tsi_wait_plan plan = {
        .priority = TS_PRIORITY_NORMAL, .first = &self.job, .first_priority = TS_PRIORITY_NORMAL};
    tsi_waiter_wait(&self.waiter, &plan);
}
