/* deadlock_net: a thread waits, and nothing is left that could wake it.
 *
 * A parked outside thread wakes several times a window and takes a sample. A sample is quiet if nothing
 * is running, ready or expected, and if a count that every job and every outside wait advances is
 * where it was. After a whole window of quiet samples, only a thread that ts cannot see could end the waits.
 *
 * So the net counts the process's threads, and takes away its own and those that wait in ts. If any is left, it warns
 * once and goes on sampling. If none is, the next quiet sample is the deadlock: the last of them may have left work
 * behind just before the count, which that sample would see. A user who has set the window vouches for such threads,
 * unless something waits for a gate or a POSIX signal handler.
 *
 * No sample depends on how fast anything runs: a worker without a core still holds its seat or has a
 * job in sight, and a woken thread without one shows as woken. The gap between two samples counts for
 * only so much, so stopping the whole process in a debugger does not use the window up. */
#include "harness/net.h"
#include "harness/census.h"
#include "harness/threads.h"
#include "harness/waits.h"
#include "platform/thread_end.h"
#include "scheduler/roles/roles.h"
#include "task/task.h"
#include "time/timer.h"

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET

static tsi_atomic window = {2 * TSI_SECOND};
static tsi_atomic window_is_set;
static tsi_atomic own_threads;
static tsi_atomic external_waits_begun;
static tsi_atomic external_waits_ended;
TSI_FORGET_AT_FORK(own_threads);
TSI_FORGET_AT_FORK(external_waits_begun);
TSI_FORGET_AT_FORK(external_waits_ended);

static struct {
    tsi_lock lock;
    size_t progress;
    uint64_t time;
    uint64_t quiet_for;
    bool was_quiet;
    bool was_alone;  /* the last sample found no thread that ts cannot see */
    bool has_warned; /* in this stretch of quiet samples */
} samples;
TSI_FORGET_AT_FORK(samples);

void tsi_net_set_window(uint64_t window_ns)
{
    tsi_store(&window_is_set, true);
    tsi_store(&window, window_ns);
}

void tsi_net_count_threads(int change) { tsi_add(&own_threads, (size_t)change); }

uint64_t tsi_net_window(void) { return tsi_load(&window); }

void tsi_on_external_wait_begun(void) { tsi_add(&external_waits_begun, 1); }

void tsi_on_external_wait_ended(void)
{
    const size_t ended = tsi_add(&external_waits_ended, 1);
    if (ended >= tsi_load(&external_waits_begun)) {
        tsi_fatal("ts_external_wait_end: no external wait is open, in %s\n"
                  "  fix: call it once for each ts_external_wait_begin",
                  tsi_body_label(tsi_body_current(tsi_thread_self())).text);
    }
}

/* ---- One sample ---- */

static bool has_work(const tsi_mailbox *mailbox) { return mailbox && tsi_mailbox_has_work(mailbox); }

/* Adds the jobs that have been started to `progress`. */
static bool pool_is_idle(size_t *progress)
{
    tsi_pool *pool = &tsi_the_pool;
    tsi_pool_lock();
    bool idle = tsi_scheduler_is_running() && !tsi_work_visible() && pool->unseated == 0 &&
                !has_work(tsi_dedicated_mailbox(TS_AFFINITY_MAIN)) &&
                !has_work(tsi_dedicated_mailbox(TS_AFFINITY_BACKGROUND));
    *progress += tsi_load(&pool->unseated_jobs_started);
    for (unsigned i = 0; idle && i < pool->seat_count; i++) {
        idle = tsi_load32_acquire(&pool->seats[i].state) != TSI_SEAT_HELD && !has_work(tsi_worker_mailbox(i));
        *progress += tsi_load(&pool->seats[i].jobs_started);
    }
    tsi_pool_unlock();
    return idle;
}

static bool nothing_is_under_way(size_t *progress)
{
    const size_t ended = tsi_load_acquire(&external_waits_ended);
    *progress = ended + tsi_waits_outside_count();
    return ended == tsi_load(&external_waits_begun) && !tsi_timers_pending() && pool_is_idle(progress);
}

/* With the pool idle, a grant that no waiting fiber accounts for is an outside thread's, at work. One
 * under a lease is in neither count, since its object does not know of it. */
