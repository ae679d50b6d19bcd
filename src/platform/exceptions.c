#include "platform/exceptions.h"

#include "platform/atomic.h"

#include <stdint.h>

typedef tsi_exceptions *(*getter)(void);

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
        HMODULE runtime = GetModuleHandleA(runtimes[i]);
        found = runtime ? (getter)(void (*)(void))GetProcAddress(runtime, "__cxa_get_globals") : NULL;
    }
    return found;
}

#else

static getter find_getter(void) { return __cxa_get_globals; }

#endif
#endif

static tsi_exceptions *get_none(void) { return NULL; }

/* Threads that race to look get the same answer. */
tsi_exceptions *tsi_os_exceptions(void)
{
    static tsi_atomic known;
    if (!tsi_load(&known)) {
        const getter found = find_getter();
        tsi_store(&known, (uintptr_t)(found ? found : get_none));
    }
    return ((getter)tsi_load(&known))();
}
