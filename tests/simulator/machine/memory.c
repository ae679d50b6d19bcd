/* What instructions and memory cost.
 *
 * Each cache line has a set of cores that hold it. Caches never fill, and the first use of a line is free. A core
 * that reads a line which it does not hold, or writes one that others hold, waits for a transfer. A line makes one
 * transfer at a time, except that copies of an unchanged line overlap. That queue is what limits a shared word.
 *
 * A core waits for its loads one by one, unless it has prefetched them. It does not wait for a store until its next
 * fence or atomic update. */
#include "machine/machine.h"
#include "machine/parts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    LINE_SIZE = 64,
    PAGE_LINES = 64,
    PAGE_SLOTS = 1 << 18,

    BLOCK_PS = 80, /* a basic block */
    ACCESS_PS = 125,
    UPDATE_PS = 4400,
    PAUSE_PS = 21500,
    FLOAT_MODE_PS = 3000,
    COPY_PS = 5000, /* between two copies of an unchanged line */
};

#define ARENA_SIZE ((size_t)16 << 30)

typedef struct line {
    uint64_t holders[MOST_CORES / 64];
    unsigned holder_count;
    bool is_changed;
    picoseconds free_at;
    uintptr_t writer; /* the code that last wrote it */
} line;

typedef struct page {
    uintptr_t number;
    line *lines;
} page;

static page pages[PAGE_SLOTS];
static size_t page_count;

void *memory_carve(size_t size, size_t alignment)
{
    static char *arena;
    static size_t used;
    arena = arena ? arena
                  : mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    const size_t start = (used + alignment - 1) / alignment * alignment;
    if (arena == MAP_FAILED || size > ARENA_SIZE - start) {
        fail("no memory");
    }
    used = start + size;
    return arena + start;
}

static inline line *line_at(const void *address)
{
    const uintptr_t number = (uintptr_t)address / LINE_SIZE / PAGE_LINES;
    size_t slot = number * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    for (; pages[slot % PAGE_SLOTS].number != number; slot++) {
        if (!pages[slot % PAGE_SLOTS].lines) {
            pages[slot % PAGE_SLOTS] = (page){number, calloc(PAGE_LINES, sizeof(line))};
            if (++page_count > PAGE_SLOTS / 2 || !pages[slot % PAGE_SLOTS].lines) {
                fail("the run touches too much memory");
            }
            break;
        }
    }
    return &pages[slot % PAGE_SLOTS].lines[(uintptr_t)address / LINE_SIZE % PAGE_LINES];
}

/* ---- Transfers ---- */

static inline bool is_at_hand(const line *self, bool to_write)
{
    return self->holders[running->core / 64] >> running->core % 64 & 1 && (!to_write || self->holder_count == 1);
}

static void note_transfer(heat *spot, const line *self, picoseconds waited, picoseconds busy)
{
    if (spot) {
        *spot = (heat){self->writer, spot->count + 1, spot->waited + waited, spot->busy + busy};
    }
}

/* Gives the running thread's core the line, and returns when that arrives. */
static picoseconds fetch(line *self, const void *address, bool to_write)
{
    picoseconds arrives = running->now;
    if (self->holder_count > 0) {
        const picoseconds begins = self->free_at > running->now ? self->free_at : running->now;
        arrives = begins + (picoseconds)settings.transfer_ns * NS;
        self->free_at = to_write || self->is_changed ? arrives : begins + COPY_PS;
        note_transfer(hot_line((uintptr_t)address / LINE_SIZE * LINE_SIZE), self, arrives - running->now,
                      self->free_at - begins);
        note_transfer(hot_writer(self->writer), self, arrives - running->now, self->free_at - begins);
    }
    if (to_write) {
        memset(self->holders, 0, sizeof self->holders);
        self->holder_count = 0;
    }
    self->holders[running->core / 64] |= UINT64_C(1) << running->core % 64;
    self->holder_count++;
    self->is_changed = false;
    return arrives;
}

static inline void wait_until(picoseconds time) { running->now = time > running->now ? time : running->now; }

