#include "parallel/pattern.h"

#include "parallel/loop.h"

#include <string.h>

tsi_blocks tsi_blocks_of(size_t items, size_t grain, size_t most)
{
    if (items == 0) {
        return (tsi_blocks){0};
    }
    const size_t whole = grain > items ? 1 : items / (grain ? grain : 1);
    const size_t count = whole < most ? whole : most;
    return (tsi_blocks){.count = count, .length = items / count, .longer = items % count};
}

tsi_pattern tsi_pattern_begin(const char *call, ts_site site, const ts_pattern_options *options)
{
    tsi_scheduler_require(call, site);
    return (tsi_pattern){call, site, options ? *options : (ts_pattern_options){0}};
}

ts_status tsi_pattern_refuse(const tsi_pattern *pattern, ts_status status, const char *format, ...)
{
    char cause[TSI_MESSAGE_SIZE];
    cause[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    tsi_text_append_list(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return TSI_ERROR(status, "%s: %s", tsi_label_of(pattern->call, pattern->options.name, pattern->site).text, cause);
}

ts_status tsi_pattern_check(const tsi_pattern *pattern, size_t count, size_t value_size)
{
    if (count > PTRDIFF_MAX) {
        return tsi_pattern_refuse(pattern, TS_INVALID, "the count is above PTRDIFF_MAX; was it negative?");
    }
    if (value_size > TS_MAX_PATTERN_VALUE_SIZE) {
        return tsi_pattern_refuse(pattern, TS_LIMIT, "a size of %zu bytes is above TS_MAX_PATTERN_VALUE_SIZE, %d",
                                  value_size, TS_MAX_PATTERN_VALUE_SIZE);
    }
    return TS_OK;
}

unsigned tsi_pattern_width(const tsi_pattern *pattern)
{
    const unsigned most = pattern->options.max_workers;
    return most && most < ts_worker_count() ? most : ts_worker_count();
}

ts_parallel_options tsi_pattern_loop_options(const tsi_pattern *pattern, ts_balance balance)
{
    return (ts_parallel_options){
        .name = pattern->options.name,
        .priority = pattern->options.priority,
        .balance = balance,
        .max_workers = pattern->options.max_workers,
        .token = pattern->options.token,
    };
}

ts_status tsi_pattern_loop(const tsi_pattern *pattern, size_t count, ts_balance balance, ts_range_fn fn, void *arg,
                           tsi_chunk_kind kind)
{
    const ts_parallel_options options = tsi_pattern_loop_options(pattern, balance);
    return tsi_parallel_for_kind(pattern->site, count, fn, arg, &options, kind);
}

void *tsi_pattern_object_create(size_t size, const char *kind, const char **name, ts_site site)
{
    char *object = tsi_allocate(size + tsi_name_size(*name), TSI_CACHE_LINE);
    if (!object) {
        tsi_error_record(TS_NO_MEMORY, "no memory for %s", tsi_label_of(kind, *name, site).text);
        return NULL;
    }
    *name = tsi_name_store(object + size, *name);
    return memset(object, 0, size);
}
