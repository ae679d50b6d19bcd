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
