/* The contract with a garbage collector, against one that only looks. Its lock is shared, as the contract allows. */
#include "platform/context.h"
#include "support/coroutine.h"
#include "support/test.h"

enum { MOST_THREADS = 300, LARGE_STACK = 2 << 20, COLLECTING = 1 << 20 };

static struct {
    tsi_atomic holders; /* of the lock, plus COLLECTING */
    counter locks;
    counter switches;
    counter threads;
    char *bases[MOST_THREADS]; /* each is written by its thread, under the lock */
} world;

static TSI_THREAD_LOCAL struct {
    char **base;
    char *own_base;
    char *coroutine_base;
    bool has_lock;
} me;

static void join_lock(size_t amount)
{
    for (;;) {
        const size_t seen = tsi_load(&world.holders);
        if (seen < COLLECTING && tsi_cas(&world.holders, seen, seen + amount)) {
            return;
        }
        tsi_os_yield();
    }
}

static void lock(void *user)
{
    EXPECT(user == &world && !me.has_lock);
    join_lock(1);
    me.has_lock = true;
    counter_add(&world.locks, 1);
}

static void unlock(void *user)
{
    EXPECT(user == &world && me.has_lock);
    me.has_lock = false;
    tsi_subtract(&world.holders, 1);
}

static void *get_base(void *user)
{
    EXPECT(user == &world && !me.has_lock && (*me.base == me.own_base || *me.base == me.coroutine_base));
    return *me.base;
}

static bool is_on_stack(const char *base, const void *address)
{
    return (uintptr_t)base - (uintptr_t)address - 1 < (size_t)2 * LARGE_STACK;
}

static void set_base(void *base, void *user)
{
    EXPECT(user == &world && me.has_lock && base != *me.base);
    EXPECT(is_on_stack(base, TSI_STACK_POINTER()));
    *me.base = base;
    counter_add(&world.switches, 1);
}

static TSI_NOINLINE char *present_base(void) { return *me.base; }

static void register_thread(const char *base)
{
    join_lock(1);
    me.base = &world.bases[counter_add(&world.threads, 1) - 1];
    *me.base = me.own_base = (char *)(uintptr_t)base;
    tsi_subtract(&world.holders, 1);
}

static void on_thread_start(int worker, void *arg)
{
    (void)worker, (void)arg;
    register_thread(TSI_STACK_POINTER());
}

static void on_thread_stop(int worker, void *arg)
{
    (void)worker, (void)arg;
    EXPECT(*me.base == me.own_base && !me.has_lock);
}

static const ts_collector collector = {
    .lock = lock, .unlock = unlock, .get_base = get_base, .set_base = set_base, .user = &world};

static void start(const char *own_base)
{
    ts_scheduler_config config = test_config();
    const ts_collector copy = collector;
    config.collector = &copy;
    config.on_thread_start = on_thread_start;
    config.on_thread_stop = on_thread_stop;
    config.background_workers = 1;
    ts_scheduler_destroy();
    memset(&world, 0, sizeof world);
    register_thread(own_base);
    test_restart(&config);
}

/* ---- Searching ---- */

typedef struct search {
    uintptr_t inverted_word; /* so that the search itself is no copy of the word */
    uintptr_t address;
    unsigned ranges;
    unsigned with_word;
    unsigned with_address;
} search;

static TSI_UNSANITIZED void search_range(void *low, void *high, void *arg)
{
    search *self = arg;
    self->ranges++;
    self->with_address += (uintptr_t)low <= self->address && self->address < (uintptr_t)high;
    for (const volatile uintptr_t *word = low; self->inverted_word && (uintptr_t)word < (uintptr_t)high; word++) {
        self->with_word += ~*word == self->inverted_word;
    }
}

static void stop_switches(void)
{
    join_lock(COLLECTING);
    while (tsi_load_acquire(&world.holders) != COLLECTING) {
        tsi_os_yield();
    }
}

static void allow_switches(void) { tsi_subtract(&world.holders, COLLECTING); }

static search scan(search self)
{
    stop_switches();
    ts_scan_stacks(search_range, &self);
    allow_switches();
    return self;
}

static void finish(void)
{
    ts_scheduler_destroy();
    ck_assert(*me.base == me.own_base);
    ck_assert_uint_eq(tsi_load(&world.holders), 0);
    ck_assert_uint_eq(scan((search){0}).ranges, 0);
}

/* ---- Words that are held across a call ---- */

enum { WORDS = 12 }; /* more than any processor's calls keep in registers */

static volatile uintptr_t first_inverted;

static uintptr_t inverted(unsigned n) { return first_inverted + (uintptr_t)n * 16; }

static TSI_NOINLINE uintptr_t make_word(unsigned n) { return ~inverted(n); }

