/* The guards of many stacks, in a process with room for them and in one without. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "platform/compiler.h"
#include "platform/context.h"
#include "platform/guard_budget.h"
#include "platform/host.h"
#include "require.h"

#include <string.h>
#include <sys/resource.h>

enum { STACK_SIZE = 64 << 10, MIB = 1 << 20, MOST_STACKS = 10000 };

static tsi_context stacks[MOST_STACKS];

static void never_entered(tsi_context *context)
{
    (void)context;
    abort();
}

/* Whether the guard is unbroken for so many bytes. A step is shorter than any stack, so it cannot miss one. */
static bool is_guarded_for(const tsi_context *stack, size_t bytes)
{
    bool is_guarded = !tsi_host_is_guarded(stack->stack_low) && tsi_host_is_guarded(stack->stack_low - 1);
    for (size_t depth = STACK_SIZE / 2; is_guarded && depth <= bytes; depth += STACK_SIZE / 2) {
        is_guarded = tsi_host_is_guarded(stack->stack_low - depth);
    }
    return is_guarded;
}

static void create(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        REQUIRE(tsi_context_create(&stacks[i], STACK_SIZE, never_entered) == 0);
    }
}

/* By default this many pass the budget for mappings, so both ways of making a guard are seen. */
static void are_wide(void)
{
    enum { SAMPLE = 97 };
    const size_t affordable = tsi_guard_budget_now().wide;
    const size_t count = TSI_ASAN || TSI_TSAN ? 1000 : affordable < MOST_STACKS ? affordable : MOST_STACKS;
    REQUIRE(count >= 1000);
    create(count);
    for (size_t i = 0; i < count; i += SAMPLE) {
        REQUIRE(is_guarded_for(&stacks[i], (size_t)8 * MIB + STACK_SIZE / 2));
    }
}

/* The stacks, with narrow guards, take 1,250 MiB of the 2,048. The program must be left most of the rest. */
static void fit_within(int resource)
{
    const rlim_t limit = (rlim_t)2048 * MIB;
    REQUIRE(setrlimit(resource, &(struct rlimit){limit, limit}) == 0);
    for (int round = 0; round < 2; round++) {
        create(MOST_STACKS);
        REQUIRE(is_guarded_for(&stacks[0], (size_t)8 * MIB));
        void *volatile rest = malloc((size_t)512 * MIB);
        REQUIRE(rest);
        free(rest);
        for (size_t i = 0; i < MOST_STACKS; i++) {
            REQUIRE(is_guarded_for(&stacks[i], TSI_NARROW_GUARD_SIZE));
            tsi_context_destroy(&stacks[i]);
        }
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    if (strcmp(argv[1], "wide") == 0) {
        are_wide();
    } else {
        fit_within(strcmp(argv[1], "data") == 0 ? RLIMIT_DATA : RLIMIT_AS);
    }
    return EXIT_SUCCESS;
}
