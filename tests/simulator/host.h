/* What the workloads run on: the virtual machine, or for calibration the real one. Times are in nanoseconds. */
#ifndef SIMULATOR_HOST_H
#define SIMULATOR_HOST_H

#include <stdbool.h>
#include <stdint.h>

extern const bool host_is_simulated;

/* Calls `main` on the first thread. The real machine first puts what it measures in `settings.transfer_ns`. */
void host_run(void (*main)(void *arg), void *arg);

uint64_t host_now(void);

/* Computes for that long, and touches no memory. */
void host_spend(uint64_t ns);

void host_sleep(uint64_t ns);

/* Around what the list of hot lines and locks covers. */
void host_measure(bool begins);

#endif
