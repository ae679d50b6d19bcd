#include "platform/thread_end.h"

#include "platform/atomic.h"

#include <pthread.h>
#include <stdint.h>

/* The low bits of a key's value, whose other bits are the arg. */
enum { KIND = 1, PUT_OFF = 2 };
_Static_assert(TSI_THREAD_ENDS <= KIND + 1, "the kinds fit their bits");

static pthread_key_t keys[TSI_THREAD_ENDS];
static tsi_atomic key_count;
static tsi_atomic end_fns[TSI_THREAD_ENDS];

/* Setting the key again puts the call off until the program's own destructors have had a round. */
static void on_end(void *value)
{
    const uintptr_t bits = (uintptr_t)value;
    if (bits & PUT_OFF) {
        ((tsi_thread_end_fn)tsi_load(&end_fns[bits & KIND]))((const void *)(bits & ~(uintptr_t)(KIND | PUT_OFF)));
    } else {
        pthread_setspecific(keys[bits & KIND], (void *)(bits | PUT_OFF));
    }
}

static void create_keys(void)
{
    size_t count = 0;
    while (count < TSI_THREAD_ENDS && pthread_key_create(&keys[count], on_end) == 0) {
        count++;
    }
    tsi_store_release(&key_count, count);
}

/* No thread may call into a library that has been unloaded. */
__attribute__((destructor)) static void delete_keys(void)
{
    const size_t count = tsi_load_acquire(&key_count);
    tsi_store(&key_count, 0);
    for (size_t i = 0; i < count; i++) {
        pthread_key_delete(keys[i]);
    }
}

void tsi_os_at_thread_end(tsi_thread_end kind, tsi_thread_end_fn fn, const void *arg)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, create_keys) != 0 || (size_t)kind >= tsi_load(&key_count)) {
        return;
    }
    if (!tsi_load(&end_fns[kind])) {
        tsi_store(&end_fns[kind], (uintptr_t)fn);
    }
    pthread_setspecific(keys[kind], arg ? (const void *)((uintptr_t)arg | kind) : NULL);
}
