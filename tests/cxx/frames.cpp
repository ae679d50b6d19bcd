/* Graphs, loops and patterns. */
#include "support.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace
{

using Floats = std::vector<float>;

struct Crowd {
    size_t count = 1000;
    int mood = 0;
};

} // namespace

DUAL_TEST(a_graph_orders_its_nodes_by_their_parameters)
{
    ts::guarded<std::string> first, second;
    {
        ts::graph frame;
        frame.add([letter = Tracked('a')](std::string &to) { to += static_cast<char>(letter.number()); }, first);
        const auto size = frame.add(ts::named("size"), [](const std::string &text) { return text.size(); }, first);
        frame.add([runs = 0](const size_t &found,
                             std::string &to) mutable { to += std::to_string(found) + std::to_string(runs++); },
                  size.result(), second);
        auto dropped = frame.add([own = Tracked()] { EXPECT(false); });
        const ts::node<> late = frame.add([] { note('l'); }).after("size");
        frame.add([] { note('e'); }).before(late).after(size);
        dropped.remove();
        EXPECT_EQ(Tracked::alive(), 1);
        frame.compile();
        frame.run();
        frame.run_async().join();
        EXPECT_EQ(*size.result().read(), 2);
    }
    EXPECT_TEXT(second.read()->c_str(), "1021");
    EXPECT_TEXT(notes(), "elel");
    EXPECT_EQ(Tracked::alive(), 0);
}

TEST(an_add_that_fails_keeps_nothing_and_fails_the_compile)
{
    ts::graph frame;
    /* NOLINTNEXTLINE(bugprone-exception-escape): moving this lambda is meant to throw */
    EXPECT_EQ(thrown_by([&] { frame.add([copy = CannotBeCopied()] {}); }), 7);
    EXPECT_STATUS(error_of([&] { frame.compile(); }).status(), TS_FAILED);
    EXPECT_STATUS(error_of([&] { frame.add([own = Tracked()](int &) {}, ts::object<int>()); }).status(), TS_INVALID);
    EXPECT_EQ(Tracked::alive(), 0);
    frame.clear();
    EXPECT_OK(frame.compile());
}

static void throw_in_every_other_run()
{
    ts::guarded<int> runs;
    ts::graph frame;
    frame.add([](int &count) { count++; }, runs);
    frame.add(
        [](const int &count) {
            ts::parallel_for(100, [&](size_t index) {
                if (index == 50 && count % 2) {
                    throw Thrown(count);
                }
            });
        },
        runs);
    ts_compile_options options{};
    options.runs_in_flight = 3;
    frame.compile(options);
    EXPECT_EQ(thrown_by([&] { frame.run(); }), 1);
    EXPECT(object_is_free(runs.get()));
    EXPECT_OK(frame.run());
    auto third = frame.run_async();
    auto fourth = frame.run_async();
    EXPECT_OK(fourth.join());
    EXPECT_EQ(thrown_by([&] { third.join(); }), 3);
    EXPECT_STATUS(ts_graph_run(frame.get(), nullptr), TS_FAILED);
}

TEST(an_exception_in_a_node_reaches_the_caller_of_its_own_run)
{
    throw_in_every_other_run();
    EXPECT_EQ(Tracked::alive(), 0);
    ts::launch(throw_in_every_other_run).join();
    EXPECT_EQ(Tracked::alive(), 0);
}

DUAL_TEST(item_wise_nodes_run_over_their_items_and_may_throw)
{
    const ts::guarded<Crowd> crowd;
    ts::guarded<Floats> speed(size_t{1000}), place(size_t{1000});
    ts::guarded<float> gravity(2.0F);
    {
        ts::graph frame;
        frame.add_each(
            crowd,
            [](const float &pull, Floats &v, size_t begin, size_t end) {
                std::for_each(&v[begin], v.data() + end, [&](float &each) { each += pull; });
            },
            gravity, ts::each(speed));
        frame.add_each(
            ts::named("move"), crowd,
            [limit = Tracked(5)](const Floats &v, Floats &x, size_t begin, size_t end) {
                for (size_t i = begin; i < end; i++) {
                    x[i] += v[i] > static_cast<float>(limit.number()) ? throw Thrown() : v[i];
                }
            },
            ts::each(speed), ts::each(place));
        frame.compile();
        frame.run();
        frame.run();
        EXPECT(*place.read() == Floats(1000, 6));
        EXPECT_EQ(thrown_by([&] { frame.run(); }), 7);
    }
    EXPECT_EQ(Tracked::alive(), 0);
}

