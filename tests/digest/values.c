/* What a digest records, and which difference it calls the first. */
#include "game.h"

static const game_options sound;

TEST_IN(NO_SCHEDULER, the_hash_is_xxh64)
{
    static const char text[] = "Nobody inspects the spammish repetition";
    EXPECT(ts_hash_bytes(0, NULL, 0) == UINT64_C(0xef46db3751d8e999));
    EXPECT(ts_hash_bytes(0, text, strlen(text)) == UINT64_C(0xfbcea83c8a378bf1));
    EXPECT(ts_hash_bytes(20141025, "xxhash", 6) == UINT64_C(0xb559b98d844e0635));
}

TEST(overlapping_runs_give_the_digest_of_serial_ones)
{
    const ts_digest_comparison result =
        compare_and_destroy(record_game(12, sound), record_game(12, (game_options){.runs_in_flight = 3}), TS_OK);
    EXPECT_EQ(result.compared, 24);
    EXPECT_EQ(result.unmatched, 0);
    EXPECT(result.node_index == SIZE_MAX);
}

/* Each later node goes wrong too, and many of those may run earlier. */
TEST(the_first_node_in_the_serial_order_is_named)
{
    static const char *const expected[GAME_NODES][3] = {
        [INPUT] = {"frame", "read input", "input"}, [PULL] = {"frame", "pull", "speeds"},
        [FLY] = {"frame", "fly", "heights"},        [NESTED] = {"inner", "step", "shard"},
        [OUTER] = {"frame", "shards", "shard"},     [STAGE] = {"frame", "commit", "log"},
        [COMMIT] = {"frame", "commit", "log"},      [PUBLISH] = {"frame", "publish", "front"},
        [TOTAL] = {"frame", "total", "total"}};
    for (unsigned node = 0; node < GAME_NODES; node++) {
        const game_options faulty = {.faulty = ~0U << node, .from_run = 2, .runs_in_flight = 2};
        const ts_digest_comparison result =
            compare_and_destroy(record_game(4, sound), record_game(4, faulty), TS_FAILED);
        EXPECT_EQ(result.run, 2);
        EXPECT_TEXT(result.graph, expected[node][0]);
        EXPECT_TEXT(result.node, expected[node][1]);
        EXPECT_TEXT(result.object, expected[node][2]);
    }
}

TEST_IN(SERIAL, runs_that_only_one_side_has_are_no_difference)
{
    const ts_digest_comparison result = compare_and_destroy(record_game(5, sound), record_game(3, sound), TS_OK);
    EXPECT_EQ(result.compared, 6);
    EXPECT_EQ(result.unmatched, 4);
    compare_and_destroy(ts_digest_create(NULL), record_game(1, sound), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "no run in common");
}

static ts_digest *record_unnamed(ts_site site, uint32_t second_amount)
{
    uint32_t amounts[] = {1, second_amount};
    ts_guarded *number = ts_guarded_create_at(site, sizeof(uint32_t), NULL);
    ts_graph *graph = ts_graph_create_at(site, NULL);
    ts_graph_add_at(site, graph, TS_USES(TS_WRITE(number)), add_to_number, &amounts[0], NULL);
    ts_graph_add_at(site, graph, TS_USES(TS_WRITE(number)), add_to_number, &amounts[1], NULL);
    ts_digest *digest = record_graph(graph, 1);
    ts_guarded_destroy(number);
    return digest;
}

TEST_IN(SERIAL, what_has_no_name_is_known_by_its_place_and_shown_by_its_site)
{
    compare_and_destroy(record_unnamed("src/a.c:1", 1), record_unnamed("C:\\game\\b.c:2", 1), TS_OK);
    const ts_digest_comparison result =
        compare_and_destroy(record_unnamed("C:\\game\\b.c:2", 1), record_unnamed("src/a.c:1", 2), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "run 0 of graph (b.c:2): object (b.c:2) differs after node 1 (b.c:2)");
    EXPECT_EQ(result.node_index, 1);
    EXPECT_TEXT(result.node, "b.c:2");
}

