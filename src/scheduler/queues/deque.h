/* A seat's Chase-Lev deque, with the orderings of Le, Pop, Cohen and Zappa Nardelli.
 *
 * The entries are [top, bottom). The seat's holder pushes and pops at the bottom. Anyone steals at
 * the top, by a compare-and-swap on `top`, which only grows. The two ends meet over the last entry:
 * a pop lowers `bottom` and then reads `top`, a steal reads `top` and then `bottom`, and with a
 * fence in each, at least one sees the other. The pop then competes by the same compare-and-swap.
 *
 * A thief reads its entry before it wins. The entry can only have been reused if `top` has moved on,
 * and then the thief loses. The ring never grows, so there is no old one to reclaim. */
#ifndef TSI_DEQUE_H
#define TSI_DEQUE_H

#include "platform/compiler.h"
#include "scheduler/queues/job.h"

#ifndef TSI_DEQUE_CAPACITY
#define TSI_DEQUE_CAPACITY 4096
#endif

/* All zero is empty. */
typedef struct tsi_deque {
    /* One line, so that a look by an idle worker costs the holder a single miss. */
    _Alignas(TSI_CACHE_LINE) tsi_atomic top;
    tsi_atomic bottom;
    tsi_atomic offered; /* entries below this were offered to thieves, or lie under one that was */

    _Alignas(TSI_CACHE_LINE) tsi_entry entries[TSI_DEQUE_CAPACITY];
} tsi_deque;

/* A snapshot, for anyone. Negative while a pop loses the last entry. */
static inline ptrdiff_t tsi_deque_size(const tsi_deque *deque)
{
    const size_t top = tsi_load(&deque->top);
    return (ptrdiff_t)(tsi_load(&deque->bottom) - top);
}

/* A snapshot, for anyone: whether the oldest entry has been offered. */
static inline bool tsi_deque_has_offer(const tsi_deque *deque)
{
    return tsi_deque_size(deque) > 0 && (ptrdiff_t)(tsi_load(&deque->offered) - tsi_load(&deque->top)) > 0;
}

/* A snapshot, for anyone: whether there is an entry that the holder is not about to take. */
static inline bool tsi_deque_has_surplus(const tsi_deque *deque)
{
    const ptrdiff_t size = tsi_deque_size(deque);
    return size > 1 || (size == 1 && (ptrdiff_t)(tsi_load(&deque->offered) - tsi_load(&deque->top)) > 0);
}

/* A snapshot, for anyone. TSI_NO_OWNER if it is empty. */
static inline tsi_ownership tsi_deque_oldest_ownership(const tsi_deque *deque)
{
    return tsi_deque_size(deque) > 0 ? tsi_load(&deque->entries[tsi_load(&deque->top) % TSI_DEQUE_CAPACITY].ownership)
                                     : TSI_NO_OWNER;
}

/* For the holder: whether no entry has been offered, and the ownership of each of the newest passes the test. */
static inline bool tsi_deque_keeps_only(const tsi_deque *deque, bool (*test)(tsi_ownership ownership, uint32_t time),
                                        uint32_t time)
{
    enum { MOST_TESTED = 128 };
    const size_t bottom = tsi_load(&deque->bottom);
    const ptrdiff_t size = tsi_deque_size(deque);
    bool passes = !tsi_deque_has_offer(deque);
    for (ptrdiff_t i = 1; passes && i <= size && i <= MOST_TESTED; i++) {
        passes = test(tsi_load(&deque->entries[(bottom - (size_t)i) % TSI_DEQUE_CAPACITY].ownership), time);
    }
    return passes;
}

/* For the holder: whether there are that many entries, and the oldest of the newest so many has that ownership. */
static inline bool tsi_deque_has_own(const tsi_deque *deque, size_t count, tsi_ownership ownership)
{
    return tsi_deque_size(deque) >= (ptrdiff_t)count &&
           tsi_load(&deque->entries[(tsi_load(&deque->bottom) - count) % TSI_DEQUE_CAPACITY].ownership) == ownership;
}

