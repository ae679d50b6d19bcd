/* The alternate signal stack that a checked build gives to a thread of the program's. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "require.h"

#include <pthread.h>
#include <signal.h>
#include <ts/ts.h>

static pthread_key_t late_key;
static stack_t given;
static bool replaces;

static void nothing(void *arg) { (void)arg; }

static void on_signal(int number) { (void)number; }

static bool has_stack(void)
{
    stack_t present;
    REQUIRE(sigaltstack(NULL, &present) == 0);
    return !(present.ss_flags & SS_DISABLE);
}

/* This key was made after ts's, so its destructor comes later in each round. */
static void end_thread(void *round)
{
    if (replaces && round == &late_key) {
        REQUIRE(sigaltstack(&given, NULL) == 0 && pthread_setspecific(late_key, &given) == 0);
    } else {
        REQUIRE(!has_stack());
    }
    REQUIRE(raise(SIGUSR1) == 0);
}

static void *use_ts_and_end(void *arg)
{
    static char own[1 << 16];
    if (has_stack()) {
        _Exit(SKIP_EXIT_CODE); /* A sanitizer has given it one. */
    }
    REQUIRE(ts_join(ts_launch(nothing, NULL, NULL)) == TS_OK && has_stack());
    if (replaces) {
        REQUIRE(sigaltstack(&(stack_t){.ss_sp = own, .ss_size = sizeof own}, &given) == 0);
    }
    REQUIRE(pthread_key_create(&late_key, end_thread) == 0 && pthread_setspecific(late_key, &late_key) == 0);
    return arg;
}

int main(void)
{
    REQUIRE(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL) == 0);
    REQUIRE(ts_scheduler_create(&(ts_scheduler_config){.single_threaded = true}) == TS_OK);
    for (int round = 0; round < 2; round++) {
        pthread_t thread;
        replaces = round == 1;
        REQUIRE(pthread_create(&thread, NULL, use_ts_and_end, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
    ts_scheduler_destroy();
    return EXIT_SUCCESS;
}
