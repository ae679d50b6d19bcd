/* Greedy colouring that lasts from frame to frame. An edit costs as much as the item has entities. */
#include "parallel/colouring.h"

#include "base/editing.h"
#include "base/options.h"
#include "base/site.h"

#include <string.h>

enum { DEFAULT_COLOURS = 32, DEFAULT_ENTITIES_PER_ITEM = 4, MAX_ENTITIES_PER_ITEM = 256, SMALLEST_BAND = 16 };

/* All zero for an item that is not there. */
typedef struct tsi_band_place {
    uint32_t position; /* in its band */
    uint16_t entity_count;
    uint8_t band;
    bool present;
} placement;

static const char kind[] = "colouring";

static TSI_COLD tsi_label label_of(const ts_colouring *self) { return tsi_label_of(kind, self->name, self->site); }

static const char *limit_passed(size_t item_count, size_t entity_count, const ts_colouring_options *options)
{
    if (item_count > UINT32_MAX || entity_count > UINT32_MAX) {
        return "the number of items or entities is above UINT32_MAX";
    }
    if (options->colours > TS_MAX_COLOURS) {
        return "the number of colours is above TS_MAX_COLOURS";
    }
    return options->entities_per_item > MAX_ENTITIES_PER_ITEM ? "entities_per_item is above 256" : NULL;
}

ts_colouring *ts_colouring_create_at(ts_site site, size_t item_count, size_t entity_count,
                                     const ts_colouring_options *options)
{
    static const ts_colouring_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_colouring_create", site)) {
        return TSI_NO_HANDLE(TSI_COLOURING_TAG);
    }
    options = options ? options : &defaults;
    const char *name = options->name;
    const char *limit = limit_passed(item_count, entity_count, options);
    if (limit) {
        tsi_error_record(TS_LIMIT, "%s: %s", tsi_label_of(kind, name, site).text, limit);
        return TSI_NO_HANDLE(TSI_COLOURING_TAG);
    }
    const unsigned per_item = options->entities_per_item ? options->entities_per_item : DEFAULT_ENTITIES_PER_ITEM;
    const size_t zeroed = entity_count * sizeof(uint64_t) + item_count * sizeof(placement);
    uint64_t *tables = tsi_allocate(zeroed + item_count * per_item * sizeof(uint32_t), TSI_MAX_ALIGN);
    if (!tables) {
        tsi_error_record(TS_NO_MEMORY, "%s: no memory for %zu items and %zu entities",
                         tsi_label_of(kind, name, site).text, item_count, entity_count);
        return TSI_NO_HANDLE(TSI_COLOURING_TAG);
    }
    ts_colouring *self = tsi_pattern_object_create(sizeof *self, kind, &name, site);
    if (!self) {
        tsi_free(NULL, tables);
        return TSI_NO_HANDLE(TSI_COLOURING_TAG);
    }
    self->name = name;
    self->site = tsi_site_keep(site);
    self->item_count = item_count;
    self->entity_count = entity_count;
    self->entities_per_item = per_item;
    self->colours = options->colours ? options->colours : DEFAULT_COLOURS;
    self->taken = memset(tables, 0, zeroed);
    self->places = (placement *)(void *)(tables + entity_count);
    self->entities = (uint32_t *)(void *)(self->places + item_count);
    return self;
}

void ts_colouring_destroy(ts_colouring *colouring)
{
    if (!colouring) {
        return;
    }
    if (tsi_load(&colouring->loops) > 0) {
        tsi_fatal("ts_colouring_destroy was called while a loop uses %s\n  fix: let that loop return first",
                  label_of(colouring).text);
    }
    for (unsigned band = 0; band <= colouring->colours; band++) {
        tsi_free(NULL, colouring->bands[band].items);
    }
    tsi_free(NULL, colouring->taken);
    tsi_free(NULL, colouring);
}

/* ---- Checking an edit ---- */

/* Comes before an edit begins, so that chunks which try one together are all refused, and not taken for editors. */
static ts_status check_idle(const ts_colouring *self)
{
    return tsi_load(&self->loops) > 0 ? TSI_ERROR(TS_INVALID, "%s cannot be edited during a loop", label_of(self).text)
                                      : TS_OK;
}

static ts_status check_item(const ts_colouring *self, size_t item, bool present)
{
    if (item >= self->item_count) {
        return TSI_ERROR(TS_INVALID, "%s: item %zu is not below its item_count, %zu", label_of(self).text, item,
                         self->item_count);
    }
    if (self->places[item].present != present) {
        return TSI_ERROR(TS_INVALID, "%s: item %zu is %s", label_of(self).text, item,
                         present ? "not there" : "there already");
    }
    return TS_OK;
}

static ts_status check_entities(const ts_colouring *self, size_t item, const uint32_t *entities, size_t count)
{
    if (count > self->entities_per_item) {
        return TSI_ERROR(TS_LIMIT, "%s: item %zu has %zu entities, and entities_per_item is %u", label_of(self).text,
                         item, count, self->entities_per_item);
    }
    if (!entities && count > 0) {
        return TSI_ERROR(TS_INVALID, "%s: the entities of item %zu are NULL", label_of(self).text, item);
    }
    for (size_t i = 0; i < count; i++) {
        if (entities[i] >= self->entity_count) {
            return TSI_ERROR(TS_INVALID, "%s: entity %zu of item %zu is not below its entity_count, %zu",
                             label_of(self).text, (size_t)entities[i], item, self->entity_count);
        }
    }
    return TS_OK;
}

