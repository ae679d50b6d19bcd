/* Which item-wise nodes form rows, and which of those a run fuses. */
#include "item_wise.h"

#include "graph/each.h"

enum { MANY = 20000 };

/* ---- Compiling ---- */

/* Each row as the first letters of its nodes, in the order in which the rows end. */
static void expect_rows(const scene *self, const char *expected)
{
    scene_compile(self);
    notes_clear();
    const tsi_plan *plan = &self->graph->plan;
    for (const tsi_row *row = plan->rows; row < plan->rows + plan->row_count; row++) {
        for (size_t i = 0; i < row->count; i++) {
            note(row->nodes[i]->name[0]);
        }
        note('|');
    }
    EXPECT_TEXT(notes(), expected);
    EXPECT_OK(ts_graph_clear(self->graph));
}

static ts_graph_node *add(const scene *self, const ts_use *uses, size_t count, const char *name)
{
    return add_each(self, uses, count, forbidden_each, NULL, name);
}

TEST_IN(NO_SCHEDULER, a_row_ends_where_a_node_must_come_between)
{
    scene self;
    scene_begin(&self, 0);
    add(&self, TS_USES(TS_WRITE_EACH(self.x)), "a");
    add_note(self.graph, TS_USES(TS_READ(self.x)), "follows a, and leads nowhere");
    add_note(self.graph, TS_USES(TS_WRITE(self.z)), "leads to b, and follows nothing");
    add(&self, TS_USES(TS_READ_EACH(self.x), TS_WRITE_EACH(self.y), TS_READ(self.z)), "b");
    add(&self, TS_NO_USES, "c");
    expect_rows(&self, "abc|");

    add(&self, TS_USES(TS_WRITE_EACH(self.x)), "a");
    add(&self, TS_NO_USES, "b");
    add_note(self.graph, TS_USES(TS_READ(self.x), TS_WRITE(self.z)), "between");
    add(&self, TS_USES(TS_READ_EACH(self.x), TS_WRITE_EACH(self.y)), "c");
    add(&self, TS_USES(TS_WRITE_EACH(self.y), TS_READ(self.z)), "d");
    expect_rows(&self, "ab|cd|");

    add(&self, TS_NO_USES, "a");
    add_note(self.graph, TS_USES(TS_WRITE(self.items)), "spawn");
    add(&self, TS_NO_USES, "b");
    expect_rows(&self, "a|b|");
    scene_end(&self);
}

TEST_IN(NO_SCHEDULER, a_whole_read_or_an_explicit_edge_ends_a_row)
{
    scene self;
    scene_begin(&self, 0);
    add(&self, TS_USES(TS_WRITE_EACH(self.x)), "a");
    add(&self, TS_USES(TS_READ(self.x), TS_WRITE_EACH(self.y)), "b");
    add(&self, TS_USES(TS_READ_EACH(self.y)), "c");
    add(&self, TS_USES(TS_WRITE_EACH(self.x)), "d");
    expect_rows(&self, "a|bc|d|");

    ts_graph_node *first = add(&self, TS_USES(TS_WRITE_EACH(self.x)), "a");
    EXPECT_OK(ts_graph_node_after(add(&self, TS_USES(TS_WRITE_EACH(self.x)), "b"), first));
    expect_rows(&self, "a|b|");
    scene_end(&self);
}

