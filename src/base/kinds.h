/* The kinds of handle that users hold. */
#ifndef TSI_KINDS_H
#define TSI_KINDS_H

/* Unlikely values, since they also tag memory, which may hold anything once it has gone back to the allocator. */
typedef enum tsi_tag_kind {
    TSI_TASK_TAG = 0x5ad0,
    TSI_SIGNAL_TAG,
    TSI_GATE_TAG,
    TSI_GROUP_TAG,
    TSI_TOKEN_TAG,
    TSI_CLOCK_TAG,
    TSI_OBJECT_TAG,
    TSI_GRAPH_TAG,
    TSI_RECORDER_TAG,
    TSI_DEFERRED_TAG,
    TSI_VERSIONED_TAG,
    TSI_NODE_TAG,
    TSI_TRACE_TAG,
    TSI_TRACE_REPORT_TAG,
    TSI_COLOURING_TAG,
    TSI_ACCUMULATOR_TAG,
    TSI_UNION_FIND_TAG,
    TSI_DIGEST_TAG
} tsi_tag_kind;

enum { TSI_KIND_COUNT = TSI_DIGEST_TAG - TSI_TASK_TAG + 1 };

static inline const char *tsi_kind_name(tsi_tag_kind kind)
{
    static const char *const names[TSI_KIND_COUNT] = {
        "task",     "signal",    "gate", "group", "token",  "clock",     "object",      "graph",      "recorder",
        "Deferred", "Versioned", "node", "trace", "report", "colouring", "accumulator", "union-find", "digest"};
    return names[kind - TSI_TASK_TAG];
}

#endif
