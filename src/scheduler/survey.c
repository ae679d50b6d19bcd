/* One looker at a time surveys the queues and deques, and notes since when each has had the same oldest job. The same
 * survey moves the jobs that have been raised. See fairness.c for who looks, and why.
 *
 * Ages are hints, and order nothing. A stale one serves a job early, or one look late. What is not atomic, here and in
 * a tsi_age, belongs to whoever holds `is_surveying`. */
#include "scheduler/survey.h"

#include "scheduler/hooks.h"
#include "scheduler/roles/roles.h"

enum {
    SURVEY_US = 100,
    SORT_COST_FACTOR = 8, /* sorting takes no more than this part of one seat's time */
    RECURSION_MEMORY_US = 5000,
    RECURSIONS = 1021,
};

/* Work that has lately been deep in joins that run in line. One may overwrite another's entry. */
typedef struct recursion {
    tsi_atomic owner;
    tsi_atomic32 seen;
} recursion;

tsi_survey tsi_the_survey;

static struct {
    _Alignas(TSI_CACHE_LINE) tsi_atomic32 raised[TSI_PRIORITIES];
    tsi_atomic32 is_surveying;
    tsi_ticks sorted;
    tsi_ticks sort_cost;

    _Alignas(TSI_CACHE_LINE) recursion recursions[RECURSIONS];
} surveyor;

static tsi_pool *const pool = &tsi_the_pool;

void tsi_survey_start(void)
{
    tsi_store32(&tsi_the_survey.surveyed, 0);
    tsi_store32(&tsi_the_survey.oldest_deque, 0);
    tsi_store32(&surveyor.is_surveying, false);
    tsi_store(&pool->has_raised, false);
    surveyor.sort_cost = 0;
    for (size_t i = 0; i < TSI_PRIORITIES; i++) {
        pool->queues[i].age = (tsi_age){0};
        tsi_store32(&tsi_the_survey.oldest_own_queues[i], 0);
        tsi_store32(&pool->own_queues_in_use[i], false);
        tsi_store32(&surveyor.raised[i], false);
    }
}

/* ---- Moving raised jobs ---- */

void tsi_priorities_raised(ts_priority to)
{
    if (!tsi_load(&pool->has_raised)) {
        tsi_store(&pool->has_raised, true);
    }
    tsi_store32_release(&surveyor.raised[tsi_priority_index(to)], true); /* with the sorter's compare-and-swap */
}

static void requeue(tsi_taken taken)
{
    tsi_queue_push(&tsi_queue_for(tsi_job_priority(taken.job, taken.priority))->jobs, taken.job);
}

static void sort_queue(tsi_pool_queue *source, ts_priority priority)
{
    tsi_queue *queue = &source->jobs;
    tsi_age *age = &source->age;
    const bool kept_its_head = age->head == tsi_load(&queue->head);
    for (tsi_job_list raised = tsi_queue_take_raised(queue, priority); raised.first;) {
        requeue((tsi_taken){tsi_job_list_remove_after(&raised, NULL), priority, false});
    }
    age->head = kept_its_head ? tsi_load(&queue->head) : age->head;
}

/* Nobody may read a job that is still on a deque, so all of them go to the shared queues. */
static void sort_deque(tsi_deque *deque)
{
    for (ptrdiff_t left = tsi_deque_size(deque); left > 0; left--) {
        tsi_job *job = tsi_deque_steal(deque, TSI_ANY_JOB);
        if (job) {
            requeue((tsi_taken){job, TS_PRIORITY_NORMAL, false});
        }
    }
}

static bool take_raise(ts_priority to)
{
    tsi_atomic32 *raised = &surveyor.raised[tsi_priority_index(to)];
    return tsi_load32(raised) && tsi_cas32(raised, true, false);
}

