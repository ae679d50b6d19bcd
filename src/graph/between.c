/* Accesses between runs.
 *
 * Such an access cannot simply queue for its objects, since the runs that it follows still need those. It first takes a
 * *claim*, which is one write turn on markers, and holds that while it makes an ordinary access. The markers are:
 *
 *   - that of each compiled graph which uses one of its objects. Each run holds a read turn there, so the queue
 *     puts the access after the earlier runs and before the later ones (see sequence.c);
 *   - that of each of its objects, which keeps such accesses in order, and which ts_guarded_destroy waits for.
 *
 * A run whose starter holds objects cannot wait for a claim, whose access may be waiting for those. It reads its
 * graph's second marker instead. The access writes that in the same turn as its objects, and so holds it only while it
 * runs.
 *
 * A claim is made and queued in one section under the lock of the compiled graphs. A graph that joins their list later
 * is in no claim, though the access looks for second markers again when it starts. So if a marker of one of its objects
 * is busy, compiling queues an empty access, which reads those markers and writes the graph's.
 *
 * A claim has no rank, and so nobody may wait for one while holding anything. */
#include "graph/compiled.h"
#include "graph/run.h"
#include "pipe/hooks.h"
#include "task/hooks.h"

#include <string.h>

/* ---- Claims ---- */

/* Each link of the turn has a reference to its marker. */
typedef struct claim {
    tsi_turn turn;
    size_t room; /* for links */
} claim;

static tsi_atomic claim_count;
TSI_FORGET_AT_FORK(claim_count);

bool tsi_any_access_between_runs(void) { return tsi_load(&claim_count) > 0; }

static void claim_init(claim *self)
{
    *self = (claim){0};
    tsi_add(&claim_count, 1);
}

static void claim_drop(const claim *self)
{
    for (size_t i = 0; i < self->turn.link_count; i++) {
        tsi_marker_release(tsi_marker_of(self->turn.links[i].object));
    }
    tsi_free(tsi_thread_self()->cache, self->turn.links);
    tsi_subtract(&claim_count, 1);
}

static bool claim_grow(claim *self)
{
    const size_t room = 2 * self->room + 4;
    tsi_link *links = tsi_block_allocate(tsi_thread_self()->cache, room * sizeof *links);
    if (!links) {
        return false;
    }
    for (size_t i = 0; i < self->turn.link_count; i++) {
        links[i] = self->turn.links[i];
    }
    tsi_free(tsi_thread_self()->cache, self->turn.links);
    self->turn.links = links;
    self->room = room;
    return true;
}

/* False if there is no marker, or no memory. */
static bool claim_add(claim *self, tsi_marker *marker, ts_mode mode)
{
    if (!marker || (self->turn.link_count == self->room && !claim_grow(self))) {
        return false;
    }
    tsi_marker_retain(marker);
    tsi_link_init(&self->turn.links[self->turn.link_count++], (ts_use){&marker->object, mode});
    return true;
}

static bool claim_has(const claim *self, const ts_graph *graph)
{
    tsi_grants markers = tsi_grants_of(&self->turn, NULL);
    return tsi_grants_find(&markers, &graph->marker->object) != NULL;
}

static bool is_of_a_graph(const tsi_link *link) { return tsi_marker_of(link->object)->implied.object != NULL; }

static void raise_runs(const claim *self, const tsi_list *graphs, ts_priority priority)
{
    TSI_LIST_EACH(entry, graphs) {
        if (claim_has(self, tsi_compiled_at(entry))) {
            tsi_graph_raise_runs(tsi_compiled_at(entry), priority);
        }
    }
}

/* ---- An access ---- */

typedef struct request {
    const ts_use *uses;
    size_t count;
    ts_body_fn fn;
    const char *call;
    ts_site site;
} request;

static TSI_COLD ts_status out_of_memory(const request *access)
{
    return TSI_ERROR(TS_NO_MEMORY, "%s: no memory to order it between runs",
                     tsi_label_of(access->call, NULL, access->site).text);
}

/* What the access uses, the markers of journals included. The links are the caller's to free, and NULL without memory.
 */
