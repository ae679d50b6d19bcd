/* Publishing.
 *
 * The hidden object's write grant makes its holder the journal's consumer, and its queue orders the
 * publishes. A publish holds it while it applies the batch, takes the visible objects, and swaps. Only a
 * swap changes what is visible, so the holder may also read the front without a turn.
 *
 * A replay follows the swap under the same grant, and the batch is then retired. So when a publish ends, no command
 * or destructor is left to run, of its own batch or of an earlier one. The swap has outlasted the readers of the old
 * front, so a replay waits for nobody.
 *
 * A copy needs no commands, and so comes later. The swap leaves the hidden replica `stale`, and whoever holds it next
 * resyncs it before anything else. Usually that holder is a task queued for the purpose, but nothing depends on it.
 *
 * All the objects have the front's rank, so a user's wait for a publish is judged as one for the front.
 * Within that rank the hidden object comes first: nobody waits for it while holding a visible one. A
 * publish's own waits have the rank as their level, which no user who may wait for it exceeds, so they
 * pass whatever that user's would.
 *
 * The node declares a swap of the visible objects, which gives it the edges of a write but no turn. So outside readers
 * carry on, and the order above holds. */
#include "base/options.h"
#include "base/site.h"
#include "journal/replay.h"
#include "journal/versioned.h"

#include <string.h>
#include <ts/timers.h>

/* The argument of every body here. */
typedef struct publication {
    ts_versioned *versioned;
    ts_site site;
    uint64_t time_ns;
    tsi_failure *refusal; /* Taken at the cut, for whoever started the publish to tell. */
} publication;

static const ts_publish_options publish_defaults;

/* Fills in write uses of the front and, if there is one, the previous version. Returns how many. */
static size_t visible_uses(const ts_versioned *self, ts_use *uses)
{
    for (size_t replica = TSI_FRONT; replica < self->object_count; replica++) {
        uses[replica - TSI_FRONT] = (ts_use){self->objects[replica], TSI_MODE_SWAP};
    }
    return self->object_count - TSI_FRONT;
}

static ts_use hidden_use(const ts_versioned *self) { return (ts_use){self->objects[TSI_HIDDEN], TSI_MODE_SWAP}; }

/* An access to the turn's one object, which is the caller's already, though not among its grants. */
static void access_under(const tsi_turn *turn, ts_use use, ts_body_fn fn, publication *publish)
{
    tsi_body *body = tsi_body_current(tsi_thread_self());
    tsi_grants grants = tsi_grants_of(turn, body->grants);
    body->grants = &grants;
    const ts_access_options options = {.name = publish->versioned->journal.name};
    if (ts_access_at(publish->site, &use, 1, fn, publish, &options) != TS_OK) {
        tsi_failure_forget_told();
    }
    body->grants = grants.outer;
}

/* ---- Resyncing ---- */

static void copy_and_compare(void *const objects[], void *arg)
{
    const ts_versioned *self = ((const publication *)arg)->versioned;
    const ts_versioned_options *options = &self->options;
    const ts_guarded *hidden = self->objects[TSI_HIDDEN];
    const void *front = objects[0];
    TSI_HOOK(tsi_body_current(tsi_thread_self())->audit.calls = TSI_CALLS_COMMANDS);
    if (options->copy) {
        options->copy(hidden->value, front, options->user);
    } else if (options->resync == TS_RESYNC_COPY) {
        memcpy(hidden->value, front, hidden->size);
    }
    if (options->hash && options->hash(hidden->value, options->user) != options->hash(front, options->user)) {
        tsi_fatal("the replicas of %s have diverged: their hashes differ after the resync of version %llu\n  fix: %s",
                  tsi_journal_label(&self->journal).text, (unsigned long long)self->info.serial,
                  options->resync == TS_RESYNC_COPY
                      ? "make `copy` copy all that `hash` reads"
                      : "make each command depend only on its value and its payload, or use TS_RESYNC_COPY");
    }
}

static void finish_resync(publication *publish)
{
    const ts_use use = TS_READ(publish->versioned->objects[TSI_FRONT]);
    tsi_link link;
    tsi_turn turn;
    tsi_turn_init(&turn, &use, 1, &link);
    link.lent = true; /* it keeps nobody out, so the deadlock detectors must not count it */
    access_under(&turn, use, copy_and_compare, publish);
}

static void resync_body(void *const objects[], void *arg)
{
    (void)objects;
    publication *publish = arg;
    if (publish->versioned->stale) {
        publish->versioned->stale = false;
        finish_resync(publish);
    }
}

static void end_resync(void *arg) { tsi_journal_drop_user(((publication *)arg)->versioned); }

/* `end` is called once, even on failure. */
static ts_task *queue_on_hidden(publication *publish, ts_body_fn body, ts_destroy_fn end, ts_priority priority,
                                ts_token *token)
{
    ts_versioned *self = publish->versioned;
    const ts_use use = hidden_use(self);
    const ts_task_options options = {
        .name = self->journal.name,
        .priority = priority,
        .token = token,
        .arg_size = sizeof *publish,
        .arg_destroy = end,
    };
    ts_task *task = ts_access_async_at(publish->site, &use, 1, body, publish, &options);
    if (!task) {
        end(publish);
    }
    return task;
}

