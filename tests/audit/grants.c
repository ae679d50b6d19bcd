/* Loads and stores against the running body's grants. */
#include "audited.h"

#include <stdlib.h>
#include <ts/versioned.h>

static volatile int sink;

static void read_arg(void *const objects[], void *arg)
{
    (void)objects;
    HERE(sink = ((const int *)arg)[2]);
}

static void add_to_first(void *const objects[], void *arg)
{
    (void)arg;
    HERE(*(int *)objects[0] += 1);
}

static void store_task(void *arg) { HERE(*(int *)arg = 1); }

/* One place in the code, so that each call meets the permit of the one before. */
static TSI_NOINLINE void poke(void *address) { *(volatile char *)address = 1; }

static void poke_body(void *const objects[], void *arg)
{
    (void)objects;
    poke(arg);
}

DEATH_TEST(an_undeclared_read_names_node_object_offset_and_line, "undeclared read", "node \"render\"",
           "reads object \"score\"", "offset 8 of its value")
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, read_arg, escaped(named_object("score", 16)),
                 &(ts_graph_node_options){.name = "render"});
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ts_graph_run(graph, NULL);
}

DEATH_TEST(an_update_under_a_read_grant_is_a_write, "write under a read grant", "\"score\"")
{
    ts_access(TS_USES(TS_READ(int_create("score", 0))), add_to_first, NULL, NULL);
}

DEATH_TEST(a_launched_task_holds_nothing, "undeclared write", "task \"child\"", "\"score\"")
{
    ts_join(ts_launch(store_task, escaped(int_create("score", 0)), &(ts_task_options){.name = "child"}));
}

DEATH_TEST_IN(NO_SCHEDULER, another_thread_holds_nothing, "undeclared write", "a thread outside any task")
{
    outside_thread thread;
    thread_start(&thread, store_task, ts_guard_write(int_create("score", 0)));
    thread_join(&thread);
}

DEATH_TEST_IN(NO_SCHEDULER, a_permit_ends_with_its_guard, "undeclared write", "\"first\"")
{
    ts_guarded *second = int_create("second", 0);
    int *kept = ts_guard_write(int_create("first", 0));
    poke(kept);
    ts_guard_end();
    EXPECT(ts_guard_write(second));
    poke(kept);
}

DEATH_TEST_IN(NO_SCHEDULER, a_permit_ends_with_its_body, "undeclared write", "\"first\"")
{
    ts_guarded *objects[] = {int_create("first", 0), int_create("second", 0)};
    int *kept = escaped(objects[0]);
    for (size_t i = 0; i < 2; i++) {
        ts_access(TS_USES(TS_WRITE(objects[i])), poke_body, kept, NULL);
    }
}

DEATH_TEST_IN(NO_SCHEDULER, a_permit_ends_when_its_memory_is_adopted, "undeclared write", "\"global\"")
{
    static int global;
    poke(&global);
    EXPECT(ts_guarded_adopt(&global, sizeof global, &(ts_guarded_options){.name = "global"}));
    poke(&global);
}

DEATH_TEST_IN(NO_SCHEDULER, a_global_is_checked_by_its_name, "undeclared write", "\"global\"")
{
    static int global;
    EXPECT(ts_guarded_adopt(&global, sizeof global, &(ts_guarded_options){.name = "global"}));
    HERE(global = 1);
}

static void touch_while_lent(void *const objects[], void *arg)
{
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(arg)), wait_body, ts_signal_create(NULL));
    poke(objects[0]);
    EXPECT(ts_graph_run_async(graph, NULL));
    poke(objects[0]);
}

DEATH_TEST(a_permit_ends_when_its_object_is_lent, "lent to an unfinished run", "\"score\"")
{
    ts_guarded *score = int_create("score", 0);
    ts_access(TS_USES(TS_WRITE(score)), touch_while_lent, score, NULL);
}

/* ---- Which memory is whose ---- */

/* Holds an object of 64 bytes, of which bytes 20 to 22 are another's. */
static char *hold_outer(ts_guarded *objects[2])
{
    objects[0] = named_object("outer", 64);
    char *bytes = ts_guard_write(objects[0]);
    objects[1] = ts_guarded_adopt(bytes + 20, 3, &(ts_guarded_options){.name = "inner"});
    return bytes;
}

TEST_IN(NO_SCHEDULER, the_bytes_around_an_inner_object_are_the_outer_ones)
{
    ts_guarded *objects[2];
    char *bytes = hold_outer(objects);
    memset(bytes, 7, 20);
    memset(bytes + 23, 7, 41);
    memset(bytes + 21, 7, (size_t)sink); /* no bytes */
    EXPECT_EQ(bytes[19] + bytes[23], 14);
    ts_guard_end();
    ts_guarded_destroy(objects[1]);
    ts_guarded_destroy(objects[0]);
}

DEATH_TEST_IN(NO_SCHEDULER, a_range_is_checked_in_its_middle, "writes object \"inner\"", "offset 0 of its value")
{
    ts_guarded *objects[2];
    char *bytes = hold_outer(objects);
    HERE(memset(bytes, 0, 64));
}

