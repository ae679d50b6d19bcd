/* TS_ENSURE, the handlers, and the two dumps. */
#include "support/test.h"

#include <stdlib.h>

/* ---- TS_ENSURE ---- */

typedef struct inbox {
    int count;
    char latest[512];
} inbox;

static void receive(const char *report, void *user)
{
    inbox *self = user;
    self->count++;
    snprintf(self->latest, sizeof self->latest, "%s", report);
}

TEST_IN(NO_SCHEDULER, an_ensure_yields_its_value_counts_every_failure_and_reports_once_per_site)
{
    inbox reports = {0};
    int evaluations = 0;
    int held = 0;
    const size_t before = ts_ensure_failure_count();
    ts_set_ensure_handler(receive, &reports);
    test_expect_ensures(4);
    for (int players = 0; players < 5; players++) {
        held += TS_ENSURE(++evaluations && players < 2, "too many players");
    }
    EXPECT_EQ(reports.count, TS_SAFETY_CHECKS);
    EXPECT(!TS_SAFETY_CHECKS || (strstr(reports.latest, "too many players") && strstr(reports.latest, "players < 2") &&
                                 strstr(reports.latest, "reports.c:")));
    TS_ENSURE(held == 0, "another site");
    ts_set_ensure_handler(NULL, NULL);
    EXPECT_EQ(evaluations, 5);
    EXPECT_EQ(held, 2);
    EXPECT_EQ(reports.count, 2 * TS_SAFETY_CHECKS);
    EXPECT_EQ(ts_ensure_failure_count() - before, 4 * TS_SAFETY_CHECKS);
}

static void count_report(const char *report, void *reports)
{
    (void)report;
    count_task(reports);
}

static void fail_an_ensure(size_t index, void *arg) { TS_ENSURE(index > 100 && arg, "on many threads"); }

TEST_IN(NO_SCHEDULER, threads_that_fail_one_ensure_together_make_one_report)
{
    counter reports = {0};
    ts_set_ensure_handler(count_report, &reports);
    test_expect_ensures(4);
    threads_run(4, fail_an_ensure, NULL);
    ts_set_ensure_handler(NULL, NULL);
    ck_assert_uint_eq(counter_get(&reports), TS_SAFETY_CHECKS);
}

#if TS_SAFETY_CHECKS

/* Only the test below runs this, in a child. */
TEST_IN(NO_SCHEDULER, an_ensure_fails_if_asked_to) { TS_ENSURE(!test_is_child(), "nobody expects this"); }

TEST_IN(NO_SCHEDULER, an_ensure_goes_to_stderr_and_fails_a_test_that_did_not_expect_it)
{
    static tsi_process_result child;
    const char *const arguments[] = {test_program(), "--die", "an_ensure_fails_if_asked_to", NULL};
    ck_assert_int_eq(tsi_process_run_self(arguments, &child), 0);
    ck_assert(!child.aborted && child.status == EXIT_FAILURE);
    ck_assert_ptr_nonnull(strstr(child.errors, "ts: ensure failed: nobody expects this"));
}

#endif

/* ---- Fatal reports ---- */

static void print_with_a_postscript(const char *report, void *postscript)
{
    fprintf(stderr, "%.300s%s\n", report, (const char *)postscript);
    fflush(stderr);
}

DEATH_TEST_IN(NO_SCHEDULER, a_fatal_handler_gets_the_report_and_the_process_still_aborts, "no guard is open", "handled")
{
    static char postscript[] = "handled";
    ts_set_fatal_handler(print_with_a_postscript, postscript);
    ts_guard_end();
}

static void break_another_rule(const char *report, void *user)
{
    (void)report, (void)user;
    ts_fail(TS_FAILED);
}

DEATH_TEST_IN(NO_SCHEDULER, a_fatal_in_the_fatal_handler_goes_to_stderr, "ts_fail")
{
    ts_set_fatal_handler(break_another_rule, NULL);
    ts_guard_end();
}

DEATH_TEST_IN(NO_SCHEDULER, a_name_stays_on_its_line, "object \"%s one two [2J\"")
{
    ts_guarded *object = int_create("%s one\ntwo\033[2J", 0);
    ts_guard_write(object);
    ts_guarded_destroy(object);
}

/* ---- Dumps ---- */

static char dumped[1 << 16];

static size_t read_dump(size_t (*dump)(FILE *stream))
{
    FILE *stream = scratch_file();
    ck_assert_ptr_nonnull(stream);
    const size_t count = dump(stream);
    ck_assert_int_eq(fseek(stream, 0, SEEK_SET), 0);
    dumped[fread(dumped, 1, sizeof dumped - 1, stream)] = '\0';
    fclose(stream);
    return count;
}

#if TS_SAFETY_CHECKS

static TSI_NOINLINE void idle_until_told(void *signal)
{
    thread_set_errno(42);
    EXPECT_OK(ts_signal_wait(signal));
    EXPECT_EQ(thread_errno(), 42);
}

TEST(a_dump_shows_a_suspended_task_and_leaves_it_as_it_was)
{
    ts_signal *bell = ts_signal_create(&(ts_signal_options){.name = "the bell"});
    ts_task *task = launch_until_suspended(idle_until_told, bell, &(ts_task_options){.name = "boxer", .pinned = true});
    for (int i = 0; i < 2; i++) {
        ck_assert_uint_eq(read_dump(ts_dump_tasks), 1);
        EXPECT(strstr(dumped, "task \"boxer\"") && strstr(dumped, "awaits signal \"the bell\""));
#ifdef TEST_TRACES_HAVE_NAMES
        EXPECT(strstr(dumped, "idle_until_told"));
#endif
    }
    ts_signal_trigger(bell);
    ASSERT_OK(ts_join(task));
    ck_assert_uint_eq(read_dump(ts_dump_tasks), 0);
    ts_signal_release(bell);
}

