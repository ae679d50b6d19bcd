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

enum { CLASSES = 34 };

_Static_assert((size_t)TSI_SMALLEST_PAGE << (CLASSES - 2) > TSI_MAX_SCRATCH_SIZE, "the last class holds any size");
_Static_assert(TSI_BLOCK_HEADER + sizeof(tsi_scratch_page) <= TSI_CACHE_LINE, "the headers fit in a line");

static struct {
    tsi_lock lock;
    unsigned generation; /* 0 while it is closed */
    unsigned openings;
    tsi_scratch_page *idle[CLASSES];
} pool;
TSI_FORGET_AT_FORK(pool);

static bool is_small(unsigned size_class) { return size_class < TSI_SMALL_PAGE_CLASSES; }

static void poison(const char *begin, const char *end)
{
    if (TSI_ASAN_IS_RUNNING) {
        __asan_poison_memory_region(begin, (size_t)(end - begin));
    }
}

static void unpoison(const char *begin, const char *end)
{
    if (TSI_ASAN_IS_RUNNING) {
        __asan_unpoison_memory_region(begin, (size_t)(end - begin));
    }
}

/* ---- Making and freeing ---- */

/* The overhead has room to align the start, since a block starts a line only while a heap is open. */
static tsi_scratch_page *make(unsigned size_class, unsigned generation, tsi_cache *cache)
{
    const size_t capacity = tsi_page_capacity(size_class);
    const size_t size = capacity + TSI_PAGE_OVERHEAD - TSI_BLOCK_HEADER;
    tsi_scratch_page *page =
        is_small(size_class) ? tsi_block_allocate(cache, size) : tsi_allocate(size, TSI_CACHE_LINE);
    if (page) {
        char *begin = tsi_align_pointer((char *)(page + 1), TSI_CACHE_LINE);
        *page = (tsi_scratch_page){
            .begin = begin, .end = begin + capacity, .size_class = size_class, .generation = generation};
        poison(page->begin, page->end);
    }
    return page;
}

static void unmake(tsi_scratch_page *page, tsi_cache *cache)
{
    unpoison(page->begin, page->end);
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
    const unsigned generation = pool.generation;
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

/* ---- A body's or a run's list ---- */

static tsi_scratch_page *take(unsigned size_class, tsi_page_source source)
{
    if (!is_small(size_class)) {
        return take_large(size_class);
    }
    tsi_scratch_page *spare = source.spares ? tsi_spare_page_take(source.spares, size_class) : NULL;
    return spare ? spare : make(size_class, 0, source.cache);
}

/* Adds a page with that much room. It comes first, unless the one that is being cut would have more left. */
static tsi_scratch_page *add_page(tsi_scratch_page **list, size_t room, tsi_page_source source)
{
    tsi_scratch_page *first = *list;
    unsigned size_class = first ? first->size_class + 1 : 0;
    size_class = is_small(size_class) ? size_class : TSI_SMALL_PAGE_CLASSES - 1;
    while (tsi_page_capacity(size_class) < room) {
        size_class++;
    }
    tsi_scratch_page *page = take(size_class, source);
    if (page) {
        page->uncut = page->begin;
        tsi_scratch_page **place = first && tsi_page_left(first) > tsi_page_left(page) - room ? &first->next : list;
        page->next = *place;
        *place = page;
    }
    return page;
}

void *tsi_pages_cut(tsi_scratch_page **list, size_t size, tsi_page_source source)
{
    const size_t red_zone = TSI_ASAN_IS_RUNNING ? TSI_CACHE_LINE : 0;
    const size_t room = tsi_align_up(size, TSI_CACHE_LINE) + red_zone;
    tsi_scratch_page *page = *list && tsi_page_left(*list) >= room ? *list : add_page(list, room, source);
    if (!page) {
        return NULL;
    }
    char *memory = page->uncut;
    page->uncut += room;
    unpoison(memory, memory + size);
    TSI_AUDIT(forget(memory, size));
    return memory;
}

void tsi_pages_release(tsi_scratch_page *list, tsi_page_source source)
{
    while (list) {
        tsi_scratch_page *page = list;
        list = page->next;
        poison(page->begin, page->uncut);
        TSI_AUDIT(scratch_ends(page->begin, (size_t)(page->uncut - page->begin)));
        if (!is_small(page->size_class)) {
            give_large(page);
        } else if (!source.spares || !tsi_spare_page_keep(source.spares, page)) {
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
