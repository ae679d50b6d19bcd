/* in_task_sync, access_rank, and the scopes that relax them. */
#include "support/test.h"

#define HAS_RULE(rule) (TS_ENABLED_RULES & TS_RULE_##rule)

static void sync_task(void *arg)
{
    ts_task *task = ts_launch(idle_task, arg, &(ts_task_options){.name = "the child"});
    EXPECT_OK(ts_await(task));
    EXPECT_OK(ts_sync_at("syncer.c:1", task));
    ts_task_release(task);
}

static void sync_body(void *const objects[], void *arg)
{
    (void)objects;
    sync_task(arg);
}

static void sync_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    sync_task(arg);
}

static void write_body(void *const objects[], void *object)
{
    (void)objects;
    EXPECT_OK(ts_access_at("inner.c:2", TS_USES(TS_WRITE(object)), increment_body, NULL, NULL));
}

static void join_async_body(void *const objects[], void *object)
{
    (void)objects;
    const ts_task_options options = {.name = "the async"};
    EXPECT_OK(ts_join_at("joiner.c:3", ts_access_async(TS_USES(TS_WRITE(object)), increment_body, NULL, &options)));
}

static void run_body(void *const objects[], void *object)
{
    (void)objects;
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(object)), increment_body, NULL);
    EXPECT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
}

/* Holds one object, and has `fn` increment another. */
static void hold_and_want(unsigned held_rank, unsigned wanted_rank, ts_body_fn fn)
{
    ts_guarded *held = int_create("the door", held_rank);
    ts_guarded *wanted = int_create("the key", wanted_rank);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(held)), fn, wanted, &(ts_access_options){.name = "burglar"}));
    EXPECT_EQ(int_read(wanted), 1);
    ts_guarded_destroy(held);
    ts_guarded_destroy(wanted);
}

/* ---- The right ways ---- */

TEST(a_thread_may_sync_even_from_an_access) { ASSERT_OK(ts_access(TS_NO_USES, sync_body, NULL, NULL)); }

DUAL_TEST(a_holder_may_wait_for_a_higher_rank)
{
    hold_and_want(1, 2, write_body);
    hold_and_want(1, 2, join_async_body);
    hold_and_want(1, 2, run_body);
}

static void try_body(void *const objects[], void *object)
{
    (void)objects;
    void *value = NULL;
    EXPECT_OK(ts_guard_try(TS_USES(TS_WRITE(object)), &value));
    ++*(int *)value;
    ts_guard_end();
}

static void detach_body(void *const objects[], void *object)
{
    (void)objects;
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(object)), increment_body, NULL, NULL)));
}

DUAL_TEST(what_never_waits_needs_no_rank)
{
    hold_and_want(0, 0, try_body);
    hold_and_want(0, 0, detach_body);
}

TASK_TEST(a_relaxed_scope_follows_its_task_across_waits_and_into_what_it_lends_to)
{
    EXPECT_OK(ts_relaxed_begin(TS_RULE_IN_TASK_SYNC));
    EXPECT_OK(ts_relaxed_begin(TS_RULE_ACCESS_RANK));
    EXPECT_OK(ts_sleep(TS_MICROSECONDS(100), NULL));
    hold_and_want(2, 1, write_body);
    hold_and_want(0, 0, join_async_body);
    hold_and_want(1, 1, run_body);
    ts_relaxed_end();
    sync_task(NULL);
    EXPECT_OK(ts_access(TS_NO_USES, sync_body, NULL, NULL));
    EXPECT_OK(ts_parallel_for(16, sync_range, NULL, NULL));
    ts_relaxed_end();
}

TEST(the_process_default_relaxes_every_task)
{
    ASSERT_OK(ts_set_relaxed_rules(TS_RULE_IN_TASK_SYNC));
    ASSERT_OK(ts_join(ts_launch(sync_task, NULL, NULL)));
    ASSERT_OK(ts_set_relaxed_rules(0));
}

TEST_IN(NO_SCHEDULER, two_rules_cannot_be_relaxed)
{
    ASSERT_STATUS(ts_relaxed_begin(TS_RULE_AWAIT_UNDER_GUARD), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "can be relaxed");
    ASSERT_STATUS(ts_set_relaxed_rules(TS_RULE_DEADLOCK_NET), TS_INVALID);
}

/* ---- The wrong ways ---- */

#if HAS_RULE(IN_TASK_SYNC)

DEATH_TEST(sync_in_a_task_is_fatal_even_when_settled, "in_task_sync", "the parent", "the child", "syncer.c:1", "fix:")
{
    ts_join(ts_launch(sync_task, NULL, &(ts_task_options){.name = "the parent"}));
}

