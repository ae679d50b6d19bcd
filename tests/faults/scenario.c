/* Each feature once. Any call may fail, and a body must then have run if and only if its call succeeded. */
#include "platform/atomic.h"
#include "refusals.h"

enum { ITEMS = 40, MANY = 20 };

static void count_call(void *calls) { tsi_add(calls, 1); }

static void count_body(void *const objects[], void *calls)
{
    (void)objects;
    count_call(calls);
}

static void count_index(size_t index, void *calls)
{
    (void)index;
    count_call(calls);
}

static void count_range(size_t begin, size_t end, unsigned slot, void *calls)
{
    (void)slot;
    tsi_add(calls, end - begin);
}

static void count_worker(unsigned worker, void *calls) { count_index(worker, calls); }

/* The bodies that count in `calls` ran that often if the call succeeded, and otherwise never. */
#define RUNS(count, call) \
    do { \
        tsi_atomic calls = {0}; \
        const bool done = DONE(call); \
        REQUIRE(tsi_load(&calls) == (done ? (count) : 0)); \
    } while (0)

static void block_and_count(void *calls)
{
    DONE(ts_blocking_begin() ? TS_OK : ts_error_status());
    ts_blocking_end();
    count_call(calls);
}

static void launch_everywhere(void)
{
    static const ts_task_options options[] = {
        {.pinned = true, .result_size = 3000}, {.result_size = 1 << 20},         {.affinity = TS_AFFINITY_MAIN},
        {.affinity = TS_AFFINITY_BACKGROUND},  {.affinity = TS_AFFINITY_WORKER}, {.stack_size = 1 << 20}};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        RUNS(1, ts_join(ts_launch(block_and_count, &calls, &options[i])));
    }
    RUNS(2, ts_join(ts_launch(count_call, &calls, &(ts_task_options){.arg_destroy = count_call})));
    RUNS(ts_worker_count(), ts_on_every_worker(count_worker, &calls, NULL));
}

static void use_group(void)
{
    ts_group *group = ts_group_create(&(ts_group_options){.name = "group"});
    if (MADE(group)) {
        tsi_atomic calls = {0};
        size_t launched = DONE(ts_group_launch(group, count_call, &calls, NULL));
        launched += DONE(ts_group_launch_bulk(group, ITEMS, count_index, &calls, NULL)) ? ITEMS : 0;
        REQUIRE(DONE(ts_group_wait(group)) == (launched == 1 + ITEMS) && tsi_load(&calls) == launched);
    }
    ts_group_destroy(group);
}

static void cancel_a_timer(void)
{
    ts_token *parent = ts_token_create();
    ts_token *token = MADE(parent) ? ts_token_create_child(parent) : NULL;
    if (MADE(token)) {
        tsi_atomic calls = {0};
        ts_token_callback *callback = ts_token_register(token, count_call, &calls);
        const bool registered = MADE(callback);
        ts_task *late = ts_launch_after(TS_SECONDS(3600), count_call, &calls, &(ts_task_options){.token = token});
        const bool launched = MADE(late);
        ts_token_cancel(parent);
        REQUIRE(!launched || ts_join(late) == TS_CANCELLED);
        ts_token_unregister(callback);
        REQUIRE(tsi_load(&calls) == registered);
    }
    ts_token_release(token);
    ts_token_release(parent);
}

static void use_timers(void)
{
    RUNS(1, ts_join(ts_launch_after(1000, count_call, &calls, NULL)));
    DONE(ts_sleep(1000, NULL));
    DONE(ts_join(ts_sleep_async(1000, NULL)));
    ts_clock *clock = ts_clock_create(1000, NULL);
    REQUIRE(!MADE(clock) || ts_clock_wait(clock) > 0);
    ts_clock_destroy(clock);
    cancel_a_timer();
}