TEST_IN(NO_SCHEDULER, other_items_priorities_and_ranks_have_rows_of_their_own)
{
    scene self;
    scene_begin(&self, 0);
    ts_guarded *ranked = ts_guarded_create(sizeof(size_t), &(ts_guarded_options){.rank = 1});
    ts_guarded *higher = int_create("higher", 2);
    add(&self, TS_NO_USES, "a");
    ts_graph_add_each(self.graph, self.items, TS_NO_USES, forbidden_each, NULL,
                      &(ts_graph_node_options){.name = "b", .priority = TS_PRIORITY_LOW});
    ts_graph_add_each(self.graph, ranked, TS_NO_USES, forbidden_each, NULL, &(ts_graph_node_options){.name = "c"});
    ts_graph_add_each(self.graph, ranked, TS_USES(TS_READ(higher)), forbidden_each, NULL,
                      &(ts_graph_node_options){.name = "d"});
    ts_graph_add_each(self.graph, self.items, TS_NO_USES, forbidden_each, NULL,
                      &(ts_graph_node_options){.name = "e", .affinity = TS_AFFINITY_MAIN});
    add(&self, TS_NO_USES, "f");
    expect_rows(&self, "b|c|d|af|");
    scene_end(&self);
    ts_guarded_destroy(ranked);
    ts_guarded_destroy(higher);
}

TEST(a_long_line_of_nodes_becomes_several_rows)
{
    enum { NODES = 2 * TSI_LONGEST_ROW + 1, ITEMS = 10 };
    scene self;
    counter items = {0};
    scene_begin(&self, ITEMS);
    for (int i = 0; i < NODES; i++) {
        add_each(&self, TS_USES(TS_WRITE_EACH(self.x)), count_each, &items, NULL);
    }
    scene_compile(&self);
    EXPECT_EQ(self.graph->plan.row_count, 3);
    EXPECT_OK(ts_graph_run(self.graph, NULL));
    EXPECT_EQ(counter_get(&items), NODES * ITEMS);
    scene_end(&self);
}

/* ---- Running ---- */

/* Notes its letter in lower case for the first item, and in upper case for the last. */
static void note_ends(void *const objects[], size_t begin, size_t end, void *letter)
{
    (void)objects;
    if (begin == 0) {
        note_task(letter);
    }
    if (end == MANY) {
        note((char)(*(const char *)letter - 'a' + 'A'));
    }
}

static void add_noting(const scene *self, const ts_use *uses, size_t count, char letter)
{
    add_each(self, uses, count, note_ends, LETTER(letter), NULL);
}

TEST_IN(ORDERED, the_first_tile_has_been_through_the_row_before_the_last_starts)
{
    scene self;
    scene_begin(&self, MANY);
    add_noting(&self, TS_USES(TS_WRITE_EACH(self.x)), 'a');
    add_noting(&self, TS_USES(TS_WRITE_EACH(self.y)), 'b');
    add_noting(&self, TS_USES(TS_READ_EACH(self.x), TS_READ_EACH(self.y)), 'c');
    add_note(self.graph, TS_USES(TS_READ(self.x), TS_WRITE(self.z)), "s");
    add_noting(&self, TS_USES(TS_WRITE_EACH(self.y)), 'd');
    add_noting(&self, TS_USES(TS_READ_EACH(self.y), TS_READ(self.z)), 'e');
    expect_run_notes(self.graph, "abcABCsdeDE");
    scene_end(&self);
}

static bool never(void *run_arg, void *arg)
{
    (void)run_arg, (void)arg;
    return false;
}

TEST_IN(ORDERED, a_disabled_node_takes_no_turn_and_does_not_split_its_row)
{
    scene self;
    scene_begin(&self, MANY);
    add_noting(&self, TS_USES(TS_WRITE_EACH(self.x)), 'a');
    ts_graph_add_each(self.graph, self.items, TS_USES(TS_WRITE_EACH(self.x), TS_WRITE_EACH(self.y)), forbidden_each,
                      NULL, &(ts_graph_node_options){.enabled = never});
    add_noting(&self, TS_USES(TS_WRITE_EACH(self.x)), 'c');
    holder outsider;
    holder_start(&outsider, TS_WRITE(self.y));
    expect_run_notes(self.graph, "acAC");
    holder_finish(&outsider);
    scene_end(&self);
}

static void trigger_each(void *const objects[], size_t begin, size_t end, void *signal)
{
    (void)objects, (void)end;
    if (begin == 0) {
        trigger_task(signal);
    }
}

