#include "support/test.h"

#define ANY_MODE (NO_SCHEDULER | ALL_MODES)

TEST_IN(ANY_MODE, cancelling_reaches_descendants_and_no_ancestor_or_sibling)
{
    ts_token *root = ts_token_create_child(NULL);
    ts_token *child = ts_token_create_child(root);
    ts_token *sibling = ts_token_create_child(root);
    ts_token *grandchild = ts_token_create_child(child);
    EXPECT(!ts_token_cancelled(NULL) && !ts_token_cancelled(grandchild));
    ts_token_cancel(child);
    EXPECT(ts_token_cancelled(child) && ts_token_cancelled(grandchild));
    EXPECT(!ts_token_cancelled(root) && !ts_token_cancelled(sibling));
    ts_token *late = ts_token_create_child(child);
    EXPECT(ts_token_cancelled(late));
    ts_token *all[] = {root, child, sibling, grandchild, late};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        ts_token_release(all[i]);
    }
}

TASK_TEST(a_long_chain_of_released_tokens_cancels_and_frees_without_overflow)
{
    ts_token *root = ts_token_create();
    ts_token *leaf = ts_token_retain(root);
    for (int i = 0; i < 20000; i++) {
        ts_token *child = ts_token_create_child(leaf);
        ts_token_release(leaf);
        leaf = child;
    }
    ts_token_cancel(root);
    ts_token_release(root);
    EXPECT(ts_token_cancelled(leaf));
    ts_token_release(leaf);
}

TEST(work_cancelled_before_it_starts_is_skipped_and_its_arg_destroyed)
{
    ts_token *token = ts_token_create();
    ts_task_options options = {.token = token, .arg_destroy = note_task, .result_size = 1};
    options.result_destroy = forbidden_task;
    workers_hold();
    ts_task *queued = ts_launch(forbidden_task, LETTER('d'), &options);
    ts_token_cancel(token);
    ts_task *late = ts_launch(forbidden_task, LETTER('d'), &options);
    ts_token_release(token);
    workers_release();
    EXPECT_STATUS(ts_await(queued), TS_CANCELLED);
    EXPECT(!ts_task_result(queued));
    EXPECT_STATUS(ts_join(late), TS_CANCELLED);
    EXPECT_TEXT(notes(), "dd");
    ts_task_release(queued);
}

static void poll_across_a_wait(void *arg)
{
    EXPECT(!ts_cancelled());
    wait_task(arg);
    EXPECT(ts_cancelled());
}

static void poll_and_give_up(void *arg)
{
    poll_across_a_wait(arg);
    ts_fail(TS_CANCELLED);
}

TEST(a_started_body_runs_on_and_completes_unless_it_says_otherwise)
{
    ts_token *token = ts_token_create();
    ts_signal *signal = ts_signal_create(NULL);
    ts_task *completes = launch_until_suspended(poll_across_a_wait, signal, &(ts_task_options){.token = token});
    ts_task *gives_up = launch_until_suspended(poll_and_give_up, signal, &(ts_task_options){.token = token});
    ts_token_cancel(token);
    ts_token_release(token);
    EXPECT_STATUS(ts_poll(completes), TS_PENDING);
    ts_signal_trigger(signal);
    EXPECT_OK(ts_join(completes));
    EXPECT_STATUS(ts_join(gives_up), TS_CANCELLED);
    ts_signal_release(signal);
}

static void expect_token(void *arg) { EXPECT(ts_current_token() == arg); }

static void expect_token_in_body(void *const objects[], void *arg)
{
    (void)objects;
    expect_token(arg);
}

static void expect_token_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    expect_token(arg);
}

static void look_at_inherited_tokens(void *arg)
{
    ts_token *other = ts_token_create();
    expect_token(arg);
    EXPECT_OK(ts_access(TS_NO_USES, expect_token_in_body, arg, NULL));
    EXPECT_OK(ts_parallel_for(50, expect_token_in_chunk, arg, NULL));
    EXPECT_OK(ts_access(TS_NO_USES, expect_token_in_body, other, &(ts_access_options){.token = other}));
    EXPECT_OK(ts_parallel_for(50, expect_token_in_chunk, other, &(ts_parallel_options){.token = other}));
    EXPECT_OK(ts_join(ts_launch(expect_token, NULL, NULL)));
    EXPECT_OK(ts_join(ts_access_async(TS_NO_USES, expect_token_in_body, NULL, NULL)));
    EXPECT_OK(ts_join(ts_parallel_for_async(50, expect_token_in_chunk, NULL, NULL)));
    expect_token(arg);
    ts_token_release(other);
}

