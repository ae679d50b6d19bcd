/* circular_wait: a search for waits that form a cycle.
 *
 * A cycle lasts for ever, so there is no need to look at each suspension. Whoever polls the timers
 * looks instead, if some holder is still in the wait that it was in the time before. It starts soon after a wait
 * begins, slows down to once a second, and stops when no holder is waiting and no wait has begun.
 *
 * Each frozen fiber *keeps* some things from ending: its grants, and the tasks, nodes and loops whose
 * bodies are on it. Each wait *needs* some of those to end. Both are named by an address. A need is
 * recorded only if nothing else could end the wait, and a frozen fiber gives nothing up, so a cycle
 * is a deadlock, however the threads were scheduled. What this cannot prove is left to the net.
 *
 * The exception is a cycle through a queue in which a promoted turn waits, since its demotion may let others by
 * (see promote.c). Such a cycle is left to a later search. No turn is demoted during one. */
#include "base/sort.h"
#include "graph/run.h"
#include "harness/blockage.h"
#include "harness/rules.h"
#include "parallel/loop.h"
#include "time/timer.h"

#include <stdlib.h>

#if TS_ENABLED_RULES & TS_RULE_CIRCULAR_WAIT

/* A frozen fiber, or an outside thread that waits. */
typedef struct vertex {
    const tsi_wait_record *record;
    size_t need; /* the one being followed */
    size_t needs_end;
    struct vertex *previous; /* on the path */
    enum { UNVISITED, ON_PATH, CLEARED } state;
} vertex;

typedef struct keeping {
    const void *key;
    vertex *keeper;
    const tsi_body *body;
    const tsi_link *grant; /* NULL: the key names work that the body is part of */
    size_t cleared;        /* in the first of a key's run: how many of the run lead to no cycle */
} keeping;

typedef struct need {
    keeping *first;
    const ts_task *task;       /* what the wait awaits, if that is how the need comes about */
    const ts_graph_node *node; /* and its node, likewise */
    const tsi_link *link;      /* the blocked one, if it needs a grant to end */
} need;

/* While an array is NULL, adding to it only counts. */
typedef struct search {
    tsi_blockage blockage;
    vertex *vertices;
    size_t vertex_count;
    keeping *kept;
    size_t kept_count;
    need *needs;
    size_t need_count;
    size_t need_capacity;
} search;

/* ---- What is kept ---- */

static void keep(search *self, keeping entry)
{
    if (self->kept) {
        self->kept[self->kept_count] = entry;
    }
    self->kept_count++;
}

/* A task, an async loop and a node each have their own copy of their name, and their bodies point to
 * it. A blocking loop is known by its caller, and a member by its group. */
static void keep_all(search *self, vertex *waiter)
{
    for (tsi_holding held = tsi_holdings_of(waiter->record); tsi_holding_next(&held);) {
        keep(self, (keeping){.key = held.link->object, .keeper = waiter, .body = held.body, .grant = held.link});
    }
    for (const tsi_body *body = waiter->record->body; body; body = body->outer) {
        if (body->kind != TSI_BODY_ACCESS && (body->lender || body->name)) {
            const bool by_name = !body->lender || (body->kind == TSI_BODY_CHUNK && tsi_loop_is_async(body->activity));
            const void *key = by_name ? body->name : (const void *)tsi_chunk_caller(body);
            keep(self, (keeping){.key = key, .keeper = waiter, .body = body});
        }
        if (body->kind == TSI_BODY_TASK && body->activity) {
            keep(self, (keeping){.key = body->activity, .keeper = waiter, .body = body});
        }
    }
}

static bool has_lower_key(const keeping *a, const keeping *b) { return (uintptr_t)a->key < (uintptr_t)b->key; }

TSI_DEFINE_SORT(sort_kept, keeping, has_lower_key)

static keeping *first_keeping(const search *self, const void *key)
{
    keeping *first = self->kept;
    for (size_t left = self->kept_count; left > 0;) {
        const size_t half = left / 2;
        const bool beyond = (uintptr_t)first[half].key < (uintptr_t)key;
        first += beyond ? half + 1 : 0;
        left = beyond ? left - half - 1 : half;
    }
    return first < self->kept + self->kept_count && first->key == key ? first : NULL;
}

/* ---- What is needed ---- */

static void add_need(search *self, need entry)
{
    if (entry.first && !self->needs) {
        self->need_capacity++;
    } else if (entry.first && self->need_count < self->need_capacity) {
        self->needs[self->need_count++] = entry;
    }
}

