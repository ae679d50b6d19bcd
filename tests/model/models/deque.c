/* The deque: whatever the holder and the thieves do, each job is taken once, by someone who sees what
 * was written to it. The ring has two slots, so it fills and wraps. */
#include "scheduler/queues/deque.h"
#include "models/models.h"

enum { JOBS = 3 };

static tsi_deque deque;
static tsi_job jobs[JOBS];
static int takers[JOBS];

static void take(tsi_job *job)
{
    if (job) {
        CHECK(takers[job - jobs]++ == 0);
        CHECK(job->ownership == (tsi_ownership)(job - jobs) + 1);
    }
}

static void push(size_t index)
{
    jobs[index].ownership = index + 1;
    if (!tsi_deque_push(&deque, &jobs[index], false)) {
        take(&jobs[index]);
    }
}

static void pop(void) { take(tsi_deque_pop(&deque, TSI_ANY_JOB)); }

static void *steal_once(void *arg)
{
    take(tsi_deque_steal(&deque, TSI_ANY_JOB));
    return arg;
}

static void *steal_twice(void *arg) { return steal_once(steal_once(arg)); }

static void two_thieves_meet_a_pop(void)
{
    push(0);
    push(1);
    model_thread *first = model_start(steal_once, NULL);
    model_thread *second = model_start(steal_once, NULL);
    pop();
    model_join(first);
    model_join(second);
    push(2);
}

static void a_slot_is_reused_under_a_thief(void)
{
    model_thread *thief = model_start(steal_twice, NULL);
    push(0);
    push(1);
    const unsigned between = model_choose(3);
    if (between == 1) {
        pop();
    } else if (between == 2) {
        take(tsi_deque_take_oldest(&deque, TSI_ANY_JOB));
    }
    push(2);
    pop();
    model_join(thief);
}

static void execute(void)
{
    static void (*const scenes[])(void) = {two_thieves_meet_a_pop, a_slot_is_reused_under_a_thief};
    RUN_ONE_OF(scenes);
    pop();
    pop();
    for (size_t i = 0; i < JOBS; i++) {
        CHECK(takers[i] == 1);
    }
}

const model deque_model = {
    .name = "deque",
    .execute = execute,
    .preemptions = 3,
    .weakenings = {WITHOUT(FENCE, "scheduler/queues/deque"), WITHOUT(ACQUIRE, "scheduler/queues/deque"),
                   WITHOUT(RELEASE, "scheduler/queues/deque")},
};
