/* The parts of os.h that are the same on every POSIX system. */
#include "platform/os.h"

#include "platform/unbound.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

_Static_assert(sizeof(pthread_t) <= sizeof(uintptr_t), "tsi_os_thread must have room for a pthread_t");

uint64_t tsi_os_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * TSI_SECOND + (uint64_t)now.tv_nsec;
}

static void *run_thread(void *argument)
{
    tsi_os_thread *thread = argument;
    thread->main(thread);
    return NULL;
}

/* Other systems each spell this differently, and a name is only a convenience. */
static void name_thread(pthread_t handle, const char *name)
{
#ifdef __linux__
    char short_name[16]; /* the kernel refuses a longer one */
    snprintf(short_name, sizeof short_name, "%s", name);
    pthread_setname_np(handle, short_name);
#else
    (void)handle;
    (void)name;
#endif
}

int tsi_os_thread_start(tsi_os_thread *thread, void (*main)(tsi_os_thread *thread), const char *name)
{
    thread->main = main;
    pthread_t handle;
    const int error = tsi_pthread_create_unbound(&handle, run_thread, thread);
    if (error != 0) {
        return error;
    }
    memcpy(&thread->handle, &handle, sizeof(pthread_t));
    name_thread(handle, name);
    return 0;
}

void tsi_os_thread_join(tsi_os_thread *thread)
{
    pthread_t handle;
    memcpy(&handle, &thread->handle, sizeof(pthread_t));
    pthread_join(handle, NULL);
}

void tsi_os_yield(void) { sched_yield(); }

void *tsi_os_allocate(size_t size, size_t alignment)
{
    void *memory = NULL;
    return posix_memalign(&memory, alignment < sizeof(void *) ? sizeof(void *) : alignment, size) == 0 ? memory : NULL;
}

void tsi_os_deallocate(void *memory) { free(memory); }

void tsi_os_abort(void) { abort(); }
