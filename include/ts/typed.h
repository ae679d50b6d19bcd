/* Typed declarations: a body's parameter list is its declaration, so the two cannot drift apart.
 *
 *     TS_DECLARE_GUARDED(Input);
 *     TS_DECLARE_GUARDED(Bodies);
 *     TS_BODY(move, TS_IN(Input, input), TS_OUT(Bodies, bodies)) { bodies->x += input->dx; }
 *
 *     TS_GUARDED(Input) input = TS_CREATE(Input, NULL);
 *     TS_GUARDED(Bodies) bodies = TS_CREATE(Bodies, NULL);
 *     ts_graph_add(graph, TS_CALL(move, input, bodies), NULL, NULL);
 *
 * A write through TS_IN, a handle of the wrong type and a wrong number of handles are compile
 * errors. A `type` is one identifier, so typedef it first. MSVC needs its conforming preprocessor,
 * /Zc:preprocessor. */
#ifndef TS_TYPED_H
#define TS_TYPED_H

#include <ts/harness.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and declarators. */

/* The handle of an object whose value is a `type`, passed by value. Its one member, `object`, is the
 * plain handle and serves every other call: ts_guarded_destroy(input.object), TS_READ(input.object). */
#define TS_GUARDED(type) struct TS_PASTE_(ts_guarded_of_, type)

/* Once for each type, at file scope. */
#define TS_DECLARE_GUARDED(type) \
    TS_GUARDED(type) { ts_guarded *object; }

/* TS_CREATE(type, options) is ts_guarded_create, and TS_ADOPT(type, pointer, options) is
 * ts_guarded_adopt. On failure the handle's `object` is NULL. TS_CREATE aligns the value as its type needs.
 * It runs no C++ constructor or destructor, so it refuses a type that has one: use ts::guarded of ts/ts.hpp. */
#define TS_CREATE(type, ...) \
    TS_TYPED(type, ts_guarded_create(TS_ZEROED_SIZE_(type), TS_ALIGNED_(ts_guarded_options, type, __VA_ARGS__)))
#define TS_ADOPT(type, pointer, ...) \
    TS_TYPED(type, ts_guarded_adopt(TS_EXACTLY_(type *, pointer), sizeof(type), __VA_ARGS__))

/* Gives a type to a plain handle, on trust: for a struct with a flexible array member, say. */
#define TS_TYPED(type, plain) TS_LITERAL_(TS_GUARDED(type), plain)

/* ts_result as a `type *`, and ts_graph_node_result as a handle for TS_IN. A task's result is aligned as by
 * malloc, and a node's to a cache line. A checked build reports a type that needs more, as TS_ENSURE does. */
#define TS_RESULT(type) TS_CAST_(type *, ts_aligned_result_(TS_SITE, sizeof(type), TS_ALIGNOF_(type)))
#define TS_NODE_RESULT(type, node) TS_TYPED(type, ts_graph_node_result((node), sizeof(type)))

/* ts_guard_read and ts_guard_write, returning a `const type *` and a `type *`. */
#define TS_GUARD_READ(type, handle) TS_CAST_(const type *, ts_guard_read(TS_EXACTLY_(TS_GUARDED(type), handle).object))
#define TS_GUARD_WRITE(type, handle) TS_CAST_(type *, ts_guard_write(TS_EXACTLY_(TS_GUARDED(type), handle).object))

/* A body's parameters: `const type *name`, which it reads, and `type *name`, which it reads and writes. */
#define TS_IN(type, name) (const type *, TS_GUARDED(type), name, TS_READ(name.object), TS_CAST_, type)
#define TS_OUT(type, name) (type *, TS_GUARDED(type), name, TS_WRITE(name.object), TS_CAST_, type)

/* The same with TS_READ_EACH and TS_WRITE_EACH, for TS_BODY_EACH. */
#define TS_IN_EACH(type, name) (const type *, TS_GUARDED(type), name, TS_READ_EACH(name.object), TS_CAST_, type)
#define TS_OUT_EACH(type, name) (type *, TS_GUARDED(type), name, TS_WRITE_EACH(name.object), TS_CAST_, type)

/* Begins the definition of `static void body(parameters..., void *arg)`, with 1 to 16 TS_IN and
 * TS_OUT parameters. It is an ordinary function, which a caller that holds the objects may call.
 * Beside it go the three names that TS_CALL expands to, each starting with ts_body_. */
