/* A binary heap of the simulator's vertices, with the least key first. A vertex is in it once at most. */
#ifndef TSI_AGENDA_H
#define TSI_AGENDA_H

#include "trace/recording.h"

typedef struct tsi_agenda_entry {
    double key;
    size_t vertex;
} tsi_agenda_entry;

typedef struct tsi_agenda {
    tsi_agenda_entry *entries;
    size_t *places; /* by vertex */
    size_t count;
} tsi_agenda;

static inline tsi_agenda tsi_agenda_take(tsi_arena *arena, size_t most_entries, size_t vertices)
{
    return (tsi_agenda){TSI_TAKE(arena, tsi_agenda_entry, most_entries), TSI_TAKE(arena, size_t, vertices), 0};
}

static inline bool tsi_agenda_precedes(tsi_agenda_entry a, tsi_agenda_entry b)
{
    return a.key < b.key || (a.key == b.key && a.vertex < b.vertex);
}

static inline void tsi_agenda_put(tsi_agenda *self, size_t place, tsi_agenda_entry entry)
{
    self->entries[place] = entry;
    self->places[entry.vertex] = place;
}

/* Fills the place with an entry that belongs there or nearer the top. */
static inline void tsi_agenda_rise(tsi_agenda *self, size_t place, tsi_agenda_entry entry)
{
    for (; place > 0 && tsi_agenda_precedes(entry, self->entries[(place - 1) / 2]); place = (place - 1) / 2) {
        tsi_agenda_put(self, place, self->entries[(place - 1) / 2]);
    }
    tsi_agenda_put(self, place, entry);
}

static inline void tsi_agenda_push(tsi_agenda *self, size_t vertex, double key)
{
    tsi_agenda_rise(self, self->count++, (tsi_agenda_entry){key, vertex});
}

/* Moves the hole down to a leaf, and fills it with the last entry. */
static inline tsi_agenda_entry tsi_agenda_pop(tsi_agenda *self)
{
    const tsi_agenda_entry first = self->entries[0];
    size_t hole = 0;
    self->count--;
    for (size_t child = 1; child < self->count; hole = child, child = 2 * hole + 1) {
        child += child + 1 < self->count && tsi_agenda_precedes(self->entries[child + 1], self->entries[child]);
        tsi_agenda_put(self, hole, self->entries[child]);
    }
    tsi_agenda_rise(self, hole, self->entries[self->count]);
    return first;
}

#endif
