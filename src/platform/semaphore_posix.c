#include "platform/semaphore.h"

#include <errno.h>
#include <unistd.h>

/* macOS has no sem_init. Its kernel's own semaphores are posted by a bare system call. */
#ifdef __APPLE__

#include <mach/mach.h>

static semaphore_t port_of(const tsi_os_semaphore *semaphore) { return (semaphore_t)semaphore->state[0]; }

int tsi_os_semaphore_open(tsi_os_semaphore *semaphore)
{
    semaphore_t port = 0;
    const kern_return_t result = semaphore_create(mach_task_self(), &port, SYNC_POLICY_FIFO, 0);
    *semaphore = (tsi_os_semaphore){.state = {port}, .process = getpid()};
    return result == KERN_SUCCESS ? 0 : EAGAIN;
}

void tsi_os_semaphore_close(tsi_os_semaphore *semaphore) { semaphore_destroy(mach_task_self(), port_of(semaphore)); }

void tsi_os_semaphore_post(tsi_os_semaphore *semaphore) { semaphore_signal(port_of(semaphore)); }

void tsi_os_semaphore_wait(tsi_os_semaphore *semaphore) { semaphore_wait(port_of(semaphore)); }

#else

#include <semaphore.h>

_Static_assert(sizeof(sem_t) <= sizeof((tsi_os_semaphore){0}.state) && _Alignof(sem_t) <= _Alignof(uint64_t),
               "tsi_os_semaphore must have room for a sem_t");

static sem_t *sem_of(tsi_os_semaphore *semaphore) { return (sem_t *)(void *)semaphore->state; }

int tsi_os_semaphore_open(tsi_os_semaphore *semaphore)
{
    semaphore->process = getpid();
    return sem_init(sem_of(semaphore), 0, 0) == 0 ? 0 : errno;
}

void tsi_os_semaphore_close(tsi_os_semaphore *semaphore) { sem_destroy(sem_of(semaphore)); }

void tsi_os_semaphore_post(tsi_os_semaphore *semaphore)
{
    const int saved_errno = errno;
    sem_post(sem_of(semaphore));
    errno = saved_errno;
}

void tsi_os_semaphore_wait(tsi_os_semaphore *semaphore) { sem_wait(sem_of(semaphore)); }

#endif

bool tsi_os_semaphore_is_inherited(const tsi_os_semaphore *semaphore) { return semaphore->process != getpid(); }
