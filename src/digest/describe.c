/* Putting a difference into words. Names may come from a file, so they go through labels, which make them plain. */
#include "digest/compare.h"

#define SAY(comparer, ...) tsi_text_append((comparer)->message, sizeof(comparer)->message, __VA_ARGS__)
#define NAME(comparer, field, title) copy_title((comparer)->result.field, sizeof(comparer)->result.field, title)

static void copy_title(char *text, size_t capacity, tsi_title title)
{
    tsi_text_copy(text, capacity, *title.name ? title.name : title.site);
    tsi_text_make_plain(text);
}

static void say_title(tsi_comparer *self, const char *kind, tsi_title title)
{
    char name[128], site[96];
    tsi_text_copy(name, sizeof name, title.name);
    tsi_text_copy(site, sizeof site, title.site);
    SAY(self, "%s", tsi_label_of(kind, name, *site ? site : NULL).text);
}

/* Nodes with no name may share a site, so their place tells them apart. */
static void say_node(tsi_comparer *self, const tsi_shape *shape, size_t position)
{
    const tsi_title title = shape->nodes[position].title;
    char kind[32] = "node";
    if (!*title.name) {
        tsi_text_append(kind, sizeof kind, " %zu", position);
    }
    say_title(self, kind, title);
}

static void note_node(tsi_comparer *self, const tsi_shape *shape, size_t position)
{
    self->result.node_index = position;
    NAME(self, node, shape->nodes[position].title);
}

static void begin(tsi_comparer *self, ts_status status, const tsi_record *record)
{
    self->status = status;
    self->result.run = record->outermost_number;
    self->result.node_index = SIZE_MAX;
    self->message[0] = self->result.node[0] = self->result.object[0] = '\0';
    NAME(self, graph, record->shape->title);
}

static void say_run(tsi_comparer *self, const tsi_record *record)
{
    SAY(self, "run %llu", (unsigned long long)record->outermost_number);
    SAY(self, record->order.depth > 0 ? ", in a nested run of " : " of ");
    say_title(self, "graph", record->shape->title);
    if (record->namesakes > 0) {
        SAY(self, ", with %llu earlier graphs of %s name", (unsigned long long)record->namesakes,
            record->order.depth > 0 ? "the outermost one's" : "that");
    }
}

/* ---- Another graph ---- */

static bool nodes_match(const tsi_shape *a, const tsi_shape *b, size_t position)
{
    const tsi_shape_node *first = &a->nodes[position], *second = &b->nodes[position];
    bool match = strcmp(first->title.name, second->title.name) == 0 && first->write_count == second->write_count;
    for (size_t i = 0; match && i < first->write_count; i++) {
        match = !strcmp(a->writes[first->first_write + i].title.name, b->writes[second->first_write + i].title.name);
    }
    return match;
}

static void say_node_and_writes(tsi_comparer *self, const tsi_shape *shape, size_t position)
{
    enum { MOST_LISTED = 4 };
    if (position == shape->node_count) {
        SAY(self, "no more nodes");
        return;
    }
    const tsi_shape_node *node = &shape->nodes[position];
    say_node(self, shape, position);
    SAY(self, ", with %zu hashed write%s", node->write_count, node->write_count == 1 ? "" : "s");
    for (size_t i = 0; i < node->write_count && i < MOST_LISTED; i++) {
        say_title(self, i == 0 ? " to object" : " and object", shape->writes[node->first_write + i].title);
    }
}

static void describe_shapes(tsi_comparer *self, const tsi_shape *a, const tsi_shape *b)
{
    if (strcmp(a->title.name, b->title.name) != 0) {
        SAY(self, "%s has ", self->sides[1]);
        say_title(self, "graph", b->title);
        return;
    }
    size_t position = 0;
    while (position < a->node_count && position < b->node_count && nodes_match(a, b, position)) {
        position++;
    }
    if (position < a->node_count || position < b->node_count) {
        note_node(self, position < a->node_count ? a : b, position);
    }
    SAY(self, "at place %zu of the order, %s has ", position, self->sides[0]);
    say_node_and_writes(self, a, position);
    SAY(self, "; but %s has ", self->sides[1]);
    say_node_and_writes(self, b, position);
}

