/* What the machine's parts know of one another. Times are in picoseconds. */
#ifndef SIMULATOR_PARTS_H
#define SIMULATOR_PARTS_H

#include "platform/context.h"
#include "settings.h"

#include <stdint.h>

#define CALLER ((uintptr_t)__builtin_return_address(0))
#define NEVER UINT64_MAX

typedef uint64_t picoseconds;

enum {
    NS = 1000,
    MOST_THREAD_LOCALS = 16,
    MISSES_IN_FLIGHT = 16, /* for one core */
};

/* A line that a store or a prefetch has asked for. */
typedef struct miss {
    const struct line *line;
    picoseconds arrives;
} miss;

typedef struct thread {
    tsi_context context;
    void (*main)(void *arg);
    void *arg;

    picoseconds now;
    picoseconds due;  /* its key in the agenda */
    size_t in_agenda; /* its place there, from 1; 0 if it is not there */
    unsigned core;    /* that it has, or had last */
    bool has_core;
    picoseconds slice_began;
    struct thread *next_for_core;
    const void *parked_on;
    bool has_ended;

    miss misses[MISSES_IN_FLIGHT]; /* a ring */
    size_t miss_count;
    picoseconds misses_end;
    picoseconds stores_end;

    void *locals[MOST_THREAD_LOCALS];
    _Alignas(64) int error_number;
} thread;

/* ---- cores.c ---- */

extern thread *running;

/* When the next of the other threads is due. */
extern picoseconds horizon;

void cores_switch(void);

/* Comes before anything that another thread could observe. Lets the threads that are more than `lead` behind go first.
 */
static inline void cores_keep_order(picoseconds lead)
{
    if (running->now > horizon && running->now - horizon > lead) {
        cores_switch();
    }
}

/* Returns once `main` has, with the virtual machine at rest. */
void cores_run(void (*main)(void *arg), void *arg);

thread *cores_start(void (*main)(void *arg), void *arg);
void cores_join(thread *other);
void cores_park(const void *word, picoseconds deadline);
void cores_unpark(const void *word, unsigned most);
void cores_yield(void);

/* The amount, made up to a fifth larger or smaller by the seed. */
picoseconds cores_jitter(picoseconds amount);

/* ---- memory.c ---- */

/* Zeroed, never reused, and laid out alike in every run. */
void *memory_carve(size_t size, size_t alignment);

/* ---- hot.c. `code` is a return address ---- */

typedef struct heat {
    uintptr_t code; /* that last wrote the line, or waited for the lock */
    uint64_t count;
    picoseconds waited;
    picoseconds busy;
} heat;

/* NULL while nothing is being measured. */
heat *hot_line(uintptr_t address);
heat *hot_writer(uintptr_t code);
heat *hot_lock(uintptr_t address);

typedef enum pastime { WORKING, PAUSING, WAKING_OTHERS, BEING_WOKEN, PASTIMES } pastime;

void hot_note(pastime what, picoseconds time);

void hot_begin(void);
void hot_end(void);
void hot_report(void);

#endif
