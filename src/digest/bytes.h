/* Numbers as little-endian bytes, and a cursor that reads bytes which may be anything. */
#ifndef TSI_BYTES_H
#define TSI_BYTES_H

#include "platform/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { TSI_WORD = 8 };

/* Compilers make one load of each. */
static TSI_ALWAYS_INLINE uint64_t tsi_half_word_at(const uint8_t *at)
{
    return (uint32_t)at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static TSI_ALWAYS_INLINE uint64_t tsi_word_at(const uint8_t *at)
{
    return tsi_half_word_at(at) | tsi_half_word_at(at + 4) << 32;
}

/* Returns the byte after it. */
static inline uint8_t *tsi_word_put(uint8_t *at, uint64_t word)
{
    for (unsigned i = 0; i < TSI_WORD; i++) {
        at[i] = (uint8_t)(word >> 8 * i);
    }
    return at + TSI_WORD;
}

typedef struct tsi_byte_reader {
    const uint8_t *at;
    size_t left;
    bool has_overrun; /* Each read past the end gives 0 or "". */
} tsi_byte_reader;

static inline bool tsi_byte_reader_skip(tsi_byte_reader *cursor, size_t size)
{
    cursor->has_overrun |= size > cursor->left;
    if (!cursor->has_overrun) {
        cursor->at += size;
        cursor->left -= size;
    }
    return !cursor->has_overrun;
}

static inline uint64_t tsi_byte_reader_word(tsi_byte_reader *cursor)
{
    const uint8_t *word = cursor->at;
    return tsi_byte_reader_skip(cursor, TSI_WORD) ? tsi_word_at(word) : 0;
}

static inline const char *tsi_byte_reader_text(tsi_byte_reader *cursor)
{
    const uint8_t *text = cursor->at;
    const uint8_t *end = cursor->has_overrun ? NULL : memchr(text, 0, cursor->left);
    return tsi_byte_reader_skip(cursor, end ? (size_t)(end - text) + 1 : SIZE_MAX) ? (const char *)text : "";
}

#endif
