/* Heap blocks that an object registers. */
#include "support/test.h"

static int items[16];

static ts_guarded *create_owner(void)
{
    ts_guarded *object = int_create("the bag", 0);
    EXPECT_OK(ts_guarded_register_block(object, items + 4, 4 * sizeof *items));
    return object;
}

static void write_items(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    TS_CHECK_WRITE(&items[4]);
    TS_CHECK_WRITE(&items[7]);
}

DUAL_TEST(a_grant_covers_a_block_and_the_block_nothing_beyond_it)
{
    ts_guarded *object = create_owner();
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), write_items, NULL, NULL));
    TS_CHECK_WRITE(&items[3]);
    TS_CHECK_WRITE(&items[8]);
    ts_guarded_destroy(object);
}

TEST_IN(NO_SCHEDULER, a_block_is_forgotten_when_unregistered_shrunk_or_its_object_is_destroyed)
{
    ts_guarded *object = create_owner();
    ASSERT_OK(ts_access(TS_USES(TS_WRITE(object)), write_items, NULL, NULL));
    ASSERT_OK(ts_guarded_register_block(object, items + 4, sizeof *items));
    TS_CHECK_WRITE(&items[7]);
    ts_guarded_unregister_block(object, items + 4);
    write_items(NULL, NULL);
    ASSERT_OK(ts_guarded_register_block(object, items, sizeof items));
    ts_guarded_destroy(object);
    write_items(NULL, NULL);
}

TEST_IN(NO_SCHEDULER, a_bad_block_is_refused)
{
    ts_guarded *object = int_create(NULL, 0);
    ASSERT_STATUS(ts_guarded_register_block(object, NULL, 4), TS_INVALID);
    ASSERT_STATUS(ts_guarded_register_block(object, items, 0), TS_INVALID);
    ASSERT_STATUS(ts_guarded_register_block(object, items, SIZE_MAX), TS_INVALID);
    ASSERT_STATUS(ts_guarded_register_block(NULL, items, 4), TS_INVALID);
    ts_guarded_unregister_block(object, items);
    ts_guarded_destroy(object);
}

#if TS_SAFETY_CHECKS

TEST_IN(NO_SCHEDULER, a_block_that_overlaps_another_is_refused_and_names_its_owner)
{
    ts_guarded *first = create_owner();
    ts_guarded *second = int_create("the box", 0);
    ts_guarded_unregister_block(second, items + 4);
    ASSERT_STATUS(ts_guarded_register_block(second, items + 7, 2 * sizeof *items), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "the bag");
    ASSERT_OK(ts_guarded_register_block(second, items + 8, sizeof *items));
    ts_guarded_destroy(first);
    ts_guarded_destroy(second);
}

DEATH_TEST_IN(NO_SCHEDULER, a_block_is_checked_from_the_moment_it_is_registered, "undeclared write", "the bag")
{
    write_items(NULL, NULL);
    create_owner();
    write_items(NULL, NULL);
}

DEATH_TEST_IN(SERIAL, a_read_grant_does_not_cover_a_write_to_a_block, "write under a read grant", "the bag")
{
    ts_access(TS_USES(TS_READ(create_owner())), write_items, NULL, NULL);
}

#endif
