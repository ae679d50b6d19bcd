/* Finding the first difference. */
#include "digest/compare.h"

#include "base/sort.h"

/* ---- Finding a run's counterpart ---- */

typedef const tsi_record *record_pointer;

static bool sorts_before(const record_pointer *a, const record_pointer *b)
{
    return (*a)->series != (*b)->series ? (*a)->series < (*b)->series : (*a)->number < (*b)->number;
}

TSI_DEFINE_SORT(sort, record_pointer, sorts_before)

bool tsi_comparer_init(tsi_comparer *comparer, const tsi_runs *expected, tsi_memory memory)
{
    size_t count = 0;
    TSI_LIST_EACH(entry, &expected->records) {
        count++;
    }
    comparer->memory = memory;
    comparer->is_partial = expected->is_partial;
    comparer->result.node_index = SIZE_MAX;
    comparer->expected = tsi_memory_allocate(memory, (count + 1) * sizeof(record_pointer));
    if (!comparer->expected) {
        return false;
    }
    TSI_LIST_EACH(entry, &expected->records) {
        comparer->expected[comparer->expected_count++] = tsi_record_at(entry);
    }
    sort(comparer->expected, count);
    return true;
}

void tsi_comparer_free(tsi_comparer *comparer) { tsi_memory_free(comparer->memory, (void *)comparer->expected); }

/* The same run; or else another of its series; or else NULL. */
static const tsi_record *find_nearest(const tsi_comparer *comparer, const tsi_record *record)
{
    const record_pointer *all = comparer->expected;
    size_t low = 0;
    for (size_t high = comparer->expected_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (sorts_before(&all[middle], &record)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low < comparer->expected_count && all[low]->series == record->series) {
        return all[low];
    }
    return low > 0 && all[low - 1]->series == record->series ? all[low - 1] : NULL;
}

/* ---- Within one run ---- */

static bool have_one_shape(const tsi_shape *a, const tsi_shape *b)
{
    return a->identity == b->identity && a->node_count == b->node_count && a->write_count == b->write_count;
}

/* If both were stopped, timing may have chosen how. A nested run is cancelled along with the one around it, which
 * answers for that. */
static bool outcomes_differ(const tsi_record *a, const tsi_record *b)
{
    const bool is_cancelled = a->outcome == TSI_RUN_CANCELLED || b->outcome == TSI_RUN_CANCELLED;
    return (a->outcome == TSI_RUN_COMPLETED) != (b->outcome == TSI_RUN_COMPLETED) &&
           !(is_cancelled && a->order.depth > 0);
}

static tsi_difference compare_node(const tsi_record *a, const tsi_record *b, size_t position)
{
    const tsi_shape_node *node = &a->shape->nodes[position];
    if (node->write_count > 0 &&
        (a->nodes[position] == TSI_NODE_DISABLED) != (b->nodes[position] == TSI_NODE_DISABLED)) {
        return (tsi_difference){.kind = TSI_OTHER_ENABLING, .node = position};
    }
    if (a->nodes[position] == TSI_NODE_HASHED && b->nodes[position] == TSI_NODE_HASHED) {
        for (size_t write = node->first_write; write < node->first_write + node->write_count; write++) {
            if (memcmp(a->hashes + write * TSI_WORD, b->hashes + write * TSI_WORD, TSI_WORD) != 0) {
                return (tsi_difference){.kind = TSI_OTHER_VALUE, .node = position, .write = write};
            }
        }
    }
    return (tsi_difference){.kind = TSI_ALIKE};
}

static tsi_difference compare_run(const tsi_record *a, const tsi_record *b)
{
    if (!have_one_shape(a->shape, b->shape)) {
        return (tsi_difference){.kind = TSI_OTHER_SHAPE};
    }
    const bool stopped_once = outcomes_differ(a, b);
    const size_t culprit = (size_t)(a->culprit < b->culprit ? a->culprit : b->culprit);
    const size_t end = stopped_once ? culprit : a->shape->node_count;
    for (size_t position = 0; position < end; position++) {
        const tsi_difference difference = compare_node(a, b, position);
        if (difference.kind != TSI_ALIKE) {
            return difference;
        }
    }
    return (tsi_difference){.kind = stopped_once ? TSI_OTHER_OUTCOME : TSI_ALIKE, .node = end};
}

/* ---- Among runs ---- */

static uint64_t step_of(const tsi_moment *moment, size_t level)
{
    return level < tsi_count_steps(&moment->run) ? moment->run.steps[level] : moment->step;
}

static bool is_earlier(const tsi_moment *a, const tsi_moment *b)
{
    if (a->run.ticket != b->run.ticket) {
        return a->run.ticket < b->run.ticket;
    }
    for (size_t level = 0; level <= a->run.depth && level <= b->run.depth && level < TSI_MOST_STEPS; level++) {
        if (step_of(a, level) != step_of(b, level)) {
            return step_of(a, level) < step_of(b, level);
        }
    }
    if (a->run.depth != b->run.depth) {
        return a->run.depth > b->run.depth;
    }
    return a->step != b->step ? a->step < b->step : a->series < b->series;
}

static void note_unmatched(tsi_comparer *comparer, const tsi_record *record, bool knows_series)
{
    comparer->result.unmatched++;
    if (!knows_series && record->order.depth == 0 && comparer->result.compared == 0 && comparer->status == TS_OK) {
        comparer->is_stranger = true;
        comparer->first = (tsi_moment){.run = record->order};
        tsi_describe_stranger(comparer, record);
    }
}

static void withdraw_stranger(tsi_comparer *comparer)
{
    if (comparer->is_stranger) {
        comparer->is_stranger = false;
        comparer->status = TS_OK;
        comparer->result = (ts_digest_comparison){.unmatched = comparer->result.unmatched, .node_index = SIZE_MAX};
    }
}

void tsi_comparer_add(tsi_comparer *comparer, const tsi_record *record)
{
    const tsi_record *expected = find_nearest(comparer, record);
    if (!expected || expected->number != record->number) {
        note_unmatched(comparer, record, expected != NULL);
        return;
    }
    withdraw_stranger(comparer);
    comparer->result.compared++;
    const tsi_difference difference = compare_run(record, expected);
    const bool is_at_start = difference.kind == TSI_OTHER_SHAPE || difference.kind == TSI_OTHER_ENABLING;
    const tsi_moment moment = {record->order, tsi_step_at(difference.node, is_at_start ? 0 : TSI_END_OF_NODE),
                               record->series};
    if (difference.kind != TSI_ALIKE && (comparer->status == TS_OK || is_earlier(&moment, &comparer->first))) {
        comparer->first = moment;
        tsi_describe_difference(comparer, (const tsi_record *[]){record, expected}, difference);
    }
}
