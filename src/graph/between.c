/* Accesses between runs.
 *
 * Such an access cannot simply queue for its objects, since the runs that it follows still need those. It first takes
 * one write turn on markers, and holds that while it makes an ordinary access. The markers are:
 *
 *   - that of each compiled graph which uses one of its objects. Each run holds a read turn there, so the queue puts
 * the access after the earlier runs and before the later ones (see sequence.c);
 *   - that of each of its objects, which keeps such accesses in order, and which ts_guarded_destroy waits for.
 *
 * A graph that is compiled later was not among them. So if one of its objects' markers is busy, compiling queues an
 * empty access, which follows the other and precedes the graph's runs.
 *
 * The compiled graphs are in one list, and none changes while it is there. The list's lock comes before a graph's. */
#include "graph/run.h"

#include "pipe/hooks.h"

#include <string.h>

static struct {
    tsi_lock lock;
    tsi_list graphs;
    tsi_atomic claims; /* that exist */
} compiled;
TSI_FORGET_AT_FORK(compiled);

static ts_graph *graph_at(tsi_node *entry) { return TSI_CONTAINER(entry, ts_graph, among_compiled); }

/* The first of the graph's links to an object among those grants, or NULL. */
static const tsi_link *find_use(const ts_graph *graph, const tsi_grants *grants, const ts_graph_node **user)
{
    TSI_LIST_EACH(in_graph, &graph->nodes) {
        const ts_graph_node *node = *user = tsi_node_at(in_graph);
        for (const tsi_link *link = node->turn.links; link < node->turn.links + node->link_count; link++) {
            if (tsi_grants_include(grants, link->object)) {
                return link;
            }
        }
    }
    return NULL;
}

const ts_graph_node *tsi_compiled_user_of(ts_guarded *object)
{
    const ts_graph_node *user = NULL;
    const tsi_link *link = NULL;
    tsi_grants wanted = {.links = &(tsi_link){.object = object}, .count = 1};
    tsi_lock_acquire(&compiled.lock);
    for (tsi_node *entry = compiled.graphs.first; entry && !link; entry = entry->next) {
        link = find_use(graph_at(entry), &wanted, &user);
    }
    tsi_lock_release(&compiled.lock);
    return link ? user : NULL;
}

/* ---- Waits that could never end ---- */

static const char fix_for_waiter[] =
    "fix: start it with ts_access_async and do not wait for it here, or make a plain access";

static void check_outside_runs(const tsi_body *body, const tsi_turn *turn, const char *call, ts_site site)
{
    tsi_grants markers = tsi_grants_of(turn, NULL);
    for (const tsi_body *node = tsi_node_around(body); node; node = tsi_run_of_node_body(node)->outer) {
        const tsi_run *run = tsi_run_of_node_body(node);
        if (run->turn.link_count > 0 && tsi_grants_find(&markers, &run->graph->marker->object)) {
            tsi_fatal("%s would wait for ever: an access between runs must follow this run of %s, which includes the "
                      "caller, %s\n  %s",
                      tsi_label_of(call, NULL, site).text, tsi_graph_label(run->graph).text, tsi_body_label(body).text,
                      fix_for_waiter);
        }
    }
}

static void check_not_held(const tsi_body *body, const ts_guarded *object, const char *call, ts_site site)
{
    if (tsi_grants_include(body->grants, object)) {
        tsi_fatal("%s could wait for ever: an access between runs, or a run that it must follow, needs %s, which is "
                  "held by the caller, %s\n  %s",
                  tsi_label_of(call, NULL, site).text, tsi_object_label(object).text, tsi_body_label(body).text,
                  fix_for_waiter);
    }
}

/* A graph that is gone has left its marker in the turn, but not in the list. */
static void check_may_wait(const tsi_body *body, const tsi_turn *turn, const ts_use *uses, size_t count,
                           const char *call, ts_site site)
{
    check_outside_runs(body, turn, call, site);
    if (!body->grants) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        check_not_held(body, uses[i].object, call, site);
    }
    tsi_grants markers = tsi_grants_of(turn, NULL);
    const ts_graph_node *user = NULL;
    const tsi_link *held = NULL;
    tsi_lock_acquire(&compiled.lock);
    for (tsi_node *entry = compiled.graphs.first; entry && !held; entry = entry->next) {
        const ts_graph *graph = graph_at(entry);
        held = tsi_grants_find(&markers, &graph->marker->object) ? find_use(graph, body->grants, &user) : NULL;
    }
    const ts_guarded *object = held ? held->object : NULL;
    tsi_lock_release(&compiled.lock);
    if (object) {
        check_not_held(body, object, call, site);
    }
}

/* ---- The turn on markers ---- */

/* Its turn's links, each of which has a reference to its marker, are a block of their own. */
typedef struct claim {
    tsi_turn turn;
    size_t room;
} claim;

