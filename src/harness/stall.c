/* The half of deadlock_net that is not fatal: work is ready for one thread, and that thread does not come.
 *
 * Whoever polls the timers takes a sample several times a window. A sample is stalled if such work exists, and no
 * job has started since the sample before. Resuming a body is a job, so the work has then been ready all along. A
 * whole window of stalled samples is reported once. It proves nothing, since the thread may only be slow.
 *
 * A game keeps starting jobs beside a stuck thread. So each sample also adds its time to the `neglect` of each of the
 * pool's threads' mailboxes that has work. Two windows of that are reported too, and then not again until the mailbox
 * is served.
 *
 * The watch is ASLEEP, and costs nothing, until an alert says that such work may have appeared. Each sample turns
 * ALERTED into QUIET. One that finds it QUIET still, with no job started and nothing left to report, puts it back to
 * sleep. An alert has no fence, but what it stands for has been visible for a whole tick by then. */
#include "harness/net.h"
#include "harness/waits.h"
#include "scheduler/roles/roles.h"
#include "time/timer.h"

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET

enum { ASLEEP, QUIET, ALERTED };
enum { REPORTED = -1 };

static struct {
    _Alignas(TSI_CACHE_LINE) tsi_atomic alertness;
    _Alignas(TSI_CACHE_LINE) tsi_lock lock;
    uint64_t time; /* of the last sample; 0 while asleep */
    size_t progress;
    uint64_t stalled_for;
    bool was_stalled;
    bool has_reported; /* since the last job started */
} watch;
TSI_FORGET_AT_FORK(watch);

tsi_outlet tsi_net_stall_outlet;

void tsi_net_alert(void)
{
    for (size_t seen = tsi_load(&watch.alertness); TSI_UNLIKELY(seen != ALERTED); seen = tsi_load(&watch.alertness)) {
        if (tsi_cas(&watch.alertness, seen, ALERTED) && seen == ASLEEP) {
            tsi_timers_wake();
        }
    }
}

/* An outside thread starts the task that it joins without counting a job, but its wait counts. */
static size_t count_progress(void)
{
    const tsi_pool *pool = &tsi_the_pool;
    size_t progress = tsi_waits_outside_count() + tsi_load(&pool->unseated_jobs_started);
    tsi_pool_lock();
    for (unsigned i = 0; tsi_scheduler_is_running() && i < pool->seat_count; i++) {
        progress += tsi_load(&pool->seats[i].jobs_started);
    }
    tsi_pool_unlock();
    return progress;
}

/* Without workers the one seat is like a thread: whoever has it holds up every other caller. */
static bool caller_awaits_seat(void)
{
    tsi_pool_lock();
    const bool awaits = tsi_scheduler_settings.config.single_threaded && tsi_the_pool.requests.first;
    tsi_pool_unlock();
    return awaits;
}

/* Once a mailbox has been reported, its neglect stays negative. */
static uint64_t add_neglect(tsi_mailbox *mailbox, int64_t time)
{
    if (!tsi_mailbox_has_work(mailbox)) {
        return 0;
    }
    tsi_lock_acquire(&mailbox->lock);
    if (mailbox->neglect >= 0 && tsi_mailbox_has_work(mailbox)) {
        mailbox->neglect = time < 0 ? time : mailbox->neglect + time;
    }
    const int64_t neglect = mailbox->neglect;
    tsi_lock_release(&mailbox->lock);
    return neglect < 0 ? 0 : (uint64_t)neglect;
}

/* Adds that time to each, or with REPORTED marks them. Returns the longest. */
static uint64_t note_neglect(int64_t time)
{
    uint64_t longest = 0;
    const unsigned workers = tsi_lock_workers();
    for (unsigned i = 0; i < workers; i++) {
        longest = tsi_larger(longest, add_neglect(tsi_worker_mailbox(i), time));
    }
    for (size_t i = 0; workers > 0 && tsi_standby_mailbox(i); i++) {
        longest = tsi_larger(longest, add_neglect(tsi_standby_mailbox(i), time));
    }
    tsi_pool_unlock();
    return longest;
}

