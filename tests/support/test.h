/* The one header that a test file includes. Any .c file in a folder of tests/ joins that folder's
 * executable, and its tests register themselves:
 *
 *     TEST(a_launched_task_runs)
 *     {
 *         counter runs = {0};
 *         ASSERT_OK(ts_join(ts_launch(count_task, &runs, NULL)));
 *         ck_assert_uint_eq(counter_get(&runs), 1);
 *     }
 *
 * A test runs once in each of its modes, on a new scheduler whose allocator must be empty at the
 * end. Check's ck_assert macros and ASSERT_ jump out of the test, so only the test's own thread may
 * use them, outside any body. EXPECT works anywhere: it records, and that thread asserts afterwards.
 *
 *     test_task                      every test of tests/task
 *     test_task launch.c             those of one file
 *     test_task a_launched_task_runs one test
 *     test_task --mode=8 NAME        in one mode: 1, 2, 8, single or none
 *     test_task --list
 *
 * Each name and mode is printed before it runs, so the last line of output names a hang. */
#ifndef TESTS_TEST_H
#define TESTS_TEST_H

#include <check.h>
#include <string.h>
#include <ts/ts.h>

TS_BEGIN_DECLS

#include "platform/process.h"
#include "support/allocator.h"
#include "support/bodies.h"
#ifndef __cplusplus
#include "support/scratch.h"
#include "support/threads.h"
#endif

/* ---- Defining tests ---- */

typedef enum test_modes {
    ONE_WORKER = 1,
    TWO_WORKERS = 2,
    EIGHT_WORKERS = 4,
    SINGLE_THREADED = 8,
    NO_SCHEDULER = 16,
    NOTHING_OVERDUE = 32,                  /* with workers, a stall of the machine then changes no order */
    SERIAL = ONE_WORKER | SINGLE_THREADED, /* one body at a time */
    ORDERED = SERIAL | NOTHING_OVERDUE,    /* so the order of ready work can be pinned */
    PARALLEL = TWO_WORKERS | EIGHT_WORKERS,
    THREADED = ONE_WORKER | PARALLEL,
    ALL_MODES = THREADED | SINGLE_THREADED
} test_modes;

typedef enum test_callers { FROM_THREAD = 1, FROM_TASK = 2 } test_callers;

#define TEST(name) TEST_IN(ALL_MODES, name)
#define TEST_IN(modes, name) TEST_DEFINE(name, modes, FROM_THREAD, NULL)

/* The test is itself the body of a task, so it must use EXPECT. */
#define TASK_TEST(name) TASK_TEST_IN(ALL_MODES, name)
#define TASK_TEST_IN(modes, name) TEST_DEFINE(name, modes, FROM_TASK, NULL)

/* Runs as a TEST and again as a TASK_TEST. */
#define DUAL_TEST(name) DUAL_TEST_IN(ALL_MODES, name)
#define DUAL_TEST_IN(modes, name) TEST_DEFINE(name, modes, FROM_THREAD | FROM_TASK, NULL)

/* Runs in a child process, which must abort with "ts: fatal: " and each of the phrases on stderr. */
#define DEATH_TEST(name, ...) DEATH_TEST_IN(ALL_MODES, name, __VA_ARGS__)
#define DEATH_TEST_IN(modes, name, ...) TEST_DEFINE(name, modes, FROM_THREAD, "ts: fatal: ", __VA_ARGS__)

/* In a death test: the report must also hold this text, such as a TS_SITE. Any thread. */
void test_expect_in_report(const char *phrase);

typedef struct test_case {
    const char *name;
    const char *file;
    int line;
    void (*run)(void);
    unsigned modes;
    unsigned callers;
    const char *phrases[12];
    struct test_case *next;
} test_case;

void test_register(test_case *test);

#define TEST_DEFINE(name, modes, callers, ...) \
    static void name(void); \
    TSI_BEFORE_MAIN(register_##name) \
    { \
        static test_case test = {#name, __FILE__, __LINE__, name, modes, callers, {__VA_ARGS__}, NULL}; \
        test_register(&test); \
    } \
    static void name(void)

/* The path of this executable: a file that is sure to exist. */
const char *test_program(void);

/* Whether a test has started this process, with --die, to watch it end. */
bool test_is_child(void);

/* ---- The scheduler under test ---- */

/* The current mode's config, with the counting allocator. */
ts_scheduler_config test_config(void);

/* Replaces the scheduler. Start from test_config(). */
void test_restart(const ts_scheduler_config *config);

/* ---- Asserting ---- */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define EXPECT(condition) test_expect(TS_SITE, #condition, (condition))
#define EXPECT_EQ(actual, expected) test_expect_equal(TS_SITE, #actual, (long long)(actual), (long long)(expected))
#define EXPECT_TEXT(actual, expected) test_expect_text(TS_SITE, #actual, (actual), (expected))
#define EXPECT_STATUS(call, expected) test_expect_status(TS_SITE, #call, (call), (expected))
#define EXPECT_OK(call) test_expect_status(TS_SITE, #call, (call), TS_OK)

/* The caller's latest error has this status, and a message that holds the phrase. */
#define EXPECT_ERROR(status, phrase) test_expect_error(TS_SITE, (status), (phrase))

#define ASSERT_STATUS(call, expected) ck_assert_str_eq(ts_status_name(call), ts_status_name(expected))
#define ASSERT_OK(call) ck_assert_msg((call) == TS_OK, "%s failed: %s", #call, ts_error_message())

void test_expect(ts_site site, const char *text, bool holds);
void test_expect_equal(ts_site site, const char *text, long long actual, long long expected);
void test_expect_text(ts_site site, const char *text, const char *actual, const char *expected);
void test_expect_status(ts_site site, const char *text, ts_status actual, ts_status expected);
void test_expect_error(ts_site site, ts_status status, const char *phrase);

/* A TS_ENSURE that fails also fails the test, unless the test has said that it expects so many more. */
void test_expect_ensures(unsigned count);

/* For the runner: asserts that every EXPECT so far has held. */
void test_assert_expectations(void);

TS_END_DECLS

#endif
