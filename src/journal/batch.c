/* The consumer's side of the lanes. The protocol is at the top of journal.h. Nothing here allocates, so
 * a commit that has started cannot fail. */
#include "journal/replay.h"
#include "platform/memcheck.h"

#include <string.h>

/* ---- Cutting; the journal's lock is held ---- */

static bool ends_in(const tsi_journal_block *block, size_t end)
{
    return end - (size_t)block->data <= tsi_journal_block_size(block);
}

static bool cut_lane(tsi_lane *lane)
{
    tsi_lane_segment *segment = &lane->segment;
    const size_t end = tsi_load_acquire(&lane->published);
    if (end == (size_t)lane->cut.at) {
        return false;
    }
    segment->from = lane->cut.block ? lane->cut : (tsi_lane_place){lane->oldest, lane->oldest->data};
    tsi_journal_block *block = segment->from.block;
    while (!ends_in(block, end)) {
        block = block->next;
    }
    segment->to = lane->cut = (tsi_lane_place){block, (char *)end};
    return true;
}

static bool cut_recorder(ts_recorder *recorder, size_t *refund)
{
    bool any = false;
    for (tsi_lane *lane = tsi_newest_lane(recorder); lane; lane = lane->next) {
        const size_t charged = tsi_load_acquire(&lane->charged);
        *refund += charged - tsi_load(&lane->refunded);
        tsi_store(&lane->refunded, charged);
        any |= cut_lane(lane);
    }
    return any;
}

bool tsi_batch_cut(tsi_journal *journal)
{
    tsi_replay_exempt_caller();
    size_t refund = 0;
    ts_recorder **last = &journal->batch;
    tsi_lock_acquire(&journal->lock);
    TSI_LIST_EACH(node, &journal->recorders) {
        ts_recorder *recorder = TSI_CONTAINER(node, ts_recorder, in_journal);
        if (cut_recorder(recorder, &refund)) {
            recorder->in_batch = true;
            *last = recorder;
            last = &recorder->next_in_batch;
        }
    }
    *last = NULL;
    tsi_lock_release(&journal->lock);
    TSI_AUDIT(acquire(journal));
    tsi_blocks_refund(&journal->blocks, refund);
    return journal->batch != NULL;
}

/* ---- Reading a segment ---- */

/* Removes the first command; NULL if there is none. */
static inline tsi_command *next_command(tsi_lane_segment *rest)
{
    tsi_lane_place *place = &rest->from;
    if (place->at == rest->to.at) {
        return NULL;
    }
    while (place->block != rest->to.block &&
           place->at == place->block->end) { /* an abandoned draft may leave one empty */
        place->block = place->block->next;
        place->at = place->block->data;
    }
    tsi_command *command = (void *)place->at;
    place->at += command->length;
    return command;
}

static inline tsi_long_command *as_long(tsi_command *command) { return TSI_CONTAINER(command, tsi_long_command, head); }

/* ---- Sorting: a merge of the ascending runs, which are long when a loop's chunks stage by index ---- */

static tsi_long_command *merge(tsi_long_command *left, tsi_long_command *right)
{
    tsi_long_command *first = NULL;
    tsi_long_command **last = &first;
    while (left && right) {
        tsi_long_command **lesser = right->key < left->key ? &right : &left;
        *last = *lesser;
        last = &(*lesser)->next_by_key;
        *lesser = *last;
    }
    *last = left ? left : right;
    return first;
}

/* merged[i] is NULL, or the merge of 2^i runs. */
typedef struct sorter {
    tsi_long_command *merged[64];
} sorter;

static void add_run(sorter *sort, tsi_long_command *run)
{
    tsi_long_command **level = sort->merged;
    for (; *level; level++) {
        run = merge(*level, run);
        *level = NULL;
    }
    *level = run;
}

static void add_segment(sorter *sort, tsi_lane_segment rest)
{
    for (tsi_command *next = next_command(&rest); next;) {
        tsi_long_command *first = as_long(next);
        tsi_long_command *last = first;
        while ((next = next_command(&rest)) != NULL && as_long(next)->key >= last->key) {
            last = last->next_by_key = as_long(next);
        }
        add_run(sort, first);
    }
}

