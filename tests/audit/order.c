/* Each way in which ts orders work, on a plain variable that would be reported if audit did not know of it. */
#include "pairs.h"

#include <ts/deferred.h>
#include <ts/versioned.h>

#include <pthread.h>
#include <stdatomic.h>

static long total;

static void expect_total(long expected)
{
    EXPECT_EQ(total, expected);
    total = 0;
}

static atomic_bool has_happened;

static void notice_with_no_order(void)
{
    while (!atomic_exchange_explicit(&has_happened, false, memory_order_relaxed)) {
        sched_yield();
    }
}

/* Lets the work end, in a way that is no wait for it. */
static ts_task *after_flush(ts_task *task)
{
    workers_flush();
    return task;
}

DUAL_TEST(launches_and_every_kind_of_wait)
{
    total++;
    EXPECT_OK(ts_join(ts_launch(bump_task, &total, NULL)));
    total++;
    ts_task *task = ts_launch(bump_task, &total, &(ts_task_options){.arg_destroy = bump_task});
    EXPECT_OK(ts_await_any(&task, 1, NULL, NULL));
    total++;
    ts_task_release(task);
    task = ts_launch(bump_task, &total, NULL);
    while (ts_poll(task) == TS_PENDING) {
        ts_yield();
    }
    total++;
    ts_task_release(task);
    EXPECT_OK(ts_blocking_call(bump_task, &total));
    expect_total(9);
}

static void bump_own(size_t index, void *array) { bump_task((long *)array + index); }

static void bump_own_range(size_t begin, size_t end, unsigned slot, void *array)
{
    (void)slot;
    while (begin < end) {
        bump_own(begin++, array);
    }
}

enum { ITEMS = 50, LARGE = 100000 };

static void bump_all(void *array) { bump_own_range(0, ITEMS, 0, array); }

DUAL_TEST(groups_and_loops_with_their_destructors)
{
    long array[ITEMS] = {0};
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, ITEMS, bump_own, array, &(ts_task_options){.arg_destroy = bump_all}));
    EXPECT_OK(ts_group_wait(group));
    EXPECT_OK(
        ts_join(ts_parallel_for_async(ITEMS, bump_own_range, array, &(ts_parallel_options){.arg_destroy = bump_all})));
    EXPECT_OK(ts_parallel_for(ITEMS, bump_own_range, array, NULL));
    EXPECT_OK(ts_group_launch(group, bump_all, array, NULL));
    ts_group_destroy(group);
    EXPECT(array[0] == 6 && array[ITEMS - 1] == 6);
}

static void make_result(void *arg) { *TS_RESULT(long *) = (bump_task(arg), (long *)arg); }
static void destroy_result(void *result) { bump_task(*(long **)result); }

TEST(a_result_its_destructor_and_the_end_of_the_scheduler)
{
    static const ts_task_options options = {.result_size = sizeof(long *), .result_destroy = destroy_result};
    ts_task *task = after_flush(ts_launch(make_result, &total, &options));
    EXPECT(ts_task_result(task) && total == 1);
    ts_task_release(task);
    EXPECT_OK(ts_detach(ts_launch(make_result, &total, &options)));
    const ts_scheduler_config config = test_config();
    test_restart(&config);
    expect_total(4);
}

static void bump_in_guard(void *object)
{
    EXPECT(ts_guard_write(object));
    total++;
    ts_guard_end();
}

static void bump_in_access(void *object) { EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), bump_body, &total, NULL)); }

static void peek_in_body(void *const objects[], void *arg)
{
    (void)objects;
    peek_task(arg);
}

TEST(turns_on_an_object)
{
    ts_guarded *object = int_create(NULL, 0);
    run_pair(bump_in_guard, bump_in_access, object);
    for (int i = 0; i < 6; i++) {
        const ts_use use = i % 3 ? TS_READ(object) : TS_WRITE(object);
        EXPECT_OK(ts_detach(ts_access_async(&use, 1, i % 3 ? peek_in_body : bump_body, &total, NULL)));
    }
    ts_guarded_destroy(object);
    expect_total(4);
}

/* ---- Signals, gates and tokens ---- */

static void bump_and_trigger(void *signal)
{
    total++;
    ts_signal_trigger(signal);
}

static void wait_and_bump(void *signal)
{
    EXPECT_OK(ts_signal_wait(signal));
    total++;
}

