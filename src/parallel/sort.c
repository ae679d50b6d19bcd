/* A radix sort, from the lowest digit up.
 *
 * A survey finds the bits in which the keys differ, and digits cover only those. For each digit, one pass counts its
 * values in each block. That gives each block a place of its own for each value, in the order of the blocks, and a
 * second pass scatters the items there. So equal keys keep their order, wherever the blocks are cut.
 *
 * The items go back and forth between the user's arrays and pooled pages. All memory is taken before the first item
 * moves. */
#include "parallel/array_passes.h"

#include <string.h>

enum { DIGIT_BITS = 8, DIGIT_VALUES = 1 << DIGIT_BITS, PAGE_WORDS = TSI_ARRAY_PAGE / sizeof(uint32_t) };
enum { USUAL_GRAIN = 8192, BLOCKS_PER_WORKER = 2, MOST_TO_INSERT = 64 };

/* A block's count of each value of the digit, and then where the first such item goes. */
typedef uint32_t tally[DIGIT_VALUES];

/* The tallies share one page. */
enum { MAX_BLOCKS = TSI_ARRAY_PAGE / sizeof(tally) };

/* The functions that take a shape are inlined with a constant one, so that their loops do not test it. */
typedef struct shape {
    bool is_wide;
    bool has_values;
} shape;

typedef struct item {
    uint64_t key;
    uint32_t value;
} item;

typedef enum side { IN_ARRAYS, IN_PAGES } side;

typedef struct storage {
    void *keys;
    uint32_t *values;
    uint32_t **pages; /* In these, each value follows its key. */
} storage;

typedef enum step { SURVEY, INSERT, COUNT, SCATTER, COPY_BACK } step;

typedef struct findings {
    uint64_t differing_bits;
    bool is_out_of_order;
} findings;

typedef struct sorter {
    storage storage;
    shape shape;
    step step;
    side side;      /* where the items are now */
    unsigned shift; /* of the present digit */
    tally *tallies;
    findings findings[MAX_BLOCKS];
} sorter;

/* ---- Items ---- */

static TSI_ALWAYS_INLINE uint32_t words_per_item(shape kind) { return 1U + kind.is_wide + kind.has_values; }

static TSI_ALWAYS_INLINE uint32_t items_per_page(shape kind) { return PAGE_WORDS / words_per_item(kind); }

static TSI_ALWAYS_INLINE uint32_t *in_pages(const storage *store, shape kind, uint32_t index)
{
    return store->pages[index / items_per_page(kind)] + (size_t)(index % items_per_page(kind)) * words_per_item(kind);
}

static TSI_ALWAYS_INLINE item unpack(const uint32_t *words, shape kind)
{
    return (item){kind.is_wide ? words[0] | (uint64_t)words[1] << 32 : words[0],
                  kind.has_values ? words[1 + kind.is_wide] : 0};
}

static TSI_ALWAYS_INLINE void pack(uint32_t *words, shape kind, item it)
{
    words[0] = (uint32_t)it.key;
    if (kind.is_wide) {
        words[1] = (uint32_t)(it.key >> 32);
    }
    if (kind.has_values) {
        words[1 + kind.is_wide] = it.value;
    }
}

static TSI_ALWAYS_INLINE item load(const storage *store, shape kind, size_t index)
{
    return (item){kind.is_wide ? ((const uint64_t *)store->keys)[index] : ((const uint32_t *)store->keys)[index],
                  kind.has_values ? store->values[index] : 0};
}

static TSI_ALWAYS_INLINE void put(const storage *store, shape kind, size_t index, item it)
{
    if (kind.is_wide) {
        ((uint64_t *)store->keys)[index] = it.key;
    } else {
        ((uint32_t *)store->keys)[index] = (uint32_t)it.key;
    }
    if (kind.has_values) {
        store->values[index] = it.value;
    }
}

/* ---- The steps, for one block ---- */

static TSI_ALWAYS_INLINE findings survey(const storage *store, shape kind, size_t begin, size_t end)
{
    uint64_t differing_bits = 0;
    unsigned descents = 0;
    for (size_t i = begin ? begin : 1; i < end; i++) {
        const uint64_t before = load(store, kind, i - 1).key, key = load(store, kind, i).key;
        differing_bits |= before ^ key;
        descents |= before > key;
    }
    return (findings){differing_bits, descents != 0};
}

static TSI_ALWAYS_INLINE void insert(const storage *store, shape kind, size_t count)
{
    for (size_t sorted = 1; sorted < count; sorted++) {
        const item next = load(store, kind, sorted);
        size_t at = sorted;
        for (; at > 0 && load(store, kind, at - 1).key > next.key; at--) {
            put(store, kind, at, load(store, kind, at - 1));
        }
        put(store, kind, at, next);
    }
}

