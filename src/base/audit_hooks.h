/* How the engine tells the audit library what happens. In a program without that library a hook is
 * one test of a pointer, and without TS_SAFETY_CHECKS it is nothing at all. */
#ifndef TSI_AUDIT_HOOKS_H
#define TSI_AUDIT_HOOKS_H

#include "base/hooks.h"

#include <stdio.h>

struct ts_graph_node;
struct tsi_body;
struct tsi_loan;

/* The user's code that an access calls. Only a body has uses that its author can change. */
typedef enum tsi_callee { TSI_CALLS_BODY, TSI_CALLS_COMMANDS, TSI_CALLS_DESTRUCTOR } tsi_callee;

/* What a loop's chunks call, on which the cure for an overlap depends. */
typedef enum tsi_chunk_kind {
    TSI_CHUNK_RANGE,
    TSI_CHUNK_BRANCH,
    TSI_CHUNK_FOLD,
    TSI_CHUNK_MERGE,
    TSI_CHUNK_GATHER,
    TSI_CHUNK_APPLY,
    TSI_CHUNK_BAND,
    TSI_CHUNK_TILES
} tsi_chunk_kind;

/* Audit cuts an item-wise node's items into at most so many tiles, and tells all of them apart. */
enum { TSI_AUDITED_TILES = 4096 };

/* What audit keeps in each body. A new body's is all zero. */
typedef struct tsi_audit_mark {
    size_t stamp;                /* names the body's present rights; 0: they have no name yet */
    struct tsi_audit_loop *loop; /* the loop that the body is waiting for, if that borrows a write grant */
    unsigned slot;               /* a chunk's */
    bool dealt;                  /* the slot is on loan from the loop's record */
    uint8_t member;              /* in a call of an item-wise node: that node's place in its row, plus one */
    uint8_t calls;               /* a tsi_callee */
} tsi_audit_mark;

typedef struct tsi_auditor {
    /* After a region joins or leaves the tree, and outside the tree's lock. */
    void (*region_changed)(const tsi_region *region);

    void (*guard_ended)(struct tsi_body *body);
    void (*run_borrows)(struct tsi_body *starter, const struct tsi_loan *loan);
    void (*node_begins)(struct ts_graph_node *node);

    /* Around a blocking loop, whose slots are below `slots`. */
    void (*loop_begins)(struct tsi_body *caller, unsigned slots, tsi_chunk_kind kind);
    void (*loop_ended)(struct tsi_body *caller);

    /* Before each call of a loop's function. With `deal`, *slot may become another, which is the
     * runner's alone until its next call. */
    void (*chunk_begins)(struct tsi_body *chunk, unsigned *slot, bool deal);

    /* Before the calls for a tile of item-wise nodes, which starts at item `tile * size`. */
    void (*tile_begins)(struct tsi_body *chunk, size_t tile, size_t size);

    /* Writes a line for each use that the node has not needed, and adds their number to *count. */
    void (*write_unused)(const struct ts_graph_node *node, FILE *stream, size_t *count);
} tsi_auditor;

#if TS_SAFETY_CHECKS
/* Set before main, or never. Every node and chunk reads it, so it has a line to itself. */
extern struct tsi_audit {
    _Alignas(TSI_CACHE_LINE) const tsi_auditor *auditor;
} tsi_audit;
#define TSI_AUDIT_IS_ON (tsi_audit.auditor != NULL)
#define TSI_AUDIT(call) (tsi_audit.auditor ? tsi_audit.auditor->call : (void)0)
#else
#define TSI_AUDIT_IS_ON false
#define TSI_AUDIT(call) ((void)0)
#endif

#endif
