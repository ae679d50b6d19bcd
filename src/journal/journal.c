/* The lives of a journal and its recorders. A recorder is freed by whoever finds it released, in no
 * batch and with nothing staged; each looks under the lock, so exactly one does. It keeps the journal's
 * memory, and so that lock, until then. So the two may be destroyed in any order, or at once. */
#include "journal/journal.h"

#include "base/options.h"
#include "base/site.h"

#include <string.h>

tsi_label tsi_journal_label(const tsi_journal *journal)
{
    return tsi_label_of(journal->kind, journal->name, journal->site);
}

tsi_label tsi_recorder_label(const ts_recorder *recorder)
{
    return tsi_label_of("recorder", recorder->name, recorder->site);
}

/* ---- Refusals ---- */

void tsi_journal_keep_refusal(tsi_journal *journal)
{
    if (!tsi_has_failed(&journal->refusal)) {
        tsi_failure_offer(
            &journal->refusal,
            tsi_failure_create(ts_error_status(), "its batch lacks what was refused: %s", ts_error_message()));
    }
}

ts_status tsi_refusal_return(tsi_failure *refusal, ts_status status, const char *call, ts_site site)
{
    if (refusal) {
        status = tsi_failure_explain(refusal, tsi_label_of(call, NULL, site).text, site);
        tsi_failure_release(refusal);
    }
    return status;
}

void tsi_refusal_fail_body(tsi_failure *refusal)
{
    if (refusal) {
        tsi_body *body = tsi_body_current(tsi_thread_self());
        const bool has_thrown = tsi_failure_has_cause(body->failure);
        tsi_failure_release(has_thrown ? refusal : body->failure);
        body->failure = has_thrown ? body->failure : refusal;
    }
}

/* ---- Recorders ---- */

static void push_lane(tsi_atomic *stack, tsi_lane *lane, tsi_lane **link)
{
    do {
        *link = (tsi_lane *)tsi_load_acquire(stack);
    } while (!tsi_cas(stack, (size_t)*link, (size_t)lane));
}

tsi_lane *tsi_recorder_add_lane(ts_recorder *recorder, tsi_lane_kind kind)
{
    tsi_lane *lane = tsi_block_allocate(tsi_thread_self()->cache, sizeof *lane);
    if (!lane) {
        return NULL;
    }
    *lane = (tsi_lane){.busy = {true}, .recorder = recorder, .kind = kind};
    push_lane(&recorder->lanes, lane, &lane->next);
    if (kind == TSI_COMMON_LANE) {
        push_lane(&recorder->common_lanes, lane, &lane->next_of_kind);
    }
    return lane;
}

ts_recorder *tsi_recorder_create(tsi_journal *journal, const ts_recorder_options *options, ts_site site)
{
    static const ts_recorder_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, "recorder", site)) {
        tsi_journal_keep_refusal(journal);
        return TSI_NO_HANDLE(TSI_RECORDER_TAG);
    }
    options = options ? options : &defaults;
    const size_t seats = tsi_scheduler_is_running() ? ts_worker_count() : TS_MAX_WORKERS;
    const size_t seat_count = options->parallel ? seats : 0;
    const size_t name_at = sizeof(ts_recorder) + seat_count * sizeof(tsi_lane *);
    ts_recorder *recorder = tsi_block_allocate(tsi_thread_self()->cache, name_at + tsi_name_size(options->name));
    if (recorder) {
        memset(recorder, 0, name_at);
    }
    if (!recorder || !tsi_recorder_add_lane(recorder, TSI_PLAIN_LANE)) {
        tsi_free(tsi_thread_self()->cache, recorder);
        tsi_error_record(TS_NO_MEMORY, "no memory for %s", tsi_label_of("recorder", options->name, site).text);
        tsi_journal_keep_refusal(journal);
        return TSI_NO_HANDLE(TSI_RECORDER_TAG);
    }
    recorder->first_lane = tsi_newest_lane(recorder);
    tsi_store(&recorder->first_lane->busy, false);
    recorder->journal = journal;
    recorder->parallel = options->parallel;
    recorder->sorted = options->sorted;
    recorder->unordered = options->unordered;
    recorder->name = tsi_name_store((char *)recorder + name_at, options->name);
    recorder->site = tsi_site_keep(site);
    recorder->seat_count = seat_count;
    TSI_HOOK(tsi_tag_set(recorder, TSI_RECORDER_TAG, &recorder->site, recorder->name));

    tsi_add(&journal->references, 1);
    tsi_lock_acquire(&journal->lock);
    tsi_list_append(&journal->recorders, &recorder->in_journal);
    tsi_lock_release(&journal->lock);
    return recorder;
}

