#include "harness/census.h"
#include "harness/waits.h"
#include "journal/books.h"

#include <fenv.h>
#include <stdlib.h>

/* ---- The three phases ---- */

DUAL_TEST(readers_see_the_last_published_version)
{
    for (ts_resync resync = TS_RESYNC_REPLAY; resync <= TS_RESYNC_COPY; resync++) {
        const book b = book_create((ts_versioned_options){.resync = resync, .initial = &(Text){">"}});
        stage_letters(b.recorder, "a");
        EXPECT_LETTERS(b.front, ">");
        publish_letters(b, "b");
        EXPECT_LETTERS(b.front, ">ab");
        publish_letters(b, "c");
        stage_letters(b.recorder, "d");
        EXPECT_OK(ts_join(ts_versioned_publish_async(b.versioned, NULL)));
        EXPECT_LETTERS(b.front, ">abcd");
        book_destroy(b);
    }
}

TEST_IN(NO_SCHEDULER, publishing_needs_no_scheduler)
{
    const book b = plain_book();
    publish_letters(b, "a");
    publish_letters(b, "b");
    EXPECT_LETTERS(b.front, "ab");
    book_destroy(b);
}

TEST(readers_carry_on_during_the_apply_and_the_resync)
{
    const book b = plain_book();
    turnstile stop = turnstile_create();
    stage_letters(b.recorder, "a");
    stage_call(b.recorder, pass_turnstile, &stop);
    ts_task *first = ts_versioned_publish_async(b.versioned, NULL);
    ASSERT_OK(ts_signal_wait(stop.reached));
    EXPECT_LETTERS(b.front, "");

    holder reader;
    holder_start(&reader, TS_READ(b.front));
    workers_flush();
    ts_signal_reset(stop.reached);
    ts_signal_trigger(stop.open);
    ts_signal_reset(stop.open);
    ASSERT_STATUS(ts_poll(first), TS_PENDING);
    holder_finish(&reader);

    ASSERT_OK(ts_signal_wait(stop.reached));
    EXPECT_LETTERS(b.front, "a");
    ASSERT_STATUS(ts_poll(first), TS_PENDING);
    stage_letters(b.recorder, "b");
    ts_task *second = ts_versioned_publish_async(b.versioned, NULL);
    ASSERT_STATUS(ts_poll(second), TS_PENDING);
    ts_signal_trigger(stop.open);
    ASSERT_OK(ts_join(first));
    ASSERT_OK(ts_join(second));
    EXPECT_LETTERS(b.front, "ab");
    book_destroy(b);
    turnstile_destroy(stop);
}

TEST(a_publish_that_queued_before_the_resync_still_follows_it)
{
    const book b = book_create((ts_versioned_options){.resync = TS_RESYNC_COPY});
    turnstile stop = turnstile_create();
    stage_call(b.recorder, pass_turnstile, &stop);
    stage_letters(b.recorder, "a");
    ts_task *first = ts_versioned_publish_async(b.versioned, NULL);
    ASSERT_OK(ts_signal_wait(stop.reached));
    stage_letters(b.recorder, "b");
    ts_task *second = ts_versioned_publish_async(b.versioned, NULL);
    ts_signal_trigger(stop.open);
    ASSERT_OK(ts_join(second));
    ASSERT_OK(ts_join(first));
    EXPECT_LETTERS(b.front, "ab");
    book_destroy(b);
    turnstile_destroy(stop);
}

TEST(an_empty_publish_swaps_nothing_and_waits_for_no_reader)
{
    const book b = plain_book();
    publish_letters(b, "a");
    const void *address = ts_guard_read(b.front);
    ts_guard_end();
    holder reader;
    holder_start(&reader, TS_READ(b.front));
    publish_letters(b, "");
    holder_finish(&reader);
    EXPECT(ts_guard_read(b.front) == address);
    ts_guard_end();
    ck_assert_uint_eq(info_of(b).serial, 1);
    book_destroy(b);
}

