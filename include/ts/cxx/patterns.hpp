/* The loops of ts/patterns.h. What they copy, they copy as bytes. */
#ifndef TS_CXX_PATTERNS_HPP
#define TS_CXX_PATTERNS_HPP

#include <functional>
#include <initializer_list>
#include <iterator>
#include <string>
#include <ts/cxx/closure.hpp>

namespace ts
{
namespace detail
{

template <class T> constexpr void require_bytes()
{
    static_assert(std::is_trivially_copyable_v<T>, "a pattern copies its values as bytes, which this type cannot bear");
}

/* The elements of an array, a vector, a span and the like. */
template <class Array> using element_of = std::remove_pointer_t<decltype(std::data(std::declval<Array &>()))>;

inline namespace TS_DIALECT_
{

/* For arrays that must be as long as one another. */
inline ts_status require_size(size_t size, size_t wanted, ts_site where)
{
    if (size == wanted) {
        return TS_OK;
    }
#if TS_EXCEPTIONS_
    throw error(TS_INVALID, (std::string("the arrays of the call at ") + where + " differ in length").c_str());
#else
    ts_fail_fatally_(where, "its arrays differ in length");
    return TS_INVALID;
#endif
}

} // namespace TS_DIALECT_
} // namespace detail

/* fold(begin, end, T &partial) adds a block, and combine(T, T) returns the sum of two partials. */
template <class T, class Fold, class Combine = std::plus<T>>
T parallel_reduce(size_t count, T identity, const Fold &fold, const Combine &combine = {},
                  const ts_pattern_options &options = {}, call_site where = {})
{
    detail::require_bytes<T>();
    if constexpr (std::is_invocable_v<const Fold &, size_t, size_t, T &> &&
                  !std::is_invocable_v<const Fold &, size_t, size_t, T> &&
                  std::is_void_v<detail::result_t<Fold, size_t, size_t, T &>> &&
                  std::is_invocable_r_v<T, const Combine &, const T &, const T &>) {
        const auto adder =
            detail::make_errand([&](T *into, const T *from) { *into = combine(std::as_const(*into), *from); });
        using context = std::pair<const Fold &, decltype(adder) &>;
        context both(fold, adder);
        const ts_fold_fn fold_fn = [](size_t begin, size_t end, void *partial, void *arg) {
            detail::as_body([&] { static_cast<context *>(arg)->first(begin, end, *static_cast<T *>(partial)); });
        };
        const ts_combine_fn combine_fn = [](void *into, const void *from, void *arg) {
            static_cast<context *>(arg)->second(static_cast<T *>(into), static_cast<const T *>(from));
        };
        const ts_site text = detail::text_of(where);
        const ts_status status = ts_parallel_reduce_at(text, count, fold_fn, combine_fn, detail::address_of(identity),
                                                       sizeof(T), &both, &options);
        detail::insist(adder.checked(status), text);
    } else {
        static_assert(detail::never<T>,
                      "a reduction takes fold(size_t begin, size_t end, T &partial) that returns nothing, and "
                      "combine(T, T) that returns a T, where T is the type of the identity");
    }
    return identity;
}

/* Private arrays of T, which are merged with a Merge()(T, T) that returns their sum. */
template <class T, class Merge = std::plus<T>>
class accumulator : public detail::owner<ts_accumulator, ts_accumulator_destroy>
{
  public:
    accumulator(call_site where = {}) : accumulator(ts_accumulator_options{}, where) {}
    explicit accumulator(const ts_accumulator_options &options, call_site where = {})
        : owner(
              detail::checked(ts_accumulator_create_at(detail::text_of(where), sizeof(T), merge<call_site>, &options)))
    {
        detail::require_bytes<T>();
    }

