/* How several threads divide a range of indices among themselves.
 *
 * A cursor is one word that only grows. The indices below it are taken. A claim advances it with one atomic update and
 * owns the indices that it passed, so no index is claimed twice. Once the cursor has reached the end of a range, every
 * claim from that range fails. There are two kinds of claim, and a cursor is used with only one of them.
 *
 *   - tsi_cursor_claim_next takes one index with a fetch-add, and never retries. A claim that fails still advances the
 *     cursor. The end is at most PTRDIFF_MAX and a thread stops at its first failure, so the cursor cannot wrap. For
 *     chunks of a fixed size, let the indices number the chunks: adding a large size could wrap.
 *   - tsi_cursor_claim takes as many indices as a function chooses, with a compare-and-swap. A claim that fails writes
 *     nothing, and a cursor below the range counts as being at its beginning. So one cursor can serve a series of
 *     ascending ranges without a reset, and a thread that is still on an exhausted range takes nothing from the next.
 *
 * Threads that would contend for one cursor use shares, each of which has a cursor on a cache line of its own. A thread
 * exhausts its home share and then each of the others in turn, so any one thread can finish the work alone.
 *
 * A claim says only who does the work. The user must publish the cursors to the claimers, and the results from them. */
#ifndef TSI_RANGE_H
#define TSI_RANGE_H

#include "platform/atomic.h"
#include "platform/compiler.h"

/* The indices [begin, end). */
typedef struct tsi_range {
    size_t begin;
    size_t end;
} tsi_range;

/* ---- One cursor ---- */

/* Every claim writes it, so keep it off the cache lines that are read between claims. */
typedef struct tsi_cursor {
    tsi_atomic next;
} tsi_cursor;

static inline void tsi_cursor_init(tsi_cursor *cursor, size_t begin) { tsi_store(&cursor->next, begin); }

static inline bool tsi_cursor_has_more(const tsi_cursor *cursor, size_t end) { return tsi_load(&cursor->next) < end; }

/* Claims the next index. False if there is none below `end`. */
static inline bool tsi_cursor_claim_next(tsi_cursor *cursor, size_t end, size_t *index)
{
    *index = tsi_add(&cursor->next, 1);
    return *index < end;
}

/* Chooses how many indices to claim from the front of `left`: at least one, and at most all. A claim may ask again. */
typedef size_t (*tsi_claim_size_fn)(tsi_range left, const void *arg);

/* Claims from the front of what is left of `range`. False if nothing is. Always inlined, so that `size_of` can be. */
static TSI_ALWAYS_INLINE bool tsi_cursor_claim(tsi_cursor *cursor, tsi_range range, tsi_claim_size_fn size_of,
                                               const void *arg, tsi_range *claimed)
{
    for (;;) {
        const size_t seen = tsi_load(&cursor->next);
        const size_t begin = seen > range.begin ? seen : range.begin;
        if (begin >= range.end) {
            return false;
        }
        const size_t end = begin + size_of((tsi_range){begin, range.end}, arg);
        if (tsi_cas(&cursor->next, seen, end)) {
            *claimed = (tsi_range){begin, end};
            return true;
        }
    }
}

/* Discards the indices below `end` that are still unclaimed. */
static inline void tsi_cursor_skip_to(tsi_cursor *cursor, size_t end)
{
    size_t seen = tsi_load(&cursor->next);
    while (seen < end && !tsi_cas(&cursor->next, seen, end)) {
        seen = tsi_load(&cursor->next);
    }
}

/* ---- Shares ---- */

/* Padded, not aligned: in an array, no two cursors are on one cache line. */
typedef struct tsi_share {
    tsi_cursor cursor;
    size_t end; /* The end of the part that tsi_shares_init gave it. */
    char padding[TSI_CACHE_LINE - sizeof(tsi_cursor) - sizeof(size_t)];
} tsi_share;

typedef struct tsi_shares {
    tsi_share *each;
    size_t count;
} tsi_shares;

/* The index of the share that a thread visits at `step` of its walk from `home`. Both are below the count. */
static inline size_t tsi_shares_walk(const tsi_shares *shares, size_t home, size_t step)
{
    return home + step < shares->count ? home + step : home + step - shares->count;
}

/* Every thread walks all the shares, so with more threads than this, some start on the same one. */
enum { TSI_MOST_SHARES = 64 };

/* Divides the range among `count` shares in `memory`, in consecutive parts whose lengths differ by one at most. A user
 * that names a range in each claim passes an empty one at 0. */
static inline void tsi_shares_init(tsi_shares *shares, tsi_share *memory, size_t count, tsi_range range)
{
    *shares = (tsi_shares){memory, count};
    const size_t all = range.end - range.begin;
    const size_t length = count > 1 ? all / count : all;
    for (size_t i = 0, begin = range.begin; i < count; begin = memory[i++].end) {
        tsi_cursor_init(&memory[i].cursor, begin);
        memory[i].end = begin + length + (i < all - length * count);
    }
}

/* Whether any index that tsi_shares_init divided is unclaimed. */
static inline bool tsi_shares_have_more(const tsi_shares *shares, size_t home)
{
    for (size_t step = 0; step < shares->count; step++) {
        const tsi_share *share = &shares->each[tsi_shares_walk(shares, home, step)];
        if (tsi_cursor_has_more(&share->cursor, share->end)) {
            return true;
        }
    }
    return false;
}

/* For a thread that has found the share at that step exhausted. Most of the next are too, so it fetches several. */
static inline void tsi_shares_prefetch(const tsi_shares *shares, size_t home, size_t step)
{
    enum { AHEAD = 16 };
    for (size_t next = step + 2; step % AHEAD == 0 && next <= step + AHEAD && next < shares->count; next++) {
        TSI_PREFETCH_TO_READ(&shares->each[tsi_shares_walk(shares, home, next)]);
    }
}

#endif