static void sort(tsi_ticks now)
{
    bool to_high = take_raise(TS_PRIORITY_HIGH);
    if (!take_raise(TS_PRIORITY_NORMAL) && !to_high) {
        return;
    }
    for (bool more = true; more;) { /* a sweep may raise bodies that it has passed */
        tsi_sweep_heirs();
        more = take_raise(TS_PRIORITY_HIGH);
        to_high |= more;
        more |= take_raise(TS_PRIORITY_NORMAL);
        if (more && tsi_elapsed(now, tsi_ticks_now()) > SURVEY_US) {
            tsi_priorities_raised(to_high ? TS_PRIORITY_HIGH : TS_PRIORITY_NORMAL);
            break;
        }
    }
    sort_queue(tsi_queue_for(TS_PRIORITY_LOW), TS_PRIORITY_LOW);
    for (unsigned seat = 0; seat < tsi_own_queue_count(TS_PRIORITY_LOW); seat++) {
        sort_queue(tsi_own_queue(TS_PRIORITY_LOW, seat), TS_PRIORITY_LOW);
    }
    if (to_high) {
        sort_queue(tsi_queue_for(TS_PRIORITY_NORMAL), TS_PRIORITY_NORMAL);
        for (unsigned i = 0; i < pool->seat_count; i++) {
            sort_deque(&pool->seats[i].deque);
        }
    }
    tsi_fence(); /* as after any submission */
    tsi_wake_if_needed();
    tsi_add32(&tsi_the_survey.sorts, 1);
    surveyor.sorted = tsi_ticks_now();
    surveyor.sort_cost = tsi_elapsed(now, surveyor.sorted);
}

/* ---- Surveying ---- */

/* The source's jobs are at positions from `head` to `tail`. */
static void note_age(tsi_age *age, bool occupied, size_t head, size_t tail, tsi_ticks now)
{
    if (!occupied && tsi_load32(&age->since)) {
        tsi_store32(&age->since, 0);
        tsi_store32(&age->is_passed_over, false);
    } else if (occupied && (!tsi_load32(&age->since) || (head != age->head && !tsi_load32(&age->is_passed_over)))) {
        tsi_store32(&age->is_backlog, age->was_occupied && (ptrdiff_t)(head - age->tail) < 0);
        tsi_store32(&age->since, now);
    }
    if (occupied || age->was_occupied) {
        age->head = head;
        age->tail = tail;
        age->was_occupied = occupied;
    }
}

static void note_age_of(tsi_pool_queue *queue, tsi_ticks now)
{
    const tsi_queue *jobs = &queue->jobs;
    note_age(&queue->age, tsi_queue_has_work(jobs), tsi_load(&jobs->head), tsi_load(&jobs->tail), now);
}

static void survey_own_queues(ts_priority priority, tsi_ticks now)
{
    unsigned oldest = 0;
    uint64_t longest = 0; /* one more than its wait */
    for (unsigned seat = 0; seat < pool->seat_count; seat++) {
        tsi_pool_queue *queue = tsi_own_queue(priority, seat);
        note_age_of(queue, now);
        const tsi_ticks since = tsi_load32(&queue->age.since);
        if (since && tsi_elapsed(since, now) >= longest) {
            longest = (uint64_t)tsi_elapsed(since, now) + 1;
            oldest = seat;
        }
    }
    tsi_store32(&tsi_the_survey.oldest_own_queues[tsi_priority_index(priority)], oldest);
    if (longest == 0) {
        tsi_own_queues_rest(priority);
    }
}

static recursion *recursion_for(tsi_owner owner) { return &surveyor.recursions[owner / TSI_RELATIONS % RECURSIONS]; }

bool tsi_is_recursing(tsi_owner owner, tsi_ticks now)
{
    const recursion *entry = recursion_for(owner);
    return owner && tsi_load(&entry->owner) == owner &&
           tsi_elapsed(tsi_load32(&entry->seen), now) < RECURSION_MEMORY_US;
}

