/* Work that keeps every part of the scheduler busy, and checks itself. */
#ifndef TESTS_TRAFFIC_H
#define TESTS_TRAFFIC_H

#include <stdbool.h>

/* Creates a scheduler that has every kind of thread. */
void traffic_create_scheduler(void);

/* Launches, loops, queues, sleeps and blocks, and waits for all that. From a thread or a task. */
void traffic_run_once(void);

/* Leaves tasks doing that over and over, and a timer armed, until traffic_stop. */
void traffic_start(void);
void traffic_stop(void);

/* A whole life of a scheduler. The plug-in exports it. */
#ifdef _WIN32
__declspec(dllexport)
#endif
bool traffic_live_once(void);

#endif
