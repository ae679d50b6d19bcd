#include "loader.h"

#include <stdint.h>
#include <stdio.h>
#include <windows.h>

void *module_open(const char *path)
{
    HMODULE module = LoadLibraryA(path);
    if (!module) {
        fprintf(stderr, "%s: error %lu\n", path, GetLastError());
    }
    return module;
}

void *module_symbol(void *module, const char *name) { return (void *)(uintptr_t)GetProcAddress(module, name); }

void module_close(void *module) { FreeLibrary(module); }

bool module_is_loaded(const char *path) { return GetModuleHandleA(path) != NULL; }

long process_id(void) { return (long)GetCurrentProcessId(); }
