/* Each report's fix is one that works. A case is one program: as it stands it must give that fix, and with `fixed`,
 * which follows the fix, it must pass every check and give the right value. */
#include "audited.h"

#include <stdlib.h>
#include <ts/deferred.h>
#include <ts/patterns.h>
#include <ts/versioned.h>

static bool fixed;
static ts_guarded *score, *other;
static int *kept; /* the value of `score`, which starts as 7 */
static volatile int seen;

static void play(void (*program)(void), bool with_fix)
{
    fixed = with_fix;
    seen = 0;
    score = ts_guarded_create(sizeof(int), &(ts_guarded_options){.name = "score", .initial = &(int){7}, .rank = 2});
    other = int_create("other", 0);
    kept = escaped(score);
    program();
    EXPECT_EQ(seen, 7);
    ts_guarded_destroy(score);
    ts_guarded_destroy(other);
}

#define CASE(name, ...) \
    static void name(void); \
    DEATH_TEST_IN(ONE_WORKER, name##_is_told_its_fix, __VA_ARGS__) { play(name, false); } \
    TEST(name##_is_cured_by_its_fix) { play(name, true); } \
    static void name(void)

#define BODY(name) static void name(__attribute__((unused)) void *const objects[], __attribute__((unused)) void *arg)
#define TASK(name) static void name(__attribute__((unused)) void *arg)
#define RANGE(name) \
    static void name(__attribute__((unused)) size_t begin, __attribute__((unused)) size_t end, \
                     __attribute__((unused)) unsigned slot, __attribute__((unused)) void *arg)

/* The first use, and with the fix the second too. */
#define USES(first, second) ((const ts_use[]){first, second}), (size_t)(1 + fixed)
#define READ_UNLESS_FIXED(object) TS_USES(fixed ? TS_WRITE(object) : TS_READ(object))

TASK(read_task) { seen = *kept; }
TASK(write_task) { seen = *kept = 7; }
BODY(read_body) { read_task(NULL); }
BODY(write_body) { write_task(NULL); }
RANGE(read_range) { read_task(NULL); }
RANGE(write_range) { write_task(NULL); }

static void run_node(const char *name, const ts_use *uses, size_t count, ts_body_fn fn)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, uses, count, fn, NULL, &(ts_graph_node_options){.name = name});
    EXPECT(ts_graph_compile(graph, NULL) == TS_OK && ts_graph_run(graph, NULL) == TS_OK);
    ts_graph_destroy(graph);
}

static void run_access(const char *name, const ts_use *uses, size_t count, ts_body_fn fn)
{
    EXPECT_OK(ts_access(uses, count, fn, NULL, &(ts_access_options){.name = name}));
}

/* ---- Bodies that have uses ---- */

CASE(a_node_without_uses, "fix: add TS_READ of the object to the uses of node \"hud\"")
{
    run_node("hud", &TS_READ(score), fixed, read_body);
}

CASE(an_access, "fix: add TS_WRITE of the object to the uses of access \"hud\"")
{
    run_access("hud", USES(TS_READ(other), TS_WRITE(score)), write_body);
}

/* Without a call between the two, Clang would check only the write. */
BODY(update_body)
{
    read_task(NULL);
    *kept = seen + ts_cancelled();
}

CASE(an_update, "undeclared read", "if it goes on to change the object: the same, with TS_WRITE")
{
    run_node("hud", &TS_WRITE(score), fixed, update_body);
}

CASE(an_async_access_without_uses, "fix: add TS_READ of the object to the uses of task \"hud\"")
{
    EXPECT_OK(ts_join(ts_access_async(&TS_READ(score), fixed, read_body, NULL, &(ts_task_options){.name = "hud"})));
}

BODY(loop_body) { EXPECT_OK(ts_parallel_for(1, read_range, NULL, NULL)); }

CASE(a_chunk, "a chunk of loop", "fix: add TS_READ of the object to the uses of node \"hud\"")
{
    run_node("hud", USES(TS_READ(other), TS_READ(score)), loop_body);
}

static void read_fold(size_t begin, size_t end, void *partial, void *arg)
{
    (void)begin, (void)end, (void)partial;
    read_task(arg);
}

static void add_int(void *into, const void *from, void *arg)
{
    (void)arg;
    *(int *)into += *(const int *)from;
}

BODY(reduce_body) { EXPECT_OK(ts_parallel_reduce(1, read_fold, add_int, &(int){0}, sizeof(int), NULL, NULL)); }

CASE(a_block_of_a_pattern, "fix: add TS_READ of the object to the uses of node \"hud\"")
{
    run_node("hud", &TS_READ(score), fixed, reduce_body);
}

