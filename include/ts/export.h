/* The version, the build settings and the attributes that every other header uses. */
#ifndef TS_EXPORT_H
#define TS_EXPORT_H

#define TS_VERSION_MAJOR 0
#define TS_VERSION_MINOR 2
#define TS_VERSION_PATCH 0

/* 1 in a checked build, 0 in Shipping. The CMake target and the pkg-config file define it; once
 * installed, the default here is that of the libts.a beside it. */
#ifndef TS_SAFETY_CHECKS
#define TS_SAFETY_CHECKS 1
#endif

/* The waiting rules, as bits. */
#define TS_RULE_IN_TASK_SYNC 1U
#define TS_RULE_AWAIT_UNDER_GUARD 2U
#define TS_RULE_ACCESS_RANK 4U
#define TS_RULE_CIRCULAR_WAIT 8U
#define TS_RULE_DEADLOCK_NET 16U
#define TS_RULES_ALL 31U

/* The rules that the library was built with. */
#ifndef TS_ENABLED_RULES
#define TS_ENABLED_RULES TS_DEFAULT_RULES_
#endif
#if TS_SAFETY_CHECKS
#define TS_DEFAULT_RULES_ TS_RULES_ALL
#else
#define TS_DEFAULT_RULES_ TS_RULE_AWAIT_UNDER_GUARD
#endif

#if defined(_WIN32) && defined(TS_BUILDING_SHARED)
#define TS_API __declspec(dllexport)
#elif defined(_WIN32) && defined(TS_SHARED)
#define TS_API __declspec(dllimport)
#elif defined(TS_BUILDING_SHARED)
#define TS_API __attribute__((visibility("default")))
#else
#define TS_API
#endif

#if defined(__GNUC__) || defined(__clang__)
#define TS_MUST_USE __attribute__((warn_unused_result))
#else
#define TS_MUST_USE
#endif

/* MinGW's GCC would check by the rules of an older C library, which has no %zu. */
#if defined(__MINGW32__) && !defined(__clang__)
#define TS_PRINTF_(format_at, first_at) __attribute__((__format__(__gnu_printf__, format_at, first_at)))
#elif defined(__GNUC__) || defined(__clang__)
#define TS_PRINTF_(format_at, first_at) __attribute__((__format__(__printf__, format_at, first_at)))
#else
#define TS_PRINTF_(format_at, first_at)
#endif

#ifdef __cplusplus
#define TS_BEGIN_DECLS extern "C" {
#define TS_END_DECLS }
#define TS_CAST_(type, value) static_cast<type>(value)
#define TS_ALIGNOF_ alignof
#else
#define TS_BEGIN_DECLS
#define TS_END_DECLS
#define TS_CAST_(type, value) ((type)(value))
#define TS_ALIGNOF_ _Alignof
#endif

/* A product as a uint64_t, and a constant if the count is. The count is evaluated once. It may be signed or a
 * fraction, and less than 0 counts as 0, except in cl.exe's C. */
#define TS_SCALED_(count, unit) TS_CAST_(uint64_t, TS_UNSIGNED_(TS_CLAMPED_(count)) * (unit))
#ifdef __cplusplus
extern "C++" {
template <typename type> constexpr type ts_clamped_(type count) { return count > 0 ? count : 0; }
}
#define TS_CLAMPED_(count) ts_clamped_(+(count))
#define TS_UNSIGNED_(count) static_cast<decltype((count) + 0ULL)>(count)
#else
#if defined(__GNUC__) || defined(__clang__)
static inline long long ts_clamped_whole_(long long count) { return count > 0 ? count : 0; }
static inline float ts_clamped_float_(float count) { return count > 0 ? count : 0; }
static inline double ts_clamped_double_(double count) { return count > 0 ? count : 0; }
#define TS_CLAMPED_(count) \
    (__builtin_constant_p(count) ? ((count) > 0 ? (count) : 0) \
                                 : _Generic((count) + 0LL, \
             long long: ts_clamped_whole_((long long)(count)), \
             float: ts_clamped_float_((float)(count)), \
             double: ts_clamped_double_((double)(count)), \
             default: (count)))
#else
#define TS_CLAMPED_(count) (count)
#endif
#define TS_UNSIGNED_(count) _Generic((count) + 0LL, long long: (unsigned long long)(count), default: (count))
#endif

/* Checked code would silently check nothing in the Shipping library, and the reverse would skip the
 * TS_CHECK macros. So every file that includes this asks for a symbol that only its own kind has. */
#if TS_SAFETY_CHECKS
#define TS_FLAVOUR_SYMBOL_ ts_this_code_needs_the_library_built_with_TS_SAFETY_CHECKS_1
#else
#define TS_FLAVOUR_SYMBOL_ ts_this_code_needs_the_library_built_with_TS_SAFETY_CHECKS_0
#endif

