/* A stream of holders' requests does not starve a queued access. Each request in a stream holds its object until
 * it is told to leave, and the next is always queued before that, so the object is never free for the victim.
 * Nor does promoting the victim hang work that needs to pass it. */
#include "pipe/pipe.h"
#include "support/patience.h"
#include "support/test.h"

#ifndef TS_SHARED /* which hides the library's own functions */

enum { DEPTH = 3, FEW_STEPS = 15, MANY_STEPS = 1000000 };

/* In nanoseconds. The long one gives the search for cycles time to see a promoted turn. */
enum { LONG_PATIENCE = 60000000 };
#define ENDLESS_PATIENCE (SIZE_MAX / 2)

typedef struct stream {
    ts_guarded *outer;
    ts_use use;
    ts_signal *leave[DEPTH + 1];
    size_t submitted;
    size_t ended;
} stream;

static void hold_until_told(void *const objects[], void *arg)
{
    wait_body(objects, arg);
    ts_signal_release(arg);
}

static void submit_next(stream *self)
{
    ts_signal *leave = ts_signal_create(NULL);
    self->leave[self->submitted++ % COUNT_OF(self->leave)] = leave;
    EXPECT_OK(ts_detach(ts_access_async(&self->use, 1, hold_until_told, leave, NULL)));
}

/* The request is made under the outer object, unless the victim is in the way there. */
static void stream_submit(stream *self)
{
    if (ts_guard_try(TS_USES(TS_READ(self->outer)), NULL) == TS_OK) {
        submit_next(self);
        ts_guard_end();
    } else {
        submit_next(self);
    }
    ts_pump();
}

static void stream_end_oldest(stream *self)
{
    ts_signal_trigger(self->leave[self->ended++ % COUNT_OF(self->leave)]);
    ts_pump();
}

/* Runs the streams, and expects the victim to run within that many steps. */
static void expect_gets_in(stream *streams, size_t stream_count, const ts_use *uses, size_t count, size_t steps)
{
    ts_task *victim = NULL;
    for (size_t step = 0; step < steps && (!victim || ts_poll(victim) == TS_PENDING); step++) {
        if (step == DEPTH) {
            victim = ts_access_async(uses, count, idle_body, NULL, NULL);
        }
        for (stream *one = streams; one < streams + stream_count; one++) {
            stream_submit(one);
            if (step >= DEPTH) {
                stream_end_oldest(one);
            }
        }
    }
    EXPECT_OK(ts_poll(victim));
    for (stream *one = streams; one < streams + stream_count; one++) {
        while (one->ended < one->submitted) {
            stream_end_oldest(one);
        }
    }
    EXPECT_OK(ts_join(victim));
}

/* The victim writes the objects of these ranks; '0' is unranked. Streams go from rank 2 to 3, and from 4 to 5. */
static void expect_gets_in_with(const char *ranks, size_t stream_count, size_t patience, size_t steps)
{
    tsi_promotions_set_patience(patience);
    ts_guarded *objects[6];
    ts_use uses[COUNT_OF(objects)];
    for (unsigned rank = 0; rank < COUNT_OF(objects); rank++) {
        objects[rank] = int_create("object", rank);
    }
    for (size_t i = 0; ranks[i]; i++) {
        uses[i] = TS_WRITE(objects[ranks[i] - '0']);
    }
    for (ts_mode mode = TS_MODE_READ; mode <= TS_MODE_WRITE; mode++) {
        stream streams[] = {{.outer = objects[2], .use = {objects[3], mode}},
                            {.outer = objects[4], .use = {objects[5], mode}}};
        expect_gets_in(streams, stream_count, uses, strlen(ranks), steps);
    }
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        ts_guarded_destroy(objects[i]);
    }
    tsi_promotions_set_patience(0);
}

static void expect_no_starving(const char *ranks, size_t stream_count)
{
    expect_gets_in_with(ranks, stream_count, ENDLESS_PATIENCE, FEW_STEPS);
}

TEST_IN(SINGLE_THREADED, a_stream_lets_in_an_access_to_its_object) { expect_no_starving("3", 1); }
TEST_IN(SINGLE_THREADED, a_stream_lets_in_an_access_that_also_needs_a_higher_object) { expect_no_starving("35", 1); }
TEST_IN(SINGLE_THREADED, a_stream_lets_in_an_access_that_also_needs_a_lower_object) { expect_no_starving("13", 1); }
TEST_IN(SINGLE_THREADED, a_stream_lets_in_an_access_that_also_needs_an_unranked_object) { expect_no_starving("03", 1); }
TEST_IN(SINGLE_THREADED, a_stream_lets_in_an_access_that_also_needs_its_outer_object) { expect_no_starving("23", 1); }
TEST_IN(SINGLE_THREADED, two_streams_let_in_an_access_to_both_their_objects) { expect_no_starving("135", 2); }

