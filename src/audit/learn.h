/* Learning which memory the nodes of a graph share. Compiling has put them in a chain, so one runs at a time. An access
 * counts for that node if its strand follows the node's start, which takes in the node's loops, tasks and nested runs.
 *
 *   learn.c           Gives each byte a *pattern*, which says how each node has touched it.
 *   learn_sources.c   Sorts the bytes by *source*, such as a global or an allocation site. Those of one source and one
 *                     pattern are a *part*. That happens when they are freed, and for the rest when the user asks.
 *   learn_write.c     Makes objects of the parts, and writes them as C.
 *   learn_speed.c     Predicts the speed-up.
 *   learn_libc.c      Stands in for the state of rand.
 *
 * Patterns only gain, and every shortcut joins some. So it may order nodes for nothing, but never loses a conflict.
 * All learners are under one lock, which comes before that of the blocks. */
#ifndef TSI_AUDIT_LEARN_H
#define TSI_AUDIT_LEARN_H

#include "audit/strands.h"

/* ---- For the rest of audit ---- */

extern tsi_atomic tsi_learner_count;

static inline bool tsi_is_learning(void) { return tsi_load(&tsi_learner_count) > 0; }

void tsi_learn_start(void);
void tsi_learning_begins(const ts_graph *graph);
void tsi_learning_ends(const ts_graph *graph);
void tsi_learned_write(const ts_graph *graph, unsigned workers, FILE *stream, ts_status *status);

/* What a node does that gets a warning, and no object. */
typedef enum tsi_habit { TSI_WRITES_LOCALS = 1, TSI_USES_STDIO = 2, TSI_TAKES_OBJECTS = 4 } tsi_habit;

void tsi_learn_stdio(void);

/* These need the thread to be inside. */
void tsi_learn_node_begins(const ts_graph_node *node);
void tsi_learn_node_ends(const ts_graph_node *node);
void tsi_learn_access(uintptr_t address, size_t size, ts_mode mode, bool is_atomic);
void tsi_learn_habit(tsi_habit habit);
void tsi_learn_free(uintptr_t begin, size_t size, bool lasts); /* a write of the block, and unless it lasts, its end */
void tsi_learn_forget(uintptr_t begin, uintptr_t end);

/* ---- For its own files, which are inside and have the lock ---- */

/* A map whose entries are sorted by key. All zero is empty. */
typedef struct tsi_map {
    struct tsi_map_entry {
        uint64_t key;
        void *value;
    } *entries;
    size_t count, capacity;
} tsi_map;

/* The value for the key. A new one is `size` zeroed bytes. Values never move. */
void *tsi_map_value(tsi_map *map, uint64_t key, size_t size);
void tsi_map_free(tsi_map *map);

/* How one node has touched a byte. A write counts as a read too, so more bits always mean more conflicts. */
enum { TSI_WAY_READ = 1, TSI_WAY_WRITE = 2, TSI_WAY_PLAIN = 4, TSI_WAY_UNLOCKED = 8 };

/* The number of an array of ways, by position. Once all are taken, the *overflow* gains whatever has none. */
typedef uint16_t tsi_pattern;
enum { TSI_UNTOUCHED, TSI_OVERFLOW, TSI_PATTERNS = 1 << 15 };

typedef struct tsi_ways {
    bool is_shared;  /* by two nodes or more */
    bool is_written; /* by any */
    uint8_t of[];
} tsi_ways;

typedef struct tsi_learned_node {
    size_t runs;
    uint64_t time; /* of all of those */
    unsigned habits;
} tsi_learned_node;

enum { TSI_PAGE_BYTES = 4096, TSI_RECENT = 256 };

typedef struct tsi_learner {
    struct tsi_learner *next;
    const ts_graph *graph;
    size_t node_count;
    tsi_learned_node *nodes;

    const ts_graph_node *running; /* or NULL */
    tsi_stretch first_stretch;    /* of that node */
    uint64_t start;

    tsi_map pages;   /* arrays of patterns, by address over TSI_PAGE_BYTES */
    tsi_map sources; /* by a hash of what tells them apart */
    tsi_map sites;   /* pointers to sources, by a hash of the calls that allocate */

    struct tsi_map_entry recent_pages[TSI_RECENT];
    struct tsi_step_taken {
        size_t position;
        tsi_pattern from, to;
        uint8_t way;
    } recent_steps[TSI_RECENT];

    tsi_ways *draft;
    size_t pattern_count;
    tsi_ways *ways[TSI_PATTERNS];
    tsi_pattern by_hash[2 * TSI_PATTERNS]; /* with open addressing */
} tsi_learner;

tsi_pattern tsi_pattern_join(tsi_learner *self, tsi_pattern one, tsi_pattern other);

/* Some neighbouring bytes of one page, which all have one pattern. */
typedef struct tsi_streak {
    uintptr_t begin, end;
    tsi_pattern *patterns;
} tsi_streak;

/* The first bytes of [begin, end) that have been touched. False if there are none. */
bool tsi_next_streak(const tsi_learner *self, uintptr_t begin, uintptr_t end, tsi_streak *found);

#define TSI_EACH_STREAK(streak, learner, low, high) \
    for (tsi_streak streak = {.end = (low)}; tsi_next_streak((learner), (streak).end, (high), &(streak));)

/* ---- learn_sources.c ---- */

typedef enum tsi_source_kind { TSI_IN_GLOBAL, TSI_IN_HEAP, TSI_IN_STACK, TSI_IN_OTHER } tsi_source_kind;

typedef struct tsi_memory_source {
    tsi_source_kind kind;
    tsi_label name; /* a symbol, "file.c:12", or empty */
    size_t size;    /* of the variable or the block, if offsets mean anything */
    size_t layouts; /* Offsets mean something only if this is 1. */
    bool has_freed_large;
    tsi_map shapes; /* The joined patterns of its small blocks, by their size. */
    tsi_map parts;  /* by pattern; only those in which nodes conflict */
} tsi_memory_source;

typedef struct tsi_part {
    const tsi_memory_source *source;
    const tsi_ways *ways;
    size_t ranges;      /* 0 if its offsets are not known */
    size_t begin, end;  /* of the first range */
    size_t last, limit; /* of the last */
    size_t stride;      /* 0 unless they are evenly spaced */
} tsi_part;

/* Files the bytes that are about to be forgotten. */
void tsi_sources_add_freed(tsi_learner *self, uintptr_t begin, uintptr_t end, bool is_block);

/* Files all the others. It may be repeated. */
void tsi_sources_add_live(tsi_learner *self);
void tsi_sources_free(tsi_learner *self);

/* ---- learn_write.c, learn_speed.c ---- */

void tsi_learner_write(tsi_learner *self, unsigned workers, FILE *stream);

/* `objects` has the ways of each. */
void tsi_learner_write_speed(const tsi_learner *self, uint8_t *const *objects, size_t count, unsigned workers,
                             FILE *stream);

#endif