/* For the holder: if the job is the newest entry, filters no longer take it for a part of its owner. Returns the
 * ownership of the entry before that, if there is one. */
static inline tsi_ownership tsi_deque_disown(tsi_deque *deque, const tsi_job *job)
{
    const size_t bottom = tsi_load(&deque->bottom);
    tsi_entry *newest = &deque->entries[(bottom - 1) % TSI_DEQUE_CAPACITY];
    if (tsi_load(&newest->job) != (uintptr_t)job) {
        return TSI_NO_OWNER;
    }
    tsi_store(&newest->ownership, TSI_NO_OWNER);
    return tsi_deque_size(deque) > 1 ? tsi_load(&deque->entries[(bottom - 2) % TSI_DEQUE_CAPACITY].ownership)
                                     : TSI_NO_OWNER;
}

/* For the holder. False if the deque is full. */
static inline bool tsi_deque_push(tsi_deque *deque, tsi_job *job, bool offer)
{
    const size_t bottom = tsi_load(&deque->bottom);
    /* Acquire, with the thief's compare-and-swap: it has read the entry before this reuses it. */
    if (TSI_UNLIKELY(bottom - tsi_load_acquire(&deque->top) >= TSI_DEQUE_CAPACITY)) {
        return false;
    }
    tsi_entry_fill(&deque->entries[bottom % TSI_DEQUE_CAPACITY], job);
    if (offer || tsi_load(&deque->offered) > bottom) {
        tsi_store(&deque->offered, bottom + offer);
    }
    /* Release, with the thief's load of `bottom`: publishes the entry and the job. */
    tsi_store_release(&deque->bottom, bottom + 1);
    return true;
}

/* For the holder: the newest entry, if there is one and the filter accepts it. */
static inline tsi_job *tsi_deque_pop(tsi_deque *deque, tsi_filter filter)
{
    const size_t bottom = tsi_load(&deque->bottom);
    const size_t seen_top = tsi_load(&deque->top);
    const size_t last = bottom - 1;
    tsi_job *job = bottom == seen_top ? NULL : tsi_entry_read(&deque->entries[last % TSI_DEQUE_CAPACITY], filter);
    if (!job) {
        return NULL;
    }
    if (seen_top == last) {
        /* The only entry: steal it, which needs no fence. */
        return tsi_cas(&deque->top, last, bottom) ? job : NULL;
    }
    /* Every store to `bottom` is a release, because a thief may take older entries on reading it. */
    tsi_store_release(&deque->bottom, last);
    tsi_fence(); /* with the fence in tsi_deque_steal */
    const size_t top = tsi_load(&deque->top);
    if ((ptrdiff_t)(last - top) > 0) {
        return job;
    }
    const bool won = top == last && tsi_cas(&deque->top, last, bottom);
    tsi_store_release(&deque->bottom, bottom);
    return won ? job : NULL;
}

/* For the holder: a steal from itself. No pop can be under way, so it needs no fence. */
static inline tsi_job *tsi_deque_take_oldest(tsi_deque *deque, tsi_filter filter)
{
    const size_t top = tsi_load(&deque->top);
    if (top == tsi_load(&deque->bottom)) {
        return NULL;
    }
    tsi_job *job = tsi_entry_read(&deque->entries[top % TSI_DEQUE_CAPACITY], filter);
    return job && tsi_cas(&deque->top, top, top + 1) ? job : NULL;
}

/* For anyone: the oldest entry, if there is one, the filter accepts it and no rival gets it. */
static inline tsi_job *tsi_deque_steal(tsi_deque *deque, tsi_filter filter)
{
    const size_t top = tsi_load_acquire(&deque->top);
    tsi_fence(); /* with the fence in tsi_deque_pop */
    if ((ptrdiff_t)(tsi_load_acquire(&deque->bottom) - top) <= 0) {
        return NULL;
    }
    tsi_job *job = tsi_entry_read(&deque->entries[top % TSI_DEQUE_CAPACITY], filter);
    return job && tsi_cas(&deque->top, top, top + 1) ? job : NULL;
}

#endif
