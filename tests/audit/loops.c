/* Two slots of one loop on the same borrowed bytes. The reports are pinned with one worker, where the
 * slots are dealt in a fixed order. */
#include "audited.h"

enum { COUNT = 3000, MOST_SLOTS = 8 };

typedef struct cells {
    char of[COUNT + 1];
    size_t partial[MOST_SLOTS];
} cells;

/* Runs a loop under a write grant, and returns the sum of the cells and the partial sums. */
static size_t sum_after(size_t count, ts_range_fn fn, ts_balance balance)
{
    ts_guarded *object = named_object("cells", sizeof(cells));
    cells *all = ts_guard_write(object);
    EXPECT_OK(ts_parallel_for(count, fn, all, &(ts_parallel_options){.name = "blur", .balance = balance}));
    size_t sum = 0;
    for (size_t i = 0; i < COUNT; i++) {
        sum += (size_t)all->of[i] + (i < MOST_SLOTS ? all->partial[i] : 0);
    }
    ts_guard_end();
    ts_guarded_destroy(object);
    return sum;
}

#define RANGE(name) \
    static void name##_of(cells *all, size_t begin, size_t end, unsigned slot); \
    static void name(size_t begin, size_t end, unsigned slot, void *arg) { name##_of(arg, begin, end, slot); } \
    static void name##_of(cells *all, size_t begin, size_t end, __attribute__((unused)) unsigned slot)

RANGE(fill_own)
{
    for (size_t i = begin; i < end; i++) {
        all->of[i] = (char)(all->of[i] + all->of[COUNT] + 1);
        all->partial[slot]++;
    }
}

TEST(own_bytes_shared_reads_and_slot_scratch_pass)
{
    EXPECT_EQ(sum_after(COUNT, fill_own, TS_BALANCE_GUIDED), 2 * COUNT);
    EXPECT_EQ(sum_after(COUNT, fill_own, TS_BALANCE_EVEN), 2 * COUNT);
    EXPECT_EQ(sum_after(COUNT, fill_own, TS_BALANCE_SINGLE), 2 * COUNT);
}

RANGE(count_by_worker) { all->partial[ts_worker_index()] += end - begin; }

TEST(scratch_by_worker_passes) { EXPECT_EQ(sum_after(COUNT, count_by_worker, TS_BALANCE_SINGLE), COUNT); }

RANGE(fill_through_scratch)
{
    char *ones = memset(ts_scratch(end - begin), 1, end - begin);
    memcpy(all->of + begin, ones, end - begin);
}

TEST(scratch_that_one_slot_has_after_another_passes)
{
    EXPECT_EQ(sum_after(COUNT, fill_through_scratch, TS_BALANCE_SINGLE), COUNT);
}

RANGE(fill_one_too_many) { HERE(memset(all->of + begin, 1, end - begin + 1)); }

DEATH_TEST_IN(SERIAL, even_chunks_that_overlap_by_a_byte_are_fatal, "overlapping chunks", "loop \"blur\"",
              "object \"cells\"", "offset 750 of its value", "slot 0 writes it", "slot 1 writes it")
{
    sum_after(COUNT, fill_one_too_many, TS_BALANCE_EVEN);
}

/* The second chunk writes once the first has, and the first stays on its thread until then. */
RANGE(write_in_turn)
{
    static counter written;
    counter_wait(&written, (unsigned)begin);
    all->of[0] = (char)end;
    counter_meet(&written, 2);
}

DEATH_TEST_IN(PARALLEL, chunks_on_two_threads_may_not_overlap, "overlapping chunks", "offset 0 of its value")
{
    sum_after(2, write_in_turn, TS_BALANCE_SINGLE);
}

DEATH_TEST_IN(SERIAL, one_worker_finds_guided_chunks_that_overlap, "overlapping chunks", "offset 1500 of its value")
{
    sum_after(COUNT, fill_one_too_many, TS_BALANCE_GUIDED);
}

RANGE(read_next)
{
    char next;
    HERE(next = all->of[end]);
    HERE(all->of[begin] = (char)(next + 1));
}

DEATH_TEST_IN(SERIAL, a_write_after_a_read_names_both_lines, "offset 1 of", "slot 0 reads it", "slot 1 writes it")
{
    sum_after(2, read_next, TS_BALANCE_SINGLE);
}

RANGE(read_previous) { all->of[end] = (char)(all->of[begin] + 1); }

DEATH_TEST_IN(SERIAL, a_read_after_a_write_is_fatal, "offset 1 of", "slot 0 writes it", "slot 1 reads it")
{
    sum_after(2, read_previous, TS_BALANCE_SINGLE);
}

RANGE(last_writes_what_all_read)
{
    all->of[end] = all->of[0];
    if (begin == 1) {
        all->of[0] = 1;
    }
}

DEATH_TEST_IN(SERIAL, a_reader_among_many_may_not_write, "offset 0 of", "slot 0 reads it", "slot 1 writes it")
{
    sum_after(2, last_writes_what_all_read, TS_BALANCE_SINGLE);
}

TEST(a_later_loop_may_touch_anything)
{
    ts_guarded *object = named_object("cells", sizeof(cells));
    cells *all = ts_guard_write(object);
    EXPECT_OK(ts_parallel_for(COUNT, fill_own, all, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}));
    EXPECT_OK(ts_parallel_for(COUNT, fill_own, all, NULL));
    EXPECT_EQ(all->of[COUNT / 2], 2);
    ts_guard_end();
    ts_guarded_destroy(object);
}

