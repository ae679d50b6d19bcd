/* Finds the C++ runtime, which may come with a plug-in long after ts has started.
 *
 * tsi_cxx_runtime is 0 while no runtime is known, and then that runtime's getter for good. It is set by
 * compare-and-swap, so the first runtime wins. ts looks before any thread runs a body, and at each announcement.
 *
 * - Nothing is published that could be unloaded. The loader keeps what ts's own reference is bound to, and any other
 *   library is pinned first. A runtime that is linked into the plug-in itself is passed over: to pin it would keep the
 *   plug-in from being unloaded, and would shut out the runtime that later plug-ins share.
 * - C++ code announces itself from a constructor in export.h, before any of it can be called. Whatever hands that code
 *   to a thread therefore orders the announcement before that thread's next load of the word, even a relaxed one.
 * - A thread loads the word whenever it takes a body's exceptions or puts them back. A body that moves does so through
 *   the scheduler, so its new thread is no further behind than its old one.
 * - A body that began to wait before the announcement was in no handler of that code, and rightly gets none back. */
#include "platform/exceptions.h"

#include <stdint.h>

typedef tsi_exceptions *(*getter)(void);

tsi_runtime_word tsi_cxx_runtime;

#if defined(_MSC_VER)

static getter find_getter(void) { return NULL; }

#elif defined(__APPLE__)

#include <dlfcn.h>

/* Apple's linker wants a definition even for a weak reference. */
static getter find_getter(void) { return (getter)(uintptr_t)dlsym(RTLD_DEFAULT, "__cxa_get_globals"); }

#else

/* The reference is weak, so it brings in no library. */
__attribute__((weak)) tsi_exceptions *__cxa_get_globals(void);

#ifdef _WIN32

#include <windows.h>

/* GCC leaves this out for a function that is never called by name. */
#ifndef __clang__
__asm__(".weak __cxa_get_globals");
#endif

/* A weak reference does not reach into a DLL. */
static getter find_getter(void)
{
    static const char *const runtimes[] = {"libstdc++-6.dll", "libc++.dll"};
    getter found = __cxa_get_globals;
    for (size_t i = 0; !found && i < sizeof runtimes / sizeof *runtimes; i++) {
        HMODULE runtime = NULL;
        if (GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN, runtimes[i], &runtime)) {
            found = (getter)(void (*)(void))GetProcAddress(runtime, "__cxa_get_globals");
        }
    }
    return found;
}

#else

static getter find_getter(void) { return __cxa_get_globals; }

#endif
#endif

#ifdef __ELF__

#include <dlfcn.h>

/* An older glibc has these in a library that the program need not link. */
#pragma weak dladdr
#pragma weak dlsym

/* Naming dlopen would bring a warning to every program that is linked statically. */
static getter pin_announced(void (*runtime)(void), void (*caller)(void))
{
    typedef void *(*opener)(const char *path, int mode);
    Dl_info library;
    Dl_info plug_in;
    if (!runtime || !dladdr || !dlsym || !dladdr((void *)(uintptr_t)runtime, &library) ||
        !dladdr((void *)(uintptr_t)caller, &plug_in) || library.dli_fbase == plug_in.dli_fbase) {
        return NULL;
    }
    const opener open_library = (opener)(uintptr_t)dlsym(RTLD_DEFAULT, "dlopen");
    return open_library && open_library(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) ? (getter)runtime : NULL;
}

#else

/* Here find_getter sees every library that is loaded. */
static getter pin_announced(void (*runtime)(void), void (*caller)(void))
{
    (void)runtime, (void)caller;
    return NULL;
}

#endif

static void publish(getter found) { (void)tsi_cas(&tsi_cxx_runtime.word, 0, (uintptr_t)found); }

/* Threads that race to look get the same answer. */
tsi_exceptions *tsi_os_exceptions(void)
{
    static tsi_atomic has_looked;
    if (!tsi_load_acquire(&has_looked)) {
        publish(find_getter());
        tsi_store_release(&has_looked, true);
    }
    const getter known = (getter)tsi_load_acquire(&tsi_cxx_runtime.word);
    return known ? known() : NULL;
}

void tsi_os_announce_cxx(void (*runtime)(void), void (*caller)(void))
{
    if (!tsi_has_cxx_runtime()) {
        const getter found = find_getter();
        publish(found ? found : pin_announced(runtime, caller));
    }
}
