/* A plug-in that is built three times, as if edited while the game runs. Version 2 burns harder and adds a node.
 * Version 3 has changed the layout of its state, so the host refuses it. */
#include "plug_in.h"

#ifndef VERSION
#define VERSION 1
#endif

/* A static variable would be lost at each reload. */
typedef struct Tank {
    int burnt;
#if VERSION == 3
    int leaked;
#endif
} Tank;

TS_DECLARE_GUARDED(Tank);

TS_BODY(burn, TS_OUT(Tank, tank), TS_OUT(Ship, ship))
{
    const Host *host = arg;
    const Tick *tick = host->run_arg();
    tank->burnt += VERSION * tick->milliseconds;
    ship->speed += tank->burnt;
}

TS_BODY(brake, TS_OUT(Ship, ship)) { ship->speed -= ship->speed / 4; }

static void add_nodes(Host *host)
{
    const TS_GUARDED(Ship) ship = HOST_OBJECT(host, Ship, "ship");
    const TS_GUARDED(Tank) tank = HOST_OBJECT(host, Tank, "tank");
    host->graph_add(TS_SITE, host->frame, TS_CALL(burn, tank, ship), host,
                    &(ts_graph_node_options){.name = "burn " TS_STRING(VERSION), .phase = PHASE_INPUT});
    if (VERSION >= 2) {
        host->graph_add(TS_SITE, host->frame, TS_CALL(brake, ship), NULL,
                        &(ts_graph_node_options){.name = "brake", .phase = PHASE_INPUT});
    }
}

PLUG_IN_EXPORT const PlugIn plug_in = {add_nodes};
