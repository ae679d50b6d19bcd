/* Staged writes: recorders, Deferred and Versioned. */
#ifndef TS_CXX_JOURNAL_HPP
#define TS_CXX_JOURNAL_HPP

#include <ts/cxx/guarded.hpp>

namespace ts
{
namespace detail
{

/* Where an exception has skipped the commit, a report of the commands that are left would hide it. */
inline void end_deferred(ts_deferred *handle)
{
    if (std::uncaught_exceptions() > 0) {
        ts_deferred_give_up_(handle);
    }
    ts_deferred_destroy(handle);
}

inline void end_versioned(ts_versioned *handle)
{
    if (std::uncaught_exceptions() > 0) {
        ts_versioned_give_up_(handle);
    }
    ts_versioned_destroy(handle);
}

} // namespace detail

/* Among a node's objects, it declares that the node stages, and the body takes a `ts::recorder<T> &`. */
template <class T> class recorder : public detail::owner<ts_recorder, ts_recorder_destroy>
{
  public:
    recorder() noexcept : owner(nullptr) {}
    explicit recorder(ts_recorder *handle) noexcept : owner(handle) {}

    /* The command takes a `T &`. If it will be replayed, it must leave its captures as they are. */
    template <class Command>
    ts_status stage(Command &&command, const ts_stage_options &options = detail::defaults<ts_stage_options>,
                    call_site where = {}) const
    {
        using type = std::decay_t<Command>;
        if constexpr (!std::is_invocable_v<type &, T &> || std::is_invocable_v<type &, T>) {
            static_assert(detail::never<Command>, "a command takes one parameter, the value to write, as `T &`");
            return TS_INVALID;
        } else if constexpr (std::is_trivially_destructible_v<type> && alignof(type) <= detail::malloc_alignment) {
            return stage_as<type>(std::forward<Command>(command), detail::unless_defaults(options), where);
        } else {
            ts_stage_options all = options;
            all.alignment = alignof(type) > detail::malloc_alignment ? alignof(type) : 0;
            all.destroy = std::is_trivially_destructible_v<type> ? nullptr : detail::destroy<type>;
            return stage_as<type>(std::forward<Command>(command), &all, where);
        }
    }

  private:
    template <class Type, class Command>
    ts_status stage_as(Command &&command, const ts_stage_options *options, call_site) const
    {
        const ts_command_fn fn = [](void *value, void *payload) {
            detail::as_body([&] { detail::argument<Type>::from(payload)(detail::argument<T>::from(value)); });
        };
        void *payload = ts_stage_begin(get(), fn, sizeof(Type), options);
        if (!payload) {
            return detail::checked(ts_error_status());
        }
        const auto maker = detail::make_errand([&] { ::new (payload) Type(std::forward<Command>(command)); });
        const ts_status status = maker();
        (status == TS_OK ? ts_stage_end : ts_stage_abandon)(payload);
        return maker.checked(status);
    }
};

/* Among a node's objects, it declares that the node commits, and the body takes a `ts::deferred<T> &`. */
template <class T> class deferred : public detail::owner<ts_deferred, detail::end_deferred>
{
  public:
    explicit deferred(object<T> target, const ts_deferred_options &options = {}, call_site where = {})
        : owner(detail::checked(ts_deferred_create_at(detail::text_of(where), target.get(), &options)))
    {
    }
    explicit deferred(ts_deferred *handle) noexcept : owner(handle) {}

    [[nodiscard]] recorder<T> create_recorder(const ts_recorder_options &options = {}, call_site where = {}) const
    {
        return recorder<T>(detail::checked(ts_deferred_create_recorder_at(detail::text_of(where), get(), &options)));
    }

    ts_status commit(const ts_commit_options &options = {}, call_site where = {}) const
    {
        return detail::checked(ts_deferred_commit_at(detail::text_of(where), get(), &options));
    }
    [[nodiscard]] task<> commit_async(const ts_commit_options &options = {}, call_site where = {}) const
    {
        return task<>(detail::checked(ts_deferred_commit_async_at(detail::text_of(where), get(), &options)));
    }
    ts_status discard(call_site where = {}) const
    {
        return detail::checked(ts_deferred_discard_at(detail::text_of(where), get()));
    }
};

template <class T> deferred(guarded<T> &, const ts_deferred_options & = {}) -> deferred<T>;

/* Each replica is constructed from the same arguments, and copied by assignment where the options ask for a copy. */
template <class T> class versioned : public detail::owner<ts_versioned, detail::end_versioned>
{
  public:
    versioned(call_site where = {}) : owner(create<false>({}, where)) {}
    explicit versioned(const ts_versioned_options &options, call_site where = {}) : owner(create<true>(options, where))
    {
    }

    template <class A, TS_ARGUMENT_TYPES_, class = detail::unless_own<A, ts_versioned_options, versioned>>
    explicit versioned(A &&a, TS_ARGUMENTS_, call_site where = {})
        : owner(create<false>({}, where, a, b, c, d, e, f, g, h))
    {
    }

    template <class A, TS_ARGUMENT_TYPES_, class = detail::unless_own<A, ts_versioned_options, site>>
    versioned(const ts_versioned_options &options, A &&a, TS_ARGUMENTS_, call_site where = {})
        : owner(create<true>(options, where, a, b, c, d, e, f, g, h))
    {
    }

    object<const T> front(call_site = {}) const { return object<const T>(detail::checked(ts_versioned_front(get()))); }
    object<const T> previous(call_site = {}) const
    {
        return object<const T>(detail::checked(ts_versioned_previous(get())));
    }

    ts_front_info info(call_site where = {}) const
    {
        ts_front_info found{};
        const ts_site text = detail::text_of(where);
        detail::insist(ts_versioned_info_at(text, get(), &found), text);
        return found;
    }

    [[nodiscard]] recorder<T> create_recorder(const ts_recorder_options &options = {}, call_site where = {}) const
    {
        return recorder<T>(detail::checked(ts_versioned_create_recorder_at(detail::text_of(where), get(), &options)));
    }

    ts_status publish(const ts_publish_options &options = {}, call_site where = {}) const
    {
        return detail::checked(ts_versioned_publish_at(detail::text_of(where), get(), &options));
    }
    [[nodiscard]] task<> publish_async(const ts_publish_options &options = {}, call_site where = {}) const
    {
        return task<>(detail::checked(ts_versioned_publish_async_at(detail::text_of(where), get(), &options)));
    }
    ts_status discard(call_site where = {}) const
    {
        return detail::checked(ts_versioned_discard_at(detail::text_of(where), get()));
    }

  private:
    static void assign(void *to, const void *from, void *) noexcept
    {
        *static_cast<T *>(to) = *static_cast<const T *>(from);
    }

    template <bool may_copy, class... Arguments>
    static ts_versioned *create(ts_versioned_options options, call_site where, Arguments &...all)
    {
        const ts_site text = detail::text_of(where);
        if (options.user) {
            ts_fail_fatally_(text, "ts::versioned needs the `user` of its options for itself");
        }
        const auto maker = detail::make_errand([&](void *at) { detail::construct<T>(at, all...); });
        options.initial = nullptr;
        options.user = detail::address_of(maker);
        options.init = [](void *value, void *user) { return decltype(maker)::construct(value, user); };
        options.destroy = std::is_trivially_destructible_v<T> ? nullptr : detail::destroy<T>;
        options.alignment = options.alignment > alignof(T) ? options.alignment : alignof(T);
        if constexpr (may_copy && std::is_copy_assignable_v<T>) {
            const bool copies =
                options.resync == TS_RESYNC_COPY || (options.keep_previous && options.resync == TS_RESYNC_REPLAY);
            options.copy = copies && !options.copy ? assign : options.copy;
        }
        return maker.checked(ts_versioned_create_at(text, sizeof(T), &options));
    }
};

namespace detail
{

/* A body gets a handle of its own, which gives the C handle back before it can end it. */
template <class Handle, class Plain> struct lent {
    Handle handle;
    explicit lent(void *object) noexcept : handle(static_cast<Plain *>(object)) {}
    ~lent() { static_cast<void>(handle.release()); }
    operator Handle &() noexcept { return handle; }

    static lent from(void *object) noexcept { return lent(object); }
};

template <class Handle, auto use_of> struct journal_traits {
    using type = Handle;
    static ts_use use(const Handle &handle, bool) noexcept { return use_of(handle.get()); }
};

template <class T> struct handle_traits<recorder<T>> : journal_traits<recorder<T>, ts_recorder_use> {
};
template <class T> struct handle_traits<const recorder<T>> : handle_traits<recorder<T>> {
};
template <class T> struct argument<recorder<T>> : lent<recorder<T>, ts_recorder> {
};
template <class T> constexpr bool is_journal<recorder<T>> = true;

template <class T> struct handle_traits<deferred<T>> : journal_traits<deferred<T>, ts_deferred_use> {
};
template <class T> struct handle_traits<const deferred<T>> : handle_traits<deferred<T>> {
};
template <class T> struct argument<deferred<T>> : lent<deferred<T>, ts_deferred> {
};

} // namespace detail
} // namespace ts

#endif