static TSI_NOINLINE void check_word(uintptr_t word, unsigned n) { EXPECT(~word == inverted(n)); }

/* No stack has these yet, so a find cannot be something left over. */
static void choose_new_words(void) { first_inverted = (first_inverted ? first_inverted : 0x5eed0000) + 4096; }

#define EACH_WORD(step) \
    step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7) step(8) step(9) step(10) step(11)
#define MAKE(n) const uintptr_t word##n = make_word(n);
#define CHECK(n) check_word(word##n, n);

/* An optimiser keeps as many in registers as it can. */
static TSI_NOINLINE void hold_words_across(void (*call)(void *arg), void *arg)
{
    EACH_WORD(MAKE)
    call(arg);
    EACH_WORD(CHECK)
}

static void expect_words(void *arg)
{
    (void)arg;
    for (unsigned n = 0; n < WORDS; n++) {
        EXPECT(scan((search){.inverted_word = inverted(n)}).with_word > 0);
    }
}

static TSI_NOINLINE void expect_words_up_to(void *base)
{
    for (unsigned n = 0; n < WORDS; n++) {
        search found = {.inverted_word = inverted(n)};
        search_range((void *)(uintptr_t)TSI_STACK_POINTER(), base, &found);
        EXPECT(found.with_word > 0);
    }
}

static void save_registers_and_look(void *base) { tsi_call_with_registers_on_stack(expect_words_up_to, base); }

TEST_IN(NO_SCHEDULER, words_in_registers_are_put_on_the_stack)
{
    choose_new_words();
    hold_words_across(save_registers_and_look, (void *)(uintptr_t)TSI_STACK_POINTER());
}

typedef struct keeper {
    ts_signal *waiting;
    ts_signal *go;
    uintptr_t frame;
    char *base;
} keeper;

static void wait_to_go(void *arg)
{
    keeper *self = arg;
    self->frame = (uintptr_t)TSI_STACK_POINTER();
    self->base = present_base();
    ts_signal_trigger(self->waiting);
    EXPECT_OK(ts_signal_wait(self->go));
    EXPECT(present_base() == self->base);
}

static void keep_words(void *arg) { hold_words_across(wait_to_go, arg); }

/* Returns once the task's stack is reported. */
static ts_task *launch_keeper(keeper *self, const ts_task_options *options)
{
    choose_new_words();
    *self = (keeper){.waiting = ts_signal_create(NULL), .go = ts_signal_create(NULL)};
    ts_task *task = ts_launch(keep_words, self, options);
    ASSERT_OK(ts_signal_wait(self->waiting));
    const uint64_t deadline = ts_now() + TS_SECONDS(30);
    while (scan((search){.address = self->frame}).with_address == 0) {
        ck_assert_msg(ts_now() < deadline, "the suspended body's stack is not reported");
        tsi_os_yield();
    }
    return task;
}

static void join_keeper(keeper *self, ts_task *task)
{
    ts_signal_trigger(self->go);
    ASSERT_OK(ts_join(task));
    ts_signal_release(self->waiting);
    ts_signal_release(self->go);
}

TEST(a_word_that_only_a_suspended_body_holds_is_found_until_that_ends)
{
    const ts_task_options kinds[] = {{.name = "plain"},
                                     {.may_migrate = true},
                                     {.stack_size = LARGE_STACK},
                                     {.affinity = TS_AFFINITY_MAIN},
                                     {.affinity = TS_AFFINITY_BACKGROUND}};
    start(TSI_STACK_POINTER());
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        keeper self;
        ts_task *task = launch_keeper(&self, &kinds[i]);
        expect_words(NULL);
        join_keeper(&self, task);
        ck_assert_uint_eq(scan((search){.address = self.frame}).with_address, 0);
    }
    finish();
}

static void join_search_on_main_thread(void *arg)
{
    (void)arg;
    EXPECT_OK(ts_join(ts_launch(expect_words, NULL, &(ts_task_options){.affinity = TS_AFFINITY_MAIN})));
}

TEST(a_word_on_the_stack_of_a_thread_that_is_running_a_body_is_found)
{
    start(TSI_STACK_POINTER());
    choose_new_words();
    hold_words_across(join_search_on_main_thread, NULL);
    finish();
}

static void join_search_on_large_stack(void *arg)
{
    (void)arg;
    EXPECT_OK(ts_join(ts_launch(expect_words, NULL, &(ts_task_options){.stack_size = LARGE_STACK})));
}

static void keep_words_under_large_stack(void *arg) { hold_words_across(join_search_on_large_stack, arg); }

TEST_IN(SINGLE_THREADED, a_word_of_a_body_that_has_gone_on_to_a_large_stack_is_found)
{
    start(TSI_STACK_POINTER());
    choose_new_words();
    ASSERT_OK(ts_join(ts_launch(keep_words_under_large_stack, NULL, NULL)));
    finish();
}

