/* The stacks of the POSIX back ends, which add only tsi_context_switch.
 *
 * A context whose `saved` is NULL has never run, and the switch to it starts it. `tag` is the stack's
 * number in Valgrind. */
#include "platform/context.h"

#include "platform/atomic.h"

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

/* More than a page, so that a large frame does not step over it. It costs only address space. */
enum { LEAST_GUARD_SIZE = 64 * 1024 };

static size_t round_to_pages(size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (size + page - 1) / page * page;
}

#ifdef __linux__

/* MADV_POPULATE_READ and MADV_GUARD_INSTALL, which older headers lack. */
enum { ADVICE_POPULATE_READ = 22, ADVICE_GUARD_INSTALL = 102 };

enum { MARKERS_UNTRIED, MARKERS_WORK, MARKERS_DO_NOT_WORK };

/* Guard markers (Linux 6.13) leave the mapping whole, where mprotect splits it and so reaches
 * vm.max_map_count at about 32,000 stacks. Emulators accept the advice and ignore it, so the first
 * guard is put to the test. Threads that race to do that get the same answer. */
static bool mark_guard(char *guard, size_t size)
{
    static tsi_atomic markers;
    const size_t known = tsi_load(&markers);
    if (known == MARKERS_DO_NOT_WORK || RUNNING_ON_VALGRIND) {
        return false;
    }
    const bool accepted = madvise(guard, size, ADVICE_GUARD_INSTALL) == 0;
    if (known == MARKERS_WORK) {
        return accepted;
    }
    const bool faults = accepted && madvise(guard, size, ADVICE_POPULATE_READ) != 0 && errno == EFAULT;
    tsi_store(&markers, faults ? MARKERS_WORK : MARKERS_DO_NOT_WORK);
    return faults;
}

#endif

static bool install_guard(char *guard, size_t size)
{
#ifdef __linux__
    if (mark_guard(guard, size)) {
        return true;
    }
#endif
    return mprotect(guard, size, PROT_NONE) == 0;
}

int tsi_context_create(tsi_context *context, size_t stack_size, tsi_context_fn entry)
{
    if (stack_size > SIZE_MAX / 2) {
        return ENOMEM;
    }
    const size_t guard_size = round_to_pages(LEAST_GUARD_SIZE);
    const size_t usable = round_to_pages(stack_size);
    char *mapping = mmap(NULL, guard_size + usable, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED) {
        return errno;
    }
    if (!install_guard(mapping, guard_size)) {
        const int error = errno;
        munmap(mapping, guard_size + usable);
        return error;
    }
    *context = (tsi_context){.entry = entry, .stack_low = mapping + guard_size, .stack_size = usable};
    context->tag = VALGRIND_STACK_REGISTER(context->stack_low, context->stack_low + usable - 1);
    return 0;
}

void tsi_context_destroy(tsi_context *context)
{
    const size_t guard_size = round_to_pages(LEAST_GUARD_SIZE);
    VALGRIND_STACK_DEREGISTER(context->tag);
    munmap(context->stack_low - guard_size, guard_size + context->stack_size);
}

bool tsi_context_adopt_thread(tsi_context *context)
{
    *context = (tsi_context){0};
    return true;
}

void tsi_context_release_thread(tsi_context *context) { (void)context; }
