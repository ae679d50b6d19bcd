/* Runs that nodes start. */
#include "game.h"

enum { SHARDS = 4 };

typedef struct shard {
    ts_guarded *number;
    ts_graph *graph;
    uint32_t amount;
    unsigned depth; /* of further graphs, around the one that adds */
} shard;

static void run_temporary_graph(void *const objects[], void *arg)
{
    (void)objects;
    shard inner = *(const shard *)arg;
    ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = "temporary"});
    if (inner.depth-- > 0) {
        ts_graph_add(graph, TS_USES(TS_WRITE(inner.number)), run_temporary_graph, &inner, NULL);
    } else {
        add_adder(graph, "innermost", inner.number, inner.amount);
    }
    EXPECT_OK(ts_graph_compile(graph, NULL));
    EXPECT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
}

static ts_digest *record_temporaries(unsigned depth, uint32_t first_faulty)
{
    shard shards[SHARDS];
    ts_graph *graph = ts_graph_create(NULL);
    for (uint32_t i = 0; i < SHARDS; i++) {
        const char name[] = {(char)('a' + i), 0};
        shards[i] = (shard){.number = number_create(name), .amount = i + (i >= first_faulty), .depth = depth};
        ts_graph_add(graph, TS_USES(TS_WRITE(shards[i].number)), run_temporary_graph, &shards[i], NULL);
    }
    ts_digest *digest = record_graph(graph, 2);
    for (size_t i = 0; i < SHARDS; i++) {
        ts_guarded_destroy(shards[i].number);
    }
    return digest;
}

TEST(a_nested_run_is_known_by_the_node_that_starts_it_at_any_depth)
{
    for (unsigned depth = 0; depth <= 10; depth += 10) {
        ts_digest_comparison result =
            compare_and_destroy(record_temporaries(depth, SHARDS), record_temporaries(depth, SHARDS), TS_OK);
        EXPECT_EQ(result.compared, 2 * (1 + SHARDS * (1 + depth)));
        result = compare_and_destroy(record_temporaries(depth, SHARDS), record_temporaries(depth, 1), TS_FAILED);
        EXPECT_ERROR(TS_FAILED, "run 0, in a nested run of graph \"temporary\"");
        EXPECT_TEXT(result.node, "innermost");
        EXPECT_TEXT(result.object, "b");
    }
}

static void run_shards(size_t begin, size_t end, unsigned slot, void *shards)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        EXPECT_OK(ts_graph_run(((shard *)shards)[i].graph, NULL));
    }
}

static void loop_over_shards(void *const objects[], void *shards)
{
    (void)objects;
    EXPECT_OK(ts_parallel_for(SHARDS, run_shards, shards, &(ts_parallel_options){.grain = 1}));
}

/* The last shard's graph has no digest. */
static ts_digest *record_loop(uint32_t faulty)
{
    shard shards[SHARDS];
    ts_digest *digest = ts_digest_create(NULL);
    for (uint32_t i = 0; i < SHARDS; i++) {
        shards[i] = (shard){.number = number_create("shard"), .graph = ts_graph_create(NULL)};
        add_adder(shards[i].graph, "add", shards[i].number, i + (i == faulty));
        ASSERT_OK(ts_graph_compile(shards[i].graph, NULL));
        ASSERT_OK(ts_graph_set_digest(shards[i].graph, i + 1 < SHARDS ? digest : NULL));
    }
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_NO_USES, loop_over_shards, shards, NULL);
    ASSERT_OK(ts_graph_set_digest(graph, digest));
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_run(graph, NULL));
    ts_graph_destroy(graph);
    for (size_t i = 0; i < SHARDS; i++) {
        ts_graph_destroy(shards[i].graph);
        ts_guarded_destroy(shards[i].number);
    }
    return digest;
}

TEST(a_run_from_a_chunk_is_known_by_its_graph_if_that_has_the_digest)
{
    EXPECT_EQ(compare_and_destroy(record_loop(SHARDS), record_loop(SHARDS - 1), TS_OK).compared, SHARDS);
    EXPECT_TEXT(compare_and_destroy(record_loop(SHARDS), record_loop(1), TS_FAILED).object, "shard");
}
