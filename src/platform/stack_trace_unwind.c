/* Stack traces without libbacktrace: a module and an offset for addr2line. */
#include "platform/os.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <unwind.h>

enum { MAX_FRAMES = 64 };

typedef struct stack_printer {
    FILE *stream;
    unsigned frames;
} stack_printer;

static _Unwind_Reason_Code print_frame(struct _Unwind_Context *frame, void *data)
{
    stack_printer *printer = data;
    const uintptr_t return_address = _Unwind_GetIP(frame);
    if (return_address == 0 || printer->frames == MAX_FRAMES) {
        return _URC_END_OF_STACK;
    }
    const uintptr_t call = return_address - 1;
    fprintf(printer->stream, "  #%u 0x%" PRIxPTR, printer->frames++, call);
#ifdef TSI_HAVE_DLADDR
    Dl_info module;
    if (dladdr((void *)call, &module) != 0 && module.dli_fname) {
        fprintf(printer->stream, " (%s+0x%" PRIxPTR ")", module.dli_fname, call - (uintptr_t)module.dli_fbase);
    }
#endif
    fputc('\n', printer->stream);
    return _URC_NO_REASON;
}

void tsi_os_print_stack(FILE *stream)
{
    stack_printer printer = {stream, 0};
    _Unwind_Backtrace(print_frame, &printer);
}

bool tsi_os_locate(uintptr_t address, char *text, size_t capacity)
{
    (void)address;
    (void)text;
    (void)capacity;
    return false;
}
