/* A conservative collector stops threads anywhere, and scans each from its stack pointer to the base that it has for
 * it. Whenever no thread holds the collector's lock for ts:
 *
 * - the base that the collector has for a thread is that of the stack which the thread is on;
 * - every other stack with anything of the user's on it is in `left`, and its registers are within its range.
 *
 * A switch breaks both, so all of it is under that lock. The stack that is left takes the lock and enters itself in the
 * list. The stack that arrives takes itself out, sets the base and unlocks. The entry is a local of the switch.
 *
 * The collector's lock may be shared, so `left.lock` orders the changes to the list. It is taken only under the
 * collector's, which means that no thread is ever stopped with it, and that ts_scan_stacks needs no lock. The collector
 * thus waits for nothing of ts's, so its lock may be taken under any other.
 *
 * Two other stretches are under the collector's lock, and change nothing:
 *
 * - The harness's visit to a suspended stack, there and back. The visitor may be a thread that the collector does not
 *   know.
 * - Starting a thread, for which the starter blocks its signals. It may then want a lock of the C library's. If the
 *   holder of that had been stopped, the collector would wait for ever for the starter to stop too. */
#include "fiber/collector.h"

#include "base/lock.h"
#include "platform/masking.h"

typedef struct departure {
    tsi_stack *from;
    tsi_stack *to;
    void *low;
    void *base;
    tsi_node among_left;
} departure;

struct tsi_collector tsi_the_collector;
TSI_FORGET_AT_FORK(tsi_the_collector);

static struct {
    tsi_lock lock;
    tsi_list departures;
} left;
TSI_FORGET_AT_FORK(left);

/* Keeps the hooks from changing under the starter of a relay, which needs no scheduler. */
static tsi_lock starting;
TSI_FORGET_AT_FORK(starting);

static void lock_collector(void) { tsi_the_collector.hooks->lock(tsi_the_collector.hooks->user); }

static void unlock_collector(void) { tsi_the_collector.hooks->unlock(tsi_the_collector.hooks->user); }

static void on_masking(bool begins)
{
    if (begins) {
        tsi_lock_acquire(&starting);
        if (tsi_has_collector()) {
            lock_collector();
        }
    } else {
        if (tsi_has_collector()) {
            unlock_collector();
        }
        tsi_lock_release(&starting);
    }
}

void tsi_collector_set(const ts_collector *hooks)
{
    tsi_lock_acquire(&starting);
    tsi_the_collector.hooks = hooks;
    tsi_lock_release(&starting);
    if (hooks) {
        tsi_os_watch_masking(on_masking);
    }
}

/* Of the running stack. Only the collector knows that of a thread's own, or of a coroutine of the user's. */
static void *base_of(const tsi_stack *stack)
{
    const bool is_ours = stack->main && tsi_stack_left(stack) <= stack->context.stack_size;
    return is_ours ? stack->context.stack_low + stack->context.stack_size
                   : tsi_the_collector.hooks->get_base(tsi_the_collector.hooks->user);
}

static void arrive(void *base)
{
    tsi_the_collector.hooks->set_base(base, tsi_the_collector.hooks->user);
    unlock_collector();
}

void tsi_collector_enter(const tsi_stack *stack) { arrive(base_of(stack)); }

/* The range ends where this frame begins, just below the registers. */
static TSI_NOINLINE void leave_listed(void *arg)
{
    departure *self = arg;
    self->low = (void *)(uintptr_t)TSI_STACK_POINTER();
    tsi_lock_acquire(&left.lock);
    tsi_list_append(&left.departures, &self->among_left);
    tsi_lock_release(&left.lock);
    tsi_stack_switch_unannounced(self->from, self->to);
    tsi_lock_acquire(&left.lock);
    tsi_list_remove(&left.departures, &self->among_left);
    tsi_lock_release(&left.lock);
}

static bool is_visit(const tsi_stack *to)
{
    bool is_visited = false;
    (void)to;
    TSI_WATCH_HOOK(is_visited = to->visit != NULL);
    return is_visited;
}

void tsi_collector_switch(tsi_stack *from, tsi_stack *to, bool has_roots)
{
    if (is_visit(to)) {
        lock_collector();
        tsi_stack_switch_unannounced(from, to);
        unlock_collector();
        return;
    }
    departure self = {.from = from, .to = to, .base = base_of(from)};
    lock_collector();
    if (has_roots) {
        tsi_call_with_registers_on_stack(leave_listed, &self);
    } else {
        tsi_stack_switch_unannounced(from, to);
    }
    arrive(self.base);
}

void ts_scan_stacks(ts_scan_fn fn, void *arg)
{
    TSI_LIST_EACH(node, &left.departures) {
        const departure *each = TSI_CONTAINER(node, departure, among_left);
        fn(each->low, each->base, arg);
    }
}
