/* The accumulator. A slot belongs to a block of items, not to a worker, and their number is the
 * user's choice. So what each array holds, and the order in which they merge, is the same on any
 * machine. One loop fills the arrays, and a second merges them a tile at a time. */
#include "base/options.h"
#include "base/site.h"
#include "parallel/pattern.h"

#include <string.h>

/* A tile of the totals stays in the first-level cache while every slot is merged into it. */
enum { DEFAULT_SLOTS = 8, TILE_BYTES = 8192 };

struct ts_accumulator {
    const char *name;
    ts_site site;
    ts_merge_fn merge;
    size_t element_size;
    unsigned slots;
    tsi_atomic in_use;
    char *arrays;
    size_t capacity; /* of `arrays`, in bytes */
    bool has_identity;
    char identity[];
};

typedef struct accumulation {
    const ts_accumulator *accumulator;
    tsi_blocks blocks;
    tsi_blocks tiles;
    ts_fold_fn fold;
    char *totals;
    size_t bytes;  /* of one array */
    size_t stride; /* whole cache lines */
    void *arg;
} accumulation;

static const char kind[] = "accumulator";

ts_accumulator *ts_accumulator_create_at(ts_site site, size_t element_size, ts_merge_fn merge,
                                         const ts_accumulator_options *options)
{
    static const ts_accumulator_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_accumulator_create", site)) {
        return TSI_NO_HANDLE(TSI_ACCUMULATOR_TAG);
    }
    options = options ? options : &defaults;
    const char *name = options->name;
    if (!merge || element_size == 0) {
        tsi_error_record(TS_INVALID, "%s: %s", tsi_label_of(kind, name, site).text,
                         merge ? "the element size is 0" : "merge is NULL");
        return TSI_NO_HANDLE(TSI_ACCUMULATOR_TAG);
    }
    if (element_size > TS_MAX_VALUE_SIZE || options->slots > TS_MAX_WORKERS) {
        tsi_error_record(TS_LIMIT, "%s: %s", tsi_label_of(kind, name, site).text,
                         element_size > TS_MAX_VALUE_SIZE ? "the element size is above TS_MAX_VALUE_SIZE"
                                                          : "the number of slots is above TS_MAX_WORKERS");
        return TSI_NO_HANDLE(TSI_ACCUMULATOR_TAG);
    }
    const size_t identity_size = options->identity ? element_size : 0;
    ts_accumulator *self = tsi_pattern_object_create(sizeof *self + identity_size, kind, &name, site);
    if (!self) {
        return TSI_NO_HANDLE(TSI_ACCUMULATOR_TAG);
    }
    self->name = name;
    self->site = tsi_site_keep(site);
    self->merge = merge;
    self->element_size = element_size;
    self->slots = options->slots ? options->slots : DEFAULT_SLOTS;
    if (options->identity) {
        self->has_identity = true;
        memcpy(self->identity, options->identity, element_size);
    }
    return self;
}

static void take(ts_accumulator *self, const char *call, ts_site site)
{
    if (!tsi_cas(&self->in_use, false, true)) {
        tsi_fatal("%s was called while a loop uses %s\n"
                  "  fix: let that loop return first, or give each caller an accumulator of its own",
                  tsi_label_of(call, NULL, site).text, tsi_label_of(kind, self->name, self->site).text);
    }
}

void ts_accumulator_destroy(ts_accumulator *accumulator)
{
    if (accumulator) {
        take(accumulator, "ts_accumulator_destroy", NULL);
        tsi_free(NULL, accumulator->arrays);
        tsi_free(NULL, accumulator);
    }
}

/* Grows by half at least, so that totals which creep up seldom allocate. */
static bool reserve(ts_accumulator *self, size_t bytes)
{
    if (self->arrays && bytes <= self->capacity) {
        return true;
    }
    const size_t ample = self->capacity + self->capacity / 2;
    const size_t capacity = bytes > ample ? bytes : ample;
    char *arrays = tsi_allocate(capacity, TSI_CACHE_LINE);
    if (arrays) {
        tsi_free(NULL, self->arrays);
        self->arrays = arrays;
        self->capacity = capacity;
    }
    return arrays != NULL;
}

