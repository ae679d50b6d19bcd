/* Making objects of the parts, and writing them as C.
 *
 * A part joins an object with the same ways, or one of its own source that has all of its ways and more. Neither adds
 * a conflict. Nothing is ordered by an address or by a pattern's number, so the same play gives the same text. */
#include "audit/learn.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OBJECTS_OF_A_SOURCE = 64, MOST_PARTS_SHOWN = 8, LONGEST_STEM = 48 };

typedef struct identifier {
    char text[LONGEST_STEM + 24];
} identifier;

typedef struct object {
    uint8_t *ways;
    const tsi_memory_source *source; /* of its latest part */
    identifier name;
} object;

typedef struct member {
    const tsi_part *part;
    size_t node_count;
    size_t weight;  /* the bits in its ways */
    object *object; /* NULL if it needs none */
} member;

typedef struct writer {
    const tsi_learner *learner;
    FILE *stream;
    member *members;
    size_t member_count;
    object *objects;
    object **listed; /* in the order of the text */
    size_t object_count;
    tsi_map names; /* how often each has been asked for, by its hash */
} writer;

/* ---- Objects ---- */

static bool any_way_has(const uint8_t *ways, size_t count, unsigned bit)
{
    while (count > 0 && !(ways[count - 1] & bit)) {
        count--;
    }
    return count > 0;
}

static int compare_sizes(size_t one, size_t other) { return (one > other) - (one < other); }

static int compare_sources(const tsi_memory_source *one, const tsi_memory_source *other)
{
    return one->kind != other->kind ? compare_sizes(one->kind, other->kind) : strcmp(one->name.text, other->name.text);
}

static int compare_members(const member *one, const member *other, int within_source)
{
    int order = compare_sources(one->part->source, other->part->source);
    order = order ? order : within_source;
    return order ? order : memcmp(other->part->ways->of, one->part->ways->of, one->node_count);
}

static int by_weight(const void *left, const void *right)
{
    const member *one = left, *other = right;
    return compare_members(one, other, compare_sizes(other->weight, one->weight));
}

static size_t offset_of(const member *self) { return self->part->ranges ? self->part->begin : SIZE_MAX; }

static int by_offset(const void *left, const void *right)
{
    return compare_members(left, right, compare_sizes(offset_of(left), offset_of(right)));
}

static void collect_members(writer *self)
{
    const tsi_map *sources = &self->learner->sources;
    size_t count = 1;
    for (size_t i = 0; i < sources->count; i++) {
        count += ((const tsi_memory_source *)sources->entries[i].value)->parts.count;
    }
    self->members = tsi_audit_allocate(count * sizeof(member));
    self->objects = tsi_audit_allocate(count * sizeof(object));
    self->listed = (object **)tsi_audit_allocate(count * sizeof(object *));
    for (size_t i = 0; i < sources->count; i++) {
        const tsi_map *parts = &((const tsi_memory_source *)sources->entries[i].value)->parts;
        for (size_t j = 0; j < parts->count; j++) {
            member *added = &self->members[self->member_count++];
            *added = (member){.part = parts->entries[j].value, .node_count = self->learner->node_count};
            for (size_t node = 0; node < added->node_count; node++) {
                added->weight += (size_t)__builtin_popcount(added->part->ways->of[node]);
            }
        }
    }
}

static bool covers(const uint8_t *ways, const member *other)
{
    size_t i = 0;
    while (i < other->node_count && !(other->part->ways->of[i] & ~ways[i])) {
        i++;
    }
    return i == other->node_count;
}

static object *object_for(writer *self, const member *joining)
{
    size_t siblings = 0;
    for (object *at = self->objects; at < self->objects + self->object_count; at++) {
        const bool is_sibling = compare_sources(at->source, joining->part->source) == 0;
        if (is_sibling ? covers(at->ways, joining) || ++siblings == MOST_OBJECTS_OF_A_SOURCE
                       : memcmp(at->ways, joining->part->ways->of, joining->node_count) == 0) {
            return at;
        }
    }
    self->objects[self->object_count].ways = tsi_audit_allocate(joining->node_count);
    return &self->objects[self->object_count++];
}

