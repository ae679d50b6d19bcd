/* What the deadlock net does while something that it cannot see could still end a wait. A process cannot unset the
 * window, so the tests of the default run in children. */
#include "harness/net.h"
#include "support/test.h"

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET && !defined(TS_SHARED) /* which hides the library's own variables */

#define WINDOW TS_MILLISECONDS(8)
#define USUAL_WINDOW TS_SECONDS(2)

static char text[1 << 14];
static counter warnings;

static void receive(const char *report, void *user)
{
    (void)user;
    snprintf(text, sizeof text, "%s", report);
    counter_add(&warnings, 1);
}

static void listen_for_warnings(void)
{
    warnings = (counter){0};
    tsi_outlet_set(&tsi_net_stall_outlet, receive, NULL);
}

static void expect_warnings(unsigned count, const char *phrase)
{
    tsi_outlet_set(&tsi_net_stall_outlet, NULL, NULL);
    ts_set_deadlock_window(USUAL_WINDOW);
    EXPECT_EQ(counter_get(&warnings), count);
    EXPECT(count == 0 || (strstr(text, "ts: warning: deadlock_net") == text && strstr(text, phrase)));
}

/* Lets the net take several samples. It tells ts nothing. */
static void dawdle(void)
{
    tsi_atomic32 never = {0};
    for (const uint64_t end = ts_now() + 3 * tsi_net_tick(tsi_net_window()) + 10 * WINDOW; ts_now() < end;) {
        tsi_os_park(&never, 0, end);
    }
}

static void await_warning(void)
{
    for (int patience = 1000; counter_get(&warnings) == 0 && patience > 0; patience--) {
        dawdle();
    }
    dawdle();
}

static void trigger_after_warning(void *signal)
{
    await_warning();
    ts_signal_trigger(signal);
}

static void wait_for_unknown_thread(ts_task_fn fn)
{
    ts_signal *done = ts_signal_create(&(ts_signal_options){.name = "decoded"});
    outside_thread thread;
    listen_for_warnings();
    thread_start(&thread, fn, done);
    EXPECT_OK(ts_signal_wait(done));
    thread_join(&thread);
    ts_signal_release(done);
}

static const tsi_process_result *run_in_child(const char *test)
{
    static tsi_process_result child;
    ck_assert_int_eq(tsi_process_run_self((const char *[]){test_program(), "--die", test, NULL}, &child), 0);
    return &child;
}

/* ---- The default window ---- */

TEST_IN(NO_SCHEDULER, a_slow_thread_of_the_programs_gets_one_warning_and_no_abort)
{
    if (test_is_child()) {
        ASSERT_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = 2}));
        wait_for_unknown_thread(trigger_after_warning);
        expect_warnings(1, "awaits signal \"decoded\"");
    } else {
        const tsi_process_result *child = run_in_child(__func__);
        ck_assert_msg(child->status == 0, "the child ended with %ld and said:\n%.1500s", child->status, child->errors);
    }
}

/* An emulator has threads of its own, beside which the net can only warn. Setting the window then ends the test. */
static void allow_for_an_emulator(void)
{
    if (tsi_os_thread_count() != 1) {
        ts_set_deadlock_window(WINDOW);
    }
}

static void call_idly(void *arg) { EXPECT_OK(ts_blocking_call(idle_task, arg)); }

DEATH_TEST_IN(NO_SCHEDULER, the_schedulers_own_threads_do_not_put_the_abort_off, "deadlock_net", "\"never\"")
{
    allow_for_an_emulator();
    for (int round = 0; round < 2; round++) {
        test_restart(&(ts_scheduler_config){.workers = 2, .background_workers = 1});
        EXPECT_OK(ts_join(launch_on_worker(0, call_idly, NULL)));
    }
    ts_signal_wait(ts_signal_create(&(ts_signal_options){.name = "never"}));
}

static void end_after_warning(void *signal)
{
    (void)signal;
    await_warning();
}