DEATH_TEST_IN(NO_SCHEDULER, a_permit_stops_at_an_inner_object, "writes object \"inner\"", "offset 2 of its value")
{
    ts_guarded *objects[2];
    char *bytes = hold_outer(objects);
    for (size_t i = 63; i > 0; i--) {
        poke(bytes + i);
    }
}

DEATH_TEST_IN(NO_SCHEDULER, a_registered_block_is_checked, "undeclared write", "\"list\"",
              "offset 12 of a block that it owns")
{
    static int *items;
    items = calloc(8, sizeof *items);
    ASSERT_OK(ts_guarded_register_block(int_create("list", 0), items, 8 * sizeof *items));
    store_task(items + 3);
}

TEST_IN(NO_SCHEDULER, memory_is_free_again_once_unregistered_or_no_longer_adopted)
{
    char bytes[2] = {0};
    ts_guarded *object = ts_guarded_adopt(bytes, 1, NULL);
    ASSERT_OK(ts_guarded_register_block(object, bytes + 1, 1));
    ts_guarded_unregister_block(object, bytes + 1);
    poke(bytes + 1);
    ts_guarded_destroy(object);
    poke(bytes);
    EXPECT_EQ(bytes[0] + bytes[1], 2);
}

static void poke_command(void *value, void *payload)
{
    (void)payload;
    poke(value);
}

/* The address of the front after one more publish. */
static void *publish_a_poke(ts_versioned *versioned)
{
    ASSERT_OK(ts_stage(ts_versioned_create_recorder(versioned, NULL), poke_command, NULL, 0, NULL));
    ASSERT_OK(ts_versioned_publish(versioned, NULL));
    const void *front = ts_guard_read(ts_versioned_front(versioned));
    ts_guard_end();
    return (void *)front;
}

DEATH_TEST_IN(SERIAL, the_front_of_a_versioned_is_checked, "undeclared write", "poses", "outside any task")
{
    poke(publish_a_poke(ts_versioned_create(8, &(ts_versioned_options){.name = "poses"})));
}

DEATH_TEST_IN(SERIAL, a_grant_on_the_front_does_not_cover_the_hidden_replica, "undeclared read", "poses", "offset 8")
{
    ts_versioned *versioned = ts_versioned_create(16, &(ts_versioned_options){.name = "poses"});
    void *old_front = publish_a_poke(versioned);
    publish_a_poke(versioned);
    ts_access(TS_USES(TS_READ(ts_versioned_front(versioned))), read_arg, old_front, NULL);
}

/* ---- Copies ---- */

typedef struct record {
    char bytes[24];
} record;

static record plain_record;

DEATH_TEST_IN(NO_SCHEDULER, memcpy_reads_its_source, "undeclared read", "\"record\"")
{
    const record *kept = escaped(named_object("record", sizeof(record)));
    HERE(memcpy(&plain_record, kept, sizeof *kept));
}

DEATH_TEST_IN(NO_SCHEDULER, memmove_writes_its_target, "write under a read grant", "\"record\"")
{
    char *bytes = (char *)ts_guard_read(named_object("record", sizeof(record)));
    HERE(memmove(bytes, bytes + 1, 16));
}

DEATH_TEST_IN(NO_SCHEDULER, assigning_a_struct_writes_it, "undeclared write", "\"record\"")
{
    record *kept = escaped(named_object("record", sizeof(record)));
    HERE(*kept = plain_record);
}

/* ---- What must pass ---- */

static TS_NO_AUDIT int peek(const int *value) { return *value; }

TEST_IN(NO_SCHEDULER, a_function_can_opt_out)
{
    ts_guarded *object = ts_guarded_create(sizeof(int), &(ts_guarded_options){.initial = &(int){42}});
    EXPECT_EQ(peek(escaped(object)), 42);
    ts_guarded_destroy(object);
}

enum { WAITS = 50 };

static void count_across_waits(void *const objects[], void *arg)
{
    (void)arg;
    for (int i = 0; i < WAITS; i++) {
        ++*(int *)objects[0];
        EXPECT_OK(ts_sleep(1, NULL));
    }
}

TEST(grants_follow_their_tasks_from_thread_to_thread)
{
    ts_guarded *objects[8];
    ts_task *tasks[COUNT_OF(objects)];
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        objects[i] = int_create(NULL, 0);
        tasks[i] = ts_access_async(TS_USES(TS_WRITE(objects[i])), count_across_waits, NULL, NULL);
    }
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        ASSERT_OK(ts_join(tasks[i]));
        EXPECT_EQ(int_read(objects[i]), WAITS);
        ts_guarded_destroy(objects[i]);
    }
}

static void poke_and_wait(void *const objects[], void *arg)
{
    poke(objects[0]);
    ts_signal_trigger(arg);
    ts_signal_wait(ts_signal_create(NULL));
}

DEATH_TEST_IN(SERIAL, a_suspended_holder_leaves_no_permit_to_the_next_task, "undeclared write", "\"score\"")
{
    ts_guarded *score = int_create("score", 0);
    int *kept = escaped(score);
    ts_signal *poked = ts_signal_create(NULL);
    EXPECT(ts_access_async(TS_USES(TS_WRITE(score)), poke_and_wait, poked, NULL));
    ts_signal_wait(poked);
    ts_join(ts_launch(poke, kept, NULL));
}
