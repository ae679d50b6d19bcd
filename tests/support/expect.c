#include "support/test.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_PRINTED = 10 };

static counter misses;
static counter expected_ensures;

/* Prints at once, because a test that has gone wrong may hang before it is asked. */
TSI_PRINTF(2, 3) static void miss(ts_site site, const char *format, ...)
{
    if (counter_add(&misses, 1) > MAX_PRINTED) {
        return;
    }
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\n%s: %s\n", site, message);
}

void test_expect(ts_site site, const char *text, bool holds)
{
    if (!holds) {
        miss(site, "expected %s", text);
    }
}

void test_expect_equal(ts_site site, const char *text, long long actual, long long expected)
{
    if (actual != expected) {
        miss(site, "%s is %lld, not %lld", text, actual, expected);
    }
}

void test_expect_text(ts_site site, const char *text, const char *actual, const char *expected)
{
    if (strcmp(actual, expected) != 0) {
        miss(site, "%s is \"%s\", not \"%s\"", text, actual, expected);
    }
}

void test_expect_status(ts_site site, const char *text, ts_status actual, ts_status expected)
{
    if (actual != expected) {
        miss(site, "%s is %s, not %s (latest error: %s)", text, ts_status_name(actual), ts_status_name(expected),
             ts_error_message());
    }
}

void test_expect_error(ts_site site, ts_status status, const char *phrase)
{
    const char *message = ts_error_message();
    if (ts_error_status() != status || message[0] == '\0' || !strstr(message, phrase)) {
        miss(site, "the latest error is %s \"%s\", not %s with \"%s\"", ts_status_name(ts_error_status()), message,
             ts_status_name(status), phrase);
    }
}

void test_expect_ensures(unsigned count) { counter_add(&expected_ensures, TS_SAFETY_CHECKS ? count : 0); }

void test_assert_expectations(void)
{
    ck_assert_msg(ts_ensure_failure_count() == counter_get(&expected_ensures), "TS_ENSURE has failed %u times, not %u",
                  (unsigned)ts_ensure_failure_count(), counter_get(&expected_ensures));
    ck_assert_msg(counter_get(&misses) == 0, "%u expectations failed; see above", counter_get(&misses));
}
