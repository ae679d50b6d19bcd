/* The producer's side of a lane. The protocol is at the top of journal.h. */
#include "base/options.h"
#include "journal/replay.h"

#include <string.h>

enum {
    MOST_IN_LINE = TS_JOURNAL_BLOCK_SIZE / 4,
    SMALL_BATCH = 64 * TS_JOURNAL_BLOCK_SIZE,
    LONG_HEAD = sizeof(tsi_long_command) + sizeof(tsi_lane *),
};

_Static_assert(sizeof(tsi_command) % TSI_MAX_ALIGN == 0 && LONG_HEAD % TSI_MAX_ALIGN == 0,
               "a payload that follows its command must be aligned");

/* What a replay is refused, the first application was refused too. */
static void keep_refusal(const ts_recorder *recorder)
{
    if (!recorder->closed && !tsi_is_replaying()) {
        tsi_journal_keep_refusal(recorder->journal);
    }
}

static TSI_COLD ts_status refuse(const ts_recorder *recorder, ts_status status, const char *cause)
{
    tsi_error_record(status, "cannot stage on %s: %s", tsi_recorder_label(recorder).text, cause);
    keep_refusal(recorder);
    return status;
}

static TSI_COLD ts_status refuse_block(const ts_recorder *recorder, ts_status status, size_t size)
{
    if (status == TS_NO_MEMORY) {
        return refuse(recorder, status, "no memory for the command");
    }
    tsi_error_record(status,
                     "cannot stage on %s: a block for %zu more bytes would take %s past its max_bytes of %zu; "
                     "apply or discard what is staged, or raise the limit",
                     tsi_recorder_label(recorder).text, size, tsi_journal_label(recorder->journal).text,
                     recorder->journal->blocks.limit);
    keep_refusal(recorder);
    return status;
}

static inline void note_staging(const ts_recorder *recorder)
{
    TSI_HOOK(if (!recorder->unordered) { tsi_on_staging(&recorder->journal->batches); });
    (void)recorder;
}

/* ---- Entering a lane. `busy` is acquired here and released on leaving, which hands the lane on ---- */

static bool compete_for(tsi_lane *lane) { return !tsi_load(&lane->busy) && tsi_cas(&lane->busy, false, true); }

static tsi_lane *enter_common_lane(ts_recorder *recorder)
{
    for (tsi_lane *lane = (tsi_lane *)tsi_load_acquire(&recorder->common_lanes); lane; lane = lane->next_of_kind) {
        if (compete_for(lane)) {
            return lane;
        }
    }
    return tsi_recorder_add_lane(recorder, TSI_COMMON_LANE);
}

static tsi_lane *enter_draft_lane(ts_recorder *recorder)
{
    tsi_lock_acquire(&recorder->drafts_lock);
    tsi_lane *lane = recorder->idle_drafts;
    if (lane) {
        recorder->idle_drafts = lane->next_of_kind;
        tsi_store(&lane->busy, true);
    }
    tsi_lock_release(&recorder->drafts_lock);
    return lane ? lane : tsi_recorder_add_lane(recorder, TSI_DRAFT_LANE);
}

static TSI_NOINLINE tsi_lane *enter_shared_lane(ts_recorder *recorder, bool may_wait)
{
    if (compete_for(recorder->first_lane)) {
        return recorder->first_lane;
    }
    return may_wait ? enter_draft_lane(recorder) : enter_common_lane(recorder);
}

static inline bool enter_own_lane(tsi_lane *lane)
{
    if (TSI_UNLIKELY(tsi_load_acquire(&lane->busy))) {
        return false;
    }
    tsi_store(&lane->busy, true);
    return true;
}

static TSI_NORETURN TSI_COLD void report_second_producer(const ts_recorder *recorder)
{
    tsi_fatal("%s stages on %s while another command is being staged on it\n"
              "  fix: give each producer a recorder of its own or make this one parallel, and end every ts_stage_begin",
              tsi_body_label(tsi_body_current(tsi_thread_self())).text, tsi_recorder_label(recorder).text);
}

/* NULL if there is no memory for a new one. `may_wait` says that the user's code will run before it is left. */
static inline tsi_lane *enter_lane(ts_recorder *recorder, bool may_wait)
{
    if (!recorder->parallel) {
        tsi_lane *lane = recorder->first_lane;
        /* Plain loads and stores would miss two producers that enter at the same moment. */
        if (TS_SAFETY_CHECKS ? !tsi_cas(&lane->busy, false, true) : !enter_own_lane(lane)) {
            report_second_producer(recorder);
        }
        return lane;
    }
    tsi_thread *thread = tsi_thread_self();
    tsi_seat_reclaim(thread);
    const tsi_seat *held = thread->seat;
    const size_t seat = held ? tsi_seat_index(held) : SIZE_MAX;
    if (seat >= recorder->seat_count) {
        return enter_shared_lane(recorder, may_wait);
    }
    tsi_lane **own = &recorder->seat_lanes[seat];
    if (TSI_UNLIKELY(!*own)) {
        return *own = tsi_recorder_add_lane(recorder, TSI_PLAIN_LANE);
    }
    return enter_own_lane(*own) ? *own : enter_shared_lane(recorder, may_wait);
}

