/* What an item-wise node does, whether or not it is fused. */
#include "item_wise.h"

#include <stdlib.h>
#include <ts/deferred.h>
#include <ts/versioned.h>

enum { MANY = 5000 };

/* The count and the arrays are one object, and the arrays are on the heap. */
typedef struct particles {
    size_t count;
    int *position, *speed;
} particles;

TS_DECLARE_GUARDED(particles);
TS_DECLARE_GUARDED(int);

TS_BODY_EACH(accelerate, TS_OUT_EACH(particles, all), TS_IN(int, gravity))
{
    for (size_t i = begin; i < end; i++) {
        all->speed[i] += *gravity;
    }
}

TS_BODY_EACH(travel, TS_OUT_EACH(particles, all))
{
    for (size_t i = begin; i < end; i++) {
        all->position[i] += all->speed[i];
    }
}

TS_BODY(resize, TS_OUT(particles, all)) { all->count = *(const size_t *)ts_run_arg(); }

DUAL_TEST(each_item_goes_through_each_node_once_whatever_the_count)
{
    particles value = {0, calloc(MANY, sizeof(int)), calloc(MANY, sizeof(int))};
    TS_GUARDED(particles) all = TS_ADOPT(particles, &value, NULL);
    TS_GUARDED(int) gravity = TS_CREATE(int, &(ts_guarded_options){.initial = &(int){1}});
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_CALL(resize, all), NULL, NULL);
    ts_graph_add_each(graph, all.object, TS_CALL(accelerate, all, gravity), NULL, NULL);
    ts_graph_add_each(graph, all.object, TS_CALL(travel, all), NULL, NULL);
    EXPECT_OK(ts_graph_compile(graph, NULL));
    size_t counts[] = {MANY, 0, 1, 2, 4097, 0, 63, 64, 65, MANY, 1000, 3, MANY};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        EXPECT_OK(ts_graph_run(graph, &(ts_run_options){.arg = &counts[i]}));
    }
    size_t wrong = 0;
    for (size_t item = 0; item < MANY; item++) {
        int runs = 0;
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            runs += item < counts[i];
        }
        wrong += value.speed[item] != runs || value.position[item] != runs * (runs + 1) / 2;
    }
    EXPECT_EQ(wrong, 0);
    ts_graph_destroy(graph);
    ts_guarded_destroy(all.object);
    ts_guarded_destroy(gravity.object);
    free(value.position);
    free(value.speed);
}

static void run_scene(void *arg) { EXPECT_OK(ts_graph_run(((scene *)arg)->graph, NULL)); }

TEST(a_warm_run_allocates_nothing)
{
    scene self;
    counter calls = {0};
    scene_begin(&self, 100);
    add_each(&self, TS_USES(TS_WRITE_EACH(self.x)), count_each, &calls, "a");
    add_each(&self, TS_USES(TS_READ_EACH(self.x)), count_each, &calls, "b");
    scene_compile(&self);
    EXPECT(allocator_goes_quiet(run_scene, &self));
    scene_end(&self);
}

/* ---- Stopping ---- */

enum { BAD_ITEM = 1234 };

/* With a token as the run's arg it cancels, and otherwise it fails. */
static void stop_at_bad_item(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects, (void)arg;
    if (begin <= BAD_ITEM && BAD_ITEM < end && ts_run_arg()) {
        ts_token_cancel(ts_run_arg());
    } else if (begin <= BAD_ITEM && BAD_ITEM < end) {
        ts_fail_with(TS_LIMIT, "item %d is bad", BAD_ITEM);
    }
}

static void avoid_bad_item(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects, (void)arg;
    EXPECT(end <= BAD_ITEM || BAD_ITEM < begin);
}

static void begin_stopping_scene(scene *self)
{
    scene_begin(self, MANY);
    static counter calls;
    add_each(self, TS_USES(TS_WRITE_EACH(self->x)), count_each, &calls, "first");
    add_each(self, TS_USES(TS_WRITE_EACH(self->x)), stop_at_bad_item, NULL, "middle");
    add_each(self, TS_USES(TS_WRITE_EACH(self->x)), avoid_bad_item, NULL, "last");
    ts_graph_add(self->graph, TS_USES(TS_READ(self->x)), forbidden_body, NULL, NULL);
    scene_compile(self);
}

