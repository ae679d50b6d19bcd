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

/* Whether the caller is a command in a replay, or an access, chunk or blocking call of such a command. */
static inline bool tsi_is_replaying(void)
{
    return TSI_UNLIKELY(tsi_load(&tsi_replays.count)) && tsi_body_is_replaying();
}

/* For the access that cuts a batch. A replayed command may commit another journal, whose commands still run only once.
 */
void tsi_replay_exempt_caller(void);

/* Memory for a command that a replay stages. It takes no lane and none of the limit, and the word before it, where a
 * payload has its lane, is NULL. NULL, with the error recorded, if there is none. */
void *tsi_replay_payload(size_t size, size_t alignment, ts_destroy_fn destroy);

/* Frees that, and first destroys it if it is whole. */
void tsi_replay_drop(void *payload, bool is_whole);

#endif
