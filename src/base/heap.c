/* Blocks move between a cache and its heap's depot a batch at a time, so a thread that only frees
 * hands its surplus to one that only allocates. New blocks are cut from slabs, which go back to the
 * allocator when the heap ends. One slab fills every cache with some to spare, so warming up does not
 * depend on which worker happens to run what.
 *
 * A cache belongs to whoever holds its seat. Everything else, and every call of the user's
 * allocator, is under `lock`, which is static because a heap may be gone when a thread arrives. */
#include "base/heap.h"

#include "base/error.h"
#include "base/lock.h"

enum { SLAB_BYTES = 65536 };

/* Precedes the header of unpooled memory. */
typedef struct allocation {
    void *start;
    size_t size;
    TSI_HARNESS_FIELD(tsi_node among_unpooled)
} allocation;

typedef struct slab {
    size_t size;
    struct slab *next;
    TSI_HARNESS_FIELD(size_t size_class)
} slab;

typedef struct depot {
    tsi_free_block *chains; /* each at most a batch long */
    char *uncut;            /* what is left of the latest slab */
    size_t uncut_count;
} depot;

struct tsi_heap {
    ts_allocator allocator;
    unsigned cache_count;
    size_t outstanding; /* blocks outside the depots, unpooled allocations, and one while open */
    slab *slabs;
    depot depots[TSI_BLOCK_CLASSES];
    TSI_HARNESS_FIELD(tsi_node among_heaps)
};

_Static_assert(sizeof(tsi_header) == TSI_BLOCK_HEADER, "ts needs a 64-bit target");

static tsi_lock lock;
static tsi_heap *open_heap;
static ptrdiff_t from_c_heap; /* allocations that have not been freed */
TSI_FORGET_AT_FORK(lock);
TSI_FORGET_AT_FORK(open_heap);
TSI_FORGET_AT_FORK(from_c_heap);

#if TS_SAFETY_CHECKS
static TSI_THREAD_LOCAL bool holds_lock;

static TSI_NOINLINE void note_lock(bool holds)
{
    if (holds && holds_lock) {
        tsi_fatal(
            "the scheduler's allocator has called ts, which would wait for that allocator for ever\n"
            "  fix: call no ts function from it. ts makes one call at a time; against other callers, use a mutex");
    }
    holds_lock = holds;
    TSI_AUDIT(exempt(holds));
}
#endif

static void lock_heaps(void)
{
    TSI_HOOK(note_lock(true));
    tsi_lock_acquire(&lock);
}

static void unlock_heaps(void)
{
    tsi_lock_release(&lock);
    TSI_HOOK(note_lock(false));
}

#if TS_SAFETY_CHECKS
static tsi_list heaps;
static tsi_list unpooled;
TSI_FORGET_AT_FORK(heaps);
TSI_FORGET_AT_FORK(unpooled);
#endif

static allocation *allocation_of(void *memory) { return (allocation *)(void *)tsi_header_of(memory) - 1; }

/* ---- The heap; `lock` is held ---- */

static void *allocate_from_c_heap(size_t size, size_t alignment, void *user)
{
    (void)user;
    void *memory = tsi_os_allocate(size, alignment);
    from_c_heap += memory != NULL;
    return memory;
}

static void deallocate_to_c_heap(void *memory, size_t size, void *user)
{
    (void)size;
    (void)user;
    tsi_os_deallocate(memory);
    from_c_heap--;
}

static const ts_allocator c_heap = {.allocate = allocate_from_c_heap, .deallocate = deallocate_to_c_heap};

static const ts_allocator *allocator_of(const tsi_heap *heap) { return heap ? &heap->allocator : &c_heap; }

static void settle_account(tsi_heap *heap, size_t returned)
{
    heap->outstanding -= returned;
    if (heap->outstanding > 0) {
        return;
    }
    TSI_HOOK(tsi_list_remove(&heaps, &heap->among_heaps));
    const ts_allocator allocator = heap->allocator;
    while (heap->slabs) {
        slab *spent = heap->slabs;
        heap->slabs = spent->next;
        ASAN_UNPOISON_MEMORY_REGION(spent, spent->size);
        TSI_AUDIT(forget(spent, spent->size));
        allocator.deallocate(spent, spent->size, allocator.user);
    }
    allocator.deallocate(heap, sizeof *heap, allocator.user);
}

