#include "support/test.h"

static ts_task *note_under(const ts_use *uses, size_t count, char letter)
{
    return ts_access_async(uses, count, note_body, LETTER(letter), NULL);
}

static void expect_on_caller(void *const objects[], void *arg)
{
    EXPECT(thread_id() == arg);
    increment_body(objects, NULL);
}

TEST(an_access_runs_on_its_caller_even_after_waiting_its_turn)
{
    ts_guarded *object = int_create("object", 0);
    for (int round = 1; round <= 20; round++) {
        EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(object)), increment_body, NULL, NULL)));
        EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), expect_on_caller, (void *)(uintptr_t)thread_id(), NULL));
        EXPECT_EQ(int_read(object), 2 * round);
    }
    ts_guarded_destroy(object);
}

enum { MANY = 100 };

static void expect_values_in_order(void *const objects[], void *arg)
{
    for (size_t i = 0; i < *(const size_t *)arg; i++) {
        TS_CHECK_READ(objects[i]);
        EXPECT_EQ(*(const size_t *)objects[i], i);
    }
    note('a');
}

DUAL_TEST(a_body_gets_any_number_of_values_in_the_order_declared)
{
    static const size_t counts[] = {0, 1, 2, 16, 17, MANY};
    ts_use uses[MANY];
    for (size_t made = 0; made < MANY; made++) {
        size_t i = made * 37 % MANY;
        ts_guarded *object = ts_guarded_create(sizeof i, &(ts_guarded_options){.initial = &i});
        uses[i] = i % 2 ? TS_READ(object) : TS_WRITE(object);
    }
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        size_t count = counts[i];
        ts_task *task = ts_access_async(uses, count, expect_values_in_order, &count, NULL);
        EXPECT_OK(ts_access(uses, count, expect_values_in_order, &count, NULL));
        EXPECT_OK(ts_join(task));
    }
    EXPECT_EQ(strlen(notes()), 2 * COUNT_OF(counts));
    for (size_t i = 0; i < MANY; i++) {
        ts_guarded_destroy(uses[i].object);
    }
}

static void expect_one_write_grant(void *const objects[], void *arg)
{
    EXPECT(objects[0] == objects[1] && objects[1] == objects[2]);
    EXPECT(ts_holds(arg, TS_MODE_WRITE) && ts_holds(arg, TS_MODE_READ));
    increment_body(objects, NULL);
}

DUAL_TEST(an_object_listed_twice_is_held_once_in_the_stronger_mode)
{
    ts_guarded *object = int_create("object", 0);
    ts_use uses[] = {TS_READ(object), TS_WRITE(object), TS_READ(object)};
    EXPECT_OK(ts_access(uses, 3, expect_one_write_grant, object, NULL));
    EXPECT_OK(ts_join(ts_access_async(uses, 3, expect_one_write_grant, object, NULL)));
    ts_graph *graph = graph_of_one(uses, 3, expect_one_write_grant, object);
    EXPECT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
    EXPECT_EQ(int_read(object), 3);
    ts_guarded_destroy(object);
}

DUAL_TEST(bad_uses_are_invalid_and_take_no_turn)
{
    ts_guarded *object = int_create("object", 0);
    ts_use no_object[] = {TS_WRITE(object), TS_READ(NULL)};
    ts_use no_mode[] = {TS_WRITE(object), {object, (ts_mode)0}};
    ts_use odd_mode[] = {TS_WRITE(object), {object, (ts_mode)3}};
    const ts_use *lists[] = {no_object, no_mode, odd_mode, NULL};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        ts_task_options options = {.arg_destroy = forbidden_task};
        EXPECT_STATUS(ts_access(lists[i], 2, forbidden_body, NULL, NULL), TS_INVALID);
        EXPECT_ERROR(TS_INVALID, "uses");
        EXPECT_STATUS(ts_join(ts_access_async(lists[i], 2, forbidden_body, NULL, &options)), TS_INVALID);
        EXPECT_STATUS(ts_guard_begin(lists[i], 2, NULL), TS_INVALID);
        EXPECT_STATUS(ts_guard_try(lists[i], 2, NULL), TS_INVALID);
    }
    EXPECT(!ts_guard_read(NULL) && !ts_guard_write(NULL));
    EXPECT(object_is_free(object));
    ts_guarded_destroy(object);
}

static void meet_body(void *const objects[], void *arg)
{
    (void)objects;
    counter_meet(arg, ts_worker_count());
}

