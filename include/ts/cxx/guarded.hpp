/* Guarded objects, and the ways to reach their values. */
#ifndef TS_CXX_GUARDED_HPP
#define TS_CXX_GUARDED_HPP

#include <ts/cxx/declaration.hpp>
#include <ts/cxx/task.hpp>

namespace ts
{

template <class... T> class guard;

namespace detail
{
struct if_free {
};
} // namespace detail

/* Refers to an object that something else owns. An object<const T> can only be read. */
template <class T> class object
{
  public:
    object() noexcept = default;
    explicit object(ts_guarded *handle) noexcept : handle_(handle) {}

    template <class Handle, class Held = typename detail::handle_traits<std::remove_reference_t<Handle>>::type,
              class = std::enable_if_t<std::is_same_v<Held, T> || std::is_same_v<const Held, T>>>
    object(Handle &&handle) noexcept : handle_(handle.get())
    {
    }

    ts_guarded *get() const noexcept { return handle_; }
    explicit operator bool() const noexcept { return handle_ != nullptr; }

    [[nodiscard]] guard<const T> read(call_site where = {}) const { return {*this, where}; }
    [[nodiscard]] guard<const T> try_read(call_site where = {}) const { return {detail::if_free(), *this, where}; }
    [[nodiscard]] guard<T> write(call_site where = {}) const { return {writable(), where}; }
    [[nodiscard]] guard<T> try_write(call_site where = {}) const { return {detail::if_free(), writable(), where}; }

  private:
    object writable() const noexcept
    {
        static_assert(!std::is_const_v<T>, "this object can only be read: use read()");
        return *this;
    }

    ts_guarded *handle_ = nullptr;
};

/* The arguments of a T's constructor. A pack would leave no place for the site, so there are eight at most. */
#define TS_ARGUMENT_TYPES_ \
    class B = detail::no_argument, class C = detail::no_argument, class D = detail::no_argument, \
          class E = detail::no_argument, class F = detail::no_argument, class G = detail::no_argument, \
          class H = detail::no_argument
#define TS_ARGUMENTS_ B &&b = {}, C &&c = {}, D &&d = {}, E &&e = {}, F &&f = {}, G &&g = {}, H &&h = {}
#define TS_FORWARD_ARGUMENTS_ \
    std::forward<B>(b), std::forward<C>(c), std::forward<D>(d), std::forward<E>(e), std::forward<F>(f), \
        std::forward<G>(g), std::forward<H>(h)

namespace detail
{

/* Constructs a T from the arguments that were given, with braces if it is an aggregate. */
template <class T, size_t... index, class... All>
void construct_from(void *at, std::index_sequence<index...>, [[maybe_unused]] std::tuple<All...> all)
{
    if constexpr (std::is_constructible_v<T, std::tuple_element_t<index, decltype(all)>...>) {
        ::new (at) T(std::forward<std::tuple_element_t<index, decltype(all)>>(std::get<index>(all))...);
    } else if constexpr (std::is_aggregate_v<T> && sizeof...(index) > 0) {
        ::new (at) T{std::forward<std::tuple_element_t<index, decltype(all)>>(std::get<index>(all))...};
    } else {
        static_assert(never<T>, "the value has no constructor that takes these arguments");
    }
}

template <class T, class... All> void construct(void *at, All &&...all)
{
    constexpr size_t given = (size_t{0} + ... + !std::is_same_v<plain<All>, no_argument>);
    construct_from<T>(at, std::make_index_sequence<given>(), std::forward_as_tuple(std::forward<All>(all)...));
}

template <class T> void destroy(void *value) noexcept { argument<T>::from(value).~T(); }

/* Keeps a constructor from taking its options, or another handle, for the value's first argument. */
template <class First, class Options, class Self>
using unless_own = std::enable_if_t<!std::is_base_of_v<Self, plain<First>> && !std::is_base_of_v<site, plain<First>> &&
                                    !std::is_convertible_v<First, Options>>;

} // namespace detail

/* An object with a T in it. A const one can only be read. */
template <class T> class guarded : public detail::owner<ts_guarded, ts_guarded_destroy>
{
    static_assert(std::is_object_v<T> && !std::is_array_v<T> && !std::is_const_v<T>,
                  "the value of a ts::guarded cannot be const, a reference or a C array");

  public:
    guarded(call_site where = {}) : guarded(ts_guarded_options{}, where) {}
    explicit guarded(const ts_guarded_options &options, call_site where = {}) : owner(create(options, where)) {}

    template <class A, TS_ARGUMENT_TYPES_, class = detail::unless_own<A, ts_guarded_options, guarded>>
    explicit guarded(A &&a, TS_ARGUMENTS_, call_site where = {})
        : owner(create({}, where, std::forward<A>(a), TS_FORWARD_ARGUMENTS_))
    {
    }

    template <class A, TS_ARGUMENT_TYPES_, class = detail::unless_own<A, ts_guarded_options, site>>
    guarded(const ts_guarded_options &options, A &&a, TS_ARGUMENTS_, call_site where = {})
        : owner(create(options, where, std::forward<A>(a), TS_FORWARD_ARGUMENTS_))
    {
    }

    /* ts_guarded_adopt: the value stays the caller's, and must outlive the object. */
    static guarded adopt(T &value, const ts_guarded_options &options = {}, call_site where = {})
    {
        return own(detail::checked(
            ts_guarded_adopt_at(detail::text_of(where), detail::address_of(value), sizeof(T), &options)));
    }

    /* Takes over a C handle, whose value is a T. */
    static guarded own(ts_guarded *handle) noexcept { return guarded(detail::if_free(), handle, nullptr); }

    [[nodiscard]] guard<const T> read(call_site where = {}) const { return object<T>(get()).read(where); }
    [[nodiscard]] guard<const T> try_read(call_site where = {}) const { return object<T>(get()).try_read(where); }
    [[nodiscard]] guard<T> write(call_site where = {}) { return object<T>(get()).write(where); }
    [[nodiscard]] guard<T> try_write(call_site where = {}) { return object<T>(get()).try_write(where); }

  private:
    guarded(detail::if_free, ts_guarded *handle, std::nullptr_t) noexcept : owner(handle) {}

    template <class... Arguments>
    static ts_guarded *create(ts_guarded_options options, call_site where, Arguments &&...all)
    {
        const auto maker =
            detail::make_errand([&](void *at) { detail::construct<T>(at, std::forward<Arguments>(all)...); });
        options.initial = &maker;
        options.construct = maker.construct;
        options.destroy = std::is_trivially_destructible_v<T> ? nullptr : detail::destroy<T>;
        options.alignment = options.alignment > alignof(T) ? options.alignment : alignof(T);
        return maker.checked(ts_guarded_create_at(detail::text_of(where), sizeof(T), &options));
    }
};

namespace detail
{

template <class T> struct object_traits {
    using type = T;
    template <class Handle> static ts_use use(const Handle &handle, bool writes) noexcept
    {
        return {handle.get(), writes ? TS_MODE_WRITE : TS_MODE_READ};
    }
};
template <class T> struct handle_traits<guarded<T>> : object_traits<T> {
};
template <class T> struct handle_traits<const guarded<T>> : object_traits<const T> {
};
template <class T> struct handle_traits<object<T>> : object_traits<T> {
};
template <class T> struct handle_traits<const object<T>> : object_traits<T> {
};

template <class Handle> using held_by = typename handle_traits<std::remove_reference_t<Handle>>::type;

} // namespace detail

/* Holds objects until it goes out of scope: for reading those that are const, and otherwise for writing. */
template <class... T> class guard
{
  public:
    guard(object<T>... objects, call_site where = {})
    {
        const ts_use uses[] = {detail::object_traits<T>::use(objects, !std::is_const_v<T>)...};
        const ts_site text = detail::text_of(where);
        if constexpr (sizeof...(T) == 1) {
            values_[0] = uses->mode == TS_MODE_READ ? const_cast<void *>(ts_guard_read_at(text, uses->object))
                                                    : ts_guard_write_at(text, uses->object);
            detail::insist(values_[0] ? TS_OK : ts_error_status(), text);
        } else {
            detail::insist(ts_guard_begin_at(text, uses, sizeof...(T), values_), text);
        }
        holds_ = true;
    }
    guard(detail::if_free, object<T>... objects, call_site where)
    {
        const ts_use uses[] = {detail::object_traits<T>::use(objects, !std::is_const_v<T>)...};
        const ts_site text = detail::text_of(where);
        const ts_status status = ts_guard_try_at(text, uses, sizeof...(T), values_);
        detail::insist(status == TS_PENDING ? TS_OK : status, text);
        holds_ = status == TS_OK;
    }
    guard(const guard &) = delete;
    guard &operator=(const guard &) = delete;
    ~guard()
    {
        if (holds_) {
            ts_guard_end();
        }
    }

    /* False only after a try_read or try_write of a busy object. */
    explicit operator bool() const noexcept { return holds_; }

    template <size_t index> auto &get() const noexcept
    {
        return detail::argument<std::tuple_element_t<index, std::tuple<T...>>>::from(values_[index]);
    }
    auto &operator*() const noexcept
    {
        static_assert(sizeof...(T) == 1,
                      "this guard has several values: bind them, as in `auto [a, b] = ts::guard(...)`");
        return get<0>();
    }
    auto *operator->() const noexcept { return __builtin_addressof(**this); }

  private:
    void *values_[sizeof...(T)] = {};
    bool holds_ = false;
};

template <class... Handles> guard(Handles &&...) -> guard<detail::held_by<Handles>...>;

namespace detail
{
inline namespace TS_DIALECT_
{

template <class Body, class... Rest>
auto access(const ts_access_options *options, Body &body, const first_of<Body> &first, Rest &...rest)
{
    using declared = declaration<Body>;
    struct context {
        Body &body;
        outcome<typename declared::result> result;
    };
    return with_uses<declared, anything>(
        [&](auto uses) {
            using lazily = std::conditional_t<never<decltype(uses)>, void, declared>;
            const ts_body_fn fn = [](void *const objects[], void *arg) {
                context &own = *static_cast<context *>(arg);
                as_body([&] { own.result.store([&] { return lazily::call(own.body, objects); }); });
            };
            context own{body, {}};
            const ts_site text = text_for<typename declared::body>(first.where);
            return own.result.take(ts_access_at(text, uses, declared::count, fn, &own, options), text);
        },
        first.use, rest...);
}

/* The function of a task or node whose body has objects. */
template <class Declaration, class Closure> void call_with_objects(void *const objects[], void *arg) noexcept
{
    as_body([&] {
        Closure::open(arg, [&](auto &body) {
            result<typename Declaration::result>::store([&] { return Declaration::call(body, objects); });
        });
    });
}

} // namespace TS_DIALECT_
} // namespace detail

/* Waits for the objects, and calls the body with their values. Returns what the body does, or else the status. */
template <class Body, class... Rest, class = detail::unless_options<Body, ts_access_options>>
auto access(Body &&body, detail::first_of<std::remove_reference_t<Body>> first = {}, Rest &&...rest)
{
    return detail::access(nullptr, body, first, rest...);
}

template <class Body, class... Rest>
auto access(const ts_access_options &options, Body &&body, detail::first_of<std::remove_reference_t<Body>> first = {},
            Rest &&...rest)
{
    return detail::access(&options, body, first, rest...);
}

template <class Body, class... Rest>
[[nodiscard]] auto access_async(const ts_task_options &options, Body &&body, detail::first_of<Body> first = {},
                                Rest &&...rest)
{
    using declared = detail::declaration<Body>;
    using Result = typename declared::result;
    bool borrows = detail::captures<Body>;
    ts_task *const handle = detail::with_uses<declared, ts_task *>(
        [&](auto uses) {
            for (size_t i = 0; borrows && i < declared::count; i++) {
                borrows = !uses[i].object || !ts_holds(uses[i].object, TS_MODE_READ); /* its holder could not join it */
            }
            using kept = std::conditional_t<detail::never<decltype(uses)>, void, detail::closure<Body, true>>;
            return detail::start_task<Result>(std::forward<Body>(body), options, [&](void *arg, const auto *all) {
                return ts_access_async_at(detail::text_for<typename declared::body>(first.where), uses, declared::count,
                                          detail::call_with_objects<declared, kept>, arg, all);
            });
        },
        first.use, rest...);
    return task<Result>(handle, borrows);
}

template <class Body, class... Rest, class = detail::unless_options<Body, ts_task_options>>
[[nodiscard]] auto access_async(Body &&body, detail::first_of<Body> first = {}, Rest &&...rest)
{
    return ts::access_async(detail::defaults<ts_task_options>, std::forward<Body>(body), first, rest...);
}

} // namespace ts

template <class... T> struct std::tuple_size<ts::guard<T...>> : std::integral_constant<size_t, sizeof...(T)> {
};
template <size_t index, class... T> struct std::tuple_element<index, ts::guard<T...>> {
    using type = std::tuple_element_t<index, std::tuple<T...>> &;
};

#endif
