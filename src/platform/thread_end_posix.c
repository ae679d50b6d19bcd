#include "platform/thread_end.h"

#include "platform/atomic.h"

#include <pthread.h>
#include <stdint.h>

typedef void (*end_fn)(void);

static pthread_key_t key;
static tsi_atomic has_key;

static void on_end(void *fn) { ((end_fn)(uintptr_t)fn)(); }

static void create_key(void) { tsi_store_release(&has_key, pthread_key_create(&key, on_end) == 0); }

/* No thread may call into a library that has been unloaded. */
__attribute__((destructor)) static void delete_key(void)
{
    if (tsi_load_acquire(&has_key)) {
        pthread_key_delete(key);
    }
}

void tsi_os_at_thread_end(end_fn fn)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, create_key) == 0 && tsi_load(&has_key)) {
        pthread_setspecific(key, (void *)(uintptr_t)fn);
    }
}
