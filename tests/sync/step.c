/* ts_gate_step and ts_gate_launch: the order, and when a step ends. What a script borrows is in step_lending.c. */
#include "support/test.h"

typedef struct actor {
    ts_gate *gate;
    char letter;
    void (*first)(const struct actor *self); /* optional: after its first note */
    void *with;
} actor;

/* Notes its letter in each step, until it is cancelled. */
static void act(void *arg)
{
    const actor *self = arg;
    note(self->letter);
    if (self->first) {
        self->first(self);
    }
    while (ts_gate_next(self->gate) == TS_OK) {
        note(self->letter);
    }
}

static ts_task *launch_actor(actor self)
{
    return ts_gate_launch(self.gate, act, &self, &(ts_task_options){.arg_size = sizeof self});
}

static void start_actor(actor self) { EXPECT_OK(ts_detach(launch_actor(self))); }

static void expect_step(ts_gate *gate, const char *expected)
{
    notes_clear();
    EXPECT_OK(ts_gate_step(gate));
    EXPECT_TEXT(notes(), expected);
}

/* ---- The order ---- */

DUAL_TEST(scripts_start_at_the_next_step_and_keep_their_launch_order)
{
    ts_gate *gate = ts_gate_create(NULL);
    expect_step(gate, "");
    for (const char *letter = "abcd"; *letter; letter++) {
        start_actor((actor){.gate = gate, .letter = *letter});
    }
    EXPECT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
    EXPECT_TEXT(notes(), "");
    expect_step(gate, "abcd");
    start_actor((actor){.gate = gate, .letter = 'e'});
    expect_step(gate, "abcde");
    expect_step(gate, "abcde");
    ts_gate_destroy(gate);
}

static void spawn(const actor *self) { start_actor((actor){.gate = self->gate, .letter = 'x'}); }

DUAL_TEST(a_script_that_is_launched_during_a_step_goes_last_in_the_next)
{
    ts_gate *gate = ts_gate_create(NULL);
    start_actor((actor){.gate = gate, .letter = 'a', .first = spawn});
    start_actor((actor){.gate = gate, .letter = 'b'});
    expect_step(gate, "ab");
    expect_step(gate, "abx");
    expect_step(gate, "abx");
    ts_gate_destroy(gate);
}

static void step_task(void *gate) { EXPECT_OK(ts_gate_step(gate)); }

DUAL_TEST(awaiting_a_script_does_not_start_it_early)
{
    ts_gate *gate = ts_gate_create(NULL);
    EXPECT_OK(ts_detach(ts_gate_launch(gate, note_task, LETTER('a'), NULL)));
    ts_task *second = ts_gate_launch(gate, note_task, LETTER('b'), NULL);
    ts_task *stepper = ts_launch(step_task, gate, NULL);
    EXPECT_OK(ts_join(second));
    EXPECT_TEXT(notes(), "ab");
    EXPECT_OK(ts_join(stepper));
    ts_gate_destroy(gate);
}

enum { CROWD = 100, FRAMES = 12 };

typedef struct world {
    ts_gate *gate;
    ts_guarded *object;
    uint64_t hash; /* plain, so that ThreadSanitizer checks each hand-over */
    unsigned launched;
} world;

typedef struct citizen {
    world *world;
    unsigned number;
} citizen;

static uint64_t mix(uint64_t hash, unsigned number) { return (hash ^ number) * UINT64_C(0x100000001b3); }
static unsigned lifetime_of(unsigned number) { return 1 + number % 7; }

static void launch_citizen(world *self);

/* It waits for something else between reading the hash and writing it, and leaves an heir. */
static void live(void *arg)
{
    const citizen *self = arg;
    world *home = self->world;
    for (unsigned age = 1;; age++) {
        const uint64_t hash = home->hash;
        if (self->number % 3 == 0) {
            ts_yield();
        } else if (self->number % 3 == 1) {
            EXPECT_OK(ts_join(ts_access_async(&TS_WRITE(home->object), 1, increment_body, NULL, NULL)));
        }
        home->hash = mix(hash, self->number);
        if (age == lifetime_of(self->number)) {
            launch_citizen(home);
            return;
        }
        if (ts_gate_next(home->gate) != TS_OK) {
            return;
        }
    }
}

static void launch_citizen(world *self)
{
    citizen born = {self, self->launched++};
    const ts_task_options options = {.arg_size = sizeof born, .may_migrate = born.number % 2 == 0};
    EXPECT_OK(ts_detach(ts_gate_launch(self->gate, live, &born, &options)));
}

