#include "trace/recording.h"

#include <string.h>

typedef struct tsi_arena_block {
    _Alignas(TSI_CACHE_LINE) struct tsi_arena_block *next;
} block;

void *tsi_arena_take(tsi_arena *arena, size_t count, size_t size)
{
    const bool fits = !arena->failed && count <= (PTRDIFF_MAX - sizeof(block)) / size;
    block *fresh = fits ? tsi_allocate(sizeof(block) + count * size, _Alignof(block)) : NULL;
    if (!fresh) {
        arena->failed = true;
        return NULL;
    }
    fresh->next = arena->blocks;
    arena->blocks = fresh;
    return memset(fresh + 1, 0, count * size);
}

void tsi_arena_free(tsi_arena *arena)
{
    for (block *rest = arena->blocks; rest;) {
        block *spent = rest;
        rest = rest->next;
        tsi_free(NULL, spent);
    }
    *arena = (tsi_arena){0};
}
