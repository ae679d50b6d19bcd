/* What the rest of ts/ts.hpp is built from: sites, failures, and handles. */
#ifndef TS_CXX_CORE_HPP
#define TS_CXX_CORE_HPP

#include <atomic>
#include <cstdint>
#include <exception>
#include <new>
#include <stdexcept>
#include <ts/cxx/bridge.h>
#include <ts/ts.h>
#include <type_traits>
#include <utility>

/* One program may have files with exceptions and files without. The linker must not take a function of one kind for its
 * twin of the other, so each that differs lies in TS_DIALECT_, or has a parameter whose type does. */
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define TS_EXCEPTIONS_ 1
#define TS_DIALECT_ with_exceptions
#else
#define TS_EXCEPTIONS_ 0
#define TS_DIALECT_ without_exceptions
#endif

/* GCC would keep a plug-in loaded for the sake of a variable here that is not hidden. */
#if defined(__GNUC__) && !defined(_WIN32)
#define TS_HIDDEN_ __attribute__((visibility("hidden")))
#else
#define TS_HIDDEN_
#endif
#ifdef __GNUC__
#define TS_COLD_ __attribute__((cold, noinline))
#else
#define TS_COLD_
#endif

namespace ts
{

/* Thrown for every failure but a body's own exception. One that leaves a body fails it with the same status. */
class error : public std::runtime_error
{
  public:
    error(ts_status status, const char *message) : std::runtime_error(message), status_(status) {}
    ts_status status() const noexcept { return status_; }

  private:
    ts_status status_;
};

/* Stands for any struct of options that has only its name set. */
class named
{
  public:
    explicit named(const char *name) noexcept : name_(name) {}

    template <class Options, class = decltype(Options::name), class = decltype(Options::reserved)>
    operator Options() const noexcept
    {
        Options options{};
        options.name = name_;
        return options;
    }

