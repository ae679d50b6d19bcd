#include "support/test.h"

static void remember_value(void *const objects[], void *arg) { *(void **)arg = objects[0]; }

static void *value_of(ts_guarded *object)
{
    void *value = &value;
    EXPECT_OK(ts_access(TS_USES(TS_READ(object)), remember_value, &value, NULL));
    return value;
}

TEST(a_value_starts_zeroed_or_as_a_copy)
{
    static const char zeros[300];
    char initial[] = "initial";
    ts_guarded *zeroed = ts_guarded_create(sizeof zeros, NULL);
    ts_guarded *copied = ts_guarded_create(sizeof initial, &(ts_guarded_options){.initial = initial});
    initial[0] = 'x';
    EXPECT(memcmp(ts_guard_read(zeroed), zeros, sizeof zeros) == 0);
    ts_guard_end();
    EXPECT_TEXT(ts_guard_read(copied), "initial");
    ts_guard_end();
    ts_guarded_destroy(zeroed);
    ts_guarded_destroy(copied);
}

TEST(a_value_is_aligned_as_asked_or_to_a_cache_line)
{
    for (size_t alignment = 0; alignment <= 8192; alignment = alignment ? 2 * alignment : 1) {
        ts_guarded *object = ts_guarded_create(3, &(ts_guarded_options){.alignment = alignment});
        EXPECT_EQ((uintptr_t)value_of(object) % (alignment ? alignment : TSI_CACHE_LINE), 0);
        ts_guarded_destroy(object);
    }
}

TEST_IN(NO_SCHEDULER | ONE_WORKER, an_object_that_cannot_be_made_is_refused)
{
    int memory = 0;
    EXPECT(!ts_guarded_create(4, &(ts_guarded_options){.alignment = 48}));
    EXPECT_ERROR(TS_INVALID, "alignment");
    EXPECT(!ts_guarded_adopt(&memory, sizeof memory, &(ts_guarded_options){.initial = &memory}));
    EXPECT_ERROR(TS_INVALID, "initial");
    EXPECT(!ts_guarded_adopt(&memory, sizeof memory, &(ts_guarded_options){.alignment = 4}));
    EXPECT_ERROR(TS_INVALID, "alignment");
    EXPECT(!ts_guarded_adopt(NULL, sizeof memory, NULL));
    EXPECT_ERROR(TS_INVALID, "");
    EXPECT(!ts_guarded_create(SIZE_MAX - 8, NULL));
    EXPECT(ts_error_status() == TS_NO_MEMORY || ts_error_status() == TS_LIMIT);
}

TEST(an_object_of_size_zero_is_a_plain_queue)
{
    ts_guarded *queue = ts_guarded_create(0, NULL);
    EXPECT(value_of(queue) == NULL);
    EXPECT(!ts_guard_read(queue) && !ts_guard_write(queue));
    EXPECT_ERROR(TS_INVALID, "ts_guard_begin");
    void *value = &value;
    ASSERT_OK(ts_guard_begin(TS_USES(TS_WRITE(queue)), &value));
    EXPECT(value == NULL);
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_READ(queue)), note_body, LETTER('r'), NULL)));
    note('w');
    ts_guard_end();
    ts_guarded_destroy(queue);
    EXPECT_TEXT(notes(), "wr");
}

static void note_final_value(void *value)
{
    ts_guarded *const *self = value;
    TS_CHECK_WRITE(self);
    note(ts_holds(*self, TS_MODE_WRITE) ? 'd' : 'x');
}

DUAL_TEST(destroy_waits_for_queued_accesses_and_then_destroys_under_a_write_grant)
{
    ts_guarded *object = ts_guarded_create(sizeof(ts_guarded *), &(ts_guarded_options){.destroy = note_final_value});
    *(ts_guarded **)ts_guard_write(object) = object;
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(object)), note_body, LETTER('w'), NULL)));
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_READ(object)), note_body, LETTER('r'), NULL)));
    ts_guard_end();
    ts_guarded_destroy(object);
    EXPECT_TEXT(notes(), "wrd");
}

TEST_IN(NO_SCHEDULER, an_object_is_made_and_destroyed_without_a_scheduler)
{
    ts_guarded_destroy(ts_guarded_create(1, &(ts_guarded_options){.initial = "d", .destroy = note_task}));
    EXPECT_TEXT(notes(), "d");
}

TEST(an_object_may_be_destroyed_the_moment_its_last_access_ends)
{
    for (int round = 0; round < 200; round++) {
        ts_guarded *object = int_create(NULL, 0);
        EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_READ(object)), idle_body, NULL, NULL)));
        EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_READ(object)), idle_body, NULL, NULL)));
        ts_guarded_destroy(object);
    }
}

