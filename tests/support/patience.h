/* For tests that count how much work goes before something else. */
#ifndef TESTS_PATIENCE_H
#define TESTS_PATIENCE_H

#include "support/threads.h"

/* Keeps the thread, and calls nothing in ts, until the counter reaches the target. False after many seconds, so that
 * the test can fail instead of hanging. */
bool counter_reaches(const counter *count, unsigned target);

/* The same, but it gives up after that long. */
bool counter_reaches_within(const counter *count, unsigned target, uint64_t nanoseconds);

/* Keeps the thread busy for at least that long. So a count of calls is a least time, however slow the machine. */
void work_for_us(unsigned microseconds);

#endif
