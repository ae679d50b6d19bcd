/* Jobs whose cost could grow faster than their size. Each is timed at one size and at ten times that. There are no
 * workers, so nothing spins, and all that a job queues is still queued when it has made the last request. */
#include "cliffs/cliffs.h"

#include "support/require.h"

#include <stdlib.h>
#include <string.h>

enum { FACTOR = 10, RATIO_LIMIT = 20 };

typedef struct job {
    size_t size;
    ts_use *uses;       /* writes of `size` objects */
    long *memory;       /* what they have adopted, if they have */
    ts_guarded *shared; /* one more, which outranks them unless the case says otherwise */
    ts_graph **graphs;
    ts_graph_node **nodes;
    ts_task **tasks;
    ts_signal *go;
    size_t count; /* of what the job should have done `size` times */
} job;

static void count_body(void *const objects[], void *arg)
{
    (void)objects;
    ((job *)arg)->count++;
}

static void do_nothing(void *const objects[], void *arg) { (void)objects, (void)arg; }

static void hold_until_go(void *const objects[], void *arg)
{
    (void)objects;
    REQUIRE_OK(ts_signal_wait(((job *)arg)->go));
}

static void join_all(job *self)
{
    for (size_t i = 0; i < self->size; i++) {
        REQUIRE_OK(ts_join(self->tasks[i]));
    }
}

/* ---- Grants ---- */

static void check_each(void *const objects[], void *arg)
{
    job *self = arg;
    for (size_t i = 0; i < self->size; i++) {
        TS_CHECK_WRITE(objects[i]);
        self->count += objects[i] && ts_holds(self->uses[i].object, TS_MODE_WRITE);
    }
}

static void checks(job *self) { REQUIRE_OK(ts_access(self->uses, self->size, check_each, self, NULL)); }

static void access_shared_often(void *const objects[], void *arg)
{
    (void)objects;
    job *self = arg;
    for (size_t i = 0; i < self->size; i++) {
        REQUIRE_OK(ts_access(TS_USES(TS_WRITE(self->shared)), count_body, self, NULL));
    }
}

static void accesses(job *self) { REQUIRE_OK(ts_access(self->uses, self->size, access_shared_often, self, NULL)); }

static void guards(job *self)
{
    for (size_t i = 0; i < self->size; i++) {
        void *value = NULL;
        REQUIRE_OK(ts_guard_try(&self->uses[i], 1, &value));
        TS_CHECK_WRITE(value);
    }
    for (size_t i = 0; i < self->size; i++) {
        self->count += ts_holds(self->uses[0].object, TS_MODE_WRITE);
        ts_guard_end();
    }
}

/* ---- Queues ---- */

/* Each request is made under one of the objects, whose rank gives it its place in the queue. */
static void requests(job *self)
{
    ts_task *holder = REQUIRE(ts_access_async(TS_USES(TS_WRITE(self->shared)), hold_until_go, self, NULL));
    for (size_t i = 0; i < self->size; i++) {
        REQUIRE_OK(ts_guard_begin(&self->uses[i], 1, NULL));
        self->tasks[i] = REQUIRE(ts_access_async(TS_USES(TS_WRITE(self->shared)), count_body, self, NULL));
        ts_guard_end();
    }
    ts_signal_trigger(self->go);
    REQUIRE_OK(ts_join(holder));
    join_all(self);
}

static void read_shared_often(void *const objects[], void *arg)
{
    (void)objects;
    job *self = arg;
    for (size_t i = 0; i < self->size; i++) {
        REQUIRE_OK(ts_access(TS_USES(TS_READ(self->shared)), do_nothing, NULL, NULL));
    }
}

/* Readers of the shared object wait for the first object, whose holder passes them again and again. */
static void passed_readers(job *self)
{
    ts_task *holder = REQUIRE(ts_access_async(self->uses, 1, read_shared_often, self, NULL));
    for (size_t i = 0; i < self->size; i++) {
        self->tasks[i] =
            REQUIRE(ts_access_async(TS_USES(self->uses[0], TS_READ(self->shared)), count_body, self, NULL));
    }
    REQUIRE_OK(ts_join(holder));
    join_all(self);
}

