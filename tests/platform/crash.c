/* What can be seen only from outside a process. This has its own main, which runs a copy of itself. */
#include "platform/context.h"
#include "platform/os.h"
#include "platform/process.h"

#include <stdlib.h>
#include <string.h>

enum { STACK_SIZE = 128 * 1024, GUARD_SIZE = 64 * 1024, STEP = 1024 };

/* Downwards, because that is the only way that Windows grows a stack. */
static void touch_down(char *high, const char *low)
{
    for (volatile char *byte = high - STEP; byte >= low; byte -= STEP) {
        *byte = 1;
    }
}

static void overflow(tsi_context *context)
{
    touch_down(context->stack_low + STACK_SIZE - (size_t)16 * STEP, context->stack_low);
    fputs("reached the end\n", stderr);
    fflush(stderr);
    touch_down(context->stack_low, context->stack_low - GUARD_SIZE);
    fputs("went through the guard\n", stderr);
    fflush(stderr);
    _Exit(EXIT_SUCCESS);
}

static void print_frame(tsi_os_frame_reader *reader, const char *frame)
{
    static unsigned count;
    (void)reader;
    fprintf(stderr, "#%u %s\n", count++, frame);
}

TSI_NOINLINE static void report_from_here(tsi_context *context)
{
    (void)context;
    tsi_os_stack stack;
    tsi_os_capture_stack(&stack);
    tsi_os_describe_stack(&stack, &(tsi_os_frame_reader){print_frame});
    fflush(stderr);
    tsi_os_abort();
}

static void run_on_own_stack(tsi_context_fn entry)
{
    static tsi_context thread;
    static tsi_context context;
    tsi_process_crash_quietly();
    if (tsi_context_adopt_thread(&thread) && tsi_context_create(&context, STACK_SIZE, entry) == 0) {
        tsi_context_switch(&thread, &context);
    }
}

static bool faulted_at_the_guard(const tsi_process_result *child)
{
    return child->status != 0 && strstr(child->errors, "reached the end") && !strstr(child->errors, "went through");
}

static bool traced_to_the_first_frame(const tsi_process_result *child)
{
#ifdef EXPECT_LINES
    if (!strstr(child->errors, "#0 report_from_here at ") || !strstr(child->errors, "crash.c:")) {
        return false;
    }
#endif
    return child->aborted && strstr(child->errors, "#1 ") && !strstr(child->errors, "#6 ");
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fprintf(stderr, "usage: %s guard|trace\n", argv[0]);
        return EXIT_FAILURE;
    }
    const bool guard = strcmp(argv[1], "guard") == 0;
    if (argc > 2) {
        run_on_own_stack(guard ? overflow : report_from_here);
        return EXIT_FAILURE;
    }
    static tsi_process_result child;
    const char *const arguments[] = {argv[0], argv[1], "child", NULL};
    if (tsi_process_run_self(arguments, &child) != 0) {
        return EXIT_FAILURE;
    }
    printf("the child ended with %ld and said:\n%s", child.status, child.errors);
    return (guard ? faulted_at_the_guard(&child) : traced_to_the_first_frame(&child)) ? EXIT_SUCCESS : EXIT_FAILURE;
}