static void await_and_bump(void *signal)
{
    EXPECT_OK(ts_join(ts_signal_task(signal)));
    total++;
}

TEST(signals_whether_or_not_the_waiter_comes_first)
{
    for (unsigned i = 0; i < 8; i++) {
        ts_signal *signal =
            ts_signal_create(&(ts_signal_options){.async_signal_safe = i & 4 && !test_config().single_threaded});
        const ts_task_fn waiter = i & 2 ? wait_and_bump : await_and_bump;
        run_pair(i & 1 ? waiter : bump_and_trigger, i & 1 ? bump_and_trigger : waiter, signal);
        ts_signal_release(signal);
    }
    expect_total(16);
}

static void script(void *gate)
{
    total++;
    EXPECT_OK(ts_gate_next(gate));
    total++;
}

static void bump_after_opening(void *gate)
{
    EXPECT_OK(ts_gate_next(gate));
    total++;
}

TEST(the_steps_and_the_opening_of_a_gate)
{
    ts_gate *gate = ts_gate_create(NULL);
    EXPECT_OK(ts_detach(ts_gate_launch(gate, script, gate, NULL)));
    EXPECT_OK(ts_detach(ts_gate_launch(gate, bump_task, &total, NULL)));
    EXPECT_OK(ts_detach(ts_gate_launch(gate, script, gate, NULL)));
    for (int i = 0; i < 2; i++) {
        total++;
        EXPECT_OK(ts_gate_step(gate));
    }
    ts_task *task = launch_until_suspended(bump_after_opening, gate, NULL);
    total++;
    ts_gate_open(gate);
    EXPECT_OK(ts_join(task));
    ts_gate_destroy(gate);
    expect_total(9);
}

static void bump_and_cancel(void *token)
{
    total++;
    ts_token_cancel(token);
}

static void sleep_and_bump(void *token)
{
    ts_token *child = ts_token_create_child(token);
    EXPECT_STATUS(ts_sleep(TS_SECONDS(1000), &(ts_sleep_options){.token = child}), TS_CANCELLED);
    total++;
    ts_token_release(child);
}

static void register_and_bump(void *token)
{
    static long own;
    own++;
    ts_token_callback *callback = ts_token_register(token, bump_task, &own);
    while (!ts_token_cancelled(token)) {
        ts_yield();
    }
    ts_token_unregister(callback);
    own++, total++;
}

TEST(a_cancellation_and_its_callbacks)
{
    for (unsigned i = 0; i < 4; i++) {
        ts_token *token = ts_token_create();
        const ts_task_fn other = i & 2 ? sleep_and_bump : register_and_bump;
        run_pair(i & 1 ? other : bump_and_cancel, i & 1 ? bump_and_cancel : other, token);
        ts_token_release(token);
    }
    expect_total(8);
}

static void *bump_and_cancel_unjoined(void *token)
{
    bump_and_cancel(token);
    atomic_store_explicit(&has_happened, true, memory_order_relaxed);
    return NULL;
}

TEST(a_cancellation_that_skips_a_run_or_a_bulk_launch)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, forbidden_body, NULL, NULL);
    EXPECT_OK(ts_graph_compile(graph, NULL));
    for (int is_run = 0; is_run < 2; is_run++) {
        ts_token *token = ts_token_create();
        pthread_t thread;
        ck_assert_int_eq(pthread_create(&thread, NULL, bump_and_cancel_unjoined, token), 0);
        notice_with_no_order();
        ts_group *group = ts_group_create(&(ts_group_options){.token = token});
        EXPECT_OK(ts_group_launch_bulk(group, is_run ? 0 : 4, bump_own, NULL, NULL));
        EXPECT_STATUS(is_run ? ts_graph_run(graph, &(ts_run_options){.token = token}) : ts_group_wait(group),
                      TS_CANCELLED);
        expect_total(1);
        ck_assert_int_eq(pthread_join(thread, NULL), 0);
        ts_group_destroy(group);
        ts_token_release(token);
    }
    ts_graph_destroy(graph);
}

/* ---- The user's code that ts calls ---- */

