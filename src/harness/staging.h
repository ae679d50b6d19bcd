/* The check for staging that nothing orders. */
#ifndef TSI_STAGING_H
#define TSI_STAGING_H

#include "graph/graph.h"

/* Before a compiled graph changes or goes. */
void tsi_forget_staging(ts_graph *graph);

#endif