BODY(call_body) { EXPECT_OK(ts_blocking_call(read_task, NULL)); }

CASE(a_blocking_call, "fix: add TS_READ of the object to the uses of node \"hud\"")
{
    run_node("hud", &TS_READ(score), fixed, call_body);
}

BODY(borrow_other) { run_access("inner", TS_USES(TS_READ(other)), read_body); }

CASE(an_access_that_only_borrows, "fix: add TS_READ of the object to the uses of node \"hud\"")
{
    run_node("hud", USES(TS_READ(other), TS_READ(score)), borrow_other);
}

static ts_guarded *ranked[2];

BODY(take_higher) { run_access("inner", USES(TS_READ(ranked[1]), TS_READ(score)), read_body); }

CASE(a_nested_access, "to the uses of access \"inner\"", "must rank above what its caller holds")
{
    ranked[0] = int_create("low", 1);
    ranked[1] = int_create("high", 3);
    run_node("hud", TS_USES(TS_READ(ranked[0])), take_higher);
    ts_guarded_destroy(ranked[0]);
    ts_guarded_destroy(ranked[1]);
}

BODY(run_reader) { run_node("inner", USES(TS_READ(other), TS_READ(score)), read_body); }

CASE(a_nested_node, "to the uses of node \"inner\"", "and to those of the body that runs its graph")
{
    run_node("outer", USES(TS_READ(other), TS_READ(score)), run_reader);
}

CASE(a_nested_node_whose_starter_holds_the_object, "fix: add TS_READ of the object to the uses of node \"inner\"")
{
    run_node("outer", TS_USES(TS_READ(other), TS_READ(score)), run_reader);
}

/* ---- Bodies that have none ---- */

TASK(take_and_read)
{
    if (fixed) {
        run_access(NULL, TS_USES(TS_READ(score)), read_body);
    } else {
        read_task(NULL);
    }
}

CASE(a_task, "fix: take the object here, with ts_access and TS_READ")
{
    EXPECT_OK(ts_join(ts_launch(take_and_read, NULL, NULL)));
}

CASE(a_member_of_a_group, "fix: take the object here, with ts_access and TS_READ", "A launched task holds nothing")
{
    ts_group *group = ts_group_create(NULL);
    EXPECT(ts_group_launch(group, take_and_read, NULL, NULL) == TS_OK && ts_group_wait(group) == TS_OK);
    ts_group_destroy(group);
}

BODY(fork_and_join)
{
    EXPECT_OK(fixed ? ts_parallel_invoke(&(ts_branch){write_task, NULL}, 1, NULL)
                    : ts_join(ts_launch(write_task, NULL, NULL)));
}

CASE(a_task_that_a_holder_joins, "if that holds the object and waits for the task, have it call ts_parallel_invoke")
{
    run_node("hud", TS_USES(TS_WRITE(score)), fork_and_join);
}

CASE(an_async_loop, "fix: an async loop holds nothing", "Set `borrow`", "call ts_parallel_for", "ts_access_async")
{
    EXPECT_OK(ts_join(fixed ? ts_access_async(TS_USES(TS_READ(score)), loop_body, NULL, NULL)
                            : ts_parallel_for_async(1, read_range, NULL, NULL)));
}

CASE(an_outside_thread, "fix: take the object here, with ts_access and TS_READ or with ts_guard_read")
{
    take_and_read(NULL);
}

CASE(a_loop_of_an_outside_thread, "fix: take the object around the loop", "ts_guard_write")
{
    EXPECT(!fixed || ts_guard_write(score));
    EXPECT_OK(ts_parallel_for(1, write_range, NULL, NULL));
    ts_guard_end();
}

BODY(hand_to_a_thread)
{
    if (fixed) {
        EXPECT_OK(ts_blocking_call(write_task, NULL));
    } else {
        outside_thread thread;
        thread_start(&thread, write_task, NULL);
        thread_join(&thread);
    }
}

CASE(a_thread_that_a_holder_joins, "waits for this thread, have it call ts_parallel_for or ts_blocking_call")
{
    run_node("hud", TS_USES(TS_WRITE(score)), hand_to_a_thread);
}

TASK(read_under_guard)
{
    EXPECT_OK(ts_guard_begin_at("guard.c:1", USES(TS_READ(other), TS_READ(score)), NULL));
    read_task(NULL);
    ts_guard_end();
}

CASE(a_guard, "the open guard (guard.c:1), by adding TS_READ of it to one ts_guard_begin") { read_under_guard(NULL); }

