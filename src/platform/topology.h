/* What a system tells of its CPUs, and the order in which workers are bound to them. */
#ifndef TSI_TOPOLOGY_H
#define TSI_TOPOLOGY_H

#include "platform/os.h"

/* One hardware thread. CPUs with the same `core`, `cache` or `package` share that, and lower numbers come first.
 * What the system does not tell is 0, except that each CPU then has a `core` of its own. */
typedef struct tsi_cpu {
    uint32_t id; /* The system's number for it. */
    uint32_t core;
    uint32_t cache; /* That of the last level. */
    uint32_t package;
    uint32_t kind;      /* A class of core that the system names. The fastest has the lowest number. */
    uint32_t capacity;  /* The work that it can do in a given time, in any unit. */
    uint32_t frequency; /* Its highest, in any unit. */

    /* tsi_cpu_order_sort fills these in. */
    uint32_t sibling;  /* How many CPUs of its core come before it. */
    uint32_t slowness; /* This grows as its speed falls. */
    uint32_t tier;     /* How many classes of core are faster. */
} tsi_cpu;

struct tsi_cpu_order {
    size_t count;
    tsi_cpu cpus[]; /* The sort needs room for twice `count`. */
};

/* The bytes of an order that can hold and sort that many CPUs. */
static inline size_t tsi_cpu_order_size(size_t cpus) { return sizeof(tsi_cpu_order) + 2 * cpus * sizeof(tsi_cpu); }

/* Puts one CPU of every core first, then a second of each, and so on. Each round goes from the fastest class of core
 * to the slowest, and within a class it keeps each package together, and each cache. It takes linear time. */
void tsi_cpu_order_sort(tsi_cpu_order *order);

/* Only on Linux: given the CPUs' ids, in rising order, reads the rest from sysfs. `root` is put before every path:
 * "" for the real files. */
void tsi_cpu_order_read_sysfs(tsi_cpu_order *order, const char *root);

#endif
