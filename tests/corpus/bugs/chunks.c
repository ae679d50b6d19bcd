/* Chunks of one loop that get in each other's way. */
#include "corpus.h"
#include "platform/atomic.h"

#include <ts/patterns.h>

enum { COUNT = 64, GRAIN = 4, MOST_SLOTS = 4 };

typedef struct field {
    bool fixed;
    int in[COUNT + 1];
    int out[COUNT + 1];
    int sums[MOST_SLOTS];
    int *scratch;
    unsigned char flags[COUNT];
    tsi_atomic appended;
} field;

/* Runs a loop under a write grant, on a field whose in[i] is i. Returns a copy of what it leaves. */
static field after_loop(ts_range_fn fn, int *scratch, bool fixed)
{
    field *shared = ts_guard_write(object_of("field", sizeof(field), 0));
    shared->fixed = fixed;
    shared->scratch = scratch;
    for (int i = 0; i <= COUNT; i++) {
        shared->in[i] = i;
    }
    must(ts_parallel_for(COUNT, fn, shared, &(ts_parallel_options){.grain = GRAIN, .balance = TS_BALANCE_SINGLE}));
    const field copy = *shared;
    ts_guard_end();
    return copy;
}

#define CHUNK(name) \
    static void name##_of(field *self, size_t begin, size_t end, unsigned slot); \
    static void name(size_t begin, size_t end, unsigned slot, void *arg) \
    { \
        work(); \
        name##_of(arg, begin, end, slot); \
    } \
    static void name##_of(field *self, size_t begin, size_t end, unsigned slot)

/* Whether values[i] is i + offset throughout. */
static bool counts_up(const int *values, int offset)
{
    for (int i = 0; i < COUNT; i++) {
        if (values[i] != i + offset) {
            return false;
        }
    }
    return true;
}

static int total_of(const int *sums) { return sums[0] + sums[1] + sums[2] + sums[3]; }

CHUNK(copy_elements)
{
    (void)slot;
    for (size_t i = begin; self->fixed ? i < end : i <= end; i++) {
        self->out[i] = self->in[i];
    }
}

BUG(one_too_far, AUDIT, "each chunk writes one element past its end")
{
    const field left = after_loop(copy_elements, NULL, fixed);
    return counts_up(left.out, 0);
}

CHUNK(add_up)
{
    int *sums = self->scratch ? self->scratch : self->sums;
    for (size_t i = begin; i < end; i++) {
        sums[self->fixed ? slot : 0] += self->in[i];
    }
}

BUG(shared_sum, AUDIT, "every chunk adds to one field of the object")
{
    const field left = after_loop(add_up, NULL, fixed);
    return total_of(left.sums) == COUNT * (COUNT - 1) / 2;
}

BUG(sum_on_the_stack, AUDIT, "every chunk adds to a local variable of the caller")
{
    int sums[MOST_SLOTS] = {0};
    after_loop(add_up, sums, fixed);
    return total_of(sums) == COUNT * (COUNT - 1) / 2;
}

CHUNK(shift_down)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        (self->fixed ? self->out : self->in)[i] = self->in[i + 1];
    }
}

BUG(stencil_in_place, AUDIT | SHUFFLE, "a stencil reads the neighbours that other chunks write")
{
    const field left = after_loop(shift_down, NULL, fixed);
    return counts_up(fixed ? left.out : left.in, 1);
}

CHUNK(mark_visible)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        self->flags[self->fixed ? i : i / 8] |= (unsigned char)(1U << i % 8);
    }
}

BUG(packed_bits, AUDIT, "two chunks set different bits of one byte")
{
    return after_loop(mark_visible, NULL, fixed).flags[0] == (fixed ? 1 : 0xff);
}

CHUNK(append_elements)
{
    (void)slot;
    for (size_t i = begin; i < end; i++) {
        self->out[self->fixed ? i : tsi_add(&self->appended, 1)] = self->in[i];
    }
}

BUG(append_order, SHUFFLE, "chunks append through an atomic index, and the order matters")
{
    const field left = after_loop(append_elements, NULL, fixed);
    return counts_up(left.out, 0);
}

/* Link i joins particles i and i + 1. */
static void pull(ts_indices links, unsigned round, unsigned slot, void *arg)
{
    (void)round, (void)slot;
    int *particles = arg;
    work();
    for (size_t i = 0; i < links.count; i++) {
        particles[links.at[i]]++;
        particles[links.at[i] + 1]++;
    }
}

BUG(bad_colouring, AUDIT, "a colouring is told of only one of each link's two particles")
{
    ts_colouring *links = ts_colouring_create(COUNT, COUNT + 1, NULL);
    for (uint32_t i = 0; i < COUNT; i++) {
        must(ts_colouring_add(links, i, (const uint32_t[]){i, i + 1}, fixed ? 2 : 1));
    }
    int *particles = ts_guard_write(object_of("rope", (COUNT + 1) * sizeof(int), 0));
    must(ts_parallel_for_coloured(links, 1, pull, particles, &(ts_pattern_options){.grain = GRAIN}));
    const bool right = particles[GRAIN] == 2;
    ts_guard_end();
    ts_colouring_destroy(links);
    return right;
}