CASE(a_guard_in_a_task, "the open guard (guard.c:1)") { EXPECT_OK(ts_join(ts_launch(read_under_guard, NULL, NULL))); }

RANGE(guard_range) { read_under_guard(NULL); }

CASE(a_guard_in_a_chunk, "the open guard (guard.c:1)") { EXPECT_OK(ts_parallel_for(1, guard_range, NULL, NULL)); }

BODY(destroy_a_reader) { ts_guarded_destroy(ts_guarded_create(1, &(ts_guarded_options){.destroy = read_task})); }

CASE(a_destructor, "call ts_guarded_destroy from a body that declares TS_READ of this object")
{
    run_access(NULL, &TS_READ(score), fixed, destroy_a_reader);
}

/* ---- Read grants, and loans ---- */

BODY(write_in_a_reader) { run_access("inner", TS_USES(TS_READ(score)), write_body); }

CASE(a_reader_in_a_reader, "write under a read grant", "fix: have node \"hud\"", "TS_WRITE in place of TS_READ\n")
{
    run_node("hud", READ_UNLESS_FIXED(score), write_in_a_reader);
}

CASE(a_chunk_under_a_read_guard, "fix: have the guard (guard.c:1) take the object with TS_WRITE")
{
    EXPECT_OK(ts_guard_begin_at("guard.c:1", READ_UNLESS_FIXED(score), NULL));
    EXPECT_OK(ts_parallel_for(1, write_range, NULL, NULL));
    ts_guard_end();
}

BODY(run_writer) { run_node("inner", READ_UNLESS_FIXED(score), write_body); }

CASE(a_nested_reader_of_a_reader, "fix: have node \"inner\"", "and likewise the body that runs its graph")
{
    run_node("outer", READ_UNLESS_FIXED(score), run_writer);
}

CASE(a_nested_reader_of_a_writer, "fix: have node \"inner\"", "in place of TS_READ\n")
{
    run_node("outer", TS_USES(TS_WRITE(score)), run_writer);
}

BODY(lend_and_read)
{
    ts_signal *go = ts_signal_create(NULL);
    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(score)), wait_body, go);
    ts_task *run = ts_graph_run_async_at("run.c:1", graph, NULL);
    if (fixed) {
        ts_signal_trigger(go);
        EXPECT_OK(ts_join(run));
    }
    read_task(NULL);
    ts_graph_destroy(graph);
    ts_signal_release(go);
}

CASE(a_lender, "fix: await run ", "(run.c:1) first\n") { run_access(NULL, TS_USES(TS_WRITE(score)), lend_and_read); }

CASE(a_lender_under_a_guard, "first, and hold the object by ts_access")
{
    if (fixed) {
        run_access(NULL, TS_USES(TS_WRITE(score)), lend_and_read);
    } else if (ts_guard_write(score)) {
        lend_and_read(NULL, NULL);
    }
}

/* ---- Objects that ts owns ---- */

static void read_command(void *value, void *payload)
{
    (void)value;
    seen = fixed ? *(const int *)payload : *kept;
}

static void write_command(void *value, void *payload)
{
    (void)value;
    write_task(payload);
}

static void commit(ts_guarded *target, void (*command)(void *value, void *payload))
{
    const int copy = int_read(score);
    ts_deferred *deferred = ts_deferred_create(target, NULL);
    ts_recorder *recorder = ts_deferred_create_recorder(deferred, NULL);
    EXPECT_OK(ts_stage(recorder, command, &copy, sizeof copy, NULL));
    EXPECT_OK(ts_join(ts_deferred_commit_async(deferred, NULL)));
    ts_recorder_destroy(recorder);
    ts_deferred_destroy(deferred);
}

CASE(a_command_that_reads, "fix: a command", "into the command's payload") { commit(other, read_command); }

CASE(a_command_that_writes, "fix: a command", "or stage it for that object")
{
    commit(fixed ? score : other, write_command);
}

static ts_versioned *poses;
static const int *old_front;

static void publish(void (*command)(void *value, void *payload))
{
    ts_recorder *recorder = ts_versioned_create_recorder(poses, NULL);
    EXPECT_OK(ts_stage(recorder, command, &(int){7}, sizeof(int), NULL));
    EXPECT_OK(ts_versioned_publish(poses, NULL));
    ts_recorder_destroy(recorder);
}

static void set_command(void *value, void *payload) { *(int *)value = *(const int *)payload; }

