/* The pipe: turns on one object or two, passing, promoting, demoting, raising, withdrawing and destroying. A body reads
 * or writes its objects' values plainly, so two turns that overlap, or are not ordered, are a data race. */
#include "pipe/pipe.h"
#include "models/models.h"

enum { OBJECTS = 2 };

static ts_guarded *objects[OBJECTS];
static int writes[MODEL_THREADS][OBJECTS]; /* by the thread that made them */
static ts_token *token;

typedef struct request {
    ts_use uses[OBJECTS];
    size_t count;
} request;

static ts_use any_use_of(size_t object)
{
    return model_choose(3) ? TS_WRITE(objects[object]) : TS_READ(objects[object]);
}

static request any_request(void)
{
    const unsigned which = model_choose(OBJECTS + 1);
    return which < OBJECTS ? (request){{any_use_of(which)}, 1} : (request){{any_use_of(0), any_use_of(1)}, 2};
}

static void touch(void *const values[], void *arg)
{
    const request *asked = arg;
    for (size_t i = 0; i < asked->count; i++) {
        int *value = values[i];
        CHECK(*value >= 0);
        if (asked->uses[i].mode == TS_MODE_WRITE) {
            ++*value;
            writes[model_thread_index()][asked->uses[i].object == objects[1]]++;
        }
    }
    model_yield();
}

/* A holder of the lower object goes on to the higher, passing those who queue for both. */
static void touch_and_nest(void *const values[], void *arg)
{
    const request *asked = arg;
    touch(values, arg);
    if (asked->count == 1 && asked->uses[0].object == objects[0]) {
        request inner = {{any_use_of(1)}, 1};
        CHECK(ts_access(inner.uses, inner.count, touch, &inner, NULL) == TS_OK);
    }
}

static void *take_turns(void *arg)
{
    for (int round = 0; round < 2; round++) {
        request asked = any_request();
        void *values[OBJECTS];
        const unsigned way = model_choose(4);
        if (way > 0) {
            const ts_access_options options = {.token = way == 1 ? token : NULL};
            const ts_status status = ts_access(asked.uses, asked.count, touch_and_nest, &asked, &options);
            CHECK(status == TS_OK || (status == TS_CANCELLED && options.token));
        } else if (ts_guard_try(asked.uses, asked.count, values) == TS_OK) {
            touch(values, &asked);
            ts_guard_end();
        }
    }
    return arg;
}

static void cancel_soon(void)
{
    for (unsigned delay = model_choose(8); delay > 0; delay--) {
        model_yield();
    }
    ts_token_cancel(token);
}

static void threads_take_turns(void)
{
    model_thread *threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        threads[i] = model_start(take_turns, NULL);
    }
    cancel_soon();
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        model_join(threads[i]);
    }
}

/* Nobody joins these: destroying the objects must wait for them. */
static void queue_asyncs(void)
{
    for (int i = 0; i < 3; i++) {
        request asked = any_request();
        const ts_priority priority = (ts_priority)(TS_PRIORITY_HIGH + model_choose(3));
        const ts_task_options options = {
            .priority = priority, .token = model_choose(2) ? token : NULL, .arg_size = sizeof asked};
        CHECK(ts_detach(ts_access_async(asked.uses, asked.count, touch_and_nest, &asked, &options)) == TS_OK);
    }
    cancel_soon();
}

static void objects_are_destroyed_behind_asyncs(void)
{
    start_scheduler(2);
    queue_asyncs();
}

static void a_graph_meets_an_outsider(void)
{
    start_scheduler(1 + model_choose(2));
    ts_graph *graph = ts_graph_create(NULL);
    for (int i = 0; i < 3; i++) {
        request asked = any_request();
        ts_graph_add(graph, asked.uses, asked.count, model_choose(4) ? touch : touch_and_nest, &asked,
                     &(ts_graph_node_options){.arg_size = sizeof asked});
    }
    CHECK(ts_graph_compile(graph, NULL) == TS_OK);
    /* Once it has been timed, a graph may lease its objects and run its nodes by urgency. */
    if (model_choose(4)) {
        CHECK(ts_graph_run(graph, NULL) == TS_OK);
    }
    model_thread *outsider = model_start(take_turns, NULL);
    ts_task *run = ts_graph_run_async(graph, &(ts_run_options){.token = token});
    cancel_soon();
    const ts_status status = ts_join(run);
    CHECK(status == TS_OK || status == TS_CANCELLED);
    CHECK(ts_graph_run(graph, NULL) == TS_OK);
    ts_graph_destroy(graph);
    model_join(outsider);
}

static int totals[OBJECTS];

static void keep_first_total(void *value) { totals[0] = *(int *)value; }
static void keep_second_total(void *value) { totals[1] = *(int *)value; }

static void execute(void)
{
    static void (*const scenes[])(void) = {
        threads_take_turns,
        objects_are_destroyed_behind_asyncs,
        a_graph_meets_an_outsider,
    };
    objects[0] = ts_guarded_create(sizeof(int), &(ts_guarded_options){.rank = 1, .destroy = keep_first_total});
    objects[1] = ts_guarded_create(sizeof(int), &(ts_guarded_options){.rank = 2, .destroy = keep_second_total});
    token = ts_token_create();
    tsi_promotions_set_patience(model_choose(2)); /* the default, or the least */
    RUN_ONE_OF(scenes);
    ts_guarded_destroy(objects[0]);
    ts_guarded_destroy(objects[1]);
    ts_token_release(token);
    ts_scheduler_destroy();
    for (size_t object = 0; object < OBJECTS; object++) {
        for (size_t thread = 0; thread < MODEL_THREADS; thread++) {
            totals[object] -= writes[thread][object];
        }
        CHECK(totals[object] == 0);
    }
}

const model pipe_model = {
    .name = "pipe",
    .execute = execute,
    .executions = 30000,
    .weakenings = {WITHOUT(UPDATE, "pipe/pipe.h"), WITHOUT(UPDATE, "pipe/pipe.c"), WITHOUT(RELEASE, "pipe/pipe"),
                   WITHOUT(UPDATE, "pipe/lease.h"), WITHOUT(UPDATE, "pipe/lease.c"), WITHOUT(UPDATE, "graph/urgency")},
};
