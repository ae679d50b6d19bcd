/* An interval tree under one lock: a treap ordered by `begin`, whose priorities are hashed addresses. */
#include "harness/regions.h"

#include "base/audit_hooks.h"
#include "base/hash.h"
#include "pipe/pipe.h"

struct tsi_regions_version tsi_regions_version = {{1}};

static tsi_lock lock;
static tsi_region *root;
TSI_FORGET_AT_FORK(lock);
TSI_FORGET_AT_FORK(root);

static uint64_t priority_of(const tsi_region *region) { return tsi_scramble((uintptr_t)region); }

/* Which child of `node` leads to `region`. */
static size_t side_of(const tsi_region *region, const tsi_region *node)
{
    return region->begin != node->begin ? region->begin > node->begin : (uintptr_t)region > (uintptr_t)node;
}

static tsi_region *set_child(tsi_region *node, size_t side, tsi_region *child)
{
    node->children[side] = child;
    node->subtree_end = node->end;
    for (size_t i = 0; i < 2; i++) {
        if (node->children[i] && node->children[i]->subtree_end > node->subtree_end) {
            node->subtree_end = node->children[i]->subtree_end;
        }
    }
    return node;
}

static tsi_region *insert(tsi_region *node, tsi_region *region)
{
    if (!node) {
        region->children[0] = NULL;
        return set_child(region, 1, NULL);
    }
    const size_t side = side_of(region, node);
    tsi_region *child = insert(node->children[side], region);
    if (priority_of(child) <= priority_of(node)) {
        return set_child(node, side, child);
    }
    return set_child(child, !side, set_child(node, side, child->children[!side]));
}

static tsi_region *concatenate(tsi_region *left, tsi_region *right)
{
    if (!left || !right) {
        return left ? left : right;
    }
    if (priority_of(left) > priority_of(right)) {
        return set_child(left, 1, concatenate(left->children[1], right));
    }
    return set_child(right, 0, concatenate(left, right->children[0]));
}

static tsi_region *erase(tsi_region *node, const tsi_region *region)
{
    if (node == region) {
        return concatenate(node->children[0], node->children[1]);
    }
    const size_t side = side_of(region, node);
    return set_child(node, side, erase(node->children[side], region));
}

static void mark_overlaps(const tsi_region *node, const tsi_region *region)
{
    for (; node && node->subtree_end > region->begin; node = node->children[1]) {
        mark_overlaps(node->children[0], region);
        if (node->begin >= region->end) {
            return;
        }
        if (node->end > region->begin && node->object != region->object) {
            const bool inside = region->end - region->begin <= node->end - node->begin;
            tsi_store(&(inside ? node : region)->object->record.overlapped, true);
        }
    }
}

static const tsi_region *smallest_around(const tsi_region *node, uintptr_t address, const tsi_region *best)
{
    for (; node && node->subtree_end > address; node = node->children[1]) {
        best = smallest_around(node->children[0], address, best);
        if (node->begin > address) {
            break;
        }
        /* Of two with the same extent, the inner is the one that adopted the other's memory. */
        const uintptr_t size = node->end - node->begin;
        if (node->end > address && (!best || size < best->end - best->begin ||
                                    (size == best->end - best->begin && node->serial > best->serial))) {
            best = node;
        }
    }
    return best;
}

void tsi_region_add(tsi_region *region)
{
    static uint64_t serial;
    tsi_lock_acquire(&lock);
    region->serial = serial++;
    mark_overlaps(root, region);
    root = insert(root, region);
    tsi_add(&tsi_regions_version.number, 1);
    tsi_lock_release(&lock);
    TSI_AUDIT(region_changed(region));
}

void tsi_region_remove(tsi_region *region)
{
    tsi_lock_acquire(&lock);
    root = erase(root, region);
    tsi_add(&tsi_regions_version.number, 1);
    tsi_lock_release(&lock);
    TSI_AUDIT(region_changed(region));
}

static tsi_region *find_within(tsi_region *node, uintptr_t begin, uintptr_t end, bool is_block,
                               const tsi_region *except)
{
    for (; node && node->subtree_end > begin; node = node->children[1]) {
        tsi_region *found = find_within(node->children[0], begin, end, is_block, except);
        if (found || node->begin >= end) {
            return found;
        }
        const bool overlaps = is_block ? node->end > begin : node->begin >= begin;
        if (overlaps && node->is_block == is_block && node != except) {
            return node;
        }
    }
    return NULL;
}

tsi_region *tsi_region_find_block(uintptr_t begin, uintptr_t end, const tsi_region *except)
{
    tsi_lock_acquire(&lock);
    tsi_region *region = find_within(root, begin, end, true, except);
    tsi_lock_release(&lock);
    return region;
}

tsi_extent tsi_region_find_block_extent(uintptr_t begin, uintptr_t end)
{
    tsi_lock_acquire(&lock);
    const tsi_region *region = find_within(root, begin, end, true, NULL);
    const tsi_extent found =
        region ? (tsi_extent){region->begin, region->end, region->begin, region->object} : (tsi_extent){0};
    tsi_lock_release(&lock);
    return found;
}

const ts_guarded *tsi_region_find_inner(const tsi_region *outer)
{
    tsi_lock_acquire(&lock);
    const tsi_region *region = find_within(root, outer->begin, outer->end, false, outer);
    const ts_guarded *inner = region ? region->object : NULL;
    tsi_lock_release(&lock);
    return inner;
}

/* Shrinks the span until no region begins or ends inside it. */
static void narrow(const tsi_region *node, uintptr_t address, tsi_extent *span)
{
    for (; node && node->subtree_end > span->begin; node = node->children[1]) {
        if (node->subtree_end <= address) {
            span->begin = node->subtree_end;
            return;
        }
        narrow(node->children[0], address, span);
        if (node->begin > address) {
            span->end = node->begin < span->end ? node->begin : span->end;
            return;
        }
        const uintptr_t below = node->end <= address ? node->end : node->begin;
        span->begin = below > span->begin ? below : span->begin;
        span->end = node->end > address && node->end < span->end ? node->end : span->end;
    }
}

tsi_extent tsi_region_span(uintptr_t address)
{
    tsi_extent span = {.end = UINTPTR_MAX};
    tsi_lock_acquire(&lock);
    narrow(root, address, &span);
    const tsi_region *region = smallest_around(root, address, NULL);
    if (region) {
        span.object = region->object;
        span.origin = region->begin;
    }
    tsi_lock_release(&lock);
    return span;
}