static void create_poses(void)
{
    poses = ts_versioned_create(sizeof(int), &(ts_versioned_options){.name = "poses"});
    old_front = ts_guard_read(ts_versioned_front(poses));
    ts_guard_end();
}

CASE(a_command_of_a_versioned, "fix: a command", "into the command's payload")
{
    create_poses();
    publish(read_command);
    ts_versioned_destroy(poses);
}

BODY(write_front) { *(int *)objects[0] = 7; }
BODY(read_front) { seen = *(fixed ? (const int *)objects[0] : old_front); }

CASE(a_write_of_a_front, "write under a read grant", "fix: only commands may write a Versioned. Stage the change")
{
    create_poses();
    if (fixed) {
        publish(set_command);
    }
    run_node("hud", TS_USES(TS_READ(ts_versioned_front(poses))), fixed ? read_front : write_front);
    ts_versioned_destroy(poses);
}

CASE(a_pointer_from_before_a_publish, "fix: a publish swaps the replicas", "previous version, gives\n")
{
    create_poses();
    publish(set_command);
    run_node("hud", TS_USES(TS_READ(ts_versioned_front(poses))), read_front);
    ts_versioned_destroy(poses);
}

CASE(a_replica_without_a_grant, "fix: a publish swaps the replicas", "to the uses of node \"hud\"")
{
    create_poses();
    publish(set_command);
    run_node("hud", &TS_READ(ts_versioned_front(poses)), fixed, read_front);
    ts_versioned_destroy(poses);
}

BODY(produce)
{
    kept = fixed ? objects[0] : ts_result(sizeof(int));
    *kept = 7;
}

/* Returns what holds the node's output: its result, or with the fix an object of the program's. */
static ts_guarded *add_producer(ts_graph *graph)
{
    const ts_graph_node_options options = {.name = "aim", .result_size = fixed ? 0 : sizeof(int)};
    ts_graph_node *node = ts_graph_add(graph, &TS_WRITE(other), fixed, produce, NULL, &options);
    return fixed ? other : ts_graph_node_result(node, sizeof(int));
}

CASE(a_write_of_a_result, "fix: only node \"aim\"", "write an object of your own instead, and declare TS_WRITE")
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_guarded *output = add_producer(graph);
    ts_graph_add(graph, READ_UNLESS_FIXED(output), write_body, NULL, NULL);
    EXPECT(ts_graph_compile(graph, NULL) == TS_OK && ts_graph_run(graph, NULL) == TS_OK);
    ts_graph_destroy(graph);
}

CASE(a_result_of_another_graph, "no node of another graph may use it", "and declare TS_READ of that")
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_guarded *output = add_producer(graph);
    EXPECT(ts_graph_compile(graph, NULL) == TS_OK && ts_graph_run(graph, NULL) == TS_OK);
    run_node("hud", &TS_READ(output), fixed, read_body);
    ts_graph_destroy(graph);
}

CASE(a_block_that_has_gone_back_to_its_pool, "if the object has freed this block: call ts_guarded_unregister_block")
{
    static int pooled = 7;
    EXPECT_OK(ts_guarded_register_block(other, &pooled, sizeof pooled));
    if (fixed) {
        ts_guarded_unregister_block(other, &pooled);
    }
    kept = &pooled;
    read_task(NULL);
}

/* ---- Overlapping chunks. Seven items each add 1 to `score`, which is first set to 0 ---- */

enum { ITEMS = 7 };

static const ts_parallel_options singly = {.balance = TS_BALANCE_SINGLE};

#define OVERLAP(name, ...) \
    static void name##_loop(void); \
    CASE(name, "overlapping chunks", __VA_ARGS__) \
    { \
        *(int *)ts_guard_write(score) = 0; \
        name##_loop(); \
        seen = *kept; \
        ts_guard_end(); \
    } \
    static void name##_loop(void)

static void count_fold(size_t begin, size_t end, void *partial, void *arg)
{
    (void)arg;
    *(fixed ? (int *)partial : kept) += (int)(end - begin);
}

static void reduce_count(void)
{
    EXPECT_OK(ts_parallel_reduce(ITEMS, count_fold, add_int, kept, sizeof *kept, NULL, NULL));
}

RANGE(add_range) { *kept += 1; }

OVERLAP(a_shared_total, "use ts_parallel_reduce")
{
    if (fixed) {
        reduce_count();
    } else {
        EXPECT_OK(ts_parallel_for(ITEMS, add_range, NULL, &singly));
    }
}

RANGE(add_under_lock)
{
    EXPECT(user_lock_acquire(arg));
    if (fixed) {
        ts_audit_exempt_begin();
    }
    *kept += 1;
    if (fixed) {
        ts_audit_exempt_end();
    }
    user_lock_release(arg);
}

