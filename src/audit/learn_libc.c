/* The C library's random numbers, which depend on the order of the calls. Their state is out of audit's sight, so for
 * learning each call writes a variable that stands for it. The user's objects are named after those. */
#include "audit/entry.h"
#include "audit/learn.h"

#include <stdlib.h>

static char state_of_rand, state_of_rand48;

static void use(const char *state)
{
    if (tsi_is_learning()) {
        TSI_INSIDE(tsi_learn_access((uintptr_t)state, 1, TS_MODE_WRITE, false));
    }
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved names. */

#define DRAWS(state, type, name) \
    TSI_WEAK_ENTRY(type, name, void) { return use(&(state)), TSI_HIDDEN(name, ); }
#define SEEDS(state, type, name) \
    TSI_WEAK_ENTRY(void, name, type seed) { use(&(state)), TSI_HIDDEN(name, seed); }

DRAWS(state_of_rand, int, rand)
DRAWS(state_of_rand, long, random)
SEEDS(state_of_rand, unsigned, srand)
SEEDS(state_of_rand, unsigned, srandom)
DRAWS(state_of_rand48, double, drand48)
DRAWS(state_of_rand48, long, lrand48)
DRAWS(state_of_rand48, long, mrand48)
SEEDS(state_of_rand48, long, srand48)

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
