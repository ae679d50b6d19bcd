/* Which CPUs a process may use, and how it shares them. Only Linux says more than how many there are.
 *
 * Linux has a mask for each thread and none for the process. The main thread's stands for it, as it does for
 * `taskset -p`. But a main thread that has a single CPU may only have bound itself, so then the CPUs that the
 * process had when this library was loaded count too. Under `taskset -c 3` those are the same single CPU. */
#include "platform/os.h"

#include "platform/topology.h"
#include "platform/unbound.h"

#include <unistd.h>

static unsigned online_cpus(void)
{
    const long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

#ifdef __linux__

#include "platform/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>

typedef struct cpus {
    cpu_set_t sets[8]; /* one set holds 1,024 CPUs, and a kernel can be built for 8,192 */
} cpus;

/* Written only while the library is being loaded. Empty until then. */
static cpus at_load;

/* Thread 0 is the caller. */
static bool get_mask(pid_t thread, cpus *mask) { return sched_getaffinity(thread, sizeof *mask, mask->sets) == 0; }

static bool set_own_mask(const cpus *mask) { return sched_setaffinity(0, sizeof *mask, mask->sets) == 0; }

static int count_of(const cpus *mask) { return CPU_COUNT_S(sizeof *mask, mask->sets); }

static void unite(cpus *mask, const cpus *other) { CPU_OR_S(sizeof *mask, mask->sets, mask->sets, other->sets); }

/* The priority puts this before the constructors of a program that links the archive. After a dlopen the
 * main thread may be bound already, and then the other threads show what the process had. */
__attribute__((constructor(101))) static void note_cpus_at_load(void)
{
    const int saved_errno = errno;
    DIR *threads = get_mask(getpid(), &at_load) && count_of(&at_load) == 1 ? opendir("/proc/self/task") : NULL;
    if (threads) {
        for (const struct dirent *entry = readdir(threads); entry; entry = readdir(threads)) {
            cpus mask;
            if (entry->d_name[0] != '.' && get_mask((pid_t)strtol(entry->d_name, NULL, 10), &mask)) {
                unite(&at_load, &mask);
            }
        }
        closedir(threads);
    }
    errno = saved_errno;
}

/* Allows the caller on all of the process's CPUs. The kernel leaves out those that have gone offline or
 * left the cpuset. True if the caller's mask was replaced, and then *before is the old one. */
static bool unbind(cpus *before)
{
    cpus process;
    if (!get_mask(0, before) || !get_mask(getpid(), &process)) {
        return false;
    }
    if (count_of(&process) == 1) {
        unite(&process, &at_load);
    }
    /* A program that binds nothing never sets a mask, which a sandbox may forbid. */
    return !CPU_EQUAL_S(sizeof process, process.sets, before->sets) && set_own_mask(&process);
}

/* The caller lends its own mask to the new thread. musl has no attribute for it, a mask set afterwards could
 * undo the thread's own binding, and a thread that unbound itself would first have to wait for its maker's CPU. */
int tsi_pthread_create_unbound(pthread_t *handle, void *(*main)(void *argument), void *argument)
{
    cpus own;
    const bool was_bound = unbind(&own);
    const int error = pthread_create(handle, NULL, main, argument);
    if (was_bound) {
        set_own_mask(&own);
    }
    return error;
}

/* What the kernel would allow a thread that ts made now. */
static bool get_process_mask(cpus *process)
{
    cpus own;
    const bool was_bound = unbind(&own);
    const bool is_known = get_mask(0, process);
    if (was_bound) {
        set_own_mask(&own);
    }
    return is_known;
}

unsigned tsi_os_cpu_count(void)
{
    cpus process;
    const unsigned allowed = get_process_mask(&process) ? (unsigned)count_of(&process) : online_cpus();
    const unsigned quota = tsi_cgroup_cpu_limit("");
    return allowed < quota ? allowed : quota;
}

tsi_cpu_order *tsi_os_cpu_order(void *(*allocate)(size_t size, size_t alignment))
{
    cpus process;
    const size_t count = get_process_mask(&process) ? (size_t)count_of(&process) : 0;
    tsi_cpu_order *order = allocate(tsi_cpu_order_size(count), _Alignof(tsi_cpu_order));
    if (!order) {
        return NULL;
    }
    order->count = 0;
    for (uint32_t id = 0; order->count < count; id++) {
        if (CPU_ISSET_S(id, sizeof process, process.sets)) {
            order->cpus[order->count++].id = id;
        }
    }
    tsi_cpu_order_read_sysfs(order, "");
    tsi_cpu_order_sort(order);
    return order;
}

void tsi_os_bind_thread(const tsi_cpu_order *order, unsigned nth)
{
    if (order->count > 0) {
        cpus one = {0};
        CPU_SET_S(order->cpus[nth % order->count].id, sizeof one, one.sets);
        set_own_mask(&one);
    }
}

void tsi_os_lower_thread_priority(void)
{
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){.sched_priority = 0});
}

#else

#include <sched.h>

#ifdef __APPLE__
#include <pthread/qos.h>
#endif

int tsi_pthread_create_unbound(pthread_t *handle, void *(*main)(void *argument), void *argument)
{
    return pthread_create(handle, NULL, main, argument);
}

unsigned tsi_os_cpu_count(void) { return online_cpus(); }

/* Threads are not bound here, so the order is empty. */
tsi_cpu_order *tsi_os_cpu_order(void *(*allocate)(size_t size, size_t alignment))
{
    tsi_cpu_order *order = allocate(tsi_cpu_order_size(0), _Alignof(tsi_cpu_order));
    if (order) {
        order->count = 0;
    }
    return order;
}

void tsi_os_bind_thread(const tsi_cpu_order *order, unsigned nth) { (void)order, (void)nth; }

void tsi_os_lower_thread_priority(void)
{
#ifdef __APPLE__
    pthread_set_qos_class_self_np(QOS_CLASS_BACKGROUND, 0);
#else
    const struct sched_param lowest = {.sched_priority = sched_get_priority_min(SCHED_OTHER)};
    pthread_setschedparam(pthread_self(), SCHED_OTHER, &lowest);
#endif
}

#endif
