/* One run of a graph: a task that settles when the last node is done. */
#ifndef TSI_RUN_H
#define TSI_RUN_H

#include "graph/graph.h"
#include "task/loans.h"

/* A nested run is followed in its block by the links of `held` and the objects of `loan`. */
typedef struct tsi_run {
    ts_task task;
    ts_graph *graph; /* Valid only until the run settles. */
    tsi_grants held; /* A sealed copy of what its starter's own guards hold. The starter's other frames lie beyond. */
    tsi_loan loan;   /* The held objects that its nodes use, each in the strongest mode used. */
    tsi_activity activity; /* a node whose turn is queued counts as waiting */
    char culprit[256];     /* Names what failed or was cancelled. Written before the run settles. */
} tsi_run;

/* dispatch.c: the run's job, which starts the roots. */
void tsi_run_start(tsi_job *job, tsi_thread *thread);

/* dispatch.c, for the harness: the node that queued this turn, or NULL if no node did. */
const ts_graph_node *tsi_node_of_turn(const tsi_turn *turn);

#endif
