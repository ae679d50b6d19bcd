/* A stable sort by numeric keys, in linear time. */
#ifndef TSI_RADIX_H
#define TSI_RADIX_H

#include <stddef.h>
#include <stdint.h>

typedef struct tsi_keyed {
    uint64_t key;
    union {
        void *pointer;
        size_t number;
    };
} tsi_keyed;

/* Room for so many items, and for sorting them. NULL if there is no memory. tsi_free frees it. */
tsi_keyed *tsi_keyed_allocate(uint64_t capacity);

/* `items` is from tsi_keyed_allocate. */
void tsi_keyed_sort(tsi_keyed *items, size_t count);

#endif