static tsi_turn list_objects(const request *access)
{
    tsi_turn all = {.links = tsi_block_allocate(tsi_thread_self()->cache, (2 * access->count + 1) * sizeof(tsi_link))};
    if (all.links) {
        const size_t taken = tsi_links_of_kind(TSI_TURN_LINK, access->uses, access->count, all.links);
        const size_t others = tsi_links_of_kind(TSI_EDGE_LINK, access->uses, access->count, all.links + taken);
        all.link_count = tsi_links_normalise(all.links, taken + others);
    }
    return all;
}

static tsi_marker *marker_for(ts_guarded *object)
{
    tsi_marker *marker = tsi_marker_in(&object->between_runs);
    return marker ? marker
                  : tsi_marker_install(&object->between_runs,
                                       tsi_marker_create("accesses between runs to", object->name, object->site));
}

/* Makes the access's claim; or, without `of_objects`, only lists the graphs' markers. False if there is no memory. */
static bool find_markers(claim *self, const request *access, const tsi_list *graphs, bool of_objects)
{
    claim_init(self);
    const tsi_turn all = list_objects(access);
    tsi_grants objects = tsi_grants_of(&all, NULL);
    bool fits = all.links != NULL;
    for (size_t i = 0; fits && of_objects && i < all.link_count; i++) {
        fits = tsi_is_marker(all.links[i].object) || claim_add(self, marker_for(all.links[i].object), TS_MODE_WRITE);
    }
    for (tsi_node *entry = graphs->first; entry && fits; entry = entry->next) {
        const ts_graph *graph = tsi_compiled_at(entry);
        fits = !tsi_graph_first_user(graph, &objects) || claim_add(self, graph->marker, TS_MODE_WRITE);
    }
    tsi_free(tsi_thread_self()->cache, all.links);
    if (!fits) {
        claim_drop(self);
    } else if (self->turn.link_count > 1) {
        tsi_links_normalise(self->turn.links, self->turn.link_count);
    }
    return fits;
}

/* The ordinary access, which also writes the graphs' second markers. */
static ts_status make_access(const request *access, void *arg, const char *name, ts_token *token)
{
    claim graphs;
    const bool found = find_markers(&graphs, access, tsi_compiled_lock(), false);
    tsi_compiled_unlock();
    if (!found) {
        return out_of_memory(access);
    }
    const size_t count = access->count + graphs.turn.link_count;
    ts_use *uses = tsi_block_allocate(tsi_thread_self()->cache, (count + 1) * sizeof *uses);
    for (size_t i = 0; uses && i < count; i++) {
        uses[i] =
            i < access->count
                ? access->uses[i]
                : (ts_use){tsi_marker_of(graphs.turn.links[i - access->count].object)->implied.object, TSI_MODE_NONE};
    }
    const ts_access_options plain = {.name = name, .token = token};
    const ts_status status =
        uses ? ts_access_at(access->site, uses, count, access->fn, arg, &plain) : out_of_memory(access);
    tsi_free(tsi_thread_self()->cache, uses);
    claim_drop(&graphs);
    return status;
}

static void check_may_wait(const tsi_body *body, const claim *self, const char *call, ts_site site)
{
    static const char fix[] = "fix: start it with ts_access_async, and do not wait for it here; or make a plain access";
    for (const tsi_body *node = tsi_node_around(body); node; node = tsi_run_of_node_body(node)->outer) {
        const ts_graph *graph = tsi_run_of_node_body(node)->graph;
        if (claim_has(self, graph)) {
            tsi_fatal("%s would wait for ever: an access between runs must follow this run of %s, which includes the "
                      "caller, %s\n  %s",
                      tsi_label_of(call, NULL, site).text, tsi_graph_label(graph).text, tsi_body_label(body).text, fix);
        }
    }
    for (const tsi_grants *frame = body->grants; frame; frame = frame->outer) {
        for (const tsi_link *held = frame->links; held < frame->links + frame->count; held++) {
            if (!tsi_is_marker(held->object)) {
                tsi_fatal("%s could wait for ever: an access between runs, or a run that it must follow, may need %s, "
                          "which is held by the caller, %s\n  %s",
                          tsi_label_of(call, NULL, site).text, tsi_object_label(held->object).text,
                          tsi_body_label(body).text, fix);
            }
        }
    }
}

