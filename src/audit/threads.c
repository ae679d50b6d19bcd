/* The program's own threads and locks, which order its work. C++'s library and others call these for the program, so
 * they take the place of the real ones everywhere. Each object is its own key. */
#include "audit/entry.h"
#include "audit/order.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <threads.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses): the C library's are
 * reserved names, and some of these arguments are lists. */

#define UNPACK(...) __VA_ARGS__

/* ---- Locks ---- */

static void count_lock(int change)
{
    tsi_strand *strand = tsi_inside.is ? NULL : tsi_running_strand();
    if (strand && (change > 0 || strand->locks > 0)) {
        strand->locks += (unsigned)change;
    }
}

static int locked(const void *key, int error)
{
    if (error == 0 || error == EOWNERDEAD) {
        tsi_acquire(key);
        count_lock(1);
    }
    return error;
}

static void unlocking(const void *key)
{
    count_lock(-1);
    tsi_release(key);
}

#define LOCK(name, parameters, ...) \
    TSI_WEAK_ENTRY(int, name, UNPACK parameters) { return locked((const void *)lock, TSI_HIDDEN(name, __VA_ARGS__)); }
#define UNLOCK(name, type) \
    TSI_WEAK_ENTRY(int, name, type *lock) \
    { \
        unlocking((const void *)lock); \
        return TSI_HIDDEN(name, lock); \
    }

/* It lets go of the lock, and has it again whatever it returns. */
#define WAIT(name, parameters, ...) \
    TSI_WEAK_ENTRY(int, name, UNPACK parameters) \
    { \
        tsi_release(lock); \
        const int result = TSI_HIDDEN(name, __VA_ARGS__); \
        tsi_acquire(lock); \
        return result; \
    }

typedef const struct timespec *deadline;

LOCK(pthread_mutex_lock, (pthread_mutex_t * lock), lock)
LOCK(pthread_mutex_trylock, (pthread_mutex_t * lock), lock)
LOCK(pthread_mutex_timedlock, (pthread_mutex_t * lock, deadline until), lock, until)
UNLOCK(pthread_mutex_unlock, pthread_mutex_t)
WAIT(pthread_cond_wait, (pthread_cond_t * condition, pthread_mutex_t *lock), condition, lock)
WAIT(pthread_cond_timedwait, (pthread_cond_t * condition, pthread_mutex_t *lock, deadline until), condition, lock,
     until)
LOCK(pthread_spin_lock, (pthread_spinlock_t * lock), lock)
LOCK(pthread_spin_trylock, (pthread_spinlock_t * lock), lock)
UNLOCK(pthread_spin_unlock, pthread_spinlock_t)
LOCK(mtx_lock, (mtx_t * lock), lock)
LOCK(mtx_trylock, (mtx_t * lock), lock)
LOCK(mtx_timedlock, (mtx_t * lock, deadline until), lock, until)
UNLOCK(mtx_unlock, mtx_t)
WAIT(cnd_wait, (cnd_t * condition, mtx_t *lock), condition, lock)
WAIT(cnd_timedwait, (cnd_t * condition, mtx_t *lock, deadline until), condition, lock, until)

/* ---- Readers and writers: a reader releases to the lock's second word, which only writers acquire ---- */

enum { MOST_READ_LOCKS = 16 };

/* An unlock does not say which kind it ends. A read that finds no room here counts as a write. */
static TSI_THREAD_LOCAL const pthread_rwlock_t *being_read[MOST_READ_LOCKS];

static bool replace_being_read(const pthread_rwlock_t *old, const pthread_rwlock_t *new)
{
    for (size_t i = 0; i < MOST_READ_LOCKS; i++) {
        if (being_read[i] == old) {
            being_read[i] = new;
            return true;
        }
    }
    return false;
}

static const void *readers_of(const pthread_rwlock_t *lock) { return (const char *)lock + sizeof(uint64_t); }

static int locked_to_read(const pthread_rwlock_t *lock, int error)
{
    if (error == 0) {
        replace_being_read(NULL, lock);
    }
    return locked(lock, error);
}

static int locked_to_write(const pthread_rwlock_t *lock, int error)
{
    if (error == 0) {
        tsi_acquire(readers_of(lock));
    }
    return locked(lock, error);
}

