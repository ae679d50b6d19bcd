/* Recording how each node touches each byte. The design is at the top of learn.h. */
#include "audit/learn.h"

#include "base/hash.h"
#include "graph/each.h"

#include <stdlib.h>
#include <string.h>
#include <ts/timers.h>

tsi_atomic tsi_learner_count;

static tsi_spin_lock lock;
static tsi_learner *learners;

void tsi_learn_start(void) { tsi_hold_across_forks(&lock, 1); }

/* ---- Maps ---- */

static size_t first_from(const tsi_map *map, uint64_t key)
{
    size_t low = 0;
    for (size_t high = map->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (map->entries[middle].key < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void *tsi_map_value(tsi_map *map, uint64_t key, size_t size)
{
    const size_t at = first_from(map, key);
    if (at < map->count && map->entries[at].key == key) {
        return map->entries[at].value;
    }
    if (map->count == map->capacity) {
        struct tsi_map_entry *old = map->entries;
        map->capacity = 2 * map->capacity + 4;
        map->entries = tsi_audit_allocate(map->capacity * sizeof *old);
        if (old) {
            memcpy(map->entries, old, map->count * sizeof *old);
        }
        free(old);
    }
    memmove(map->entries + at + 1, map->entries + at, (map->count++ - at) * sizeof *map->entries);
    map->entries[at] = (struct tsi_map_entry){key, tsi_audit_allocate(size)};
    return map->entries[at].value;
}

void tsi_map_free(tsi_map *map)
{
    for (size_t i = 0; i < map->count; i++) {
        free(map->entries[i].value);
    }
    free(map->entries);
}

/* ---- Patterns ---- */

static tsi_ways *new_ways(const tsi_learner *self) { return tsi_audit_allocate(sizeof(tsi_ways) + self->node_count); }

static void add_ways(const tsi_learner *self, tsi_ways *into, const tsi_ways *from)
{
    size_t users = 0;
    for (size_t i = 0; i < self->node_count; i++) {
        into->of[i] |= from->of[i];
        users += into->of[i] != 0;
        into->is_written |= (into->of[i] & TSI_WAY_WRITE) != 0;
    }
    into->is_shared = users > 1;
}

/* The pattern that has the ways of the draft and those of `base`. Clears the draft. */
static tsi_pattern finish_draft(tsi_learner *self, tsi_pattern base)
{
    add_ways(self, self->draft, self->ways[base]);
    uint64_t hash = 0;
    for (size_t i = 0; i < self->node_count; i++) {
        hash = hash * 31 + self->draft->of[i];
    }
    enum { BUCKETS = 2 * TSI_PATTERNS };
    size_t at = tsi_hash(tsi_scramble(hash)) % BUCKETS;
    while (self->by_hash[at] && memcmp(self->ways[self->by_hash[at]]->of, self->draft->of, self->node_count) != 0) {
        at = (at + 1) % BUCKETS;
    }
    tsi_pattern found = self->by_hash[at];
    if (base == TSI_OVERFLOW || (!found && self->pattern_count == TSI_PATTERNS)) {
        found = TSI_OVERFLOW;
    } else if (!found) {
        found = self->by_hash[at] = (tsi_pattern)self->pattern_count++;
        self->ways[found] = new_ways(self);
    }
    add_ways(self, self->ways[found], self->draft);
    memset(self->draft, 0, sizeof(tsi_ways) + self->node_count);
    return found;
}

tsi_pattern tsi_pattern_join(tsi_learner *self, tsi_pattern one, tsi_pattern other)
{
    if (one == other || one == TSI_UNTOUCHED) {
        return other;
    }
    add_ways(self, self->draft, self->ways[other]);
    return finish_draft(self, one);
}

/* Adds a way of the running node's to some bytes. */
static void touch(tsi_learner *self, tsi_pattern *patterns, size_t count, uint8_t way)
{
    const size_t position = self->running->position;
    for (tsi_pattern *pattern = patterns; pattern < patterns + count; pattern++) {
        if (way & ~self->ways[*pattern]->of[position]) {
            struct tsi_step_taken *step = &self->recent_steps[*pattern % TSI_RECENT];
            if (step->from != *pattern || step->position != position || step->way != way) {
                self->draft->of[position] = way;
                *step = (struct tsi_step_taken){position, *pattern, finish_draft(self, *pattern), way};
            }
            *pattern = step->to;
        }
    }
}

/* ---- Bytes ---- */

static tsi_pattern *patterns_at(tsi_learner *self, uintptr_t address)
{
    const uintptr_t page = address / TSI_PAGE_BYTES;
    struct tsi_map_entry *recent = &self->recent_pages[page % TSI_RECENT];
    if (recent->key != page || !recent->value) {
        *recent = (struct tsi_map_entry){page, tsi_map_value(&self->pages, page, TSI_PAGE_BYTES * sizeof(tsi_pattern))};
    }
    return (tsi_pattern *)recent->value + address % TSI_PAGE_BYTES;
}

/* Short-lived blocks wander over the heap, and would leave ever more pages behind. */
static void drop_page_if_untouched(tsi_learner *self, uintptr_t address)
{
    static const tsi_pattern untouched[TSI_PAGE_BYTES];
    tsi_map *pages = &self->pages;
    const size_t at = first_from(pages, address / TSI_PAGE_BYTES);
    struct tsi_map_entry *page = &pages->entries[at];
    if (memcmp(page->value, untouched, sizeof untouched) == 0) {
        self->recent_pages[page->key % TSI_RECENT].value = NULL;
        free(page->value);
        memmove(page, page + 1, (--pages->count - at) * sizeof *page);
    }
}

bool tsi_next_streak(const tsi_learner *self, uintptr_t begin, uintptr_t end, tsi_streak *found)
{
    const tsi_map *pages = &self->pages;
    for (size_t i = first_from(pages, begin / TSI_PAGE_BYTES); i < pages->count; i++) {
        const uintptr_t page = pages->entries[i].key * TSI_PAGE_BYTES;
        if (page >= end) {
            break;
        }
        tsi_pattern *patterns = pages->entries[i].value;
        const size_t limit = end - page < TSI_PAGE_BYTES ? end - page : TSI_PAGE_BYTES;
        size_t first = begin > page ? begin - page : 0;
        while (first < limit && patterns[first] == TSI_UNTOUCHED) {
            first++;
        }
        size_t after = first;
        while (after < limit && patterns[after] == patterns[first]) {
            after++;
        }
        if (first < limit) {
            *found = (tsi_streak){page + first, page + after, patterns + first};
            return true;
        }
    }
    return false;
}

/* ---- Accesses ---- */

/* NULL unless ts has called the running code. A thread's own code is between frames, or beside them. */
static const tsi_strand *strand_of_work(void)
{
    const tsi_body *body = tsi_audited_body();
    return tsi_body_outermost(body)->kind == TSI_BODY_THREAD || tsi_is_exempt(body) ? NULL : tsi_strand_of(body);
}

static bool works_for_node(const tsi_learner *self, const tsi_strand *strand)
{
    return strand && self->running && tsi_strand_follows(strand, self->first_stretch);
}

static uint8_t way_of(const tsi_strand *strand, ts_mode mode, bool is_atomic)
{
    const unsigned manner = is_atomic ? 0 : strand->locks > 0 ? TSI_WAY_PLAIN : TSI_WAY_PLAIN | TSI_WAY_UNLOCKED;
    return (uint8_t)(TSI_WAY_READ | (mode == TS_MODE_WRITE ? TSI_WAY_WRITE : 0U) | manner);
}

void tsi_learn_access(uintptr_t address, size_t size, ts_mode mode, bool is_atomic)
{
    const tsi_strand *strand = strand_of_work();
    if (!strand) {
        return;
    }
    tsi_spin_acquire(&lock);
    for (tsi_learner *self = learners; self; self = self->next) {
        for (size_t done = 0, step = 0; done < size && works_for_node(self, strand); done += step) {
            step = TSI_PAGE_BYTES - (address + done) % TSI_PAGE_BYTES;
            step = step < size - done ? step : size - done;
            touch(self, patterns_at(self, address + done), step, way_of(strand, mode, is_atomic));
        }
    }
    tsi_spin_release(&lock);
}

void tsi_learn_habit(tsi_habit habit)
{
    const tsi_strand *strand = strand_of_work();
    tsi_spin_acquire(&lock);
    for (tsi_learner *self = learners; self; self = self->next) {
        if (works_for_node(self, strand)) {
            self->nodes[self->running->position].habits |= habit;
        }
    }
    tsi_spin_release(&lock);
}

void tsi_learn_stdio(void)
{
    if (tsi_is_learning()) {
        TSI_INSIDE(tsi_learn_habit(TSI_USES_STDIO));
    }
}

static void forget(tsi_learner *self, uintptr_t begin, uintptr_t end, bool is_block)
{
    tsi_sources_add_freed(self, begin, end, is_block);
    TSI_EACH_STREAK(streak, self, begin, end) {
        memset(streak.patterns, 0, (streak.end - streak.begin) * sizeof(tsi_pattern));
        drop_page_if_untouched(self, streak.begin);
    }
}

void tsi_learn_free(uintptr_t begin, size_t size, bool lasts)
{
    if (!tsi_is_learning()) {
        return;
    }
    const tsi_strand *strand = strand_of_work();
    tsi_spin_acquire(&lock);
    for (tsi_learner *self = learners; self; self = self->next) {
        if (works_for_node(self, strand)) {
            TSI_EACH_STREAK(streak, self, begin, begin + size) {
                touch(self, streak.patterns, streak.end - streak.begin, way_of(strand, TS_MODE_WRITE, false));
            }
        }
        if (!lasts) {
            forget(self, begin, begin + size, true);
        }
    }
    tsi_spin_release(&lock);
}

void tsi_learn_forget(uintptr_t begin, uintptr_t end)
{
    if (!tsi_is_learning()) {
        return;
    }
    tsi_spin_acquire(&lock);
    for (tsi_learner *self = learners; self; self = self->next) {
        forget(self, begin, end, false);
    }
    tsi_spin_release(&lock);
}

/* ---- Nodes and graphs ---- */

/* Takes the lock. The graph has a learner. */
static tsi_learner **lock_learner(const ts_graph *graph)
{
    tsi_spin_acquire(&lock);
    tsi_learner **link = &learners;
    while ((*link)->graph != graph) {
        link = &(*link)->next;
    }
    return link;
}

void tsi_learn_node_begins(const ts_graph_node *node)
{
    if (!node->graph->plan.learns) {
        return;
    }
    tsi_strand *strand = tsi_running_strand();
    if (!strand->stretch) {
        tsi_strand_go_on(strand);
    }
    tsi_learner *self = *lock_learner(node->graph);
    self->running = node;
    self->first_stretch = strand->stretch;
    self->start = ts_now();
    tsi_spin_release(&lock);
}

static bool has_called_its_function(const ts_graph_node *node)
{
    static const size_t none;
    return !node->each || memcmp(node->each->items->value, &none, sizeof none) != 0;
}

void tsi_learn_node_ends(const ts_graph_node *node)
{
    if (!node->graph->plan.learns) {
        return;
    }
    tsi_learner *self = *lock_learner(node->graph);
    self->nodes[node->position].runs += has_called_its_function(node);
    self->nodes[node->position].time += ts_now() - self->start;
    self->running = NULL;
    tsi_spin_release(&lock);
}

static void add_learner(const ts_graph *graph)
{
    /* The first look-up takes the loader's lock, whose holder may free. So it must not be under ours. */
    (void)tsi_engine->find_symbol((uintptr_t)&lock, &(tsi_os_symbol){0});
    tsi_learner *self = tsi_audit_allocate(sizeof *self);
    self->graph = graph;
    self->node_count = graph->node_count;
    self->nodes = tsi_audit_allocate((self->node_count + 1) * sizeof *self->nodes);
    self->draft = new_ways(self);
    while (self->pattern_count <= TSI_OVERFLOW) {
        self->ways[self->pattern_count++] = new_ways(self);
    }
    tsi_spin_acquire(&lock);
    self->next = learners;
    learners = self;
    tsi_add(&tsi_learner_count, 1);
    tsi_spin_release(&lock);
}

void tsi_learning_begins(const ts_graph *graph) { TSI_INSIDE(add_learner(graph)); }

static void remove_learner(const ts_graph *graph)
{
    tsi_learner **link = lock_learner(graph);
    tsi_learner *self = *link;
    *link = self->next;
    tsi_subtract(&tsi_learner_count, 1);
    tsi_spin_release(&lock);
    tsi_sources_free(self);
    tsi_map_free(&self->pages);
    for (size_t i = 0; i < self->pattern_count; i++) {
        free(self->ways[i]);
    }
    free(self->draft);
    free(self->nodes);
    free(self);
}

void tsi_learning_ends(const ts_graph *graph) { TSI_INSIDE(remove_learner(graph)); }

/* NULL if there is no memory. */
static char *text_of(const ts_graph *graph, unsigned workers)
{
    char *text = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&text, &length);
    if (!memory) {
        return NULL;
    }
    tsi_learner_write(*lock_learner(graph), workers, memory);
    tsi_spin_release(&lock);
    const bool has_failed = ferror(memory);
    if (fclose(memory) != 0 || has_failed) {
        free(text);
        return NULL;
    }
    return text;
}

/* The stream may block, so it is written without the lock. */
void tsi_learned_write(const ts_graph *graph, unsigned workers, FILE *stream, ts_status *status)
{
    char *text = NULL;
    TSI_UNAUDITED((void)(text = text_of(graph, workers)));
    *status = text ? TS_OK : TS_NO_MEMORY;
    (void)fputs(text ? text : "", stream);
    TSI_UNAUDITED(free(text));
}
