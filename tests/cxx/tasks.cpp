/* Tasks, groups, signals and tokens. */
#include "support.hpp"

#include <array>

static int seven() { return 7; }

DUAL_TEST(a_task_takes_any_lambda_and_gives_any_result)
{
    int local = 0;
    EXPECT_OK(ts::launch([&local] { local = 1; }).join());
    EXPECT_EQ(ts::launch([count = 2]() mutable { return ++count; }).join(), 3);
    EXPECT_EQ(ts::launch([many = std::array<int, 500>{{4}}] { return many; }).join()[0], 4);
    EXPECT_EQ(ts::launch([own = Tracked(5)]() mutable { return std::move(own); }).join().number(), 5);
    EXPECT_EQ(*ts::launch([own = std::make_unique<int>(6)]() mutable { return std::move(own); }).join(), 6);
    EXPECT_EQ(ts::launch(seven).join(), 7);
    EXPECT_EQ(ts::launch([wide = Wide{8}] { return wide.is_aligned() ? wide : Wide(); }).join().number, 8);
    EXPECT(ts::launch([] { return std::pair<Wide, Tracked>(); }).join().first.is_aligned());
    EXPECT_EQ(ts::launch([&local]() -> int & { return local; }).join(), 1);
    EXPECT_EQ(ts::launch_after(std::chrono::microseconds(-1), [] { return Tracked(9); }).join().number(), 9);
    EXPECT_EQ(ts::blocking_call([] { return Tracked(10); }).number(), 10);
    EXPECT_EQ(Tracked::alive(), 0);
}

DUAL_TEST(a_body_that_is_named_is_copied)
{
    const auto body = [text = std::string(100, 'x')] { return text.size(); };
    EXPECT_EQ(ts::launch(body).join() + ts::launch(body, ts::named("again")).join() + body(), 300);
}

DUAL_TEST(captures_and_results_are_destroyed_however_the_task_ends)
{
    const ts::token token;
    token.cancel();
    EXPECT_STATUS(ts::launch([own = Tracked()] { return Tracked(); }, token).wait(), TS_CANCELLED);
    EXPECT_OK(ts::launch([own = Tracked()] { return Tracked(); }).wait());
    EXPECT_STATUS(ts::launch([] {
                      ts_fail(TS_LIMIT);
                      return Tracked();
                  }).wait(),
                  TS_LIMIT);
    ts_task_options bad{};
    bad.worker = 1;
    EXPECT_STATUS(error_of([&] { ts::launch([own = Tracked()] {}, bad).detach(); }).status(), TS_INVALID);
    /* NOLINTNEXTLINE(bugprone-exception-escape): moving this lambda is meant to throw */
    EXPECT_EQ(thrown_by([] { ts::launch([copy = CannotBeCopied()] {}).detach(); }), 7);
    EXPECT_EQ(Tracked::alive(), 0);
}

DUAL_TEST(an_exception_reaches_whoever_joins)
{
    EXPECT_EQ(thrown_by([] { ts::launch([] { throw Thrown(1); }).join(); }), 1);
    EXPECT_EQ(thrown_by([] { ts::launch([]() -> int { throw Thrown(2); }).join(); }), 2);
    EXPECT_EQ(thrown_by([] { ts::launch([]() -> Tracked { throw Thrown(3); }).join(); }), 3);
    EXPECT_EQ(thrown_by([] { ts::launch([] { ts::launch([] { throw Thrown(4); }).join(); }).join(); }), 4);
    EXPECT_EQ(thrown_by([] { ts::blocking_call([] { throw Thrown(5); }); }), 5);
    auto waited = ts::launch([] { throw Thrown(6); });
    EXPECT_STATUS(waited.wait(), TS_FAILED);
    EXPECT_EQ(thrown_by([&] { waited.join(); }), 6);
    EXPECT(holds(error_of([&] { waited.join(); }).what(), "the task is NULL"));
    EXPECT_EQ(Tracked::alive(), 0);
}

DUAL_TEST(a_joiner_in_c_gets_the_message_and_keeps_no_exception)
{
    struct Named : std::runtime_error {
        using runtime_error::runtime_error;
        Thrown tracked;
    };
    EXPECT_STATUS(ts_join(ts::launch([] { throw Named("no such %s level"); }).release()), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "no such %s level");
    EXPECT_EQ(Tracked::alive(), 0);
    EXPECT_STATUS(ts::launch([] { throw ts::error(TS_CANCELLED, "enough"); }).wait(), TS_CANCELLED);
    const ts::error from_c = error_of([] { ts::task<>(ts_launch(fail_task, nullptr, nullptr)).join(); });
    EXPECT_STATUS(from_c.status(), TS_FAILED);
}