TEST(a_cancelled_publish_leaves_the_commands_staged_and_a_discard_does_not)
{
    const book b = plain_book();
    const ts_publish_options options = {.token = cancelled_token()};
    publish_letters(b, "a");
    stage_letters(b.recorder, "b");
    ASSERT_STATUS(ts_versioned_publish(b.versioned, &options), TS_CANCELLED);
    ASSERT_STATUS(ts_join(ts_versioned_publish_async(b.versioned, &options)), TS_CANCELLED);
    EXPECT_LETTERS(b.front, "a");
    publish_letters(b, "");
    stage_letters(b.recorder, "x");
    ASSERT_OK(ts_versioned_discard(b.versioned));
    publish_letters(b, "c");
    EXPECT_LETTERS(b.front, "abc");
    ts_token_release(options.token);
    book_destroy(b);
}

typedef struct ranked {
    book book;
    ts_guarded *lower;
    ts_task *reader;
} ranked;

static void queue_a_reader(void *arg)
{
    ranked *self = arg;
    self->reader = ts_access_async(TS_USES(TS_READ(self->lower), TS_READ(self->book.front)), idle_body, NULL, NULL);
}

static void publish_past_a_reader(void *const objects[], void *arg)
{
    (void)objects;
    ranked *self = arg;
    EXPECT_OK(ts_join(ts_launch(queue_a_reader, self, NULL)));
    publish_letters(self->book, "a");
    stage_letters(self->book.recorder, "b");
    EXPECT_OK(ts_join(ts_versioned_publish_async(self->book.versioned, NULL)));
}

DUAL_TEST(a_holder_of_a_lower_rank_may_wait_for_a_publish)
{
    ranked self = {.book = book_create((ts_versioned_options){.rank = 2}), .lower = int_create("lower", 1)};
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(self.lower)), publish_past_a_reader, &self, NULL));
    EXPECT_OK(ts_join(self.reader));
    EXPECT_LETTERS(self.book.front, "ab");
    book_destroy(self.book);
    ts_guarded_destroy(self.lower);
}

static void publish_from_a_reader(void *const objects[], void *arg)
{
    (void)objects;
    const book *b = arg;
    stage_letters(b->recorder, "a");
    EXPECT_OK(ts_detach(ts_versioned_publish_async(b->versioned, NULL)));
}

TEST(destroying_waits_for_readers_and_the_publishes_that_they_start)
{
    book b = plain_book();
    tally counts = {0};
    ASSERT_OK(stage_tally(b.recorder, &counts));
    ASSERT_OK(ts_detach(ts_access_async(TS_USES(TS_READ(b.front)), publish_from_a_reader, &b, NULL)));
    ts_versioned_destroy(b.versioned);
    ck_assert_uint_eq(counter_get(&counts.applied), 2);
    ts_recorder_destroy(b.recorder);
}

/* ---- Resyncing ---- */

DUAL_TEST(every_kind_of_publish_is_done_with_its_commands_when_it_ends)
{
    static const unsigned applications[][2] = {
        [TS_RESYNC_REPLAY] = {2, 1 + TS_SAFETY_CHECKS}, [TS_RESYNC_COPY] = {1, 1}, [TS_RESYNC_OVERWRITE] = {1, 1}};
    for (unsigned i = 0; i < 2 * COUNT_OF(applications); i++) {
        const book b = book_create((ts_versioned_options){.resync = (ts_resync)(i / 2), .keep_previous = i % 2});
        tally counts[PUBLISH_FORMS] = {0};
        for (publish_form form = 0; form < PUBLISH_FORMS; form++) {
            EXPECT_OK(stage_tally(b.recorder, &counts[form]));
            EXPECT_OK(publish_by(form, b));
            EXPECT_EQ(counter_get(&counts[form].applied), applications[i / 2][i % 2]);
            EXPECT_EQ(counter_get(&counts[form].destroyed), 1);
        }
        book_destroy(b);
        for (publish_form form = 0; form < PUBLISH_FORMS; form++) {
            EXPECT_EQ(counter_get(&counts[form].applied), applications[i / 2][i % 2]);
            EXPECT_EQ(counter_get(&counts[form].destroyed), 1);
        }
    }
}

