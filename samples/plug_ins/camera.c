/* A plug-in that is loaded first and runs last, because of its phase. */
#include "plug_in.h"

TS_DECLARE_GUARDED(int);

TS_BODY(follow, TS_IN(Ship, ship), TS_OUT(int, camera)) { *camera += (ship->position - *camera) / 2; }

/* The node has no name, so reports call it by this file and line. */
static void add_nodes(Host *host)
{
    host->graph_add(TS_SITE, host->frame,
                    TS_CALL(follow, HOST_OBJECT(host, Ship, "ship"), HOST_OBJECT(host, int, "camera")), NULL,
                    &(ts_graph_node_options){.phase = PHASE_VIEW});
}

PLUG_IN_EXPORT const PlugIn plug_in = {add_nodes};
