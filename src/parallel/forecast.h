/* How long a blocking, guided loop will take, going by the calling thread's last calls of it. See forecast.c. */
#ifndef TSI_FORECAST_H
#define TSI_FORECAST_H

#include "scheduler/scheduler.h"

#include <ts/parallel_for.h>

/* Times are tsi_rough_now's. */
enum {
    TSI_WORTH_A_RUNNER_NS = 600, /* of work for each, if there are two or more */
    TSI_MOST_LONE_CHUNKS = 8,
};

typedef enum tsi_outlook {
    TSI_LOOP_IS_LONG,  /* or unknown */
    TSI_LOOP_IS_SHORT, /* It is worth the help of threads that are awake. */
    TSI_LOOP_IS_ALONE  /* Its caller should run it without help. */
} tsi_outlook;

typedef struct tsi_forecast {
    tsi_outlook outlook;
    unsigned runners; /* that a short loop is worth */
    unsigned chunks;  /* for its caller to cut it into, if it is alone */
} tsi_forecast;

/* One runner's part in a loop. */
typedef struct tsi_sample {
    size_t items;
    uint64_t time;
    bool was_alone;
    uint64_t whole_time; /* of the call, if it was forecast to be short and was shared */
} tsi_sample;

/* It tells a loop from most others, and from itself under an earlier scheduler. */
static inline uintptr_t tsi_forecast_key(ts_range_fn fn, ts_site site)
{
    return (uintptr_t)fn ^ (uintptr_t)site << 1 ^ tsi_scheduler_settings.generation << 48;
}

tsi_forecast tsi_forecast_loop(uintptr_t key, size_t count);

/* After each call, on whichever thread the caller then is. */
void tsi_forecast_learn(uintptr_t key, size_t count, const tsi_sample *sample);

/* For a loop that was not forecast to be long, of which one runner has done that many items in that time. */
static inline bool tsi_has_outlasted_forecast(size_t items, size_t count, uint64_t time)
{
    return time > TSI_WORTH_A_RUNNER_NS && (double)time * (double)count > 2.0 * TSI_WORTH_A_WAKE_NS * (double)items;
}

#endif
