/* Reads a body's uses from its parameters, and checks them against the objects that it is given. */
#ifndef TS_CXX_DECLARATION_HPP
#define TS_CXX_DECLARATION_HPP

#include <array>
#include <ts/cxx/closure.hpp>
#include <tuple>

namespace ts::detail
{

/* Specialised for each type of handle: `type` is what the body gets a reference to, and use(handle, writes) the use. */
template <class Handle> struct handle_traits {
    using type = void;
};

/* How objects[i] becomes a parameter. */
template <class T> struct argument {
    static T &from(void *object) noexcept { return *std::launder(static_cast<T *>(object)); }
};

/* ---- A body's parameters ---- */

template <class... Parameters> struct parameter_list {
    static constexpr bool is_known = true;
    static constexpr size_t count = sizeof...(Parameters);
    template <size_t index> using at = std::tuple_element_t<index, std::tuple<Parameters...>>;
    template <class Body> using result = result_t<Body, Parameters...>;
};

struct unknown_parameters : parameter_list<> {
    static constexpr bool is_known = false;
};

template <class R, class... P> parameter_list<P...> parameters_in(R (*)(P...));
template <class R, class C, class... P> parameter_list<P...> parameters_in(R (C::*)(P...));
template <class R, class C, class... P> parameter_list<P...> parameters_in(R (C::*)(P...) const);
template <class Body> auto parameters_of(Body *, int) -> decltype(parameters_in(&Body::operator()));
template <class R, class... P> parameter_list<P...> parameters_of(R (**)(P...), int);
template <class R, class... P> parameter_list<P...> parameters_of(R (**)(P...) noexcept, int);
unknown_parameters parameters_of(const void *, long);

enum class fault {
    none,
    unknown,
    count,
    range,
    not_a_handle,
    by_value,
    type,
    read_only,
    each_elsewhere,
    whole_write,
    shared_mutable
};

/* With `auto` it is compiled at once, while the compiler can still name the user's line. */
template <fault found> auto report()
{
    static_assert(found != fault::unknown,
                  "ts cannot read this body's parameters. It must be a function or a lambda, and they cannot be "
                  "`auto`. Only this call's options, or ts::named, may come before it");
    static_assert(found != fault::count, "the body must have one parameter for each object that follows it");
    static_assert(found != fault::range, "an item-wise body ends with the parameters (size_t begin, size_t end)");
    static_assert(found != fault::not_a_handle, "only objects can follow a body, such as a ts::guarded<T> or a "
                                                "versioned's front(): capture anything else, and put options first");
    static_assert(found != fault::by_value, "a body takes an object as `const T &` to read it, or `T &` to write it");
    static_assert(found != fault::type, "a parameter's type is not that of its object: are they in the same order?");
    static_assert(found != fault::read_only, "the body writes an object that can only be read: take it as `const T &`");
    static_assert(found != fault::each_elsewhere, "ts::each is only for the objects of graph::add_each");
    static_assert(found != fault::whole_write, "an item-wise body writes only its own items: pass ts::each(object)");
    static_assert(found != fault::shared_mutable, "an item-wise body runs on several threads, so it cannot be mutable");
}

template <class Handle> constexpr bool is_each = false;
template <class Handle> constexpr bool is_journal = false;

/* The declaration of a body, which for an item-wise node has two more parameters. */
template <class Body, bool is_item_wise = false> struct declaration {
    using self = declaration;
    using body = std::decay_t<Body>;
    using parameters = decltype(parameters_of(static_cast<body *>(nullptr), 0));
    using result = typename parameters::template result<Body>;
    static constexpr size_t extra = is_item_wise ? 2 : 0;
    static constexpr size_t count = parameters::count > extra ? parameters::count - extra : 0;

    template <size_t index> using parameter = typename parameters::template at<index>;
    template <size_t index> using value = std::remove_reference_t<parameter<index>>;

    template <size_t... index> static constexpr fault fault_of_body(std::index_sequence<index...>)
    {
        if constexpr (!parameters::is_known) {
            return fault::unknown;
        } else if constexpr (is_item_wise && !std::is_invocable_v<body &, parameter<index>..., size_t, size_t>) {
            return fault::range;
        } else if constexpr (is_item_wise && !std::is_invocable_v<const body &, parameter<index>..., size_t, size_t>) {
            return fault::shared_mutable;
        } else {
            return (std::is_lvalue_reference_v<parameter<index>> && ...) ? fault::none : fault::by_value;
        }
    }
    static constexpr fault own_fault = fault_of_body(std::make_index_sequence<count>());

    template <size_t index, class Handle> static constexpr fault fault_of()
    {
        using held = typename handle_traits<std::remove_reference_t<Handle>>::type;
        if constexpr (std::is_void_v<held>) {
            return fault::not_a_handle;
        } else if constexpr (index >= count) {
            return fault::count;
        } else if constexpr (!std::is_same_v<plain<held>, plain<value<index>>>) {
            return fault::type;
        } else if constexpr (std::is_const_v<held> && !std::is_const_v<value<index>>) {
            return fault::read_only;
        } else if constexpr (is_each<plain<Handle>>) {
            return is_item_wise ? fault::none : fault::each_elsewhere;
        } else {
            const bool writes = !std::is_const_v<value<index>> && !is_journal<plain<Handle>>;
            return is_item_wise && writes ? fault::whole_write : fault::none;
        }
    }

    /* The first fault, given the handles from parameter `first` on. */
    template <size_t first, class... Handles, size_t... index>
    static constexpr fault fault_with(std::index_sequence<index...>)
    {
        const fault found[] = {own_fault, fault_of<first + index, Handles>()...,
                               first + sizeof...(Handles) == count ? fault::none : fault::count};
        for (const fault each : found) {
            if (each != fault::none) {
                return each;
            }
        }
        return fault::none;
    }

    template <size_t index, class Handle> static ts_use use_of(Handle &handle) noexcept
    {
        return handle_traits<Handle>::use(handle, !std::is_const_v<value<index>>);
    }

    template <class Callable, size_t... index, class... Range>
    static decltype(auto) call(std::index_sequence<index...>, Callable &callable,
                               [[maybe_unused]] void *const objects[], Range... range)
    {
        return callable(argument<std::remove_const_t<value<index>>>::from(objects[index])..., range...);
    }

    /* Calls the body with the values in `objects`. */
    template <class Callable, class... Range>
    static result call(Callable &callable, void *const objects[], Range... range)
    {
        return call(std::make_index_sequence<count>(), callable, objects, range...);
    }
};

inline namespace TS_DIALECT_
{

/* No default argument can follow a call's objects. So the first of them converts to this, which notes the site. */
template <class Declaration> struct first_object {
    first_object(call_site at = {}) noexcept : where(at)
    {
        report<Declaration::own_fault == fault::none && Declaration::count == 1 ? fault::count : fault::none>();
    }

    template <class Handle, class = std::enable_if_t<!std::is_same_v<plain<Handle>, first_object>>>
    first_object(Handle &&handle, call_site at = {}) noexcept : where(at)
    {
        constexpr fault found = Declaration::template fault_of<0, Handle>();
        if constexpr (Declaration::own_fault == fault::none && found == fault::none) {
            use = Declaration::template use_of<0>(handle);
        } else if constexpr (Declaration::own_fault == fault::none) {
            report<found>();
        }
    }

    ts_use use = {};
    call_site where;
};

/* Through `self`, so that nothing is deduced from it. */
template <class Body, bool is_item_wise = false>
using first_of = first_object<typename declaration<Body, is_item_wise>::self>;

template <class Declaration, size_t... index, class... Rest>
std::array<ts_use, 1 + sizeof...(Rest)> uses_of(std::index_sequence<index...>, ts_use first, Rest &...rest) noexcept
{
    return {first, Declaration::template use_of<1 + index>(rest)...};
}

/* Returns submit(uses), if the declaration holds. `submit` is generic, so that it is not compiled otherwise. */
template <class Declaration, class Otherwise, class Submit, class... Rest>
auto with_uses(Submit &&submit, ts_use first, Rest &...rest)
{
    constexpr size_t given = Declaration::count > 0 || sizeof...(Rest) > 0 ? 1 : 0;
    constexpr fault found = Declaration::template fault_with<given, Rest...>(std::index_sequence_for<Rest...>());
    if constexpr (found == fault::none) {
        return submit(uses_of<Declaration>(std::index_sequence_for<Rest...>(), first, rest...).data());
    } else {
        report<found>();
        return Otherwise();
    }
}

} // namespace TS_DIALECT_

/* Keeps the form of a call that has no options from taking them for the body. */
template <class Body, class Options> using unless_options = std::enable_if_t<!std::is_convertible_v<Body, Options>>;

} // namespace ts::detail

#endif
