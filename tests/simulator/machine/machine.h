/* A machine with any number of cores, in virtual time. This is what the code that runs on it sees. */
#ifndef SIMULATOR_MACHINE_H
#define SIMULATOR_MACHINE_H

#include <stdbool.h>
#include <stddef.h>

/* Atomic words, of 4 or 8 bytes. */
size_t machine_load(const void *word, size_t size);
void machine_store(void *word, size_t size, size_t value);
size_t machine_add(void *word, size_t size, size_t amount);
bool machine_cas(void *word, size_t size, size_t expected, size_t desired);
void machine_fence(void);

void machine_prefetch(const void *address, bool to_write);
void machine_pause(void);
void machine_read_float_mode(void);

#endif
