/* A random program is a tree of steps, grown from one seed as it runs. Each step uses some part of the
 * API to perform smaller steps, and returns a hash of all that it saw.
 *
 * The program runs twice. The model is the run with `world.serial` set, in which each step calls its
 * bodies one by one and never calls ts. Both runs must return the same hashes and leave the same values
 * in the shared objects. State that ts should protect is plain memory, so that TSan can judge it too. */
#ifndef STRESS_H
#define STRESS_H

#include "platform/os.h"

#include <fenv.h>
#include <ts/ts.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { SHARED_CELLS = 5, MAX_WORKERS = 8, MAX_FAN = 6 };

/* The value of every guarded object. */
typedef struct cell {
    uint64_t value;
    bool being_written;
} cell;

/* What all the steps of one run share. They only add to it, so that their order does not matter. */
typedef struct world_state {
    bool serial;
    ts_scheduler_config config;
    bool may_pin;      /* no thread that runs other callers' tasks will exit before those have ended */
    bool may_migrate;  /* some tasks and nodes ask to */
    bool may_block;    /* there are blocking scopes, behind which a body may have to change threads */
    tsi_atomic32 lock; /* a lock of the program's own, which ts knows nothing of */
    const struct thread_facts *main_thread;
    tsi_atomic closing; /* the scheduler is being destroyed, which cuts timers and gates short */
    tsi_atomic detached_sum;
    cell cells[SHARED_CELLS];
    ts_guarded *objects[SHARED_CELLS]; /* ranked from 1 */
    ts_deferred *deferred;             /* for the first of them */
    ts_recorder *deferred_recorder;
    ts_versioned *versioned;
    ts_recorder *versioned_recorder;
    uint64_t published; /* the final value of that */
} world_state;

extern world_state world;

typedef struct step {
    uint64_t seed;
    uint64_t draws;
    uint64_t whims;
    unsigned budget; /* about how many steps it may grow into */
    unsigned depth;
    unsigned first_shared; /* it may ask for this shared object and later ones */
    bool holding;          /* some grant is held until it ends */
} step;

/* ---- step.c ---- */

uint64_t mix(uint64_t first, uint64_t second);

/* A choice that shapes the result, so both runs must make it. */
unsigned draw(step *self, unsigned bound);

/* A choice that must not affect the result, so the model may skip it. */
unsigned whim(step *self, unsigned bound);

ts_priority any_priority(step *self);

step first_step(uint64_t seed, unsigned budget);

/* One of `count` smaller steps, for a body that shares the caller's grants. */
step part(const step *self, uint64_t index, unsigned count);

/* The same for a body that has none of them, although they stay held for it. */
step apart(const step *self, uint64_t index, unsigned count);

/* The step, for a body that holds an object of the rank that private_rank gave. */
step under_private_grant(step self);
unsigned private_rank(const step *self);

uint64_t perform(step self);

/* Brief work that never waits. */
uint64_t compute(uint64_t seed);

/* ---- checks.c ---- */

#define CHECK(condition) ((condition) ? (void)0 : check_failed(TS_SITE, #condition))
#define CHECK_OK(call) CHECK((call) == TS_OK)
TSI_NORETURN void check_failed(ts_site site, const char *text);

typedef struct thread_facts {
    bool made_by_ts;
    int worker;
    unsigned open_zones; /* of the profiler */
} thread_facts;

thread_facts *this_thread(void);

/* Whether a body that has not asked to migrate must end on the thread that started it. */
bool bodies_stay(void);

/* Where a task or node was told to run. */
typedef struct placement {
    ts_affinity affinity;
    unsigned worker;
    bool pinned;
    bool may_migrate;
    size_t stack_size;
} placement;

placement any_placement(step *self);
ts_task_options any_task_options(step *self, placement place);

/* perform, as the whole of a task or node. */
uint64_t perform_placed(step self, placement place, int rounding);

/* ---- objects.c ---- */

/* Some cells, and how a body uses them. */
typedef struct visit {
    size_t count;
    ts_use uses[SHARED_CELLS];
    cell *cells[SHARED_CELLS];
    bool shared; /* so the order of visits is not known */
} visit;

visit draw_visit(step *self, cell *cells, ts_guarded *const *objects, unsigned first, unsigned end);

/* Around the work of a body that holds those cells. visit_begin returns what may be hashed. */
uint64_t visit_begin(const visit *self, uint64_t before[SHARED_CELLS]);
void visit_end(const visit *self, const uint64_t before[SHARED_CELLS], uint64_t stamp);

/* These do nothing in the model. */
void adopt_cells(cell *cells, ts_guarded **objects, unsigned count, unsigned rank, unsigned rank_step);
void destroy_objects(ts_guarded **objects, unsigned count);

/* ---- journals.c ---- */

void shared_journals_create(void);
void shared_journals_destroy(void);

/* ---- The kinds of step ---- */

typedef uint64_t step_fn(step self);

step_fn fan_out, use_group, detach_task, race_cancellation, wait_for_signal, pause_briefly, block_thread, call_blocking,
    visit_every_worker;
step_fn access_shared, guard_shared, queue_accesses;
step_fn run_graph, run_tiny_graph, stop_graph;
step_fn run_loop, invoke_branches, reduce_items, accumulate_items, gather_messages, relax_coloured, find_islands,
    loop_under_lock;
step_fn stage_shared, read_version, commit_in_order, publish_in_order;

#endif
