/* Work that is ready, but that only one thread may run.
 *
 * A fiber's terms are written before its waiter becomes SUSPENDED, and not again until its next wait. So they can
 * be read once a frozen fiber is seen in that state. A job in a mailbox is alive while the mailbox's lock is held. */
#include "graph/graph.h"
#include "harness/threads.h"
#include "harness/waits.h"
#include "scheduler/roles/roles.h"
#include "task/task.h"

#if TSI_WATCHING

enum { MOST_QUEUED = 16 };

static tsi_mailbox *main_mailbox(void) { return tsi_dedicated_mailbox(TS_AFFINITY_MAIN); }

bool tsi_record_awaits_thread(const tsi_wait_record *record)
{
    const tsi_waiter *waiter = record->waiter;
    return waiter->fiber && tsi_load32_acquire(&waiter->state) == (TSI_WOKEN | TSI_SUSPENDED) &&
           tsi_fiber_needs_home(waiter->fiber);
}

/* If it runs no job, it is in ts only if it has parked there, which makes it a reader of its mailbox. */
static bool main_thread_is_in_ts(void)
{
    tsi_mailbox *mailbox = main_mailbox();
    tsi_lock_acquire(&mailbox->lock);
    const bool has_parked = mailbox->readers.first != NULL;
    tsi_lock_release(&mailbox->lock);
    return has_parked || tsi_running_on(TSI_MAIN_THREAD, NULL);
}

static bool is_thread_awaiting_work(const tsi_wait_record *record)
{
    const tsi_wait *wait = record->wait;
    return !tsi_record_is_task(record) && (wait->task_count > 0 || wait->group) && !wait->may_end_early;
}

unsigned tsi_lock_workers(void)
{
    tsi_pool_lock();
    const bool exist = tsi_scheduler_is_running() && !tsi_scheduler_settings.config.single_threaded;
    return exist ? tsi_the_pool.seat_count : 0;
}

static bool a_worker_has_mail(void)
{
    bool found = false;
    for (unsigned i = 0, count = tsi_lock_workers(); i < count; i++) {
        found |= tsi_mailbox_has_work(tsi_worker_mailbox(i));
    }
    tsi_pool_unlock();
    return found;
}

bool tsi_ready_work_is_held_up(const tsi_wait_record *frozen)
{
    bool is_awaited = false;
    for (; frozen; frozen = frozen->next_frozen) {
        if (tsi_record_awaits_thread(frozen) && frozen->waiter->fiber->destination != main_mailbox()) {
            return true;
        }
        is_awaited |= is_thread_awaiting_work(frozen);
    }
    return a_worker_has_mail() || (tsi_mailbox_has_work(main_mailbox()) && (is_awaited || main_thread_is_in_ts()));
}

/* ---- Describing it ---- */

/* Those that have started are among the frozen. Only tasks and nodes can be given an affinity. */
static void add_queued(tsi_report *report, tsi_mailbox *mailbox, tsi_thread_id reader)
{
    size_t count = 0;
    tsi_lock_acquire(&mailbox->lock);
    for (size_t index = 0; index < TSI_PRIORITIES; index++) {
        for (tsi_job *job = mailbox->lists[index].first; job; job = job->next) {
            if (!tsi_fiber_resumed_by(job) && count++ < MOST_QUEUED) {
                const ts_graph_node *node = tsi_node_of_job(job);
                const tsi_label label = node ? tsi_node_label(node) : tsi_task_label(tsi_task_of_job(job));
                tsi_report_add(report, "  %s is queued for %s\n", label.text, tsi_thread_label(reader).text);
            }
        }
    }
    tsi_lock_release(&mailbox->lock);
    if (count > MOST_QUEUED) {
        tsi_report_add(report, "  %zu more are queued for %s\n", count - MOST_QUEUED, tsi_thread_label(reader).text);
    }
}

/* A wait for a blocking loop that began on that thread, and has not ended. */
static const tsi_wait_record *loop_on(unsigned number, const tsi_wait_record *frozen)
{
    for (; frozen; frozen = frozen->next_frozen) {
        const tsi_body_join *join = frozen->wait->join;
        if (join && join->join.exclusive && frozen->thread.number == number && !tsi_waiter_woken(frozen->waiter)) {
            return frozen;
        }
    }
    return NULL;
}

static void add_thread(tsi_report *report, tsi_thread_id id, const tsi_wait_record *frozen)
{
    tsi_label what;
    const bool is_busy = tsi_running_on(id.number, &what);
    const tsi_wait_record *loop = loop_on(id.number, frozen);
    tsi_report_add(report, "  %s ", tsi_thread_label(id).text);
    if (what.text[0]) {
        tsi_report_add(report, "is running %s\n", what.text);
    } else if (loop) {
        tsi_report_add(report, "is kept by %s, for its loop in %s\n", tsi_body_label(loop->body).text,
                       tsi_label_of(loop->wait->call, NULL, loop->wait->site).text);
    } else if (is_busy) {
        tsi_report_add(report, "is running a node, or part of a loop\n");
    } else if (id.number == TSI_MAIN_THREAD) {
        tsi_report_add(report, main_thread_is_in_ts() ? "waits in ts\n" : "is outside ts\n");
    } else {
        tsi_report_add(report, tsi_thread_id_is_outside(id) ? "is outside ts, or is not known to run a body\n"
                                                            : "runs no body, and may be waiting for a seat\n");
    }
}

void tsi_dump_held_up(tsi_report *report, const tsi_wait_record *frozen)
{
    bool shown[TSI_THREAD_SLOTS] = {false};
    for (unsigned i = 0, count = tsi_lock_workers(); i < count; i++) {
        add_queued(report, tsi_worker_mailbox(i), (tsi_thread_id){.number = TSI_MAIN_THREAD + 1, .worker = (int)i});
    }
    tsi_pool_unlock();
    if (tsi_mailbox_has_work(main_mailbox())) {
        add_queued(report, main_mailbox(), (tsi_thread_id){.number = TSI_MAIN_THREAD});
        add_thread(report, (tsi_thread_id){.number = TSI_MAIN_THREAD}, frozen);
        shown[TSI_MAIN_THREAD] = true;
    }
    for (const tsi_wait_record *record = frozen; record; record = record->next_frozen) {
        if (tsi_record_awaits_thread(record) && !shown[record->thread.number % TSI_THREAD_SLOTS]) {
            shown[record->thread.number % TSI_THREAD_SLOTS] = true;
            add_thread(report, record->thread, frozen);
        }
    }
}

#endif
