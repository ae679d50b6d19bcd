/* The stacks of the POSIX back ends, which add only tsi_context_switch.
 *
 * A context whose `saved` is NULL has never run, and the switch to it starts it. `tag` is the stack's
 * number in Valgrind.
 *
 * A guard is made in one of two ways. As a mapping of its own it costs nothing for its size, but Linux allows a
 * process only enough mappings for about 32,000 stacks. As markers in the page tables (Linux 6.13) it needs no
 * mapping, but a wide one takes 16 KiB of tables. So the first guards are mappings, and the rest are markers.
 *
 * The two counts order nothing. Threads that race can each pass a budget by one stack, which does no harm. */
#include "platform/context.h"

#include "platform/atomic.h"
#include "platform/compiler.h"
#include "platform/guard_budget.h"

#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef TSI_HAVE_VALGRIND
#include <valgrind/valgrind.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_STACK_REGISTER(low, high) 0
#define VALGRIND_STACK_DEREGISTER(id) ((void)0)
#endif

#ifndef MAP_NORESERVE
#define MAP_NORESERVE 0
#endif
#ifndef MAP_STACK
#define MAP_STACK 0
#endif

enum { READ_WRITE = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static tsi_atomic wide_guards;
static tsi_atomic mapped_guards;

static size_t round_to_pages(size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (size + page - 1) / page * page;
}

#ifdef __linux__

/* MADV_POPULATE_READ and MADV_GUARD_INSTALL, which older headers lack. */
enum { ADVICE_POPULATE_READ = 22, ADVICE_GUARD_INSTALL = 102 };

enum { MARKERS_UNTRIED, MARKERS_WORK, MARKERS_DO_NOT_WORK };

static tsi_atomic markers;

/* Emulators accept the advice and ignore it, so the first guard is put to the test. Threads that race to do that get
 * the same answer. */
static bool mark_guard(char *guard, size_t size)
{
    const bool accepted = madvise(guard, size, ADVICE_GUARD_INSTALL) == 0;
    if (tsi_load(&markers) == MARKERS_WORK) {
        return accepted;
    }
    const bool faults = accepted && madvise(guard, size, ADVICE_POPULATE_READ) != 0 && errno == EFAULT;
    tsi_store(&markers, faults ? MARKERS_WORK : MARKERS_DO_NOT_WORK);
    return faults;
}

/* NULL if markers cannot be had. */
static char *map_with_markers(size_t guard_size, size_t usable)
{
    if (tsi_load(&markers) == MARKERS_DO_NOT_WORK || RUNNING_ON_VALGRIND) {
        return NULL;
    }
    char *mapping = mmap(NULL, guard_size + usable, READ_WRITE, PRIVATE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED) {
        return NULL;
    }
    if (!mark_guard(mapping, guard_size)) {
        munmap(mapping, guard_size + usable);
        return NULL;
    }
    return mapping;
}

enum { RESERVATION = PRIVATE | MAP_STACK };

static bool make_usable(char *low, size_t size) { return mprotect(low, size, READ_WRITE) == 0; }

#else

static char *map_with_markers(size_t guard_size, size_t usable)
{
    (void)guard_size, (void)usable;
    return NULL;
}

/* The BSDs take MAP_STACK only for memory that is writable. */
enum { RESERVATION = PRIVATE };

static bool make_usable(char *low, size_t size)
{
    return mmap(low, size, READ_WRITE, PRIVATE | MAP_STACK | MAP_FIXED, -1, 0) != MAP_FAILED;
}

#endif

/* The guard is never writable, so no limit on memory counts it. NULL, with errno set, if the system refuses. */
static char *map_in_two(size_t guard_size, size_t usable)
{
    char *mapping = mmap(NULL, guard_size + usable, PROT_NONE, RESERVATION, -1, 0);
    if (mapping == MAP_FAILED) {
        return NULL;
    }
    if (!make_usable(mapping + guard_size, usable)) {
        const int error = errno;
        munmap(mapping, guard_size + usable);
        errno = error;
        return NULL;
    }
    return mapping;
}

static bool map_stack(tsi_context *context, unsigned guard_size, bool prefers_markers)
{
    char *marked = prefers_markers ? map_with_markers(guard_size, context->stack_size) : NULL;
    char *mapping = marked ? marked : map_in_two(guard_size, context->stack_size);
    if (mapping) {
        context->stack_low = mapping + guard_size;
        context->guard_size = guard_size;
        context->has_guard_markers = marked != NULL;
    }
    return mapping != NULL;
}

static void count_guard(const tsi_context *context, ptrdiff_t change)
{
    tsi_add(&wide_guards, context->guard_size == TSI_WIDE_GUARD_SIZE ? (size_t)change : 0);
    tsi_add(&mapped_guards, context->has_guard_markers ? 0 : (size_t)change);
}

int tsi_context_create(tsi_context *context, size_t stack_size, tsi_context_fn entry)
{
    if (stack_size > SIZE_MAX / 2) {
        return ENOMEM;
    }
    *context = (tsi_context){.entry = entry, .stack_size = round_to_pages(stack_size)};
    const tsi_guard_budget budget = tsi_guard_budget_now();
    const bool is_wide = tsi_load(&wide_guards) < budget.wide &&
                         map_stack(context, TSI_WIDE_GUARD_SIZE, tsi_load(&mapped_guards) >= budget.mapped);
    if (!is_wide && !map_stack(context, TSI_NARROW_GUARD_SIZE, true)) {
        return errno;
    }
    count_guard(context, 1);
    context->tag = VALGRIND_STACK_REGISTER(context->stack_low, context->stack_low + context->stack_size - 1);
    return 0;
}

void tsi_context_destroy(tsi_context *context)
{
    VALGRIND_STACK_DEREGISTER(context->tag);
    munmap(context->stack_low - context->guard_size, context->guard_size + context->stack_size);
    count_guard(context, -1);
}

bool tsi_context_adopt_thread(tsi_context *context)
{
    *context = (tsi_context){0};
    return true;
}

void tsi_context_release_thread(tsi_context *context) { (void)context; }

TSI_NOINLINE void tsi_call_with_registers_on_stack(void (*fn)(void *arg), void *arg)
{
    __builtin_unwind_init();
    fn(arg);
    TSI_LAUNDER(arg); /* A tail call would give up the frame. */
}
