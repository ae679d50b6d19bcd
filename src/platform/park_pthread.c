/* Parking on any POSIX system.
 *
 * A word's address picks a bucket. A parker compares the word and waits under the bucket's lock; an
 * unparker, which has changed the word already, takes that lock too. So either the parker sees the
 * new value or it is waiting by the time of the broadcast. Words share buckets, so waking one
 * thread could wake the wrong one: all are woken, which os.h allows. */
#include "platform/os.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

enum { BUCKET_COUNT = 251 }; /* prime, since words tend to lie a power of two apart */

/* Keeps a far deadline within time_t. */
#define LONGEST_SLEEP (3600 * TSI_SECOND)

typedef struct bucket {
    _Alignas(TSI_CACHE_LINE) pthread_mutex_t lock;
    pthread_cond_t changed;
} bucket;

static bucket buckets[BUCKET_COUNT];
static pthread_once_t buckets_once = PTHREAD_ONCE_INIT;

static void init_buckets(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef __APPLE__
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        pthread_mutex_init(&buckets[i].lock, NULL);
        pthread_cond_init(&buckets[i].changed, &attributes);
    }
    pthread_condattr_destroy(&attributes);
}

/* A forked child would otherwise inherit locks and conditions that threads of its parent were using. */
static void init_buckets_here_and_in_children(void)
{
    init_buckets();
    pthread_atfork(NULL, NULL, init_buckets);
}

static bucket *lock_bucket(const tsi_atomic32 *word)
{
    pthread_once(&buckets_once, init_buckets_here_and_in_children);
    bucket *home = &buckets[(uintptr_t)word % BUCKET_COUNT];
    pthread_mutex_lock(&home->lock);
    return home;
}

static struct timespec timespec_of(uint64_t time)
{
    return (struct timespec){.tv_sec = (time_t)(time / TSI_SECOND), .tv_nsec = (long)(time % TSI_SECOND)};
}

/* Neither form depends on the wall clock, which may be set back. macOS cannot choose a condition's clock. */
static void wait_until(bucket *home, uint64_t deadline)
{
    const uint64_t now = tsi_os_now();
    if (deadline <= now) {
        return;
    }
    const uint64_t delay = deadline - now < LONGEST_SLEEP ? deadline - now : LONGEST_SLEEP;
#ifdef __APPLE__
    const struct timespec length = timespec_of(delay);
    pthread_cond_timedwait_relative_np(&home->changed, &home->lock, &length);
#else
    const struct timespec end = timespec_of(now + delay);
    pthread_cond_timedwait(&home->changed, &home->lock, &end);
#endif
}

void tsi_os_park(tsi_atomic32 *word, unsigned expected, uint64_t deadline)
{
    const int saved_errno = errno;
    bucket *home = lock_bucket(word);
    if (tsi_load32(word) == expected) {
        if (deadline == TSI_FOREVER) {
            pthread_cond_wait(&home->changed, &home->lock);
        } else {
            wait_until(home, deadline);
        }
    }
    pthread_mutex_unlock(&home->lock);
    errno = saved_errno;
}

void tsi_os_unpark_one(tsi_atomic32 *word) { tsi_os_unpark_all(word); }

void tsi_os_unpark_all(tsi_atomic32 *word)
{
    const int saved_errno = errno;
    bucket *home = lock_bucket(word);
    pthread_cond_broadcast(&home->changed);
    pthread_mutex_unlock(&home->lock);
    errno = saved_errno;
}
