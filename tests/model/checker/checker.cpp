/* Relacy expects a program to use its own atomic and variable classes. C cannot, so each word of
 * memory that an execution touches gets a shadow here, which holds Relacy's records for that word.
 * Relacy then chooses which thread runs and which store a load sees, and finds the races. */
#include "checker/checker.h"

#include <algorithm>
#include <array>
#include <relacy/relacy.hpp>

#undef new

namespace
{

constexpr size_t WORD = 8;
constexpr size_t MAX_WORDS = 1 << 14;
constexpr unsigned MAX_STEPS = 500000;

using plain_record = rl::var_data_impl<MODEL_THREADS>;

struct atomic_record {
    rl::atomic_data_impl<MODEL_THREADS> stores;
    size_t values[rl::atomic_history_size];
};

using byte_records = std::array<plain_record, WORD>;

struct shadow {
    uintptr_t address;
    bool freed;
    atomic_record *atomics[2]; /* for each half */
    plain_record whole;
    byte_records *bytes; /* replace `whole` once a part of the word is used alone */
};

/* Relacy takes over the heap, so records come from here. */
template <typename T> class pool
{
  public:
    T *make()
    {
        if (count == MAX_WORDS) {
            model_fail("the execution touches too much memory");
        }
        return new (begin() + count++) T();
    }
    T *begin() { return reinterpret_cast<T *>(storage); }
    T *end() { return begin() + count; }
    size_t count = 0;

  private:
    alignas(T) char storage[MAX_WORDS * sizeof(T)];
};

pool<shadow> shadows;
pool<atomic_record> atomics;
pool<byte_records> split_words;

/* Open addressing. An entry from an earlier execution is empty. */
struct entry {
    uint64_t execution;
    shadow *word;
} table[2 * MAX_WORDS];

uint64_t execution;
const model_search_plan *plan;
char failure[512];
unsigned threads_started;
unsigned steps;
unsigned steps_per_switch;
bool wakes_spuriously;
const unsigned *parked_on[MODEL_THREADS];

rl::thread_info_base &self() { return *rl::ctx().threadx_; }

/* ---- Shadows ---- */

shadow *find(uintptr_t address, bool create)
{
    size_t at = (address / WORD + (address >> 17) * 1021) % std::size(table);
    for (; table[at].execution == execution; at = (at + 1) % std::size(table)) {
        if (table[at].word->address == address) {
            return table[at].word;
        }
    }
    if (!create) {
        return nullptr;
    }
    table[at] = {execution, shadows.make()};
    table[at].word->address = address;
    return table[at].word;
}

[[noreturn]] void fail_at(const char *cause, const void *code)
{
    char text[128];
    snprintf(text, sizeof text, "%s at code address %p", cause, code);
    model_fail(text);
}

void check_order(plain_record &record, bool write, const void *code)
{
    if (!(write ? record.plain_record::store(self()) : record.plain_record::load(self()))) {
        fail_at("data race", code);
    }
}

/* Bytes [first, last) of one word. */
void touch(shadow &word, size_t first, size_t last, bool write, const void *code)
{
    if (word.freed) {
        fail_at("use of freed memory", code);
    }
    if (!word.bytes && last - first < WORD) {
        word.bytes = split_words.make();
        word.bytes->fill(word.whole);
    }
    if (!word.bytes) {
        check_order(word.whole, write, code);
    }
    for (size_t byte = first; word.bytes && byte < last; byte++) {
        check_order((*word.bytes)[byte], write, code);
    }
    for (size_t half = first / 4; write && half * 4 < last; half++) {
        word.atomics[half] = nullptr;
    }
}

void set_freed(shadow &word, bool freed, const void *code)
{
    if (freed && !word.freed) {
        touch(word, 0, WORD, true, code);
    }
    word.freed = freed;
}

/* ---- Atomic operations ---- */

/* A switch at every step would never let one thread get far ahead, so random executions vary the rate. */
void step()
{
    if (++steps > MAX_STEPS) {
        model_fail("livelock");
    }
    if (steps_per_switch == 1 || rl::rand(steps_per_switch) == 0) {
        rl::ctx().sched();
    }
}

bool is_ordered(model_site site) { return site.ordering != MODEL_RELAXED && !plan->is_weakened(site); }

/* One operation. The word in memory always holds the latest store. */
class operation
{
  public:
    operation(const void *memory, size_t width, model_site where, const void *code)
        : word(const_cast<void *>(memory)), size(width), site(where)
    {
        step();
        const auto address = reinterpret_cast<uintptr_t>(word);
        shadow &home = *find(address - address % WORD, true);
        /* As a read, it races with initialising or freeing the word, but not with other operations. */
        touch(home, address % WORD, address % WORD + size, false, code);
        atomic_record *&slot = home.atomics[address % WORD / 4];
        record = slot = slot ? slot : initial_record();
    }