TEST(the_exception_of_a_task_that_nobody_joins_is_destroyed)
{
    ts::launch([] { throw Thrown(); }).detach();
    {
        const ts::group group;
        group.launch([] { throw Thrown(); });
    }
    const ts_scheduler_config config = test_config();
    test_restart(&config);
    EXPECT_EQ(Tracked::alive(), 0);
}

DUAL_TEST(a_task_outlives_its_handle_unless_an_exception_skips_the_join)
{
    const ts::signal go, done;
    static_cast<void>(ts::launch([go, done] {
        go.wait();
        done.trigger();
    }));
    go.trigger();
    done.wait();

    bool has_ended = false;
    thrown_by([&] {
        auto slow = ts::launch_after(std::chrono::milliseconds(1), [&] { has_ended = true; });
        throw Thrown();
    });
    EXPECT(has_ended);

    const ts::signal never;
    thrown_by([&] {
        const ts::task<> endless = never.as_task();
        throw Thrown();
    });
}

DUAL_TEST(an_exception_waits_for_no_task_that_could_not_have_been_joined)
{
    ts::guarded<int> held, other;
    const auto add_later = [](ts::guarded<int> &object) {
        const auto task = ts::access_async([amount = 1](int &value) { value += amount; }, object);
        throw Thrown();
    };
    EXPECT_EQ(thrown_by([&] { ts::access([&](int &) { add_later(held); }, held); }), 7);
    EXPECT_EQ(thrown_by([&] {
                  const ts::guard guard(held);
                  add_later(other);
              }),
              7);
    EXPECT_EQ(*held.read(), 1);
    EXPECT_EQ(*other.read(), 1);
}

DUAL_TEST(an_error_that_claims_success_still_fails_its_body)
{
    auto task = ts::launch([]() -> std::string { throw ts::error(TS_OK, "odd"); });
    EXPECT_STATUS(task.wait(), TS_FAILED);
}

extern "C" const void *thread_id(void);

TEST(a_copy_or_an_exception_that_waits_inside_a_call_keeps_its_thread)
{
    struct Sleepy {
        Sleepy() = default;
        Sleepy(const Sleepy &) { wait(); }
        ~Sleepy() { is_thrown ? wait() : void(); }
        static void wait()
        {
            const void *before = thread_id();
            ts::launch_after(std::chrono::duration<float>(0), [] {}).wait();
            EXPECT(thread_id() == before);
        }
        bool is_thrown = false;
    };
    ts_task_options options{};
    options.may_migrate = true;
    const ts::group group;
    group.launch_bulk(
        20,
        [](size_t) {
            const auto body = [own = Sleepy()] {};
            ts::launch(body).join();
            auto thrown = std::make_shared<Sleepy>();
            thrown->is_thrown = true;
            throw std::move(thrown);
        },
        options);
    EXPECT_STATUS(ts_group_wait(group.get()), TS_FAILED);
}

DUAL_TEST(a_group_gives_one_exception_and_can_be_used_again)
{
    const ts::group group(ts::named("loaders"));
    std::atomic<size_t> sum{0};
    for (size_t i = 0; i < 10; i++) {
        group.launch([&sum, own = Tracked(1)] { sum += static_cast<size_t>(own.number()); });
        group.launch([] { throw Thrown(); });
    }
    EXPECT_EQ(thrown_by([&] { group.wait(); }), 7);
    group.launch_bulk(100, [&sum](size_t index) { sum += index; });
    group.launch_bulk(0, [own = Tracked()](size_t) {});
    EXPECT_OK(group.wait());
    EXPECT_EQ(sum, 10 + 4950);
    group.launch_bulk(100, [own = Tracked(8)](size_t) { throw Thrown(own.number()); });
    EXPECT_EQ(thrown_by([&] { group.wait(); }), 8);
    EXPECT_EQ(Tracked::alive(), 0);
}

DUAL_TEST(tokens_and_signals_are_shared_by_their_copies)
{
    const ts::token parent;
    ts::token child;
    child = parent.child();
    const ts::signal stopped(ts::named("stopped"));
    const ts::on_cancel bridge(child, [stopped] { stopped.trigger(); });
    auto waiter = stopped.as_task();
    EXPECT(!waiter.done() && !child.cancelled());
    ts::token(parent).cancel();
    EXPECT_OK(waiter.join());
    stopped.reset();
    EXPECT(child.cancelled() && !stopped.as_task().done());
}

TEST_IN(NO_SCHEDULER, a_scheduler_lasts_for_its_scope)
{
    {
        const ts::scheduler pool;
        EXPECT_STATUS(error_of([] { const ts::scheduler second; }).status(), TS_INVALID);
        EXPECT_EQ(ts::launch(seven).join(), 7);
    }
    EXPECT(!ts_scheduler_running());
}
