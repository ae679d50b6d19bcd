/* The threads of os.h on POSIX systems. Their CPUs and their lowest priority are in cpu_count_posix.c. */
#include "platform/os.h"

#include "platform/masking.h"
#include "platform/unbound.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#if defined(__linux__)
#include <sys/stat.h>
#elif defined(__APPLE__)
#include <libproc.h>
#include <pthread/qos.h>
#elif defined(__FreeBSD__)
#include <pthread_np.h>
#include <sys/sysctl.h>
#include <sys/user.h>
#elif defined(__OpenBSD__) || defined(__DragonFly__)
#include <pthread_np.h>
#endif

_Static_assert(sizeof(pthread_t) <= sizeof(uintptr_t), "tsi_os_thread must have room for a pthread_t");
_Static_assert(sizeof(sigset_t) <= sizeof((tsi_os_traits){0}.blocked), "tsi_os_traits must have room for a sigset_t");

/* ---- Signal masks ---- */

/* A thread that has one of these blocked when it causes it ends the process, and no handler runs. */
static void remove_faults(sigset_t *mask)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        sigdelset(mask, faults[i]);
    }
}

static sigset_t own_mask(void)
{
    sigset_t mask;
    sigemptyset(&mask);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return mask;
}

static void set_own_mask_but_for_faults(sigset_t mask)
{
    remove_faults(&mask);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static sigset_t mask_in(const tsi_os_traits *traits)
{
    sigset_t mask;
    memcpy(&mask, traits->blocked, sizeof mask);
    return mask;
}

/* ---- Traits ---- */

tsi_os_traits tsi_os_own_traits(void)
{
    tsi_os_traits traits = {0};
    const sigset_t mask = own_mask();
    memcpy(traits.blocked, &mask, sizeof mask);
#ifdef __APPLE__
    traits.service_class = qos_class_self();
#endif
    return traits;
}

void tsi_os_adopt_traits(const tsi_os_traits *traits)
{
    set_own_mask_but_for_faults(mask_in(traits));
#ifdef __APPLE__
    /* A thread that has been given a POSIX priority has no class. */
    const qos_class_t service_class = traits->service_class;
    pthread_set_qos_class_self_np(service_class == QOS_CLASS_UNSPECIFIED ? QOS_CLASS_USER_INITIATED : service_class, 0);
#endif
}

void tsi_os_add_blocked_signals(tsi_os_traits *traits)
{
    const sigset_t own = own_mask();
    sigset_t mask = mask_in(traits);
    for (int number = 1; number <= (int)sizeof mask * CHAR_BIT; number++) {
        if (sigismember(&own, number) == 1) {
            sigaddset(&mask, number);
        }
    }
    memcpy(traits->blocked, &mask, sizeof mask);
}

/* ---- Starting and joining ---- */

/* macOS lets a thread name only itself. */
static void name_own_thread(char *name)
{
#if defined(__linux__)
    name[15] = '\0'; /* the kernel refuses a longer one */
    pthread_setname_np(pthread_self(), name);
#elif defined(__APPLE__)
    pthread_setname_np(name);
#elif defined(__FreeBSD__) || defined(__OpenBSD__) || defined(__DragonFly__)
    pthread_set_name_np(pthread_self(), name);
#elif defined(__NetBSD__)
    name[PTHREAD_MAX_NAMELEN_NP - 1] = '\0';
    pthread_setname_np(pthread_self(), "%s", name);
#else
    (void)name;
#endif
}

static void *run_thread(void *argument)
{
    tsi_os_thread *thread = argument;
    set_own_mask_but_for_faults(own_mask());
    name_own_thread(thread->name);
#ifdef __APPLE__
    pthread_set_qos_class_self_np(QOS_CLASS_USER_INTERACTIVE,
                                  0); /* The system delays the time-outs of lower classes. */
#endif
    thread->main(thread);
    return NULL;
}

static tsi_atomic masking_hook;

void tsi_os_watch_masking(tsi_masking_fn fn) { tsi_store_release(&masking_hook, (size_t)fn); }

/* The caller lends its own mask to the new thread, which so has no moment in which it could take a signal. A
 * profiler's SIGPROF is left alone, or this thread's time would be charged to whichever took it instead. */
int tsi_os_thread_start(tsi_os_thread *thread, void (*main)(tsi_os_thread *thread), const char *name)
{
    thread->main = main;
    snprintf(thread->name, sizeof thread->name, "%s", name);
    sigset_t quiet;
    sigset_t before;
    sigfillset(&quiet);
    remove_faults(&quiet);
    sigdelset(&quiet, SIGPROF);

    pthread_t handle;
    const tsi_masking_fn hook = (tsi_masking_fn)tsi_load_acquire(&masking_hook);
    if (hook) {
        hook(true);
    }
    pthread_sigmask(SIG_BLOCK, &quiet, &before);
    const int error = tsi_pthread_create_unbound(&handle, run_thread, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (hook) {
        hook(false);
    }
    if (error == 0) {
        memcpy(&thread->handle, &handle, sizeof(pthread_t));
    }
    return error;
}

void tsi_os_thread_join(tsi_os_thread *thread)
{
    pthread_t handle;
    memcpy(&handle, &thread->handle, sizeof(pthread_t));
    pthread_join(handle, NULL);
}

void tsi_os_yield(void) { sched_yield(); }

int tsi_os_current_cpu(void)
{
#ifdef __linux__
    return sched_getcpu();
#else
    return -1;
#endif
}

/* ---- Counting ---- */

static unsigned all_threads(void)
{
#if defined(__linux__)
    /* A folder has two links, and one for each folder in it. */
    struct stat folder;
    return stat("/proc/self/task", &folder) == 0 && folder.st_nlink > 2 ? (unsigned)folder.st_nlink - 2 : 0;
#elif defined(__APPLE__)
    struct proc_taskinfo task;
    const int size = (int)sizeof task;
    return proc_pidinfo(getpid(), PROC_PIDTASKINFO, 0, &task, size) == size ? (unsigned)task.pti_threadnum : 0;
#elif defined(__FreeBSD__)
    const int query[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID, getpid()};
    struct kinfo_proc process;
    size_t size = sizeof process;
    return sysctl(query, 4, &process, &size, NULL, 0) == 0 ? (unsigned)process.ki_numthreads : 0;
#else
    return 0;
#endif
}

/* ThreadSanitizer has a thread of its own by the time that the program has a second. */
unsigned tsi_os_thread_count(void)
{
    const unsigned count = all_threads();
    return TSI_TSAN && count > 1 ? count - 1 : count;
}
