/* Choosing a CPU where they come in groups of up to 64, as on Windows. */
#ifndef TSI_CPU_GROUPS_H
#define TSI_CPU_GROUPS_H

#include <stdint.h>

enum { TSI_MOST_CPU_GROUPS = 64 };

typedef struct tsi_cpu_groups {
    uint64_t masks[TSI_MOST_CPU_GROUPS];
} tsi_cpu_groups;

typedef struct tsi_cpu {
    unsigned group;
    uint64_t mask; /* One bit; or 0 if there is no CPU at all. */
} tsi_cpu;

/* Counts from the lowest CPU of the group `first`, and wraps round. */
static inline tsi_cpu tsi_nth_cpu(const tsi_cpu_groups *groups, unsigned first, unsigned nth)
{
    unsigned group = first % TSI_MOST_CPU_GROUPS;
    for (unsigned empty = 0; empty < TSI_MOST_CPU_GROUPS; group = (group + 1) % TSI_MOST_CPU_GROUPS) {
        empty = groups->masks[group] ? 0 : empty + 1;
        for (uint64_t rest = groups->masks[group]; rest != 0; rest &= rest - 1) {
            if (nth-- == 0) {
                return (tsi_cpu){group, rest & ~(rest - 1)};
            }
        }
    }
    return (tsi_cpu){0, 0};
}

#endif
