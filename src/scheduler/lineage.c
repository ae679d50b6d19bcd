/* In a fork-and-join recursion, the work that a thread joins has mostly been stolen in its turn, and each thief is a
 * new owner. A helper that knew only the first would stand idle, and then pay for a standby to take its seat.
 *
 * So while stolen work runs, a table has its owner and the ownership that its job had. An entry is claimed with a
 * compare-and-swap, and work that finds no room goes without. A reader sees `owner`, reads `origin`, and sees `owner`
 * again. An owner is entered only once, so what it has read is true, if perhaps of work that has just
 * ended. */
#include "scheduler/lineage.h"

#include "base/hash.h"
#include "platform/compiler.h"
#include "platform/fork.h"

#ifndef TSI_LINEAGE_BUCKETS
#define TSI_LINEAGE_BUCKETS 1024
#endif

enum { WAYS = 4, CLAIMED = 1, MOST_GENERATIONS = 64 };

struct tsi_descent {
    tsi_atomic owner; /* or CLAIMED, or 0 */
    tsi_atomic origin;
};

static _Alignas(TSI_CACHE_LINE) tsi_descent table[TSI_LINEAGE_BUCKETS][WAYS];
TSI_FORGET_AT_FORK(table);

static tsi_descent *bucket_for(tsi_owner owner) { return table[tsi_hash(owner) % TSI_LINEAGE_BUCKETS]; }

tsi_descent *tsi_descent_begin(tsi_owner owner, tsi_ownership origin)
{
    tsi_descent *bucket = bucket_for(owner);
    for (tsi_descent *entry = bucket; tsi_owner_in(origin) && entry < bucket + WAYS; entry++) {
        if (tsi_cas(&entry->owner, 0, CLAIMED)) {
            tsi_store_release(&entry->origin, origin); /* so that whoever reads this finds the last owner gone */
            tsi_store_release(&entry->owner, owner);
            return entry;
        }
    }
    return NULL;
}

void tsi_descent_end(tsi_descent *descent)
{
    if (descent) {
        tsi_store_release(&descent->owner, 0); /* with the next claim */
    }
}

/* The acquires pair with the releases in tsi_descent_begin. */
tsi_ownership tsi_origin_of(tsi_owner owner)
{
    const tsi_descent *bucket = bucket_for(owner);
    for (const tsi_descent *entry = bucket; owner && entry < bucket + WAYS; entry++) {
        if (tsi_load_acquire(&entry->owner) == owner) {
            const tsi_ownership origin = tsi_load_acquire(&entry->origin);
            return tsi_load(&entry->owner) == owner ? origin : TSI_NO_OWNER;
        }
    }
    return TSI_NO_OWNER;
}

bool tsi_descends_from(tsi_ownership ownership, tsi_owner ancestor, tsi_relation furthest)
{
    for (int left = MOST_GENERATIONS;
         left > 0 && tsi_owner_in(ownership) && ownership % TSI_RELATIONS <= (size_t)furthest; left--) {
        if (tsi_owner_in(ownership) == ancestor) {
            return true;
        }
        ownership = tsi_origin_of(tsi_owner_in(ownership));
    }
    return false;
}
