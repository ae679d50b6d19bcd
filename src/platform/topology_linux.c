/* Reading the topology from sysfs. The kernel writes a set of CPUs as a rising list, such as "0-3,8", so the first
 * number in it names the core, cache or package that they share. Any file may be missing, as in a container.
 * Streams would call malloc, so this uses none. */
#include "platform/topology.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* The text is empty if the file cannot be read. */
static void read_text(const char *root, const char *name, char *text, size_t capacity)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/sys/devices/%s", root, name);
    const int file = length > 0 && length < PATH_MAX ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t size = 0;
    if (file >= 0) {
        size = read(file, text, capacity - 1);
        close(file);
    }
    text[size > 0 ? size : 0] = '\0';
}

/* Moves *text past the number, if it starts with one that fits. */
static bool take_number(const char **text, uint32_t *number)
{
    if (**text < '0' || **text > '9') {
        return false;
    }
    char *end = NULL;
    const unsigned long long value = strtoull(*text, &end, 10);
    if (value > UINT32_MAX) {
        return false;
    }
    *number = (uint32_t)value;
    *text = end;
    return true;
}

/* The number with which one of a CPU's files starts. */
static uint32_t read_number(const char *root, uint32_t cpu, const char *file, uint32_t otherwise)
{
    char name[128];
    char text[32];
    snprintf(name, sizeof name, "system/cpu/cpu%u/%s", cpu, file);
    read_text(root, name, text, sizeof text);
    const char *rest = text;
    uint32_t number = 0;
    return take_number(&rest, &number) ? number : otherwise;
}

/* A CPU's caches are numbered from 0 with no gaps. */
static uint32_t read_last_cache(const char *root, uint32_t cpu)
{
    char file[64];
    unsigned last = 0;
    uint32_t last_level = 0;
    for (unsigned index = 0;; index++) {
        snprintf(file, sizeof file, "cache/index%u/level", index);
        const uint32_t level = read_number(root, cpu, file, 0);
        if (level == 0) {
            break;
        }
        if (level > last_level) {
            last = index;
            last_level = level;
        }
    }
    snprintf(file, sizeof file, "cache/index%u/shared_cpu_list", last);
    return read_number(root, cpu, file, 0);
}

/* Moves *list past its first entry, which is "3" or "3-5". */
static bool take_range(const char **list, uint32_t *first, uint32_t *last)
{
    if (!take_number(list, first)) {
        return false;
    }
    *last = *first;
    if (**list == '-') {
        ++*list;
        take_number(list, last);
    }
    *list += **list == ',';
    return true;
}

/* Intel's hybrid processors list their performance cores, whose clocks may be little higher than the others'. With no
 * list, all are of one kind. */
static void read_kinds(tsi_cpu_order *order, const char *root)
{
    char text[1024];
    read_text(root, "cpu_core/cpus", text, sizeof text);
    const char *list = text;
    uint32_t first = 0;
    uint32_t last = 0;
    bool has_range = take_range(&list, &first, &last);
    const bool is_hybrid = has_range;
    for (size_t i = 0; i < order->count; i++) {
        tsi_cpu *cpu = &order->cpus[i];
        while (has_range && last < cpu->id) {
            has_range = take_range(&list, &first, &last);
        }
        cpu->kind = is_hybrid && !(has_range && first <= cpu->id);
    }
}

void tsi_cpu_order_read_sysfs(tsi_cpu_order *order, const char *root)
{
    for (size_t i = 0; i < order->count; i++) {
        const uint32_t id = order->cpus[i].id;
        order->cpus[i] = (tsi_cpu){
            .id = id,
            .core = read_number(root, id, "topology/thread_siblings_list", id),
            .cache = read_last_cache(root, id),
            .package = read_number(root, id, "topology/core_siblings_list", 0),
            .capacity = read_number(root, id, "cpu_capacity", 0),
            .frequency = read_number(root, id, "cpufreq/cpuinfo_max_freq", 0),
        };
    }
    read_kinds(order, root);
}
