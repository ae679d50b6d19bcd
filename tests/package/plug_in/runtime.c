/* A stand-in for a C++ runtime that the loader would unload with its last user, as it never does libstdc++. */
#include <stddef.h>

void *__cxa_get_globals(void);

void *__cxa_get_globals(void)
{
    static _Thread_local size_t exceptions[2];
    return exceptions;
}
