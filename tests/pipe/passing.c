/* A stream of holders' requests does not starve a queued access. Each request in a stream holds its object until
 * it is told to leave, and the next is always queued before that, so the object is never free for the victim. */
#include "support/test.h"

enum { LENGTH = 16, DEPTH = 3 };

typedef struct stream {
    ts_guarded *outer;
    ts_use use;
    ts_signal *leave[LENGTH];
    ts_task *tasks[LENGTH];
    size_t submitted;
} stream;

static void submit_next(stream *self)
{
    ts_signal *leave = ts_signal_create(NULL);
    self->leave[self->submitted] = leave;
    self->tasks[self->submitted++] = ts_access_async(&self->use, 1, wait_body, leave, NULL);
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

static void stream_finish(stream *self)
{
    for (size_t i = 0; i < LENGTH; i++) {
        EXPECT_OK(ts_join(self->tasks[i]));
        ts_signal_release(self->leave[i]);
    }
}

/* Runs the streams to their ends, and expects the victim to have run while they were still going. */
static void expect_gets_in(stream *streams, size_t stream_count, const ts_use *uses, size_t count)
{
    ts_task *victim = NULL;
    for (size_t step = 0; step < LENGTH + DEPTH; step++) {
        if (step == DEPTH) {
            victim = ts_access_async(uses, count, idle_body, NULL, NULL);
        } else if (step == LENGTH - 1) {
            EXPECT_OK(ts_poll(victim));
        }
        for (stream *one = streams; one < streams + stream_count; one++) {
            if (step < LENGTH) {
                stream_submit(one);
            }
            if (step >= DEPTH) {
                ts_signal_trigger(one->leave[step - DEPTH]);
                ts_pump();
            }
        }
    }
    for (size_t i = 0; i < stream_count; i++) {
        stream_finish(&streams[i]);
    }
    EXPECT_OK(ts_join(victim));
}

/* The victim writes the objects of these ranks; '0' is unranked. Streams go from rank 2 to 3, and from 4 to 5. */
static void expect_no_starving(const char *ranks, size_t stream_count)
{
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
        expect_gets_in(streams, stream_count, uses, strlen(ranks));
    }
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        ts_guarded_destroy(objects[i]);
    }
}

TEST_IN(SINGLE_THREADED, a_stream_lets_in_an_access_to_its_object) { expect_no_starving("3", 1); }
TEST_IN(SINGLE_THREADED, a_stream_lets_in_an_access_that_also_needs_a_higher_object) { expect_no_starving("35", 1); }
TEST_IN(SINGLE_THREADED, a_stream_lets_in_an_access_that_also_needs_a_lower_object) { expect_no_starving("13", 1); }
TEST_IN(SINGLE_THREADED, a_stream_lets_in_an_access_that_also_needs_an_unranked_object) { expect_no_starving("03", 1); }
TEST_IN(SINGLE_THREADED, a_stream_lets_in_an_access_that_also_needs_its_outer_object) { expect_no_starving("23", 1); }
TEST_IN(SINGLE_THREADED, two_streams_let_in_an_access_to_both_their_objects) { expect_no_starving("135", 2); }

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
