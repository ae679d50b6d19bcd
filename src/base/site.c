/* Copies of sites, one for each text. They are never freed, so they lie in static memory, of which the system provides
 * only the pages that are used.
 *
 * A copy never changes once a release store has put it at the head of its bucket, so readers take no lock. Adding one
 * is under `lock`. `latest` only suggests a copy for an address: a plug-in that is loaded again may have another text
 * there, so the two are compared.
 *
 * C++ cannot join a file and a line while compiling, so ts_site_of_ does it here. Its copies are never shared with C.
 */
#include "base/site.h"

#include "base/hash.h"
#include "base/heap.h"
#include "base/lock.h"

#include <stdio.h>
#include <string.h>
#include <ts/cxx/bridge.h>

enum { BUCKETS = 4096, LONGEST_JOINED = 1024 };

typedef struct copy {
    const struct copy *next;
    const char *lasting_file; /* what ts_site_of_ was first given, if that address will always have the same text */
    unsigned line;            /* 0 unless ts_site_of_ made it */
    char text[];
} copy;

static tsi_lock lock;
TSI_FORGET_AT_FORK(lock);
static tsi_atomic latest[BUCKETS];  /* by the original's address */
static tsi_atomic buckets[BUCKETS]; /* by text */
_Alignas(copy) char tsi_site_room[TSI_SITE_ROOM];
static size_t used;

static const copy *copy_in(const tsi_atomic *word) { return (const copy *)(uintptr_t)tsi_load_acquire(word); }

static const copy *find(const tsi_atomic *bucket, ts_site site, unsigned line)
{
    const copy *each = copy_in(bucket);
    while (each && (each->line != line || strcmp(each->text, site) != 0)) {
        each = each->next;
    }
    return each;
}

/* NULL if there is no room. */
static const copy *add(tsi_atomic *bucket, ts_site site, const char *file, unsigned line)
{
    const size_t text_size = strlen(site) + 1;
    const size_t size = tsi_align_up(sizeof(copy) + text_size, _Alignof(copy));
    tsi_lock_acquire(&lock);
    const copy *found = find(bucket, site, line);
    if (!found && size <= TSI_SITE_ROOM - used) {
        copy *fresh = (copy *)(void *)(tsi_site_room + used);
        used += size;
        fresh->next = copy_in(bucket);
        fresh->lasting_file = tsi_site_lasts(file) ? file : NULL;
        fresh->line = line;
        memcpy(fresh->text, site, text_size);
        tsi_store_release(bucket, (uintptr_t)fresh);
        found = fresh;
    }
    tsi_lock_release(&lock);
    return found;
}

static ts_site find_or_add(tsi_atomic *suggestion, ts_site site, const char *file, unsigned line)
{
    tsi_atomic *bucket = &buckets[tsi_hash_text(TSI_HASH_OF_NO_TEXT, site) % BUCKETS];
    const copy *found = find(bucket, site, line);
    if (!found && !(found = add(bucket, site, file, line))) {
        return "a site that ts had no room for";
    }
    tsi_store_release(suggestion, (uintptr_t)found);
    return found->text;
}

ts_site tsi_site_copy(ts_site site)
{
    if (!site) {
        return NULL;
    }
    tsi_atomic *suggestion = &latest[tsi_hash((uintptr_t)site) % BUCKETS];
    const copy *found = copy_in(suggestion);
    return TSI_LIKELY(found && !found->line && strcmp(found->text, site) == 0) ? found->text
                                                                               : find_or_add(suggestion, site, NULL, 0);
}

/* ---- For C++ ---- */

static TSI_NOINLINE ts_site join(tsi_atomic *suggestion, const char *file, unsigned line)
{
    size_t length = strlen(file);
    const char *shown = length > LONGEST_JOINED ? file + length - LONGEST_JOINED : file;
    length = length > LONGEST_JOINED ? LONGEST_JOINED : length;
    const copy *found = copy_in(suggestion);
    if (found && found->line == line && strncmp(found->text, shown, length) == 0 &&
        strrchr(found->text, ':') == found->text + length) {
        return found->text;
    }
    char text[LONGEST_JOINED + sizeof ":4294967295"];
    snprintf(text, sizeof text, "%.*s:%u", (int)length, shown, line);
    return find_or_add(suggestion, text, file, line);
}

ts_site ts_site_of_(const char *file, unsigned line)
{
    tsi_atomic *suggestion = &latest[((uintptr_t)file + line) % BUCKETS];
    const copy *found = copy_in(suggestion);
    return TSI_LIKELY(found && found->lasting_file == file && found->line == line) ? found->text
                                                                                   : join(suggestion, file, line);
}

bool tsi_site_is_from_cxx(ts_site site)
{
    return tsi_site_is_copy(site) && TSI_CONTAINER((char *)(uintptr_t)site, copy, text)->line;
}
