/* An intrusive set of addresses that needs no memory of its own: a digital search tree on their hashes.
 *
 * A node is added as a leaf and never moves. So the one that was added last can always be removed, by clearing its
 * slot. The depth is about the logarithm of the size, and at most 65. */
#ifndef TSI_ADDRESS_TREE_H
#define TSI_ADDRESS_TREE_H

#include <stddef.h>
#include <stdint.h>

typedef struct tsi_address_node {
    const void *address;
    struct tsi_address_node *children[2];
} tsi_address_node;

/* The slot that holds the address's node, or the empty one in which that belongs. */
static inline tsi_address_node **tsi_address_slot(tsi_address_node **root, const void *address)
{
    tsi_address_node **slot = root;
    for (uint64_t path = (uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15); *slot && (*slot)->address != address;
         path <<= 1) {
        slot = &(*slot)->children[path >> 63];
    }
    return slot;
}

static inline tsi_address_node *tsi_address_find(tsi_address_node *root, const void *address)
{
    return *tsi_address_slot(&root, address);
}

#endif
