/* The journal that Deferred and Versioned share.
 *
 * A lane is a queue of commands with one producer at a time, laid out in a chain of blocks. The producer
 * writes a command, linking a new block first if need be, and then stores its end in `published`, with
 * release. The consumer acquires that word, and may read everything before it. So a cut is one load for
 * each lane, takes a prefix of it, and never sees part of a command. The consumer never touches the
 * block after the one that its cut lies in, and never recycles that one, so the producer's is safe.
 *
 * A plain recorder is one lane. A parallel one also has a lane for each seat, which only the seat's holder
 * may enter. A producer stays in its lane, marked `busy`, until the command is whole, even if it changes
 * threads meanwhile. One that finds its seat's lane busy, or has no seat, competes for the first lane.
 * Failing that, ts_stage competes for the common lanes, and adds one if all are busy. It never waits in one,
 * so there are about as many as threads. ts_stage_begin may, and so takes a draft lane off a locked stack
 * of the idle ones, where a search would be quadratic.
 *
 * There is one consumer at a time, by a write grant that the owner chooses. It cuts a batch, applies it
 * once or twice, and retires it before it cuts the next.
 *
 * The limit is on what has not been cut: producers are charged for each block, and a cut refunds them.
 * So after a commit the whole limit is free again, however many lanes have a block half full.
 *
 * A producer that is refused leaves the cause in `refusal`, unless one is there already. The consumer takes it
 * just before the cut, so a commit tells of whatever its batch lacks, unless an earlier commit has. */
#ifndef TSI_JOURNAL_H
#define TSI_JOURNAL_H

#include "base/tags.h"
#include "journal/blocks.h"
#include "pipe/grants.h"
#include "pipe/marker.h"
#include "task/failure.h"

#include <ts/journal.h>

/* Followed by its payload, unless it starts a tsi_long_command. */
typedef struct tsi_command {
    ts_command_fn fn;
    uint32_t length; /* up to the next command */
    bool is_long;
} tsi_command;

/* A command that needs more than a function and a small payload. The word before its payload points to
 * its lane while it is being built. */
typedef struct tsi_long_command {
    tsi_command head;
    void *payload;
    ts_destroy_fn destroy;
    tsi_journal_block *annex; /* holds a large payload */
    uint64_t key;
    struct tsi_long_command *next_by_key;
} tsi_long_command;

typedef struct tsi_lane_place {
    tsi_journal_block *block;
    char *at;
} tsi_lane_place;

/* A lane's part of a batch. All zero is empty. */
typedef struct tsi_lane_segment {
    tsi_lane_place from;
    tsi_lane_place to;
} tsi_lane_segment;

typedef enum tsi_lane_kind { TSI_PLAIN_LANE, TSI_COMMON_LANE, TSI_DRAFT_LANE } tsi_lane_kind;

typedef struct tsi_lane {
    /* Written by the producer. */
    tsi_atomic busy;
    tsi_atomic published;
    char *cursor;
    size_t room;
    tsi_journal_block *newest;
    tsi_atomic charged; /* The total since the lane was created. */
    tsi_atomic has_long_commands;

    /* Fixed. */
    struct tsi_lane *next;
    ts_recorder *recorder;
    tsi_lane_kind kind;
    struct tsi_lane *next_of_kind; /* The next common lane; or, under `drafts_lock`, the next idle draft lane. */

    /* The consumer's, though the producer sets `oldest` before its first command. The last two change
     * only under the journal's lock. */
    tsi_journal_block *oldest;
    tsi_lane_segment segment;
    tsi_lane_place cut;
    tsi_atomic refunded; /* The producer reads it as a hint. */
} tsi_lane;

/* Followed in its block by its name. */
struct ts_recorder {
    struct tsi_journal *journal;
    struct tsi_lane *first_lane;
    tsi_atomic lanes; /* All of them. This stack and the next only grow. */
    tsi_atomic common_lanes;
    bool parallel;
    bool sorted;
    bool unordered;
    bool closed; /* Its journal has been destroyed. Set under the journal's lock. */
    const char *name;
    ts_site site;
    tsi_atomic marker; /* made by its first TS_STAGES */