static TSI_ALWAYS_INLINE void from_arrays(const sorter *self, shape kind, step what, uint32_t *places, size_t begin,
                                          size_t end)
{
    const storage store = self->storage;
    const unsigned shift = self->shift;
    for (size_t i = begin; i < end; i++) {
        const item it = load(&store, kind, i);
        const uint32_t place = places[(it.key >> shift) % DIGIT_VALUES]++;
        if (what == SCATTER) {
            pack(in_pages(&store, kind, place), kind, it);
        }
    }
}

static TSI_ALWAYS_INLINE void from_pages(const sorter *self, shape kind, step what, uint32_t *places, size_t begin,
                                         size_t end)
{
    const storage store = self->storage;
    const unsigned shift = self->shift;
    for (size_t i = begin; i < end;) {
        const size_t page_end = (i / items_per_page(kind) + 1) * items_per_page(kind);
        const size_t stop = page_end < end ? page_end : end;
        for (const uint32_t *words = in_pages(&store, kind, (uint32_t)i); i < stop; i++) {
            const item it = unpack(words, kind);
            const size_t place = what == COPY_BACK ? i : places[(it.key >> shift) % DIGIT_VALUES]++;
            if (what != COUNT) {
                put(&store, kind, place, it);
            }
            words += words_per_item(kind);
        }
    }
}

/* Works on a copy of the tally, since neighbouring tallies may share a cache line. */
static TSI_ALWAYS_INLINE void by_digit(sorter *self, shape kind, step what, size_t block, size_t begin, size_t end)
{
    tally places;
    if (what == COUNT) {
        memset(places, 0, sizeof places);
    } else {
        memcpy(places, self->tallies[block], sizeof places);
    }
    if (self->side == IN_ARRAYS) {
        from_arrays(self, kind, what, places, begin, end);
    } else {
        from_pages(self, kind, what, places, begin, end);
    }
    if (what == COUNT) {
        memcpy(self->tallies[block], places, sizeof places);
    }
}

static TSI_ALWAYS_INLINE void do_step_as(sorter *self, shape kind, size_t block, size_t begin, size_t end)
{
    switch (self->step) {
    case SURVEY:
        self->findings[block] = survey(&self->storage, kind, begin, end);
        break;
    case INSERT:
        insert(&self->storage, kind, end);
        break;
    case COUNT:
        by_digit(self, kind, COUNT, block, begin, end);
        break;
    case SCATTER:
        by_digit(self, kind, SCATTER, block, begin, end);
        break;
    case COPY_BACK:
        from_pages(self, kind, COPY_BACK, NULL, begin, end);
        break;
    }
}

/* A function for each shape keeps the frames small where the compiler does not share their slots. */
#define DEFINE_STEP(name, is_wide, has_values) \
    static void name(void *self, size_t block, size_t begin, size_t end) \
    { \
        do_step_as(self, (shape){is_wide, has_values}, block, begin, end); \
    }

DEFINE_STEP(step_narrow_keys, false, false)
DEFINE_STEP(step_narrow_pairs, false, true)
DEFINE_STEP(step_wide_keys, true, false)
DEFINE_STEP(step_wide_pairs, true, true)

static tsi_pass_fn prepare(sorter *self, step next)
{
    static const tsi_pass_fn steps[2][2] = {{step_narrow_keys, step_narrow_pairs}, {step_wide_keys, step_wide_pairs}};
    self->step = next;
    return steps[self->shape.is_wide][self->shape.has_values];
}

/* ---- The whole sort ---- */

static void turn_counts_into_places(tally *tallies, size_t blocks)
{
    uint32_t place = 0;
    for (size_t value = 0; value < DIGIT_VALUES; value++) {
        for (size_t block = 0; block < blocks; block++) {
            const uint32_t count = tallies[block][value];
            tallies[block][value] = place;
            place += count;
        }
    }
}

static void sort_by_digits(sorter *self, const tsi_array_passes *passes, uint64_t bits_left)
{
    while (bits_left) {
        self->shift = (unsigned)tsi_lowest_bit(bits_left);
        bits_left &= ~((uint64_t)(DIGIT_VALUES - 1) << self->shift);
        tsi_array_passes_run(passes, prepare(self, COUNT), self);
        turn_counts_into_places(self->tallies, passes->blocks.count);
        tsi_array_passes_run(passes, prepare(self, SCATTER), self);
        self->side = self->side == IN_ARRAYS ? IN_PAGES : IN_ARRAYS;
    }
    if (self->side == IN_PAGES) {
        tsi_array_passes_run(passes, prepare(self, COPY_BACK), self);
    }
}

