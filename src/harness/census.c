/* One list under one lock, which is taken before an object's. */
#include "harness/census.h"

#include "pipe/marker.h"

#if TSI_WATCHING

static tsi_lock lock;
static tsi_list objects;
TSI_FORGET_AT_FORK(lock);
TSI_FORGET_AT_FORK(objects);

static ts_guarded *object_at(tsi_node *node) { return TSI_CONTAINER(node, ts_guarded, in_census); }

void tsi_census_add(ts_guarded *object)
{
    tsi_lock_acquire(&lock);
    tsi_list_append(&objects, &object->in_census);
    tsi_lock_release(&lock);
}

void tsi_census_remove(ts_guarded *object)
{
    tsi_lock_acquire(&lock);
    tsi_list_remove(&objects, &object->in_census);
    tsi_lock_release(&lock);
}

tsi_label tsi_census_label(const ts_guarded *object)
{
    tsi_label label = {"an object that has since been destroyed"};
    tsi_lock_acquire(&lock);
    TSI_LIST_EACH(node, &objects) {
        if (object_at(node) == object) {
            label = tsi_object_label(object);
            break;
        }
    }
    tsi_lock_release(&lock);
    return label;
}

/* `holders` also counts the links of turns that are still waiting for some other object. */
static size_t grants_on(ts_guarded *object)
{
    tsi_lock_acquire(&object->lock);
    if (tsi_load(&object->holders) & TSI_PIPE_LEASED) {
        tsi_lease_revoke_on(object); /* which counts the nodes that are inside it */
    }
    const size_t holders = tsi_load(&object->holders) & ~(size_t)TSI_PIPE_LEASED;
    size_t count = holders / TSI_PIPE_READER + (holders & TSI_PIPE_WRITER);
    TSI_LIST_EACH(node, &object->queue) {
        const tsi_link *link = TSI_CONTAINER(node, tsi_link, in_queue);
        if (!link->granted) {
            break;
        }
        count -= tsi_load(&link->turn->missing) > 0;
    }
    tsi_lock_release(&object->lock);
    return count;
}

size_t tsi_census_count_grants(void)
{
    size_t count = 0;
    tsi_lock_acquire(&lock);
    TSI_LIST_EACH(node, &objects) {
        ts_guarded *object = object_at(node);
        count += tsi_load(&object->holders) && !tsi_is_marker(object) ? grants_on(object) : 0;
    }
    tsi_lock_release(&lock);
    return count;
}

#endif
