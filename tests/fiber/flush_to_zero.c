#include "platform/cpu.h"
#include "support/test.h"

#include <float.h>

/* Standard C cannot set this mode, so the test sets its bit: MXCSR's on x86, FPCR's on AArch64. */
#if defined(__x86_64__) || defined(_M_X64)
enum { FLUSH_TO_ZERO = 1 << 15 };
#elif defined(__aarch64__)
enum { FLUSH_TO_ZERO = 1 << 24 };
#else
enum { FLUSH_TO_ZERO = 0 };
#endif

TSI_NOINLINE static bool flushes(void)
{
    volatile float least = FLT_MIN;
    volatile float half = least / 2;
    return half == 0;
}

static void keep_mode(size_t index, void *arg)
{
    (void)arg;
    const bool flush = index % 2 && FLUSH_TO_ZERO != 0;
    EXPECT(!flushes());
    tsi_float_mode mode;
    tsi_float_mode_get(&mode);
    mode.control |= flush ? FLUSH_TO_ZERO : 0;
    tsi_float_mode_set(&mode);
    for (int i = 0; i < 10; i++) {
        EXPECT_OK(ts_sleep(TS_MICROSECONDS(20), NULL));
        EXPECT_EQ(flushes(), flush);
    }
}

TEST(flush_to_zero_travels_with_the_task_and_leaks_to_no_other)
{
    ts_group *group = ts_group_create(NULL);
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(ts_group_launch_bulk(group, 16, keep_mode, NULL, NULL));
        ASSERT_OK(ts_group_wait(group));
        ck_assert(!flushes());
    }
    ts_group_destroy(group);
}
