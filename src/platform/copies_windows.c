/* Each copy that has a scheduler holds a reference to one atom, in the table that the whole process shares. */
#include "platform/copies.h"

#include <stdio.h>
#include <string.h>
#include <windows.h>

static const char atom_name[] = "ts has a scheduler";

void tsi_os_announce_scheduler(bool is_running)
{
    static ATOM held;
    if (is_running) {
        held = AddAtomA(atom_name);
    } else if (held) {
        DeleteAtom(held);
    }
}

bool tsi_os_other_copy_has_scheduler(void) { return FindAtomA(atom_name) != 0; }

tsi_module_name tsi_os_own_library(void)
{
    tsi_module_name name = {""};
    HMODULE own = NULL;
    char path[MAX_PATH] = "";
    if (GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                           atom_name, &own) &&
        own != GetModuleHandleA(NULL) && GetModuleFileNameA(own, path, sizeof path)) {
        const char *slash = strrchr(path, '\\');
        (void)snprintf(name.text, sizeof name.text, "%.255s", slash ? slash + 1 : path);
    }
    return name;
}
