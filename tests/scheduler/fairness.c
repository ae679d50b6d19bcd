/* A ready job, the probe, starts soon whatever keeps the pool busy.
 *
 * The busy work is made of items that each take at least ITEM_US. Once the probe is ready, each thread may begin as
 * many as fit in the promised wait. Its next item then keeps the thread until the probe has started, which can happen
 * only if the pool has given way already. So a slow machine or a preempted thread cannot fail a test.
 *
 * A thread that has lent its seat has nothing left to give, however long the OS keeps the borrower waiting. So its
 * items do not count, and only slow down. */
#include "support/patience.h"
#include "support/test.h"

#include <ts/patterns.h>

enum { ITEM_US = 20, ITEMS = 6400, ITEMS_BEFORE_PROBE = 50, MOST_WORKERS = 2 };

#ifndef TS_SHARED /* which hides the library's own functions */

#include "scheduler/scheduler.h"

enum { HIGHER_US = 300, SAME_US = 2000, LOWER_US = 20000 };

typedef enum origin { FROM_OUTSIDE, FROM_BUSY_BODY, FROM_LONG_BODY, RESUMED } origin;

typedef struct trial trial;

/* Each worker has its own, in the kinds that have one job ready at a time. */
typedef struct lane {
    trial *trial;
    ts_guarded *object;
    ts_graph *chain;
} lane;

typedef struct busy_kind {
    const char *name;
    void (*start)(trial *self);
    bool keeps_thread; /* a body that is suspended on its caller's thread must move in order to resume */
} busy_kind;

struct trial {
    origin origin;
    ts_task_options busy;
    ts_task_options probe;
    unsigned number;
    unsigned workers;
    lane lanes[MOST_WORKERS];
    ts_token *stop;
    ts_group *group;
    ts_signal *wake;

    counter calls;
    counter items;
    counter probe_is_due;
    counter probe_is_ready;
    counter is_over;
    counter failures;
};

/* ---- The probe and the items ---- */

static void end_trial(trial *self, bool has_passed)
{
    counter_add(&self->failures, !has_passed);
    ts_token_cancel(self->stop);
    counter_add(&self->is_over, 1);
}

static void await_or_fail(trial *self, const counter *count, unsigned target)
{
    if (!counter_reaches(count, target)) {
        end_trial(self, false);
    }
}

static void probe(void *arg)
{
    trial *self = arg;
    end_trial(self, counter_get(&self->items) < ITEMS);
}

static void wait_then_probe(void *arg)
{
    EXPECT_OK(ts_signal_wait(((trial *)arg)->wake));
    probe(arg);
}

static void make_probe_ready(trial *self)
{
    if (self->origin == RESUMED) {
        ts_signal_trigger(self->wake);
    } else {
        EXPECT_OK(ts_detach(ts_launch(probe, self, &self->probe)));
    }
    counter_add(&self->probe_is_ready, 1);
}

static bool comes_from_outside(const trial *self) { return self->origin == FROM_OUTSIDE || self->origin == RESUMED; }

static void make_probe_ready_when_due(void *arg)
{
    trial *self = arg;
    counter_block(&self->probe_is_due, 1);
    if (comes_from_outside(self)) {
        make_probe_ready(self);
    }
}

static unsigned allowance(const trial *self)
{
    const ts_priority busy = self->busy.priority, probe = self->probe.priority;
    return (probe < busy ? HIGHER_US : probe == busy ? SAME_US : LOWER_US) / ITEM_US;
}

/* Returns how many this thread had spent before. */
static TSI_NOINLINE unsigned spend(const trial *self, unsigned items)
{
    static TSI_THREAD_LOCAL unsigned trial_number, spent;
    const unsigned before = trial_number == self->number ? spent : 0;
    trial_number = self->number;
    spent = before + items;
    return before;
}

/* A woken body that is not more urgent needs its thread to ask for a seat, which is up to the OS, and then another
 * point. So there the items only slow down, and the trial fails if they run out. */
static bool only_slows(const trial *self)
{
    return self->origin == RESUMED && self->probe.priority >= self->busy.priority;
}

/* Each standby has an allowance too, and together they could use up the items at full speed. */
static bool has_spent_all(const trial *self, unsigned count, unsigned begun)
{
    return spend(self, count) > allowance(self) ||
           (only_slows(self) && begun > ITEMS_BEFORE_PROBE + self->workers * allowance(self));
}

static void slow_down(trial *self, unsigned items)
{
    enum { SLOW_ITEM_US = 500 };
    counter_reaches_within(&self->is_over, 1, TS_MICROSECONDS(items * SLOW_ITEM_US));
}

