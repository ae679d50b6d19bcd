/* A Deferred is a journal whose consumer is whoever holds the target's write grant. */
#include "base/options.h"
#include "journal/journal.h"
#include "task/task.h"

#include <ts/cxx/bridge.h>
#include <ts/deferred.h>

struct ts_deferred {
    tsi_journal journal;
    ts_guarded *target;
    bool in_batch; /* under the target's write grant */
};

static const ts_commit_options commit_defaults;

ts_deferred *ts_deferred_create_at(ts_site site, ts_guarded *target, const ts_deferred_options *options)
{
    static const ts_deferred_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_deferred_create", site)) {
        return TSI_NO_HANDLE(TSI_DEFERRED_TAG);
    }
    options = options ? options : &defaults;
    TSI_HOOK(tsi_tag_check(target, TSI_OBJECT_TAG, "ts_deferred_create", site));
    if (!target) {
        tsi_error_of_null(TSI_OBJECT_TAG, "ts_deferred_create");
        return TSI_NO_HANDLE(TSI_DEFERRED_TAG);
    }
    if (target->write_mode != TS_MODE_WRITE) {
        tsi_error_record(TS_INVALID, "%s: %s belongs to a Versioned, which has recorders of its own",
                         tsi_label_of("Deferred", options->name, site).text, tsi_object_label(target).text);
        return TSI_NO_HANDLE(TSI_DEFERRED_TAG);
    }
    const char *name = options->name ? options->name : target->name;
    ts_deferred *self = (ts_deferred *)tsi_journal_create(sizeof *self, "Deferred", name, site, options->max_bytes);
    if (self) {
        self->target = target;
        self->journal.marker->implied = TS_WRITE(target);
        TSI_HOOK(tsi_tag_set(self, TSI_DEFERRED_TAG, &self->journal.site, self->journal.name));
    }
    return self ? self : TSI_NO_HANDLE(TSI_DEFERRED_TAG);
}

void ts_deferred_give_up_(ts_deferred *deferred) { deferred->journal.is_given_up = true; }

void ts_deferred_destroy(ts_deferred *deferred)
{
    TSI_HOOK(tsi_tag_check(deferred, TSI_DEFERRED_TAG, "ts_deferred_destroy", NULL));
    if (!deferred) {
        return;
    }
    const tsi_body *caller = tsi_body_current(tsi_thread_self());
    if (tsi_journal_has_users(&deferred->journal) &&
        tsi_standing_of(caller, deferred->target, TS_MODE_READ) != TSI_NOT_HELD) {
        tsi_fatal("ts_deferred_destroy: %s has an unfinished commit, and its target is held by the caller, %s\n"
                  "  fix: destroy it after the body or guard has ended",
                  tsi_journal_label(&deferred->journal).text, tsi_body_label(caller).text);
    }
    tsi_journal_drain(&deferred->journal, "ts_deferred_destroy");
    tsi_journal_free(&deferred->journal);
}

ts_recorder *ts_deferred_create_recorder_at(ts_site site, ts_deferred *deferred, const ts_recorder_options *options)
{
    TSI_HOOK(tsi_tag_check(deferred, TSI_DEFERRED_TAG, "ts_deferred_create_recorder", site));
    if (!deferred) {
        tsi_error_of_null(TSI_DEFERRED_TAG, "ts_deferred_create_recorder");
        return TSI_NO_HANDLE(TSI_RECORDER_TAG);
    }
    return tsi_recorder_create(&deferred->journal, options, site);
}

ts_use ts_deferred_use(ts_deferred *deferred)
{
    TSI_HOOK(tsi_tag_check(deferred, TSI_DEFERRED_TAG, "TS_COMMITS", NULL));
    if (!deferred) {
        return (ts_use){NULL, TSI_MODE_JOURNAL};
    }
    TSI_HOOK(tsi_tag_check(deferred->target, TSI_OBJECT_TAG, "TS_COMMITS", NULL));
    return tsi_journal_use(&deferred->journal);
}

/* ---- Committing ---- */

/* Returns the refusal that it takes, if there is one. */
static tsi_failure *consume(ts_deferred *self, bool applies)
{
    if (self->in_batch) {
        tsi_fatal("a command of %s commits or discards it, in the middle of a batch\n"
                  "  fix: only stage from a command, and commit again afterwards",
                  tsi_journal_label(&self->journal).text);
    }
    self->in_batch = true;
    TSI_HOOK(tsi_on_consuming(&self->journal.batches));
    tsi_failure *refusal = tsi_failure_take(&self->journal.refusal);
    if (tsi_batch_cut(&self->journal) && applies) {
        tsi_batch_apply(&self->journal, self->target->value);
    }
    tsi_batch_retire(&self->journal);
    self->in_batch = false;
    return refusal;
}