DEATH_TEST_IN(NO_SCHEDULER, the_net_aborts_once_the_last_unknown_thread_has_ended, "deadlock_net", "\"decoded\"")
{
    allow_for_an_emulator();
    ASSERT_OK(ts_scheduler_create(&(ts_scheduler_config){.single_threaded = true}));
    wait_for_unknown_thread(end_after_warning);
}

/* ---- A window that the user has set ---- */

DEATH_TEST_IN(SERIAL, setting_the_window_makes_the_report_fatal_beside_an_unknown_thread, "deadlock_net", "\"decoded\"")
{
    ts_set_deadlock_window(WINDOW);
    wait_for_unknown_thread(trigger_after_warning);
}

static void trigger_late(void *signal)
{
    dawdle();
    ts_signal_trigger(signal);
}

static void join_a_waiter(void *signal) { EXPECT_OK(ts_join(ts_launch(wait_task, signal, NULL))); }

static void join_a_joiner(void *signal) { EXPECT_OK(ts_join(ts_launch(join_a_waiter, signal, NULL))); }

static void join_its_task(void *signal) { EXPECT_OK(ts_join(ts_signal_task(signal))); }

static void wait_for_handler(ts_task_fn wait, ts_task_fn trigger, unsigned expected_warnings)
{
    ts_signal *signal = ts_signal_create(&(ts_signal_options){.name = "Ctrl-C", .async_signal_safe = true});
    outside_thread thread;
    listen_for_warnings();
    ts_set_deadlock_window(WINDOW);
    thread_start(&thread, trigger, signal);
    wait(signal);
    thread_join(&thread);
    expect_warnings(expected_warnings, "awaits signal \"Ctrl-C\"");
    ts_signal_release(signal);
}

TEST_IN(SERIAL, a_thread_may_wait_for_a_signal_handler_for_as_long_as_it_likes)
{
    wait_for_handler(wait_task, trigger_late, 0);
    wait_for_handler(join_its_task, trigger_late, 0);
    wait_for_handler(join_a_waiter, trigger_late, 0);
    wait_for_handler(join_a_joiner, trigger_late, 0);
}

TEST_IN(SERIAL, an_unrelated_task_that_waits_for_a_signal_handler_leaves_the_net_a_warning)
{
    ts_signal *signal = ts_signal_create(&(ts_signal_options){.name = "Ctrl-C", .async_signal_safe = true});
    ts_task *task = ts_launch(wait_task, signal, NULL);
    ts_set_deadlock_window(WINDOW);
    wait_for_unknown_thread(trigger_after_warning);
    expect_warnings(1, "awaits signal \"Ctrl-C\"");
    ts_signal_trigger(signal);
    EXPECT_OK(ts_join(task));
    ts_signal_release(signal);
}

/* ---- Gates ---- */

static void pass_gate(void *gate) { EXPECT_OK(ts_gate_next(gate)); }

static void open_after_warning(void *gate)
{
    await_warning();
    ts_gate_open(gate);
}

TEST_IN(SERIAL, a_main_thread_that_waits_for_work_behind_a_gate_is_warned)
{
    ts_gate *gate = ts_gate_create(&(ts_gate_options){.name = "frames"});
    outside_thread thread;
    listen_for_warnings();
    ts_set_deadlock_window(WINDOW);
    thread_start(&thread, open_after_warning, gate);
    EXPECT_OK(ts_join(ts_launch(pass_gate, gate, NULL)));
    thread_join(&thread);
    expect_warnings(1, "the thread that opens a gate");
    EXPECT(strstr(text, "ts_external_wait_begin"));
    ts_gate_destroy(gate);
}

static void join_task(void *task) { EXPECT_OK(ts_join(task)); }

TEST_IN(SERIAL, another_thread_may_wait_for_a_gate_while_the_main_thread_is_away)
{
    ts_gate *gate = ts_gate_create(NULL);
    outside_thread thread;
    listen_for_warnings();
    ts_set_deadlock_window(WINDOW);
    thread_start(&thread, join_task, ts_gate_next_async(gate));
    dawdle();
    ts_gate_open(gate);
    thread_join(&thread);
    expect_warnings(0, NULL);
    ts_gate_destroy(gate);
}

