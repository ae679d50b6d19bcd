/* What the journal's tests share: a value that remembers the order of its commands. */
#ifndef TESTS_JOURNALS_H
#define TESTS_JOURNALS_H

#include "support/test.h"

#include <ts/deferred.h>
#include <ts/versioned.h>

typedef struct Text {
    char letters[64];
} Text;

TS_DECLARE_GUARDED(Text);
TS_DECLARE_STAGED(Text);

TS_COMMAND(append, TS_OUT(Text, text), TS_IN(char, letter))
{
    TS_CHECK_WRITE(text);
    text->letters[strlen(text->letters)] = *letter;
}

static inline void stage_letters(ts_recorder *recorder, const char *letters)
{
    for (; *letters; letters++) {
        EXPECT_OK(TS_STAGE(append, (TS_RECORDER(Text)){recorder}, letters, NULL));
    }
}

TS_BODY(copy_text, TS_IN(Text, text))
{
    TS_CHECK_READ(text);
    *(Text *)arg = *text;
}

static inline Text text_of(ts_guarded *object)
{
    Text text = {"?"};
    EXPECT_OK(ts_access(TS_CALL(copy_text, TS_TYPED(Text, object)), &text, NULL));
    return text;
}

#define EXPECT_LETTERS(object, expected) EXPECT_TEXT(text_of(object).letters, expected)

/* A guarded Text called "page", a Deferred on it, and a recorder. */
typedef struct page {
    ts_guarded *object;
    ts_deferred *deferred;
    ts_recorder *recorder;
} page;

static inline page page_create(const ts_deferred_options *options, const ts_recorder_options *recorder_options)
{
    const TS_GUARDED(Text) text = TS_CREATE(Text, &(ts_guarded_options){.name = "page"});
    const TS_DEFERRED(Text) changes = TS_DEFERRED_CREATE(Text, text, options);
    return (page){text.object, changes.deferred, TS_DEFERRED_CREATE_RECORDER(Text, changes, recorder_options).recorder};
}

static inline void page_destroy(page self)
{
    ts_recorder_destroy(self.recorder);
    ts_deferred_destroy(self.deferred);
    ts_guarded_destroy(self.object);
}

static inline void idle_command(void *value, void *payload)
{
    (void)value;
    (void)payload;
}

/* A command and a destructor whose payload is a pointer to a tally. */
typedef struct tally {
    counter applied;
    counter destroyed;
} tally;

static inline void tally_apply(void *value, void *payload)
{
    (void)value;
    counter_add(&(*(tally **)payload)->applied, 1);
}

static inline void tally_destroy(void *payload) { counter_add(&(*(tally **)payload)->destroyed, 1); }

static inline ts_status stage_tally(ts_recorder *recorder, tally *counts)
{
    return ts_stage(recorder, tally_apply, (void *)&counts, sizeof(tally *),
                    &(ts_stage_options){.destroy = tally_destroy});
}

/* A command that calls a function, with the value held. */
static inline void call_command(void *value, void *payload)
{
    (void)value;
    const ts_branch *call = payload;
    call->fn(call->arg);
}

static inline void stage_call(ts_recorder *recorder, ts_task_fn fn, void *arg)
{
    EXPECT_OK(ts_stage(recorder, call_command, &(ts_branch){fn, arg}, sizeof(ts_branch), NULL));
}

#endif
