/* How the engine tells the harness what happens. Where its check is compiled out, a hook is nothing
 * at all. */
#ifndef TSI_HOOKS_H
#define TSI_HOOKS_H

#include "base/kinds.h"
#include "base/list.h"
#include "base/lock.h"

#include <stdint.h>
#include <ts/guarded.h>
#include <ts/status.h>

#if TS_SAFETY_CHECKS
#define TSI_HOOK(call) call
#define TSI_HARNESS_FIELD(declaration) declaration;
#else
#define TSI_HOOK(call) ((void)0)
#define TSI_HARNESS_FIELD(declaration)
#endif

/* Whether the harness knows the objects and the waits, which all its reports draw on. */
#define TSI_WATCHING (TS_SAFETY_CHECKS || ((TS_ENABLED_RULES) & ~TS_RULE_AWAIT_UNDER_GUARD))

/* Whether a task keeps a copy of its name. */
#define TSI_TASK_NAMES TSI_WATCHING

#if TSI_WATCHING
#define TSI_WATCH_HOOK(...) __VA_ARGS__
#define TSI_WATCH_FIELD(declaration) declaration;
#else
#define TSI_WATCH_HOOK(...) ((void)0)
#define TSI_WATCH_FIELD(declaration)
#endif

#if TS_ENABLED_RULES & TS_RULE_IN_TASK_SYNC
#define TSI_SYNC_HOOK(...) __VA_ARGS__
#else
#define TSI_SYNC_HOOK(...) ((void)0)
#endif

#if TS_ENABLED_RULES & TS_RULE_ACCESS_RANK
#define TSI_RANK_HOOK(...) __VA_ARGS__
#else
#define TSI_RANK_HOOK(...) ((void)0)
#endif

#if TS_ENABLED_RULES & TS_RULE_CIRCULAR_WAIT
#define TSI_CYCLE_HOOK(...) __VA_ARGS__
#else
#define TSI_CYCLE_HOOK(...) ((void)0)
#endif

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET
#define TSI_NET_HOOK(...) __VA_ARGS__
#else
#define TSI_NET_HOOK(...) ((void)0)
#endif

struct ts_graph;
struct ts_graph_node;
struct ts_guarded;
struct ts_task;
struct tsi_body;
struct tsi_fiber;
struct tsi_job;
struct tsi_locals;
struct tsi_open_guard;
struct tsi_stack;
struct tsi_thread;
struct tsi_turn;
struct tsi_wait;
struct tsi_wait_terms;
struct tsi_waiter;

/* ---- Objects: TSI_HOOK ---- */

/* Memory that belongs to an object: a node in the harness's tree of address ranges. */
typedef struct tsi_region {
    uintptr_t begin;
    uintptr_t end;
    uintptr_t subtree_end; /* the greatest `end` from here down */
    uint64_t serial;
    struct tsi_region *children[2];
    struct ts_guarded *object;
    bool is_block; /* a registered heap block, and not the object's value */
} tsi_region;

/* What the harness keeps in each object. */
typedef struct tsi_object_record {
    tsi_atomic overlapped;    /* another object has lain inside it */
    tsi_atomic readers_write; /* audit has seen that, under a lock of their own */
    tsi_atomic compiled_uses;
    tsi_atomic node_uses; /* by any graph; one less once it is destroyed */
    tsi_atomic users;     /* for these two, see harness/shuffle.c */
    tsi_atomic last_access;
    tsi_region region;
    tsi_list blocks;
    bool owns_value; /* which is freed with it */
} tsi_object_record;

/* The addresses that a body's latest checks passed, and in which mode. */
typedef struct tsi_passes {
    size_t version; /* of the regions then; 0: there are none, and the rest is not initialised */
    struct tsi_pass {
        uintptr_t begin;
        size_t size;
        ts_mode mode;
    } spans[4];
    unsigned count;
} tsi_passes;

void tsi_on_object_created(struct ts_guarded *object);
void tsi_on_object_destroying(struct ts_guarded *object); /* before it waits for queued accesses */
void tsi_on_object_destroyed(struct ts_guarded *object);
void tsi_on_values_swapped(struct ts_guarded *first, struct ts_guarded *second);

void tsi_on_graph_compiled(struct ts_graph *graph);
void tsi_on_graph_outdated(struct ts_graph *graph); /* before a compiled graph changes or goes */

/* ---- Nodes: TSI_HOOK. See harness/nodes.c ---- */

/* What the harness keeps in each graph. */
typedef struct tsi_removed_nodes {
    tsi_list nodes; /* the oldest first */
    size_t count;
    size_t most_nodes; /* that the graph has had at once */
} tsi_removed_nodes;

