#include "support/test.h"

#include <string.h>

typedef struct Pair {
    int first, second;
} Pair;

TS_DECLARE_GUARDED(Pair);
TS_DECLARE_GUARDED(int);

static int value_of(TS_GUARDED(int) number) { return int_read(number.object); }

TS_BODY(add_scaled, TS_IN(Pair, pair), TS_OUT(int, sum)) { *sum += pair->first + pair->second * *(const int *)arg; }

DUAL_TEST(one_body_serves_access_async_and_nodes)
{
    const TS_GUARDED(Pair) pair = TS_CREATE(Pair, &(ts_guarded_options){.name = "pair", .initial = &(Pair){1, 10}});
    const TS_GUARDED(int) sum = TS_CREATE(int, NULL);
    EXPECT_OK(ts_access(TS_CALL(add_scaled, pair, sum), &(int){1}, NULL));
    EXPECT_EQ(value_of(sum), 11);
    EXPECT_OK(ts_join(ts_access_async(TS_CALL(add_scaled, pair, sum), &(int){10}, NULL)));
    EXPECT_EQ(value_of(sum), 112);

    ts_graph *graph = graph_of_one(TS_CALL(add_scaled, pair, sum), &(int){100});
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_EQ(value_of(sum), 1113);
    ts_graph_destroy(graph);
    ts_guarded_destroy(pair.object);
    ts_guarded_destroy(sum.object);
}

static void expect_read_then_write(const ts_use *uses, size_t count, ts_body_fn fn, ts_guarded *const objects[2])
{
    EXPECT(fn != NULL);
    EXPECT_EQ(count, 2);
    EXPECT(uses[0].object == objects[0] && uses[0].mode == TS_MODE_READ);
    EXPECT(uses[1].object == objects[1] && uses[1].mode == TS_MODE_WRITE);
}

TEST_IN(NO_SCHEDULER, a_call_lists_each_handle_once_in_its_mode)
{
    const TS_GUARDED(Pair) pair = TS_CREATE(Pair, NULL);
    const TS_GUARDED(int) sum = TS_CREATE(int, NULL);
    ts_guarded *const objects[] = {pair.object, sum.object};
    const TS_GUARDED(int) *next = &sum;
    expect_read_then_write(TS_CALL(add_scaled, pair, *next++), objects);
    EXPECT(next == &sum + 1);
    ts_guarded_destroy(pair.object);
    ts_guarded_destroy(sum.object);
}

TS_BODY(number_all, TS_OUT(int, a), TS_OUT(int, b), TS_OUT(int, c), TS_OUT(int, d), TS_OUT(int, e), TS_OUT(int, f),
        TS_OUT(int, g), TS_OUT(int, h), TS_OUT(int, i), TS_OUT(int, j), TS_OUT(int, k), TS_OUT(int, l), TS_OUT(int, m),
        TS_OUT(int, n), TS_OUT(int, o), TS_OUT(int, p))
{
    int *const all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p};
    for (size_t place = 0; place < COUNT_OF(all); place++) {
        *all[place] = (int)place + 1;
    }
}

TEST(sixteen_objects_arrive_in_order)
{
    TS_GUARDED(int) h[16];
    for (size_t i = 0; i < COUNT_OF(h); i++) {
        h[i] = TS_CREATE(int, NULL);
    }
    EXPECT_OK(ts_access(TS_CALL(number_all, h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7], h[8], h[9], h[10], h[11],
                                h[12], h[13], h[14], h[15]),
                        NULL, NULL));
    for (size_t i = 0; i < COUNT_OF(h); i++) {
        EXPECT_EQ(value_of(h[i]), i + 1);
        ts_guarded_destroy(h[i].object);
    }
}

DUAL_TEST(typed_guards_reach_adopted_memory_in_their_mode)
{
    Pair memory = {1, 2};
    const TS_GUARDED(Pair) pair = TS_ADOPT(Pair, &memory, NULL);
    EXPECT(TS_GUARD_READ(Pair, pair) == &memory);
    EXPECT(ts_holds(pair.object, TS_MODE_READ) && !ts_holds(pair.object, TS_MODE_WRITE));
    ts_guard_end();
    TS_GUARD_WRITE(Pair, pair)->second = 5;
    EXPECT(ts_holds(pair.object, TS_MODE_WRITE));
    ts_guard_end();
    ts_guarded_destroy(pair.object);
    EXPECT_EQ(memory.second, 5);
}

