/* The heap blocks that objects own. Each is a region, and is in its object's list. One lock guards
 * all of those lists, and is taken before the regions' own. */
#include "harness/blocks.h"

#include "harness/regions.h"
#include "pipe/grants.h"

typedef struct block {
    tsi_region region;
    tsi_node in_object;
} block;

static tsi_lock lock;
TSI_FORGET_AT_FORK(lock);

static block *block_at(tsi_node *node) { return TSI_CONTAINER(node, block, in_object); }

static void forget(block *entry)
{
    tsi_list_remove(&entry->region.object->record.blocks, &entry->in_object);
    tsi_region_remove(&entry->region);
    tsi_free(tsi_thread_self()->cache, entry);
}

static block *find(uintptr_t begin, uintptr_t end)
{
    tsi_region *region = tsi_region_find_block(begin, end, NULL);
    return region ? TSI_CONTAINER(region, block, region) : NULL;
}

static block *find_own(const ts_guarded *object, uintptr_t begin)
{
    block *entry = find(begin, begin + 1);
    return entry && entry->region.object == object && entry->region.begin == begin ? entry : NULL;
}

static ts_status add(ts_guarded *object, uintptr_t begin, uintptr_t end)
{
    block *earlier = find_own(object, begin);
    const tsi_region *rival = tsi_region_find_block(begin, end, earlier ? &earlier->region : NULL);
    if (rival) {
        return TSI_ERROR(TS_INVALID,
                         "ts_guarded_register_block: the block for %s overlaps one of %s; was that one freed and "
                         "not unregistered?",
                         tsi_object_label(object).text, tsi_object_label(rival->object).text);
    }
    block *entry = tsi_block_allocate(tsi_thread_self()->cache, sizeof *entry);
    if (!entry) {
        return TSI_ERROR(TS_NO_MEMORY, "ts_guarded_register_block: no memory to record a block of %s",
                         tsi_object_label(object).text);
    }
    if (earlier) {
        forget(earlier);
    }
    entry->region = (tsi_region){.begin = begin, .end = end, .object = object, .is_block = true};
    tsi_list_append(&object->record.blocks, &entry->in_object);
    tsi_region_add(&entry->region);
    return TS_OK;
}

ts_status tsi_owned_blocks_add(ts_guarded *object, uintptr_t begin, uintptr_t end)
{
    tsi_lock_acquire(&lock);
    const ts_status status = add(object, begin, end);
    tsi_lock_release(&lock);
    return status;
}

void tsi_owned_blocks_remove(const ts_guarded *object, uintptr_t begin)
{
    tsi_lock_acquire(&lock);
    block *entry = find_own(object, begin);
    if (entry) {
        forget(entry);
    }
    tsi_lock_release(&lock);
}

void tsi_owned_blocks_clear(ts_guarded *object)
{
    tsi_lock_acquire(&lock);
    while (object->record.blocks.first) {
        forget(block_at(object->record.blocks.first));
    }
    tsi_lock_release(&lock);
}

static void hand_over(tsi_list blocks, ts_guarded *heir)
{
    heir->record.blocks = blocks;
    TSI_LIST_EACH(node, &blocks) {
        tsi_region *region = &block_at(node)->region;
        tsi_region_remove(region);
        region->object = heir;
        tsi_region_add(region);
    }
}

void tsi_owned_blocks_swap(ts_guarded *first, ts_guarded *second)
{
    tsi_lock_acquire(&lock);
    const tsi_list of_first = first->record.blocks;
    hand_over(second->record.blocks, first);
    hand_over(of_first, second);
    tsi_lock_release(&lock);
}
