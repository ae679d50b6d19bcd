/* The places where a scheduler's performance can fall away. Each function prints its own rows. */
#ifndef BENCH_CLIFFS_H
#define BENCH_CLIFFS_H

#include <stdio.h>

void cliffs_oversubscription(void);
void cliffs_idle(void);
void cliffs_pickup(void);
void cliffs_fairness(void);
void cliffs_contention(void);
void cliffs_growth(void);

enum { CLIFFS_MOST_NUMBERS = 16 };

typedef struct cliffs_list {
    unsigned at[CLIFFS_MOST_NUMBERS];
    size_t count;
} cliffs_list;

/* The settings that only this program has. */
typedef struct cliffs_options {
    cliffs_list workers;
    unsigned busy; /* a bit for each of busy_kinds */
    unsigned samples;
    cliffs_list tasks;
    unsigned size;
    unsigned rounds;
    const char *job; /* how the names of the jobs to measure begin */
} cliffs_options;

extern cliffs_options cliffs;

/* Applies one NAME=VALUE, of these or of the workloads' settings, or fails with the reason. */
void cliffs_set(const char *assignment);

void cliffs_describe_options(FILE *stream);

/* No scheduler may be running. */
unsigned cliffs_count_cpus(void);

typedef enum cliffs_bound { CLIFFS_AT_LEAST, CLIFFS_UNDER } cliffs_bound;

typedef struct cliffs_target {
    cliffs_bound bound;
    double limit;
    const char *unit;
} cliffs_target;

void cliffs_report(const char *what, unsigned workers, double value, cliffs_target target);

#endif
