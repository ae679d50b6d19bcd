/* Uses ts/ts.hpp from an inline function, whose lambdas have types that other modules could share. */
#include <memory>
#include <ts/ts.hpp>

inline int play(ts::guarded<int> &score)
{
    ts::graph frame;
    frame.add([](int &value) { ts::parallel_for(1, [&](size_t) { value++; }); }, score);
    frame.compile();
    frame.run();
    auto doubled = ts::launch([&, factor = std::make_unique<int>(2)] { return *factor * *score.read(); });
    return doubled.join() + ts::access([](const int &value) { return value; }, score);
}

int play_once();
int play_once()
{
    ts::guarded<int> score;
    return play(score);
}
