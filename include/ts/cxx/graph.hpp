/* Graphs and their nodes. */
#ifndef TS_CXX_GRAPH_HPP
#define TS_CXX_GRAPH_HPP

#include <ts/cxx/guarded.hpp>

namespace ts
{

/* Among the objects of graph::add_each, one of which the body touches only the items of its range. */
template <class T> class each : public object<T>
{
  public:
    explicit each(object<T> whole) noexcept : object<T>(whole) {}
};

template <class Handle> each(Handle &&) -> each<detail::held_by<Handle>>;

template <class T> class versioned;

namespace detail
{

template <class T> struct handle_traits<each<T>> {
    using type = T;
    static ts_use use(const each<T> &handle, bool writes) noexcept
    {
        return {handle.get(), writes ? TS_MODE_WRITE_EACH : TS_MODE_READ_EACH};
    }
};
template <class T> struct handle_traits<const each<T>> : handle_traits<each<T>> {
};
template <class T> constexpr bool is_each<each<T>> = true;

/* Whether a T begins with a size_t called `count`, or is one. */
template <class T, class = void> constexpr bool begins_with_count = std::is_same_v<T, size_t>;
template <class T>
constexpr bool begins_with_count<T, std::enable_if_t<std::is_same_v<decltype(T::count), size_t>>> = [] {
    if constexpr (std::is_standard_layout_v<T>) {
        return offsetof(T, count) == 0;
    } else {
        return false;
    }
}();

/* The object that says how many items there are. */
struct item_count {
    template <class Handle> item_count(const Handle &items) noexcept
    {
        if constexpr (begins_with_count<plain<held_by<Handle>>>) {
            handle = items.get();
        } else {
            static_assert(never<Handle>, "the number of items is a ts::guarded<size_t>, or an object whose value is a "
                                         "standard-layout struct that begins with `size_t count`");
        }
    }
    ts_guarded *handle = nullptr;
};

} // namespace detail

/* Refers to a node, which its graph owns. */
template <class Result = void> class node
{
  public:
    node() noexcept = default;
    explicit node(ts_graph_node *handle) noexcept : handle_(handle) {}
    template <class Other, class = std::enable_if_t<std::is_void_v<Result> && !detail::never<Other>>>
    node(node<Other> other) noexcept : handle_(other.get())
    {
    }

    ts_graph_node *get() const noexcept { return handle_; }
    explicit operator bool() const noexcept { return handle_ != nullptr; }

    /* Explicit edges, to a node or to the one of that name. Each returns this node. */
    node after(node<> other, call_site where = {}) const
    {
        return edge(ts_graph_node_after(handle_, other.get()), where);
    }
    node before(node<> other, call_site where = {}) const
    {
        return edge(ts_graph_node_before(handle_, other.get()), where);
    }
    node after(const char *name, const ts_graph_edge_options &options = {}, call_site where = {}) const
    {
        return edge(ts_graph_node_after_named(handle_, name, &options), where);
    }
    node before(const char *name, const ts_graph_edge_options &options = {}, call_site where = {}) const
    {
        return edge(ts_graph_node_before_named(handle_, name, &options), where);
    }

    /* What the body returns, as an object for later nodes to read. */
    auto result(call_site = {}) const
    {
        if constexpr (std::is_void_v<Result>) {
            static_assert(detail::never<Result>, "this node's body returns nothing");
            return detail::anything();
        } else {
            return object<const Result>(detail::checked(ts_graph_node_result(handle_, sizeof(Result))));
        }
    }

    ts_status remove(call_site = {})
    {
        const ts_status status = detail::checked(ts_graph_node_remove(handle_));
        handle_ = status == TS_OK ? nullptr : handle_;
        return status;
    }

  private:
    node edge(ts_status status, call_site) const
    {
        detail::checked(status);
        return *this;
    }

    ts_graph_node *handle_ = nullptr;
};

/* Declare it after the objects that it uses, so that it is destroyed before them. */
class graph : public detail::owner<ts_graph, ts_graph_destroy>
{
  public:
    graph(call_site where = {}) : graph(ts_graph_options{}, where) {}
    explicit graph(const ts_graph_options &options, call_site where = {})
        : owner(detail::checked(ts_graph_create_at(detail::text_of(where), &options)))
    {
    }
    explicit graph(ts_graph *handle) noexcept : owner(handle) {}