/* The sanitizers would have to be told of the switches. */
#if !TSI_ASAN && !TSI_TSAN

static void wait_in_coroutine(tsi_context *context)
{
    coroutine *self = (coroutine *)context;
    char *resumers_base = present_base();
    *me.base = me.coroutine_base = (char *)(uintptr_t)TSI_STACK_POINTER();
    keep_words(self->arg);
    *me.base = resumers_base;
    coroutine_yield(self);
}

TEST_IN(SINGLE_THREADED, a_body_that_waits_in_a_coroutine_of_its_own_leaves_that_stack_reported)
{
    start(TSI_STACK_POINTER());
    choose_new_words();
    keeper held = {.waiting = ts_signal_create(NULL), .go = ts_signal_create(NULL)};
    coroutine self = {.arg = &held};
    ck_assert_int_eq(tsi_context_create(&self.own, 1 << 18, wait_in_coroutine), 0);
    ts_task *task = ts_launch(coroutine_resume, &self, NULL);
    ASSERT_OK(ts_signal_wait(held.waiting));
    ck_assert_uint_eq(scan((search){.address = (uintptr_t)held.base - 1}).with_address, 1);
    ck_assert_uint_eq(scan((search){.address = (uintptr_t)held.base}).with_address, 0);
    expect_words(NULL);
    join_keeper(&held, task);
    tsi_context_destroy(&self.own);
    finish();
}

#endif

TEST(a_dump_visits_a_suspended_body_and_leaves_it_reported)
{
    start(TSI_STACK_POINTER());
    keeper self;
    ts_task *task = launch_keeper(&self, &(ts_task_options){.affinity = TS_AFFINITY_MAIN});
    FILE *stream = scratch_file();
    ck_assert_ptr_nonnull(stream);
    const unsigned locks = counter_get(&world.locks);
    const size_t waits = ts_dump_tasks(stream);
    (void)fclose(stream);
    ck_assert(waits == 0 || counter_get(&world.locks) > locks); /* Shipping visits nothing. */
    ck_assert(present_base() == me.own_base);
    expect_words(NULL);
    join_keeper(&self, task);
    finish();
}

/* ---- At any instant ---- */

enum { BODIES = 12, ROUNDS = 20 };

static struct {
    tsi_atomic frame; /* 0 unless the body is under way */
    tsi_atomic base;
} bodies[BODIES];

static void expect_each_body_once(void *arg)
{
    (void)arg;
    EXPECT(is_on_stack(present_base(), TSI_STACK_POINTER()));
    stop_switches();
    for (size_t i = 0; i < BODIES; i++) {
        search found = {.address = tsi_load_acquire(&bodies[i].frame)};
        ts_scan_stacks(search_range, &found);
        for (unsigned thread = 0; thread < counter_get(&world.threads); thread++) {
            found.with_address += (uintptr_t)world.bases[thread] == tsi_load(&bodies[i].base);
        }
        EXPECT(!found.address || found.with_address == 1);
    }
    allow_switches();
}

static void switch_and_collect(void *arg)
{
    const size_t index = *(const size_t *)arg;
    const char *base = present_base();
    tsi_store(&bodies[index].base, (uintptr_t)base);
    tsi_store_release(&bodies[index].frame, (uintptr_t)TSI_STACK_POINTER());
    for (unsigned round = 0; round < ROUNDS; round++) {
        if (round % 10 == 5) {
            EXPECT_OK(ts_blocking_call(expect_each_body_once, NULL));
        } else if (round % 4 == 0) {
            expect_each_body_once(NULL);
        }
        ts_yield();
        EXPECT(present_base() == base);
    }
    tsi_store(&bodies[index].frame, 0);
}

TEST(each_body_is_either_reported_or_on_the_announced_stack_of_one_thread)
{
    start(TSI_STACK_POINTER());
    ts_task *tasks[BODIES];
    for (size_t i = 0; i < BODIES; i++) {
        const ts_task_options options = {.arg_size = sizeof i,
                                         .may_migrate = i % 2,
                                         .stack_size = i % 3 ? 0 : LARGE_STACK,
                                         .affinity = i == 0 ? TS_AFFINITY_MAIN : TS_AFFINITY_ANY};
        tasks[i] = ts_launch(switch_and_collect, &i, &options);
    }
    for (size_t i = 0; i < BODIES; i++) {
        ASSERT_OK(ts_join(tasks[i]));
    }
    finish();
    ck_assert_uint_ge(counter_get(&world.switches), BODIES);
}