TEST(blocking_calls_see_the_callers_token_and_launches_do_not)
{
    EXPECT(!ts_current_token() && !ts_cancelled());
    ts_token *token = ts_token_create();
    EXPECT_OK(ts_join(ts_launch(look_at_inherited_tokens, token, &(ts_task_options){.token = token})));
    EXPECT(!ts_current_token());
    ts_token_release(token);
}

static void note_if_on_thread(void *arg) { note(thread_id() == arg ? 'c' : 'x'); }

TEST_IN(ANY_MODE, callbacks_run_once_on_the_cancelling_thread_or_at_once_if_late)
{
    void *here = (void *)(uintptr_t)thread_id();
    ts_token *parent = ts_token_create();
    ts_token *child = ts_token_create_child(parent);
    ts_token_callback *on_parent = ts_token_register(parent, note_if_on_thread, here);
    ts_token_callback *on_child = ts_token_register(child, note_if_on_thread, here);
    ts_token_unregister(ts_token_register(child, forbidden_task, NULL));
    EXPECT_TEXT(notes(), "");
    ts_token_cancel(parent);
    EXPECT_TEXT(notes(), "cc");
    ts_token_cancel(parent);
    ts_token_cancel(child);
    ts_token_callback *late = ts_token_register(child, note_if_on_thread, here);
    EXPECT_TEXT(notes(), "ccc");
    ts_token_release(parent);
    ts_token_release(child);
    ts_token_unregister(on_parent);
    ts_token_unregister(on_child);
    ts_token_unregister(late);
}

/* Whichever of the pair runs first unregisters both. */
static void unregister_pair(void *arg)
{
    ts_token_callback **pair = arg;
    ts_token_unregister(pair[0]);
    ts_token_unregister(pair[1]);
    note('u');
}

DUAL_TEST(a_callback_may_unregister_itself_and_another)
{
    ts_token *token = ts_token_create();
    ts_token_callback *pair[2];
    pair[0] = ts_token_register(token, unregister_pair, pair);
    pair[1] = ts_token_register(token, unregister_pair, pair);
    ts_token_cancel(token);
    EXPECT_TEXT(notes(), "u");
    ts_token_release(token);
}

static void use_token_from_its_callback(void *arg)
{
    EXPECT(ts_token_cancelled(arg));
    ts_token_cancel(arg);
    ts_token_unregister(ts_token_register(arg, note_task, LETTER('i')));
    ts_token_release(ts_token_create_child(arg));
    EXPECT_OK(ts_detach(ts_launch(idle_task, NULL, NULL)));
}

DUAL_TEST(a_callback_may_call_back_into_ts)
{
    ts_token *token = ts_token_create();
    ts_token_callback *callback = ts_token_register(token, use_token_from_its_callback, token);
    ts_token_cancel(token);
    EXPECT_TEXT(notes(), "i");
    ts_token_unregister(callback);
    ts_token_release(token);
}

static void linger(void *arg)
{
    counter_add(arg, 1);
    counter_wait(arg, 2);
    /* Nothing shows that the other thread has blocked, so offer it every chance to return early. */
    for (int i = 0; i < 20; i++) {
        tsi_os_yield();
    }
    note('c');
}

TEST_IN(ANY_MODE, unregistering_waits_for_a_callback_running_elsewhere)
{
    counter step = {0};
    ts_token *token = ts_token_create();
    ts_token_callback *callback = ts_token_register(token, linger, &step);
    outside_thread canceller;
    thread_start(&canceller, cancel_task, token);
    counter_wait(&step, 1);
    counter_add(&step, 1);
    ts_token_unregister(callback);
    EXPECT_TEXT(notes(), "c");
    thread_join(&canceller);
    ts_token_release(token);
}

static void cancel_or_register(size_t index, void *arg)
{
    ts_token **tokens = arg;
    for (size_t i = 0; i < 200; i++) {
        counter calls = {0};
        ts_token *child = ts_token_create_child(tokens[i]);
        ts_token_callback *callback = ts_token_register(child, count_task, &calls);
        if ((i + index) % 2) {
            ts_token_cancel(tokens[i]);
            counter_wait(&calls, 1);
        }
        ts_token_unregister(callback);
        ts_token_release(child);
        EXPECT(counter_get(&calls) <= 1);
    }
}

TEST_IN(NO_SCHEDULER | TWO_WORKERS, racing_cancels_registrations_and_releases_call_each_callback_at_most_once)
{
    ts_token *tokens[200];
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        tokens[i] = ts_token_create();
    }
    threads_run(4, cancel_or_register, tokens);
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        ts_token_release(tokens[i]);
    }
}
