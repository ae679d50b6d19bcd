/* Objects, accesses, guards and journals. */
#include "support.hpp"

namespace
{

struct Pair {
    int first, second;
};

struct Health {
    int points = 100;
};

void add_one(int &value) noexcept { value++; }

} // namespace

TEST_IN(ALL_MODES | NO_SCHEDULER, an_object_constructs_and_destroys_its_value)
{
    {
        const ts::guarded<Health> health;
        const ts::guarded<std::vector<int>> numbers(size_t{3}, 9);
        const ts::guarded<Pair> pair(ts::named("pair"), 1, 2);
        const ts::guarded<std::string> text("not a name");
        const ts::guarded<Tracked> tracked(Tracked(5));
        const ts::guarded<Wide> wide;
        const ts::guarded<size_t> zero(size_t{0});
        EXPECT_EQ(health.read()->points, 100);
        EXPECT(*numbers.read() == std::vector<int>({9, 9, 9}));
        EXPECT_EQ(pair.read()->second, 2);
        EXPECT_TEXT(text.read()->c_str(), "not a name");
        EXPECT_EQ(tracked.read()->number(), 5);
        EXPECT(wide.read()->is_aligned());
        EXPECT_EQ(*zero.read(), 0);
        EXPECT_EQ(Tracked::alive(), 1);
    }
    EXPECT_EQ(Tracked::alive(), 0);
}

TEST(a_handle_owns_its_object_wherever_it_moves)
{
    std::vector<ts::guarded<Tracked>> all;
    all.reserve(1);
    for (int i = 0; i < 5; i++) {
        all.push_back(ts::guarded<Tracked>(i));
    }
    all[0] = std::move(all[4]);
    EXPECT_EQ(Tracked::alive(), 4);
    EXPECT(!all[4]);
    ts_guarded *plain = all[0].release();
    all.clear();
    EXPECT_EQ(ts::guarded<Tracked>::own(plain).read()->number(), 4);
    EXPECT_EQ(Tracked::alive(), 0);
}

TEST(an_adopted_value_is_left_to_its_owner)
{
    Tracked value(3);
    EXPECT_EQ(ts::guarded<Tracked>::adopt(value).read()->number(), 3);
    EXPECT_EQ(Tracked::alive(), 1);
}

TEST(a_constructor_that_throws_leaves_nothing)
{
    const CannotBeCopied source;
    EXPECT_EQ(thrown_by([&] { const ts::guarded<CannotBeCopied> object(source); }), 7);
    EXPECT_EQ(thrown_by([&] { const ts::versioned<CannotBeCopied> state(source); }), 7);
    EXPECT_EQ(Tracked::alive(), 0);
}

DUAL_TEST(const_is_a_read)
{
    ts::guarded<int> first(1), second(2);
    const int sum = ts::access(
        [&](const int &read, int &written) {
            EXPECT(ts_holds(first.get(), TS_MODE_READ) && !ts_holds(first.get(), TS_MODE_WRITE));
            EXPECT(ts_holds(second.get(), TS_MODE_WRITE));
            return written += read;
        },
        first, second);
    EXPECT_EQ(sum, 3);
    EXPECT_OK(ts::access(add_one, second));
    EXPECT_OK(ts::access(ts::named("by a view"), &add_one, ts::object<int>(second)));
    EXPECT_EQ(int_read(second.get()), 5);
    EXPECT_EQ(ts::access([] { return 4; }), 4);
}

DUAL_TEST(an_access_moves_its_result_out)
{
    ts::guarded<Tracked> object(4);
    auto take = [extra = Tracked(1)](Tracked &value) mutable { return std::move(value); };
    EXPECT_EQ(ts::access(take, object).number(), 4);
    auto later = ts::access_async(
        [own = Tracked(2)](const Tracked &value) { return Tracked(value.number() * own.number()); }, object);
    EXPECT_EQ(later.join().number(), -2);
}