static void claim_drop(const claim *self)
{
    for (size_t i = 0; i < self->turn.link_count; i++) {
        tsi_marker_release(tsi_marker_of(self->turn.links[i].object));
    }
    tsi_free(tsi_thread_self()->cache, self->turn.links);
    tsi_subtract(&compiled.claims, 1);
}

/* False if there is no marker, or no memory. */
static bool claim_add(claim *self, tsi_marker *marker)
{
    tsi_turn *turn = &self->turn;
    if (marker && turn->link_count == self->room) {
        tsi_link *links = tsi_block_allocate(tsi_thread_self()->cache, (2 * self->room + 4) * sizeof *links);
        if (!links) {
            return false;
        }
        if (turn->links) {
            memcpy(links, turn->links, self->room * sizeof *links);
            tsi_free(tsi_thread_self()->cache, turn->links);
        }
        turn->links = links;
        self->room = 2 * self->room + 4;
    }
    if (marker) {
        tsi_marker_retain(marker);
        tsi_link_init(&turn->links[turn->link_count++], TS_WRITE(&marker->object));
    }
    return marker != NULL;
}

static tsi_marker *marker_for(ts_guarded *object)
{
    tsi_marker *marker = tsi_marker_in(&object->between_runs);
    return marker ? marker
                  : tsi_marker_install(&object->between_runs,
                                       tsi_marker_create("accesses between runs to", object->name, object->site));
}

/* It also raises the runs that the access will wait for. */
static bool claim_markers(claim *self, const tsi_grants *objects, ts_priority priority)
{
    bool fits = true;
    for (size_t i = 0; fits && i < objects->count; i++) {
        fits = claim_add(self, marker_for(objects->links[i].object));
    }
    const ts_graph_node *user = NULL;
    tsi_lock_acquire(&compiled.lock);
    for (tsi_node *entry = compiled.graphs.first; entry && fits; entry = entry->next) {
        if (find_use(graph_at(entry), objects, &user)) {
            fits = claim_add(self, graph_at(entry)->marker);
            tsi_graph_raise_runs(graph_at(entry), priority);
        }
    }
    tsi_lock_release(&compiled.lock);
    return fits;
}

/* False, with the error recorded, if there is no memory. */
static bool claim_init(claim *self, const ts_use *uses, size_t count, ts_priority priority, const char *call,
                       ts_site site)
{
    *self = (claim){0};
    tsi_add(&compiled.claims, 1);
    tsi_link *links = tsi_block_allocate(tsi_thread_self()->cache, (count + 1) * sizeof *links);
    tsi_turn objects;
    if (links) {
        tsi_turn_init(&objects, uses, count, links);
    }
    const bool fits =
        links && claim_markers(self, &(tsi_grants){.links = links, .count = objects.link_count}, priority);
    tsi_free(tsi_thread_self()->cache, links);
    if (!fits) {
        claim_drop(self);
        tsi_error_record(TS_NO_MEMORY, "%s: no memory to order it between runs", tsi_label_of(call, NULL, site).text);
    } else if (self->turn.link_count > 1) {
        tsi_links_normalise(self->turn.links, self->turn.link_count);
    }
    return fits;
}

/* ---- On the caller ---- */

ts_status tsi_access_between_runs(ts_site site, const ts_use *uses, size_t count, ts_body_fn fn, void *arg,
                                  const ts_access_options *options)
{
    static const char call[] = "ts_access";
    tsi_body *caller = tsi_body_current(tsi_thread_self());
    tsi_body_may_wait(caller, call, site);
    claim self;
    if (!claim_init(&self, uses, count, tsi_priority_or(tsi_body_priority(caller), TS_PRIORITY_NORMAL), call, site)) {
        return TS_NO_MEMORY;
    }
    check_may_wait(caller, &self.turn, uses, count, call, site);
    const bool holds = tsi_turn_try(&self.turn) || tsi_turn_wait(&self.turn, 0, caller, options->token, call, site);

    /* If the token has withdrawn the turn, this returns at once. */
    const ts_status status =
        ts_access_at(site, uses, count, fn, arg, &(ts_access_options){.name = options->name, .token = options->token});
    if (holds) {
        tsi_turn_release(&self.turn);
    }
    claim_drop(&self);
    return status;
}

/* ---- As a task ---- */

/* Followed in its block by its uses. */
typedef struct async_access {
    ts_task task;
    ts_body_fn fn;
    const ts_use *uses;
    size_t count;
    tsi_atomic links_users; /* The task until it has ended, and whoever checks a wait for it. */
    claim claim;
} async_access;

static void leave_links(async_access *self)
{
    if (tsi_subtract(&self->links_users, 1) == 1) {
        claim_drop(&self->claim);
    }
}