typedef struct follow_up {
    ts_recorder *own;
    ts_recorder *other;
    tally counts;
} follow_up;

static void stage_e(void *recorder) { stage_letters(recorder, "e"); }

static void stage_follow_ups(void *arg)
{
    follow_up *self = arg;
    stage_letters(self->own, "f");
    EXPECT_OK(ts_parallel_invoke(&(ts_branch){stage_e, self->other}, 1, NULL));
    EXPECT_OK(stage_tally(self->other, &self->counts));
}

DUAL_TEST(what_a_replayed_command_stages_is_staged_once)
{
    const book b = plain_book();
    const page events = page_create(NULL, NULL);
    follow_up both = {.own = b.recorder, .other = events.recorder};
    stage_call(b.recorder, stage_follow_ups, &both);
    publish_letters(b, "a");
    publish_letters(b, "b");
    EXPECT_OK(ts_deferred_commit(events.deferred, NULL));
    EXPECT_LETTERS(b.front, "afb");
    EXPECT_LETTERS(events.object, "e");
    EXPECT_EQ(counter_get(&both.counts.applied), 1);
    EXPECT_EQ(counter_get(&both.counts.destroyed), 2);
    page_destroy(events);
    book_destroy(b);
}

static void stage_e_body(void *const objects[], void *recorder) { (void)objects, stage_e(recorder); }

static void stage_from_within(void *recorder)
{
    EXPECT_OK(ts_access(TS_NO_USES, stage_e_body, recorder, NULL));
    EXPECT_OK(ts_blocking_call(stage_e, recorder));
}

static void stage_e_when_destroyed(void *recorder) { stage_e(*(ts_recorder **)recorder); }

static void stage_with_a_destructor_that_stages(void *recorder)
{
    const ts_stage_options options = {.destroy = stage_e_when_destroyed};
    EXPECT_OK(ts_stage(recorder, idle_command, (void *)&recorder, sizeof recorder, &options));
}

static void stage_over_half_the_limit(void *recorder)
{
    void *payload = ts_stage_begin(recorder, idle_command, 5000, &(ts_stage_options){.alignment = 256});
    EXPECT(payload && (uintptr_t)payload % 256 == 0);
    ts_stage_end(payload ? memset(payload, 1, 5000) : NULL);
    ts_stage_abandon(ts_stage_begin(recorder, idle_command, 8, &(ts_stage_options){.destroy = forbidden_task}));
}

static void expect_staged_once(ts_task_fn command, const char *letters)
{
    const book b = plain_book();
    const page events = page_create(&(ts_deferred_options){.max_bytes = 2 * TS_JOURNAL_BLOCK_SIZE}, NULL);
    stage_call(b.recorder, command, events.recorder);
    publish_letters(b, "a");
    EXPECT_OK(ts_deferred_commit(events.deferred, NULL));
    EXPECT_OK(ts_deferred_commit(events.deferred, NULL));
    EXPECT_LETTERS(events.object, letters);
    page_destroy(events);
    book_destroy(b);
}

DUAL_TEST(a_replayed_commands_accesses_and_calls_stage_once) { expect_staged_once(stage_from_within, "ee"); }
DUAL_TEST(a_payload_that_a_replay_drops_may_stage) { expect_staged_once(stage_with_a_destructor_that_stages, "e"); }
DUAL_TEST(a_replay_takes_none_of_a_journals_limit) { expect_staged_once(stage_over_half_the_limit, ""); }

static void commit_page(void *deferred) { EXPECT_OK(ts_deferred_commit(deferred, NULL)); }

static void stage_a_call_that_stages(void *recorder) { stage_call(recorder, stage_e, recorder); }

static void commit_held_page(void *const objects[], void *arg)
{
    (void)objects;
    publish_letters(*(const book *)arg, "a");
}