  private:
    template <class Dialect> static void merge(void *into, const void *from, size_t count, void *) noexcept
    {
        detail::as_body([&] {
            for (size_t i = 0; i < count; i++) {
                static_cast<T *>(into)[i] = Merge()(static_cast<const T *>(into)[i], static_cast<const T *>(from)[i]);
            }
        });
    }
};

/* fold(begin, end, T *partial) may add to any of as many elements as `totals` has. */
template <class T, class Merge, class Fold, class Totals>
ts_status parallel_accumulate(accumulator<T, Merge> &partials, size_t count, const Fold &fold, Totals &&totals,
                              const ts_pattern_options &options = {}, call_site where = {})
{
    const ts_fold_fn fn = [](size_t begin, size_t end, void *partial, void *arg) {
        detail::as_body([&] { (*static_cast<const Fold *>(arg))(begin, end, static_cast<T *>(partial)); });
    };
    T *const first = std::data(totals);
    return detail::checked(ts_parallel_accumulate_at(detail::text_of(where), partials.get(), count, fn, first,
                                                     std::size(totals), detail::address_of(fold), &options));
}

template <class Message> class outbox
{
  public:
    explicit outbox(ts_outbox *handle) noexcept : handle_(handle) {}
    ts_outbox *get() const noexcept { return handle_; }
    void post(size_t target, const Message &message) const noexcept
    {
        std::memcpy(ts_outbox_post(handle_, target), detail::address_of(message), sizeof message);
    }

  private:
    ts_outbox *handle_;
};

/* gather(source, ts::outbox<Message> &) posts, and apply(target, const Message &) gets each message. */
template <class Message, class Gather, class Apply>
ts_status parallel_gather_apply(size_t source_count, const Gather &gather, size_t target_count, const Apply &apply,
                                const ts_pattern_options &options = {}, call_site where = {})
{
    detail::require_bytes<Message>();
    static_assert(alignof(Message) <= detail::malloc_alignment, "a message is aligned only as by malloc");
    using context = std::pair<const Gather &, const Apply &>;
    context both(gather, apply);
    const ts_gather_fn gather_fn = [](size_t begin, size_t end, ts_outbox *handle, void *arg) {
        detail::as_body([&] {
            outbox<Message> box(handle);
            for (size_t source = begin; source < end; source++) {
                static_cast<context *>(arg)->first(source, box);
            }
        });
    };
    const ts_apply_fn apply_fn = [](ts_indices targets, const void *messages, void *arg) {
        detail::as_body([&] {
            for (size_t i = 0; i < targets.count; i++) {
                static_cast<context *>(arg)->second(targets.at[i], static_cast<const Message *>(messages)[i]);
            }
        });
    };
    return detail::checked(ts_parallel_gather_apply_at(detail::text_of(where), source_count, gather_fn, target_count,
                                                       apply_fn, sizeof(Message), &both, &options));
}

/* ---- Whole arrays: anything with std::data and std::size ---- */

/* Returns the total. */
template <class Counts, class Offsets>
uint32_t parallel_prefix_sum(const Counts &counts, Offsets &&offsets, const ts_pattern_options &options = {},
                             call_site where = {})
{
    const ts_site text = detail::text_of(where);
    detail::require_size(std::size(offsets), std::size(counts), text);
    uint32_t total = 0;
    detail::insist(
        ts_parallel_prefix_sum_at(text, std::data(counts), std::data(offsets), std::size(counts), &total, &options),
        text);
    return total;
}

namespace detail
{
inline namespace TS_DIALECT_
{

struct flags {
    template <class Array, class = element_of<const Array>>
    flags(const Array &array, call_site at = {}) noexcept : keep(std::data(array)), count(std::size(array)), where(at)
    {
    }
    const uint8_t *keep;
    size_t count;
    call_site where;
};

} // namespace TS_DIALECT_
} // namespace detail

/* Moves to the front of each column the items whose uint8_t in `keep` is not 0, and returns their number. */
template <class... Columns>
size_t parallel_compact(const ts_pattern_options &options, detail::flags keep, Columns &&...columns)
{
    (detail::require_bytes<detail::element_of<Columns>>(), ...);
    const ts_site text = detail::text_of(keep.where);
    (detail::require_size(std::size(columns), keep.count, text), ...);
    const ts_column all[] = {{std::data(columns), sizeof(detail::element_of<Columns>), nullptr}...};
    size_t kept = 0;
    detail::insist(ts_parallel_compact_at(text, all, sizeof...(Columns), keep.keep, keep.count, &kept, &options), text);
    return kept;
}

template <class... Columns> size_t parallel_compact(detail::flags keep, Columns &&...columns)
{
    return ts::parallel_compact(ts_pattern_options{}, keep, columns...);
}

namespace detail
{

template <class Key>
ts_status sort(ts_site where, Key *keys, uint32_t *values, size_t count, const ts_pattern_options &options)
{
    if constexpr (std::is_same_v<Key, uint32_t>) {
        return ts_parallel_sort_u32_at(where, keys, values, count, &options);
    } else if constexpr (std::is_same_v<Key, uint64_t>) {
        return ts_parallel_sort_u64_at(where, keys, values, count, &options);
    } else {
        static_assert(never<Key>, "the keys of a sort are uint32_t or uint64_t");
        return TS_INVALID;
    }
}

} // namespace detail

template <class Keys> ts_status parallel_sort(Keys &&keys, const ts_pattern_options &options = {}, call_site where = {})
{
    return detail::checked(detail::sort(detail::text_of(where), std::data(keys), nullptr, std::size(keys), options));
}

/* The values are uint32_t, and move with their keys. */
template <class Keys, class Values, class = detail::element_of<Values>>
ts_status parallel_sort(Keys &&keys, Values &&values, const ts_pattern_options &options = {}, call_site where = {})
{
    const ts_site text = detail::text_of(where);
    detail::require_size(std::size(values), std::size(keys), text);
    if constexpr (std::is_same_v<detail::element_of<Values>, uint32_t>) {
        return detail::checked(detail::sort(text, std::data(keys), std::data(values), std::size(keys), options));
    } else {
        static_assert(detail::never<Values>, "the values of a sort are uint32_t, such as indices");
        return TS_INVALID;
    }
}

/* ---- Colouring and islands ---- */

class colouring : public detail::owner<ts_colouring, ts_colouring_destroy>
{
  public:
    colouring(size_t item_count, size_t entity_count, const ts_colouring_options &options = {}, call_site where = {})
        : owner(detail::checked(ts_colouring_create_at(detail::text_of(where), item_count, entity_count, &options)))
    {
    }

