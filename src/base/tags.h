/* In a checked build, the header of each piece of memory says whether it is a handle, and of what. */
#ifndef TSI_TAGS_H
#define TSI_TAGS_H

#include "base/hooks.h"

#if TS_SAFETY_CHECKS

/* Joins the kind of a block that is back in its pool. */
enum { TSI_TAG_FREED = 0x8000 };

/* Just before the memory. All zero if that is no handle. */
typedef struct tsi_tag {
    uint16_t kind;
    uint8_t fork_depth; /* of the process that made it */
    uint8_t site_at;    /* offsets into the memory, in pointers and in bytes; 0: it has none */
    uint16_t name_at;
} tsi_tag;

static inline tsi_tag *tsi_tag_of(const void *memory) { return (tsi_tag *)(uintptr_t)memory - 1; }

static inline uint16_t tsi_tag_offset(const void *handle, const void *part)
{
    const uintptr_t offset = (uintptr_t)part - (uintptr_t)handle;
    return part && offset <= UINT16_MAX ? (uint16_t)offset : 0;
}

/* The site's field and the name's characters lie in the handle's own memory, or are NULL. */
static inline void tsi_tag_set(void *handle, tsi_tag_kind kind, const ts_site *site, const char *name)
{
    const size_t site_at = tsi_tag_offset(handle, (const void *)site) / sizeof *site;
    *tsi_tag_of(handle) = (tsi_tag){(uint16_t)kind, tsi_fork_depth, site_at <= UINT8_MAX ? (uint8_t)site_at : 0,
                                    tsi_tag_offset(handle, name)};
}

static inline bool tsi_tag_is(const void *handle, tsi_tag_kind kind)
{
    return tsi_tag_of(handle)->kind == kind && tsi_tag_of(handle)->fork_depth == tsi_fork_depth;
}

/* NULL passes. */
static inline void tsi_tag_check(const void *handle, tsi_tag_kind kind, const char *call, ts_site site)
{
    if (handle && TSI_UNLIKELY(tsi_tag_of(handle)->kind != kind)) {
        tsi_on_stale_handle(handle, kind, call, site);
    }
    if (handle && TSI_UNLIKELY(tsi_tag_of(handle)->fork_depth != tsi_fork_depth)) {
        tsi_on_inherited_handle(call, site);
    }
}

/* ---- heap.c ---- */

/* The room in a pooled block; 0 for other memory. */
size_t tsi_block_size(const void *memory);

typedef struct tsi_heap_walker {
    void (*visit)(struct tsi_heap_walker *walker, const void *memory);
} tsi_heap_walker;

/* Visits every block, free or not, and all unpooled memory. Nobody may allocate or free meanwhile. */
void tsi_heap_walk(tsi_heap_walker *walker);

#endif

#endif