/* The first application commits the first call, and the replay the second, which stages the letter. */
TEST(a_batch_that_a_replayed_command_commits_is_no_replay)
{
    book b = book_create((ts_versioned_options){.rank = 2});
    ts_guarded *object = ts_guarded_create(sizeof(Text), &(ts_guarded_options){.rank = 1});
    ts_deferred *events = ts_deferred_create(object, NULL);
    ts_recorder *recorder = ts_deferred_create_recorder(events, NULL);
    stage_call(recorder, stage_a_call_that_stages, recorder);
    stage_call(b.recorder, commit_page, events);
    EXPECT_OK(ts_access(TS_USES(TS_WRITE(object)), commit_held_page, &b, NULL));
    EXPECT_OK(ts_deferred_commit(events, NULL));
    EXPECT_LETTERS(object, "e");
    page_destroy((page){object, events, recorder});
    book_destroy(b);
}

TEST(overwrite_starts_each_batch_from_the_version_before_the_front)
{
    const book b = book_create((ts_versioned_options){.resync = TS_RESYNC_OVERWRITE});
    publish_letters(b, "a");
    publish_letters(b, "b");
    EXPECT_LETTERS(b.front, "b");
    publish_letters(b, "c");
    EXPECT_LETTERS(b.front, "ac");
    book_destroy(b);
}

#if TS_SAFETY_CHECKS
static void point_at_own_end(void *value, void *payload)
{
    (void)payload;
    void **words = value;
    words[0] = (void *)&words[1];
}

static void point_at(void *value, void *payload) { memcpy(value, payload, sizeof(void *)); }

TEST_IN(ONE_WORKER, a_pointer_that_a_copy_would_share_is_reported_once)
{
    ts_versioned *list = ts_versioned_create(2 * sizeof(void *), &(ts_versioned_options){.keep_previous = true});
    ts_recorder *recorder = ts_versioned_create_recorder(list, NULL);
    const size_t before = ts_ensure_failure_count();
    ASSERT_OK(ts_stage(recorder, point_at, (void *)&list, sizeof(void *), NULL));
    ASSERT_OK(ts_versioned_publish(list, NULL));
    EXPECT_EQ(ts_ensure_failure_count(), before);
    test_expect_ensures(1);
    for (int i = 0; i < 3; i++) {
        ASSERT_OK(ts_stage(recorder, point_at_own_end, NULL, 0, NULL));
        ASSERT_OK(ts_versioned_publish(list, NULL));
        EXPECT_EQ(ts_ensure_failure_count(), before + 1);
    }
    ts_recorder_destroy(recorder);
    ts_versioned_destroy(list);
}
#endif

typedef struct Owner {
    Text *text;
    counter *live;
} Owner;

static ts_status owner_init(void *value, void *live)
{
    if (counter_get(live) == 100) {
        return TS_SYSTEM_ERROR;
    }
    counter_add(live, 1);
    *(Owner *)value = (Owner){calloc(1, sizeof(Text)), live};
    return TS_OK;
}

static void owner_destroy(void *value)
{
    const Owner *self = value;
    counter_add(self->live, (unsigned)-1);
    free(self->text);
}

static void owner_copy(void *to, const void *from, void *user)
{
    (void)user;
    TS_CHECK_WRITE(to);
    TS_CHECK_READ(from);
    *((Owner *)to)->text = *((const Owner *)from)->text;
}

static uint64_t hash_text(const void *value, void *user)
{
    (void)user;
    uint64_t hash = 0;
    for (const char *letter = ((const Text *)value)->letters; *letter; letter++) {
        hash = hash * 131 + (unsigned char)*letter;
    }
    return hash;
}

static uint64_t owner_hash(const void *value, void *user)
{
    TS_CHECK_READ(value);
    return hash_text(((const Owner *)value)->text, user);
}

static void owner_append(void *value, void *payload) { append(((Owner *)value)->text, payload); }