DUAL_TEST(a_failure_names_its_own_node_and_keeps_its_items_from_later_ones)
{
    scene self;
    begin_stopping_scene(&self);
    for (int run = 0; run < 3; run++) {
        EXPECT_STATUS(ts_graph_run(self.graph, NULL), TS_LIMIT);
        EXPECT_ERROR(TS_LIMIT, "node \"middle\"");
        EXPECT_ERROR(TS_LIMIT, "item 1234 is bad");
        EXPECT(object_is_free(self.x) && object_is_free(self.items));
    }
    scene_end(&self);
}

DUAL_TEST(a_cancellation_stops_a_row_between_two_calls)
{
    scene self;
    begin_stopping_scene(&self);
    ts_token *token = ts_token_create();
    EXPECT_STATUS(ts_graph_run(self.graph, &(ts_run_options){.token = token, .arg = token}), TS_CANCELLED);
    EXPECT_STATUS(ts_graph_run(self.graph, &(ts_run_options){.token = token}), TS_CANCELLED);
    ts_token_release(token);
    scene_end(&self);
}

TEST(a_count_that_is_negative_or_two_ints_fails_the_run)
{
    const size_t counts[] = {(size_t)-1, (size_t)1 << 32 | 1};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        scene self;
        scene_begin(&self, counts[i]);
        add_each(&self, TS_NO_USES, forbidden_each, NULL, "a");
        scene_compile(&self);
        EXPECT_STATUS(ts_graph_run(self.graph, NULL), TS_INVALID);
        EXPECT_ERROR(TS_INVALID, "object \"items\"");
        scene_end(&self);
    }
}

static void remove_one(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)end, (void)arg;
    if (begin == 0) {
        --*(size_t *)objects[0];
    }
}

TEST(so_does_a_range_that_changes_the_count)
{
    scene self;
    scene_begin(&self, 100);
    add_each(&self, TS_USES(TS_WRITE_EACH(self.items)), remove_one, NULL, "a");
    scene_compile(&self);
    EXPECT_STATUS(ts_graph_run(self.graph, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "has changed the number of items in object \"items\"");
    scene_end(&self);
}

/* ---- Beside other features ---- */

static void expect_own_grants(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects, (void)begin, (void)end;
    const scene *self = ts_run_arg();
    EXPECT(ts_holds(self->items, TS_MODE_READ) && ts_holds(self->x, TS_MODE_READ));
    EXPECT_EQ(ts_holds(self->x, TS_MODE_WRITE), arg == NULL);
    EXPECT_EQ(ts_holds(self->y, TS_MODE_READ), arg != NULL);
    EXPECT_OK(ts_access(TS_USES(TS_READ(self->x)), idle_body, NULL, NULL));
}

DUAL_TEST(a_call_holds_only_what_its_own_node_declared)
{
    scene self;
    scene_begin(&self, 100);
    add_each(&self, TS_USES(TS_WRITE_EACH(self.x)), expect_own_grants, NULL, "a");
    add_each(&self, TS_USES(TS_READ_EACH(self.x), TS_WRITE_EACH(self.y)), expect_own_grants, &self, "b");
    scene_compile(&self);
    EXPECT_OK(ts_graph_run(self.graph, &(ts_run_options){.arg = &self}));
    scene_end(&self);
}

static void wait_and_loop(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects;
    EXPECT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
    ts_yield();
    EXPECT_OK(ts_parallel_for(end - begin, count_range, arg, NULL));
}

DUAL_TEST(a_call_may_wait_and_loop)
{
    scene self;
    counter items = {0};
    scene_begin(&self, 50);
    add_each(&self, TS_USES(TS_WRITE_EACH(self.x)), wait_and_loop, &items, "a");
    add_each(&self, TS_USES(TS_WRITE_EACH(self.x)), wait_and_loop, &items, "b");
    scene_compile(&self);
    run_scene(&self);
    EXPECT_EQ(counter_get(&items), 100);
    scene_end(&self);
}

static void note_call_on_main(void *const objects[], size_t begin, size_t end, void *main_thread)
{
    (void)objects;
    EXPECT(begin == 0 && end == MANY && thread_id() == main_thread);
    note('m');
}

TEST(a_node_with_an_affinity_is_one_call_on_that_thread)
{
    scene self;
    scene_begin(&self, MANY);
    ts_graph_add_each(self.graph, self.items, TS_NO_USES, note_call_on_main, (void *)thread_id(),
                      &(ts_graph_node_options){.affinity = TS_AFFINITY_MAIN});
    expect_run_notes(self.graph, "m");
    self.count = 0;
    expect_run_notes(self.graph, "");
    scene_end(&self);
}

static void append_digit(void *value, void *payload) { *(int *)value = *(int *)value * 10 + *(const int *)payload; }

static void stage_every_thousandth(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)arg;
    for (size_t i = (begin + 999) / 1000; i * 1000 < end; i++) {
        EXPECT_OK(ts_stage(objects[0], append_digit, &(int){(int)i + 1}, sizeof(int), &(ts_stage_options){.key = i}));
    }
}

