/* The allocator of every scheduler under test: it counts, and refuses on request. */
#ifndef TESTS_ALLOCATOR_H
#define TESTS_ALLOCATOR_H

#include <stdint.h>
#include <ts/scheduler.h>

#define ALLOCATOR_NEVER SIZE_MAX

extern const ts_allocator counting_allocator;

size_t allocator_requests(void);
size_t allocator_refusals(void);
size_t allocator_live_blocks(void);
size_t allocator_live_bytes(void);

/* Grants this many more requests and refuses the rest. */
void allocator_refuse_after(size_t count);

/* Whether the step comes to run hundreds of times in a row without one request. How soon depends on
 * when each worker first fills its pools. */
bool allocator_goes_quiet(void (*step)(void *arg), void *arg);

#endif
