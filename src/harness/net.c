/* deadlock_net: a thread waits, and nothing is left that could wake it.
 *
 * A parked outside thread wakes several times a window and takes a sample. A sample is quiet if nothing
 * is running, ready or expected, and if a count that every job and every outside wait advances is
 * where it was. After a whole window of quiet samples, only a thread that ts cannot see could end the waits.
 *
 * So the net counts the process's threads, and takes away its own and those that wait in ts. If any is left, it warns
 * once and goes on sampling. If none is, the next quiet sample is the deadlock: the last of them may have left work
 * behind just before the count, which that sample would see. A user who has set the window vouches for such threads,
 * unless something waits for a gate, a token's callback or a POSIX signal handler.
 *
 * A timer that never fires is nothing to expect. But a program may mean to sleep for ever, so it only gets the warning.
 * So does a thread that needs a signal or a gate while every timer is distant: an autosave must not hide a deadlock.
 *
 * No sample depends on how fast anything runs: a worker without a core still holds its seat or has a
 * job in sight, and a woken thread without one shows as woken. The gap between two samples counts for
 * only so much, so stopping the whole process in a debugger does not use the window up. */
#include "harness/net.h"
#include "harness/census.h"
#include "harness/threads.h"
#include "harness/waits.h"
#include "pipe/marker.h"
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
    tsi_timers_state timers; /* A cancelled timer goes a moment before its task is ready. */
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

/* What a sample finds, besides whether it is quiet. */
typedef struct scene {
    size_t progress;
    bool has_scheduler;
    tsi_timers_state timers;
    bool is_alone; /* There is no thread that ts cannot see. */
    size_t waiting_threads;
    size_t threads_awaiting_handlers;
    bool thread_awaits_event; /* as opposed to a timer, or work that may sleep */
    bool main_thread_waits;
    bool step_is_stuck;
    unsigned events; /* that any thread or task awaits */
} scene;

static bool seats_are_idle(size_t *progress)
{
    tsi_pool *pool = &tsi_the_pool;
    bool idle = !tsi_work_visible() && pool->unseated == 0 && !has_work(tsi_dedicated_mailbox(TS_AFFINITY_MAIN)) &&
                !has_work(tsi_dedicated_mailbox(TS_AFFINITY_BACKGROUND));
    *progress += tsi_load(&pool->unseated_jobs_started);
    for (unsigned i = 0; idle && i < pool->seat_count; i++) {
        idle = tsi_load32_acquire(&pool->seats[i].state) != TSI_SEAT_HELD && !tsi_seat_is_invited(&pool->seats[i]) &&
               !has_work(tsi_worker_mailbox(i));
        *progress += tsi_load(&pool->seats[i].jobs_started);
    }
    return idle;
}

static bool nothing_is_under_way(scene *found)
{
    const size_t ended = tsi_load_acquire(&external_waits_ended);
    found->progress = ended + tsi_waits_outside_count();
    if (ended != tsi_load(&external_waits_begun)) {
        return false;
    }
    found->timers = tsi_timers_look(tsi_deadline_after(tsi_larger(10 * TSI_SECOND, tsi_net_window())));
    if (found->timers == TSI_TIMER_PENDING) {
        return false;
    }
    tsi_pool_lock();
    found->has_scheduler = tsi_scheduler_is_running();
    const bool idle = !found->has_scheduler || seats_are_idle(&found->progress);
    tsi_pool_unlock();
    return idle;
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
            grants += !(tsi_load(&held.link->object->holders) & TSI_PIPE_LEASED) && !tsi_is_marker(held.link->object);
        }
    }
    return tsi_census_count_grants() <= grants;
}

/* ---- Who could still end the waits ---- */

enum { AWAITS_GATE = 1, AWAITS_HANDLER = 2, AWAITS_CALLBACK = 4 };

static unsigned events_for(bool gate, bool handler, bool callback)
{
    return (gate ? AWAITS_GATE : 0U) | (handler ? AWAITS_HANDLER : 0U) | (callback ? AWAITS_CALLBACK : 0U);
}