static bool add_slab(tsi_heap *heap, size_t size_class)
{
    const size_t block_size = tsi_class_size(size_class);
    const size_t to_fill_caches = ((size_t)heap->cache_count + 2) * 2 * tsi_batch_of(size_class);
    const size_t count = to_fill_caches > SLAB_BYTES / block_size ? to_fill_caches : SLAB_BYTES / block_size;
    const size_t size = TSI_CACHE_LINE + count * block_size;
    slab *fresh = heap->allocator.allocate(size, TSI_CACHE_LINE, heap->allocator.user);
    if (!fresh) {
        return false;
    }
    *fresh = (slab){.size = size, .next = heap->slabs};
    TSI_HOOK(fresh->size_class = size_class);
    heap->slabs = fresh;
    heap->depots[size_class].uncut = (char *)fresh + TSI_CACHE_LINE;
    heap->depots[size_class].uncut_count = count;
    return true;
}

/* Removes a chain from the depot; NULL if there is no memory. */
static tsi_free_block *take_chain(tsi_heap *heap, size_t size_class)
{
    depot *source = &heap->depots[size_class];
    tsi_free_block *chain = source->chains;
    if (chain) {
        source->chains = chain->next_chain;
        return chain;
    }
    if (source->uncut_count == 0 && !add_slab(heap, size_class)) {
        return NULL;
    }
    const size_t count =
        tsi_batch_of(size_class) < source->uncut_count ? tsi_batch_of(size_class) : source->uncut_count;
    for (size_t i = count; i-- > 0;) {
        tsi_header *fresh = (tsi_header *)(void *)(source->uncut + i * tsi_class_size(size_class));
        *fresh = (tsi_header){.heap = heap, .size_class = (uint16_t)size_class};
        chain = tsi_chain_onto(chain, fresh + 1, size_class);
    }
    source->uncut += count * tsi_class_size(size_class);
    source->uncut_count -= count;
    return chain;
}

static void put_chain(tsi_heap *heap, size_t size_class, tsi_free_block *chain)
{
    if (chain) {
        chain->next_chain = heap->depots[size_class].chains;
        heap->depots[size_class].chains = chain;
    }
}

static void return_chain(tsi_heap *heap, size_t size_class, tsi_free_block *chain)
{
    if (chain) {
        put_chain(heap, size_class, chain);
        settle_account(heap, chain->count);
    }
}

/* ---- Opening and closing ---- */

bool tsi_heap_open(const ts_allocator *allocator, unsigned cache_count)
{
    const ts_allocator *source = allocator ? allocator : &c_heap;
    lock_heaps();
    tsi_heap *heap = source->allocate(sizeof *heap, TSI_CACHE_LINE, source->user);
    if (heap) {
        *heap = (tsi_heap){.allocator = *source, .cache_count = cache_count, .outstanding = 1};
        open_heap = heap;
        TSI_HOOK(tsi_list_append(&heaps, &heap->among_heaps));
    }
    unlock_heaps();
    return heap != NULL;
}

void tsi_heap_close(void)
{
    lock_heaps();
    settle_account(open_heap, 1);
    open_heap = NULL;
    unlock_heaps();
}

bool tsi_c_heap_is_in_use(void)
{
    lock_heaps();
    const bool is_in_use = from_c_heap > 0;
    unlock_heaps();
    return is_in_use;
}

void tsi_cache_init(tsi_cache *cache) { *cache = (tsi_cache){.heap = open_heap}; }

void tsi_cache_flush(tsi_cache *cache)
{
    lock_heaps();
    for (size_t size_class = 0; size_class < TSI_BLOCK_CLASSES; size_class++) {
        return_chain(cache->heap, size_class, cache->bins[size_class].current);
        return_chain(cache->heap, size_class, cache->bins[size_class].spare);
    }
    unlock_heaps();
    *cache = (tsi_cache){0};
}

/* ---- Allocating ---- */

void *tsi_allocate(size_t size, size_t alignment)
{
    if (size > PTRDIFF_MAX / 2 || alignment > PTRDIFF_MAX / 2) {
        return NULL;
    }
    alignment = alignment > TSI_MAX_ALIGN ? alignment : TSI_MAX_ALIGN;
    const size_t prefix = tsi_align_up(sizeof(allocation) + sizeof(tsi_header), alignment);
    const size_t total = tsi_align_up(prefix + size, alignment);

    lock_heaps();
    tsi_heap *heap = open_heap;
    char *start = allocator_of(heap)->allocate(total, alignment, allocator_of(heap)->user);
    if (start && heap) {
        heap->outstanding++;
    }
    void *memory = start ? start + prefix : NULL;
    if (memory) {
        TSI_AUDIT(forget(memory, size));
        *tsi_header_of(memory) = (tsi_header){.heap = heap, .size_class = TSI_UNPOOLED};
        *allocation_of(memory) = (allocation){.start = start, .size = total};
        TSI_HOOK(tsi_list_append(&unpooled, &allocation_of(memory)->among_unpooled));
    }
    unlock_heaps();
    return memory;
}

