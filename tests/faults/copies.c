/* Three plug-ins that each have a copy of ts. This program has none. CMakeLists.txt says what each case must print. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "platform/host.h"
#include "require.h"

#include <string.h>

enum { COPIES = 3 };

static char **paths;
static tsi_library *loaded[COPIES];

static void call(unsigned copy, const char *name)
{
    if (!loaded[copy]) {
        loaded[copy] = tsi_library_open(paths[copy]);
        REQUIRE(loaded[copy]);
    }
    const tsi_library_fn fn = tsi_library_find(loaded[copy], name);
    REQUIRE(fn && fn());
}

static void launch_in_other_copy(void)
{
    call(0, "copy_start");
    call(1, "copy_launch");
}

static void fail_in_other_copy(void)
{
    call(0, "copy_start");
    call(1, "copy_fail");
}

static void launch_with_no_scheduler(void)
{
    call(0, "copy_start");
    call(0, "copy_stop");
    call(1, "copy_launch");
}

#ifdef __GLIBC__

#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t handled;

static void count_signal(int number)
{
    (void)number;
    handled++;
}

static void install_first_handler(void)
{
    struct sigaction action = {.sa_handler = count_signal, .sa_flags = SA_RESTART};
    sigaddset(&action.sa_mask, SIGUSR1);
    REQUIRE(sigaction(SIGSEGV, &action, NULL) == 0 && sigaction(SIGBUS, &action, NULL) == 0);
}

static void require_whole_chain(void)
{
    handled = 0;
    REQUIRE(raise(SIGSEGV) == 0 && raise(SIGBUS) == 0 && handled == 2);
}

static void require_only_first_handler(void)
{
    struct sigaction action;
    REQUIRE(sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_handler == count_signal);
    REQUIRE((action.sa_flags & (SA_RESTART | SA_SIGINFO | SA_ONSTACK)) == SA_RESTART);
    REQUIRE(sigismember(&action.sa_mask, SIGUSR1) == 1);
}

/* Whether it is really gone. */
static bool unload(unsigned copy)
{
    tsi_library_close(loaded[copy]);
    loaded[copy] = NULL;
    void *remaining = dlopen(paths[copy], RTLD_LAZY | RTLD_NOLOAD);
    if (remaining) {
        dlclose(remaining);
    }
    return !remaining;
}

static void toggle(unsigned copy)
{
    if (loaded[copy]) {
        call(copy, "copy_stop");
        REQUIRE(unload(copy));
    } else {
        call(copy, "copy_start");
    }
    require_whole_chain();
}

/* Each digit of a sequence loads or unloads one plug-in. */
static void unload_in_every_order(void)
{
    enum { STEPS = 5, SEQUENCES = 3 * 3 * 3 * 3 * 3 };
    install_first_handler();
    for (unsigned sequence = 0; sequence < SEQUENCES; sequence++) {
        for (unsigned step = 0, digits = sequence; step < STEPS; step++, digits /= COPIES) {
            toggle(digits % COPIES);
        }
        for (unsigned copy = 0; copy < COPIES; copy++) {
            if (loaded[copy]) {
                toggle(copy);
            }
        }
        require_only_first_handler();
    }
}

static void overflow_after_unloading_another(void)
{
    install_first_handler();
    for (unsigned copy = 0; copy < COPIES; copy++) {
        toggle(copy);
    }
    call(1, "copy_launch");
    toggle(1);
    call(0, "copy_overflow");
}

static struct sigaction displaced;

static void pass_on(int number, siginfo_t *info, void *context) { displaced.sa_sigaction(number, info, context); }

static void unload_under_another_handler(void)
{
    install_first_handler();
    call(0, "copy_start");
    REQUIRE(sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO}, &displaced) == 0);
    call(0, "copy_stop");
    REQUIRE(!unload(0));
    require_whole_chain();

    REQUIRE(sigaction(SIGSEGV, &displaced, NULL) == 0);
    toggle(0);
    toggle(0);
    require_only_first_handler();
}

static void unload_while_running(void)
{
    install_first_handler();
    call(0, "copy_start");
    REQUIRE(unload(0));
    require_only_first_handler();
}

static void unload_stops_the_scheduler(void)
{
    install_first_handler();
    toggle(0);
    toggle(1);
    call(0, "copy_stop_at_unload");
    REQUIRE(unload(0));
    require_whole_chain();
    toggle(1);
    require_only_first_handler();
}

static void unload_stops_it_under_another_handler(void)
{
    call(0, "copy_start");
    REQUIRE(sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO}, &displaced) == 0);
    call(0, "copy_stop_at_unload");
    tsi_library_close(loaded[0]);
}

static void unload_in_forked_child(void)
{
    install_first_handler();
    toggle(0);
    const pid_t child = fork();
    if (child == 0) {
        REQUIRE(unload(0));
        require_only_first_handler();
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    toggle(0);
}

static void restore_handler_between_schedulers(void)
{
    install_first_handler();
    toggle(0);
    REQUIRE(sigaction(SIGSEGV, NULL, &displaced) == 0);
    call(0, "copy_stop");
    REQUIRE(sigaction(SIGSEGV, &displaced, NULL) == 0);
    call(0, "copy_start");
    require_whole_chain();
    toggle(0);
    require_only_first_handler();
}

static void exit_while_running(void) { call(0, "copy_start"); }

#endif

#define CASE(name) {#name, name}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        CASE(launch_in_other_copy),
        CASE(fail_in_other_copy),
        CASE(launch_with_no_scheduler),
#ifdef __GLIBC__
        CASE(unload_in_every_order),
        CASE(overflow_after_unloading_another),
        CASE(unload_under_another_handler),
        CASE(unload_while_running),
        CASE(unload_stops_the_scheduler),
        CASE(exit_while_running),
        CASE(unload_stops_it_under_another_handler),
        CASE(unload_in_forked_child),
        CASE(restore_handler_between_schedulers),
#endif
    };
    REQUIRE(argc == 2 + COPIES);
    paths = argv + 2;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            puts("done");
            fflush(stdout); /* One case is about a leak, for which a sanitizer ends the process early. */
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
