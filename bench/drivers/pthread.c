/* A pthread mutex. The other threads exist even when they have nothing to do, since glibc leaves out
 * the atomic instructions in a process that has never had a second one. */
#include "workloads/driver.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t mutex BENCH_OWN_LINE = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier BENCH_OWN_LINE;

static void run_accesses(void)
{
    for (int i = 0; i < WL_ACCESSES; i++) {
        pthread_mutex_lock(&mutex);
        wl_shared.value++;
        pthread_mutex_unlock(&mutex);
    }
}

/* One thread's share. The others sleep at the first barrier until the main thread calls this too. */
static void run_hot(void)
{
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < WL_HOT_BODIES_PER_FEEDER; i++) {
        pthread_mutex_lock(&mutex);
        wl_hot_body();
        pthread_mutex_unlock(&mutex);
    }
    pthread_barrier_wait(&barrier);
}

static void *feed_until_exit(void *unused)
{
    for (;;) {
        run_hot();
    }
    return unused;
}

static void start(void)
{
    int error = pthread_barrier_init(&barrier, NULL, (unsigned)wl.threads);
    for (int i = 1; i < wl.threads && error == 0; i++) {
        pthread_t thread;
        error = pthread_create(&thread, NULL, feed_until_exit, NULL);
    }
    if (error != 0) {
        bench_fail("cannot start %d threads: %s", wl.threads, strerror(error));
    }
}

int main(int argc, char **argv)
{
    static const wl_spelling spellings[] = {
        {WL_ACCESS, "mutex", run_accesses, NULL},
        {WL_HOT, "mutex", run_hot, NULL},
    };
    return wl_main(&(wl_driver){spellings, BENCH_COUNT(spellings), start, NULL}, argc, argv);
}
