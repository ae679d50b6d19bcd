/* A node that stages, and one of the same graph that commits or publishes, with no path of edges between them.
 *
 * The first time that a node stages on a journal, or consumes it, that is *noted*, and the node is compared with those
 * that have done the other thing. The answer comes from the plan, so it does not depend on timing. A node of a nested
 * run counts for the node around that too. A gate is like a journal: a launch stages a script, and a step consumes.
 *
 * A note is in a list of its node's and one of its journal's, and goes with whichever goes first. One lock guards them
 * all. A node also keeps the keys of its latest notes in atomic words, so that most commands take no lock. */
#include "harness/staging.h"

#include "graph/run.h"

#include <string.h>

typedef struct note {
    tsi_node in_node;
    tsi_node in_batches;
    ts_graph_node *node;
    tsi_batches *batches;
    bool consumes;
    bool is_declared;
    uint8_t *marks; /* a consumer's, by position; or NULL */
    struct note **among_marked;
} note;

enum { MOST_MARKED = 64 };

static tsi_lock lock;
static struct {
    note *notes[MOST_MARKED];
    size_t count;
} marked;
TSI_FORGET_AT_FORK(lock);
TSI_FORGET_AT_FORK(marked);

enum { RECENT = sizeof((tsi_batch_notes *)NULL)->recent / sizeof(tsi_atomic) };

static size_t key_of(const tsi_batches *batches, bool consumes) { return (uintptr_t)batches + consumes; }

static tsi_list *notes_of(tsi_batches *batches, bool consumes)
{
    return consumes ? &batches->consumers : &batches->stagers;
}

/* ---- Paths ---- */

/* What a node is to the consumer, by position. */
enum {
    LEADS_TO_IT = 1,
    FOLLOWS_IT = 2,
    LEADS_TO_ITS_NEXT = 4, /* to the consumer in the next run */
    NEXT_FOLLOWS_IT = 8,   /* in the next run, the node follows the consumer of this one */
};

static void spread_on(const tsi_plan *plan, uint8_t *marks, uint8_t mark, bool only_explicit)
{
    for (const tsi_edge *edge = plan->edges; edge < plan->edges + plan->edge_count; edge++) {
        marks[edge->to] |= only_explicit && edge->object ? 0 : marks[edge->from] & mark;
    }
}

static void spread_back(const tsi_plan *plan, uint8_t *marks, uint8_t mark, bool only_explicit)
{
    for (size_t i = plan->edge_count; i-- > 0;) {
        const tsi_edge *edge = &plan->edges[i];
        marks[edge->from] |= only_explicit && edge->object ? 0 : marks[edge->to] & mark;
    }
}

/* By the three ways in which a node waits for the run before: see graph/overlap.c. */
static void mark_across_runs(const ts_graph *graph, uint8_t *marks)
{
    const tsi_plan *plan = &graph->plan;
    for (size_t i = 0; i < graph->node_count; i++) {
        marks[i] |= (marks[i] & LEADS_TO_IT ? LEADS_TO_ITS_NEXT : 0) | (marks[i] & FOLLOWS_IT ? NEXT_FOLLOWS_IT : 0);
    }
    spread_on(plan, marks, LEADS_TO_ITS_NEXT, true);
    spread_back(plan, marks, NEXT_FOLLOWS_IT, true);
    for (const tsi_edge *edge = plan->carried; edge < plan->carried + plan->carried_count; edge++) {
        marks[edge->from] |= marks[edge->to] & LEADS_TO_IT ? LEADS_TO_ITS_NEXT : 0;
        marks[edge->to] |= marks[edge->from] & FOLLOWS_IT ? NEXT_FOLLOWS_IT : 0;
    }
    spread_back(plan, marks, LEADS_TO_ITS_NEXT, false);
    spread_on(plan, marks, NEXT_FOLLOWS_IT, false);
}