static void make_objects(writer *self)
{
    qsort(self->members, self->member_count, sizeof(member), by_weight);
    for (member *at = self->members; at < self->members + self->member_count; at++) {
        if (any_way_has(at->part->ways->of, at->node_count, TSI_WAY_PLAIN)) {
            at->object = object_for(self, at);
            at->object->source = at->part->source;
            for (size_t i = 0; i < at->node_count; i++) {
                at->object->ways[i] |= at->part->ways->of[i];
            }
        }
    }
    qsort(self->members, self->member_count, sizeof(member), by_offset);
}

/* ---- Users' text ---- */

/* The letters and digits of the text, with one underscore for each gap. If that has been taken, a number and an
 * underscore follow, which no other text gives. */
static identifier identifier_for(writer *self, const char *prefix, const char *text)
{
    identifier stem = {""};
    size_t length = (size_t)snprintf(stem.text, sizeof stem.text, "%s", prefix);
    for (bool after_gap = true; *text && length < LONGEST_STEM; text++) {
        const bool is_kept = (*text >= '0' && *text <= '9') || ((*text | ' ') >= 'a' && (*text | ' ') <= 'z');
        if (is_kept && after_gap) {
            stem.text[length++] = '_';
        }
        if (is_kept) {
            stem.text[length++] = *text;
        }
        after_gap = !is_kept;
    }
    size_t *asked = tsi_map_value(&self->names, tsi_hash_text(TSI_HASH_OF_NO_TEXT, stem.text), sizeof *asked);
    if (++*asked > 1) {
        (void)snprintf(stem.text + length, sizeof stem.text - length, "_%zu_", *asked);
    }
    return stem;
}

/* Inside a comment of one line. It can neither end that nor open another, form a trigraph, or reorder the line. */
static void write_text(const writer *self, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        const bool is_c1 = at[0] == 0xc2 && (at[1] & 0xe0) == 0x80;
        const bool may_steer = at[0] == 0xe2 && (at[1] & 0xfe) == 0x80 && at[2]; /* U+2000 to U+207F */
        (void)fputc(is_c1 || may_steer || *at < ' ' || *at == 0x7f ? ' ' : *at, self->stream);
        if ((at[0] == '*' && at[1] == '/') || (at[0] == '/' && at[1] == '*') || (at[0] == '?' && at[1] == '?')) {
            (void)fputc(' ', self->stream);
        }
        at += may_steer ? 2 : is_c1;
    }
}

static void write_name(const writer *self, const char *before, const char *name, const char *after)
{
    (void)fputs(before, self->stream);
    write_text(self, name);
    (void)fputs(after, self->stream);
}

/* ---- Memory ---- */

static bool is_only_some(const tsi_part *part)
{
    return part->ranges > 0 && (part->begin > 0 || part->end != part->source->size);
}

static void write_part(const writer *self, const tsi_part *part)
{
    const tsi_memory_source *source = part->source;
    if (source->kind == TSI_IN_GLOBAL) {
        write_name(self, "the global ", source->name.text, "");
    } else if (source->kind == TSI_IN_HEAP) {
        write_name(self, *source->name.text ? "what is allocated at " : "heap memory", source->name.text, "");
    } else if (source->kind == TSI_IN_STACK) {
        (void)fputs(part->ranges ? "the stack from the nodes' argument on" : "the stack", self->stream);
    } else {
        (void)fputs("memory with no name, such as a mapping or a run's scratch", self->stream);
    }
    if (is_only_some(part)) {
        (void)fprintf(self->stream, ", bytes %zu to %zu", part->begin, part->end - 1);
    }
    if (part->ranges > 2 && part->stride && part->limit - part->last == part->end - part->begin) {
        (void)fprintf(self->stream, " and the same every %zu, %zu times in all", part->stride, part->ranges);
    } else if (part->ranges > 1) {
        (void)fprintf(self->stream, " and %zu more range%s up to %zu", part->ranges - 1, part->ranges > 2 ? "s" : "",
                      part->limit - 1);
    }
}