static bool has_lent_its_seat(void) { return tsi_thread_self()->is_lending; }

static void stall(trial *self, unsigned items)
{
    if (only_slows(self)) {
        slow_down(self, items);
    } else {
        await_or_fail(self, &self->is_over, 1);
    }
}

/* Items that nothing can come between. False once the work should stop. */
static bool run_items(trial *self, unsigned count)
{
    if (counter_get(&self->is_over)) {
        return false;
    }
    counter_add(&self->calls, 1);
    await_or_fail(self, &self->calls, self->workers); /* so that no worker is idle */
    const unsigned begun = counter_add(&self->items, count);
    if (begun > ITEMS_BEFORE_PROBE) {
        const bool launches = counter_add(&self->probe_is_due, 1) == 1 && !comes_from_outside(self);
        if (launches) {
            make_probe_ready(self);
        }
        await_or_fail(self, &self->probe_is_ready, 1);
        const bool is_long_body = launches && self->origin == FROM_LONG_BODY;
        if (!is_long_body && has_lent_its_seat()) {
            slow_down(self, count);
        } else if (is_long_body || has_spent_all(self, count, begun)) {
            stall(self, count);
        }
    }
    work_for_us(count * ITEM_US);
    return begun < ITEMS;
}

static bool goes_on(const trial *self) { return !counter_get(&self->is_over) && counter_get(&self->items) < ITEMS; }

static void item_task(void *self) { run_items(self, 1); }

static void item_index(size_t index, void *self)
{
    (void)index;
    run_items(self, 1);
}

static void item_body(void *const objects[], void *self)
{
    (void)objects;
    run_items(self, 1);
}

static void item_range(size_t begin, size_t end, unsigned slot, void *self)
{
    (void)slot;
    while (begin < end && run_items(self, 1)) {
        begin++;
    }
}

/* ---- The kinds of busy pool ---- */

static void expect_ok_or_stopped(ts_status status) { EXPECT_OK(status == TS_CANCELLED ? TS_OK : status); }

static void launch_busy(trial *self, ts_task_fn fn, void *arg)
{
    EXPECT_OK(ts_group_launch(self->group, fn, arg, &self->busy));
}

static void launch_lanes(trial *self, ts_task_fn fn)
{
    for (unsigned i = 0; i < self->workers; i++) {
        launch_busy(self, fn, &self->lanes[i]);
    }
}

static void run_loop(void *arg)
{
    trial *self = arg;
    const ts_parallel_options options = {.priority = self->busy.priority, .token = self->stop};
    expect_ok_or_stopped(ts_parallel_for(ITEMS, item_range, self, &options));
}

static void start_loop(trial *self) { launch_busy(self, run_loop, self); }
static void start_main_loop(trial *self) { run_loop(self); }

static void start_async_loop(trial *self)
{
    const ts_parallel_options options = {.priority = self->busy.priority, .token = self->stop};
    EXPECT_OK(ts_detach(ts_parallel_for_async(ITEMS, item_range, self, &options)));
}

/* A pattern's blocks are cut at fixed places, so it can give way only between them. */
static void fold_items(size_t begin, size_t end, void *partial, void *self)
{
    (void)partial;
    run_items(self, (unsigned)(end - begin));
}

static void combine_nothing(void *into, const void *from, void *arg) { (void)into, (void)from, (void)arg; }

static void run_reduction(void *arg)
{
    trial *self = arg;
    const ts_pattern_options options = {.token = self->stop};
    expect_ok_or_stopped(ts_parallel_reduce(ITEMS, fold_items, combine_nothing, &(char){0}, 1, self, &options));
}

static void start_reduction(trial *self) { launch_busy(self, run_reduction, self); }

static void item_band(ts_indices items, unsigned round, unsigned slot, void *self)
{
    (void)round, (void)slot;
    run_items(self, (unsigned)items.count);
}

static void run_coloured_loop(void *arg)
{
    enum { BAND = 32, ROUNDS = ITEMS / BAND };
    trial *self = arg;
    ts_colouring *colouring = ts_colouring_create(BAND, BAND, NULL);
    for (uint32_t i = 0; i < BAND; i++) {
        EXPECT_OK(ts_colouring_add(colouring, i, &i, 1));
    }
    const ts_pattern_options options = {.token = self->stop};
    expect_ok_or_stopped(ts_parallel_for_coloured(colouring, ROUNDS, item_band, self, &options));
    ts_colouring_destroy(colouring);
}

static void start_coloured_loop(trial *self) { launch_busy(self, run_coloured_loop, self); }

