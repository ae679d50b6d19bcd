/* What a user of a Versioned may not do. */
#include "journal/books.h"

DEATH_TEST_IN(ONE_WORKER, writing_the_front_is_fatal, "\"book\"", "front of a Versioned")
{
    ts_access(TS_USES(TS_WRITE(plain_book().front)), idle_body, NULL, NULL);
}

DEATH_TEST_IN(ONE_WORKER, destroying_the_front_is_fatal, "ts_guarded_destroy", "\"book\"", "of a Versioned")
{
    ts_guarded_destroy(plain_book().front);
}

DEATH_TEST_IN(ONE_WORKER, destroying_the_previous_version_is_fatal, "\"book\"", "of a Versioned")
{
    ts_guarded_destroy(ts_versioned_previous(book_create((ts_versioned_options){.keep_previous = true}).versioned));
}

static void publish_now(void *versioned) { ts_versioned_publish(versioned, NULL); }

DEATH_TEST_IN(ONE_WORKER, waiting_for_a_publish_while_reading_is_fatal, "ts_versioned_publish", "held by the caller")
{
    const book b = plain_book();
    ts_guard_read(b.front);
    publish_now(b.versioned);
}

DEATH_TEST_IN(ONE_WORKER, a_publish_from_a_command_is_fatal, "ts_versioned_publish", "only stage from a command")
{
    const book b = plain_book();
    stage_call(b.recorder, publish_now, b.versioned);
    publish_now(b.versioned);
}

#if TS_SAFETY_CHECKS
DEATH_TEST_IN(ONE_WORKER, a_pointer_kept_across_a_publish_is_caught, "undeclared read", "\"book\"")
{
    const book b = plain_book();
    const void *stale = ts_guard_read(b.front);
    ts_guard_end();
    publish_letters(b, "a");
    ts_guard_read(b.front);
    TS_CHECK_READ(stale);
}

static void publish_body(void *const objects[], void *versioned)
{
    (void)objects;
    publish_now(versioned);
}

DEATH_TEST_IN(ONE_WORKER, a_holder_of_a_higher_rank_may_not_wait_for_a_publish, "access_rank", "\"book\"", "\"higher\"")
{
    const book b = book_create((ts_versioned_options){.rank = 1});
    ts_access(TS_USES(TS_READ(int_create("higher", 2))), publish_body, b.versioned, NULL);
}

DEATH_TEST_IN(ONE_WORKER, destroying_with_commands_unpublished_is_fatal, "ts_versioned_destroy", "commands staged")
{
    const book b = plain_book();
    stage_letters(b.recorder, "a");
    book_destroy(b);
}
#endif