/* ---- Hash functions ---- */

static void point_at_arg(void *const objects[], void *arg) { *(void **)objects[0] = arg; }

static uint64_t hash_pointee(const void *value, void *object)
{
    EXPECT(ts_holds(*(ts_guarded **)object, TS_MODE_WRITE));
    TS_CHECK_READ(value);
    uint32_t *copy = TS_SCRATCH(uint32_t, 1);
    *copy = **(uint32_t *const *)value;
    return ts_hash_bytes(0, copy, sizeof *copy);
}

static ts_digest *record_pointer(uint32_t *pointee, ts_hash_fn hash)
{
    ts_guarded *object = ts_guarded_create(sizeof pointee, &(ts_guarded_options){.hash = hash, .hash_user = &object});
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(object)), point_at_arg, pointee, NULL);
    ts_digest *digest = record_graph(graph, 1);
    ts_guarded_destroy(object);
    return digest;
}

TEST_IN(SERIAL, a_pointer_differs_until_its_object_has_a_hash_function_or_opts_out)
{
    uint32_t values[] = {5, 5, 6};
    compare_and_destroy(record_pointer(&values[0], NULL), record_pointer(&values[1], NULL), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "if they hold pointers or padding, give its options a ts_hash_fn");
    compare_and_destroy(record_pointer(&values[0], hash_pointee), record_pointer(&values[1], hash_pointee), TS_OK);
    compare_and_destroy(record_pointer(&values[0], hash_pointee), record_pointer(&values[2], hash_pointee), TS_FAILED);
    EXPECT(!strstr(ts_error_message(), "pointers"));
    compare_and_destroy(record_pointer(&values[0], TS_UNHASHED), record_pointer(&values[2], TS_UNHASHED), TS_OK);
    compare_and_destroy(record_pointer(&values[0], NULL), record_pointer(&values[0], hash_pointee), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "a hash function only in the second digest");
}

static void do_nothing(void *const objects[], void *arg) { (void)objects, (void)arg; }

static uint64_t hash_user(const void *value, void *user)
{
    TS_CHECK_READ(value);
    return *(const uint32_t *)user;
}

static ts_digest *record_of_size(size_t size, ts_hash_fn hash, uint32_t outside)
{
    ts_guarded *object = ts_guarded_create(size, &(ts_guarded_options){.hash = hash, .hash_user = &outside});
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(object)), do_nothing, NULL, NULL);
    ts_digest *digest = record_graph(graph, 1);
    ts_guarded_destroy(object);
    return digest;
}

TEST_IN(SERIAL, an_object_of_size_0_counts_only_with_a_hash_function)
{
    compare_and_destroy(record_of_size(0, NULL, 1), record_of_size(0, NULL, 2), TS_OK);
    compare_and_destroy(record_of_size(0, hash_user, 1), record_of_size(0, hash_user, 2), TS_FAILED);
}

TEST_IN(SERIAL, a_difference_in_size_is_told)
{
    compare_and_destroy(record_of_size(4, NULL, 0), record_of_size(8, NULL, 0), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "4 bytes in the first digest and 8 in the second");
}

static ts_digest *record_front_and_result(ts_versioned_options options, uint32_t for_front, uint32_t for_result)
{
    options.user = &for_front;
    ts_versioned *versioned = ts_versioned_create(1, &options);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add_publish(graph, versioned, NULL);
    ts_graph_add(graph, TS_NO_USES, do_nothing, &for_result,
                 &(ts_graph_node_options){.result_size = 1, .result_hash = hash_user});
    ts_digest *digest = record_graph(graph, 1);
    ts_versioned_destroy(versioned);
    return digest;
}

