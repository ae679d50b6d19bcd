/* What learning makes of each kind of memory. The folder `learned` compiles its text. */
#include "audited.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static char text[1 << 16];

#define BODY(name, ...) \
    static void name(void *const objects[], void *arg) \
    { \
        (void)objects, (void)arg; \
        __VA_ARGS__; \
    }

/* The nodes are "a", "b" and so on. The list ends with NULL. */
static ts_graph *learning_graph(const ts_body_fn bodies[], void *arg)
{
    ts_graph *graph = ts_graph_create(NULL);
    for (char name[] = "a"; *bodies; name[0]++) {
        ts_graph_add(graph, TS_NO_USES, *bodies++, arg, &(ts_graph_node_options){.name = name});
    }
    ASSERT_OK(ts_graph_compile(graph, &(ts_compile_options){.learn_uses = true}));
    return graph;
}

static void play_and_write(ts_graph *graph, int runs)
{
    for (int i = 0; i < runs; i++) {
        ASSERT_OK(ts_graph_run(graph, NULL));
    }
    FILE *file = scratch_file();
    ck_assert_ptr_nonnull(file);
    ASSERT_OK(ts_audit_write_learned(graph, file));
    ck_assert_int_eq(fseek(file, 0, SEEK_SET), 0);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    (void)fclose(file);
}

static void learn(const ts_body_fn bodies[], void *arg)
{
    ts_graph *graph = learning_graph(bodies, arg);
    play_and_write(graph, 12);
    ts_graph_destroy(graph);
}

#define LEARN(arg, ...) learn((const ts_body_fn[]){__VA_ARGS__, NULL}, arg)
#define SAYS(phrase) (strstr(text, phrase) != NULL)
#define WRITES(node) SAYS("USES_" node " TS_USES( \\\n    TS_WRITE(")
#define READS(node) SAYS("USES_" node " TS_USES( \\\n    TS_READ(")

static size_t count_objects(void)
{
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, "ts_guarded_create")) != NULL; at++) {
        count++;
    }
    return count;
}

/* ---- Ranges ---- */

typedef struct crowd {
    struct {
        volatile int x, y;
    } of[10];
} crowd;

#define SET_ALL(member) \
    for (int i = 0; i < 10; i++) { \
        ((crowd *)arg)->of[i].member = 1; \
    }

BODY(write_x, SET_ALL(x))
BODY(write_y, SET_ALL(y))
BODY(read_x, (void)((crowd *)arg)->of[3].x)

static void expect_x_and_y_apart(const char *range)
{
    EXPECT_EQ(count_objects(), 2);
    EXPECT(WRITES("a") && WRITES("b") && WRITES("c") && READS("d"));
    EXPECT(SAYS(range) && SAYS(", bytes 24 to 27 */"));
}

static crowd people;

TEST(a_global_a_block_and_a_local_are_split_by_member)
{
    LEARN(&people, write_x, write_y, write_y, read_x);
    EXPECT(!REPORTS_HAVE_LINES || SAYS("the global people"));
    if (REPORTS_HAVE_LINES) {
        expect_x_and_y_apart(", bytes 4 to 7 and the same every 8, 10 times in all");
    }

    crowd *block = calloc(100, sizeof *block);
    LEARN(block, write_x, write_y, write_y, read_x);
    expect_x_and_y_apart(", bytes 4 to 7 and the same every 8, 10 times in all");
    EXPECT(!REPORTS_HAVE_LINES || SAYS("what is allocated at learn.c:"));
    free(block);

    crowd local = {0};
    LEARN(&local, write_x, write_y, write_y, read_x);
    expect_x_and_y_apart("the stack from the nodes' argument on, bytes 4 to 7");
}

/* ---- The heap ---- */

typedef struct vector {
    volatile int *items;
    size_t count;
} vector;

static void grow(void *const objects[], void *arg)
{
    (void)objects;
    vector *self = arg;
    int *items = realloc((void *)self->items, (self->count + 100) * sizeof *items);
    if (items) {
        self->items = items;
        memset(items + self->count, 0, 100 * sizeof *items);
        self->count += 100;
    }
}

BODY(read_last, (void)((vector *)arg)->items[((vector *)arg)->count - 1])

TEST(a_vector_that_moves_is_one_object)
{
    vector numbers = {0};
    LEARN(&numbers, grow, read_last);
    EXPECT_EQ(count_objects(), 1);
    EXPECT(WRITES("a") && READS("b"));
    free((void *)numbers.items);
}

BODY(lend, int *block = malloc(sizeof *block); *block = 1; atomic_store((_Atomic(int *) *)arg, block))
BODY(peek, (void)*(volatile int *)atomic_load((_Atomic(int *) *)arg))
BODY(dispose, free(atomic_load((_Atomic(int *) *)arg)))

