/* A coroutine such as a user's body might run. The sanitizers are not told of its switches. */
#ifndef TESTS_COROUTINE_H
#define TESTS_COROUTINE_H

#include "platform/context.h"
#include "support/test.h"

typedef struct coroutine {
    tsi_context own; /* first, so that its entry can cast its context */
    tsi_context resumer;
    void *arg;
} coroutine;

static inline void coroutine_resume(void *arg)
{
    coroutine *self = arg;
    EXPECT(tsi_context_adopt_thread(&self->resumer));
    tsi_context_switch(&self->resumer, &self->own);
    tsi_context_release_thread(&self->resumer);
}

static inline void coroutine_yield(coroutine *self) { tsi_context_switch(&self->own, &self->resumer); }

#endif
