/* Guards take a small share of each resource, so that they do not cause the program to run out of any. */
#include "platform/guard_budget.h"

#include "platform/compiler.h"

#include "platform/atomic.h"
#include "platform/context.h"

#include <stdint.h>
#include <sys/resource.h>

#ifdef __linux__
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>
#endif

enum { SHARE_OF_ADDRESSES = 16, SHARE_OF_MAPPINGS = 4, SHARE_OF_MEMORY = 8 };

static size_t wide_guards_in(size_t address_space)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        address_space = tsi_smaller(address_space, (size_t)limit.rlim_cur);
    }
    return address_space / SHARE_OF_ADDRESSES / TSI_WIDE_GUARD_SIZE;
}

#ifdef __linux__

/* Reads the file once. `known` holds its number plus one; threads that race store the same. */
static size_t kernel_setting(tsi_atomic *known, const char *path, size_t otherwise)
{
    if (!tsi_load(known)) {
        char text[32] = "";
        const int file = open(path, O_RDONLY | O_CLOEXEC);
        const bool has_number = file >= 0 && read(file, text, sizeof text - 1) > 0 && text[0] >= '0' && text[0] <= '9';
        if (file >= 0) {
            close(file);
        }
        tsi_store(known, (has_number ? strtoul(text, NULL, 10) : otherwise) + 1);
    }
    return tsi_load(known) - 1;
}

/* The machine's, or a container's, which sees its own control group as the root. */
static size_t memory_size(size_t page)
{
    static tsi_atomic version_1;
    static tsi_atomic version_2;
    const long pages = sysconf(_SC_PHYS_PAGES);
    const size_t machine = pages > 0 ? (size_t)pages * page : 0;
    return tsi_smaller(machine,
                       tsi_smaller(kernel_setting(&version_1, "/sys/fs/cgroup/memory/memory.limit_in_bytes", machine),
                                   kernel_setting(&version_2, "/sys/fs/cgroup/memory.max", machine)));
}

/* Markers fill page tables, and lie in a writable mapping, which two kinds of limit count as memory. */
static size_t wide_guards_of_markers(void)
{
    enum { NEVER_OVERCOMMIT = 2, BYTES_PER_MARKER = 8 };
    static tsi_atomic overcommit;
    struct rlimit data;
    if (getrlimit(RLIMIT_DATA, &data) != 0 || data.rlim_cur != RLIM_INFINITY ||
        kernel_setting(&overcommit, "/proc/sys/vm/overcommit_memory", 0) == NEVER_OVERCOMMIT) {
        return 0;
    }
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return memory_size(page) / SHARE_OF_MEMORY / (TSI_WIDE_GUARD_SIZE / page * BYTES_PER_MARKER);
}

tsi_guard_budget tsi_guard_budget_now(void)
{
    enum { USUAL_MAPPINGS = 65530, MAPPINGS_PER_STACK = 2 };
    static tsi_atomic mappings;
    const size_t mapped = kernel_setting(&mappings, "/proc/sys/vm/max_map_count", USUAL_MAPPINGS) / SHARE_OF_MAPPINGS /
                          MAPPINGS_PER_STACK;
    const size_t highest_address = getauxval(AT_RANDOM); /* It points into the first stack, which is at the top. */
    return (tsi_guard_budget){tsi_smaller(wide_guards_in(highest_address), mapped + wide_guards_of_markers()), mapped};
}

#else

tsi_guard_budget tsi_guard_budget_now(void) { return (tsi_guard_budget){wide_guards_in(SIZE_MAX), SIZE_MAX}; }

#endif
