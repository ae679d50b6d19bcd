/* Giving each node of a company its share of the loop that ran under the first one's span.
 *
 * The stamps come out as if the nodes had run one after another, and add up to the loop's exactly. The frame's slices
 * stay the first node's, and a report divides those. The thread still has all of the nodes, and the loop's runners have
 * ended, so nobody else touches these stamps or the samples. */
#include "trace/recording.h"

#include "base/probes.h"
#include "graph/each.h"

/* A node's part of the loop, between two shares of it. */
typedef struct part {
    double from, to;
} part;

static uint64_t part_of(uint64_t time, part own) { return tsi_share_of(time, own.to) - tsi_share_of(time, own.from); }

static tsi_stamps stamps_for(const tsi_stamps *loop, part own)
{
    return (tsi_stamps){
        .begin = loop->begin + tsi_share_of(loop->end - loop->begin, own.from),
        .end = loop->begin + tsi_share_of(loop->end - loop->begin, own.to),
        .serial = part_of(loop->serial, own),
        .blocked = part_of(loop->blocked, own),
        .spread = {(size_t)part_of(tsi_load(&loop->spread), own)},
        .spread_path = {(size_t)part_of(tsi_load(&loop->spread_path), own)},
        .object_wait = {(size_t)part_of(tsi_load(&loop->object_wait), own)},
        .gap = loop->gap,
        .lane = loop->lane,
        .company = loop->company,
        .whole = loop->whole,
        .has_thread_wait = loop->has_thread_wait,
    };
}

/* With no samples, the shares are equal. */
static size_t weight_of(const ts_graph_node *node) { return tsi_load(&node->each->sampled) + 1; }

void tsi_probe_fused(const tsi_probed_run *run, const ts_graph_node *first)
{
    const tsi_each *each = first->each;
    if (!run->trace || !tsi_rest_of(each->company)) {
        return;
    }
    tsi_frame *frame = run->frame;
    frame->stamps[first->position].company = (uint8_t)(tsi_lowest_bit(each->self) + 1);
    const tsi_stamps loop = frame->stamps[first->position];
    const tsi_thread_wait wait = tsi_thread_wait_in(frame, first->position);
    size_t total = 0, so_far = 0;
    TSI_EACH_MEMBER(node, each->row, each->company) {
        total += weight_of(node);
    }
    part own = {0};
    TSI_EACH_MEMBER(node, each->row, each->company) {
        so_far += weight_of(node);
        own = (part){own.to, (double)so_far / (double)total};
        frame->stamps[node->position] = stamps_for(&loop, own);
        if (loop.has_thread_wait) { /* none of it is avoidable, since a loop's caller keeps its thread */
            frame->thread_waits[node->position] = (tsi_thread_wait){.total = part_of(wait.total, own)};
        }
    }
}
