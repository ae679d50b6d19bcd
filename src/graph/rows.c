/* Which item-wise nodes form a row.
 *
 * Nodes are of one *kind* if they have the same items, priority and top rank. With the same top rank, a row holds
 * nothing that one of its bodies may wait for. Along the compiled order each node joins the latest row of its kind,
 * unless it has a *barrier*: an edge that is not item-wise, from a node of that row or from one that follows it. The
 * row then ends where the barrier's node was declared, and those after that go with the new row.
 *
 * Rows add no edge and change no order, so a wrong guess here costs only speed. What follows a row is therefore known
 * only roughly, which keeps this linear. */
#include "graph/each.h"

#include "base/hash.h"

/* By position. */
typedef struct entry {
    size_t latest;   /* of the nodes in rows that are it or lead to it: the last one's position, plus one */
    uint64_t kinds;  /* a bit for the kind of each of those */
    size_t previous; /* the node of its kind before it: its position, plus one */
    size_t ordinary_after;
    bool starts_row;
} entry;

typedef struct former {
    tsi_plan *plan;
    entry *entries;
    const ts_graph_node **kinds; /* A hash table with open addressing, of each kind's latest node. */
    size_t mask;
} former;

static bool is_for_a_row(const ts_graph_node *node) { return node->each && !tsi_placement_matters(node->placement); }

static unsigned top_rank(const ts_graph_node *node)
{
    return tsi_links_top_rank(node->turn.links, node->turn.link_count);
}

static bool are_of_one_kind(const ts_graph_node *one, const ts_graph_node *other)
{
    return is_for_a_row(one) && one->each->items == other->each->items && one->priority == other->priority &&
           top_rank(one) == top_rank(other);
}

static const ts_graph_node **kind_of(const former *self, const ts_graph_node *node)
{
    size_t at = tsi_hash((uintptr_t)node->each->items + tsi_scramble(top_rank(node))) & self->mask;
    while (self->kinds[at] && !are_of_one_kind(self->kinds[at], node)) {
        at = (at + 1) & self->mask;
    }
    return &self->kinds[at];
}

/* ---- Where rows start ---- */

/* Returns the first position of the row that ends with this one, and gives its length. */
static size_t find_start(const former *self, size_t position, size_t *length)
{
    for (*length = 1; !self->entries[position].starts_row; ++*length) {
        position = self->entries[position].previous - 1;
    }
    return position;
}

/* The first position that may share a row with the node, whose incoming edges those are. */
static size_t past_barriers(const former *self, const ts_graph_node *node, size_t start, const tsi_edge *edges,
                            const tsi_edge *end)
{
    size_t first = start;
    for (const tsi_edge *edge = edges; edge < end; edge++) {
        const ts_graph_node *from = self->plan->order[edge->from];
        const entry *before = &self->entries[edge->from];
        if (before->latest <= start || !(before->kinds & self->entries[node->position].kinds)) {
            continue;
        }
        if (!is_for_a_row(from) || from->each->items != node->each->items || !are_of_one_kind(from, node)) {
            first = edge->from >= first ? (size_t)edge->from + 1 : first;
        } else if (!tsi_uses_item_wise(from, edge->object) || !tsi_uses_item_wise(node, edge->object)) {
            return node->position;
        }
    }
    return first;
}

static void join_or_start(const former *self, const ts_graph_node *node, const tsi_edge *edges, const tsi_edge *end)
{
    const ts_graph_node **kind = kind_of(self, node);
    entry *own = &self->entries[node->position];
    *own = (entry){.latest = node->position + 1,
                   .kinds = UINT64_C(1) << (size_t)(kind - self->kinds) % 64,
                   .previous = *kind ? (*kind)->position + 1 : 0};
    *kind = node;
    size_t length = TSI_LONGEST_ROW;
    const size_t start = own->previous ? find_start(self, own->previous - 1, &length) : 0;
    const size_t first = length < TSI_LONGEST_ROW ? past_barriers(self, node, start, edges, end) : node->position;
    while (own->previous > first) {
        own = &self->entries[own->previous - 1];
    }
    own->starts_row = true;
}

static void mark_starts(const former *self, size_t node_count)
{
    const tsi_edge *end = self->plan->edges;
    for (size_t position = 0; position < node_count; position++) {
        const tsi_edge *edges = end;
        while (end < self->plan->edges + self->plan->edge_count && end->to == position) {
            end++;
        }
        if (is_for_a_row(self->plan->order[position])) {
            join_or_start(self, self->plan->order[position], edges, end);
        }
        entry *own = &self->entries[position];
        for (; edges < end; edges++) {
            const entry *before = &self->entries[edges->from];
            own->latest = before->latest > own->latest ? before->latest : own->latest;
            own->kinds |= before->kinds;
        }
    }
}

