/* How the engine tells the harness what happens. Without TS_SAFETY_CHECKS a hook is nothing at all. */
#ifndef TSI_HOOKS_H
#define TSI_HOOKS_H

#include "base/list.h"
#include "platform/atomic.h"

#include <stdint.h>
#include <ts/status.h>

#if TS_SAFETY_CHECKS
#define TSI_HOOK(call) call
#define TSI_HARNESS_FIELD(declaration) declaration;
#else
#define TSI_HOOK(call) ((void)0)
#define TSI_HARNESS_FIELD(declaration)
#endif

#define TSI_NET_HOOK(call) TSI_HOOK(call)

/* Whether a task keeps a copy of its name. */
#define TSI_TASK_NAMES TS_SAFETY_CHECKS

struct ts_graph;
struct ts_guarded;

/* Memory that belongs to an object: a node in the harness's tree of address ranges. */
typedef struct tsi_region {
    uintptr_t begin;
    uintptr_t end;
    uintptr_t subtree_end; /* the greatest `end` from here down */
    uint64_t serial;
    struct tsi_region *children[2];
    struct ts_guarded *object;
    bool is_block; /* a registered heap block, and not the object's value */
} tsi_region;

/* What the harness keeps in each object. */
typedef struct tsi_object_record {
    tsi_atomic overlapped; /* another object has lain inside it */
    tsi_atomic compiled_uses;
    tsi_region region;
    tsi_list blocks;
} tsi_object_record;

void tsi_on_object_created(struct ts_guarded *object);
void tsi_on_object_destroying(struct ts_guarded *object); /* before it waits for queued accesses */
void tsi_on_object_destroyed(struct ts_guarded *object);
void tsi_on_values_swapped(struct ts_guarded *first, struct ts_guarded *second);

void tsi_on_graph_compiled(struct ts_graph *graph);
void tsi_on_graph_outdated(struct ts_graph *graph); /* before a compiled graph changes or goes */

/* Between these the deadlock net keeps quiet. Each is one atomic add, from any thread. */
void tsi_on_external_wait_begun(void);
void tsi_on_external_wait_ended(void);

#endif
