/* A run's rows: which of their nodes it fuses, and the loop that calls those. */
#ifndef TSI_FUSION_H
#define TSI_FUSION_H

#include "graph/each.h"
#include "graph/run.h"
#include "graph/tuner.h"

/* One row's part in a run. */
typedef struct tsi_row_state {
    tsi_atomic ready; /* the tsi_members that wait to be gathered */
    tsi_atomic time;  /* of this run's loops */
    tsi_atomic items;
    tsi_atomic32 waits_to_skip;

    /* These change only as a run begins. */
    size_t tile;
    uint64_t last_time;
    tsi_tuner tuner;
} tsi_row_state;

static inline tsi_row_state *tsi_row_state_in(const tsi_run *run, const tsi_row *row)
{
    return &run->state->rows[row - run->graph->plan.rows];
}

/* Whether the run may go by times. Without workers a schedule must repeat, and audit has tiles of its own. */
static inline bool tsi_run_measures_rows(const tsi_run *run)
{
    return !run->graph->plan.first_come && !tsi_scheduler_settings.config.single_threaded && !TSI_AUDIT_IS_ON &&
           !run->recording;
}

/* ---- fusion.c ---- */

/* Chooses each row's tile size, for a run that has just been given its state. */
void tsi_rows_prepare(const tsi_run *run);

/* Nodes of one row that a thread has to itself. */
typedef struct tsi_company {
    const tsi_row *row;
    tsi_members members;      /* to release afterwards; if there are none, the carrier goes on alone */
    tsi_members enabled;      /* to call; their objects are held */
    const tsi_grants *grants; /* of all the enabled ones but the first, and then the run's starter's */
} tsi_company;

/* For the thread that has come to a carrier. It passes on the ready nodes that it leaves out. */
tsi_company tsi_company_gather(tsi_run *run, tsi_node_state *carrier, bool may_start, tsi_thread *thread);

/* Gives back its objects. */
void tsi_company_part(const tsi_company *company);

/* ---- tiles.c ---- */

/* The body of a node in a row: calls it, and those fused with it, for all the items. */
void tsi_tiles_run(tsi_run *run, ts_graph_node *first, tsi_body *host);

#endif
