/* 100,000 of whatever could be kept on a stack, or need one each. */
#include "platform/host.h"
#include "support/test.h"

#include <stdlib.h>

enum { SMALL_STACK = 16 << 10 };

#define LOADED (ONE_WORKER | TWO_WORKERS | SINGLE_THREADED)

/* A sanitizer keeps far more for each stack than ts does. */
static unsigned crowd_size(void)
{
    const size_t wanted = TSI_TSAN ? 500 : TSI_ASAN ? 5000 : 100000;
    const size_t allowed = tsi_host_stack_limit() / 10 * 9;
    return (unsigned)(wanted < allowed ? wanted : allowed);
}

typedef struct crowd {
    ts_signal *wake;
    counter started;
    const char **tops; /* an address near the top of each task's stack */
} crowd;

static void note_stack_and_wait(size_t index, void *arg)
{
    crowd *self = arg;
    self->tops[index] = TSI_STACK_POINTER();
    counter_add(&self->started, 1);
    EXPECT_OK(ts_signal_wait(self->wake));
}

/* A stack reserves a little over twice its stack_size. Steps of half a guard cannot miss one. */
static bool has_guard_below(const char *top)
{
    enum { STEP = 32 << 10 };
    const size_t promised = ts_scheduler_current_config().stack_size;
    for (size_t depth = 2 * promised; depth <= 2 * (promised + STEP); depth += STEP) {
        if (tsi_host_is_guarded(top - depth)) {
            return !tsi_host_is_guarded(top);
        }
    }
    return false;
}

static void suspend_crowd(unsigned count)
{
    crowd self = {.wake = ts_signal_create(NULL), .tops = (const char **)calloc(count, sizeof *self.tops)};
    ck_assert_ptr_nonnull(self.tops);
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(group, count, note_stack_and_wait, &self, NULL));
    counter_wait(&self.started, count);
    workers_flush();
    for (unsigned i = 0; i < count; i++) {
        EXPECT(has_guard_below(self.tops[i]));
    }
    const size_t peak = tsi_host_resident_bytes();
    ts_signal_trigger(self.wake);
    ASSERT_OK(ts_group_wait(group));
    workers_flush();
    printf(" (%u tasks: %u MiB, then %u)", count, (unsigned)(peak >> 20), (unsigned)(tsi_host_resident_bytes() >> 20));
    EXPECT(TSI_ASAN || TSI_TSAN || tsi_host_resident_bytes() <= peak / 4);
    ts_group_destroy(group);
    ts_signal_release(self.wake);
    free((void *)self.tops);
}

TEST_IN(TWO_WORKERS, a_crowd_of_suspended_tasks_is_guarded_and_its_memory_returns) { suspend_crowd(crowd_size()); }

#if !TSI_ASAN && !TSI_TSAN
/* Where the system runs out first, the report says that instead, and still names the limit. */
DEATH_TEST_IN(TWO_WORKERS, one_more_than_the_default_limit_is_reported, "a wait needs another stack",
              "max_stacks (now 131072)")
{
    suspend_crowd((unsigned)ts_scheduler_current_config().max_stacks + 1);
}
#endif

/* ---- Chains ---- */

static void launch_and_await_next(void *arg)
{
    unsigned *left = arg;
    if (--*left > 0) {
        EXPECT_OK(ts_join(ts_launch(launch_and_await_next, left, NULL)));
    }
}

TEST_IN(LOADED, a_chain_in_which_each_task_launches_and_awaits_the_next)
{
    unsigned left = crowd_size();
    ASSERT_OK(ts_join(ts_launch(launch_and_await_next, &left, NULL)));
    ck_assert_uint_eq(left, 0);
}

typedef struct link {
    ts_task *next;
    counter *started;
} link;

static void await_next(void *arg)
{
    const link *self = arg;
    counter_add(self->started, 1);
    EXPECT_OK(ts_join(self->next));
}

