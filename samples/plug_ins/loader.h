/* The system's loader. */
#ifndef LOADER_H
#define LOADER_H

#include <stdbool.h>

/* NULL on failure, after printing why. */
void *module_open(const char *path);
void *module_symbol(void *module, const char *name);
void module_close(void *module);
bool module_is_loaded(const char *path);
long process_id(void);

#endif
