/* The pool's queues. Each priority has one that all threads share. In a large pool, a frame of high or low priority
 * would put every node through that one's two ends. So there each seat also has its own for those priorities, which any
 * other seat may take from. All are first in, first out, and fairness.c keeps one from starving another.
 *
 * Every point looks for more urgent work, and must not have to look at every seat. So for each priority one word says
 * whether the seats' queues are in use. A submitter pushes, fences, and sets it if it is clear. The surveyor clears it,
 * fences, and sets it again if any queue has a job. One of the two sees the other. Idle threads, and the rules of
 * seats/seats.c, do without the word. */
#include "scheduler/dispatch.h"

static tsi_pool *const pool = &tsi_the_pool;

static tsi_atomic32 *in_use(ts_priority priority) { return &pool->own_queues_in_use[tsi_priority_index(priority)]; }

void tsi_queue_job(const tsi_seat *seat, tsi_job *job, ts_priority priority)
{
    tsi_pool_queue *queue = tsi_queue_of(seat, priority);
    tsi_queue_push(&queue->jobs, job);
    tsi_fence(); /* with that below, and with the fence after every change to `idle`: see seats.c */
    if (queue != tsi_queue_for(priority) && !tsi_load32(in_use(priority))) {
        tsi_store32(in_use(priority), true);
    }
}

void tsi_own_queues_rest(ts_priority priority)
{
    tsi_store32(in_use(priority), false);
    tsi_fence();
    if (tsi_own_queues_have_work(priority)) {
        tsi_store32(in_use(priority), true);
    }
}

bool tsi_own_queues_have_work(ts_priority priority)
{
    bool any = false;
    for (unsigned seat = 0; seat < tsi_own_queue_count(priority) && !any; seat++) {
        any = tsi_queue_has_work(&tsi_own_queue(priority, seat)->jobs);
    }
    return any;
}

bool tsi_seat_queues_have_work(unsigned seat)
{
    return pool->own_queues && (tsi_queue_has_work(&tsi_own_queue(TS_PRIORITY_HIGH, seat)->jobs) ||
                                tsi_queue_has_work(&tsi_own_queue(TS_PRIORITY_LOW, seat)->jobs));
}

bool tsi_shared_work_visible(void)
{
    TSI_HOOK(if (tsi_load(&pool->set_aside) > 0) { return true; });
    const tsi_pool_queue *queues = pool->queues;
    return tsi_queue_has_work(&queues[0].jobs) || tsi_queue_has_work(&queues[1].jobs) ||
           tsi_queue_has_work(&queues[2].jobs);
}

/* The seat's own, the shared one, and then the other seats', starting where it last found or saw a job. */
static tsi_taken take_from_any(const tsi_seat *seat, ts_priority priority, tsi_filter filter, bool retries)
{
    const unsigned count = tsi_own_queues_are_in_use(priority) ? pool->seat_count : 0;
    tsi_taken taken = tsi_take_from(tsi_queue_of(seat, priority), priority, filter, retries);
    if (!taken.job && tsi_queue_of(seat, priority) != tsi_queue_for(priority)) {
        taken = tsi_take_from(tsi_queue_for(priority), priority, filter, retries);
    }
    for (unsigned step = 0, index = seat ? seat->victim : 0; step < count && !taken.job; step++) {
        taken = tsi_take_from(tsi_own_queue(priority, index), priority, filter, retries);
        index = index + 1 < count ? index + 1 : 0;
    }
    return taken;
}

static bool has_less_urgent_work(ts_priority than)
{
    return than != TS_PRIORITY_LOW &&
           (tsi_queues_have_work(TS_PRIORITY_LOW) ||
            (than == TS_PRIORITY_HIGH && (tsi_queues_have_work(TS_PRIORITY_NORMAL) || tsi_deques_have_work())));
}

/* A crowd that retried would keep a queue's line from each of its members in turn. So a taker that loses a race moves
 * on, unless it would then start less urgent work. */
tsi_taken tsi_take_in_large_pool(const tsi_seat *seat, ts_priority priority, tsi_filter filter)
{
    const tsi_taken taken = take_from_any(seat, priority, filter, false);
    return taken.job || !has_less_urgent_work(priority) ? taken : take_from_any(seat, priority, filter, true);
}
