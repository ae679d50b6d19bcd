/* Which of a plan's derived edges have a path of explicit edges beside them. */
#ifndef TSI_PATHS_H
#define TSI_PATHS_H

#include "graph/graph.h"

/* `backed` has a flag for each edge, which is set at least for the explicit ones. Sets those of the others that have
 * such a path. False if there is no memory. */
bool tsi_paths_mark_backed(const tsi_plan *plan, size_t node_count, bool *backed);

#endif
