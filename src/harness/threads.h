/* Which thread is which, and what each is running. The protocol is at the top of threads.c. */
#ifndef TSI_HARNESS_THREADS_H
#define TSI_HARNESS_THREADS_H

#include "task/body.h"

/* The main thread's number is 0. Numbers that are equal modulo the slots share one. */
enum { TSI_MAIN_THREAD = 0, TSI_THREAD_SLOTS = 1024 };

/* For the calling thread. */
tsi_thread_id tsi_thread_id_of(const tsi_thread *thread);

bool tsi_thread_id_is_outside(tsi_thread_id id);
tsi_label tsi_thread_label(tsi_thread_id id);

/* The calling thread has put its body aside. */
void tsi_running_clear(void);

/* Whether that thread is running a job. If so, and `what` is not NULL, says which; or leaves it empty. */
bool tsi_running_on(unsigned number, tsi_label *what);

#endif
