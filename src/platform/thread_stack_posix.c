#include "platform/thread_stack.h"

#include "platform/compiler.h"

#include <pthread.h>
#include <stdint.h>

#ifdef __FreeBSD__
#include <pthread_np.h>
#endif

typedef struct stack_range {
    uintptr_t top;
    size_t size;
} stack_range;

static stack_range ask_system(void)
{
#ifdef __APPLE__
    return (stack_range){(uintptr_t)pthread_get_stackaddr_np(pthread_self()), pthread_get_stacksize_np(pthread_self())};
#else
    void *bottom = NULL;
    size_t size = 0;
    pthread_attr_t attributes;
#if defined(__FreeBSD__)
    const bool known = pthread_attr_init(&attributes) == 0 && pthread_attr_get_np(pthread_self(), &attributes) == 0;
#elif defined(__linux__)
    const bool known = pthread_getattr_np(pthread_self(), &attributes) == 0;
#else
    const bool known = false;
#endif
    if (known) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    return (stack_range){(uintptr_t)bottom + size, size};
#endif
}

bool tsi_os_thread_stack_has(const void *address, size_t below)
{
    enum { MOST = 256 << 20 }; /* A stack with no limit is said to reach the heap, which then grows into that range. */
    static TSI_THREAD_LOCAL stack_range own;
    static TSI_THREAD_LOCAL bool has_asked;
    if (!has_asked) {
        own = ask_system();
        has_asked = true;
    }
    const size_t size = own.size < MOST ? own.size : MOST;
    return below < size && own.top - 1 - (uintptr_t)address < size - below;
}
