#include "platform/semaphore.h"

#include <errno.h>
#include <limits.h>
#include <windows.h>

static HANDLE handle_of(const tsi_os_semaphore *semaphore) { return (HANDLE)(uintptr_t)semaphore->state[0]; }

int tsi_os_semaphore_open(tsi_os_semaphore *semaphore)
{
    *semaphore = (tsi_os_semaphore){.state = {(uintptr_t)CreateSemaphoreW(NULL, 0, LONG_MAX, NULL)}};
    return handle_of(semaphore) ? 0 : EAGAIN;
}

void tsi_os_semaphore_close(tsi_os_semaphore *semaphore) { CloseHandle(handle_of(semaphore)); }

void tsi_os_semaphore_post(tsi_os_semaphore *semaphore) { ReleaseSemaphore(handle_of(semaphore), 1, NULL); }

void tsi_os_semaphore_wait(tsi_os_semaphore *semaphore) { WaitForSingleObject(handle_of(semaphore), INFINITE); }

bool tsi_os_semaphore_is_inherited(const tsi_os_semaphore *semaphore)
{
    (void)semaphore;
    return false;
}
