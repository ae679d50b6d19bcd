/* Creating, destroying and describing a Versioned. */
#include "journal/versioned.h"

#include "base/options.h"

#include <string.h>
#include <ts/cxx/bridge.h>
#include <ts/timers.h>

/* The previous version stays visible after its publish has returned, so no command could bring it up to date in time.
 */
static ts_resync resync_of(const ts_versioned_options *options)
{
    return options->resync == TS_RESYNC_REPLAY && options->keep_previous ? TS_RESYNC_COPY : options->resync;
}

static const char *complaint_about(size_t size, const ts_versioned_options *options)
{
    if (size == 0) {
        return "its size is 0";
    }
    if (options->alignment & (options->alignment - 1)) {
        return "the alignment is not a power of two";
    }
    if ((unsigned)options->resync > TS_RESYNC_OVERWRITE) {
        return "resync is not a ts_resync";
    }
    if (options->copy && resync_of(options) != TS_RESYNC_COPY) {
        return "`copy` is used only by TS_RESYNC_COPY, or with keep_previous in place of a replay";
    }
    if (resync_of(options) != options->resync && (options->init || options->destroy) && !options->copy) {
        return "keep_previous copies the front in place of a replay, so a value with `init` or `destroy` needs `copy`";
    }
    if (options->resync == TS_RESYNC_COPY && options->destroy && !options->copy) {
        return "a value with `destroy` needs `copy`, since a copy of its bytes would be destroyed twice";
    }
    if (options->hash == TS_UNHASHED) {
        return "TS_UNHASHED belongs in `digest_hash`";
    }
    if (options->resync == TS_RESYNC_OVERWRITE && options->hash) {
        return "TS_RESYNC_OVERWRITE leaves the replicas different, so `hash` has nothing to check";
    }
    return NULL;
}

static ts_status add_replica(ts_versioned *self, size_t size, const void *initial)
{
    const ts_versioned_options *options = &self->options;
    void *value = tsi_allocate(size, options->alignment > TSI_CACHE_LINE ? options->alignment : TSI_CACHE_LINE);
    if (!value) {
        return TSI_ERROR(TS_NO_MEMORY, "no memory for a replica of %s", tsi_journal_label(&self->journal).text);
    }
    value = initial ? memcpy(value, initial, size) : memset(value, 0, size);
    const ts_status status = options->init ? options->init(value, options->user) : TS_OK;
    if (status != TS_OK) {
        tsi_free(NULL, value);
        return TSI_ERROR(status, "%s: init failed with %s", tsi_journal_label(&self->journal).text,
                         ts_status_name(status));
    }
    const ts_guarded_options as_object = {.name = self->journal.name,
                                          .rank = options->rank,
                                          .destroy = options->destroy,
                                          .hash = options->digest_hash ? options->digest_hash : options->hash,
                                          .hash_user = options->user};
    ts_guarded *object = ts_guarded_adopt_at(self->journal.site, value, size, &as_object);
    if (!object) {
        if (options->destroy) {
            options->destroy(value);
        }
        tsi_free(NULL, value);
        return TSI_ERROR(TS_NO_MEMORY, "no memory for %s", tsi_journal_label(&self->journal).text);
    }
    tsi_guarded_make_swappable(object);
    self->objects[self->object_count++] = object;
    return TS_OK;
}

/* Nothing can swap any more. */
static void free_versioned(ts_versioned *self)
{
    for (size_t i = 0; i < self->object_count; i++) {
        void *value = self->objects[i]->value;
        self->objects[i]->write_mode = TS_MODE_WRITE; /* Only an ordinary object may be destroyed. */
        ts_guarded_destroy(self->objects[i]);
        tsi_free(NULL, value);
    }
    tsi_journal_free(&self->journal);
}

ts_versioned *ts_versioned_create_at(ts_site site, size_t size, const ts_versioned_options *options)
{
    static const ts_versioned_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_versioned_create", site)) {
        return TSI_NO_HANDLE(TSI_VERSIONED_TAG);
    }
    options = options ? options : &defaults;
    const char *complaint = complaint_about(size, options);
    if (complaint) {
        tsi_error_record(TS_INVALID, "%s: %s", tsi_label_of("Versioned", options->name, site).text, complaint);
        return TSI_NO_HANDLE(TSI_VERSIONED_TAG);
    }
    ts_versioned *self =
        (ts_versioned *)tsi_journal_create(sizeof *self, "Versioned", options->name, site, options->max_bytes);
    if (!self) {
        return TSI_NO_HANDLE(TSI_VERSIONED_TAG);
    }
    TSI_HOOK(tsi_tag_set(self, TSI_VERSIONED_TAG, &self->journal.site, self->journal.name));
    TSI_HOOK(self->journal.batches.kind = TSI_PUBLISHES);
    self->options = *options;
    self->options.resync = resync_of(options);
    self->doubts_bytes = self->options.resync != options->resync && !options->copy;
    self->info.time_ns = self->info.previous_time_ns = ts_now();
    while (self->object_count < (options->keep_previous ? TSI_REPLICAS : TSI_PREVIOUS)) {
        if (add_replica(self, size, options->initial) != TS_OK) {
            free_versioned(self);
            return TSI_NO_HANDLE(TSI_VERSIONED_TAG);
        }
    }
    return self;
}

