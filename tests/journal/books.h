/* What the tests of Versioned share. */
#ifndef TESTS_BOOKS_H
#define TESTS_BOOKS_H

#include "journal/journals.h"

/* A Versioned Text called "book", and a recorder. */
typedef struct book {
    ts_versioned *versioned;
    ts_guarded *front;
    ts_recorder *recorder;
} book;

static inline book book_create(ts_versioned_options options)
{
    options.name = "book";
    const TS_VERSIONED(Text) text = TS_VERSIONED_CREATE(Text, &options);
    return (book){text.versioned, TS_FRONT(Text, text).object, TS_VERSIONED_CREATE_RECORDER(Text, text, NULL).recorder};
}

static inline book plain_book(void) { return book_create((ts_versioned_options){0}); }

static inline void book_destroy(book self)
{
    ts_recorder_destroy(self.recorder);
    ts_versioned_destroy(self.versioned);
}

static inline void publish_letters(book self, const char *letters)
{
    stage_letters(self.recorder, letters);
    EXPECT_OK(ts_versioned_publish(self.versioned, NULL));
}

static inline ts_front_info info_of(book self)
{
    ts_front_info info = {0};
    EXPECT_OK(ts_versioned_info(self.versioned, &info));
    return info;
}

static inline ts_graph *publishing_graph(book self)
{
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add_publish(graph, self.versioned, NULL);
    EXPECT_OK(ts_graph_compile(graph, NULL));
    return graph;
}

typedef enum publish_form { BY_CALL, BY_TASK, BY_NODE, PUBLISH_FORMS } publish_form;

static inline ts_status publish_by(publish_form form, book self)
{
    if (form == BY_CALL) {
        return ts_versioned_publish(self.versioned, NULL);
    }
    if (form == BY_TASK) {
        return ts_join(ts_versioned_publish_async(self.versioned, NULL));
    }
    ts_graph *graph = publishing_graph(self);
    const ts_status status = ts_graph_run(graph, NULL);
    ts_graph_destroy(graph);
    return status;
}

/* A command that stops each time it runs, until it is let through. */
typedef struct turnstile {
    ts_signal *reached;
    ts_signal *open;
} turnstile;

static inline void pass_turnstile(void *arg)
{
    const turnstile *self = arg;
    ts_signal_trigger(self->reached);
    EXPECT_OK(ts_signal_wait(self->open));
}

static inline turnstile turnstile_create(void) { return (turnstile){ts_signal_create(NULL), ts_signal_create(NULL)}; }

static inline void turnstile_destroy(turnstile self)
{
    ts_signal_release(self.reached);
    ts_signal_release(self.open);
}

#endif
