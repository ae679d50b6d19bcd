/* Built with -fno-exceptions, and linked with files that are not. */
#include "support.hpp"

static_assert(!TS_EXCEPTIONS_);

ts::site site_without_exceptions(ts::site where) { return where; }

DUAL_TEST(everything_works_without_exceptions)
{
    ts::guarded<std::vector<int>> list(size_t{10});
    const ts::versioned<int> score(1);
    const auto recorder = score.create_recorder();
    ts::graph frame;
    frame.add([](std::vector<int> &all) { ts::parallel_for(all.size(), [&](size_t i) { all[i] = 2; }); }, list);
    frame.add([](ts::recorder<int> &to,
                 const std::vector<int> &all) { to.stage([bonus = all[9]](int &sum) { sum += bonus; }); },
              recorder, list);
    frame.add_publish(score);
    EXPECT_OK(frame.compile());
    EXPECT_OK(frame.run());
    EXPECT_EQ(ts::access([](const int &sum) { return sum; }, score.front()), 3);
    EXPECT_EQ(ts::launch([own = Tracked(4)]() mutable { return std::move(own); }).join().number(), 4);
    EXPECT_EQ(ts::parallel_reduce(5, size_t{0}, [](size_t begin, size_t end, size_t &sum) { sum += end - begin; }), 5);
}

DUAL_TEST(a_failure_is_returned_as_in_c)
{
    ts::graph frame;
    EXPECT_STATUS(frame.run(), TS_INVALID);
    EXPECT(!frame.add([](int &) {}, ts::object<int>()));
    EXPECT_STATUS(frame.compile(), TS_INVALID);
    EXPECT_STATUS(ts::launch([] { ts_fail(TS_LIMIT); }).join(), TS_LIMIT);
    ts_task_options bad{};
    bad.worker = 1;
    EXPECT_STATUS(ts::launch([] {}, bad).join(), TS_INVALID);
    EXPECT(!ts::scheduler());
    const ts::group group;
    group.launch([] { ts_fail_with(TS_FAILED, "no such level"); });
    EXPECT_STATUS(group.wait(), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "no such level");
}

DEATH_TEST_IN(ONE_WORKER, a_result_that_is_not_there_is_fatal, "no such level", "wait()")
{
    auto task = ts::launch([] {
        ts_fail_with(TS_FAILED, "no such level");
        return 1;
    });
    test_expect_in_report(TS_SITE), task.join();
}
