/* The history of each word of memory: its latest write, and two reads.
 *
 * An access *races* with one of those if they share a byte, either writes, and its strand does not follow the other's
 * stretch. Cells are read and written with no lock and no ordering. Every value in a cell is true of some access, so a
 * report is never false; but an access can be lost to another at the same moment, or to two later reads. */
#ifndef TSI_SHADOW_H
#define TSI_SHADOW_H

#include "audit/strands.h"

enum { TSI_WORD_BYTES = 4, TSI_PLACE_BITS = 20 };

/* A stretch, above a bit for each byte of the word, above a place (see places.c). */
typedef uint64_t tsi_cell;

enum { TSI_STRETCH_SHIFT = TSI_PLACE_BITS + TSI_WORD_BYTES };
_Static_assert(TSI_STRETCH_SHIFT + TSI_TIME_BITS + TSI_LINE_BITS == 64, "a cell is one word");

#define TSI_ALL_BYTES ((tsi_cell)0xf << TSI_PLACE_BITS)

static inline tsi_stretch tsi_stretch_in(tsi_cell cell) { return cell >> TSI_STRETCH_SHIFT; }
static inline unsigned tsi_place_in(tsi_cell cell) { return cell % (1 << TSI_PLACE_BITS); }

/* The write of a block's free, which no access follows. */
static inline tsi_cell tsi_freed_at(unsigned place)
{
    return tsi_stretch_at(TSI_NO_LINE, 1) << TSI_STRETCH_SHIFT | TSI_ALL_BYTES | place;
}

/* The first read's cell may say instead that the word is a key. */
enum { TSI_WRITE_CELL, TSI_FIRST_READ, TSI_SECOND_READ, TSI_CELLS };

typedef struct tsi_history {
    tsi_atomic cells[TSI_CELLS];
} tsi_history;

#define TSI_KEY_MARK (tsi_stretch_at(TSI_NO_LINE, 2) << TSI_STRETCH_SHIFT)

/* Histories are mapped on demand for each aligned span of addresses, and stay. */
#define TSI_SPAN_BYTES ((uintptr_t)1 << 24)

/* These need the thread to be inside. The first gives those of the span around the address. */
tsi_history *tsi_shadow_span(uintptr_t address);
void tsi_shadow_mark_key(uintptr_t word);

/* Ends the history of the words that the range touches, and their keys. */
void tsi_shadow_forget(uintptr_t begin, uintptr_t end);
void tsi_shadow_forget_accesses(uintptr_t begin, uintptr_t end); /* the keys stay */

/* Calls `visit` for each word of the range that may have a history. */
typedef void tsi_history_fn(tsi_history *history, uintptr_t word, void *arg);
void tsi_shadow_visit(uintptr_t begin, uintptr_t end, tsi_history_fn *visit, void *arg);

static inline tsi_history *tsi_history_in(tsi_history *span, uintptr_t address)
{
    return &span[address % TSI_SPAN_BYTES / TSI_WORD_BYTES];
}

static inline bool tsi_races_with(const tsi_strand *strand, tsi_cell bytes, tsi_cell old)
{
    return TSI_UNLIKELY(!tsi_strand_follows(strand, tsi_stretch_in(old))) && old & bytes & TSI_ALL_BYTES;
}

/* An earlier access that races with the present one. */
typedef struct tsi_rival {
    tsi_cell cell; /* 0 if there is none */
    ts_mode mode;
} tsi_rival;

static inline tsi_rival tsi_find_rival(const tsi_history *history, const tsi_strand *strand, tsi_cell bytes,
                                       ts_mode mode)
{
    for (size_t i = 0; i < (mode == TS_MODE_WRITE ? TSI_CELLS : 1); i++) {
        const tsi_cell old = tsi_load(&history->cells[i]);
        if (tsi_races_with(strand, bytes, old)) {
            return (tsi_rival){old, i == TSI_WRITE_CELL ? TS_MODE_WRITE : TS_MODE_READ};
        }
    }
    return (tsi_rival){0};
}

/* ---- races.c ---- */

/* Inside only. Fatal, unless the thread's own variables explain it. `access` has the bytes and the place. */
TSI_COLD void tsi_on_race(tsi_strand *strand, uintptr_t word, tsi_cell access, ts_mode mode, tsi_rival rival);

#endif
