/* Tasks and groups. */
#ifndef TS_CXX_TASK_HPP
#define TS_CXX_TASK_HPP

#include <chrono>
#include <ts/cxx/closure.hpp>

namespace ts
{

/* Destroying it lets an unfinished task carry on. But if an exception is what destroys it, it waits first for a task
 * that `borrows`: the join that was skipped may be all that kept the task from outliving what it refers to. */
template <class Result = void> class task : public detail::owner<ts_task, ts_task_release>
{
  public:
    task() noexcept : owner(nullptr) {}
    explicit task(ts_task *handle, bool borrows = false) noexcept : owner(handle), borrows_(borrows) {}
    task(task &&) noexcept = default;
    task &operator=(task &&) noexcept = default;
    ~task()
    {
        if (get() && borrows_ && std::uncaught_exceptions() > 0 && !ts_is_guarded_() && !done()) {
            ts_await_at("the destructor of a ts::task, during an exception", get());
        }
    }

    /* Waits, moves the result out, and leaves the handle empty. Without a result it returns the status. */
    auto join(call_site where = {})
    {
        const ts_site text = detail::text_of(where);
        if constexpr (std::is_void_v<Result>) {
            return detail::checked(ts_join_at(text, release()));
        } else if constexpr (detail::result<Result>::is_bytes) {
            alignas(Result) unsigned char bytes[sizeof(Result)];
            detail::insist(ts_join_result_at(text, release(), bytes, sizeof bytes), text);
            return Result(std::move(*std::launder(reinterpret_cast<Result *>(bytes))));
        } else {
            const task spent(release());
            detail::insist(ts_await_at(text, spent.get()), text);
            return Result(std::move(detail::room<Result>::value(ts_task_result(spent.get()))));
        }
    }

    /* Waits, and says how the task settled. Never throws, and keeps the handle. */
    ts_status wait(call_site where = {}) const noexcept
    {
        const ts_status status = ts_await_at(detail::text_of(where), get());
        if (status != TS_OK) {
            detail::collect_cause();
        }
        return status;
    }

    bool done() const noexcept { return ts_poll(get()) != TS_PENDING; }

    void detach() noexcept
    {
        if (get()) {
            ts_detach(release());
        }
    }

  private:
    bool borrows_ = false;
};

template <class Body>
[[nodiscard]] task<detail::result_t<Body>>
launch(Body &&body, const ts_task_options &options = detail::defaults<ts_task_options>, call_site where = {})
{
    using Result = detail::result_t<Body>;
    const ts_site text = detail::text_for<std::decay_t<Body>>(where);
    return task<Result>(detail::start_task<Result>(std::forward<Body>(body), options,
                                                   [&](void *arg, const auto *all) {
                                                       return ts_launch_at(text, detail::call_task<Body, Result>, arg,
                                                                           all);
                                                   }),
                        detail::captures<Body>);
}

template <class Count, class Unit, class Body>
[[nodiscard]] task<detail::result_t<Body>> launch_after(std::chrono::duration<Count, Unit> delay, Body &&body,
                                                        const ts_task_options &options = {}, call_site where = {})
{
    using Result = detail::result_t<Body>;
    const double wanted = std::chrono::duration<double, std::nano>(delay).count();
    const uint64_t delay_ns = wanted >= 0x1p64 ? UINT64_MAX : wanted > 0 ? static_cast<uint64_t>(wanted) : 0;
    return task<Result>(detail::start_task<Result>(std::forward<Body>(body), options,
                                                   [&](void *arg, const auto *all) {
                                                       return ts_launch_after_at(detail::text_of(where), delay_ns,
                                                                                 detail::call_task<Body, Result>, arg,
                                                                                 all);
                                                   }),
                        detail::captures<Body>);
}

/* Returns what the body does, or else the status. */
template <class Body> auto blocking_call(Body &&body, call_site where = {})
{
    detail::outcome<detail::result_t<Body>> outcome;
    auto call = [&] { outcome.store(body); };
    const ts_site text = detail::text_of(where);
    const ts_task_fn fn = [](void *arg) { detail::as_body(*static_cast<decltype(call) *>(arg)); };
    return outcome.take(ts_blocking_call_at(text, fn, &call), text);
}

/* Destroying it waits for the members. */
class group : public detail::owner<ts_group, ts_group_destroy>
{
  public:
    group(call_site where = {}) : group(ts_group_options{}, where) {}
    explicit group(const ts_group_options &options, call_site where = {})
        : owner(detail::checked(ts_group_create_at(detail::text_of(where), &options)))
    {
    }
    explicit group(ts_group *handle) noexcept : owner(handle) {}

    template <class Body>
    ts_status launch(Body &&body, const ts_task_options &options = detail::defaults<ts_task_options>,
                     call_site where = {}) const
    {
        detail::refuse_status<detail::result_t<Body>>();
        const ts_site text = detail::text_for<std::decay_t<Body>>(where);
        return detail::start_task<void>(std::forward<Body>(body), options, [&](void *arg, const auto *all) {
            return ts_group_launch_at(text, get(), detail::call_task<Body, void>, arg, all);
        });
    }

    /* The members share the body, which takes an index. */
    template <class Body>
    ts_status launch_bulk(size_t count, Body &&body, const ts_task_options &options = detail::defaults<ts_task_options>,
                          call_site where = {}) const
    {
        using kept = detail::closure<Body, true>;
        if constexpr (std::is_invocable_v<const typename kept::type &, size_t>) {
            detail::refuse_status<detail::result_t<Body, size_t>>();
            const ts_index_fn fn = [](size_t index, void *arg) {
                detail::as_body([&] { kept::open(arg, [&](const auto &shared) { shared(index); }); });
            };
            return detail::start_task<void>(std::forward<Body>(body), options, [&](void *arg, const auto *all) {
                return ts_group_launch_bulk_at(detail::text_of(where), get(), count, fn, arg, all);
            });
        } else {
            static_assert(detail::never<Body>, "the body of a bulk launch takes a size_t, and cannot be mutable, since "
                                               "its members share it");
            return TS_INVALID;
        }
    }

    ts_status wait(call_site where = {}) const
    {
        return detail::checked(ts_group_wait_at(detail::text_of(where), get()));
    }
};

} // namespace ts

#endif