TEST(a_node_does_not_wait_for_the_object_of_another_in_its_row)
{
    scene self;
    counter items = {0};
    ts_signal *first_ran = ts_signal_create(NULL);
    scene_begin(&self, 100);
    add_each(&self, TS_USES(TS_WRITE_EACH(self.x)), trigger_each, first_ran, "a");
    add_each(&self, TS_USES(TS_READ_EACH(self.x), TS_WRITE_EACH(self.y)), count_each, &items, "b");
    add_each(&self, TS_USES(TS_WRITE_EACH(self.y)), count_each, &items, "c");
    scene_compile(&self);
    holder outsider;
    holder_start(&outsider, TS_WRITE(self.y));
    ts_task *run = ts_graph_run_async(self.graph, NULL);
    wait_task(first_ran);
    EXPECT_EQ(counter_get(&items), 0);
    holder_finish(&outsider);
    EXPECT_OK(ts_join(run));
    EXPECT_EQ(counter_get(&items), 200);
    ts_signal_release(first_ran);
    scene_end(&self);
}

TEST(a_node_does_not_wait_for_the_predecessor_of_another_in_its_row)
{
    scene self;
    counter items = {0};
    ts_signal *first_ran = ts_signal_create(NULL);
    scene_begin(&self, 100);
    ts_graph_add(self.graph, TS_USES(TS_WRITE(self.z)), wait_body, first_ran, NULL);
    add_each(&self, TS_USES(TS_WRITE_EACH(self.x)), trigger_each, first_ran, "a");
    add_each(&self, TS_USES(TS_READ_EACH(self.x), TS_READ(self.z)), count_each, &items, "b");
    scene_compile(&self);
    EXPECT_OK(ts_graph_run(self.graph, NULL));
    EXPECT_EQ(counter_get(&items), 100);
    ts_signal_release(first_ran);
    scene_end(&self);
}

static void wait_each(void *const objects[], size_t begin, size_t end, void *signal)
{
    (void)begin, (void)end;
    wait_body(objects, signal);
}

/* The waits stand for long work: if the second node were fused with the first, it would hold the serial one up. */
TEST_IN(PARALLEL, a_serial_node_is_not_held_up_by_nodes_that_it_does_not_follow)
{
    scene self;
    counter items = {0};
    ts_signal *serial_ran = ts_signal_create(NULL);
    scene_begin(&self, 100);
    add_each(&self, TS_USES(TS_WRITE_EACH(self.y)), wait_each, serial_ran, "beside");
    add_each(&self, TS_USES(TS_WRITE_EACH(self.x)), count_each, &items, "before");
    add_each(&self, TS_USES(TS_READ_EACH(self.x)), wait_each, serial_ran, "after");
    ts_graph_add(self.graph, TS_USES(TS_READ(self.x)), trigger_body, serial_ran, NULL);
    scene_compile(&self);
    EXPECT_OK(ts_graph_run(self.graph, NULL));
    EXPECT_EQ(counter_get(&items), 100);
    ts_signal_release(serial_ran);
    scene_end(&self);
}

/* Without the hint, an urgent turn on the object would not have the scheduler look for the suspended call. */
TEST_IN(ONE_WORKER, a_suspended_call_can_inherit_priority_through_the_object_of_a_node_fused_with_it)
{
    static const ts_graph_node_options low = {.priority = TS_PRIORITY_LOW};
    scene self;
    counter items = {0};
    ts_signal *go_on = ts_signal_create(NULL);
    scene_begin(&self, 1);
    ts_graph_add_each(self.graph, self.items, TS_USES(TS_WRITE_EACH(self.x)), wait_each, go_on, &low);
    ts_graph_add_each(self.graph, self.items, TS_USES(TS_WRITE_EACH(self.y)), count_each, &items, &low);
    scene_compile(&self);
    ts_task *run = ts_graph_run_async(self.graph, NULL);
    for (const uint64_t end = ts_now() + TS_SECONDS(20); tsi_load32(&self.y->holder_hint) == 0 && ts_now() < end;) {
        tsi_os_yield();
    }
    EXPECT_EQ(tsi_load32(&self.y->holder_hint), TS_PRIORITY_LOW);
    ts_signal_trigger(go_on);
    EXPECT_OK(ts_join(run));
    ts_signal_release(go_on);
    scene_end(&self);
}

