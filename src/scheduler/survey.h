/* How long the pool's jobs have waited. See survey.c. */
#ifndef TSI_SURVEY_H
#define TSI_SURVEY_H

#include "scheduler/fairness.h"

/* How long a job may wait: beside work of its priority, beside more urgent work, and for a recursion to join it. */
enum { TSI_EQUAL_US = 600, TSI_LOWER_US = 8000, TSI_RECURSION_US = 1000000 };

typedef struct tsi_survey {
    _Alignas(TSI_CACHE_LINE) tsi_atomic32 surveyed; /* when */
    tsi_atomic32 sorts;                             /* so far */
    tsi_atomic32 oldest_deque;                      /* a seat's index, for a fresh job if there is one */
    tsi_atomic32 oldest_own_queues[TSI_PRIORITIES]; /* likewise */
} tsi_survey;

extern tsi_survey tsi_the_survey;

/* fairness.c. Never 0. */
tsi_ticks tsi_ticks_now(void);

/* 0 if `since` is none, or was read from the clock after `now`. */
static inline tsi_ticks tsi_elapsed(tsi_ticks since, tsi_ticks now)
{
    enum { MOST_SKEW_US = 1 << 24 };
    return !since || since - now < MOST_SKEW_US ? 0 : now - since;
}

void tsi_survey_start(void);
void tsi_survey_if_due(tsi_ticks now);

/* Whether the owner's work has lately been deep in joins that run in line. */
bool tsi_is_recursing(tsi_owner owner, tsi_ticks now);

/* A holder that has stopped looking is in a long body, and may not be back for the job. */
static inline bool tsi_is_in_recursion(const tsi_age *age, tsi_ticks now)
{
    const tsi_ticks recursed = tsi_load32(&age->recursed);
    return recursed && tsi_elapsed(recursed, now) < TSI_EQUAL_US;
}

#endif
