/* A page belongs to one list at a time: a body's or a run's, a thread's spares, or the pool's.
 *
 * The first page of a body's or a run's list is the one that is being cut. It starts as small as will do, so that many
 * suspended bodies cost little, and each later one is twice the size, up to the largest small page.
 *
 * Small pages come from the thread's spares, which are private to it, and otherwise from the heap, whose slabs have
 * enough for every worker. Large ones come from one pool for all threads, under `pool.lock`, so that it does not matter
 * which of them runs a body. A page serves only its own class. Each class therefore has as many as were once in use
 * together, and sizes that keep growing leave behind less than the largest. No other lock is taken under the pool's.
 *
 * An access on an outside thread may outlast the scheduler. Its large page is then of another generation than the
 * pool, and goes straight back to the allocator that it came from.
 *
 * For AddressSanitizer, all of a page but its header and what has been asked for is poisoned. */
#include "base/pages.h"

#include "base/lock.h"
#include "platform/asan.h"

enum { CLASSES = TSI_SMALL_PAGE_CLASSES + 27, SPARES_PER_CLASS = 4 };

_Static_assert(TSI_BLOCK_HEADER + sizeof(tsi_scratch_page) <= TSI_CACHE_LINE, "the headers fit in a line");

static struct {
    tsi_lock lock;
    size_t generation; /* 0 while it is closed */
    size_t openings;
    tsi_scratch_page *idle[CLASSES];
} pool;
TSI_FORGET_AT_FORK(pool);

static bool is_small(unsigned size_class) { return size_class < TSI_SMALL_PAGE_CLASSES; }

/* A large page holds a whole power of two, since that is what users ask for. */
static size_t capacity_of(unsigned size_class)
{
    const size_t size = (size_t)TSI_SMALLEST_PAGE << size_class;
    return is_small(size_class) ? size - TSI_PAGE_OVERHEAD : size / 2;
}

static char *start_of(tsi_scratch_page *page) { return tsi_align_pointer((char *)(page + 1), TSI_CACHE_LINE); }

static void poison(tsi_scratch_page *page, size_t size)
{
    if (TSI_ASAN_IS_RUNNING) {
        __asan_poison_memory_region(start_of(page), size);
    }
}

/* ---- Making and freeing ---- */

static tsi_scratch_page *make(unsigned size_class, size_t generation, tsi_cache *cache)
{
    const size_t size = capacity_of(size_class) + TSI_PAGE_OVERHEAD - TSI_BLOCK_HEADER;
    tsi_scratch_page *page =
        is_small(size_class) ? tsi_block_allocate(cache, size) : tsi_allocate(size, TSI_CACHE_LINE);
    if (page) {
        *page = (tsi_scratch_page){.size_class = size_class, .generation = generation};
        poison(page, capacity_of(size_class));
    }
    return page;
}

static void unmake(tsi_scratch_page *page, tsi_cache *cache)
{
    if (TSI_ASAN_IS_RUNNING) {
        __asan_unpoison_memory_region(start_of(page), capacity_of(page->size_class));
    }
    tsi_free(cache, page);
}

static void unmake_all(tsi_scratch_page *list, tsi_cache *cache)
{
    while (list) {
        tsi_scratch_page *page = list;
        list = page->next;
        unmake(page, cache);
    }
}

/* ---- The pool of large pages ---- */

/* False if there were none. */
static bool free_idle_pages(void)
{
    bool any = false;
    for (unsigned size_class = TSI_SMALL_PAGE_CLASSES; size_class < CLASSES; size_class++) {
        tsi_lock_acquire(&pool.lock);
        tsi_scratch_page *list = pool.idle[size_class];
        pool.idle[size_class] = NULL;
        tsi_lock_release(&pool.lock);
        any |= list != NULL;
        unmake_all(list, NULL);
    }
    return any;
}

void tsi_pages_open(void)
{
    tsi_lock_acquire(&pool.lock);
    pool.generation = ++pool.openings;
    tsi_lock_release(&pool.lock);
}

void tsi_pages_close(void)
{
    tsi_lock_acquire(&pool.lock);
    pool.generation = 0;
    tsi_lock_release(&pool.lock);
    free_idle_pages();
}

