/* Puts a function that reports its access in the place of an intrinsic for which the compiler emits no hook. */
#ifndef TS_AUDIT_HOOKED_H
#define TS_AUDIT_HOOKED_H

#ifdef __cplusplus
extern "C" {
#endif
/* Reports those of the `count` lanes at `address` whose bits are set in `mask`. */
void ts_audit_lanes_(const void *address, unsigned size, unsigned count, unsigned mask, int is_write)
    __attribute__((__nothrow__));
#ifdef __cplusplus
}
#endif

#define TS_AUDIT_INTRINSIC_(isa) \
    extern __inline __attribute__((__gnu_inline__, __always_inline__, __artificial__, __target__(isa)))

#define TS_AUDIT_LOAD_(isa, name, vector, pointee) \
    TS_AUDIT_INTRINSIC_(isa) vector ts_audit##name(const void *from_) \
    { \
        ts_audit_lanes_(from_, sizeof(vector), 1, 1, 0); \
        return name((pointee *)from_); \
    }

#define TS_AUDIT_STORE_(isa, name, vector, pointee) \
    TS_AUDIT_INTRINSIC_(isa) void ts_audit##name(void *to_, vector value_) \
    { \
        ts_audit_lanes_(to_, sizeof(vector), 1, 1, 1); \
        name((pointee *)to_, value_); \
    }

#endif
