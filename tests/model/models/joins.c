/* Threads that keep themselves for one piece of work, and bodies that keep their threads. Whatever is stranded
 * behind a thread or a seat is a deadlock or a livelock to the checker. */
#include "base/lock.h"
#include "models/models.h"

#include <ts/patterns.h>

static ts_task_options any_options(void) { return (ts_task_options){.priority = any_priority()}; }

/* ---- A lock that ts knows nothing of ---- */

static tsi_lock lock;
static int counts[2];

static void loop_under_lock(void *arg)
{
    (void)arg;
    const bool in_scope = model_choose(3) == 0;
    CHECK(!in_scope || ts_blocking_begin());
    tsi_lock_acquire(&lock);
    if (in_scope) {
        ts_blocking_end();
    }
    const unsigned thread = model_thread_index();
    CHECK(ts_parallel_for(COUNT_OF(counts), increment_range, counts, NULL) == TS_OK);
    CHECK(model_thread_index() == thread && counts[0] == counts[1]);
    tsi_lock_release(&lock);
}

static void a_lock_is_held_across_loops(void)
{
    start_scheduler(model_choose(3));
    ts_group *group = ts_group_create(NULL);
    for (int i = 0; i < 2; i++) {
        const ts_task_options options = any_options();
        CHECK(ts_group_launch(group, loop_under_lock, NULL, &options) == TS_OK);
    }
    const bool from_main = model_choose(2);
    if (from_main) {
        loop_under_lock(NULL);
    }
    ts_group_destroy(group);
    CHECK(counts[0] == 2 + from_main);
}

/* ---- Work that needs a body which is suspended on its joiner's thread ---- */

static ts_signal *asked;
static ts_signal *answered;
static int answers;

static void answer(void *arg)
{
    (void)arg;
    const unsigned thread = model_thread_index();
    CHECK(ts_signal_wait(asked) == TS_OK && model_thread_index() == thread);
    answers++;
    ts_signal_trigger(answered);
}

static void ask(void *arg)
{
    (void)arg;
    ts_signal_trigger(asked);
    CHECK(ts_signal_wait(answered) == TS_OK && answers == 1);
}

static void ask_in_last_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)slot;
    if (end == 2) {
        ask(arg);
    }
}

static void join_an_asker(void *arg)
{
    const ts_task_options options = any_options();
    const unsigned thread = model_thread_index();
    const unsigned way = model_choose(3);
    if (way == 0) {
        CHECK(ts_parallel_for(2, ask_in_last_chunk, arg, NULL) == TS_OK);
    } else if (way == 1) {
        CHECK(ts_join(ts_launch(ask, arg, &options)) == TS_OK);
    } else {
        ts_group *group = ts_group_create(NULL);
        CHECK(ts_group_launch(group, ask, arg, &options) == TS_OK);
        ts_group_destroy(group);
    }
    CHECK(model_thread_index() == thread && answers == 1);
}

/* The priorities also make threads delegate the one that is less urgent than the other. */
static void a_join_lapses(void)
{
    start_scheduler(1 + model_choose(2));
    const ts_task_options options[] = {any_options(), any_options()};
    CHECK(ts_detach(ts_launch(answer, NULL, &options[0])) == TS_OK);
    ts_task *joiner = ts_launch(join_an_asker, NULL, &options[1]);
    CHECK((model_choose(2) ? ts_join(joiner) : ts_detach(joiner)) == TS_OK);
}

/* ---- Bodies that move in place of a hang ---- */

static tsi_atomic32 flag;

static void wait_and_raise(void *arg)
{
    (void)arg;
    CHECK(ts_signal_wait(asked) == TS_OK);
    answers++;
    tsi_store32_release(&flag, 1);
    tsi_os_unpark_all(&flag);
}

static void block_until_raised(void *arg)
{
    (void)arg;
    CHECK(ts_blocking_begin());
    ts_signal_trigger(asked);
    while (!tsi_load32_acquire(&flag)) {
        tsi_os_park(&flag, 0, TSI_FOREVER);
    }
    ts_blocking_end();
    CHECK(answers == 1);
}

static void a_body_leaves_a_blocked_thread(void)
{
    start_scheduler(1);
    CHECK(ts_detach(ts_launch(wait_and_raise, NULL, NULL)) == TS_OK);
    CHECK(ts_detach(ts_launch(block_until_raised, NULL, NULL)) == TS_OK);
}

static void *start_and_leave(void *task)
{
    *(ts_task **)task = ts_launch(wait_and_raise, NULL, NULL);
    CHECK(ts_join(ts_launch(increment, &(int){0}, &(ts_task_options){.priority = TS_PRIORITY_LOW})) == TS_OK);
    return NULL;
}

static void a_body_leaves_a_caller_that_has_gone(void)
{
    start_scheduler(0);
    ts_task *task = NULL;
    model_thread *other = model_start(start_and_leave, (void *)&task);
    ts_pump();
    ts_signal_trigger(asked);
    ts_pump();
    model_join(other);
    CHECK(ts_join(task) == TS_OK && answers == 1);
}

/* ---- Seats that are vacated and filled ---- */

static void raise_flag(void *arg)
{
    (void)arg;
    answers++;
    tsi_store32_release(&flag, 1);
    tsi_os_unpark_all(&flag);
}

static void fold_until_raised(size_t begin, size_t end, void *partial, void *launches)
{
    (void)end, (void)partial;
    if (launches && begin == 0) {
        const ts_task_options options = any_options();
        CHECK(ts_detach(ts_launch(raise_flag, NULL, &options)) == TS_OK);
    }
    while (!tsi_load32_acquire(&flag)) {
        tsi_os_park(&flag, 0, TSI_FOREVER);
    }
    CHECK(answers == 1);
}

static void combine_nothing(void *into, const void *from, void *arg) { (void)into, (void)from, (void)arg; }

static void reduce_until_raised(void *launches)
{
    CHECK(ts_parallel_reduce(2, fold_until_raised, combine_nothing, &(char){0}, 1, launches, NULL) == TS_OK);
}

static void work_starts_during_long_blocks(void)
{
    start_scheduler(1 + model_choose(2));
    const bool block_launches = model_choose(2);
    const ts_task_options options[] = {any_options(), any_options()};
    CHECK(ts_detach(ts_launch(reduce_until_raised, block_launches ? &flag : NULL, &options[0])) == TS_OK);
    if (!block_launches) {
        CHECK(ts_detach(ts_launch(raise_flag, NULL, &options[1])) == TS_OK);
    }
}

static void execute(void)
{
    static void (*const scenes[])(void) = {
        a_lock_is_held_across_loops,
        a_lock_is_held_across_loops,
        a_join_lapses,
        a_join_lapses,
        a_body_leaves_a_blocked_thread,
        a_body_leaves_a_caller_that_has_gone,
        work_starts_during_long_blocks,
    };
    asked = ts_signal_create(NULL);
    answered = ts_signal_create(NULL);
    RUN_ONE_OF(scenes);
    ts_scheduler_destroy();
    ts_signal_release(asked);
    ts_signal_release(answered);
}

const model joins_model = {
    .name = "joins",
    .execute = execute,
    .executions = 20000,
    .weakenings = {WITHOUT(UPDATE, "scheduler/loop"), WITHOUT(UPDATE, "base/parker")},
};