bool tsi_on_object_freeing(struct ts_guarded *object); /* false: a node will free it */
void tsi_on_node_added(struct ts_graph_node *node);
struct ts_graph_node *tsi_on_node_removed(struct ts_graph_node *node); /* returns the one to free, if any */
void tsi_on_graph_compiling(const struct ts_graph *graph);
void tsi_on_graph_destroyed(struct ts_graph *graph);

/* ---- Staging that nothing orders: TSI_HOOK. See harness/staging.c ---- */

typedef enum tsi_batches_kind { TSI_COMMITS, TSI_PUBLISHES, TSI_GATE_STEPS } tsi_batches_kind;

/* What the harness keeps in a journal or a gate, which collects work that is then consumed in batches. */
typedef struct tsi_batches {
    tsi_list stagers;
    tsi_list consumers;
    tsi_batches_kind kind;
    const char *name;
    ts_site site;
    const struct ts_guarded *marker; /* that nodes may declare, or NULL */
} tsi_batches;

/* What it keeps in each node. */
typedef struct tsi_batch_notes {
    tsi_atomic recent[8]; /* the keys of some of them, or 0 */
    tsi_list all;
    unsigned count; /* so far */
} tsi_batch_notes;

void tsi_on_staging(tsi_batches *batches);
void tsi_on_consuming(tsi_batches *batches);
void tsi_on_batches_destroyed(tsi_batches *batches);

/* ---- Handles: TSI_HOOK. See tags.h ---- */

TSI_NORETURN TSI_COLD void tsi_on_stale_handle(const void *handle, tsi_tag_kind kind, const char *call, ts_site site);

/* ---- Doubtful values: TSI_HOOK ---- */

void tsi_on_false_identity(ts_site site);  /* of a ts_parallel_reduce */
void tsi_on_pointer_in_copy(ts_site site); /* of a Versioned */

/* ---- Bodies that were jumped out of: TSI_HOOK ---- */

void tsi_on_body_pushed(struct tsi_locals *locals, struct tsi_body *body);
void tsi_on_body_used(struct tsi_locals *locals); /* before ts reads the current one */
/* The same, from the top of a frame that will hold a body itself, and so reaches as far down as the last one did. */
void tsi_on_body_used_from(struct tsi_locals *locals, const void *here);
void tsi_on_body_returned(const struct tsi_body *body); /* from the user's function */

/* ---- Stack overflows: TSI_HOOK ---- */

void tsi_on_thread_serves(void); /* before it switches to a fiber */

/* ---- Forks: TSI_HOOK ---- */

/* How many forks under a running scheduler have led to this process. It changes only in a child with one thread. */
extern uint8_t tsi_fork_depth;

TSI_NORETURN TSI_COLD void tsi_on_inherited_handle(const char *call, ts_site site);

/* ---- Shuffle: TSI_HOOK ---- */

/* Whether a graph that is compiled now gets a random order; and the next random number. */
bool tsi_shuffle_compiles(void);
size_t tsi_shuffle_draw(void);

/* What a body has done since it began or last waited. Unless `serial` is a current one, the rest is not initialised. */
typedef struct tsi_trail {
    size_t serial;
    size_t last_access;
    size_t in_vain;
    const void *polled; /* only compared */
    bool has_stepped;   /* It has made an access or launched work. */
    bool was_contested; /* an object of its last access */
} tsi_trail;

/* These may let other work run, and so the thread may change. */
void tsi_shuffle_at_start(void);  /* of a body, with no code of the user's under it */
void tsi_shuffle_at_launch(void); /* after it */
void tsi_shuffle_at_access(const struct tsi_turn *turn, bool may_wait); /* before the turn is taken */
void tsi_shuffle_at_poll(const void *subject);                          /* that has found it pending */
void tsi_shuffle_at_call(void);                                         /* any other that orders work */

void tsi_shuffle_note_yield(void);

/* For a turn that a node or an asynchronous access takes. */
void tsi_shuffle_note_turn(const struct tsi_turn *turn);

/* In place of tsi_waiter_wait. */
void tsi_shuffle_wait(struct tsi_body *body, struct tsi_waiter *waiter, const struct tsi_wait_terms *terms,
                      bool is_for_turn);

/* ---- Who waits for what: TSI_WATCH_HOOK ---- */

void tsi_census_add(struct ts_guarded *object);
void tsi_census_remove(struct ts_guarded *object);

/* What a wait is for, when that is neither tasks nor a turn. */
typedef struct tsi_subject {
    const char *kind;
    const char *name;
    ts_site site;
    bool is_gate;
    bool is_callback; /* a token's, which may be running on an outside thread */
    bool is_relayed;  /* a POSIX signal handler may end the wait */

    /* For a group: the waiter has its `place` among `waiters` until it is let go. */
    const void *group;
    tsi_lock *lock;
    const tsi_list *waiters;
    const tsi_node *place;
} tsi_subject;

