/* Where the histories are. The protocol is at the top of shadow.h. */
#include "audit/shadow.h"

#include "audit/learn.h"

#include <sys/mman.h>
#include <unistd.h>

enum { SPAN_WORDS = TSI_SPAN_BYTES / TSI_WORD_BYTES, TABLE_SIZE = 1 << 12 };

/* Two levels cover 48 bits of address. Whatever lies above shares the histories of what lies below. */
static tsi_atomic tables[TABLE_SIZE];

/* What the slot points to. It is made if `size` is not 0, and otherwise may be NULL. */
static void *follow(tsi_atomic *slot, size_t size)
{
    if (tsi_load_acquire(slot) == 0 && size > 0) {
        void *made = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (made == MAP_FAILED) {
            tsi_engine->fatal("audit has no address space for the history of memory\n"
                              "  fix: allow six times the size of the program's data, with ulimit -v");
        }
        (void)madvise(made, size, MADV_NOHUGEPAGE); /* most of it is never touched */
        if (!tsi_cas(slot, 0, (size_t)made)) {
            munmap(made, size);
        }
    }
    return (void *)tsi_load_acquire(slot);
}

static tsi_history *find_span(uintptr_t address, bool may_make)
{
    const size_t number = address / TSI_SPAN_BYTES;
    tsi_atomic *table = follow(&tables[number / TABLE_SIZE % TABLE_SIZE], may_make ? sizeof tables : 0);
    return table ? follow(&table[number % TABLE_SIZE], may_make ? SPAN_WORDS * sizeof(tsi_history) : 0) : NULL;
}

tsi_history *tsi_shadow_span(uintptr_t address) { return find_span(address, true); }

void tsi_shadow_mark_key(uintptr_t word)
{
    tsi_store(&tsi_history_in(tsi_shadow_span(word), word)->cells[TSI_FIRST_READ], TSI_KEY_MARK);
}

/* ---- Ranges ---- */

static TSI_ALWAYS_INLINE void visit_words(tsi_history *span, uintptr_t begin, uintptr_t end, tsi_history_fn *visit,
                                          void *arg)
{
    tsi_history *history = tsi_history_in(span, begin);
    for (uintptr_t word = begin; word < end; word += TSI_WORD_BYTES, history++) {
        if (tsi_load(&history->cells[0]) | tsi_load(&history->cells[1]) | tsi_load(&history->cells[2])) {
            visit(history, word, arg);
        }
    }
}

/* Whether the system has given memory to any of those histories. It says no for a page that it has swapped out, which
 * can only hide a race. */
static bool may_be_in_use(const tsi_history *first, size_t words)
{
    enum { MOST_PAGES = 128 };
    unsigned char resident[MOST_PAGES];
    const size_t page = (size_t)getpagesize(), offset = (uintptr_t)first % page;
    const size_t pages = (offset + words * sizeof *first + page - 1) / page;
    if (pages > MOST_PAGES || mincore((char *)(uintptr_t)first - offset, pages * page, resident) != 0) {
        return true;
    }
    size_t i = 0;
    while (i < pages && !(resident[i] & 1)) {
        i++;
    }
    return i < pages;
}

/* A large range goes piece by piece, and those that were never touched are passed over. */
static TSI_ALWAYS_INLINE void visit_range(uintptr_t begin, uintptr_t end, tsi_history_fn *visit, void *arg,
                                          bool empties)
{
    enum { PIECE = 1 << 16 };
    for (begin -= begin % TSI_WORD_BYTES; begin < end;) {
        tsi_history *span = find_span(begin, false);
        const uintptr_t step = span ? PIECE : TSI_SPAN_BYTES;
        const uintptr_t piece_end = end - begin > step - begin % step ? begin + (step - begin % step) : end;
        const bool is_whole = span && piece_end - begin == PIECE;
        if (span && (!is_whole || may_be_in_use(tsi_history_in(span, begin), PIECE / TSI_WORD_BYTES))) {
            visit_words(span, begin, piece_end, visit, arg);
        }
        if (is_whole && empties) {
            (void)madvise(tsi_history_in(span, begin), PIECE / TSI_WORD_BYTES * sizeof *span, MADV_DONTNEED);
        }
        begin = piece_end;
    }
}

void tsi_shadow_visit(uintptr_t begin, uintptr_t end, tsi_history_fn *visit, void *arg)
{
    visit_range(begin, end, visit, arg, false);
}

static void forget_word(tsi_history *history, uintptr_t word, void *arg)
{
    (void)arg;
    if (TSI_UNLIKELY(tsi_load(&history->cells[TSI_FIRST_READ]) == TSI_KEY_MARK)) {
        tsi_key_forget(word);
    }
    for (size_t i = 0; i < TSI_CELLS; i++) {
        tsi_store(&history->cells[i], 0);
    }
}

void tsi_shadow_forget(uintptr_t begin, uintptr_t end)
{
    tsi_learn_forget(begin, end);
    visit_range(begin, end, forget_word, NULL, true);
}

static void forget_accesses(tsi_history *history, uintptr_t word, void *arg)
{
    (void)word, (void)arg;
    for (size_t i = 0; i < TSI_CELLS; i++) {
        tsi_store(&history->cells[i], tsi_load(&history->cells[i]) == TSI_KEY_MARK ? TSI_KEY_MARK : 0);
    }
}

void tsi_shadow_forget_accesses(uintptr_t begin, uintptr_t end) { tsi_shadow_visit(begin, end, forget_accesses, NULL); }
