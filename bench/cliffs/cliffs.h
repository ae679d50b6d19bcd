/* The places where a scheduler's performance can fall away. Each function prints its own rows. */
#ifndef BENCH_CLIFFS_H
#define BENCH_CLIFFS_H

void cliffs_oversubscription(void);
void cliffs_idle(void);
void cliffs_pickup(void);

typedef enum cliffs_bound { CLIFFS_AT_LEAST, CLIFFS_UNDER } cliffs_bound;

typedef struct cliffs_target {
    cliffs_bound bound;
    double limit;
    const char *unit;
} cliffs_target;

void cliffs_report(const char *what, unsigned workers, double value, cliffs_target target);

#endif
