/* Sorting in place. The C library's qsort may call malloc, which would go around the user's allocator. */
#ifndef TSI_SORT_H
#define TSI_SORT_H

#include "platform/compiler.h"

#include <stdbool.h>
#include <stddef.h>

/* TSI_DEFINE_SORT(name, type, is_before) defines `static void name(type *items, size_t count)`, where
 * `bool is_before(type const *, type const *)` is a strict order. The sort is not stable, and takes n log n at worst.
 *
 * It inserts for as long as that has been cheap, which finishes a short list or one that is nearly in order. Then it
 * turns to heapsort. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot have them */
#define TSI_DEFINE_SORT(name, type, is_before) \
    static void name##_sink(type *heap, size_t count, size_t at, type item) \
    { \
        for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) { \
            child += child + 1 < count && is_before(&heap[child], &heap[child + 1]); \
            if (!is_before(&item, &heap[child])) { \
                break; \
            } \
            heap[at] = heap[child]; \
        } \
        heap[at] = item; \
    } \
\
    static TSI_NOINLINE void name##_by_heap(type *items, size_t count) \
    { \
        for (size_t at = count / 2; at-- > 0;) { \
            name##_sink(items, count, at, items[at]); \
        } \
        while (--count > 0) { \
            type last = items[count]; \
            items[count] = items[0]; \
            name##_sink(items, count, 0, last); \
        } \
    } \
\
    static void name(type *items, size_t count) \
    { \
        size_t moves = 0; \
        for (size_t sorted = 1; sorted < count; sorted++) { \
            if (moves > 256 + 4 * count) { \
                name##_by_heap(items, count); \
                return; \
            } \
            type item = items[sorted]; \
            size_t at = sorted; \
            for (; at > 0 && is_before(&item, &items[at - 1]); at--, moves++) { \
                items[at] = items[at - 1]; \
            } \
            items[at] = item; \
        } \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