static void commit(void *const objects[], void *arg)
{
    (void)arg;
    EXPECT_OK(ts_deferred_commit(objects[0], NULL));
}

TEST(it_stages_on_a_parallel_recorder_and_no_other)
{
    scene self;
    counter calls = {0};
    scene_begin(&self, MANY);
    ts_guarded *digits = int_create("digits", 0);
    ts_deferred *deferred = ts_deferred_create(digits, NULL);
    ts_recorder *parallel =
        ts_deferred_create_recorder(deferred, &(ts_recorder_options){.parallel = true, .sorted = true});
    ts_recorder *serial = ts_deferred_create_recorder(deferred, NULL);
    add_each(&self, TS_USES(TS_WRITE_EACH(self.x)), count_each, &calls, "a");
    add_each(&self, TS_USES(TS_STAGES(parallel), TS_READ_EACH(self.x)), stage_every_thousandth, NULL, "b");
    ts_graph_add(self.graph, TS_USES(TS_COMMITS(deferred)), commit, NULL, NULL);
    scene_compile(&self);
    run_scene(&self);
    EXPECT_EQ(int_read(digits), 12345);

    EXPECT(!add_each(&self, TS_USES(TS_STAGES(serial)), forbidden_each, NULL, "c"));
    EXPECT_ERROR(TS_INVALID, "uses[0] stages on a recorder that is not parallel");
    EXPECT(!add_each(&self, TS_USES(TS_COMMITS(deferred)), forbidden_each, NULL, "d"));
    EXPECT_ERROR(TS_INVALID, "belongs in an ordinary node");
    scene_end(&self);
    ts_recorder_destroy(parallel);
    ts_recorder_destroy(serial);
    ts_deferred_destroy(deferred);
    ts_guarded_destroy(digits);
}

static void grow(void *value, void *payload) { *(size_t *)value += *(const size_t *)payload; }

static void count_against_front(void *const objects[], size_t begin, size_t end, void *arg)
{
    EXPECT(end <= *(const size_t *)objects[0]);
    count_each(objects, begin, end, arg);
}

TEST(the_items_may_be_the_front_of_a_versioned)
{
    ts_versioned *versioned = ts_versioned_create(sizeof(size_t), NULL);
    ts_recorder *recorder = ts_versioned_create_recorder(versioned, NULL);
    ts_guarded *front = ts_versioned_front(versioned);
    counter items = {0};
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add_publish(graph, versioned, NULL);
    ts_graph_add_each(graph, front, TS_USES(TS_READ_EACH(front)), count_against_front, &items, NULL);
    ts_graph_add_each(graph, front, TS_USES(TS_READ_EACH(front)), count_against_front, &items, NULL);
    EXPECT_OK(ts_graph_compile(graph, NULL));
    for (int run = 0; run < 3; run++) {
        EXPECT_OK(ts_stage(recorder, grow, &(size_t){10}, sizeof(size_t), NULL));
        EXPECT_OK(ts_graph_run(graph, NULL));
    }
    EXPECT_EQ(counter_get(&items), 2 * (10 + 20 + 30));
    ts_graph_destroy(graph);
    ts_recorder_destroy(recorder);
    ts_versioned_destroy(versioned);
}