/* ---- On the caller ---- */

ts_status tsi_access_between_runs(ts_site site, const ts_use *uses, size_t count, ts_body_fn fn, void *arg,
                                  const ts_access_options *options)
{
    const request access = {uses, count, fn, "ts_access", site};
    tsi_body *caller = tsi_body_current(tsi_thread_self());
    tsi_body_may_wait(caller, access.call, site);
    const tsi_list *graphs = tsi_compiled_lock();
    claim self;
    if (!find_markers(&self, &access, graphs, true)) {
        tsi_compiled_unlock();
        return out_of_memory(&access);
    }
    check_may_wait(caller, &self, access.call, site);
    tsi_waiter waiter;
    const bool is_free = tsi_turn_try(&self.turn);
    if (!is_free) {
        tsi_turn_queue_for(&self.turn, &waiter, 0, caller, options->token);
        raise_runs(&self, graphs, tsi_turn_priority(&self.turn));
    }
    tsi_compiled_unlock();
    const bool holds = is_free || tsi_turn_await(&self.turn, caller, access.call, site);

    /* If the token has withdrawn the turn, this only returns TS_CANCELLED. */
    const ts_status status = make_access(&access, arg, options->name, options->token);
    if (holds) {
        tsi_turn_release(&self.turn);
    }
    claim_drop(&self);
    return status;
}

/* ---- As a task ---- */

typedef struct async_access {
    ts_task task;
    request access;         /* All zero for an empty one. Its uses follow in the block. */
    tsi_atomic claim_users; /* the task until it has ended, and whoever looks at the claim meanwhile */
    claim claim;
} async_access;

static async_access *access_of(const ts_task *task) { return TSI_CONTAINER((uintptr_t)task, async_access, task); }

/* False if the claim has been dropped. */
static bool enter_claim(async_access *self)
{
    size_t users = tsi_load(&self->claim_users);
    while (users > 0 && !tsi_cas(&self->claim_users, users, users + 1)) {
        users = tsi_load(&self->claim_users);
    }
    return users > 0;
}

static void leave_claim(async_access *self)
{
    if (tsi_subtract(&self->claim_users, 1) == 1) {
        claim_drop(&self->claim);
    }
}

static void release_markers(const claim *self, bool of_graphs)
{
    for (tsi_link *link = self->turn.links; link < self->turn.links + self->turn.link_count; link++) {
        if (is_of_a_graph(link) == of_graphs) {
            tsi_link_release(link);
        }
    }
}

/* Whoever sees it settle finds its objects free, and a later run finds it settled. */
static void execute(ts_task *task, tsi_thread *thread)
{
    async_access *self = access_of(task);
    tsi_pending_add(thread, -1);
    const bool holds = tsi_turn_was_admitted(&self->claim.turn);
    tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    tsi_body body;
    tsi_task_enter(task, locals, &body, NULL);
    body.failure = holds ? tsi_task_obstacle(task) : tsi_failure_of(TS_CANCELLED);
    if (!body.failure && self->access.fn) {
        ts_fail(make_access(&self->access, task->arg, tsi_task_name(task), task->token));
        tsi_failure_forget_told();
    }
    tsi_failure *failure = tsi_task_leave(task, locals, &body);
    if (holds) {
        release_markers(&self->claim, false);
    }
    tsi_task_hold(task);
    tsi_task_settle(task, tsi_thread_self(), failure);
    if (holds) {
        release_markers(&self->claim, true);
    }
    leave_claim(self);
    tsi_task_drop_hold(task, tsi_thread_self());
}

static void raise_claim(ts_task *task, ts_priority priority)
{
    async_access *self = access_of(task);
    if (enter_claim(self)) {
        tsi_raise_turn(&self->claim.turn, priority);
        raise_runs(&self->claim, tsi_compiled_lock(), priority);
        tsi_compiled_unlock();
        leave_claim(self);
    }
}

static const tsi_task_type async_type = {
    .job = TSI_CLAIMABLE_JOB, .kind = "task", .size = sizeof(async_access), .execute = execute, .raise = raise_claim};

