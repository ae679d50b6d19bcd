#include "game.h"

enum { ITEMS = 300 };

typedef struct game {
    game_options options;
    ts_guarded *items, *input, *speeds, *heights, *shard, *log;
    ts_deferred *deferred;
    ts_versioned *versioned;
    ts_recorder *to_log, *to_front;
    ts_graph *graph, *inner;
} game;

static uint32_t error_of(const game *self, game_node node)
{
    return (self->options.faulty >> node & 1) && *(const uint32_t *)ts_run_arg() >= self->options.from_run;
}

static void read_input(void *const objects[], void *self) { *(uint32_t *)objects[0] += 7 + error_of(self, INPUT); }

static void pull(void *const objects[], size_t begin, size_t end, void *self)
{
    for (size_t i = begin; i < end; i++) {
        ((uint32_t *)objects[1])[i] += *(const uint32_t *)objects[0] + (uint32_t)i + error_of(self, PULL);
    }
}

static void fly(void *const objects[], size_t begin, size_t end, void *self)
{
    for (size_t i = begin; i < end; i++) {
        ((uint32_t *)objects[1])[i] += ((const uint32_t *)objects[0])[i] + error_of(self, FLY);
        ((uint32_t *)objects[0])[i] /= 2;
    }
}

static void step_shard(void *const objects[], void *self) { *(uint32_t *)objects[0] += 3 + error_of(self, NESTED); }

static void run_inner(void *const objects[], void *arg)
{
    game *self = arg;
    EXPECT_OK(ts_graph_run(self->inner, &(ts_run_options){.arg = ts_run_arg()}));
    *(uint32_t *)objects[0] += error_of(self, OUTER);
}

static void add_payload(void *value, void *payload) { *(uint32_t *)value += *(const uint32_t *)payload; }

static void stage(void *const objects[], void *arg)
{
    (void)objects;
    game *self = arg;
    EXPECT_OK(ts_stage(self->to_log, add_payload, &(uint32_t){1 + error_of(self, COMMIT)}, sizeof(uint32_t), NULL));
    EXPECT_OK(ts_stage(self->to_front, add_payload, &(uint32_t){2 + error_of(self, PUBLISH)}, sizeof(uint32_t), NULL));
}

static void commit(void *const objects[], void *arg)
{
    (void)arg;
    EXPECT_OK(ts_deferred_commit(objects[0], NULL));
}

static void total(void *const objects[], void *self)
{
    *TS_RESULT(uint32_t) = ((const uint32_t *)objects[0])[ITEMS - 1] + error_of(self, TOTAL);
}

#define NAMED(text) (&(ts_graph_node_options){.name = (text)})

static void add_nodes(game *self)
{
    ts_graph *graph = self->graph;
    ts_graph_add(self->inner, TS_USES(TS_WRITE(self->shard)), step_shard, self, NAMED("step"));
    ts_graph_add(graph, TS_USES(TS_WRITE(self->input)), read_input, self, NAMED("read input"));
    ts_graph_add_each(graph, self->items, TS_USES(TS_READ(self->input), TS_WRITE_EACH(self->speeds)), pull, self,
                      NAMED("pull"));
    ts_graph_add_each(graph, self->items, TS_USES(TS_WRITE_EACH(self->speeds), TS_WRITE_EACH(self->heights)), fly, self,
                      NAMED("fly"));
    ts_graph_add(graph, TS_USES(TS_WRITE(self->shard)), run_inner, self, NAMED("shards"));
    ts_graph_add(graph, TS_USES(TS_STAGES(self->to_log), TS_STAGES(self->to_front)), stage, self, NAMED("stage"));
    ts_graph_add(graph, TS_USES(TS_COMMITS(self->deferred)), commit, self, NAMED("commit"));
    ts_graph_add_publish(graph, self->versioned, NULL);
    ts_graph_add(graph, TS_USES(TS_READ(self->heights)), total, self,
                 &(ts_graph_node_options){.name = "total", .result_size = sizeof(uint32_t)});
}

