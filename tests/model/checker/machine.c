/* The library's surroundings: the parts of platform/ that block, tell the time or hand out memory,
 * and the hooks through which the compiler reports plain accesses and asks for thread-locals. These
 * definitions come first in the link, and the real platform layer supplies the rest. */
#include "checker/machine.h"

#include "platform/context.h"
#include "platform/exceptions.h"
#include "platform/os.h"
#include "platform/semaphore.h"
#include "platform/thread_stack.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define CALLER __builtin_return_address(0)

enum {
    ARENA_SIZE = 16 << 20,
    MAX_THREAD_LOCALS = 16,
    NS_PER_YIELD = 100000, /* so that a spinner soon gives up */
};

/* Memory is never reused within an execution, so a late use of it is always caught. */
static _Alignas(4096) char arena[ARENA_SIZE];

static struct {
    size_t arena_used;
    size_t allocations;
    uint64_t now;
    uint64_t tick;
    size_t thread_local_count;
    struct {
        void *locals[MAX_THREAD_LOCALS];
        int error_number;
        char own_stack;
        char *fiber;
    } threads[MODEL_THREADS];
} machine;

static void *carve(size_t size, size_t alignment)
{
    const size_t start = (machine.arena_used + alignment - 1) / alignment * alignment;
    machine.arena_used = start + size;
    if (machine.arena_used > ARENA_SIZE) {
        model_fail("the arena is full");
    }
    return arena + start;
}

/* From statics.ld. */
extern char model_statics_begin[], model_statics_end[];

void machine_run(void (*model)(void))
{
    static char *initial_statics;
    const size_t size = (size_t)(model_statics_end - model_statics_begin);
    if (!initial_statics) {
        initial_statics = malloc(size);
        if (!initial_statics) {
            model_fail("no memory");
        }
        memcpy(initial_statics, model_statics_begin, size);
    }
    memcpy(model_statics_begin, initial_statics, size);
    memset(&machine, 0, sizeof machine);
    model();
    if (machine.allocations > 0) {
        model_fail("memory leak");
    }
}

/* ---- platform/os.h ---- */

/* The library chooses its paths by how long things take, so the clock's pace varies between executions. */
uint64_t tsi_os_now(void)
{
    static const uint64_t ticks[] = {1000, 4000, 40000};
    machine.tick = machine.tick ? machine.tick : ticks[model_choose(sizeof ticks / sizeof ticks[0])];
    return machine.now += machine.tick;
}

uint64_t tsi_rough_now(void) { return tsi_os_now(); }

void tsi_os_park(tsi_atomic32 *word, unsigned expected, uint64_t deadline)
{
    if (model_park(&word->value, expected, deadline != TSI_FOREVER) && machine.now < deadline) {
        machine.now = deadline;
    }
}

void tsi_os_unpark_one(tsi_atomic32 *word) { model_unpark(&word->value, 1); }

void tsi_os_unpark_all(tsi_atomic32 *word) { model_unpark(&word->value, UINT_MAX); }

static void *thread_main(void *arg)
{
    tsi_os_thread *thread = arg;
    thread->main(thread);
    return NULL;
}

int tsi_os_thread_start(tsi_os_thread *thread, void (*main)(tsi_os_thread *thread), const char *name)
{
    (void)name;
    thread->main = main;
    thread->handle = (uintptr_t)model_start(thread_main, thread);
    return 0;
}

void tsi_os_thread_join(tsi_os_thread *thread) { model_join((model_thread *)thread->handle); }

void tsi_os_yield(void)
{
    machine.now += NS_PER_YIELD;
    model_yield();
}

void tsi_os_lower_thread_priority(void) {}

tsi_os_traits tsi_os_own_traits(void) { return (tsi_os_traits){0}; }

void tsi_os_adopt_traits(const tsi_os_traits *traits) { (void)traits; }

static tsi_atomic32 *count_of(tsi_os_semaphore *semaphore) { return (tsi_atomic32 *)(void *)semaphore->state; }

int tsi_os_semaphore_open(tsi_os_semaphore *semaphore)
{
    tsi_store32(count_of(semaphore), 0);
    return 0;
}

void tsi_os_semaphore_close(tsi_os_semaphore *semaphore) { (void)semaphore; }

void tsi_os_semaphore_post(tsi_os_semaphore *semaphore)
{
    (void)tsi_add32(count_of(semaphore), 1);
    tsi_os_unpark_one(count_of(semaphore));
}

/* For one waiting thread. */
void tsi_os_semaphore_wait(tsi_os_semaphore *semaphore)
{
    while (tsi_load32(count_of(semaphore)) == 0) {
        tsi_os_park(count_of(semaphore), 0, TSI_FOREVER);
    }
    (void)tsi_add32(count_of(semaphore), UINT_MAX);
}

