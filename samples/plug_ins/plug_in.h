/* What the host and its plug-ins agree on. */
#ifndef PLUG_IN_H
#define PLUG_IN_H

#include <ts/ts.h>

enum { PHASE_INPUT = -1, PHASE_UPDATE, PHASE_VIEW };

typedef struct Ship {
    int position, speed;
} Ship;

typedef struct Tick {
    int milliseconds;
} Tick;

TS_DECLARE_GUARDED(Ship);

/* A host cannot export a static ts, so it hands over the calls that its plug-ins need. With the shared library they can
 * call ts directly, and need only `frame` and `object`. */
typedef struct Host {
    ts_graph *frame;

    /* The object of that name, zeroed at first. It belongs to the host, and so outlasts the plug-in. NULL if it exists
     * with another size; a node that uses that fails the compile, and the plug-in is refused. */
    ts_guarded *(*object)(struct Host *host, const char *name, size_t size);

    ts_graph_node *(*graph_add)(ts_site site, ts_graph *graph, const ts_use *uses, size_t count, ts_body_fn fn,
                                void *arg, const ts_graph_node_options *options);
    void *(*run_arg)(void); /* the frame's Tick */
} Host;

#define HOST_OBJECT(host, type, name) TS_TYPED(type, (host)->object((host), (name), sizeof(type)))

/* The host calls add_nodes whenever it builds the frame. `host` outlasts the plug-in. */
typedef struct PlugIn {
    void (*add_nodes)(Host *host);
} PlugIn;

/* Each plug-in defines `PLUG_IN_EXPORT const PlugIn plug_in`. */
#ifdef _WIN32
#define PLUG_IN_EXPORT __declspec(dllexport)
#else
#define PLUG_IN_EXPORT __attribute__((visibility("default")))
#endif

#endif
