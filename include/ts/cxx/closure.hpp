/* How a lambda becomes the `arg` of a body, and its return value the result. */
#ifndef TS_CXX_CLOSURE_HPP
#define TS_CXX_CLOSURE_HPP

#include <cstring>
#include <ts/cxx/core.hpp>

namespace ts::detail
{
inline namespace TS_DIALECT_
{

/* A lambda that outlives the call. The cheapest of three ways is taken: one that fits a pointer travels in place of the
 * `arg`, if `may_pack`; other plain bytes are copied by ts; the rest are constructed in ts's memory. */
template <class Given, bool may_pack> struct closure {
    using type = std::decay_t<Given>;

    static constexpr bool is_bytes = std::is_trivially_copyable_v<type> && alignof(type) <= malloc_alignment;
    static constexpr bool is_packed = may_pack && is_bytes && sizeof(type) <= sizeof(void *);

    struct mover {
        Given &&given;
        void operator()(void *to) const { ::new (room<type>::in(to)) type(std::forward<Given>(given)); }
    };

    template <class Options> static constexpr void describe(Options &options) noexcept
    {
        options.arg_size = is_packed ? 0 : room<type>::size;
        options.arg_destroy = room<type>::destructor();
        options.arg_construct = nullptr;
        if constexpr (!is_bytes && std::is_constructible_v<type, Given>) {
            options.arg_construct = errand<mover>::construct;
        }
    }

    /* Returns what submit(arg) does, which must pass options that were described so. */
    template <class Submit> static auto hand_over(Given &&given, Submit &&submit)
    {
        if constexpr (!std::is_constructible_v<type, Given>) {
            static_assert(never<Given>, "ts keeps a copy of the body, and this one cannot be copied: use std::move");
            return submit(nullptr);
        } else if constexpr (is_bytes) {
            const type &body = given; /* a function becomes a pointer here */
            void *arg = is_packed ? nullptr : address_of(body);
            if constexpr (is_packed && !std::is_empty_v<type>) {
                std::memcpy(&arg, address_of(body), sizeof body);
            }
            return checked(submit(arg));
        } else {
            const errand<mover> maker{{std::forward<Given>(given)}, {}};
            return maker.checked(submit(address_of(maker)));
        }
    }

    /* Calls work(lambda). */
    template <class Work> static void open(void *arg, Work &&work)
    {
        if constexpr (is_packed) {
            alignas(type) unsigned char bytes[sizeof(type)];
            std::memcpy(bytes, &arg, sizeof bytes);
            work(room<type>::value(bytes));
        } else {
            work(room<type>::value(arg));
        }
    }
};

/* Whether a body may refer to its launcher's locals. */
template <class Body> constexpr bool captures = std::is_class_v<plain<Body>> && !std::is_empty_v<plain<Body>>;

/* For a body whose result nobody would look at. */
template <class Result> constexpr void refuse_status()
{
    static_assert(!std::is_same_v<Result, ts_status>, "returning a status does not fail this body: pass it to ts_fail");
}

/* A task's result. Plain bytes are copied in and out, so their alignment does not matter. */
template <class Result> struct result {
    static constexpr bool is_bytes = std::is_trivially_copyable_v<Result>;
    static constexpr size_t size = is_bytes ? sizeof(Result) : room<Result>::size;

    template <class Options> static constexpr void describe(Options &options) noexcept
    {
        options.result_size = size;
        options.result_destroy = room<Result>::destructor();
    }

    template <class Work> static void store(Work &&work)
    {
        Result value = work();
        if constexpr (is_bytes) {
            std::memcpy(ts_result(size), address_of(value), size);
        } else if (!ts_has_failed_()) { /* ts destroys only the result of a task that has completed */
            ::new (room<Result>::in(ts_result(size))) Result(std::move(value));
        }
    }
};

template <> struct result<void> {
    template <class Options> static constexpr void describe(Options &options) noexcept
    {
        options.result_size = 0;
        options.result_destroy = nullptr;
    }

    template <class Work> static void store(Work &&work) { work(); }
};

template <class Closure, class Result, class Options> constexpr Options described(Options options) noexcept
{
    Closure::describe(options);
    result<Result>::describe(options);
    return options;
}

template <class Closure, class Result>
TS_HIDDEN_ inline constexpr ts_task_options described_defaults = described<Closure, Result>(ts_task_options{});

/* Returns what start(arg, options) does. The options are NULL where they can be, since that is faster. */
template <class Result, class Body, class Start>
auto start_task(Body &&body, const ts_task_options &given, Start &&start)
{
    using kept = closure<Body, true>;
    return kept::hand_over(std::forward<Body>(body), [&](void *arg) {
        if (unless_defaults(given)) {
            const ts_task_options options = described<kept, Result>(given);
            return start(arg, &options);
        }
        return start(arg, kept::is_packed && std::is_void_v<Result> ? nullptr : &described_defaults<kept, Result>);
    });
}

/* The result of a call that waits, on that caller's stack. */
template <class Result> class outcome
{
  public:
    outcome() noexcept {}
    outcome(const outcome &) = delete;
    ~outcome()
    {
        if (is_set_) {
            value_.~Result();
        }
    }

    template <class Work> void store(Work &&work)
    {
        ::new (address_of(value_)) Result(work());
        is_set_ = true;
    }
    Result take(ts_status status, ts_site where)
    {
        insist(status, where);
        return std::move(value_);
    }

  private:
    union {
        Result value_;
    };
    bool is_set_ = false;
};

template <> class outcome<void>
{
  public:
    template <class Work> void store(Work &&work) { work(); }
    ts_status take(ts_status status, ts_site) { return checked(status); }
};

/* Stands in for a call that has not compiled, so that its one error brings no others. */
struct anything {
    template <class T> operator T() const;
};

template <class Body, class... Arguments> auto result_of()
{
    if constexpr (std::is_invocable_v<std::decay_t<Body> &, Arguments...>) {
        return static_cast<plain<std::invoke_result_t<std::decay_t<Body> &, Arguments...>> *>(nullptr);
    } else {
        return static_cast<void *>(nullptr);
    }
}

/* What a body returns, as a value; void if it cannot be called so. */
template <class Body, class... Arguments>
using result_t = std::remove_pointer_t<decltype(result_of<Body, Arguments...>())>;

/* The function of a task whose body has no parameters. */
template <class Body, class Result> void call_task(void *arg) noexcept
{
    as_body([&] {
        closure<Body, true>::open(arg, [](auto &body) {
            if constexpr (std::is_invocable_v<decltype(body)>) {
                result<Result>::store([&]() -> Result { return static_cast<Result>(body()); });
            } else {
                static_assert(never<Body>, "a task's body takes no parameters: capture what it needs, or declare "
                                           "objects with ts::access_async");
            }
        });
    });
}

} // namespace TS_DIALECT_
} // namespace ts::detail

#endif