DUAL_TEST(an_adopted_value_is_the_callers_memory_and_is_left_to_it)
{
    char memory = 'd';
    ts_guarded *object = ts_guarded_adopt(&memory, sizeof memory, &(ts_guarded_options){.destroy = note_task});
    EXPECT(value_of(object) == &memory);
    ts_guarded_destroy(object);
    TS_CHECK_WRITE(&memory);
    EXPECT_EQ(memory, 'd');
    EXPECT_TEXT(notes(), "d");
}

typedef struct house {
    int rooms;
    int safe;
    ts_guarded *safe_object;
} house;

static void build_safe(void *const objects[], void *arg)
{
    house *self = objects[0];
    self->safe_object = ts_guarded_adopt(&self->safe, sizeof self->safe, &(ts_guarded_options){.rank = 2});
    *(ts_guarded **)arg = self->safe_object;
}

static void open_safe(void *const objects[], void *arg)
{
    (void)arg;
    const house *self = objects[0];
    EXPECT(!ts_holds(self->safe_object, TS_MODE_READ));
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self->safe_object)), increment_body, NULL, NULL));
}

static void demolish_safe(void *value) { ts_guarded_destroy(((house *)value)->safe_object); }

DUAL_TEST(an_object_inside_another_has_its_own_queue_and_grants)
{
    ts_guarded *outer = ts_guarded_create(sizeof(house), &(ts_guarded_options){.rank = 1, .destroy = demolish_safe});
    ts_guarded *inner = NULL;
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(outer)), build_safe, &inner, NULL));
    holder owner;
    holder_start(&owner, TS_WRITE(outer));
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(inner)), increment_body, NULL, NULL));
    holder_finish(&owner);
    ts_task *visitors[20];
    for (size_t i = 0; i < COUNT_OF(visitors); i++) {
        visitors[i] = ts_access_async(TS_USES(TS_READ(outer)), open_safe, NULL, NULL);
    }
    for (size_t i = 0; i < COUNT_OF(visitors); i++) {
        EXPECT_OK(ts_join(visitors[i]));
    }
    EXPECT_EQ(int_read(inner), 21);
    ts_guarded_destroy(outer);
}

#if TS_SAFETY_CHECKS
DEATH_TEST_IN(NO_SCHEDULER, destroying_an_object_with_another_inside_it_is_fatal, "another object inside it", "manor")
{
    ts_guarded *outer = ts_guarded_create(sizeof(house), &(ts_guarded_options){.name = "manor"});
    ts_guarded *inner = NULL;
    ts_access(TS_USES(TS_WRITE(outer)), build_safe, (void *)&inner, NULL);
    ts_guarded_destroy(outer);
}
#endif

TEST_IN(NO_SCHEDULER, an_adopted_object_may_go_before_one_inside_it)
{
    house memory = {0};
    ts_guarded *outer = ts_guarded_adopt(&memory, sizeof memory, NULL);
    ts_guarded *inner = NULL;
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(outer)), build_safe, (void *)&inner, NULL));
    ts_guarded_destroy(outer);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(inner)), increment_body, NULL, NULL));
    EXPECT_EQ(int_read(inner), 1);
    ts_guarded_destroy(inner);
}

static ts_guarded *dying;

static void queue_farewell(void *value)
{
    (void)value;
    ts_detach(ts_access_async(TS_USES(TS_READ(dying)), forbidden_body, NULL, NULL));
}

DEATH_TEST_IN(SERIAL, an_access_that_is_queued_while_destroy_runs_is_fatal, "while its `destroy` ran", "ghost")
{
    dying = ts_guarded_create(1, &(ts_guarded_options){.name = "ghost", .destroy = queue_farewell});
    ts_guarded_destroy(dying);
}

static void destroy_task(void *object) { ts_guarded_destroy(object); }

DEATH_TEST_IN(SERIAL, destroying_an_object_whose_destruction_is_waiting_is_fatal, "being destroyed already", "ghost")
{
    ts_guarded *object = int_create("ghost", 0);
    holder owner;
    holder_start(&owner, TS_WRITE(object));
    ts_detach(launch_until_suspended(destroy_task, object, NULL));
    ts_guarded_destroy(object);
}

static void destroy_object(void *const objects[], void *arg)
{
    (void)objects;
    ts_guarded_destroy(arg);
}

DEATH_TEST(destroying_an_object_that_the_caller_holds_is_fatal, "inventory")
{
    ts_guarded *object = int_create("inventory", 0);
    ts_access(TS_USES(TS_READ(object)), destroy_object, object, NULL);
}

#if TS_SAFETY_CHECKS
DEATH_TEST_IN(NO_SCHEDULER | SERIAL, destroying_an_object_that_a_compiled_graph_uses_is_fatal, "inventory", "by node",
              "of graph \"little\"")
{
    ts_guarded *object = int_create("inventory", 0);
    graph_of_one(TS_USES(TS_READ(object)), idle_body, NULL);
    ts_guarded_destroy(object);
}
#endif