static void need_objects(search *self, const tsi_turn *turn, need entry)
{
    for (entry.link = turn->links; entry.link < turn->links + turn->link_count; entry.link++) {
        const tsi_blocked *blocked = tsi_blockage_of(&self->blockage, entry.link);
        if (blocked) {
            entry.first = first_keeping(self, blocked->grant->object);
            add_need(self, entry);
        }
    }
}

/* The task's lock keeps the run from settling, and so its graph from being destroyed. A node may be at work for an
 * earlier run, which this one needs too, or for a later one. A turn's blockage was found after its number was set. */
static void need_nodes(search *self, ts_task *task)
{
    const size_t state = tsi_load(&task->state);
    if (state & (TSI_TASK_LOCKED | TSI_TASK_SETTLED) || !tsi_cas(&task->state, state, state | TSI_TASK_LOCKED)) {
        return;
    }
    const tsi_run *run = tsi_run_of_task(task);
    const size_t number = tsi_load(&run->number);
    TSI_LIST_EACH(in_graph, &run->graph->nodes) {
        const ts_graph_node *node = tsi_node_at(in_graph);
        keeping *frozen = first_keeping(self, node->name);
        if (frozen && tsi_load(&tsi_run_of_node_body(frozen->body)->number) <= number) {
            add_need(self, (need){.first = frozen, .task = task});
        }
        if (tsi_load(&node->queued_in) <= number) {
            need_objects(self, &node->turn, (need){.task = task, .node = node});
        }
    }
    tsi_subtract(&task->state, TSI_TASK_LOCKED);
}

static void need_task(search *self, ts_task *task)
{
    add_need(self, (need){.first = first_keeping(self, tsi_task_name(task)), .task = task});
    const tsi_turn *turn = tsi_turn_of_async(task);
    if (turn) {
        need_objects(self, turn, (need){.task = task});
    } else if (task->job.type->run == tsi_run_start) {
        need_nodes(self, task);
    }
}

/* A frozen member keeps its group alive. The waiter may have been let go before that member came. */
static void need_members(search *self, const tsi_subject *group)
{
    keeping *member = first_keeping(self, group->group);
    if (member) {
        tsi_lock_acquire(group->lock);
        TSI_LIST_EACH(node, group->waiters) {
            add_need(self, (need){.first = node == group->place ? member : NULL});
        }
        tsi_lock_release(group->lock);
    }
}

static bool is_exempt(const tsi_wait_record *record)
{
    for (const tsi_body *body = record->body; body; body = body->outer) {
        if (tsi_is_relaxed(body, TS_RULE_CIRCULAR_WAIT)) {
            return true;
        }
    }
    return record->wait->may_end_early;
}

static void need_all(search *self, vertex *waiter)
{
    const tsi_wait_record *record = waiter->record;
    const tsi_wait *wait = record->wait;
    waiter->need = self->need_count;
    if (!is_exempt(record)) {
        for (size_t i = 0; i < wait->task_count; i++) {
            if (wait->tasks[i]) {
                need_task(self, wait->tasks[i]);
            }
        }
        if (wait->turn) {
            need_objects(self, wait->turn, (need){0});
        }
        if (record->subject.kind && record->subject.group) {
            need_members(self, &record->subject);
        }
        add_need(self, (need){.first = first_keeping(self, record->body)});
    }
    waiter->needs_end = self->need_count;
}

/* ---- The search ---- */

static void *allocate_array(size_t count, size_t size) { return tsi_os_allocate((count + 1) * size, TSI_MAX_ALIGN); }

static void for_each_vertex(search *self, void (*add)(search *self, vertex *waiter))
{
    for (size_t i = 0; i < self->vertex_count; i++) {
        add(self, &self->vertices[i]);
    }
}

/* False if there is no memory, in which case a later search may do better. */
static bool prepare(search *self, const tsi_wait_record *frozen)
{
    size_t count = 0;
    for (const tsi_wait_record *record = frozen; record; record = record->next_frozen) {
        count++;
    }
    self->vertices = allocate_array(count, sizeof *self->vertices);
    if (!self->vertices) {
        return false;
    }
    tsi_blockage_find(&self->blockage, frozen);
    for (; frozen; frozen = frozen->next_frozen) {
        self->vertices[self->vertex_count++] = (vertex){.record = frozen};
    }
    for_each_vertex(self, keep_all);
    self->kept = allocate_array(self->kept_count, sizeof *self->kept);
    if (!self->kept) {
        return false;
    }
    self->kept_count = 0;
    for_each_vertex(self, keep_all);
    sort_kept(self->kept, self->kept_count);

    for_each_vertex(self, need_all);
    self->needs = allocate_array(self->need_capacity, sizeof *self->needs);
    if (self->needs) {
        for_each_vertex(self, need_all);
    }
    return self->needs != NULL;
}

