/* The collision grid, which both the physics and the AI search. */
#ifndef GRID_H
#define GRID_H

#include "world.h"

void grid_build(Grid *grid, const Level *level, const Bodies *bodies);

/* Stores up to `capacity` other entities within `radius`, at most CELL_SIZE, and returns how many. */
uint32_t grid_find(const Grid *grid, const Bodies *bodies, size_t entity, float radius, uint32_t *found,
                   uint32_t capacity);

#endif