TEST(a_value_may_own_memory)
{
    for (unsigned i = 0; i < 4; i++) {
        counter live = {0};
        const bool copies = i / 2;
        const ts_versioned_options options = {
            .alignment = 4096,
            .resync = copies ? TS_RESYNC_COPY : TS_RESYNC_REPLAY,
            .keep_previous = i % 2,
            .init = owner_init,
            .destroy = owner_destroy,
            .copy = copies || i % 2 ? owner_copy : NULL,
            .hash = owner_hash,
            .user = &live,
        };
        ts_versioned *versioned = ts_versioned_create(sizeof(Owner), &options);
        const book b = {versioned, ts_versioned_front(versioned), ts_versioned_create_recorder(versioned, NULL)};
        ck_assert_uint_eq(counter_get(&live), 2 + i % 2);
        for (const char *letter = "abcde"; *letter; letter++) {
            ASSERT_OK(ts_stage(b.recorder, owner_append, letter, 1, NULL));
            ASSERT_OK(ts_versioned_publish(versioned, NULL));
        }
        const Owner *owner = ts_guard_read(b.front);
        EXPECT_TEXT(owner->text->letters, "abcde");
        EXPECT_EQ((uintptr_t)owner % 4096, 0);
        ts_guard_end();
        book_destroy(b);
        ck_assert_uint_eq(counter_get(&live), 0);
    }
}

TEST_IN(ONE_WORKER, a_failed_creation_undoes_its_replicas)
{
    counter live = {0};
    const ts_versioned_options options = {.init = owner_init, .destroy = owner_destroy, .user = &live};
    ts_versioned *versioned = NULL;
    for (size_t granted = 0; !versioned; granted++) {
        ck_assert_uint_eq(counter_get(&live), 0);
        allocator_refuse_after(granted);
        versioned = ts_versioned_create(sizeof(Owner), &options);
        allocator_refuse_after(ALLOCATOR_NEVER);
        EXPECT_ERROR(TS_NO_MEMORY, "Versioned");
    }
    ts_versioned_destroy(versioned);

    counter_add(&live, 99);
    ck_assert_ptr_null(ts_versioned_create(sizeof(Owner), &options));
    EXPECT_ERROR(TS_SYSTEM_ERROR, "init failed");
    ck_assert_uint_eq(counter_get(&live), 99);
}

static void note_rounding(void *value, void *payload)
{
    (void)payload;
    append(value, fegetround() == FE_UPWARD ? "u" : "n");
}

TEST(a_replay_has_the_floating_point_mode_of_its_publish)
{
    const book b = plain_book();
    ASSERT_OK(ts_stage(b.recorder, note_rounding, NULL, 0, NULL));
    fesetround(FE_UPWARD);
    publish_letters(b, "");
    fesetround(FE_TONEAREST);
    publish_letters(b, "a");
    EXPECT_LETTERS(b.front, "ua");
    book_destroy(b);
}

static void append_and_change(void *value, void *payload)
{
    append(value, payload);
    ++*(char *)payload;
}

DEATH_TEST(a_replay_that_diverges_is_fatal, "Versioned \"book\"", "diverged", "version 2")
{
    const book b = book_create((ts_versioned_options){.hash = hash_text});
    publish_letters(b, "a");
    ts_stage(b.recorder, append_and_change, "b", 1, NULL);
    publish_letters(b, "");
    book_destroy(b);
}

#if TS_SAFETY_CHECKS
DEATH_TEST_IN(ONE_WORKER, a_replayed_command_that_changes_its_payload_is_fatal, "Versioned \"book\"",
              "changed its payload")
{
    const book b = plain_book();
    ts_stage(b.recorder, append_and_change, "b", 1, NULL);
    publish_letters(b, "a");
}

enum { LARGE = 5001 };

static void change_last_byte(void *value, void *payload)
{
    (void)value;
    ((char *)payload)[LARGE - 1]++;
}

DEATH_TEST_IN(ONE_WORKER, a_replayed_command_that_changes_the_end_of_a_large_payload_is_fatal, "changed its payload")
{
    static const char payload[LARGE];
    const book b = plain_book();
    ts_stage(b.recorder, change_last_byte, payload, sizeof payload, &(ts_stage_options){.alignment = 256});
    publish_letters(b, "");
}
#endif