static void game_create(game *self)
{
    self->items = ts_guarded_create(sizeof(size_t), &(ts_guarded_options){.initial = &(size_t){ITEMS}});
    self->input = number_create("input");
    self->speeds = ts_guarded_create(ITEMS * sizeof(uint32_t), &(ts_guarded_options){.name = "speeds"});
    self->heights = ts_guarded_create(ITEMS * sizeof(uint32_t), &(ts_guarded_options){.name = "heights"});
    self->shard = number_create("shard");
    self->log = number_create("log");
    self->deferred = ts_deferred_create(self->log, NULL);
    self->versioned =
        ts_versioned_create(sizeof(uint32_t), &(ts_versioned_options){.name = "front", .keep_previous = true});
    self->to_log = ts_deferred_create_recorder(self->deferred, NULL);
    self->to_front = ts_versioned_create_recorder(self->versioned, NULL);
    self->graph = ts_graph_create(&(ts_graph_options){.name = "frame"});
    self->inner = ts_graph_create(&(ts_graph_options){.name = "inner"});
    add_nodes(self);
    ASSERT_OK(ts_graph_compile(self->inner, NULL));
    ASSERT_OK(ts_graph_compile(self->graph, &(ts_compile_options){.runs_in_flight = self->options.runs_in_flight}));
}

static void game_destroy(game *self)
{
    ts_graph_destroy(self->graph);
    ts_graph_destroy(self->inner);
    ts_recorder_destroy(self->to_log);
    ts_recorder_destroy(self->to_front);
    ts_deferred_destroy(self->deferred);
    ts_versioned_destroy(self->versioned);
    ts_guarded *objects[] = {self->items, self->input, self->speeds, self->heights, self->shard, self->log};
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        ts_guarded_destroy(objects[i]);
    }
}

void play_game(ts_digest *digest, uint32_t runs, game_options options)
{
    game self = {.options = options};
    game_create(&self);
    ASSERT_OK(ts_graph_set_digest(self.graph, digest));
    for (uint32_t run = 0; run < runs; run++) {
        ts_task *task = ts_graph_run_async(self.graph, &(ts_run_options){.arg = &run, .arg_size = sizeof run});
        if (options.runs_in_flight == 0 || run + 1 == runs) {
            ASSERT_OK(ts_join(task));
        } else {
            ts_task_release(task);
        }
    }
    game_destroy(&self);
}

ts_digest *record_game(uint32_t runs, game_options options)
{
    ts_digest *digest = ts_digest_create(NULL);
    play_game(digest, runs, options);
    return digest;
}

ts_digest_comparison compare_and_destroy(ts_digest *first, ts_digest *second, ts_status expected)
{
    ts_digest_comparison result;
    EXPECT_STATUS(second ? ts_digest_compare(first, second, &result) : ts_digest_verdict(first, &result), expected);
    EXPECT_OK(ts_digest_destroy(first));
    EXPECT_OK(ts_digest_destroy(second));
    return result;
}

ts_digest *record_graph(ts_graph *graph, unsigned runs)
{
    ts_digest *digest = ts_digest_create(NULL);
    ASSERT_OK(ts_graph_set_digest(graph, digest));
    ASSERT_OK(ts_graph_compile(graph, NULL));
    while (runs-- > 0) {
        ASSERT_OK(ts_graph_run(graph, NULL));
    }
    ts_graph_destroy(graph);
    return digest;
}

ts_guarded *number_create(const char *name)
{
    return ts_guarded_create(sizeof(uint32_t), &(ts_guarded_options){.name = name});
}

void add_to_number(void *const objects[], void *arg) { add_payload(objects[0], arg); }

ts_graph_node *add_adder(ts_graph *graph, const char *name, ts_guarded *number, uint32_t amount)
{
    return ts_graph_add(graph, TS_USES(TS_WRITE(number)), add_to_number, &amount,
                        &(ts_graph_node_options){.name = name, .arg_size = sizeof amount});
}