/* Likewise for the rules: the symbol's name lists them. */
#if (TS_ENABLED_RULES) & TS_RULE_IN_TASK_SYNC
#define TS_RULE_1_ _in_task_sync
#else
#define TS_RULE_1_
#endif
#if (TS_ENABLED_RULES) & TS_RULE_AWAIT_UNDER_GUARD
#define TS_RULE_2_ _await_under_guard
#else
#define TS_RULE_2_
#endif
#if (TS_ENABLED_RULES) & TS_RULE_ACCESS_RANK
#define TS_RULE_3_ _access_rank
#else
#define TS_RULE_3_
#endif
#if (TS_ENABLED_RULES) & TS_RULE_CIRCULAR_WAIT
#define TS_RULE_4_ _circular_wait
#else
#define TS_RULE_4_
#endif
#if (TS_ENABLED_RULES) & TS_RULE_DEADLOCK_NET
#define TS_RULE_5_ _deadlock_net
#else
#define TS_RULE_5_
#endif
#define TS_RULES_NAME_(a, b, c, d, e) ts_this_code_needs_the_library_built_with_TS_ENABLED_RULES##a##b##c##d##e
#define TS_RULES_SPELT_(a, b, c, d, e) TS_RULES_NAME_(a, b, c, d, e)
#define TS_RULES_SYMBOL_ TS_RULES_SPELT_(TS_RULE_1_, TS_RULE_2_, TS_RULE_3_, TS_RULE_4_, TS_RULE_5_)

/* A sanitizer that cannot see inside ts makes false reports, so sanitized code asks for a sanitized library. With
 * ELF a plain one finds AddressSanitizer at run time. Audit only borrows ThreadSanitizer's flag. */
#ifdef __has_feature
#define TS_HAS_FEATURE_(feature) __has_feature(feature)
#else
#define TS_HAS_FEATURE_(feature) 0
#endif
#if (defined(__SANITIZE_ADDRESS__) || TS_HAS_FEATURE_(address_sanitizer)) && !defined(__ELF__)
#define TS_SANITIZER_SYMBOL_ ts_this_code_needs_the_library_built_with_fsanitize_address
#elif (defined(__SANITIZE_THREAD__) || TS_HAS_FEATURE_(thread_sanitizer)) && !defined(TS_AUDIT)
#define TS_SANITIZER_SYMBOL_ ts_this_code_needs_the_library_built_with_fsanitize_thread
#elif TS_HAS_FEATURE_(memory_sanitizer)
#define TS_SANITIZER_SYMBOL_ ts_this_code_needs_the_library_built_with_fsanitize_memory
#endif

#ifdef TS_BUILDING_SHARED
#define TS_SYMBOL_API_ TS_API
#else
#define TS_SYMBOL_API_
#endif

TS_BEGIN_DECLS
TS_SYMBOL_API_ void TS_FLAVOUR_SYMBOL_(void);
TS_SYMBOL_API_ void TS_RULES_SYMBOL_(void);
#ifdef TS_SANITIZER_SYMBOL_
TS_SYMBOL_API_ void TS_SANITIZER_SYMBOL_(void);
#endif
TS_END_DECLS

#ifdef _MSC_VER
#define TS_REQUIRE_SYMBOL_(symbol) TS_REQUIRE_NAME_(symbol)
#ifdef _M_IX86
#define TS_REQUIRE_NAME_(name) __pragma(comment(linker, "/include:_" #name))
#else
#define TS_REQUIRE_NAME_(name) __pragma(comment(linker, "/include:" #name))
#endif
TS_REQUIRE_SYMBOL_(TS_FLAVOUR_SYMBOL_)
TS_REQUIRE_SYMBOL_(TS_RULES_SYMBOL_)
#ifdef TS_SANITIZER_SYMBOL_
TS_REQUIRE_SYMBOL_(TS_SANITIZER_SYMBOL_)
#endif
#elif defined(__GNUC__)
/* `retain` outlasts --gc-sections. A toolchain without it would warn. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
__attribute__((used, retain)) static void (*const ts_flavour_references_[])(void) = {
    TS_FLAVOUR_SYMBOL_,
    TS_RULES_SYMBOL_,
#ifdef TS_SANITIZER_SYMBOL_
    TS_SANITIZER_SYMBOL_,
#endif
};
#pragma GCC diagnostic pop
#endif

/* C++ code tells ts of its runtime as it is loaded, so that each body can have exceptions of its own. `runtime` is a
 * function of that runtime, or NULL, and `caller` one of the code's own. */
TS_BEGIN_DECLS
TS_API void ts_announce_cxx_(void (*runtime)(void), void (*caller)(void));
#if defined(__cplusplus) && defined(__ELF__)
static void ts_cxx_runtime_() __attribute__((weakref("__cxa_get_globals")));
__attribute__((visibility("hidden"))) inline bool ts_module_has_announced_()
{
    static bool has;
    const bool had = has;
    has = true;
    return had;
}
__attribute__((constructor(101))) static void ts_cxx_is_loaded_()
{
    if (!ts_module_has_announced_()) {
        ts_announce_cxx_(ts_cxx_runtime_, ts_cxx_is_loaded_);
    }
}
#elif defined(__cplusplus) && defined(__MINGW32__)
__attribute__((constructor(101))) static void ts_cxx_is_loaded_() { ts_announce_cxx_(nullptr, ts_cxx_is_loaded_); }
#endif
TS_END_DECLS

#endif
