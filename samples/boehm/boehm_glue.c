#include "boehm_glue.h"

#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_mark.h>
#include <stdio.h>
#include <stdlib.h>

static void require(bool holds, const char *otherwise)
{
    if (!holds) {
        (void)fprintf(stderr, "boehm_glue: %s\n", otherwise);
        abort();
    }
}

/* ---- Threads that run bodies. The timer and relay threads hold no pointer of yours, and are never stopped ---- */

static void register_thread(int worker, void *user)
{
    (void)worker, (void)user;
    struct GC_stack_base base;
    require(GC_get_stack_base(&base) == GC_SUCCESS && GC_register_my_thread(&base) == GC_SUCCESS,
            "a thread could not be registered");
}

static void unregister_thread(int worker, void *user)
{
    (void)worker, (void)user;
    GC_unregister_my_thread();
}

/* ---- Switches. Boehm holds its allocation lock for as long as the world is stopped ---- */

static void lock(void *user)
{
    (void)user;
    GC_alloc_lock();
}

static void unlock(void *user)
{
    (void)user;
    GC_alloc_unlock();
}

static void *get_base(void *user)
{
    (void)user;
    require(GC_thread_is_registered(), "a thread that the collector does not know is about to run a task");
    struct GC_stack_base base;
    GC_get_my_stackbottom(&base);
    return base.mem_base;
}

static void set_base(void *base, void *user)
{
    (void)user;
    GC_set_stackbottom(NULL, &(struct GC_stack_base){.mem_base = base});
}

/* ---- ts's heap ----
 *
 * It comes from malloc, and is kept in a list. GC_MALLOC_UNCOLLECTABLE would be shorter, but may collect and run
 * finalizers: under a lock of ts's, and on a thread that the collector does not know. */

/* Lies just before the memory. The list is a ring, under the collector's lock. */
typedef struct Block {
    struct Block *previous;
    struct Block *next;
    void *start;
    size_t size;
} Block;

static Block blocks = {.previous = &blocks, .next = &blocks};

static void *allocate(size_t size, size_t alignment, void *user)
{
    (void)user;
    char *start = calloc(1, sizeof(Block) + alignment + size);
    if (!start) {
        return NULL;
    }
    char *memory = start + sizeof(Block);
    memory += -(uintptr_t)memory % alignment;
    Block *block = (Block *)(void *)memory - 1;
    GC_alloc_lock();
    *block = (Block){.previous = &blocks, .next = blocks.next, .start = start, .size = size};
    block->next->previous = block;
    blocks.next = block;
    GC_alloc_unlock();
    return memory;
}

static void deallocate(void *memory, size_t size, void *user)
{
    (void)size, (void)user;
    const Block *block = (Block *)memory - 1;
    GC_alloc_lock();
    block->previous->next = block->next;
    block->next->previous = block->previous;
    GC_alloc_unlock();
    free(block->start);
}

/* ---- Roots ---- */

static GC_push_other_roots_proc push_thread_stacks;

/* GC_push_all would only note the range, in a table that thousands of stacks could overflow. */
static void push_range(void *low, void *high, void *arg)
{
    (void)arg;
    GC_push_all_eager(low, high);
}

static void GC_CALLBACK push_roots(void)
{
    ts_scan_stacks(push_range, NULL);
    for (Block *block = blocks.next; block != &blocks; block = block->next) {
        push_range(block + 1, (char *)(block + 1) + block->size, NULL);
    }
    if (push_thread_stacks) {
        push_thread_stacks();
    }
}

void boehm_configure(ts_scheduler_config *config)
{
    static const ts_collector collector = {.lock = lock, .unlock = unlock, .get_base = get_base, .set_base = set_base};
    static const ts_allocator allocator = {.allocate = allocate, .deallocate = deallocate};
    static bool is_installed;
    if (!is_installed) {
        is_installed = true;
        GC_allow_register_threads(); /* Until then, the lock does nothing. */
        GC_alloc_lock();
        push_thread_stacks = GC_get_push_other_roots();
        GC_set_push_other_roots(push_roots);
        GC_alloc_unlock();
    }
    config->collector = &collector;
    config->allocator = &allocator;
    config->on_thread_start = register_thread;
    config->on_thread_stop = unregister_thread;
}
