#include "entities/systems.h"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

void start_tbb(int threads)
{
    static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, static_cast<size_t>(threads));
}

void frame_on_tbb(const world *self)
{
    constexpr size_t grain = 256;
    using range = tbb::blocked_range<size_t>;
    static tbb::affinity_partitioner same_threads;
    for (const entity_system &system : systems) {
        if (&system == &systems[AIMING]) {
            system.run(self, 0, self->count);
            continue;
        }
        const auto run = [&](const range &items) { system.run(self, items.begin(), items.end()); };
        tbb::parallel_for(range(0, self->count, grain), run, same_threads);
    }
}
