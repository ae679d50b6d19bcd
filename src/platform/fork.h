/* A forked child has none of its parent's threads, so it forgets the parent's scheduler.
 *
 * Another thread may have been half way through any change, so the child mends nothing. It zeroes each
 * static variable that such a thread could have been changing, and abandons whatever those led to. The
 * parent takes no lock for this, and so cannot be held up. */
#ifndef TSI_FORK_H
#define TSI_FORK_H

#include "platform/atomic.h"

#ifdef _WIN32

#define TSI_FORGET_AT_FORK(variable) struct tsi_forgotten_##variable

static inline bool tsi_os_watch_forks(const tsi_atomic *in_use, void (*then)(void))
{
    (void)in_use, (void)then;
    return true;
}

#else

typedef struct tsi_forgettable {
    void *address;
    size_t size;
    struct tsi_forgettable *next;
} tsi_forgettable;

void tsi_os_forget_at_fork(tsi_forgettable *variable);

/* At file scope, for a variable that starts as all zero. */
#define TSI_FORGET_AT_FORK(variable) \
    static tsi_forgettable forgettable_##variable; \
    __attribute__((constructor)) static void enrol_##variable(void) \
    { \
        tsi_os_forget_at_fork(&forgettable_##variable); \
    } \
    static tsi_forgettable forgettable_##variable = {(void *)&(variable), sizeof(variable), NULL}

/* From now on, a child that is forked while *in_use is not zero forgets them all, and calls `then` unless that is NULL.
 * One caller at a time. False if there is no memory. */
bool tsi_os_watch_forks(const tsi_atomic *in_use, void (*then)(void));

#endif

#endif