OVERLAP(a_total_under_an_unaudited_lock, "if something that audit cannot see orders them: put ts_audit_exempt_begin")
{
    user_lock lock = {0};
    EXPECT_OK(ts_parallel_for(ITEMS, add_under_lock, &lock, &singly));
}

OVERLAP(a_fold, "fix: let the fold write only its `partial`") { reduce_count(); }

TASK(add_three) { *(int *)arg += 3; }

OVERLAP(two_branches, "fix: give each branch memory of its own")
{
    int own = 1;
    EXPECT_OK(ts_parallel_invoke((ts_branch[]){{add_three, kept}, {add_three, fixed ? &own : kept}}, 2, NULL));
    *kept += own;
}

enum { TOTALS = 1 << 16 };

static void count_in_first(size_t begin, size_t end, void *partial, void *arg)
{
    (void)arg;
    *(int *)partial += (int)(end - begin);
}

static void merge_ints(void *into, const void *from, size_t count, void *arg)
{
    for (size_t i = 0; i < count; i++) {
        add_int(fixed ? (int *)into + i : kept, (const int *)from + i, arg);
    }
}

OVERLAP(a_merge, "fix: let the merge write only the `count` elements at `into`")
{
    int *totals = calloc(TOTALS, sizeof *totals);
    ts_accumulator *sums = ts_accumulator_create(sizeof(int), merge_ints, NULL);
    EXPECT_OK(ts_parallel_accumulate(sums, ITEMS, count_in_first, totals, TOTALS, NULL, NULL));
    *kept += totals[0];
    ts_accumulator_destroy(sums);
    free(totals);
}

/* With `arg`, the fault is in `apply`: each source has a target of its own, and yet all of them change `score`. */
static void post_ones(size_t begin, size_t end, ts_outbox *outbox, void *arg)
{
    for (size_t i = begin; i < end; i++) {
        if (fixed || arg) {
            *(int *)ts_outbox_post(outbox, fixed ? 0 : i) = 1;
        } else {
            *kept += 1;
        }
    }
}

static void apply_ones(ts_indices targets, const void *messages, void *arg)
{
    for (size_t i = 0; i < targets.count; i++) {
        add_int(kept, (const int *)messages + i, arg);
    }
}

OVERLAP(a_gather, "fix: post this change with ts_outbox_post")
{
    EXPECT_OK(ts_parallel_gather_apply(ITEMS, post_ones, ITEMS, apply_ones, sizeof(int), NULL, NULL));
}

OVERLAP(an_apply, "Post a message to each target that changes")
{
    EXPECT_OK(ts_parallel_gather_apply(ITEMS, post_ones, ITEMS, apply_ones, sizeof(int), &fixed, NULL));
}

static void count_band(ts_indices items, unsigned round, unsigned slot, void *arg)
{
    (void)round, (void)slot, (void)arg;
    *kept += (int)items.count;
}

OVERLAP(a_band, "fix: in ts_colouring_add, list this memory's entity")
{
    ts_colouring *colouring = ts_colouring_create(ITEMS, ITEMS + 1, NULL);
    for (uint32_t i = 0; i < ITEMS; i++) {
        EXPECT_OK(ts_colouring_add(colouring, i, ((uint32_t[]){i, ITEMS}), 1 + (size_t)fixed));
    }
    EXPECT_OK(ts_parallel_for_coloured(colouring, 1, count_band, NULL, NULL));
    ts_colouring_destroy(colouring);
}

/* Two chunks over a row of three, which is 7, 7, 0. */
static void over_a_row(ts_range_fn fn)
{
    ts_guarded *object = ts_guarded_create(3 * sizeof(int), &(ts_guarded_options){.initial = (int[]){7, 7, 0}});
    kept = ts_guard_write(object);
    int copy[3] = {7, 7, 0};
    EXPECT_OK(ts_parallel_for(2, fn, fixed ? copy : kept, &singly));
    seen = kept[0];
    ts_guard_end();
    ts_guarded_destroy(object);
}

RANGE(shift_down) { kept[begin] = ((const int *)arg)[end]; }

CASE(a_stencil, "fix: read the other chunks' elements from a copy") { over_a_row(shift_down); }

RANGE(fill_range)
{
    for (size_t i = begin; i < end + !fixed; i++) {
        kept[i] = 7;
    }
}

CASE(a_chunk_that_overruns, "fix: let each chunk write only the elements from `begin` up to `end`")
{
    over_a_row(fill_range);
}