static void await_many(ts_signal *signal)
{
    ts_task *tasks[MANY];
    size_t count = 0;
    for (; count < MANY; count++) {
        tasks[count] = ts_signal_task(signal);
        if (!MADE(tasks[count])) {
            break;
        }
    }
    if (count > 0) {
        const ts_status status = ts_await_any(tasks, count, NULL, &(ts_wait_options){.timeout_ns = 1000});
        REQUIRE(status == TS_TIMED_OUT || !DONE(status));
    }
    ts_signal_trigger(signal);
    DONE(ts_await_all(tasks, count, NULL));
    while (count > 0) {
        REQUIRE(ts_join(tasks[--count]) == TS_OK);
    }
}

static void use_signal_and_gate(void)
{
    ts_signal *signal = ts_signal_create(&(ts_signal_options){.name = "signal"});
    if (MADE(signal)) {
        await_many(signal);
    }
    ts_signal_release(signal);
    ts_gate *gate = ts_gate_create(NULL);
    ts_task *opening = MADE(gate) ? ts_gate_next_async(gate) : NULL;
    if (MADE(opening)) {
        ts_gate_open(gate);
        REQUIRE(ts_join(opening) == TS_OK);
    }
    ts_gate_destroy(gate);
}

/* ---- Objects and graphs ---- */

static void use_objects(ts_guarded *first, ts_guarded *second)
{
    ts_use uses[MANY];
    for (size_t i = 0; i < MANY; i++) {
        uses[i] = i % 2 ? TS_READ(first) : TS_WRITE(second);
    }
    RUNS(1, ts_access(uses, MANY, count_body, &calls, NULL));
    RUNS(1, ts_join(ts_access_async(uses, 2, count_body, &calls, NULL)));
    if (DONE(ts_guard_begin(uses, MANY, NULL))) {
        ts_guard_end();
    }
    if (DONE(ts_guarded_register_block(first, uses, sizeof uses))) {
        ts_guarded_unregister_block(first, uses);
    }
}

static void run_nested(void *const objects[], void *graph)
{
    (void)objects;
    const ts_status status = ts_join(ts_graph_run_async(graph, NULL));
    DONE(status);
    ts_fail(status);
}

static void report_on(const ts_trace *trace)
{
    ts_trace_report *report = ts_trace_report_create(trace, NULL);
    if (!report && ts_error_status() == TS_INVALID) {
        return; /* a run whose recording is refused goes ahead without it */
    }
    double makespan = 0;
    REQUIRE(!MADE(report) || !DONE(ts_trace_report_predict(report, 4, &makespan, NULL)) || makespan >= 0);
    ts_trace_report_destroy(report);
}

static void run_compiled(ts_graph *graph, ts_guarded *object, tsi_atomic *calls)
{
    ts_trace *trace = ts_trace_create(&(ts_trace_options){.frames = 2});
    const bool traced = MADE(trace) && DONE(ts_graph_set_trace(graph, trace));
    size_t runs = DONE(ts_graph_run(graph, NULL));
    runs += DONE(ts_join(ts_graph_run_async(graph, NULL)));
    runs += DONE(ts_access(TS_USES(TS_WRITE(object)), run_nested, graph, NULL));
    REQUIRE(tsi_load(calls) == runs * MANY);
    if (traced) {
        report_on(trace);
    }
    ts_trace_destroy(trace);
}

static void ignore_order(const ts_implicit_order *pair, void *arg)
{
    (void)pair;
    (void)arg;
}

static void use_graph(ts_guarded *object)
{
    tsi_atomic calls = {0};
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = "graph"});
    bool built = MADE(graph);
    ts_graph_node *previous = NULL;
    for (size_t i = 0; i < MANY && built; i++) {
        const ts_use use = i % 3 ? TS_READ(object) : TS_WRITE(object);
        const ts_graph_node_options options = {.name = "node", .result_size = i == 0 ? 8 : 0};
        ts_graph_node *node = ts_graph_add(graph, &use, 1, count_body, &calls, &options);
        built = MADE(node) && (i % 4 != 1 || DONE(ts_graph_node_after(node, previous)));
        previous = node;
    }
    if (built && DONE(ts_graph_compile(graph, &(ts_compile_options){.on_implicit_order = ignore_order}))) {
        run_compiled(graph, object, &calls);
    }
    ts_graph_destroy(graph);
}

