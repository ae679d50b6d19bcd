/* A physics solver's own way of sharing work: stages of blocks, for a fixed set of tasks that spin between stages. */
#ifndef BENCH_WORKLOADS_STAGES_H
#define BENCH_WORKLOADS_STAGES_H

typedef struct wl_stages {
    int stage_count, item_count;
    int workers;                                /* the number of calls to wl_stages_work that follow */
    void (*run)(int stage, int begin, int end); /* stages count from 1 */
} wl_stages;

/* Call it while no wl_stages_work is running. */
void wl_stages_reset(wl_stages stages);

/* Returns once every stage is done. One call alone can do all the work. */
void wl_stages_work(void);

#endif
