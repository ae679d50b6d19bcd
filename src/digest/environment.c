/* The variables are read once, under `lock`, for the first graph or scheduler. A release store of `is_read` publishes
 * the outcome, which never changes. A forked child leaves the files to its parent. */
#include "digest/environment.h"

#include "digest/digest.h"
#include "graph/graph.h"

#include <stdlib.h>

static tsi_lock lock;
static tsi_atomic is_read;
static ts_digest *ambient;
TSI_FORGET_AT_FORK(lock);
TSI_FORGET_AT_FORK(ambient);
static bool has_one_name;
static uint64_t only_name; /* its hash */
static ts_status refusal;
static char refusal_message[TSI_MESSAGE_SIZE];

/* Under the digest's lock. */
static struct {
    bool has_told_trouble;
    bool has_told_unmatched;
    size_t runs_since_difference;
} telling;

/* ---- Telling ---- */

/* A run that was started no later may hold an earlier difference. But one may also last as long as the program. */
static bool is_verdict_due(const ts_digest *digest)
{
    enum { MOST_RUNS_AWAITED = 1000 };
    tsi_node *oldest = digest->in_flight.first;
    return !oldest || TSI_CONTAINER(oldest, tsi_digested_run, in_flight)->ticket > digest->comparer.first.run.ticket ||
           ++telling.runs_since_difference > MOST_RUNS_AWAITED;
}

static void tell_verdict(const tsi_comparer *comparer)
{
    tsi_fatal("TS_DIGEST_CHECK: %s\n  fix: %s", comparer->message,
              comparer->status == TS_FAILED
                  ? "look there for what differs between the machines, or for a change that was made outside any node"
                  : "record this version of the program; or name the graph that both have in TS_DIGEST_GRAPH");
}

static void tell_trouble(const ts_digest *digest)
{
    char text[TSI_MESSAGE_SIZE];
    if (!telling.has_told_trouble && tsi_digest_trouble(digest, text, sizeof text) != TS_OK) {
        telling.has_told_trouble = true;
        (void)fprintf(stderr, "ts: the environment's digest has failed: %s\n", text);
    }
}

static void tell(ts_digest *digest)
{
    const tsi_comparer *comparer = &digest->comparer;
    tell_trouble(digest);
    if (comparer->status != TS_OK) {
        if (is_verdict_due(digest)) {
            tell_verdict(comparer);
        }
    } else if (comparer->result.unmatched > 0 && !telling.has_told_unmatched) {
        telling.has_told_unmatched = true;
        (void)fprintf(stderr, "ts: TS_DIGEST_CHECK: after %llu runs that match, here is one that the recording lacks\n",
                      (unsigned long long)comparer->result.compared);
    }
}

void tsi_digest_environment_report(void)
{
    if (!ambient) {
        return;
    }
    tsi_lock_acquire(&ambient->lock);
    const tsi_comparer *comparer = &ambient->comparer;
    if (ambient->tickets == 0) {
        (void)fprintf(stderr, "ts: the environment's digest is empty, since no graph%s has run\n",
                      has_one_name ? " with the name in TS_DIGEST_GRAPH" : "");
    } else if (comparer->expected) {
        (void)fprintf(stderr, "ts: TS_DIGEST_CHECK: %llu of the recording's %llu runs checked, with no difference\n",
                      (unsigned long long)comparer->result.compared, (unsigned long long)comparer->expected_count);
    }
    tsi_lock_release(&ambient->lock);
}

/* ---- Reading the variables ---- */

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void read_variables(void)
{
    const char *name = variable("TS_DIGEST_GRAPH");
    has_one_name = name != NULL;
    only_name = name ? tsi_hash_name(0, name) : 0;
    const ts_digest_options options = {.record_path = variable("TS_DIGEST_RECORD"),
                                       .check_path = variable("TS_DIGEST_CHECK")};
    if (!options.record_path && !options.check_path) {
        return;
    }
    const char *call = !options.check_path    ? "TS_DIGEST_RECORD"
                       : !options.record_path ? "TS_DIGEST_CHECK"
                                              : "TS_DIGEST_CHECK and TS_DIGEST_RECORD";
    ambient = tsi_digest_create(&options, TSI_C_HEAP, call);
    if (ambient) {
        ambient->run_ended = tell;
    } else {
        refusal = ts_error_status();
        tsi_text_copy(refusal_message, sizeof refusal_message, ts_error_message());
    }
}

static ts_digest *ambient_digest(void)
{
    if (!tsi_load_acquire(&is_read)) {
        tsi_lock_acquire(&lock);
        if (!tsi_load(&is_read)) {
            read_variables();
            tsi_store_release(&is_read, true);
        }
        tsi_lock_release(&lock);
    }
    return ambient;
}

ts_status tsi_digest_environment_open(void)
{
    return ambient_digest() || refusal == TS_OK ? TS_OK
                                                : TSI_ERROR(refusal, "ts_scheduler_create: %s", refusal_message);
}

/* ---- Graphs ---- */

/* Nodes and chunks run in no fixed order, so a graph that one of them creates gets its series only if it needs one. */
static bool is_in_node_or_chunk(void)
{
    const tsi_body *body = tsi_body_current(tsi_thread_self());
    while (body->kind != TSI_BODY_NODE && body->kind != TSI_BODY_CHUNK && body->lender) {
        body = body->lender;
    }
    return body->kind == TSI_BODY_NODE || body->kind == TSI_BODY_CHUNK;
}

void tsi_digest_graph_created(ts_graph *graph)
{
    ts_digest *digest = ambient_digest();
    if (!digest || (has_one_name && tsi_hash_name(0, graph->name) != only_name)) {
        return;
    }
    graph->source.digest = digest;
    if (!is_in_node_or_chunk()) {
        tsi_lock_acquire(&digest->lock);
        digest->lacks_run |= !tsi_digest_enrol(digest, graph);
        tsi_lock_release(&digest->lock);
    }
}
