/* The alternate stack on which a thread handles the overflow of a fiber's.
 *
 * Only a thread itself can take its alternate stack out of use, so it frees that as it ends. A thread that outlives
 * this copy of ts keeps it, and the next copy to be loaded finds it in place. */
#include "platform/overflow.h"

#include "platform/atomic.h"
#include "platform/compiler.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

/* Room for reading symbols, and for the program's own handler. Only what is touched costs memory. */
enum { STACK_SIZE = 256 * 1024 };

static pthread_key_t stack_key;
static pthread_key_t thread_key;
static tsi_atomic has_keys; /* exit() reads it while workers start */
static TSI_THREAD_LOCAL bool is_prepared;

/* A program that has put its own stack in place of this one may put this one back, in a destructor that is yet to
 * run. Setting the key again brings another call after those. */
static void on_thread_end(void *memory)
{
    static TSI_THREAD_LOCAL bool has_waited;
    stack_t present;
    const bool is_installed =
        sigaltstack(NULL, &present) == 0 && present.ss_sp == memory && !(present.ss_flags & SS_DISABLE);
    if (!is_installed && !has_waited) {
        has_waited = true;
        pthread_setspecific(stack_key, memory);
    } else if (!is_installed || sigaltstack(&(stack_t){.ss_flags = SS_DISABLE, .ss_size = STACK_SIZE}, NULL) == 0) {
        free(memory);
        is_prepared = false;
    }
}

static void create_keys(void)
{
    if (pthread_key_create(&thread_key, NULL) != 0) {
        return;
    }
    if (pthread_key_create(&stack_key, on_thread_end) == 0) {
        tsi_store_release(&has_keys, true);
    } else {
        pthread_key_delete(thread_key);
    }
}

/* No thread may call into a library that has been unloaded. */
__attribute__((destructor)) static void delete_keys(void)
{
    if (tsi_load_acquire(&has_keys)) {
        tsi_store(&has_keys, false);
        pthread_key_delete(stack_key);
        pthread_key_delete(thread_key);
    }
}

const struct tsi_thread *tsi_os_prepared_thread(void)
{
    return tsi_load_acquire(&has_keys) ? pthread_getspecific(thread_key) : NULL;
}

void tsi_os_prepare_thread_for_overflow(const struct tsi_thread *thread)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (is_prepared) {
        return;
    }
    is_prepared = true;
    stack_t present;
    if (pthread_once(&once, create_keys) != 0 || !tsi_load(&has_keys) || pthread_setspecific(thread_key, thread) != 0 ||
        sigaltstack(NULL, &present) != 0 || !(present.ss_flags & SS_DISABLE)) {
        return;
    }
    const stack_t ours = {.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    if (ours.ss_sp && pthread_setspecific(stack_key, ours.ss_sp) == 0) {
        sigaltstack(&ours, NULL);
    } else {
        free(ours.ss_sp);
    }
}