static void start_bulk(trial *self)
{
    EXPECT_OK(ts_group_launch_bulk(self->group, ITEMS, item_index, self, &self->busy));
}

static void keep_joining(void *arg)
{
    trial *self = ((lane *)arg)->trial;
    while (goes_on(self)) {
        EXPECT_OK(ts_join(ts_launch(item_task, self, &self->busy)));
    }
}

static void start_joins(trial *self) { launch_lanes(self, keep_joining); }

typedef struct fork_level {
    trial *trial;
    unsigned depth;
} fork_level;

/* The items come only once the recursion is deep. */
static void fork_and_join(void *arg)
{
    const fork_level *self = arg;
    if (self->depth == 0) {
        run_items(self->trial, 1);
    } else if (goes_on(self->trial)) {
        fork_level below = {self->trial, self->depth - 1};
        ts_task *halves[] = {ts_launch(fork_and_join, &below, &self->trial->busy),
                             ts_launch(fork_and_join, &below, &self->trial->busy)};
        EXPECT_OK(ts_join(halves[1]));
        EXPECT_OK(ts_join(halves[0]));
    }
}

static void recurse(void *self) { fork_and_join(&(fork_level){self, 13}); }
static void start_recursion(trial *self) { launch_busy(self, recurse, self); }

static void keep_waiting_for_a_group(void *arg)
{
    trial *self = ((lane *)arg)->trial;
    ts_group *group = ts_group_create(NULL);
    while (goes_on(self)) {
        EXPECT_OK(ts_group_launch(group, item_task, self, &self->busy));
        EXPECT_OK(ts_group_wait(group));
    }
    ts_group_destroy(group);
}

static void start_group_waits(trial *self) { launch_lanes(self, keep_waiting_for_a_group); }

static void run_chain(void *arg)
{
    const lane *self = arg;
    expect_ok_or_stopped(ts_graph_run(self->chain, &(ts_run_options){.token = self->trial->stop}));
}

static void start_chains(trial *self)
{
    for (lane *each = self->lanes; each < self->lanes + self->workers; each++) {
        each->chain = ts_graph_create(&(ts_graph_options){.priority = self->busy.priority});
        for (unsigned i = 0; i < ITEMS / self->workers; i++) {
            ts_graph_add(each->chain, TS_USES(TS_WRITE(each->object)), item_body, self, NULL);
        }
        EXPECT_OK(ts_graph_compile(each->chain, NULL));
    }
    launch_lanes(self, run_chain);
}

static void access_again(void *const objects[], void *arg);

static void queue_access(lane *self)
{
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(self->object)), access_again, self, &self->trial->busy)));
}

static void access_again(void *const objects[], void *arg)
{
    (void)objects;
    if (run_items(((lane *)arg)->trial, 1)) {
        queue_access(arg);
    }
}

static void start_hot_objects(trial *self)
{
    for (unsigned i = 0; i < 4 * self->workers; i++) {
        queue_access(&self->lanes[i % self->workers]);
    }
}

static void launch_again(void *arg)
{
    trial *self = ((lane *)arg)->trial;
    if (run_items(self, 1)) {
        launch_busy(self, launch_again, arg);
    }
}

static void start_launches(trial *self) { launch_lanes(self, launch_again); }

static const busy_kind kinds[] = {
    {"a task's loop", start_loop, true},
    {"the main thread's loop", start_main_loop, false},
    {"an async loop", start_async_loop, false},
    {"a reduction", start_reduction, true},
    {"a coloured loop", start_coloured_loop, true},
    {"a bulk launch", start_bulk, false},
    {"joins", start_joins, false},
    {"a recursion", start_recursion, false},
    {"group waits", start_group_waits, false},
    {"chains of nodes", start_chains, false},
    {"hot objects", start_hot_objects, false},
    {"tasks that launch tasks", start_launches, false},
};

/* ---- Trials ---- */

