/* A body's scratch memory. */
#include "platform/asan.h"
#include "support/test.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* Scratch memory with a mark at each end. */
typedef struct marked {
    char *bytes;
    size_t size;
    char mark;
} marked;

static marked take_marked(size_t size, size_t number)
{
    const marked taken = {ts_scratch(size), size, (char)(number % 128)};
    EXPECT(taken.bytes && (uintptr_t)taken.bytes % 64 == 0);
    taken.bytes[0] = taken.bytes[size - 1] = taken.mark;
    return taken;
}

static void expect_intact(marked taken)
{
    EXPECT(taken.bytes[0] == taken.mark && taken.bytes[taken.size - 1] == taken.mark);
}

/* The arg is a size. */
static void take_task(void *size) { expect_intact(take_marked(*(size_t *)size, 1)); }

static void take_body(void *const objects[], void *size)
{
    (void)objects;
    take_task(size);
}

static void take_range(size_t begin, size_t end, unsigned slot, void *size)
{
    (void)end, (void)slot;
    expect_intact(take_marked(*(size_t *)size, begin));
}

static void take_in_task(size_t size) { EXPECT_OK(ts_join(ts_launch(take_task, &size, NULL))); }

/* ---- What a body gets ---- */

TASK_TEST_IN(SERIAL, each_call_gives_aligned_memory_of_its_own)
{
    enum { SIZES = 18, AROUND = 4 };
    marked taken[2 * SIZES * AROUND];
    for (size_t i = 0; i < COUNT_OF(taken); i++) {
        const size_t step = i / AROUND;
        const size_t power = (size_t)2 << (step < SIZES ? step : 2 * SIZES - 1 - step);
        const size_t sizes[AROUND] = {power - 1, power, power + 1, power > 128 ? power - 128 : 1};
        taken[i] = take_marked(sizes[i % AROUND], i);
        memset(taken[i].bytes, taken[i].mark, taken[i].size);
    }
    for (size_t i = 0; i < COUNT_OF(taken); i++) {
        expect_intact(taken[i]);
    }
}

TASK_TEST_IN(SERIAL, a_size_of_zero_is_no_failure) { EXPECT(ts_scratch(0) && TS_SCRATCH(double, 0)); }

TASK_TEST_IN(SERIAL, the_typed_form_has_room_for_its_items_and_evaluates_the_count_once)
{
    typedef struct lanes {
        _Alignas(64) float of[16];
    } lanes;
    size_t count = 100;
    lanes *items = TS_SCRATCH(lanes, count++);
    const marked next = take_marked(1, 1);
    memset(items, 0, 100 * sizeof *items);
    expect_intact(next);
    EXPECT_EQ(count, 101);
}

static void yield_with_scratch(size_t index, void *arg)
{
    (void)arg;
    const marked first = take_marked(100, index);
    ts_yield();
    const marked second = take_marked(1000, index + 1);
    ts_yield();
    expect_intact(first);
    expect_intact(second);
}

TEST(scratch_survives_waits_while_other_bodies_take_theirs)
{
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(group, 100, yield_with_scratch, NULL, &(ts_task_options){.may_migrate = true}));
    ASSERT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}

static void move_with_scratch(void *wake)
{
    const void *home = thread_id();
    const marked before = take_marked(100, 1);
    EXPECT_OK(ts_signal_wait(wake));
    EXPECT(thread_id() != home);
    expect_intact(take_marked(100, 2));
    expect_intact(before);
}

static void pump_task(void *arg)
{
    (void)arg;
    ts_pump();
}

TEST_IN(SINGLE_THREADED, scratch_moves_with_its_body_and_outlives_the_thread_that_it_began_on)
{
    ts_signal *wake = ts_signal_create(NULL);
    ts_task *task = ts_launch(move_with_scratch, wake, &(ts_task_options){.may_migrate = true});
    outside_thread first;
    EXPECT(thread_id()); /* Where thread-locals are made on first use, it could else get the ended thread's. */
    thread_start(&first, pump_task, NULL);
    thread_join(&first);
    ts_signal_trigger(wake);
    ASSERT_OK(ts_join(task));
    ts_signal_release(wake);
}

static void nest(void *const objects[], void *arg)
{
    (void)objects;
    size_t depth = *(size_t *)arg;
    const marked before = take_marked(200, depth + 64);
    if (depth-- > 0) {
        EXPECT_OK(ts_access(TS_NO_USES, nest, &depth, NULL));
    }
    EXPECT_OK(ts_parallel_for(8, take_range, &(size_t){200}, NULL));
    const marked after = take_marked(200, depth + 32);
    expect_intact(before);
    expect_intact(after);
}