    template <class Entities = std::initializer_list<uint32_t>>
    ts_status add(size_t item, const Entities &entities, call_site = {})
    {
        return detail::checked(ts_colouring_add(get(), item, std::data(entities), std::size(entities)));
    }
    ts_status remove(size_t item, call_site = {}) { return detail::checked(ts_colouring_remove(get(), item)); }
    ts_status clear(call_site = {}) { return detail::checked(ts_colouring_clear(get())); }
};

/* The body takes (item, round). */
template <class Body>
ts_status parallel_for_coloured(colouring &bands, unsigned rounds, const Body &body,
                                const ts_pattern_options &options = {}, call_site where = {})
{
    const ts_band_fn fn = [](ts_indices items, unsigned round, unsigned, void *arg) {
        detail::as_body([&] {
            for (size_t i = 0; i < items.count; i++) {
                (*static_cast<const Body *>(arg))(items.at[i], round);
            }
        });
    };
    return detail::checked(ts_parallel_for_coloured_at(detail::text_of(where), bands.get(), rounds, fn,
                                                       detail::address_of(body), &options));
}

class union_find : public detail::owner<ts_union_find, ts_union_find_destroy>
{
  public:
    explicit union_find(size_t count, const ts_union_find_options &options = {}, call_site where = {})
        : owner(detail::checked(ts_union_find_create_at(detail::text_of(where), count, &options)))
    {
    }

    ts_status reset(size_t count, call_site = {}) { return detail::checked(ts_union_find_reset(get(), count)); }
    ts_status unite(size_t first, size_t second, call_site = {})
    {
        return detail::checked(ts_union_find_unite(get(), first, second));
    }
    ts_islands islands() noexcept { return ts_union_find_islands(get()); }
};

} // namespace ts

#endif
