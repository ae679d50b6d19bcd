#include "platform/host.h"

#include <stdint.h>
#include <windows.h>

#include <psapi.h>

tsi_library *tsi_library_open(const char *path) { return (tsi_library *)LoadLibraryA(path); }

tsi_library_fn tsi_library_find(tsi_library *library, const char *name)
{
    return (tsi_library_fn)(void (*)(void))GetProcAddress((HMODULE)library, name);
}

void tsi_library_close(tsi_library *library) { FreeLibrary((HMODULE)library); }

/* MinGW's emulation of thread-locals takes a key at each load and never frees it, which would hide ts's. */
size_t tsi_host_spare_thread_keys(void) { return 0; }

tsi_fork_result tsi_host_fork(bool (*check)(void))
{
    (void)check;
    return TSI_FORK_UNSUPPORTED;
}

size_t tsi_host_resident_bytes(void)
{
    PROCESS_MEMORY_COUNTERS counters;
    return K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters) ? counters.WorkingSetSize : 0;
}

bool tsi_host_is_guarded(const void *address)
{
    MEMORY_BASIC_INFORMATION region;
    return VirtualQuery(address, &region, sizeof region) == 0 || region.State != MEM_COMMIT ||
           (region.Protect & (PAGE_GUARD | PAGE_NOACCESS)) != 0;
}

size_t tsi_host_stack_limit(void) { return SIZE_MAX; }
