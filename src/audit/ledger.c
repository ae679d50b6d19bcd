#include "audit/ledger.h"

#include "base/hash.h"

#include <stdlib.h>

TSI_THREAD_LOCAL struct tsi_recent_page tsi_recent_pages[TSI_RECENT_PAGES];

void *tsi_audit_allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        tsi_engine->fatal("audit has no memory to record what the chunks of a loop touch\n"
                          "  fix: audit a smaller run; it takes up to 5 bytes for each byte that one loop touches");
        __builtin_unreachable();
    }
    return memory;
}

/* ---- Pages ---- */

void tsi_ledger_init(tsi_ledger *ledger)
{
    static tsi_atomic serials;
    *ledger = (tsi_ledger){.serial = tsi_add(&serials, 1) + 1};
}

void tsi_ledger_free(tsi_ledger *ledger)
{
    while (ledger->newest) {
        tsi_page *page = ledger->newest;
        ledger->newest = page->older;
        free((void *)tsi_load(&page->split));
        free(page);
    }
    free((void *)ledger->buckets);
}

static tsi_page **bucket_of(const tsi_ledger *ledger, uintptr_t begin)
{
    const size_t hash = tsi_hash(begin / TSI_PAGE_BYTES);
    return &ledger->buckets[hash & (ledger->bucket_count - 1)];
}

static void file_page(const tsi_ledger *ledger, tsi_page *page)
{
    tsi_page **bucket = bucket_of(ledger, page->begin);
    page->next_in_bucket = *bucket;
    *bucket = page;
}

static void grow(tsi_ledger *ledger)
{
    free((void *)ledger->buckets);
    ledger->bucket_count = ledger->bucket_count ? 4 * ledger->bucket_count : 16;
    ledger->buckets = (tsi_page **)tsi_audit_allocate(ledger->bucket_count, sizeof *ledger->buckets);
    for (tsi_page *page = ledger->newest; page; page = page->older) {
        file_page(ledger, page);
    }
}

static tsi_page *add_page(tsi_ledger *ledger, const ts_guarded *object, uintptr_t begin)
{
    if (ledger->page_count++ == ledger->bucket_count) {
        grow(ledger);
    }
    tsi_page *page = tsi_audit_allocate(1, sizeof *page);
    page->older = ledger->newest;
    page->object = object;
    page->begin = begin;
    ledger->newest = page;
    file_page(ledger, page);
    return page;
}

static tsi_page *look_up(tsi_ledger *ledger, const ts_guarded *object, uintptr_t address, bool may_add)
{
    const uintptr_t begin = address - address % TSI_PAGE_BYTES;
    tsi_engine->lock_acquire(&ledger->lock);
    tsi_page *page = ledger->buckets ? *bucket_of(ledger, begin) : NULL;
    while (page && (page->begin != begin || page->object != object)) {
        page = page->next_in_bucket;
    }
    if (!page && may_add) {
        page = add_page(ledger, object, begin);
    }
    tsi_engine->lock_release(&ledger->lock);
    return page;
}

tsi_page *tsi_ledger_find(tsi_ledger *ledger, const ts_guarded *object, uintptr_t address)
{
    return look_up(ledger, object, address, false);
}

tsi_page *tsi_ledger_page(tsi_ledger *ledger, const ts_guarded *object, uintptr_t address)
{
    tsi_page *page = tsi_ledger_recent(ledger, object, address);
    if (!page) {
        page = look_up(ledger, object, address, true);
        tsi_recent_pages[address / TSI_PAGE_BYTES % TSI_RECENT_PAGES] = (struct tsi_recent_page){ledger->serial, page};
    }
    return page;
}

static void split(tsi_ledger *ledger, tsi_page *page)
{
    tsi_engine->lock_acquire(&ledger->lock);
    if (!tsi_load(&page->split)) {
        tsi_atomic32 *bytes = tsi_audit_allocate(TSI_PAGE_BYTES, sizeof *bytes);
        for (size_t i = 0; i < TSI_PAGE_BYTES; i++) {
            tsi_store32(&bytes[i], tsi_load32(&page->words[i / TSI_WORD_BYTES]));
        }
        /* Release, with tsi_page_cells: whoever sees the array sees it filled in. */
        tsi_store_release(&page->split, (size_t)bytes);
    }
    tsi_engine->lock_release(&ledger->lock);
}

tsi_cells tsi_page_cells(tsi_ledger *ledger, tsi_page *page, size_t first, size_t end)
{
    if (!tsi_load(&page->split)) {
        if ((first | end) % TSI_WORD_BYTES == 0) {
            return (tsi_cells){page->words + first / TSI_WORD_BYTES, page->words + end / TSI_WORD_BYTES,
                               TSI_WORD_BYTES};
        }
        split(ledger, page);
    }
    tsi_atomic32 *bytes = (tsi_atomic32 *)tsi_load_acquire(&page->split);
    return (tsi_cells){bytes + first, bytes + end, 1};
}

/* ---- Places in the code: an open hash table that only fills, so a place's index is its number ---- */

tsi_atomic tsi_codes[1 << TSI_CODE_BITS];

unsigned tsi_code_number(tsi_code code)
{
    enum { PROBES = 16 };
    for (unsigned probe = 0; probe < PROBES; probe++) {
        const unsigned number = (tsi_usual_code_number(code) + probe) % (1 << TSI_CODE_BITS);
        if (number != 0 && tsi_code_of(number) == 0) {
            tsi_cas(&tsi_codes[number], 0, code);
        }
        if (tsi_code_of(number) == code) {
            return number;
        }
    }
    return 0;
}
