/* The linker sends the library's requests through the wrappers here (--wrap), so the library has no
 * hooks for this. Pools hide most requests from the allocator, so blocks are refused as well.
 *
 * A wait that can get no stack is fatal. So a child process counts N upwards, and if that ends it, says
 * how far it got, and the next child carries on from there. */
#include "refusals.h"

#include "base/heap.h"
#include "platform/context.h"
#include "platform/os.h"
#include "platform/process.h"

#include <errno.h>
#include <string.h>

typedef enum resource { ALLOCATOR, BLOCK, STACK, THREAD, RESOURCES } resource;

static const char *const resource_names[RESOURCES] = {"allocator", "block", "stack", "thread"};

/* Each bit of a variant is one choice. */
enum { REFUSE_THE_REST = 1, FROM_TASK = 2, WORKERS_SHIFT = 2, VARIANTS = 3 << WORKERS_SHIFT };

enum { NO_STACK_EXIT_CODE = 42 };

static struct {
    resource resource;
    unsigned variant;
    size_t nth;
} plan;

static tsi_atomic requests;
static tsi_atomic in_use[RESOURCES];

static bool grant(resource wanted)
{
    if (wanted != plan.resource) {
        return true;
    }
    const size_t nth = tsi_add(&requests, 1);
    return plan.variant & REFUSE_THE_REST ? nth < plan.nth : nth != plan.nth;
}

static bool has_refused(void) { return tsi_load(&requests) > plan.nth; }

/* ---- The resources ---- */

static void *allocate(size_t size, size_t alignment, void *user)
{
    (void)user;
    void *memory = grant(ALLOCATOR) ? tsi_os_allocate(size, alignment) : NULL;
    tsi_add(&in_use[ALLOCATOR], memory ? size : 0);
    return memory;
}