static uint64_t serial_hash(void)
{
    unsigned ages[CROWD * (FRAMES + 1)] = {0};
    unsigned launched = CROWD;
    uint64_t hash = 1;
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        for (unsigned number = 0, due = launched; number < due; number++) {
            if (ages[number] < lifetime_of(number)) {
                hash = mix(hash, number);
                launched += ++ages[number] == lifetime_of(number);
            }
        }
    }
    return hash;
}

static void expect_serial_hash(void)
{
    world self = {.gate = ts_gate_create(NULL), .object = int_create("score", 0), .hash = 1};
    while (self.launched < CROWD) {
        launch_citizen(&self);
    }
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        EXPECT_OK(ts_gate_step(self.gate));
    }
    EXPECT(self.hash == serial_hash());
    ts_gate_destroy(self.gate);
    ts_guarded_destroy(self.object);
}

DUAL_TEST(a_world_of_scripts_has_the_serial_hash) { expect_serial_hash(); }

#if TS_SAFETY_CHECKS
TEST_IN(TWO_WORKERS, a_world_of_scripts_has_the_serial_hash_under_shuffle)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        ts_scheduler_config config = test_config();
        config.shuffle_seed = seed;
        test_restart(&config);
        expect_serial_hash();
    }
}
#endif

/* ---- In mid-step ---- */

static void wait_in_other_ways(const actor *self)
{
    EXPECT_OK(ts_sleep(TS_MICROSECONDS(100), NULL));
    EXPECT_OK(ts_join(ts_launch(note_task, LETTER('1'), NULL)));
    EXPECT_OK(ts_detach(ts_launch(trigger_task, self->with, NULL)));
    EXPECT_OK(ts_signal_wait(self->with));
    note('2');
}

DUAL_TEST(a_step_stays_with_a_script_that_waits_for_something_else)
{
    ts_gate *gate = ts_gate_create(NULL);
    ts_signal *signal = ts_signal_create(NULL);
    start_actor((actor){gate, 'a', wait_in_other_ways, signal});
    start_actor((actor){.gate = gate, .letter = 'b'});
    expect_step(gate, "a12b");
    ts_signal_release(signal);
    ts_gate_destroy(gate);
}

static void visit_gate(const actor *self)
{
    EXPECT_OK(ts_gate_next(self->with));
    note('v');
}

DUAL_TEST(a_script_that_waits_at_another_gate_leaves_the_step_and_comes_back_last)
{
    ts_gate *early = ts_gate_create(NULL);
    ts_gate *late = ts_gate_create(NULL);
    start_actor((actor){early, 'a', visit_gate, late});
    start_actor((actor){.gate = early, .letter = 'b'});
    start_actor((actor){.gate = late, .letter = 'l'});
    expect_step(early, "ab");
    expect_step(late, "lv");
    expect_step(early, "ba");
    ts_gate_destroy(early);
    ts_gate_destroy(late);
}

static void step_other_gate(const actor *self) { EXPECT_OK(ts_gate_step(self->with)); }

DUAL_TEST(a_script_may_step_another_gate)
{
    ts_gate *outer = ts_gate_create(NULL);
    ts_gate *inner = ts_gate_create(NULL);
    start_actor((actor){outer, 'a', step_other_gate, inner});
    start_actor((actor){.gate = outer, .letter = 'b'});
    start_actor((actor){.gate = inner, .letter = 'i'});
    expect_step(outer, "aib");
    ts_gate_destroy(outer);
    ts_gate_destroy(inner);
}

static void expect_failed(void *task) { EXPECT_STATUS(ts_poll(task), TS_FAILED); }

DUAL_TEST(a_script_that_fails_or_is_cancelled_settles_in_its_place)
{
    ts_gate *gate = ts_gate_create(NULL);
    ts_token *token = cancelled_token();
    ts_task *failed = ts_gate_launch(gate, fail_task, LETTER('f'), &(ts_task_options){.arg_destroy = note_task});
    ts_task *witness = ts_gate_launch(gate, expect_failed, failed, NULL);
    ts_task *skipped =
        ts_gate_launch(gate, forbidden_task, LETTER('s'), &(ts_task_options){.token = token, .arg_destroy = note_task});
    start_actor((actor){.gate = gate, .letter = 'a'});
    expect_step(gate, "fsa");
    EXPECT_STATUS(ts_poll(skipped), TS_CANCELLED);
    EXPECT_OK(ts_join(witness));
    ts_task_release(failed);
    ts_task_release(skipped);
    ts_token_release(token);
    ts_gate_destroy(gate);
}

/* ---- Other waiters ---- */

