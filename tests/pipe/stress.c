/* Seeded programs that obey the rank rule, and so must never deadlock: each body asks for objects
 * above all that it holds, in every way there is and at every priority, while tokens cancel some of the requests. */
#include "support/test.h"

enum { OBJECTS = 6, ROOTS = 12, THREADS = 2, REQUESTS = 12, SEEDS = 4 };

typedef struct arena {
    ts_guarded *objects[OBJECTS]; /* in rank order */
    counter writes[OBJECTS];
    counter occupants[OBJECTS];
    uint64_t seed;
} arena;

typedef struct request {
    arena *arena;
    uint64_t seed;
    unsigned count;
    unsigned indices[3]; /* ascending */
    ts_use uses[3];
} request;

enum { READER = 1, WRITER = 1 << 16 };

static void issue(arena *shared, uint64_t *seed, unsigned lowest);

static void enter_objects(const request *self, void *const objects[])
{
    for (unsigned i = 0; i < self->count; i++) {
        counter *occupants = &self->arena->occupants[self->indices[i]];
        if (self->uses[i].mode == TS_MODE_WRITE) {
            increment_body(&objects[i], NULL);
            EXPECT_EQ(counter_add(occupants, WRITER), WRITER);
            counter_add(&self->arena->writes[self->indices[i]], 1);
        } else {
            int value = *(const int *)objects[i];
            EXPECT(counter_add(occupants, READER) < WRITER);
            EXPECT_EQ(value, counter_get(&self->arena->writes[self->indices[i]]));
        }
    }
}

static void leave_objects(const request *self)
{
    for (unsigned i = 0; i < self->count; i++) {
        EXPECT(ts_holds(self->uses[i].object, self->uses[i].mode));
        unsigned share = self->uses[i].mode == TS_MODE_WRITE ? WRITER : READER;
        counter_add(&self->arena->occupants[self->indices[i]], 0U - share);
    }
}

static void serve(void *const objects[], void *arg)
{
    request *self = arg;
    enter_objects(self, objects);
    if (random_below(&self->seed, 2)) {
        EXPECT_OK(ts_join(ts_launch(idle_task, NULL, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
    }
    ts_status lent = ts_access(self->uses, 1, idle_body, NULL, NULL);
    EXPECT(lent == TS_OK || (lent == TS_CANCELLED && ts_cancelled()));
    for (unsigned nested = random_below(&self->seed, 3); nested > 0; nested--) {
        issue(self->arena, &self->seed, self->indices[self->count - 1] + 1);
    }
    leave_objects(self);
}

static ts_status submit(request *self, unsigned way, ts_token *token)
{
    void *values[3];
    ts_status status = TS_OK;
    const ts_priority priority = (ts_priority)(TS_PRIORITY_HIGH + self->seed % 3);
    ts_task_options options = {.priority = priority, .token = token, .arg_size = sizeof *self};
    switch (way) {
    case 0:
    case 1:
        return ts_access(self->uses, self->count, serve, self, &(ts_access_options){.token = token});
    case 2:
    case 3:
        return ts_join(ts_access_async(self->uses, self->count, serve, self, &options));
    case 4:
        return ts_detach(ts_access_async(self->uses, self->count, serve, self, &options));
    case 5: {
        ts_graph *graph = graph_of_one(self->uses, self->count, serve, self);
        status = ts_graph_run(graph, &(ts_run_options){.token = token});
        ts_graph_destroy(graph);
        return status;
    }
    default:
        status =
            way == 6 ? ts_guard_begin(self->uses, self->count, values) : ts_guard_try(self->uses, self->count, values);
        if (status == TS_OK) {
            enter_objects(self, values);
            leave_objects(self);
            ts_guard_end();
        }
        return way == 7 && status == TS_PENDING ? TS_OK : status;
    }
}

static void issue(arena *shared, uint64_t *seed, unsigned lowest)
{
    request self = {.arena = shared, .seed = random_below(seed, 1U << 30)};
    for (unsigned i = lowest; i < OBJECTS && self.count < COUNT_OF(self.uses); i++) {
        if (random_below(seed, 3) == 0) {
            self.indices[self.count] = i;
            self.uses[self.count++] =
                random_below(seed, 2) ? TS_READ(shared->objects[i]) : TS_WRITE(shared->objects[i]);
        }
    }
    if (self.count == 0) {
        return;
    }
    ts_token *token = random_below(seed, 4) == 0 ? ts_token_create() : NULL;
    ts_task *canceller = token ? ts_launch(cancel_task, token, NULL) : NULL;
    ts_status status = submit(&self, random_below(seed, 8), token);
    EXPECT(status == TS_OK || (status == TS_CANCELLED && (ts_token_cancelled(token) || ts_cancelled())));
    if (token) {
        EXPECT_OK(ts_join(canceller));
        ts_token_release(token);
    }
}

static void issue_many(size_t index, void *arg)
{
    arena *shared = arg;
    uint64_t seed = shared->seed * 1000 + index;
    for (int i = 0; i < REQUESTS; i++) {
        issue(shared, &seed, 0);
    }
}

static void issue_from_outside(size_t index, void *arg) { issue_many(ROOTS + index, arg); }

TEST(ranked_nesting_with_cancellation_never_deadlocks_or_overlaps_a_writer)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        arena shared = {.seed = seed};
        for (unsigned i = 0; i < OBJECTS; i++) {
            shared.objects[i] = int_create(NULL, i + 1);
        }
        ts_group *group = ts_group_create(NULL);
        ASSERT_OK(ts_group_launch_bulk(group, ROOTS, issue_many, &shared, NULL));
        threads_run(THREADS, issue_from_outside, &shared);
        ts_group_destroy(group);

        /* Detached requests may still be making others. */
        ts_scheduler_config config = test_config();
        test_restart(&config);
        for (unsigned i = 0; i < OBJECTS; i++) {
            ck_assert_uint_gt(counter_get(&shared.writes[i]), 0);
            EXPECT_EQ(int_read(shared.objects[i]), counter_get(&shared.writes[i]));
            EXPECT(object_is_free(shared.objects[i]));
            ts_guarded_destroy(shared.objects[i]);
        }
    }
}
