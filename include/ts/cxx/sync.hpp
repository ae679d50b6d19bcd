/* Signals and tokens. A copy of either is another handle of the same one. */
#ifndef TS_CXX_SYNC_HPP
#define TS_CXX_SYNC_HPP

#include <ts/cxx/task.hpp>

namespace ts
{

class signal : public detail::sharer<ts_signal, ts_signal_retain, ts_signal_release>
{
  public:
    signal(call_site where = {}) : signal(ts_signal_options{}, where) {}
    explicit signal(const ts_signal_options &options, call_site where = {})
        : sharer(detail::checked(ts_signal_create_at(detail::text_of(where), &options)))
    {
    }
    explicit signal(ts_signal *handle) noexcept : sharer(handle) {}

    void trigger() const noexcept { ts_signal_trigger(get()); }
    void reset() const noexcept { ts_signal_reset(get()); }
    ts_status wait(call_site where = {}) const
    {
        return detail::checked(ts_signal_wait_at(detail::text_of(where), get()));
    }
    [[nodiscard]] task<> as_task(call_site = {}) const { return task<>(detail::checked(ts_signal_task(get()))); }
};

class token : public detail::sharer<ts_token, ts_token_retain, ts_token_release>
{
  public:
    token(call_site = {}) : sharer(detail::checked(ts_token_create())) {}
    explicit token(ts_token *handle) noexcept : sharer(handle) {}

    [[nodiscard]] token child(call_site = {}) const { return token(detail::checked(ts_token_create_child(get()))); }
    void cancel() const noexcept { ts_token_cancel(get()); }
    bool cancelled() const noexcept { return ts_token_cancelled(get()); }

    /* Stands for any struct of options that has only its token set. */
    template <class Options, class = decltype(Options::token), class = decltype(Options::reserved)>
    operator Options() const noexcept
    {
        Options options{};
        options.token = get();
        return options;
    }
};

/* For as long as it lives, cancelling the token calls the function, which must not throw. */
template <class Function> class [[nodiscard]] on_cancel
{
  public:
    on_cancel(const token &of, Function function, call_site = {})
        : function_(std::move(function)), callback_(detail::checked(ts_token_register(of.get(), call, this)))
    {
    }
    on_cancel(const on_cancel &) = delete;
    on_cancel &operator=(const on_cancel &) = delete;
    ~on_cancel() { ts_token_unregister(callback_); }

    ts_token_callback *get() const noexcept { return callback_; }
    explicit operator bool() const noexcept { return callback_ != nullptr; }

  private:
    static void call(void *self) noexcept { static_cast<on_cancel *>(self)->function_(); }

    Function function_;
    ts_token_callback *callback_;
};

template <class Function> on_cancel(const token &, Function) -> on_cancel<Function>;

} // namespace ts

#endif
