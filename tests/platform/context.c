#include "platform/context.h"
#include "support/test.h"

enum { STACK_SIZE = 64 * 1024, ROUNDS = 100 };

typedef struct coroutine {
    tsi_context context;
    tsi_context *caller;
    double value;
    const void *thread;
    uintptr_t stack_pointer;
} coroutine;

static void resume(coroutine *self)
{
    tsi_context caller;
    EXPECT(tsi_context_adopt_thread(&caller));
    self->caller = &caller;
    tsi_context_switch(&caller, &self->context);
    tsi_context_release_thread(&caller);
}

static void resume_task(void *arg) { resume(arg); }

/* Keeps more values alive across each switch than a call may clobber, in both kinds of register. */
static double churn(coroutine *self, unsigned seed)
{
    unsigned a = seed, b = seed + 1, c = seed + 2, d = seed + 3, e = seed + 4, f = seed + 5, g = seed + 6;
    double s = a, t = b, u = c, v = d, w = e, x = f, y = g, z = 1;
    for (unsigned round = 0; round < ROUNDS; round++) {
        if (self) {
            self->thread = thread_id();
            tsi_context_switch(&self->context, self->caller);
        }
        a += g, b += a, c += b, d += c, e += d, f += e, g += f;
        s += a % 8, t += s, u += t, v += u, w += v, x += w, y += x, z += y;
    }
    return z + g;
}

static void run_churn(tsi_context *context)
{
    coroutine *self = TSI_CONTAINER(context, coroutine, context);
    self->stack_pointer = (uintptr_t)TSI_STACK_POINTER();
    self->value = churn(self, (unsigned)self->value);
    tsi_context_switch(context, self->caller);
}

TEST_IN(NO_SCHEDULER, interleaved_contexts_keep_their_own_values)
{
    coroutine pair[2] = {{.value = 3}, {.value = 1000}};
    ck_assert_int_eq(tsi_context_create(&pair[0].context, STACK_SIZE, run_churn), 0);
    ck_assert_int_eq(tsi_context_create(&pair[1].context, STACK_SIZE, run_churn), 0);
    for (unsigned round = 0; round <= ROUNDS; round++) {
        resume(&pair[0]);
        resume(&pair[1]);
    }
    ck_assert(pair[0].value == churn(NULL, 3));
    ck_assert(pair[1].value == churn(NULL, 1000));
    tsi_context_destroy(&pair[0].context);
    tsi_context_destroy(&pair[1].context);
}

TEST_IN(NO_SCHEDULER, a_context_runs_at_the_top_of_the_stack_it_asked_for)
{
    coroutine self = {0};
    ck_assert_int_eq(tsi_context_create(&self.context, STACK_SIZE + 1, run_churn), 0);
    resume(&self);
    const uintptr_t room = self.stack_pointer - (uintptr_t)self.context.stack_low;
    ck_assert_uint_gt(self.context.stack_size, STACK_SIZE);
    ck_assert(room <= self.context.stack_size && room > self.context.stack_size - 8192);
    tsi_context_destroy(&self.context);
}

TEST_IN(NO_SCHEDULER, a_context_resumes_on_another_thread)
{
    coroutine self = {0};
    ck_assert_int_eq(tsi_context_create(&self.context, STACK_SIZE, run_churn), 0);
    for (unsigned round = 0; round < ROUNDS; round += 2) {
        outside_thread other;
        thread_start(&other, resume_task, &self);
        thread_join(&other);
        ck_assert_ptr_ne(self.thread, thread_id());
        resume(&self);
        ck_assert_ptr_eq(self.thread, thread_id());
    }
    resume(&self);
    ck_assert(self.value == churn(NULL, 0));
    tsi_context_destroy(&self.context);
}

/* On Windows, that is a thread which the program has made a fiber itself. */
TEST_IN(NO_SCHEDULER, a_thread_can_be_adopted_twice)
{
    tsi_context outer;
    coroutine self = {0};
    ck_assert(tsi_context_adopt_thread(&outer));
    ck_assert_int_eq(tsi_context_create(&self.context, STACK_SIZE, run_churn), 0);
    resume(&self);
    self.caller = &outer;
    self.thread = NULL;
    tsi_context_switch(&outer, &self.context);
    ck_assert_ptr_eq(self.thread, thread_id());
    tsi_context_destroy(&self.context);
    tsi_context_release_thread(&outer);
}

TEST_IN(NO_SCHEDULER, an_impossible_stack_is_refused)
{
    tsi_context context;
    ck_assert_int_ne(tsi_context_create(&context, SIZE_MAX - 1, run_churn), 0);
    ck_assert_int_ne(tsi_context_create(&context, SIZE_MAX / 4, run_churn), 0);
}