/* Whether that is the ownership of a job which some recursion may come to join. */
static bool may_be_joined(tsi_ownership ownership, uint32_t now)
{
    return ownership % TSI_RELATIONS == TSI_PART ||
           (ownership % TSI_RELATIONS != TSI_RESUMED && tsi_is_recursing(tsi_owner_in(ownership), now));
}

/* A recursion also has points near its root. Other jobs must not lie buried in a deque that is left alone. */
void tsi_note_recursion(tsi_seat *seat, tsi_owner owner, bool is_deep)
{
    if (seat->lookout.countdown > 1) {
        return; /* While another thread wants the seat, every point comes here. Only a look needs the answer. */
    }
    const tsi_ticks now = tsi_ticks_now();
    recursion *entry = recursion_for(owner);
    if (is_deep && (tsi_load(&entry->owner) != owner || tsi_elapsed(tsi_load32(&entry->seen), now) > TSI_EQUAL_US)) {
        tsi_store(&entry->owner, owner);
        tsi_store32(&entry->seen, now);
    }
    if (!tsi_is_recursing(owner, now)) {
        return;
    }
    tsi_store32(&seat->deque_age.recursed, now);
    if (!tsi_deque_keeps_only(&seat->deque, may_be_joined, now)) {
        sort_deque(&seat->deque);
        tsi_fence(); /* as after any submission */
        tsi_wake_if_needed();
    }
}

/* Larger for the deque that should be served first. */
static uint64_t rank_of(const tsi_age *age, tsi_ticks now)
{
    const tsi_ticks since = tsi_load32(&age->since);
    const uint64_t waited = tsi_elapsed(since, now);
    if (!since || (tsi_is_in_recursion(age, now) && waited < TSI_RECURSION_US)) {
        return since != 0;
    }
    if (!tsi_load32(&age->is_backlog)) {
        return 2 + waited + (waited < TSI_EQUAL_US ? 0 : TSI_LOWER_US);
    }
    /* One that may get no loan would grow old enough to hide the others. */
    return 2 + (waited < TSI_LOWER_US || tsi_can_spare_a_thread(false) ? waited : TSI_LOWER_US);
}

static bool goes_before(const tsi_age *age, const tsi_age *other, tsi_ticks now)
{
    const uint64_t rank = rank_of(age, now), other_rank = rank_of(other, now);
    return rank != other_rank ? rank > other_rank
                              : tsi_elapsed(tsi_load32(&age->since), now) > tsi_elapsed(tsi_load32(&other->since), now);
}

static void survey(tsi_ticks now)
{
    if (!surveyor.sort_cost || tsi_elapsed(surveyor.sorted, now) / SORT_COST_FACTOR >= surveyor.sort_cost) {
        sort(now);
    }
    for (size_t i = 0; i < TSI_PRIORITIES; i++) {
        note_age_of(&pool->queues[i], now);
        if (tsi_own_queues_are_in_use(tsi_priority_at(i))) {
            survey_own_queues(tsi_priority_at(i), now);
        }
    }
    const tsi_seat *oldest = pool->seats;
    for (tsi_seat *seat = pool->seats; seat < pool->seats + pool->seat_count; seat++) {
        const size_t top = tsi_load(&seat->deque.top);
        const ptrdiff_t size = tsi_deque_size(&seat->deque);
        note_age(&seat->deque_age, size > 0, top, top + (size_t)size, now);
        oldest = goes_before(&seat->deque_age, &oldest->deque_age, now) ? seat : oldest;
    }
    tsi_store32(&tsi_the_survey.oldest_deque, oldest->index);
    tsi_store32(&tsi_the_survey.surveyed, now);
}

void tsi_survey_if_due(tsi_ticks now)
{
    const tsi_ticks surveyed = tsi_load32(&tsi_the_survey.surveyed);
    if ((!surveyed || tsi_elapsed(surveyed, now) >= SURVEY_US) && tsi_cas32(&surveyor.is_surveying, false, true)) {
        survey(now);
        tsi_store32_release(&surveyor.is_surveying, false);
    }
}