/* The body ignores a refusal, which must fail it all the same. */
static void take_scratch(void *const objects[], void *refused)
{
    (void)objects;
    for (size_t size = 100; size < 1000000; size *= 16) {
        char *own = ts_scratch(size);
        char *shared = MADE(own) ? ts_run_scratch(size) : NULL;
        if (MADE(shared) && own && shared) {
            own[size - 1] = shared[size - 1] = 1;
        } else {
            *(bool *)refused = true;
        }
    }
}

static void use_scratch(void)
{
    bool refused = false;
    ts_graph *graph = ts_graph_create(NULL);
    if (MADE(graph) && MADE(ts_graph_add(graph, TS_NO_USES, take_scratch, &refused, NULL)) &&
        DONE(ts_graph_compile(graph, NULL))) {
        REQUIRE(!DONE(ts_graph_run(graph, NULL)) || !refused);
    }
    ts_graph_destroy(graph);
}

static void count_items(void *const objects[], size_t begin, size_t end, void *items)
{
    (void)objects;
    tsi_add(items, end - begin);
}

static void use_row(ts_guarded *object)
{
    tsi_atomic done = {0};
    ts_guarded *items = ts_guarded_adopt(&(size_t){MANY}, sizeof(size_t), NULL);
    ts_graph *graph = MADE(items) ? ts_graph_create(NULL) : NULL;
    bool built = MADE(graph);
    for (size_t i = 0; i < MANY && built; i++) {
        built = MADE(ts_graph_add_each(graph, items, TS_USES(TS_WRITE_EACH(object)), count_items, &done, NULL));
    }
    if (built && DONE(ts_graph_compile(graph, NULL)) && DONE(ts_graph_run(graph, NULL))) {
        REQUIRE(tsi_load(&done) == (size_t)MANY * MANY);
    }
    ts_graph_destroy(graph);
    ts_guarded_destroy(items);
}

/* A run whose recording is refused goes ahead, and every later use of the digest says so. */
static void save_and_compare(ts_digest *digest)
{
    char path[64];
    snprintf(path, sizeof path, "refusals-%llx.digest", (unsigned long long)ts_now());
    if (DONE(ts_digest_save(digest, path))) {
        ts_digest *loaded = ts_digest_load(path);
        ts_digest_comparison result;
        REQUIRE(!MADE(loaded) || !DONE(ts_digest_compare(digest, loaded, &result)) || result.compared == 2);
        ts_digest_destroy(loaded);
        ts_digest *checking = ts_digest_create(&(ts_digest_options){.check_path = path});
        REQUIRE(!MADE(checking) || ts_digest_destroy(checking) == TS_OK);
        REQUIRE(remove(path) == 0);
    }
}

static void use_digest(ts_guarded *object)
{
    tsi_atomic calls = {0};
    ts_digest *digest = ts_digest_create(NULL);
    ts_graph *graph = MADE(digest) ? ts_graph_create(NULL) : NULL;
    if (MADE(graph) && MADE(ts_graph_add(graph, TS_USES(TS_WRITE(object)), count_body, &calls, NULL)) &&
        DONE(ts_graph_compile(graph, NULL)) && DONE(ts_graph_set_digest(graph, digest)) &&
        DONE(ts_graph_run(graph, NULL)) && DONE(ts_join(ts_graph_run_async(graph, NULL)))) {
        REQUIRE(tsi_load(&calls) == 2);
        save_and_compare(digest);
    }
    ts_graph_destroy(graph);
    DONE(ts_digest_destroy(digest));
}

/* ---- Journals ---- */

