/* Saving, loading and checking against a file. */
#include "game.h"

#include <stdlib.h>

#define VERSION_1 SAMPLES "version-1.digest"

enum { SAMPLE_RUNS = 3, HEADER = 40 };

static const game_options sound;

typedef struct path {
    char text[64];
} path;

static path scratch_path(void)
{
    static unsigned made;
    path result;
    snprintf(result.text, sizeof result.text, "scratch-%llx-%u.digest", (unsigned long long)ts_now(), made++);
    return result;
}

typedef struct contents {
    size_t size;
    unsigned char bytes[4096];
} contents;

static contents read_file(const char *name)
{
    contents result = {0};
    FILE *file = fopen(name, "rb");
    ck_assert_ptr_nonnull(file);
    result.size = fread(result.bytes, 1, sizeof result.bytes, file);
    fclose(file);
    ck_assert_uint_lt(result.size, sizeof result.bytes);
    return result;
}

static ts_digest *load_bytes(const void *bytes, size_t size)
{
    const path name = scratch_path();
    FILE *file = fopen(name.text, "wb");
    EXPECT(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    ts_digest *digest = ts_digest_load(name.text);
    remove(name.text);
    return digest;
}

TEST(the_sample_of_version_1_still_matches_its_game)
{
    const game_options overlapped = {.runs_in_flight = 2}, faulty = {.faulty = 1 << FLY, .from_run = 1};
    EXPECT_EQ(compare_and_destroy(ts_digest_load(VERSION_1), record_game(SAMPLE_RUNS, overlapped), TS_OK).compared,
              2 * SAMPLE_RUNS);
    compare_and_destroy(ts_digest_load(VERSION_1), record_game(SAMPLE_RUNS, faulty), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "run 1 of graph \"frame\" (game.c:");
    EXPECT_ERROR(TS_FAILED, "object \"heights\"");
}

TEST_IN(SINGLE_THREADED, saving_replaces_a_file_with_the_bytes_that_recording_writes)
{
    const path recorded = scratch_path(), saved = scratch_path();
    ts_digest *digest = ts_digest_create(&(ts_digest_options){.record_path = recorded.text});
    ASSERT_OK(ts_digest_save(digest, saved.text));
    play_game(digest, 2, sound);
    ASSERT_OK(ts_digest_save(digest, saved.text));
    EXPECT_STATUS(ts_digest_save(digest, recorded.text), TS_INVALID);
    const contents first = read_file(recorded.text), second = read_file(saved.text);
    EXPECT(first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0);
    EXPECT_EQ(compare_and_destroy(digest, ts_digest_load(saved.text), TS_OK).compared, 4);
    EXPECT(remove(recorded.text) == 0 && remove(saved.text) == 0);
}

TEST_IN(SINGLE_THREADED, a_file_has_every_run_and_a_saved_one_knows_that_it_does_not)
{
    const path recorded = scratch_path(), saved = scratch_path();
    ts_digest *digest = ts_digest_create(&(ts_digest_options){.record_path = recorded.text, .max_bytes = 1});
    play_game(digest, 5, (game_options){.faulty = 1 << INPUT, .from_run = 1});
    ASSERT_OK(ts_digest_save(digest, saved.text));
    ASSERT_OK(ts_digest_destroy(digest));
    EXPECT_EQ(compare_and_destroy(record_game(5, sound), ts_digest_load(recorded.text), TS_FAILED).run, 1);
    EXPECT_EQ(compare_and_destroy(record_game(5, sound), ts_digest_load(saved.text), TS_FAILED).run, 4);
    EXPECT_ERROR(TS_FAILED, "The earliest runs were not kept");
    EXPECT(remove(recorded.text) == 0 && remove(saved.text) == 0);
}

TEST_IN(SINGLE_THREADED, a_file_may_have_more_graphs_than_slots)
{
    const path name = scratch_path();
    ts_guarded *number = number_create(NULL);
    ts_digest *digest = ts_digest_create(&(ts_digest_options){.record_path = name.text});
    for (unsigned i = 0; i < 600; i++) {
        char node_name[16];
        snprintf(node_name, sizeof node_name, "%u", i % 300);
        ts_graph *graph = ts_graph_create(NULL);
        add_adder(graph, node_name, number, 1);
        EXPECT_OK(ts_graph_set_digest(graph, digest));
        EXPECT_OK(ts_graph_compile(graph, NULL));
        EXPECT_OK(ts_graph_run(graph, NULL));
        ts_graph_destroy(graph);
    }
    EXPECT_EQ(compare_and_destroy(digest, ts_digest_load(name.text), TS_OK).compared, 600);
    ts_guarded_destroy(number);
    remove(name.text);
}

TEST(live_runs_are_checked_against_a_file)
{
    ts_digest *digest = ts_digest_create(&(ts_digest_options){.check_path = VERSION_1});
    EXPECT_OK(ts_digest_verdict(digest, NULL));
    EXPECT_STATUS(ts_digest_compare(digest, ts_digest_load("no such file"), NULL), TS_SYSTEM_ERROR);
    play_game(digest, SAMPLE_RUNS + 1, sound);
    ts_digest_comparison result = compare_and_destroy(digest, NULL, TS_OK);
    EXPECT(result.compared == 2 * SAMPLE_RUNS && result.unmatched == 2);

    /* The nested run ends first, but the node before it counts. */
    digest = ts_digest_create(&(ts_digest_options){.check_path = VERSION_1});
    play_game(digest, SAMPLE_RUNS,
              (game_options){.faulty = 1 << PULL | 1 << NESTED, .from_run = 1, .runs_in_flight = 3});
    result = compare_and_destroy(digest, NULL, TS_FAILED);
    EXPECT_EQ(result.run, 1);
    EXPECT_TEXT(result.node, "pull");
}

TEST_IN(SERIAL, a_graph_that_a_file_lacks_is_an_error_only_while_nothing_matches)
{
    ts_digest *digest = ts_digest_create(&(ts_digest_options){.check_path = VERSION_1});
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = "menu"});
    ASSERT_OK(ts_graph_set_digest(graph, digest));
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_run(graph, NULL));
    EXPECT_STATUS(ts_digest_verdict(digest, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "the recording is from another graph: it has no run of graph \"menu\"");
    play_game(digest, 1, sound);
    EXPECT_EQ(compare_and_destroy(digest, NULL, TS_OK).unmatched, 1);

    digest = ts_digest_load(VERSION_1);
    EXPECT_STATUS(ts_graph_set_digest(graph, digest), TS_INVALID);
    ts_digest_destroy(digest);
    ts_graph_destroy(graph);
}

