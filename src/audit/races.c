/* The report of two accesses that nothing orders. */
#include "audit/blocks.h"
#include "audit/places.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct text {
    char of[3 * sizeof(tsi_label)];
} text;

#define FORMAT(into, ...) (void)snprintf((into).of, sizeof(into).of, __VA_ARGS__)

/* ---- The memory ---- */

typedef enum memory_kind { OF_AN_OBJECT, ON_THE_HEAP, GLOBAL, ELSEWHERE } memory_kind;

static memory_kind describe_memory(uintptr_t address, text *said)
{
    const tsi_extent extent = tsi_engine->region_span(address);
    tsi_block block;
    tsi_os_symbol symbol;
    if (extent.object) {
        FORMAT(*said, "%s, at %s", tsi_engine->object_label(extent.object).text, tsi_offset_label(address).text);
        return OF_AN_OBJECT;
    }
    if (tsi_block_find(address, &block)) {
        FORMAT(*said, "a heap block of %zu bytes, at offset %" PRIuPTR "\n  %s allocated it at %s", block.size,
               address - block.begin, tsi_work_at(block.place)->label.text, tsi_block_origin(&block).text);
        return ON_THE_HEAP;
    }
    if (tsi_engine->find_symbol(address, &symbol)) {
        FORMAT(*said, "the global %s, at offset %" PRIuPTR, symbol.name, address - symbol.begin);
        return GLOBAL;
    }
    FORMAT(*said, "the memory at 0x%" PRIxPTR ", such as a local variable, a mapping or scratch memory", address);
    return ELSEWHERE;
}

/* ---- The two accesses ---- */

static text describe_access(unsigned place, const char *verb, bool by_slot)
{
    const tsi_work *work = tsi_work_at(place);
    const tsi_label where = tsi_code_at(place) ? tsi_code_label(tsi_code_at(place)) : (tsi_label){"some place"};
    text said;
    if (by_slot && work->slot) {
        FORMAT(said, "slot %u %s it at %s", work->slot - 1, verb, where.text);
    } else {
        FORMAT(said, "%s %s it at %s", work->label.text, verb, where.text);
    }
    return said;
}

static const char *verb_for(ts_mode mode) { return mode == TS_MODE_WRITE ? "writes" : "reads"; }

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

static const char *cure_for_memory(memory_kind kind)
{
    switch (kind) {
    case OF_AN_OBJECT:
        return "take the object's own lock around both, or declare TS_WRITE of the object where it is written";
    case ON_THE_HEAP:
        return "let one object stand for the block, and declare that in both; or order them with an edge or a wait";
    case GLOBAL:
        return "make it an object with ts_guarded_adopt, and declare that in both; or make it a local variable, or an "
               "atomic; or order them with an edge or a wait";
    default:
        return "wait for the one before the other goes on, or give each a copy of its own, as `arg_size` does";
    }
}

static const char exemption[] = "or, if something that audit cannot see orders them: put ts_audit_exempt_begin and "
                                "ts_audit_exempt_end around each";

static const tsi_body *outermost_chunk(const tsi_body *chunk)
{
    while (chunk->lender && tsi_chunk_of(chunk->lender)) {
        chunk = tsi_chunk_of(chunk->lender);
    }
    return chunk;
}

static void report(uintptr_t address, unsigned place, ts_mode mode, tsi_rival rival)
{
    const tsi_body *chunk = tsi_chunk_of(tsi_audited_body());
    const tsi_work *own = tsi_work_at(place), *other = tsi_work_at(tsi_place_in(rival.cell));
    text memory;
    const memory_kind kind = describe_memory(address, &memory);
    const bool is_freed = tsi_stretch_in(rival.cell) == tsi_stretch_in(tsi_freed_at(0));
    const bool is_overlap =
        !is_freed && chunk && chunk->audit.loop && other->is_chunk && own->outermost == other->outermost;
    const bool by_slot = is_overlap && outermost_chunk(chunk) == chunk && own->slot != other->slot;
    const text first = describe_access(tsi_place_in(rival.cell), is_freed ? "frees" : verb_for(rival.mode), by_slot);
    const text second = describe_access(place, verb_for(mode), by_slot);
    if (is_freed && tsi_place_in(rival.cell) == TSI_END_OF_SCRATCH) {
        tsi_engine->fatal("use of scratch memory after its end: %s\n"
                          "  fix: take it with ts_run_scratch if later nodes need it, and keep none for the next run",
                          second.of);
    }
    if (is_freed) {
        tsi_engine->fatal(
            "use after free: %s uses %s\n  %s\n  %s\n"
            "  fix: keep an index or a handle in place of the pointer, or free the block after its last use",
            own->label.text, memory.of, first.of, second.of);
    }
    if (!is_overlap) {
        const bool with_starter =
            kind == OF_AN_OBJECT && own->outermost == other->outermost && own->is_chunk != other->is_chunk;
        const char *cure =
            with_starter ? "join the loop before its starter touches what the chunks do" : cure_for_memory(kind);
        tsi_engine->fatal("unordered accesses: nothing orders %s and %s, which share %s\n  %s\n  %s\n  fix: %s\n  %s",
                          other->label.text, own->label.text, memory.of, first.of, second.of, cure, exemption);
        return;
    }
    const tsi_chunk_kind loop_kind = chunk->audit.loop->kind;
    /* A global is seldom an array of items, and the load of `total += 1` comes first. */
    const bool both_write = rival.mode == TS_MODE_WRITE && (mode == TS_MODE_WRITE || kind == GLOBAL);
    tsi_engine->fatal("%s: %s and another share %s\n  %s\n  %s\n  fix: %s\n  %s",
                      loop_kind == TSI_CHUNK_TILES ? "broken item-wise promise" : "overlapping chunks",
                      loop_kind == TSI_CHUNK_TILES ? "one range" : tsi_engine->body_label(outermost_chunk(chunk)).text,
                      memory.of, first.of, second.of, cure_for(loop_kind, both_write), exemption);
}

static bool is_local_after_all(uintptr_t word)
{
    uintptr_t begin = 0, end = UINTPTR_MAX;
    tsi_locals_may_have_grown();
    return tsi_locality_of(word, &begin, &end) != TSI_NOT_LOCAL;
}

void tsi_on_race(tsi_strand *strand, uintptr_t word, tsi_cell access, ts_mode mode, tsi_rival rival)
{
    if (is_local_after_all(word)) {
        tsi_void_permits();
    } else if (!tsi_strand_follow_thread(strand) || tsi_races_with(strand, access, rival.cell)) {
        const size_t byte = tsi_lowest_bit((access & rival.cell & TSI_ALL_BYTES) >> TSI_PLACE_BITS);
        report(word + byte, tsi_place_in(access), mode, rival);
    }
}
