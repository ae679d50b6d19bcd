#include "support/test.h"

#include <ts/threads.h>

#define REASON "no level 7 in maps"

static void fail_saying(void *arg)
{
    (void)arg;
    ts_fail_with(TS_OK, "this is no failure");
    ts_fail_with(TS_SYSTEM_ERROR, "no level %d in %s", 7, "maps");
    ts_fail_with(TS_FAILED, "the first one stands");
}

static void body_fails(void *const objects[], void *arg) { (void)objects, fail_saying(arg); }
static void index_fails(size_t index, void *arg) { (void)index, fail_saying(arg); }
static void worker_fails(unsigned worker, void *arg) { (void)worker, fail_saying(arg); }
static void range_fails(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot, fail_saying(arg);
}

static void expect_reason(ts_site site, ts_status status)
{
    test_expect_status(site, "the call", status, TS_SYSTEM_ERROR);
    test_expect_error(site, TS_SYSTEM_ERROR, "failed with TS_SYSTEM_ERROR: " REASON);
}
#define EXPECT_REASON(call) expect_reason(TS_SITE, call)

DUAL_TEST(a_tasks_message_reaches_each_way_of_asking)
{
    ts_task *task = ts_launch(fail_saying, NULL, &(ts_task_options){.name = "load"});
    EXPECT_REASON(ts_await(task));
    EXPECT_ERROR(TS_SYSTEM_ERROR, TS_SAFETY_CHECKS ? "task \"load\" (" : "failure.c:");
    EXPECT_REASON(ts_poll(task));
    EXPECT_REASON(ts_await_for(task, NULL));
    EXPECT_REASON(ts_await_all(&task, 1, NULL));
    EXPECT_REASON(ts_join(task));
    int result = 0;
    const ts_task_options with_result = {.result_size = sizeof result, .result_destroy = idle_task};
    EXPECT_REASON(ts_join_result(ts_launch(fail_saying, NULL, &with_result), &result, sizeof result));
    EXPECT_REASON(ts_join(ts_launch_after(1000, fail_saying, NULL, NULL)));
}

DUAL_TEST(a_message_comes_out_of_every_kind_of_body)
{
    ts_guarded *object = int_create("object", 0);
    EXPECT_REASON(ts_join(ts_access_async(TS_USES(TS_WRITE(object)), body_fails, NULL, NULL)));
    EXPECT_REASON(ts_parallel_for(1000, range_fails, NULL, NULL));
    EXPECT_REASON(ts_join(ts_parallel_for_async(1000, range_fails, NULL, NULL)));
    EXPECT_REASON(ts_blocking_call(fail_saying, NULL));
    EXPECT_REASON(ts_on_every_worker(worker_fails, NULL, NULL));

    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch(group, fail_saying, NULL, NULL));
    EXPECT_REASON(ts_group_wait(group));
    EXPECT_OK(ts_group_launch_bulk(group, 100, index_fails, NULL, NULL));
    EXPECT_REASON(ts_group_wait(group));
    ts_group_destroy(group);

    ts_graph *graph = graph_of_one(TS_USES(TS_WRITE(object)), body_fails, NULL);
    EXPECT_REASON(ts_graph_run(graph, NULL));
    EXPECT_REASON(ts_join(ts_graph_run_async(graph, NULL)));
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

static void access_and_fail(void *object)
{
    EXPECT_REASON(ts_access(TS_USES(TS_WRITE(object)), body_fails, NULL, NULL));
}

TEST(an_access_gives_its_message_to_its_caller_and_to_its_task)
{
    ts_guarded *object = int_create("object", 0);
    access_and_fail(object);
    EXPECT_REASON(ts_join(ts_launch(access_and_fail, object, NULL)));
    ts_guarded_destroy(object);
}

typedef struct crowd {
    ts_group *group;
    ts_signal *go;
    counter told;
} crowd;

static void fail_on_signal(void *go) { wait_task(go), fail_saying(NULL); }

static void wait_for_group(void *arg)
{
    crowd *self = arg;
    EXPECT_REASON(ts_group_wait(self->group));
    counter_add(&self->told, 1);
}

