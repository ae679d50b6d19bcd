#include "patterns/scene.h"

#include <stdlib.h>
#include <string.h>

vec positions[BODIES] BENCH_OWN_LINE;
entity entities[BODIES] BENCH_OWN_LINE;
pair *pairs;
size_t pair_count;

static float jitter(uint64_t *state) { return (float)(bench_random(state) % 1000) / 2500; }

void scene_build(int reach)
{
    free(pairs);
    pairs = bench_allocate((size_t)BODIES * 2 * reach * (reach + 1), sizeof *pairs);
    pair_count = 0;
    uint64_t state = 1;
    for (int a = 0; a < BODIES; a++) {
        const int row = a / SIDE, column = a % SIDE;
        positions[a].x = (float)column + jitter(&state);
        positions[a].y = (float)row + jitter(&state);
        positions[a].z = jitter(&state);
        for (int y = row; y <= row + reach && y < SIDE; y++) {
            for (int x = column - reach; x <= column + reach; x++) {
                if (x >= 0 && x < SIDE && y * SIDE + x > a) {
                    pairs[pair_count++] = (pair){(uint32_t)a, (uint32_t)(y * SIDE + x)};
                }
            }
        }
    }
}

void entities_zero(void) { memset(entities, 0, sizeof entities); }

double entities_checksum(void)
{
    double sum = 0;
    for (size_t i = 0; i < BODIES; i++) {
        sum += vec_square(entities[i].value);
    }
    return sum;
}
