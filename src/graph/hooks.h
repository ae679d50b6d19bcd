/* How graphs tell a digest what happens. These are in every build, so each but the first stands behind a test. */
#ifndef TSI_GRAPH_HOOKS_H
#define TSI_GRAPH_HOOKS_H

#include "base/list.h"

#include <stdint.h>
#include <ts/graph.h>

struct tsi_body;
struct tsi_run;

/* A graph, as its digest sees it. */
typedef struct tsi_digest_source {
    struct ts_digest *digest; /* or NULL */
    tsi_node in_digest;

    /* Set once for each digest, under its lock. */
    bool is_enrolled;
    uint64_t series;
    uint64_t namesakes;

    /* These change as a run begins, under the graph's lock. */
    uint64_t runs;
    struct tsi_layout *layout; /* NULL until a run of this plan is recorded */
} tsi_digest_source;

/* What a run that is to be recorded has from its start. Only the digest looks inside. */
typedef struct tsi_digested_run {
    struct ts_digest *digest;
    const struct tsi_recording *outer; /* of the run that it is nested in, or NULL */
    size_t node;                       /* the position in that of the node which started it */
    uint64_t nth;                      /* among the runs of that node's own body, from 1; 0 for a chunk's */
    uint64_t ticket;                   /* This and the next are for a run with no `outer`. */
    tsi_node in_flight;
} tsi_digested_run;

void tsi_digest_graph_created(ts_graph *graph);
void tsi_digest_graph_outdated(ts_graph *graph);  /* if it has a layout */
void tsi_digest_graph_destroyed(ts_graph *graph); /* if it has a digest */

/* For a run whose graph has a digest, or whose starter is in a node. If it returns true, the run calls the next two,
 * under its graph's lock. The first of those gives it a `recording`, unless there is no memory. */
bool tsi_digest_run_started(struct tsi_run *run, const struct tsi_body *starter);
void tsi_digest_run_begun(struct tsi_run *run);
void tsi_digest_run_ended(struct tsi_run *run, ts_status status);

/* These need a `recording`. The first is in the node's body, which has settled its debts and still holds its objects.
 * The second is for the one node that fails the run. */
void tsi_digest_node_ended(const struct tsi_run *run, const ts_graph_node *node, struct tsi_body *body);
void tsi_digest_node_failed(const struct tsi_run *run, const ts_graph_node *node);

#endif