/* A comment for each part of the object, or of none. Without offsets, one is enough for a source. */
static void write_parts(const writer *self, const object *owner, const char *before, const char *after)
{
    size_t count = 0;
    const tsi_memory_source *previous = NULL;
    for (const member *at = self->members; at < self->members + self->member_count; at++) {
        if (at->object != owner || (!at->part->ranges && previous && !compare_sources(previous, at->part->source))) {
            continue;
        }
        previous = at->part->source;
        if (count++ < MOST_PARTS_SHOWN) {
            (void)fprintf(self->stream, "/* %s", before);
            write_part(self, at->part);
            (void)fprintf(self->stream, "%s */\n", after);
        }
    }
    if (count > MOST_PARTS_SHOWN) {
        (void)fprintf(self->stream, "/* and %zu more */\n", count - MOST_PARTS_SHOWN);
    }
}

static identifier name_after(writer *self, const tsi_part *part)
{
    static const char *const kinds[] = {
        [TSI_IN_GLOBAL] = "", [TSI_IN_HEAP] = "heap", [TSI_IN_STACK] = "stack", [TSI_IN_OTHER] = "memory"};
    char text[2 * sizeof(tsi_label)];
    const int length = snprintf(text, sizeof text, "%s %s", kinds[part->source->kind], part->source->name.text);
    if (is_only_some(part)) {
        (void)snprintf(text + length, sizeof text - (size_t)length, " at %zu", part->begin);
    }
    return identifier_for(self, "learned", text);
}

/* A node that never ran may share anything with any other. Returns NULL if there is none. */
static object *add_barrier(writer *self)
{
    const tsi_learner *learner = self->learner;
    uint8_t *ways = tsi_audit_allocate(learner->node_count + 1);
    for (size_t i = 0; i < learner->node_count; i++) {
        ways[i] = learner->nodes[i].runs == 0 ? TSI_WAY_READ | TSI_WAY_WRITE : TSI_WAY_READ;
    }
    if (!any_way_has(ways, learner->node_count, TSI_WAY_WRITE)) {
        free(ways);
        return NULL;
    }
    self->objects[self->object_count] = (object){.ways = ways, .name = identifier_for(self, "learned", "nothing")};
    return &self->objects[self->object_count++];
}

static void write_objects(writer *self)
{
    size_t count = 0;
    for (const member *at = self->members; at < self->members + self->member_count; at++) {
        if (at->object && !*at->object->name.text) {
            at->object->name = name_after(self, at->part);
            self->listed[count++] = at->object;
            write_parts(self, at->object, "", "");
            if (!any_way_has(at->object->ways, at->node_count, TSI_WAY_UNLOCKED)) {
                (void)fputs(
                    "/* Always under a lock. If that is one lock, and the order does not matter, drop this. */\n",
                    self->stream);
            }
            (void)fprintf(self->stream, "static ts_guarded *%s;\n\n", at->object->name.text);
        }
    }
    const object *barrier = self->listed[count] = add_barrier(self);
    if (barrier) {
        (void)fprintf(self->stream, "/* whatever the nodes that never ran may touch */\nstatic ts_guarded *%s;\n\n",
                      barrier->name.text);
        count++;
    }
    (void)fputs("static inline void create_learned_objects(void)\n{\n", self->stream);
    (void)fputs(count ? "    static ts_guarded_options options;\n" : "", self->stream);
    for (size_t i = 0; i < count; i++) {
        const char *name = self->listed[i]->name.text;
        (void)fprintf(self->stream, "    options.name = \"%s\";\n    %s = ts_guarded_create(0, &options);\n", name,
                      name);
    }
    (void)fputs("}\n\nstatic inline void destroy_learned_objects(void)\n{\n", self->stream);
    for (size_t i = 0; i < count; i++) {
        (void)fprintf(self->stream, "    ts_guarded_destroy(%s);\n", self->listed[i]->name.text);
    }
    (void)fputs("}\n\n", self->stream);
}

/* ---- Nodes ---- */