/* The caller waits outside ts, so that it neither runs the probe nor raises it. */
static bool probe_starts_in_time(const busy_kind *kind, origin from, ts_priority busy, ts_priority waiting)
{
    static unsigned trials;
    trial self = {
        .origin = from,
        .busy = {.priority = busy},
        .probe = {.priority = waiting, .may_migrate = from == RESUMED && kind->keeps_thread},
        .number = ++trials,
        .workers = ts_worker_count(),
        .stop = ts_token_create(),
        .group = ts_group_create(NULL),
        .wake = ts_signal_create(NULL),
    };
    for (unsigned i = 0; i < self.workers; i++) {
        self.lanes[i] = (lane){.trial = &self, .object = int_create("object", 0)};
    }
    if (from == RESUMED) {
        ts_task_release(launch_until_suspended(wait_then_probe, &self, &self.probe));
    }
    outside_thread outsider;
    thread_start(&outsider, make_probe_ready_when_due, &self);
    kind->start(&self);
    counter_wait(&self.is_over, 1);
    thread_join(&outsider);

    const ts_scheduler_config config = test_config();
    test_restart(&config); /* which waits for all the work */
    for (unsigned i = 0; i < self.workers; i++) {
        ts_graph_destroy(self.lanes[i].chain);
        ts_guarded_destroy(self.lanes[i].object);
    }
    ts_signal_release(self.wake);
    ts_group_destroy(self.group);
    ts_token_release(self.stop);
    return counter_get(&self.failures) == 0;
}

static void expect_start(origin from, ts_priority busy, ts_priority waiting)
{
    static const char *const names[] = {"default", "high", "normal", "low"};
    for (const busy_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        const bool is_in_time = probe_starts_in_time(kind, from, busy, waiting);
        ck_assert_msg(is_in_time, "a %s probe waited too long behind %s of %s priority", names[waiting], kind->name,
                      names[busy]);
    }
}

static void expect_higher_starts(origin from)
{
    expect_start(from, TS_PRIORITY_NORMAL, TS_PRIORITY_HIGH);
    expect_start(from, TS_PRIORITY_LOW, TS_PRIORITY_NORMAL);
}

static void expect_same_starts(origin from)
{
    for (ts_priority priority = TS_PRIORITY_HIGH; priority <= TS_PRIORITY_LOW; priority++) {
        expect_start(from, priority, priority);
    }
}

static void expect_lower_starts(origin from) { expect_start(from, TS_PRIORITY_NORMAL, TS_PRIORITY_LOW); }

#define BUSY_TEST(name) TEST_IN(ONE_WORKER | TWO_WORKERS, name)

BUSY_TEST(a_busy_pool_starts_more_urgent_outside_work_at_once) { expect_higher_starts(FROM_OUTSIDE); }
BUSY_TEST(a_busy_pool_starts_equally_urgent_outside_work_soon) { expect_same_starts(FROM_OUTSIDE); }
BUSY_TEST(a_busy_pool_starts_less_urgent_outside_work_in_time) { expect_lower_starts(FROM_OUTSIDE); }

BUSY_TEST(a_busy_pool_starts_its_own_more_urgent_launch_at_once) { expect_higher_starts(FROM_BUSY_BODY); }
BUSY_TEST(a_busy_pool_starts_its_own_equally_urgent_launch_soon) { expect_same_starts(FROM_BUSY_BODY); }

/* Only a normal launch goes on its maker's deque. */
BUSY_TEST(a_busy_pool_starts_its_own_less_urgent_launch_in_time)
{
    expect_lower_starts(FROM_BUSY_BODY);
    expect_start(FROM_BUSY_BODY, TS_PRIORITY_HIGH, TS_PRIORITY_NORMAL);
}

BUSY_TEST(a_busy_pool_resumes_a_more_urgent_body_at_once) { expect_higher_starts(RESUMED); }
BUSY_TEST(a_busy_pool_resumes_an_equally_urgent_body) { expect_same_starts(RESUMED); }
BUSY_TEST(a_busy_pool_resumes_a_less_urgent_body) { expect_lower_starts(RESUMED); }

TEST_IN(TWO_WORKERS, a_busy_worker_takes_a_task_from_behind_its_makers_long_body)
{
    expect_start(FROM_LONG_BODY, TS_PRIORITY_NORMAL, TS_PRIORITY_NORMAL);
}

#endif

/* ---- Polling ---- */

typedef struct pollers {
    ts_task_options child;
    counter arrived;
    counter children_run;
} pollers;

/* No poller stops before every child has run, so no worker comes free to run one. */
static void poll_for_children(size_t index, void *arg)
{
    enum { MOST_POLLS = 10000 };
    (void)index;
    pollers *self = arg;
    const unsigned workers = ts_worker_count();
    counter_add(&self->arrived, 1);
    EXPECT(counter_reaches(&self->arrived, workers));
    EXPECT_OK(ts_detach(ts_launch(count_task, &self->children_run, &self->child)));
    for (unsigned polls = 0; polls < MOST_POLLS && counter_get(&self->children_run) < workers; polls++) {
        work_for_us(ITEM_US);
        ts_yield();
    }
    EXPECT(counter_reaches(&self->children_run, workers));
}