static void nap_and_increment(void *const objects[], void *arg)
{
    EXPECT_OK(ts_sleep(TS_MICROSECONDS(20), NULL));
    increment_body(objects, arg);
}

static void take_turns(size_t index, void *object)
{
    (void)index;
    for (int i = 0; i < 50; i++) {
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), nap_and_increment, NULL, NULL));
    }
}

static void dump_until_told(void *done)
{
    FILE *stream = scratch_file();
    while (stream && counter_get(done) == 0) {
        ts_dump_tasks(stream);
        EXPECT_EQ(fseek(stream, 0, SEEK_SET), 0);
        tsi_os_yield();
    }
    EXPECT(stream && fclose(stream) == 0);
}

TEST(a_watchdog_may_dump_while_tasks_suspend_and_resume)
{
    ts_guarded *object = int_create(NULL, 0);
    ts_group *group = ts_group_create(NULL);
    counter done = {0};
    outside_thread watchdog;
    thread_start(&watchdog, dump_until_told, &done);
    ASSERT_OK(ts_group_launch_bulk(group, 4, take_turns, object, NULL));
    ts_group_destroy(group);
    counter_add(&done, 1);
    thread_join(&watchdog);
    ck_assert_int_eq(int_read(object), 200);
    ts_guarded_destroy(object);
}

TEST(unreleased_handles_are_listed_with_their_sites_after_the_scheduler_has_gone)
{
    ts_task *task = ts_launch_at("leaky.c:1", idle_task, NULL, &(ts_task_options){.name = "forgotten"});
    ts_signal *signal = ts_signal_create_at("leaky.c:2", NULL);
    ts_guarded *object = ts_guarded_create_at("leaky.c:3", 8, &(ts_guarded_options){.name = "luggage"});
    ts_graph *graph = ts_graph_create_at("leaky.c:4", NULL);
    ASSERT_OK(ts_detach(ts_launch(idle_task, NULL, NULL)));
    ts_scheduler_destroy();
    ts_group *group = ts_group_create_at("leaky.c:5", NULL);

    ck_assert_uint_eq(read_dump(ts_dump_handles), 5);
    EXPECT(strstr(dumped, "task \"forgotten\" (leaky.c:1)") && strstr(dumped, "signal (leaky.c:2)"));
    EXPECT(strstr(dumped, "object \"luggage\" (leaky.c:3)") && strstr(dumped, "graph (leaky.c:4)"));
    EXPECT(strstr(dumped, "group (leaky.c:5)"));
    ts_task_release(task);
    ts_signal_release(signal);
    ts_guarded_destroy(object);
    ts_graph_destroy(graph);
    ts_group_destroy(group);
    ck_assert_uint_eq(read_dump(ts_dump_handles), 0);
}

DEATH_TEST_IN(SINGLE_THREADED, using_a_joined_task_is_fatal, "released handle", "task \"spent\" (maker.c:1)",
              "ts_await (user.c:2)", "fix:")
{
    ts_task *task = ts_launch_at("maker.c:1", idle_task, NULL, &(ts_task_options){.name = "spent"});
    ts_join(task);
    ts_await_at("user.c:2", task);
}

DEATH_TEST(releasing_a_task_twice_is_fatal_while_it_still_runs, "released handle", "ts_task_release", "\"busy\"")
{
    ts_task *task = ts_launch(wait_task, ts_signal_create(NULL), &(ts_task_options){.name = "busy"});
    ts_detach(task);
    ts_task_release(task);
}

DEATH_TEST_IN(SERIAL, triggering_a_released_signal_is_fatal, "released handle", "ts_signal_trigger", "signal \"bell\"")
{
    ts_signal *signal = ts_signal_create(&(ts_signal_options){.name = "bell"});
    ts_signal_release(signal);
    ts_signal_trigger(signal);
}

static void keep_memory(void *memory, size_t size, void *user) { (void)memory, (void)size, (void)user; }

DEATH_TEST_IN(SERIAL, declaring_a_destroyed_object_is_fatal, "released handle", "ts_access (user.c:2)", "on object")
{
    ts_scheduler_config config = test_config();
    config.allocator = &(ts_allocator){.allocate = counting_allocator.allocate, .deallocate = keep_memory};
    test_restart(&config);
    ts_guarded *object = int_create("gone", 0);
    ts_guarded_destroy(object);
    ts_access_at("user.c:2", TS_USES(TS_READ(object)), idle_body, NULL, NULL);
}

DEATH_TEST_IN(SERIAL, giving_a_released_token_to_a_task_is_fatal, "released handle", "on token")
{
    ts_token *token = ts_token_create();
    ts_token_release(token);
    ts_detach(ts_launch(idle_task, NULL, &(ts_task_options){.token = token}));
}

#else

TEST_IN(NO_SCHEDULER, shipping_has_nothing_to_dump)
{
    ck_assert_uint_eq(read_dump(ts_dump_handles), 0);
    ck_assert_uint_eq(read_dump(ts_dump_tasks), 0);
    EXPECT(strstr(dumped, TS_ENABLED_RULES & ~TS_RULE_AWAIT_UNDER_GUARD ? "0 waiting" : "keeps no record"));
}

#endif