/* ---- Bad files ---- */

/* Under an emulator each file takes a millisecond, so this has all of the header and some of the rest. */
static size_t next_offset(size_t offset) { return offset + (offset < HEADER + 30 ? 1 : 7); }

TEST_IN(NO_SCHEDULER, a_file_that_is_cut_short_anywhere_is_refused)
{
    const contents sample = read_file(VERSION_1);
    for (size_t size = 0; size < sample.size; size = next_offset(size)) {
        EXPECT(!load_bytes(sample.bytes, size));
        EXPECT_ERROR(TS_INVALID, "is truncated");
    }
}

TEST_IN(NO_SCHEDULER, a_file_with_a_changed_byte_is_refused)
{
    contents sample = read_file(VERSION_1);
    for (size_t at = 0; at < sample.size; at = next_offset(at)) {
        const unsigned char flip = (unsigned char)(1U << at % 8);
        sample.bytes[at] ^= flip;
        EXPECT(!load_bytes(sample.bytes, sample.size));
        EXPECT_ERROR(TS_INVALID, ".digest\" ");
        sample.bytes[at] ^= flip;
    }
}

TEST_IN(NO_SCHEDULER, a_run_that_a_crash_left_half_written_is_ignored)
{
    const contents sample = read_file(VERSION_1);
    EXPECT_EQ(compare_and_destroy(load_bytes(sample.bytes, sample.size + 9), ts_digest_load(VERSION_1), TS_OK).compared,
              2 * SAMPLE_RUNS);
}

