/* A *place* is a number that stands for some work and a point in the code, so that both fit in a cell. Work is known by
 * its description, so all runs of a node are the same here.
 *
 * Both tables are hashed with open addressing, and only fill. An entry is made under the lock, and published by its
 * first word. Once there is no room, the place or the work is 0, and a report knows less. */
#include "audit/places.h"

#include "base/hash.h"

#include <string.h>

enum { WORKS = 1 << 14, PLACES = 1 << TSI_PLACE_BITS, PROBES = 32 };

static struct {
    tsi_atomic hash;
    tsi_work *work;
} works[WORKS];

static struct {
    tsi_atomic code;
    unsigned work;
} places[PLACES];

static tsi_spin_lock lock;

void tsi_places_start(void) { tsi_hold_across_forks(&lock, 1); }

/* ---- Work ---- */

static uint64_t hash_of_body(uint64_t hash, const tsi_body *body)
{
    return tsi_hash_text(tsi_scramble(hash + body->kind + (uintptr_t)body->site), body->name ? body->name : "");
}

static const tsi_body *host_or_self(const tsi_body *body) { return tsi_is_stand_in(body) ? body->outer : body; }

static tsi_work describe(const tsi_body *body)
{
    const tsi_body *chunk = tsi_chunk_of(body);
    const bool has_slot = chunk && chunk->audit.loop && tsi_kind_has_slots(chunk->audit.loop->kind);
    return (tsi_work){.label = tsi_engine->body_label(body),
                      .outermost = hash_of_body(0, host_or_self(tsi_body_outermost(body))),
                      .is_chunk = chunk != NULL,
                      .slot = has_slot ? chunk->audit.slot + 1 : 0};
}

static unsigned number_of_work(const tsi_body *body)
{
    const tsi_body *chunk = tsi_chunk_of(body);
    const size_t hash =
        hash_of_body(hash_of_body(chunk ? chunk->audit.slot + 1 : 0, body), tsi_body_outermost(body)) | 1;
    for (size_t probe = 0; probe < PROBES; probe++) {
        const unsigned number = 1 + (unsigned)((tsi_hash(hash) + probe) % (WORKS - 1));
        if (tsi_load_acquire(&works[number].hash) == 0) {
            tsi_spin_acquire(&lock);
            if (tsi_load(&works[number].hash) == 0) {
                works[number].work = tsi_audit_allocate(sizeof(tsi_work));
                *works[number].work = describe(body);
                tsi_store_release(&works[number].hash, hash);
            }
            tsi_spin_release(&lock);
        }
        if (tsi_load_acquire(&works[number].hash) == hash) {
            return number;
        }
    }
    return 0;
}

/* ---- Places ---- */

unsigned tsi_place_of(tsi_body *body, tsi_code code)
{
    if (body->audit.work == 0) {
        body->audit.work = number_of_work(body);
    }
    const unsigned work = body->audit.work;
    /* Neighbours in the code stay neighbours, so that few pages of the table are touched. */
    const size_t first = code / 4 + tsi_hash(work);
    for (size_t probe = 0; probe < PROBES; probe++) {
        const unsigned place = 1 + (unsigned)((first + probe * probe) % (TSI_END_OF_SCRATCH - 1));
        if (tsi_load_acquire(&places[place].code) == 0) {
            tsi_spin_acquire(&lock);
            if (tsi_load(&places[place].code) == 0) {
                places[place].work = work;
                tsi_store_release(&places[place].code, code);
            }
            tsi_spin_release(&lock);
        }
        if (tsi_load_acquire(&places[place].code) == code && places[place].work == work) {
            return place;
        }
    }
    return 0;
}

tsi_code tsi_code_at(unsigned place) { return tsi_load_acquire(&places[place].code); }

const tsi_work *tsi_work_at(unsigned place)
{
    static const tsi_work unknown = {.label = {"some work"}};
    const unsigned number = tsi_code_at(place) ? places[place].work : 0;
    return tsi_load_acquire(&works[number].hash) ? works[number].work : &unknown;
}