#define RWLOCK(name, how, parameters, ...) \
    TSI_WEAK_ENTRY(int, name, UNPACK parameters) { return locked_to_##how(lock, TSI_HIDDEN(name, __VA_ARGS__)); }

RWLOCK(pthread_rwlock_rdlock, read, (pthread_rwlock_t * lock), lock)
RWLOCK(pthread_rwlock_tryrdlock, read, (pthread_rwlock_t * lock), lock)
RWLOCK(pthread_rwlock_timedrdlock, read, (pthread_rwlock_t * lock, deadline until), lock, until)
RWLOCK(pthread_rwlock_wrlock, write, (pthread_rwlock_t * lock), lock)
RWLOCK(pthread_rwlock_trywrlock, write, (pthread_rwlock_t * lock), lock)
RWLOCK(pthread_rwlock_timedwrlock, write, (pthread_rwlock_t * lock, deadline until), lock, until)

TSI_WEAK_ENTRY(int, pthread_rwlock_unlock, pthread_rwlock_t *lock)
{
    unlocking(replace_being_read(lock, NULL) ? readers_of(lock) : (const void *)lock);
    return TSI_HIDDEN(pthread_rwlock_unlock, lock);
}

#ifdef __GLIBC__
LOCK(sem_clockwait, (sem_t * lock, clockid_t clock, deadline until), lock, clock, until)
LOCK(pthread_mutex_clocklock, (pthread_mutex_t * lock, clockid_t clock, deadline until), lock, clock, until)
WAIT(pthread_cond_clockwait, (pthread_cond_t * condition, pthread_mutex_t *lock, clockid_t clock, deadline until),
     condition, lock, clock, until)
RWLOCK(pthread_rwlock_clockrdlock, read, (pthread_rwlock_t * lock, clockid_t clock, deadline until), lock, clock, until)
RWLOCK(pthread_rwlock_clockwrlock, write, (pthread_rwlock_t * lock, clockid_t clock, deadline until), lock, clock,
       until)
#endif

/* ---- Semaphores and barriers ---- */

LOCK(sem_wait, (sem_t * lock), lock)
LOCK(sem_trywait, (sem_t * lock), lock)
LOCK(sem_timedwait, (sem_t * lock, deadline until), lock, until)
UNLOCK(sem_post, sem_t)
WAIT(pthread_barrier_wait, (pthread_barrier_t * lock), lock)

/* In libstdc++ 16, the load that ends a wait for an atomic or a latch is inside these. Their result is that library's
 * __wait_result_type. */
typedef struct wait_result {
    uint64_t value;
    unsigned char flags;
} wait_result;

#define ATOMIC_WAIT(name, parameters, ...) \
    TSI_WEAK_ENTRY(wait_result, name, UNPACK parameters) \
    { \
        const wait_result result = TSI_HIDDEN(name, __VA_ARGS__); \
        tsi_acquire(word); \
        return result; \
    }

ATOMIC_WAIT(_ZNSt8__detail11__wait_implEPKvRNS_16__wait_args_baseE, (const void *word, void *args), word, args)
ATOMIC_WAIT(
    _ZNSt8__detail17__wait_until_implEPKvRNS_16__wait_args_baseERKNSt6chrono8durationIlSt5ratioILl1ELl1000000000EEEE,
    (const void *word, void *args, const void *until), word, args, until)

/* ---- Once ---- */

typedef struct once {
    const void *flag;
    void (*function)(void);
} once;

static TSI_THREAD_LOCAL once next_once;

static void end_once(const once *self) { unlocking(self->flag); }

/* If the function throws, the next caller runs it again, and follows this one. */
static void call_next_once(void)
{
    const once self __attribute__((cleanup(end_once))) = next_once;
    locked(self.flag, 0);
    self.function();
}

TSI_WEAK_ENTRY(int, pthread_once, pthread_once_t *flag, void (*function)(void))
{
    next_once = (once){flag, function};
    const int error = TSI_HIDDEN(pthread_once, flag, call_next_once);
    tsi_acquire(flag);
    return error;
}

TSI_WEAK_ENTRY(void, call_once, once_flag *flag, void (*function)(void))
{
    next_once = (once){flag, function};
    TSI_HIDDEN(call_once, flag, call_next_once);
    tsi_acquire(flag);
}

/* A static variable of a C++ function. Its guard's first byte says that it is made, and the second that it is being
 * made. These are whole, since a program that links C++'s library statically has no others left to call. */
TSI_WEAK_ENTRY(int, __cxa_guard_acquire, unsigned char *guard)
{
    while (!__atomic_load_n(guard, __ATOMIC_ACQUIRE) && __atomic_exchange_n(guard + 1, 1, __ATOMIC_ACQUIRE)) {
        sched_yield();
    }
    tsi_acquire(guard);
    return !__atomic_load_n(guard, __ATOMIC_ACQUIRE);
}

TSI_WEAK_ENTRY(void, __cxa_guard_release, unsigned char *guard)
{
    tsi_release(guard);
    __atomic_store_n(guard, 1, __ATOMIC_RELEASE);
}

TSI_WEAK_ENTRY(void, __cxa_guard_abort, unsigned char *guard)
{
    tsi_release(guard);
    __atomic_store_n(guard + 1, 0, __ATOMIC_RELEASE);
}

/* ---- Threads ---- */

typedef struct start {
    void *(*posix)(void *arg);
    thrd_start_t c11;
    void *arg;
} start;

/* The C library gives an ended thread's stack to another, or unmaps it unseen. The thread's own record in it is the key
 * for its joiner, and stays. */
static void forget_stack(void *unused)
{
    (void)unused;
    pthread_attr_t attributes;
    char *low = NULL;
    size_t size = 0;
    const char *record = (const char *)(uintptr_t)pthread_self();
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, (void **)&low, &size);
        pthread_attr_destroy(&attributes);
    }
    tsi_forget(low, (uintptr_t)record - (uintptr_t)low < size ? (size_t)(record - low) : size);
}

