#include "platform/image.h"
#include "platform/process.h"

#include <string.h>
#include <windows.h>

tsi_image tsi_lasting_image;

TSI_BEFORE_MAIN(tsi_find_lasting_image)
{
    const DWORD by_address = TSI_IS_SHARED ? 0 : GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
    const void *within = TSI_IS_SHARED ? NULL : &tsi_lasting_image;
    HMODULE module = NULL;
    if (GetModuleHandleExW(by_address | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, within, &module)) {
        const IMAGE_DOS_HEADER *stub = (const void *)module;
        const IMAGE_NT_HEADERS *headers = (const void *)((const char *)stub + stub->e_lfanew);
        const IMAGE_SECTION_HEADER *section = IMAGE_FIRST_SECTION(headers);
        for (unsigned left = headers->FileHeader.NumberOfSections; left > 0; left--, section++) {
            if (memcmp(section->Name, ".rdata", sizeof ".rdata") == 0) {
                tsi_lasting_image = (tsi_image){(uintptr_t)module + section->VirtualAddress, section->Misc.VirtualSize};
            }
        }
    }
}
