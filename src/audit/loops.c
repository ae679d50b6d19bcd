/* Finds two slots of one loop that touch the same borrowed bytes, where either writes.
 *
 * A blocking loop that borrows a write grant has a record, which hangs from its caller's body while
 * that waits. A chunk enters its accesses in the ledger of its own loop alone. When a nested loop ends,
 * its ledger is posted to the loop around it as the work of one slot, so an access costs the same at
 * any depth. Under audit, each band of a coloured loop is a loop of its own.
 *
 * One runner could do a whole loop as slot 0, and hide every overlap. So before each chunk a runner
 * returns its slot and takes the next free one. A loop has no more runners than slots.
 *
 * In a loop of item-wise nodes each tile is a slot, whichever node is called for it. */
#include "audit/ledger.h"

#include "graph/each.h"
#include "graph/run.h"

#include <stdlib.h>

typedef struct tsi_audit_loop {
    tsi_ledger ledger;
    tsi_atomic excused;
    tsi_chunk_kind kind;
    tsi_atomic tile_size;

    tsi_lock lock; /* guards the rest */
    unsigned next_slot;
    unsigned slots;
    bool taken[];
} loop;

/* The chunk that the body is part of, or NULL. A chunk of an async loop borrows nothing. */
static const tsi_body *chunk_of(const tsi_body *body)
{
    while (body && body->kind != TSI_BODY_CHUNK) {
        body = body->lender;
    }
    return body && body->lender ? body : NULL;
}

static loop *loop_of(const tsi_body *chunk) { return tsi_chunk_caller(chunk)->audit.loop; }

bool tsi_loop_shares(const tsi_body *body, const ts_guarded *object)
{
    const tsi_body *chunk = chunk_of(body);
    if (!chunk || !loop_of(chunk)) {
        return false;
    }
    const tsi_standing standing = tsi_engine->standing_of(tsi_chunk_caller(chunk), object, TS_MODE_WRITE);
    return standing == TSI_HELD || standing == TSI_HELD_SHARED;
}

/* ---- Cells: a place in the code, above a slot, above how the byte was used ---- */

typedef unsigned cell;
typedef enum usage { UNTOUCHED, READ, WRITTEN, READ_BY_MANY } usage;
enum { USAGE_BITS = 2, SLOT_BITS = 32 - USAGE_BITS - TSI_CODE_BITS };
_Static_assert(TS_MAX_WORKERS <= 1 << SLOT_BITS && TSI_AUDITED_TILES <= 1 << SLOT_BITS, "a cell holds any slot");

static cell make_cell(unsigned code_number, unsigned slot, usage how)
{
    return (code_number << SLOT_BITS | slot) << USAGE_BITS | how;
}

static usage usage_in(cell entry) { return (usage)(entry % (1 << USAGE_BITS)); }
static unsigned slot_in(cell entry) { return (entry >> USAGE_BITS) % (1 << SLOT_BITS); }
static unsigned code_number_in(cell entry) { return entry >> (USAGE_BITS + SLOT_BITS); }

/* Several item-wise nodes may call one function, so a place in the code is tagged with the node. */
enum { TAG_SHIFT = 56 };

static tsi_code tagged(tsi_code code, const tsi_body *chunk)
{
    return code | (tsi_code)chunk->audit.member << TAG_SHIFT;
}

static tsi_code untagged_code_in(cell entry) { return tsi_code_of(code_number_in(entry)) % ((tsi_code)1 << TAG_SHIFT); }

typedef struct deed {
    char text[3 * sizeof(tsi_label)];
} deed;