TEST_IN(SERIAL | TWO_WORKERS, a_child_of_any_priority_runs_while_every_worker_polls_with_yield)
{
    const ts_scheduler_config config = test_config();
    for (ts_priority parent = TS_PRIORITY_HIGH; parent <= TS_PRIORITY_LOW; parent++) {
        for (ts_priority child = TS_PRIORITY_HIGH; child <= TS_PRIORITY_LOW; child++) {
            pollers self = {.child = {.priority = child}};
            ts_group *group = ts_group_create(NULL);
            const ts_task_options options = {.priority = parent};
            ASSERT_OK(ts_group_launch_bulk(group, ts_worker_count(), poll_for_children, &self, &options));
            counter_wait(&self.children_run, ts_worker_count());
            test_restart(&config);
            ts_group_destroy(group);
            test_assert_expectations();
        }
    }
}

/* ---- Chunks ---- */

enum { CHUNKS_WATCHED = 200, SMALL_CHUNK = 200 / ITEM_US, HUGE_CHUNK = 10000, HEAVY_ITEM_US = 3000 };

typedef struct chunk_sizes {
    ts_token *stop;
    size_t heavy_items; /* at the start */
    counter all;
    counter small;
} chunk_sizes;

static void note_chunk_size(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    chunk_sizes *self = arg;
    const size_t size = end - begin;
    counter_add(&self->small, size <= SMALL_CHUNK);
    if (counter_add(&self->all, 1) >= CHUNKS_WATCHED || size >= HUGE_CHUNK) {
        ts_token_cancel(self->stop);
    } else {
        work_for_us((unsigned)size * ITEM_US + (begin < self->heavy_items ? HEAVY_ITEM_US : 0));
    }
}

/* A preempted chunk may mislead its runner, so a few may be larger. */
static void expect_small_chunks(size_t heavy_items, unsigned max_workers)
{
    chunk_sizes sizes = {.stop = ts_token_create(), .heavy_items = heavy_items};
    const ts_parallel_options options = {.token = sizes.stop, .max_workers = max_workers};
    EXPECT_STATUS(ts_parallel_for((size_t)1 << 30, note_chunk_size, &sizes, &options), TS_CANCELLED);
    EXPECT(counter_get(&sizes.small) >= CHUNKS_WATCHED / 2);
    ts_token_release(sizes.stop);
}

DUAL_TEST_IN(THREADED, default_chunks_of_slow_items_are_small_however_long_the_loop) { expect_small_chunks(0, 0); }

/* To their runner, those look like a cost that every chunk has. */
TEST_IN(ONE_WORKER, default_chunks_become_small_again_after_a_few_heavy_items)
{
    for (size_t heavy_items = 1; heavy_items <= 8; heavy_items++) {
        expect_small_chunks(heavy_items, 1);
    }
}

/* ---- A ready body beside an urgent one that is suspended on the same thread ---- */

typedef struct crowded_thread {
    ts_signal *low_has_resumed;
    ts_group *tasks;
    counter stream_length, resumes;
} crowded_thread;

enum { LONGEST_STREAM = 1000000 };

static void stream_until_resumed(void *arg)
{
    crowded_thread *self = arg;
    if (counter_add(&self->stream_length, 1) < LONGEST_STREAM && counter_get(&self->resumes) == 0) {
        EXPECT_OK(ts_detach(ts_launch(stream_until_resumed, self, NULL)));
    } else {
        ts_signal_trigger(self->low_has_resumed);
    }
}

static void yield_behind_both(void *arg)
{
    crowded_thread *self = arg;
    EXPECT_OK(ts_group_launch(self->tasks, wait_task, self->low_has_resumed,
                              &(ts_task_options){.priority = TS_PRIORITY_HIGH}));
    EXPECT_OK(ts_detach(ts_launch(stream_until_resumed, self, NULL)));
    ts_yield();
    EXPECT(counter_get(&self->stream_length) < LONGEST_STREAM);
    counter_add(&self->resumes, 1);
}

TEST_IN(ONE_WORKER, a_low_body_resumes_although_its_thread_delegates_a_stream_of_normal_work)
{
    crowded_thread self = {.low_has_resumed = ts_signal_create(NULL), .tasks = ts_group_create(NULL)};
    EXPECT_OK(ts_group_launch(self.tasks, yield_behind_both, &self, &(ts_task_options){.priority = TS_PRIORITY_LOW}));
    counter_wait(&self.resumes, 1);
    ts_group_destroy(self.tasks);
    test_restart(&(ts_scheduler_config){.workers = 1}); /* so that the stream's last task has ended */
    ts_signal_release(self.low_has_resumed);
}