/* What the waiter's present need leads to; NULL if all of that has been cleared. */
static const keeping *next_keeping(const search *self, const vertex *waiter)
{
    const keeping *first = self->needs[waiter->need].first;
    const keeping *next = first + first->cleared;
    return next < self->kept + self->kept_count && next->key == first->key ? next : NULL;
}

/* Depth first. Returns a waiter on a cycle, around which each waiter's present need leads; or NULL. */
static const vertex *explore(const search *self, vertex *top)
{
    while (top) {
        top->state = ON_PATH;
        if (top->need == top->needs_end) {
            top->state = CLEARED;
            top = top->previous;
            continue;
        }
        const keeping *kept = next_keeping(self, top);
        if (!kept) {
            top->need++;
        } else if (kept->keeper->state == CLEARED) {
            self->needs[top->need].first->cleared++;
        } else if (kept->keeper->state == ON_PATH) {
            return kept->keeper;
        } else {
            kept->keeper->previous = top;
            top = kept->keeper;
        }
    }
    return NULL;
}

static bool demotion_may_break(const search *self, const vertex *start)
{
    const vertex *waiter = start;
    do {
        const tsi_link *link = self->needs[waiter->need].link;
        for (; link; link = tsi_blockage_of(&self->blockage, link)->behind) {
            if (tsi_pipe_has_promoted(link->object)) {
                return true;
            }
        }
        waiter = next_keeping(self, waiter)->keeper;
    } while (waiter != start);
    return false;
}

/* ---- The report ---- */

static tsi_label label_of_queued(const search *self, const tsi_turn *turn)
{
    const ts_task *task = tsi_async_of_turn(turn);
    const ts_graph_node *node = tsi_node_of_turn(turn);
    if (task || node) {
        return task ? tsi_task_label(task) : tsi_node_label(node);
    }
    for (size_t i = 0; i < self->vertex_count; i++) {
        const tsi_wait *wait = self->vertices[i].record->wait;
        if (wait->turn == turn) {
            return tsi_label_of(wait->call, NULL, wait->site);
        }
    }
    return tsi_label_of("an access", NULL, NULL);
}

static void describe_blockage(const search *self, tsi_report *report, const tsi_link *link, const keeping *kept)
{
    for (const tsi_link *ahead; (ahead = tsi_blockage_of(&self->blockage, link)->behind); link = ahead) {
        tsi_report_add(report, "    for %s, behind %s, which is queued for it and waits\n",
                       tsi_object_label(link->object).text, label_of_queued(self, ahead->turn).text);
    }
    const bool both_read = link->mode == TS_MODE_READ && kept->grant->mode == TS_MODE_READ;
    tsi_report_add(report, "    for %s,%s which is held to %s by %s\n", tsi_object_label(link->object).text,
                   both_read ? " behind a queued write," : "", tsi_mode_name(kept->grant->mode),
                   tsi_body_label(kept->body).text);
}

static void describe_step(const search *self, tsi_report *report, const vertex *waiter, const keeping *kept)
{
    const tsi_wait_record *record = waiter->record;
    const need *step = &self->needs[waiter->need];
    const tsi_subject *subject = &record->subject;
    tsi_report_add(report, "  %s waits in %s\n", tsi_body_label(record->body).text,
                   tsi_label_of(record->wait->call, NULL, record->wait->site).text);
    if (step->task) {
        tsi_report_add(report, "    for %s\n", tsi_task_label(step->task).text);
    } else if (subject->kind) {
        tsi_report_add(report, "    for %s\n", tsi_label_of(subject->kind, subject->name, subject->site).text);
    }
    if (step->node) {
        tsi_report_add(report, "    for its %s\n", tsi_node_label(step->node).text);
    }
    if (step->link) {
        describe_blockage(self, report, step->link, kept);
    } else if (!step->task || kept->body->name != tsi_task_name(step->task)) {
        tsi_report_add(report, "    for %s\n", tsi_body_label(kept->body).text);
    }
}