TEST(nodes_declare_staging_and_committing)
{
    ts::guarded<int> total;
    const ts::guarded<size_t> count(size_t{100});
    const ts::deferred edits(total);
    ts_recorder_options options{};
    options.parallel = true;
    auto recorder = edits.create_recorder(options);
    ts::graph frame;
    frame.add([](ts::recorder<int> &to) { to.stage([](int &value) { value += 1000; }); }, recorder);
    frame.add_each(
        count,
        [](ts::recorder<int> &to, size_t begin, size_t end) {
            to.stage([items = static_cast<int>(end - begin)](int &value) { value += items; });
        },
        recorder);
    frame.add([](const ts::deferred<int> &batch) { batch.commit(); }, edits);
    frame.compile();
    frame.run();
    frame.run();
    EXPECT_EQ(*total.read(), 2200);
}

TEST(a_warm_frame_allocates_nothing)
{
    struct World {
        ts::guarded<Floats> values{size_t{100}};
        ts::deferred<Floats> edits{values};
        ts::recorder<Floats> recorder = edits.create_recorder();
        ts::group group;
        ts::graph frame;
        size_t news_after_the_first = 0;
        bool is_warm = false;
    } world;
    const auto step = [](void *arg) {
        World &own = *static_cast<World *>(arg);
        const size_t before = news();
        if (!own.is_warm) {
            own.frame.add([tag = Tracked()](Floats &all) { ts::parallel_for(all.size(), [&](size_t i) { all[i]++; }); },
                          own.values);
            own.frame.compile();
        }
        own.frame.run();
        own.group.launch([tag = Tracked(), wide = Wide()] {});
        own.recorder.stage([tag = Tracked()](Floats &all) { all[0] = 0; });
        own.edits.commit();
        auto sum = ts::access_async([tag = Tracked()](const Floats &) { return Tracked(1); }, own.values);
        EXPECT_EQ(sum.join().number() + ts::launch([tag = Tracked()] { return 1; }).join(), 2);
        own.group.wait();
        own.news_after_the_first += own.is_warm ? news() - before : 0;
        own.is_warm = true;
    };
    EXPECT(allocator_goes_quiet(step, &world));
    EXPECT_EQ(world.news_after_the_first, 0);
}

/* ---- Loops and patterns ---- */

static void note_branch() { note('b'); }

DUAL_TEST(a_loop_takes_an_index_or_a_range)
{
    std::vector<int> marks(1000);
    ts::parallel_for(marks.size(), [&](auto index) { marks[index] += 1; });
    ts::parallel_for(marks.size(), [&](size_t begin, size_t end) {
        std::for_each(&marks[begin], marks.data() + end, [](int &mark) { mark += 2; });
    });
    ts::parallel_for_async(marks.size(), [&, own = Tracked(4)](size_t begin, size_t end, unsigned slot) {
        EXPECT(slot < ts_worker_count());
        std::for_each(&marks[begin], marks.data() + end, [&](int &mark) { mark += own.number(); });
    }).join();
    ts::parallel_invoke([&] { marks[0] -= 7; }, [&, own = Tracked(7)]() mutable { marks[1] -= own.number(); },
                        note_branch);
    EXPECT_EQ(std::count(marks.begin(), marks.end(), 7), 998);
    EXPECT_TEXT(notes(), "b");

    EXPECT_EQ(thrown_by([] { ts::parallel_for(1000, [](size_t) { throw Thrown(1); }); }), 1);
    EXPECT_EQ(thrown_by([] { ts::parallel_for_async(1000, [](size_t) { throw Thrown(2); }).join(); }), 2);
    EXPECT_EQ(thrown_by([] { ts::parallel_invoke([] {}, [] { throw Thrown(3); }); }), 3);
    EXPECT_EQ(Tracked::alive(), 0);
}

