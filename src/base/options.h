/* What structs of options have in common. */
#ifndef TSI_OPTIONS_H
#define TSI_OPTIONS_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ts/task.h>

static inline bool tsi_reserved_is_zero(void *const reserved[], size_t count, const char *call, ts_site site)
{
    uintptr_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= (uintptr_t)reserved[i];
    }
    if (TSI_UNLIKELY(bits)) {
        tsi_error_record(TS_INVALID,
                         "%s: a `reserved` field is not zero; the struct is not initialised, or is of a later ts",
                         tsi_label_of(call, NULL, site).text);
    }
    return !bits;
}

/* False, with TS_INVALID recorded, if a reserved field is set. NULL passes. Ask before reading any other field, since
 * that may be rubbish too. */
#define TSI_OPTIONS_ARE_KNOWN(options, call, site) \
    (!(options) || \
     tsi_reserved_is_zero((options)->reserved, sizeof(options)->reserved / sizeof *(options)->reserved, call, site))

/* Makes a value of `size` bytes as its options say. One of no size is not made. */
static inline ts_status tsi_construct(ts_construct_fn construct, void *to, const void *from, size_t size)
{
    if (size > 0 && construct) {
        return construct(to, from);
    }
    if (size > 0) {
        memcpy(to, from, size);
    }
    return TS_OK;
}

#endif
