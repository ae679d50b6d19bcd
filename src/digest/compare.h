/* Comparing runs, one at a time and in any order, with those of another digest. */
#ifndef TSI_COMPARE_H
#define TSI_COMPARE_H

#include "base/error.h"
#include "digest/file.h"

typedef enum tsi_difference_kind {
    TSI_ALIKE,
    TSI_OTHER_SHAPE,
    TSI_OTHER_OUTCOME,
    TSI_OTHER_ENABLING,
    TSI_OTHER_VALUE
} tsi_difference_kind;

/* The first difference between two records of one run. */
typedef struct tsi_difference {
    tsi_difference_kind kind;
    size_t node;  /* may be past the last */
    size_t write; /* for a value */
} tsi_difference;

/* Where a difference lies in the serial order. */
typedef struct tsi_moment {
    tsi_run_order run;
    uint64_t step;
    uint64_t series; /* only to break a tie */
} tsi_moment;

typedef struct tsi_comparer {
    tsi_memory memory;
    const tsi_record **expected; /* by series and number */
    size_t expected_count;
    bool is_partial;      /* One side has dropped its earliest runs. */
    const char *sides[2]; /* what a message calls the runs that are given, and the expected ones */

    ts_digest_comparison result;
    ts_status status; /* TS_OK, or that of `message` */
    tsi_moment first;
    bool is_stranger; /* The message is only that the other has no such graph, and any match withdraws it. */
    char message[TSI_MESSAGE_SIZE];
} tsi_comparer;

/* ---- compare.c ---- */

/* For a zeroed comparer. The expected runs must not change while it lasts. False if there is no memory. */
bool tsi_comparer_init(tsi_comparer *comparer, const tsi_runs *expected, tsi_memory memory);
void tsi_comparer_free(tsi_comparer *comparer);

void tsi_comparer_add(tsi_comparer *comparer, const tsi_record *record);

/* ---- describe.c. These set the comparer's status, its message and the place in its result. ---- */

void tsi_describe_difference(tsi_comparer *comparer, const tsi_record *const pair[2], tsi_difference difference);
void tsi_describe_stranger(tsi_comparer *comparer, const tsi_record *record);

#endif
