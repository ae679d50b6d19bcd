/* Each fiber has a record of its present wait. A pooled fiber's is found by walking the pool, so a
 * suspension joins no list and takes no lock: it fills the record and releases the state WAITING.
 *
 * An inspector holds `lock`, and moves each WAITING record to FROZEN. A wait ends by a
 * compare-and-swap from WAITING to IDLE, and if that fails, waits for the lock and tries again. So a
 * frozen fiber stays inside its wait, and all that its stack refers to stays as it is.
 *
 * Outside threads are in no pool. They join a list under `lock`, which freezes them just as well.
 *
 * `lock` is taken before the fiber pool's, the census's, a task's, a group's and an object's. */
#include "harness/waits.h"

#include "graph/run.h"
#include "harness/threads.h"
#include "scheduler/roles/roles.h"

#if TSI_WATCHING

enum { IDLE, WAITING, FROZEN };

static tsi_lock lock;
static tsi_list outside_threads;
static tsi_atomic outside_count;
TSI_FORGET_AT_FORK(lock);
TSI_FORGET_AT_FORK(outside_threads);

static tsi_wait_record *record_for(const tsi_waiter *waiter)
{
    return &(waiter->fiber ? tsi_fiber_locals(waiter->fiber) : tsi_own_locals())->record;
}

void tsi_on_wait_subject(const tsi_waiter *waiter, const tsi_subject *subject)
{
    tsi_wait_record *record = record_for(waiter);
    record->subject = *subject;
    tsi_text_copy(record->name, sizeof record->name, subject->name);
    record->subject.name = record->name;
}

static void change_outside_threads(void (*change)(tsi_list *, tsi_node *), tsi_wait_record *record)
{
    tsi_lock_acquire(&lock);
    change(&outside_threads, &record->among_threads);
    tsi_store(&outside_count, tsi_load(&outside_count) + 1);
    tsi_lock_release(&lock);
}

void tsi_on_wait_begun(const tsi_body *body, tsi_waiter *waiter, const tsi_wait *wait)
{
    for (size_t i = 0; body->grants && !wait->may_end_early && i < wait->task_count; i++) {
        if (wait->tasks[i]) {
            tsi_check_await_between_runs(body, wait->tasks[i], wait->call, wait->site);
        }
    }
    tsi_wait_record *record = record_for(waiter);
    record->body = body;
    record->waiter = waiter;
    record->wait = wait;
    record->thread = tsi_thread_id_of(tsi_thread_self());
    record->has_lasted = false;
    if (waiter->fiber) {
        tsi_running_clear();
        tsi_store_release(&record->state, WAITING); /* with the inspector's compare-and-swap */
    } else {
        change_outside_threads(tsi_list_append, record);
        TSI_NET_HOOK(if (tsi_mailbox_has_work(tsi_dedicated_mailbox(TS_AFFINITY_MAIN))) { tsi_net_alert(); });
    }
    TSI_CYCLE_HOOK(tsi_cycles_alert());
}

void tsi_on_drain_begun(tsi_waiter *waiter)
{
    static const tsi_wait wait = {.call = "ts_scheduler_destroy"};
    tsi_on_wait_begun(tsi_body_current(tsi_thread_self()), waiter, &wait);
}

void tsi_on_yield_begun(const tsi_body *body, tsi_waiter *waiter)
{
    static const tsi_wait wait = {.call = "a yield", .may_end_early = true};
    tsi_on_wait_begun(body, waiter, &wait);
}

void tsi_on_wait_ended(const tsi_waiter *waiter)
{
    tsi_wait_record *record = record_for(waiter);
    if (!waiter->fiber) {
        change_outside_threads(tsi_list_remove, record);
    }
    while (waiter->fiber && TSI_UNLIKELY(!tsi_cas(&record->state, WAITING, IDLE))) {
        tsi_lock_acquire(&lock);
        tsi_lock_release(&lock);
    }
    record->waiter = NULL;
    record->subject.kind = NULL;
    tsi_on_body_goes_on(tsi_thread_self());
}

size_t tsi_waits_outside_count(void) { return tsi_load(&outside_count); }

/* ---- Inspecting ---- */

tsi_wait_record *tsi_waits_freeze(void)
{
    tsi_wait_record *first = NULL;
    tsi_wait_record **end = &first;
    tsi_lock_acquire(&lock);
    TSI_LIST_EACH(node, &outside_threads) {
        *end = TSI_CONTAINER(node, tsi_wait_record, among_threads);
        end = &(*end)->next_frozen;
    }
    const tsi_list *fibers = tsi_stack_pool_lock();
    TSI_LIST_EACH(node, fibers) {
        tsi_wait_record *record = &tsi_fiber_locals(TSI_CONTAINER(node, tsi_fiber, stack.in_pool))->record;
        if (tsi_load(&record->state) == WAITING && tsi_cas(&record->state, WAITING, FROZEN)) {
            *end = record;
            end = &record->next_frozen;
        }
    }
    tsi_stack_pool_unlock();
    *end = NULL;
    return first;
}

void tsi_waits_thaw(tsi_wait_record *frozen)
{
    while (frozen) {
        tsi_wait_record *record = frozen;
        frozen = record->next_frozen;
        if (tsi_record_is_task(record)) {
            tsi_store_release(&record->state, WAITING);
        }
    }
    tsi_lock_release(&lock);
}

/* A body's own frames end where its lender's or its starter's begin. */
static bool is_own_frame(const tsi_body *body, const tsi_grants *frame)
{
    return frame && (frame->kind == TSI_GRANTS_OWN || frame->kind == TSI_GRANTS_INDEXED) &&
           !(body->lender && frame == body->lender->grants);
}

bool tsi_holding_next(tsi_holding *holding)
{
    while (holding->body) {
        const tsi_grants *frame = holding->frame;
        if (!is_own_frame(holding->body, frame)) {
            holding->body = holding->body->outer;
            holding->frame = holding->body ? holding->body->grants : NULL;
            continue;
        }
        holding->link = holding->link ? holding->link + 1 : frame->links;
        if (frame->count == 0 || holding->link == frame->links + frame->count) {
            holding->frame = frame->outer;
            holding->link = NULL;
        } else if (!holding->link->lent) {
            return true;
        }
    }
    return false;
}

#endif