static void deallocate(void *memory, size_t size, void *user)
{
    (void)user;
    tsi_subtract(&in_use[ALLOCATOR], size);
    tsi_os_deallocate(memory);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names */
void __real_tsi_cache_init(tsi_cache *cache);
tsi_free_block *__real_tsi_cache_refill(tsi_cache *cache, size_t size_class);
void *__real_tsi_block_allocate_uncached(size_t size, size_t size_class);
int __real_tsi_context_create(tsi_context *context, size_t stack_size, tsi_context_fn entry);
void __real_tsi_context_destroy(tsi_context *context);
int __real_tsi_os_thread_start(tsi_os_thread *thread, void (*run)(tsi_os_thread *thread), const char *name);
void __real_tsi_os_thread_join(tsi_os_thread *thread);

void *__wrap_tsi_block_allocate_uncached(size_t size, size_t size_class)
{
    return grant(BLOCK) ? __real_tsi_block_allocate_uncached(size, size_class) : NULL;
}

/* A cache that has no heap keeps no freed block. Refilled one at a time, it has to ask for each. */
void __wrap_tsi_cache_init(tsi_cache *cache)
{
    if (plan.resource != BLOCK) {
        __real_tsi_cache_init(cache);
    }
}

tsi_free_block *__wrap_tsi_cache_refill(tsi_cache *cache, size_t size_class)
{
    if (plan.resource != BLOCK) {
        return __real_tsi_cache_refill(cache, size_class);
    }
    void *block = __wrap_tsi_block_allocate_uncached(tsi_class_size(size_class) - sizeof(tsi_header), size_class);
    return block ? tsi_chain_onto(NULL, block, size_class) : NULL;
}

int __wrap_tsi_context_create(tsi_context *context, size_t stack_size, tsi_context_fn entry)
{
    const int error = grant(STACK) ? __real_tsi_context_create(context, stack_size, entry) : ENOMEM;
    tsi_add(&in_use[STACK], error == 0);
    return error;
}

void __wrap_tsi_context_destroy(tsi_context *context)
{
    tsi_subtract(&in_use[STACK], 1);
    __real_tsi_context_destroy(context);
}

int __wrap_tsi_os_thread_start(tsi_os_thread *thread, void (*run)(tsi_os_thread *thread), const char *name)
{
    const int error = grant(THREAD) ? __real_tsi_os_thread_start(thread, run, name) : EAGAIN;
    tsi_add(&in_use[THREAD], error == 0);
    return error;
}

void __wrap_tsi_os_thread_join(tsi_os_thread *thread)
{
    tsi_subtract(&in_use[THREAD], 1);
    __real_tsi_os_thread_join(thread);
}

/* On a busy machine a background thread would set the pace. */
void __wrap_tsi_os_lower_thread_priority(void) {}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* ---- The child ---- */

bool check_outcome(ts_site site, ts_status status)
{
    if (status == TS_OK) {
        return true;
    }
    const char *message = ts_error_message();
    const bool names_cause = (status == TS_NO_MEMORY && (strstr(message, "memory") || strstr(message, "MEMORY"))) ||
                             (status == TS_SYSTEM_ERROR && strstr(message, "refused")) ||
                             (status == TS_LIMIT && strstr(message, "stack"));
    if (!has_refused() || !names_cause || ts_error_status() != status) {
        fprintf(stderr, "%s: %s, which no refusal explains: %s\n", site, ts_status_name(status), message);
        _Exit(EXIT_FAILURE);
    }
    return false;
}

static void on_fatal(const char *report, void *user)
{
    (void)user;
    const bool allowed = has_refused() && strstr(report, "ts: fatal: a wait needs another stack") == report;
    fputs(allowed ? "" : report, stderr);
    _Exit(allowed ? NO_STACK_EXIT_CODE : EXIT_FAILURE);
}

static void run_scenario(void)
{
    const unsigned workers = plan.variant >> WORKERS_SHIFT;
    const ts_scheduler_config config = {.workers = workers,
                                        .single_threaded = workers == 0,
                                        .background_workers = 1,
                                        .allocator = &(ts_allocator){.allocate = allocate, .deallocate = deallocate}};
    if (DONE(ts_scheduler_create(&config))) {
        if (plan.variant & FROM_TASK) {
            DONE(ts_join(ts_launch(use_each_feature, NULL, NULL)));
        } else {
            use_each_feature(NULL);
        }
        ts_scheduler_destroy();
    }
    REQUIRE(!ts_scheduler_running());
    for (resource each = 0; each < RESOURCES; each++) {
        REQUIRE(tsi_load(&in_use[each]) == 0);
    }
}

static void count_upwards(void)
{
    ts_set_fatal_handler(on_fatal, NULL);
    for (;; plan.nth++) {
        fprintf(stderr, "N=%zu\n", plan.nth);
        tsi_store(&requests, 0);
        run_scenario();
        if (!has_refused()) {
            return;
        }
    }
}

/* ---- The parent ---- */

static const char *last_round_in(const char *errors)
{
    const char *last = errors;
    for (const char *found = strstr(errors, "N="); found; found = strstr(found + 1, "N=")) {
        last = found;
    }
    return last;
}

/* Returns how many requests were refused in turn, and adds those that were fatal. */
static size_t run_variant(const char *program, const char *name, unsigned variant, size_t *fatal)
{
    static tsi_process_result child;
    for (size_t nth = 0;; nth++, ++*fatal) {
        char numbers[2][24];
        snprintf(numbers[0], sizeof numbers[0], "%u", variant);
        snprintf(numbers[1], sizeof numbers[1], "%zu", nth);
        REQUIRE(tsi_process_run_self((const char *[]){program, name, numbers[0], numbers[1], NULL}, &child) == 0);
        const char *last = last_round_in(child.errors);
        nth = strtoul(last + strlen("N="), NULL, 10);
        if (child.status == EXIT_SUCCESS) {
            return nth;
        }
        if (child.status != NO_STACK_EXIT_CODE) {
            fprintf(stderr, "%s %s %u %zu ended with %ld:\n%s", program, name, variant, nth, child.status, last);
            exit(EXIT_FAILURE);
        }
    }
}

int main(int argc, char **argv)
{
    while (argc > 1 && plan.resource < RESOURCES && strcmp(argv[1], resource_names[plan.resource]) != 0) {
        plan.resource++;
    }
    if ((argc != 2 && argc != 4) || plan.resource == RESOURCES) {
        fprintf(stderr, "usage: %s allocator|block|stack|thread [VARIANT FIRST_N]\n", argv[0]);
        return EXIT_FAILURE;
    }
    if (argc == 4) {
        plan.variant = (unsigned)strtoul(argv[2], NULL, 10);
        plan.nth = strtoul(argv[3], NULL, 10);
        count_upwards();
        return EXIT_SUCCESS;
    }
    size_t refused = 0;
    size_t fatal = 0;
    for (unsigned variant = 0; variant < VARIANTS; variant++) {
        refused += run_variant(argv[0], argv[1], variant, &fatal);
    }
    printf("%zu refusals, of which %zu left a wait without a stack\n", refused, fatal);
    REQUIRE(refused >= VARIANTS && (fatal == 0 || plan.resource != THREAD));
    return EXIT_SUCCESS;
}
