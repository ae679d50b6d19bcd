/* Names the node at which two machines first differed.
 *
 * A digest records a hash of each object that a node wrote, after that node, in every build. It does not depend on
 * timing, workers, sites or the platform. An object's bytes are hashed, pointers and padding included, unless its
 * options have a ts_hash_fn. Nothing here needs a scheduler.
 *
 * With no change to a program, TS_DIGEST_RECORD=path in its environment records all of its graphs, and
 * TS_DIGEST_CHECK=path makes the first difference from that recording fatal. TS_DIGEST_GRAPH=name keeps both to the
 * graphs of that name. If a file cannot be used, ts_scheduler_create fails. */
#ifndef TS_DIGEST_H
#define TS_DIGEST_H

#include <stdint.h>
#include <ts/graph.h>

TS_BEGIN_DECLS

/* For a ts_hash_fn. Start with a `hash` of 0, and pass each result to the next call. It is XXH64, and never changes. */
TS_API uint64_t ts_hash_bytes(uint64_t hash, const void *bytes, size_t size);

typedef struct ts_digest ts_digest;

typedef struct ts_digest_options {
    const char *record_path; /* replaced at once; each run is added as it ends, so the file survives a crash */
    const char *check_path;  /* loaded at once; each run is compared with it as it ends: see ts_digest_verdict */
    size_t max_bytes;        /* of the latest runs, which it keeps in memory; 0: 64 MiB */
    void *reserved[8];
} ts_digest_options;

/* Fails as ts_digest_load does, or with TS_SYSTEM_ERROR if it cannot write at `record_path`. */
TS_API TS_MUST_USE ts_digest *ts_digest_create(const ts_digest_options *options);

/* NULL with TS_INVALID for a file that is cut short, damaged, no digest or of a later format; with TS_SYSTEM_ERROR if
 * it cannot be read; or with TS_NO_MEMORY. */
TS_API TS_MUST_USE ts_digest *ts_digest_load(const char *path);

/* Before or after its graphs. Fatal during a run of one. It always frees the digest, and returns what kept that from
 * recording a run: TS_SYSTEM_ERROR for a failed write, or TS_NO_MEMORY. */
TS_API ts_status ts_digest_destroy(ts_digest *digest);

/* Records the graph's runs from now on, counting from 0, and those that its nodes start. NULL stops. It is an edit,
 * but needs no compile. It takes the place of the environment's digest. TS_INVALID for a digest that was loaded.
 *
 * A digest may have any number of graphs. It knows each by its name, and by the order of these calls among those of
 * one name. */
TS_API ts_status ts_graph_set_digest(ts_graph *graph, ts_digest *digest);

/* Writes the runs that are in memory. If that fails, a file that was at `path` is as it was. Any thread, at any time;
 * but no run of the digest starts or ends meanwhile. */
TS_API ts_status ts_digest_save(ts_digest *digest, const char *path);

typedef struct ts_digest_comparison {
    uint64_t compared;  /* runs that both have, nested ones included */
    uint64_t unmatched; /* runs that only the first has, which are no difference */

    /* The first difference in the serial order. Each text is a name, or else a site; empty where there is none. */
    uint64_t run;      /* from 0; if the graph was nested, that of the outermost run */
    size_t node_index; /* in the compiled order; SIZE_MAX if there is no node */
    char graph[96], node[96], object[96];
    void *reserved[8];
} ts_digest_comparison;

/* TS_OK if the runs that both have are alike. TS_FAILED if they differ, and TS_INVALID if they are of other graphs;
 * ts_error_message() then says where and how. `result` may be NULL. Any thread, at any time. */
TS_API ts_status ts_digest_compare(ts_digest *digest, ts_digest *other, ts_digest_comparison *result);

/* The same for a digest with a `check_path`: how the runs that have ended compare with that file. If they are alike, it
 * returns what ts_digest_destroy would. */
TS_API ts_status ts_digest_verdict(ts_digest *digest, ts_digest_comparison *result);

TS_END_DECLS

#endif