static deed describe(const tsi_body *chunk, cell entry)
{
    const tsi_code code = untagged_code_in(entry);
    const size_t member = tsi_code_of(code_number_in(entry)) >> TAG_SHIFT;
    const char *verb = usage_in(entry) == WRITTEN ? "writes" : "reads";
    const tsi_label place = code ? tsi_code_label(code) : (tsi_label){"some place"};
    deed said;
    if (loop_of(chunk)->kind != TSI_CHUNK_TILES) {
        (void)snprintf(said.text, sizeof said.text, "slot %u %s it at %s", slot_in(entry), verb, place.text);
        return said;
    }
    const tsi_row *row = tsi_node_of_body(chunk->lender)->each->row;
    (void)snprintf(said.text, sizeof said.text, "for the range from item %zu, %s %s it at %s",
                   slot_in(entry) * tsi_load(&loop_of(chunk)->tile_size),
                   member ? tsi_engine->node_label(row->nodes[member - 1]).text : "a node", verb, place.text);
    return said;
}

static const char *cure_for(tsi_chunk_kind kind, bool both_write)
{
    switch (kind) {
    case TSI_CHUNK_BRANCH:
        return "give each branch memory of its own, or call the two one after the other";
    case TSI_CHUNK_FOLD:
        return "let the fold write only its `partial`, and items of its own range that no other block reads";
    case TSI_CHUNK_MERGE:
        return "let the merge write only the `count` elements at `into`, and read no other totals";
    case TSI_CHUNK_GATHER:
        return "post this change with ts_outbox_post, and make it in `apply`";
    case TSI_CHUNK_APPLY:
        return "let `apply` touch only the targets that it is given. Post a message to each target that changes, and "
               "put in it what it needs of the others";
    case TSI_CHUNK_BAND:
        return "in ts_colouring_add, list this memory's entity for every item that reads or writes it";
    case TSI_CHUNK_TILES:
        return both_write
                   ? "write only the items from `begin` up to `end`, which must share no byte with others. Change "
                     "anything else, such as a count or a total, in an ordinary node, or stage the change"
                   : "where a node reads other items than its own, declare TS_READ in place of TS_READ_EACH, and "
                     "if it also writes that object, read from a copy. Write only the items from `begin` up to `end`";
    default:
        return both_write ? "let each chunk write only the elements from `begin` up to `end`, which must share no byte "
                            "with others. For a total, use ts_parallel_reduce; for temporary memory, ts_scratch"
                          : "read the other chunks' elements from a copy that this loop does not write, or in a later "
                            "loop. If chunks update the same element, use ts_parallel_reduce or another pattern";
    }
}

static TSI_COLD TSI_NOINLINE void report(const tsi_body *chunk, const ts_guarded *object, uintptr_t address, cell old,
                                         cell new)
{
    const tsi_chunk_kind kind = loop_of(chunk)->kind;
    const bool is_tile = kind == TSI_CHUNK_TILES;
    const char *several = is_tile ? "several ranges read it" : "several slots read it";
    tsi_engine->fatal("%s: %s shares %s with another, at %s\n  %s\n  %s\n"
                      "  fix: %s\n  or, if a lock of your own guards it: put TS_NO_AUDIT before each function that "
                      "touches it, and use no memcpy, memmove or memset on it",
                      is_tile ? "broken item-wise promise" : "overlapping chunks",
                      is_tile ? "one range" : tsi_engine->body_label(chunk).text, tsi_engine->object_label(object).text,
                      tsi_offset_label(address).text,
                      slot_in(old) == slot_in(new) ? several : describe(chunk, old).text, describe(chunk, new).text,
                      cure_for(kind, usage_in(old) == WRITTEN && usage_in(new) == WRITTEN));
}

/* What a byte's cell becomes when `new`, a read or a write, follows `old`; UNTOUCHED if they conflict. */
static inline cell follow(cell old, cell new)
{
    const bool same_slot = slot_in(old) == slot_in(new);
    switch (usage_in(old)) {
    case UNTOUCHED:
        return new;
    case WRITTEN:
        return same_slot ? old : UNTOUCHED;
    case READ:
        if (usage_in(new) == READ) {
            return same_slot ? old : new | READ_BY_MANY;
        }
        return same_slot ? new : UNTOUCHED;
    default:
        return usage_in(new) == READ ? old : UNTOUCHED;
    }
}

