/* Cycles that pass through a queued access to several objects, which holds none of them yet. */
#include "harness/blockage.h"
#include "support/test.h"
#include "task/task.h"

static ts_guarded *door;
static ts_guarded *hall;
static ts_guarded *key;

static void take_key(void *arg)
{
    (void)arg;
    EXPECT_OK(ts_access_at("needy.c:1", TS_USES(TS_WRITE(key)), increment_body, NULL, NULL));
}

static void join_needy(void) { EXPECT_OK(ts_join(ts_launch(take_key, NULL, &(ts_task_options){.name = "needy"}))); }

static ts_task *hold_door(ts_body_fn fn)
{
    door = int_create("the door", 0);
    hall = int_create("the hall", 0);
    key = int_create("the key", 0);
    return ts_access_async(TS_USES(TS_WRITE(door)), fn, NULL, &(ts_task_options){.name = "keeper"});
}

static void queue_async_with_a_token_and_join(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    enum { TWO_SEARCHES_MS = 50 };
    ts_token *token = ts_token_create();
    ts_task *porter =
        ts_access_async(TS_USES(TS_READ(door), TS_READ(key)), forbidden_body, NULL, &(ts_task_options){.token = token});
    ts_task *canceller = ts_launch_after(TS_MILLISECONDS(TWO_SEARCHES_MS), cancel_task, token, NULL);
    join_needy();
    EXPECT_OK(ts_join(canceller));
    ts_task_release(porter);
    ts_token_release(token);
}

TEST(a_queued_async_that_a_token_can_withdraw_closes_no_cycle)
{
    ASSERT_OK(ts_join(hold_door(queue_async_with_a_token_and_join)));
    ck_assert_int_eq(int_read(key), 1);
    ts_guarded_destroy(door);
    ts_guarded_destroy(hall);
    ts_guarded_destroy(key);
}

#if TS_ENABLED_RULES & TS_RULE_CIRCULAR_WAIT

/* The sleep keeps the net out of it. */
static void hold_door_and_carry_on(ts_body_fn fn)
{
    ts_detach(hold_door(fn));
    ts_sleep(TS_SECONDS(60), NULL);
}

static void queue_async_and_join(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    ts_detach(ts_access_async_at("porter.c:2", TS_USES(TS_READ(door), TS_READ(key)), idle_body, NULL,
                                 &(ts_task_options){.name = "porter"}));
    join_needy();
}

DEATH_TEST(a_cycle_may_pass_through_a_queued_async, "circular_wait", "needy.c:1", "for object \"the key\"",
           "behind task \"porter\" (porter.c:2)", "for object \"the door\"", "held to write by task \"keeper\"")
{
    hold_door_and_carry_on(queue_async_and_join);
}

static void cross_hall(void *arg)
{
    (void)arg;
    ts_access_at("visitor.c:3", TS_USES(TS_WRITE(hall), TS_WRITE(key)), idle_body, NULL, NULL);
}

/* One body runs at a time, so a task of low priority ends only when all else has queued. */
static void let_others_queue(void)
{
    ts_signal *done = ts_signal_create(NULL);
    ts_detach(ts_launch(trigger_task, done, &(ts_task_options){.priority = TS_PRIORITY_LOW}));
    ts_signal_wait(done);
}

static void queue_two_and_join(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(door), TS_WRITE(hall)), idle_body, NULL,
                 &(ts_graph_node_options){.name = "sweeper"});
    ts_graph_compile(graph, NULL);
    ts_detach(ts_graph_run_async(graph, &(ts_run_options){.detach = true}));
    let_others_queue();
    ts_detach(ts_launch(cross_hall, NULL, NULL));
    let_others_queue();
    join_needy();
}

DEATH_TEST_IN(ORDERED, a_cycle_may_pass_through_a_queued_access_and_a_queued_node, "circular_wait",
              "behind ts_access (visitor.c:3)", "for object \"the hall\"", "behind node \"sweeper\"", "the door")
{
    hold_door_and_carry_on(queue_two_and_join);
}