    tsi_lock drafts_lock;
    tsi_lane *idle_drafts;

    /* Under the journal's lock. */
    tsi_node in_journal;
    bool in_batch;
    bool released;

    /* The consumer's. */
    ts_recorder *next_in_batch;
    tsi_long_command *first_by_key;

    size_t seat_count;
    tsi_lane *seat_lanes[]; /* Each entry is written only by the holder of that seat. */
};

typedef struct tsi_journal {
    tsi_block_store blocks;
    const char *kind;
    const char *name;
    ts_site site;

    tsi_lock lock;
    tsi_list recorders;
    ts_recorder *batch; /* The consumer's: the recorders that have a part in it. */

    bool is_given_up; /* It may be destroyed with commands staged. */
    tsi_first_failure refusal;
    tsi_marker *marker; /* Nodes that stage read it, and those that commit or publish write it. */
    TSI_HARNESS_FIELD(tsi_batches batches)

    tsi_atomic references; /* To its memory: one for each recorder, plus one until it is destroyed. */
    tsi_atomic users;      /* Counts the work that will touch it, plus one until it is drained. */
    tsi_waiter *drainer;
} tsi_journal;

static inline tsi_lane *tsi_newest_lane(const ts_recorder *recorder)
{
    return (tsi_lane *)tsi_load_acquire(&recorder->lanes);
}

/* ---- journal.c ---- */

/* Allocates a zeroed struct of `size` bytes that starts with a journal. NULL, with the error recorded. */
tsi_journal *tsi_journal_create(size_t size, const char *kind, const char *name, ts_site site, size_t max_bytes);

/* Work that will touch the journal is counted from before it queues until it has run or been skipped. */
static inline void tsi_journal_add_user(tsi_journal *journal) { tsi_add(&journal->users, 1); }
void tsi_journal_drop_user(void *journal);
static inline bool tsi_journal_has_users(const tsi_journal *journal) { return tsi_load(&journal->users) > 1; }

/* Waits for that work, and deals with what is still staged. Once, before freeing. */
void tsi_journal_drain(tsi_journal *journal, const char *call);

/* Recorders that have not been released stay, closed. */
void tsi_journal_free(tsi_journal *journal);

ts_recorder *tsi_recorder_create(tsi_journal *journal, const ts_recorder_options *options, ts_site site);

/* The use of a node that commits or publishes. */
static inline ts_use tsi_journal_use(const tsi_journal *journal)
{
    return (ts_use){&journal->marker->object, TSI_MODE_JOURNAL};
}

/* A new lane, which the caller has entered; NULL if there is no memory. */
tsi_lane *tsi_recorder_add_lane(ts_recorder *recorder, tsi_lane_kind kind);

/* Says that a batch is done with the recorder, which may free it. */
void tsi_recorder_leave_batch(ts_recorder *recorder);

/* Keeps the error that was just recorded for the next consumer. */
TSI_COLD void tsi_journal_keep_refusal(tsi_journal *journal);

/* These two use up a refusal that a consumer has taken, which may be NULL. It counts before a command's own failure.
 * The first is for a blocking call that has otherwise ended with `status`; the second fails the running task or node.
 */
ts_status tsi_refusal_return(tsi_failure *refusal, ts_status status, const char *call, ts_site site);
void tsi_refusal_fail_body(tsi_failure *refusal);

TSI_COLD tsi_label tsi_journal_label(const tsi_journal *journal);
TSI_COLD tsi_label tsi_recorder_label(const ts_recorder *recorder);

/* ---- batch.c: for the consumer ---- */

/* Makes what is staged the batch. False if nothing is staged. */
bool tsi_batch_cut(tsi_journal *journal);

void tsi_batch_apply(tsi_journal *journal, void *value);

/* Of the bytes of its payloads. */
uint64_t tsi_batch_checksum(const tsi_journal *journal);

/* Destroys the payloads and recycles the blocks. */
void tsi_batch_retire(tsi_journal *journal);

#endif