/* A commit or discard that runs on its caller. A refusal is a result of the call, and does not fail the caller's body.
 */
typedef struct consumption {
    ts_deferred *deferred;
    bool applies;
    tsi_failure *refusal;
} consumption;

static void consume_for_caller(void *const objects[], void *arg)
{
    (void)objects;
    consumption *work = arg;
    work->refusal = consume(work->deferred, work->applies);
}

static void commit_as_task(void *const objects[], void *arg)
{
    (void)objects;
    tsi_refusal_fail_body(consume(arg, true));
}

static ts_status write_target(const char *call, ts_site site, consumption *work, ts_token *token)
{
    ts_deferred *self = work->deferred;
    TSI_HOOK(tsi_tag_check(self, TSI_DEFERRED_TAG, call, site));
    if (!self) {
        return tsi_error_of_null(TSI_DEFERRED_TAG, call);
    }
    TSI_HOOK(tsi_tag_check(self->target, TSI_OBJECT_TAG, call, site));
    /* The access would refuse the same, but not by the name of the user's call. */
    tsi_can_lend(tsi_body_current(tsi_thread_self()), self->target, TS_MODE_WRITE, call, site);
    tsi_journal_add_user(&self->journal);
    const ts_status status = ts_access_at(site, &TS_WRITE(self->target), 1, consume_for_caller, work,
                                          &(ts_access_options){.name = self->journal.name, .token = token});
    tsi_journal_drop_user(self);
    return status;
}

ts_status ts_deferred_commit_at(ts_site site, ts_deferred *deferred, const ts_commit_options *options)
{
    static const char call[] = "ts_deferred_commit";
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TS_INVALID;
    }
    consumption work = {.deferred = deferred, .applies = true};
    const ts_status status = write_target(call, site, &work, options ? options->token : NULL);
    return tsi_refusal_return(work.refusal, status, call, site);
}

ts_status ts_deferred_discard_at(ts_site site, ts_deferred *deferred)
{
    consumption work = {.deferred = deferred};
    const ts_status status = write_target("ts_deferred_discard", site, &work, NULL);
    tsi_failure_release(work.refusal);
    return status;
}

static ts_task *commit_here(const char *call, ts_site site, ts_deferred *self, const ts_task_options *options)
{
    static const tsi_task_type type = {.kind = "commit", .size = sizeof(ts_task)};
    tsi_task_request request = {.type = &type, .call = call, .site = site, .options = options};
    ts_task *task = tsi_task_create(tsi_thread_self(), &request);
    if (task) {
        consumption work = {.deferred = self, .applies = true};
        const ts_status status = write_target(call, site, &work, options->token);
        tsi_failure *thrown = status != TS_OK ? tsi_failure_collect() : NULL;
        if (thrown) {
            tsi_failure_release(work.refusal);
            work.refusal = thrown;
        } else if (!work.refusal && status != TS_OK) {
            work.refusal = tsi_failure_create(status, "%s", ts_error_message());
        }
        tsi_task_settle(task, tsi_thread_self(), work.refusal);
    }
    return task ? task : TSI_NO_HANDLE(TSI_TASK_TAG);
}

ts_task *ts_deferred_commit_async_at(ts_site site, ts_deferred *deferred, const ts_commit_options *options)
{
    static const char call[] = "ts_deferred_commit_async";
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    options = options ? options : &commit_defaults;
    tsi_scheduler_require(call, site);
    TSI_HOOK(tsi_tag_check(deferred, TSI_DEFERRED_TAG, call, site));
    if (!deferred) {
        tsi_error_of_null(TSI_DEFERRED_TAG, call);
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    ts_task_options as_task = {.name = deferred->journal.name, .priority = options->priority, .token = options->token};
    const tsi_standing standing = tsi_standing_of(tsi_body_current(tsi_thread_self()), deferred->target, TS_MODE_WRITE);
    if (standing == TSI_HELD || standing == TSI_HELD_SHARED) {
        return commit_here(call, site, deferred, &as_task);
    }
    as_task.arg_destroy = tsi_journal_drop_user;
    tsi_journal_add_user(&deferred->journal);
    ts_task *task = ts_access_async_at(site, &TS_WRITE(deferred->target), 1, commit_as_task, deferred, &as_task);
    if (!task) {
        tsi_journal_drop_user(deferred);
    }
    return task;
}
