/* Dispatch by critical path. The protocol is at the top of urgency.c. */
#ifndef TSI_URGENCY_H
#define TSI_URGENCY_H

#include "graph/run.h"

/* One allocation, for one run at a time. Only the ready sets and, in a timed run, the weights change during a run. */
typedef struct tsi_urgency {
    uint64_t *weights;      /* by position: nanoseconds, smoothed; not used in a row */
    uint64_t *paths;        /* by position: the weight of the longest path from that node to a sink */
    uint64_t *serial_paths; /* the same without the rows, whose work all workers share */
    uint64_t mean;          /* of the weights, or 0 */
    unsigned runs_to_skip;  /* before the next is timed */
    unsigned timed_runs;
    bool stale; /* the weights have changed */
    bool worth_leasing;
    bool worth_sorting;

    /* A graph that is too large has no ready sets. */
    tsi_atomic *ready_sets;
    size_t set_count;
    size_t set_stride;                      /* in words */
    size_t first_word[TS_PRIORITY_LOW + 2]; /* by priority */
    uint16_t *bit_of;                       /* by position */
    uint16_t *position_of;                  /* by bit */
    uint64_t *keys;                         /* scratch */
} tsi_urgency;

/* Sets `active_urgency` and `weights` for a run that has just been given its state. */
void tsi_urgency_prepare(tsi_run *run);

/* Takes a node's time in a run that has `weights`. */
void tsi_urgency_record(uint64_t *weight, uint64_t elapsed);

static inline bool tsi_has_ready_sets(const tsi_run *run)
{
    return run->active_urgency && run->active_urgency->set_count > 0;
}

static inline tsi_atomic *tsi_ready_set_of(const tsi_urgency *self, size_t seat)
{
    return self->ready_sets + (seat < self->set_count ? seat : seat % self->set_count) * self->set_stride;
}

/* Puts a ready node in a set. The caller then submits one pick job for that set and priority. */
void tsi_ready_set_put(const tsi_urgency *self, tsi_atomic *set, size_t position);

/* Removes and returns the set's most urgent node of that priority. Each pick job calls it once. */
tsi_node_state *tsi_ready_set_take(const tsi_run *run, tsi_atomic *set, ts_priority priority);

/* Exchanges a ready node for a more urgent one, if the seat can see one. */
tsi_node_state *tsi_ready_set_exchange(const tsi_run *run, size_t seat, tsi_node_state *state);

#endif