/* A task settles a moment before its waiter is woken, and still counts if it is the last. */
static unsigned outside_events_of(const tsi_wait_record *record)
{
    const tsi_subject *subject = &record->subject;
    const unsigned own = subject->kind ? events_for(subject->is_gate, subject->is_relayed, subject->is_callback) : 0;
    unsigned of_pending = 0, of_all = 0;
    bool any_is_pending = false;
    for (size_t i = 0; i < record->wait->task_count; i++) {
        const ts_task *task = record->wait->tasks[i];
        if (task) {
            const bool is_pending = tsi_task_status(task) == TS_PENDING;
            const unsigned events =
                events_for(tsi_task_type_of(task)->paces_waiters, tsi_task_type_of(task)->is_relayed, false);
            any_is_pending |= is_pending;
            of_pending |= is_pending ? events : 0;
            of_all |= events;
        }
    }
    return own | (any_is_pending ? of_pending : of_all);
}

static const tsi_wait_record *record_of(const ts_task *task, const tsi_wait_record *frozen)
{
    for (; frozen; frozen = frozen->next_frozen) {
        for (const tsi_body *body = frozen->body; body; body = body->outer) {
            if (body->kind == TSI_BODY_TASK && body->task == task) {
                return frozen;
            }
        }
    }
    return NULL;
}

/* Follows waits for one task each. The chain may be a cycle, so it is followed only so far. */
static const tsi_wait_record *end_of_chain(const tsi_wait_record *record, const tsi_wait_record *frozen)
{
    enum { MOST_LINKS = 8 };
    for (int links = 1; links < MOST_LINKS && record->wait->task_count == 1; links++) {
        const tsi_wait_record *next = record_of(record->wait->tasks[0], frozen);
        if (!next) {
            break;
        }
        record = next;
    }
    return record;
}

/* A signal or a gate, or a task that stands for one. */
static bool awaits_event(const tsi_wait_record *record)
{
    const tsi_wait *wait = record->wait;
    const ts_task *task = wait->task_count == 1 && !wait->may_end_early ? wait->tasks[0] : NULL;
    return task ? tsi_task_type_of(task)->is_event : record->subject.kind && !record->subject.group;
}

/* The current script of a gate's step, if the fiber has one. */
static const tsi_body *script_of(const tsi_wait_record *record)
{
    const tsi_body *body = record->body;
    while (body && !body->step) {
        body = body->outer;
    }
    return body;
}

/* A relay is not among `own_threads`, since a handler may bring it work. */
static void survey(scene *found, const tsi_wait_record *frozen)
{
    for (const tsi_wait_record *record = frozen; record; record = record->next_frozen) {
        found->events |= outside_events_of(record);
        found->step_is_stuck |= script_of(record) != NULL;
        if (!tsi_record_is_task(record)) {
            found->waiting_threads++;
            const tsi_wait_record *end = end_of_chain(record, frozen);
            found->threads_awaiting_handlers += (outside_events_of(end) & AWAITS_HANDLER) != 0;
            found->thread_awaits_event |= !record->wait->may_end_early && awaits_event(end);
            found->main_thread_waits |= record->thread.number == TSI_MAIN_THREAD;
        }
    }
    const size_t known = tsi_load(&own_threads) + found->waiting_threads;
    const size_t all = tsi_os_thread_count();
    found->is_alone = all != 0 && all <= known;
}

/* Whether the waits are of a kind that a correct program keeps up for as long as it likes. */
static bool is_usual(const scene *found)
{
    return !found->has_scheduler || found->threads_awaiting_handlers == found->waiting_threads ||
           (found->events & AWAITS_GATE && !found->main_thread_waits && !found->step_is_stuck);
}

/* ---- The verdict ---- */

typedef enum verdict { NOTHING_TO_SAY, WARNING, FATAL } verdict;

static verdict judge(const scene *found)
{
    const bool is_vouched_for = tsi_load(&window_is_set) && found->has_scheduler && !found->events;
    if (found->timers == TSI_ONLY_DISTANT_TIMERS && !found->thread_awaits_event && !found->step_is_stuck) {
        return NOTHING_TO_SAY;
    }
    if (found->timers == TSI_NO_TIMER && ((samples.was_alone && found->is_alone) || is_vouched_for)) {
        return FATAL;
    }
    const bool will_be_fatal = found->is_alone && found->timers == TSI_NO_TIMER;
    return samples.has_warned || will_be_fatal || is_usual(found) ? NOTHING_TO_SAY : WARNING;
}