void tsi_describe_stranger(tsi_comparer *comparer, const tsi_record *record)
{
    begin(comparer, TS_INVALID, record);
    SAY(comparer, "%s is from another graph: it has no run of ", comparer->sides[1]);
    say_title(comparer, "graph", record->shape->title);
    if (comparer->expected_count > 0) {
        say_title(comparer, ", but has one of graph", comparer->expected[0]->shape->title);
    } else {
        SAY(comparer, ", or of any other");
    }
}

/* ---- The same graph ---- */

static void describe_outcomes(tsi_comparer *self, const tsi_record *const pair[2], size_t culprit)
{
    const size_t stopped = pair[0]->outcome == TSI_RUN_COMPLETED;
    if (culprit < pair[0]->shape->node_count) {
        note_node(self, pair[0]->shape, culprit);
        say_node(self, pair[0]->shape, culprit);
    } else {
        SAY(self, "the run");
    }
    SAY(self, " %s in %s, but not in %s", pair[stopped]->outcome == TSI_RUN_FAILED ? "failed" : "was cancelled",
        self->sides[stopped], self->sides[!stopped]);
}

static void describe_enabling(tsi_comparer *self, const tsi_record *record, size_t position)
{
    const size_t disabled = record->nodes[position] != TSI_NODE_DISABLED;
    note_node(self, record->shape, position);
    say_node(self, record->shape, position);
    SAY(self, " is disabled in %s, but not in %s", self->sides[disabled], self->sides[!disabled]);
}

static void describe_values(tsi_comparer *self, const tsi_record *const pair[2], tsi_difference difference)
{
    const tsi_shape_write *a = &pair[0]->shape->writes[difference.write],
                          *b = &pair[1]->shape->writes[difference.write];
    note_node(self, pair[0]->shape, difference.node);
    NAME(self, object, a->title);
    say_title(self, "object", a->title);
    SAY(self, " differs after ");
    say_node(self, pair[0]->shape, difference.node);
    if ((a->size == TSI_OWN_HASH) != (b->size == TSI_OWN_HASH)) {
        SAY(self, ". It has a hash function only in %s; record both with one", self->sides[a->size != TSI_OWN_HASH]);
    } else if (a->size != b->size) {
        SAY(self, ". It has %llu bytes in %s and %llu in %s; use types of a fixed size, or give it a ts_hash_fn",
            (unsigned long long)a->size, self->sides[0], (unsigned long long)b->size, self->sides[1]);
    } else if (a->size != TSI_OWN_HASH) {
        SAY(self, ". Its bytes were hashed: if they hold pointers or padding, give its options a ts_hash_fn as `hash`, "
                  "`result_hash` or `digest_hash`, or TS_UNHASHED to leave it out");
    }
}

void tsi_describe_difference(tsi_comparer *comparer, const tsi_record *const pair[2], tsi_difference difference)
{
    const bool is_foreign = difference.kind == TSI_OTHER_SHAPE;
    begin(comparer, is_foreign ? TS_INVALID : TS_FAILED, pair[0]);
    SAY(comparer, is_foreign ? "%s is from another graph, at " : "the first difference from %s is in ",
        comparer->sides[1]);
    say_run(comparer, pair[0]);
    SAY(comparer, ": ");
    if (is_foreign) {
        describe_shapes(comparer, pair[0]->shape, pair[1]->shape);
        return;
    }
    if (difference.kind == TSI_OTHER_OUTCOME) {
        describe_outcomes(comparer, pair, difference.node);
    } else if (difference.kind == TSI_OTHER_ENABLING) {
        describe_enabling(comparer, pair[0], difference.node);
    } else {
        describe_values(comparer, pair, difference);
    }
    if (pair[0]->follows_stop || pair[1]->follows_stop) {
        SAY(comparer, ". An earlier run failed or was cancelled, and timing decided which of its nodes ran");
    }
    if (comparer->is_partial) {
        SAY(comparer, ". The earliest runs were not kept, and one of those may have differed first");
    }
}
