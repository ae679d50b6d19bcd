/* A long queue of requests that were made under objects of many ranks. */
#include "pipe/queue.h"
#include "support/test.h"

enum { RANKS = 300, REQUESTS = 10000, TOP_RANK = 10 * RANKS };

static struct {
    ts_guarded *hot;
    ts_guarded *outer[RANKS];
    ts_guarded *between[RANKS]; /* Each ranks just above that one of `outer`. */
    struct request {
        unsigned rank;
        ts_token *token;
        ts_task *task;
    } requests[REQUESTS];
    const struct request *latest; /* to have run */
} scene;

static void scene_begin(void)
{
    memset(&scene, 0, sizeof scene);
    scene.hot = int_create("hot", TOP_RANK);
    for (unsigned i = 0; i < RANKS; i++) {
        scene.outer[i] = int_create("outer", 2 * i + 1);
        scene.between[i] = int_create("between", 2 * i + 2);
    }
}

static void scene_destroy(void)
{
    ts_guarded_destroy(scene.hot);
    for (unsigned i = 0; i < RANKS; i++) {
        ts_guarded_destroy(scene.outer[i]);
        ts_guarded_destroy(scene.between[i]);
    }
}

static void scene_end(void)
{
    unsigned ran = 0;
    for (struct request *each = scene.requests; each < scene.requests + REQUESTS && each->task; each++) {
        const ts_status status = ts_join(each->task);
        EXPECT(status == TS_OK || ts_token_cancelled(each->token));
        ran += status == TS_OK;
        ts_token_release(each->token);
    }
    EXPECT(ran > 0);
    EXPECT_EQ(int_read(scene.hot), ran);
    scene_destroy();
}

/* Makes the request at that index, under an object of a random rank, and now and then cancels an earlier one. */
static void submit(unsigned index, bool takes_between, ts_body_fn fn, uint64_t *random)
{
    struct request *self = &scene.requests[index];
    self->rank = random_below(random, RANKS);
    self->token = ts_token_create();
    const ts_use uses[] = {TS_WRITE(scene.hot), TS_READ(scene.between[self->rank])};
    ts_guard_write(scene.outer[self->rank]);
    self->task = ts_access_async(uses, takes_between ? 2 : 1, fn, self, &(ts_task_options){.token = self->token});
    ts_guard_end();
    if (random_below(random, 3) == 0) {
        ts_token_cancel(scene.requests[random_below(random, index + 1)].token);
    }
}

static void expect_in_order(void *const objects[], void *arg)
{
    const struct request *self = arg;
    const struct request *latest = scene.latest;
    EXPECT(!latest || latest->rank > self->rank || (latest->rank == self->rank && latest < self));
    scene.latest = self;
    increment_body(objects, NULL);
}

/* Each also waits for an object that ranks below those who pass it, so none is promoted. */
TEST(many_requests_run_by_rank_and_then_in_the_order_submitted)
{
    scene_begin();
    ts_use held[RANKS + 1] = {[RANKS] = TS_WRITE(scene.hot)};
    for (unsigned i = 0; i < RANKS; i++) {
        held[i] = TS_WRITE(scene.between[i]);
    }
    ts_signal *go = ts_signal_create(NULL);
    ts_task *owner = ts_access_async(held, COUNT_OF(held), wait_body, go, NULL);
    uint64_t random = 1;
    for (unsigned i = 0; i < REQUESTS; i++) {
        submit(i, true, expect_in_order, &random);
    }
    ts_signal_trigger(go);
    EXPECT_OK(ts_join(owner));
    scene_end();
    ts_signal_release(go);
}

static void read_hot_often(void *const objects[], void *arg)
{
    wait_body(objects, arg);
    for (unsigned i = 0; i < REQUESTS; i++) {
        EXPECT_EQ(int_read(scene.hot), 0);
    }
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(scene.hot)), increment_body, NULL, NULL));
    EXPECT_EQ(int_read(scene.hot), 1);
}

