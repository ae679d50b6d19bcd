/* Start-up and shut-down. `phase` lets one caller at a time do either, and refuses the others. */
#include "base/options.h"
#include "base/pages.h"
#include "digest/environment.h"
#include "fiber/collector.h"
#include "harness/lifetime.h"
#include "platform/flavour.h"
#include "sync/gate.h"
#include "task/throttle.h"
#include "time/timer.h"

enum {
    MIN_STACK_SIZE = 16 << 10,
    DEFAULT_STACK_SIZE = 256 << 10,
    DEFAULT_MAX_STACKS = 1 << 17,
};

enum phase { STOPPED, CHANGING, RUNNING };

static tsi_atomic phase;
TSI_FORGET_AT_FORK(phase);

/* What the running config points to. */
static ts_allocator allocator;
static ts_collector collector;
static ts_profiler profiler;
static char thread_name[32];

static ts_status check_config(const ts_scheduler_config *config)
{
    static const char call[] = "ts_scheduler_create";
    const char *sanitizer = tsi_missing_sanitizer();
    if (sanitizer) {
        return TSI_ERROR(TS_INVALID, "%s: this program needs the library built with -fsanitize=%s", call, sanitizer);
    }
    if (!TSI_OPTIONS_ARE_KNOWN(config, call, NULL) ||
        !TSI_OPTIONS_ARE_KNOWN(config->allocator, "the allocator", NULL) ||
        !TSI_OPTIONS_ARE_KNOWN(config->collector, "the collector", NULL) ||
        !TSI_OPTIONS_ARE_KNOWN(config->profiler, "the profiler", NULL)) {
        return TS_INVALID;
    }
    if (config->workers > TS_MAX_WORKERS) {
        return TSI_ERROR(TS_LIMIT, "%s: %u workers are more than TS_MAX_WORKERS, %d", call, config->workers,
                         TS_MAX_WORKERS);
    }
    if (config->background_workers > TS_MAX_WORKERS) {
        return TSI_ERROR(TS_LIMIT, "%s: %u background_workers are more than TS_MAX_WORKERS, %d", call,
                         config->background_workers, TS_MAX_WORKERS);
    }
    if (config->single_threaded && config->workers > 1) {
        return TSI_ERROR(TS_INVALID, "%s: single_threaded cannot have %u workers", call, config->workers);
    }
    if ((unsigned)config->idle_policy > TS_IDLE_HANDOFF) {
        return TSI_ERROR(TS_INVALID, "%s: idle_policy is not a ts_idle_policy", call);
    }
    if (config->stack_size != 0 && (config->stack_size < MIN_STACK_SIZE || config->stack_size > TSI_MAX_STACK_SIZE)) {
        return TSI_ERROR(TS_INVALID, "%s: a stack_size of %zu is not between 16 KiB and 1 GiB", call,
                         config->stack_size);
    }
    if (config->shuffle_seed != 0 && !TS_SAFETY_CHECKS) {
        return TSI_ERROR(TS_INVALID, "%s: shuffle_seed needs the library built with TS_SAFETY_CHECKS", call);
    }
    if (config->allocator && (!config->allocator->allocate || !config->allocator->deallocate)) {
        return TSI_ERROR(TS_INVALID, "%s: the allocator lacks allocate or deallocate", call);
    }
    const ts_collector *hooks = config->collector;
    if (hooks && (!hooks->lock || !hooks->unlock || !hooks->get_base || !hooks->set_base)) {
        return TSI_ERROR(TS_INVALID, "%s: the collector lacks lock, unlock, get_base or set_base", call);
    }
    return TS_OK;
}

static ts_scheduler_config with_defaults(ts_scheduler_config config)
{
    if (config.workers == 0) {
        const unsigned cpus = config.single_threaded ? 1 : tsi_os_cpu_count();
        config.workers = cpus < TS_MAX_WORKERS ? cpus : TS_MAX_WORKERS;
    }
    config.stack_size = config.stack_size ? config.stack_size : DEFAULT_STACK_SIZE;
    config.max_stacks = config.max_stacks ? config.max_stacks : DEFAULT_MAX_STACKS;
    if (config.allocator) {
        allocator = *config.allocator;
        config.allocator = &allocator;
    }
    if (config.collector) {
        collector = *config.collector;
        config.collector = &collector;
    }
    if (config.profiler) {
        profiler = *config.profiler;
        config.profiler = &profiler;
    }
    if (config.thread_name != thread_name) {
        tsi_text_copy(thread_name, sizeof thread_name, config.thread_name ? config.thread_name : "ts");
        config.thread_name = thread_name;
    }
    return config;
}

