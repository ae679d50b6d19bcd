/* Copies of sites, one for each text. They are never freed, so they lie in static memory, of which the system provides
 * only the pages that are used.
 *
 * A copy never changes once a release store has put it at the head of its bucket, so readers take no lock. Adding one
 * is under `lock`. `latest` only suggests a copy for an address: a plug-in that is loaded again may have another text
 * there, so the two are always compared. */
#include "base/site.h"

#include "base/hash.h"
#include "base/heap.h"
#include "base/lock.h"

#include <string.h>

enum { ROOM = 4 << 20, BUCKETS = 4096 };

typedef struct copy {
    const struct copy *next;
    char text[];
} copy;

static tsi_lock lock;
TSI_FORGET_AT_FORK(lock);
static tsi_atomic latest[BUCKETS];  /* by the original's address */
static tsi_atomic buckets[BUCKETS]; /* by text */
static _Alignas(copy) char room[ROOM];
static size_t used;

static const copy *copy_in(const tsi_atomic *word) { return (const copy *)(uintptr_t)tsi_load_acquire(word); }

static const copy *find(const tsi_atomic *bucket, ts_site site)
{
    const copy *each = copy_in(bucket);
    while (each && strcmp(each->text, site) != 0) {
        each = each->next;
    }
    return each;
}

/* NULL if there is no room. */
static const copy *add(tsi_atomic *bucket, ts_site site)
{
    const size_t text_size = strlen(site) + 1;
    const size_t size = tsi_align_up(sizeof(copy) + text_size, _Alignof(copy));
    tsi_lock_acquire(&lock);
    const copy *found = find(bucket, site);
    if (!found && size <= ROOM - used) {
        copy *fresh = (copy *)(void *)(room + used);
        used += size;
        fresh->next = copy_in(bucket);
        memcpy(fresh->text, site, text_size);
        tsi_store_release(bucket, (uintptr_t)fresh);
        found = fresh;
    }
    tsi_lock_release(&lock);
    return found;
}

ts_site tsi_site_copy(ts_site site)
{
    if (!site) {
        return NULL;
    }
    tsi_atomic *suggestion = &latest[tsi_hash((uintptr_t)site) % BUCKETS];
    const copy *found = copy_in(suggestion);
    if (TSI_LIKELY(found && strcmp(found->text, site) == 0)) {
        return found->text;
    }
    tsi_atomic *bucket = &buckets[tsi_hash_text(TSI_HASH_OF_NO_TEXT, site) % BUCKETS];
    if (!(found = find(bucket, site)) && !(found = add(bucket, site))) {
        return "a site that ts had no room for";
    }
    tsi_store_release(suggestion, (uintptr_t)found);
    return found->text;
}