    size_t latest() const { return size == WORD ? *static_cast<size_t *>(word) : *static_cast<unsigned *>(word); }

    size_t load()
    {
        rl::atomic_data *stores = &record->stores;
        const size_t value =
            record->values[is_ordered(site) ? self().atomic_load_acquire(stores) : self().atomic_load_relaxed(stores)];
        log(value == latest() ? "load" : "STALE load", value);
        return value;
    }

    void store(size_t value)
    {
        rl::atomic_data *stores = &record->stores;
        set(is_ordered(site) ? self().atomic_store_release(stores) : self().atomic_store_relaxed(stores), value);
        log("store", latest());
    }

    void update(size_t value)
    {
        rl::atomic_data *stores = &record->stores;
        bool aba = false;
        set(is_ordered(site) ? self().atomic_rmw_acq_rel(stores, aba) : self().atomic_rmw_relaxed(stores, aba), value);
        log("update", latest());
    }

    void fail_to_update()
    {
        self().atomic_load_relaxed_rmw(&record->stores);
        log("failed update", latest());
    }

  private:
    atomic_record *initial_record() const
    {
        atomic_record *fresh = atomics.make();
        const unsigned index = self().atomic_init(&fresh->stores);
        /* Relacy leaves these unset, which can hide the initial value from a stale load. */
        std::fill_n(fresh->stores.history_[index].first_seen_order_, MODEL_THREADS, rl::timestamp_t(-1));
        fresh->values[index] = latest();
        return fresh;
    }

    void set(unsigned index, size_t value)
    {
        if (size == WORD) {
            *static_cast<size_t *>(word) = value;
        } else {
            *static_cast<unsigned *>(word) = static_cast<unsigned>(value);
        }
        record->values[index] = latest();
    }

    void log(const char *what, size_t value) const
    {
        if (rl::ctx().collecting_history()) {
            char text[80];
            snprintf(text, sizeof text, "<%p> %s %#zx", word, what, value);
            rl::ctx().exec_log_msg(rl::debug_info("", site.file, site.line), text);
        }
    }

    void *word;
    size_t size;
    model_site site;
    atomic_record *record;
};

/* ---- Searching ---- */

/* Relacy would end an execution by running them in every order, which multiplies the search. */
void use_up_spare_threads()
{
    const rl::preemption_disabler one_at_a_time(rl::ctx());
    while (threads_started < MODEL_THREADS - 1) {
        model_join(model_start([](void *arg) { return arg; }, nullptr));
    }
}

struct suite : rl::test_suite<suite, 1> {
    static rl::thread_id_t const dynamic_thread_count = MODEL_THREADS - 1;

    void thread(unsigned)
    {
        execution++;
        shadows.count = atomics.count = split_words.count = 0;
        threads_started = steps = 0;
        steps_per_switch = plan->executions ? 1U << rl::rand(7) : 1;
        wakes_spuriously = plan->executions && rl::rand(8) == 0;
        std::fill_n(parked_on, MODEL_THREADS, nullptr);
        plan->execute();
        if (plan->executions == 0) {
            use_up_spare_threads();
        }
    }
};

rl::test_result_e search(rl::test_params &params, std::ostream &state, bool replay)
{
    return plan->executions ? rl::run_test<suite, rl::random_scheduler<MODEL_THREADS>>(params, state, replay)
                            : rl::run_test<suite, rl::context_bound_scheduler<MODEL_THREADS>>(params, state, replay);
}

} // namespace

