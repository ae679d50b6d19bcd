/* Ordering the CPUs and binding to one, on Windows. CPUs come in groups of up to 64, and a CPU's id here is 64 times
 * its group plus its place in that. */
#include "platform/topology.h"

#include <string.h>
#include <windows.h>

enum { GROUP_SIZE = 64, MOST_GROUPS = 64 };

typedef SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX cpu_record;

typedef struct cpu_groups {
    unsigned own; /* The caller's group. */
    uint64_t masks[MOST_GROUPS];
    size_t starts[MOST_GROUPS]; /* How many CPUs the earlier groups have. */
} cpu_groups;

/* A process whose mask leaves CPUs out is confined to one group, which is then the caller's. Any other may use all. */
static cpu_groups cpus_of_process(void)
{
    cpu_groups groups = {0};
    GROUP_AFFINITY own;
    if (!GetThreadGroupAffinity(GetCurrentThread(), &own) || own.Group >= MOST_GROUPS) {
        return groups;
    }
    groups.own = own.Group;
    DWORD_PTR mask = 0;
    DWORD_PTR system_mask = 0;
    if (GetProcessAffinityMask(GetCurrentProcess(), &mask, &system_mask) && mask != 0 && mask != system_mask) {
        groups.masks[groups.own] = mask;
        return groups;
    }
    struct {
        cpu_record head;
        PROCESSOR_GROUP_INFO rest[MOST_GROUPS - 1];
    } answer;
    DWORD size = sizeof answer;
    if (GetLogicalProcessorInformationEx(RelationGroup, &answer.head, &size)) {
        const size_t first_at = offsetof(cpu_record, Group.GroupInfo);
        for (size_t i = 0; i < answer.head.Group.ActiveGroupCount; i++) {
            PROCESSOR_GROUP_INFO group;
            memcpy(&group, (const char *)&answer + first_at + i * sizeof group, sizeof group);
            groups.masks[i] = group.ActiveProcessorMask;
        }
    }
    return groups;
}

static size_t count_bits(uint64_t mask)
{
    size_t count = 0;
    for (; mask != 0; mask &= mask - 1) {
        count++;
    }
    return count;
}

/* Fills in `starts`, and returns how many CPUs there are. */
static size_t count_cpus(cpu_groups *groups)
{
    size_t count = 0;
    for (size_t group = 0; group < MOST_GROUPS; group++) {
        groups->starts[group] = count;
        count += count_bits(groups->masks[group]);
    }
    return count;
}

/* This is like an id, but counts from the caller's group, so that a pool starts there. */
static uint32_t rank_of(const cpu_groups *groups, unsigned group, unsigned place)
{
    return (group + MOST_GROUPS - groups->own) % MOST_GROUPS * GROUP_SIZE + place;
}

/* Until the system says more, each CPU is a core of its own. */
static void list_cpus(tsi_cpu_order *order, const cpu_groups *groups)
{
    order->count = 0;
    for (unsigned group = 0; group < MOST_GROUPS; group++) {
        for (unsigned place = 0; place < GROUP_SIZE; place++) {
            if (groups->masks[group] >> place & 1) {
                order->cpus[order->count++] =
                    (tsi_cpu){.id = group * GROUP_SIZE + place, .core = rank_of(groups, group, place)};
            }
        }
    }
}

/* `name` is the same for all the CPUs of the record, and is less than 2 to the 16th. */
static void describe_cpu(tsi_cpu *cpu, const cpu_record *record, uint32_t name)
{
    if (record->Relationship == RelationProcessorCore) {
        /* EfficiencyClass follows Flags, but older MinGW headers do not name it. A higher class is faster. */
        const BYTE efficiency_class = ((const BYTE *)record)[offsetof(cpu_record, Processor.Flags) + 1];
        cpu->core = name;
        cpu->kind = (uint32_t)(UINT8_MAX - efficiency_class);
    } else if (record->Relationship == RelationProcessorPackage) {
        cpu->package = name;
    } else {
        /* A higher level gives a lower number. So the last level wins, and cores that lack it come later. */
        const uint32_t cache = (uint32_t)(UINT8_MAX + 1 - record->Cache.Level) << 16 | name;
        cpu->cache = cpu->cache == 0 || cache < cpu->cache ? cache : cpu->cache;
    }
}

