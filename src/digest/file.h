/* A digest's file, which docs/digest-format.md describes. */
#ifndef TSI_DIGEST_FILE_H
#define TSI_DIGEST_FILE_H

#include "digest/records.h"

#define TSI_DIGEST_MAGIC "\x89tsd\r\n\x1a\n"

enum { TSI_DIGEST_VERSION = 1 };

/* The header's words come after the magic. */
enum { TSI_VERSION_AT = 8, TSI_PARTIAL_AT = 16, TSI_LENGTH_AT = 24, TSI_CHECKSUM_AT = 32, TSI_FILE_HEADER = 40 };

/* A chunk starts with its kind, the slot of its shape, and the size of the rest. */
enum { TSI_SHAPE_CHUNK = 1, TSI_RUN_CHUNK = 2, TSI_CHUNK_HEADER = 2 + TSI_WORD, TSI_SHAPE_SLOTS = 256 };

/* Some runs, the earliest to end first. */
typedef struct tsi_runs {
    tsi_list records;
    bool is_partial; /* Earlier ones were dropped. */
} tsi_runs;

/* ---- read.c ---- */

/* On failure it records the error, and leaves `runs` empty. */
ts_status tsi_runs_load(tsi_runs *runs, const char *path, tsi_memory memory, const char *call);

/* ---- write.c ---- */

typedef struct tsi_writer {
    FILE *file;
    int error; /* The errno of the first failure. Nothing is written after that. */
    bool is_partial;
    uint64_t length;
    uint64_t checksum;
    size_t shapes_written;
    uint64_t keys[TSI_SHAPE_SLOTS];
} tsi_writer;

/* These return the writer's `error`. After the first two, the file is a whole digest. */
int tsi_writer_open(tsi_writer *writer, const char *path);
int tsi_writer_append(tsi_writer *writer, const tsi_record *record);
int tsi_writer_close(tsi_writer *writer);

/* Records its error. */
ts_status tsi_runs_save(const tsi_runs *runs, const char *path, const char *call);

#endif
