#include "platform/host.h"
#include "support/test.h"

static void sleep_then_count(void *runs)
{
    EXPECT_STATUS(ts_sleep(TS_SECONDS(3600), NULL), TS_CANCELLED);
    counter_add(runs, 1);
}

/* Each life ends with detached work and timers outstanding, and its handles outlive it. */
static void live_once(unsigned round)
{
    ts_scheduler_config config = test_config();
    config.single_threaded = round % 4 == 0;
    config.workers = round % 4;
    ASSERT_OK(ts_scheduler_create(&config));
    counter runs = {0};
    ts_guarded *object = int_create("object", 0);
    ASSERT_OK(ts_parallel_for(10, count_range, &runs, NULL));
    ASSERT_OK(ts_detach(ts_launch(sleep_then_count, &runs, NULL)));
    ts_task *queued = ts_access_async(TS_USES(TS_WRITE(object)), count_body, &runs, NULL);
    ts_task *armed = ts_launch_after(TS_SECONDS(3600), forbidden_task, NULL, NULL);
    ts_scheduler_destroy();
    ck_assert_uint_eq(counter_get(&runs), 12);
    ASSERT_OK(ts_join(queued));
    ASSERT_STATUS(ts_join(armed), TS_CANCELLED);
    ts_guarded_destroy(object);
    ck_assert_uint_eq(allocator_live_bytes(), 0);
}

TEST_IN(NO_SCHEDULER, ten_thousand_lives_leave_nothing_behind)
{
    enum { WARM_UP = 100, ROUNDS = 10000, SLACK = 4 << 20 };
    size_t resident = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        resident = round == WARM_UP ? tsi_host_resident_bytes() : resident;
        live_once(round);
    }
    ck_assert(TSI_ASAN || TSI_TSAN || tsi_host_resident_bytes() <= resident + SLACK);
}