#define TS_BODY(body, ...) \
    TS_BODY_USES_(ts_body_count_##body, ts_body_uses_##body, __VA_ARGS__) \
    static void body(TS_EACH_(TS_PARAMETER_, __VA_ARGS__), void *arg); \
    TS_UNUSED_ static inline void ts_body_fn_##body(void *const ts_objects_[], void *ts_arg_) \
    { \
        body(TS_EACH_(TS_ARGUMENT_, __VA_ARGS__), ts_arg_); \
    } \
    static void body(TS_EACH_(TS_PARAMETER_, __VA_ARGS__), TS_UNUSED_ARG_)

/* The same for an item-wise node: `static void body(parameters..., size_t begin, size_t end, void *arg)`, with
 * TS_IN_EACH, TS_OUT_EACH and TS_IN parameters. */
#define TS_BODY_EACH(body, ...) \
    TS_BODY_USES_(ts_body_count_##body, ts_body_uses_##body, __VA_ARGS__) \
    static void body(TS_EACH_(TS_PARAMETER_, __VA_ARGS__), size_t begin, size_t end, void *arg); \
    TS_UNUSED_ static inline void ts_body_fn_##body(void *const ts_objects_[], size_t ts_begin_, size_t ts_end_, \
                                                    void *ts_arg_) \
    { \
        body(TS_EACH_(TS_ARGUMENT_, __VA_ARGS__), ts_begin_, ts_end_, ts_arg_); \
    } \
    static void body(TS_EACH_(TS_PARAMETER_, __VA_ARGS__), size_t begin, size_t end, TS_UNUSED_ARG_)

/* Fills the `uses, count, fn` of ts_access, ts_access_async, ts_graph_add or ts_graph_add_each, given a typed handle
 * for each of the body's parameters. Each handle is evaluated once. */
#define TS_CALL(body, ...) \
    ts_body_uses_##body(__VA_ARGS__, TS_SPARE_(ts_use, ts_body_count_##body)), ts_body_count_##body, ts_body_fn_##body

/* The rest is private. First, what differs between languages and compilers. */
#ifdef __cplusplus
extern "C++" {
#include <array>
#include <type_traits>
template <typename type> using ts_same_ = type;
template <typename type> type ts_exactly_(type value) { return value; }
template <typename type, typename from, typename = typename std::enable_if<std::is_same<from, void>::value>::type>
type ts_exactly_(from *value)
{
    return static_cast<type>(value);
}
template <typename type> constexpr size_t ts_zeroed_size_()
{
    static_assert(std::is_trivially_default_constructible<type>::value && std::is_trivially_destructible<type>::value,
                  "TS_CREATE would skip this type's constructor or destructor: use ts::guarded<T> of <ts/ts.hpp>");
    return sizeof(type);
}
/* A parameter that makes its check only in a program that passes it. */
template <typename type> struct ts_source_ {
    const type *from;
    ts_source_(const type *value) : from(value)
    {
        static_assert(std::is_trivially_destructible<type>::value,
                      "TS_STAGE copies bytes, which would corrupt a type with a destructor: use TS_STAGE_BEGIN, or "
                      "ts::recorder of <ts/ts.hpp>");
    }
    operator const void *() const { return from; }
};
}
#define TS_LITERAL_(type, value) (ts_same_<type>{value})
#define TS_EXACTLY_(type, value) ts_exactly_<type>(value)
#define TS_SPARE_(type, count) std::array<type, count>().data()
#define TS_ZEROED_SIZE_(type) ts_zeroed_size_<type>()
#define TS_MAY_BE_ZEROED_(type) std::is_trivially_default_constructible<type>::value
#define TS_SOURCE_(type) ts_source_<type>
#define TS_ADDRESS_(pointer) reinterpret_cast<uintptr_t>(pointer)
#define TS_STATIC_ASSERT_ static_assert
#else
#define TS_LITERAL_(type, value) ((type){value})
#define TS_EXACTLY_(type, value) _Generic((value), type: (value))
#define TS_SPARE_(type, count) ((type[count]){{0}})
#define TS_ZEROED_SIZE_(type) sizeof(type)
#define TS_MAY_BE_ZEROED_(type) true
#define TS_SOURCE_(type) const type *
#define TS_ADDRESS_(pointer) ((uintptr_t)(pointer))
#define TS_STATIC_ASSERT_ _Static_assert
#endif

/* The options, or for a type that needs more alignment than malloc's and theirs, a copy with enough. */
#define TS_ALIGNED_(options_type, type, ...) \
    options_type##_aligned_(__VA_ARGS__, TS_ALIGNOF_(type), TS_SPARE_(options_type, 1))
#define TS_DEFINE_ALIGNED_(options_type) \
    static inline const options_type *options_type##_aligned_(const options_type *options, size_t alignment, \
                                                              options_type *zeroed) \
    { \
        if (alignment <= 16 || (options && options->alignment >= alignment)) { \
            return options; \
        } \
        if (options) { \
            *zeroed = *options; \
        } \
        zeroed->alignment = alignment > 64 ? alignment : 64; \
        return zeroed; \
    }
