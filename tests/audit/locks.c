/* The program's own locks, atomics, threads and thread-locals, each around a plain variable. */
#include "pairs.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <threads.h>

typedef struct guarded_total {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
    mtx_t c11;
    sem_t semaphore;
    atomic_int flag;
    long total;
} guarded_total;

static void under_mutex(void *arg)
{
    guarded_total *self = arg;
    pthread_mutex_lock(&self->mutex);
    self->total++;
    pthread_mutex_unlock(&self->mutex);
}

static void under_rwlock(void *arg)
{
    guarded_total *self = arg;
    pthread_rwlock_rdlock(&self->rwlock);
    peek_task(&self->total);
    pthread_rwlock_unlock(&self->rwlock);
    pthread_rwlock_wrlock(&self->rwlock);
    self->total++;
    pthread_rwlock_unlock(&self->rwlock);
}

static void under_c11_mutex(void *arg)
{
    guarded_total *self = arg;
    EXPECT(mtx_lock(&self->c11) == thrd_success);
    self->total++;
    EXPECT(mtx_unlock(&self->c11) == thrd_success);
}

static void under_spin_lock(void *arg)
{
    guarded_total *self = arg;
    while (atomic_exchange_explicit(&self->flag, 1, memory_order_acquire)) {
    }
    self->total++;
    atomic_store_explicit(&self->flag, 0, memory_order_release);
}

static void under_fences(void *arg)
{
    guarded_total *self = arg;
    while (atomic_exchange_explicit(&self->flag, 1, memory_order_relaxed)) {
    }
    atomic_thread_fence(memory_order_acquire);
    self->total++;
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&self->flag, 0, memory_order_relaxed);
}

static void under_semaphore(void *arg)
{
    guarded_total *self = arg;
    sem_wait(&self->semaphore);
    self->total++;
    sem_post(&self->semaphore);
}

static void init_total(guarded_total *self)
{
    *self = (guarded_total){.mutex = PTHREAD_MUTEX_INITIALIZER, .rwlock = PTHREAD_RWLOCK_INITIALIZER};
    EXPECT(mtx_init(&self->c11, mtx_plain) == thrd_success && sem_init(&self->semaphore, 0, 1) == 0);
}

static const ts_task_fn ways[] = {under_mutex,     under_rwlock, under_c11_mutex,
                                  under_spin_lock, under_fences, under_semaphore};

TEST(each_kind_of_lock_orders_its_holders)
{
    guarded_total self;
    init_total(&self);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        run_pair(ways[i], ways[i], &self);
    }
    EXPECT_EQ(self.total, 2 * COUNT_OF(ways));
}

enum { FLAGS = 20 };

static atomic_bool is_put[FLAGS];

static void put_and_tell(size_t index, void *parcels)
{
    ((long *)parcels)[index] = 1;
    atomic_store_explicit(&is_put[index], true, memory_order_release);
}

TEST(one_fence_acquires_after_many_relaxed_loads)
{
    long parcels[FLAGS], sum = 0;
    ts_group *group = ts_group_create(NULL);
    EXPECT_OK(ts_group_launch_bulk(group, FLAGS, put_and_tell, parcels, NULL));
    for (size_t i = 0; i < FLAGS; i++) {
        while (!atomic_load_explicit(&is_put[i], memory_order_relaxed)) {
            ts_yield();
        }
    }
    atomic_thread_fence(memory_order_acquire);
    for (size_t i = 0; i < FLAGS; i++) {
        sum += parcels[i];
        atomic_store(&is_put[i], false);
    }
    EXPECT_EQ(sum, FLAGS);
    ts_group_destroy(group);
}

/* ---- As members of an object ---- */

static void call_on_value(void *const objects[], void *way) { (*(const ts_task_fn *)way)(objects[0]); }

static void read_twice(ts_guarded *object, const ts_task_fn *first, const ts_task_fn *second)
{
    ts_task *tasks[] = {ts_access_async(TS_USES(TS_READ(object)), call_on_value, (void *)first, NULL),
                        ts_access_async(TS_USES(TS_READ(object)), call_on_value, (void *)second, NULL)};
    EXPECT_OK(ts_join(tasks[0]));
    EXPECT_OK(ts_join(tasks[1]));
}

TEST(readers_may_write_what_a_lock_in_the_object_guards)
{
    guarded_total self;
    init_total(&self);
    ts_guarded *object = ts_guarded_adopt(&self, sizeof self, NULL);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        read_twice(object, &ways[i], &ways[i]);
    }
    ts_guarded_destroy(object);
    EXPECT_EQ(self.total, 2 * COUNT_OF(ways));
}

