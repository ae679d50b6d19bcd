#include "journal/journals.h"

static void commit_both_ways(void *const objects[], void *arg)
{
    const page *p = arg;
    const Text *text = objects[0];
    stage_letters(p->recorder, "a");
    EXPECT_OK(ts_deferred_commit(p->deferred, NULL));
    EXPECT_TEXT(text->letters, "a");
    stage_letters(p->recorder, "b");
    ts_task *commit = ts_deferred_commit_async(p->deferred, NULL);
    EXPECT_TEXT(text->letters, "ab");
    EXPECT_OK(ts_poll(commit));
    ts_task_release(commit);
}

DUAL_TEST(a_commit_is_inline_under_the_write_grant)
{
    page p = page_create(NULL, NULL);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(p.object)), commit_both_ways, &p, NULL));
    page_destroy(p);
}

TEST(a_commit_is_inline_in_a_node_and_under_a_guard)
{
    page p = page_create(NULL, NULL);
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(p.object)), commit_both_ways, &p);
    ASSERT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
    void *text = ts_guard_write(p.object);
    *(Text *)text = (Text){""};
    commit_both_ways(&text, &p);
    ts_guard_end();
    page_destroy(p);
}

TEST(a_queued_commit_is_one_write_that_cuts_when_it_runs)
{
    const page p = page_create(NULL, NULL);
    const TS_GUARDED(Text) text = TS_TYPED(Text, p.object);
    Text before = {"?"};
    Text after = {"?"};
    holder writer;
    holder_start(&writer, TS_WRITE(p.object));
    stage_letters(p.recorder, "a");
    ts_task *early = ts_access_async(TS_CALL(copy_text, text), &before, NULL);
    ts_task *commit = ts_deferred_commit_async(p.deferred, NULL);
    ts_task *late = ts_access_async(TS_CALL(copy_text, text), &after, NULL);
    stage_letters(p.recorder, "b");
    ASSERT_STATUS(ts_poll(commit), TS_PENDING);
    holder_finish(&writer);
    ASSERT_OK(ts_join(early));
    ASSERT_OK(ts_join(commit));
    ASSERT_OK(ts_join(late));
    ck_assert_str_eq(before.letters, "");
    ck_assert_str_eq(after.letters, "ab");
    page_destroy(p);
}

TEST(a_reader_may_queue_a_commit)
{
    const page p = page_create(NULL, NULL);
    stage_letters(p.recorder, "a");
    const Text *text = ts_guard_read(p.object);
    ts_task *commit = ts_deferred_commit_async(p.deferred, NULL);
    EXPECT_TEXT(text->letters, "");
    ts_guard_end();
    ASSERT_OK(ts_join(commit));
    EXPECT_LETTERS(p.object, "a");
    page_destroy(p);
}

TEST(a_cancelled_commit_leaves_the_commands_staged)
{
    const page p = page_create(NULL, NULL);
    const ts_commit_options options = {.token = ts_token_create()};
    holder reader;
    holder_start(&reader, TS_READ(p.object));
    stage_letters(p.recorder, "a");
    ts_task *queued = ts_deferred_commit_async(p.deferred, &options);
    ts_token_cancel(options.token);
    ASSERT_STATUS(ts_join(queued), TS_CANCELLED);
    holder_finish(&reader);
    ASSERT_STATUS(ts_deferred_commit(p.deferred, &options), TS_CANCELLED);
    ts_guard_write(p.object);
    ts_task *in_line = ts_deferred_commit_async(p.deferred, &options);
    ts_guard_end();
    ASSERT_STATUS(ts_join(in_line), TS_CANCELLED);

    EXPECT_LETTERS(p.object, "");
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    EXPECT_LETTERS(p.object, "a");
    ts_token_release(options.token);
    page_destroy(p);
}

static void stage_z(void *recorder) { stage_letters(recorder, "z"); }

TEST(what_a_command_stages_waits_for_the_next_commit)
{
    const page p = page_create(NULL, NULL);
    stage_call(p.recorder, stage_z, p.recorder);
    stage_letters(p.recorder, "a");
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    EXPECT_LETTERS(p.object, "a");
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    EXPECT_LETTERS(p.object, "az");
    page_destroy(p);
}

