/* How the engine tells the audit library what happens. In a program without that library a hook is
 * one test of a pointer, and without TS_SAFETY_CHECKS it is nothing at all. */
#ifndef TSI_AUDIT_HOOKS_H
#define TSI_AUDIT_HOOKS_H

#include "base/hooks.h"

#include <stdio.h>

struct ts_graph;
struct ts_graph_node;
struct tsi_body;
struct tsi_loan;
struct tsi_run;
struct tsi_turn;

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

/* Audit cuts an item-wise node's items into at most so many tiles. */
enum { TSI_AUDITED_TILES = 1024 };

enum { TSI_LOOP_KEYS = 31 };

/* What audit keeps in each loop. See audit/loops.c. */
typedef struct tsi_audit_loop {
    const void *start; /* the key that its chunks follow */
    tsi_chunk_kind kind;
    unsigned slots;
    tsi_atomic dealt;
    tsi_atomic taken;             /* a bit for each slot */
    uint32_t keys[TSI_LOOP_KEYS]; /* only their addresses are used */
} tsi_audit_loop;

/* What audit keeps in each body. A new body's is all zero. */
typedef struct tsi_audit_mark {
    size_t stamp;              /* names the body's present rights; 0: they have no name yet */
    struct tsi_strand *strand; /* NULL in an access, and in what is part of its thread's own */
    unsigned work;             /* the number of its description, once it has one */
    unsigned exemptions;       /* its open ts_audit_exempt_begin */
    uint8_t calls;             /* a tsi_callee */

    /* A chunk's. */
    uint8_t key;
    bool dealt; /* the slot is on loan from the loop */
    unsigned slot;
    tsi_audit_loop *loop;
} tsi_audit_mark;

typedef struct tsi_auditor {
    /* After a region joins or leaves the tree, and outside the tree's lock. */
    void (*region_changed)(const tsi_region *region);

    /* After a body has lost a right, or begun or ended an exemption. */
    void (*rights_changed)(struct tsi_body *body);
    void (*run_borrows)(struct tsi_body *starter, const struct tsi_loan *loan);

    /* Around code of the user's that a lock of ts's own orders. */
    void (*exempt)(bool begins);

    /* For an array that ts has read or written at the call that returns to `code`. */
    void (*touch)(const void *memory, size_t size, ts_mode mode, uintptr_t code);

    /* Order, through a key, which is any address: see audit/strands.h. The running code releases before the step that
     * others may see, and acquires after it has seen theirs. Between two bodies those do nothing. */
    void (*release)(const void *key);
    void (*acquire)(const void *key);
    void (*pass)(const void *from, const void *to);

    /* For memory of ts's own that is about to be used again, or given back: ends its history and its keys. */
    void (*forget)(const void *memory, size_t size);

    /* Until it is forgotten, any use of it is reported. */
    void (*scratch_ends)(const void *memory, size_t size);

    /* Just after a body becomes the innermost, and just before it stops being that. They cover its `grants`. */
    void (*body_begins)(struct tsi_body *body);
    void (*body_ends)(const struct tsi_body *body);

    /* While the running body holds any other turn. */
    void (*turn_begins)(const struct tsi_turn *turn);
    void (*turn_ends)(const struct tsi_turn *turn);

    void (*run_begins)(const struct tsi_run *run);
    void (*run_ends)(const struct tsi_run *run);

    /* At least once after a node's predecessors have ended, even if it is skipped; and as its body or its host's
     * starts. */
    void (*node_is_ready)(const struct tsi_run *run, const struct ts_graph_node *node);
    void (*node_begins)(struct ts_graph_node *node);

    /* Before each call of a loop's function. With `deal`, *slot may become another, which is the
     * runner's alone until its next call. */
    void (*chunk_begins)(struct tsi_body *chunk, tsi_audit_loop *loop, unsigned *slot, bool deal);

    /* Before the calls for a tile of item-wise nodes. */
    void (*tile_begins)(struct tsi_body *chunk, size_t tile);

    /* After on_thread_start; and on a thread that has seen the scheduler stop. */
    void (*thread_has_started)(void);
    void (*all_work_has_ended)(void);

    /* As ts_worker_index returns. It may give another. */
    void (*worker_index_given)(int *index);

    /* Writes a line for each use that the node has not needed, and adds their number to *count. */
    void (*write_unused)(const struct ts_graph_node *node, FILE *stream, size_t *count);

    /* For a plan that `learns`: before it is made, once it is, and before it goes. */
    void (*can_learn)(bool *can);
    void (*learning_begins)(const struct ts_graph *graph);
    void (*learning_ends)(const struct ts_graph *graph);

    /* Predicts for that many workers. Sets TS_OK or TS_NO_MEMORY. */
    void (*write_learned)(const struct ts_graph *graph, unsigned workers, FILE *stream, ts_status *status);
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

/* In a public function: counts its access to `count` items as its caller's, if the call has succeeded. */
#ifdef __GNUC__
#define TSI_AUDIT_ARRAY(status, array, count, size, mode) \
    TSI_AUDIT(touch(array, (status) == TS_OK && (array) ? (count) * (size) : 0, mode, \
                    (uintptr_t)__builtin_return_address(0)))
#else
#define TSI_AUDIT_ARRAY(status, array, count, size, mode) ((void)0)
#endif

#endif
