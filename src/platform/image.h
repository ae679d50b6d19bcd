/* The loaded code that cannot be unloaded before ts is: the program or library that a static ts is linked into, or else
 * the program. */
#ifndef TSI_IMAGE_H
#define TSI_IMAGE_H

#include "platform/compiler.h"

#include <stddef.h>
#include <stdint.h>

typedef struct tsi_image {
    _Alignas(TSI_CACHE_LINE) uintptr_t begin;
    size_t size;
} tsi_image;

/* Addresses that include its string literals. Set as ts is loaded, and empty until then. */
extern tsi_image tsi_lasting_image;

#endif