/* For any but a draft lane. */
static inline void leave_lane(tsi_lane *lane) { tsi_store_release(&lane->busy, false); }

static void leave_any_lane(tsi_lane *lane)
{
    if (lane->kind != TSI_DRAFT_LANE) {
        leave_lane(lane);
        return;
    }
    ts_recorder *recorder = lane->recorder;
    tsi_lock_acquire(&recorder->drafts_lock);
    lane->next_of_kind = recorder->idle_drafts;
    recorder->idle_drafts = lane;
    leave_lane(lane);
    tsi_lock_release(&recorder->drafts_lock);
}

/* ---- Writing a command ---- */

static void note_charge(tsi_lane *lane, const tsi_journal_block *block)
{
    /* Release, so that the cut's refund follows the charge. */
    tsi_store_release(&lane->charged, tsi_load(&lane->charged) + tsi_journal_block_size(block));
}

/* A small batch gets whole blocks, which are the quickest. In a large one a lane gets as much again as it has had, so
 * that the limit goes to commands, and not to the empty ends of many lanes' blocks. */
static size_t next_block_size(const tsi_lane *lane, const tsi_block_store *blocks, size_t length)
{
    const size_t so_far = tsi_load(&lane->charged) - tsi_load(&lane->refunded);
    if (tsi_load(&blocks->charged) < SMALL_BATCH || so_far >= TS_JOURNAL_BLOCK_SIZE) {
        return TS_JOURNAL_BLOCK_SIZE;
    }
    return so_far > length ? so_far : length;
}

static TSI_NOINLINE ts_status extend(tsi_lane *lane, size_t length)
{
    tsi_journal_block *block = NULL;
    const ts_recorder *recorder = lane->recorder;
    tsi_block_store *blocks = &recorder->journal->blocks;
    const ts_status status = tsi_blocks_take(blocks, next_block_size(lane, blocks, length), &block);
    if (status != TS_OK) {
        leave_any_lane(lane);
        return refuse_block(recorder, status, length);
    }
    note_charge(lane, block);
    if (lane->newest) {
        lane->newest->end = lane->cursor;
        lane->newest->next = block;
    } else {
        lane->oldest = block;
    }
    lane->newest = block;
    lane->cursor = block->data;
    lane->room = tsi_journal_block_size(block);
    return TS_OK;
}

/* Enters a lane that has room for `length` bytes at its cursor. NULL, with the error recorded. */
static inline tsi_lane *reserve(ts_recorder *recorder, size_t length, bool may_wait)
{
    tsi_lane *lane = enter_lane(recorder, may_wait);
    if (TSI_UNLIKELY(!lane)) {
        refuse_block(recorder, TS_NO_MEMORY, length);
        return NULL;
    }
    return TSI_UNLIKELY(lane->room < length) && extend(lane, length) != TS_OK ? NULL : lane;
}

static inline void publish(tsi_lane *lane, size_t length)
{
    lane->cursor += length;
    lane->room -= length;
    TSI_AUDIT(release(lane->recorder->journal));
    tsi_store_release(&lane->published, (size_t)lane->cursor);
}

static ts_status check(const ts_recorder *recorder, ts_command_fn fn, const ts_stage_options *options)
{
    if (!recorder) {
        return tsi_error_of_null(TSI_RECORDER_TAG, "ts_stage");
    }
    const char *complaint = NULL;
    if (recorder->closed) {
        complaint = "its Deferred or Versioned has been destroyed";
    } else if (!TSI_OPTIONS_ARE_KNOWN(options, "its options", NULL)) {
        complaint = ts_error_message();
    } else if (!fn) {
        complaint = "fn is NULL";
    } else if (options->alignment & (options->alignment - 1)) {
        complaint = "the alignment is not a power of two";
    } else if (options->key != 0 && !recorder->sorted) {
        complaint = "the command has a key, but the recorder is not sorted";
    }
    return complaint ? refuse(recorder, TS_INVALID, complaint) : TS_OK;
}

static tsi_lane **lane_word(void *payload) { return (tsi_lane **)payload - 1; }