static void fill_with_identity(const ts_accumulator *self, char *array, size_t bytes)
{
    if (!self->has_identity || bytes == 0) {
        memset(array, 0, bytes);
        return;
    }
    memcpy(array, self->identity, self->element_size);
    for (size_t filled = self->element_size; filled < bytes; filled *= 2) {
        memcpy(array + filled, array, filled < bytes - filled ? filled : bytes - filled);
    }
}

static void fill_slot(size_t index, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const accumulation *self = arg;
    char *array = self->accumulator->arrays + index * self->stride;
    fill_with_identity(self->accumulator, array, self->bytes);
    self->fold(tsi_block_begin(&self->blocks, index), tsi_block_begin(&self->blocks, end), array, self->arg);
}

static void merge_tiles(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const accumulation *self = arg;
    const ts_accumulator *accumulator = self->accumulator;
    for (size_t tile = begin; tile < end; tile++) {
        const size_t first = tsi_block_begin(&self->tiles, tile);
        const size_t count = tsi_block_begin(&self->tiles, tile + 1) - first;
        const size_t offset = first * accumulator->element_size;
        for (size_t i = 0; i < self->blocks.count && tsi_chunk_goes_on(); i++) {
            accumulator->merge(self->totals + offset, accumulator->arrays + i * self->stride + offset, count,
                               self->arg);
        }
    }
}

ts_status ts_parallel_accumulate_at(ts_site site, ts_accumulator *accumulator, size_t count, ts_fold_fn fold,
                                    void *totals, size_t total_count, void *arg, const ts_pattern_options *options)
{
    static const char call[] = "ts_parallel_accumulate";
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TS_INVALID;
    }
    tsi_pattern pattern = tsi_pattern_begin(call, site, options);
    if (!accumulator) {
        return tsi_error_of_null(TSI_ACCUMULATOR_TAG, pattern.call);
    }
    if (!fold || (!totals && total_count > 0)) {
        return tsi_pattern_refuse(&pattern, TS_INVALID, "%s is NULL", fold ? "totals" : "fold");
    }
    ts_status status = tsi_pattern_check(&pattern, count > total_count ? count : total_count, 0);
    if (status != TS_OK) {
        return status;
    }
    const size_t size = accumulator->element_size;
    accumulation self = {
        .accumulator = accumulator,
        .blocks = tsi_blocks_of(count, pattern.options.grain, accumulator->slots),
        .tiles = tsi_blocks_of(total_count, TILE_BYTES / size, SIZE_MAX),
        .fold = fold,
        .totals = totals,
        .bytes = total_count * size,
        .stride = tsi_align_up(total_count * size, TSI_CACHE_LINE),
        .arg = arg,
    };

    take(accumulator, pattern.call, site);
    if (total_count > PTRDIFF_MAX / size / accumulator->slots ||
        !reserve(accumulator, self.blocks.count * self.stride)) {
        status = tsi_pattern_refuse(&pattern, TS_NO_MEMORY, "no memory for %zu arrays of %zu elements",
                                    self.blocks.count, total_count);
    } else {
        status = tsi_pattern_loop(&pattern, self.blocks.count, TS_BALANCE_SINGLE, fill_slot, &self, TSI_CHUNK_FOLD);
    }
    if (status == TS_OK) {
        pattern.options.token = NULL; /* the totals change wholly or not at all */
        status = tsi_pattern_loop(&pattern, self.tiles.count, TS_BALANCE_GUIDED, merge_tiles, &self, TSI_CHUNK_MERGE);
    }
    tsi_store_release(&accumulator->in_use, false); /* with the next take */
    return status;
}