bool tsi_os_semaphore_is_inherited(const tsi_os_semaphore *semaphore)
{
    (void)semaphore;
    return false;
}

/* No stack of the checker's is a real thread's. */
bool tsi_os_thread_stack_has(const void *address, size_t below)
{
    (void)address, (void)below;
    return false;
}

/* Threads share CPUs and move at random. */
int tsi_os_current_cpu(void) { return (int)model_choose(3) - 1; }

unsigned tsi_os_cpu_count(void) { return MODEL_THREADS; }

void *tsi_os_allocate(size_t size, size_t alignment)
{
    char *memory = (char *)carve(alignment + size, alignment) + alignment;
    memcpy(memory - sizeof size, &size, sizeof size);
    machine.allocations++;
    return memory;
}

void tsi_os_deallocate(void *memory)
{
    size_t size = 0;
    memcpy(&size, (char *)memory - sizeof size, sizeof size);
    model_set_freed(memory, size, true, CALLER);
    machine.allocations--;
}

void tsi_os_print_stack(FILE *stream) { (void)stream; }

void tsi_os_abort(void) { model_fail("fatal report"); }

/* ---- platform/context.h ---- */

int tsi_context_create(tsi_context *context, size_t stack_size, tsi_context_fn entry)
{
    char *stack = carve(stack_size, TSI_CACHE_LINE);
    *context = (tsi_context){.entry = entry, .stack_low = stack, .stack_size = stack_size};
    return 0;
}

void tsi_context_destroy(tsi_context *context) { (void)context; }

/* ---- Thread-locals: all threads share one real one ---- */

typedef struct emulated_local {
    size_t size;
    size_t alignment;
    size_t number; /* the runtime's; starts at 0 */
    const void *initial;
} emulated_local;

void *__emutls_get_address(emulated_local *local)
{
    local->number = local->number ? local->number : ++machine.thread_local_count;
    if (local->number > MAX_THREAD_LOCALS) {
        model_fail("too many thread-locals");
    }
    void **address = &machine.threads[model_thread_index()].locals[local->number - 1];
    if (!*address) {
        void *fresh = carve(local->size, TSI_CACHE_LINE);
        *address = local->initial ? memcpy(fresh, local->initial, local->size) : memset(fresh, 0, local->size);
    }
    return *address;
}

/* The checker's threads all run on one real thread, whose C++ state they would share. */
tsi_exceptions *tsi_os_exceptions(void) { return NULL; }

int *model_errno(void) { return &machine.threads[model_thread_index()].error_number; }

/* ---- What -fsanitize=thread calls ---- */

#define ACCESS_HOOKS(kind, size) \
    void __tsan_##kind##read##size(const void *memory) { model_access(memory, size, false, CALLER); } \
    void __tsan_##kind##write##size(const void *memory) { model_access(memory, size, true, CALLER); }

ACCESS_HOOKS(, 1)
ACCESS_HOOKS(, 2)
ACCESS_HOOKS(, 4)
ACCESS_HOOKS(, 8)
ACCESS_HOOKS(, 16)
ACCESS_HOOKS(unaligned_, 2)
ACCESS_HOOKS(unaligned_, 4)
ACCESS_HOOKS(unaligned_, 8)
ACCESS_HOOKS(unaligned_, 16)

void __tsan_init(void) {}

void *__tsan_memset(void *to, int byte, size_t size)
{
    model_access(to, size, true, CALLER);
    return memset(to, byte, size);
}

void *__tsan_memmove(void *to, const void *from, size_t size)
{
    model_access(from, size, false, CALLER);
    model_access(to, size, true, CALLER);
    return memmove(to, from, size);
}

void *__tsan_memcpy(void *to, const void *from, size_t size) __attribute__((alias("__tsan_memmove")));

/* ---- What the library tells the sanitizers ---- */

/* A fiber is a byte, written on entering and on leaving. So entering one too soon is a race. */
void *__tsan_create_fiber(unsigned flags)
{
    (void)flags;
    return carve(1, 1);
}

void __tsan_destroy_fiber(void *fiber) { model_access(fiber, 1, true, CALLER); }

void *__tsan_get_current_fiber(void)
{
    char *fiber = machine.threads[model_thread_index()].fiber;
    return fiber ? fiber : &machine.threads[model_thread_index()].own_stack;
}

void __tsan_switch_to_fiber(void *fiber, unsigned flags)
{
    (void)flags;
    model_access(__tsan_get_current_fiber(), 1, true, CALLER);
    model_access(fiber, 1, true, CALLER);
    machine.threads[model_thread_index()].fiber = fiber;
}