TEST(a_failed_create_gives_a_handle_that_calls_refuse)
{
    const TS_GUARDED(Pair) pair = TS_CREATE(Pair, &(ts_guarded_options){.alignment = 3});
    EXPECT(pair.object == NULL);
    EXPECT_STATUS(ts_error_status(), TS_INVALID);
    const TS_GUARDED(int) sum = TS_TYPED(int, int_create("sum", 0));
    EXPECT_STATUS(ts_access(TS_CALL(add_scaled, pair, sum), NULL, NULL), TS_INVALID);
    ts_guarded_destroy(pair.object);
    ts_guarded_destroy(sum.object);
}

typedef struct Wide {
    _Alignas(256) int value;
} Wide;

TS_DECLARE_GUARDED(Wide);
TS_DECLARE_STAGED(Wide);

/* Through a volatile, or the compiler would take the answer from the type. */
static bool is_aligned(const void *wide)
{
    const volatile uintptr_t address = (uintptr_t)wide;
    return address % _Alignof(Wide) == 0;
}

TS_COMMAND(add_wide, TS_OUT(Wide, total), TS_IN(Wide, amount))
{
    EXPECT(is_aligned(total) && is_aligned(amount));
    total->value += amount->value;
}

/* Several of each, since one may be aligned by luck. */
TEST(values_and_payloads_are_aligned_as_their_type_needs)
{
    enum { COUNT = 8 };
    const Wide seven = {7};
    TS_GUARDED(Wide) objects[COUNT];
    TS_VERSIONED(Wide) versions[COUNT];
    for (int i = 0; i < COUNT; i++) {
        objects[i] = TS_CREATE(Wide, i % 2 ? NULL : &(ts_guarded_options){.initial = &seven, .alignment = 32});
        const Wide *value = TS_GUARD_READ(Wide, objects[i]);
        EXPECT(is_aligned(value));
        EXPECT_EQ(value->value, i % 2 ? 0 : 7);
        ts_guard_end();

        versions[i] = TS_VERSIONED_CREATE(Wide, NULL);
        const TS_RECORDER(Wide) recorder = TS_VERSIONED_CREATE_RECORDER(Wide, versions[i], NULL);
        EXPECT_OK(TS_STAGE(add_wide, recorder, &seven, NULL));
        Wide *payload = TS_STAGE_BEGIN(add_wide, recorder, NULL);
        EXPECT(is_aligned(payload));
        *payload = seven;
        ts_stage_end(payload);
        ts_recorder_destroy(recorder.recorder);
        EXPECT_OK(ts_versioned_publish(versions[i].versioned, NULL));
        EXPECT_EQ(TS_GUARD_READ(Wide, TS_FRONT(Wide, versions[i]))->value, 14);
        ts_guard_end();
    }
    for (int i = 0; i < COUNT; i++) {
        ts_guarded_destroy(objects[i].object);
        ts_versioned_destroy(versions[i].versioned);
    }
}

static void count_misaligned_result(void *count) { *(size_t *)count += !is_aligned(TS_RESULT(Wide)); }

static void expect_misalignment(const char *report, void *user)
{
    (void)user;
    EXPECT(strstr(report, "not aligned for its type") != NULL);
}

TEST(a_result_that_is_not_aligned_for_its_type_is_reported)
{
    enum { COUNT = 8 };
    const size_t before = ts_ensure_failure_count();
    size_t misaligned = 0;
    ts_task *tasks[COUNT];
    ts_set_ensure_handler(expect_misalignment, NULL);
    for (int i = 0; i < COUNT; i++) {
        tasks[i] = ts_launch(count_misaligned_result, &misaligned, &(ts_task_options){.result_size = sizeof(Wide)});
        EXPECT_OK(ts_await(tasks[i]));
    }
    ts_set_ensure_handler(NULL, NULL);
    test_expect_ensures((unsigned)misaligned);
    EXPECT(misaligned > 0);
    EXPECT_EQ(ts_ensure_failure_count() - before, misaligned * TS_SAFETY_CHECKS);
    for (int i = 0; i < COUNT; i++) {
        ts_task_release(tasks[i]);
    }
}

TEST_IN(NO_SCHEDULER, a_duration_takes_any_type_of_count_once)
{
    volatile int whole = 2;
    volatile float single = 0.5F;
    volatile double fraction = 0.25;
    const uint64_t first = TS_MILLISECONDS(whole++);
    EXPECT(first == 2000000 && whole == 3);
    EXPECT(TS_MICROSECONDS(single) == 500 && TS_SECONDS(fraction) == 250000000);
#if defined(__GNUC__) || defined(__clang__)
    EXPECT(TS_MILLISECONDS(-whole) == 0 && TS_MICROSECONDS(-single) == 0 && TS_SECONDS(-fraction) == 0);
#endif
}
