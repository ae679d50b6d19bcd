/* Issuing permits, and voiding them. The protocol is at the top of permits.h. */
#include "audit/permits.h"

#include "audit/blocks.h"
#include "audit/learn.h"
#include "audit/order.h"
#include "audit/places.h"
#include "task/loans.h"

#include <inttypes.h>
#include <pthread.h>

const tsi_audit_bridge *tsi_engine;
TSI_THREAD_LOCAL tsi_permits tsi_own_permits;
_Alignas(TSI_CACHE_LINE) tsi_atomic tsi_epoch;

/* Without malloc and free, old histories would seem to be of new blocks. */
static bool compares_all_memory;

tsi_body *tsi_audited_body(void)
{
    tsi_permits *permits = &tsi_own_permits;
    if (!permits->thread) {
        permits->thread = tsi_engine->thread_self();
        permits->own_locals = tsi_engine->own_locals();
    }
    tsi_body *body = tsi_permits_body(permits);
    return body ? body : tsi_engine->body_of_thread();
}

/* Around each search of the regions, or a fork could leave their lock held in a child that never used ts. */
static tsi_spin_lock searching;

static tsi_extent search_span(uintptr_t address)
{
    tsi_spin_acquire(&searching);
    const tsi_extent extent = tsi_engine->region_span(address);
    tsi_spin_release(&searching);
    return extent;
}

static tsi_extent search_block(uintptr_t begin, size_t size)
{
    tsi_spin_acquire(&searching);
    const tsi_extent extent = tsi_engine->find_block(begin, begin + size);
    tsi_spin_release(&searching);
    return extent;
}

/* ---- Reports ---- */

tsi_label tsi_code_label(tsi_code code) { return tsi_engine->code_label(code - 1); }

tsi_label tsi_offset_label(uintptr_t address)
{
    const tsi_extent extent = tsi_engine->region_span(address);
    const bool in_value = extent.object && extent.origin == (uintptr_t)extent.object->value;
    tsi_label label;
    (void)snprintf(label.text, sizeof label.text, "offset %" PRIuPTR " of %s", address - extent.origin,
                   in_value ? "its value" : "a block that it owns");
    return label;
}

static TSI_COLD TSI_NOINLINE void report(const tsi_body *body, const ts_guarded *object, uintptr_t address,
                                         ts_mode mode, tsi_code code)
{
    char where[2 * sizeof(tsi_label) + 2];
    (void)snprintf(where, sizeof where, "%s, %s", tsi_code_label(code).text, tsi_offset_label(address).text);
    tsi_engine->report_access(body, object, address, mode, where);
}

/* ---- Issuing ---- */

/* Extents outlast bodies, so keeping some spares each new body the lock of the regions. */
static tsi_extent extent_around(uintptr_t address, size_t epoch)
{
    enum { KEPT = 32 };
    static TSI_THREAD_LOCAL struct {
        tsi_extent extents[KEPT];
        size_t found;
        size_t epoch;
    } recent;

    if (recent.epoch != epoch) {
        recent.epoch = epoch;
        recent.found = 0;
    }
    for (size_t i = 0; i < recent.found && i < KEPT; i++) {
        if (address >= recent.extents[i].begin && address < recent.extents[i].end) {
            return recent.extents[i];
        }
    }
    return recent.extents[recent.found++ % KEPT] = search_span(address);
}

static size_t stamp_of(tsi_body *body)
{
    static _Alignas(TSI_CACHE_LINE) tsi_atomic issued;
    if (body->audit.stamp == 0) {
        body->audit.stamp = tsi_add(&issued, 1) + 1;
    }
    return body->audit.stamp;
}

bool tsi_is_exempt(const tsi_body *body)
{
    while (body && body->audit.exemptions == 0) {
        body = body->lender;
    }
    return body != NULL;
}

static bool holds(const tsi_body *body, const ts_guarded *object, ts_mode mode)
{
    const tsi_standing standing = tsi_engine->standing_of(body, object, mode);
    return standing == TSI_HELD || standing == TSI_HELD_SHARED;
}

/* Readers may write what a lock or an atomic of their own guards. From then on grants are not enough for the object. */
static void check_grant(const tsi_body *body, ts_guarded *object, uintptr_t address, ts_mode mode, tsi_manner manner,
                        tsi_code code)
{
    const tsi_strand *strand = tsi_strand_of(body);
    if (holds(body, object, mode)) {
        tsi_node_touch(body, object, mode);
        return;
    }
    const bool is_guarded = manner == TSI_ATOMIC || strand->locks > 0 || strand->entered == object;
    if (!is_guarded || !holds(body, object, TS_MODE_READ)) {
        report(body, object, address, mode, code);
    }
    tsi_node_touch(body, object, TS_MODE_READ);
    if (manner == TSI_PLAIN && tsi_cas(&object->record.readers_write, false, true)) {
        tsi_void_permits();
    }
}

