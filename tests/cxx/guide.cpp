/* The code of docs/cxx.md. */
#include "support.hpp"

#include "guide.inc"

TEST_IN(NO_SCHEDULER, the_first_program_of_the_guide_plays) { EXPECT_EQ(play(), 6); }

TEST(the_rest_of_the_guide_does_what_it_says)
{
    ts::guarded<Input> input(2.0F);
    ts::guarded<Bodies> bodies(size_t{100});
    EXPECT_EQ(push_all(input, bodies), 100);
    EXPECT_EQ(total(*bodies.read()), 200);
    EXPECT_EQ(load_both(), 9);
    EXPECT(try_to_load("") == "no path");
    EXPECT_EQ(simulate(), 15);
    EXPECT_EQ(keep_score(), 10);
}

/* Here because this file is also audited. */
TEST(exceptions_that_nobody_gets_are_destroyed_in_order)
{
    const auto throws = [] { throw std::vector<int>(9); };
    ts::launch(throws).detach();
    const ts::group group;
    group.launch(throws);
    group.launch(throws);
    EXPECT_STATUS(ts_group_wait(group.get()), TS_FAILED);
    ts::graph frame;
    frame.add([&] { ts::parallel_for(100, [&](size_t) { throws(); }); });
    frame.add(throws);
    frame.compile();
    EXPECT_STATUS(frame.run_async().wait(), TS_FAILED);
}
