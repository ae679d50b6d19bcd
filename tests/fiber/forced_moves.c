/* A task that must change threads at every wait. Its checks are all in one function, where an optimiser
 * that sees into ts could keep a thread-local's address from before the wait. */
#include "support/test.h"

#include <errno.h>

enum { MOVES = 50 };

typedef struct traveller {
    ts_token *token;
    ts_guarded *object;
    counter moves;
} traveller;

typedef struct eviction {
    traveller *traveller;
    ts_signal *signal;
    unsigned move;
} eviction;

/* Runs on the worker that the traveller has just left, and keeps it until the traveller has resumed. */
static void evict(void *arg)
{
    const eviction *self = arg;
    thread_set_errno(-1);
    ts_signal_trigger(self->signal);
    counter_wait(&self->traveller->moves, self->move + 1);
    ts_signal_release(self->signal);
}

static void note_thread(unsigned worker, void *threads) { ((const void **)threads)[worker] = thread_id(); }

static const void *worker_threads[8];

static void travel(void *const objects[], void *arg)
{
    (void)objects;
    traveller *self = arg;
    unsigned *result = ts_result(sizeof *result);
    for (unsigned move = 0; move < MOVES; move++) {
        const int before = ts_worker_index();
        eviction job = {self, ts_signal_create(NULL), move};
        const ts_task_options here = {
            .arg_size = sizeof job, .affinity = TS_AFFINITY_WORKER, .worker = (unsigned)before};
        EXPECT_OK(ts_detach(ts_launch(evict, &job, &here)));
        thread_set_errno(EDOM);
        EXPECT_OK(ts_signal_wait(job.signal));
        const int after = ts_worker_index();
        EXPECT_EQ(thread_errno(), EDOM);
        EXPECT(after != before && after >= 0 && worker_threads[after] == thread_id());
        EXPECT(ts_current_token() == self->token && ts_holds(self->object, TS_MODE_WRITE));
        EXPECT(ts_result(sizeof *result) == result);
        EXPECT(!ts_launch(NULL, NULL, NULL));
        EXPECT_ERROR(TS_INVALID, "fn is NULL");
        *result = counter_add(&self->moves, 1);
    }
}

TEST_IN(PARALLEL, a_task_that_moves_at_every_wait_is_still_itself)
{
    ASSERT_OK(ts_on_every_worker(note_thread, (void *)worker_threads, NULL));
    traveller self = {.token = ts_token_create(), .object = int_create("object", 0)};
    unsigned moves = 0;
    const ts_task_options options = {.token = self.token, .result_size = sizeof moves, .may_migrate = true};
    ts_task *task = ts_access_async(TS_USES(TS_WRITE(self.object)), travel, &self, &options);
    counter_wait(&self.moves, 1); /* so that it does not start on this thread */
    ASSERT_OK(ts_join_result(task, &moves, sizeof moves));
    ck_assert_uint_eq(moves, MOVES);
    ts_scheduler_destroy();
    ts_guarded_destroy(self.object);
    ts_token_release(self.token);
}

/* Plain errno, whose address the compiler may keep: that is what pinning is for. */
static void keep_errno_in_place(size_t index, void *arg)
{
    (void)arg;
    const volatile int *address = &errno;
    for (int i = 0; i < MOVES; i++) {
        errno = (int)index + 1;
        EXPECT_OK(ts_sleep(1, NULL));
        EXPECT_EQ(*address, index + 1);
        EXPECT_EQ(thread_errno(), index + 1);
    }
}

TEST(a_pinned_task_keeps_its_errno_where_it_was)
{
    ts_group *group = ts_group_create(NULL);
    ASSERT_OK(ts_group_launch_bulk(group, 16, keep_errno_in_place, NULL, &(ts_task_options){.pinned = true}));
    ASSERT_OK(ts_group_wait(group));
    ts_group_destroy(group);
}