/* One request for all the objects waits for the shared one too, and its holder passes that in every queue. */
static void wide_requests(job *self)
{
    REQUIRE_OK(ts_guard_begin(TS_USES(TS_WRITE(self->shared)), NULL));
    const ts_use first = self->uses[0];
    self->uses[0] = TS_WRITE(self->shared);
    ts_task *passed = REQUIRE(ts_access_async(self->uses, self->size, do_nothing, NULL, NULL));
    self->uses[0] = first;
    ts_task *passing = REQUIRE(ts_access_async(self->uses, self->size, check_each, self, NULL));
    ts_guard_end();
    REQUIRE_OK(ts_join(passing));
    REQUIRE_OK(ts_join(passed));
}

/* ---- Runs ---- */

/* Each writes an object of its own, and all read one. */
static void build_small_graphs(job *self)
{
    for (size_t i = 0; i < self->size; i++) {
        self->graphs[i] = REQUIRE(ts_graph_create(NULL));
        REQUIRE(ts_graph_add(self->graphs[i], TS_USES(self->uses[i], TS_READ(self->shared)), count_body, self, NULL));
        REQUIRE_OK(ts_graph_compile(self->graphs[i], NULL));
    }
}

static void run_each(void *const objects[], void *arg)
{
    (void)objects;
    job *self = arg;
    for (size_t i = 0; i < self->size; i++) {
        self->tasks[i] = REQUIRE(ts_graph_run_async(self->graphs[i], NULL));
    }
    join_all(self);
    for (size_t i = 0; i < self->size; i++) {
        bench_check(ts_holds(self->shared, TS_MODE_WRITE) == ts_holds(self->shared, TS_MODE_READ),
                    "a loan has not ended");
    }
}

static void runs(job *self) { REQUIRE_OK(ts_access(TS_NO_USES, run_each, self, NULL)); }

static void runs_sharing(job *self) { REQUIRE_OK(ts_access(TS_USES(TS_WRITE(self->shared)), run_each, self, NULL)); }

static void runs_borrowing(job *self) { REQUIRE_OK(ts_access(self->uses, self->size, run_each, self, NULL)); }

/* ---- Implicit order ---- */

/* Node i of the first half conflicts with node i of the second. */
static void add_two_halves(job *self)
{
    self->graphs[0] = REQUIRE(ts_graph_create(NULL));
    for (size_t i = 0; i < 2 * self->size; i++) {
        self->nodes[i] = REQUIRE(ts_graph_add(self->graphs[0], &self->uses[i % self->size], 1, count_body, self, NULL));
    }
}

static void chain_nodes(job *self, size_t begin, size_t end)
{
    for (size_t i = begin + 1; i < end; i++) {
        REQUIRE_OK(ts_graph_node_after(self->nodes[i], self->nodes[i - 1]));
    }
}

static void build_chain(job *self)
{
    add_two_halves(self);
    chain_nodes(self, 0, 2 * self->size);
    self->count = self->size; /* No pair is implicit. */
}

static void build_two_chains(job *self)
{
    add_two_halves(self);
    chain_nodes(self, 0, self->size);
    chain_nodes(self, self->size, 2 * self->size);
}

static void build_barrier(job *self)
{
    add_two_halves(self);
    ts_graph_node *barrier = REQUIRE(ts_graph_add(self->graphs[0], TS_NO_USES, count_body, self, NULL));
    for (size_t i = 0; i < self->size; i++) {
        REQUIRE_OK(ts_graph_node_after(barrier, self->nodes[i]));
        REQUIRE_OK(ts_graph_node_after(self->nodes[self->size + i], barrier));
    }
    self->count = self->size;
}

