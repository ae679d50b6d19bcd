/* The TS_CHECK macros. */
#include "support/test.h"

typedef struct player {
    int health;
    int ammo;
    char last;
} player;

static const void *count_evaluation(int *evaluations)
{
    ++*evaluations;
    return evaluations;
}

TEST_IN(NO_SCHEDULER, a_check_evaluates_its_pointer_once_or_in_shipping_never)
{
    int evaluations = 0;
    TS_CHECK_READ(count_evaluation(&evaluations));
    TS_CHECK_WRITE(count_evaluation(&evaluations));
    TS_CHECK_ACCESS(count_evaluation(&evaluations));
    ck_assert_int_eq(evaluations, TS_SAFETY_CHECKS ? 3 : 0);
}

static void check_as_declared(void *const objects[], void *arg)
{
    const player *seen = objects[0];
    player *changed = objects[1];
    TS_CHECK_READ(seen);
    TS_CHECK_ACCESS(&seen->last);
    TS_CHECK_READ(changed);
    TS_CHECK_WRITE(&changed->ammo);
    TS_CHECK_ACCESS(changed);
    count_task(arg);
}

static void check_around_a_wait(void *const objects[], void *arg)
{
    check_as_declared(objects, arg);
    EXPECT_OK(ts_sleep(1, NULL));
    check_as_declared(objects, arg);
}

DUAL_TEST(declared_accesses_pass_in_every_kind_of_body)
{
    ts_use uses[] = {TS_READ(ts_guarded_create(sizeof(player), NULL)),
                     TS_WRITE(ts_guarded_create(sizeof(player), NULL))};
    counter passed = {0};
    void *values[2];
    ts_graph *graph = graph_of_one(uses, 2, check_around_a_wait, &passed);
    EXPECT_OK(ts_graph_run(graph, NULL));
    EXPECT_OK(ts_access(uses, 2, check_around_a_wait, &passed, NULL));
    EXPECT_OK(ts_join(ts_access_async(uses, 2, check_around_a_wait, &passed, NULL)));
    EXPECT_OK(ts_guard_begin(uses, 2, values));
    check_as_declared(values, &passed);
    ts_guard_end();
    EXPECT_EQ(counter_get(&passed), 7);
    ts_graph_destroy(graph);
    ts_guarded_destroy(uses[0].object);
    ts_guarded_destroy(uses[1].object);
}

DUAL_TEST(memory_outside_every_object_passes_right_up_to_its_edges)
{
    char memory[32] = {0};
    ts_guarded *object = ts_guarded_adopt(memory + 8, 8, NULL);
    ts_guarded *empty = ts_guarded_adopt(memory + 20, 0, NULL);
    EXPECT(object && empty);
    TS_CHECK_WRITE(&memory[7]);
    TS_CHECK_WRITE(&memory[16]);
    TS_CHECK_WRITE(&memory[20]);
    TS_CHECK_WRITE((char *)NULL);
    ts_guarded_destroy(object);
    ts_guarded_destroy(empty);
    TS_CHECK_WRITE(&memory[8]);
}

DUAL_TEST(where_objects_nest_each_grant_covers_its_own_part)
{
    player memory = {0};
    ts_guarded *inner = ts_guarded_adopt(&memory.ammo, sizeof memory.ammo, NULL);
    ts_guarded *outer = ts_guarded_adopt(&memory, sizeof memory, NULL);
    EXPECT(ts_guard_write(inner) == &memory.ammo);
    TS_CHECK_WRITE(&memory.ammo);
    ts_guard_end();
    EXPECT(ts_guard_write(outer) == &memory);
    TS_CHECK_WRITE(&memory.health);
    TS_CHECK_WRITE(&memory.last);
    ts_guard_end();
    ts_guarded_destroy(inner);
    EXPECT(ts_guard_write(outer) == &memory);
    TS_CHECK_WRITE(&memory.ammo);
    ts_guard_end();
    ts_guarded_destroy(outer);
}

DUAL_TEST(a_body_may_check_many_objects_in_turn)
{
    ts_use uses[9];
    void *values[COUNT_OF(uses)];
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        uses[i] = TS_WRITE(int_create(NULL, 0));
    }
    EXPECT_OK(ts_guard_begin(uses, COUNT_OF(uses), values));
    for (size_t i = 0; i < 3 * COUNT_OF(uses); i++) {
        TS_CHECK_READ(values[i % COUNT_OF(uses)]);
        TS_CHECK_WRITE(values[i % COUNT_OF(uses)]);
    }
    ts_guard_end();
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        ts_guarded_destroy(uses[i].object);
    }
}

static void churn_and_check(size_t index, void *arg)
{
    (void)index, (void)arg;
    for (int i = 0; i < 100; i++) {
        int outside = 0;
        ts_guarded *object = int_create(NULL, 0);
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), increment_body, NULL, NULL));
        TS_CHECK_WRITE(&outside);
        ts_guarded_destroy(object);
    }
}

TEST(checks_stay_right_while_other_threads_make_and_destroy_objects) { threads_run(4, churn_and_check, NULL); }

#if TS_SAFETY_CHECKS

static player hero;

static ts_guarded *adopt_hero(void)
{
    char name[] = "the hero";
    ts_guarded *object = ts_guarded_adopt(&hero, sizeof hero, &(ts_guarded_options){.name = name});
    memset(name, 'x', sizeof name - 1);
    return object;
}

static void read_hero(void *arg)
{
    (void)arg;
    test_expect_in_report(TS_SITE), TS_CHECK_READ(&hero.last);
}

static void write_hero(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    test_expect_in_report(TS_SITE), TS_CHECK_ACCESS(&hero.ammo);
}