/* ---- The previous version ---- */

TEST(the_previous_version_comes_with_times_and_a_serial)
{
    for (ts_resync resync = TS_RESYNC_REPLAY; resync <= TS_RESYNC_COPY; resync++) {
        const book b = book_create((ts_versioned_options){.resync = resync, .keep_previous = true, .hash = hash_text});
        const uint64_t before = ts_now();
        publish_letters(b, "a");
        ts_front_info last = info_of(b);
        ck_assert(last.previous_time_ns <= before && before <= last.time_ns && last.time_ns <= ts_now());
        for (const char *letter = "bcdef"; *letter; letter++) {
            Text text = text_of(b.front);
            stage_letters(b.recorder, "x");
            ASSERT_OK(ts_versioned_discard(b.versioned));
            ASSERT_OK(TS_STAGE(append, (TS_RECORDER(Text)){b.recorder}, letter, NULL));
            ASSERT_OK(ts_versioned_publish(b.versioned, &(ts_publish_options){.time_ns = last.time_ns + 10}));
            publish_letters(b, "");
            EXPECT_LETTERS(ts_versioned_previous(b.versioned), text.letters);
            const ts_front_info info = info_of(b);
            ck_assert(info.serial == last.serial + 1 && info.previous_time_ns == last.time_ns);
            ck_assert(info.time_ns == last.time_ns + 10);
            last = info;
        }
        EXPECT_LETTERS(b.front, "abcdef");
        book_destroy(b);
    }
}

static void stage_a_few_blocks(const book *b)
{
    static const char payload[2000];
    for (int i = 0; i < 10; i++) {
        EXPECT_OK(ts_stage(b->recorder, idle_command, payload, sizeof payload, NULL));
    }
}

static void stage_and_discard(void *arg)
{
    stage_a_few_blocks(arg);
    EXPECT_OK(ts_versioned_discard(((book *)arg)->versioned));
}

static void stage_and_publish(void *arg)
{
    stage_a_few_blocks(arg);
    publish_letters(*(book *)arg, "");
}

TEST(publishing_and_discarding_allocate_nothing_in_the_steady_state)
{
    book b = book_create((ts_versioned_options){.keep_previous = true});
    ck_assert(allocator_goes_quiet(stage_and_publish, &b));
    ck_assert(allocator_goes_quiet(stage_and_discard, &b));
    book_destroy(b);
}

typedef struct relay {
    book book;
    turnstile stop;
    tally counts;
    int readers_left;
} relay;

static void read_and_hand_on(void *const objects[], void *arg);

static void queue_next_reader(void *arg)
{
    relay *self = arg;
    ts_detach(ts_access_async(TS_USES(TS_READ(self->book.front)), read_and_hand_on, self, NULL));
}

/* Each reader queues the next: itself, or through a command that it publishes. The last one tallies. */
static void read_and_hand_on(void *const objects[], void *arg)
{
    (void)objects;
    relay *self = arg;
    pass_turnstile(&self->stop);
    const int left = --self->readers_left;
    if (left % 2 == 1) {
        queue_next_reader(self);
        return;
    }
    if (left > 0) {
        stage_call(self->book.recorder, queue_next_reader, self);
    } else {
        EXPECT_OK(stage_tally(self->book.recorder, &self->counts));
    }
    ts_detach(ts_versioned_publish_async(self->book.versioned, NULL));
}

static void destroy_versioned(void *versioned) { ts_versioned_destroy(versioned); }

TEST(destroying_waits_for_the_work_that_readers_and_commands_queue_meanwhile)
{
    relay self = {.book = book_create((ts_versioned_options){.resync = TS_RESYNC_COPY}),
                  .stop = turnstile_create(),
                  .readers_left = 6};
    queue_next_reader(&self);
    ASSERT_OK(ts_signal_wait(self.stop.reached));
    ts_task *destroyer = launch_until_suspended(destroy_versioned, self.book.versioned, NULL);
    ts_signal_trigger(self.stop.open);
    ASSERT_OK(ts_join(destroyer));
    EXPECT_EQ(counter_get(&self.counts.applied), 1);
    ts_recorder_destroy(self.book.recorder);
    turnstile_destroy(self.stop);
}