static void destroy_deferred(void *deferred) { ts_deferred_destroy(deferred); }

TEST(destroying_waits_for_a_queued_commit)
{
    page p = page_create(NULL, NULL);
    holder reader;
    holder_start(&reader, TS_READ(p.object));
    stage_letters(p.recorder, "a");
    ASSERT_OK(ts_detach(ts_deferred_commit_async(p.deferred, NULL)));
    ts_task *destroying = launch_until_suspended(destroy_deferred, p.deferred, NULL);
    ASSERT_STATUS(ts_poll(destroying), TS_PENDING);
    holder_finish(&reader);
    ASSERT_OK(ts_join(destroying));
    EXPECT_LETTERS(p.object, "a");
    p.deferred = NULL;
    page_destroy(p);
}

TEST_IN(ONE_WORKER, a_commit_that_cannot_start_changes_nothing)
{
    const page p = page_create(NULL, NULL);
    stage_letters(p.recorder, "a");
    ck_assert_ptr_null(ts_deferred_commit_async(p.deferred, &(ts_commit_options){.priority = TS_PRIORITY_LOW + 1}));
    EXPECT_ERROR(TS_INVALID, "priority");
    ASSERT_OK(ts_deferred_commit(p.deferred, NULL));
    EXPECT_LETTERS(p.object, "a");
    page_destroy(p);
}

#if TS_SAFETY_CHECKS
DEATH_TEST_IN(ONE_WORKER, destroying_with_commands_staged_is_fatal, "ts_deferred_destroy", "Deferred \"page\"",
              "recorder \"forgotten\"", "discard")
{
    const page p = page_create(NULL, &(ts_recorder_options){.name = "forgotten"});
    stage_letters(p.recorder, "a");
    page_destroy(p);
}
#else
TEST(destroying_discards_what_is_staged)
{
    const page p = page_create(NULL, NULL);
    tally counts = {0};
    ASSERT_OK(stage_tally(p.recorder, &counts));
    page_destroy(p);
    ck_assert_uint_eq(counter_get(&counts.applied), 0);
    ck_assert_uint_eq(counter_get(&counts.destroyed), 1);
}
#endif

static void commit(void *deferred) { ts_deferred_commit(deferred, NULL); }

static void commit_async(void *deferred) { ts_detach(ts_deferred_commit_async(deferred, NULL)); }

static void call_from_a_chunk(ts_task_fn fn)
{
    const page p = page_create(NULL, NULL);
    ts_guard_write(p.object);
    ts_parallel_invoke(&(ts_branch){fn, p.deferred}, 1, NULL);
}

DEATH_TEST(a_commit_from_a_chunk_is_fatal, "ts_deferred_commit (", "\"page\"", "shared by the chunks")
{
    call_from_a_chunk(commit);
}

DEATH_TEST_IN(SERIAL, an_async_commit_from_a_chunk_is_fatal, "ts_deferred_commit_async", "shared by the chunks")
{
    call_from_a_chunk(commit_async);
}

DEATH_TEST_IN(ONE_WORKER, waiting_for_a_commit_under_a_read_grant_is_fatal, "write under a read grant",
              "ts_deferred_commit")
{
    const page p = page_create(NULL, NULL);
    ts_guard_read(p.object);
    commit(p.deferred);
}

DEATH_TEST_IN(ONE_WORKER, a_commit_from_a_command_is_fatal, "Deferred \"page\"", "in the middle of a batch")
{
    const page p = page_create(NULL, NULL);
    stage_call(p.recorder, commit, p.deferred);
    commit(p.deferred);
}

DEATH_TEST_IN(ONE_WORKER, destroying_ahead_of_a_queued_commit_is_fatal, "unfinished commit", "held by the caller")
{
    const page p = page_create(NULL, NULL);
    ts_guard_read(p.object);
    commit_async(p.deferred);
    ts_deferred_destroy(p.deferred);
}
