/* A ledger says, for each borrowed byte, which slot of a loop has touched it, and how.
 *
 * A page has one cell for each word, until an access takes part of a word; from then on it has one
 * for each byte. Pages are found, made and split under the ledger's lock, and stay until the loop has
 * ended. Cells are read and written with no lock and no ordering. Every value in a cell is true of
 * some access, so a report is never false; but an access can be lost if another thread writes its
 * cell, or splits its page, at the same moment. */
#ifndef TSI_LEDGER_H
#define TSI_LEDGER_H

#include "audit/audit.h"

enum { TSI_PAGE_BYTES = 1024, TSI_WORD_BYTES = 4 };

/* The cells for one object's part of an aligned run of addresses. */
typedef struct tsi_page {
    const ts_guarded *object;
    uintptr_t begin;
    tsi_atomic split; /* a tsi_atomic32[TSI_PAGE_BYTES], or 0 */
    struct tsi_page *next_in_bucket;
    struct tsi_page *older;
    tsi_atomic32 words[TSI_PAGE_BYTES / TSI_WORD_BYTES];
} tsi_page;

typedef struct tsi_ledger {
    size_t serial; /* unique in the process */
    tsi_lock lock;
    tsi_page *newest;
    tsi_page **buckets;
    size_t bucket_count; /* 0, or a power of two */
    size_t page_count;
} tsi_ledger;

/* Zeroed memory. Having none is fatal, since a hook cannot fail. */
void *tsi_audit_allocate(size_t count, size_t size);

void tsi_ledger_init(tsi_ledger *ledger);
void tsi_ledger_free(tsi_ledger *ledger);

/* The page around the address: NULL if there is none yet, or else a new one. */
tsi_page *tsi_ledger_find(tsi_ledger *ledger, const ts_guarded *object, uintptr_t address);
tsi_page *tsi_ledger_page(tsi_ledger *ledger, const ts_guarded *object, uintptr_t address);

/* The pages that tsi_ledger_page last gave to this thread. */
enum { TSI_RECENT_PAGES = 128 };
extern TSI_THREAD_LOCAL struct tsi_recent_page {
    size_t serial;
    tsi_page *page;
} tsi_recent_pages[TSI_RECENT_PAGES];

/* The page, if it is among those; or NULL. */
static inline tsi_page *tsi_ledger_recent(const tsi_ledger *ledger, const ts_guarded *object, uintptr_t address)
{
    const struct tsi_recent_page *recent = &tsi_recent_pages[address / TSI_PAGE_BYTES % TSI_RECENT_PAGES];
    tsi_page *page = recent->page;
    return recent->serial == ledger->serial && address - page->begin < TSI_PAGE_BYTES && page->object == object ? page
                                                                                                                : NULL;
}

typedef struct tsi_cells {
    tsi_atomic32 *begin;
    tsi_atomic32 *end;
    size_t bytes_each;
} tsi_cells;

/* The cells of just those bytes of the page, which it splits if need be. */
tsi_cells tsi_page_cells(tsi_ledger *ledger, tsi_page *page, size_t first, size_t end);

/* A cell has room for only a number that stands for the place in the code. 0 stands for any. */
enum { TSI_CODE_BITS = 18 };
extern tsi_atomic tsi_codes[1 << TSI_CODE_BITS];

/* The number that a place has, unless another took it first. Its top byte may hold a tag. */
static inline unsigned tsi_usual_code_number(tsi_code code) { return (code / 4 + (code >> 44)) % (1 << TSI_CODE_BITS); }

unsigned tsi_code_number(tsi_code code);
static inline tsi_code tsi_code_of(unsigned number) { return tsi_load(&tsi_codes[number]); }

#endif
