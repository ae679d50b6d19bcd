/* A handler of an asynchronous signal is no part of the work that it interrupts, and may have interrupted the holder of
 * a lock that audit needs. So each runs inside, where nothing is audited. The handler of a fault is left as it is: it
 * is part of the code that faulted, and may never return. */
#include "audit/entry.h"
#include "audit/inside.h"

#include <signal.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved names. */

typedef void plain_fn(int number);
typedef void informed_fn(int number, siginfo_t *information, void *context);

/* The program's latest handler of each form. Each is stored before the system is told to call its stand-in. */
static plain_fn *volatile plain[NSIG];
static informed_fn *volatile informed[NSIG];

static void call_plain(int number) { TSI_UNAUDITED(plain[number](number)); }

static void call_informed(int number, siginfo_t *information, void *context)
{
    TSI_UNAUDITED(informed[number](number, information, context));
}

static bool is_asynchronous(int number)
{
    return number > 0 && number < NSIG && number != SIGSEGV && number != SIGBUS && number != SIGFPE &&
           number != SIGILL && number != SIGTRAP && number != SIGABRT && number != SIGSYS;
}

static void stand_in(int number, struct sigaction *action)
{
    plain_fn *handler = action->sa_handler;
    if (handler == SIG_DFL || handler == SIG_IGN || handler == SIG_ERR) {
        return;
    }
    if (action->sa_flags & SA_SIGINFO) {
        informed[number] = action->sa_sigaction;
        action->sa_sigaction = call_informed;
    } else {
        plain[number] = handler;
        action->sa_handler = call_plain;
    }
}

/* Turns a stand-in back into the handler that it had. */
static void reveal(struct sigaction *action, plain_fn *old_plain, informed_fn *old_informed)
{
    if (action->sa_handler == call_plain) {
        action->sa_handler = old_plain;
    } else if (action->sa_sigaction == call_informed) {
        action->sa_sigaction = old_informed;
    }
}

TSI_WEAK_ENTRY(int, sigaction, int number, const struct sigaction *action, struct sigaction *old)
{
    if (!is_asynchronous(number)) {
        return TSI_HIDDEN(sigaction, number, action, old);
    }
    plain_fn *old_plain = plain[number];
    informed_fn *old_informed = informed[number];
    struct sigaction copy = {0};
    if (action) {
        copy = *action;
        stand_in(number, &copy);
    }
    const int result = TSI_HIDDEN(sigaction, number, action ? &copy : NULL, old);
    if (result == 0 && old) {
        reveal(old, old_plain, old_informed);
    }
    return result;
}

static plain_fn *install(int number, plain_fn *handler, int flags)
{
    struct sigaction old;
    return sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, &old) == 0 ? old.sa_handler
                                                                                                       : SIG_ERR;
}

TSI_WEAK_ENTRY(plain_fn *, signal, int number, plain_fn *handler) { return install(number, handler, SA_RESTART); }

#ifdef __GLIBC__
/* What `signal` is in a file of strict ISO C. */
TSI_WEAK_ENTRY(plain_fn *, __sysv_signal, int number, plain_fn *handler)
{
    return install(number, handler, (int)(SA_RESETHAND | SA_NODEFER));
}
#endif

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