static void *begin(ts_recorder *recorder, ts_command_fn fn, size_t size, const ts_stage_options *options, bool may_wait)
{
    static const ts_stage_options defaults;
    options = options ? options : &defaults;
    if (check(recorder, fn, options) != TS_OK) {
        return NULL;
    }
    const size_t alignment = options->alignment > TSI_MAX_ALIGN ? options->alignment : TSI_MAX_ALIGN;
    if (size > TSI_MAX_JOURNAL_LIMIT || alignment > TSI_MAX_JOURNAL_LIMIT) {
        refuse_block(recorder, TS_LIMIT, size > alignment ? size : alignment);
        return NULL;
    }
    if (tsi_is_replaying()) {
        return tsi_replay_payload(size, alignment, options->destroy);
    }
    note_staging(recorder);
    const size_t padded = alignment - TSI_MAX_ALIGN + tsi_align_up(size, TSI_MAX_ALIGN);
    const size_t length = LONG_HEAD + (padded <= MOST_IN_LINE ? padded : 0);
    tsi_lane *lane = reserve(recorder, length, may_wait);
    if (!lane) {
        return NULL;
    }
    tsi_journal_block *annex = NULL;
    if (padded > MOST_IN_LINE) {
        const ts_status status = tsi_blocks_take(&recorder->journal->blocks, TSI_MAX_ALIGN + padded, &annex);
        if (status != TS_OK) {
            leave_any_lane(lane);
            refuse_block(recorder, status, size);
            return NULL;
        }
    }
    void *payload = tsi_align_pointer(annex ? annex->data + TSI_MAX_ALIGN : lane->cursor + LONG_HEAD, alignment);
    if (annex) {
        annex->end = (char *)payload + tsi_align_up(size, TSI_MAX_ALIGN);
    }
    *(tsi_long_command *)(void *)lane->cursor = (tsi_long_command){
        .head = {.fn = fn, .length = (uint32_t)length, .is_long = true},
        .payload = payload,
        .destroy = options->destroy,
        .annex = annex,
        .key = options->key,
    };
    *lane_word(payload) = lane;
    TSI_AUDIT(forget(payload, size));
    return payload;
}

void *ts_stage_begin(ts_recorder *recorder, ts_command_fn fn, size_t size, const ts_stage_options *options)
{
    TSI_HOOK(tsi_tag_check(recorder, TSI_RECORDER_TAG, "ts_stage_begin", NULL));
    return begin(recorder, fn, size, options, true);
}

static const tsi_long_command *draft_of(const tsi_lane *lane, const void *payload, const char *call)
{
    const tsi_long_command *draft = (const void *)lane->cursor;
    if (!tsi_load(&lane->busy) || draft->payload != payload) {
        tsi_fatal("%s: that command on %s has been ended already\n  fix: end or abandon each ts_stage_begin once", call,
                  tsi_recorder_label(lane->recorder).text);
    }
    return draft;
}

void ts_stage_end(void *payload)
{
    if (!payload) {
        return;
    }
    tsi_lane *lane = *lane_word(payload);
    if (!lane) {
        tsi_replay_drop(payload, true);
        return;
    }
    const tsi_long_command *draft = draft_of(lane, payload, "ts_stage_end");
    if (draft->annex) {
        note_charge(lane, draft->annex);
    }
    tsi_store(&lane->has_long_commands, true);
    publish(lane, draft->head.length);
    leave_any_lane(lane);
}

void ts_stage_abandon(void *payload)
{
    if (!payload) {
        return;
    }
    tsi_lane *lane = *lane_word(payload);
    if (!lane) {
        tsi_replay_drop(payload, false);
        return;
    }
    tsi_journal_block *annex = draft_of(lane, payload, "ts_stage_abandon")->annex;
    if (annex) {
        tsi_block_store *blocks = &lane->recorder->journal->blocks;
        tsi_blocks_refund(blocks, tsi_journal_block_size(annex));
        tsi_blocks_put(blocks, annex);
    }
    leave_any_lane(lane);
}

static TSI_NOINLINE ts_status stage_long(ts_recorder *recorder, ts_command_fn fn, const void *payload, size_t size,
                                         const ts_stage_options *options)
{
    if (recorder && !payload && size > 0) {
        return refuse(recorder, TS_INVALID, "the payload is NULL but its size is not 0");
    }
    void *copy = begin(recorder, fn, size, options, false);
    if (!copy) {
        return ts_error_status();
    }
    ts_stage_end(payload ? memcpy(copy, payload, size) : copy);
    return TS_OK;
}

/* A small payload has usually just been written field by field. Loading it in words lets the CPU forward
 * those stores, where memcpy's wide loads would stall. */
static inline void copy_payload(char *to, const char *from, size_t size)
{
    enum { WORD = sizeof(uint64_t) };
    if (size < WORD || size > 8 * WORD) {
        memcpy(to, from, size);
        return;
    }
    for (size_t at = 0; at + WORD < size; at += WORD) {
        memcpy(to + at, from + at, WORD);
    }
    memcpy(to + size - WORD, from + size - WORD, WORD);
}

ts_status ts_stage(ts_recorder *recorder, ts_command_fn fn, const void *payload, size_t size,
                   const ts_stage_options *options)
{
    TSI_HOOK(tsi_tag_check(recorder, TSI_RECORDER_TAG, "ts_stage", NULL));
    if (TSI_UNLIKELY(options || !recorder || recorder->closed || recorder->sorted || !fn || !payload ||
                     size > MOST_IN_LINE || tsi_is_replaying())) {
        return stage_long(recorder, fn, payload, size, options);
    }
    note_staging(recorder);
    const size_t length = sizeof(tsi_command) + tsi_align_up(size, TSI_MAX_ALIGN);
    tsi_lane *lane = reserve(recorder, length, false);
    if (!lane) {
        return ts_error_status();
    }
    tsi_command *command = (void *)lane->cursor;
    *command = (tsi_command){.fn = fn, .length = (uint32_t)length};
    copy_payload((char *)(command + 1), payload, size);
    publish(lane, length);
    leave_lane(lane);
    return TS_OK;
}
