/* Runs the code of docs/patterns.md. */
#include "support/test.h"

#include "docs.inc"

enum { STRING = 10 };

/* Strings of ten beads, each bead 2 from the next. */
static Beads strings(void)
{
    Beads beads = {0};
    for (uint32_t i = 0, spring = 0; i < BEADS; i++) {
        beads.x[i] = 2 * (float)i;
        if (i % STRING > 0) {
            beads.springs[spring++] = (Spring){{i - 1, i}};
        }
    }
    return beads;
}

TEST(accumulating_and_gathering_both_pull_the_ends_of_each_string_inwards)
{
    Beads accumulated = strings(), gathered = strings();
    ts_accumulator *sums = create_force_sums();
    EXPECT_OK(accumulate_forces(sums, &accumulated));
    ts_accumulator_destroy(sums);
    EXPECT_OK(gather_forces(&gathered));
    for (size_t i = 0; i < BEADS; i++) {
        EXPECT(accumulated.force[i] == 2.0f * (float)((i % STRING == 0) - (i % STRING == STRING - 1)));
        EXPECT(gathered.force[i] == accumulated.force[i]);
    }
}

TEST(relaxing_takes_the_energy_out)
{
    Beads beads = strings();
    float before = 0, after = 0;
    ts_colouring *colouring = ts_colouring_create(SPRINGS, BEADS, NULL);
    EXPECT_OK(colour_springs(colouring, &beads));
    EXPECT_OK(find_energy(&beads, &before));
    EXPECT_OK(relax(colouring, &beads, 50));
    EXPECT_OK(find_energy(&beads, &after));
    EXPECT(before == 2 * SPRINGS && after < 0.1f);
    ts_colouring_destroy(colouring);
}

TEST(each_string_is_an_island)
{
    const Beads beads = strings();
    ts_union_find *sets = ts_union_find_create(0, NULL);
    ts_islands islands;
    EXPECT_OK(find_islands(sets, &beads, &islands));
    EXPECT_EQ(islands.count, BEADS / STRING);
    ts_union_find_destroy(sets);
}

TEST(each_bead_gets_room_for_its_contacts)
{
    uint32_t counts[BEADS] = {2, 0, 3}, starts[BEADS + 1];
    EXPECT_OK(place_contacts(counts, starts));
    EXPECT(starts[0] == 0 && starts[2] == 2 && starts[3] == 5 && starts[BEADS] == 5);
}

TEST(the_living_beads_move_to_the_front)
{
    Beads beads = strings();
    const uint8_t is_alive[BEADS] = {[3] = 1, [7] = 1};
    size_t count = BEADS;
    EXPECT_OK(remove_dead(&beads, is_alive, &count));
    EXPECT(count == 2 && beads.x[0] == 6 && beads.x[1] == 14);
}

TEST(floats_of_both_signs_sort_by_their_keys)
{
    Beads beads = strings();
    for (size_t i = 0; i < BEADS; i++) {
        beads.x[i] = BEADS - beads.x[i];
    }
    uint32_t order[BEADS];
    EXPECT_OK(order_by_x(&beads, order));
    for (size_t i = 0; i < BEADS; i++) {
        EXPECT_EQ(order[i], BEADS - 1 - i);
    }
}

TEST(holding_one_field_leaves_the_other_free)
{
    Beads beads = strings();
    ts_guarded *x, *force;
    split_beads(&beads, &x, &force);
    holder writer;
    holder_start(&writer, TS_WRITE(x));
    EXPECT(!object_is_free(x) && object_is_free(force));
    holder_finish(&writer);
    ts_guarded_destroy(x);
    ts_guarded_destroy(force);
}
