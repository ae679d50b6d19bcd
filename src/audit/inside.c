#include "audit/inside.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

TSI_THREAD_LOCAL struct tsi_inside tsi_inside;

/* ts may not be there yet, or may need memory to report. */
static TSI_NORETURN TSI_COLD void give_up(const char *report)
{
    (void)fputs(report, stderr);
    abort();
}

void *tsi_audit_allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory) {
        give_up("ts: fatal: audit has run out of memory\n  fix: audit a smaller run\n");
    }
    return memory;
}

void *tsi_hidden(const char *name)
{
    void *found = NULL;
#ifdef __GLIBC__
    found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2"); /* dlsym may give the condition variables of before that */
#endif
    found = found ? found : dlsym(RTLD_NEXT, name);
    if (!found) {
        give_up("ts: fatal: audit cannot find the C library\n  fix: link the program without -static\n");
    }
    return found;
}

/* ---- Forks ---- */

enum { MOST_ARRAYS = 8 };

static struct {
    tsi_spin_lock *locks;
    size_t count;
} arrays[MOST_ARRAYS];

static TSI_THREAD_LOCAL bool has_entered_to_fork;

static void each_lock(void (*change)(tsi_spin_lock *lock))
{
    for (size_t i = 0; i < MOST_ARRAYS; i++) {
        for (size_t j = 0; j < arrays[i].count; j++) {
            change(&arrays[i].locks[j]);
        }
    }
}

static void before_fork(void)
{
    has_entered_to_fork = tsi_enter();
    if (has_entered_to_fork) {
        each_lock(tsi_spin_acquire);
    }
}

static void after_fork(void)
{
    if (has_entered_to_fork) {
        each_lock(tsi_spin_release);
        tsi_inside.is = false; /* errno is the fork's */
    }
}

void tsi_hold_across_forks(tsi_spin_lock *locks, size_t count)
{
    static size_t used;
    if (used == 0) {
        pthread_atfork(before_fork, after_fork, after_fork);
    }
    arrays[used].locks = locks;
    arrays[used++].count = count;
}
