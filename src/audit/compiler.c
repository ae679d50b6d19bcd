/* The functions that -fsanitize=thread makes a compiler call.
 *
 * Audit takes the place of ThreadSanitizer's runtime. The hooks of -fsanitize=kernel-address would not
 * do: they announce only the load of `*p += 1`, skip globals, and show an atomic as a plain store. */
#include "audit/entry.h"
#include "audit/permits.h"

/* Every instrumented file calls this from a constructor that runs before the program's own. */
TSI_ENTRY(void, __tsan_init, void) { tsi_audit_start(); }

#define ACCESS(name, size, mode) \
    TSI_ENTRY(void, __tsan_##name, void *address) { tsi_audit_access(address, size, mode, TSI_PLAIN, TSI_CALLER); }

#define ACCESSES(size) \
    ACCESS(read##size, size, TS_MODE_READ) \
    ACCESS(write##size, size, TS_MODE_WRITE) \
    ACCESS(unaligned_read##size, size, TS_MODE_READ) \
    ACCESS(unaligned_write##size, size, TS_MODE_WRITE)

ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)
ACCESS(vptr_read, sizeof(void *), TS_MODE_READ)

TSI_ENTRY(void, __tsan_vptr_update, void *address, void *table)
{
    (void)table;
    tsi_audit_access(address, sizeof(void *), TS_MODE_WRITE, TSI_PLAIN, TSI_CALLER);
}

/* ---- Ranges ---- */

static void check_range(const void *address, size_t size, ts_mode mode, tsi_code code)
{
    if (size > 0) {
        tsi_audit_access(address, size, mode, TSI_PLAIN, code);
    }
}

TSI_ENTRY(void, __tsan_read_range, void *address, size_t size) { check_range(address, size, TS_MODE_READ, TSI_CALLER); }

TSI_ENTRY(void, __tsan_write_range, void *address, size_t size)
{
    check_range(address, size, TS_MODE_WRITE, TSI_CALLER);
}

/* For the intrinsics in shims/x86. */
TSI_ENTRY(void, ts_audit_lanes_, const void *address, unsigned size, unsigned count, unsigned mask, int is_write)
{
    for (size_t lane = 0; lane < count; lane++) {
        if (mask >> lane & 1) {
            check_range((const char *)address + lane * size, size, is_write ? TS_MODE_WRITE : TS_MODE_READ, TSI_CALLER);
        }
    }
}

/* ---- The rest ---- */

/* A build that leaves these on needs them. So does code that takes the flag for ThreadSanitizer. */
TSI_ENTRY(void, __tsan_func_entry, void *address) { (void)address; }
TSI_ENTRY(void, __tsan_func_exit, void) {}
TSI_ENTRY(void, __tsan_ignore_thread_begin, void) {}
TSI_ENTRY(void, __tsan_ignore_thread_end, void) {}