  private:
    const char *name_;
};

namespace detail
{
struct no_argument {
};
} // namespace detail

/* Where a call was made. A function of yours can take one as `ts::site where = {}`, and pass it on. */
struct site {
    site(detail::no_argument = {}, const char *in_file = __builtin_FILE(), unsigned at_line = __builtin_LINE()) noexcept
        : file(in_file), line(at_line)
    {
    }
    const char *file;
    unsigned line;
};

namespace detail
{
inline namespace TS_DIALECT_
{

/* The same, as the functions here take it. */
struct call_site : site {
    call_site(site where = {}) noexcept : site(where) {}
};

} // namespace TS_DIALECT_

template <class T> using plain = std::remove_cv_t<std::remove_reference_t<T>>;
template <class T> constexpr bool never = false;
constexpr size_t malloc_alignment = 16;

/* The default for options where speed counts. Zeroing them on the stack would take longer than some calls do. */
template <class Options> TS_HIDDEN_ inline constexpr Options defaults{};

template <class Options> const Options *unless_defaults(const Options &options) noexcept
{
    return &options == &defaults<Options> ? nullptr : &options;
}

/* Owns a C handle. */
template <class Handle, void (*end)(Handle *)> class owner
{
  public:
    owner(owner &&other) noexcept : handle_(other.release()) {}
    owner &operator=(owner &&other) noexcept
    {
        const owner former(std::exchange(handle_, other.release()));
        return *this;
    }
    ~owner()
    {
        if (handle_) {
            end(handle_);
        }
    }

    Handle *get() const noexcept { return handle_; }
    [[nodiscard]] Handle *release() noexcept { return std::exchange(handle_, nullptr); }
    explicit operator bool() const noexcept { return handle_ != nullptr; }

  protected:
    explicit owner(Handle *handle) noexcept : handle_(handle) {}

  private:
    Handle *handle_;
};

/* Shares a counted one. */
template <class Handle, Handle *(*retain)(Handle *), void (*end)(Handle *)> class sharer : public owner<Handle, end>
{
  public:
    sharer(const sharer &other) noexcept : owner<Handle, end>(retain(other.get())) {}
    sharer(sharer &&) noexcept = default;
    sharer &operator=(sharer other) noexcept
    {
        owner<Handle, end>::operator=(std::move(other));
        return *this;
    }

  protected:
    explicit sharer(Handle *handle) noexcept : owner<Handle, end>(handle) {}
};

/* Room for a T in memory that is aligned as by malloc. */
template <class T> struct room {
    static constexpr size_t size = sizeof(T) + (alignof(T) > malloc_alignment ? alignof(T) - malloc_alignment : 0);

    static void *in(const void *memory) noexcept
    {
        const size_t past = alignof(T) > malloc_alignment ? reinterpret_cast<uintptr_t>(memory) % alignof(T) : 0;
        return const_cast<char *>(static_cast<const char *>(memory)) + (past ? alignof(T) - past : 0);
    }
    static T &value(const void *memory) noexcept { return *std::launder(static_cast<T *>(in(memory))); }
    static void destroy(void *memory) noexcept { value(memory).~T(); }
    static constexpr ts_destroy_fn destructor() noexcept
    {
        return std::is_trivially_destructible_v<T> ? nullptr : destroy;
    }
};

/* What cannot have an address taken by `&`. */
template <class T> void *address_of(T &value) noexcept
{
    return const_cast<void *>(static_cast<const void *>(__builtin_addressof(value)));
}

inline namespace TS_DIALECT_
{

inline ts_site text_of(call_site where) noexcept { return ts_site_of_(where.file, where.line); }

/* The same, sooner for the first site that asks with this Key, which is a lambda's type. Whoever sets `text` alone sets
 * `key`, so the two agree. Audit would take the cache for an order between its users. */
template <class Key> TS_HIDDEN_ inline ts_site text_for(call_site where) noexcept
{
#ifdef TS_AUDIT
    return text_of(where);
#else
    static std::atomic<uint64_t> key;
    static std::atomic<ts_site> text;
    const uint64_t own_key = reinterpret_cast<uintptr_t>(where.file) + (uint64_t{where.line} << 48);
    const uint64_t known = key.load(std::memory_order_acquire);
    if (known == own_key) {
        return text.load(std::memory_order_relaxed);
    }
    const ts_site own_text = text_of(where);
    ts_site none = nullptr;
    if (!known && text.compare_exchange_strong(none, own_text, std::memory_order_relaxed)) {
        key.store(own_key, std::memory_order_release);
    }
    return own_text;
#endif
}

/* ---- Failures on their way to the caller ---- */

inline std::exception_ptr collect_cause() noexcept
{
    std::exception_ptr cause;
    ts_collect_cause_(
        [](void *to, const void *from) {
            *static_cast<std::exception_ptr *>(to) = *static_cast<const std::exception_ptr *>(from);
            return TS_OK;
        },
        &cause);
    return cause;
}

/* Passes on the failure of the latest call. `own` is an exception that the caller has caught on that call's behalf. */
TS_COLD_ inline void pass_on([[maybe_unused]] ts_status status, [[maybe_unused]] const std::exception_ptr &own = {})
{
#if TS_EXCEPTIONS_
    if (const std::exception_ptr cause = collect_cause(); own || cause) {
        std::rethrow_exception(own ? own : cause);
    }
    throw error(status, ts_error_message());
#else
    collect_cause();
#endif
}

inline ts_status checked(ts_status status)
{
    if (status != TS_OK) {
        pass_on(status);
    }
    return status;
}

template <class Handle> Handle *checked(Handle *handle)
{
    if (!handle) {
        pass_on(ts_error_status());
    }
    return handle;
}

/* For a call that has a value to return, so no way to return a status. */
inline void insist(ts_status status, ts_site where)
{
    if (status != TS_OK) {
        pass_on(status);
        ts_fail_fatally_(where, ts_error_message());
        std::terminate();
    }
}

/* ---- Exceptions on their way out of user code ---- */

#if TS_EXCEPTIONS_
TS_COLD_ inline void fail_with_current_exception() noexcept
{
    const auto settle = [](ts_status status, const char *message) {
        ts_fail_because_(status, message, new (std::nothrow) std::exception_ptr(std::current_exception()),
                         [](void *cause) { delete static_cast<std::exception_ptr *>(cause); });
    };
    try {
        throw;
    } catch (const error &thrown) {
        settle(thrown.status(), thrown.what());
    } catch (const std::exception &thrown) {
        settle(TS_FAILED, thrown.what());
    } catch (...) {
        settle(TS_FAILED, "");
    }
}
#endif

/* Calls user code in a body, which an exception fails. */
template <class Work> void as_body(Work &&work) noexcept
{
#if TS_EXCEPTIONS_
    try {
        work();
    } catch (...) {
        fail_with_current_exception();
    }
#else
    work();
#endif
}

/* User code that ts calls on the caller's behalf, outside any body. Its first exception is kept for the caller. */
template <class Work> struct errand {
    Work work;
    mutable std::exception_ptr thrown;

    template <class... Arguments> ts_status operator()(Arguments... arguments) const noexcept
    {
#if TS_EXCEPTIONS_
        try {
            work(arguments...);
        } catch (...) {
            thrown = thrown ? thrown : std::current_exception();
            return TS_FAILED;
        }
#else
        work(arguments...);
#endif
        return TS_OK;
    }

    static ts_status construct(void *to, const void *self) noexcept { return (*static_cast<const errand *>(self))(to); }

    /* The outcome of the call that it was given to. */
    ts_status checked(ts_status status) const
    {
        if (status != TS_OK || thrown) {
            pass_on(status, thrown);
        }
        return status;
    }
    template <class Handle> Handle *checked(Handle *handle) const
    {
        checked(handle ? TS_OK : ts_error_status());
        return handle;
    }
};

template <class Work> errand<Work> make_errand(Work work) { return {std::move(work), {}}; }

} // namespace TS_DIALECT_
} // namespace detail

using detail::call_site;

/* ts_scheduler_create and ts_scheduler_destroy. */
class scheduler
{
  public:
    explicit scheduler(const ts_scheduler_config &config = {}, call_site = {})
        : is_running_(detail::checked(ts_scheduler_create(&config)) == TS_OK)
    {
    }
    scheduler(const scheduler &) = delete;
    scheduler &operator=(const scheduler &) = delete;
    ~scheduler()
    {
        if (is_running_) {
            ts_scheduler_destroy();
        }
    }

    explicit operator bool() const noexcept { return is_running_; }

  private:
    bool is_running_;
};

} // namespace ts

#endif