DEATH_TEST_IN(SERIAL, sync_in_a_chunk_is_fatal, "in_task_sync", "chunk") { ts_parallel_for(1, sync_range, NULL, NULL); }

static void relax_and_launch(void *arg)
{
    ts_relaxed_begin(TS_RULE_IN_TASK_SYNC);
    ts_join(ts_launch(sync_task, arg, &(ts_task_options){.name = "the heir"}));
}

DEATH_TEST_IN(SERIAL, a_task_run_inline_does_not_inherit_a_scope, "in_task_sync", "the heir")
{
    ts_join(ts_launch(relax_and_launch, NULL, NULL));
}

static void sync_after_the_scope(void *arg)
{
    ts_relaxed_begin(TS_RULE_ACCESS_RANK);
    ts_relaxed_begin(TS_RULE_IN_TASK_SYNC);
    ts_relaxed_end();
    sync_task(arg);
}

DEATH_TEST_IN(SERIAL, a_scope_relaxes_only_its_rules_until_its_end, "in_task_sync")
{
    ts_join(ts_launch(sync_after_the_scope, NULL, NULL));
}

DEATH_TEST_IN(NO_SCHEDULER, ending_no_scope_is_fatal, "no relaxed scope is open", "fix:") { ts_relaxed_end(); }

TEST_IN(NO_SCHEDULER, a_seventeenth_scope_is_refused)
{
    for (int i = 0; i < 16; i++) {
        ASSERT_OK(ts_relaxed_begin(0));
    }
    ASSERT_STATUS(ts_relaxed_begin(0), TS_LIMIT);
    for (int i = 0; i < 16; i++) {
        ts_relaxed_end();
    }
}

#endif

#if HAS_RULE(ACCESS_RANK)

DEATH_TEST(waiting_for_a_lower_rank_is_fatal_even_when_it_is_free, "access_rank", "burglar",
           "holds: object \"the door\"", "rank 2", "wants: object \"the key\"", "rank 1", "inner.c:2", "fix:")
{
    hold_and_want(2, 1, write_body);
}

DEATH_TEST_IN(SERIAL, an_equal_rank_is_not_above, "access_rank") { hold_and_want(3, 3, write_body); }

DEATH_TEST_IN(SERIAL, nothing_may_follow_an_unranked_object, "access_rank", "unranked")
{
    hold_and_want(0, 9, write_body);
}

DEATH_TEST_IN(SERIAL, an_unranked_object_may_follow_nothing, "access_rank", "unranked")
{
    hold_and_want(1, 0, write_body);
}

DEATH_TEST(awaiting_an_async_on_a_lower_rank_is_fatal, "access_rank", "the async", "the key", "joiner.c:3")
{
    hold_and_want(2, 1, join_async_body);
}

DEATH_TEST_IN(SERIAL, a_nested_run_on_a_lower_rank_is_fatal, "access_rank", "ts_graph_run", "through node", "the key")
{
    hold_and_want(2, 1, run_body);
}

DEATH_TEST_IN(SERIAL, awaiting_an_async_on_what_one_holds_is_fatal, "circular_wait", "the door", "the async", "fix:")
{
    ts_guarded *door = int_create("the door", 1);
    ts_access(TS_USES(TS_WRITE(door)), join_async_body, door, NULL);
}

static void await_all_body(void *const objects[], void *task)
{
    (void)objects;
    ts_await_all((ts_task *[]){task}, 1, NULL);
}

static ts_task *settled_async_on(ts_guarded *object)
{
    ts_task *task = ts_access_async(TS_USES(TS_READ(object)), idle_body, NULL, NULL);
    ts_await(task);
    return task;
}

DEATH_TEST_IN(SERIAL, a_settled_async_counts_though_its_object_is_gone, "access_rank", "since been destroyed")
{
    ts_guarded *door = int_create("the door", 2);
    ts_guarded *key = int_create("the key", 1);
    ts_task *task = settled_async_on(key);
    ts_guarded_destroy(key);
    ts_access(TS_USES(TS_WRITE(door)), await_all_body, task, NULL);
}

DEATH_TEST_IN(SERIAL, an_async_from_before_the_hold_is_not_covered_by_its_rank, "access_rank",
              "not submitted under its grants", "the door", "the key", "fix:")
{
    ts_task *task = settled_async_on(int_create("the key", 2));
    ts_access(TS_USES(TS_WRITE(int_create("the door", 1))), await_all_body, task, NULL);
}

#endif
