/* Programs that use only the public API, with the default settings, from the main thread. */
#ifndef SIMULATOR_WORKLOADS_H
#define SIMULATOR_WORKLOADS_H

#include <stdint.h>

typedef struct workload {
    const char *name; /* NULL ends the list */
    const char *summary;
    void (*prepare)(void);
    void (*run)(void);    /* one round */
    void (*finish)(void); /* optional */
} workload;

extern const workload workloads[];

/* What the bodies have done since the last call. */
typedef struct tally {
    uint64_t work_ns;
    uint64_t threads;
    uint64_t all_busy_at; /* when the last of the workers' number of threads began; 0 if fewer did */
} tally;

tally take_tally(void);

#endif