static void make_ready(tsi_turn *turn)
{
    ts_task *task = &TSI_CONTAINER(turn, async_access, claim.turn)->task;
    tsi_priority_word_raise(&task->priority, tsi_turn_priority(turn));
    tsi_task_make_ready(task);
}

static void queue_claim(async_access *self)
{
    tsi_store(&self->claim_users, 1);
    tsi_pending_add(tsi_thread_self(), 1);
    tsi_store32(&self->claim.turn.priority, tsi_task_priority(&self->task));
    tsi_turn_queue(&self->claim.turn, 0, self->task.token, make_ready);
}

ts_task *tsi_access_between_runs_async(ts_site site, const ts_use *uses, size_t count, ts_body_fn fn, void *arg,
                                       const ts_task_options *options)
{
    static const char call[] = "ts_access_async";
    ts_task_options plain = *options;
    plain.between_runs = false;
    tsi_task_request as_task = {&async_type, call, site, arg, &plain, count * sizeof *uses, NULL};
    ts_task *task = tsi_task_create(tsi_thread_self(), &as_task);
    if (!task) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    async_access *self = access_of(task);
    self->access =
        (request){count ? memcpy(as_task.tail, uses, count * sizeof *uses) : NULL, count, fn, call, task->site};
    const tsi_list *graphs = tsi_compiled_lock();
    const bool found = find_markers(&self->claim, &self->access, graphs, true);
    if (found) {
        raise_runs(&self->claim, graphs, tsi_task_priority(task));
        queue_claim(self);
    }
    tsi_compiled_unlock();
    if (!found) {
        out_of_memory(&self->access);
        tsi_task_abandon(task, options);
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    TSI_SHUFFLE(at_launch());
    return task;
}

void tsi_check_await_between_runs(const tsi_body *body, const ts_task *task, const char *call, ts_site site)
{
    if (tsi_task_type_of(task) == &async_type && tsi_task_status(task) == TS_PENDING &&
        !tsi_token_cancelled(task->token) && enter_claim(access_of(task))) {
        check_may_wait(body, &access_of(task)->claim, call, site);
        leave_claim(access_of(task));
    }
}

/* ---- A new plan ---- */

static bool add_busy_markers(claim *self, const ts_graph *graph)
{
    tsi_link *links = tsi_block_allocate(tsi_thread_self()->cache, (graph->link_count + 1) * sizeof *links);
    size_t count = 0;
    for (size_t position = 0; links && position < graph->node_count; position++) {
        const ts_graph_node *node = graph->plan.order[position];
        for (size_t i = 0; i < node->link_count; i++) {
            if (tsi_has_accesses_between_runs(node->turn.links[i].object)) {
                tsi_link_init(&links[count++],
                              TS_READ(&tsi_marker_in(&node->turn.links[i].object->between_runs)->object));
            }
        }
    }
    bool fits = links != NULL;
    for (size_t left = fits ? tsi_links_normalise(links, count) : 0; fits && left > 0; left--) {
        fits = claim_add(self, tsi_marker_of(links[left - 1].object), TS_MODE_READ);
    }
    tsi_free(tsi_thread_self()->cache, links);
    return fits;
}

bool tsi_follow_accesses_between_runs(const ts_graph *graph)
{
    if (!tsi_any_access_between_runs() || !tsi_scheduler_is_running()) {
        return true;
    }
    claim busy;
    claim_init(&busy);
    const bool fits = add_busy_markers(&busy, graph);
    const bool is_needed = busy.turn.link_count > 0;
    tsi_task_request empty = {.type = &async_type, .call = "ts_graph_compile", .site = graph->site};
    ts_task *task = fits && is_needed && claim_add(&busy, graph->marker, TS_MODE_WRITE)
                        ? tsi_task_create(tsi_thread_self(), &empty)
                        : NULL;
    if (!task) {
        claim_drop(&busy);
        return fits && !is_needed;
    }
    tsi_links_normalise(busy.turn.links, busy.turn.link_count);
    access_of(task)->claim = busy;
    access_of(task)->access = (request){0};
    tsi_compiled_lock();
    queue_claim(access_of(task));
    tsi_compiled_unlock();
    ts_task_release(task);
    return true;
}
