/* Sorting the touched bytes by where they come from.
 *
 * A block in which no two nodes have met is left out, so temporary memory joins nothing. Small blocks of one site and
 * size are taken for one type, and their patterns are joined offset by offset: what happened to one element of a list
 * may happen to any. Large ones keep their own patterns, since a wrapper of malloc gives every array the same site. */
#include "audit/learn.h"

#include "audit/blocks.h"
#include "audit/places.h"
#include "base/hash.h"

#include <pthread.h>
#include <string.h>
#include <ts/timers.h>

enum { LARGEST_JOINED = 512 };

static tsi_memory_source *source_for(tsi_learner *self, tsi_source_kind kind, const char *name, uintptr_t address)
{
    const uint64_t key = tsi_hash_text(tsi_scramble(address) + kind, name);
    tsi_memory_source *source = tsi_map_value(&self->sources, key, sizeof *source);
    source->kind = kind;
    (void)snprintf(source->name.text, sizeof source->name.text, "%s", name);
    return source;
}

/* Finding a line is slow, and is no part of a node's time. Its folder, or an address in place of it, would differ
 * between machines and runs. */
static tsi_memory_source *source_of_block(tsi_learner *self, const tsi_block *block)
{
    uint64_t key = tsi_code_at(block->place);
    for (size_t i = 0; i < TSI_KEPT_CALLERS; i++) {
        key = tsi_scramble(key) + block->callers[i];
    }
    tsi_memory_source **known = (tsi_memory_source **)tsi_map_value(&self->sites, key, sizeof(tsi_memory_source *));
    if (!*known) {
        const uint64_t before = ts_now();
        const tsi_label origin = tsi_block_origin(block);
        self->start += ts_now() - before;
        const char *slash = strrchr(origin.text, '/');
        const bool has_line = strchr(origin.text, ':') != NULL;
        *known = source_for(self, TSI_IN_HEAP, !has_line ? "" : slash ? slash + 1 : origin.text, has_line ? 0 : key);
    }
    return *known;
}

/* ---- Parts ---- */

/* NULL if the nodes do not conflict. */
static tsi_part *part_for(const tsi_learner *self, tsi_memory_source *source, tsi_pattern pattern)
{
    const tsi_ways *ways = self->ways[pattern];
    if (!ways->is_shared || !ways->is_written) {
        return NULL;
    }
    tsi_part *part = tsi_map_value(&source->parts, pattern, sizeof *part);
    part->source = source;
    part->ways = ways;
    return part;
}

/* Ranges come in the order of their offsets. */
static void add_range(tsi_part *part, size_t begin, size_t end)
{
    if (!part) {
        return;
    }
    if (part->ranges == 0) {
        part->begin = part->last = begin;
        part->ranges = 1;
    } else if (begin != part->limit) {
        const bool is_even = part->ranges == 1 || begin - part->last == part->stride;
        part->stride = is_even && part->limit - part->last == part->end - part->begin ? begin - part->last : 0;
        part->last = begin;
        part->ranges++;
    }
    part->limit = end;
    part->end = part->ranges == 1 ? end : part->end;
}

static void add_whole(tsi_learner *self, tsi_memory_source *source, uintptr_t begin, size_t size)
{
    source->size = size;
    source->layouts++;
    TSI_EACH_STREAK(streak, self, begin, begin + size) {
        add_range(part_for(self, source, *streak.patterns), streak.begin - begin, streak.end - begin);
    }
}

static void add_block(tsi_learner *self, const tsi_block *block, bool is_freed)
{
    tsi_memory_source *source = source_of_block(self, block);
    if (block->size > LARGEST_JOINED) {
        add_whole(self, source, block->begin, block->size);
        source->has_freed_large |= is_freed;
        return;
    }
    tsi_pattern *shape = tsi_map_value(&source->shapes, block->size, (block->size + 1) * sizeof *shape);
    TSI_EACH_STREAK(streak, self, block->begin, block->begin + block->size) {
        tsi_pattern from = *streak.patterns, to = from;
        for (size_t i = streak.begin - block->begin; i < streak.end - block->begin; i++) {
            if (shape[i] != from) {
                from = shape[i];
                to = tsi_pattern_join(self, from, *streak.patterns);
            }
            shape[i] = to;
        }
    }
}