/* ---- Mistakes ---- */

static void expect_refused(const scene *self, const ts_graph_node *node, const char *phrase)
{
    EXPECT(node == NULL);
    EXPECT_ERROR(TS_INVALID, phrase);
    EXPECT_STATUS(ts_graph_compile(self->graph, NULL), TS_INVALID);
    EXPECT_OK(ts_graph_clear(self->graph));
}

TEST_IN(NO_SCHEDULER, a_bad_node_is_refused_with_its_cause_and_leaves_its_argument_alone)
{
    scene self;
    scene_begin(&self, 1);
    ts_graph *graph = self.graph;
    ts_graph_node_options options = {.arg_destroy = forbidden_task};
#define EXPECT_REFUSED(phrase, items, ...) \
    expect_refused(&self, ts_graph_add_each(graph, items, __VA_ARGS__, NULL, &options), phrase)
    EXPECT_REFUSED("uses[1] is a TS_WRITE", self.items, TS_USES(TS_READ(self.y), TS_WRITE(self.x)), forbidden_each);
    EXPECT_REFUSED("uses[0] reads all of object \"x\"", self.items, TS_USES(TS_READ(self.x), TS_WRITE_EACH(self.x)),
                   forbidden_each);
    EXPECT_REFUSED("uses[0].object is NULL", self.items, TS_USES(TS_READ_EACH(NULL)), forbidden_each);
    EXPECT_REFUSED("uses is NULL", self.items, NULL, 1, forbidden_each);
    EXPECT_REFUSED("items is NULL", NULL, TS_NO_USES, forbidden_each);
    EXPECT_REFUSED("must begin with a size_t", self.x, TS_NO_USES, forbidden_each);
    EXPECT_REFUSED("fn is NULL", self.items, TS_NO_USES, NULL);
    options.result_size = 4;
    EXPECT_REFUSED("has no result", self.items, TS_NO_USES, forbidden_each);
    scene_end(&self);
}

TEST_IN(SERIAL, an_item_wise_use_anywhere_else_is_told_where_it_belongs)
{
    static const char belongs[] = "belongs in ts_graph_add_each";
    scene self;
    scene_begin(&self, 1);
    expect_refused(&self, ts_graph_add(self.graph, TS_USES(TS_READ_EACH(self.x)), forbidden_body, NULL, NULL), belongs);
    EXPECT_STATUS(ts_access(TS_USES(TS_WRITE_EACH(self.x)), forbidden_body, NULL, NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "belongs in ts_graph_add_each; here, use TS_WRITE");
    EXPECT(!ts_access_async(TS_USES(TS_READ_EACH(self.x)), forbidden_body, NULL, NULL));
    EXPECT_ERROR(TS_INVALID, "belongs in ts_graph_add_each; here, use TS_READ");
    EXPECT_STATUS(ts_guard_begin(TS_USES(TS_WRITE_EACH(self.x)), NULL), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, belongs);
    EXPECT_STATUS(
        ts_access(TS_USES(TS_READ_EACH(self.x)), forbidden_body, NULL, &(ts_access_options){.between_runs = true}),
        TS_INVALID);
    EXPECT_ERROR(TS_INVALID, belongs);
    scene_end(&self);
}

#if TS_SAFETY_CHECKS

static void write_what_another_declared(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)objects, (void)begin, (void)end;
    TS_CHECK_WRITE(arg);
}

DEATH_TEST_IN(SERIAL, a_check_does_not_pass_on_the_grants_of_a_fused_node, "undeclared write: node \"second\"",
              "object \"cell\"", "to the uses of node \"second\"")
{
    static int value;
    scene self;
    scene_begin(&self, 10);
    ts_guarded *cell = ts_guarded_adopt(&value, sizeof value, &(ts_guarded_options){.name = "cell"});
    add_each(&self, TS_USES(TS_WRITE_EACH(cell), TS_WRITE_EACH(self.x)), write_what_another_declared, &value, "first");
    add_each(&self, TS_USES(TS_READ_EACH(self.x)), write_what_another_declared, &value, "second");
    scene_compile(&self);
    run_scene(&self);
}

#endif
