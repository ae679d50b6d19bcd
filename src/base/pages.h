/* The pages that scratch memory is cut from. A body or a run has a list of them, and gives them all back at its end. */
#ifndef TSI_PAGES_H
#define TSI_PAGES_H

#include "base/heap.h"

/* Sizes double from class to class. A small page is one of the heap's pooled blocks. */
enum { TSI_SMALLEST_PAGE = 512, TSI_SMALL_PAGE_CLASSES = 7, TSI_PAGE_OVERHEAD = 2 * TSI_CACHE_LINE };

#define TSI_MAX_SCRATCH_SIZE ((size_t)1 << 40)

typedef struct tsi_scratch_page {
    struct tsi_scratch_page *next;
    char *uncut; /* starts a cache line */
    size_t left; /* whole cache lines */
    unsigned size_class;
    unsigned depth;    /* Among a thread's spares: the length of the list from here on. */
    size_t generation; /* A large page's: that of the pool when it was made. */
} tsi_scratch_page;

/* The small pages that a thread keeps while it runs jobs. Unlike a seat's cache, they stay with it in a blocking scope
 * and in a pattern's block. All zero is empty. */
typedef struct tsi_spare_pages {
    bool any; /* It has kept one since it last gave them back. */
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

#endif
