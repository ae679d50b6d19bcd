/* A lock-free ring after Vyukov, and behind it a locked list for what the ring cannot hold.
 *
 * Position p uses cell p % CAPACITY in lap p / CAPACITY. The cell's phase is 2 * lap while it awaits
 * that lap's job, and one more once it holds it. A producer wins a position by advancing `tail`,
 * fills the cell and releases the odd phase. A consumer acquires that phase, reads the cell, wins it
 * by advancing `head`, and releases the next lap's even phase. `head` only grows, so a consumer that
 * read a reused cell loses.
 *
 * While the list has jobs every push goes there, and a consumer that finds the ring empty takes the list's first and
 * moves a batch across. So the ring's jobs are the older ones, and neither part starves. It takes that job itself,
 * since a consumer that has lost its core may keep a cell from being filled. */
#include "scheduler/queues/queue.h"

enum { REFILL_BATCH = 64 };

static size_t empty_phase(size_t position) { return position / TSI_QUEUE_CAPACITY * 2; }

static bool ring_push(tsi_queue *queue, tsi_job *job)
{
    for (unsigned losses = 0;; tsi_lose_race(&losses)) {
        const size_t tail = tsi_load(&queue->tail);
        struct tsi_cell *cell = &queue->cells[tail % TSI_QUEUE_CAPACITY];
        const size_t phase = tsi_load_acquire(&cell->phase);
        if (phase < empty_phase(tail)) {
            return false;
        }
        if (phase == empty_phase(tail) && tsi_cas(&queue->tail, tail, tail + 1)) {
            tsi_entry_fill(&cell->entry, job);
            tsi_store_release(&cell->phase, phase + 1);
            return true;
        }
    }
}

/* Sets `*is_dry` if it has found no job at all. */
static inline tsi_job *ring_pop(tsi_queue *queue, tsi_filter filter, bool retries, bool *is_dry)
{
    do {
        const size_t head = tsi_load(&queue->head);
        struct tsi_cell *cell = &queue->cells[head % TSI_QUEUE_CAPACITY];
        const size_t phase = tsi_load_acquire(&cell->phase);
        if (phase <= empty_phase(head)) {
            *is_dry = true;
            return NULL;
        }
        if (phase == empty_phase(head) + 1) {
            tsi_job *job = tsi_entry_read(&cell->entry, filter);
            if (!job) {
                return NULL;
            }
            if (tsi_cas(&queue->head, head, head + 1)) {
                tsi_store_release(&cell->phase, phase + 1);
                return job;
            }
        }
    } while (retries);
    return NULL;
}

void tsi_queue_push(tsi_queue *queue, tsi_job *job)
{
    if (!tsi_load(&queue->overflowing) && ring_push(queue, job)) {
        return;
    }
    tsi_lock_acquire(&queue->lock);
    tsi_job_list_append(&queue->overflow, job);
    tsi_store_release(&queue->overflowing, true);
    tsi_lock_release(&queue->lock);
}

/* Needs the lock. */
static void refill_ring(tsi_queue *queue)
{
    tsi_job_list *overflow = &queue->overflow;
    for (int moved = 0; moved < REFILL_BATCH && overflow->first; moved++) {
        /* Read first: once in the ring the job may run and be gone. */
        tsi_job *next = overflow->first->next;
        if (!ring_push(queue, overflow->first)) {
            break;
        }
        *overflow = (tsi_job_list){next, next ? overflow->last : NULL};
    }
    tsi_store_release(&queue->overflowing, overflow->first != NULL);
}

static TSI_NOINLINE tsi_job *pop_and_refill(tsi_queue *queue, tsi_filter filter)
{
    bool is_dry = false;
    tsi_lock_acquire(&queue->lock);
    tsi_job *job = ring_pop(queue, filter, true, &is_dry); /* another may just have refilled it */
    if (is_dry && tsi_queue_size(queue) == 0) {
        const tsi_job *first = queue->overflow.first;
        job = first && tsi_filter_accepts(filter, first, first->ownership)
                  ? tsi_job_list_remove_after(&queue->overflow, NULL)
                  : NULL;
        refill_ring(queue);
    }
    tsi_lock_release(&queue->lock);
    return job;
}

tsi_job *tsi_queue_pop(tsi_queue *queue, tsi_filter filter, bool retries)
{
    /* Acquire, with the store that clears it: the ring then has the last of the list. */
    const bool overflows = tsi_load_acquire(&queue->overflowing);
    bool is_dry = false;
    tsi_job *job = ring_pop(queue, filter, retries, &is_dry);
    return TSI_UNLIKELY(overflows) && is_dry ? pop_and_refill(queue, filter) : job;
}

/* The ring's jobs go to the front of the list, where they can be read. Meanwhile the queue counts as having work. */
tsi_job_list tsi_queue_take_raised(tsi_queue *queue, ts_priority priority)
{
    tsi_job_list all = {0};
    if (!tsi_queue_has_work(queue)) {
        return all;
    }
    tsi_lock_acquire(&queue->lock);
    tsi_store(&queue->overflowing, true);
    bool is_dry = false;
    for (tsi_job *job; (job = ring_pop(queue, TSI_ANY_JOB, true, &is_dry));) {
        tsi_job_list_append(&all, job);
    }
    if (all.first) {
        all.last->next = queue->overflow.first;
        queue->overflow = (tsi_job_list){all.first, queue->overflow.last ? queue->overflow.last : all.last};
    }
    const tsi_job_list raised = tsi_job_list_take_raised(&queue->overflow, priority);
    refill_ring(queue);
    tsi_lock_release(&queue->lock);
    return raised;
}