/* Each node follows two of the `reach` before it, so some pairs are implicit. */
static void build_tangle(job *self, size_t reach)
{
    add_two_halves(self);
    uint64_t random = 1;
    for (size_t i = 2; i < 4 * self->size; i++) {
        const size_t to = i / 2;
        const size_t from = to - 1 - bench_random(&random) % (to < reach ? to : reach);
        REQUIRE_OK(ts_graph_node_after(self->nodes[to], self->nodes[from]));
    }
}

static void build_local_tangle(job *self) { build_tangle(self, 100); }

static void build_global_tangle(job *self) { build_tangle(self, SIZE_MAX); }

/* Each node follows three of the layer before, and conflicts with an ancestor up to eight layers back. */
static void build_wide_layers(job *self)
{
    enum { LAYERS = 20, PARENTS = 3, LAYERS_BACK = 8 };
    const size_t width = self->size / LAYERS + 1;
    size_t *parent = bench_allocate(self->size, sizeof *parent);
    uint64_t random = 1;
    self->graphs[0] = REQUIRE(ts_graph_create(NULL));
    for (size_t i = 0; i < self->size; i++) {
        const size_t layer = i - i % width;
        parent[i] = layer == 0 ? i : layer - width + bench_random(&random) % width;
        size_t ancestor = i;
        for (int back = 0; back < LAYERS_BACK; back++) {
            ancestor = parent[ancestor];
        }
        const ts_use uses[] = {self->uses[i], TS_READ(self->uses[ancestor].object)};
        self->nodes[i] = REQUIRE(ts_graph_add(self->graphs[0], uses, layer == 0 ? 1 : 2, count_body, self, NULL));
        for (int edge = 0; layer > 0 && edge < PARENTS; edge++) {
            const size_t from = edge == 0 ? parent[i] : layer - width + bench_random(&random) % width;
            REQUIRE_OK(ts_graph_node_after(self->nodes[i], self->nodes[from]));
        }
    }
    free(parent);
    self->count = self->size;
}

static void count_pair(const ts_implicit_order *pair, void *arg)
{
    (void)pair;
    count_body(NULL, arg);
}

static void list_implicit(job *self)
{
    const ts_compile_options options = {.on_implicit_order = count_pair, .implicit_order_arg = self};
    REQUIRE_OK(ts_graph_compile(self->graphs[0], &options));
}

static void refuse_implicit(job *self)
{
    const ts_status status = ts_graph_compile(self->graphs[0], &(ts_compile_options){.refuse_implicit_order = true});
    self->count = status == TS_INVALID ? self->size : 0;
}

/* ---- Measuring ---- */

typedef enum ranking { ONE_RANK, TWO_RANKS, RANDOM_RANKS } ranking;

typedef struct growth_case {
    const char *name;
    void (*timed)(job *self);
    void (*prepare)(job *self);
    ranking ranks;
    bool adopts;
    bool shared_is_lowest;
} growth_case;

static const growth_case cases[] = {
    {.name = "checks", .timed = checks},
    {.name = "checks_adopted", .timed = checks, .adopts = true},
    {.name = "accesses", .timed = accesses},
    {.name = "guards", .timed = guards},
    {.name = "two_ranks", .timed = requests, .ranks = TWO_RANKS},
    {.name = "random_ranks", .timed = requests, .ranks = RANDOM_RANKS},
    {.name = "passed_readers", .timed = passed_readers},
    {.name = "wide_requests", .timed = wide_requests, .shared_is_lowest = true},
    {.name = "runs", .timed = runs, .prepare = build_small_graphs},
    {.name = "runs_sharing", .timed = runs_sharing, .prepare = build_small_graphs, .shared_is_lowest = true},
    {.name = "runs_borrowing", .timed = runs_borrowing, .prepare = build_small_graphs},
    {.name = "order_chain", .timed = list_implicit, .prepare = build_chain},
    {.name = "order_barrier", .timed = list_implicit, .prepare = build_barrier},
    {.name = "order_two_chains", .timed = list_implicit, .prepare = build_two_chains},
    {.name = "order_wide", .timed = list_implicit, .prepare = build_wide_layers},
    {.name = "order_local", .timed = refuse_implicit, .prepare = build_local_tangle},
    {.name = "order_global", .timed = refuse_implicit, .prepare = build_global_tangle},
};