static void describe(const search *self, tsi_report *report, const vertex *start)
{
    tsi_report_add(report, "circular_wait: these waits form a cycle, so none of them can end\n");
    const vertex *waiter = start;
    do {
        const keeping *kept = next_keeping(self, waiter);
        describe_step(self, report, waiter, kept);
        waiter = kept->keeper;
        if (kept->body != waiter->record->body) {
            tsi_report_add(report, "    for what runs inside that:%s\n", waiter == start ? " the first of these" : "");
        }
    } while (waiter != start);
    tsi_report_add(report, "  fix: let go of the object before waiting, declare all the objects at the start, or do "
                           "the work with ts_access or a nested run, which borrow them");
}

bool tsi_cycles_find(tsi_report *report, tsi_wait_record *frozen)
{
    search self = {0};
    const vertex *start = NULL;
    tsi_demotions_pause();
    if (prepare(&self, frozen)) {
        for (size_t i = 0; i < self.vertex_count && !start; i++) {
            start = self.vertices[i].state == UNVISITED ? explore(&self, &self.vertices[i]) : NULL;
        }
    }
    const bool found = start && !demotion_may_break(&self, start);
    if (found) {
        describe(&self, report, start);
    }
    tsi_demotions_resume();
    tsi_blockage_free(&self.blockage);
    tsi_os_deallocate(self.needs);
    tsi_os_deallocate(self.kept);
    tsi_os_deallocate(self.vertices);
    return found;
}

/* ---- When to search ---- */

#define FIRST_INTERVAL (TSI_SECOND / 100)

enum { ASLEEP, QUIET, ALERTED };

static struct {
    _Alignas(TSI_CACHE_LINE) tsi_atomic alertness;
    tsi_lock lock;
    uint64_t due; /* 0 while asleep */
    uint64_t interval;
} watch;
TSI_FORGET_AT_FORK(watch);

/* There is no fence between a wait's record and this. The watch sleeps only after a whole interval
 * of QUIET, by when the record of a wait that saw ALERTED has long been visible. */
void tsi_cycles_alert(void)
{
    for (size_t seen = tsi_load(&watch.alertness); TSI_UNLIKELY(seen != ALERTED); seen = tsi_load(&watch.alertness)) {
        if (tsi_cas(&watch.alertness, seen, ALERTED) && seen == ASLEEP) {
            tsi_timers_wake();
        }
    }
}

/* Returns whether any holder is waiting. */
static bool look_for_cycle(void)
{
    bool holder_waits = false;
    bool holder_has_lasted = false;
    tsi_wait_record *frozen = tsi_waits_freeze();
    for (tsi_wait_record *record = frozen; record; record = record->next_frozen) {
        tsi_holding held = tsi_holdings_of(record);
        if (tsi_holding_next(&held)) {
            holder_waits = true;
            holder_has_lasted |= record->has_lasted;
        }
        record->has_lasted = true;
    }
    char buffer[TSI_MESSAGE_SIZE];
    tsi_report report = tsi_report_in(buffer, sizeof buffer);
    const bool found = holder_has_lasted && tsi_cycles_find(&report, frozen);
    tsi_waits_thaw(frozen);
    if (found) {
        tsi_fatal("%s", report.text);
    }
    return holder_waits;
}

static void search_and_plan_next(uint64_t start)
{
    enum { REST_PER_WORK = 100 };
    const bool alerted = tsi_cas(&watch.alertness, ALERTED, QUIET);
    if (!look_for_cycle() && !alerted && tsi_cas(&watch.alertness, QUIET, ASLEEP)) {
        watch.due = 0;
        return;
    }
    const uint64_t end = tsi_os_now();
    const uint64_t rest = (end - start < TSI_SECOND / 20 ? end - start : TSI_SECOND / 20) * REST_PER_WORK;
    watch.interval = 2 * watch.interval < TSI_SECOND ? 2 * watch.interval : TSI_SECOND;
    watch.due = end + (rest > watch.interval ? rest : watch.interval);
}

uint64_t tsi_on_timers_polled(uint64_t deadline)
{
    if (tsi_load(&watch.alertness) == ASLEEP) {
        return deadline;
    }
    tsi_lock_acquire(&watch.lock);
    const uint64_t now = tsi_os_now();
    if (watch.due == 0) {
        watch.interval = FIRST_INTERVAL;
        watch.due = now + FIRST_INTERVAL;
    } else if (now >= watch.due) {
        search_and_plan_next(now);
    }
    deadline = watch.due != 0 && watch.due < deadline ? watch.due : deadline;
    tsi_lock_release(&watch.lock);
    return deadline;
}

#endif
