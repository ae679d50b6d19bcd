/* Applying a batch for the second time. What its commands stage was staged the first time, so it is dropped. */
#ifndef TSI_REPLAY_H
#define TSI_REPLAY_H

#include "journal/journal.h"

/* How many replays are in progress anywhere, so that a producer seldom has to look at its body. */
typedef struct tsi_replay_count {
    _Alignas(TSI_CACHE_LINE) tsi_atomic count;
} tsi_replay_count;

extern tsi_replay_count tsi_replays;

/* The caller holds the replica. */
void tsi_batch_replay(tsi_journal *journal, ts_use replica, ts_site site);

bool tsi_body_is_replaying(void);

/* Whether the caller is a command in a replay, or a chunk of its loop. */
static inline bool tsi_is_replaying(void)
{
    return TSI_UNLIKELY(tsi_load(&tsi_replays.count)) && tsi_body_is_replaying();
}

#endif