DUAL_TEST(patterns_take_lambdas)
{
    const auto add_indices = [](size_t begin, size_t end, size_t &sum) {
        sum += (begin + end - 1) * (end - begin) / 2;
    };
    EXPECT_EQ(ts::parallel_reduce(1000, size_t{0}, add_indices), 499500);

    ts::accumulator<int> partials;
    std::array<int, 2> parity{};
    const auto count_parity = [](size_t begin, size_t end, int *counts) {
        for (size_t i = begin; i < end; i++) {
            counts[i % 2]++;
        }
    };
    ts::parallel_accumulate(partials, 101, count_parity, parity);
    EXPECT(parity[0] == 51 && parity[1] == 50);

    std::vector<std::string> inboxes(2);
    ts::parallel_gather_apply<char>(
        6, [](size_t source, ts::outbox<char> &out) { out.post(source % 2, "abcdef"[source]); }, inboxes.size(),
        [&](size_t target, char letter) { inboxes[target] += letter; });
    EXPECT(inboxes[0] == "ace" && inboxes[1] == "bdf");

    ts::colouring springs(2, 3);
    springs.add(0, {0, 1});
    springs.add(1, std::vector<uint32_t>{1, 2});
    std::array<unsigned, 3> pulls{};
    ts::parallel_for_coloured(springs, 2,
                              [&](size_t item, unsigned round) { pulls[item] += round + 1, pulls[item + 1]++; });
    EXPECT(pulls[0] == 3 && pulls[1] == 5 && pulls[2] == 2);

    ts::union_find sets(4);
    sets.unite(0, 3);
    EXPECT_EQ(sets.islands().count, 3);
}

DUAL_TEST(patterns_pass_on_exceptions)
{
    const auto throws = [](auto...) { throw Thrown(); };
    const auto fold = [](size_t, size_t, int &sum) { sum++; };
    EXPECT_EQ(thrown_by([] { ts::parallel_reduce(1000, 0, [](size_t, size_t, int &) { throw Thrown(); }); }), 7);
    EXPECT_EQ(
        thrown_by([&] { ts::parallel_reduce(1000, 0, fold, [](int a, int b) { return b ? throw Thrown() : a; }); }), 7);
    ts::accumulator<int> partials;
    int totals[2] = {};
    EXPECT_EQ(thrown_by([&] { ts::parallel_accumulate(partials, 100, throws, totals); }), 7);
    const auto post = [](size_t, ts::outbox<int> &out) { out.post(0, 1); };
    EXPECT_EQ(thrown_by([&] { ts::parallel_gather_apply<int>(100, throws, 1, throws); }), 7);
    EXPECT_EQ(thrown_by([&] { ts::parallel_gather_apply<int>(100, post, 1, throws); }), 7);
    ts::colouring springs(1, 1);
    springs.add(0, {0});
    EXPECT_EQ(thrown_by([&] { ts::parallel_for_coloured(springs, 2, throws); }), 7);
    EXPECT_EQ(Tracked::alive(), 0);
}

DUAL_TEST(whole_arrays_are_any_containers_of_one_length)
{
    std::vector<uint32_t> keys{3, 1, 2}, values{0, 1, 2};
    uint64_t long_keys[] = {9, 8, 7};
    ts::parallel_sort(keys, values);
    ts::parallel_sort(long_keys);
    EXPECT(values == std::vector<uint32_t>({1, 2, 0}) && long_keys[0] == 7);
    EXPECT_EQ(ts::parallel_prefix_sum(keys, values), 6);
    EXPECT(values == std::vector<uint32_t>({0, 1, 3}));
    const std::vector<uint8_t> keep{0, 1, 1};
    EXPECT_EQ(ts::parallel_compact(keep, keys, long_keys), 2);
    EXPECT(keys[0] == 2 && long_keys[1] == 9);
    values.pop_back();
    EXPECT(holds(error_of([&] { ts::parallel_sort(keys, values); }).what(), TS_SITE));
}
