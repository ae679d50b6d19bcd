#include "digest/layout.h"

#include "base/sort.h"

/* ---- What a node writes ---- */

/* Its result is one use more. */
static size_t count_uses(const ts_graph_node *node) { return node->use_count + (node->result_object != NULL); }

/* The object that a use stands for, or NULL. That of a commit is its target. */
static ts_use plain_use(ts_use use)
{
    use = tsi_is_journal_use(use) ? tsi_marker_of(use.object)->implied : use;
    return use.object && !tsi_is_marker(use.object) ? use : (ts_use){NULL, TS_MODE_READ};
}

/* The object to hash for that use, or NULL. A publish swaps the front and then the previous version, which only gets
 * what the front had. */
static ts_guarded *hashed_object(const ts_graph_node *node, size_t index)
{
    const ts_use use = plain_use(node->uses[index]);
    const bool is_previous = use.mode == TSI_MODE_SWAP && index > 0 && node->uses[index - 1].mode == TSI_MODE_SWAP;
    if (use.mode == TS_MODE_READ || is_previous || use.object->hash == TS_UNHASHED) {
        return NULL;
    }
    return use.object->hash || use.object->size > 0 ? use.object : NULL;
}

static size_t count_writes(const ts_graph_node *node)
{
    size_t count = 0;
    for (size_t i = 0; i < count_uses(node); i++) {
        count += hashed_object(node, i) != NULL;
    }
    return count;
}

/* ---- The shape ---- */

/* With no `bytes`, it only measures. */
typedef struct encoder {
    uint8_t *bytes;
    size_t size;
} encoder;

static void put(encoder *self, const void *bytes, size_t size)
{
    if (self->bytes) {
        memcpy(self->bytes + self->size, bytes, size);
    }
    self->size += size;
}

static void put_word(encoder *self, uint64_t word)
{
    uint8_t bytes[TSI_WORD];
    tsi_word_put(bytes, word);
    put(self, bytes, sizeof bytes);
}

/* A site goes without its folders, which differ from build to build. */
static void put_title(encoder *self, const char *name, ts_site site)
{
    site = site ? site : "";
    for (const char *at = site; *at; at++) {
        site = *at == '/' || *at == '\\' ? at + 1 : site;
    }
    put(self, name, strlen(name) + 1);
    put(self, site, strlen(site) + 1);
}

static void put_graph(encoder *self, const ts_graph *graph, ts_guarded *const *written, size_t write_count)
{
    put_word(self, graph->node_count);
    put_word(self, write_count);
    put_title(self, graph->name, graph->site);
    for (size_t position = 0; position < graph->node_count; position++) {
        const ts_graph_node *node = graph->plan.order[position];
        const size_t count = count_writes(node);
        put_title(self, node->name, node->site);
        put_word(self, count);
        for (size_t i = 0; i < count; i++, written++) {
            put_title(self, (*written)->name, (*written)->site);
            put_word(self, (*written)->hash ? TSI_OWN_HASH : (*written)->size);
        }
    }
}

static tsi_shape *create_shape(const ts_graph *graph, ts_guarded *const *written, size_t write_count)
{
    encoder measured = {0};
    put_graph(&measured, graph, written, write_count);
    encoder encoded = {.bytes = tsi_memory_allocate(TSI_TS_HEAP, measured.size)};
    tsi_shape *shape = NULL;
    if (encoded.bytes) {
        put_graph(&encoded, graph, written, write_count);
        tsi_shape_decode(encoded.bytes, encoded.size, TSI_TS_HEAP, &shape);
    }
    tsi_memory_free(TSI_TS_HEAP, encoded.bytes);
    return shape;
}

/* ---- The layout ---- */

static bool comes_before(const tsi_extent *a, const tsi_extent *b)
{
    return a->begin != b->begin ? (uintptr_t)a->begin < (uintptr_t)b->begin : a->size > b->size;
}

TSI_DEFINE_SORT(sort, tsi_extent, comes_before)

static void sort_extents(tsi_layout *self)
{
    sort(self->extents, self->extent_count);
    size_t kept = 0;
    for (size_t i = 0; i < self->extent_count; i++) {
        if (kept == 0 || comes_before(&self->extents[kept - 1], &self->extents[i])) {
            self->extents[kept++] = self->extents[i];
        }
    }
    self->extent_count = kept;
}

