/* Creating a digest, keeping its runs, and the calls that read them. */
#include "digest/digest.h"

#include "base/options.h"
#include "graph/graph.h"

enum { DEFAULT_MAX_BYTES = 64 << 20 };

/* ---- Creating and destroying ---- */

static void free_digest(ts_digest *digest)
{
    tsi_writer_close(&digest->writer);
    tsi_comparer_free(&digest->comparer);
    tsi_records_destroy(&digest->expected.records);
    tsi_records_destroy(&digest->kept.records);
    tsi_memory_free(digest->memory, digest->names);
    tsi_memory_free(digest->memory, digest);
}

static ts_status start_checking(ts_digest *digest, const char *path, const char *call)
{
    const ts_status status = tsi_runs_load(&digest->expected, path, digest->memory, call);
    if (status == TS_OK && !tsi_comparer_init(&digest->comparer, &digest->expected, digest->memory)) {
        return TSI_ERROR(TS_NO_MEMORY, "%s: no memory to check against \"%s\"", call, path);
    }
    digest->comparer.sides[0] = "this program";
    digest->comparer.sides[1] = "the recording";
    return status;
}

static ts_status open_files(ts_digest *digest, const ts_digest_options *options, const char *call)
{
    const char *path = options->record_path;
    if (path && options->check_path && strcmp(path, options->check_path) == 0) {
        return TSI_ERROR(TS_INVALID, "%s: recording to \"%s\" would replace the file to check against", call, path);
    }
    const ts_status status = options->check_path ? start_checking(digest, options->check_path, call) : TS_OK;
    if (status == TS_OK && path && tsi_writer_open(&digest->writer, path) != 0) {
        return TSI_ERROR(TS_SYSTEM_ERROR, "%s: could not write \"%s\": %s", call, path, strerror(digest->writer.error));
    }
    return status;
}

ts_digest *tsi_digest_create(const ts_digest_options *options, tsi_memory memory, const char *call)
{
    ts_digest *digest = tsi_memory_allocate(memory, sizeof *digest + tsi_name_size(options->record_path));
    if (!digest) {
        tsi_error_record(TS_NO_MEMORY, "%s: no memory for a digest", call);
        return NULL;
    }
    digest->memory = memory;
    digest->max_bytes = options->max_bytes ? options->max_bytes : DEFAULT_MAX_BYTES;
    digest->record_path = tsi_name_store(digest + 1, options->record_path);
    if (open_files(digest, options, call) != TS_OK) {
        free_digest(digest);
        return NULL;
    }
    return digest;
}

ts_digest *ts_digest_create(const ts_digest_options *options)
{
    static const char call[] = "ts_digest_create";
    static const ts_digest_options defaults;
    ts_digest *digest = TSI_OPTIONS_ARE_KNOWN(options, call, NULL)
                            ? tsi_digest_create(options ? options : &defaults, TSI_TS_HEAP, call)
                            : NULL;
    return digest ? digest : TSI_NO_HANDLE(TSI_DIGEST_TAG);
}

ts_digest *ts_digest_load(const char *path)
{
    static const char call[] = "ts_digest_load";
    if (!path) {
        tsi_error_record(TS_INVALID, "%s: the path is NULL", call);
        return TSI_NO_HANDLE(TSI_DIGEST_TAG);
    }
    ts_digest *digest = tsi_digest_create(&(ts_digest_options){0}, TSI_TS_HEAP, call);
    if (!digest) {
        return TSI_NO_HANDLE(TSI_DIGEST_TAG);
    }
    digest->is_loaded = true;
    if (tsi_runs_load(&digest->kept, path, TSI_TS_HEAP, call) != TS_OK) {
        free_digest(digest);
        return TSI_NO_HANDLE(TSI_DIGEST_TAG);
    }
    return digest;
}

ts_status tsi_digest_trouble(const ts_digest *digest, char *text, size_t capacity)
{
    text[0] = '\0';
    if (digest->lacks_run) {
        tsi_text_append(text, capacity, "there was no memory to record a run, so the digest ends before it");
        return TS_NO_MEMORY;
    }
    if (digest->writer.error) {
        tsi_text_append(text, capacity, "could not write \"%s\", which lacks the later runs: %s", digest->record_path,
                        strerror(digest->writer.error));
        return TS_SYSTEM_ERROR;
    }
    return TS_OK;
}

static ts_status report_trouble(const ts_digest *digest, const char *call)
{
    char text[TSI_MESSAGE_SIZE];
    const ts_status status = tsi_digest_trouble(digest, text, sizeof text);
    return status == TS_OK ? TS_OK : TSI_ERROR(status, "%s: %s", call, text);
}

ts_status ts_digest_destroy(ts_digest *digest)
{
    if (!digest) {
        return TS_OK;
    }
    while (digest->graphs.first) {
        ts_graph *graph = TSI_CONTAINER(digest->graphs.first, ts_graph, source.in_digest);
        if (ts_graph_set_digest(graph, NULL) != TS_OK) {
            tsi_fatal("ts_digest_destroy: the digest is recording a run of %s\n  fix: await the run first",
                      tsi_graph_label(graph).text);
        }
    }
    tsi_writer_close(&digest->writer);
    const ts_status status = report_trouble(digest, "ts_digest_destroy");
    free_digest(digest);
    return status;
}

