/* A Versioned: a journal, and a guarded object for each of its replicas. */
#ifndef TSI_VERSIONED_H
#define TSI_VERSIONED_H

#include "journal/journal.h"

#include <ts/versioned.h>

typedef enum tsi_replica { TSI_HIDDEN, TSI_FRONT, TSI_PREVIOUS, TSI_REPLICAS } tsi_replica;

struct ts_versioned {
    tsi_journal journal;
    ts_versioned_options options; /* but for its pointers to `name` and `initial`, and with the resync in use */
    ts_guarded *objects[TSI_REPLICAS];
    size_t object_count;

    tsi_atomic unfinished; /* dynamic publishes */

    /* Under the hidden object's grant. */
    bool stale;        /* The hidden replica awaits a copy of the front. */
    bool doubts_bytes; /* A copy of the bytes replaces the replay, and has not been seen to fail. */

    /* Under the front's grant. */
    ts_front_info info;
};

/* False, with the error recorded, for NULL. */
static inline bool tsi_versioned_exists(const ts_versioned *versioned, const char *call, ts_site site)
{
    (void)site;
    TSI_HOOK(tsi_tag_check(versioned, TSI_VERSIONED_TAG, call, site));
    if (!versioned) {
        tsi_error_of_null(TSI_VERSIONED_TAG, call);
    }
    return versioned != NULL;
}

/* Fatal if the caller holds one of its objects. */
void tsi_versioned_check_not_held(const ts_versioned *versioned, const char *call, ts_site site);

#endif