TS_DEFINE_ALIGNED_(ts_guarded_options)

static inline void *ts_aligned_result_(ts_site site, size_t size, size_t alignment)
{
    void *result = ts_result(size);
    if (TS_SAFETY_CHECKS && alignment > 16 && TS_ADDRESS_(result) % alignment != 0) {
        ts_ensure_failed_at(site, "TS_RESULT", "the result is not aligned for its type; memcpy it to ts_result");
    }
    return result;
}

#if defined(__GNUC__) || defined(__clang__)
#define TS_UNUSED_ __attribute__((unused))
#define TS_UNUSED_ARG_ void *arg TS_UNUSED_
#elif defined(_MSC_VER)
#define TS_UNUSED_
#define TS_UNUSED_ARG_ __pragma(warning(suppress : 4100)) void *arg
#else
#define TS_UNUSED_
#define TS_UNUSED_ARG_ void *arg
#endif

#define TS_BODY_USES_(count, uses, ...) \
    enum { count = TS_COUNT_(__VA_ARGS__) }; \
    TS_STATIC_ASSERT_(count <= 16, "TS_BODY takes at most 16 objects"); \
    TS_UNUSED_ static inline const ts_use *uses(TS_EACH_(TS_HANDLE_, __VA_ARGS__), ts_use *ts_uses_) \
    { \
        TS_EACH_(TS_SET_USE_, __VA_ARGS__); \
        return ts_uses_; \
    }

/* The four things that TS_BODY makes of each parameter. */
#define TS_PARAMETER_(index, parameter, handle, name, use, cast, type) parameter name
#define TS_ARGUMENT_(index, parameter, handle, name, use, cast, type) cast(parameter, ts_objects_[index])
#define TS_HANDLE_(index, parameter, handle, name, use, cast, type) handle name
#define TS_SET_USE_(index, parameter, handle, name, use, cast, type) (void)(ts_uses_[index] = use)

/* TS_EACH_(f, (a...), (b...)) is f(0, a...), f(1, b...). */
#define TS_EACH_(f, ...) TS_PASTE_(TS_EACH_, TS_COUNT_(__VA_ARGS__))(f, 0, __VA_ARGS__)
#define TS_EACH_1(f, i, a) TS_APPLY_(f, i, TS_UNPACK_ a)
#define TS_EACH_2(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_1(f, i + 1, __VA_ARGS__)
#define TS_EACH_3(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_2(f, i + 1, __VA_ARGS__)
#define TS_EACH_4(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_3(f, i + 1, __VA_ARGS__)
#define TS_EACH_5(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_4(f, i + 1, __VA_ARGS__)
#define TS_EACH_6(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_5(f, i + 1, __VA_ARGS__)
#define TS_EACH_7(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_6(f, i + 1, __VA_ARGS__)
#define TS_EACH_8(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_7(f, i + 1, __VA_ARGS__)
#define TS_EACH_9(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_8(f, i + 1, __VA_ARGS__)
#define TS_EACH_10(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_9(f, i + 1, __VA_ARGS__)
#define TS_EACH_11(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_10(f, i + 1, __VA_ARGS__)
#define TS_EACH_12(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_11(f, i + 1, __VA_ARGS__)
#define TS_EACH_13(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_12(f, i + 1, __VA_ARGS__)
#define TS_EACH_14(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_13(f, i + 1, __VA_ARGS__)
#define TS_EACH_15(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_14(f, i + 1, __VA_ARGS__)
#define TS_EACH_16(f, i, a, ...) TS_EACH_1(f, i, a), TS_EACH_15(f, i + 1, __VA_ARGS__)
#define TS_APPLY_(f, ...) f(__VA_ARGS__)
#define TS_UNPACK_(...) __VA_ARGS__

/* Counts past 16, so that a few too many meet the static assertion. */
#define TS_COUNT_(...) \
    TS_PICK_(__VA_ARGS__, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define TS_PICK_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, count, ...) count

#define TS_PASTE_(a, b) TS_PASTE_NOW_(a, b)
#define TS_PASTE_NOW_(a, b) a##b

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
