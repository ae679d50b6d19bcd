/* Trees of tasks. One run solves a zeroed root in a task, and passes its total to wl_tree_answer. To solve a subtree:
 * call wl_expand, launch a task that solves each child, join them all, and add their totals to the subtree's. */
#ifndef BENCH_WORKLOADS_TREES_H
#define BENCH_WORKLOADS_TREES_H

#include "workloads/sampling.h"

BENCH_BEGIN_DECLS

enum { WL_MOST_CHILDREN = 16 };

typedef struct wl_subtree {
    uint64_t path; /* the choices that lead here from the root */
    uint64_t total;
    int depth;
} wl_subtree;

/* Fills in the children and returns their number. A leaf has none, and gets its total. */
extern int (*wl_expand)(wl_subtree *tree, wl_subtree children[WL_MOST_CHILDREN]);

void wl_tree_answer(uint64_t total);

/* Each sets wl_expand. */
void wl_prepare_nqueens(void);
void wl_prepare_skynet(void);
void wl_prepare_fib_1us(void);

/* Milliseconds per tree. */
wl_result wl_measure_tree(wl_fn run);

/* Percent of a perfect split. */
wl_result wl_measure_tree_efficiency(wl_fn run);

BENCH_END_DECLS

#endif
