/* A handler for SIGSEGV and SIGBUS, which runs on the thread's alternate stack.
 *
 * The handlers of a signal form a chain: the system knows the latest, and each passes faults on to the one that it
 * displaced. A copy of ts must be out of the chain before it is unloaded, wherever it stands there. So each copy keeps
 * its link in its tsi_copy, and the one that leaves mends whichever leads to it: the system's, or another copy's. The
 * link of any other handler is out of reach. Behind such a one, the copy stays in the chain and keeps itself loaded.
 * That is too late once dlclose has chosen to unload it, and then it can only warn.
 *
 * Links change only within tsi_each_module, and so one at a time. A fault may read one meanwhile. The function is
 * written before the flags and read after them, so it may meet the flags of the ts handler that it replaces. Those
 * only pass it arguments that it ignores. */
#include "platform/overflow.h"

#include "platform/compiler.h"
#include "platform/modules.h"
#include "platform/os.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

/* Weak, since an older glibc has these in a library of their own. A program without that can unload nothing. */
#ifdef __GLIBC__
#pragma weak dlsym
#pragma weak dlclose
#pragma weak dladdr
#define HAS_LOADER (dlsym != NULL)
#else
#define HAS_LOADER true
#endif

typedef void (*plain_handler)(int number);
typedef void (*informed_handler)(int number, siginfo_t *info, void *context);

static const int numbers[TSI_FAULT_SIGNALS] = {SIGSEGV, SIGBUS};
static const tsi_overflow_handler *overflow_handler;
static tsi_atomic is_in_library; /* known once it has been in a chain */

/* ---- Handling ---- */

/* Does what the system would have done without this handler. */
static void pass_on(int number, siginfo_t *info, void *context)
{
    const tsi_chain_link *next = &tsi_this_copy.links[number == SIGBUS];
    const size_t flags = tsi_load_acquire(&next->flags);
    const size_t function = tsi_load(&next->function);
    const bool was_sent = info->si_code <= 0 || info->si_code == SI_USER || info->si_code == SI_QUEUE;
    const bool is_ignored = function == (uintptr_t)SIG_IGN;
    if (is_ignored && was_sent) {
        return;
    }
    const bool unhandled = is_ignored || function == (uintptr_t)SIG_DFL;
    if (unhandled || flags & (unsigned)SA_RESETHAND) {
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    if (unhandled) {
        /* A real fault happens again on return. */
        if (was_sent) {
            (void)raise(number);
        }
    } else if (flags & SA_SIGINFO) {
        ((informed_handler)function)(number, info, context);
    } else {
        ((plain_handler)function)(number);
    }
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    const struct tsi_thread *thread = tsi_os_prepared_thread();
    const void *culprit = thread ? overflow_handler->find_culprit(thread, info->si_addr) : NULL;
    if (culprit) {
        overflow_handler->report(culprit);
    }
    pass_on(number, info, context);
}

/* ---- The chain ---- */

static void set_link(tsi_chain_link *link, size_t function, size_t flags)
{
    tsi_store(&link->function, function);
    tsi_store_release(&link->flags, flags);
}

/* The handler takes on the mask of the one that it displaces, and so of the first that is not ts's. One that has stayed
 * in the chain, or that the program has put back at its head, keeps its link, or it would come to call itself. */
static void enter_chains(tsi_module_visitor *visitor, const tsi_module *module)
{
    (void)visitor;
    if (module->copy == &tsi_this_copy) {
        tsi_store(&is_in_library, module->library != NULL);
    }
    for (size_t i = 0; i < TSI_FAULT_SIGNALS; i++) {
        tsi_chain_link *own = &tsi_this_copy.links[i];
        struct sigaction action;
        if (!own->is_in_chain && sigaction(numbers[i], NULL, &action) == 0) {
            if (action.sa_sigaction != on_fault) {
                set_link(own, (uintptr_t)action.sa_handler, (unsigned)action.sa_flags);
            }
            action.sa_sigaction = on_fault;
            action.sa_flags = SA_SIGINFO | SA_ONSTACK | (action.sa_flags & (SA_NODEFER | SA_RESTART));
            own->is_in_chain = sigaction(numbers[i], &action, NULL) == 0;
        }
    }
}

/* True if the system no longer leads here. */
static bool leave_head(int number, size_t function, size_t flags)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0) {
        return false;
    }
    if (action.sa_sigaction != on_fault) {
        return action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN;
    }
    action.sa_handler = (plain_handler)function;
    action.sa_flags = (int)flags;
    return sigaction(number, &action, NULL) == 0;
}

static void leave_chains(tsi_module_visitor *visitor, const tsi_module *module)
{
    (void)visitor;
    for (size_t i = 0; i < TSI_FAULT_SIGNALS; i++) {
        tsi_chain_link *own = &tsi_this_copy.links[i];
        const size_t function = tsi_load(&own->function);
        const size_t flags = tsi_load(&own->flags);
        tsi_chain_link *theirs = module->copy ? &module->copy->links[i] : NULL;
        if (theirs && theirs->is_in_chain && tsi_load(&theirs->function) == (uintptr_t)on_fault) {
            set_link(theirs, function, flags);
            own->is_in_chain = false;
        } else if (own->is_in_chain && !module->library) {
            own->is_in_chain = !leave_head(numbers[i], function, flags);
        }
    }
}

void tsi_os_catch_overflows(const tsi_overflow_handler *handler)
{
    overflow_handler = handler;
    tsi_each_module(&(tsi_module_visitor){enter_chains});
}

/* A destructor also runs at exit, and only its callers tell the two apart. */
static bool is_in_dlclose(void)
{
    tsi_os_stack stack;
    tsi_os_capture_stack(&stack);
    for (size_t i = 0; i < stack.count && HAS_LOADER; i++) {
        Dl_info caller;
        if (dladdr((void *)stack.calls[i], &caller) && caller.dli_sname && strcmp(caller.dli_sname, "dlclose") == 0) {
            return true;
        }
    }
    return false;
}

/* Naming dlopen would bring a warning to every program that is linked statically. */
static void *hold_own_library(void)
{
    typedef void *(*opener)(const char *path, int mode);
    const opener open_library = (opener)(uintptr_t)dlsym(RTLD_DEFAULT, "dlopen");
    return open_library ? open_library(tsi_own_library_path(), RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static bool is_in_a_chain(void) { return tsi_this_copy.links[0].is_in_chain || tsi_this_copy.links[1].is_in_chain; }

bool tsi_os_stop_catching_overflows(void)
{
    static void *hold_on_library;
    tsi_each_module(&(tsi_module_visitor){leave_chains});
    const bool must_stay = is_in_a_chain() && tsi_load(&is_in_library) && HAS_LOADER;
    if (must_stay && !hold_on_library) {
        hold_on_library = hold_own_library();
        return hold_on_library == NULL || is_in_dlclose();
    }
    if (!must_stay && hold_on_library) {
        dlclose(hold_on_library);
        hold_on_library = NULL;
    }
    return true;
}

/* ---- Unloading ---- */

#ifndef __APPLE__

/* This priority comes after the library's other destructors, one of which may stop the scheduler. */
__attribute__((destructor(101))) static void on_unload(void)
{
    const bool has_scheduler = tsi_load(&tsi_this_copy.scheduled_process) == (size_t)getpid();
    if (tsi_load(&is_in_library) && (has_scheduler || is_in_a_chain()) && is_in_dlclose()) {
        tsi_each_module(&(tsi_module_visitor){leave_chains});
        overflow_handler->report_unloading(has_scheduler, is_in_a_chain());
    }
}

#endif
