#include "fiber/stack.h"

#include "fiber/collector.h"
#include "platform/asan.h"

#if TSI_TSAN
#include <sanitizer/tsan_interface.h>
#endif

static void arrive_under_asan(tsi_stack *stack)
{
    /* This is also how the bounds of a thread's own stack become known. */
    __sanitizer_finish_switch_fiber(stack->fake_stack, &stack->came_from->stack_bottom, &stack->came_from->stack_size);
}

static void enter(tsi_context *context)
{
    tsi_stack *stack = TSI_CONTAINER(context, tsi_stack, context);
    if (TSI_ASAN_IS_RUNNING) {
        arrive_under_asan(stack);
    }
    if (tsi_has_collector()) {
        tsi_collector_enter(stack);
    }
    stack->main(stack);
}

int tsi_stack_create(tsi_stack *stack, size_t stack_size, void (*main)(tsi_stack *stack))
{
    *stack = (tsi_stack){.main = main};
    const int error = tsi_context_create(&stack->context, stack_size, enter);
    stack->stack_bottom = stack->context.stack_low;
    stack->stack_size = stack->context.stack_size;
#if TSI_TSAN
    stack->sanitizer_fiber = error ? NULL : __tsan_create_fiber(0);
#endif
    return error;
}

/* ASan frees a fake stack only when its fiber leaves for good, so act that out. */
static void end_under_asan(const tsi_stack *stack)
{
    void *own_fake_stack = NULL;
    const void *own_bottom = NULL;
    size_t own_size = 0;
    __sanitizer_start_switch_fiber(&own_fake_stack, stack->stack_bottom, stack->stack_size);
    __sanitizer_finish_switch_fiber(stack->fake_stack, &own_bottom, &own_size);
    __sanitizer_start_switch_fiber(NULL, own_bottom, own_size);
    __sanitizer_finish_switch_fiber(own_fake_stack, NULL, NULL);
    __asan_unpoison_memory_region(stack->stack_bottom, stack->stack_size);
}

void tsi_stack_destroy(tsi_stack *stack)
{
    if (TSI_ASAN_IS_RUNNING) {
        end_under_asan(stack);
    }
#if TSI_TSAN
    __tsan_destroy_fiber(stack->sanitizer_fiber);
#endif
    tsi_context_destroy(&stack->context);
}

bool tsi_stack_adopt_thread(tsi_stack *stack)
{
#if TSI_TSAN
    stack->sanitizer_fiber = __tsan_get_current_fiber();
#endif
    return tsi_context_adopt_thread(&stack->context);
}

void tsi_stack_release_thread(tsi_stack *stack) { tsi_context_release_thread(&stack->context); }

static TSI_NOINLINE void switch_under_asan(tsi_stack *from, tsi_stack *to)
{
    to->came_from = from;
    __sanitizer_start_switch_fiber(&from->fake_stack, to->stack_bottom, to->stack_size);
    tsi_context_switch(&from->context, &to->context);
    arrive_under_asan(from);
}

static inline void switch_once(tsi_stack *from, tsi_stack *to)
{
#if TSI_TSAN
    __tsan_switch_to_fiber(to->sanitizer_fiber, 0);
#endif
    if (TSI_ASAN_IS_RUNNING) {
        switch_under_asan(from, to);
    } else {
        tsi_context_switch(&from->context, &to->context);
    }
}

void tsi_stack_switch_unannounced(tsi_stack *from, tsi_stack *to)
{
    switch_once(from, to);
    TSI_WATCH_HOOK(while (TSI_UNLIKELY(from->visit)) { switch_once(from, tsi_on_stack_visited(from)); });
}

void tsi_stack_switch(tsi_stack *from, tsi_stack *to)
{
    if (tsi_has_collector()) {
        tsi_collector_switch(from, to, true);
    } else {
        tsi_stack_switch_unannounced(from, to);
    }
}

void tsi_stack_retire(tsi_stack *from, tsi_stack *to)
{
    if (tsi_has_collector()) {
        tsi_collector_switch(from, to, false);
    } else {
        tsi_stack_switch_unannounced(from, to);
    }
}