TEST_IN(NO_SCHEDULER, a_foreign_file_and_a_newer_one_are_told_apart)
{
    EXPECT(!ts_digest_load(test_program()));
    EXPECT_ERROR(TS_INVALID, "is not a digest");
    EXPECT(!load_bytes("\x89tsd\n\x1a\n", 7));
    EXPECT_ERROR(TS_INVALID, "copied as text");
    contents sample = read_file(VERSION_1);
    sample.bytes[8] = 2;
    EXPECT(!load_bytes(sample.bytes, sample.size));
    EXPECT_ERROR(TS_INVALID, "has format version 2, and this ts reads up to 1");
    EXPECT(!ts_digest_create(&(ts_digest_options){.check_path = "no/such.digest"}));
    EXPECT_ERROR(TS_SYSTEM_ERROR, "could not open \"no/such.digest\"");
}

TEST_IN(SINGLE_THREADED, a_size_in_a_file_gets_no_memory_until_its_bytes_arrive)
{
    contents sample = read_file(VERSION_1);
    sample.bytes[24 + 6] = sample.bytes[HEADER + 2 + 5] = 1;
    EXPECT(!load_bytes(sample.bytes, sample.size));
    EXPECT_ERROR(TS_INVALID, "is truncated");
}

/* ---- Failed writes ---- */

TEST_IN(NO_SCHEDULER, a_path_that_cannot_be_written_is_reported)
{
    EXPECT(!ts_digest_create(&(ts_digest_options){.record_path = "no/such.digest"}));
    EXPECT_ERROR(TS_SYSTEM_ERROR, "could not write \"no/such.digest\"");
    EXPECT(!ts_digest_create(&(ts_digest_options){.record_path = "no/same", .check_path = "no/same"}));
    EXPECT_ERROR(TS_INVALID, "would replace");
    ts_digest *digest = ts_digest_load(VERSION_1);
    EXPECT_STATUS(ts_digest_save(digest, "no/such.digest"), TS_SYSTEM_ERROR);
    EXPECT_STATUS(ts_digest_save(digest, "."), TS_SYSTEM_ERROR);
    ts_digest_destroy(digest);
}

#ifdef __linux__
#include <signal.h>
#include <sys/resource.h>

/* Returns the limit from before. */
static rlim_t limit_files(rlim_t size)
{
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    EXPECT(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, limit.rlim_max}) == 0);
    return limit.rlim_cur;
}

TEST_IN(SINGLE_THREADED, a_full_disk_is_reported_and_spoils_no_file)
{
    const path recorded = scratch_path(), saved = scratch_path();
    ts_digest *digest = ts_digest_create(&(ts_digest_options){.record_path = recorded.text});
    play_game(digest, 1, sound);
    ASSERT_OK(ts_digest_save(digest, saved.text));

    const rlim_t usual = limit_files(1 << 20);
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = "large"});
    char *name = memset(calloc(1, (1 << 20) + 1), 'n', 1 << 20);
    ts_guarded *number = number_create(name);
    add_adder(graph, NULL, number, 1);
    EXPECT_OK(ts_graph_set_digest(graph, digest));
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_STATUS(ts_digest_save(digest, saved.text), TS_SYSTEM_ERROR);
    EXPECT_STATUS(ts_digest_destroy(digest), TS_SYSTEM_ERROR);
    EXPECT_ERROR(TS_SYSTEM_ERROR, "which lacks the later runs");
    limit_files(usual);

    EXPECT_EQ(compare_and_destroy(ts_digest_load(recorded.text), ts_digest_load(saved.text), TS_OK).compared, 2);
    ts_graph_destroy(graph);
    ts_guarded_destroy(number);
    free(name);
    EXPECT(remove(recorded.text) == 0 && remove(saved.text) == 0);
}
#endif