static tsi_scratch_page *take_large(unsigned size_class)
{
    tsi_lock_acquire(&pool.lock);
    const size_t generation = pool.generation;
    tsi_scratch_page *page = pool.idle[size_class];
    if (page) {
        pool.idle[size_class] = page->next;
    }
    tsi_lock_release(&pool.lock);
    page = page ? page : make(size_class, generation, NULL);
    /* An allocator with a budget may have spent it on pages of other sizes. */
    return !page && free_idle_pages() ? make(size_class, generation, NULL) : page;
}

static void give_large(tsi_scratch_page *page)
{
    tsi_lock_acquire(&pool.lock);
    const bool is_kept = pool.generation != 0 && page->generation == pool.generation;
    if (is_kept) {
        page->next = pool.idle[page->size_class];
        pool.idle[page->size_class] = page;
    }
    tsi_lock_release(&pool.lock);
    if (!is_kept) {
        unmake(page, NULL);
    }
}

/* ---- Cutting ---- */

static inline void *cut(tsi_scratch_page *page, size_t size, size_t room)
{
    char *memory = page->uncut;
    page->uncut += room;
    page->left -= room;
    if (TSI_ASAN_IS_RUNNING) {
        __asan_unpoison_memory_region(memory, size);
    }
    return memory;
}

/* Of two pages, the one with more left is cut next. */
static inline void *cut_fresh(tsi_scratch_page **list, tsi_scratch_page *page, size_t size, size_t room)
{
    page->uncut = start_of(page);
    page->left = capacity_of(page->size_class);
    tsi_scratch_page **place = *list && (*list)->left > page->left - room ? &(*list)->next : list;
    page->next = *place;
    *place = page;
    return cut(page, size, room);
}

static TSI_NOINLINE void *cut_without_spare(tsi_scratch_page **list, size_t size, size_t room, unsigned size_class,
                                            tsi_cache *cache)
{
    tsi_scratch_page *page = is_small(size_class) ? make(size_class, 0, cache) : take_large(size_class);
    return page ? cut_fresh(list, page, size, room) : NULL;
}

static unsigned class_after(const tsi_scratch_page *page)
{
    return !page ? 0 : is_small(page->size_class + 1) ? page->size_class + 1 : TSI_SMALL_PAGE_CLASSES - 1;
}

void *tsi_pages_cut(tsi_scratch_page **list, size_t size, tsi_page_source source)
{
    const size_t red_zone = TSI_ASAN_IS_RUNNING ? TSI_CACHE_LINE : 0;
    const size_t room = tsi_align_up(size, TSI_CACHE_LINE) + red_zone;
    if (*list && (*list)->left >= room) {
        return cut(*list, size, room);
    }
    unsigned size_class = class_after(*list);
    while (capacity_of(size_class) < room) {
        size_class++;
    }
    tsi_scratch_page *spare = source.spares && is_small(size_class) ? source.spares->by_class[size_class] : NULL;
    if (TSI_UNLIKELY(!spare)) {
        return cut_without_spare(list, size, room, size_class, source.cache);
    }
    source.spares->by_class[size_class] = spare->next;
    return cut_fresh(list, spare, size, room);
}

/* ---- Giving back ---- */

static inline bool keep_as_spare(tsi_scratch_page *page, tsi_spare_pages *spares)
{
    tsi_scratch_page **first = &spares->by_class[page->size_class];
    page->depth = *first ? (*first)->depth + 1 : 1;
    if (page->depth > SPARES_PER_CLASS) {
        return false;
    }
    page->next = *first;
    *first = page;
    spares->any = true;
    return true;
}

void tsi_pages_release(tsi_scratch_page *list, tsi_page_source source)
{
    while (list) {
        tsi_scratch_page *page = list;
        list = page->next;
        poison(page, (size_t)(page->uncut - start_of(page)));
        if (TSI_UNLIKELY(!is_small(page->size_class))) {
            give_large(page);
        } else if (TSI_UNLIKELY(!source.spares || !keep_as_spare(page, source.spares))) {
            unmake(page, source.cache);
        }
    }
}

void tsi_spare_pages_flush(tsi_spare_pages *spares, tsi_cache *cache)
{
    for (unsigned size_class = 0; size_class < TSI_SMALL_PAGE_CLASSES; size_class++) {
        unmake_all(spares->by_class[size_class], cache);
    }
    *spares = (tsi_spare_pages){0};
}