static void step_gate(void *gate) { EXPECT_OK(ts_gate_step(gate)); }

TEST_IN(SERIAL, a_step_that_is_held_up_is_warned_of_while_the_main_thread_is_away)
{
    ts_gate *gate = ts_gate_create(NULL);
    ts_gate *other = ts_gate_create(NULL);
    ts_task *script = ts_gate_launch(gate, join_task, ts_gate_next_async(other), &(ts_task_options){.name = "door"});
    outside_thread thread;
    listen_for_warnings();
    ts_set_deadlock_window(WINDOW);
    thread_start(&thread, step_gate, gate);
    open_after_warning(other);
    thread_join(&thread);
    expect_warnings(1, "held up by task \"door\"");
    EXPECT_OK(ts_join(script));
    ts_gate_destroy(gate);
    ts_gate_destroy(other);
}

static void abort_as_the_net_would(const char *report, void *user)
{
    (void)user;
    fprintf(stderr, "ts: fatal: %s", report);
    fflush(stderr);
    tsi_os_abort();
}

static ts_gate *start_with_a_gate(void)
{
    if (tsi_os_thread_count() != 1) { /* Beside an emulator's threads, the warning has to do. */
        tsi_outlet_set(&tsi_net_stall_outlet, abort_as_the_net_would, NULL);
    }
    ASSERT_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = 2}));
    ts_set_deadlock_window(WINDOW);
    return ts_gate_create(&(ts_gate_options){.name = "frames"});
}

DEATH_TEST_IN(NO_SCHEDULER, waiting_for_a_gate_that_no_thread_is_left_to_open_is_fatal, "deadlock_net",
              "gate \"frames\"")
{
    ts_join(ts_launch(pass_gate, start_with_a_gate(), NULL));
}

static void await_other_script(void *gate) { EXPECT_OK(ts_join(ts_gate_launch(gate, idle_task, NULL, NULL))); }

DEATH_TEST_IN(NO_SCHEDULER, a_script_that_waits_for_a_later_step_is_named, "deadlock_net", "held up by task \"door\"",
              "waits in ts_gate_step", "awaits gate \"frames\"", "needs a later step")
{
    ts_gate *gate = start_with_a_gate();
    EXPECT_OK(ts_detach(ts_gate_launch(gate, await_other_script, gate, &(ts_task_options){.name = "door"})));
    step_gate(gate);
}

/* ---- No scheduler, endless timers and callbacks ---- */

/* Beside an emulator's threads the net has nothing to say. */
TEST_IN(NO_SCHEDULER, a_wait_with_no_scheduler_and_no_other_thread_is_fatal)
{
    static const char emulated[] = "there are other threads";
    if (!test_is_child()) {
        const tsi_process_result *child = run_in_child(__func__);
        ck_assert_msg((child->aborted && strstr(child->errors, "\"never\"") && strstr(child->errors, "no scheduler")) ||
                          strstr(child->errors, emulated),
                      "the child said:\n%.1500s", child->errors);
    } else if (tsi_os_thread_count() != 1) {
        fputs(emulated, stderr);
    } else {
        ts_set_deadlock_window(WINDOW);
        ts_signal_wait(ts_signal_create(&(ts_signal_options){.name = "never"}));
    }
}

TEST_IN(NO_SCHEDULER, with_no_scheduler_threads_may_wait_for_each_other_in_silence)
{
    ts_set_deadlock_window(WINDOW);
    wait_for_unknown_thread(trigger_late);
    expect_warnings(0, NULL);
}

static void cancel_after_warning(void *token)
{
    await_warning();
    ts_token_cancel(token);
}

