/* A body that holds very many objects, by its uses or by its guards, or has lent them to very many runs. */
#include "support/test.h"

enum { MANY = 10000 };

static ts_use uses[MANY];
static int memory[MANY];
static int *values[MANY];

/* Every third is read, and every other has adopted its memory. Only the one in the middle has rank 3. */
static void create_many(void)
{
    for (size_t i = 0; i < MANY; i++) {
        const ts_guarded_options options = {.name = i == MANY / 2 ? "middle" : NULL, .rank = i == MANY / 2 ? 3 : 1};
        memory[i] = 0;
        uses[i].object =
            i % 2 ? ts_guarded_adopt(&memory[i], sizeof(int), &options) : ts_guarded_create(sizeof(int), &options);
        uses[i].mode = i % 3 == 0 ? TS_MODE_READ : TS_MODE_WRITE;
        values[i] = ts_guard_write(uses[i].object);
        ts_guard_end();
    }
}

static void destroy_many(void)
{
    for (size_t i = 0; i < MANY; i++) {
        EXPECT(object_is_free(uses[i].object));
        ts_guarded_destroy(uses[i].object);
    }
}

static void expect_held(size_t index)
{
    const bool writes = uses[index].mode == TS_MODE_WRITE;
    EXPECT(ts_holds(uses[index].object, TS_MODE_READ));
    EXPECT_EQ(ts_holds(uses[index].object, TS_MODE_WRITE), writes);
    TS_CHECK_READ(values[index]);
    if (writes) {
        TS_CHECK_WRITE(values[index]);
    }
}

static void expect_range_held(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot, (void)arg;
    for (size_t i = begin; i < end; i++) {
        expect_held(i);
    }
}

static void expect_all_held(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    EXPECT_OK(ts_parallel_for(MANY, expect_range_held, NULL, NULL));
}

static void open_guards(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        EXPECT_OK(ts_guard_try(&uses[i], 1, NULL));
    }
}

static void end_guards(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ts_guard_end();
    }
}

/* ---- Uses and guards ---- */

TEST_IN(TWO_WORKERS, a_body_with_many_uses_holds_each_in_its_mode)
{
    create_many();
    EXPECT_OK(ts_access(uses, MANY, expect_all_held, NULL, NULL));
    destroy_many();
}

DUAL_TEST_IN(TWO_WORKERS, many_open_guards_are_lent_to_accesses_and_loops)
{
    create_many();
    open_guards(MANY);
    EXPECT_OK(ts_access(uses, MANY, expect_all_held, NULL, NULL));
    end_guards(MANY);
    destroy_many();
}

/* Each guard takes two new objects, and borrows one from an earlier guard. */
TEST_IN(NO_SCHEDULER, a_body_holds_just_what_its_open_guards_do_as_they_come_and_go)
{
    create_many();
    uint64_t random = 1;
    unsigned held = 0;
    while (held < MANY) {
        if (held > 0 && random_below(&random, 3) == 0) {
            ts_guard_end();
            held -= 2;
            EXPECT(!ts_holds(uses[held].object, TS_MODE_READ) && !ts_holds(uses[held + 1].object, TS_MODE_READ));
        } else {
            const ts_use borrowed = TS_READ(uses[random_below(&random, held + 1)].object);
            EXPECT_OK(ts_guard_try(TS_USES(uses[held], borrowed, uses[held + 1]), NULL));
            held += 2;
        }
        if (held > 0) {
            expect_held(random_below(&random, held));
        }
    }
    expect_range_held(0, MANY, 0, NULL);
    end_guards(MANY / 2);
    destroy_many();
}

static void submit_note(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(arg)), note_body, LETTER('p'), NULL)));
}

static const char *order_of_request_for(unsigned rank, bool under_guards)
{
    ts_guarded *wanted = int_create("wanted", rank);
    holder owner;
    notes_clear();
    holder_start(&owner, TS_WRITE(wanted));
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(wanted)), note_body, LETTER('q'), NULL)));
    if (under_guards) {
        open_guards(MANY);
        submit_note(NULL, wanted);
        end_guards(MANY);
    } else {
        EXPECT_OK(ts_access(uses, MANY, submit_note, wanted, NULL));
    }
    holder_finish(&owner);
    ts_guarded_destroy(wanted);
    return notes();
}

