/* How a runner bounds its guided chunks in time, so that it passes points often: see scheduler/fairness.c. */
#ifndef TSI_PACE_H
#define TSI_PACE_H

#include "base/audit_hooks.h"
#include "scheduler/fairness.h"

/* Chunks are timed in stretches, so that a short loop seldom reads the clock. Sizes are in grains. */
typedef struct tsi_pace {
    size_t most;  /* in the next chunk: what is left of the stretch */
    size_t done;  /* in the stretch so far */
    size_t crumb; /* so many take less time than moving them to another core would */
    uint64_t began;
    uint64_t aim; /* how long a stretch should take; 0 if chunks are not bounded */
    uint32_t usual_aim;
    unsigned slow_stretches;
    size_t last_size;
    uint64_t last_time;
} tsi_pace;

/* Nothing is known of the items at first, so the first chunk is a grain. Without workers, a schedule must repeat. */
static inline tsi_pace tsi_pace_begin(size_t count, ts_priority priority)
{
    enum { CHUNK_NS = 100000, LOW_CHUNK_NS = 20000, UNTIMED_CRUMBS = 64 };
    if (tsi_scheduler_settings.config.single_threaded || TSI_AUDIT_IS_ON) {
        return (tsi_pace){.most = SIZE_MAX, .crumb = count / UNTIMED_CRUMBS};
    }
    const uint32_t aim = priority == TS_PRIORITY_LOW ? LOW_CHUNK_NS : CHUNK_NS;
    return (tsi_pace){.most = 1, .began = tsi_rough_now(), .aim = aim, .usual_aim = aim};
}

/* After the runner has given way, which is no part of a stretch. */
static inline void tsi_pace_resume(tsi_pace *self)
{
    self->done = 0;
    self->began = self->aim ? tsi_rough_now() : 0;
}

/* After a chunk of that size. A chunk may have a cost of its own, which no size avoids. So one that is too long and
 * cannot shrink is doubled now and then, and stays so if that hardly lengthens it; until a quick one shows that only
 * some items were heavy. */
static TSI_ALWAYS_INLINE void tsi_pace_after(tsi_pace *self, size_t size)
{
    enum { MOST_GROWTH = 64, PROBE_PERIOD = 64, CRUMB_NS = 600 };
    self->done += size;
    self->most -= size < self->most ? size : self->most;
    if (!self->aim || self->most > 0) {
        return;
    }
    size = self->done;
    self->done = 0;
    const uint64_t now = tsi_rough_now();
    const uint64_t time = now - self->began + 1;
    self->aim = time > self->aim / 2 ? self->aim : self->usual_aim;
    const bool is_slow = time > self->aim / 2;
    const bool doubling_was_cheap = size == 2 * self->last_size && time < self->last_time + self->last_time / 2;
    if (is_slow && (doubling_was_cheap || (size == 1 && self->slow_stretches++ % PROBE_PERIOD == 2))) {
        self->aim = doubling_was_cheap && time > self->aim ? time : self->aim;
        self->most = 2 * size;
    } else {
        const double growth = (double)self->aim / (double)time;
        const double fitting = (double)size * (growth < MOST_GROWTH ? growth : MOST_GROWTH);
        self->most = fitting < (double)PTRDIFF_MAX ? (size_t)fitting : SIZE_MAX;
    }
    self->crumb = time > CRUMB_NS ? size / (time / CRUMB_NS) : size * (CRUMB_NS / time);
    self->last_size = size;
    self->last_time = time;
    self->began = now;
    if (is_slow) {
        tsi_look_soon(tsi_thread_self()->seat);
    }
}

#endif
