/* The part of deadlock_net that watches code which keeps running, or keeps looking, and yet gets nowhere.
 *
 * A poll is a call that a spinner makes over and over: a yield, a sleep, a look at a task. A body spins if it has
 * polled for a whole window without any other wait, and most of the time between its polls went in gaps too short
 * for any work. That tells it from long work that polls as it goes. Spinning is allowed, so it is reported only in the
 * places where it can keep out what it waits for. Even there the spin may yet end, so the report is a warning, and
 * comes once.
 *
 * A record belongs to the code that it describes, so there is nothing to lock. */
#include "harness/net.h"
#include "parallel/loop.h"
#include "scheduler/roles/roles.h"
#include "scheduler/seats/seats.h"
#include "task/body.h"

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET

enum {
    IDLE_NS = 20000,      /* Less than this is no work, beside a sleep or a job. */
    BRIEF_NS = 250,       /* The same beside a yield or a look, */
    BRIEF_LOOKUPS = 8,    /* with the time of this many lookups of the body added, which grows on a slow machine. */
    HEAVIEST_NS = 500000, /* No gap weighs more, since the thread may only have lost its core. */
};

typedef struct diagnosis {
    const char *problem;
    const char *fix;
} diagnosis;

static const diagnosis under_guard = {
    "has polled under one open guard, where ts_yield lets nothing else run",
    "call ts_guard_end before the loop, or between its polls",
};
static const diagnosis without_yielding = {
    "has polled and never yielded, while other work needs its thread",
    "wait with ts_await, or call ts_yield between the polls. The main thread may call ts_pump, but inside a task "
    "neither that nor ts_poll runs anything",
};
static const diagnosis in_chunk = {
    "has polled within one chunk, and may be waiting for a part of its loop that comes after it on this thread",
    "launch work that waits for its siblings into a group, with ts_group_launch_bulk; or split the loop in two where "
    "it waits",
};
static const diagnosis in_pump = {
    "has spun, and so ts_pump cannot return",
    "wait for a signal or a gate, which the code after the pump can trigger or open",
};
static const diagnosis at_the_end = {
    "has carried on while ts_scheduler_destroy waits for it",
    "stop it with a token or a flag before that call, or return once a sleep or a gate is cancelled. "
    "ts_scheduler_running stays true until all work has ended",
};
static const diagnosis endless_pump = {
    "has been in one ts_pump, since main-thread work keeps becoming ready",
    "a task that launches itself again runs in the same pump. Have it wait for a gate that opens once a frame",
};
static const diagnosis no_index = {
    "has waited in ts_worker_index, since other bodies have every index",
    "they may be blocked on a lock that it holds. Ask for the index after unlocking, or use a loop's `slot`",
};

/* Of all who come to be stuck within one window, the first speaks for the rest. */
static void warn(const diagnosis *found, tsi_polling *spin)
{
    static tsi_atomic latest;
    const uint64_t now = tsi_os_now();
    const size_t before = tsi_load(&latest);
    spin->is_reported = true;
    if ((before != 0 && before + tsi_net_window() > now) || !tsi_cas(&latest, before, now)) {
        return;
    }
    tsi_ambient ambient;
    tsi_ambient_save(&ambient);
    char buffer[TSI_MESSAGE_SIZE];
    tsi_report report = tsi_report_in(buffer, sizeof buffer);
    tsi_report_add(&report,
                   "ts: warning: deadlock_net: for %llu ms, %s %s. This is a hang unless something else ends it, so ts "
                   "carries on\n  fix: %s\n",
                   (unsigned long long)(spin->lasted / (TSI_SECOND / 1000)),
                   tsi_body_label(tsi_body_current(tsi_thread_self())).text, found->problem, found->fix);
    tsi_report_deliver(&report, NULL, &tsi_net_stall_outlet);
    tsi_ambient_restore(&ambient);
}

/* Counts a poll. The gap before it is work if it is longer than `idle_ns`, and otherwise weighs at least `least_ns`.
 * True if it ends a window of spinning. */
static bool count_poll(tsi_polling *spin, uint64_t now, uint64_t idle_ns, int64_t least_ns)
{
    const uint64_t window = tsi_net_window();
    if (spin->began == 0) {
        *spin = (tsi_polling){.began = now, .ended = now};
    } else if (spin->lasted >= window) {
        *spin = (tsi_polling){.began = now, .ended = spin->ended, .is_reported = spin->is_reported};
    }
    const uint64_t gap = now - spin->ended;
    const int64_t weight = gap < HEAVIEST_NS ? (int64_t)gap : HEAVIEST_NS;
    spin->lead += gap > idle_ns ? -weight : weight > least_ns ? weight : least_ns;
    spin->lasted += tsi_net_gap(now - spin->began, tsi_net_tick(window));
    spin->began = spin->ended = now;
    return window != 0 && spin->lasted >= window && spin->lead > 0 && !spin->is_reported;
}

