/* A parallel loop, for the files that make it, spread it and run its chunks. */
#ifndef TSI_RUNNERS_H
#define TSI_RUNNERS_H

#include "base/probes.h"
#include "base/range.h"
#include "parallel/forecast.h"
#include "pipe/grants.h"
#include "task/task.h"

#include <ts/parallel_for.h>

typedef struct tsi_loop tsi_loop;

/* What the chunks of one call share, whether or not it has a tsi_loop. */
typedef struct tsi_chunks {
    tsi_activity activity;
    tsi_grants shared;
    const tsi_body *caller; /* only if it blocks or borrows */
    ts_token *token;
    const tsi_loop *loop; /* NULL while the caller runs them alone */
    bool caller_has_more; /* if so: whether a chunk follows the running one */
    bool under_guard;
} tsi_chunks;

/* Field by field, since GCC would clear so much with a slow string instruction. */
static inline void tsi_chunks_init(tsi_chunks *self, const tsi_loop *loop, ts_token *token)
{
    self->activity = (tsi_activity){0};
    self->shared = (tsi_grants){.kind = TSI_GRANTS_SHARED};
    self->caller = NULL;
    self->token = token;
    self->loop = loop;
    self->caller_has_more = false;
    self->under_guard = false;
}

static inline void tsi_chunks_set_caller(tsi_chunks *self, const tsi_body *caller)
{
    self->caller = caller;
    self->shared.outer = caller->grants;
    self->token = self->token ? self->token : caller->token;
    self->under_guard = tsi_body_is_guarded(caller);
}

/* Starts one runner's body, which has been initialised. */
static inline void tsi_chunks_enter(tsi_chunks *self, tsi_locals *locals, tsi_body *body)
{
    body->lender = self->caller;
    body->grants = self->shared.outer ? &self->shared : NULL;
    body->token = self->token;
    body->activity = &self->activity;
    body->under_guard = self->under_guard;
    tsi_body_enter(locals, body);
}

/* See runners.c. Its number is its place in the loop's array, and its slot. */
typedef struct tsi_runner {
    _Alignas(TSI_CACHE_LINE) tsi_job job;
    tsi_loop *loop;
    tsi_atomic counts;
    struct tsi_runner *parent;
    struct tsi_runner *queued_before; /* the parent's */
    uint16_t span;                    /* itself, and the runners after it that it may recruit */
    bool has_started;                 /* belongs to whoever has the job */
} tsi_runner;

/* One runner's spell of work, on its stack. */
typedef struct tsi_shift {
    tsi_runner *runner;
    unsigned number;
    unsigned spare_holds; /* of its own, which it has not given to a recruit */
    tsi_runner *queued;   /* the latest recruit whose job it has queued */
} tsi_shift;

struct tsi_loop {
    ts_task task;
    ts_range_fn fn;
    size_t count;
    size_t grain;
    tsi_shares shares; /* of its grains, or of an even loop's chunks. Only a guided loop has several. */
    tsi_runner *runners;
    ts_balance balance;
    unsigned width;       /* runners at most */
    unsigned first_width; /* the same, until it proves longer than forecast */
    unsigned first_seat;  /* the index of runner 0's */
    bool is_short;        /* by its forecast, too short to wake a thread for */
    bool is_eager;        /* Its recruits start at once, and are not left a moment to their maker. */
    bool is_fork;         /* Its chunks are branches, and so likely to fork again. */
    bool vacates;         /* its chunks may be long: see scheduler/seats/vacancy.c */
    tsi_float_mode float_mode;
    const char *name;
    const tsi_span *span; /* The span of the traced code that waits for the loop, or NULL. */
    size_t most_runners;  /* its width if there were workers to spare */
    tsi_sample *sample;   /* optional, and runner 0's to fill in */

    tsi_ownership helper_ownership;
    tsi_first_failure failure;
    tsi_chunks chunks;
    TSI_HARNESS_FIELD(tsi_audit_loop audit)
};

/* ---- runners.c ---- */

/* Those that a new loop's task needs. */
enum { TSI_LOOP_HOLDS = 2 };

/* A loop's `execute`. */
void tsi_loop_execute(ts_task *task, tsi_thread *thread);

/* For runner 0 of a short loop that is not: recruits the rest. */
void tsi_loop_widen(tsi_loop *self, tsi_shift *shift);

/* ---- chunks.c ---- */

/* Whether any chunk is unclaimed. The search starts at that share. */
static inline bool tsi_loop_has_more(const tsi_loop *self, size_t home)
{
    return tsi_shares_have_more(&self->shares, home);
}

static inline bool tsi_loop_is_stopped(const tsi_loop *self)
{
    return tsi_has_failed(&self->failure) || tsi_token_cancelled(self->task.token);
}

static inline bool tsi_loop_needs_runners(const tsi_loop *self, size_t home)
{
    return tsi_loop_has_more(self, home) && !tsi_loop_is_stopped(self);
}

/* Claims and calls chunks. True if it has left some, to give way. */
bool tsi_run_chunks(tsi_loop *self, tsi_shift *shift, tsi_thread *thread);

/* ---- loop.c and alone.c ---- */

/* A loop, as its caller gives it. */
typedef struct tsi_loop_call {
    ts_site site;
    size_t count;
    ts_range_fn fn;
    void *arg;
    const ts_parallel_options *options;
    tsi_chunk_kind kind;
    size_t done; /* items that have been run: whole grains, or all */
} tsi_loop_call;

/* For ts_parallel_invoke, whose options are never NULL, and whose `arg` is the address of its `branches`. */
ts_status tsi_run_branches(tsi_loop_call *call);

static inline void tsi_call_branch(void *arg, size_t index)
{
    const ts_branch *branch = *(const ts_branch **)arg + index;
    branch->fn(branch->arg);
}

/* These run the first items of a blocking loop, or all of them, without making it a task; and adds those to `done`. The
 * first is for a guided loop, and fills in the sample if it does any. */
ts_status tsi_run_short_loop(tsi_loop_call *call, unsigned chunks, tsi_sample *sample);
ts_status tsi_run_tiny_branches(tsi_loop_call *call);

#endif
