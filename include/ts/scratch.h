/* Temporary memory that ts takes back by itself. It is not initialised, is aligned to 64 bytes, and shares no cache
 * line with other memory. It is pooled, so a frame that needs no more of any size at once than an earlier one allocates
 * nothing.
 *
 * A call that fails returns NULL, and fails the calling body as ts_fail does: with TS_NO_MEMORY, or with TS_LIMIT for
 * a size above 1 TiB. So the body may simply return. A size of 0 does not give NULL. */
#ifndef TS_SCRATCH_H
#define TS_SCRATCH_H

#include <stddef.h>
#include <stdint.h>
#include <ts/status.h>

TS_BEGIN_DECLS

/* Memory that lasts until the calling task, node, access, chunk or blocking call returns, through any waits. Each call
 * gives more. NULL and TS_INVALID outside a body. */
TS_API TS_MUST_USE void *ts_scratch(size_t size);

/* Memory that lasts until the calling node's run settles, so later nodes of that run may use it. A node's accesses and
 * loops that block or borrow may ask too, all at once. Elsewhere it fails with TS_INVALID. */
TS_API TS_MUST_USE void *ts_run_scratch(size_t size);

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types. */

/* The same for `count` items of a type, as a pointer to that type. A product that overflows is TS_LIMIT. A type that
 * needs more alignment than 64 does not compile. */
#define TS_SCRATCH(type, count) TS_CAST_(type *, ts_scratch(TS_SCRATCH_BYTES_(type, count)))
#define TS_RUN_SCRATCH(type, count) TS_CAST_(type *, ts_run_scratch(TS_SCRATCH_BYTES_(type, count)))

/* NOLINTEND(bugprone-macro-parentheses) */

static inline size_t ts_scratch_bytes_(size_t count, size_t size)
{
    return count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

#define TS_SCRATCH_BYTES_(type, count) \
    ts_scratch_bytes_(count, sizeof(char[TS_ALIGNOF_(type) <= 64 ? TS_CAST_(ptrdiff_t, sizeof(type)) : -1]))

TS_END_DECLS

#endif