#if TSI_WATCHING && !defined(TS_SHARED) /* which hides the library's own functions */

static void copy_at_turnstile(void *to, const void *from, void *stop)
{
    pass_turnstile(stop);
    *(Text *)to = *(const Text *)from;
}

/* Each grant too many would hide from the deadlock net a thread that is at work under one. */
TEST(a_resync_that_waits_holds_only_what_it_took_a_turn_on)
{
    turnstile stop = turnstile_create();
    const book b =
        book_create((ts_versioned_options){.resync = TS_RESYNC_COPY, .copy = copy_at_turnstile, .user = &stop});
    publish_letters(b, "a");
    ASSERT_OK(ts_signal_wait(stop.reached));
    workers_flush();
    size_t grants = 0;
    tsi_wait_record *frozen = tsi_waits_freeze();
    for (const tsi_wait_record *record = frozen; record; record = record->next_frozen) {
        for (tsi_holding held = tsi_holdings_of(record); tsi_holding_next(&held);) {
            grants++;
        }
    }
    tsi_waits_thaw(frozen);
    EXPECT_EQ(grants, tsi_census_count_grants());
    ts_signal_trigger(stop.open);
    book_destroy(b);
    turnstile_destroy(stop);
}

#endif

/* ---- Options ---- */

TEST_IN(ONE_WORKER, bad_options_are_named)
{
    static const struct {
        ts_versioned_options options;
        const char *phrase;
    } cases[] = {
        {{.alignment = 3}, "power of two"},
        {{.resync = TS_RESYNC_OVERWRITE + 1}, "not a ts_resync"},
        {{.copy = owner_copy}, "only by TS_RESYNC_COPY"},
        {{.resync = TS_RESYNC_COPY, .destroy = owner_destroy}, "needs `copy`"},
        {{.keep_previous = true, .destroy = owner_destroy}, "needs `copy`"},
        {{.keep_previous = true, .init = owner_init}, "needs `copy`"},
        {{.resync = TS_RESYNC_OVERWRITE, .hash = hash_text}, "nothing to check"},
        {{.max_bytes = 1}, "less than one block"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_ptr_null(ts_versioned_create(1, &cases[i].options));
        EXPECT_ERROR(TS_INVALID, cases[i].phrase);
    }
    ck_assert_ptr_null(ts_versioned_create(SIZE_MAX, NULL));
    EXPECT_ERROR(TS_NO_MEMORY, "replica");
    ts_versioned *missing = ts_versioned_create(0, NULL);
    ASSERT_STATUS(ts_versioned_publish(missing, NULL), TS_INVALID);
    ASSERT_STATUS(ts_join(ts_versioned_publish_async(missing, NULL)), TS_INVALID);
    EXPECT_ERROR(TS_INVALID, "size is 0");
    ts_graph *graph = ts_graph_create(NULL);
    ck_assert_ptr_null(ts_graph_add_publish(graph, missing, NULL));
    ASSERT_STATUS(ts_graph_compile(graph, NULL), TS_INVALID);
    ts_graph_destroy(graph);

    const book b = plain_book();
    ck_assert_ptr_null(ts_versioned_previous(b.versioned));
    EXPECT_ERROR(TS_INVALID, "without keep_previous");
    ck_assert_ptr_null(ts_deferred_create(b.front, NULL));
    EXPECT_ERROR(TS_INVALID, "belongs to a Versioned");
    ck_assert_ptr_null(ts_versioned_publish_async(b.versioned, &(ts_publish_options){.priority = TS_PRIORITY_LOW + 1}));
    EXPECT_ERROR(TS_INVALID, "priority");
    book_destroy(b);
}
