/* For a toolchain whose unwinder does not link, such as musl-gcc on a glibc host. */
#include "platform/os.h"

void tsi_os_print_stack(FILE *stream) { fputs("  (no stack trace: this build has no unwinder)\n", stream); }

bool tsi_os_locate(uintptr_t address, char *text, size_t capacity)
{
    (void)address;
    (void)text;
    (void)capacity;
    return false;
}