void *tsi_block_allocate_uncached(size_t size, size_t size_class)
{
    lock_heaps();
    tsi_heap *heap = open_heap;
    const bool pooled = heap && size_class != TSI_UNPOOLED;
    tsi_free_block *block = pooled ? take_chain(heap, size_class) : NULL;
    if (block) {
        put_chain(heap, size_class, block->next);
        heap->outstanding++;
        TSI_HOOK(tsi_header_of(block)->tag.kind = 0);
        ASAN_UNPOISON_MEMORY_REGION(block, size);
        TSI_AUDIT(forget(block, size));
    }
    unlock_heaps();
    return pooled ? block : tsi_allocate(size, TSI_MAX_ALIGN);
}

tsi_free_block *tsi_cache_refill(tsi_cache *cache, size_t size_class)
{
    tsi_free_block *chain = cache->bins[size_class].spare;
    if (chain) {
        cache->bins[size_class].spare = NULL;
        return chain;
    }
    lock_heaps();
    chain = take_chain(cache->heap, size_class);
    cache->heap->outstanding += chain ? chain->count : 0;
    unlock_heaps();
    return chain;
}

/* ---- Freeing ---- */

void tsi_free_uncached(void *memory)
{
    tsi_heap *heap = tsi_header_of(memory)->heap;
    const size_t size_class = tsi_header_of(memory)->size_class;
    lock_heaps();
    if (size_class == TSI_UNPOOLED) {
        const allocation whole = *allocation_of(memory);
        TSI_HOOK(tsi_header_of(memory)->tag.kind = 0);
        TSI_HOOK(tsi_list_remove(&unpooled, &allocation_of(memory)->among_unpooled));
        TSI_AUDIT(forget(whole.start, whole.size));
        allocator_of(heap)->deallocate(whole.start, whole.size, allocator_of(heap)->user);
    } else {
        tsi_free_block *chain = heap->depots[size_class].chains;
        chain = chain && chain->count < tsi_batch_of(size_class) ? take_chain(heap, size_class) : NULL;
        put_chain(heap, size_class, tsi_chain_onto(chain, memory, size_class));
    }
    if (heap) {
        settle_account(heap, 1);
    }
    unlock_heaps();
}

void tsi_cache_set_aside(tsi_cache *cache, size_t size_class)
{
    struct tsi_bin *bin = &cache->bins[size_class];
    if (bin->spare) {
        lock_heaps();
        return_chain(cache->heap, size_class, bin->spare);
        unlock_heaps();
    }
    bin->spare = bin->current;
    bin->current = NULL;
}

/* ---- For the harness ---- */

#if TS_SAFETY_CHECKS

_Static_assert(offsetof(tsi_header, tag) + sizeof(tsi_tag) == sizeof(tsi_header), "a tag lies just before its memory");

size_t tsi_block_size(const void *memory)
{
    const size_t size_class = ((const tsi_header *)memory)[-1].size_class;
    return size_class < TSI_UNPOOLED ? tsi_class_size(size_class) - sizeof(tsi_header) : 0;
}

static void walk_slab(const tsi_heap *heap, const slab *each, tsi_heap_walker *walker)
{
    const char *end = (const char *)each + each->size;
    const char *uncut = heap->depots[each->size_class].uncut;
    for (const char *block = (const char *)each + TSI_CACHE_LINE; block != end && block != uncut;
         block += tsi_class_size(each->size_class)) {
        walker->visit(walker, block + sizeof(tsi_header));
    }
}

void tsi_heap_walk(tsi_heap_walker *walker)
{
    lock_heaps();
    TSI_LIST_EACH(node, &heaps) {
        const tsi_heap *heap = TSI_CONTAINER(node, tsi_heap, among_heaps);
        for (const slab *each = heap->slabs; each; each = each->next) {
            walk_slab(heap, each, walker);
        }
    }
    TSI_LIST_EACH(node, &unpooled) {
        walker->visit(walker, (const char *)(TSI_CONTAINER(node, allocation, among_unpooled) + 1) + sizeof(tsi_header));
    }
    unlock_heaps();
}

#endif
