/* Stack traces without libbacktrace: a module and an offset for addr2line. */
#include "platform/os.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <unwind.h>

typedef struct capture {
    tsi_os_stack *stack;
    bool past_own_frame;
} capture;

static _Unwind_Reason_Code add_call(struct _Unwind_Context *frame, void *data)
{
    capture *self = data;
    const uintptr_t return_address = _Unwind_GetIP(frame);
    if (return_address == 0 || self->stack->count == TSI_MOST_FRAMES) {
        return _URC_END_OF_STACK;
    }
    if (self->past_own_frame) {
        self->stack->calls[self->stack->count++] = return_address - 1;
    }
    self->past_own_frame = true;
    return _URC_NO_REASON;
}

TSI_NOINLINE void tsi_os_capture_stack(tsi_os_stack *stack)
{
    stack->count = 0;
    _Unwind_Backtrace(add_call, &(capture){.stack = stack});
}

void tsi_os_describe_stack(const tsi_os_stack *stack, tsi_os_frame_reader *reader)
{
    for (const uintptr_t *call = stack->calls; call < stack->calls + stack->count; call++) {
        char text[512];
        snprintf(text, sizeof text, "0x%" PRIxPTR, *call);
#ifdef TSI_HAVE_DLADDR
        Dl_info module;
        if (dladdr((void *)*call, &module) != 0 && module.dli_fname) {
            snprintf(text, sizeof text, "0x%" PRIxPTR " (%s+0x%" PRIxPTR ")", *call, module.dli_fname,
                     *call - (uintptr_t)module.dli_fbase);
        }
#endif
        reader->read(reader, text);
    }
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
