/* The kinds of work that keep a pool busy while the fairness part probes it. All run at normal priority. */
#ifndef BENCH_CLIFFS_BUSY_H
#define BENCH_CLIFFS_BUSY_H

#include "support/require.h"

#include <stdatomic.h>

typedef struct busy_work busy_work;

typedef struct busy_kind {
    const char *name;
    void (*start)(busy_work *work); /* on the main thread, which it may keep until busy_stop */
    bool blocking_loop;             /* its caller's thread runs nothing else */
} busy_kind;

/* The kinds, and then one with no name. */
extern const busy_kind busy_kinds[];

struct busy_work {
    const busy_kind *kind;
    unsigned workers;
    size_t items;                /* a kind that ends by itself has this many */
    void (*on_item)(void *user); /* called at the start of each item, on its thread */
    void *user;

    /* The rest belongs to busy.c, but may be read. */
    atomic_bool stopped;
    atomic_uint threads; /* that have run an item since busy_open */
    unsigned opening;    /* counts the calls of busy_open */
    ts_token *token;
    ts_group *group;
    struct busy_lane *lanes;
    BENCH_OWN_LINE atomic_size_t items_begun;
};

/* These need no scheduler. The caller fills in the first five fields. */
void busy_create(busy_work *work);
void busy_destroy(busy_work *work);

/* One use: busy_open, the kind's start, busy_stop from any thread, then ts_scheduler_destroy and busy_close. */
void busy_open(busy_work *work);
void busy_stop(busy_work *work);
void busy_close(busy_work *work);

#endif