static void create_objects(job *self, const growth_case *kind)
{
    uint64_t random = 1;
    for (size_t i = 0; i < self->size; i++) {
        const size_t extra =
            kind->ranks == RANDOM_RANKS ? bench_random(&random) % self->size : kind->ranks == TWO_RANKS && i % 2;
        const ts_guarded_options options = {.rank = 2 + (unsigned)extra};
        self->uses[i] = TS_WRITE(REQUIRE(kind->adopts ? ts_guarded_adopt(&self->memory[i], sizeof(long), &options)
                                                      : ts_guarded_create(sizeof(long), &options)));
    }
    self->shared =
        REQUIRE(ts_guarded_create(0, &(ts_guarded_options){.rank = kind->shared_is_lowest ? 1 : UINT32_MAX / 2}));
}

static double cpu_ns_of(const growth_case *kind, size_t size)
{
    job self = {.size = size,
                .uses = bench_allocate(size, sizeof(ts_use)),
                .memory = bench_allocate(size, sizeof(long)),
                .graphs = (ts_graph **)bench_allocate(size, sizeof(ts_graph *)),
                .nodes = (ts_graph_node **)bench_allocate(2 * size, sizeof(ts_graph_node *)),
                .tasks = (ts_task **)bench_allocate(size, sizeof(ts_task *)),
                .go = REQUIRE(ts_signal_create(NULL))};
    create_objects(&self, kind);
    if (kind->prepare) {
        kind->prepare(&self);
    }
    const double start = bench_cpu_ns();
    kind->timed(&self);
    const double spent = bench_cpu_ns() - start;
    bench_check(self.count == size, kind->name);

    for (size_t i = 0; i < size; i++) {
        ts_graph_destroy(self.graphs[i]);
    }
    for (size_t i = 0; i < size; i++) {
        ts_guarded_destroy(self.uses[i].object);
    }
    ts_guarded_destroy(self.shared);
    ts_signal_release(self.go);
    free((void *)self.tasks);
    free((void *)self.nodes);
    free((void *)self.graphs);
    free(self.memory);
    free(self.uses);
    return spent;
}

static void measure(const growth_case *kind)
{
    double *small = bench_allocate(cliffs.rounds, sizeof *small);
    double *large = bench_allocate(cliffs.rounds, sizeof *large);
    REQUIRE_OK(ts_scheduler_create(&(ts_scheduler_config){.single_threaded = true}));
    for (size_t round = 0; round < cliffs.rounds; round++) {
        small[round] = cpu_ns_of(kind, cliffs.size);
        large[round] = cpu_ns_of(kind, (size_t)FACTOR * cliffs.size);
    }
    ts_scheduler_destroy();
    const double times[] = {bench_median(small, cliffs.rounds), bench_median(large, cliffs.rounds)};
    const double ratio = times[1] / times[0];
    printf("  %-18s %10.2f %10.2f %7.1f  %-6s (under %d)\n", kind->name, times[0] / 1e6, times[1] / 1e6, ratio,
           ratio < RATIO_LIMIT ? "met" : "MISSED", RATIO_LIMIT);
    fflush(stdout);
    free(large);
    free(small);
}

void cliffs_growth(void)
{
    printf("  %-18s %10u %10u %7s\n", "job", cliffs.size, FACTOR * cliffs.size, "ratio");
    bool found = false;
    for (const growth_case *kind = cases; kind < cases + BENCH_COUNT(cases); kind++) {
        if (strncmp(kind->name, cliffs.job, strlen(cliffs.job)) == 0) {
            measure(kind);
            found = true;
        }
    }
    if (!found) {
        bench_fail("no job's name begins with '%s'", cliffs.job);
    }
}