static bool all_are_stuck(const tsi_wait_record *frozen)
{
    size_t grants = 0;
    for (; frozen; frozen = frozen->next_frozen) {
        if (tsi_waiter_woken(frozen->waiter)) {
            return false;
        }
        for (tsi_holding held = tsi_holdings_of(frozen); tsi_holding_next(&held);) {
            grants += !(tsi_load(&held.link->object->holders) & TSI_PIPE_LEASED);
        }
    }
    return tsi_census_count_grants() <= grants;
}

/* ---- Who could still end the waits ---- */

enum { AWAITS_GATE = 1, AWAITS_HANDLER = 2 };

static unsigned outside_events_of(const tsi_wait_record *record)
{
    bool gate = record->subject.kind && record->subject.is_gate;
    bool handler = record->subject.kind && record->subject.is_relayed;
    for (size_t i = 0; i < record->wait->task_count; i++) {
        const ts_task *task = record->wait->tasks[i];
        if (task && tsi_task_status(task) == TS_PENDING) {
            gate |= tsi_task_type_of(task)->paces_waiters;
            handler |= tsi_task_type_of(task)->is_relayed;
        }
    }
    return (gate ? AWAITS_GATE : 0U) | (handler ? AWAITS_HANDLER : 0U);
}

typedef struct waiters {
    size_t threads;
    size_t threads_awaiting_handlers;
    bool has_main_thread;
    unsigned events; /* that any thread or task awaits */
} waiters;

static waiters survey(const tsi_wait_record *frozen)
{
    waiters found = {0};
    for (; frozen; frozen = frozen->next_frozen) {
        const unsigned events = outside_events_of(frozen);
        found.events |= events;
        if (!tsi_record_is_task(frozen)) {
            found.threads++;
            found.threads_awaiting_handlers += (events & AWAITS_HANDLER) != 0;
            found.has_main_thread |= frozen->thread.number == TSI_MAIN_THREAD;
        }
    }
    return found;
}

/* A relay is not among `own_threads`, since a handler may bring it work. */
static bool is_alone(const waiters *found)
{
    const size_t known = tsi_load(&own_threads) + found->threads;
    const size_t all = tsi_os_thread_count();
    return all != 0 && all <= known;
}

/* Whether the waits are of a kind that a correct program keeps up for as long as it likes. */
static bool is_usual(const waiters *found)
{
    return found->threads_awaiting_handlers == found->threads ||
           (found->events & AWAITS_GATE && !found->has_main_thread);
}

/* ---- The verdict ---- */

static void describe(tsi_report *report, const tsi_wait_record *frozen, const waiters *found, const char *remark)
{
    tsi_report_add(report,
                   "deadlock_net: a thread waits, and for %llu ms no task has run and nothing has been pending%s\n",
                   (unsigned long long)(samples.quiet_for / (TSI_SECOND / 1000)), remark);
    tsi_dump_frozen(report, frozen);
    if (found->events & AWAITS_GATE) {
        tsi_report_add(report, "  fix: the thread that opens a gate must not wait for work that needs another opening. "
                               "Keep opening it until that work has ended, or destroy the gate first");
    } else {
        tsi_report_add(report, "  fix: make sure that something ends each of these waits. If that is I/O or a thread "
                               "of your own, put ts_external_wait_begin and ts_external_wait_end around it");
    }
}

/* For the end of a quiet window. Returns whether the report is fatal; a warning may be empty. */
static bool judge(tsi_report *report, tsi_wait_record *frozen, const waiters *found, bool alone)
{
    const bool is_fatal = samples.was_alone || (tsi_load(&window_is_set) && !found->events);
    if (!is_fatal && (samples.has_warned || is_usual(found) || alone)) {
        return false;
    }
    bool is_cycle = false;
    TSI_CYCLE_HOOK(is_cycle = tsi_cycles_find(report, frozen));
    if (is_cycle) {
        return true;
    }
    if (is_fatal) {
        describe(report, frozen, found, "");
        return true;
    }
    tsi_report_add(report, "ts: warning: ");
    describe(report, frozen, found,
             ". This is a deadlock unless a signal handler or a thread that ts does not know ends a wait, so ts keeps "
             "waiting");
    tsi_report_add(report, "\n");
    samples.has_warned = true;
    return false;
}

