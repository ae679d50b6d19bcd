/* A counting semaphore: the one way to wake a thread that is safe in a POSIX signal handler. */
#ifndef TSI_SEMAPHORE_H
#define TSI_SEMAPHORE_H

#include <stdbool.h>
#include <stdint.h>

/* Stays in place from open to close. */
typedef struct tsi_os_semaphore {
    uint64_t state[4];
    long process;
} tsi_os_semaphore;

/* It starts at zero. Returns 0, or an errno value. */
int tsi_os_semaphore_open(tsi_os_semaphore *semaphore);
void tsi_os_semaphore_close(tsi_os_semaphore *semaphore);

/* Async-signal-safe, and keeps errno. */
void tsi_os_semaphore_post(tsi_os_semaphore *semaphore);

/* May return early for no reason. */
void tsi_os_semaphore_wait(tsi_os_semaphore *semaphore);

/* Whether it was opened before the fork that made this process. No other call is then allowed. Async-signal-safe. */
bool tsi_os_semaphore_is_inherited(const tsi_os_semaphore *semaphore);

#endif