static void expect_pinned(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects, (void)begin, (void)end, (void)arg;
    const void *before = thread_id();
    EXPECT_OK(ts_join(launch_on_worker((unsigned)(ts_worker_index() + 1) % ts_worker_count(), idle_task, NULL)));
    ts_yield();
    EXPECT(thread_id() == before);
}

TEST_IN(EIGHT_WORKERS, a_pinned_node_keeps_its_thread_though_fused_with_one_that_may_migrate)
{
    ts_scheduler_config config = test_config();
    config.may_migrate = true;
    test_restart(&config);
    scene self;
    counter items = {0};
    scene_begin(&self, 200);
    add_each(&self, TS_NO_USES, count_each, &items, NULL);
    ts_graph_add_each(self.graph, self.items, TS_NO_USES, expect_pinned, NULL,
                      &(ts_graph_node_options){.pinned = true});
    scene_compile(&self);
    EXPECT_OK(ts_graph_run(self.graph, NULL));
    scene_end(&self);
}

typedef struct pair_of_items {
    counter arrived;
    int workers[2];
} pair_of_items;

static void meet_and_note_worker(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects, (void)end;
    pair_of_items *self = arg;
    self->workers[begin] = ts_worker_index();
    counter_meet(&self->arrived, 2);
}

TEST_IN(TWO_WORKERS | NOTHING_OVERDUE, a_worker_has_the_same_items_whoever_starts_the_loop)
{
    scene self;
    pair_of_items pair;
    scene_begin(&self, 2);
    ts_graph_node *node = add_each(&self, TS_NO_USES, meet_and_note_worker, &pair, NULL);
    for (unsigned run = 0; run < 6; run++) {
        ts_graph_node *before =
            ts_graph_add(self.graph, TS_NO_USES, idle_body, NULL,
                         &(ts_graph_node_options){.affinity = TS_AFFINITY_WORKER, .worker = run % 2});
        EXPECT_OK(ts_graph_node_after(node, before));
        scene_compile(&self);
        pair = (pair_of_items){0};
        EXPECT_OK(ts_graph_run(self.graph, NULL));
        EXPECT(pair.workers[0] == 0 && pair.workers[1] == 1);
        EXPECT_OK(ts_graph_node_remove(before));
    }
    scene_end(&self);
}

#if TS_SAFETY_CHECKS

static void note_largest_call(void *const objects[], size_t begin, size_t end, void *largest)
{
    (void)objects;
    *(size_t *)largest = end - begin > *(size_t *)largest ? end - begin : *(size_t *)largest;
}

TEST_IN(SINGLE_THREADED, shuffle_varies_the_tiles)
{
    ts_scheduler_config config = test_config();
    config.shuffle_seed = 1;
    test_restart(&config);
    scene self;
    size_t largest = 0, least_of_those = SIZE_MAX, most_of_those = 0;
    scene_begin(&self, 2000);
    add_each(&self, TS_NO_USES, note_largest_call, &largest, NULL);
    scene_compile(&self);
    for (int run = 0; run < 50; run++, largest = 0) {
        EXPECT_OK(ts_graph_run(self.graph, NULL));
        least_of_those = largest < least_of_those ? largest : least_of_those;
        most_of_those = largest > most_of_those ? largest : most_of_those;
    }
    EXPECT(least_of_those == 1 && most_of_those > 100);
    scene_end(&self);
}

#endif