static void without_lock(void *arg) { peek_task(&((guarded_total *)arg)->total); }

DEATH_TEST_IN(ONE_WORKER, another_reader_must_then_take_it_too, "unordered accesses", "object \"cache\"", "own lock")
{
    static const ts_task_fn forgetful = without_lock;
    static guarded_total self;
    init_total(&self);
    ts_guarded *object = ts_guarded_adopt(&self, sizeof self, &(ts_guarded_options){.name = "cache"});
    read_twice(object, &ways[0], &ways[0]);
    read_twice(object, &ways[0], &forgetful);
}

/* ---- Once, and threads ---- */

static long table;

static void fill_table(void) { table = 7; }

static void read_table(void *arg)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)arg;
    pthread_once(&once, fill_table);
    EXPECT_EQ(table, 7);
}

TEST(an_initialisation_that_runs_once_is_before_all_its_users) { run_pair(read_table, read_table, NULL); }

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool is_full;
    long parcel;
} mailbox = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, false, 0};

static void *fill_mailbox(void *total)
{
    long local = 0;
    bump_task(&local);
    mailbox.parcel++;
    pthread_mutex_lock(&mailbox.mutex);
    mailbox.is_full = true;
    pthread_cond_signal(&mailbox.changed);
    pthread_mutex_unlock(&mailbox.mutex);
    bump_task(total);
    return NULL;
}

static int bump_on_c11_thread(void *total) { return bump_task(total), 0; }

TEST_IN(NO_SCHEDULER, threads_are_ordered_by_their_start_their_join_and_a_condition_variable)
{
    long total = 1;
    pthread_t thread;
    pthread_mutex_lock(&mailbox.mutex);
    ck_assert_int_eq(pthread_create(&thread, NULL, fill_mailbox, &total), 0);
    while (!mailbox.is_full) {
        pthread_cond_wait(&mailbox.changed, &mailbox.mutex);
    }
    pthread_mutex_unlock(&mailbox.mutex);
    EXPECT_EQ(mailbox.parcel, 1);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
    thrd_t other;
    ck_assert(thrd_create(&other, bump_on_c11_thread, &total) == thrd_success &&
              thrd_join(other, NULL) == thrd_success);
    EXPECT_EQ(total, 3);
}

/* ---- Thread-locals ---- */

static long buffers[64];
static atomic_uint buffers_taken;

static long *new_buffer(void)
{
    return &buffers[atomic_fetch_add_explicit(&buffers_taken, 1, memory_order_relaxed) % COUNT_OF(buffers)];
}

static void bump_through_pointer(void *arg)
{
    static _Thread_local long *buffer;
    (void)arg;
    buffer = buffer ? buffer : new_buffer();
    bump_task(buffer);
}

static void bump_through_index(void *arg)
{
    static _Thread_local unsigned number;
    (void)arg;
    if (number == 0) {
        number = 1 + (unsigned)(new_buffer() - buffers);
    }
    bump_task(&buffers[number - 1]);
}

static void bump_through_key(void *key)
{
    if (!pthread_getspecific(*(pthread_key_t *)key)) {
        pthread_setspecific(*(pthread_key_t *)key, new_buffer());
    }
    bump_task(pthread_getspecific(*(pthread_key_t *)key));
}

TEST(memory_that_is_reached_through_a_thread_local_is_the_threads_own)
{
    pthread_key_t key;
    ck_assert_int_eq(pthread_key_create(&key, NULL), 0);
    run_pair(bump_through_pointer, bump_through_pointer, NULL);
    run_pair(bump_through_index, bump_through_index, NULL);
    run_pair(bump_through_key, bump_through_key, &key);
    pthread_key_delete(key);
}

static void fill_own_block(void *key)
{
    long *block = pthread_getspecific(*(pthread_key_t *)key);
    block = block ? block : calloc(1, sizeof *block);
    pthread_setspecific(*(pthread_key_t *)key, block);
    bump_task(block);
}

TEST_IN(THREADED, a_worker_that_ends_may_free_what_its_bodies_kept_there)
{
    pthread_key_t key;
    ck_assert_int_eq(pthread_key_create(&key, free), 0);
    run_pair(fill_own_block, fill_own_block, &key);
    const ts_scheduler_config config = test_config();
    test_restart(&config);
    pthread_key_delete(key);
}