/* ---- Editing ---- */

/* The overflow band has no bit, since its items may share entities. */
static uint64_t bit_of(const ts_colouring *self, unsigned band)
{
    return band < self->colours ? UINT64_C(1) << band : 0;
}

static unsigned first_free_band(const ts_colouring *self, const uint32_t *entities, size_t count)
{
    uint64_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        taken |= self->taken[entities[i]];
    }
    unsigned band = 0;
    while (taken & bit_of(self, band)) {
        band++;
    }
    return band;
}

static bool make_room(tsi_band *band)
{
    if (band->count < band->capacity) {
        return true;
    }
    const size_t capacity = band->capacity ? 2 * band->capacity : SMALLEST_BAND;
    uint32_t *items = tsi_allocate(capacity * sizeof *items, TSI_MAX_ALIGN);
    if (!items) {
        return false;
    }
    if (band->items) {
        memcpy(items, band->items, band->count * sizeof *items);
        tsi_free(NULL, band->items);
    }
    band->items = items;
    band->capacity = capacity;
    return true;
}

static ts_status add(ts_colouring *colouring, size_t item, const uint32_t *entities, size_t count)
{
    ts_status status = check_item(colouring, item, false);
    status = status == TS_OK ? check_entities(colouring, item, entities, count) : status;
    if (status != TS_OK) {
        return status;
    }
    const unsigned index = first_free_band(colouring, entities, count);
    tsi_band *band = &colouring->bands[index];
    if (!make_room(band)) {
        return TSI_ERROR(TS_NO_MEMORY, "%s: no memory for item %zu", label_of(colouring).text, item);
    }
    for (size_t i = 0; i < count; i++) {
        colouring->entities[item * colouring->entities_per_item + i] = entities[i];
        colouring->taken[entities[i]] |= bit_of(colouring, index);
    }
    colouring->places[item] = (placement){(uint32_t)band->count, (uint16_t)count, (uint8_t)index, true};
    band->items[band->count++] = (uint32_t)item;
    return TS_OK;
}

ts_status ts_colouring_add(ts_colouring *colouring, size_t item, const uint32_t *entities, size_t count)
{
    if (!colouring) {
        return tsi_error_of_null(TSI_COLOURING_TAG, "ts_colouring_add");
    }
    ts_status status = check_idle(colouring);
    if (status == TS_OK) {
        TSI_HOOK(tsi_edit_begin(&colouring->editing, kind, colouring->name, colouring->site));
        status = add(colouring, item, entities, count);
        TSI_HOOK(tsi_edit_end(&colouring->editing));
    }
    if (status != TS_OK && !(item < colouring->item_count && colouring->places[item].present)) {
        tsi_cas(&colouring->refusal, TS_OK, status);
    }
    return status;
}

ts_status tsi_colouring_take_refusal(ts_colouring *colouring)
{
    const ts_status status = (ts_status)tsi_load(&colouring->refusal);
    if (status == TS_OK || !tsi_cas(&colouring->refusal, status, TS_OK)) {
        return TS_OK;
    }
    return TSI_ERROR(status, "%s: ts_colouring_add refused an item with %s, so the loop ran without it",
                     label_of(colouring).text, ts_status_name(status));
}

/* The last item of its band takes its place. */
static void take_out(ts_colouring *self, size_t item)
{
    const placement place = self->places[item];
    for (size_t i = 0; i < place.entity_count; i++) {
        self->taken[self->entities[item * self->entities_per_item + i]] &= ~bit_of(self, place.band);
    }
    tsi_band *band = &self->bands[place.band];
    const uint32_t moved = band->items[--band->count];
    band->items[place.position] = moved;
    self->places[moved].position = place.position;
    self->places[item] = (placement){0};
}

ts_status ts_colouring_remove(ts_colouring *colouring, size_t item)
{
    if (!colouring) {
        return tsi_error_of_null(TSI_COLOURING_TAG, "ts_colouring_remove");
    }
    ts_status status = check_idle(colouring);
    if (status != TS_OK) {
        return status;
    }
    TSI_HOOK(tsi_edit_begin(&colouring->editing, kind, colouring->name, colouring->site));
    status = check_item(colouring, item, true);
    if (status == TS_OK) {
        take_out(colouring, item);
    }
    TSI_HOOK(tsi_edit_end(&colouring->editing));
    return status;
}

ts_status ts_colouring_clear(ts_colouring *colouring)
{
    if (!colouring) {
        return tsi_error_of_null(TSI_COLOURING_TAG, "ts_colouring_clear");
    }
    const ts_status status = check_idle(colouring);
    if (status != TS_OK) {
        return status;
    }
    TSI_HOOK(tsi_edit_begin(&colouring->editing, kind, colouring->name, colouring->site));
    tsi_store(&colouring->refusal, TS_OK);
    for (unsigned index = 0; index <= colouring->colours; index++) {
        for (const tsi_band *band = &colouring->bands[index]; band->count > 0;) {
            take_out(colouring, band->items[band->count - 1]);
        }
    }
    TSI_HOOK(tsi_edit_end(&colouring->editing));
    return TS_OK;
}

/* ---- Looking ---- */

unsigned ts_colouring_band_count(const ts_colouring *colouring) { return colouring ? colouring->colours + 1 : 0; }

ts_indices ts_colouring_band(const ts_colouring *colouring, unsigned band)
{
    if (band >= ts_colouring_band_count(colouring)) {
        return (ts_indices){0};
    }
    return (ts_indices){colouring->bands[band].items, colouring->bands[band].count};
}