static void *allocate_and_count(size_t size, size_t alignment, void *bytes)
{
    *(size_t *)bytes += size;
    return aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

static void deallocate_and_count(void *memory, size_t size, void *bytes)
{
    *(size_t *)bytes -= size;
    free(memory);
}

static void make_an_object(void *arg)
{
    (void)arg;
    ts_guarded_destroy(int_create(NULL, 0));
}

static void launch_large_tasks(void *const objects[], void *large)
{
    ts_group *group = ts_group_create(NULL);
    for (int i = 0; i < 20; i++) {
        EXPECT_OK(ts_group_launch(group, idle_task, large, &(ts_task_options){.arg_size = LARGE}));
    }
    ts_group_destroy(group);
    ++*(int *)objects[0];
}

TEST(the_calls_of_an_allocator_in_a_body_or_between_two)
{
    static size_t bytes;
    static char large[LARGE];
    ts_scheduler_config config = test_config();
    config.allocator =
        &(ts_allocator){.allocate = allocate_and_count, .deallocate = deallocate_and_count, .user = &bytes};
    test_restart(&config);
    run_pair(make_an_object, make_an_object, NULL);
    ts_guarded *object = int_create(NULL, 0);
    for (int i = 0; i < 5; i++) {
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), launch_large_tasks, large, NULL));
    }
    ts_guarded_destroy(object);
    test_restart(&(ts_scheduler_config){.workers = 1});
    EXPECT_EQ(bytes, 0);
}

static void keep_a_block(void *key)
{
    pthread_setspecific(*(pthread_key_t *)key, calloc(1, sizeof(long)));
    bump_task(pthread_getspecific(*(pthread_key_t *)key));
    atomic_store_explicit(&has_happened, true, memory_order_relaxed);
}

static void count_and_free(void *block)
{
    total += *(long *)block;
    free(block);
}

TEST_IN(THREADED, the_destructor_of_a_workers_thread_specific_data)
{
    pthread_key_t key;
    ck_assert_int_eq(pthread_key_create(&key, count_and_free), 0);
    EXPECT_OK(ts_detach(ts_launch(keep_a_block, &key, NULL)));
    notice_with_no_order();
    test_restart(&(ts_scheduler_config){.workers = 1});
    expect_total(1);
    pthread_key_delete(key);
}

/* ---- Graphs ---- */

static bool bump_and_disable(void *run_arg, void *arg)
{
    (void)run_arg;
    bump_task(arg);
    return false;
}

static void idle_each(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)begin, (void)end;
    idle_body(objects, arg);
}

TEST(edges_through_disabled_and_fused_nodes_and_from_run_to_run)
{
    for (unsigned in_flight = 1; in_flight <= 3; in_flight++) {
        long asked = 0;
        ts_guarded *items = ts_guarded_create(sizeof(size_t), &(ts_guarded_options){.initial = &(size_t){ITEMS}});
        ts_guarded *x = int_create(NULL, 0), *y = int_create(NULL, 0);
        ts_graph *graph = ts_graph_create(NULL);
        const ts_graph_node_options disabled = {.enabled = bump_and_disable};
        ts_graph_node *first = ts_graph_add(graph, TS_USES(TS_WRITE(x)), bump_body, &total, NULL);
        ts_graph_add_each(graph, items, TS_USES(TS_READ_EACH(x)), idle_each, NULL, NULL);
        ts_graph_add_each(graph, items, TS_USES(TS_WRITE_EACH(x), TS_WRITE_EACH(y)), idle_each, &asked, &disabled);
        ts_graph_node *second = ts_graph_add(graph, TS_USES(TS_READ(y)), bump_body, &total, NULL);
        ts_graph_node *skipped = ts_graph_add(graph, TS_NO_USES, forbidden_body, &asked, &disabled);
        ts_graph_node_after(second, first);
        ts_graph_node_after(skipped, second);
        ts_graph_node_after(ts_graph_add(graph, TS_NO_USES, bump_body, &total, NULL), skipped);
        EXPECT_OK(ts_graph_compile(graph, &(ts_compile_options){.runs_in_flight = in_flight}));
        for (int run = 0; run < 4; run++) {
            EXPECT_OK(ts_detach(ts_graph_run_async(graph, NULL)));
        }
        EXPECT_OK(ts_detach(
            ts_access_async(TS_USES(TS_READ(items)), bump_body, &total, &(ts_task_options){.between_runs = true})));
        EXPECT_OK(ts_graph_run(graph, NULL));
        expect_total(3 * 5 + 1);
        ts_graph_destroy(graph);
        ts_guarded_destroy(items), ts_guarded_destroy(x), ts_guarded_destroy(y);
    }
}

