/* Creating and destroying guarded objects. The object, its value and its name are one allocation. */
#include "base/options.h"
#include "base/site.h"
#include "pipe/grants.h"
#include "pipe/marker.h"

#include <string.h>

static const ts_guarded_options defaults;

tsi_label tsi_object_label(const ts_guarded *object) { return tsi_label_of("object", object->name, object->site); }

static TSI_COLD ts_guarded *refuse(ts_status status, const char *cause, const ts_guarded_options *options, ts_site site)
{
    tsi_error_record(status, "%s: %s", tsi_label_of("object", options->name, site).text, cause);
    return TSI_NO_HANDLE(TSI_OBJECT_TAG);
}

static ts_status make_value(void *value, size_t size, const ts_guarded_options *options)
{
    if (options->construct || options->initial) {
        return tsi_construct(options->construct, value, options->initial, size);
    }
    memset(value, 0, size);
    return TS_OK;
}

/* With `adopted` NULL, the value is the object's own. */
static ts_guarded *create(ts_site site, void *adopted, size_t size, const ts_guarded_options *options)
{
    const size_t alignment = options->alignment > TSI_CACHE_LINE ? options->alignment : TSI_CACHE_LINE;
    if (size > PTRDIFF_MAX / 4 || alignment > PTRDIFF_MAX / 4) {
        return refuse(TS_NO_MEMORY, "its size or alignment is more than any machine has", options, site);
    }
    const size_t value_at = tsi_align_up(sizeof(ts_guarded) + tsi_name_size(options->name), alignment);
    ts_guarded *object = tsi_allocate(value_at + (adopted ? 0 : size), alignment);
    if (!object) {
        return refuse(TS_NO_MEMORY, "no memory for it", options, site);
    }
    *object = (ts_guarded){
        .value = adopted,
        .size = size,
        .rank = options->rank,
        .write_mode = TS_MODE_WRITE,
        .destroy = options->destroy,
        .hash = options->hash,
        .hash_user = options->hash_user,
        .name = tsi_name_store(object + 1, options->name),
        .site = tsi_site_keep(site),
    };
    if (!adopted && size > 0) {
        object->value = (char *)object + value_at;
        const ts_status status = make_value(object->value, size, options);
        if (status != TS_OK) {
            tsi_free(NULL, object);
            return refuse(status, "its `construct` has failed", options, site);
        }
    }
    TSI_HOOK(tsi_tag_set(object, TSI_OBJECT_TAG, &object->site, object->name));
    TSI_HOOK(object->record.owns_value = !adopted);
    TSI_HOOK(tsi_on_object_created(object));
    TSI_WATCH_HOOK(tsi_census_add(object));
    return object;
}

ts_guarded *ts_guarded_create_at(ts_site site, size_t size, const ts_guarded_options *options)
{
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_guarded_create", site)) {
        return TSI_NO_HANDLE(TSI_OBJECT_TAG);
    }
    options = options ? options : &defaults;
    if (options->alignment & (options->alignment - 1)) {
        return refuse(TS_INVALID, "the alignment is not a power of two", options, site);
    }
    return create(site, NULL, size, options);
}

ts_guarded *ts_guarded_adopt_at(ts_site site, void *value, size_t size, const ts_guarded_options *options)
{
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_guarded_adopt", site)) {
        return TSI_NO_HANDLE(TSI_OBJECT_TAG);
    }
    options = options ? options : &defaults;
    if (!value) {
        return refuse(TS_INVALID, "the memory to adopt is NULL", options, site);
    }
    if (options->initial || options->construct || options->alignment) {
        return refuse(TS_INVALID, "adopted memory takes neither `initial`, `construct` nor `alignment`", options, site);
    }
    return create(site, value, size, options);
}

void tsi_guarded_swap(ts_guarded *first, ts_guarded *second)
{
    void *value = first->value;
    first->value = second->value;
    second->value = value;
    TSI_HOOK(tsi_on_values_swapped(first, second));
}

static void take(tsi_turn *turn, const char *call)
{
    if (!tsi_turn_try(turn)) {
        tsi_body *caller = tsi_body_current(tsi_thread_self());
        tsi_body_may_wait(caller, call, NULL);
        tsi_turn_wait(turn, 0, caller, NULL, call, NULL);
    }
}

