/* The context switch for systems without a usable makecontext. */
#include "platform/compiler.h"
#include "platform/registers.h"

struct tsi_machine_state {
    tsi_registers *pushed;
};

TSI_UNSANITIZED void tsi_context_switch(tsi_context *from, tsi_context *to)
{
    struct tsi_machine_state state = {0};
    from->saved = &state;
    tsi_swap_stacks(&state.pushed, TSI_UNLIKELY(!to->saved) ? tsi_first_registers(to) : to->saved->pushed);
}