static void pass_twice(void *gate)
{
    for (const char *letter = "12"; *letter; letter++) {
        EXPECT_OK(ts_gate_next(gate));
        ts_yield();
        note(*letter);
    }
}

static void pass_twice_body(void *const objects[], void *gate)
{
    (void)objects;
    pass_twice(gate);
}

static void pass_twice_index(size_t index, void *gate)
{
    (void)index;
    pass_twice(gate);
}

static void pass_twice_range(size_t begin, size_t end, unsigned slot, void *gate)
{
    (void)begin, (void)end, (void)slot;
    pass_twice(gate);
}

static void pass_as_member(void *gate)
{
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch(group, pass_twice, gate, NULL));
    ts_group_destroy(group);
}

static void pass_as_bulk_member(void *gate)
{
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, 1, pass_twice_index, gate, NULL));
    ts_group_destroy(group);
}

static void pass_as_node(void *gate)
{
    ts_graph *graph = graph_of_one(NULL, 0, pass_twice_body, gate);
    EXPECT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
}

static void pass_as_access(void *gate)
{
    ts_guarded *object = int_create("own", 0);
    EXPECT_OK(ts_access(&TS_WRITE(object), 1, pass_twice_body, gate, NULL));
    ts_guarded_destroy(object);
}

static void pass_as_chunk(void *gate) { EXPECT_OK(ts_parallel_for(1, pass_twice_range, gate, NULL)); }

/* Nothing tells when such a waiter has arrived, so this steps until it has gone on once. */
DUAL_TEST(any_body_that_comes_to_the_gate_is_stepped_until_it_ends)
{
    const ts_task_fn ways[] = {pass_twice,   pass_as_member, pass_as_bulk_member,
                               pass_as_node, pass_as_access, pass_as_chunk};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        ts_gate *gate = ts_gate_create(NULL);
        ts_task *task = ts_launch(ways[i], gate, NULL);
        for (notes_clear(); !*notes(); ts_yield()) {
            EXPECT_OK(ts_gate_step(gate));
        }
        EXPECT_TEXT(notes(), "1");
        start_actor((actor){.gate = gate, .letter = 'a'});
        expect_step(gate, "2a");
        expect_step(gate, "a");
        EXPECT_OK(ts_join(task));
        ts_gate_destroy(gate);
    }
}

typedef struct bystander {
    ts_gate *gate;
    counter passed;
    counter may_end;
} bystander;

static void pass_and_linger(void *arg)
{
    bystander *self = arg;
    EXPECT_OK(ts_gate_next(self->gate));
    counter_add(&self->passed, 1);
    counter_block(&self->may_end, 1);
}

TEST(a_step_releases_an_outside_thread_and_does_not_wait_for_it)
{
    bystander self = {.gate = ts_gate_create(NULL)};
    outside_thread other;
    thread_start(&other, pass_and_linger, &self);
    while (counter_get(&self.passed) == 0) {
        EXPECT_OK(ts_gate_step(self.gate));
        tsi_os_yield();
    }
    counter_add(&self.may_end, 1);
    thread_join(&other);
    ts_gate_destroy(self.gate);
}

static void swap_handle(const actor *self)
{
    ts_task **handle = self->with;
    EXPECT_OK(ts_poll(*handle));
    ts_task_release(*handle);
    *handle = ts_gate_next_async(self->gate);
}

DUAL_TEST(a_handle_settles_as_a_step_begins)
{
    ts_gate *gate = ts_gate_create(NULL);
    ts_task *handle = ts_gate_next_async(gate);
    start_actor((actor){gate, 'a', swap_handle, (void *)&handle});
    expect_step(gate, "a");
    EXPECT_STATUS(ts_poll(handle), TS_PENDING);
    ts_gate_destroy(gate);
    EXPECT_STATUS(ts_join(handle), TS_CANCELLED);
}

static void note_thread(void *seen) { *(const void **)seen = thread_id(); }

TEST(the_main_thread_runs_its_own_scripts_while_it_steps)
{
    ts_gate *gate = ts_gate_create(NULL);
    const void *seen = NULL;
    const ts_task_options options = {.affinity = TS_AFFINITY_MAIN};
    EXPECT_OK(ts_detach(ts_gate_launch(gate, note_thread, (void *)&seen, &options)));
    expect_step(gate, "");
    EXPECT(seen == thread_id());
    ts_gate_destroy(gate);
}

/* ---- Priority ---- */