void tsi_outlast_accesses_between_runs(const ts_guarded *object, const char *call)
{
    if (tsi_has_accesses_between_runs(object)) {
        tsi_link link;
        tsi_turn turn;
        tsi_turn_init(&turn, &TS_WRITE(&tsi_marker_in(&object->between_runs)->object), 1, &link);
        take(&turn, call);
        tsi_turn_release(&turn);
    }
}

/* An access ahead in the queue may queue another, so one turn is not always the last. One between runs waits on the
 * object's marker before it queues. */
static void take_last_turn(tsi_turn *turn)
{
    static const char call[] = "ts_guarded_destroy";
    ts_guarded *object = turn->links[0].object;
    for (;;) {
        tsi_outlast_accesses_between_runs(object, call);
        take(turn, call);
        if (tsi_pipe_is_deserted(object) && !tsi_has_accesses_between_runs(object)) {
            return;
        }
        tsi_turn_release(turn);
    }
}

static void call_destroy(const tsi_turn *turn, tsi_locals *locals, tsi_body *caller)
{
    ts_guarded *object = turn->links[0].object;
    tsi_grants grants = tsi_grants_of(turn, caller->grants);
    tsi_body body;
    tsi_body_init_access(&body, caller, &grants, object->name, object->site);
    tsi_body_push(locals, &body);
    TSI_HOOK(body.audit.calls = TSI_CALLS_DESTRUCTOR);
    object->destroy(object->value);
    tsi_body_finish(&body);
    tsi_body_leave(locals, &body);
    tsi_failure_release(body.failure);
    if (!tsi_pipe_is_deserted(object) || tsi_has_accesses_between_runs(object)) {
        tsi_fatal("ts_guarded_destroy: an access to %s was queued while its `destroy` ran, so it would find no object\n"
                  "  fix: make the last access before ts_guarded_destroy; in `destroy`, use the value that it is given",
                  tsi_object_label(object).text);
    }
}

void ts_guarded_destroy(ts_guarded *object)
{
    TSI_HOOK(tsi_tag_check(object, TSI_OBJECT_TAG, "ts_guarded_destroy", NULL));
    if (!object) {
        return;
    }
    tsi_thread *thread = tsi_thread_self();
    tsi_locals *locals = tsi_locals_of(thread);
    tsi_body *caller = tsi_body_current(thread);
    if (tsi_standing_of(caller, object, TS_MODE_READ) != TSI_NOT_HELD) {
        tsi_fatal(
            "ts_guarded_destroy: %s is held by the caller, %s\n  fix: destroy it after the body or guard has ended",
            tsi_object_label(object).text, tsi_body_label(caller).text);
    }
    if (object->producer) {
        tsi_fatal("ts_guarded_destroy: %s is a node's result\n  fix: leave it to the graph, which owns it",
                  tsi_object_label(object).text);
    }
    if (object->write_mode == TSI_MODE_SWAP) {
        tsi_fatal("ts_guarded_destroy: %s is the front or the previous version of a Versioned\n"
                  "  fix: leave it to ts_versioned_destroy, since the Versioned owns it",
                  tsi_object_label(object).text);
    }
    if (!tsi_cas32(&object->is_dying, false, true)) {
        tsi_fatal(
            "ts_guarded_destroy: %s is being destroyed already\n  fix: give the object one owner, which destroys it",
            tsi_object_label(object).text);
    }
    TSI_HOOK(tsi_on_object_destroying(object));

    tsi_link link;
    tsi_turn turn;
    tsi_turn_init(&turn, &TS_WRITE(object), 1, &link);
    take_last_turn(&turn);
    TSI_AUDIT(turn_begins(&turn));
    if (object->destroy) {
        call_destroy(&turn, locals, caller);
    }
    tsi_marker_release(tsi_marker_in(&object->between_runs));
    TSI_HOOK(tsi_on_object_destroyed(object));
    TSI_WATCH_HOOK(tsi_census_remove(object));
    TSI_HOOK(object = tsi_on_object_freeing(object) ? object : NULL);
    tsi_free(NULL, object);
}