/* Names a thread, which may have ended: see harness/threads.c. */
typedef struct tsi_thread_id {
    unsigned number;
    int worker; /* negative if it is not one */
} tsi_thread_id;

/* What the harness keeps in each fiber: see harness/waits.c. */
typedef struct tsi_wait_record {
    tsi_atomic state;
    const struct tsi_body *body;
    struct tsi_waiter *waiter;
    const struct tsi_wait *wait;
    tsi_thread_id thread; /* on which it began */
    bool has_lasted;      /* a search for cycles has seen this wait */
    tsi_subject subject;  /* its `kind` is NULL if there is none */
    char name[48];        /* the subject's, which may be gone before the waiter resumes */
    tsi_node among_threads;
    struct tsi_wait_record *next_frozen;
} tsi_wait_record;

void tsi_on_wait_subject(const struct tsi_waiter *waiter, const tsi_subject *subject); /* optional, and first */
void tsi_on_wait_begun(const struct tsi_body *body, struct tsi_waiter *waiter, const struct tsi_wait *wait);
void tsi_on_drain_begun(struct tsi_waiter *waiter);
void tsi_on_yield_begun(const struct tsi_body *body, struct tsi_waiter *waiter);
void tsi_on_wait_ended(const struct tsi_waiter *waiter);

/* What the calling thread runs from now on: that job, which may be NULL; or its body, in or out of a blocking scope. */
void tsi_on_job_taken(const struct tsi_thread *thread, struct tsi_job *job);
void tsi_on_body_goes_on(const struct tsi_thread *thread);

/* On a fiber that was entered only to show its stack. Returns the one to switch back to. */
struct tsi_stack *tsi_on_stack_visited(struct tsi_stack *stack);

/* ---- The rules: each under its own hook ---- */

void tsi_on_sync(const struct ts_task *task, ts_site site);

/* For a body that holds something, whether or not it will have to wait. */
void tsi_on_holder_takes(const struct tsi_body *body, const struct tsi_turn *turn, const char *call, ts_site site);
void tsi_on_holder_awaits(const struct tsi_body *body, struct ts_task *const tasks[], size_t count, const char *call,
                          ts_site site);
void tsi_on_holder_runs(const struct tsi_body *body, const struct ts_graph *graph, const char *call, ts_site site);

/* Given when the next timer is due, returns when to poll again. */
uint64_t tsi_on_timers_polled(uint64_t deadline);

/* The same, for the deadlock net. */
uint64_t tsi_net_poll(uint64_t deadline);

/* Work is becoming ready that only one thread may run. Not under the pool's lock. */
void tsi_net_alert(void);

/* How long some code has polled: see harness/spins.c. */
typedef struct tsi_polling {
    uint64_t began; /* when its latest poll did; 0: there is none, and the rest is not initialised */
    uint64_t ended;
    uint64_t lasted; /* of the present window */
    int64_t lead;    /* by how much the idle time between its polls outweighs the work */
    bool has_yielded, has_slept, was_unguarded;
    bool is_reported;
} tsi_polling;

typedef enum tsi_poll_kind {
    TSI_POLL_YIELD,
    TSI_POLL_SLEEP,
    TSI_POLL_LOOK,   /* It lets nothing else run, and needs no tsi_on_poll_ended. */
    TSI_POLL_FOR_END /* A look at whether the scheduler runs, or a wait that its end cancels. */
} tsi_poll_kind;

void tsi_on_poll_begun(tsi_poll_kind kind);
void tsi_on_poll_ended(void);

/* A body that has polled waits for something, which is no poll. */
void tsi_on_spinner_waits(struct tsi_body *body);

/* The start of a ts_pump, and the end of each stretch of main-thread jobs in it. */
void tsi_on_pump_begun(void);
void tsi_on_pump_goes_on(unsigned jobs);

/* Each time that ts_worker_index finds none free. The record starts as all zero. */
void tsi_on_index_awaited(tsi_polling *spin);

/* tsi_os_park, for an outside thread that waits. */
#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET
void tsi_park_under_net(tsi_atomic32 *word, unsigned expected, uint64_t deadline);
#else
#define tsi_park_under_net tsi_os_park
#endif

/* Adds 1 once the scheduler has started a thread, and -1 before it joins one. */
void tsi_net_count_threads(int change);

/* The running body has resumed on another thread than its own, although it has no may_migrate. */
TSI_COLD void tsi_net_warn_of_move(void);

/* A pinned fiber is about to suspend on a thread that is free to leave ts. */
void tsi_on_body_pinned_to_visitor(struct tsi_fiber *fiber);

/* Code outside any task has begun its first guard; or with NULL, is ending that. */
void tsi_on_thread_guards(const struct tsi_open_guard *first);

#endif