TEST_IN(SINGLE_THREADED, a_request_passes_only_if_it_outranks_the_highest_of_many_grants)
{
    create_many();
    EXPECT_TEXT(order_of_request_for(3, false), "qp");
    EXPECT_TEXT(order_of_request_for(4, false), "pq");
    EXPECT_TEXT(order_of_request_for(3, true), "qp");
    EXPECT_TEXT(order_of_request_for(4, true), "pq");
    destroy_many();
}

#if TS_SAFETY_CHECKS
static void write_value(void *const objects[], void *arg)
{
    (void)objects;
    TS_CHECK_WRITE(arg);
}

DEATH_TEST_IN(ONE_WORKER, the_one_object_that_many_uses_leave_out_is_reported, "undeclared write", "middle")
{
    create_many();
    uses[MANY / 2] = uses[0];
    ts_access(uses, MANY, write_value, values[MANY / 2], NULL);
}

DEATH_TEST_IN(ONE_WORKER, a_write_under_one_of_many_read_guards_is_reported, "write under a read grant", "middle")
{
    create_many();
    uses[MANY / 2].mode = TS_MODE_READ;
    open_guards(MANY);
    write_value(NULL, values[MANY / 2]);
}
#endif

/* ---- Runs ---- */

/* The body writes uses[1], which every run reads. Each run also uses one object of its own. */
enum { SHARED = 1, FIRST_RUN = 2, RUNS = 2000 };

static ts_graph *graphs[RUNS];
static ts_signal *may_end[2]; /* for the even runs, and for the odd */

static void build_graphs(void)
{
    create_many();
    may_end[0] = ts_signal_create(NULL);
    may_end[1] = ts_signal_create(NULL);
    for (size_t i = 0; i < RUNS; i++) {
        graphs[i] = graph_of_one(TS_USES(TS_READ(uses[SHARED].object), uses[FIRST_RUN + i]), wait_body, may_end[i % 2]);
    }
}

static void expect_range_lent(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const bool *has_ended = arg;
    for (size_t i = begin; i < end; i++) {
        const ts_use use = uses[FIRST_RUN + i];
        EXPECT_EQ(ts_holds(use.object, use.mode), has_ended[i % 2] || use.mode == TS_MODE_READ);
        EXPECT(ts_holds(uses[SHARED].object, TS_MODE_READ));
        EXPECT_EQ(ts_holds(uses[SHARED].object, TS_MODE_WRITE), has_ended[0] && has_ended[1]);
    }
}

static void lend_and_take_back(void *const objects[], void *arg)
{
    (void)objects;
    static ts_task *runs[RUNS];
    for (size_t i = 0; i < RUNS; i++) {
        runs[i] = ts_graph_run_async(graphs[i], NULL);
    }
    bool has_ended[2] = {false, false};
    EXPECT_OK(ts_parallel_for(RUNS, expect_range_lent, has_ended, NULL));
    for (size_t parity = 2; parity-- > 0;) {
        ts_signal_trigger(may_end[parity]);
        for (size_t i = parity; i < RUNS; i += 2) {
            EXPECT_OK(ts_join(runs[i]));
        }
        has_ended[parity] = true;
        EXPECT_OK(ts_parallel_for(RUNS, expect_range_lent, has_ended, NULL));
    }
    for (size_t i = 0; i < RUNS; i++) {
        runs[i] = ts_graph_run_async(graphs[i], NULL);
    }
    *(ts_task ***)arg = runs;
}

TEST_IN(TWO_WORKERS | SINGLE_THREADED, a_body_gets_back_what_it_lent_as_each_of_many_runs_ends)
{
    build_graphs();
    ts_task **unawaited = NULL;
    ASSERT_OK(ts_access(uses, MANY, lend_and_take_back, (void *)&unawaited, NULL));
    for (size_t i = 0; i < RUNS; i++) {
        EXPECT_OK(ts_poll(unawaited[i]));
        ts_task_release(unawaited[i]);
        ts_graph_destroy(graphs[i]);
    }
    ts_signal_release(may_end[0]);
    ts_signal_release(may_end[1]);
    destroy_many();
}

static void lend_and_write_shared(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    ts_detach(ts_graph_run_async(graphs[0], NULL));
    ts_signal_trigger(may_end[1]);
    for (size_t i = 1; i < RUNS; i += 2) {
        ts_join(ts_graph_run_async(graphs[i], NULL));
    }
    ts_access(&uses[SHARED], 1, forbidden_body, NULL, NULL);
}

DEATH_TEST_IN(ONE_WORKER, a_loan_is_remembered_while_many_later_ones_end, "lent to an unfinished run")
{
    build_graphs();
    ts_access(uses, MANY, lend_and_write_shared, NULL, NULL);
}
