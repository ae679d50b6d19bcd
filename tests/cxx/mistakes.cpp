/* A compiler reports a static assertion once, so mistakes that meet the same one are in different groups. */
#include <memory>
#include <string>
#include <ts/ts.hpp>
#include <vector>

struct Health {
    int points = 100;
};
TS_DECLARE_GUARDED(Health);

/* clang-format off */
struct World {
    ts::guarded<int> number;
    ts::guarded<std::string> text;
    const ts::guarded<int> fixed;
    ts::guarded<size_t> count;
    ts::guarded<std::vector<int>> list;
    ts::versioned<int> score;
    ts::recorder<int> recorder;
    ts::group group;
    ts::graph frame;

    void make_mistakes()
    {
#ifdef FIRST
        frame.add([](auto &) {}, number); /* cannot be `auto` */
        frame.add([](int &, std::string &) {}, number); /* one parameter for each object */
        frame.add([](int) {}, number); /* to read it, or */
        frame.add([](int &, std::string &) {}, text, number); /* same order */
        frame.add([](int &) {}, score.front()); /* can only be read */
        frame.add([](int &) {}, 5); /* only objects can follow */
        frame.add([](int &) {}, ts::each(number)); /* only for the objects of */
        frame.add([] { return std::string(); }); /* only plain bytes */
        frame.add([] {}).result(); /* returns nothing */
        frame.add_each(count, [](std::vector<int> &) {}, ts::each(list)); /* ends with the parameters */
        frame.add_each(count, [](std::vector<int> &, size_t, size_t) {}, list); /* only its own items */
        frame.add_each(count, [n = 0](size_t, size_t) mutable { n++; }); /* several threads */
        frame.add_each(list, [](size_t, size_t) {}); /* number of items */
        frame.add([] { return TS_FAILED; }); /* pass it to ts_fail */
        ts::parallel_reduce(9, 0, [](size_t, size_t, int &sum) { return sum + 1; }); /* that returns nothing */
        TS_CREATE(Health, nullptr); /* skip this type's constructor */
#endif
#ifdef SECOND
        [[maybe_unused]] const int found = ts::access([](const int &n) { return n; }); /* one parameter for each object */
        ts::access([](int &, int &) {}, number, fixed); /* can only be read: take */
        ts::access([](std::string &) {}, number); /* same order */
        ts::access_async([](int &, int &) {}, number, ts::named("late")).join(); /* put options first */
        ts::launch([](int &) {}).join(); /* takes no parameters */
        auto body = [own = std::make_unique<int>()] {};
        ts::launch(body).join(); /* use std::move */
        ts::parallel_for(9, [n = 0](size_t) mutable { n++; }); /* cannot be mutable, since its chunks */
        ts::parallel_reduce(9, 0, [](size_t, size_t, int) {}); /* a reduction takes */
        ts::parallel_sort(*list.write()); /* keys of a sort */
        group.launch_bulk(9, [] {}); /* bulk launch takes */
        recorder.stage([](auto) {}); /* a command takes */
        const ts::guarded<std::string> bad(1.0, nullptr, 3); /* no constructor */
        (void)score.front().write(); /* use read */
#endif
    }
};
/* clang-format on */