TEST(bodies_on_one_thread_and_that_threads_own_code)
{
    static const ts_task_options on_main = {.affinity = TS_AFFINITY_MAIN};
    ts_task *tasks[] = {ts_launch(bump_task, &total, &on_main), ts_launch(bump_task, &total, &on_main)};
    total++;
    EXPECT_OK(ts_join(tasks[0]));
    EXPECT_OK(ts_join(tasks[1]));
    tasks[0] = launch_on_worker(0, bump_task, &total);
    tasks[1] = launch_on_worker(0, bump_task, &total);
    EXPECT_OK(ts_join(tasks[0]));
    EXPECT_OK(ts_join(tasks[1]));
    expect_total(5);
}

static long of_worker[TS_MAX_WORKERS];

static void start_or_stop(int worker, void *user)
{
    (void)user;
    if (worker >= 0) {
        of_worker[worker]++;
    }
}

static void bump_of_worker(void *arg)
{
    (void)arg;
    of_worker[ts_worker_index()]++;
}

TEST_IN(THREADED, an_array_indexed_by_worker_with_and_without_thread_hooks)
{
    run_pair(bump_of_worker, bump_of_worker, NULL);
    ts_scheduler_config config = test_config();
    config.on_thread_start = config.on_thread_stop = start_or_stop;
    test_restart(&config);
    for (unsigned worker = 0; worker < config.workers; worker++) { /* or this thread might have its index first */
        EXPECT_OK(ts_join(launch_on_worker(worker, idle_task, NULL)));
    }
    run_pair(bump_of_worker, bump_of_worker, NULL);
    test_restart(&(ts_scheduler_config){.workers = 1});
    long sum = 0;
    for (size_t i = 0; i < COUNT_OF(of_worker); i++) {
        sum += of_worker[i];
        of_worker[i] = 0;
    }
    EXPECT_EQ(sum, 4 + 2 * config.workers);
}

/* ---- Journals ---- */

static void add_block(void *value, void *payload) { **(long **)value += **(long *const *)payload; }
static void free_block(void *payload) { free(*(long **)payload); }

static void stage_block(void *recorder)
{
    long **payload = ts_stage_begin(recorder, add_block, sizeof(long *), &(ts_stage_options){.destroy = free_block});
    *payload = calloc(1, sizeof(long));
    bump_task(*payload);
    ts_stage_end(payload);
}

static void bump_total(void *value, void *payload)
{
    (void)value, (void)payload;
    total++;
}

TEST(a_commit_and_the_destruction_that_waits_for_it)
{
    ts_guarded *object = int_create(NULL, 0);
    ts_deferred *deferred = ts_deferred_create(object, NULL);
    ts_recorder *recorder = ts_deferred_create_recorder(deferred, NULL);
    EXPECT_OK(ts_stage(recorder, bump_total, NULL, 0, NULL));
    EXPECT_OK(ts_detach(after_flush(ts_deferred_commit_async(deferred, NULL))));
    ts_deferred_destroy(deferred);
    expect_total(1);
    ts_recorder_destroy(recorder);
    ts_guarded_destroy(object);
}

static void peek_at_front(void *const objects[], void *arg)
{
    (void)arg;
    peek_task(*(long *const *)objects[0]);
}

static ts_status point_to_new_block(void *value, void *user)
{
    (void)user;
    *(long **)value = calloc(1, sizeof(long));
    return TS_OK;
}

TEST(staging_publishing_and_the_heap_of_each_replica)
{
    ts_versioned *versioned =
        ts_versioned_create(sizeof(long *), &(ts_versioned_options){.init = point_to_new_block, .destroy = free_block});
    ts_recorder *recorder =
        ts_versioned_create_recorder(versioned, &(ts_recorder_options){.parallel = true, .unordered = true});
    for (int frame = 0; frame < 4; frame++) {
        EXPECT_OK(
            ts_detach(ts_access_async(TS_USES(TS_READ(ts_versioned_front(versioned))), peek_at_front, NULL, NULL)));
        EXPECT_OK(ts_detach(after_flush(ts_launch(stage_block, recorder, NULL))));
        EXPECT_OK(ts_versioned_publish(versioned, NULL));
    }
    EXPECT_EQ(**(long *const *)ts_guard_read(ts_versioned_front(versioned)), 4);
    ts_guard_end();
    ts_recorder_destroy(recorder);
    ts_versioned_destroy(versioned);
}
