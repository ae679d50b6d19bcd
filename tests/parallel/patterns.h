/* What the tests of the patterns share. */
#ifndef TESTS_PATTERNS_H
#define TESTS_PATTERNS_H

#include "support/test.h"

#include <ts/patterns.h>

/* A repeatable number below the bound, for any index. */
static inline unsigned scrambled(size_t index, unsigned bound)
{
    uint64_t state = index * UINT64_C(0x9e3779b97f4a7c15) + 1;
    random_below(&state, bound);
    return random_below(&state, bound);
}

/* Floats of both signs and of very different sizes, whose sum changes with their order. */
static inline float awkward_float(size_t index)
{
    return ((float)scrambled(index, 2001) - 1000.0f) / (float)(3u << scrambled(index + 1, 20));
}

static inline bool same_bytes(const void *first, const void *second, size_t size)
{
    return memcmp(first, second, size) == 0;
}

/* Runs `compute`, which fills `size` bytes, worker-less and then with several numbers of workers, and
 * expects the same bytes each time. They are left in `result`. */
static inline void expect_same_bits_everywhere(ts_task_fn compute, void *result, size_t size)
{
    static const unsigned worker_counts[] = {0, 1, 2, 3, 8};
    static char first[16384];
    ck_assert_uint_le(size, sizeof first);
    for (size_t i = 0; i < COUNT_OF(worker_counts); i++) {
        ts_scheduler_config config = test_config();
        config.workers = worker_counts[i];
        config.single_threaded = i == 0;
        test_restart(&config);
        memset(result, 0, size);
        compute(result);
        if (i == 0) {
            memcpy(first, result, size);
        }
        EXPECT(same_bytes(first, result, size));
    }
}

/* Calls `attempt` on new schedulers whose allocator refuses one request later each time, until it works. */
static inline void refuse_at_every_step(ts_status (*attempt)(void))
{
    const ts_scheduler_config config = test_config();
    size_t granted = 0;
    for (ts_status status = TS_NO_MEMORY; status == TS_NO_MEMORY; granted++) {
        test_restart(&config);
        EXPECT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
        allocator_refuse_after(granted);
        status = attempt();
        allocator_refuse_after(ALLOCATOR_NEVER);
        EXPECT(status == TS_OK || status == TS_NO_MEMORY);
    }
    EXPECT(granted > 1);
}

#endif
