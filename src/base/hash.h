/* Spreading addresses and text over a table, and numbers over a tree. */
#ifndef TSI_HASH_H
#define TSI_HASH_H

#include <stddef.h>
#include <stdint.h>

/* 32 bits, of which any may be masked off. */
static inline size_t tsi_hash(uintptr_t value) { return (size_t)(value * UINT64_C(0x9e3779b97f4a7c15) >> 32); }

#define TSI_HASH_OF_NO_TEXT UINT64_C(0xcbf29ce484222325)

/* FNV-1a, which goes on from the hash of the text before. */
static inline uint64_t tsi_hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++) {
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    }
    return hash;
}

/* 64 bits whose order shows no pattern, whatever the values are. No two values give the same. */
static inline uint64_t tsi_scramble(uint64_t value)
{
    const uint64_t mixed = value * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

#endif
