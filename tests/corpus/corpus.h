/* Planted bugs. Each is a function that runs on a scheduler and returns whether its result is right:
 *
 *     BUG(lost_update, SHUFFLE, "reads in one access and writes in the next") { ... }
 *
 * With `fixed` it is its own twin, without the bug. The second argument lists the tools that find it,
 * and the tests hold each to exactly that. ThreadSanitizer depends on timing, so it is not listed. */
#ifndef TESTS_CORPUS_H
#define TESTS_CORPUS_H

#include "platform/process.h"

#include <string.h>
#include <ts/ts.h>

/* HARNESS is a plain checked run, by a report or a wrong result. The others find whatever it does. */
typedef enum tools { NO_TOOL = 0, AUDIT = 1, SHUFFLE = 2, HARNESS = 4 | AUDIT | SHUFFLE } tools;

typedef struct bug {
    const char *name;
    const char *file;
    int line;
    unsigned found_by;
    const char *summary;
    bool (*run)(bool fixed);
    struct bug *next;
} bug;

void bug_register(bug *planted);

#define BUG(name, found_by, summary) \
    static bool name(bool fixed); \
    TSI_BEFORE_MAIN(register_##name) \
    { \
        static bug planted = {#name, __FILE__, __LINE__, found_by, summary, name, NULL}; \
        bug_register(&planted); \
    } \
    static bool name(bool fixed)

/* ---- What the bugs are built from. Any failure of ts in these ends the process. ---- */

void must(ts_status status);

/* The driver destroys these when the bug returns. */
ts_guarded *object_of(const char *name, size_t size, unsigned rank);
ts_guarded *adopt(const char *name, void *value, size_t size);
void destroy_objects(void);

/* The value, as a pointer that is good only under a grant. */
void *address_of(ts_guarded *object);

/* Takes long enough for another worker to come by. */
void work(void);

/* A value with an invariant, x == y, that does not hold while it is being moved. */
typedef struct point {
    int x;
    int y;
} point;

void point_move(point *self);
bool point_is_whole(const point *self);
void move_body(void *const objects[], void *arg);

typedef struct node {
    const ts_use *uses;
    size_t use_count;
    ts_body_fn fn;
    void *arg;
} node;

/* Runs a graph of two nodes once, perhaps with an explicit edge from the first to the second. */
void run_nodes(node first, node second, bool with_edge);

/* Launches two tasks and waits for both. */
void run_tasks(ts_task_fn first, ts_task_fn second, void *arg);

#endif