TEST_IN(SERIAL, a_versioned_and_a_result_have_hash_functions_too)
{
    const ts_versioned_options own = {.resync = TS_RESYNC_OVERWRITE, .digest_hash = hash_user};
    const ts_versioned_options shared = {.hash = hash_user}, none = {.hash = hash_user, .digest_hash = TS_UNHASHED};
    compare_and_destroy(record_front_and_result(own, 1, 1), record_front_and_result(shared, 1, 1), TS_OK);
    compare_and_destroy(record_front_and_result(own, 1, 1), record_front_and_result(own, 2, 1), TS_FAILED);
    compare_and_destroy(record_front_and_result(none, 1, 1), record_front_and_result(none, 2, 1), TS_OK);
    compare_and_destroy(record_front_and_result(none, 1, 1), record_front_and_result(none, 1, 2), TS_FAILED);
    EXPECT(!ts_versioned_create(1, &(ts_versioned_options){.hash = TS_UNHASHED}));
    EXPECT_ERROR(TS_INVALID, "digest_hash");
}

static ts_digest *record_parts(uint32_t first, uint32_t middle, uint32_t last)
{
    uint32_t values[] = {first, middle, last};
    ts_guarded *whole = ts_guarded_adopt(values, sizeof values, &(ts_guarded_options){.name = "whole"});
    ts_guarded *part = ts_guarded_adopt(&values[1], sizeof *values, &(ts_guarded_options){.name = "part"});
    ts_graph *graph = ts_graph_create(NULL);
    add_adder(graph, NULL, whole, 1);
    add_adder(graph, NULL, part, 1);
    ts_digest *digest = record_graph(graph, 3);
    ts_guarded_destroy(part);
    ts_guarded_destroy(whole);
    return digest;
}

TEST(an_object_inside_another_is_hashed_only_as_itself)
{
    EXPECT_TEXT(compare_and_destroy(record_parts(0, 0, 0), record_parts(0, 1, 0), TS_FAILED).object, "part");
    EXPECT_TEXT(compare_and_destroy(record_parts(0, 0, 0), record_parts(1, 0, 0), TS_FAILED).object, "whole");
    EXPECT_TEXT(compare_and_destroy(record_parts(0, 0, 0), record_parts(0, 0, 1), TS_FAILED).object, "whole");
}

/* ---- Runs that go otherwise ---- */

typedef enum mishap { NO_MISHAP, DISABLES, FAILS, CANCELS, MISCOUNTS } mishap;

typedef struct run_plan {
    mishap mishap;
    ts_token *token;
} run_plan;

static bool is_enabled(void *plan, void *arg)
{
    (void)arg;
    return ((const run_plan *)plan)->mishap != DISABLES;
}

static void follow_plan(void *const objects[], void *arg)
{
    (void)arg;
    const run_plan *plan = ts_run_arg();
    *(uint32_t *)objects[0] = plan->mishap == MISCOUNTS;
    if (plan->mishap == FAILS) {
        ts_fail(TS_FAILED);
    } else if (plan->mishap == CANCELS) {
        ts_token_cancel(plan->token);
    }
}

static ts_digest *record_mishaps(mishap first, mishap second)
{
    ts_guarded *number = number_create("number");
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(number)), follow_plan, NULL,
                 &(ts_graph_node_options){.name = "risky", .enabled = is_enabled});
    add_adder(graph, "after", number, 1);
    ts_digest *digest = ts_digest_create(NULL);
    ASSERT_OK(ts_graph_set_digest(graph, digest));
    ASSERT_OK(ts_graph_compile(graph, NULL));
    for (unsigned run = 0; run < 2; run++) {
        run_plan plan = {run == 0 ? first : second, ts_token_create()};
        EXPECT_STATUS(ts_graph_run(graph, &(ts_run_options){.arg = &plan, .token = plan.token}),
                      plan.mishap == FAILS     ? TS_FAILED
                      : plan.mishap == CANCELS ? TS_CANCELLED
                                               : TS_OK);
        ts_token_release(plan.token);
    }
    ts_graph_destroy(graph);
    ts_guarded_destroy(number);
    return digest;
}