model_verdict model_search(const model_search_plan *given)
{
    plan = given;
    failure[0] = '\0';
    std::ostream nowhere(nullptr);
    rl::test_params params;
    params.progress_stream = &nowhere;
    params.search_type = plan->executions ? rl::sched_random : rl::sched_bound;
    params.iteration_count = plan->executions;
    params.context_bound = plan->preemptions;
    params.execution_depth_limit = 4 * MAX_STEPS;

    rl::ostringstream state;
    const rl::test_result_e result = search(params, state, false);
    if (result == rl::test_result_success) {
        return {nullptr, params.stop_iteration};
    }
    if (plan->print_history) {
        params.initial_state = state.str();
        params.collect_history = true;
        search(params, nowhere, true);
    }
    return {failure[0] ? failure : rl::test_result_str(result), params.stop_iteration};
}

void model_fail(const char *cause)
{
    snprintf(failure, sizeof failure, "%s", cause);
    rl::ctx().fail_test(failure, rl::test_result_user_assert_failed, RL_INFO);
    abort();
}

unsigned model_choose(unsigned count) { return rl::rand(count); }

model_thread *model_start(void *(*main)(void *arg), void *arg)
{
    if (++threads_started == MODEL_THREADS) {
        model_fail("the execution needs more than MODEL_THREADS");
    }
    return reinterpret_cast<model_thread *>(rl::ctx().create_thread(main, arg));
}

void model_join(model_thread *thread)
{
    reinterpret_cast<rl::win_waitable_object *>(thread)->wait(false, false, RL_INFO);
}

unsigned model_thread_index(void) { return rl::thread_index(); }

void model_yield(void) { rl::yield(1, RL_INFO); }

bool model_park(const unsigned *word, unsigned expected, bool timed)
{
    step();
    if (*word != expected) {
        return false;
    }
    parked_on[rl::thread_index()] = word;
    const rl::unpark_reason reason = rl::ctx().park_current_thread(timed, wakes_spuriously, false, RL_INFO);
    parked_on[rl::thread_index()] = nullptr;
    return reason == rl::unpark_reason_timeout;
}

void model_unpark(const unsigned *word, unsigned count)
{
    step();
    const unsigned first = rl::rand(MODEL_THREADS);
    for (unsigned i = 0; i < MODEL_THREADS && count > 0; i++) {
        const unsigned thread = (first + i) % MODEL_THREADS;
        if (parked_on[thread] == word) {
            parked_on[thread] = nullptr;
            rl::ctx().unpark_thread(static_cast<rl::thread_id_t>(thread), false, RL_INFO);
            count--;
        }
    }
}

size_t model_load(const void *word, size_t size, model_site site)
{
    return operation(word, size, site, __builtin_return_address(0)).load();
}

void model_store(void *word, size_t size, size_t value, model_site site)
{
    operation(word, size, site, __builtin_return_address(0)).store(value);
}

size_t model_add(void *word, size_t size, size_t amount, model_site site)
{
    operation add(word, size, site, __builtin_return_address(0));
    const size_t before = add.latest();
    add.update(before + amount);
    return before;
}

bool model_cas(void *word, size_t size, size_t expected, size_t desired, model_site site)
{
    operation cas(word, size, site, __builtin_return_address(0));
    if (cas.latest() != expected) {
        cas.fail_to_update();
        return false;
    }
    cas.update(desired);
    return true;
}

void model_fence(model_site site)
{
    step();
    if (is_ordered(site)) {
        const rl::preemption_disabler in_one_step(rl::ctx());
        rl::atomic_thread_fence(rl::mo_seq_cst, rl::debug_info("", site.file, site.line));
    }
}

void model_access(const void *memory, size_t size, bool write, const void *code)
{
    const auto begin = reinterpret_cast<uintptr_t>(memory);
    const uintptr_t end = begin + size;
    for (uintptr_t address = begin - begin % WORD; size > 0 && address < end; address += WORD) {
        touch(*find(address, true), std::max(begin, address) - address, std::min(end - address, WORD), write, code);
    }
}

/* Words that were never touched have no shadow, and get none: most of a slab is never used. */
void model_set_freed(const void *memory, size_t size, bool freed, const void *code)
{
    const auto begin = reinterpret_cast<uintptr_t>(memory);
    if (size / WORD > shadows.count) {
        for (shadow &word : shadows) {
            if (word.address - begin < size) {
                set_freed(word, freed, code);
            }
        }
        return;
    }
    for (uintptr_t address = begin; address < begin + size; address += WORD) {
        if (shadow *word = find(address, false)) {
            set_freed(*word, freed, code);
        }
    }
}