TEST(freeing_counts_as_writing)
{
    _Atomic(int *) slot = NULL;
    LEARN((void *)&slot, lend, peek, dispose);
    EXPECT_EQ(count_objects(), 1);
    EXPECT(WRITES("a") && READS("b") && WRITES("c"));
}

#ifdef __GLIBC__
TEST_IN(SINGLE_THREADED, memory_does_not_grow_with_the_runs)
{
    _Atomic(int *) slot = NULL;
    ts_graph *graph = learning_graph((const ts_body_fn[]){lend, peek, dispose, NULL}, (void *)&slot);
    play_and_write(graph, 1500); /* which fills the quarantine */
    const size_t before = mallinfo2().uordblks;
    play_and_write(graph, 4000);
    EXPECT(mallinfo2().uordblks < before + (size_t)4000 * 16);
    ts_graph_destroy(graph);
}
#endif

/* ---- What needs no object ---- */

static _Thread_local volatile int per_thread;

static void set_slots(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        ((volatile int *)arg)[i] = 1;
    }
}

static void use_temporaries(void *const objects[], void *arg)
{
    (void)objects;
    int local[8];
    int *block = malloc(sizeof local);
    EXPECT_OK(ts_parallel_for(8, set_slots, local, NULL));
    EXPECT_OK(ts_parallel_for(8, set_slots, block, NULL));
    EXPECT_OK(ts_parallel_for(8, set_slots, ts_scratch(sizeof local), NULL));
    free(block);
    per_thread = *(volatile int *)arg;
}

