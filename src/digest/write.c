/* Writing a digest's file.
 *
 * The header says how long the file is, and is rewritten only when all of that has been flushed. So a process that
 * dies at any moment leaves a whole digest, perhaps with some bytes to spare, and only a file that lost its end
 * afterwards is shorter than it says. */
#include "digest/file.h"

#include "base/error.h"
#include "platform/file.h"
#include "platform/os.h"

#include <errno.h>

static void require(tsi_writer *writer, bool succeeded)
{
    if (!succeeded && !writer->error) {
        writer->error = errno ? errno : EIO;
    }
}

static void put(tsi_writer *writer, const void *bytes, size_t size)
{
    require(writer, writer->error || fwrite(bytes, 1, size, writer->file) == size);
}

static void put_summed(tsi_writer *writer, const void *bytes, size_t size)
{
    put(writer, bytes, size);
    writer->length += size;
    writer->checksum = ts_hash_bytes(writer->checksum, bytes, size);
}

static void put_chunk_header(tsi_writer *writer, uint8_t kind, size_t slot, size_t size)
{
    uint8_t header[TSI_CHUNK_HEADER] = {kind, (uint8_t)slot};
    tsi_word_put(header + 2, size);
    put_summed(writer, header, sizeof header);
}

/* Writes the shape unless a slot has it already. */
static size_t slot_for(tsi_writer *writer, const tsi_shape *shape)
{
    for (size_t slot = 0; slot < writer->shapes_written && slot < TSI_SHAPE_SLOTS; slot++) {
        if (writer->keys[slot] == shape->key) {
            return slot;
        }
    }
    const size_t slot = writer->shapes_written++ % TSI_SHAPE_SLOTS;
    writer->keys[slot] = shape->key;
    put_chunk_header(writer, TSI_SHAPE_CHUNK, slot, shape->size);
    put_summed(writer, shape->bytes, shape->size);
    return slot;
}

static void put_run(tsi_writer *writer, const tsi_record *record)
{
    const size_t slot = slot_for(writer, record->shape);
    uint8_t head[TSI_LONGEST_RUN_HEAD];
    const size_t head_size = tsi_record_encode_head(record, head);
    put_chunk_header(writer, TSI_RUN_CHUNK, slot, head_size + tsi_body_size_of(record->shape));
    put_summed(writer, head, head_size);
    put_summed(writer, record->nodes, tsi_body_size_of(record->shape));
}

static void put_header(tsi_writer *writer)
{
    uint8_t header[TSI_FILE_HEADER] = TSI_DIGEST_MAGIC;
    tsi_word_put(header + TSI_VERSION_AT, TSI_DIGEST_VERSION);
    tsi_word_put(header + TSI_PARTIAL_AT, writer->is_partial);
    tsi_word_put(header + TSI_LENGTH_AT, writer->length);
    tsi_word_put(header + TSI_CHECKSUM_AT, ts_hash_bytes(writer->checksum, header, TSI_CHECKSUM_AT));
    put(writer, header, sizeof header);
}

static int commit(tsi_writer *writer)
{
    FILE *file = writer->file;
    require(writer, writer->error || (fflush(file) == 0 && fseek(file, 0, SEEK_SET) == 0));
    put_header(writer);
    require(writer, writer->error || (fflush(file) == 0 && fseek(file, 0, SEEK_END) == 0));
    return writer->error;
}

int tsi_writer_open(tsi_writer *writer, const char *path)
{
    writer->length = TSI_FILE_HEADER;
    writer->file = fopen(path, "wb");
    require(writer, writer->file != NULL);
    return commit(writer);
}

int tsi_writer_append(tsi_writer *writer, const tsi_record *record)
{
    put_run(writer, record);
    return commit(writer);
}

int tsi_writer_close(tsi_writer *writer)
{
    require(writer, !writer->file || fclose(writer->file) == 0);
    writer->file = NULL;
    return writer->error;
}

/* ---- Saving ---- */

typedef struct draft {
    tsi_writer writer;
    char path[];
} draft;

static int write_all(tsi_writer *writer, const tsi_runs *runs, const char *path)
{
    writer->is_partial = runs->is_partial;
    tsi_writer_open(writer, path);
    TSI_LIST_EACH(entry, &runs->records) {
        put_run(writer, tsi_record_at(entry));
    }
    if (commit(writer) == 0) {
        writer->error = tsi_os_file_sync(writer->file);
    }
    return tsi_writer_close(writer);
}

/* It writes a draft beside the file, and then renames that. */
ts_status tsi_runs_save(const tsi_runs *runs, const char *path, const char *call)
{
    const size_t capacity = strlen(path) + sizeof ".0123456789abcdef";
    draft *self = tsi_memory_allocate(TSI_TS_HEAP, sizeof *self + capacity);
    if (!self) {
        return TSI_ERROR(TS_NO_MEMORY, "%s: no memory to write \"%s\"", call, path);
    }
    const unsigned long long unique = tsi_hash_word(tsi_os_now(), (uintptr_t)self);
    (void)snprintf(self->path, capacity, "%s.%016llx", path, unique);
    int error = write_all(&self->writer, runs, self->path);
    error = error ? error : tsi_os_file_replace(self->path, path);
    if (error) {
        (void)remove(self->path);
    }
    tsi_memory_free(TSI_TS_HEAP, self);
    return error ? TSI_ERROR(TS_SYSTEM_ERROR, "%s: could not write \"%s\": %s", call, path, strerror(error)) : TS_OK;
}