static void write_node_notes(const writer *self, const ts_graph_node *node, const identifier *macro)
{
    const tsi_learned_node *learned = &self->learner->nodes[node->position];
    if (!*node->name || macro->text[strlen(macro->text) - 1] == '_') {
        write_name(self, "/* The node that is added at ", node->site ? node->site : "an unknown line", " */\n");
    }
    if (learned->runs == 0) {
        write_name(self, "/* Warning: \"", node->name,
                   "\" never ran, so nothing is known of it, and it runs alone. */\n");
    }
    if (learned->habits & TSI_TAKES_OBJECTS) {
        write_name(
            self, "/* Warning: \"", node->name,
            "\" takes an object that it has not declared. It may not while it holds these, so declare that too. */\n");
    }
    if (learned->habits & TSI_USES_STDIO) {
        write_name(self, "/* Warning: \"", node->name, "\" uses stdio. If the order matters, add an edge. */\n");
    }
    if (learned->habits & TSI_WRITES_LOCALS) {
        write_name(self, "/* Warning: \"", node->name,
                   "\" writes thread-locals. They get no object, and the next node may have another thread. */\n");
    }
}

static void write_uses(writer *self, const ts_graph_node *node)
{
    char number[32];
    (void)snprintf(number, sizeof number, "node %zu", node->position + 1);
    const bool has_own = node->use_count > (node->each ? 1U : 0U); /* the items are a use */
    const identifier macro = identifier_for(self, has_own ? "MORE_USES" : "USES", *node->name ? node->name : number);
    write_node_notes(self, node, &macro);
    (void)fprintf(self->stream, "#define %s", macro.text);
    size_t count = 0;
    for (size_t i = 0; i < self->object_count; i++) {
        const uint8_t way = self->listed[i]->ways[node->position];
        if (way) {
            const char *mode = !(way & TSI_WAY_WRITE) ? "TS_READ" : node->each ? "TS_WRITE_EACH" : "TS_WRITE";
            (void)fprintf(self->stream, "%s \\\n    %s(%s)",
                          count++ > 0 ? ","
                          : has_own   ? " ,"
                                      : " TS_USES(",
                          mode, self->listed[i]->name.text);
        }
    }
    (void)fputs(has_own ? "\n" : count > 0 ? ")\n" : " TS_NO_USES\n", self->stream);
}

/* ---- The whole ---- */

static void write_warnings(const writer *self)
{
    (void)fputs(
        "\n/* Warning: this covers only the paths that ran, so keep audit on as you play the others. It lacks what\n"
        " * nodes share in code that is not audited, such as libraries, files and drivers. Order those yourself. */\n",
        self->stream);
    write_parts(self, NULL, "Warning: only atomics touch ", ". It gets no object, so their order may change.");
    if (self->learner->pattern_count == TSI_PATTERNS) {
        (void)fputs("/* Warning: the nodes share bytes in too many ways to tell apart, so one object has many. */\n",
                    self->stream);
    }
}

void tsi_learner_write(tsi_learner *self, unsigned workers, FILE *stream)
{
    tsi_sources_add_live(self);
    writer text = {.learner = self, .stream = stream};
    collect_members(&text);
    make_objects(&text);
    write_name(&text, "/* The uses that audit has learned for the graph \"", self->graph->name, "\". */\n");
    (void)fputs("#include <ts/ts.h>\n\n", stream);
    write_objects(&text);
    for (size_t i = 0; i < self->node_count; i++) {
        write_uses(&text, self->graph->plan.order[i]);
    }
    write_warnings(&text);

    uint8_t **ways = (uint8_t **)tsi_audit_allocate((text.object_count + 1) * sizeof *ways);
    for (size_t i = 0; i < text.object_count; i++) {
        ways[i] = text.objects[i].ways;
    }
    tsi_learner_write_speed(self, ways, text.object_count, workers, stream);
    for (size_t i = 0; i < text.object_count; i++) {
        free(ways[i]);
    }
    free((void *)ways);
    free((void *)text.listed);
    free(text.objects);
    free(text.members);
    tsi_map_free(&text.names);
}
