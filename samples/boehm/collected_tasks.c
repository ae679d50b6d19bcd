/* Tasks hold the only pointers to objects of the Boehm collector's, while another thread keeps collecting.
 * A finalizer marks each object that the collector takes for garbage, so one that it misses is noticed at once.
 *
 *     collected_tasks [WORKERS]      0 runs without workers */
#include "boehm_glue.h"

#define GC_THREADS
#include <gc/gc.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>

enum { HOLDERS = 24, ROUNDS = 4, STORES = 16 };

/* ---- Objects, and the thread that collects them ---- */

typedef struct Object {
    volatile bool is_collected;
    struct Object *next_collected;
} Object;

static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned collections, collected, checked, lost, waiting, stop_requests;

static unsigned tally(unsigned *count, unsigned more)
{
    pthread_mutex_lock(&tally_lock);
    const unsigned total = *count += more;
    pthread_mutex_unlock(&tally_lock);
    return total;
}

static void require(bool holds)
{
    if (!holds) {
        (void)fprintf(stderr, "collected_tasks: %s\n", ts_error_message());
        exit(1);
    }
}

/* Keeps the object, since reusing its memory would wipe the mark. */
static void GC_CALLBACK finalize(void *memory, void *user)
{
    (void)user;
    static Object *volatile latest;
    pthread_mutex_lock(&tally_lock);
    *(Object *)memory = (Object){.is_collected = true, .next_collected = latest};
    latest = memory;
    collected++;
    pthread_mutex_unlock(&tally_lock);
}

static Object *new_object(void)
{
    Object *object = GC_NEW(Object);
    require(object);
    GC_REGISTER_FINALIZER(object, finalize, NULL, NULL, NULL);
    return object;
}

static void check(const Object *object, const char *where)
{
    tally(&checked, 1);
    if (object->is_collected) {
        printf("collected too soon: an object in %s\n", where);
        tally(&lost, 1);
    }
}

static void *collect(void *arg)
{
    while (!tally(&stop_requests, 0)) {
        GC_gcollect();
        tally(&collections, 1);
        /* Its lock is not fair, so leave the others time to take it. */
        for (const uint64_t end = ts_now() + TS_MILLISECONDS(1); ts_now() < end;) {
            sched_yield();
        }
    }
    return arg;
}

/* The first to end may have begun before the call. */
static void outlast_a_collection(bool suspends)
{
    for (const unsigned end = tally(&collections, 0) + 2; tally(&collections, 0) < end;) {
        for (unsigned i = 0; suspends && i < 100; i++) {
            ts_yield();
        }
        sched_yield();
    }
}

/* ---- Pointers on stacks ---- */

static void hold_while_running(void *arg)
{
    (void)arg;
    const Object *object = new_object();
    outlast_a_collection(false);
    check(object, "a running body");
}

static void hold_while_switching(void *arg)
{
    (void)arg;
    const Object *object = new_object();
    for (unsigned round = 0; round < ROUNDS; round++) {
        outlast_a_collection(true);
    }
    check(object, "a body that keeps switching");
}

static void hold_while_blocking(void *arg)
{
    const Object *object = new_object();
    require(ts_blocking_call(hold_while_running, arg) == TS_OK);
    check(object, "the caller of a blocking call");
}

static void hold_while_suspended(void *signal)
{
    const Object *object = new_object();
    const Object **scratch = TS_SCRATCH(const Object *, 1);
    require(scratch);
    *scratch = new_object();
    tally(&waiting, 1);
    require(ts_signal_wait(signal) == TS_OK);
    check(object, "a suspended body");
    check(*scratch, "scratch memory");
}