/* Every link is suspended, and then one trigger unwinds them all. */
TEST_IN(TWO_WORKERS, a_chain_of_suspended_tasks_unwinds)
{
    const unsigned count = crowd_size();
    counter started = {0};
    ts_signal *go = ts_signal_create(NULL);
    link first = {ts_signal_task(go), &started};
    for (unsigned i = 0; i < count; i++) {
        first.next = ts_launch(await_next, &first, &(ts_task_options){.arg_size = sizeof first});
    }
    counter_wait(&started, count);
    ts_signal_trigger(go);
    ASSERT_OK(ts_join(first.next));
    ts_signal_release(go);
}

/* ---- Objects ---- */

enum { TURNS = 100000 };

static void restart_with_little_stack(void)
{
    ts_scheduler_config config = test_config();
    config.stack_size = SMALL_STACK;
    config.max_stacks = 64;
    test_restart(&config);
}

/* Every third turn is a write. */
static void take_turn(void *const objects[], void *arg)
{
    const int turn = *(const int *)arg;
    EXPECT_EQ(*(const int *)objects[0], (turn + 2) / 3);
    if (turn % 3 == 0) {
        ++*(int *)objects[0];
    }
}

TEST_IN(LOADED, a_long_queue_on_one_object_runs_in_order_on_little_stack)
{
    restart_with_little_stack();
    ts_guarded *object = int_create("object", 0);
    holder first;
    holder_start(&first, TS_WRITE(object));
    for (int turn = 0; turn < TURNS; turn++) {
        const ts_use use = turn % 3 == 0 ? TS_WRITE(object) : TS_READ(object);
        EXPECT_OK(ts_detach(ts_access_async(&use, 1, take_turn, &turn, &(ts_task_options){.arg_size = sizeof turn})));
    }
    holder_finish(&first);
    ck_assert_int_eq(int_read(object), (TURNS + 2) / 3);
    ts_guarded_destroy(object);
}

TEST_IN(LOADED, a_long_queue_can_be_cancelled_at_once)
{
    restart_with_little_stack();
    ts_guarded *object = int_create("object", 0);
    ts_token *token = ts_token_create();
    holder first;
    holder_start(&first, TS_WRITE(object));
    for (int turn = 0; turn < TURNS; turn++) {
        const ts_task_options options = {.token = token};
        EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(object)), forbidden_body, NULL, &options)));
    }
    ts_token_cancel(token);
    holder_finish(&first);
    ts_guarded_destroy(object);
    ts_token_release(token);
}

enum { LEVELS = 4, FAN = 8, WRITERS = 16 };

typedef struct level {
    ts_guarded *const *objects; /* its own and those of the levels below, by rising rank */
    unsigned below;
} level;

static void write_and_loop(void *const objects[], void *arg);

static void access_level(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const level *self = arg;
    for (size_t i = begin; i < end; i++) {
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(self->objects[0])), write_and_loop, arg, NULL));
    }
}

static void write_and_loop(void *const objects[], void *arg)
{
    const level *self = arg;
    ++*(int *)objects[0];
    if (self->below > 0) {
        level next = {self->objects + 1, self->below - 1};
        EXPECT_OK(ts_parallel_for(FAN, access_level, &next, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}));
    } else if (*(int *)objects[0] % 64 == 0) {
        EXPECT_OK(ts_sleep(1, NULL)); /* lets the other writers queue up */
    }
}

static void start_at_some_level(size_t index, void *objects)
{
    const unsigned top = index % 2;
    access_level(0, 1, 0, &(level){(ts_guarded *const *)objects + top, LEVELS - 1 - top});
}

TEST(nested_loops_under_write_grants_do_not_deadlock)
{
    ts_guarded *objects[LEVELS];
    for (unsigned i = 0; i < LEVELS; i++) {
        objects[i] = int_create("level", i + 1);
    }
    ts_group *writers = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(writers, WRITERS, start_at_some_level, (void *)objects, NULL));
    ASSERT_OK(ts_group_wait(writers));
    ts_group_destroy(writers);
    for (int i = 0, expected = WRITERS / 2; i < LEVELS; expected = expected * FAN + (i++ == 0 ? WRITERS / 2 : 0)) {
        ck_assert_int_eq(int_read(objects[i]), expected);
        ts_guarded_destroy(objects[i]);
    }
}