/* NULL if there is no memory. */
static uint8_t *mark_paths(const ts_graph_node *consumer)
{
    const ts_graph *graph = consumer->graph;
    uint8_t *marks = tsi_block_allocate(tsi_thread_self()->cache, graph->node_count);
    if (marks) {
        memset(marks, graph->plan.runs_in_flight > 1 ? 0 : LEADS_TO_ITS_NEXT | NEXT_FOLLOWS_IT, graph->node_count);
        marks[consumer->position] |= LEADS_TO_IT | FOLLOWS_IT;
        spread_back(&graph->plan, marks, LEADS_TO_IT, false);
        spread_on(&graph->plan, marks, FOLLOWS_IT, false);
    }
    if (marks && graph->plan.runs_in_flight > 1) {
        mark_across_runs(graph, marks);
    }
    return marks;
}

/* ---- Comparing ---- */

static bool needs_a_path(const note *one, const note *other)
{
    return one->node != other->node && one->node->graph == other->node->graph &&
           !(one->is_declared && other->is_declared);
}

typedef struct wording {
    const char *kind, *stages, *consumes, *item;
} wording;

static const char *fix_for(const note *stager, const note *consumer)
{
    const tsi_batches_kind kind = stager->batches->kind;
    if (kind == TSI_GATE_STEPS) {
        return "declare a write of one object on both nodes";
    }
    if (consumer->is_declared) {
        return "declare TS_STAGES(recorder) on the first; or, if any batch will do, make the recorder `unordered`";
    }
    return kind == TSI_COMMITS
               ? "declare TS_COMMITS(deferred) on the second, and TS_STAGES(recorder) on each producer; "
                 "or, if any batch will do, make the recorder `unordered`"
               : "publish with ts_graph_add_publish, and declare TS_STAGES(recorder) on each producer; "
                 "or, if any batch will do, make the recorder `unordered`";
}

static void check_path(const note *stager, const note *consumer, const uint8_t *marks)
{
    static const wording all_words[] = {
        [TSI_COMMITS] = {"Deferred", "stages on", "commits", "a command"},
        [TSI_PUBLISHES] = {"Versioned", "stages on", "publishes", "a command"},
        [TSI_GATE_STEPS] = {"gate", "launches at", "steps or launches at", "a script, and in what place"},
    };
    const uint8_t mark = marks[stager->node->position];
    if (mark & LEADS_TO_IT ? mark & NEXT_FOLLOWS_IT : mark & FOLLOWS_IT && mark & LEADS_TO_ITS_NEXT) {
        return;
    }
    const tsi_batches *batches = stager->batches;
    const wording *words = &all_words[batches->kind];
    tsi_fatal("unordered staging: %s %s %s, and %s %s it, but nothing orders the two%s. So timing decides which frame "
              "gets %s\n  fix: %s",
              tsi_node_label(stager->node).text, words->stages,
              tsi_label_of(words->kind, batches->name, batches->site).text, tsi_node_label(consumer->node).text,
              words->consumes, mark & (LEADS_TO_IT | FOLLOWS_IT) ? " from one run to the next" : "", words->item,
              fix_for(stager, consumer));
}

static void forget_marks(note *self)
{
    if (self && self->among_marked) {
        tsi_free(tsi_thread_self()->cache, self->marks);
        *self->among_marked = NULL;
        self->among_marked = NULL;
        self->marks = NULL;
    }
}

/* NULL if there is no memory. The marks of the latest few consumers are kept, for stagers that come later. */
static const uint8_t *marks_of(note *consumer)
{
    if (!consumer->marks) {
        forget_marks(consumer);
        note **oldest = &marked.notes[marked.count++ % MOST_MARKED];
        forget_marks(*oldest);
        *oldest = consumer;
        consumer->among_marked = oldest;
        consumer->marks = mark_paths(consumer->node);
    }
    return consumer->marks;
}

static void compare_with_others(note *self)
{
    TSI_LIST_EACH(entry, notes_of(self->batches, !self->consumes)) {
        note *other = TSI_CONTAINER(entry, note, in_batches);
        note *consumer = self->consumes ? self : other;
        if (needs_a_path(self, other) && marks_of(consumer)) {
            check_path(self->consumes ? other : self, consumer, consumer->marks);
        }
    }
}

/* ---- Notes ---- */