void tsi_versioned_check_not_held(const ts_versioned *versioned, const char *call, ts_site site)
{
    const tsi_body *caller = tsi_body_current(tsi_thread_self());
    for (size_t i = 0; i < versioned->object_count; i++) {
        if (tsi_standing_of(caller, versioned->objects[i], TS_MODE_READ) != TSI_NOT_HELD) {
            tsi_fatal("%s would wait for ever: %s is held by the caller, %s\n  fix: %s",
                      tsi_label_of(call, NULL, site).text, tsi_journal_label(&versioned->journal).text,
                      tsi_body_label(caller).text,
                      i == TSI_HIDDEN ? "only stage from a command, and make this call afterwards"
                                      : "make this call after the read has ended; a reader may publish asynchronously");
        }
    }
}

/* Whether, at one moment, nobody else holds or awaits any of the objects. */
static bool is_deserted(const ts_versioned *self)
{
    ts_use uses[TSI_REPLICAS];
    for (size_t i = 0; i < self->object_count; i++) {
        uses[i] = TS_WRITE(self->objects[i]);
    }
    tsi_link links[TSI_REPLICAS];
    tsi_turn turn;
    tsi_turn_init(&turn, uses, self->object_count, links);
    if (!tsi_turn_try(&turn)) {
        return false;
    }
    bool deserted = true;
    for (size_t i = 0; i < self->object_count; i++) {
        deserted &= tsi_pipe_is_deserted(self->objects[i]) && !tsi_has_accesses_between_runs(self->objects[i]);
    }
    tsi_turn_release(&turn);
    return deserted;
}

/* Readers and commands may stage, publish and queue more readers. It waits for one object at a time,
 * since a turn on them all could stand in the way of the swap that it waits for. */
static void outlast_holders(ts_versioned *self, const char *call)
{
    tsi_body *caller = tsi_body_current(tsi_thread_self());
    tsi_body_may_wait(caller, call, NULL);
    for (size_t next = 0; !is_deserted(self); next = next + 1 < self->object_count ? next + 1 : 0) {
        tsi_outlast_accesses_between_runs(self->objects[next], call);
        tsi_link link;
        tsi_turn turn;
        tsi_turn_init(&turn, &TS_WRITE(self->objects[next]), 1, &link);
        if (!tsi_turn_try(&turn)) {
            tsi_turn_wait(&turn, 0, caller, NULL, call, NULL);
        }
        tsi_turn_release(&turn);
    }
}

void ts_versioned_give_up_(ts_versioned *versioned) { versioned->journal.is_given_up = true; }

void ts_versioned_destroy(ts_versioned *versioned)
{
    static const char call[] = "ts_versioned_destroy";
    TSI_HOOK(tsi_tag_check(versioned, TSI_VERSIONED_TAG, call, NULL));
    if (versioned) {
        tsi_versioned_check_not_held(versioned, call, NULL);
        outlast_holders(versioned, call);
        tsi_journal_drain(&versioned->journal, call);
        free_versioned(versioned);
    }
}

ts_guarded *ts_versioned_front(const ts_versioned *versioned)
{
    return tsi_versioned_exists(versioned, "ts_versioned_front", NULL) ? versioned->objects[TSI_FRONT]
                                                                       : TSI_NO_HANDLE(TSI_OBJECT_TAG);
}

ts_guarded *ts_versioned_previous(const ts_versioned *versioned)
{
    if (!tsi_versioned_exists(versioned, "ts_versioned_previous", NULL)) {
        return TSI_NO_HANDLE(TSI_OBJECT_TAG);
    }
    if (!versioned->options.keep_previous) {
        tsi_error_record(TS_INVALID, "ts_versioned_previous: %s was created without keep_previous",
                         tsi_journal_label(&versioned->journal).text);
        return TSI_NO_HANDLE(TSI_OBJECT_TAG);
    }
    return versioned->objects[TSI_PREVIOUS];
}

typedef struct inquiry {
    const ts_versioned *about;
    ts_front_info *answer;
} inquiry;

static void read_info(void *const objects[], void *arg)
{
    (void)objects;
    const inquiry *question = arg;
    *question->answer = question->about->info;
}

ts_status ts_versioned_info_at(ts_site site, ts_versioned *versioned, ts_front_info *info)
{
    if (!tsi_versioned_exists(versioned, "ts_versioned_info", site)) {
        return ts_error_status();
    }
    if (!info) {
        return TSI_ERROR(TS_INVALID, "%s: info is NULL", tsi_label_of("ts_versioned_info", NULL, site).text);
    }
    return ts_access_at(site, &TS_READ(versioned->objects[TSI_FRONT]), 1, read_info, &(inquiry){versioned, info}, NULL);
}

ts_recorder *ts_versioned_create_recorder_at(ts_site site, ts_versioned *versioned, const ts_recorder_options *options)
{
    if (!tsi_versioned_exists(versioned, "ts_versioned_create_recorder", site)) {
        return TSI_NO_HANDLE(TSI_RECORDER_TAG);
    }
    return tsi_recorder_create(&versioned->journal, options, site);
}