static const char *fix_for(const scene *found)
{
    if (!found->has_scheduler) {
        return "no scheduler is running and no other thread is left, so nothing can end these waits. A forked child "
               "must not wait for anything from before the fork";
    }
    if (found->timers == TSI_ONLY_ENDLESS_TIMERS) {
        return "a sleep or a time-out is so long that it never ends. If that is a time minus ts_now(), check that the "
               "difference is not negative";
    }
    if (found->step_is_stuck) {
        return "a script must not wait for what needs a later step, such as another script or a task that waits at the "
               "gate. Poll for that, with ts_gate_next between the polls";
    }
    if (found->events & AWAITS_GATE) {
        return "the thread that opens a gate must not wait for work that needs another opening. Keep opening it until "
               "that work has ended, or destroy the gate first";
    }
    return "make sure that something ends each of these waits";
}

/* The dump may list thousands of scripts, so the one that matters comes first. */
static void name_current_scripts(tsi_report *report, const tsi_wait_record *frozen)
{
    for (; frozen; frozen = frozen->next_frozen) {
        const tsi_body *script = script_of(frozen);
        if (script) {
            tsi_report_add(report, "  ts_gate_step is held up by %s, in %s\n", tsi_body_label(script).text,
                           tsi_label_of(frozen->wait->call, NULL, frozen->wait->site).text);
        }
    }
}

/* No other thread could end a cycle, so that makes a warning fatal. */
static verdict describe(tsi_report *report, tsi_wait_record *frozen, const scene *found, verdict given)
{
    bool is_cycle = false;
    TSI_CYCLE_HOOK(is_cycle = tsi_cycles_find(report, frozen));
    if (is_cycle) {
        return FATAL;
    }
    const bool warns = given == WARNING;
    tsi_report_add(
        report, "%sdeadlock_net: a thread waits, and for %llu ms no task has run and nothing has been pending%s%s\n",
        warns ? "ts: warning: " : "", (unsigned long long)(samples.quiet_for / (TSI_SECOND / 1000)),
        found->timers == TSI_ONLY_DISTANT_TIMERS ? " but a timer that is far off, which may yet end the wait" : "",
        warns ? ". This is a deadlock unless something that ts cannot see ends a wait, so ts keeps waiting" : "");
    name_current_scripts(report, frozen);
    tsi_dump_frozen(report, frozen);
    tsi_report_add(report, "  fix: %s%s%s", fix_for(found),
                   found->has_scheduler ? ". If a wait is for I/O or a thread of your own, put ts_external_wait_begin "
                                          "and ts_external_wait_end around that"
                                        : "",
                   warns ? "\n" : "");
    return given;
}

static void take_sample(uint64_t limit, uint64_t tick)
{
    char buffer[TSI_MESSAGE_SIZE];
    tsi_report report = tsi_report_in(buffer, sizeof buffer);
    scene found = {0};
    verdict result = NOTHING_TO_SAY;
    tsi_lock_acquire(&samples.lock);
    const uint64_t now = tsi_os_now();
    const uint64_t gap = tsi_net_gap(now - samples.time, tick);
    bool quiet = nothing_is_under_way(&found);
    if (quiet) {
        tsi_wait_record *frozen = tsi_waits_freeze();
        quiet = all_are_stuck(frozen);
        if (quiet && samples.was_quiet && found.progress == samples.progress && found.timers == samples.timers) {
            samples.quiet_for += gap;
        } else {
            samples.quiet_for = 0;
            samples.was_alone = samples.has_warned = false;
        }
        if (samples.quiet_for >= limit) {
            survey(&found, frozen);
            result = judge(&found);
            result = result == NOTHING_TO_SAY ? result : describe(&report, frozen, &found, result);
            samples.was_alone = found.is_alone;
            samples.has_warned |= result == WARNING;
        }
        tsi_waits_thaw(frozen);
    }
    samples.was_quiet = quiet;
    samples.progress = found.progress;
    samples.timers = found.timers;
    samples.time = now;
    tsi_lock_release(&samples.lock);
    if (result == FATAL) {
        tsi_fatal("%s", report.text);
    } else if (result == WARNING) {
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

static void check_for_orphans(const void *ended)
{
    const tsi_thread *thread = ended;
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
    tsi_os_at_thread_end(TSI_END_WITH_PINNED_WORK, check_for_orphans, fiber->home);
}

#endif
