/* The operating system: the parts of platform/ that block, tell the time or hand out memory. These definitions come
 * first in the link, and the real platform layer supplies the rest. */
#include "base/lock.h"
#include "host.h"
#include "machine/parts.h"
#include "platform/exceptions.h"
#include "platform/thread_stack.h"

#include <limits.h>
#include <string.h>

enum { CLOCK_PS = 20000, ROUGH_CLOCK_PS = 8600, BOOTED_NS = 1000000000 };

/* ---- host.h ---- */

const bool host_is_simulated = true;

void host_run(void (*main)(void *arg), void *arg)
{
    cores_run(main, arg);
    running = NULL;
    if (settings.hot) {
        hot_report();
    }
}

uint64_t host_now(void) { return BOOTED_NS + running->now / NS; }

void host_spend(uint64_t ns)
{
    running->now += ns * NS;
    hot_note(WORKING, ns * NS);
}

void host_sleep(uint64_t ns)
{
    cores_keep_order(0);
    cores_park(NULL, running->now + ns * NS);
}

void host_measure(bool begins) { begins ? hot_begin() : hot_end(); }

/* ---- platform/ ---- */

uint64_t tsi_os_now(void)
{
    running->now += CLOCK_PS;
    return host_now();
}

uint64_t tsi_rough_now(void)
{
    running->now += ROUGH_CLOCK_PS;
    return host_now();
}

void tsi_os_park(tsi_atomic32 *word, unsigned expected, uint64_t deadline)
{
    cores_keep_order(0);
    if (word->value == expected && deadline > host_now()) {
        cores_park(word, deadline == TSI_FOREVER ? NEVER : (deadline - BOOTED_NS) * NS);
    }
}

void tsi_os_unpark_one(tsi_atomic32 *word) { cores_unpark(word, 1); }

void tsi_os_unpark_all(tsi_atomic32 *word) { cores_unpark(word, UINT_MAX); }

void tsi_os_yield(void) { cores_yield(); }

static void run_thread(void *arg) { ((tsi_os_thread *)arg)->main(arg); }

int tsi_os_thread_start(tsi_os_thread *thread, void (*main)(tsi_os_thread *thread), const char *name)
{
    (void)name;
    thread->main = main;
    thread->handle = (uintptr_t)cores_start(run_thread, thread);
    return 0;
}

void tsi_os_thread_join(tsi_os_thread *thread) { cores_join((struct thread *)thread->handle); }

int tsi_os_current_cpu(void) { return (int)running->core; }

unsigned tsi_os_cpu_count(void) { return settings.cores; }

bool tsi_os_thread_stack_has(const void *address, size_t below)
{
    const size_t height = (uintptr_t)address - (uintptr_t)running->context.stack_low;
    return height >= below && height < running->context.stack_size;
}

void *tsi_os_allocate(size_t size, size_t alignment) { return memory_carve(size, alignment); }

void tsi_os_deallocate(void *memory) { (void)memory; }

tsi_exceptions *tsi_os_exceptions(void) { return NULL; }

/* ---- What the linker and the compiler call ---- */

int *machine_errno(void) { return &running->error_number; }

void __real_tsi_lock_acquire_contended(tsi_lock *lock);

void __wrap_tsi_lock_acquire_contended(tsi_lock *lock)
{
    const picoseconds began = running->now;
    __real_tsi_lock_acquire_contended(lock);
    heat *spot = hot_lock((uintptr_t)lock);
    if (spot) {
        *spot = (heat){CALLER, spot->count + 1, spot->waited + running->now - began, 0};
    }
}

/* How -femulated-tls describes a thread-local. */
typedef struct thread_local_variable {
    size_t size, alignment;
    size_t index; /* from 1, once it has one */
    const void *initial;
} thread_local_variable;

void *__emutls_get_address(thread_local_variable *variable)
{
    static size_t count;
    if (!variable->index && (variable->index = ++count) > MOST_THREAD_LOCALS) {
        fail("too many thread-locals");
    }
    void **own = &running->locals[variable->index - 1];
    if (!*own) {
        *own = memory_carve((variable->size + TSI_CACHE_LINE - 1) / TSI_CACHE_LINE * TSI_CACHE_LINE, TSI_CACHE_LINE);
        if (variable->initial) {
            memcpy(*own, variable->initial, variable->size);
        }
    }
    return *own;
}