/* ---- Keeping runs ---- */

static void keep(ts_digest *digest, tsi_record *record)
{
    tsi_list_append(&digest->kept.records, &record->in_digest);
    digest->kept_bytes += record->footprint;
    while (digest->kept_bytes > digest->max_bytes && digest->kept.records.first != &record->in_digest) {
        tsi_record *oldest = tsi_record_at(tsi_list_pop(&digest->kept.records));
        digest->kept_bytes -= oldest->footprint;
        digest->kept.is_partial = true;
        tsi_record_destroy(oldest);
    }
}

void tsi_digest_add(ts_digest *digest, tsi_record *record)
{
    record->follows_stop = digest->has_stopped_run;
    digest->has_stopped_run |= record->outcome != TSI_RUN_COMPLETED && record->order.depth == 0;
    if (digest->writer.file) {
        tsi_writer_append(&digest->writer, record);
    }
    if (digest->comparer.expected) {
        tsi_comparer_add(&digest->comparer, record);
    }
    if (digest->memory == TSI_C_HEAP) {
        tsi_record_destroy(record); /* Nobody has a handle with which to ask for it. */
    } else {
        keep(digest, record);
    }
}

/* ---- Saving and comparing ---- */

ts_status ts_digest_save(ts_digest *digest, const char *path)
{
    static const char call[] = "ts_digest_save";
    if (!digest) {
        return tsi_error_of_null(TSI_DIGEST_TAG, call);
    }
    if (!path) {
        return TSI_ERROR(TS_INVALID, "%s: the path is NULL", call);
    }
    if (*path && strcmp(path, digest->record_path) == 0) {
        return TSI_ERROR(TS_INVALID, "%s: \"%s\" is the digest's record_path, which has every run already", call, path);
    }
    tsi_lock_acquire(&digest->lock);
    const ts_status status =
        digest->lacks_run ? report_trouble(digest, call) : tsi_runs_save(&digest->kept, path, call);
    tsi_lock_release(&digest->lock);
    return status;
}

static const char compare_call[] = "ts_digest_compare";

static ts_status report_verdict(const tsi_comparer *comparer, ts_digest_comparison *result, const char *call)
{
    *result = comparer->result;
    return comparer->status == TS_OK ? TS_OK : TSI_ERROR(comparer->status, "%s: %s", call, comparer->message);
}

static ts_status compare_kept(const ts_digest *digest, const ts_digest *other, ts_digest_comparison *result)
{
    if (digest->lacks_run || other->lacks_run) {
        return report_trouble(digest->lacks_run ? digest : other, compare_call);
    }
    tsi_comparer comparer = {.sides = {"the first digest", "the second digest"}};
    if (!tsi_comparer_init(&comparer, &other->kept, TSI_TS_HEAP)) {
        return TSI_ERROR(TS_NO_MEMORY, "%s: no memory to compare", compare_call);
    }
    comparer.is_partial |= digest->kept.is_partial;
    TSI_LIST_EACH(entry, &digest->kept.records) {
        tsi_comparer_add(&comparer, tsi_record_at(entry));
    }
    const ts_status status = report_verdict(&comparer, result, compare_call);
    tsi_comparer_free(&comparer);
    return status == TS_OK && result->compared == 0
               ? TSI_ERROR(TS_INVALID, "%s: the digests have no run in common", compare_call)
               : status;
}

ts_status ts_digest_verdict(ts_digest *digest, ts_digest_comparison *result)
{
    static const char call[] = "ts_digest_verdict";
    ts_digest_comparison unwanted;
    result = result ? result : &unwanted;
    *result = (ts_digest_comparison){.node_index = SIZE_MAX};
    if (!digest) {
        return tsi_error_of_null(TSI_DIGEST_TAG, call);
    }
    tsi_lock_acquire(&digest->lock);
    ts_status status = digest->comparer.expected ? report_verdict(&digest->comparer, result, call)
                                                 : TSI_ERROR(TS_INVALID, "%s: the digest has no `check_path`", call);
    status = status == TS_OK ? report_trouble(digest, call) : status;
    tsi_lock_release(&digest->lock);
    return status;
}

ts_status ts_digest_compare(ts_digest *digest, ts_digest *other, ts_digest_comparison *result)
{
    ts_digest_comparison unwanted;
    result = result ? result : &unwanted;
    *result = (ts_digest_comparison){.node_index = SIZE_MAX};
    if (!digest || !other) {
        return tsi_error_of_null(TSI_DIGEST_TAG, compare_call);
    }
    const bool are_two = other != digest;
    ts_digest *lower = are_two && (uintptr_t)other < (uintptr_t)digest ? other : digest;
    ts_digest *higher = lower == digest ? other : digest;
    tsi_lock_acquire(&lower->lock);
    if (are_two) {
        tsi_lock_acquire(&higher->lock);
    }
    const ts_status status = compare_kept(digest, other, result);
    if (are_two) {
        tsi_lock_release(&higher->lock);
    }
    tsi_lock_release(&lower->lock);
    return status;
}