TEST(a_mishap_differs_only_if_one_side_lacks_it)
{
    static const char *const phrases[] = {[DISABLES] = ") is disabled in the second digest, but not in the first",
                                          [FAILS] = ") failed in the second digest, but not in the first",
                                          [CANCELS] = "the run was cancelled in the second digest"};
    for (mishap each = DISABLES; each <= CANCELS; each++) {
        compare_and_destroy(record_mishaps(each, NO_MISHAP), record_mishaps(each, NO_MISHAP), TS_OK);
        const ts_digest_comparison result =
            compare_and_destroy(record_mishaps(NO_MISHAP, NO_MISHAP), record_mishaps(NO_MISHAP, each), TS_FAILED);
        EXPECT_ERROR(TS_FAILED, phrases[each]);
        EXPECT_EQ(result.run, 1);
        EXPECT_TEXT(result.node, each == CANCELS ? "" : "risky");
    }
}

TEST_IN(SERIAL, a_difference_after_a_stopped_run_points_to_that)
{
    compare_and_destroy(record_mishaps(FAILS, NO_MISHAP), record_mishaps(FAILS, MISCOUNTS), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "An earlier run failed or was cancelled");
}

/* ---- Graphs ---- */

static ts_digest *record_edit(const char *graph_name, const char *added, const char *object_name)
{
    ts_guarded *number = number_create(object_name);
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = graph_name});
    ts_digest *digest = ts_digest_create(NULL);
    ASSERT_OK(ts_graph_set_digest(graph, digest));
    for (unsigned run = 0; run < 2; run++) {
        if (run == 0 || added) {
            add_adder(graph, run == 0 ? "first" : added, number, 1);
        }
        ASSERT_OK(ts_graph_compile(graph, NULL));
        ASSERT_OK(ts_graph_run(graph, NULL));
    }
    ts_graph_destroy(graph);
    ts_guarded_destroy(number);
    return digest;
}

TEST_IN(SERIAL, runs_count_on_across_an_edit_and_another_graph_is_an_error)
{
    EXPECT_EQ(compare_and_destroy(record_edit("g", "a", "n"), record_edit("g", "a", "n"), TS_OK).compared, 2);
    EXPECT_EQ(compare_and_destroy(record_edit("g", "a", "n"), record_edit("g", "b", "n"), TS_INVALID).run, 1);
    EXPECT_ERROR(TS_INVALID, "from another graph, at run 1 of graph \"g\"");
    EXPECT_ERROR(TS_INVALID, "the second digest has node \"b\"");
    EXPECT_TEXT(compare_and_destroy(record_edit("g", NULL, "n"), record_edit("g", "a", "n"), TS_INVALID).node, "a");
    EXPECT_ERROR(TS_INVALID, "the first digest has no more nodes");
    compare_and_destroy(record_edit("g", "a", "n"), record_edit("g", "a", "m"), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "to object \"m\"");
    compare_and_destroy(record_edit("g", "a", "n"), record_edit("h", "a", "n"), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "it has no run of graph \"g\"");
}

enum { GRAPHS = 20 };