/* A record ends with a mask for each group that it spans. This gives the process's CPUs in the one at that offset. */
static uint64_t members_at(const cpu_groups *groups, const cpu_record *record, size_t at, unsigned *group)
{
    GROUP_AFFINITY members;
    memcpy(&members, (const char *)record + at, sizeof members);
    *group = members.Group;
    return *group < MOST_GROUPS ? members.Mask & groups->masks[*group] : 0;
}

/* The bits below the lowest one that is set. */
static uint64_t below_first(uint64_t mask) { return ~mask & (mask - 1); }

/* A record's name is the lowest rank among its CPUs. */
static void describe_cpus(tsi_cpu_order *order, const cpu_groups *groups, const cpu_record *record, size_t masks_at)
{
    uint32_t name = UINT32_MAX;
    unsigned group = 0;
    for (size_t at = masks_at; at + sizeof(GROUP_AFFINITY) <= record->Size; at += sizeof(GROUP_AFFINITY)) {
        const uint64_t members = members_at(groups, record, at, &group);
        const uint32_t rank = rank_of(groups, group, (unsigned)count_bits(below_first(members)));
        name = members != 0 && rank < name ? rank : name;
    }
    for (size_t at = masks_at; at + sizeof(GROUP_AFFINITY) <= record->Size; at += sizeof(GROUP_AFFINITY)) {
        for (uint64_t rest = members_at(groups, record, at, &group); rest != 0; rest &= rest - 1) {
            const size_t index = groups->starts[group] + count_bits(groups->masks[group] & below_first(rest));
            describe_cpu(&order->cpus[index], record, name);
        }
    }
}

static void read_records(tsi_cpu_order *order, const cpu_groups *groups, void *records, DWORD size)
{
    if (!GetLogicalProcessorInformationEx(RelationAll, records, &size)) {
        return;
    }
    for (size_t at = 0; at < size;) {
        const cpu_record *record = (void *)((char *)records + at);
        if (record->Relationship == RelationProcessorCore || record->Relationship == RelationProcessorPackage) {
            describe_cpus(order, groups, record, offsetof(cpu_record, Processor.GroupMask));
        } else if (record->Relationship == RelationCache) {
            describe_cpus(order, groups, record, offsetof(cpu_record, Cache.GroupMask));
        }
        at += record->Size;
    }
}

/* The system's records go after the order, in the same block. */
tsi_cpu_order *tsi_os_cpu_order(void *(*allocate)(size_t size, size_t alignment))
{
    _Static_assert(sizeof(tsi_cpu_order) % _Alignof(cpu_record) == 0 && 2 * sizeof(tsi_cpu) % _Alignof(cpu_record) == 0,
                   "the records must be aligned");
    cpu_groups groups = cpus_of_process();
    const size_t order_size = tsi_cpu_order_size(count_cpus(&groups));
    DWORD records_size = 0;
    GetLogicalProcessorInformationEx(RelationAll, NULL, &records_size);
    tsi_cpu_order *order = allocate(order_size + records_size, _Alignof(cpu_record));
    if (order) {
        list_cpus(order, &groups);
        read_records(order, &groups, (char *)order + order_size, records_size);
        tsi_cpu_order_sort(order);
    }
    return order;
}

void tsi_os_bind_thread(const tsi_cpu_order *order, unsigned nth)
{
    if (order->count > 0) {
        const uint32_t id = order->cpus[nth % order->count].id;
        const GROUP_AFFINITY one = {.Mask = (KAFFINITY)1 << id % GROUP_SIZE, .Group = (WORD)(id / GROUP_SIZE)};
        SetThreadGroupAffinity(GetCurrentThread(), &one, NULL);
    }
}
