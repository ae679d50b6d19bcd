#include "fiber/fiber.h"

#if TSI_ASAN
#include <sanitizer/asan_interface.h>
#endif
#if TSI_TSAN
#include <sanitizer/tsan_interface.h>
#endif

static void arrive(tsi_fiber *fiber)
{
#if TSI_ASAN
    /* This is also how the bounds of a thread's own stack become known. */
    __sanitizer_finish_switch_fiber(fiber->fake_stack, &fiber->came_from->stack_bottom, &fiber->came_from->stack_size);
#else
    (void)fiber;
#endif
}

static void enter(tsi_context *context)
{
    tsi_fiber *fiber = TSI_CONTAINER(context, tsi_fiber, context);
    arrive(fiber);
    fiber->main(fiber);
}

int tsi_fiber_create(tsi_fiber *fiber, size_t stack_size, void (*main)(tsi_fiber *fiber))
{
    *fiber = (tsi_fiber){.main = main};
    const int error = tsi_context_create(&fiber->context, stack_size, enter);
#if TSI_ASAN
    fiber->stack_bottom = fiber->context.stack_low;
    fiber->stack_size = fiber->context.stack_size;
#endif
#if TSI_TSAN
    fiber->sanitizer_fiber = error ? NULL : __tsan_create_fiber(0);
#endif
    return error;
}

void tsi_fiber_destroy(tsi_fiber *fiber)
{
#if TSI_ASAN
    /* ASan frees a fake stack only when its fiber leaves for good, so act that out. */
    void *own_fake_stack = NULL;
    const void *own_bottom = NULL;
    size_t own_size = 0;
    __sanitizer_start_switch_fiber(&own_fake_stack, fiber->stack_bottom, fiber->stack_size);
    __sanitizer_finish_switch_fiber(fiber->fake_stack, &own_bottom, &own_size);
    __sanitizer_start_switch_fiber(NULL, own_bottom, own_size);
    __sanitizer_finish_switch_fiber(own_fake_stack, NULL, NULL);
    ASAN_UNPOISON_MEMORY_REGION(fiber->stack_bottom, fiber->stack_size);
#endif
#if TSI_TSAN
    __tsan_destroy_fiber(fiber->sanitizer_fiber);
#endif
    tsi_context_destroy(&fiber->context);
}

bool tsi_fiber_adopt_thread(tsi_fiber *fiber)
{
#if TSI_TSAN
    fiber->sanitizer_fiber = __tsan_get_current_fiber();
#endif
    return tsi_context_adopt_thread(&fiber->context);
}

void tsi_fiber_release_thread(tsi_fiber *fiber) { tsi_context_release_thread(&fiber->context); }

static inline void switch_once(tsi_fiber *from, tsi_fiber *to)
{
#if TSI_ASAN
    to->came_from = from;
    __sanitizer_start_switch_fiber(&from->fake_stack, to->stack_bottom, to->stack_size);
#endif
#if TSI_TSAN
    __tsan_switch_to_fiber(to->sanitizer_fiber, 0);
#endif
    tsi_context_switch(&from->context, &to->context);
    arrive(from);
}

void tsi_fiber_switch(tsi_fiber *from, tsi_fiber *to)
{
    switch_once(from, to);
    TSI_WATCH_HOOK(while (TSI_UNLIKELY(from->visit)) { switch_once(from, tsi_on_fiber_visited(from)); });
}