static void execute(ts_task *task, tsi_thread *thread)
{
    async_access *self = TSI_CONTAINER(task, async_access, task);
    tsi_pending_add(thread, -1);
    const bool holds = tsi_turn_was_admitted(&self->claim.turn);
    tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    tsi_body body;
    tsi_task_enter(task, locals, &body, NULL);
    body.failure = holds ? tsi_task_obstacle(task) : tsi_failure_of(TS_CANCELLED);
    const ts_access_options plain = {.name = tsi_task_name(task), .token = task->token};
    if (!body.failure) {
        ts_fail(ts_access_at(task->site, self->uses, self->count, self->fn, task->arg, &plain));
    }
    tsi_failure *failure = tsi_task_leave(task, locals, &body);
    tsi_task_hold(task); /* for its turn, which no later run may pass before it has settled */
    tsi_task_settle(task, tsi_thread_self(), failure);
    if (holds) {
        tsi_turn_release(&self->claim.turn);
    }
    leave_links(self);
    tsi_task_drop_hold(task, tsi_thread_self());
}

static void make_ready(tsi_turn *turn)
{
    ts_task *task = &TSI_CONTAINER(turn, async_access, claim.turn)->task;
    tsi_priority_word_raise(&task->priority, tsi_turn_priority(turn));
    tsi_task_make_ready(task);
}

static const tsi_task_type async_type = {
    .job = TSI_CLAIMABLE_JOB, .kind = "task", .size = sizeof(async_access), .execute = execute};

ts_task *tsi_access_between_runs_async(ts_site site, const ts_use *uses, size_t count, ts_body_fn fn, void *arg,
                                       const ts_task_options *options)
{
    static const char call[] = "ts_access_async";
    ts_task_options plain = *options;
    plain.between_runs = false;
    tsi_task_request request = {&async_type, call, site, arg, &plain, count * sizeof *uses, NULL};
    ts_task *task = tsi_task_create(tsi_thread_self(), &request);
    if (!task) {
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    async_access *self = TSI_CONTAINER(task, async_access, task);
    if (!claim_init(&self->claim, uses, count, tsi_task_priority(task), call, site)) {
        tsi_task_free(task, tsi_thread_self());
        return TSI_NO_HANDLE(TSI_TASK_TAG);
    }
    self->fn = fn;
    self->uses = count > 0 ? memcpy(request.tail, uses, count * sizeof *uses) : NULL;
    self->count = count;
    tsi_store(&self->links_users, 1);
    tsi_pending_add(tsi_thread_self(), 1);
    tsi_store32(&self->claim.turn.priority, tsi_task_priority(task));
    tsi_turn_queue(&self->claim.turn, 0, task->token, make_ready);
    TSI_SHUFFLE_POINT();
    return task;
}

void tsi_check_await_between_runs(const tsi_body *body, const ts_task *task, const char *call, ts_site site)
{
    if (tsi_task_type_of(task) != &async_type) {
        return;
    }
    async_access *self = TSI_CONTAINER((uintptr_t)task, async_access, task);
    for (size_t users; (users = tsi_load(&self->links_users)) > 0 && tsi_task_status(task) == TS_PENDING;) {
        if (tsi_cas(&self->links_users, users, users + 1)) {
            check_may_wait(body, &self->claim.turn, self->uses, self->count, call, site);
            leave_links(self);
            return;
        }
    }
}

/* ---- Graphs ---- */

static void do_nothing(void *const objects[], void *arg) { (void)objects, (void)arg; }

static bool follow_unfinished_accesses(const ts_graph *graph)
{
    ts_use *uses = tsi_block_allocate(tsi_thread_self()->cache, (graph->link_count + 1) * sizeof *uses);
    if (!uses) {
        return false;
    }
    size_t count = 0;
    TSI_LIST_EACH(in_graph, &graph->nodes) {
        const ts_graph_node *node = tsi_node_at(in_graph);
        for (const tsi_link *link = node->turn.links; link < node->turn.links + node->link_count; link++) {
            const tsi_marker *marker = tsi_marker_in(&link->object->between_runs);
            if (marker && tsi_load(&marker->references) > 1) {
                uses[count++] = TS_READ(link->object);
            }
        }
    }
    const ts_task_options options = {.name = graph->name};
    ts_task *empty = count ? tsi_access_between_runs_async(graph->site, uses, count, do_nothing, NULL, &options) : NULL;
    ts_task_release(empty);
    tsi_free(tsi_thread_self()->cache, uses);
    return empty || count == 0;
}

bool tsi_compiled_add(ts_graph *graph)
{
    tsi_lock_acquire(&compiled.lock);
    tsi_list_append(&compiled.graphs, &graph->among_compiled);
    tsi_lock_release(&compiled.lock);
    return tsi_load(&compiled.claims) == 0 || !tsi_scheduler_is_running() || follow_unfinished_accesses(graph);
}

void tsi_compiled_remove(ts_graph *graph)
{
    tsi_lock_acquire(&compiled.lock);
    tsi_list_remove(&compiled.graphs, &graph->among_compiled);
    tsi_lock_release(&compiled.lock);
}