TEST_IN(SERIAL, a_sleep_until_a_time_that_has_passed_is_warned_of)
{
    ts_token *token = ts_token_create();
    outside_thread thread;
    listen_for_warnings();
    ts_set_deadlock_window(WINDOW);
    const uint64_t next_frame = ts_now() - 1;
    thread_start(&thread, cancel_after_warning, token);
    EXPECT_STATUS(ts_sleep(next_frame - ts_now(), &(ts_sleep_options){.token = token}), TS_CANCELLED);
    thread_join(&thread);
    expect_warnings(1, "negative");
    ts_token_release(token);
}

static ts_signal *callback_began;
static ts_signal *callback_may_end;

static void linger(void *arg)
{
    (void)arg;
    ts_signal_trigger(callback_began);
    EXPECT_OK(ts_signal_wait(callback_may_end));
}

/* The caller would let the callback end only afterwards. */
TEST_IN(SERIAL, a_deadlock_through_unregistering_a_callback_is_warned_of)
{
    callback_began = ts_signal_create(NULL);
    callback_may_end = ts_signal_create(NULL);
    ts_token *token = ts_token_create();
    ts_token_callback *callback = ts_token_register(token, linger, NULL);
    ts_task *canceller = ts_launch(cancel_task, token, NULL);
    EXPECT_OK(ts_signal_wait(callback_began));
    outside_thread thread;
    listen_for_warnings();
    ts_set_deadlock_window(WINDOW);
    thread_start(&thread, trigger_after_warning, callback_may_end);
    ts_token_unregister(callback);
    ts_set_deadlock_window(USUAL_WINDOW);
    thread_join(&thread);
    expect_warnings(1, "waits in ts_token_unregister");
    EXPECT_OK(ts_join(canceller));
    ts_token_release(token);
    ts_signal_release(callback_began);
    ts_signal_release(callback_may_end);
}

/* ---- A timer that is far off ---- */

static void sleep_long(void *token)
{
    EXPECT_STATUS(ts_sleep(TS_SECONDS(3600), &(ts_sleep_options){.token = token}), TS_CANCELLED);
}

/* The body that this wakes may be slow to resume, which within so short a window would be another warning. */
static void relent_and_trigger_after_warning(void *signal)
{
    await_warning();
    ts_set_deadlock_window(USUAL_WINDOW);
    ts_signal_trigger(signal);
}

static void trigger_and_join_after_warning(ts_task_fn wait)
{
    ts_token *stop = ts_token_create();
    ts_task *autosave = launch_until_suspended(sleep_long, stop, NULL);
    ts_signal *done = ts_signal_create(&(ts_signal_options){.name = "decoded"});
    outside_thread thread;
    listen_for_warnings();
    ts_set_deadlock_window(WINDOW);
    thread_start(&thread, relent_and_trigger_after_warning, done);
    wait(done);
    thread_join(&thread);
    expect_warnings(1, "but a timer that is far off");
    ts_token_cancel(stop);
    EXPECT_OK(ts_join(autosave));
    ts_signal_release(done);
    ts_token_release(stop);
}

TEST_IN(SERIAL, a_distant_timer_does_not_hide_a_wait_for_a_signal)
{
    trigger_and_join_after_warning(wait_task);
    trigger_and_join_after_warning(join_a_waiter);
    trigger_and_join_after_warning(join_its_task);
}

static void cancel_after_dawdling(void *token)
{
    dawdle();
    ts_set_deadlock_window(USUAL_WINDOW);
    ts_token_cancel(token);
}

TEST_IN(SERIAL, a_wait_for_a_long_sleep_gets_no_warning)
{
    ts_token *stop = ts_token_create();
    ts_task *autosave = launch_until_suspended(sleep_long, stop, NULL);
    outside_thread thread;
    listen_for_warnings();
    ts_set_deadlock_window(WINDOW);
    thread_start(&thread, cancel_after_dawdling, stop);
    EXPECT_OK(ts_join(autosave));
    thread_join(&thread);
    expect_warnings(0, NULL);
    ts_token_release(stop);
}

#endif