static void take_sample(uint64_t limit, uint64_t tick)
{
    char buffer[TSI_MESSAGE_SIZE];
    tsi_report report = tsi_report_in(buffer, sizeof buffer);
    size_t progress = 0;
    bool is_fatal = false;
    tsi_lock_acquire(&samples.lock);
    const uint64_t now = tsi_os_now();
    const uint64_t gap = tsi_net_gap(now - samples.time, tick);
    bool quiet = nothing_is_under_way(&progress);
    if (quiet) {
        tsi_wait_record *frozen = tsi_waits_freeze();
        quiet = all_are_stuck(frozen);
        if (quiet && samples.was_quiet && progress == samples.progress) {
            samples.quiet_for += gap;
        } else {
            samples.quiet_for = 0;
            samples.was_alone = samples.has_warned = false;
        }
        if (samples.quiet_for >= limit) {
            const waiters found = survey(frozen);
            const bool alone = is_alone(&found);
            is_fatal = judge(&report, frozen, &found, alone);
            samples.was_alone = alone;
        }
        tsi_waits_thaw(frozen);
    }
    samples.was_quiet = quiet;
    samples.progress = progress;
    samples.time = now;
    tsi_lock_release(&samples.lock);
    if (is_fatal) {
        tsi_fatal("%s", report.text);
    }
    if (report.length > 0) {
        tsi_report_deliver(&report, NULL, &tsi_net_stall_outlet);
    }
}

void tsi_park_under_net(tsi_atomic32 *word, unsigned expected, uint64_t deadline)
{
    /* Background and standby threads park here too, but wait for nothing. */
    const bool waits = tsi_own_locals()->record.waiter != NULL;
    for (uint64_t limit = waits ? tsi_load(&window) : 0; limit != 0;) {
        const uint64_t tick = tsi_net_tick(limit);
        const uint64_t next = tsi_deadline_after(tick);
        tsi_os_park(word, expected, next < deadline ? next : deadline);
        if (tsi_load32(word) != expected) {
            return;
        }
        limit = tsi_load(&window);
        if (limit != 0) {
            take_sample(limit, tick);
        }
        if (tsi_os_now() >= deadline) {
            return;
        }
    }
    tsi_os_park(word, expected, deadline);
}

/* ---- Work that is ready for a thread counts as progress, so the net must learn of that thread's end ---- */

static bool is_pinned_to(const tsi_fiber *fiber, const tsi_thread *thread)
{
    return tsi_load(&fiber->pinned_to) == (uintptr_t)thread;
}

static bool has_pinned_fiber(const tsi_thread *thread)
{
    bool found = false;
    const tsi_list *stacks = tsi_stack_pool_lock();
    TSI_LIST_EACH(node, stacks) {
        found |= is_pinned_to(TSI_CONTAINER(node, tsi_fiber, stack.in_pool), thread);
    }
    tsi_stack_pool_unlock();
    return found;
}

static void check_for_orphans(const tsi_thread *thread)
{
    char buffer[TSI_MESSAGE_SIZE];
    tsi_report report = tsi_report_in(buffer, sizeof buffer);
    tsi_wait_record *frozen = tsi_waits_freeze();
    for (const tsi_wait_record *record = frozen; record; record = record->next_frozen) {
        if (tsi_record_is_task(record) && is_pinned_to(record->waiter->fiber, thread)) {
            tsi_dump_wait(&report, record);
        }
    }
    tsi_waits_thaw(frozen);
    if (has_pinned_fiber(thread)) {
        tsi_fatal(
            "deadlock_net: a thread has ended with pinned work unfinished, which no other can resume\n%s"
            "  fix: with single_threaded any caller may start a pinned task, so let each wait or call ts_pump until "
            "all of those have ended",
            report.text);
    }
}

void tsi_on_body_pinned_to_visitor(tsi_fiber *fiber)
{
    tsi_store(&fiber->pinned_to, (uintptr_t)fiber->home);
    tsi_os_at_thread_end(check_for_orphans, fiber->home);
}

#endif
