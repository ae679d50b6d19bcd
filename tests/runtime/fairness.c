/* Tasks that wake each other for ever must leave room for all other work. */
#include "support/test.h"

typedef struct pair {
    ts_signal *turns[2];
    ts_token *stop;
    counter *rallies;
} pair;

static void rally(size_t side, void *arg)
{
    const pair *self = arg;
    for (bool playing = true; playing;) {
        EXPECT_OK(ts_signal_wait(self->turns[side]));
        ts_signal_reset(self->turns[side]);
        playing = !ts_token_cancelled(self->stop);
        counter_add(self->rallies, 1);
        ts_signal_trigger(self->turns[1 - side]);
    }
}

static void sleep_and_count(void *runs)
{
    EXPECT_OK(ts_sleep(1, NULL));
    count_task(runs);
}

/* One pair for each worker, so that none is idle. */
static void expect_room_beside_rallies(ts_task_options players)
{
    pair pairs[8];
    const unsigned count = ts_worker_count();
    counter rallies = {0};
    ts_token *stop = ts_token_create();
    ts_group *group = ts_group_create(NULL);
    for (unsigned i = 0; i < count; i++) {
        pairs[i] = (pair){{ts_signal_create(NULL), ts_signal_create(NULL)}, stop, &rallies};
        ASSERT_OK(ts_group_launch_bulk(group, 2, rally, &pairs[i], &players));
        ts_signal_trigger(pairs[i].turns[0]);
    }
    counter runs = {0};
    for (unsigned round = 0; round < 4 || counter_get(&rallies) < 1000; round++) {
        const ts_task_options options = {.priority = round % 2 ? TS_PRIORITY_LOW : TS_PRIORITY_NORMAL};
        ASSERT_OK(ts_join(ts_launch(sleep_and_count, &runs, &options)));
        ck_assert_uint_eq(counter_get(&runs), round + 1);
    }
    ts_token_cancel(stop);
    ASSERT_OK(ts_group_wait(group));
    for (unsigned i = 0; i < count; i++) {
        ts_signal_release(pairs[i].turns[0]);
        ts_signal_release(pairs[i].turns[1]);
    }
    ts_group_destroy(group);
    ts_token_release(stop);
}

TEST(a_rally_starves_neither_outside_nor_low_work) { expect_room_beside_rallies((ts_task_options){0}); }

TEST(a_rally_of_high_priority_starves_nothing)
{
    expect_room_beside_rallies((ts_task_options){.priority = TS_PRIORITY_HIGH});
}

TEST(a_pinned_rally_starves_nothing) { expect_room_beside_rallies((ts_task_options){.pinned = true}); }
