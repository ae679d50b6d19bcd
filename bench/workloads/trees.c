#include "workloads/trees.h"

#include <stdlib.h>

enum { COLUMN_BITS = 4, SKYNET_CHILDREN = 10 };

int (*wl_expand)(wl_subtree *tree, wl_subtree children[WL_MOST_CHILDREN]);

static uint64_t answer, expected_hash;

/* The path has the column of each queen placed, with the latest in its lowest bits. */
static bool is_attacked(const wl_subtree *board, int column)
{
    uint64_t path = board->path;
    for (int distance = 1; distance <= board->depth; distance++, path >>= COLUMN_BITS) {
        int apart = abs((int)(path % (1U << COLUMN_BITS)) - column);
        if (apart == 0 || apart == distance) {
            return true;
        }
    }
    return false;
}

BENCH_KERNEL static int expand_queens(wl_subtree *tree, wl_subtree children[WL_MOST_CHILDREN])
{
    if (tree->depth == wl.queens) {
        tree->total = 1;
        return 0;
    }
    int count = 0;
    for (int column = 0; column < wl.queens; column++) {
        if (!is_attacked(tree, column)) {
            children[count++] =
                (wl_subtree){.path = tree->path << COLUMN_BITS | (uint64_t)column, .depth = tree->depth + 1};
        }
    }
    return count;
}

/* The leaves are numbered from 0, and each is worth its number. */
BENCH_KERNEL static int expand_skynet(wl_subtree *tree, wl_subtree children[WL_MOST_CHILDREN])
{
    if (tree->depth == wl.skynet_depth) {
        tree->total = tree->path;
        return 0;
    }
    for (int i = 0; i < SKYNET_CHILDREN; i++) {
        children[i] = (wl_subtree){.path = tree->path * SKYNET_CHILDREN + (uint64_t)i, .depth = tree->depth + 1};
    }
    return SKYNET_CHILDREN;
}

/* The call for fib(n) has the depth wl.fib_1us - n. */
BENCH_KERNEL static int expand_fib(wl_subtree *tree, wl_subtree children[WL_MOST_CHILDREN])
{
    if (wl.fib_1us - tree->depth < 2) {
        tree->total = bench_work(tree->path, BENCH_STEPS_PER_US);
        return 0;
    }
    children[0] = (wl_subtree){.path = tree->path * 2, .depth = tree->depth + 1};
    children[1] = (wl_subtree){.path = tree->path * 2 + 1, .depth = tree->depth + 2};
    return 2;
}

void wl_prepare_nqueens(void) { wl_expand = expand_queens; }

void wl_prepare_skynet(void) { wl_expand = expand_skynet; }

void wl_prepare_fib_1us(void) { wl_expand = expand_fib; }

void wl_tree_answer(uint64_t total) { answer = total; }

static uint64_t solve_serially(wl_subtree *tree)
{
    wl_subtree children[WL_MOST_CHILDREN];
    int count = wl_expand(tree, children);
    for (int i = 0; i < count; i++) {
        tree->total += solve_serially(&children[i]);
    }
    return tree->total;
}

static void run_serially(void) { wl_tree_answer(solve_serially(&(wl_subtree){0})); }

static void verify_answer(void)
{
    wl_check_hash(&expected_hash, answer);
    answer = 0;
}

static const wl_sampling sampling = {.runs = 1, .verify = verify_answer};

wl_result wl_measure_tree(wl_fn run)
{
    expected_hash = 0;
    run_serially();
    verify_answer();
    double ns = wl_sample_ns(run, sampling);
    return (wl_result){.run_ns = ns, .value = ns / 1e6};
}

wl_result wl_measure_tree_efficiency(wl_fn run)
{
    expected_hash = 0;
    return wl_sample_efficiency(run, run_serially, sampling);
}
