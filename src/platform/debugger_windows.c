#include "platform/os.h"

#include <windows.h>

void tsi_os_break_into_debugger(void)
{
    if (IsDebuggerPresent()) {
        DebugBreak();
    }
}
