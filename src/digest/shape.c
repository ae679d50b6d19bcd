/* Making a shape from its bytes, which come from a graph or from a file. */
#include "digest/records.h"

/* Two empty texts and a word. */
enum { SMALLEST_ITEM = 2 + TSI_WORD };

static tsi_title take_title(tsi_shape *shape, tsi_byte_reader *cursor)
{
    const char *name = tsi_byte_reader_text(cursor);
    shape->identity = tsi_hash_name(shape->identity, name);
    return (tsi_title){name, tsi_byte_reader_text(cursor)};
}

static bool take_nodes(tsi_shape *shape, tsi_byte_reader *cursor)
{
    size_t taken = 0;
    for (size_t i = 0; i < shape->node_count; i++) {
        const tsi_title title = take_title(shape, cursor);
        const uint64_t count = tsi_byte_reader_word(cursor);
        if (count > shape->write_count - taken) {
            return false;
        }
        shape->nodes[i] = (tsi_shape_node){title, taken, (size_t)count};
        shape->identity = tsi_hash_word(shape->identity, count);
        for (const size_t end = taken + (size_t)count; taken < end; taken++) {
            shape->writes[taken].title = take_title(shape, cursor);
            shape->writes[taken].size = tsi_byte_reader_word(cursor);
        }
    }
    return taken == shape->write_count && !cursor->has_overrun && cursor->left == 0;
}

static tsi_shape *allocate(size_t node_count, size_t write_count, size_t size, tsi_memory memory)
{
    const size_t writes_at = sizeof(tsi_shape) + node_count * sizeof(tsi_shape_node);
    const size_t bytes_at = writes_at + write_count * sizeof(tsi_shape_write);
    tsi_shape *shape = tsi_memory_allocate(memory, bytes_at + size);
    if (shape) {
        *shape = (tsi_shape){.references = {1},
                             .memory = memory,
                             .footprint = bytes_at + size,
                             .node_count = node_count,
                             .write_count = write_count,
                             .nodes = (tsi_shape_node *)(void *)(shape + 1),
                             .writes = (tsi_shape_write *)(void *)((char *)shape + writes_at),
                             .size = size};
    }
    return shape;
}

ts_status tsi_shape_decode(const uint8_t *bytes, size_t size, tsi_memory memory, tsi_shape **shape)
{
    tsi_byte_reader cursor = {.at = bytes, .left = size};
    const uint64_t node_count = tsi_byte_reader_word(&cursor);
    const uint64_t write_count = tsi_byte_reader_word(&cursor);
    if (cursor.has_overrun || node_count > size / SMALLEST_ITEM || write_count > size / SMALLEST_ITEM) {
        return TS_INVALID;
    }
    tsi_shape *made = allocate((size_t)node_count, (size_t)write_count, size, memory);
    if (!made) {
        return TS_NO_MEMORY;
    }
    made->bytes = memcpy(made->writes + made->write_count, bytes, size);
    made->key = ts_hash_bytes(0, bytes, size);
    cursor.at = made->bytes + (size - cursor.left);
    made->title = take_title(made, &cursor);
    if (!take_nodes(made, &cursor)) {
        tsi_shape_release(made);
        return TS_INVALID;
    }
    *shape = made;
    return TS_OK;
}

void tsi_shape_release(tsi_shape *shape)
{
    if (shape && tsi_subtract(&shape->references, 1) == 1) {
        tsi_memory_free(shape->memory, shape);
    }
}