TEST(adjacent_readers_run_together_once_a_writer_leaves)
{
    ts_guarded *object = int_create("object", 0);
    counter readers = {0};
    holder writer;
    holder_start(&writer, TS_WRITE(object));
    for (unsigned i = 0; i < ts_worker_count(); i++) {
        EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_READ(object)), meet_body, &readers, NULL)));
    }
    workers_flush();
    EXPECT_EQ(counter_get(&readers), 0);
    holder_finish(&writer);
    ts_guarded_destroy(object);
    EXPECT_EQ(counter_get(&readers), ts_worker_count());
}

TEST(a_reader_joins_readers_but_does_not_pass_a_queued_writer)
{
    ts_guarded *object = int_create("object", 0);
    holder reader;
    holder_start(&reader, TS_READ(object));
    EXPECT_OK(ts_join(note_under(TS_USES(TS_READ(object)), 'a')));
    EXPECT_OK(ts_detach(note_under(TS_USES(TS_WRITE(object)), 'w')));
    EXPECT_OK(ts_detach(note_under(TS_USES(TS_READ(object)), 'b')));
    workers_flush();
    EXPECT_TEXT(notes(), "a");
    holder_finish(&reader);
    ts_guarded_destroy(object);
    EXPECT_TEXT(notes(), "awb");
}

static void expect_and_advance(void *const objects[], void *arg) { EXPECT_EQ((*(int *)objects[0])++, *(int *)arg); }
static void expect_value(void *const objects[], void *arg) { EXPECT_EQ(*(const int *)objects[0], *(int *)arg); }

DUAL_TEST(conflicting_accesses_run_in_the_order_submitted_whatever_their_priority)
{
    ts_guarded *object = int_create("object", 0);
    ts_guarded *other = int_create("other", 0);
    for (int i = 0; i < 2000; i++) {
        ts_use uses[] = {TS_READ(object), TS_WRITE(other)};
        ts_task_options options = {.priority = (ts_priority)(i % 4), .arg_size = sizeof i};
        EXPECT_OK(ts_detach(ts_access_async(uses, i % 5 ? 1 : 2, expect_value, &i, &options)));
        uses[0].mode = TS_MODE_WRITE;
        EXPECT_OK(ts_detach(ts_access_async(uses, i % 7 ? 1 : 2, expect_and_advance, &i, &options)));
    }
    EXPECT_EQ(int_read(object), 2000);
    ts_guarded_destroy(object);
    ts_guarded_destroy(other);
}

TEST(a_turn_joins_all_its_queues_at_once)
{
    ts_guarded *a = int_create("a", 0);
    ts_guarded *b = int_create("b", 0);
    holder blocker;
    holder_start(&blocker, TS_WRITE(a));
    EXPECT_OK(ts_detach(note_under(TS_USES(TS_WRITE(b), TS_WRITE(a)), '1')));
    EXPECT_OK(ts_detach(note_under(TS_USES(TS_WRITE(b)), '2')));
    workers_flush();
    EXPECT_TEXT(notes(), "");
    holder_finish(&blocker);
    ts_guarded_destroy(b);
    ts_guarded_destroy(a);
    EXPECT_TEXT(notes(), "12");
}

static void transfer(void *const objects[], void *arg)
{
    (void)arg;
    --*(int *)objects[0];
    ++*(int *)objects[1];
}

static void audit(void *const objects[], void *arg)
{
    (void)arg;
    EXPECT_EQ(*(const int *)objects[0] + *(const int *)objects[1] + *(const int *)objects[2], 0);
}

static void do_banking(size_t index, void *arg)
{
    ts_guarded **accounts = arg;
    for (size_t i = 0; i < 200; i++) {
        ts_use pair[] = {TS_WRITE(accounts[(index + i) % 3]), TS_WRITE(accounts[(index + i + 1 + index % 2) % 3])};
        EXPECT_OK(i % 2 ? ts_access(pair, 2, transfer, NULL, NULL)
                        : ts_detach(ts_access_async(pair, 2, transfer, NULL, NULL)));
        if (i % 8 == 0) {
            ts_use all[] = {TS_READ(accounts[2]), TS_READ(accounts[0]), TS_READ(accounts[1])};
            EXPECT_OK(ts_access(all, 3, audit, NULL, NULL));
        }
    }
}

TEST(sets_declared_in_opposite_orders_never_deadlock_or_tear)
{
    ts_guarded *accounts[] = {int_create("a", 0), int_create("b", 0), int_create("c", 0)};
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, 6, do_banking, accounts, NULL));
    threads_run(3, do_banking, accounts);
    ts_group_destroy(group);
    for (size_t i = 0; i < COUNT_OF(accounts); i++) {
        ts_guarded_destroy(accounts[i]);
    }
}

