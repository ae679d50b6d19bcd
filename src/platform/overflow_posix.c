/* A handler for SIGSEGV and SIGBUS, which runs on the thread's alternate stack. */
#include "platform/overflow.h"

#include "platform/atomic.h"
#include "platform/compiler.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>

/* Room for reading symbols, and for the program's own handler. Only what is touched costs memory. */
enum { ALTERNATE_STACK_SIZE = 256 * 1024, SIGNALS = 2 };

static const tsi_overflow_handler *overflow_handler;

static struct caught {
    int number;
    bool installed;
    struct sigaction previous;
} caught[SIGNALS] = {{.number = SIGSEGV}, {.number = SIGBUS}};

/* Does what the system would have done without this handler. */
static void pass_on(const struct caught *signal_of, siginfo_t *info, void *context)
{
    const struct sigaction *previous = &signal_of->previous;
    const int number = signal_of->number;
    const bool was_sent = info->si_code <= 0 || info->si_code == SI_USER || info->si_code == SI_QUEUE;
    if (previous->sa_handler == SIG_IGN && was_sent) {
        return;
    }
    const bool unhandled = previous->sa_handler == SIG_DFL || previous->sa_handler == SIG_IGN;
    if (unhandled || (unsigned)previous->sa_flags & (unsigned)SA_RESETHAND) {
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    if (unhandled) {
        /* A real fault happens again on return. */
        if (was_sent) {
            (void)raise(number);
        }
    } else if (previous->sa_flags & SA_SIGINFO) {
        previous->sa_sigaction(number, info, context);
    } else {
        previous->sa_handler(number);
    }
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    const void *culprit = overflow_handler->find_culprit(info->si_addr);
    if (culprit) {
        overflow_handler->report(culprit);
    }
    pass_on(&caught[number == SIGBUS], info, context);
}

void tsi_os_catch_overflows(const tsi_overflow_handler *handler)
{
    overflow_handler = handler;
    for (struct caught *each = caught; each < caught + SIGNALS; each++) {
        if (!each->installed && sigaction(each->number, NULL, &each->previous) == 0) {
            struct sigaction ours = {.sa_sigaction = on_fault, .sa_mask = each->previous.sa_mask};
            ours.sa_flags = SA_SIGINFO | SA_ONSTACK | (each->previous.sa_flags & (SA_NODEFER | SA_RESTART));
            each->installed = sigaction(each->number, &ours, NULL) == 0;
        }
    }
}

/* A handler that has come since may pass faults on to this one, which then has to stay; and must not
 * be installed over it a second time, or the two would call each other. */
void tsi_os_stop_catching_overflows(void)
{
    for (struct caught *each = caught; each < caught + SIGNALS; each++) {
        struct sigaction present;
        if (each->installed && sigaction(each->number, NULL, &present) == 0 && present.sa_sigaction == on_fault) {
            each->installed = sigaction(each->number, &each->previous, NULL) != 0;
        }
    }
}

static pthread_key_t stack_key;
static tsi_atomic has_key; /* exit() reads it while workers start */

/* The destructor is the C library's, so that no code of ts runs when a thread ends. */
static void create_key(void) { tsi_store_release(&has_key, pthread_key_create(&stack_key, free) == 0); }

/* A process has few keys, and one that reloads ts would run out. A thread that outlives this keeps its
 * alternate stack, which the next ts to be loaded finds in place. */
__attribute__((destructor)) static void delete_key(void)
{
    if (tsi_load_acquire(&has_key)) {
        pthread_key_delete(stack_key);
    }
}

void tsi_os_prepare_thread_for_overflow(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static TSI_THREAD_LOCAL bool prepared;
    if (prepared) {
        return;
    }
    prepared = true;
    stack_t present;
    if (sigaltstack(NULL, &present) != 0 || !(present.ss_flags & SS_DISABLE) || pthread_once(&once, create_key) != 0 ||
        !tsi_load(&has_key)) {
        return;
    }
    const stack_t ours = {.ss_sp = malloc(ALTERNATE_STACK_SIZE), .ss_size = ALTERNATE_STACK_SIZE};
    if (ours.ss_sp && pthread_setspecific(stack_key, ours.ss_sp) == 0) {
        sigaltstack(&ours, NULL);
    } else {
        free(ours.ss_sp);
    }
}