    template <class Body, class... Rest>
    auto add(ts_graph_node_options options, Body &&body, detail::first_of<Body> first = {}, Rest &&...rest)
    {
        using declared = detail::declaration<Body>;
        using Result = typename declared::result;
        detail::refuse_status<Result>();
        if constexpr (!std::is_void_v<Result>) {
            static_assert(std::is_trivially_copyable_v<Result> && alignof(Result) <= 64,
                          "a node can return only plain bytes: have it write anything else to a ts::guarded");
        }
        return node<Result>(detail::with_uses<declared, ts_graph_node *>(
            [&](auto uses) {
                using kept = std::conditional_t<detail::never<decltype(uses)>, void, detail::closure<Body, false>>;
                options = detail::described<kept, Result>(options);
                return kept::hand_over(std::forward<Body>(body), [&](void *arg) {
                    return ts_graph_add_at(detail::text_of(first.where), get(), uses, declared::count,
                                           detail::call_with_objects<declared, kept>, arg, &options);
                });
            },
            first.use, rest...));
    }

    template <class Body, class... Rest, class = detail::unless_options<Body, ts_graph_node_options>>
    auto add(Body &&body, detail::first_of<Body> first = {}, Rest &&...rest)
    {
        return add(ts_graph_node_options{}, std::forward<Body>(body), first, rest...);
    }

    /* An item-wise node. After its objects, the body takes (size_t begin, size_t end). */
    template <class Body, class... Rest>
    node<> add_each(ts_graph_node_options options, detail::item_count items, Body &&body,
                    detail::first_of<Body, true> first = {}, Rest &&...rest)
    {
        using declared = detail::declaration<Body, true>;
        return node<>(detail::with_uses<declared, ts_graph_node *>(
            [&](auto uses) {
                using kept = std::conditional_t<detail::never<decltype(uses)>, void, detail::closure<Body, false>>;
                const ts_each_fn fn = [](void *const objects[], size_t begin, size_t end, void *arg) {
                    detail::as_body([&] {
                        kept::open(arg, [&](const auto &shared) { declared::call(shared, objects, begin, end); });
                    });
                };
                kept::describe(options);
                return kept::hand_over(std::forward<Body>(body), [&](void *arg) {
                    return ts_graph_add_each_at(detail::text_of(first.where), get(), items.handle, uses,
                                                declared::count, fn, arg, &options);
                });
            },
            first.use, rest...));
    }

    template <class Items, class Body, class... Rest, class = detail::unless_options<Items, ts_graph_node_options>>
    node<> add_each(const Items &items, Body &&body, detail::first_of<Body, true> first = {}, Rest &&...rest)
    {
        return add_each(ts_graph_node_options{}, items, std::forward<Body>(body), first, rest...);
    }

    template <class T>
    node<> add_publish(const versioned<T> &state, const ts_graph_node_options &options = {}, call_site where = {})
    {
        return node<>(detail::checked(ts_graph_add_publish_at(detail::text_of(where), get(), state.get(), &options)));
    }

    ts_status clear(call_site = {}) { return detail::checked(ts_graph_clear(get())); }
    ts_status compile(const ts_compile_options &options = {}, call_site = {})
    {
        return detail::checked(ts_graph_compile(get(), &options));
    }

    ts_status run(const ts_run_options &options = detail::defaults<ts_run_options>, call_site where = {}) const
    {
        return detail::checked(ts_graph_run_at(detail::text_of(where), get(), detail::unless_defaults(options)));
    }
    [[nodiscard]] task<> run_async(const ts_run_options &options = {}, call_site where = {}) const
    {
        return task<>(detail::checked(ts_graph_run_async_at(detail::text_of(where), get(), &options)), true);
    }
};

} // namespace ts

#endif
