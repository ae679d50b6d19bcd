/* The C library's allocator and mappings, as the whole process sees them. Any library may free what audited code has
 * touched, so these take the place of the real ones everywhere. They are weak, so a program may still have its own. */
#include "audit/blocks.h"
#include "audit/entry.h"
#include "audit/order.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved names. */

static struct {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *memory, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size); /* musl's posix_memalign would call ours */
    void (*free)(void *memory);
} real;

/* The first call comes before there is a second thread. False for one that the search itself makes, and can do
 * without. */
static bool find_real(void)
{
    static bool is_searching;
    if (TSI_UNLIKELY(!real.free) && !is_searching) {
        is_searching = true;
        TSI_FIND_HIDDEN(real.malloc, "malloc");
        TSI_FIND_HIDDEN(real.calloc, "calloc");
        TSI_FIND_HIDDEN(real.realloc, "realloc");
        TSI_FIND_HIDDEN(real.aligned_alloc, "aligned_alloc");
        TSI_FIND_HIDDEN(real.free, "free");
    }
    return real.free != NULL;
}

static bool enter(void) { return tsi_engine && tsi_enter(); }

/* After a real call, which may have set errno. */
static void *leave_with(bool has_entered, void *memory, size_t size, tsi_code code)
{
    if (has_entered) {
        tsi_inside.error_number = errno;
        if (memory) {
            tsi_block_add(memory, size, code);
        }
        tsi_leave();
    }
    return memory;
}

static void *allocate(size_t size, size_t room, tsi_code code)
{
    const bool has_entered = enter();
    return leave_with(has_entered, find_real() ? real.malloc(room) : NULL, size, code);
}

static void *allocate_aligned(size_t alignment, size_t size, tsi_code code)
{
    const bool has_entered = enter();
    return leave_with(has_entered, find_real() ? real.aligned_alloc(alignment, size) : NULL, size, code);
}

static void release(void *memory, tsi_code code)
{
    if (!memory || !find_real()) {
        return;
    }
    if (enter()) {
        tsi_block_free(memory, malloc_usable_size(memory), code, real.free);
        tsi_leave();
    } else {
        real.free(memory);
    }
}

TSI_WEAK_ENTRY(void *, malloc, size_t size) { return allocate(size, size, TSI_CALLER); }

TSI_WEAK_ENTRY(void, free, void *memory) { release(memory, TSI_CALLER); }

TSI_WEAK_ENTRY(void *, calloc, size_t count, size_t size)
{
    const bool has_entered = enter();
    return leave_with(has_entered, find_real() ? real.calloc(count, size) : NULL, count * size, TSI_CALLER);
}

/* A block that grows always moves, so that a pointer into the old one is found out. The new one has room to spare,
 * which keeps many small steps linear. */
TSI_WEAK_ENTRY(void *, realloc, void *memory, size_t size)
{
    enum { SMALL = 4096 };
    if (!memory || !tsi_engine || tsi_inside.is) {
        return memory ? real.realloc(memory, size) : allocate(size, size, TSI_CALLER);
    }
    const size_t room = malloc_usable_size(memory);
    if (size > SMALL && size <= room && size >= room / 2) {
        TSI_INSIDE(tsi_block_resize(memory, room, size, TSI_CALLER));
        return memory;
    }
    void *moved =
        size > 0 ? allocate(size, size > SMALL && size < SIZE_MAX / 2 ? size + size / 8 : size, TSI_CALLER) : NULL;
    if (moved) {
        memcpy(moved, memory, size < room ? size : room);
    }
    if (moved || size == 0) {
        release(memory, TSI_CALLER);
    }
    return moved;
}

TSI_WEAK_ENTRY(int, posix_memalign, void **memory, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0) {
        return EINVAL;
    }
    const int saved = errno;
    void *made = allocate_aligned(alignment, size, TSI_CALLER);
    *memory = made ? made : *memory;
    errno = saved;
    return made ? 0 : ENOMEM;
}

TSI_WEAK_ENTRY(void *, aligned_alloc, size_t alignment, size_t size)
{
    return allocate_aligned(alignment, size, TSI_CALLER);
}

TSI_WEAK_ENTRY(void *, memalign, size_t alignment, size_t size)
{
    return allocate_aligned(alignment, size, TSI_CALLER);
}

/* The history ends first, since another thread may be given the addresses at once. */
TSI_WEAK_ENTRY(int, munmap, void *memory, size_t size)
{
    tsi_forget(memory, size);
    return (int)syscall(SYS_munmap, memory, size);
}

TSI_WEAK_ENTRY(void *, mremap, void *memory, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);
    tsi_forget(memory, old_size);
    return (void *)syscall(SYS_mremap, memory, old_size, size, flags, target);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
