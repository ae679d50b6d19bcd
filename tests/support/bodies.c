#include "support/test.h"

void idle_task(void *arg) { (void)arg; }

void forbidden_task(void *arg)
{
    (void)arg;
    test_expect(TS_SITE, "a body to be skipped, but it ran", false);
}

void count_task(void *arg) { counter_add(arg, 1); }

void fail_task(void *arg)
{
    (void)arg;
    ts_fail(TS_FAILED);
}

void wait_task(void *arg) { EXPECT_OK(ts_signal_wait(arg)); }
void trigger_task(void *arg) { ts_signal_trigger(arg); }
void cancel_task(void *arg) { ts_token_cancel(arg); }
void note_task(void *arg) { note(*(const char *)arg); }

#define BODY_FROM_TASK(verb) \
    void verb##_body(void *const objects[], void *arg) \
    { \
        (void)objects; \
        verb##_task(arg); \
    }

BODY_FROM_TASK(idle)
BODY_FROM_TASK(forbidden)
BODY_FROM_TASK(count)
BODY_FROM_TASK(fail)
BODY_FROM_TASK(wait)
BODY_FROM_TASK(trigger)
BODY_FROM_TASK(cancel)
BODY_FROM_TASK(note)

void forbidden_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot;
    forbidden_task(arg);
}

void count_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    counter_add(arg, (unsigned)(end - begin));
}

void count_index(size_t index, void *arg)
{
    (void)index;
    count_task(arg);
}

static char line[256];
static tsi_atomic line_length;

void note(char letter)
{
    size_t position = tsi_add(&line_length, 1);
    EXPECT(position < sizeof line - 1);
    if (position < sizeof line - 1) {
        line[position] = letter;
    }
}

const char *notes(void) { return line; }

void notes_clear(void)
{
    memset(line, 0, sizeof line);
    tsi_store(&line_length, 0);
}

void *letter_arg(char letter)
{
    static char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    return strchr(letters, letter);
}

ts_guarded *int_create(const char *name, unsigned rank)
{
    ts_guarded *object = ts_guarded_create(sizeof(int), &(ts_guarded_options){.name = name, .rank = rank});
    EXPECT(object != NULL);
    return object;
}

static void copy_int(void *const objects[], void *arg) { *(int *)arg = *(const int *)objects[0]; }

int int_read(ts_guarded *object)
{
    int value = -1;
    EXPECT_OK(ts_access(TS_USES(TS_READ(object)), copy_int, &value, NULL));
    return value;
}

void increment_body(void *const objects[], void *arg)
{
    (void)arg;
    TS_CHECK_WRITE(objects[0]);
    ++*(int *)objects[0];
}

bool object_is_free(ts_guarded *object)
{
    if (ts_guard_try(TS_USES(TS_WRITE(object)), NULL) != TS_OK) {
        return false;
    }
    ts_guard_end();
    return true;
}

ts_token *cancelled_token(void)
{
    ts_token *token = ts_token_create();
    ts_token_cancel(token);
    return token;
}

ts_graph *graph_of_one(const ts_use *uses, size_t count, ts_body_fn fn, void *arg)
{
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = "little"});
    ts_graph_add(graph, uses, count, fn, arg, &(ts_graph_node_options){.name = "only"});
    EXPECT_OK(ts_graph_compile(graph, NULL));
    return graph;
}

/* A 64-bit linear congruential generator, of which only the high bits are any good. */
unsigned random_below(uint64_t *state, unsigned bound)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(*state >> 33) % bound;
}
