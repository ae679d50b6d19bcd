/* For a toolchain whose unwinder does not link, such as musl-gcc on a glibc host. */
#include "platform/os.h"

void tsi_os_capture_stack(tsi_os_stack *stack) { stack->count = 0; }

void tsi_os_describe_stack(const tsi_os_stack *stack, tsi_os_frame_reader *reader)
{
    (void)stack;
    (void)reader;
}

bool tsi_os_locate(uintptr_t address, char *text, size_t capacity)
{
    (void)address;
    (void)text;
    (void)capacity;
    return false;
}

bool tsi_os_find_symbol(uintptr_t address, tsi_os_symbol *symbol)
{
    (void)address;
    (void)symbol;
    return false;
}
