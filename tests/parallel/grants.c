/* Chunks and branches share their caller's grants. */
#include "support/test.h"

typedef struct pair {
    ts_guarded *borrowed;
    ts_guarded *higher;
    counter met;
} pair;

static void use_both(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    pair *self = arg;
    counter_meet(&self->met, ts_worker_count());
    EXPECT(ts_holds(self->borrowed, TS_MODE_WRITE));
    EXPECT_EQ(int_read(self->borrowed), 0);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self->higher)), increment_body, NULL, NULL));
    EXPECT(!ts_holds(self->higher, TS_MODE_READ));
}

static void loop_over_both(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_parallel_for(ts_worker_count(), use_both, arg, NULL));
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(((pair *)arg)->borrowed)), increment_body, NULL, NULL));
}

DUAL_TEST(chunks_on_every_worker_read_what_is_borrowed_and_take_turns_on_higher_ranks)
{
    pair self = {.borrowed = int_create("borrowed", 1), .higher = int_create("higher", 2)};
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self.borrowed)), loop_over_both, &self, NULL));
    EXPECT_EQ(int_read(self.borrowed), 1);
    EXPECT_EQ(int_read(self.higher), ts_worker_count());
    ts_guarded_destroy(self.borrowed);
    ts_guarded_destroy(self.higher);
}

static void write_nested(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(arg)), increment_body, NULL, NULL));
}

static void take_and_write_nested(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(arg)), write_nested, arg, NULL));
    }
}

DUAL_TEST(an_object_that_a_chunk_takes_for_itself_is_not_shared)
{
    ts_guarded *object = int_create("object", 0);
    EXPECT_OK(ts_parallel_for(50, take_and_write_nested, object, NULL));
    EXPECT_EQ(int_read(object), 50);
    ts_guarded_destroy(object);
}

static void write_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    ts_access(TS_USES(TS_WRITE(arg)), idle_body, NULL, NULL);
}

static void guard_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    ts_guard_write(arg);
    ts_guard_end();
}

static void run_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    ts_graph_run(graph_of_one(TS_USES(TS_WRITE(arg)), idle_body, NULL), NULL);
}

typedef struct misuse {
    ts_guarded *object;
    ts_range_fn chunk;
} misuse;

static void loop_once(void *const objects[], void *arg)
{
    (void)objects;
    const misuse *self = arg;
    ts_parallel_for(1, self->chunk, self->object, NULL);
}

/* One chunk races with nothing, and must be caught all the same. */
static void borrow_and_loop(ts_range_fn chunk)
{
    misuse self = {int_create("particles", 0), chunk};
    ts_access(TS_USES(TS_WRITE(self.object)), loop_once, &self, NULL);
}

DEATH_TEST(a_write_access_to_what_chunks_share_is_fatal, "shared by the chunks", "particles")
{
    borrow_and_loop(write_in_chunk);
}

DEATH_TEST_IN(SERIAL, a_write_guard_on_what_chunks_share_is_fatal, "shared by the chunks", "particles")
{
    borrow_and_loop(guard_in_chunk);
}

DEATH_TEST_IN(SERIAL, a_nested_run_that_writes_what_chunks_share_is_fatal, "shared by the chunks", "particles")
{
    borrow_and_loop(run_in_chunk);
}