static bool declares(const ts_graph_node *node, const tsi_batches *batches, ts_mode mode)
{
    const size_t first = node->turn.link_count;
    tsi_grants edge_links = {.links = node->turn.links + first, .count = node->link_count - first};
    const tsi_link *link = tsi_grants_find(&edge_links, batches->marker);
    return link && link->mode >= mode;
}

/* It would be in both lists, so the shorter one settles it. */
static bool has_note(const ts_graph_node *node, tsi_batches *batches, bool consumes)
{
    tsi_node *in_node = node->batch_notes.all.first, *in_batches = notes_of(batches, consumes)->first;
    for (; in_node && in_batches; in_node = in_node->next, in_batches = in_batches->next) {
        const note *of_node = TSI_CONTAINER(in_node, note, in_node);
        if ((of_node->batches == batches && of_node->consumes == consumes) ||
            TSI_CONTAINER(in_batches, note, in_batches)->node == node) {
            return true;
        }
    }
    return false;
}

/* Without memory there is no note, and the next command tries again. */
static TSI_NOINLINE void add_note(ts_graph_node *node, tsi_batches *batches, bool consumes)
{
    tsi_batch_notes *notes = &node->batch_notes;
    const size_t key = key_of(batches, consumes);
    tsi_lock_acquire(&lock);
    const bool is_known = has_note(node, batches, consumes);
    note *self = is_known ? NULL : tsi_block_allocate(tsi_thread_self()->cache, sizeof *self);
    if (self) {
        *self = (note){.node = node, .batches = batches, .consumes = consumes};
        self->is_declared = declares(node, batches, consumes ? TS_MODE_WRITE : TS_MODE_READ);
        tsi_list_append(&notes->all, &self->in_node);
        tsi_list_append(notes_of(batches, consumes), &self->in_batches);
        compare_with_others(self);
    }
    if (is_known || self) {
        tsi_store(&notes->recent[notes->count++ % RECENT], key);
    }
    tsi_lock_release(&lock);
}

static bool is_recent(const ts_graph_node *node, size_t key)
{
    size_t i = 0;
    while (i < RECENT && tsi_load(&node->batch_notes.recent[i]) != key) {
        i++;
    }
    return i < RECENT;
}

static void note_for_nodes(tsi_batches *batches, bool consumes)
{
    const tsi_body *body = tsi_body_outermost(tsi_body_current(tsi_thread_self()));
    for (; body && body->kind == TSI_BODY_NODE; body = tsi_run_of_node_body(body)->lending_node) {
        ts_graph_node *node = tsi_node_of_body(body);
        if (!is_recent(node, key_of(batches, consumes))) {
            add_note(node, batches, consumes);
        }
    }
}

/* The order of a gate's scripts is that of their launches, so those must be ordered among themselves too. */
void tsi_on_staging(tsi_batches *batches)
{
    note_for_nodes(batches, false);
    if (batches->kind == TSI_GATE_STEPS) {
        note_for_nodes(batches, true);
    }
}

void tsi_on_consuming(tsi_batches *batches) { note_for_nodes(batches, true); }

static void remove_note(note *self)
{
    tsi_batch_notes *notes = &self->node->batch_notes;
    for (size_t i = 0; i < RECENT; i++) {
        tsi_cas(&notes->recent[i], key_of(self->batches, self->consumes), 0);
    }
    forget_marks(self);
    tsi_list_remove(&notes->all, &self->in_node);
    tsi_list_remove(notes_of(self->batches, self->consumes), &self->in_batches);
    tsi_free(tsi_thread_self()->cache, self);
}

void tsi_on_batches_destroyed(tsi_batches *batches)
{
    tsi_lock_acquire(&lock);
    for (tsi_node *entry; (entry = batches->stagers.first ? batches->stagers.first : batches->consumers.first);) {
        remove_note(TSI_CONTAINER(entry, note, in_batches));
    }
    tsi_lock_release(&lock);
}

void tsi_forget_staging(ts_graph *graph)
{
    tsi_lock_acquire(&lock);
    TSI_LIST_EACH(in_graph, &graph->nodes) {
        const tsi_list *all = &tsi_node_at(in_graph)->batch_notes.all;
        while (all->first) {
            remove_note(TSI_CONTAINER(all->first, note, in_node));
        }
    }
    tsi_lock_release(&lock);
}
