#include "platform/thread_end.h"

#include "platform/atomic.h"

#include <pthread.h>
#include <stdint.h>

static pthread_key_t key;
static tsi_atomic has_key;
static tsi_atomic end_fn;

/* Setting the key again puts the call off until the program's own destructors have had a round. */
static void on_end(void *thread)
{
    enum { PUT_OFF = 1 };
    const uintptr_t flipped = (uintptr_t)thread ^ PUT_OFF;
    if (flipped & PUT_OFF) {
        pthread_setspecific(key, (void *)flipped);
    } else {
        ((tsi_thread_end_fn)tsi_load(&end_fn))((const struct tsi_thread *)flipped);
    }
}

static void create_key(void) { tsi_store_release(&has_key, pthread_key_create(&key, on_end) == 0); }

/* No thread may call into a library that has been unloaded. */
__attribute__((destructor)) static void delete_key(void)
{
    if (tsi_load_acquire(&has_key)) {
        pthread_key_delete(key);
    }
}

void tsi_os_at_thread_end(tsi_thread_end_fn fn, const struct tsi_thread *thread)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, create_key) == 0 && tsi_load(&has_key)) {
        tsi_store(&end_fn, (uintptr_t)fn);
        pthread_setspecific(key, thread);
    }
}