TEST(constants_temporaries_and_thread_locals_get_no_object)
{
    int constant = 1;
    LEARN(&constant, use_temporaries, use_temporaries);
    EXPECT_EQ(count_objects(), 0);
    EXPECT(SAYS("#define USES_a TS_NO_USES\n") && SAYS("\"b\" writes thread-locals"));
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

BODY(add_atomically, atomic_fetch_add((atomic_int *)arg, 1))
BODY(add_locked, pthread_mutex_lock(&mutex); ++*(int *)arg; pthread_mutex_unlock(&mutex))
BODY(roll, (void)rand())

TEST(atomics_locks_and_rand_are_told_apart)
{
    atomic_int total = 0;
    LEARN(&total, add_atomically, add_atomically);
    EXPECT(count_objects() == 0 && SAYS("only atomics touch the stack"));

    int sum = 0;
    LEARN(&sum, add_locked, add_locked);
    EXPECT(count_objects() == 1 && SAYS("Always under a lock"));

    LEARN(NULL, roll, roll);
    EXPECT(count_objects() == 1 && WRITES("a") && WRITES("b") && !SAYS("Always under a lock"));
    EXPECT(!REPORTS_HAVE_LINES || SAYS("learned_state_of_rand"));
}

BODY(print, (void)fprintf(arg, "%d", 1))

TEST_IN(SINGLE_THREADED, stdio_gets_a_warning)
{
    FILE *file = scratch_file();
    LEARN(file, roll, print);
    EXPECT(SAYS("\"b\" uses stdio") && !SAYS("\"a\" uses stdio"));
    (void)fclose(file);
}

/* ---- Whose access it is ---- */

static void set_in_task(void *arg) { *(int *)arg = 1; }

BODY(set_by_loop, EXPECT_OK(ts_parallel_for(1, set_slots, arg, NULL)))
BODY(set_by_task, EXPECT_OK(ts_join(ts_launch(set_in_task, arg, NULL))))
BODY(set, *(int *)arg = 1)
BODY(set_by_run, ts_graph *inner = graph_of_one(TS_NO_USES, set, arg); EXPECT_OK(ts_graph_run(inner, NULL));
     ts_graph_destroy(inner))
BODY(set_exempt, ts_audit_exempt_begin(); *(volatile int *)arg = 1; ts_audit_exempt_end())

TEST(loops_tasks_and_nested_runs_count_for_their_node)
{
    int value = 0;
    LEARN(&value, set_by_loop, set_by_task, set_by_run, set_exempt);
    EXPECT(WRITES("a") && WRITES("b") && WRITES("c") && SAYS("USES_d TS_NO_USES"));
}

/* ---- The graph ---- */

BODY(append_1, *(unsigned *)arg = *(unsigned *)arg % 100 * 10 + 1)
BODY(append_2, *(unsigned *)arg = *(unsigned *)arg % 100 * 10 + 2)

TEST(runs_queue_in_order_and_the_text_repeats)
{
    unsigned digits = 0;
    ts_graph *graph = learning_graph((const ts_body_fn[]){append_1, append_2, append_2, NULL}, &digits);
    ASSERT_OK(ts_graph_compile(graph, &(ts_compile_options){.learn_uses = true, .runs_in_flight = 2}));
    ts_task *first = ts_graph_run_async(graph, NULL);
    ASSERT_OK(ts_graph_run(graph, NULL));
    ASSERT_OK(ts_join(first));
    EXPECT_EQ(digits, 122);

    play_and_write(graph, 0);
    EXPECT(SAYS("from 2 runs: 1.0x on") && SAYS("1.0x by the critical path"));
    char *earlier = strdup(text);
    play_and_write(graph, 0);
    EXPECT(earlier && strcmp(earlier, text) == 0);
    free(earlier);

    EXPECT_STATUS(ts_audit_write_learned(graph, NULL), TS_INVALID);
    FILE *read_only = fopen(test_program(), "r");
    ck_assert_ptr_nonnull(read_only);
    EXPECT_STATUS(ts_audit_write_learned(graph, read_only), TS_SYSTEM_ERROR);
    (void)fclose(read_only);
    ASSERT_OK(ts_graph_compile(graph, NULL));
    EXPECT_STATUS(ts_audit_write_learned(graph, stderr), TS_INVALID);
    ts_graph_destroy(graph);
}

BODY(work, for (const uint64_t end = ts_now() + 500000; ts_now() < end;){})

TEST_IN(SINGLE_THREADED, independent_nodes_promise_a_speed_up)
{
    LEARN(NULL, work, work, work, work, work, work, work, work);
    EXPECT(SAYS("x by the critical path") && !SAYS(" 1.0x by the critical path"));
}

TEST_IN(SINGLE_THREADED, a_node_that_never_ran_runs_alone)
{
    ts_graph *graph = learning_graph((const ts_body_fn[]){roll, roll, NULL}, NULL);
    play_and_write(graph, 0);
    EXPECT(SAYS("\"a\" never ran") && WRITES("a") && WRITES("b"));
    ts_graph_destroy(graph);
}

enum { BITS = 16 };

typedef struct grid {
    unsigned turn;
    volatile char cells[1 << BITS];
} grid;

static void write_by_bit(void *const objects[], void *arg)
{
    (void)objects;
    grid *self = arg;
    const unsigned bit = self->turn++;
    for (size_t i = 0; i < sizeof self->cells; i++) {
        if (i >> bit & 1) {
            self->cells[i] = 1;
        }
    }
}

TEST_IN(SINGLE_THREADED, too_many_patterns_are_joined)
{
    ts_body_fn bodies[BITS + 1] = {0};
    for (size_t i = 0; i < BITS; i++) {
        bodies[i] = write_by_bit;
    }
    grid *cells = calloc(1, sizeof *cells);
    ts_graph *graph = learning_graph(bodies, cells);
    play_and_write(graph, 1);
    EXPECT(count_objects() == 1 && WRITES("a") && WRITES("p") && SAYS("too many ways"));
    ts_graph_destroy(graph);
    free(cells);
}

BODY(take_by_guard, EXPECT(ts_guard_write(arg)); ts_guard_end())
BODY(take_by_access, EXPECT_OK(ts_access(TS_USES(TS_READ(arg)), idle_body, NULL, NULL)))

TEST(a_node_that_takes_an_undeclared_object_is_warned)
{
    ts_guarded *object = int_create(NULL, 0);
    LEARN(object, take_by_guard, take_by_access, idle_body);
    EXPECT(SAYS("\"a\" takes an object") && SAYS("\"b\" takes an object") && !SAYS("\"c\" takes an object"));

    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_USES(TS_WRITE(object)), take_by_guard, object, NULL);
    ts_graph_add(graph, TS_USES(TS_READ(object)), take_by_access, object, NULL);
    ASSERT_OK(ts_graph_compile(graph, &(ts_compile_options){.learn_uses = true}));
    play_and_write(graph, 1);
    EXPECT(!SAYS("takes an object"));
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

static void never_called(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)begin, (void)end;
    forbidden_body(objects, arg);
}

TEST(nodes_without_items_run_alone_and_no_macro_takes_another_nodes_name)
{
    static const char *const names[] = {"move", "move", "move_2"};
    ts_guarded *items = ts_guarded_create(sizeof(size_t), NULL);
    ts_graph *graph = ts_graph_create(NULL);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ts_graph_add_each(graph, items, TS_NO_USES, never_called, NULL, &(ts_graph_node_options){.name = names[i]});
    }
    ASSERT_OK(ts_graph_compile(graph, &(ts_compile_options){.learn_uses = true}));
    play_and_write(graph, 1);
    EXPECT(
        SAYS("\"move_2\" never ran, so nothing is known of it, and it runs alone. */\n#define USES_move_2 TS_USES("));
    EXPECT(SAYS("#define USES_move_2_ TS_USES("));
    ts_graph_destroy(graph);
    ts_guarded_destroy(items);
}
