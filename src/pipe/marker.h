/* A marker is an object of ts's own. It guards no value, and stands for something else that work must be ordered on:
 * a graph's runs, an object's accesses between runs, a journal, or a recorder. It is counted, so that it can outlive
 * the thing that it stands for. */
#ifndef TSI_MARKER_H
#define TSI_MARKER_H

#include "pipe/pipe.h"

/* The mode of a TS_STAGES or a TS_COMMITS. Its object is a marker, which says what the use means. */
#define TSI_MODE_JOURNAL ((ts_mode)0x4a4c)

/* Followed in its block by its name. */
typedef struct tsi_marker {
    ts_guarded object;
    tsi_atomic references;
    ts_mode mode;   /* In which a journal's use takes the marker itself. */
    ts_use implied; /* The other part of that use: a counted read of a marker, or a write of an object. */
} tsi_marker;

static inline bool tsi_is_marker(const ts_guarded *object) { return object->write_mode == TSI_MODE_NONE; }

static inline tsi_marker *tsi_marker_of(ts_guarded *object) { return TSI_CONTAINER(object, tsi_marker, object); }

/* Its name is `role` followed by `name`, or else by the site. NULL if there is no memory. */
tsi_marker *tsi_marker_create(const char *role, const char *name, ts_site site);

static inline void tsi_marker_retain(tsi_marker *marker) { tsi_add(&marker->references, 1); }

/* Accepts NULL. */
void tsi_marker_release(tsi_marker *marker);

/* A marker that is made on first use lives in a word, which holds one reference. */
static inline tsi_marker *tsi_marker_in(const tsi_atomic *word) { return (tsi_marker *)tsi_load_acquire(word); }

/* Stores a new marker there, or releases it if another thread was first. Returns the word's, which may be NULL. */
tsi_marker *tsi_marker_install(tsi_atomic *word, tsi_marker *marker);

static inline bool tsi_has_accesses_between_runs(const ts_guarded *object)
{
    const tsi_marker *marker = tsi_marker_in(&object->between_runs);
    return marker && tsi_load_acquire(&marker->object.holders) != 0;
}

/* guarded.c: waits for those that have been started so far. */
void tsi_outlast_accesses_between_runs(const ts_guarded *object, const char *call);

/* ---- A journal's uses, among others ---- */

static inline bool tsi_is_journal_use(ts_use use) { return use.mode == TSI_MODE_JOURNAL && use.object; }

/* Whether each of the uses is valid or a journal's. */
bool tsi_uses_are_valid_with_journals(const ts_use *uses, size_t count);

/* uses.c: tsi_uses_explain, for uses that fail that. */
TSI_COLD ts_status tsi_uses_explain_with_journals(const ts_use *uses, size_t count, const char *call, const char *name,
                                                  ts_site site);

typedef enum tsi_link_kind {
    TSI_TURN_LINK,
    TSI_EDGE_LINK /* It only gives a node its edges: a marker, or a swap, for which the body takes a turn itself. */
} tsi_link_kind;

/* Makes the links of one kind for such uses, in address order, and returns how many. Each use gives at most one
 * link for the turn. Only a journal's gives two links in all. */
size_t tsi_links_of_kind(tsi_link_kind kind, const ts_use *uses, size_t count, tsi_link *links);

#endif