static void add_one(void *value, void *payload)
{
    (void)payload;
    ++*(size_t *)value;
}

enum { COMMANDS = 8 };

static size_t stage_some(ts_recorder *recorder, bool sorted)
{
    static const char payload[TS_JOURNAL_BLOCK_SIZE];
    size_t staged = 0;
    for (size_t i = 0; i < COMMANDS && MADE(recorder); i++) {
        const ts_stage_options options = {.key = sorted ? COMMANDS - i : 0};
        staged += DONE(ts_stage(recorder, add_one, payload, i * sizeof payload / COMMANDS, &options));
    }
    return staged;
}

static void copy_value(void *const objects[], void *copy) { *(size_t *)copy = *(const size_t *)objects[0]; }

static size_t value_of(ts_guarded *object)
{
    size_t value = 0;
    REQUIRE(ts_access(TS_USES(TS_READ(object)), copy_value, &value, NULL) == TS_OK);
    return value;
}

/* A commit that cannot start leaves its commands staged for the next, and one that runs tells of any that were refused.
 */
static void use_deferred(ts_guarded *target)
{
    ts_deferred *deferred = ts_deferred_create(target, NULL);
    if (MADE(deferred)) {
        const ts_recorder_options options = {.parallel = true, .sorted = true};
        ts_recorder *recorder = ts_deferred_create_recorder(deferred, &options);
        const size_t staged = stage_some(recorder, true);
        ts_task *commit = ts_deferred_commit_async(deferred, NULL);
        const bool whole = DONE(MADE(commit) ? ts_join(commit) : ts_deferred_commit(deferred, NULL));
        REQUIRE(whole == (staged == COMMANDS) && value_of(target) == staged);
        ts_recorder_destroy(recorder);
    }
    ts_deferred_destroy(deferred);
}

static void use_versioned(void)
{
    ts_versioned *versioned = ts_versioned_create(sizeof(size_t), &(ts_versioned_options){.keep_previous = true});
    if (MADE(versioned)) {
        ts_recorder *recorder = ts_versioned_create_recorder(versioned, NULL);
        size_t staged = stage_some(recorder, false);
        ts_task *publish = ts_versioned_publish_async(versioned, NULL);
        const bool whole = DONE(MADE(publish) ? ts_join(publish) : ts_versioned_publish(versioned, NULL));
        REQUIRE(whole == (staged == COMMANDS));
        staged += recorder ? stage_some(recorder, false) : 0;
        DONE(ts_versioned_publish(versioned, NULL));
        REQUIRE(value_of(ts_versioned_front(versioned)) == staged);
        ts_recorder_destroy(recorder);
    }
    ts_versioned_destroy(versioned);
}

/* ---- Loops and patterns ---- */

static void fold_count(size_t begin, size_t end, void *partial, void *arg)
{
    (void)arg;
    *(size_t *)partial += end - begin;
}

static void merge_counts(void *into, const void *from, size_t count, void *arg)
{
    (void)count;
    (void)arg;
    *(size_t *)into += *(const size_t *)from;
}

static void combine_counts(void *into, const void *from, void *arg) { merge_counts(into, from, 1, arg); }

static void post_to_self(size_t begin, size_t end, ts_outbox *outbox, void *arg)
{
    (void)arg;
    for (size_t i = begin; i < end; i++) {
        *(char *)ts_outbox_post(outbox, i) = 1;
    }
}

static void count_messages(ts_indices targets, const void *messages, void *calls)
{
    (void)messages;
    tsi_add(calls, targets.count);
}

static void count_band(ts_indices items, unsigned round, unsigned slot, void *calls)
{
    (void)round;
    count_range(0, items.count, slot, calls);
}

