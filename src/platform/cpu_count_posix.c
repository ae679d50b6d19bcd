/* Which CPUs a process may use, and how it shares them. Only Linux says more than how many there are. */
#include "platform/os.h"

#include <unistd.h>

static unsigned online_cpus(void)
{
    const long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

#ifdef __linux__

#include "platform/cgroup.h"

#include <pthread.h>
#include <sched.h>

unsigned tsi_os_cpu_count(void)
{
    cpu_set_t mask[8]; /* one set holds 1,024 CPUs, and a kernel can be built for 8,192 */
    const unsigned allowed =
        sched_getaffinity(0, sizeof mask, mask) == 0 ? (unsigned)CPU_COUNT_S(sizeof mask, mask) : online_cpus();
    const unsigned quota = tsi_cgroup_cpu_limit("");
    return allowed < quota ? allowed : quota;
}

void tsi_os_bind_thread(int nth)
{
    cpu_set_t mask[8];
    if (sched_getaffinity(getpid(), sizeof mask, mask) != 0) {
        return;
    }
    int skip = nth % CPU_COUNT_S(sizeof mask, mask);
    for (size_t cpu = 0; nth != TSI_ANY_CPU && cpu < sizeof mask * 8; cpu++) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask) && skip-- != 0) {
            CPU_CLR_S(cpu, sizeof mask, mask);
        }
    }
    sched_setaffinity(0, sizeof mask, mask);
}

void tsi_os_lower_thread_priority(void)
{
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){.sched_priority = 0});
}

#else

#include <pthread.h>
#include <sched.h>

unsigned tsi_os_cpu_count(void) { return online_cpus(); }

void tsi_os_bind_thread(int nth) { (void)nth; }

void tsi_os_lower_thread_priority(void)
{
    const struct sched_param lowest = {.sched_priority = sched_get_priority_min(SCHED_OTHER)};
    pthread_setschedparam(pthread_self(), SCHED_OTHER, &lowest);
}

#endif
