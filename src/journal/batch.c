/* The consumer's side of the lanes. The protocol is at the top of journal.h. Nothing here allocates, so
 * a commit that has started cannot fail. */
#include "journal/journal.h"

/* ---- Cutting; the journal's lock is held ---- */

static bool ends_in(const tsi_journal_block *block, size_t end)
{
    return end - (size_t)block->data <= TS_JOURNAL_BLOCK_SIZE;
}

static bool cut_lane(tsi_lane *lane, tsi_lane_segment *segment)
{
    const size_t end = tsi_load_acquire(&lane->published);
    if (end == (size_t)lane->cut.at) {
        return false;
    }
    segment->from = lane->cut.block ? lane->cut : (tsi_lane_place){lane->oldest, lane->oldest->data};
    tsi_journal_block *block = segment->from.block;
    for (block->segments++; !ends_in(block, end); block->segments++) {
        block = block->next;
    }
    segment->to = lane->cut = (tsi_lane_place){block, (char *)end};
    return true;
}

static bool cut_recorder(ts_recorder *recorder, unsigned batch_index, size_t *refund)
{
    bool any = false;
    for (tsi_lane *lane = tsi_first_lane(recorder); lane; lane = lane->next) {
        const size_t charged = tsi_load_acquire(&lane->charged);
        *refund += charged - lane->refunded;
        lane->refunded = charged;
        any |= cut_lane(lane, &lane->segments[batch_index]);
    }
    return any;
}

bool tsi_batch_cut(tsi_journal *journal, unsigned batch_index)
{
    size_t refund = 0;
    ts_recorder **last = &journal->batches[batch_index];
    tsi_lock_acquire(&journal->lock);
    TSI_LIST_EACH(node, &journal->recorders) {
        ts_recorder *recorder = TSI_CONTAINER(node, ts_recorder, in_journal);
        if (cut_recorder(recorder, batch_index, &refund)) {
            recorder->live_batches++;
            *last = recorder;
            last = &recorder->next_in_batch[batch_index];
        }
    }
    *last = NULL;
    tsi_lock_release(&journal->lock);
    tsi_blocks_refund(&journal->blocks, refund);
    return journal->batches[batch_index] != NULL;
}

/* ---- Reading a segment ---- */

/* Removes the first command; NULL if there is none. */
static inline tsi_command *next_command(tsi_lane_segment *rest)
{
    tsi_lane_place *place = &rest->from;
    if (place->at == rest->to.at) {
        return NULL;
    }
    if (place->block != rest->to.block && place->at == place->block->end) {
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

static tsi_long_command *sort_by_key(const ts_recorder *recorder, unsigned batch_index)
{
    sorter sort = {{NULL}};
    for (const tsi_lane *lane = tsi_first_lane(recorder); lane; lane = lane->next) {
        add_segment(&sort, lane->segments[batch_index]);
    }
    tsi_long_command *all = NULL;
    for (size_t i = 0; i < sizeof sort.merged / sizeof *sort.merged; i++) {
        all = merge(sort.merged[i], all);
    }
    return all;
}

/* ---- Applying ---- */

static void apply_by_key(ts_recorder *recorder, unsigned batch_index, void *value)
{
    if (!recorder->first_by_key[batch_index]) {
        recorder->first_by_key[batch_index] = sort_by_key(recorder, batch_index);
    }
    for (const tsi_long_command *command = recorder->first_by_key[batch_index]; command;
         command = command->next_by_key) {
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

void tsi_batch_apply(tsi_journal *journal, unsigned batch_index, void *value)
{
    for (ts_recorder *recorder = journal->batches[batch_index]; recorder;
         recorder = recorder->next_in_batch[batch_index]) {
        if (recorder->sorted) {
            apply_by_key(recorder, batch_index, value);
            continue;
        }
        for (const tsi_lane *lane = tsi_first_lane(recorder); lane; lane = lane->next) {
            apply_segment(lane->segments[batch_index], value);
        }
    }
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

/* Recycles the blocks before the cut that hold no segment. The other batch may be older or newer. */
static void recycle_blocks(tsi_lane *lane, tsi_block_store *blocks)
{
    for (tsi_journal_block **link = &lane->oldest; *link != lane->cut.block;) {
        tsi_journal_block *block = *link;
        if (block->segments > 0) {
            link = &block->next;
        } else {
            *link = block->next;
            tsi_blocks_put(blocks, block);
        }
    }
}

static void retire_segment(tsi_lane *lane, tsi_lane_segment *segment, tsi_block_store *blocks)
{
    if (tsi_load(&lane->has_long_commands)) {
        destroy_payloads(*segment, blocks);
    }
    tsi_journal_block *block = segment->from.block;
    for (block->segments--; block != segment->to.block; block->segments--) {
        block = block->next;
    }
    *segment = (tsi_lane_segment){0};
    recycle_blocks(lane, blocks);
}

void tsi_batch_retire(tsi_journal *journal, unsigned batch_index)
{
    while (journal->batches[batch_index]) {
        ts_recorder *recorder = journal->batches[batch_index];
        journal->batches[batch_index] = recorder->next_in_batch[batch_index];
        for (tsi_lane *lane = tsi_first_lane(recorder); lane; lane = lane->next) {
            if (lane->segments[batch_index].from.block) {
                retire_segment(lane, &lane->segments[batch_index], &journal->blocks);
            }
        }
        recorder->first_by_key[batch_index] = NULL;
        tsi_recorder_leave_batch(recorder);
    }
}
