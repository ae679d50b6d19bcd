/* Shuffle's seed, and where it switches. The role that draws the jobs is in scheduler/roles/shuffle.c.
 *
 * To switch, a fiber goes back among the ready jobs; a thread on its own stack submits a job that wakes it, and
 * serves until that is drawn. How eager the switching is depends on the seed, since some bugs need long
 * undisturbed stretches.
 *
 * Such a thread may be in a call that needs no scheduler, while another stops it. So its job is counted as pending
 * first, under the pool's lock: either the stop then waits for the job, or the thread sees the stop and does not
 * switch. */
#include "harness/lifetime.h"
#include "scheduler/roles/roles.h"
#include "task/body.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { EAGERNESS_LEVELS = 3 };

static tsi_atomic generator;
static tsi_atomic switch_mask;
static tsi_atomic tries_other_orders;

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

/* False if the variable is neither empty nor a number. */
static bool read_number(const char *variable, uint64_t *number)
{
    const char *text = getenv(variable);
    const int saved = errno;
    char *end = NULL;
    errno = 0;
    *number = text ? strtoull(text, &end, 10) : 0;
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
    if (config->shuffle_seed == 0 && !read_number("TS_SHUFFLE", &config->shuffle_seed)) {
        return TSI_ERROR(TS_INVALID,
                         "ts_scheduler_create: TS_SHUFFLE is \"%s\", which is not a whole number below 2^64",
                         getenv("TS_SHUFFLE"));
    }
    uint64_t order = 0;
    if (!read_number("TS_SHUFFLE_ORDER", &order) || order > 1) {
        return TSI_ERROR(TS_INVALID, "ts_scheduler_create: TS_SHUFFLE_ORDER is \"%s\", which is neither 0 nor 1",
                         getenv("TS_SHUFFLE_ORDER"));
    }
    tsi_store(&tries_other_orders, config->shuffle_seed != 0 && order);
    if (config->shuffle_seed != 0) {
        tsi_store(&generator, config->shuffle_seed);
        tsi_store(&switch_mask, ((size_t)2 << draw() % EAGERNESS_LEVELS) - 1);
        tsi_store(&tsi_scheduler_settings.simulated_workers,
                  config->workers > 1 ? config->workers : TSI_SLOTS_FOR_ONE_WORKER);
        config->single_threaded = true;
        config->workers = 1;
    }
    return TS_OK;
}

bool tsi_shuffle_compiles(void)
{
    if (tsi_scheduler_is_running()) {
        return tsi_load(&tries_other_orders);
    }
    uint64_t seed = 0;
    uint64_t order = 0;
    if (!read_number("TS_SHUFFLE", &seed) || seed == 0 || !read_number("TS_SHUFFLE_ORDER", &order) || order != 1) {
        return false;
    }
    tsi_cas(&generator, 0, seed);
    return true;
}

size_t tsi_shuffle_draw(void) { return draw(); }

/* ---- Switching ---- */

typedef struct alarm {
    tsi_job job;
    tsi_waiter waiter;
} alarm;

static void ring(tsi_job *job, tsi_thread *thread)
{
    tsi_pending_add(thread, -1);
    tsi_waiter_wake(&TSI_CONTAINER(job, alarm, job)->waiter, TS_PRIORITY_DEFAULT);
}

static bool count_alarm_unless_stopping(tsi_thread *thread)
{
    tsi_pool_lock();
    const bool counts =
        tsi_load(&tsi_the_pool.visitor_role) == (uintptr_t)&tsi_shuffle_role && !tsi_load(&tsi_the_pool.draining);
    if (counts) {
        tsi_pending_add(thread, 1);
    }
    tsi_pool_unlock();
    return counts;
}

void tsi_shuffle_switch(void)
{
    static const tsi_job_type alarm_type = {.run = ring};
    tsi_thread *thread = tsi_thread_self();
    if (draw() & tsi_load(&switch_mask) || !tsi_scheduler_is_running()) {
        return;
    }
    if (thread->fiber) {
        tsi_body_requeue(tsi_body_current(thread), thread, NULL);
        return;
    }
    if (!count_alarm_unless_stopping(thread)) {
        return;
    }
    alarm self = {.job.type = &alarm_type};
    tsi_waiter_init(&self.waiter, thread);
    tsi_join join = {.first = &self.job, .first_priority = TS_PRIORITY_NORMAL};
    tsi_waiter_wait(&self.waiter, &(tsi_wait_terms){.priority = TS_PRIORITY_NORMAL, .join = &join});
}