TEST_IN(SINGLE_THREADED, streams_whose_holders_outlast_the_first_patience_let_an_access_in)
{
    expect_gets_in_with("3", 1, 1, MANY_STEPS);
    expect_gets_in_with("135", 2, 1, MANY_STEPS);
}

/* The first request has the victim promoted, and the second comes long after the patience would have run out. */
static void pass_twice_slowly(void *const objects[], void *arg)
{
    (void)objects;
    const ts_use *use = arg;
    EXPECT_OK(ts_detach(ts_access_async(use, 1, note_body, LETTER('a'), NULL)));
    work_for_us(5000);
    ts_yield();
    EXPECT_OK(ts_detach(ts_access_async(use, 1, note_body, LETTER('b'), NULL)));
}

TEST_IN(SINGLE_THREADED, without_workers_a_slow_body_does_not_change_who_is_passed)
{
    ts_guarded *outer = int_create("outer", 1), *inner = int_create("inner", 2);
    ts_use use = TS_WRITE(inner);
    holder first;
    holder_start(&first, use);
    ts_task *victim = ts_access_async(&use, 1, note_body, LETTER('v'), NULL);
    ASSERT_OK(ts_join(ts_access_async(TS_USES(TS_WRITE(outer)), pass_twice_slowly, &use, NULL)));
    holder_finish(&first);
    ASSERT_OK(ts_join(victim));
    ts_scheduler_destroy();
    EXPECT_TEXT(notes(), "avb");
    ts_guarded_destroy(outer);
    ts_guarded_destroy(inner);
}

static void queue_one_and_pass_it(void *const objects[], void *arg)
{
    (void)objects;
    ts_guarded **pair = arg;
    ts_use both[] = {TS_WRITE(pair[0]), TS_WRITE(pair[1])};
    EXPECT_OK(ts_detach(ts_access_async(both, 2, note_body, LETTER('q'), NULL)));
    for (int i = 0; i < 3; i++) {
        EXPECT_OK(ts_access(both + 1, 1, note_body, LETTER('h'), NULL));
    }
}

TEST(a_turn_that_waits_for_the_holder_is_passed_every_time)
{
    ts_guarded *pair[] = {int_create("low", 1), int_create("high", 2)};
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(pair[0])), queue_one_and_pass_it, pair, NULL));
    ts_guarded_destroy(pair[0]);
    ts_guarded_destroy(pair[1]);
    EXPECT_TEXT(notes(), "hhhq");
}

static void note_from_holder(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(arg)), note_body, LETTER('p'), NULL)));
}

TEST(a_promoted_turn_that_is_cancelled_gives_up_what_it_kept)
{
    ts_guarded *low = int_create("low", 1);
    ts_guarded *outer = int_create("outer", 2);
    ts_guarded *high = int_create("high", 3);
    ts_token *token = ts_token_create();
    holder owner;
    holder_start(&owner, TS_WRITE(high));
    ts_task *victim = ts_access_async(TS_USES(TS_WRITE(low), TS_WRITE(high)), forbidden_body, NULL,
                                      &(ts_task_options){.token = token});
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(outer)), note_from_holder, high, NULL));
    ts_token_cancel(token);
    EXPECT_STATUS(ts_join(victim), TS_CANCELLED);
    EXPECT(object_is_free(low));
    holder_finish(&owner);
    ts_token_release(token);
    ts_guarded_destroy(high);
    ts_guarded_destroy(outer);
    ts_guarded_destroy(low);
    EXPECT_TEXT(notes(), "p");
}

/* ---- Demotion ---- */

/* By rank. The victim writes KEPT and BUSY, and requests made under OUTER pass it at BUSY. */
enum { FIRST = 1, KEPT, OUTER, BUSY };

static struct {
    ts_guarded *objects[BUSY + 1];
    ts_signal *go;
} scene;

static void scene_begin(size_t patience)
{
    static const char *const names[] = {"unranked", "first", "kept", "outer", "busy"};
    tsi_promotions_set_patience(patience);
    for (unsigned rank = 0; rank <= BUSY; rank++) {
        scene.objects[rank] = int_create(names[rank], rank);
    }
    scene.go = ts_signal_create(NULL);
}

static void scene_end(void)
{
    for (unsigned rank = 0; rank <= BUSY; rank++) {
        ts_guarded_destroy(scene.objects[rank]);
    }
    ts_signal_release(scene.go);
    tsi_promotions_set_patience(0);
}