/* The same, for a core that goes on meanwhile. It has only so many misses in flight. */
static picoseconds fetch_ahead(line *self, const void *address, bool to_write)
{
    miss *slot = &running->misses[running->miss_count++ % MISSES_IN_FLIGHT];
    wait_until(slot->arrives);
    *slot = (miss){self, fetch(self, address, to_write)};
    running->misses_end = slot->arrives > running->misses_end ? slot->arrives : running->misses_end;
    return slot->arrives;
}

/* For a line that is at hand. */
static inline picoseconds arrival_of(const line *self)
{
    picoseconds arrives = 0;
    for (size_t i = 0; running->misses_end > running->now && i < MISSES_IN_FLIGHT; i++) {
        arrives = running->misses[i].line == self && running->misses[i].arrives > arrives ? running->misses[i].arrives
                                                                                          : arrives;
    }
    return arrives;
}

/* ---- Accesses ---- */

/* Another core's write takes a transfer to be seen, so a core that needs none may run half as far ahead. */
static inline line *begin_access(const void *address, bool to_write, bool is_atomic)
{
    line *self = line_at(address);
    if (!is_at_hand(self, to_write)) {
        cores_keep_order(0);
    } else if (is_atomic) {
        cores_keep_order((picoseconds)settings.transfer_ns * NS / 2);
    }
    running->now += ACCESS_PS;
    return self;
}

/* A load of what the core has just stored comes from its store buffer. */
static inline void load(const void *address, bool is_atomic)
{
    line *self = begin_access(address, false, is_atomic);
    if (!is_at_hand(self, false)) {
        wait_until(fetch(self, address, false));
    } else if (!self->is_changed) {
        wait_until(arrival_of(self));
    }
}

static inline void store(const void *address, bool is_atomic, uintptr_t code)
{
    line *self = begin_access(address, true, is_atomic);
    const picoseconds arrives = is_at_hand(self, true) ? arrival_of(self) : fetch_ahead(self, address, true);
    running->stores_end = arrives > running->stores_end ? arrives : running->stores_end;
    self->is_changed = true;
    self->writer = code;
}

void machine_fence(void)
{
    wait_until(running->stores_end);
    running->now += UPDATE_PS;
}

void machine_prefetch(const void *address, bool to_write)
{
    line *self = address ? begin_access(address, to_write, false) : NULL;
    if (self && !is_at_hand(self, to_write)) {
        fetch_ahead(self, address, to_write);
    }
}

void machine_pause(void)
{
    running->now += PAUSE_PS;
    hot_note(PAUSING, PAUSE_PS);
}

void machine_read_float_mode(void) { running->now += FLOAT_MODE_PS; }

/* ---- Atomic words. Nothing switches threads between the charge for an operation and its effect ---- */

static size_t value_of(const void *word, size_t size)
{
    return size == sizeof(unsigned) ? *(const unsigned *)word : *(const size_t *)word;
}

static void set(void *word, size_t size, size_t value)
{
    if (size == sizeof(unsigned)) {
        *(unsigned *)word = (unsigned)value;
    } else {
        *(size_t *)word = value;
    }
}

size_t machine_load(const void *word, size_t size)
{
    load(word, true);
    return value_of(word, size);
}

void machine_store(void *word, size_t size, size_t value)
{
    store(word, true, CALLER);
    set(word, size, value);
}

size_t machine_add(void *word, size_t size, size_t amount)
{
    store(word, true, CALLER);
    machine_fence();
    const size_t before = value_of(word, size);
    set(word, size, before + amount);
    return before;
}

bool machine_cas(void *word, size_t size, size_t expected, size_t desired)
{
    store(word, true, CALLER);
    machine_fence();
    const bool matches = value_of(word, size) == (size == sizeof(unsigned) ? (unsigned)expected : expected);
    if (matches) {
        set(word, size, desired);
    }
    return matches;
}

/* ---- What -fsanitize-coverage calls. Constructors and destructors run off the machine ---- */

#define ACCESS_HOOKS(size) \
    void __sanitizer_cov_load##size(const void *address) { running ? load(address, false) : (void)0; } \
    void __sanitizer_cov_store##size(const void *address) { running ? store(address, false, CALLER) : (void)0; }

ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)

void __sanitizer_cov_trace_pc(void)
{
    if (running) {
        running->now += BLOCK_PS;
    }
}