static void *allocate(size_t size) { return tsi_block_allocate(tsi_thread_self()->cache, size); }

/* Every request but the largest sorts' table is for one size, so a sort warms the pool for all smaller ones. */
static ts_status sort_with_pages(sorter *self, const tsi_array_passes *passes, size_t count, uint64_t differing_bits)
{
    const size_t needed = (count - 1) / items_per_page(self->shape) + 1;
    const size_t table_bytes = needed * sizeof(uint32_t *);
    uint32_t **pages = allocate(table_bytes > TSI_ARRAY_PAGE ? table_bytes : TSI_ARRAY_PAGE);
    self->storage.pages = pages;
    self->tallies = pages ? allocate(TSI_ARRAY_PAGE) : NULL;
    size_t taken = 0;
    while (self->tallies && taken < needed && (pages[taken] = allocate(TSI_ARRAY_PAGE))) {
        taken++;
    }
    const bool has_memory = taken == needed;
    if (has_memory) {
        sort_by_digits(self, passes, differing_bits);
    }
    tsi_cache *cache = tsi_thread_self()->cache;
    while (taken > 0) {
        tsi_free(cache, pages[--taken]);
    }
    tsi_free(cache, self->tallies);
    tsi_free(cache, pages);
    return has_memory ? TS_OK : tsi_pattern_refuse(&passes->pattern, TS_NO_MEMORY, "no memory for a copy of the items");
}

static ts_status survey_and_sort(sorter *self, const tsi_array_passes *passes, size_t count)
{
    const ts_status status = tsi_array_passes_try(passes, prepare(self, SURVEY), self);
    if (status != TS_OK) {
        return status;
    }
    findings all = {0};
    for (size_t i = 0; i < passes->blocks.count; i++) {
        all.differing_bits |= self->findings[i].differing_bits;
        all.is_out_of_order |= self->findings[i].is_out_of_order;
    }
    if (!all.is_out_of_order) {
        return TS_OK;
    }
    if (count > MOST_TO_INSERT) {
        return sort_with_pages(self, passes, count, all.differing_bits);
    }
    prepare(self, INSERT)(self, 0, 0, count);
    return TS_OK;
}

static ts_status sort(const char *call, ts_site site, void *keys, size_t key_size, uint32_t *values, size_t count,
                      const ts_pattern_options *options)
{
    tsi_array_passes passes;
    const ts_status status = tsi_array_passes_begin(&passes, call, site, options, count, UINT32_MAX);
    if (status != TS_OK || count == 0) {
        return status;
    }
    if (!keys) {
        return tsi_pattern_refuse(&passes.pattern, TS_INVALID, "keys is NULL");
    }
    if (values && tsi_bytes_overlap(keys, count * key_size, values, count * sizeof *values)) {
        return tsi_pattern_refuse(&passes.pattern, TS_INVALID, "values overlaps keys");
    }
    const size_t most = (size_t)tsi_pattern_width(&passes.pattern) * BLOCKS_PER_WORKER;
    tsi_array_passes_cut(&passes, count, USUAL_GRAIN, most < MAX_BLOCKS ? most : MAX_BLOCKS);
    sorter self = {.storage = {.keys = keys, .values = values},
                   .shape = {key_size == sizeof(uint64_t), values != NULL}};
    return survey_and_sort(&self, &passes, count);
}

ts_status ts_parallel_sort_u32_at(ts_site site, uint32_t *keys, uint32_t *values, size_t count,
                                  const ts_pattern_options *options)
{
    const ts_status status = sort("ts_parallel_sort_u32", site, keys, sizeof *keys, values, count, options);
    TSI_AUDIT_ARRAY(status, keys, count, sizeof *keys, TS_MODE_WRITE);
    TSI_AUDIT_ARRAY(status, values, count, sizeof *values, TS_MODE_WRITE);
    return status;
}

ts_status ts_parallel_sort_u64_at(ts_site site, uint64_t *keys, uint32_t *values, size_t count,
                                  const ts_pattern_options *options)
{
    const ts_status status = sort("ts_parallel_sort_u64", site, keys, sizeof *keys, values, count, options);
    TSI_AUDIT_ARRAY(status, keys, count, sizeof *keys, TS_MODE_WRITE);
    TSI_AUDIT_ARRAY(status, values, count, sizeof *values, TS_MODE_WRITE);
    return status;
}