static tsi_long_command *sort_by_key(const ts_recorder *recorder)
{
    sorter sort = {{NULL}};
    for (const tsi_lane *lane = tsi_newest_lane(recorder); lane; lane = lane->next) {
        add_segment(&sort, lane->segment);
    }
    tsi_long_command *all = NULL;
    for (size_t i = 0; i < sizeof sort.merged / sizeof *sort.merged; i++) {
        all = merge(sort.merged[i], all);
    }
    return all;
}

/* ---- Applying ---- */

static void apply_by_key(ts_recorder *recorder, void *value)
{
    if (!recorder->first_by_key) {
        recorder->first_by_key = sort_by_key(recorder);
    }
    for (const tsi_long_command *command = recorder->first_by_key; command; command = command->next_by_key) {
        if (TS_SAFETY_CHECKS && command->next_by_key && command->next_by_key->key == command->key) {
            tsi_fatal("two commands in one batch of %s have the key %llu, so their order would depend on timing\n"
                      "  fix: make each key unique, for example from the tick, the entity and a sequence number",
                      tsi_recorder_label(recorder).text, (unsigned long long)command->key);
        }
        command->head.fn(value, command->payload);
    }
}

static void apply_segment(tsi_lane_segment rest, void *value)
{
    for (tsi_command *command; (command = next_command(&rest)) != NULL;) {
        command->fn(value, command->is_long ? as_long(command)->payload : command + 1);
    }
}

void tsi_batch_apply(tsi_journal *journal, void *value)
{
    TSI_HOOK(tsi_body_current(tsi_thread_self())->audit.calls = TSI_CALLS_COMMANDS);
    for (ts_recorder *recorder = journal->batch; recorder; recorder = recorder->next_in_batch) {
        if (recorder->sorted) {
            apply_by_key(recorder, value);
            continue;
        }
        for (const tsi_lane *lane = tsi_newest_lane(recorder); lane; lane = lane->next) {
            apply_segment(lane->segment, value);
        }
    }
}

/* ---- Checking ---- */

/* Each step can be undone, so a change to any one word changes the result. */
static uint64_t add_payloads(uint64_t sum, tsi_lane_segment rest)
{
    for (tsi_command *command; (command = next_command(&rest)) != NULL;) {
        const tsi_long_command *whole = command->is_long ? as_long(command) : NULL;
        const char *end = whole && whole->annex ? whole->annex->end : (char *)command + command->length;
        for (const char *at = whole ? whole->payload : command + 1; at < end; at += sizeof sum) {
            uint64_t word = 0;
            memcpy(&word, at, sizeof word);
            sum = ((sum << 5 | sum >> 59) ^ word) * 0x9E3779B97F4A7C15U;
        }
    }
    return sum;
}

uint64_t tsi_batch_checksum(const tsi_journal *journal)
{
    uint64_t sum = 0;
    for (const ts_recorder *recorder = journal->batch; recorder; recorder = recorder->next_in_batch) {
        for (const tsi_lane *lane = tsi_newest_lane(recorder); lane; lane = lane->next) {
            sum = add_payloads(sum, lane->segment);
        }
    }
    return tsi_as_defined(sum);
}

/* ---- Retiring ---- */

static void destroy_payloads(tsi_lane_segment rest, tsi_block_store *blocks)
{
    for (tsi_command *command; (command = next_command(&rest)) != NULL;) {
        const tsi_long_command *whole = command->is_long ? as_long(command) : NULL;
        if (whole && whole->destroy) {
            whole->destroy(whole->payload);
        }
        if (whole && whole->annex) {
            tsi_blocks_put(blocks, whole->annex);
        }
    }
}

static void retire_segment(tsi_lane *lane, tsi_block_store *blocks)
{
    if (tsi_load(&lane->has_long_commands)) {
        destroy_payloads(lane->segment, blocks);
    }
    lane->segment = (tsi_lane_segment){0};
    while (lane->oldest != lane->cut.block) {
        tsi_journal_block *block = lane->oldest;
        lane->oldest = block->next;
        tsi_blocks_put(blocks, block);
    }
}

void tsi_batch_retire(tsi_journal *journal)
{
    while (journal->batch) {
        ts_recorder *recorder = journal->batch;
        journal->batch = recorder->next_in_batch;
        for (tsi_lane *lane = tsi_newest_lane(recorder); lane; lane = lane->next) {
            if (lane->segment.from.block) {
                retire_segment(lane, &journal->blocks);
            }
        }
        recorder->first_by_key = NULL;
        tsi_recorder_leave_batch(recorder);
    }
}