static void start_copy(publication *publish)
{
    publish->versioned->stale = true;
    if (tsi_scheduler_is_running()) {
        const ts_priority priority = tsi_body_current(tsi_thread_self())->priority;
        tsi_journal_add_user(&publish->versioned->journal);
        ts_task_release(queue_on_hidden(publish, resync_body, end_resync, priority, NULL));
    } else {
        resync_body(NULL, publish);
    }
}

/* It starts in the floating-point mode that the first application started in, so that it rounds alike. */
static void replay(publication *publish, const tsi_float_mode *mode)
{
    ts_versioned *self = publish->versioned;
    tsi_float_mode_restore(mode);
    tsi_batch_replay(&self->journal, hidden_use(self), publish->site);
    tsi_batch_retire(&self->journal);
    if (self->options.hash) {
        finish_resync(publish);
    }
}

static bool may_be_pointer(uintptr_t word) { return word > UINT16_MAX && word % sizeof(void *) == 0; }

/* A replay gives each replica blocks of its own, and a copy of the bytes would share them. So where a copy stands in
 * for a replay unasked, a checked build also replays from the previous version, and looks for a pointer that differs.
 */
static void check_bytes_suffice(publication *publish, const tsi_float_mode *mode)
{
    ts_versioned *self = publish->versioned;
    const ts_guarded *hidden = self->objects[TSI_HIDDEN];
    memcpy(hidden->value, self->objects[TSI_PREVIOUS]->value, hidden->size);
    tsi_float_mode_restore(mode);
    tsi_batch_replay(&self->journal, hidden_use(self), publish->site);
    for (size_t at = 0; at + sizeof(uintptr_t) <= hidden->size && self->doubts_bytes; at += sizeof(uintptr_t)) {
        uintptr_t words[2];
        memcpy(&words[0], (const char *)hidden->value + at, sizeof *words);
        memcpy(&words[1], (const char *)self->objects[TSI_FRONT]->value + at, sizeof *words);
        if (words[0] != words[1] && may_be_pointer(words[0]) && may_be_pointer(words[1])) {
            self->doubts_bytes = false;
            TSI_HOOK(tsi_on_pointer_in_copy(self->journal.site));
        }
    }
    tsi_batch_retire(&self->journal);
}

/* ---- Applying and swapping ---- */

/* Where there is a `hash`, that judges whether the replicas agree. */
static void apply(ts_versioned *self, void *value)
{
    const bool checks = TS_SAFETY_CHECKS && self->options.resync == TS_RESYNC_REPLAY && !self->options.hash;
    const uint64_t before = checks ? tsi_batch_checksum(&self->journal) : 0;
    tsi_batch_apply(&self->journal, value);
    if (checks && tsi_batch_checksum(&self->journal) != before) {
        tsi_fatal("a command of %s has changed its payload, so its replay would make the replicas differ\n"
                  "  fix: copy from the payload and leave it as it is, or use TS_RESYNC_COPY",
                  tsi_journal_label(&self->journal).text);
    }
}

static void swap(ts_versioned *self, uint64_t time_ns)
{
    for (size_t replica = TSI_FRONT; replica < self->object_count; replica++) {
        tsi_guarded_swap(self->objects[replica], self->objects[TSI_HIDDEN]);
    }
    self->info.serial++;
    self->info.previous_time_ns = self->info.time_ns;
    self->info.time_ns = time_ns ? time_ns : ts_now();
}

static void take(tsi_turn *turn, const publication *publish)
{
    if (!tsi_turn_try(turn)) {
        tsi_body *body = tsi_body_current(tsi_thread_self());
        tsi_turn_wait(turn, publish->versioned->options.rank, body, NULL, "a publish", publish->site);
    }
}

static void swap_in_turn(const publication *publish)
{
    ts_versioned *self = publish->versioned;
    ts_use uses[TSI_REPLICAS];
    tsi_link links[TSI_REPLICAS];
    tsi_turn turn;
    tsi_turn_init(&turn, uses, visible_uses(self, uses), links);
    take(&turn, publish);
    TSI_AUDIT(turn_begins(&turn));
    swap(self, publish->time_ns);
    TSI_AUDIT(turn_ends(&turn));
    tsi_turn_release(&turn);
}

static void publish_body(void *const objects[], void *arg)
{
    publication *publish = arg;
    ts_versioned *self = publish->versioned;
    TSI_HOOK(tsi_on_consuming(&self->journal.batches));
    resync_body(objects, publish);
    publish->refusal = tsi_failure_take(&self->journal.refusal);
    if (!tsi_batch_cut(&self->journal)) {
        return;
    }
    tsi_float_mode mode;
    tsi_float_mode_get(&mode);
    apply(self, objects[0]);
    const bool checks_bytes = TS_SAFETY_CHECKS && self->doubts_bytes;
    if (self->options.resync != TS_RESYNC_REPLAY && !checks_bytes) {
        tsi_batch_retire(&self->journal);
    }
    swap_in_turn(publish);
    if (checks_bytes) {
        check_bytes_suffice(publish, &mode);
    }
    if (self->options.resync == TS_RESYNC_REPLAY) {
        replay(publish, &mode);
    } else if (self->options.resync == TS_RESYNC_COPY) {
        start_copy(publish);
    }
}