static void expect_one_write_and_count(void *const objects[], void *arg)
{
    EXPECT_EQ(*(const int *)objects[1], 1);
    increment_body(objects, arg);
}

TEST(a_holder_reads_and_writes_past_many_readers_that_wait_for_it)
{
    scene_begin();
    ts_signal *go = ts_signal_create(NULL);
    const ts_use uses[] = {TS_WRITE(scene.outer[0]), TS_READ(scene.hot)};
    ts_task *owner = ts_access_async(uses, 1, read_hot_often, go, NULL);
    for (unsigned i = 0; i < REQUESTS; i++) {
        EXPECT_OK(ts_detach(ts_access_async(uses, 2, expect_one_write_and_count, NULL, NULL)));
    }
    ts_task *last = ts_access_async(TS_USES(TS_WRITE(scene.hot)), increment_body, NULL, NULL);
    ts_signal_trigger(go);
    EXPECT_OK(ts_join(owner));
    EXPECT_OK(ts_join(last));
    EXPECT_EQ(int_read(scene.outer[0]), REQUESTS);
    EXPECT_EQ(int_read(scene.hot), 2);
    ts_signal_release(go);
    scene_destroy();
}

TEST_IN(SINGLE_THREADED, a_write_that_passes_a_waiting_reader_still_waits_for_a_running_one)
{
    scene_begin();
    holder reader;
    holder_start(&reader, TS_READ(scene.hot));
    ts_guard_write(scene.outer[0]);
    ts_task *passed =
        ts_access_async(TS_USES(TS_WRITE(scene.outer[0]), TS_READ(scene.hot)), note_body, LETTER('p'), NULL);
    ts_task *read = ts_access_async(TS_USES(TS_READ(scene.hot)), note_body, LETTER('r'), NULL);
    ts_task *write = ts_access_async(TS_USES(TS_WRITE(scene.hot)), note_body, LETTER('w'), NULL);
    ts_guard_end();
    ts_pump();
    EXPECT_TEXT(notes(), "r");
    holder_finish(&reader);
    EXPECT_OK(ts_join(read));
    EXPECT_OK(ts_join(write));
    EXPECT_OK(ts_join(passed));
    EXPECT_TEXT(notes(), "rwp");
    scene_destroy();
}

#ifndef TS_SHARED /* which hides the library's own functions */

/* Returns how many promoted turns it saw. */
static unsigned expect_levels_match_queue(const ts_guarded *object)
{
    unsigned promoted = 0;
    tsi_link *previous = NULL;
    TSI_LIST_EACH(node, &object->queue) {
        tsi_link *link = tsi_link_at(node);
        if (!previous || tsi_link_level(previous) != tsi_link_level(link)) {
            EXPECT(!previous || tsi_link_level(previous) > tsi_link_level(link));
            EXPECT(link->kept || tsi_levels_last_from(object, tsi_link_level(link) + 1) == previous);
        }
        promoted += tsi_turn_is_promoted(link->turn);
        previous = link;
    }
    EXPECT(tsi_levels_last_from(object, 1) == previous);
    return promoted;
}

TEST_IN(SINGLE_THREADED, the_index_of_levels_follows_promotions_demotions_and_withdrawals)
{
    tsi_promotions_set_patience(1);
    scene_begin();
    holder owner;
    holder_start(&owner, TS_WRITE(scene.hot));
    uint64_t random = 2;
    unsigned promoted = 0;
    unsigned falls = 0;
    for (unsigned i = 0; i < REQUESTS / 10; i++) {
        submit(i, i % 2, increment_body, &random);
        expect_levels_match_queue(scene.between[scene.requests[i].rank]);
        promoted = expect_levels_match_queue(scene.hot);
        if (i % 20 == 0) {
            ts_yield();
            ts_pump();
            falls += expect_levels_match_queue(scene.hot) < promoted;
        }
    }
    EXPECT(falls > 5);
    holder_finish(&owner);
    scene_end();
    tsi_promotions_set_patience(0);
}

#endif
