/* Each chunk of a loop is a strand, and so is each tile of item-wise nodes.
 *
 * A slot is like a lock, so a chunk follows the earlier ones that had its slot. One runner could do a whole loop as
 * slot 0, and hide every overlap. So before each chunk a runner returns its slot and takes the next free one. A loop
 * has no more runners than slots.
 *
 * Chunks that are told no slot, and tiles, go through all of the loop's keys in turn. Those that share one are ordered
 * only so that a long loop needs few lines. */
#include "audit/order.h"
#include "task/loans.h"

static bool may_write(const tsi_body *body, const ts_guarded *object)
{
    const tsi_standing standing = tsi_engine->standing_of(body, object, TS_MODE_WRITE);
    return standing == TSI_HELD || standing == TSI_HELD_SHARED;
}

/* A loop that has ended counts too, since its starter may not have joined it. */
static bool has_lent_to_loop(const tsi_body *body)
{
    while (body && !tsi_latest_loop_of(body)) {
        body = body->lender;
    }
    return body != NULL;
}

bool tsi_loop_shares(const tsi_body *body, const ts_guarded *object)
{
    const tsi_body *chunk = tsi_chunk_of(body);
    return (chunk && chunk->lender && may_write(tsi_chunk_caller(chunk), object)) ||
           (has_lent_to_loop(body) && may_write(body, object));
}

static unsigned take_next_slot(tsi_audit_loop *loop)
{
    for (;;) {
        const unsigned slot = (unsigned)(tsi_add(&loop->dealt, 1) % loop->slots);
        const size_t taken = tsi_load(&loop->taken);
        if (!(taken >> slot & 1) && tsi_cas(&loop->taken, taken, taken | (size_t)1 << slot)) {
            return slot;
        }
    }
}

void tsi_chunk_ends(const tsi_body *chunk)
{
    const tsi_audit_mark *mark = &chunk->audit;
    if (mark->loop) {
        tsi_strand_release(mark->strand, &mark->loop->keys[mark->key]);
    }
    if (mark->dealt) {
        tsi_subtract(&mark->loop->taken, (size_t)1 << mark->slot);
    }
}

static void end_last_chunk(tsi_body *chunk)
{
    tsi_chunk_ends(chunk);
    tsi_strand_end(chunk);
    tsi_strand_clear(chunk->audit.strand);
}

static void begin_with_key(tsi_body *chunk, size_t turn)
{
    tsi_audit_mark *mark = &chunk->audit;
    mark->key = (uint8_t)(turn % TSI_LOOP_KEYS);
    tsi_strand_begin(chunk, mark->loop->start);
    tsi_strand_acquire(mark->strand, &mark->loop->keys[mark->key]);
}

static void begin_chunk(tsi_body *chunk, tsi_audit_loop *loop, unsigned *slot, bool deal)
{
    tsi_audit_mark *mark = &chunk->audit;
    end_last_chunk(chunk);
    mark->loop = loop;
    if (!tsi_kind_has_slots(loop->kind)) {
        begin_with_key(chunk, tsi_add(&loop->dealt, 1));
        return;
    }
    mark->dealt = deal && loop->slots <= TSI_LOOP_KEYS;
    mark->slot = *slot = mark->dealt ? take_next_slot(loop) : *slot;
    mark->stamp = mark->work = 0; /* a place names the slot */
    begin_with_key(chunk, *slot);
}

/* A loop over tiles has only those as strands. */
void tsi_chunk_begins(tsi_body *chunk, tsi_audit_loop *loop, unsigned *slot, bool deal)
{
    if (loop->kind == TSI_CHUNK_TILES) {
        chunk->audit.loop = loop;
    } else {
        TSI_INSIDE(begin_chunk(chunk, loop, slot, deal));
    }
}

void tsi_tile_begins(tsi_body *chunk, size_t tile) { TSI_INSIDE((end_last_chunk(chunk), begin_with_key(chunk, tile))); }
