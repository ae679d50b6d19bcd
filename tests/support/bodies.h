/* Small bodies and objects that many tests share. A _task is a ts_task_fn (so also a destroy or
 * cancel function), a _body is a ts_body_fn, a _range is a ts_range_fn and an _index a ts_index_fn. */
#ifndef TESTS_BODIES_H
#define TESTS_BODIES_H

#include <stdint.h>
#include <ts/ts.h>

void idle_task(void *arg);
void idle_body(void *const objects[], void *arg);

/* These fail the test if they run. */
void forbidden_task(void *arg);
void forbidden_body(void *const objects[], void *arg);
void forbidden_range(size_t begin, size_t end, unsigned slot, void *arg);

/* The arg is a counter, which gains one for each call or index. */
void count_task(void *arg);
void count_body(void *const objects[], void *arg);
void count_range(size_t begin, size_t end, unsigned slot, void *arg);
void count_index(size_t index, void *arg);

/* These call ts_fail(TS_FAILED). */
void fail_task(void *arg);
void fail_body(void *const objects[], void *arg);

/* The arg is a signal, which must be triggered in the end. */
void wait_task(void *arg);
void wait_body(void *const objects[], void *arg);
void trigger_task(void *arg);
void trigger_body(void *const objects[], void *arg);

/* The arg is a token. */
void cancel_task(void *arg);
void cancel_body(void *const objects[], void *arg);

/* Each test has one line of notes, which shows the order in which things happened. */
void note(char letter);
const char *notes(void);
void notes_clear(void);

/* The arg is LETTER('a'), which they note. */
void *letter_arg(char letter);
#define LETTER(letter) letter_arg(letter)
void note_task(void *arg);
void note_body(void *const objects[], void *arg);

/* A guarded int that starts at 0. Rank 0 is unranked. */
ts_guarded *int_create(const char *name, unsigned rank);
int int_read(ts_guarded *object);
void increment_body(void *const objects[], void *arg);

/* Whether nobody holds the object or queues for it. */
bool object_is_free(ts_guarded *object);

/* A token that is cancelled already. */
ts_token *cancelled_token(void);

/* A compiled graph of one node. */
ts_graph *graph_of_one(const ts_use *uses, size_t count, ts_body_fn fn, void *arg);

/* The next of a repeatable sequence, below the bound. */
unsigned random_below(uint64_t *state, unsigned bound);

#endif