static tsi_marker *create_marker(ts_recorder *recorder)
{
    tsi_marker *marker = tsi_marker_create("recorder", recorder->name, recorder->site);
    if (marker) {
        marker->object.value = recorder;
        marker->mode = recorder->parallel ? TS_MODE_READ : TS_MODE_WRITE;
        marker->implied = TS_READ(&recorder->journal->marker->object);
        tsi_marker_retain(recorder->journal->marker);
    }
    return marker;
}

ts_use ts_recorder_use(ts_recorder *recorder)
{
    TSI_HOOK(tsi_tag_check(recorder, TSI_RECORDER_TAG, "TS_STAGES", NULL));
    tsi_marker *marker = recorder ? tsi_marker_in(&recorder->marker) : NULL;
    if (recorder && !marker) {
        marker = tsi_marker_install(&recorder->marker, create_marker(recorder));
    }
    return (ts_use){marker ? &marker->object : NULL, TSI_MODE_JOURNAL};
}

static bool has_staged(const ts_recorder *recorder)
{
    for (const tsi_lane *lane = tsi_newest_lane(recorder); lane; lane = lane->next) {
        if (tsi_load(&lane->published) != (size_t)lane->cut.at) {
            return true;
        }
    }
    return false;
}

static void check_unused(const ts_recorder *recorder, const char *call)
{
    for (const tsi_lane *lane = tsi_newest_lane(recorder); lane; lane = lane->next) {
        if (tsi_load(&lane->busy)) {
            tsi_fatal("%s: a command is being staged on %s\n"
                      "  fix: wait for its producers first, and end every ts_stage_begin",
                      call, tsi_recorder_label(recorder).text);
        }
    }
}

/* For a recorder that has left the journal's list. */
static void close_recorder(ts_recorder *recorder)
{
    tsi_block_store *blocks = &recorder->journal->blocks;
    for (tsi_lane *next = tsi_newest_lane(recorder); next;) {
        tsi_lane *lane = next;
        next = lane->next;
        while (lane->oldest) {
            tsi_journal_block *block = lane->oldest;
            lane->oldest = block->next;
            tsi_blocks_put(blocks, block);
        }
        tsi_blocks_refund(blocks, tsi_load(&lane->charged) - tsi_load(&lane->refunded));
        tsi_free(tsi_thread_self()->cache, lane);
    }
    recorder->closed = true;
}

static void drop_reference(tsi_journal *journal)
{
    if (tsi_subtract(&journal->references, 1) == 1) {
        tsi_blocks_free_spares(&journal->blocks);
        tsi_marker_release(journal->marker);
        tsi_free(NULL, journal);
    }
}

static void free_recorder(ts_recorder *recorder)
{
    tsi_journal *journal = recorder->journal;
    tsi_marker_release(tsi_marker_in(&recorder->marker));
    tsi_free(tsi_thread_self()->cache, recorder);
    drop_reference(journal);
}

/* The caller has the journal's lock, which this releases. */
static void free_if_spent(ts_recorder *recorder)
{
    tsi_journal *journal = recorder->journal;
    const bool spent = recorder->released && !recorder->in_batch && !has_staged(recorder);
    if (spent) {
        tsi_list_remove(&journal->recorders, &recorder->in_journal);
    }
    tsi_lock_release(&journal->lock);
    if (spent) {
        close_recorder(recorder);
        free_recorder(recorder);
    }
}

void tsi_recorder_leave_batch(ts_recorder *recorder)
{
    tsi_lock_acquire(&recorder->journal->lock);
    recorder->in_batch = false;
    free_if_spent(recorder);
}

void ts_recorder_destroy(ts_recorder *recorder)
{
    TSI_HOOK(tsi_tag_check(recorder, TSI_RECORDER_TAG, "ts_recorder_destroy", NULL));
    if (!recorder) {
        return;
    }
    tsi_lock_acquire(&recorder->journal->lock);
    if (recorder->closed) {
        tsi_lock_release(&recorder->journal->lock);
        free_recorder(recorder);
        return;
    }
    check_unused(recorder, "ts_recorder_destroy");
    TSI_HOOK(tsi_tag_of(recorder)->kind |= TSI_TAG_FREED); /* its commands may keep it alive */
    recorder->released = true;
    free_if_spent(recorder);
}

