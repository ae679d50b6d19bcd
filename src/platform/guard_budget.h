/* How much of the process's resources the guards under stacks may take. POSIX only. */
#ifndef TSI_GUARD_BUDGET_H
#define TSI_GUARD_BUDGET_H

#include <stddef.h>

typedef struct tsi_guard_budget {
    size_t wide;   /* guards of TSI_WIDE_GUARD_SIZE */
    size_t mapped; /* guards that are mappings of their own, if there is another way to make them */
} tsi_guard_budget;

/* By the limits that the process has now. Any thread. */
tsi_guard_budget tsi_guard_budget_now(void);

#endif