static void use_loops(void)
{
    RUNS(ITEMS, ts_parallel_for(ITEMS, count_range, &calls, NULL));
    RUNS(ITEMS, ts_join(ts_parallel_for_async(ITEMS, count_range, &calls, NULL)));
    RUNS(2, ts_parallel_invoke((ts_branch[]){{count_call, &calls}, {count_call, &calls}}, 2, NULL));
    RUNS(ITEMS, ts_parallel_gather_apply(ITEMS, post_to_self, ITEMS, count_messages, 1, &calls, NULL));
    size_t total = 0;
    bool done = DONE(ts_parallel_reduce(ITEMS, fold_count, combine_counts, &total, sizeof total, NULL, NULL));
    REQUIRE(total == (done ? ITEMS : 0));

    total = 0;
    ts_accumulator *sums = ts_accumulator_create(sizeof total, merge_counts, NULL);
    done = MADE(sums) && DONE(ts_parallel_accumulate(sums, ITEMS, fold_count, &total, 1, NULL, NULL));
    REQUIRE(total == (done ? ITEMS : 0));
    ts_accumulator_destroy(sums);
}

/* A call does all of its work or none, even if it is a later loop that is refused. */
static void use_arrays(void)
{
    enum { COUNT = 100 };
    const ts_pattern_options options = {.grain = COUNT / 2};
    uint32_t sums[COUNT], keys[COUNT], items[COUNT];
    uint8_t keep[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        sums[i] = 1;
        keys[i] = items[i] = COUNT - i;
        keep[i] = i > 0;
    }
    const bool summed = DONE(ts_parallel_prefix_sum(sums, sums, COUNT, NULL, &options));
    const bool sorted = DONE(ts_parallel_sort_u32(keys, NULL, COUNT, &options));
    const ts_column column = {items, sizeof *items, NULL};
    const bool compacted = DONE(ts_parallel_compact(&column, 1, keep, COUNT, NULL, &options));
    for (uint32_t i = 0; i < COUNT; i++) {
        REQUIRE(sums[i] == (summed ? i : 1));
        REQUIRE(keys[i] == (sorted ? i + 1 : COUNT - i));
        REQUIRE(items[i] == COUNT - i - (compacted && i + 1 < COUNT));
    }
}

static void use_colouring_and_islands(void)
{
    ts_colouring *colouring = ts_colouring_create(ITEMS, 4, &(ts_colouring_options){.colours = 3});
    if (MADE(colouring)) {
        size_t added = 0;
        for (uint32_t i = 0; i < ITEMS; i++) {
            added += DONE(ts_colouring_add(colouring, i, &(uint32_t){i % 4}, 1));
        }
        REQUIRE(DONE(ts_parallel_for_coloured(colouring, 0, count_band, NULL, NULL)) == (added == ITEMS));
        RUNS(added, ts_parallel_for_coloured(colouring, 1, count_band, &calls, NULL));
    }
    ts_colouring_destroy(colouring);
    ts_union_find *sets = ts_union_find_create(2, NULL);
    if (MADE(sets)) {
        const size_t count = DONE(ts_union_find_reset(sets, ITEMS)) ? ITEMS : 2;
        REQUIRE(ts_union_find_unite(sets, 0, 1) == TS_OK && ts_union_find_islands(sets).count == count - 1);
    }
    ts_union_find_destroy(sets);
}

void use_each_feature(void *arg)
{
    (void)arg;
    launch_everywhere();
    use_group();
    use_timers();
    use_signal_and_gate();
    ts_guarded *first = ts_guarded_create(sizeof(size_t), &(ts_guarded_options){.name = "first", .rank = 1});
    ts_guarded *second = MADE(first) ? ts_guarded_adopt(&(int){0}, sizeof(int), NULL) : NULL;
    if (MADE(second)) {
        use_objects(first, second);
        use_graph(first);
        use_row(first);
        use_digest(first);
        use_deferred(first);
    }
    ts_guarded_destroy(second);
    ts_guarded_destroy(first);
    use_scratch();
    use_versioned();
    use_loops();
    use_arrays();
    use_colouring_and_islands();
}