static void return_value_plus_arg(void *const objects[], void *arg)
{
    *(int *)ts_result(sizeof(int)) = *(const int *)objects[0] + *(const int *)arg;
}

TEST(an_async_access_copies_its_uses_and_arg_and_has_a_result)
{
    ts_guarded *object = int_create("object", 0);
    ts_use use = TS_READ(object);
    int number = 2;
    *(int *)ts_guard_write(object) = 40;
    ts_task_options options = {.arg_size = sizeof number, .result_size = sizeof number};
    ts_task *task = ts_access_async(&use, 1, return_value_plus_arg, &number, &options);
    use = TS_WRITE(NULL);
    number = 0;
    ts_guard_end();
    EXPECT_OK(ts_join_result(task, &number, sizeof number));
    EXPECT_EQ(number, 42);
    EXPECT(object_is_free(object));
    ts_guarded_destroy(object);
}

static void fail_in_access(void *arg)
{
    EXPECT_STATUS(ts_access(TS_USES(TS_WRITE(arg)), fail_body, NULL, NULL), TS_FAILED);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(arg)), idle_body, NULL, NULL));
}

TEST(a_failure_in_an_access_body_fails_the_call_and_its_task)
{
    ts_guarded *object = int_create("object", 0);
    fail_in_access(object);
    EXPECT_STATUS(ts_join(ts_launch(fail_in_access, object, NULL)), TS_FAILED);
    EXPECT_STATUS(ts_join(ts_access_async(TS_USES(TS_WRITE(object)), fail_body, NULL, NULL)), TS_FAILED);
    EXPECT(object_is_free(object));
    ts_guarded_destroy(object);
}

DUAL_TEST(an_access_cancelled_beforehand_is_skipped_and_leaks_no_turn)
{
    ts_guarded *object = int_create("object", 0);
    ts_token *token = cancelled_token();
    ts_use use = TS_WRITE(object);
    EXPECT_STATUS(ts_access(&use, 1, forbidden_body, NULL, &(ts_access_options){.token = token}), TS_CANCELLED);
    ts_task_options options = {.token = token, .arg_destroy = note_task};
    EXPECT_STATUS(ts_join(ts_access_async(&use, 1, forbidden_body, LETTER('d'), &options)), TS_CANCELLED);
    EXPECT_TEXT(notes(), "d");
    EXPECT(object_is_free(object));
    ts_token_release(token);
    ts_guarded_destroy(object);
}

static void write_until_cancelled(void *arg)
{
    ts_access_options options = {.token = ts_current_token()};
    EXPECT_STATUS(ts_access(TS_USES(TS_WRITE(arg)), forbidden_body, NULL, &options), TS_CANCELLED);
}

TEST(a_waiting_access_returns_at_once_when_cancelled_and_admits_those_behind_it)
{
    ts_guarded *object = int_create("object", 0);
    ts_token *token = ts_token_create();
    holder reader;
    holder_start(&reader, TS_READ(object));
    ts_task *writer = launch_until_suspended(write_until_cancelled, object, &(ts_task_options){.token = token});
    ts_task *behind = note_under(TS_USES(TS_READ(object)), 'r');
    ts_task *canceller = ts_launch_after(TS_MILLISECONDS(1), cancel_task, token, NULL);
    ts_access_options options = {.token = token};
    EXPECT_STATUS(ts_access(TS_USES(TS_WRITE(object)), forbidden_body, NULL, &options), TS_CANCELLED);
    EXPECT_OK(ts_join(writer));
    EXPECT_OK(ts_join(behind));
    EXPECT_OK(ts_join(canceller));
    holder_finish(&reader);
    EXPECT(object_is_free(object));
    ts_token_release(token);
    ts_guarded_destroy(object);
}

TEST(a_long_queue_of_cancelled_accesses_drains)
{
    ts_guarded *object = int_create("object", 0);
    ts_token *token = ts_token_create();
    holder writer;
    holder_start(&writer, TS_WRITE(object));
    for (int i = 0; i < 6000; i++) {
        ts_task_options options = {.token = i % 1000 ? token : NULL};
        EXPECT_OK(ts_detach(ts_access_async(TS_USES(TS_WRITE(object)), increment_body, NULL, &options)));
    }
    ts_token_cancel(token);
    holder_finish(&writer);
    EXPECT_EQ(int_read(object), 6);
    ts_token_release(token);
    ts_guarded_destroy(object);
}