/* ---- The journal ---- */

tsi_journal *tsi_journal_create(size_t size, const char *kind, const char *name, ts_site site, size_t max_bytes)
{
    const size_t limit = max_bytes ? max_bytes : TS_JOURNAL_DEFAULT_MAX_BYTES;
    if (limit < TS_JOURNAL_BLOCK_SIZE) {
        tsi_error_record(TS_INVALID, "%s: a max_bytes of %zu is less than one block, %zu",
                         tsi_label_of(kind, name, site).text, limit, TS_JOURNAL_BLOCK_SIZE);
        return NULL;
    }
    tsi_journal *journal = tsi_allocate(size + tsi_name_size(name), TSI_CACHE_LINE);
    tsi_marker *marker = journal ? tsi_marker_create("commands for", name, site) : NULL;
    if (!marker) {
        tsi_free(NULL, journal);
        tsi_error_record(TS_NO_MEMORY, "no memory for %s", tsi_label_of(kind, name, site).text);
        return NULL;
    }
    memset(journal, 0, size);
    journal->blocks.limit = limit < TSI_MAX_JOURNAL_LIMIT ? limit : TSI_MAX_JOURNAL_LIMIT;
    marker->object.value = journal;
    marker->mode = TS_MODE_WRITE;
    journal->marker = marker;
    journal->kind = kind;
    journal->name = tsi_name_store((char *)journal + size, name);
    journal->site = tsi_site_keep(site);
    TSI_HOOK(journal->batches =
                 ((tsi_batches){.name = journal->name, .site = journal->site, .marker = &marker->object}));
    tsi_store(&journal->references, 1);
    tsi_store(&journal->users, 1);
    return journal;
}

void tsi_journal_drop_user(void *journal)
{
    tsi_journal *self = journal;
    TSI_AUDIT(release(&self->users));
    if (tsi_subtract(&self->users, 1) == 1) {
        tsi_waiter_wake(self->drainer, TS_PRIORITY_DEFAULT);
    }
}

static void wait_for_users(tsi_journal *journal, const char *call)
{
    tsi_thread *thread = tsi_thread_self();
    tsi_body *body = tsi_body_current(thread);
    tsi_waiter waiter;
    tsi_waiter_init(&waiter, thread);
    journal->drainer = &waiter;
    if (tsi_subtract(&journal->users, 1) > 1) {
        tsi_body_may_wait(body, call, NULL);
        tsi_body_wait(body, &waiter, &(tsi_wait){.call = call});
    }
    TSI_AUDIT(acquire(&journal->users));
    journal->drainer = NULL;
}

void tsi_journal_drain(tsi_journal *journal, const char *call)
{
    wait_for_users(journal, call);
    tsi_lock_acquire(&journal->lock);
    TSI_LIST_EACH(node, &journal->recorders) {
        const ts_recorder *recorder = TSI_CONTAINER(node, ts_recorder, in_journal);
        check_unused(recorder, call);
        if (TS_SAFETY_CHECKS && !journal->is_given_up && has_staged(recorder)) {
            tsi_fatal("%s: %s still has commands staged on %s, which would be lost\n"
                      "  fix: apply them first, or discard them on purpose",
                      call, tsi_journal_label(journal).text, tsi_recorder_label(recorder).text);
        }
    }
    tsi_lock_release(&journal->lock);
    while (tsi_batch_cut(journal)) {
        tsi_batch_retire(journal);
    }
}

void tsi_journal_free(tsi_journal *journal)
{
    TSI_HOOK(tsi_tag_of(journal)->kind |= TSI_TAG_FREED); /* its recorders may keep it alive */
    TSI_HOOK(tsi_on_batches_destroyed(&journal->batches));
    tsi_lock_acquire(&journal->lock);
    for (tsi_node *node; (node = tsi_list_pop(&journal->recorders)) != NULL;) {
        close_recorder(TSI_CONTAINER(node, ts_recorder, in_journal));
    }
    tsi_lock_release(&journal->lock);
    tsi_failure_release(tsi_failure_take(&journal->refusal));
    tsi_blocks_free_spares(&journal->blocks);
    drop_reference(journal);
}
