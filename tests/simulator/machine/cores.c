/* Threads, and the cores that they run on.
 *
 * Each virtual thread is a coroutine with a clock of its own. The agenda holds the others that have a core or a time at
 * which to wake, by the time at which each is due. The running thread gives way to the first of them before it does
 * anything that they could see, so such events happen in the order of virtual time.
 *
 * A thread that wakes takes its last core if that is idle, and otherwise any idle one. With none it queues, until a
 * thread parks, yields or has used up its time slice. */
#include "machine/parts.h"

#include <stdlib.h>

enum {
    MOST_THREADS = 2048,
    STACK_SIZE = 1 << 20,
    YIELD_NS = 370,
    PARK_NS = 2000,
    WAKE_NOBODY_NS = 160,
    TIMER_SLACK_NS = 50000,
    SLICE_NS = 3000000,
    LONGEST_RUN_S = 60, /* of virtual time */
};

thread *running;
picoseconds horizon = NEVER;

static struct {
    tsi_context host;
    thread *threads[MOST_THREADS];
    size_t thread_count;
    thread *agenda[MOST_THREADS + 1]; /* a binary heap, from index 1 */
    size_t agenda_size;
    bool is_busy[MOST_CORES];
    thread *first_for_core, *last_for_core;
    uint64_t draws;
} machine;

picoseconds cores_jitter(picoseconds amount)
{
    uint64_t bits = ((uint64_t)settings.seed << 32) + ++machine.draws;
    for (int round = 0; round < 2; round++) {
        bits = (bits ^ bits >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return amount * (800 + (bits >> 32) % 401) / 1000;
}

/* ---- The agenda ---- */

static void put(thread *self, size_t place)
{
    machine.agenda[place] = self;
    self->in_agenda = place;
}

/* Adds the thread, or brings it forward. */
static void schedule(thread *self, picoseconds due)
{
    size_t place = self->in_agenda ? self->in_agenda : ++machine.agenda_size;
    self->due = due;
    for (; place > 1 && machine.agenda[place / 2]->due > due; place /= 2) {
        put(machine.agenda[place / 2], place);
    }
    put(self, place);
    horizon = machine.agenda[1]->due;
}

static thread *take_first(void)
{
    if (machine.agenda_size == 0) {
        fail("every thread is parked");
    }
    thread *first = machine.agenda[1];
    thread *last = machine.agenda[machine.agenda_size--];
    size_t place = 1;
    for (size_t child = 2; child <= machine.agenda_size; place = child, child *= 2) {
        child += child < machine.agenda_size && machine.agenda[child + 1]->due < machine.agenda[child]->due;
        if (machine.agenda[child]->due >= last->due) {
            break;
        }
        put(machine.agenda[child], place);
    }
    put(last, place);
    first->in_agenda = 0;
    horizon = machine.agenda_size ? machine.agenda[1]->due : NEVER;
    return first;
}

/* ---- Cores ---- */

static void seat(thread *self, unsigned core, picoseconds time)
{
    machine.is_busy[core] = true;
    self->core = core;
    self->has_core = true;
    self->slice_began = time;
}

/* False if the thread has had to queue. */
static bool find_core(thread *self)
{
    for (unsigned i = 0; i < settings.cores; i++) {
        const unsigned core = (self->core + i) % settings.cores;
        if (!machine.is_busy[core]) {
            seat(self, core, self->due);
            return true;
        }
    }
    self->next_for_core = NULL;
    *(machine.first_for_core ? &machine.last_for_core->next_for_core : &machine.first_for_core) = self;
    machine.last_for_core = self;
    return false;
}

static void leave_core(void)
{
    thread *heir = machine.first_for_core;
    running->has_core = false;
    machine.is_busy[running->core] = false;
    if (heir) {
        machine.first_for_core = heir->next_for_core;
        seat(heir, running->core, running->now);
        schedule(heir, running->now + (picoseconds)PARK_NS * NS);
    }
}

static void run_next(tsi_context *from)
{
    thread *next = take_first();
    for (next->parked_on = NULL; !next->has_core && !find_core(next); next->parked_on = NULL) {
        next = take_first();
    }
    if (next->due / NS / 1000000000 >= LONGEST_RUN_S) {
        fail("the run has not ended after %d simulated seconds", LONGEST_RUN_S);
    }
    next->now = next->due;
    running = next;
    if (from != &next->context) {
        tsi_context_switch(from, &next->context);
    }
}

void cores_switch(void)
{
    if (machine.first_for_core && running->now - running->slice_began > (picoseconds)SLICE_NS * NS) {
        leave_core();
    }
    schedule(running, running->now);
    run_next(&running->context);
}

void cores_yield(void)
{
    running->now += (picoseconds)YIELD_NS * NS;
    cores_keep_order(0);
    if (machine.first_for_core) {
        leave_core();
        cores_switch();
    }
}

/* ---- Parking ---- */

void cores_park(const void *word, picoseconds deadline)
{
    leave_core();
    running->parked_on = word;
    if (deadline != NEVER) {
        schedule(running, (deadline > running->now ? deadline : running->now) + (picoseconds)TIMER_SLACK_NS * NS);
    }
    run_next(&running->context);
}

void cores_unpark(const void *word, unsigned most)
{
    cores_keep_order(0);
    running->now += (picoseconds)WAKE_NOBODY_NS * NS;
    for (size_t i = 0; i < machine.thread_count && most > 0; i++) {
        thread *other = machine.threads[i];
        if (other->parked_on == word) {
            const picoseconds due = running->now + cores_jitter((picoseconds)settings.wake_ns * NS);
            other->parked_on = NULL;
            schedule(other, other->in_agenda && other->due < due ? other->due : due);
            hot_note(BEING_WOKEN, due - running->now);
            hot_note(WAKING_OTHERS, (picoseconds)settings.waker_ns * NS);
            running->now += (picoseconds)settings.waker_ns * NS;
            most--;
        }
    }
}

/* ---- Threads ---- */

static void thread_main(tsi_context *context)
{
    running->main(running->arg);
    if (running == machine.threads[0]) {
        tsi_context_switch(context, &machine.host);
    }
    running->has_ended = true;
    cores_unpark(running, 1);
    cores_park(NULL, NEVER);
}

thread *cores_start(void (*main)(void *arg), void *arg)
{
    thread *self = memory_carve(sizeof *self, _Alignof(thread));
    if (machine.thread_count == MOST_THREADS || tsi_context_create(&self->context, STACK_SIZE, thread_main) != 0) {
        fail("too many threads");
    }
    self->main = main;
    self->arg = arg;
    machine.threads[machine.thread_count++] = self;
    schedule(self, running ? running->now + cores_jitter((picoseconds)settings.wake_ns * NS) : 0);
    return self;
}

void cores_join(thread *other)
{
    for (cores_keep_order(0); !other->has_ended;) {
        cores_park(other, NEVER);
    }
}

void cores_run(void (*main)(void *arg), void *arg)
{
    tsi_context_adopt_thread(&machine.host);
    cores_start(main, arg);
    run_next(&machine.host);
}