static void hold_on_stacks(void)
{
    static const ts_task_options kinds[] = {
        {.name = "plain"}, {.may_migrate = true}, {.stack_size = (size_t)4 << 20}, {.affinity = TS_AFFINITY_MAIN}};
    const Object *object = new_object();
    ts_signal *signal = ts_signal_create(NULL);
    ts_group *suspended = ts_group_create(NULL);
    ts_group *busy = ts_group_create(NULL);
    require(signal && suspended && busy);
    for (unsigned i = 0; i < HOLDERS; i++) {
        ts_group_launch(suspended, hold_while_suspended, signal, &kinds[i % 4]);
    }
    ts_group_launch(suspended, hold_while_suspended, signal, &(ts_task_options){.affinity = TS_AFFINITY_BACKGROUND});
    while (tally(&waiting, 0) < HOLDERS) {
        ts_yield();
    }
    for (unsigned i = 0; i < HOLDERS; i++) {
        ts_group_launch(busy, hold_while_switching, NULL, &kinds[i % 4]);
    }
    ts_group_launch(busy, hold_while_blocking, NULL, NULL);
    ts_group_launch(busy, hold_while_running, NULL, &(ts_task_options){.affinity = TS_AFFINITY_MAIN});
    require(ts_group_wait(busy) == TS_OK);
    ts_signal_trigger(signal);
    require(ts_group_wait(suspended) == TS_OK);
    check(object, "the main thread's stack");
    ts_group_destroy(busy);
    ts_group_destroy(suspended);
    ts_signal_release(signal);
}

/* ---- Pointers in ts's heap ---- */

typedef struct Store {
    ts_guarded *guarded;
    ts_deferred *deferred;
    ts_recorder *recorder;
    ts_task *with_arg;
    ts_task *with_copy;
    ts_task *with_result;
} Store;

static void check_arg(void *object) { check(object, "an arg"); }

static void check_copy(void *copy) { check(*(Object **)copy, "a copied arg"); }

static void make_result(void *arg)
{
    (void)arg;
    *(Object **)ts_result(sizeof(Object *)) = new_object();
}

static void check_command(void *value, void *payload)
{
    check(*(Object **)value, "a guarded value");
    check(*(Object **)payload, "a staged command");
}

static Store fill_store(ts_gate *gate)
{
    Object *value = new_object();
    Object *payload = new_object();
    Object *copied = new_object();
    Store store = {.guarded = ts_guarded_create(sizeof(Object *), &(ts_guarded_options){.initial = &value})};
    store.deferred = ts_deferred_create(store.guarded, NULL);
    store.recorder = ts_deferred_create_recorder(store.deferred, NULL);
    require(ts_stage(store.recorder, check_command, &payload, sizeof(Object *), NULL) == TS_OK);
    store.with_arg = ts_gate_launch(gate, check_arg, new_object(), NULL);
    store.with_copy = ts_gate_launch(gate, check_copy, &copied, &(ts_task_options){.arg_size = sizeof(Object *)});
    store.with_result = ts_launch(make_result, NULL, &(ts_task_options){.result_size = sizeof(Object *)});
    require(ts_await(store.with_result) == TS_OK);
    return store;
}

static void empty_store(const Store *store)
{
    Object *result = NULL;
    require(ts_join_result(store->with_result, &result, sizeof(Object *)) == TS_OK);
    check(result, "a result");
    require(ts_join(store->with_arg) == TS_OK && ts_join(store->with_copy) == TS_OK);
    require(ts_deferred_commit(store->deferred, NULL) == TS_OK);
    ts_recorder_destroy(store->recorder);
    ts_deferred_destroy(store->deferred);
    ts_guarded_destroy(store->guarded);
}

static void hold_in_heap(void)
{
    ts_gate *gate = ts_gate_create(NULL);
    require(gate);
    Store stores[STORES];
    for (unsigned i = 0; i < STORES; i++) {
        stores[i] = fill_store(gate);
    }
    outlast_a_collection(false);
    ts_gate_open(gate);
    for (unsigned i = 0; i < STORES; i++) {
        empty_store(&stores[i]);
    }
    ts_gate_destroy(gate);
}

int main(int argc, char **argv)
{
    GC_INIT();
    const unsigned workers = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 2;
    ts_scheduler_config config = {.workers = workers, .single_threaded = workers == 0, .background_workers = 1};
    boehm_configure(&config);

    pthread_t collector;
    require(GC_pthread_create(&collector, NULL, collect, NULL) == 0);
    require(ts_scheduler_create(&config) == TS_OK);
    hold_on_stacks();
    hold_in_heap();
    ts_scheduler_destroy();
    outlast_a_collection(false);
    tally(&stop_requests, 1);
    GC_pthread_join(collector, NULL);

    /* All are garbage by now. A conservative collector may keep a few. */
    printf("%u objects were held through %u collections: %u were lost, and %u have been collected since\n", checked,
           collections, lost, collected - lost);
    return lost == 0 && collected > checked / 2 ? 0 : 1;
}
