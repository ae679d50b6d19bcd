/* A small game with one node of each kind, any of which can be made to go wrong from some run on.
 *
 * samples/version-1.digest is a recording of it, so what it computes must not change. */
#ifndef TESTS_GAME_H
#define TESTS_GAME_H

#include "support/test.h"

typedef enum game_node { INPUT, PULL, FLY, NESTED, OUTER, STAGE, COMMIT, PUBLISH, TOTAL, GAME_NODES } game_node;

typedef struct game_options {
    unsigned faulty; /* a bit for each game_node */
    uint32_t from_run;
    unsigned runs_in_flight;
} game_options;

void play_game(ts_digest *digest, uint32_t runs, game_options options);

/* The same, in a new digest. */
ts_digest *record_game(uint32_t runs, game_options options);

/* Compares two digests, and destroys both. */
ts_digest_comparison compare_and_destroy(ts_digest *first, ts_digest *second, ts_status expected);

/* Compiles, runs and destroys a graph, and returns its digest. */
ts_digest *record_graph(ts_graph *graph, unsigned runs);

ts_guarded *number_create(const char *name);

/* Adds the uint32_t at `arg` to that at objects[0]. */
void add_to_number(void *const objects[], void *arg);

ts_graph_node *add_adder(ts_graph *graph, const char *name, ts_guarded *number, uint32_t amount);

#endif
