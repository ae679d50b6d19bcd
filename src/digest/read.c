/* Reading a digest's file, which may hold any bytes. No size in it is believed until that many bytes have arrived. */
#include "digest/file.h"

#include "base/error.h"

#include <errno.h>

typedef struct reader {
    const char *call;
    const char *path;
    FILE *file;
    tsi_memory memory;
    uint64_t offset;
    uint64_t length; /* as the header says */
    uint64_t checksum;
    uint8_t *buffer;
    size_t capacity;
    tsi_shape *shapes[TSI_SHAPE_SLOTS];
} reader;

/* Records a failure of decoding. */
static ts_status explain(const reader *self, ts_status status)
{
    if (status == TS_INVALID) {
        tsi_error_record(status, "%s: \"%s\" is damaged, within its first %llu bytes", self->call, self->path,
                         (unsigned long long)self->offset);
    } else if (status == TS_NO_MEMORY) {
        tsi_error_record(status, "%s: no memory to read \"%s\"", self->call, self->path);
    }
    return status;
}

static ts_status explain_short_read(const reader *self)
{
    if (ferror(self->file)) {
        return TSI_ERROR(TS_SYSTEM_ERROR, "%s: could not read \"%s\": %s", self->call, self->path, strerror(errno));
    }
    return TSI_ERROR(TS_INVALID, "%s: \"%s\" is truncated: it has %llu bytes, and should have at least %llu",
                     self->call, self->path, (unsigned long long)self->offset, (unsigned long long)self->length);
}

static ts_status take(reader *self, uint8_t *bytes, size_t size)
{
    const size_t taken = fread(bytes, 1, size, self->file);
    self->offset += taken;
    return taken == size ? TS_OK : explain_short_read(self);
}

static bool grow_buffer(reader *self)
{
    enum { FIRST_CAPACITY = 4096 };
    const size_t capacity = self->buffer ? 2 * self->capacity : FIRST_CAPACITY;
    uint8_t *larger = tsi_memory_allocate(TSI_TS_HEAP, capacity);
    if (!larger) {
        return false;
    }
    if (self->buffer) {
        memcpy(larger, self->buffer, self->capacity);
    }
    tsi_memory_free(TSI_TS_HEAP, self->buffer);
    self->buffer = larger;
    self->capacity = capacity;
    return true;
}

static ts_status fill_buffer(reader *self, uint64_t size)
{
    ts_status status = TS_OK;
    for (size_t filled = 0; filled < size && status == TS_OK;) {
        if (filled == self->capacity && !grow_buffer(self)) {
            return explain(self, TS_NO_MEMORY);
        }
        const size_t end = size < self->capacity ? (size_t)size : self->capacity;
        status = take(self, self->buffer + filled, end - filled);
        filled = end;
    }
    return status;
}

static ts_status decode_shape(reader *self, size_t slot, size_t size)
{
    tsi_shape_release(self->shapes[slot]);
    self->shapes[slot] = NULL;
    self->checksum = ts_hash_bytes(self->checksum, self->buffer, size);
    return tsi_shape_decode(self->buffer, size, self->memory, &self->shapes[slot]);
}

static ts_status decode_run(reader *self, size_t slot, size_t size, tsi_runs *runs)
{
    tsi_record *record = NULL;
    tsi_shape *shape = self->shapes[slot];
    const ts_status status = shape ? tsi_record_decode(self->buffer, size, shape, &record) : TS_INVALID;
    if (record) {
        const size_t head_size = size - tsi_body_size_of(shape);
        self->checksum = ts_hash_bytes(self->checksum, self->buffer, head_size);
        self->checksum = ts_hash_bytes(self->checksum, self->buffer + head_size, size - head_size);
        tsi_list_append(&runs->records, &record->in_digest);
    }
    return status;
}

static ts_status read_chunk(reader *self, tsi_runs *runs)
{
    uint8_t header[TSI_CHUNK_HEADER];
    if (self->length - self->offset < sizeof header) {
        return explain(self, TS_INVALID);
    }
    ts_status status = take(self, header, sizeof header);
    if (status != TS_OK) {
        return status;
    }
    const uint8_t kind = header[0], slot = header[1];
    const uint64_t size = tsi_word_at(header + 2);
    if ((kind != TSI_SHAPE_CHUNK && kind != TSI_RUN_CHUNK) || size == 0 || size > self->length - self->offset) {
        return explain(self, TS_INVALID);
    }
    self->checksum = ts_hash_bytes(self->checksum, header, sizeof header);
    if ((status = fill_buffer(self, size)) != TS_OK) {
        return status;
    }
    return explain(self, kind == TSI_SHAPE_CHUNK ? decode_shape(self, slot, (size_t)size)
                                                 : decode_run(self, slot, (size_t)size, runs));
}

static ts_status read_header(reader *self, uint8_t header[TSI_FILE_HEADER])
{
    enum { LETTERS = 4 }; /* The rest of the magic is line ends, which a transfer as text changes. */
    const size_t size = fread(header, 1, TSI_FILE_HEADER, self->file);
    self->offset = size;
    self->length = TSI_FILE_HEADER;
    if (memcmp(header, TSI_DIGEST_MAGIC, size < TSI_VERSION_AT ? size : TSI_VERSION_AT) != 0) {
        return TSI_ERROR(TS_INVALID, "%s: \"%s\" is %s", self->call, self->path,
                         memcmp(header, TSI_DIGEST_MAGIC, LETTERS) == 0 ? "damaged; was it copied as text?"
                                                                        : "not a digest");
    }
    const unsigned long long version = tsi_word_at(header + TSI_VERSION_AT);
    if (version > TSI_DIGEST_VERSION) {
        return TSI_ERROR(TS_INVALID, "%s: \"%s\" has format version %llu, and this ts reads up to %d; use a newer ts",
                         self->call, self->path, version, TSI_DIGEST_VERSION);
    }
    if (size < TSI_FILE_HEADER) {
        return explain_short_read(self);
    }
    self->length = tsi_word_at(header + TSI_LENGTH_AT);
    const bool is_sound = version > 0 && self->length >= TSI_FILE_HEADER && tsi_word_at(header + TSI_PARTIAL_AT) <= 1;
    return explain(self, is_sound ? TS_OK : TS_INVALID);
}

static ts_status read_all(reader *self, tsi_runs *runs)
{
    uint8_t header[TSI_FILE_HEADER] = {0};
    ts_status status = read_header(self, header);
    while (status == TS_OK && self->offset < self->length) {
        status = read_chunk(self, runs);
    }
    runs->is_partial = tsi_word_at(header + TSI_PARTIAL_AT) != 0;
    const uint64_t checksum = ts_hash_bytes(self->checksum, header, TSI_CHECKSUM_AT);
    return status == TS_OK && checksum != tsi_word_at(header + TSI_CHECKSUM_AT) ? explain(self, TS_INVALID) : status;
}

ts_status tsi_runs_load(tsi_runs *runs, const char *path, tsi_memory memory, const char *call)
{
    reader self = {.call = call, .path = path, .file = fopen(path, "rb"), .memory = memory};
    if (!self.file) {
        return TSI_ERROR(TS_SYSTEM_ERROR, "%s: could not open \"%s\": %s", call, path, strerror(errno));
    }
    const ts_status status = read_all(&self, runs);
    (void)fclose(self.file);
    tsi_memory_free(TSI_TS_HEAP, self.buffer);
    for (size_t slot = 0; slot < TSI_SHAPE_SLOTS; slot++) {
        tsi_shape_release(self.shapes[slot]);
    }
    if (status != TS_OK) {
        tsi_records_destroy(&runs->records);
    }
    return status;
}
