/* `links` holds each cell's first entity, and after those each entity's successor in its cell. */
#include "grid.h"

#include <string.h>

#define END_OF_CELL UINT32_MAX

static int cell_along(const Grid *grid, float x) { return cell_of(x, (float)grid->cells * CELL_SIZE, grid->cells); }

void grid_build(Grid *grid, const Level *level, const Bodies *bodies)
{
    TS_CHECK_WRITE(grid);
    TS_CHECK_READ(bodies);
    grid->cells = level->cells;
    const size_t cell_count = (size_t)grid->cells * (size_t)grid->cells;
    uint32_t *first = grid->links, *next = first + cell_count;
    memset(first, 0xff, cell_count * sizeof *first);
    for (uint32_t i = 0; i < bodies->count; i++) {
        const Vec2 at = bodies->of[i].position;
        const int cell = cell_along(grid, at.y) * grid->cells + cell_along(grid, at.x);
        next[i] = first[cell];
        first[cell] = i;
    }
}

uint32_t grid_find(const Grid *grid, const Bodies *bodies, size_t entity, float radius, uint32_t *found,
                   uint32_t capacity)
{
    TS_CHECK_READ(grid);
    const uint32_t *first = grid->links, *next = first + (size_t)grid->cells * (size_t)grid->cells;
    const Vec2 at = bodies->of[entity].position;
    const int left = cell_along(grid, at.x - radius), right = cell_along(grid, at.x + radius);
    const int top = cell_along(grid, at.y - radius), bottom = cell_along(grid, at.y + radius);
    uint32_t count = 0;
    for (int y = top; y <= bottom; y++) {
        for (int x = left; x <= right; x++) {
            for (uint32_t i = first[y * grid->cells + x]; i != END_OF_CELL && count < capacity; i = next[i]) {
                const Vec2 offset = sub(bodies->of[i].position, at);
                if (i != entity && dot(offset, offset) < radius * radius) {
                    found[count++] = i;
                }
            }
        }
    }
    return count;
}
