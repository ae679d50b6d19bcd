/* The blocks are in a search tree, under one lock.
 *
 * A free is a write of the whole block. The block then lies in *quarantine* for a while, marked as freed, so that any
 * use of it is reported. Its history ends as it goes back to the C library, so a new block never has one. */
#include "audit/blocks.h"

#include "audit/learn.h"
#include "audit/places.h"

#include <dlfcn.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

enum { QUARANTINED_BLOCKS = 1024, QUARANTINED_BYTES = 4 << 20, LARGEST_QUARANTINED = 1 << 20 };

typedef struct freed_block {
    void *memory;
    size_t size;
} freed_block;

static tsi_spin_lock lock;
static void *tree;
static struct {
    freed_block ring[QUARANTINED_BLOCKS];
    size_t first, count, bytes;
} quarantine;
static uintptr_t operator_new;

/* Blocks that overlap are equal, so a block of one byte finds the one around it. */
static int by_address(const void *left, const void *right)
{
    const tsi_block *a = left, *b = right;
    return a->begin + (a->size ? a->size : 1) <= b->begin ? -1 : b->begin + (b->size ? b->size : 1) <= a->begin;
}

static tsi_block *find(uintptr_t address)
{
    tsi_block *const *found = (tsi_block *const *)tfind(&(tsi_block){.begin = address}, &tree, by_address);
    return found ? *found : NULL;
}

/* Removes every block that overlaps that one. Both searches take one path, so they end at the same block. */
static void remove_all_like(const tsi_block *range)
{
    for (tsi_block *const *found; (found = (tsi_block *const *)tfind(range, &tree, by_address)) != NULL;) {
        tsi_block *block = *found;
        tdelete(range, &tree, by_address);
        free(block);
    }
}

bool tsi_block_find(uintptr_t address, tsi_block *found)
{
    tsi_spin_acquire(&lock);
    const tsi_block *block = find(address);
    if (block) {
        *found = *block;
    }
    tsi_spin_release(&lock);
    return block != NULL;
}

/* ---- Allocating ---- */

#ifdef TSI_HAVE_UNWINDER
typedef struct walk {
    tsi_block *block;
    tsi_code in_operator_new;
    size_t count; /* of the callers, plus one, once it has passed that */
} walk;

