/* Uses that a node declares and does not need. */
#include "audited.h"

static char listing[2048];

static size_t list_unused(const ts_graph *graph)
{
    size_t count = SIZE_MAX;
    FILE *file = scratch_file();
    ck_assert_ptr_nonnull(file);
    ASSERT_OK(ts_audit_write_unused(graph, file, &count));
    ck_assert_int_eq(fseek(file, 0, SEEK_SET), 0);
    listing[fread(listing, 1, sizeof listing - 1, file)] = '\0';
    (void)fclose(file);
    return count;
}

/* Reads its second object and writes its first, the latter only from the third run on. */
static void write_late(void *const objects[], void *arg)
{
    const int sum = *(const int *)objects[0] + *(const int *)objects[1];
    if (counter_add(arg, 1) + (unsigned)sum >= 3) {
        *(int *)objects[0] = 1;
    }
}

TEST(untouched_uses_and_writes_that_only_read_are_listed)
{
    ts_guarded *objects[] = {int_create("late", 0), int_create("read", 0), int_create("idle", 0),
                             named_object("queue", 0)};
    counter runs = {0};
    ts_graph *graph =
        graph_of_one(TS_USES(TS_WRITE(objects[0]), TS_READ(objects[1]), TS_READ(objects[2]), TS_WRITE(objects[3])),
                     write_late, &runs);
    EXPECT_EQ(list_unused(graph), 0);

    ASSERT_OK(ts_graph_run(graph, NULL));
    ASSERT_OK(ts_graph_run(graph, NULL));
    EXPECT_EQ(list_unused(graph), 2);
    EXPECT(strstr(listing, "declares TS_WRITE on object \"late\"") && strstr(listing, "only read it in 2 runs"));
    EXPECT(strstr(listing, "declares TS_READ on object \"idle\"") && strstr(listing, "never touched it in 2 runs"));

    ASSERT_OK(ts_graph_run(graph, NULL));
    EXPECT_EQ(list_unused(graph), 1);
    EXPECT(strstr(listing, "\"idle\""));

    ts_graph_destroy(graph);
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        ts_guarded_destroy(objects[i]);
    }
}

static void set_one(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    *(int *)arg = 1;
}

static void add_one(void *const objects[], void *arg)
{
    (void)arg;
    ++*(int *)objects[0];
}

static void delegate(void *const objects[], void *arg)
{
    EXPECT_OK(ts_parallel_for(1, set_one, objects[0], NULL));
    EXPECT_OK(ts_graph_run(arg, NULL));
}

TEST(chunks_and_nested_runs_count_for_their_node)
{
    ts_guarded *looped = int_create("looped", 0);
    ts_guarded *lent = int_create("lent", 0);
    ts_graph *inner = graph_of_one(TS_USES(TS_WRITE(lent)), add_one, NULL);
    ts_graph *outer = graph_of_one(TS_USES(TS_WRITE(looped), TS_WRITE(lent)), delegate, inner);
    ASSERT_OK(ts_graph_run(outer, NULL));
    EXPECT_EQ(list_unused(outer), 0);
    EXPECT_EQ(list_unused(inner), 0);
    ts_graph_destroy(outer);
    ts_graph_destroy(inner);
    ts_guarded_destroy(lent);
    ts_guarded_destroy(looped);
}

static void list_own_graph(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_STATUS(ts_audit_write_unused(*(ts_graph **)arg, stderr, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "is running");
}

TEST(listing_refuses_a_running_graph_and_a_bad_stream)
{
    ts_guarded *object = int_create("idle", 0);
    ts_graph *graph = NULL;
    graph = graph_of_one(TS_USES(TS_READ(object)), list_own_graph, (void *)&graph);
    ASSERT_OK(ts_graph_run(graph, NULL));
    EXPECT_STATUS(ts_audit_write_unused(graph, NULL, NULL), TS_INVALID);
    FILE *read_only = fopen(test_program(), "r");
    ck_assert_ptr_nonnull(read_only);
    EXPECT_STATUS(ts_audit_write_unused(graph, read_only, NULL), TS_SYSTEM_ERROR);
    (void)fclose(read_only);
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}