DUAL_TEST(accesses_and_loops_leave_their_callers_scratch_alone)
{
    EXPECT_OK(ts_access(TS_NO_USES, nest, &(size_t){8}, NULL));
}

static void take_around_blocking(void *size)
{
    const marked before = take_marked(100, 2);
    (void)ts_blocking_begin();
    const marked inside = take_marked(*(size_t *)size, 3);
    ts_blocking_end();
    EXPECT_OK(ts_blocking_call(take_task, size));
    expect_intact(before);
    expect_intact(inside);
}

TEST_IN(TWO_WORKERS, scratch_works_off_the_pool)
{
    ts_scheduler_config config = test_config();
    config.background_workers = 1;
    test_restart(&config);
    for (size_t size = KIB; size <= MIB; size *= KIB) {
        for (ts_affinity affinity = TS_AFFINITY_ANY; affinity <= TS_AFFINITY_WORKER; affinity++) {
            ASSERT_OK(ts_join(ts_launch(take_around_blocking, &size, &(ts_task_options){.affinity = affinity})));
        }
    }
}

TEST_IN(NO_SCHEDULER, an_access_has_scratch_without_a_scheduler)
{
    for (size_t size = 384; size <= MIB; size *= 8) {
        ASSERT_OK(ts_access(TS_NO_USES, take_body, &size, NULL));
    }
}

static void outlast_the_scheduler(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    const marked small = take_marked(100, 1);
    const marked large = take_marked(MIB, 2);
    ts_scheduler_destroy();
    EXPECT_OK(ts_scheduler_create(&(ts_scheduler_config){.single_threaded = true}));
    expect_intact(small);
    expect_intact(large);
}

TEST_IN(ONE_WORKER, scratch_that_outlasts_its_scheduler_goes_back_to_that_allocator)
{
    ASSERT_OK(ts_access(TS_NO_USES, outlast_the_scheduler, NULL, NULL));
    ck_assert_uint_eq(allocator_live_bytes(), 0);
}

/* ---- Refusals ---- */

TEST_IN(SERIAL | NO_SCHEDULER, scratch_outside_a_body_is_refused)
{
    EXPECT(!ts_scratch(1));
    EXPECT_ERROR(TS_INVALID, "ts_scratch was called outside any task");
}

static void ask_in_vain(void *size) { EXPECT(!ts_scratch(*(size_t *)size)); }

static void overflow(void *arg)
{
    (void)arg;
    EXPECT(!TS_SCRATCH(uint64_t, SIZE_MAX / 8 + 2));
    EXPECT_ERROR(TS_LIMIT, "overflow");
}

TEST_IN(SERIAL, a_size_that_is_negative_or_overflows_fails_the_body)
{
    ASSERT_STATUS(ts_join(ts_launch(ask_in_vain, &(size_t){(size_t)-1}, NULL)), TS_LIMIT);
    EXPECT_ERROR(TS_LIMIT, "negative");
    ASSERT_STATUS(ts_join(ts_launch(overflow, NULL, NULL)), TS_LIMIT);
}

static void go_on_after_a_refusal(void *size)
{
    const marked before = take_marked(100, 1);
    allocator_refuse_after(0);
    ask_in_vain(size);
    EXPECT_ERROR(TS_NO_MEMORY, "ts_scratch: no memory for");
    allocator_refuse_after(ALLOCATOR_NEVER);
    expect_intact(take_marked(100, 2));
    expect_intact(before);
}

TEST_IN(SERIAL, a_lack_of_memory_fails_the_body_and_leaves_what_it_has)
{
    static const size_t sizes[] = {20 * KIB, MIB, MIB * MIB};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        ASSERT_STATUS(ts_join(ts_launch(go_on_after_a_refusal, &(size_t){sizes[i]}, NULL)), TS_NO_MEMORY);
    }
}

static void *allocate_within_budget(size_t size, size_t alignment, void *user)
{
    return allocator_live_bytes() + size > 20 * MIB ? NULL : counting_allocator.allocate(size, alignment, user);
}

TEST_IN(SERIAL, idle_pages_are_given_up_before_a_request_is_refused)
{
    ts_allocator budget = counting_allocator;
    budget.allocate = allocate_within_budget;
    ts_scheduler_config config = test_config();
    config.allocator = &budget;
    test_restart(&config);
    take_in_task(7 * MIB);
    take_in_task(15 * MIB);
}

/* ---- What it costs ---- */

TEST_IN(TWO_WORKERS | EIGHT_WORKERS, what_one_worker_has_warmed_serves_all)
{
    for (unsigned worker = 0; worker < ts_worker_count(); worker++) {
        ASSERT_OK(ts_join(launch_on_worker(worker, idle_task, NULL)));
    }
    for (size_t size = 20; size < 8 * MIB; size *= 7) {
        take_in_task(size);
        const size_t requests = allocator_requests();
        for (unsigned worker = 0; worker < ts_worker_count(); worker++) {
            ASSERT_OK(ts_join(launch_on_worker(worker, take_task, &size)));
        }
        ck_assert_uint_eq(allocator_requests(), requests);
    }
}

