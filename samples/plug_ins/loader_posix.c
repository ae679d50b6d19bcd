#include "loader.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

/* A missing symbol fails here and not in mid-frame, and two versions do not see each other's. */
void *module_open(const char *path)
{
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module) {
        fprintf(stderr, "%s\n", dlerror());
    }
    return module;
}

void *module_symbol(void *module, const char *name) { return dlsym(module, name); }

void module_close(void *module) { dlclose(module); }

bool module_is_loaded(const char *path)
{
    void *module = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    if (module) {
        dlclose(module);
    }
    return module != NULL;
}

long process_id(void) { return getpid(); }