/* ---- Nesting ---- */

static void set_bytes(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    HERE(memset((char *)arg + begin, 1, end - begin));
}

static void add_to_bytes(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        ((char *)arg)[i]++;
    }
}

RANGE(fill_own_twice_by_loops)
{
    EXPECT_OK(ts_parallel_for(end - begin, add_to_bytes, all->of + begin, NULL));
    EXPECT_OK(ts_parallel_for(end - begin, add_to_bytes, all->of + begin, &(ts_parallel_options){.grain = 7}));
}

TEST(nested_loops_on_their_own_bytes_pass)
{
    EXPECT_EQ(sum_after(COUNT, fill_own_twice_by_loops, TS_BALANCE_GUIDED), 2 * COUNT);
}

RANGE(fill_too_many_by_loop) { ts_parallel_for(end - begin + 1, set_bytes, all->of + begin, NULL); }

DEATH_TEST_IN(SERIAL, the_nested_loops_of_two_slots_may_not_overlap, "overlapping chunks", "loop \"blur\"")
{
    sum_after(COUNT, fill_too_many_by_loop, TS_BALANCE_GUIDED);
}

static void add_by_loop(void *const objects[], void *arg)
{
    (void)arg;
    EXPECT_OK(ts_parallel_for(4, add_to_bytes, objects[0], NULL));
}

static void take_turn(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(arg)), add_by_loop, NULL, NULL));
}

static void loop_of_turns(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_parallel_for(16, take_turn, arg, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}));
}

TEST(an_object_that_each_chunk_takes_for_itself_is_not_shared)
{
    ts_guarded *borrowed = int_create("borrowed", 1);
    ts_guarded *taken = int_create("taken", 2);
    ASSERT_OK(ts_access(TS_USES(TS_WRITE(borrowed)), loop_of_turns, taken, NULL));
    EXPECT_EQ(int_read(taken), 0x10101010);
    ts_guarded_destroy(taken);
    ts_guarded_destroy(borrowed);
}

/* As when one chunk frees a block and malloc gives its address to another. */
static void use_a_passing_block(size_t begin, size_t end, unsigned slot, void *arg)
{
    static int block;
    (void)begin, (void)end, (void)slot;
    EXPECT_OK(ts_guarded_register_block(arg, &block, sizeof block));
    block++;
    ts_guarded_unregister_block(arg, &block);
}

TEST_IN(SERIAL, a_block_that_is_registered_anew_has_no_past)
{
    ts_guarded *object = int_create("list", 0);
    EXPECT(ts_guard_write(object));
    EXPECT_OK(ts_parallel_for(4, use_a_passing_block, object, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}));
    ts_guard_end();
    ts_guarded_destroy(object);
}

/* ---- Dealing ---- */

typedef struct slot_use {
    counter inside[MOST_SLOTS];
    counter chunks[MOST_SLOTS];
} slot_use;

static void occupy_slot(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end;
    slot_use *use = arg;
    EXPECT(slot < ts_worker_count());
    EXPECT_EQ(counter_add(&use->inside[slot], 1), 1);
    counter_add(&use->chunks[slot], 1);
    counter_add(&use->inside[slot], -1U);
}

TEST(a_dealt_slot_is_exclusive_and_one_worker_uses_four)
{
    ts_guarded *object = int_create(NULL, 0);
    slot_use use = {0};
    EXPECT(ts_guard_write(object));
    EXPECT_OK(ts_parallel_for(COUNT, occupy_slot, &use, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}));
    ts_guard_end();
    for (unsigned slot = 0; ts_scheduler_current_config().workers == 1 && slot < 4; slot++) {
        EXPECT_EQ(counter_get(&use.chunks[slot]), COUNT / 4);
    }
    ts_guarded_destroy(object);
}