TEST_IN(ORDERED, each_waiter_of_a_group_gets_the_message)
{
    crowd self = {.group = ts_group_create(NULL), .go = ts_signal_create(NULL)};
    ASSERT_OK(ts_group_launch(self.group, fail_on_signal, self.go, NULL));
    ts_task *waiters[] = {ts_launch(wait_for_group, &self, NULL), ts_launch(wait_for_group, &self, NULL),
                          ts_launch(trigger_task, self.go, &(ts_task_options){.priority = TS_PRIORITY_LOW})};
    EXPECT_OK(ts_await_all(waiters, COUNT_OF(waiters), NULL));
    EXPECT_EQ(counter_get(&self.told), 2);
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        ts_task_release(waiters[i]);
    }
    ts_group_destroy(self.group);
    ts_signal_release(self.go);
}

static void destroy_group(void *group) { ts_group_destroy(group); }

/* The destroyer is the more urgent, so it has gone by the time that the waiter goes on. */
TEST_IN(ORDERED, a_waiter_gets_the_message_from_a_group_that_was_destroyed_meanwhile)
{
    const ts_task_options high = {.priority = TS_PRIORITY_HIGH};
    crowd self = {.group = ts_group_create(NULL), .go = ts_signal_create(NULL)};
    ASSERT_OK(ts_group_launch(self.group, fail_on_signal, self.go, NULL));
    ts_task *waiter = ts_launch(wait_for_group, &self, NULL);
    workers_flush();
    ts_task *destroyer = ts_launch(destroy_group, self.group, &high);
    workers_flush();
    ts_signal_trigger(self.go);
    EXPECT_OK(ts_join(destroyer));
    EXPECT_OK(ts_join(waiter));
    EXPECT_EQ(counter_get(&self.told), 1);
    ts_signal_release(self.go);
}

static void fail_unheard(void *object)
{
    const ts_task_options destructors = {.arg_destroy = fail_saying, .result_size = 1, .result_destroy = fail_saying};
    const ts_parallel_options loop = {.arg_destroy = fail_saying};
    ts_group *group = ts_group_create(NULL);
    ts_detach(ts_launch(fail_saying, NULL, NULL));
    ts_detach(ts_access_async(TS_USES(TS_WRITE(object)), body_fails, NULL, NULL));
    ts_join(ts_launch(idle_task, NULL, &destructors));
    ts_join(ts_parallel_for_async(100, range_fails, NULL, &loop));
    ts_group_launch_bulk(group, 10, index_fails, NULL, NULL);
    ts_group_destroy(group);
    EXPECT(int_read(object) == 0);
}

static void fail_unheard_in_a_task(void *object) { ts_join(ts_launch(fail_unheard, object, NULL)); }

TEST(a_message_that_nobody_reads_is_freed)
{
    ts_guarded *object = int_create("object", 0);
    EXPECT(allocator_goes_quiet(fail_unheard_in_a_task, object));
    ts_guarded_destroy(object);

    const size_t before = allocator_live_bytes();
    for (int i = 0; i < 10000; i++) {
        ts_guarded_destroy(ts_guarded_create(1, &(ts_guarded_options){.destroy = fail_saying}));
    }
    EXPECT(allocator_live_bytes() < before + 100000);
}

static void fail_with_text(void *text) { ts_fail_with(TS_FAILED, "%s", (const char *)text); }

TEST(a_message_stays_text_and_a_long_one_is_cut)
{
    static char steering[] = "one\ntwo\x1b[31m \xc2\x9b %s";
    EXPECT_STATUS(ts_join(ts_launch(fail_with_text, steering, NULL)), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, ": one two [31m    %s");

    static char essay[5000];
    memset(essay, 'x', sizeof essay - 1);
    EXPECT_STATUS(ts_join(ts_launch(fail_with_text, essay, NULL)), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "TS_FAILED: xxxxxxxx");
    EXPECT(strlen(ts_error_message()) < 1024);
}

DEATH_TEST_IN(ONE_WORKER, a_message_needs_a_body_to_fail, "ts_fail_with(TS_SYSTEM_ERROR) was called outside")
{
    fail_saying(NULL);
}