static void take_every_size(void *arg)
{
    (void)arg;
    for (size_t size = 1; size < 4 * MIB; size *= 5) {
        take_task(&size);
    }
    EXPECT_OK(ts_parallel_for(4, take_range, &(size_t){KIB}, NULL));
}

static void frame_of_every_size(void *arg) { EXPECT_OK(ts_join(ts_launch(take_every_size, arg, NULL))); }

TEST_IN(TWO_WORKERS | SINGLE_THREADED, warm_frames_allocate_nothing)
{
    ck_assert(allocator_goes_quiet(frame_of_every_size, NULL));
}

TEST_IN(SERIAL, each_chunk_gives_its_scratch_back)
{
    const size_t before = allocator_live_bytes();
    ASSERT_OK(ts_parallel_for(100, take_range, &(size_t){MIB - KIB},
                              &(ts_parallel_options){.balance = TS_BALANCE_SINGLE, .max_workers = 1}));
    ck_assert_uint_lt(allocator_live_bytes() - before, 2 * MIB);
}

static void fold_with_scratch(size_t begin, size_t end, void *partial, void *first)
{
    (void)begin, (void)end, (void)partial;
    void *memory = ts_scratch(100);
    *(void **)first = *(void **)first ? *(void **)first : memory;
    EXPECT(memory == *(void **)first);
}

static void combine_nothing(void *into, const void *from, void *arg) { (void)into, (void)from, (void)arg; }

TEST_IN(SINGLE_THREADED, so_does_each_block_of_a_pattern)
{
    void *first = NULL;
    EXPECT_OK(ts_parallel_reduce(1000, fold_with_scratch, combine_nothing, &(int){0}, sizeof(int), &first, NULL));
}

TEST_IN(SERIAL, sizes_that_keep_growing_leave_less_than_the_largest_behind)
{
    const size_t before = allocator_live_bytes();
    for (size_t size = 40 * KIB; size < 8 * MIB; size += 40 * KIB) {
        take_in_task(size);
    }
    ck_assert_uint_lt(allocator_live_bytes() - before, 17 * MIB);
}

typedef struct crowd {
    ts_signal *wake;
    size_t size; /* that each takes, if not 0 */
} crowd;

static void wait_in_crowd(void *arg)
{
    crowd *self = arg;
    if (self->size > 0) {
        EXPECT_OK(ts_access(TS_NO_USES, take_body, &(size_t){20 * KIB}, NULL)); /* leaves a larger page at hand */
        take_task(&self->size);
    }
    EXPECT_OK(ts_signal_wait(self->wake));
}

enum { CROWD = 300 };

static size_t bytes_while_suspended(size_t size)
{
    crowd self = {ts_signal_create(NULL), size};
    ts_group *group = ts_group_create(NULL);
    for (size_t i = 0; i < CROWD; i++) {
        EXPECT_OK(ts_group_launch(group, wait_in_crowd, &self, NULL));
    }
    ts_pump();
    const size_t bytes = allocator_live_bytes();
    ts_signal_trigger(self.wake);
    EXPECT_OK(ts_group_wait(group));
    ts_group_destroy(group);
    ts_signal_release(self.wake);
    return bytes;
}

TEST_IN(SINGLE_THREADED, a_suspended_body_with_a_little_scratch_holds_a_little_memory)
{
    take_in_task(20 * KIB);
    const size_t without = bytes_while_suspended(0);
    ck_assert_uint_le(bytes_while_suspended(100) - without, CROWD * KIB);
}

#if TSI_ASAN
static void probe(void *const objects[], void *arg)
{
    (void)objects;
    marked *taken = arg;
    *taken = take_marked(taken->size, 1);
    expect_intact(take_marked(taken->size, 2));
    EXPECT(!__asan_region_is_poisoned(taken->bytes, taken->size));
    EXPECT(__asan_address_is_poisoned(taken->bytes + taken->size));
}

DUAL_TEST_IN(SERIAL, what_lies_past_the_size_or_after_the_end_is_poisoned)
{
    static const size_t sizes[] = {1, 64, 384, 5000, MIB};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        marked taken = {.size = sizes[i]};
        EXPECT_OK(ts_access(TS_NO_USES, probe, &taken, NULL));
        EXPECT(__asan_address_is_poisoned(taken.bytes) && __asan_address_is_poisoned(taken.bytes + taken.size - 1));
    }
}
#endif