void tsi_sources_add_freed(tsi_learner *self, uintptr_t begin, uintptr_t end, bool is_block)
{
    TSI_EACH_STREAK(streak, self, begin, end) {
        tsi_block block;
        if (!self->ways[*streak.patterns]->is_shared) {
            continue;
        }
        if (is_block && tsi_block_find(streak.begin, &block)) {
            add_block(self, &block, true);
            streak.end = block.begin + block.size > streak.end ? block.begin + block.size : streak.end;
        } else {
            part_for(self, source_for(self, TSI_IN_OTHER, "", 0), *streak.patterns);
        }
    }
}

/* ---- What is still there ---- */

/* The calling thread's. A local variable has no name, so offsets count from the lowest argument of a node there. */
typedef struct stack {
    uintptr_t low, high, origin;
} stack;

static stack find_stack(const tsi_learner *self)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    stack found = {(uintptr_t)low, (uintptr_t)low + size, UINTPTR_MAX};
    for (size_t i = 0; i < self->node_count; i++) {
        const uintptr_t arg = (uintptr_t)self->graph->plan.order[i]->arg;
        found.origin = arg >= found.low && arg < found.high && arg < found.origin ? arg : found.origin;
    }
    return found;
}

/* Adds the streak, or all of the block or the variable in which it begins. Returns the end of what it has added. */
static uintptr_t add_around(tsi_learner *self, const tsi_streak *streak, const stack *own)
{
    tsi_block block;
    tsi_os_symbol symbol;
    if (tsi_block_find(streak->begin, &block) && block.size > 0) {
        add_block(self, &block, false);
        return block.begin + block.size;
    }
    if (tsi_engine->find_symbol(streak->begin, &symbol) && streak->begin - symbol.begin < symbol.size) {
        add_whole(self, source_for(self, TSI_IN_GLOBAL, symbol.name, symbol.begin), symbol.begin, symbol.size);
        return symbol.begin + symbol.size;
    }
    const bool on_stack = streak->begin >= own->low && streak->begin < own->high;
    tsi_memory_source *source = source_for(self, on_stack ? TSI_IN_STACK : TSI_IN_OTHER, "", 0);
    tsi_part *part = part_for(self, source, *streak->patterns);
    if (on_stack && streak->begin >= own->origin) {
        source->layouts = 1;
        add_range(part, streak->begin - own->origin, streak->end - own->origin);
    }
    return streak->end;
}

static void add_shapes(const tsi_learner *self, tsi_memory_source *source)
{
    for (size_t i = 0; i < source->shapes.count; i++) {
        const tsi_pattern *shape = source->shapes.entries[i].value;
        source->size = source->shapes.entries[i].key;
        source->layouts++;
        for (size_t offset = 0; offset < source->size; offset++) {
            add_range(part_for(self, source, shape[offset]), offset, offset + 1);
        }
    }
}

static void drop_ranges(tsi_memory_source *source)
{
    for (size_t i = 0; i < source->parts.count; i++) {
        tsi_part *part = source->parts.entries[i].value;
        *part = (tsi_part){.source = source, .ways = part->ways};
    }
}

void tsi_sources_add_live(tsi_learner *self)
{
    for (size_t i = 0; i < self->sources.count; i++) {
        tsi_memory_source *source = self->sources.entries[i].value;
        source->layouts = source->has_freed_large ? 2 : 0;
        drop_ranges(source);
    }
    const stack own = find_stack(self);
    TSI_EACH_STREAK(streak, self, 0, UINTPTR_MAX) {
        if (self->ways[*streak.patterns]->is_shared) {
            streak.end = add_around(self, &streak, &own);
        }
    }
    for (size_t i = 0; i < self->sources.count; i++) {
        tsi_memory_source *source = self->sources.entries[i].value;
        add_shapes(self, source);
        if (source->layouts != 1) {
            drop_ranges(source);
        }
    }
}

void tsi_sources_free(tsi_learner *self)
{
    for (size_t i = 0; i < self->sources.count; i++) {
        tsi_memory_source *source = self->sources.entries[i].value;
        tsi_map_free(&source->shapes);
        tsi_map_free(&source->parts);
    }
    tsi_map_free(&self->sources);
    tsi_map_free(&self->sites);
}