/* Enters one access to the page's bytes from `first` to `end`. */
static void enter(const tsi_body *chunk, tsi_page *page, size_t first, size_t end, cell new)
{
    const tsi_cells cells = tsi_page_cells(&loop_of(chunk)->ledger, page, first, end);
    for (tsi_atomic32 *at = cells.begin; at < cells.end; at++) {
        const cell old = tsi_load32(at);
        const cell next = follow(old, new);
        if (next == UNTOUCHED) {
            report(chunk, page->object, page->begin + first + (size_t)(at - cells.begin) * cells.bytes_each, old, new);
        } else if (next != old) {
            tsi_store32(at, next);
        }
    }
}

/* Where the range ends in the page around `address`, as an index. */
static size_t end_in_page(uintptr_t address, uintptr_t end)
{
    const uintptr_t begin = address - address % TSI_PAGE_BYTES;
    return end - begin < TSI_PAGE_BYTES ? end - begin : TSI_PAGE_BYTES;
}

static uintptr_t next_page(uintptr_t address) { return (address | (TSI_PAGE_BYTES - 1)) + 1; }

static usage usage_for(ts_mode mode) { return mode == TS_MODE_WRITE ? WRITTEN : READ; }

static TSI_NOINLINE void record_thoroughly(const tsi_body *body, const ts_guarded *object, uintptr_t address,
                                           size_t size, ts_mode mode, tsi_code code)
{
    const tsi_body *chunk = chunk_of(body);
    loop *self = chunk ? loop_of(chunk) : NULL;
    if (!self || tsi_load(&self->excused)) {
        return;
    }
    const cell new = make_cell(tsi_code_number(tagged(code, chunk)), chunk->audit.slot, usage_for(mode));
    for (const uintptr_t end = address + size; address < end; address = next_page(address)) {
        tsi_page *page = tsi_ledger_page(&self->ledger, object, address);
        enter(chunk, page, address % TSI_PAGE_BYTES, end_in_page(address, end), new);
    }
}

/* The common case: a chunk touches whole words of a recent page, and nothing conflicts. */
static inline bool record_plainly(const tsi_body *body, const ts_guarded *object, uintptr_t address, size_t size,
                                  ts_mode mode, tsi_code code)
{
    code = tagged(code, body);
    const unsigned number = tsi_usual_code_number(code);
    const size_t first = address % TSI_PAGE_BYTES;
    if (body->kind != TSI_BODY_CHUNK || (first | size) % TSI_WORD_BYTES || size > TSI_PAGE_BYTES - first ||
        tsi_code_of(number) != code) {
        return false;
    }
    tsi_page *page = tsi_ledger_recent(&loop_of(body)->ledger, object, address);
    if (!page || tsi_load(&page->split)) {
        return false;
    }
    const cell new = make_cell(number, body->audit.slot, usage_for(mode));
    for (size_t i = first / TSI_WORD_BYTES; i < (first + size) / TSI_WORD_BYTES; i++) {
        const cell old = tsi_load32(&page->words[i]);
        const cell next = follow(old, new);
        if (next == UNTOUCHED) {
            return false;
        }
        if (next != old) {
            tsi_store32(&page->words[i], next);
        }
    }
    return true;
}

void tsi_loop_record(const tsi_body *body, const ts_guarded *object, uintptr_t address, size_t size, ts_mode mode,
                     tsi_code code)
{
    if (TSI_UNLIKELY(!record_plainly(body, object, address, size, mode, code))) {
        record_thoroughly(body, object, address, size, mode, code);
    }
}

static void erase(tsi_ledger *ledger, const tsi_region *region)
{
    for (uintptr_t address = region->begin; address < region->end; address = next_page(address)) {
        tsi_page *page = tsi_ledger_find(ledger, region->object, address);
        if (page) {
            const tsi_cells cells =
                tsi_page_cells(ledger, page, address % TSI_PAGE_BYTES, end_in_page(address, region->end));
            for (tsi_atomic32 *at = cells.begin; at < cells.end; at++) {
                tsi_store32(at, UNTOUCHED);
            }
        }
    }
}