#ifndef TS_SHARED /* which hides the library's own functions */

enum { OBJECTS = 8, HOLDERS = 2, ASYNCS = 24, MOST_USES = 3, ROUNDS = 100 };

static ts_use random_use(uint64_t *random, ts_guarded *object)
{
    return (ts_use){object, random_below(random, 3) == 0 ? TS_MODE_WRITE : TS_MODE_READ};
}

/* Asks as if somebody were waiting for this async, and for no other. */
static bool is_blocked(ts_task *task)
{
    tsi_watcher watcher = {0};
    EXPECT(tsi_task_watch(task, &watcher));
    tsi_blockage blockage = {0};
    tsi_wait_record *frozen = tsi_waits_freeze();
    tsi_blockage_find(&blockage, frozen);
    const tsi_turn *turn = tsi_turn_of_async(task);
    bool blocked = false;
    for (size_t i = 0; i < turn->link_count; i++) {
        blocked |= tsi_blockage_of(&blockage, &turn->links[i]) != NULL;
    }
    tsi_waits_thaw(frozen);
    tsi_blockage_free(&blockage);
    tsi_task_unwatch(task, &watcher);
    return blocked;
}

/* Queues random asyncs behind the holders, and says which are blocked before any has run. */
static void queue_and_judge(uint64_t *random, ts_guarded **objects, ts_token *token, ts_task **tasks, bool *blocked)
{
    workers_hold();
    for (size_t i = 0; i < ASYNCS; i++) {
        ts_use uses[MOST_USES];
        const size_t count = 1 + random_below(random, MOST_USES);
        for (size_t use = 0; use < count; use++) {
            uses[use] = random_use(random, objects[random_below(random, OBJECTS)]);
        }
        const ts_task_options options = {.token = random_below(random, 4) == 0 ? token : NULL};
        tasks[i] = ts_access_async(uses, count, idle_body, NULL, &options);
    }
    for (size_t i = 0; i < ASYNCS; i++) {
        blocked[i] = is_blocked(tasks[i]);
    }
    workers_release();
}

/* Returns how many were blocked. One that is blocked unseen would hang its await. */
static unsigned play_round(uint64_t *random, ts_guarded **objects)
{
    holder holders[HOLDERS];
    ts_task *tasks[ASYNCS];
    bool blocked[ASYNCS];
    ts_token *token = ts_token_create();
    for (size_t i = 0; i < HOLDERS; i++) {
        holder_start(&holders[i], random_use(random, objects[i]));
    }
    workers_flush();
    queue_and_judge(random, objects, token, tasks, blocked);

    ts_token_cancel(token);
    for (size_t i = 0; i < ASYNCS; i++) {
        if (!blocked[i]) {
            ts_await(tasks[i]);
        }
    }
    workers_flush();
    unsigned count = 0;
    for (size_t i = 0; i < ASYNCS; i++) {
        EXPECT_EQ(ts_poll(tasks[i]) == TS_PENDING, blocked[i]);
        count += blocked[i];
    }

    for (size_t i = 0; i < HOLDERS; i++) {
        holder_finish(&holders[i]);
    }
    for (size_t i = 0; i < ASYNCS; i++) {
        EXPECT(ts_join(tasks[i]) == TS_OK || !blocked[i]);
    }
    ts_token_release(token);
    return count;
}

TEST_IN(SERIAL, the_turns_found_blocked_are_those_that_cannot_run_until_a_holder_lets_go)
{
    uint64_t random = 1;
    ts_guarded *objects[OBJECTS];
    for (size_t i = 0; i < OBJECTS; i++) {
        objects[i] = int_create(NULL, 0);
    }
    unsigned blocked = 0;
    for (int round = 0; round < ROUNDS; round++) {
        blocked += play_round(&random, objects);
    }
    ck_assert(blocked > ROUNDS * ASYNCS / 4 && blocked < ROUNDS * ASYNCS * 3 / 4);
    for (size_t i = 0; i < OBJECTS; i++) {
        ts_guarded_destroy(objects[i]);
    }
}

#endif
#endif
