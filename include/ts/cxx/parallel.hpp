/* Parallel loops, and fork and join. */
#ifndef TS_CXX_PARALLEL_HPP
#define TS_CXX_PARALLEL_HPP

#include <ts/cxx/task.hpp>

namespace ts
{
namespace detail
{
inline namespace TS_DIALECT_
{

template <class Body> void call_range(const Body &body, size_t begin, size_t end, [[maybe_unused]] unsigned slot)
{
    if constexpr (std::is_invocable_v<const Body &, size_t, size_t, unsigned>) {
        body(begin, end, slot);
    } else if constexpr (std::is_invocable_v<const Body &, size_t, size_t>) {
        body(begin, end);
    } else if constexpr (std::is_invocable_v<const Body &, size_t>) {
        for (size_t index = begin; index < end; index++) {
            body(index);
        }
    } else {
        static_assert(never<Body>, "a loop's body takes (index), (begin, end) or (begin, end, slot), and cannot be "
                                   "mutable, since its chunks share it");
    }
}

/* A branch of ts::parallel_invoke. The first notes the site. */
struct branch {
    template <class Body, class = std::enable_if_t<!std::is_same_v<plain<Body>, branch> &&
                                                   !std::is_convertible_v<Body, ts_invoke_options>>>
    branch(Body &&body, call_site at = {}) noexcept : where(at)
    {
        using type = std::remove_reference_t<Body>;
        if constexpr (std::is_function_v<type>) {
            call = {[](void *arg) { as_body(reinterpret_cast<type *>(arg)); }, reinterpret_cast<void *>(&body)};
        } else if constexpr (std::is_invocable_v<type &>) {
            call = {[](void *arg) { as_body(*static_cast<type *>(arg)); }, address_of(body)};
        } else {
            static_assert(never<Body>, "a branch takes no parameters: capture what it needs, and put options first");
        }
    }

    ts_branch call = {};
    call_site where;
};

template <class... Rest> ts_status invoke(const ts_invoke_options *options, const branch &first, Rest &...rest)
{
    const ts_branch all[] = {first.call, branch(rest, first.where).call...};
    return checked(ts_parallel_invoke_at(text_of(first.where), all, 1 + sizeof...(Rest), options));
}

} // namespace TS_DIALECT_
} // namespace detail

/* The body takes (size_t index), (size_t begin, size_t end), or those two and the slot. */
template <class Body>
ts_status parallel_for(size_t count, const Body &body,
                       const ts_parallel_options &options = detail::defaults<ts_parallel_options>, call_site where = {})
{
    using type = std::decay_t<Body>;
    const type &callable = body;
    const ts_range_fn fn = [](size_t begin, size_t end, unsigned slot, void *arg) {
        detail::as_body([&] { detail::call_range(*static_cast<const type *>(arg), begin, end, slot); });
    };
    return detail::checked(ts_parallel_for_at(detail::text_for<type>(where), count, fn, detail::address_of(callable),
                                              detail::unless_defaults(options)));
}

template <class Body>
[[nodiscard]] task<> parallel_for_async(size_t count, Body &&body, ts_parallel_options options = {},
                                        call_site where = {})
{
    using kept = detail::closure<Body, true>;
    const ts_range_fn fn = [](size_t begin, size_t end, unsigned slot, void *arg) {
        detail::as_body(
            [&] { kept::open(arg, [&](const auto &shared) { detail::call_range(shared, begin, end, slot); }); });
    };
    kept::describe(options);
    return task<>(kept::hand_over(std::forward<Body>(body),
                                  [&](void *arg) {
                                      return ts_parallel_for_async_at(detail::text_for<typename kept::type>(where),
                                                                      count, fn, arg, &options);
                                  }),
                  detail::captures<Body>);
}

template <class... Rest> ts_status parallel_invoke(detail::branch first, Rest &&...rest)
{
    return detail::invoke(nullptr, first, rest...);
}

template <class... Rest>
ts_status parallel_invoke(const ts_invoke_options &options, detail::branch first, Rest &&...rest)
{
    return detail::invoke(&options, first, rest...);
}

} // namespace ts

#endif