static start begin_thread(start *given)
{
    const start self = *given;
    forget_stack(NULL);
    tsi_acquire(given);
    TSI_INSIDE(tsi_strand_mirror(&tsi_own_strand, TSI_FOR_JOINER, (const void *)(uintptr_t)pthread_self()));
    free(given);
    return self;
}

static void *kept_by_thread(void *value)
{
    tsi_strand *strand = tsi_inside.is ? NULL : tsi_running_strand();
    if (strand) {
        TSI_INSIDE(tsi_local_pointer_read(strand));
    }
    return value;
}

/* Afterwards, destructors that audit may not see into free what the thread's bodies have left in its variables. */
static void *run_posix_thread(void *arg)
{
    const start self = begin_thread(arg);
    void *result = NULL;
    pthread_cleanup_push(forget_stack, NULL);
    result = kept_by_thread(self.posix(self.arg));
    pthread_cleanup_pop(true);
    return result;
}

static int run_c11_thread(void *arg)
{
    const start self = begin_thread(arg);
    int result = 0;
    pthread_cleanup_push(forget_stack, NULL);
    result = self.c11(self.arg);
    kept_by_thread(NULL);
    pthread_cleanup_pop(true);
    return result;
}

/* NULL if there is no memory. */
static start *prepare_thread(start self)
{
    start *copy = malloc(sizeof *copy);
    if (copy) {
        *copy = self;
        tsi_release(copy);
    }
    return copy;
}

TSI_WEAK_ENTRY(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
               void *arg)
{
    start *self = prepare_thread((start){.posix = function, .arg = arg});
    const int error = self ? TSI_HIDDEN(pthread_create, thread, attributes, run_posix_thread, self) : EAGAIN;
    if (error) {
        free(self);
    }
    return error;
}

TSI_WEAK_ENTRY(int, thrd_create, thrd_t *thread, thrd_start_t function, void *arg)
{
    start *self = prepare_thread((start){.c11 = function, .arg = arg});
    const int result = self ? TSI_HIDDEN(thrd_create, thread, run_c11_thread, self) : thrd_nomem;
    if (result != thrd_success) {
        free(self);
    }
    return result;
}

#define JOIN(name, parameters, ...) \
    TSI_WEAK_ENTRY(int, name, UNPACK parameters) \
    { \
        const int error = TSI_HIDDEN(name, __VA_ARGS__); \
        if (error == 0) { \
            tsi_acquire((const void *)(uintptr_t)thread); \
        } \
        return error; \
    }

JOIN(pthread_join, (pthread_t thread, void **result), thread, result)
JOIN(pthread_tryjoin_np, (pthread_t thread, void **result), thread, result)
JOIN(pthread_timedjoin_np, (pthread_t thread, void **result, deadline until), thread, result, until)
#ifdef __GLIBC__
JOIN(pthread_clockjoin_np, (pthread_t thread, void **result, clockid_t clock, deadline until), thread, result, clock,
     until)
#endif
JOIN(thrd_join, (thrd_t thread, int *result), thread, result)

TSI_WEAK_ENTRY(void *, pthread_getspecific, pthread_key_t key)
{
    return kept_by_thread(TSI_HIDDEN(pthread_getspecific, key));
}

TSI_WEAK_ENTRY(void *, tss_get, tss_t key) { return kept_by_thread(TSI_HIDDEN(tss_get, key)); }

/* ---- What code that takes audit for ThreadSanitizer calls, as C++'s library does ---- */

TSI_ENTRY(void, __tsan_acquire, void *key) { tsi_acquire(key); }
TSI_ENTRY(void, __tsan_release, void *key) { tsi_release(key); }

TSI_ENTRY(int, __tsan_mutex_pre_unlock, void *lock, unsigned flags)
{
    (void)flags;
    unlocking(lock);
    return 0;
}

TSI_ENTRY(void, __tsan_mutex_post_lock, void *lock, unsigned flags, int recursion)
{
    enum { TRY_FAILED = 1 << 5 };
    (void)recursion;
    locked(lock, flags & TRY_FAILED ? EBUSY : 0);
}

#define IGNORED(name) \
    TSI_ENTRY(void, __tsan_mutex_##name, void *lock, unsigned flags) { (void)lock, (void)flags; }

IGNORED(create)
IGNORED(destroy)
IGNORED(pre_lock)
IGNORED(post_unlock)
IGNORED(pre_signal)
IGNORED(post_signal)
IGNORED(pre_divert)
IGNORED(post_divert)

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses) */
