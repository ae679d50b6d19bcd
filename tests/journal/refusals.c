/* A command that was refused is told of by the next commit or publish, once. */
#include "journal/books.h"

static void stage_too_much(ts_recorder *recorder)
{
    EXPECT(ts_stage_begin(recorder, idle_command, TS_JOURNAL_DEFAULT_MAX_BYTES + 1, NULL) == NULL);
}

static void stage_no_function(ts_recorder *recorder) { EXPECT_EQ(ts_stage(recorder, NULL, "", 1, NULL), TS_INVALID); }

static ts_status commit_by_call(page p) { return ts_deferred_commit(p.deferred, NULL); }

static ts_status commit_by_task(page p) { return ts_join(ts_deferred_commit_async(p.deferred, NULL)); }

static ts_status commit_by_settled_task(page p)
{
    ts_guard_write(p.object);
    ts_task *commit = ts_deferred_commit_async(p.deferred, NULL);
    ts_guard_end();
    return ts_join(commit);
}

DUAL_TEST(every_kind_of_commit_applies_the_rest_and_tells_of_the_first_refusal)
{
    static ts_status (*const commits[])(page) = {commit_by_call, commit_by_task, commit_by_settled_task};
    for (size_t i = 0; i < COUNT_OF(commits); i++) {
        const page p = page_create(NULL, &(ts_recorder_options){.name = "greedy"});
        stage_letters(p.recorder, "a");
        stage_too_much(p.recorder);
        stage_no_function(p.recorder);
        stage_letters(p.recorder, "b");
        EXPECT_EQ(commits[i](p), TS_LIMIT);
        EXPECT_ERROR(TS_LIMIT, "recorder \"greedy\"");
        EXPECT_ERROR(TS_LIMIT, "max_bytes");
        EXPECT_LETTERS(p.object, "ab");
        EXPECT_OK(commits[i](p));

        stage_no_function(p.recorder);
        EXPECT_EQ(commits[i](p), TS_INVALID);
        EXPECT_ERROR(TS_INVALID, "refused: cannot stage");
        page_destroy(p);
    }
}

DUAL_TEST(every_kind_of_publish_applies_the_rest_and_tells_of_the_first_refusal)
{
    for (publish_form form = 0; form < PUBLISH_FORMS; form++) {
        const book b = plain_book();
        stage_letters(b.recorder, "a");
        stage_too_much(b.recorder);
        stage_no_function(b.recorder);
        EXPECT_EQ(publish_by(form, b), TS_LIMIT);
        EXPECT_ERROR(TS_LIMIT, "max_bytes");
        EXPECT_LETTERS(b.front, "a");
        EXPECT_OK(publish_by(form, b));

        stage_no_function(b.recorder);
        EXPECT_EQ(publish_by(form, b), TS_INVALID);
        EXPECT_ERROR(TS_INVALID, "refused: cannot stage");
        book_destroy(b);
    }
}

TEST(a_refusal_outlasts_its_recorder_and_a_cancelled_commit_but_not_a_discard)
{
    const page p = page_create(NULL, NULL);
    const book b = plain_book();
    const ts_commit_options cancelled = {.token = cancelled_token()};
    ts_recorder *brief = ts_deferred_create_recorder(p.deferred, NULL);
    stage_too_much(brief);
    ts_recorder_destroy(brief);
    ASSERT_STATUS(ts_deferred_commit(p.deferred, &cancelled), TS_CANCELLED);
    ASSERT_STATUS(commit_by_call(p), TS_LIMIT);

    stage_too_much(p.recorder);
    stage_too_much(b.recorder);
    ASSERT_OK(ts_deferred_discard(p.deferred));
    ASSERT_OK(ts_versioned_discard(b.versioned));
    ASSERT_OK(commit_by_call(p));
    ASSERT_OK(publish_by(BY_CALL, b));

    stage_too_much(p.recorder); /* Its message must not leak. */
    ts_token_release(cancelled.token);
    book_destroy(b);
    page_destroy(p);
}

static void commit_after_a_refusal(void *arg)
{
    const page *p = arg;
    stage_too_much(p->recorder);
    EXPECT_EQ(commit_by_call(*p), TS_LIMIT);
}

TEST(a_refusal_does_not_fail_the_body_that_commits)
{
    page p = page_create(NULL, NULL);
    ASSERT_OK(ts_join(ts_launch(commit_after_a_refusal, &p, NULL)));
    page_destroy(p);
}

TEST_IN(ONE_WORKER, a_recorder_that_could_not_be_made_is_told_of)
{
    static char long_name[1 << 16]; /* so that no pooled block can hold the recorder */
    memset(long_name, 'x', sizeof long_name - 1);
    const page p = page_create(NULL, NULL);
    allocator_refuse_after(0);
    ts_recorder *missing = ts_deferred_create_recorder(p.deferred, &(ts_recorder_options){.name = long_name});
    allocator_refuse_after(ALLOCATOR_NEVER);
    ck_assert_ptr_null(missing);
    ASSERT_STATUS(commit_by_call(p), TS_NO_MEMORY);
    page_destroy(p);
}

static void fail_now(void *arg)
{
    (void)arg;
    ts_fail(TS_FAILED);
}

TEST(a_command_that_fails_fails_its_commit_or_publish_and_the_batch_stays_whole)
{
    const page p = page_create(NULL, NULL);
    stage_call(p.recorder, fail_now, NULL);
    stage_letters(p.recorder, "a");
    ASSERT_STATUS(commit_by_call(p), TS_FAILED);
    EXPECT_LETTERS(p.object, "a");
    page_destroy(p);
    for (publish_form form = 0; form < PUBLISH_FORMS; form++) {
        const book b = plain_book();
        stage_call(b.recorder, fail_now, NULL);
        stage_letters(b.recorder, "a");
        ASSERT_STATUS(publish_by(form, b), TS_FAILED);
        publish_letters(b, "b");
        EXPECT_LETTERS(b.front, "ab");
        book_destroy(b);
    }
}