static void wait_briefly(const actor *self)
{
    ts_signal *signal = ts_signal_create(NULL);
    EXPECT_OK(ts_detach(ts_launch(trigger_task, signal, &(ts_task_options){.priority = TS_PRIORITY_HIGH})));
    EXPECT_OK(ts_signal_wait(signal));
    ts_signal_release(signal);
    note(self->letter);
}

static void step_twice(void *arg)
{
    const actor *self = arg;
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(ts_detach(ts_launch(note_task, LETTER('n'), NULL)));
        EXPECT_OK(ts_gate_step(self->gate));
    }
    ts_signal_trigger(self->with);
}

TEST_IN(ORDERED, scripts_have_the_steppers_priority)
{
    ts_gate *gate = ts_gate_create(NULL);
    actor low = {.gate = gate, .letter = 'a', .first = wait_briefly};
    EXPECT_OK(ts_detach(ts_gate_launch(gate, act, &low, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
    start_actor((actor){.gate = gate, .letter = 'b'});
    ts_signal *done = ts_signal_create(NULL);
    const ts_task_options urgent = {.priority = TS_PRIORITY_HIGH};
    actor stepper = {.gate = gate, .with = done};
    EXPECT_OK(ts_detach(ts_launch(step_twice, &stepper, &urgent)));
    EXPECT_OK(ts_signal_wait(done));
    ts_signal_release(done);
    ts_scheduler_destroy();
    EXPECT_TEXT(notes(), "aababnn");
    ts_gate_destroy(gate);
}

/* ---- Opening and destroying ---- */

DUAL_TEST(an_opening_starts_scripts_and_destroying_cancels_them)
{
    ts_gate *gate = ts_gate_create(NULL);
    ts_task *started = ts_gate_launch(gate, idle_task, NULL, NULL);
    ts_gate_open(gate);
    ts_task *never = ts_gate_launch(gate, forbidden_task, LETTER('d'), &(ts_task_options){.arg_destroy = note_task});
    EXPECT_OK(ts_join(started));
    ts_gate_destroy(gate);
    EXPECT_STATUS(ts_join(never), TS_CANCELLED);
    EXPECT_TEXT(notes(), "d");
}

static void open_and_join(const actor *self)
{
    ts_task *newcomer = ts_gate_launch(self->gate, note_task, LETTER('n'), NULL);
    ts_gate_open(self->gate);
    EXPECT_OK(ts_join(newcomer));
}

DUAL_TEST(an_opening_during_a_step_leaves_alone_those_that_are_still_due)
{
    ts_gate *gate = ts_gate_create(NULL);
    start_actor((actor){.gate = gate, .letter = 'a', .first = open_and_join});
    start_actor((actor){.gate = gate, .letter = 'b'});
    expect_step(gate, "anb");
    expect_step(gate, "ab");
    ts_gate_destroy(gate);
}

static void destroy_gate(const actor *self) { ts_gate_destroy(self->gate); }

DUAL_TEST(a_gate_that_is_destroyed_during_a_step_lasts_until_that_ends)
{
    ts_gate *gate = ts_gate_create(NULL);
    ts_task *const scripts[] = {launch_actor((actor){.gate = gate, .letter = 'a'}),
                                launch_actor((actor){.gate = gate, .letter = 'b', .first = destroy_gate}),
                                launch_actor((actor){.gate = gate, .letter = 'c'})};
    EXPECT_STATUS(ts_gate_step(gate), TS_CANCELLED);
    EXPECT_ERROR(TS_CANCELLED, "ts_gate_step");
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        EXPECT_OK(ts_join(scripts[i]));
    }
    EXPECT_TEXT(notes(), "abc");
}

/* Only the scheduler's end cancels the other gate's handle. */
static void outlast_scheduler(const actor *self)
{
    ts_gate *other = ts_gate_create(NULL);
    ts_task *end = ts_gate_next_async(other);
    ts_signal_trigger(self->with);
    EXPECT_STATUS(ts_join(end), TS_CANCELLED);
    ts_gate_destroy(other);
    EXPECT_STATUS(ts_join(ts_gate_launch(self->gate, forbidden_task, NULL, NULL)), TS_CANCELLED);
}

static void step_until_cancelled(void *gate) { EXPECT_STATUS(ts_gate_step(gate), TS_CANCELLED); }

TEST(the_schedulers_end_lets_a_step_finish)
{
    ts_gate *gate = ts_gate_create(NULL);
    ts_signal *entered = ts_signal_create(NULL);
    start_actor((actor){gate, 'a', outlast_scheduler, entered});
    start_actor((actor){.gate = gate, .letter = 'b'});
    EXPECT_OK(ts_detach(ts_launch(step_until_cancelled, gate, NULL)));
    EXPECT_OK(ts_signal_wait(entered));
    ts_signal_release(entered);
    EXPECT_OK(ts_detach(ts_gate_launch(gate, forbidden_task, NULL, NULL)));
    ts_scheduler_destroy();
    EXPECT_TEXT(notes(), "ab");
    ts_gate_destroy(gate);
}

static void clean_up_after_gate(void *gate)
{
    EXPECT_STATUS(ts_gate_next(gate), TS_CANCELLED);
    note('x');
}

/* With one worker, a less urgent task ends only after every script that is ready has had its turn. */
static void let_others_run(void *arg)
{
    (void)arg;
    ts_signal *signal = ts_signal_create(NULL);
    EXPECT_OK(ts_detach(ts_launch(trigger_task, signal, &(ts_task_options){.priority = TS_PRIORITY_LOW})));
    EXPECT_OK(ts_signal_wait(signal));
    ts_signal_release(signal);
    note('z');
}

TEST(scripts_learn_of_the_schedulers_end_only_after_the_step)
{
    const ts_gate_options options = {.priority = TS_PRIORITY_NORMAL};
    ts_gate *gate = ts_gate_create(&options);
    ts_gate *other = ts_gate_create(&options);
    ts_signal *entered = ts_signal_create(NULL);
    EXPECT_OK(ts_detach(ts_gate_launch(gate, clean_up_after_gate, gate, NULL))); /* is back before the end */
    start_actor((actor){gate, 'a', outlast_scheduler, entered});
    EXPECT_OK(ts_detach(ts_gate_launch(gate, clean_up_after_gate, gate, NULL)));
    EXPECT_OK(ts_detach(ts_gate_launch(gate, clean_up_after_gate, other, NULL)));
    EXPECT_OK(ts_detach(ts_gate_launch(gate, let_others_run, NULL, NULL)));
    EXPECT_OK(ts_detach(ts_launch(step_until_cancelled, gate, NULL)));
    EXPECT_OK(ts_signal_wait(entered));
    ts_signal_release(entered);
    ts_scheduler_destroy();
    EXPECT_TEXT(notes(), "azxxx");
    ts_gate_destroy(gate);
    ts_gate_destroy(other);
}

/* ---- Cost ---- */

static void idle_at(void *gate)
{
    while (ts_gate_next(gate) == TS_OK) {
    }
}

static void launch_and_step(void *gate)
{
    EXPECT_OK(ts_detach(ts_gate_launch(gate, idle_task, NULL, NULL)));
    EXPECT_OK(ts_gate_step(gate));
}

TEST(a_warm_step_allocates_nothing)
{
    ts_gate *gate = ts_gate_create(NULL);
    for (int i = 0; i < 4; i++) {
        EXPECT_OK(ts_detach(ts_gate_launch(gate, idle_at, gate, NULL)));
    }
    EXPECT(allocator_goes_quiet(launch_and_step, gate));
    ts_gate_destroy(gate);
}

/* ---- Mistakes ---- */

TEST(bad_arguments_are_refused)
{
    ts_gate *gate = ts_gate_create(NULL);
    EXPECT_STATUS(ts_gate_step(NULL), TS_INVALID);
    EXPECT_STATUS(ts_join(ts_gate_launch(NULL, forbidden_task, NULL, NULL)), TS_INVALID);
    EXPECT_STATUS(ts_join(ts_gate_launch(gate, NULL, NULL, NULL)), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "fn is NULL");
    const ts_task_options too_large = {.result_size = TS_MAX_VALUE_SIZE + 1};
    EXPECT_STATUS(ts_join(ts_gate_launch(gate, forbidden_task, NULL, &too_large)), TS_LIMIT);
    expect_step(gate, "");
    ts_gate_destroy(gate);
}

static void step_script(ts_task_fn fn)
{
    ts_gate *gate = ts_gate_create(&(ts_gate_options){.name = "scripts"});
    EXPECT_OK(ts_detach(ts_gate_launch(gate, fn, gate, &(ts_task_options){.name = "door"})));
    step_task(gate);
}

DEATH_TEST(a_script_cannot_step_its_own_gate, "ts_gate_step", "gate \"scripts\"", "cannot step its own gate")
{
    step_script(step_task);
}

static void await_second_stepper(void *gate) { EXPECT_OK(ts_join(ts_launch(step_task, gate, NULL))); }

DEATH_TEST(two_steps_of_one_gate_cannot_overlap, "gate \"scripts\"", "has not returned", "from one place")
{
    step_script(await_second_stepper);
}