static _Unwind_Reason_Code add_caller(struct _Unwind_Context *context, void *arg)
{
    walk *self = arg;
    if (self->count > 0) {
        self->block->callers[self->count - 1] = _Unwind_GetIP(context);
    }
    self->count += self->count > 0 || _Unwind_GetIP(context) == self->in_operator_new;
    return self->count > TSI_KEPT_CALLERS ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static void add_callers(tsi_block *block, tsi_code code) { _Unwind_Backtrace(add_caller, &(walk){block, code, 0}); }
#else
static void add_callers(tsi_block *block, tsi_code code) { (void)block, (void)code; }
#endif

void tsi_block_add(void *memory, size_t size, tsi_code code)
{
    enum { OPERATOR_NEW_BYTES = 128 };
    tsi_block *block = tsi_audit_allocate(sizeof *block);
    *block = (tsi_block){.begin = (uintptr_t)memory, .size = size, .place = tsi_place_of(tsi_audited_body(), code)};
    if (code - operator_new < OPERATOR_NEW_BYTES) {
        add_callers(block, code);
    }
    tsi_spin_acquire(&lock);
    remove_all_like(block); /* those that were freed inside, or behind audit's back */
    const bool is_added = tsearch(block, &tree, by_address) != NULL;
    tsi_spin_release(&lock);
    if (!is_added) {
        free(block);
    }
}

tsi_label tsi_block_origin(const tsi_block *block)
{
    for (size_t i = 0; i < TSI_KEPT_CALLERS && block->callers[i]; i++) {
        const tsi_label label = tsi_code_label(block->callers[i]);
        if (!strstr(label.text, "/include/c++/") && strncmp(label.text, "0x", 2) != 0) {
            return label;
        }
    }
    const tsi_code code = block->callers[0] ? block->callers[0] : tsi_code_at(block->place);
    return code ? tsi_code_label(code) : (tsi_label){"some place"};
}

/* ---- Freeing ---- */

enum { FRONT = 4096 };

typedef struct freeing {
    tsi_strand *strand; /* NULL if its accesses are not compared */
    tsi_cell mark;
    bool lasts; /* the block stays in use */
} freeing;

static void free_word(tsi_history *history, uintptr_t word, void *arg)
{
    const freeing *self = arg;
    const tsi_rival rival =
        self->strand ? tsi_find_rival(history, self->strand, TSI_ALL_BYTES, TS_MODE_WRITE) : (tsi_rival){0};
    if (rival.cell) {
        tsi_on_race(self->strand, word, self->mark, TS_MODE_WRITE, rival);
    }
    if (!self->lasts) {
        tsi_store(&history->cells[TSI_WRITE_CELL], self->mark);
    }
}

static freeing begin_freeing(tsi_code code, bool lasts)
{
    tsi_body *body = tsi_audited_body();
    return (freeing){tsi_is_exempt(body) ? NULL : tsi_running_strand(), tsi_freed_at(tsi_place_of(body, code)), lasts};
}

/* To compare all of it each time would make many small steps quadratic. */
void tsi_block_resize(void *memory, size_t room, size_t size, tsi_code code)
{
    freeing self = begin_freeing(code, true);
    tsi_free_registered((uintptr_t)memory, room, code);
    tsi_learn_free((uintptr_t)memory, room, true);
    tsi_shadow_visit((uintptr_t)memory, (uintptr_t)memory + FRONT, free_word, &self);
    tsi_spin_acquire(&lock);
    tsi_block *block = find((uintptr_t)memory);
    if (block) {
        block->size = size;
    }
    tsi_spin_release(&lock);
}

/* Of a large block, only the front and the words that have been used. The rest would cost too much. */
static void mark_as_freed(uintptr_t begin, size_t size, freeing self)
{
    tsi_shadow_visit(begin, begin + size, free_word, &self);
    for (uintptr_t word = begin; word < begin + size && word < begin + FRONT; word += TSI_WORD_BYTES) {
        tsi_store(&tsi_history_in(tsi_shadow_span(word), word)->cells[TSI_WRITE_CELL], self.mark);
    }
}

void tsi_scratch_ends(const void *memory, size_t size)
{
    TSI_INSIDE(mark_as_freed((uintptr_t)memory, size, (freeing){.mark = tsi_freed_at(TSI_END_OF_SCRATCH)}));
}

static void give_back(freed_block freed, void (*release)(void *memory))
{
    tsi_spin_acquire(&lock);
    remove_all_like(&(tsi_block){.begin = (uintptr_t)freed.memory});
    tsi_spin_release(&lock);
    tsi_shadow_forget((uintptr_t)freed.memory, (uintptr_t)freed.memory + freed.size);
    release(freed.memory);
}

/* Adds the block, or else takes out the oldest to make room for it. */
static freed_block try_to_quarantine(freed_block freed)
{
    freed_block oldest = {0};
    tsi_spin_acquire(&lock);
    if (quarantine.count < QUARANTINED_BLOCKS && quarantine.bytes + freed.size <= QUARANTINED_BYTES) {
        quarantine.ring[(quarantine.first + quarantine.count++) % QUARANTINED_BLOCKS] = freed;
        quarantine.bytes += freed.size;
    } else {
        oldest = quarantine.ring[quarantine.first++ % QUARANTINED_BLOCKS];
        quarantine.count--;
        quarantine.bytes -= oldest.size;
    }
    tsi_spin_release(&lock);
    return oldest;
}

void tsi_block_free(void *memory, size_t size, tsi_code code, void (*release)(void *memory))
{
    const freed_block freed = {memory, size};
    tsi_free_registered((uintptr_t)memory, size, code);
    tsi_learn_free((uintptr_t)memory, size, false);
    mark_as_freed((uintptr_t)memory, size, begin_freeing(code, false));
    if (size > LARGEST_QUARANTINED) {
        give_back(freed, release);
        return;
    }
    for (freed_block oldest; (oldest = try_to_quarantine(freed)).memory != NULL;) {
        give_back(oldest, release);
    }
}

/* ---- Starting ---- */

bool tsi_blocks_start(void)
{
    tsi_hold_across_forks(&lock, 1);
    operator_new = (uintptr_t)dlsym(RTLD_NEXT, "_Znwm");
    char *(*volatile duplicate)(const char *) = strdup; /* so that it is the C library which calls malloc */
    char *sample = duplicate("");
    bool is_seen = false;
    TSI_INSIDE(is_seen = tsi_block_find((uintptr_t)sample, &(tsi_block){0}));
    free(sample);
    return is_seen;
}