static tsi_watch choose_watch(const tsi_body *body, uintptr_t address, tsi_permit *permit)
{
    const ts_guarded *object = permit->object;
    if (object ? !tsi_loop_shares(body, object) && !tsi_load(&object->record.readers_write) : !compares_all_memory) {
        return TSI_UNWATCHED;
    }
    const tsi_locality locality = object ? TSI_NOT_LOCAL : tsi_locality_of(address, &permit->begin, &permit->end);
    if (locality != TSI_NOT_LOCAL) {
        return locality == TSI_LOCAL ? TSI_THREADS_OWN : TSI_UNWATCHED;
    }
    const uintptr_t span = address - address % TSI_SPAN_BYTES;
    tsi_narrow(address, span, span + TSI_SPAN_BYTES, &permit->begin, &permit->end);
    const tsi_fiber *fiber = tsi_own_permits.thread->fiber;
    const uintptr_t low = fiber ? (uintptr_t)fiber->stack.context.stack_low : 0;
    const uintptr_t high = fiber ? low + fiber->stack.context.stack_size : 0;
    return tsi_narrow(address, low, high, &permit->begin, &permit->end) ? TSI_ON_OWN_STACK : TSI_COMPARED;
}

static tsi_permit issue(tsi_body *body, uintptr_t address, ts_mode mode, tsi_manner manner, tsi_code code)
{
    /* Acquire, with tsi_void_permits: an extent is at least as new as the epoch that it is kept under. */
    const size_t epoch = tsi_load_acquire(&tsi_epoch);
    if (tsi_is_exempt(body)) {
        return (tsi_permit){.end = UINTPTR_MAX, .key = stamp_of(body) + epoch};
    }
    const tsi_extent extent = extent_around(address, epoch);
    tsi_permit permit = {.begin = extent.begin,
                         .end = extent.end,
                         .key = stamp_of(body) + epoch,
                         .strand = tsi_strand_of(body),
                         .code = code,
                         .object = extent.object};
    if (extent.object) {
        check_grant(body, extent.object, address, mode, manner, code);
    }
    permit.watch = choose_watch(body, address, &permit);
    if (permit.watch == TSI_COMPARED || permit.watch == TSI_ON_OWN_STACK) {
        permit.span = tsi_shadow_span(address);
        permit.place = tsi_place_of(body, code);
    }
    if (permit.watch == TSI_COMPARED && !permit.object && tsi_is_learning()) {
        permit.watch = TSI_LEARNED;
    }
    return permit;
}

/* ---- Watching ---- */

static tsi_cell bytes_of_word(uintptr_t word, uintptr_t begin, uintptr_t end)
{
    const tsi_cell from_begin = begin > word ? TSI_ALL_BYTES << (begin - word) : TSI_ALL_BYTES;
    const tsi_cell up_to_end =
        end - word < TSI_WORD_BYTES ? TSI_ALL_BYTES >> (TSI_WORD_BYTES - (end - word)) : TSI_ALL_BYTES;
    return from_begin & up_to_end & TSI_ALL_BYTES;
}

/* Inside only. */
static void watch(const tsi_permit *permit, uintptr_t address, size_t size, ts_mode mode, tsi_manner manner,
                  tsi_code code)
{
    tsi_strand *strand = permit->strand;
    if (permit->watch == TSI_THREADS_OWN) {
        tsi_local_access(strand, address, size, mode);
        if (mode == TS_MODE_WRITE && tsi_is_learning()) {
            tsi_learn_habit(TSI_WRITES_LOCALS);
        }
        return;
    }
    if (permit->watch == TSI_LEARNED) {
        tsi_learn_access(address, size, mode, manner == TSI_ATOMIC);
    }
    if (permit->watch == TSI_ON_OWN_STACK) {
        tsi_note_lowest(&tsi_fiber_locals(tsi_own_permits.thread->fiber)->lowest_audited, address);
    }
    if (!strand->stretch && manner == TSI_PLAIN) {
        tsi_strand_go_on(strand);
    }
    const unsigned place = code == permit->code ? permit->place : tsi_place_of(tsi_audited_body(), code);
    for (uintptr_t word = address - address % TSI_WORD_BYTES; word < address + size; word += TSI_WORD_BYTES) {
        tsi_history *history = tsi_history_in(permit->span, word);
        const tsi_cell access =
            strand->stretch << TSI_STRETCH_SHIFT | bytes_of_word(word, address, address + size) | place;
        const tsi_rival rival = tsi_find_rival(history, strand, access, manner == TSI_PLAIN ? mode : TS_MODE_READ);
        if (TSI_UNLIKELY(rival.cell)) {
            tsi_on_race(strand, word, access, mode, rival);
        }
        if (manner == TSI_PLAIN) {
            tsi_history_add(history, strand, access, mode);
        }
    }
}

void tsi_watch_thoroughly(const tsi_permit *permit, uintptr_t address, size_t size, ts_mode mode, tsi_manner manner,
                          tsi_code code)
{
    TSI_INSIDE(watch(permit, address, size, mode, manner, code));
}

