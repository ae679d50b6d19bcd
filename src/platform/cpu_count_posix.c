/* How many CPUs a process may use. Only Linux says more than how many there are. */
#include "platform/os.h"

#include <unistd.h>

static unsigned online_cpus(void)
{
    const long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

#ifdef __linux__

#include "platform/cgroup.h"

#include <sched.h>

unsigned tsi_os_cpu_count(void)
{
    cpu_set_t mask[8]; /* one set holds 1,024 CPUs, and a kernel can be built for 8,192 */
    const unsigned allowed =
        sched_getaffinity(0, sizeof mask, mask) == 0 ? (unsigned)CPU_COUNT_S(sizeof mask, mask) : online_cpus();
    const unsigned quota = tsi_cgroup_cpu_limit("");
    return allowed < quota ? allowed : quota;
}

#else

unsigned tsi_os_cpu_count(void) { return online_cpus(); }

#endif