static void describe(tsi_report *report, const tsi_wait_record *frozen, uint64_t time, const char *meanwhile,
                     bool seat_is_awaited)
{
    watch.has_reported = true;
    note_neglect(REPORTED);
    tsi_report_add(report,
                   "ts: warning: deadlock_net: work is ready but stuck behind its thread, and for %llu ms %s. This is "
                   "a deadlock unless that thread is only slow, so ts keeps waiting\n",
                   (unsigned long long)(time / (TSI_SECOND / 1000)), meanwhile);
    tsi_dump_frozen(report, frozen);
    if (seat_is_awaited) {
        tsi_report_add(report, "  there are no workers, and a caller waits for the body that another is running\n"
                               "  fix: that body may be blocked on a lock of the caller's, so hold none that bodies "
                               "take across a loop or any other wait\n");
        return;
    }
    tsi_report_add(report, "  fix: do not hold a lock across a wait in ts; set may_migrate on the body that is ready; "
                           "or make the call that blocks through ts_blocking_call. An outside thread must wait in ts "
                           "or call ts_pump until its pinned tasks have ended, and the main thread for as long as "
                           "others wait for its work\n");
}

/* Returns whether another sample is needed. Freezing is slow, so a pool that is starting jobs is spared it. */
static bool take_sample(tsi_report *report, uint64_t limit, uint64_t gap)
{
    const size_t progress = count_progress();
    const uint64_t neglect = note_neglect((int64_t)gap);
    if (progress != watch.progress) {
        watch.progress = progress;
        watch.was_stalled = watch.has_reported = false;
        if (neglect / 2 >= limit) {
            tsi_wait_record *frozen = tsi_waits_freeze();
            describe(report, frozen, neglect, "that thread has taken none", false);
            tsi_waits_thaw(frozen);
        }
        return true;
    }
    if (watch.has_reported) {
        return false;
    }
    const bool seat_is_awaited = caller_awaits_seat();
    tsi_wait_record *frozen = tsi_waits_freeze();
    const bool stalled = seat_is_awaited || tsi_ready_work_is_held_up(frozen);
    watch.stalled_for = stalled && watch.was_stalled ? watch.stalled_for + gap : 0;
    watch.was_stalled = stalled;
    if (watch.stalled_for >= limit) {
        describe(report, frozen, watch.stalled_for, "no job has started", seat_is_awaited);
    }
    tsi_waits_thaw(frozen);
    return stalled;
}

static TSI_NOINLINE uint64_t poll_awake(void)
{
    char buffer[TSI_MESSAGE_SIZE];
    tsi_report report = tsi_report_in(buffer, sizeof buffer);
    const uint64_t limit = tsi_net_window();
    const uint64_t tick = tsi_net_tick(limit);
    tsi_lock_acquire(&watch.lock);
    const uint64_t now = tsi_os_now();
    if (watch.time == 0) {
        watch.time = now;
        watch.was_stalled = false;
    } else if (now - watch.time >= tick) {
        const bool alerted = tsi_cas(&watch.alertness, ALERTED, QUIET);
        const bool goes_on = limit != 0 && take_sample(&report, limit, tsi_net_gap(now - watch.time, tick));
        watch.time = !goes_on && !alerted && tsi_cas(&watch.alertness, QUIET, ASLEEP) ? 0 : now;
    }
    const uint64_t due = watch.time != 0 ? watch.time + tick : TSI_FOREVER;
    tsi_lock_release(&watch.lock);
    if (report.length > 0) {
        tsi_report_deliver(&report, NULL, &tsi_net_stall_outlet);
    }
    return due;
}

uint64_t tsi_net_poll(uint64_t deadline)
{
    const uint64_t due = tsi_load(&watch.alertness) == ASLEEP ? TSI_FOREVER : poll_awake();
    return due < deadline ? due : deadline;
}

/* The move has ended a stall, but the body may have counted on its thread. */
void tsi_net_warn_of_move(void)
{
    static tsi_atomic has_warned;
    if (tsi_net_window() == 0 || tsi_load(&has_warned) || !tsi_cas(&has_warned, false, true)) {
        return;
    }
    char buffer[TSI_MESSAGE_SIZE];
    tsi_report report = tsi_report_in(buffer, sizeof buffer);
    tsi_report_add(&report,
                   "ts: warning: deadlock_net: %s has resumed on another thread, since its own %s. That is wrong if it "
                   "uses errno, a thread-local or an OS lock on both sides of the wait. Later moves are not reported\n"
                   "  fix: %s; or set may_migrate or pinned on the body\n",
                   tsi_body_label(tsi_body_current(tsi_thread_self())).text,
                   tsi_scheduler_settings.config.single_threaded ? "has left ts" : "was held by a blocking scope",
                   tsi_scheduler_settings.config.single_threaded ? "let only one thread wait or pump"
                                                                 : "make slow calls through ts_blocking_call");
    tsi_report_deliver(&report, NULL, &(tsi_outlet){0});
}

#endif