/* If the task failed for it, the runner would say so. */
DUAL_TEST(an_exception_that_leaves_an_access_frees_the_object_and_can_be_handled)
{
    ts::guarded<int> outer, inner;
    auto task = ts::launch([&] {
        EXPECT_EQ(thrown_by([&] { ts::access([](int &) { throw Thrown(3); }, outer); }), 3);
        ts::access(
            [&](int &) { EXPECT_EQ(thrown_by([&] { ts::access([](int &) -> int { throw Thrown(4); }, outer); }), 4); },
            outer);
    });
    EXPECT_OK(task.wait());
    EXPECT(object_is_free(outer.get()));
    ts_task_options between{};
    between.between_runs = true;
    EXPECT_EQ(thrown_by([&] { ts::access_async([](int &) { throw Thrown(5); }, inner).join(); }), 5);
    EXPECT_EQ(thrown_by([&] { ts::access_async(between, [](int &) { throw Thrown(6); }, inner).join(); }), 6);
    EXPECT(object_is_free(inner.get()));
    EXPECT_EQ(Tracked::alive(), 0);
}

DUAL_TEST(a_guard_ends_with_its_scope)
{
    ts::guarded<int> from(5);
    ts::guarded<std::string> to;
    {
        auto [number, text] = ts::guard(std::as_const(from), to);
        static_assert(std::is_same_v<decltype(number), const int &>);
        EXPECT(!ts_holds(from.get(), TS_MODE_WRITE) && ts_holds(to.get(), TS_MODE_WRITE));
        text = std::to_string(number);
    }
    EXPECT_TEXT(to.read()->c_str(), "5");
    EXPECT_EQ(thrown_by([&] {
                  const ts::guard held(from);
                  *held = 6;
                  throw Thrown();
              }),
              7);
    EXPECT(object_is_free(from.get()) && object_is_free(to.get()));
    EXPECT_EQ(*from.try_read(), 6);
}

TEST(a_try_of_a_busy_object_holds_nothing)
{
    ts::guarded<int> object;
    const ts::signal entered, leave;
    auto holder = ts::access_async(
        [&](int &) {
            entered.trigger();
            leave.wait();
        },
        object);
    entered.wait();
    EXPECT(!object.try_write());
    leave.trigger();
    holder.join();
    EXPECT(static_cast<bool>(object.try_write()));
}

TEST(a_failure_names_the_line_of_the_call)
{
    const ts::guarded<int> object;
    const ts::token token;
    token.cancel();
    const auto read = [](const int &) {};
    for (int round = 0; round < 2; round++) {
        const auto names = [](ts_site site, const auto &work) { EXPECT(holds(error_of(work).what(), site)); };
        names(TS_SITE, [&] { ts::access(token, read, object); });
        names(TS_SITE, [&] { ts::access(token, read, object); });
        names(TS_SITE, [&] { ts::access(token, [] {}); });
        names(TS_SITE, [&] { ts::access_async(token, read, object).join(); });
        names(TS_SITE, [&] { ts::launch([] {}, token).join(); });
        names(TS_SITE, [&] { ts::parallel_for(1, [](size_t) {}, token); });
        names(TS_SITE, [&] { ts::parallel_invoke(token, [] {}, [] {}); });
        names(TS_SITE, [&] { ts::parallel_invoke([] { ts_fail(TS_FAILED); }, [] {}); });
        names(TS_SITE, [&] { ts::guard(ts::object<int>()); });
        names(TS_SITE, [&] { ts::graph().add(read, ts::object<int>()); });
        names(TS_SITE, [&] { ts::graph().run(); });
        names(TS_SITE, [&] { ts::graph().run({}, site_without_exceptions()); });
    }
}

#if TS_SAFETY_CHECKS
DEATH_TEST_IN(ONE_WORKER, a_report_names_the_lines_of_the_object_and_of_the_body, "write under a read grant")
{
    ts::guarded<Pair> object((test_expect_in_report(TS_SITE), 1), 2);
    const auto cheat = [](const Pair &pair) { TS_CHECK_WRITE(&pair); };
    ts::graph frame;
    frame.add(cheat, (test_expect_in_report(TS_SITE), object));
    frame.compile();
    frame.run();
}

TS_DECLARE_STAGED(Health);

TEST_IN(ONE_WORKER, a_versioned_in_c_style_does_not_skip_a_constructor_in_silence)
{
    test_expect_ensures(1);
    ts_versioned_destroy(TS_VERSIONED_CREATE(Health, nullptr).versioned);
}
#endif

/* ---- Journals ---- */