/* ---- Filling them ---- */

/* Going backwards, the first node of a row that is met is its last. */
static void fill_rows(const former *self, size_t node_count, ts_graph_node **storage)
{
    tsi_plan *plan = self->plan;
    tsi_row *row = plan->rows + plan->row_count;
    for (size_t last = node_count; last-- > 0;) {
        if (!is_for_a_row(plan->order[last]) || plan->order[last]->each->row) {
            continue;
        }
        (--row)->nodes = storage;
        find_start(self, last, &row->count);
        storage += row->count;
        for (size_t place = row->count, at = last; place-- > 0; at = self->entries[at].previous - 1) {
            row->nodes[place] = plan->order[at];
            row->nodes[place]->each->row = row;
            row->nodes[place]->each->self = (tsi_members)1 << place;
        }
    }
}

static void note_edges(const former *self)
{
    const tsi_plan *plan = self->plan;
    for (size_t i = plan->edge_count; i-- > 0;) {
        const ts_graph_node *from = plan->order[plan->edges[i].from], *to = plan->order[plan->edges[i].to];
        const size_t through = self->entries[to->position].ordinary_after + !tsi_row_of(to);
        size_t *most = &self->entries[from->position].ordinary_after;
        *most = through > *most ? through : *most;
        if (tsi_row_of(from)) {
            from->each->ordinary_after = *most;
        }
        if (tsi_row_of(from) && tsi_row_of(from) == tsi_row_of(to)) {
            to->each->follows |= from->each->self;
        }
    }
}

/* Of fused nodes that use one object, the first writer takes it, or else the first reader. */
static void share_links(const tsi_row *row, const ts_graph_node *node)
{
    for (size_t i = 0; i < node->turn.link_count; i++) {
        const tsi_link *own = &node->turn.links[i];
        node->each->links[i].covered_by = 0;
        for (ts_graph_node *const *other = row->nodes; other < row->nodes + row->count; other++) {
            tsi_grants frame = tsi_grants_of(&(*other)->turn, NULL);
            const tsi_link *link = tsi_grants_find(&frame, own->object);
            if (link && (link->mode == own->mode ? (*other)->position < node->position : link->mode > own->mode)) {
                node->each->links[i].covered_by |= (*other)->each->self;
            }
        }
    }
}

static bool form_rows(const former *self, size_t node_count, size_t member_count)
{
    tsi_plan *plan = self->plan;
    mark_starts(self, node_count);
    for (size_t position = 0; position < node_count; position++) {
        plan->row_count += self->entries[position].starts_row;
    }
    plan->rows = tsi_block_allocate(tsi_thread_self()->cache,
                                    plan->row_count * sizeof(tsi_row) + member_count * sizeof(ts_graph_node *));
    if (!plan->rows) {
        return false;
    }
    fill_rows(self, node_count, (ts_graph_node **)(void *)(plan->rows + plan->row_count));
    note_edges(self);
    for (const tsi_row *row = plan->rows; row < plan->rows + plan->row_count; row++) {
        for (size_t place = 0; place < row->count; place++) {
            share_links(row, row->nodes[place]);
        }
    }
    if (plan->row_count < member_count) { /* Fused nodes take turns, and are best released all at once. */
        plan->may_lease = plan->is_uniform = false;
    }
    return true;
}

bool tsi_rows_create(const ts_graph *graph, tsi_plan *plan)
{
    size_t member_count = 0, buckets = 1;
    for (size_t position = 0; graph->has_item_wise && position < graph->node_count; position++) {
        tsi_each *each = plan->order[position]->each;
        if (is_for_a_row(plan->order[position])) {
            each->row = NULL;
            each->follows = each->ordinary_after = 0;
            member_count++;
        }
    }
    if (member_count == 0) {
        return true;
    }
    while (buckets < 64 || buckets < 2 * member_count) {
        buckets *= 2;
    }
    const size_t size = graph->node_count * sizeof(entry) + buckets * sizeof(ts_graph_node *);
    entry *entries = tsi_block_allocate(tsi_thread_self()->cache, size);
    if (!entries) {
        return false;
    }
    const former self = {plan, memset(entries, 0, size), (const ts_graph_node **)(void *)(entries + graph->node_count),
                         buckets - 1};
    const bool formed = form_rows(&self, graph->node_count, member_count);
    tsi_free(tsi_thread_self()->cache, entries);
    return formed;
}