static void discard_body(void *const objects[], void *arg)
{
    ts_versioned *self = ((publication *)arg)->versioned;
    resync_body(objects, arg);
    tsi_failure_release(tsi_failure_take(&self->journal.refusal));
    tsi_batch_cut(&self->journal);
    tsi_batch_retire(&self->journal);
}

/* ---- Dynamic publishes ---- */

static publication begin_publish(ts_versioned *self, ts_site site, const ts_publish_options *options)
{
    tsi_journal_add_user(&self->journal);
    tsi_add(&self->unfinished, 1);
    return (publication){.versioned = self, .site = tsi_site_keep(site), .time_ns = options->time_ns};
}

static void end_publish(void *arg)
{
    ts_versioned *self = ((publication *)arg)->versioned;
    tsi_subtract(&self->unfinished, 1);
    tsi_journal_drop_user(self);
}

static ts_status write_hidden(const char *call, ts_site site, ts_versioned *self, ts_body_fn body,
                              const ts_publish_options *options)
{
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TS_INVALID;
    }
    if (!tsi_versioned_exists(self, call, site)) {
        return ts_error_status();
    }
    tsi_versioned_check_not_held(self, call, site);
    tsi_body_may_wait(tsi_body_current(tsi_thread_self()), call, site);
    const ts_use use = hidden_use(self);
    publication publish = begin_publish(self, site, options);
    const ts_status status = ts_access_at(site, &use, 1, body, &publish,
                                          &(ts_access_options){.name = self->journal.name, .token = options->token});
    end_publish(&publish);
    return tsi_refusal_return(publish.refusal, status, call, site);
}

static void publish_as_task(void *const objects[], void *arg)
{
    publish_body(objects, arg);
    tsi_refusal_fail_body(((publication *)arg)->refusal);
}

ts_status ts_versioned_publish_at(ts_site site, ts_versioned *versioned, const ts_publish_options *options)
{
    return write_hidden("ts_versioned_publish", site, versioned, publish_body, options ? options : &publish_defaults);
}

ts_status ts_versioned_discard_at(ts_site site, ts_versioned *versioned)
{
    return write_hidden("ts_versioned_discard", site, versioned, discard_body, &publish_defaults);
}

ts_task *ts_versioned_publish_async_at(ts_site site, ts_versioned *versioned, const ts_publish_options *options)
{
    static const char call[] = "ts_versioned_publish_async";
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    options = options ? options : &publish_defaults;
    tsi_scheduler_require(call, site);
    if (!tsi_versioned_exists(versioned, call, site)) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    publication publish = begin_publish(versioned, site, options);
    return queue_on_hidden(&publish, publish_as_task, end_publish, options->priority, options->token);
}

/* ---- The node ---- */

static void publish_from_node(publication *publish)
{
    const ts_use use = hidden_use(publish->versioned);
    tsi_link link;
    tsi_turn turn;
    tsi_turn_init(&turn, &use, 1, &link);
    take(&turn, publish);
    access_under(&turn, use, publish_body, publish);
    tsi_turn_release(&turn);
}

static void node_body(void *const objects[], void *arg)
{
    (void)objects;
    publication publish = *(const publication *)arg;
    if (tsi_load(&publish.versioned->unfinished) > 0) {
        tsi_fatal("%s publishes %s while a dynamic publish of it is unfinished, so there are two publishers\n"
                  "  fix: await that publish before the run, or leave the publishing to the node",
                  tsi_body_label(tsi_body_current(tsi_thread_self())).text,
                  tsi_journal_label(&publish.versioned->journal).text);
    }
    publish_from_node(&publish);
    tsi_refusal_fail_body(publish.refusal);
}

ts_graph_node *ts_graph_add_publish_at(ts_site site, ts_graph *graph, ts_versioned *versioned,
                                       const ts_graph_node_options *options)
{
    TSI_HOOK(tsi_tag_check(versioned, TSI_VERSIONED_TAG, "ts_graph_add_publish", site));
    ts_graph_node_options as_node = options ? *options : (ts_graph_node_options){0};
    as_node.name = as_node.name ? as_node.name : "publish";
    as_node.arg_size = sizeof(publication);
    as_node.arg_construct = NULL;
    as_node.arg_destroy = NULL;
    as_node.result_size = 0;

    /* Without a Versioned the use is of no object, which fails the graph as any bad add does. */
    ts_use uses[TSI_REPLICAS] = {{NULL, TS_MODE_READ}};
    size_t count = 1;
    if (versioned) {
        uses[0] = tsi_journal_use(&versioned->journal);
        count += visible_uses(versioned, uses + 1);
    }
    publication publish = {.versioned = versioned, .site = tsi_site_keep(site)};
    return ts_graph_add_at(site, graph, uses, count, node_body, &publish, &as_node);
}