static ts_status start(const ts_scheduler_config *config)
{
    if (config->collector && config->allocator && tsi_c_heap_is_in_use()) {
        return TSI_ERROR(TS_INVALID,
                         "ts_scheduler_create: the collector would not see into an object, graph or handle that "
                         "was made earlier, without this allocator; create the scheduler first");
    }
    void (*in_child)(void) = NULL;
    TSI_HOOK(in_child = tsi_on_scheduler_forgotten);
    if (!tsi_os_watch_forks(&phase, in_child) || !tsi_heap_open(config->allocator, config->workers)) {
        return TSI_ERROR(TS_NO_MEMORY, "ts_scheduler_create: no memory for the heap");
    }
    tsi_pages_open();
    tsi_collector_set(config->collector);
    TSI_HOOK(tsi_overflow_reports_start());
    ts_status status = tsi_timers_start(!config->single_threaded);
    if (status == TS_OK) {
        status = tsi_scheduler_start();
    }
    if (status != TS_OK) {
        tsi_timers_stop();
        TSI_HOOK(tsi_overflow_reports_stop());
        tsi_collector_set(NULL);
        tsi_pages_close();
        tsi_heap_close();
    }
    return status;
}

ts_status ts_scheduler_create(const ts_scheduler_config *config)
{
    static const ts_scheduler_config defaults;
    config = config ? config : &defaults;
    ts_status status = check_config(config);
    status = status == TS_OK ? tsi_digest_environment_open() : status;
    if (status != TS_OK) {
        return status;
    }
    if (!tsi_cas(&phase, STOPPED, CHANGING)) {
        return TSI_ERROR(TS_INVALID, "ts_scheduler_create: a scheduler is already running");
    }
    tsi_settings *settings = &tsi_scheduler_settings;
    ts_scheduler_config chosen = *config;
    TSI_HOOK(status = tsi_shuffle_configure(&chosen));
    settings->config = with_defaults(chosen);
    tsi_float_mode_get(&settings->float_mode);
    settings->float_mode.control &= ~(uint32_t)TSI_FLOAT_FLAGS;
    /* Setting it clears the exception flags, and with no workers a program may be tracing those. */
    tsi_store32(&settings->sets_mode_unread, !chosen.single_threaded && tsi_float_mode_is_slow_to_read());
    settings->locals_size = sizeof(tsi_locals);
    status = status == TS_OK ? start(&settings->config) : status;
    TSI_HOOK(if (status != TS_OK) { tsi_store(&settings->simulated_workers, 0); });
    tsi_store_release(&settings->running, status == TS_OK);
    tsi_store_release(&phase, status == TS_OK ? RUNNING : STOPPED);
    return status;
}

void ts_scheduler_destroy(void)
{
    tsi_thread *thread = tsi_thread_self();
    if (thread->fiber || thread->has_body_on_own_stack) {
        tsi_fatal("ts_scheduler_destroy was called from %s, which it would wait for\n"
                  "  fix: destroy the scheduler from a thread outside the pool",
                  tsi_body_label(tsi_body_current(thread)).text);
    }
    if (!tsi_cas(&phase, RUNNING, CHANGING)) {
        return;
    }
    tsi_timers_cancel();
    tsi_gates_set_cancelled(true);
    tsi_scheduler_stop();
    TSI_AUDIT(all_work_has_ended());
    tsi_timers_stop();
    tsi_throttle_reset();
    tsi_digest_environment_report();
    TSI_HOOK(tsi_store(&tsi_scheduler_settings.simulated_workers, 0));
    TSI_HOOK(tsi_overflow_reports_stop());
    tsi_gates_set_cancelled(false);
    tsi_collector_set(NULL);
    tsi_pages_close();
    tsi_heap_close();
    tsi_store_release(&phase, STOPPED);
}

ts_scheduler_config ts_scheduler_current_config(void)
{
    return tsi_scheduler_is_running() ? tsi_scheduler_settings.config : (ts_scheduler_config){0};
}
