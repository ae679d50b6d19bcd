#include "entities/systems.h"
#include "workloads/settings.h"

#include <omp.h>

/* Each thread keeps to its own part of the entities, and takes them through the systems a tile at a time. */
static void run_own_part(const world *self, int first, int end, size_t tile)
{
    const size_t thread = (size_t)omp_get_thread_num(), threads = (size_t)omp_get_num_threads();
    const size_t last = self->count * (thread + 1) / threads;
    for (size_t begin = self->count * thread / threads; begin < last; begin += tile) {
        for (int i = first; i < end; i++) {
            systems[i].run(self, begin, begin + tile < last ? begin + tile : last);
        }
    }
#pragma omp barrier
}

static void aim_once(const world *self)
{
#pragma omp single
    systems[AIMING].run(self, 0, self->count);
}

void frame_on_openmp(const world *self)
{
#pragma omp parallel num_threads(wl.threads)
    for (int i = 0; i < SYSTEMS; i++) {
        if (i == AIMING) {
            aim_once(self);
        } else {
            run_own_part(self, i, i + 1, self->count);
        }
    }
}

void frame_tiled_on_openmp(const world *self)
{
    enum { TILE = 128 };
#pragma omp parallel num_threads(wl.threads)
    {
        run_own_part(self, 0, AIMING, TILE);
        aim_once(self);
        run_own_part(self, AIMING + 1, SYSTEMS, TILE);
    }
}