DUAL_TEST(commands_are_moved_in_and_destroyed)
{
    ts::guarded<std::vector<int>> list;
    const ts::deferred edits(list);
    const auto recorder = edits.create_recorder();
    recorder.stage([item = Tracked(1)](std::vector<int> &to) { to.push_back(item.number()); });
    recorder.stage([wide = Wide()](std::vector<int> &to) { to.push_back(wide.is_aligned() + 1); });
    /* NOLINTNEXTLINE(bugprone-exception-escape): moving this lambda is meant to throw */
    EXPECT_EQ(thrown_by([&] { recorder.stage([bad = CannotBeCopied()](std::vector<int> &) {}); }), 7);
    edits.commit_async().join();
    recorder.stage([item = Tracked(3)](std::vector<int> &to) { to.push_back(item.number()); });
    edits.discard();
    edits.commit();
    EXPECT(*list.read() == std::vector<int>({1, 2}));
    EXPECT_EQ(Tracked::alive(), 0);
}

TEST(a_command_that_throws_reaches_the_committer_and_the_rest_apply)
{
    ts::guarded<int> total;
    const ts::deferred edits(total);
    const auto recorder = edits.create_recorder();
    const auto expect_thrown = [&](const auto &commit) {
        recorder.stage([](int &) { throw Thrown(); });
        recorder.stage(add_one);
        EXPECT_EQ(thrown_by(commit), 7);
    };
    EXPECT_OK(ts::launch([&] {
                  expect_thrown([&] { edits.commit(); });
                  expect_thrown([&] { edits.commit_async().join(); });
                  ts::access([&](int &) { expect_thrown([&] { edits.commit_async().join(); }); }, total);
              }).wait());
    EXPECT_EQ(*total.read(), 3);
    EXPECT_EQ(Tracked::alive(), 0);
}

TEST(an_exception_discards_what_it_leaves_staged)
{
    EXPECT_EQ(thrown_by([] {
                  ts::guarded<int> total;
                  const ts::deferred edits(total);
                  const ts::versioned<int> state;
                  edits.create_recorder().stage([own = Tracked()](int &) { EXPECT(false); });
                  state.create_recorder().stage([own = Tracked()](int &) { EXPECT(false); });
                  throw Thrown();
              }),
              7);
    EXPECT_EQ(Tracked::alive(), 0);
}

TEST(a_refusal_does_not_replace_an_exception)
{
    ts::guarded<int> total;
    const ts::deferred edits(total);
    const auto recorder = edits.create_recorder();
    recorder.stage([](int &) { throw Thrown(); });
    ts_stage_options keyed{};
    keyed.key = 1;
    EXPECT_STATUS(error_of([&] { recorder.stage(add_one, keyed); }).status(), TS_INVALID);
    EXPECT_EQ(thrown_by([&] { edits.commit_async().join(); }), 7);
}

TEST(a_value_that_cannot_be_copied_can_be_replayed)
{
    const ts::versioned<std::vector<std::unique_ptr<int>>> state;
    state.create_recorder().stage([](auto &all) { all.push_back(std::make_unique<int>(3)); });
    state.publish();
    EXPECT_EQ(*state.front().read()->at(0), 3);
}

DUAL_TEST(a_versioned_keeps_replicas_of_a_value_that_owns_memory)
{
    for (const ts_resync resync : {TS_RESYNC_REPLAY, TS_RESYNC_COPY}) {
        for (const bool keep_previous : {false, true}) {
            ts_versioned_options options{};
            options.resync = resync;
            options.keep_previous = keep_previous;
            const ts::versioned<std::string> text(options, size_t{40}, '.');
            const auto recorder = text.create_recorder();
            for (const char *word : {"a", "b", "c"}) {
                recorder.stage([own = std::string(word)](std::string &to) { to += own; });
                *word == 'b' ? text.publish_async().join() : text.publish();
            }
            EXPECT(*text.front().read() == std::string(40, '.') + "abc");
            EXPECT(!keep_previous || text.previous().read()->size() == 42);
            EXPECT_EQ(text.info().serial, 3);
        }
    }
}

TEST(a_command_that_throws_reaches_the_publisher)
{
    {
        const ts::versioned<int> state;
        const auto recorder = state.create_recorder();
        ts::graph frame;
        frame.add_publish(state);
        frame.compile();
        const auto expect_thrown = [&](const auto &publish) {
            recorder.stage([](int &value) { throw Thrown(++value); });
            const int thrown = thrown_by(publish);
            EXPECT_EQ(thrown, *state.front().read());
        };
        expect_thrown([&] { state.publish(); });
        expect_thrown([&] { state.publish_async().join(); });
        expect_thrown([&] { frame.run(); });
        EXPECT_EQ(*state.front().read(), 3);
    }
    EXPECT_EQ(Tracked::alive(), 0);
}