static bool is_draining(void) { return tsi_load(&tsi_the_pool.draining) && tsi_scheduler_is_running(); }

static bool may_hold_up_items(const tsi_body *body)
{
    while (body && !(body->kind == TSI_BODY_CHUNK && (body->has_several_items || tsi_loop_has_work(body->activity)))) {
        body = tsi_body_enclosing(body);
    }
    return body != NULL;
}

static bool keeps_work_out(const tsi_thread *thread)
{
    return thread->fiber ? tsi_others_are_ready(thread)
                         : !tsi_scheduler_settings.config.single_threaded && tsi_is_main_thread(thread) &&
                               tsi_mailbox_has_work(tsi_dedicated_mailbox(TS_AFFINITY_MAIN));
}

/* NULL where a spin does no harm. */
static const diagnosis *diagnose(const tsi_thread *thread, const tsi_body *body)
{
    if (!body->spin.was_unguarded) {
        return &under_guard;
    }
    if (thread->fiber && is_draining()) {
        return &at_the_end;
    }
    if (!body->spin.has_yielded && keeps_work_out(thread)) {
        return &without_yielding;
    }
    if (may_hold_up_items(body)) {
        return &in_chunk;
    }
    return thread->is_pumping && thread->fiber && !body->spin.has_slept ? &in_pump : NULL;
}

/* ---- Bodies ---- */

static TSI_THREAD_LOCAL tsi_polling own_pump;

TSI_NOINLINE void tsi_on_poll_begun(tsi_poll_kind kind)
{
    tsi_thread *thread = tsi_thread_self();
    if (kind == TSI_POLL_FOR_END && !(thread->fiber && is_draining())) {
        return;
    }
    const uint64_t entered = tsi_os_now();
    tsi_body *body = tsi_body_current(thread);
    const uint64_t now = tsi_os_now();
    const uint64_t brief = BRIEF_NS + BRIEF_LOOKUPS * (now - entered);
    /* The main thread's own work waits for as long as it only looks, whatever it does in between. */
    const bool looks_in_vain = kind == TSI_POLL_LOOK && !thread->fiber && keeps_work_out(thread);
    const uint64_t idle_ns = looks_in_vain ? UINT64_MAX : brief < IDLE_NS ? brief : IDLE_NS;
    /* A poll for the end outweighs a slow one of another kind in the same loop. */
    const bool spins = kind == TSI_POLL_FOR_END ? count_poll(&body->spin, now, UINT64_MAX, 2 * (int64_t)HEAVIEST_NS)
                       : kind == TSI_POLL_SLEEP ? count_poll(&body->spin, now, IDLE_NS, IDLE_NS)
                                                : count_poll(&body->spin, now, idle_ns, 0);
    body->spin.has_yielded |= kind == TSI_POLL_YIELD || kind == TSI_POLL_SLEEP;
    body->spin.was_unguarded |= !tsi_body_is_guarded(body);
    body->spin.has_slept |= kind == TSI_POLL_SLEEP;
    if (kind == TSI_POLL_YIELD) {
        own_pump.began = 0; /* the body's own report says more */
    }
    const diagnosis *found = spins ? diagnose(thread, body) : NULL;
    if (found) {
        warn(found, &body->spin);
    }
}

void tsi_on_poll_ended(void) { tsi_body_current(tsi_thread_self())->spin.ended = tsi_os_now(); }

void tsi_on_spinner_waits(tsi_body *body)
{
    if (!is_draining()) {
        body->spin.began = 0;
    }
}

/* ---- Threads ---- */

TSI_NOINLINE void tsi_on_pump_begun(void)
{
    own_pump.began = 0;
    tsi_body_current(tsi_thread_self())->spin.began = 0;
}

TSI_NOINLINE void tsi_on_pump_goes_on(unsigned jobs)
{
    if (count_poll(&own_pump, tsi_os_now(), (uint64_t)jobs * IDLE_NS, 0)) {
        warn(&endless_pump, &own_pump);
    }
}

void tsi_on_index_awaited(tsi_polling *spin)
{
    if (count_poll(spin, tsi_os_now(), UINT64_MAX, 0)) {
        warn(&no_index, spin);
    }
}

#endif
