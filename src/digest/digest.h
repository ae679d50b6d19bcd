/* A digest.
 *
 * A run fills in a record of its own with no lock. Each node writes only its own bytes of that, and the counts that end
 * the run carry those writes. When the run has ended it hands the record to the digest, and the record never changes
 * again.
 *
 * All else that changes in a digest is under its lock, which comes after a graph's. Two digests are locked in the order
 * of their addresses. A graph's source changes only while the graph is idle, but for what tsi_digest_source says. */
#ifndef TSI_DIGEST_H
#define TSI_DIGEST_H

#include "base/lock.h"
#include "digest/compare.h"

/* How many graphs of one name a digest has had. */
typedef struct tsi_name_count {
    uint64_t name; /* its hash */
    uint64_t count;
} tsi_name_count;

/* Followed in its block by its `record_path`. */
struct ts_digest {
    tsi_memory memory;
    bool is_loaded;
    size_t max_bytes;
    const char *record_path;
    void (*run_ended)(ts_digest *digest); /* under the lock; may be NULL */

    tsi_lock lock;
    tsi_runs kept;
    size_t kept_bytes;
    tsi_list graphs;
    tsi_name_count *names; /* an open table, at most half full */
    size_t name_count;
    size_t name_capacity;
    tsi_list in_flight; /* the outermost runs, by ticket */
    uint64_t tickets;
    bool has_stopped_run;
    bool lacks_run; /* There was no memory to record one, so it records no more. */

    tsi_writer writer; /* It has a file only with a `record_path`. */
    tsi_runs expected;
    tsi_comparer comparer; /* It has an index only with a `check_path`. */
};

/* ---- digest.c ---- */

/* NULL, with the error recorded. */
ts_digest *tsi_digest_create(const ts_digest_options *options, tsi_memory memory, const char *call);

/* Takes the record of a run that has ended. The caller has the lock. */
void tsi_digest_add(ts_digest *digest, tsi_record *record);

/* What has kept it from recording a run, in words. The caller has the lock. */
ts_status tsi_digest_trouble(const ts_digest *digest, char *text, size_t capacity);

/* ---- sources.c. The caller has the lock. ---- */

/* Gives the graph its series, after those of the digest's other graphs of that name. False if there is no memory. */
bool tsi_digest_enrol(ts_digest *digest, ts_graph *graph);

#endif