void tsi_loops_forget(const tsi_body *body, const tsi_region *region)
{
    for (const tsi_body *chunk = chunk_of(body); chunk && loop_of(chunk); chunk = chunk_of(chunk->lender)) {
        erase(&loop_of(chunk)->ledger, region);
    }
}

void tsi_loops_excuse(const tsi_body *body)
{
    for (const tsi_body *chunk = chunk_of(body); chunk && loop_of(chunk); chunk = chunk_of(chunk->lender)) {
        tsi_store(&loop_of(chunk)->excused, true);
    }
}

/* ---- Beginning and ending ---- */

static void post(tsi_ledger *ledger, tsi_page *page, const tsi_body *outer)
{
    tsi_page *outer_page = tsi_ledger_page(&loop_of(outer)->ledger, page->object, page->begin);
    const tsi_cells cells = tsi_page_cells(ledger, page, 0, TSI_PAGE_BYTES);
    for (size_t first = 0; first < TSI_PAGE_BYTES; first += cells.bytes_each) {
        const cell entry = tsi_load32(&cells.begin[first / cells.bytes_each]);
        if (entry != UNTOUCHED) {
            const usage how = usage_in(entry) == WRITTEN ? WRITTEN : READ;
            const tsi_code code = untagged_code_in(entry);
            const cell new = make_cell(code ? tsi_code_number(tagged(code, outer)) : 0, outer->audit.slot, how);
            enter(outer, outer_page, first, first + cells.bytes_each, new);
        }
    }
}

static bool holds_a_write(const tsi_body *body)
{
    for (const tsi_grants *frame = body->grants; frame && frame->kind != TSI_GRANTS_SEALED; frame = frame->outer) {
        for (size_t i = 0; i < frame->count; i++) {
            if (frame->links[i].mode == TS_MODE_WRITE) {
                return true;
            }
        }
    }
    return false;
}

void tsi_loop_begins(tsi_body *caller, unsigned slots, tsi_chunk_kind kind)
{
    if (holds_a_write(caller)) {
        loop *self = tsi_audit_allocate(1, sizeof *self + slots * sizeof *self->taken);
        tsi_ledger_init(&self->ledger);
        self->kind = kind;
        self->slots = slots;
        caller->audit.loop = self;
    }
}

void tsi_loop_ended(tsi_body *caller)
{
    loop *self = caller->audit.loop;
    if (!self) {
        return;
    }
    const tsi_body *outer = chunk_of(caller);
    for (tsi_page *page = self->ledger.newest; page; page = page->older) {
        if (tsi_loop_shares(caller, page->object) && !tsi_load(&loop_of(outer)->excused)) {
            post(&self->ledger, page, outer);
        }
    }
    tsi_ledger_free(&self->ledger);
    free(self);
    caller->audit.loop = NULL;
}

/* ---- Dealing ---- */

static unsigned take_next_slot(loop *self, tsi_audit_mark *mark)
{
    if (mark->dealt) {
        self->taken[mark->slot] = false;
    }
    unsigned slot = self->next_slot;
    while (self->taken[slot]) {
        slot = (slot + 1) % self->slots;
    }
    self->next_slot = (slot + 1) % self->slots;
    self->taken[slot] = mark->dealt = true;
    return slot;
}

void tsi_chunk_begins(tsi_body *chunk, unsigned *slot, bool deal)
{
    loop *self = chunk->lender ? loop_of(chunk) : NULL;
    if (!self) {
        return;
    }
    if (deal && self->kind != TSI_CHUNK_TILES) {
        tsi_engine->lock_acquire(&self->lock);
        *slot = take_next_slot(self, &chunk->audit);
        tsi_engine->lock_release(&self->lock);
    }
    chunk->audit.slot = *slot;
}

void tsi_tile_begins(tsi_body *chunk, size_t tile, size_t size)
{
    if (loop_of(chunk)) {
        tsi_store(&loop_of(chunk)->tile_size, size);
        chunk->audit.slot = (unsigned)tile;
    }
}
