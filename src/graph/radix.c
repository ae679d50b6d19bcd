/* A radix sort, from the lowest byte up. It skips the bytes in which all the keys agree. */
#include "graph/radix.h"

#include "graph/graph.h"

#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, KEY_BITS = 64 };

tsi_keyed *tsi_keyed_allocate(uint64_t capacity)
{
    const size_t each = 2 * sizeof(tsi_keyed);
    return capacity < SIZE_MAX / each ? tsi_block_allocate(tsi_thread_self()->cache, (size_t)capacity * each) : NULL;
}

static size_t digit_of(uint64_t key, unsigned shift) { return (size_t)(key >> shift) % DIGITS; }

static void sort_by_digit(const tsi_keyed *from, tsi_keyed *to, size_t count, unsigned shift)
{
    size_t next[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        next[digit_of(from[i].key, shift) + 1]++;
    }
    for (size_t digit = 1; digit < DIGITS; digit++) {
        next[digit] += next[digit - 1];
    }
    for (size_t i = 0; i < count; i++) {
        to[next[digit_of(from[i].key, shift)]++] = from[i];
    }
}

void tsi_keyed_sort(tsi_keyed *items, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++) {
        differing |= items[i].key ^ items[0].key;
    }
    tsi_keyed *sorted = items;
    for (unsigned shift = 0; shift < KEY_BITS; shift += DIGIT_BITS) {
        if (digit_of(differing, shift) != 0) {
            tsi_keyed *other = sorted == items ? items + count : items;
            sort_by_digit(sorted, other, count, shift);
            sorted = other;
        }
    }
    if (sorted != items) {
        memcpy(items, sorted, count * sizeof *items);
    }
}