DEATH_TEST(an_undeclared_read_names_the_task_the_object_both_sites_and_the_fix, "undeclared read", "scout", "the hero",
           "launcher.c:12", "fix:")
{
    char name[] = "scout";
    adopt_hero();
    workers_hold();
    ts_task *task = ts_launch_at("launcher.c:12", read_hero, NULL, &(ts_task_options){.name = name});
    name[0] = 'x';
    workers_release();
    ts_join(task);
}

DEATH_TEST(an_undeclared_write_in_a_node_is_fatal, "undeclared write", "medic", "the hero", "frame.c:34", "fix:")
{
    adopt_hero();
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node_options options = {.name = "medic"};
    ts_graph_add_at("frame.c:34", graph, TS_USES(TS_WRITE(int_create("other", 0))), write_hero, NULL, &options);
    ts_graph_compile(graph, NULL);
    ts_graph_run(graph, NULL);
}

DEATH_TEST(a_write_under_a_read_grant_is_fatal, "write under a read grant", "peek", "the hero", "caller.c:56", "fix:")
{
    ts_access_at("caller.c:56", TS_USES(TS_READ(adopt_hero())), write_hero, NULL, &(ts_access_options){.name = "peek"});
}

DEATH_TEST_IN(SERIAL, an_unnamed_object_is_shown_by_its_site, "undeclared read", "maker.c:78")
{
    const void *value = ts_guard_read(ts_guarded_create_at("maker.c:78", 4, NULL));
    ts_guard_end();
    TS_CHECK_ACCESS(value);
}

DEATH_TEST_IN(NO_SCHEDULER, a_check_needs_no_scheduler, "undeclared read", "the hero")
{
    adopt_hero();
    read_hero(NULL);
}

DEATH_TEST_IN(SERIAL, a_check_that_passed_under_a_guard_fails_after_it, "undeclared read", "the hero")
{
    ts_guard_read(adopt_hero());
    TS_CHECK_READ(&hero.last);
    ts_guard_end();
    read_hero(NULL);
}

DEATH_TEST_IN(SERIAL, a_read_that_passed_does_not_allow_a_write, "write under a read grant", "the hero")
{
    ts_guard_read(adopt_hero());
    TS_CHECK_READ(&hero.ammo);
    write_hero(NULL, NULL);
}

DEATH_TEST_IN(SERIAL, memory_that_passed_as_unguarded_fails_once_adopted, "undeclared read", "the hero")
{
    TS_CHECK_WRITE(&hero.last);
    adopt_hero();
    read_hero(NULL);
}

DEATH_TEST_IN(SERIAL, a_part_that_passed_fails_once_it_is_an_object_of_its_own, "undeclared write", "the pouch")
{
    ts_guard_write(adopt_hero());
    TS_CHECK_WRITE(&hero.ammo);
    EXPECT(ts_guarded_adopt(&hero.ammo, sizeof hero.ammo, &(ts_guarded_options){.name = "the pouch"}) != NULL);
    write_hero(NULL, NULL);
}

static void join_reader(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    ts_join(ts_launch(read_hero, NULL, NULL));
}

DEATH_TEST(a_launched_task_cannot_touch_its_launchers_object, "undeclared read", "the hero")
{
    ts_join(ts_access_async(TS_USES(TS_WRITE(adopt_hero())), join_reader, NULL, NULL));
}

static void lend_and_write(void *const objects[], void *object)
{
    TS_CHECK_WRITE(&hero.ammo);
    ts_task *run = ts_graph_run_async(graph_of_one(TS_USES(TS_READ(object)), wait_body, ts_signal_create(NULL)), NULL);
    TS_CHECK_READ(&hero.ammo);
    write_hero(objects, NULL);
    ts_task_release(run);
}

DEATH_TEST(writing_what_an_unfinished_run_has_borrowed_is_fatal, "lent to an unfinished run", "writes", "the hero",
           "fix:")
{
    ts_guarded *object = adopt_hero();
    ts_access(TS_USES(TS_WRITE(object)), lend_and_write, object, NULL);
}

static void lend_join_and_write(void *const objects[], void *object)
{
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(object)), idle_body, NULL);
    EXPECT_OK(ts_join(ts_graph_run_async(graph, NULL)));
    TS_CHECK_WRITE(objects[0]);
    ts_graph_destroy(graph);
}

DUAL_TEST(an_object_is_back_once_its_run_has_been_awaited)
{
    ts_guarded *object = adopt_hero();
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), lend_join_and_write, object, NULL));
    ts_guarded_destroy(object);
}

static void write_hero_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    write_hero(NULL, arg);
}

DEATH_TEST_IN(SERIAL, a_chunk_cannot_write_what_its_caller_reads, "write under a read grant", "the hero", "healing")
{
    ts_guard_read(adopt_hero());
    ts_parallel_for(1, write_hero_in_chunk, NULL, &(ts_parallel_options){.name = "healing"});
}

DEATH_TEST_IN(SERIAL, a_grant_on_the_outer_object_does_not_cover_the_inner, "undeclared write", "the pouch")
{
    ts_guarded *outer = adopt_hero();
    EXPECT(ts_guarded_adopt(&hero.ammo, sizeof hero.ammo, &(ts_guarded_options){.name = "the pouch"}) != NULL);
    ts_access(TS_USES(TS_WRITE(outer)), write_hero, NULL, NULL);
}

DEATH_TEST_IN(SERIAL, a_grant_on_the_inner_object_does_not_cover_the_outer, "undeclared write", "the hero")
{
    adopt_hero();
    ts_access(TS_USES(TS_WRITE(ts_guarded_adopt(&hero.health, sizeof hero.health, NULL))), write_hero, NULL, NULL);
}

#endif
