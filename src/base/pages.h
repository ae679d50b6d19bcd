/* The pages that scratch memory is cut from. A body or a run has a list of them, and gives them all back at its end.
 * The protocol is at the top of pages.c. */
#ifndef TSI_PAGES_H
#define TSI_PAGES_H

#include "base/heap.h"
#include "platform/asan.h"

/* Sizes double from class to class. A small page is one of the heap's pooled blocks. */
enum {
    TSI_SMALLEST_PAGE = 512,
    TSI_SMALL_PAGE_CLASSES = 7,
    TSI_PAGE_OVERHEAD = 2 * TSI_CACHE_LINE,
    TSI_MAX_SMALL_SCRATCH = (TSI_SMALLEST_PAGE << (TSI_SMALL_PAGE_CLASSES - 1)) - TSI_PAGE_OVERHEAD,
    TSI_SPARES_PER_CLASS = 4
};

#define TSI_MAX_SCRATCH_SIZE ((size_t)1 << 40)

/* Each of its three addresses starts a cache line. */
typedef struct tsi_scratch_page {
    struct tsi_scratch_page *next;
    char *begin;
    char *uncut;
    char *end;
    unsigned size_class;
    unsigned generation; /* A large page's: that of the pool when it was made. */
} tsi_scratch_page;

/* The small pages that a thread keeps while it runs jobs. Unlike a seat's cache, they stay with it in a blocking scope
 * and in a pattern's block. All zero is empty. */
typedef struct tsi_spare_pages {
    bool any; /* It has kept one since it last gave them back. */
    uint8_t counts[TSI_SMALL_PAGE_CLASSES];
    tsi_scratch_page *by_class[TSI_SMALL_PAGE_CLASSES];
} tsi_spare_pages;

/* Where the calling thread gets small pages with no lock, and leaves them. Either may be NULL. */
typedef struct tsi_page_source {
    tsi_spare_pages *spares;
    tsi_cache *cache;
} tsi_page_source;

/* Large pages are kept for reuse between these two calls, which the heap's opening and closing enclose. */
void tsi_pages_open(void);
void tsi_pages_close(void);

/* Cuts the memory from a page of the list, which may be empty, and adds a page if need be. The size is
 * TSI_MAX_SCRATCH_SIZE at most. NULL if there is no memory. */
void *tsi_pages_cut(tsi_scratch_page **list, size_t size, tsi_page_source source);

/* Gives back all the pages of a list. */
void tsi_pages_release(tsi_scratch_page *list, tsi_page_source source);

void tsi_spare_pages_flush(tsi_spare_pages *spares, tsi_cache *cache);

/* ---- The paths that are short enough to inline ---- */

/* A large page holds a whole power of two, since that is what users ask for. */
static inline size_t tsi_page_capacity(unsigned size_class)
{
    const size_t size = (size_t)TSI_SMALLEST_PAGE << size_class;
    return size_class < TSI_SMALL_PAGE_CLASSES ? size - TSI_PAGE_OVERHEAD : size / 2;
}

static inline size_t tsi_page_left(const tsi_scratch_page *page) { return (size_t)(page->end - page->uncut); }

/* NULL if there is none. The class is a small one. */
static inline tsi_scratch_page *tsi_spare_page_take(tsi_spare_pages *spares, unsigned size_class)
{
    tsi_scratch_page *page = spares->by_class[size_class];
    if (page) {
        spares->by_class[size_class] = page->next;
        spares->counts[size_class]--;
    }
    return page;
}

/* False if the page is large, or the thread has enough of its size. */
static inline bool tsi_spare_page_keep(tsi_spare_pages *spares, tsi_scratch_page *page)
{
    const unsigned size_class = page->size_class;
    if (TSI_UNLIKELY(size_class >= TSI_SMALL_PAGE_CLASSES || spares->counts[size_class] == TSI_SPARES_PER_CLASS)) {
        return false;
    }
    page->next = spares->by_class[size_class];
    spares->by_class[size_class] = page;
    spares->counts[size_class]++;
    spares->any = true;
    return true;
}

/* tsi_pages_cut for any size, if that needs no call. NULL, with nothing changed, otherwise. */
static inline void *tsi_pages_try_cut(tsi_scratch_page **list, size_t size, tsi_spare_pages *spares)
{
    if (TSI_UNLIKELY(size > TSI_MAX_SMALL_SCRATCH || TSI_ASAN_IS_RUNNING || TSI_AUDIT_IS_ON)) {
        return NULL;
    }
    const size_t room = tsi_align_up(size, TSI_CACHE_LINE);
    tsi_scratch_page *page = *list;
    if (page) {
        char *memory = tsi_page_left(page) >= room ? page->uncut : NULL;
        page->uncut += memory ? room : 0;
        return memory;
    }
    unsigned size_class = 0;
    for (size_t bytes = TSI_SMALLEST_PAGE; bytes < room + TSI_PAGE_OVERHEAD; bytes *= 2) {
        size_class++;
    }
    page = tsi_spare_page_take(spares, size_class);
    if (TSI_UNLIKELY(!page)) {
        return NULL;
    }
    page->next = NULL;
    page->uncut = page->begin + room;
    *list = page;
    return page->begin;
}

/* Likewise for tsi_pages_release, of a list that is not empty. */
static inline bool tsi_pages_try_release(tsi_scratch_page *list, tsi_spare_pages *spares)
{
    return !list->next && !TSI_ASAN_IS_RUNNING && !TSI_AUDIT_IS_ON && tsi_spare_page_keep(spares, list);
}

#endif
