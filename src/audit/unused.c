/* Which of its declared uses each node has needed. A link of the node keeps the strongest mode so far;
 * the chunks of a loop may raise it at once, and the end of the run publishes it. */
#include "audit/learn.h"
#include "audit/order.h"
#include "graph/each.h"

#include <stdlib.h>

/* TS_AUDIT_UNUSED: each node lists its own once it has run this often. 0: never. */
static size_t runs_before_listing;

void tsi_unused_configure(void)
{
    const char *text = getenv("TS_AUDIT_UNUSED"); /* NOLINT(concurrency-mt-unsafe): before main */
    if (!text || !*text) {
        return;
    }
    char *end = NULL;
    runs_before_listing = strtoul(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || runs_before_listing == SIZE_MAX) {
        tsi_engine->fatal("TS_AUDIT_UNUSED is \"%.40s\"\n  fix: set it to a number of runs, such as 100", text);
    }
}

void tsi_node_begins(ts_graph_node *node)
{
    tsi_node_follows(node);
    TSI_INSIDE(tsi_learn_node_begins(node));
    if (node->audited_runs == 0) {
        for (size_t i = 0; i < node->turn.link_count; i++) {
            const bool is_counted = node->each && node->turn.links[i].object == node->each->items;
            tsi_store32(&node->turn.links[i].touched, is_counted ? TS_MODE_READ : 0);
        }
    } else if (node->audited_runs == runs_before_listing) {
        size_t count = 0;
        tsi_node_write_unused(node, stderr, &count);
    }
    node->audited_runs++;
}

/* The frame of what the node declared. Its guards and accesses lie before, and its starter's after. */
static const tsi_grants *declared_by(const tsi_body *body)
{
    const tsi_grants *frame = body->grants;
    while (frame->outer && frame->outer->kind != TSI_GRANTS_SEALED) {
        frame = frame->outer;
    }
    return frame;
}

void tsi_node_touch(const tsi_body *body, const ts_guarded *object, ts_mode mode)
{
    body = tsi_body_outermost(body);
    const tsi_link *link = body->kind == TSI_BODY_NODE ? tsi_engine->grants_find(declared_by(body), object) : NULL;
    if (!link) {
        return;
    }
    tsi_atomic32 *touched = (tsi_atomic32 *)&link->touched;
    for (unsigned seen = tsi_load32(touched); seen < mode; seen = tsi_load32(touched)) {
        tsi_cas32(touched, seen, mode);
    }
}

/* An object with no value is used by holding it, and a swap is ts's own work. */
static bool is_unused(const tsi_link *link)
{
    const bool swaps = link->mode == TS_MODE_WRITE && link->object->write_mode != TS_MODE_WRITE;
    return link->object->size > 0 && !swaps && tsi_load32(&link->touched) < link->mode;
}

void tsi_node_write_unused(const ts_graph_node *node, FILE *stream, size_t *count)
{
    const size_t runs = node->audited_runs;
    for (const tsi_link *link = node->turn.links; runs > 0 && link < node->turn.links + node->turn.link_count; link++) {
        if (is_unused(link)) {
            (void)fprintf(stream, "ts: unused: %s declares %s on %s, and %s it in %zu run%s\n",
                          tsi_engine->node_label(node).text, link->mode == TS_MODE_WRITE ? "TS_WRITE" : "TS_READ",
                          tsi_engine->object_label(link->object).text,
                          tsi_load32(&link->touched) ? "only read" : "never touched", runs, runs == 1 ? "" : "s");
            ++*count;
        }
    }
}