/* Half of the graphs share a name. Those from `first_faulty` on go wrong. */
static ts_digest *record_many(bool backwards, uint32_t first_faulty)
{
    ts_digest *digest = ts_digest_create(NULL);
    ts_guarded *numbers[GRAPHS];
    ts_graph *graphs[GRAPHS];
    for (uint32_t i = 0; i < GRAPHS; i++) {
        const char name[] = {(char)(i % 2 ? 'a' + i : 0), 0};
        graphs[i] = ts_graph_create(&(ts_graph_options){.name = name});
        add_adder(graphs[i], "add", numbers[i] = number_create("number"), i + (i >= first_faulty));
        ASSERT_OK(ts_graph_compile(graphs[i], NULL));
        ASSERT_OK(ts_graph_set_digest(graphs[i], digest));
    }
    ts_task *runs[GRAPHS];
    for (size_t i = 0; i < GRAPHS; i++) {
        const size_t at = backwards ? GRAPHS - 1 - i : i;
        runs[at] = ts_graph_run_async(graphs[at], NULL);
    }
    for (size_t i = 0; i < GRAPHS; i++) {
        ASSERT_OK(ts_join(runs[i]));
        ts_graph_destroy(graphs[i]);
        ts_guarded_destroy(numbers[i]);
    }
    return digest;
}

TEST(graphs_may_run_in_any_order_and_the_first_to_start_counts_as_first)
{
    EXPECT_EQ(compare_and_destroy(record_many(false, GRAPHS), record_many(true, GRAPHS), TS_OK).compared, GRAPHS);
    compare_and_destroy(record_many(false, GRAPHS), record_many(false, 6), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "with 3 earlier graphs of that name");
}

TEST_IN(SERIAL, a_digest_keeps_only_its_latest_runs)
{
    const ts_digest_options small = {.max_bytes = 4096};
    size_t bytes[2];
    ts_digest *digests[2];
    for (size_t i = 0; i < 2; i++) {
        ts_digest_destroy(record_game(1, sound)); /* fills the pools */
        const size_t before = allocator_live_bytes();
        play_game(digests[i] = ts_digest_create(&small), 200, (game_options){.faulty = (unsigned)i, .from_run = 199});
        bytes[i] = allocator_live_bytes() - before;
    }
    EXPECT(bytes[1] < 8 * small.max_bytes);
    const ts_digest_comparison result = compare_and_destroy(digests[0], digests[1], TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "The earliest runs were not kept");
    EXPECT(result.run == 199 && result.compared < 40);
}

TEST_IN(SERIAL, a_digest_may_go_before_its_graph)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_digest *digest = ts_digest_create(NULL);
    ASSERT_OK(ts_graph_set_digest(graph, digest));
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_run(graph, NULL));
    ASSERT_OK(ts_digest_compare(digest, digest, NULL));
    ASSERT_OK(ts_digest_destroy(digest));
    ASSERT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
}

static void destroy_digest(void *const objects[], void *digest)
{
    (void)objects;
    ts_digest_destroy(digest);
}

DEATH_TEST_IN(ONE_WORKER, destroying_a_digest_during_a_run_is_fatal, "ts_digest_destroy", "await the run first")
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_digest *digest = ts_digest_create(NULL);
    ts_graph_add(graph, TS_NO_USES, destroy_digest, digest, NULL);
    ts_graph_set_digest(graph, digest);
    ts_graph_compile(graph, NULL);
    ts_graph_run(graph, NULL);
}

TEST_IN(NO_SCHEDULER, bad_arguments_are_refused)
{
    EXPECT(!ts_digest_create(&(ts_digest_options){.reserved = {&(int){0}}}));
    EXPECT_ERROR(TS_INVALID, "`reserved`");
    EXPECT(!ts_digest_load(NULL));
    ts_digest *digest = ts_digest_create(NULL);
    EXPECT_STATUS(ts_digest_save(digest, NULL), TS_INVALID);
    EXPECT_STATUS(ts_digest_save(NULL, "unused"), TS_INVALID);
    EXPECT_STATUS(ts_digest_compare(NULL, digest, NULL), TS_INVALID);
    EXPECT_STATUS(ts_digest_compare(digest, ts_digest_load("no such file"), NULL), TS_SYSTEM_ERROR);
    EXPECT(ts_graph_set_digest(NULL, digest) != TS_OK);
    EXPECT_OK(ts_digest_destroy(digest));
    EXPECT_OK(ts_digest_destroy(NULL));
}
