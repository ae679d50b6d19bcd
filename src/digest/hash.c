/* The XXH64 algorithm. Stored digests depend on its every bit. */
#include "digest/bytes.h"

#include <ts/digest.h>

#define PRIME_1 UINT64_C(0x9e3779b185ebca87)
#define PRIME_2 UINT64_C(0xc2b2ae3d27d4eb4f)
#define PRIME_3 UINT64_C(0x165667b19e3779f9)
#define PRIME_4 UINT64_C(0x85ebca77c2b2ae63)
#define PRIME_5 UINT64_C(0x27d4eb2f165667c5)

enum { STRIPE = 4 * TSI_WORD };

static TSI_ALWAYS_INLINE uint64_t rotate(uint64_t bits, unsigned by) { return bits << by | bits >> (64 - by); }

static TSI_ALWAYS_INLINE uint64_t absorb(uint64_t lane, uint64_t word)
{
    return rotate(lane + word * PRIME_2, 31) * PRIME_1;
}

static uint64_t merge(uint64_t hash, uint64_t lane) { return (hash ^ absorb(0, lane)) * PRIME_1 + PRIME_4; }

static uint64_t hash_stripes(uint64_t seed, const uint8_t *at, size_t count)
{
    uint64_t a = seed + PRIME_1 + PRIME_2, b = seed + PRIME_2, c = seed, d = seed - PRIME_1;
    for (; count > 0; count--, at += STRIPE) {
        a = absorb(a, tsi_word_at(at));
        b = absorb(b, tsi_word_at(at + 8));
        c = absorb(c, tsi_word_at(at + 16));
        d = absorb(d, tsi_word_at(at + 24));
    }
    const uint64_t sum = rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18);
    return merge(merge(merge(merge(sum, a), b), c), d);
}

uint64_t ts_hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const uint8_t *all = bytes;
    hash = (size >= STRIPE ? hash_stripes(hash, all, size / STRIPE) : hash + PRIME_5) + size;
    size_t done = size - size % STRIPE;
    for (; size - done >= TSI_WORD; done += TSI_WORD) {
        hash = rotate(hash ^ absorb(0, tsi_word_at(all + done)), 27) * PRIME_1 + PRIME_4;
    }
    if (size - done >= TSI_WORD / 2) {
        hash = rotate(hash ^ tsi_half_word_at(all + done) * PRIME_1, 23) * PRIME_2 + PRIME_3;
        done += TSI_WORD / 2;
    }
    for (; done < size; done++) {
        hash = rotate(hash ^ all[done] * PRIME_5, 11) * PRIME_1;
    }
    hash = (hash ^ hash >> 33) * PRIME_2;
    hash = (hash ^ hash >> 29) * PRIME_3;
    return hash ^ hash >> 32;
}