#ifndef _WIN32 /* where no signals are blocked for it */
TEST_IN(SINGLE_THREADED, a_thread_is_started_under_the_lock)
{
    start(TSI_STACK_POINTER());
    ts_signal *relayed = ts_signal_create(&(ts_signal_options){.async_signal_safe = true});
    ck_assert_uint_eq(counter_get(&world.locks), 1);
    ck_assert_uint_eq(counter_get(&world.switches), 0);
    ts_signal_release(relayed);
    finish();
}
#endif

/* ---- The heap ---- */

static struct {
    char *start;
    size_t size;
} allocations[256];
static size_t allocation_count;

static void *allocate_and_note(size_t size, size_t alignment, void *user)
{
    void *memory = counting_allocator.allocate(size, alignment, user);
    EXPECT(allocation_count < COUNT_OF(allocations));
    allocations[allocation_count % COUNT_OF(allocations)].start = memset(memory, 0, size);
    allocations[allocation_count++ % COUNT_OF(allocations)].size = size;
    return memory;
}

static void deallocate_and_note(void *memory, size_t size, void *user)
{
    for (size_t i = 0; i < allocation_count; i++) {
        allocations[i].size = allocations[i].start == memory ? 0 : allocations[i].size;
    }
    counting_allocator.deallocate(memory, size, user);
}

TEST_IN(TWO_WORKERS, a_compaction_keeps_the_pointers_that_it_sets_aside_aligned)
{
    enum { ITEMS = 1000, DROPPED = 101 };
    static uint8_t keep[ITEMS], flags[ITEMS];
    static uintptr_t pointers[ITEMS];
    choose_new_words();
    for (size_t i = 0; i < ITEMS; i++) {
        keep[i] = i >= DROPPED;
        pointers[i] = make_word(0);
    }
    const ts_allocator noting = {
        .allocate = allocate_and_note, .deallocate = deallocate_and_note, .user = counting_allocator.user};
    ts_scheduler_config config = test_config();
    config.allocator = &noting;
    allocation_count = 0;
    test_restart(&config);
    ts_signal *keeps_the_heap = ts_signal_create(NULL);
    const ts_column columns[] = {{flags, 1, NULL}, {pointers, sizeof *pointers, NULL}};
    ASSERT_OK(ts_parallel_compact(columns, 2, keep, ITEMS, NULL, &(ts_pattern_options){.grain = 1}));
    ts_scheduler_destroy();
    search found = {.inverted_word = inverted(0)};
    for (size_t i = 0; i < allocation_count; i++) {
        search_range(allocations[i].start, allocations[i].start + allocations[i].size / 8 * 8, &found);
    }
    ck_assert_uint_gt(found.with_word, DROPPED / 2);
    ts_signal_release(keeps_the_heap);
}

TEST_IN(NO_SCHEDULER, a_collector_is_refused_while_anything_is_left_on_the_c_heap)
{
    const ts_scheduler_config config = {
        .single_threaded = true, .collector = &collector, .allocator = &counting_allocator};
    ts_guarded *early = int_create("early", 0);
    ASSERT_STATUS(ts_scheduler_create(&config), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "create the scheduler first");

    ASSERT_OK(ts_scheduler_create(NULL));
    ts_signal *left_over = ts_signal_create(NULL);
    ts_scheduler_destroy();
    ts_guarded_destroy(early);
    ASSERT_STATUS(ts_scheduler_create(&config), TS_INVALID);

    ts_signal_release(left_over);
    register_thread(TSI_STACK_POINTER());
    ASSERT_OK(ts_scheduler_create(&config));
    finish();
}

/* ---- The config ---- */

static void expect_no_ranges(void *arg)
{
    (void)arg;
    EXPECT_EQ(scan((search){0}).ranges, 0);
}

TEST(the_next_scheduler_has_no_collector)
{
    const ts_scheduler_config plain = test_config();
    start(TSI_STACK_POINTER());
    ck_assert(ts_scheduler_current_config().collector->lock == lock);
    finish();
    const unsigned locks = counter_get(&world.locks);
    test_restart(&plain);
    ASSERT_OK(ts_join(ts_launch(expect_no_ranges, NULL, NULL)));
    ck_assert_uint_eq(counter_get(&world.locks), locks);
}

TEST_IN(NO_SCHEDULER, a_collector_with_a_missing_function_or_a_reserved_field_is_refused)
{
    ts_collector bad[] = {collector, collector, collector, collector, collector};
    bad[0].lock = NULL;
    bad[1].unlock = NULL;
    bad[2].get_base = NULL;
    bad[3].set_base = NULL;
    bad[4].reserved[0] = &world;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        ASSERT_STATUS(ts_scheduler_create(&(ts_scheduler_config){.collector = &bad[i]}), TS_INVALID);
        EXPECT_ERROR(TS_INVALID, "the collector");
    }
}
