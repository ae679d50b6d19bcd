/* Ordering CPUs, on any system. Every step is a stable sort by one field, so a later step outranks an earlier one. */
#include "platform/topology.h"

#include <string.h>

/* A core starts a new class if it is slower by more than this than the next faster one. Favoured cores, and dies that
 * reach different clocks, are closer. A Cortex-X3 and its Cortex-A715s are further apart. */
enum { CLASS_GAP_PERCENT = 15 };

#define FIELD(name) offsetof(tsi_cpu, name)

static uint32_t field_of(const tsi_cpu *cpu, size_t field)
{
    uint32_t value = 0;
    memcpy(&value, (const char *)cpu + field, sizeof value);
    return value;
}

/* This is a radix sort, a byte at a time. */
static void sort_by(tsi_cpu_order *order, size_t field)
{
    tsi_cpu *sorted = order->cpus + order->count;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        uint32_t starts[256 + 1] = {0};
        for (size_t i = 0; i < order->count; i++) {
            starts[(field_of(&order->cpus[i], field) >> shift & 255) + 1]++;
        }
        for (size_t byte = 1; byte < 256; byte++) {
            starts[byte] += starts[byte - 1];
        }
        for (size_t i = 0; i < order->count; i++) {
            sorted[starts[field_of(&order->cpus[i], field) >> shift & 255]++] = order->cpus[i];
        }
        memcpy(order->cpus, sorted, order->count * sizeof *sorted);
    }
}

/* True if every CPU has a value in the field, and they are not all the same. */
static bool tells_apart(const tsi_cpu_order *order, size_t field)
{
    bool differs = false;
    for (size_t i = 0; i < order->count; i++) {
        const uint32_t value = field_of(&order->cpus[i], field);
        if (value == 0) {
            return false;
        }
        differs = differs || value != field_of(&order->cpus[0], field);
    }
    return differs;
}

/* Capacity is the better measure, but on x86 Linux often gives every CPU the same. */
static void find_slowness(tsi_cpu_order *order)
{
    const size_t speed = tells_apart(order, FIELD(capacity)) ? FIELD(capacity) : FIELD(frequency);
    const bool is_known = tells_apart(order, speed);
    for (size_t i = 0; i < order->count; i++) {
        order->cpus[i].slowness = is_known ? UINT32_MAX - field_of(&order->cpus[i], speed) : 0;
    }
}

static bool starts_class(const tsi_cpu *cpu, const tsi_cpu *faster)
{
    const uint64_t speed = UINT32_MAX - cpu->slowness;
    const uint64_t faster_speed = UINT32_MAX - faster->slowness;
    return cpu->kind != faster->kind || speed * 100 < faster_speed * (100 - CLASS_GAP_PERCENT);
}

static void find_tiers(tsi_cpu_order *order)
{
    find_slowness(order);
    sort_by(order, FIELD(slowness));
    sort_by(order, FIELD(kind));
    tsi_cpu *cpus = order->cpus;
    for (size_t i = 0; i < order->count; i++) {
        cpus[i].tier = i == 0 ? 0 : cpus[i - 1].tier + starts_class(&cpus[i], &cpus[i - 1]);
    }
}

/* Only the CPUs at hand count, so one whose siblings are offline or not allowed is the first of its core. This
 * leaves them in the order of their cores. */
static void find_siblings(tsi_cpu_order *order)
{
    sort_by(order, FIELD(id));
    sort_by(order, FIELD(core));
    tsi_cpu *cpus = order->cpus;
    for (size_t i = 0; i < order->count; i++) {
        cpus[i].sibling = i > 0 && cpus[i].core == cpus[i - 1].core ? cpus[i - 1].sibling + 1 : 0;
    }
}

void tsi_cpu_order_sort(tsi_cpu_order *order)
{
    find_tiers(order);
    find_siblings(order);
    sort_by(order, FIELD(cache));
    sort_by(order, FIELD(package));
    sort_by(order, FIELD(tier));
    sort_by(order, FIELD(sibling));
}