void tsi_audit_thoroughly(uintptr_t address, size_t size, ts_mode mode, tsi_manner manner, tsi_code code)
{
    if (!tsi_engine || !tsi_enter()) {
        return;
    }
    tsi_body *body = tsi_audited_body();
    tsi_permit *permit = tsi_permit_for(&tsi_own_permits, mode, code);
    for (const uintptr_t end = address + size; address < end; address = permit->end) {
        *permit = issue(body, address, mode, manner, code);
        if (permit->watch != TSI_UNWATCHED) {
            watch(permit, address, (end < permit->end ? end : permit->end) - address, mode, manner, code);
        }
    }
    tsi_leave();
}

static void touch(const void *memory, size_t size, ts_mode mode, tsi_code code)
{
    tsi_audit_thoroughly((uintptr_t)memory, size, mode, TSI_PLAIN, code);
}

/* Code outside any body frees a game's memory as it ends, and need take no object for that. */
void tsi_free_registered(uintptr_t begin, size_t size, tsi_code code)
{
    const tsi_body *body = tsi_audited_body();
    for (tsi_extent block; (block = search_block(begin, size)).object != NULL;) {
        if (body->kind != TSI_BODY_THREAD && !tsi_is_exempt(body)) {
            check_grant(body, block.object, block.begin, TS_MODE_WRITE, TSI_PLAIN, code);
        }
        tsi_engine->remove_block(block.object, block.begin);
    }
}

/* ---- Voiding ---- */

void tsi_void_permits(void) { tsi_add(&tsi_epoch, UINT64_C(0x9e3779b97f4a7c15)); }

/* A chunk that registers a block may have it from a pool of its own, in which another chunk has had it. */
static void region_changed(const tsi_region *region)
{
    tsi_void_permits();
    if (region->is_block && tsi_chunk_of(tsi_audited_body())) {
        TSI_INSIDE(tsi_shadow_forget_accesses(region->begin, region->end));
    }
}

static void drop_stamp(tsi_body *body) { body->audit.stamp = 0; }

static void exempt(bool begins)
{
    tsi_body *body = tsi_audited_body();
    body->audit.exemptions += begins ? 1U : -1U;
    drop_stamp(body);
}

/* Lending counts as a use, since the nested nodes' accesses are credited to them. */
static void run_borrows(tsi_body *starter, const tsi_loan *loan)
{
    for (const tsi_lent *lent = loan->objects; lent < loan->objects + loan->count; lent++) {
        tsi_node_touch(starter, lent->in_index.address, lent->mode);
    }
    drop_stamp(starter);
}

/* ---- Starting ---- */

static void can_learn(bool *can) { *can = compares_all_memory; }

static void *do_nothing(void *arg) { return arg; }

/* Until there has been a second thread, C++'s library counts references with no atomics. */
static void have_a_second_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, do_nothing, NULL) == 0) {
        pthread_join(thread, NULL);
    }
}

void tsi_audit_start(void)
{
    static const tsi_auditor auditor = {
        .region_changed = region_changed,
        .rights_changed = drop_stamp,
        .exempt = exempt,
        .run_borrows = run_borrows,
        .touch = touch,
        .release = tsi_release,
        .acquire = tsi_acquire,
        .pass = tsi_pass,
        .forget = tsi_forget,
        .scratch_ends = tsi_scratch_ends,
        .body_begins = tsi_body_begins,
        .body_ends = tsi_body_ends,
        .turn_begins = tsi_turn_begins,
        .turn_ends = tsi_turn_ends,
        .run_begins = tsi_run_begins,
        .run_ends = tsi_run_ends,
        .node_is_ready = tsi_node_is_ready,
        .node_begins = tsi_node_begins,
        .chunk_begins = tsi_chunk_begins,
        .tile_begins = tsi_tile_begins,
        .thread_has_started = tsi_thread_has_started,
        .all_work_has_ended = tsi_all_work_has_ended,
        .worker_index_given = tsi_worker_index_given,
        .write_unused = tsi_node_write_unused,
        .can_learn = can_learn,
        .learning_begins = tsi_learning_begins,
        .learning_ends = tsi_learning_ends,
        .write_learned = tsi_learned_write,
    };
    if (tsi_engine) {
        tsi_locals_may_have_grown();
        return;
    }
    tsi_engine = ts_audit_attach_(TSI_AUDIT_FINGERPRINT, &auditor);
    tsi_hold_across_forks(&searching, 1);
    tsi_unused_configure();
    tsi_learn_start();
    tsi_places_start();
    tsi_strands_start();
    compares_all_memory = tsi_blocks_start();
    if (!compares_all_memory) {
        (void)fputs(
            "ts: warning: audit does not see this program's malloc and free, so it checks only the memory of objects\n"
            "  fix: link the executable itself with ts::audit, and with no malloc of its own\n",
            stderr);
    }
    have_a_second_thread();
}