/* Any but 'v' writes BUSY alone, so it needs no grant to be promoted. */
static ts_task *queue_victim(char letter)
{
    const ts_use uses[] = {TS_WRITE(scene.objects[BUSY]), TS_WRITE(scene.objects[KEPT])};
    return ts_access_async(uses, letter == 'v' ? 2 : 1, note_body, LETTER(letter), NULL);
}

static void read_busy(void *const objects[], void *arg)
{
    (void)objects, (void)arg;
    EXPECT_OK(ts_access(TS_USES(TS_READ(scene.objects[BUSY])), idle_body, NULL, NULL));
}

/* BUSY is held for reading, so this returns once it has passed the victims. */
static void pass_victims(void) { EXPECT_OK(ts_access(TS_USES(TS_WRITE(scene.objects[OUTER])), read_busy, NULL, NULL)); }

static void go_on_to(void *const objects[], void *arg)
{
    wait_body(objects, scene.go);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(arg)), note_body, LETTER('g'), NULL));
}

static void go_on_against_the_ranks_to(void *const objects[], void *arg)
{
    wait_body(objects, scene.go);
    ts_relaxed_begin(TS_RULE_ACCESS_RANK);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(arg)), note_body, LETTER('h'), NULL));
    ts_relaxed_end();
}

/* The object is free, so the task holds it when this returns. */
static ts_task *start_holder(ts_use use, ts_body_fn fn, void *arg) { return ts_access_async(&use, 1, fn, arg, NULL); }

TEST(a_relaxed_request_gets_what_a_promoted_turn_kept)
{
    scene_begin(LONG_PATIENCE);
    ts_task *owner = start_holder(TS_READ(scene.objects[BUSY]), go_on_against_the_ranks_to, scene.objects[KEPT]);
    ts_task *victim = queue_victim('v');
    pass_victims();
    ts_signal_trigger(scene.go);
    EXPECT_OK(ts_join(owner));
    EXPECT_OK(ts_join(victim));
    scene_end();
    EXPECT_TEXT(notes(), "hv");
}

TEST(a_relaxed_request_may_wait_for_a_holder_that_needs_what_a_promoted_turn_kept)
{
    scene_begin(LONG_PATIENCE);
    ts_task *third = start_holder(TS_WRITE(scene.objects[FIRST]), go_on_to, scene.objects[KEPT]);
    ts_task *owner = start_holder(TS_READ(scene.objects[BUSY]), go_on_against_the_ranks_to, scene.objects[FIRST]);
    ts_task *victim = queue_victim('v');
    pass_victims();
    ts_signal_trigger(scene.go);
    EXPECT_OK(ts_join(third));
    EXPECT_OK(ts_join(owner));
    EXPECT_OK(ts_join(victim));
    scene_end();
    EXPECT_TEXT(notes(), "ghv");
}

/* The holder of BUSY waits for a signal, which comes only after that many requests have passed the victims. */
static void expect_passes(const char *victims, size_t passes, size_t patience)
{
    scene_begin(patience);
    ts_task *owner = start_holder(TS_READ(scene.objects[BUSY]), wait_body, scene.go);
    for (size_t i = 0; victims[i]; i++) {
        EXPECT_OK(ts_detach(queue_victim(victims[i])));
    }
    for (size_t i = 0; i < passes; i++) {
        pass_victims();
    }
    EXPECT_TEXT(notes(), "");
    ts_signal_trigger(scene.go);
    EXPECT_OK(ts_join(owner));
    scene_end();
    EXPECT_TEXT(notes(), victims);
}

TEST(a_holder_may_wait_for_a_signal_from_work_that_is_behind_a_promoted_turn) { expect_passes("v", 2, LONG_PATIENCE); }
TEST(a_holder_may_wait_for_any_number_of_requests_to_pass) { expect_passes("v", 1000, 0); }
TEST(turns_keep_their_order_across_a_demotion) { expect_passes("vabc", 2, LONG_PATIENCE); }

#if TS_ENABLED_RULES & TS_RULE_CIRCULAR_WAIT
DEATH_TEST(a_cycle_that_outlasts_a_demotion_is_reported, "circular_wait", "busy", "first")
{
    scene_begin(LONG_PATIENCE);
    ts_task *third = start_holder(TS_WRITE(scene.objects[FIRST]), go_on_to, scene.objects[BUSY]);
    start_holder(TS_READ(scene.objects[BUSY]), go_on_against_the_ranks_to, scene.objects[FIRST]);
    queue_victim('v');
    pass_victims();
    ts_signal_trigger(scene.go);
    ts_join(third);
}
#endif

#endif