/* Returns the number of writes. */
static size_t list_objects(tsi_layout *self, const ts_graph *graph)
{
    size_t write_count = 0;
    for (size_t position = 0; position < graph->node_count; position++) {
        const ts_graph_node *node = graph->plan.order[position];
        for (size_t i = 0; i < count_uses(node); i++) {
            const ts_guarded *object = plain_use(node->uses[i]).object;
            if (object && object->size > 0 && object->write_mode == TS_MODE_WRITE) {
                self->extents[self->extent_count++] = (tsi_extent){object->value, object->size};
            }
            self->written[write_count] = hashed_object(node, i);
            write_count += self->written[write_count] != NULL;
        }
    }
    sort_extents(self);
    return write_count;
}

tsi_layout *tsi_layout_create(const ts_graph *graph)
{
    size_t uses = 0;
    for (size_t position = 0; position < graph->node_count; position++) {
        uses += count_uses(graph->plan.order[position]);
    }
    tsi_layout *self = tsi_memory_allocate(TSI_TS_HEAP, sizeof *self + uses * (sizeof(tsi_extent) + sizeof(void *)));
    if (!self) {
        return NULL;
    }
    self->extents = (tsi_extent *)(void *)(self + 1);
    self->written = (ts_guarded **)(void *)(self->extents + uses);
    self->shape = create_shape(graph, self->written, list_objects(self, graph));
    if (!self->shape) {
        tsi_layout_destroy(self);
        return NULL;
    }
    return self;
}

void tsi_layout_destroy(tsi_layout *layout)
{
    tsi_shape_release(layout->shape);
    tsi_memory_free(TSI_TS_HEAP, layout);
}

/* ---- Hashing ---- */

static size_t first_after(const tsi_layout *self, const tsi_extent *extent)
{
    size_t low = 0;
    for (size_t high = self->extent_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (comes_before(extent, &self->extents[middle])) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/* It leaves out any object that was adopted inside this one, which another node may be writing. */
static uint64_t hash_own_bytes(const tsi_layout *self, tsi_extent whole)
{
    uint64_t hash = 0;
    size_t done = 0;
    for (size_t i = first_after(self, &whole); i < self->extent_count; i++) {
        const size_t begin = (uintptr_t)self->extents[i].begin - (uintptr_t)whole.begin;
        if (begin >= whole.size) {
            break;
        }
        hash = begin > done ? ts_hash_bytes(hash, whole.begin + done, begin - done) : hash;
        done = begin + self->extents[i].size > done ? begin + self->extents[i].size : done;
    }
    return done < whole.size ? ts_hash_bytes(hash, whole.begin + done, whole.size - done) : hash;
}

/* A publish holds nothing once it has swapped, so this reads the front in a turn of its own. */
static uint64_t hash_front(ts_guarded *front, tsi_body *body)
{
    tsi_link link;
    tsi_turn turn;
    tsi_turn_init(&turn, &TS_READ(front), 1, &link);
    if (!tsi_turn_try(&turn)) {
        tsi_turn_wait(&turn, front->rank, body, NULL, "a digest", body->site);
    }
    TSI_AUDIT(turn_begins(&turn));
    tsi_grants grants = tsi_grants_of(&turn, body->grants);
    body->grants = &grants;
    const uint64_t hash =
        front->hash ? front->hash(front->value, front->hash_user) : ts_hash_bytes(0, front->value, front->size);
    tsi_body_finish(body);
    body->grants = grants.outer;
    tsi_body_loses_rights(body);
    TSI_AUDIT(rights_changed(body));
    TSI_AUDIT(turn_ends(&turn));
    tsi_turn_release(&turn);
    return hash;
}

uint64_t tsi_layout_hash(const tsi_layout *layout, size_t write, tsi_body *body)
{
    ts_guarded *object = layout->written[write];
    if (object->write_mode == TSI_MODE_SWAP) {
        return hash_front(object, body);
    }
    if (!object->hash) {
        return hash_own_bytes(layout, (tsi_extent){object->value, object->size});
    }
    const uint64_t hash = object->hash(object->value, object->hash_user);
    tsi_body_finish(body);
    return hash;
}
