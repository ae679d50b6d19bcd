#include "support/test.h"

#include <stdlib.h>

/* ---- Thread hooks ---- */

typedef struct roll {
    const void *workers[8];
    counter started;
    counter stopped;
} roll;

static void on_start(int worker, void *arg)
{
    roll *self = arg;
    if (worker >= 0) {
        self->workers[worker] = thread_id();
    }
    counter_add(&self->started, 1);
}

static void on_stop(int worker, void *arg)
{
    roll *self = arg;
    EXPECT(worker < 0 || self->workers[worker] == thread_id());
    counter_add(&self->stopped, 1);
}

static void expect_started_here(unsigned worker, void *arg) { EXPECT(((roll *)arg)->workers[worker] == thread_id()); }

TEST_IN(THREADED, each_thread_runs_its_hooks_before_its_first_body_and_after_its_last)
{
    roll self = {0};
    char name[] = "engine";
    ts_scheduler_config config = test_config();
    config.background_workers = 2;
    config.thread_name = name;
    config.on_thread_start = on_start;
    config.on_thread_stop = on_stop;
    config.thread_user = &self;
    test_restart(&config);
    name[0] = '?';
    ck_assert_str_eq(ts_scheduler_current_config().thread_name, "engine");
    ASSERT_OK(ts_on_every_worker(expect_started_here, &self, NULL));
    ck_assert_uint_eq(counter_get(&self.stopped), 0);
    ts_scheduler_destroy();
    ck_assert_uint_eq(counter_get(&self.started), config.workers + 2);
    ck_assert_uint_eq(counter_get(&self.stopped), config.workers + 2);
}

#ifdef __linux__
typedef struct thread_facts {
    char name[16];
    int policy;
} thread_facts;

/* The name is the second field of the kernel's line, and the policy is the 41st. */
static void read_thread_facts(void *arg)
{
    thread_facts *facts = arg;
    char line[1024] = "";
    FILE *stat = fopen("/proc/thread-self/stat", "r");
    EXPECT(stat && fgets(line, sizeof line, stat) && fclose(stat) == 0);
    EXPECT_EQ(sscanf(line, "%*s (%15[^)]", facts->name), 1);
    const char *space = strrchr(line, ')');
    for (int field = 2; space && field < 41; field++) {
        space = strchr(space + 1, ' ');
    }
    facts->policy = space ? (int)strtol(space, NULL, 10) : -1;
}

TEST_IN(ONE_WORKER, threads_have_their_names_and_only_background_ones_a_low_priority)
{
    enum { IDLE_POLICY = 5 };
    ts_scheduler_config config = test_config();
    config.thread_name = "sim";
    config.background_workers = 1;
    test_restart(&config);
    thread_facts own, worker, background;
    read_thread_facts(&own);
    ASSERT_OK(ts_join(ts_launch(read_thread_facts, &worker, &(ts_task_options){.affinity = TS_AFFINITY_WORKER})));
    ASSERT_OK(
        ts_join(ts_launch(read_thread_facts, &background, &(ts_task_options){.affinity = TS_AFFINITY_BACKGROUND})));
    ck_assert_str_eq(worker.name, "sim worker 0");
    ck_assert_str_eq(background.name, "sim background ");
    ck_assert_int_eq(worker.policy, own.policy);
    ck_assert_int_eq(background.policy, IDLE_POLICY);
}
#endif

/* ---- Profiler hooks ---- */

typedef struct zones {
    uintptr_t open[16];
    size_t depth;
} zones;

static TSI_NOINLINE zones *zones_of_thread(void)
{
    static TSI_THREAD_LOCAL zones own;
    zones *address = &own;
    TSI_LAUNDER(address);
    return address;
}

typedef struct profile {
    counter begun[3];
    counter ended;
    counter suspended;
    counter resumed;
    counter named;
    counter slept;
    counter woken;
} profile;

static void open_zone(const ts_profiler_body *body)
{
    zones *own = zones_of_thread();
    EXPECT(own->depth < COUNT_OF(own->open) && body->site != NULL);
    own->open[own->depth++] = body->id;
}

static void close_zone(const ts_profiler_body *body)
{
    zones *own = zones_of_thread();
    EXPECT(own->depth > 0 && own->open[own->depth - 1] == body->id);
    own->depth--;
}

static void on_begin(const ts_profiler_body *body, void *user)
{
    open_zone(body);
    counter_add(&((profile *)user)->begun[body->kind], 1);
    counter_add(&((profile *)user)->named, body->name && strcmp(body->name, "physics") == 0);
}

static void on_end(const ts_profiler_body *body, void *user)
{
    close_zone(body);
    counter_add(&((profile *)user)->ended, 1);
}

static void on_suspend(const ts_profiler_body *body, void *user)
{
    close_zone(body);
    counter_add(&((profile *)user)->suspended, 1);
}

static void on_resume(const ts_profiler_body *body, void *user)
{
    open_zone(body);
    counter_add(&((profile *)user)->resumed, 1);
}

static void on_sleep(unsigned worker, void *user)
{
    EXPECT(worker < 8 && zones_of_thread()->depth == 0);
    counter_add(&((profile *)user)->slept, 1);
}

static void on_wake(unsigned worker, void *user)
{
    (void)worker;
    counter_add(&((profile *)user)->woken, 1);
}

static void sleep_in_chunk(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)begin, (void)end, (void)slot, (void)arg;
    EXPECT_OK(ts_sleep(1, NULL));
}

static void loop_in_body(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_parallel_for(1, sleep_in_chunk, arg, NULL));
}

static void physics(void *const objects[], void *arg)
{
    (void)objects;
    EXPECT_OK(ts_join(ts_launch(idle_task, NULL, NULL)));
    EXPECT_OK(ts_access(TS_NO_USES, loop_in_body, arg, NULL));
}

TEST(a_profiler_sees_zones_that_nest_on_each_thread)
{
    profile self = {0};
    ts_scheduler_config config = test_config();
    config.profiler = &(ts_profiler){on_begin, on_end, on_suspend, on_resume, on_sleep, on_wake, &self, {0}};
    test_restart(&config);
    counter_wait(&self.slept, config.single_threaded ? 0 : config.workers);

    ts_graph *graph = ts_graph_create(NULL);
    for (int i = 0; i < 10; i++) {
        ts_graph_add(graph, TS_NO_USES, physics, NULL, &(ts_graph_node_options){.name = "physics"});
    }
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
    ts_scheduler_destroy();

    EXPECT_EQ(counter_get(&self.begun[TS_PROFILER_TASK]), 10);
    EXPECT_EQ(counter_get(&self.begun[TS_PROFILER_NODE]), 10);
    EXPECT_EQ(counter_get(&self.begun[TS_PROFILER_LOOP]), 10);
    EXPECT_EQ(counter_get(&self.named), 10);
    EXPECT_EQ(counter_get(&self.ended), 30);
    EXPECT(counter_get(&self.suspended) >= 20);
    EXPECT_EQ(counter_get(&self.resumed), counter_get(&self.suspended));
    EXPECT_EQ(counter_get(&self.woken), counter_get(&self.slept));
}
