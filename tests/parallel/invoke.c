#include "support/test.h"

DUAL_TEST(each_branch_is_called_once_with_its_own_arg)
{
    counter calls[40] = {0};
    ts_branch branches[40];
    for (size_t i = 0; i < COUNT_OF(branches); i++) {
        branches[i] = (ts_branch){count_task, &calls[i]};
    }
    EXPECT_OK(ts_parallel_invoke(NULL, 0, NULL));
    EXPECT_OK(ts_parallel_invoke(branches, COUNT_OF(branches), NULL));
    for (size_t i = 0; i < COUNT_OF(branches); i++) {
        EXPECT_EQ(counter_get(&calls[i]), 1);
    }
}

static void meet_partner(void *arg) { counter_meet(arg, 2); }

DUAL_TEST_IN(PARALLEL, branches_run_in_parallel_where_workers_are_free)
{
    counter met = {0};
    EXPECT_OK(ts_parallel_invoke((ts_branch[]){{meet_partner, &met}, {meet_partner, &met}}, 2, NULL));
}

DUAL_TEST_IN(SERIAL, otherwise_branches_run_in_order_until_one_fails)
{
    ts_branch branches[] = {
        {note_task, LETTER('a')}, {note_task, LETTER('b')}, {fail_task, NULL}, {forbidden_task, NULL}};
    EXPECT_STATUS(ts_parallel_invoke(branches, COUNT_OF(branches), NULL), TS_FAILED);
    EXPECT_TEXT(notes(), "ab");
}

DUAL_TEST(a_cancelled_or_malformed_invoke_calls_no_branch)
{
    ts_invoke_options options = {.token = cancelled_token()};
    ts_branch branches[] = {{forbidden_task, NULL}, {NULL, NULL}};
    EXPECT_STATUS(ts_parallel_invoke(branches, 1, &options), TS_CANCELLED);
    EXPECT_STATUS(ts_parallel_invoke(branches, 2, NULL), TS_INVALID);
    ts_token_release(options.token);
}

enum { KEYS = 3000 };

typedef struct span {
    unsigned *keys;
    size_t count;
} span;

static void swap(unsigned *a, unsigned *b)
{
    unsigned saved = *a;
    *a = *b;
    *b = saved;
}

static void quicksort(void *arg)
{
    const span *all = arg;
    if (all->count < 2) {
        return;
    }
    TS_CHECK_WRITE(all->keys);
    size_t split = 0;
    for (size_t i = 1; i < all->count; i++) {
        if (all->keys[i] < all->keys[0]) {
            swap(&all->keys[i], &all->keys[++split]);
        }
    }
    swap(&all->keys[0], &all->keys[split]);
    span lower = {all->keys, split};
    span upper = {all->keys + split + 1, all->count - split - 1};
    EXPECT_OK(ts_parallel_invoke((ts_branch[]){{quicksort, &lower}, {quicksort, &upper}}, 2, NULL));
}

static void shuffle_and_sort(void *const objects[], void *arg)
{
    (void)arg;
    unsigned *keys = objects[0];
    uint64_t seed = 7;
    for (unsigned i = 0; i < KEYS; i++) {
        keys[i] = i;
        swap(&keys[i], &keys[random_below(&seed, i + 1)]);
    }
    quicksort(&(span){keys, KEYS});
    for (unsigned i = 0; i < KEYS; i++) {
        EXPECT_EQ(keys[i], i);
    }
}

DUAL_TEST(a_quicksort_of_guarded_data_runs_under_the_callers_grant)
{
    ts_guarded *object = ts_guarded_create(KEYS * sizeof(unsigned), NULL);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), shuffle_and_sort, NULL, NULL));
    ts_guarded_destroy(object);
}

/* Deep in a recursion of tiny branches, a call may make no loop. */
static void fork_and_misuse(void *arg)
{
    const int depth = *(const int *)arg;
    const ts_branch forbidden[] = {{forbidden_task, NULL}};
    if (depth == 0) {
        return;
    }
    int below = depth - 1;
    EXPECT_OK(ts_parallel_invoke((ts_branch[]){{fork_and_misuse, &below}, {fork_and_misuse, &below}}, 2, NULL));
    if (depth == 8) {
        const ts_invoke_options cancelled = {.token = cancelled_token()};
        EXPECT_STATUS(ts_parallel_invoke(forbidden, (size_t)-1, NULL), TS_INVALID);
        EXPECT_STATUS(ts_parallel_invoke(forbidden, 1, &cancelled), TS_CANCELLED);
        EXPECT_STATUS(ts_parallel_invoke((ts_branch[]){{fail_task, NULL}}, 1, NULL), TS_FAILED);
        ts_token_release(cancelled.token);
    }
}

TASK_TEST(calls_deep_in_a_recursion_are_checked_and_cancelled_and_fail_as_others_do) { fork_and_misuse(&(int){13}); }
