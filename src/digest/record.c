/* The record of one run: its memory and its bytes. */
#include "digest/records.h"

#include "platform/os.h"

void *tsi_memory_allocate(tsi_memory memory, size_t size)
{
    void *block = memory == TSI_C_HEAP ? tsi_os_allocate(size, TSI_MAX_ALIGN) : tsi_allocate(size, TSI_MAX_ALIGN);
    return block ? memset(block, 0, size) : NULL;
}

void tsi_memory_free(tsi_memory memory, void *block)
{
    if (memory == TSI_C_HEAP) {
        tsi_os_deallocate(block);
    } else {
        tsi_free(NULL, block);
    }
}

tsi_record *tsi_record_create(tsi_shape *shape, tsi_memory memory)
{
    const size_t footprint = sizeof(tsi_record) + tsi_body_size_of(shape);
    tsi_record *record = tsi_memory_allocate(memory, footprint);
    if (record) {
        tsi_add(&shape->references, 1);
        record->shape = shape;
        record->memory = memory;
        record->footprint = footprint;
        record->culprit = shape->node_count;
        record->nodes = (uint8_t *)(record + 1);
        record->hashes = record->nodes + shape->node_count;
    }
    return record;
}

void tsi_record_destroy(tsi_record *record)
{
    tsi_shape_release(record->shape);
    tsi_memory_free(record->memory, record);
}

void tsi_records_destroy(tsi_list *records)
{
    for (tsi_node *entry; (entry = tsi_list_pop(records)) != NULL;) {
        tsi_record_destroy(tsi_record_at(entry));
    }
}

/* In the order of the file. The steps follow them. */
static const size_t word_offsets[TSI_RUN_WORDS] = {
    offsetof(tsi_record, series),           offsetof(tsi_record, number),       offsetof(tsi_record, order.ticket),
    offsetof(tsi_record, outermost_number), offsetof(tsi_record, namesakes),    offsetof(tsi_record, outcome),
    offsetof(tsi_record, culprit),          offsetof(tsi_record, follows_stop), offsetof(tsi_record, order.depth)};

size_t tsi_record_encode_head(const tsi_record *record, uint8_t head[TSI_LONGEST_RUN_HEAD])
{
    uint8_t *at = head;
    for (size_t i = 0; i < TSI_RUN_WORDS; i++) {
        at = tsi_word_put(at, *(const uint64_t *)(const void *)((const char *)record + word_offsets[i]));
    }
    for (size_t i = 0; i < tsi_count_steps(&record->order); i++) {
        at = tsi_word_put(at, record->order.steps[i]);
    }
    return (size_t)(at - head);
}

static bool take_fields(tsi_record *record, tsi_byte_reader *cursor)
{
    const tsi_shape *shape = record->shape;
    for (size_t i = 0; i < TSI_RUN_WORDS; i++) {
        *(uint64_t *)(void *)((char *)record + word_offsets[i]) = tsi_byte_reader_word(cursor);
    }
    for (size_t i = 0; i < tsi_count_steps(&record->order); i++) {
        record->order.steps[i] = tsi_byte_reader_word(cursor);
    }
    if (cursor->has_overrun || cursor->left != tsi_body_size_of(shape)) {
        return false;
    }
    memcpy(record->nodes, cursor->at, cursor->left);
    for (size_t i = 0; i < shape->node_count; i++) {
        if (record->nodes[i] > TSI_NODE_DISABLED) {
            return false;
        }
    }
    return record->outcome <= TSI_RUN_CANCELLED && record->culprit <= shape->node_count && record->follows_stop <= 1;
}

ts_status tsi_record_decode(const uint8_t *bytes, size_t size, tsi_shape *shape, tsi_record **record)
{
    tsi_record *made = tsi_record_create(shape, shape->memory);
    if (!made) {
        return TS_NO_MEMORY;
    }
    if (!take_fields(made, &(tsi_byte_reader){.at = bytes, .left = size})) {
        tsi_record_destroy(made);
        return TS_INVALID;
    }
    *record = made;
    return TS_OK;
}
