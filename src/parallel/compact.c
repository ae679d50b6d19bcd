/* Compaction.
 *
 * The first pass counts each block's kept items, which gives every block a destination of its own. In place, a later
 * block's destination may cover some of this block's items: those that lie after this block's destination and before
 * the end of the last one. The second pass copies those *exposed* items to pooled pages. The third moves the kept
 * items, and reads the exposed ones from the pages. So no block reads what another writes in the same pass.
 *
 * A block exposes no more items than have been dropped up to its end. Fewer blocks thus mean less copying, and there is
 * one for each worker. */
#include "parallel/array_passes.h"

#include <string.h>

enum { MAX_COLUMNS = 256, USUAL_BLOCK_BYTES = 128 * 1024, LARGEST_SMALL_ITEM = 32 };

typedef struct page {
    struct page *next;
    char bytes[TSI_ARRAY_PAGE - sizeof(struct page *)];
} page;

enum { PAGE_ROOM = sizeof(page) - offsetof(page, bytes) };

/* A place in a block's pages, which hold its exposed items column after column. */
typedef struct bookmark {
    page **next;
    char *at; /* NULL before the first page */
    size_t room;
} bookmark;

typedef struct stretch {
    size_t begin;
    size_t end;
} stretch;

typedef struct compaction {
    const ts_column *columns;
    size_t column_count;
    const uint8_t *keep;
    size_t total;
    size_t starts[TSI_MAX_BLOCKS + 1]; /* of each block's destination */
    page *pages[TSI_MAX_BLOCKS];
} compaction;

static const char *source_of(const ts_column *column) { return column->from ? column->from : column->items; }

static bool is_in_place(const ts_column *column) { return source_of(column) == column->items; }

/* ---- Copying the kept items ---- */

/* Copies every item, and steps on only after a kept one, since a branch on the flags would often be mispredicted. */
static TSI_ALWAYS_INLINE char *filter_small(char *to, const char *from, const uint8_t *keep, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        char item[LARGEST_SMALL_ITEM];
        memcpy(item, from + i * size, size);
        memcpy(to, item, size);
        to += (keep[i] != 0) * size;
    }
    return to;
}

static char *filter_runs(char *to, const char *from, const uint8_t *keep, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        const size_t first = i;
        while (i < count && keep[i]) {
            i++;
        }
        if (i > first && to != from + first * size) {
            memmove(to, from + first * size, (i - first) * size);
        }
        to += (i - first) * size;
    }
    return to;
}

/* Returns the end of the kept items at `to`, and writes nothing beyond that. */
static char *filter(char *to, const char *from, const uint8_t *keep, size_t count, size_t size)
{
    while (count > 0 && !keep[count - 1]) {
        count--;
    }
    switch (size) {
    case 1:
        return filter_small(to, from, keep, count, 1);
    case 2:
        return filter_small(to, from, keep, count, 2);
    case 4:
        return filter_small(to, from, keep, count, 4);
    case 8:
        return filter_small(to, from, keep, count, 8);
    case 12:
        return filter_small(to, from, keep, count, 12);
    case 16:
        return filter_small(to, from, keep, count, 16);
    case 24:
        return filter_small(to, from, keep, count, 24);
    case LARGEST_SMALL_ITEM:
        return filter_small(to, from, keep, count, LARGEST_SMALL_ITEM);
    default:
        return filter_runs(to, from, keep, count, size);
    }
}

/* ---- The exposed items ---- */

static size_t clamp(size_t value, size_t least, size_t most)
{
    return value < least ? least : value > most ? most : value;
}

static stretch exposed_in(const compaction *self, const ts_column *column, size_t block, size_t begin, size_t end)
{
    return is_in_place(column) ? (stretch){clamp(self->starts[block + 1], begin, end), clamp(self->total, begin, end)}
                               : (stretch){end, end};
}

static bool has_room(const bookmark *mark, size_t size) { return mark->at && mark->room >= size; }

/* A page may have the only copy of a pointer, which a garbage collector sees only if it is aligned. */
static void begin_column(bookmark *mark)
{
    if (mark->at) {
        mark->at += mark->room % sizeof(void *);
        mark->room -= mark->room % sizeof(void *);
    }
}

/* Makes sure that there is a page for one more item. False if there is no memory. */
static bool provide(const bookmark *mark, size_t size)
{
    if (has_room(mark, size)) {
        return true;
    }
    page *fresh = tsi_block_allocate(tsi_thread_self()->cache, sizeof *fresh);
    if (fresh) {
        fresh->next = NULL;
        *mark->next = fresh;
    }
    return fresh != NULL;
}

/* Steps over as many of the wanted items as lie together in a page. Returns their number, and their address in *at. */
static size_t advance(bookmark *mark, size_t size, size_t wanted, char **at)
{
    if (!has_room(mark, size)) {
        page *following = *mark->next;
        *mark = (bookmark){&following->next, following->bytes, PAGE_ROOM};
    }
    const size_t count = wanted * size <= mark->room ? wanted : mark->room / size;
    *at = mark->at;
    mark->at += count * size;
    mark->room -= count * size;
    return count;
}

static void free_pages(page *first)
{
    while (first) {
        page *spent = first;
        first = spent->next;
        tsi_free(tsi_thread_self()->cache, spent);
    }
}

/* ---- The passes ---- */

static void count_block(void *arg, size_t block, size_t begin, size_t end)
{
    /* A sum that fits a byte lets the compiler add a whole vector of flags at once. */
    enum { BATCH = 240 };
    compaction *self = arg;
    const uint8_t *keep = self->keep;
    size_t kept = 0;
    for (; end - begin >= BATCH; begin += BATCH) {
        uint8_t in_batch = 0;
        for (size_t i = 0; i < BATCH; i++) {
            in_batch = (uint8_t)(in_batch + (keep[begin + i] != 0));
        }
        kept += in_batch;
    }
    for (; begin < end; begin++) {
        kept += keep[begin] != 0;
    }
    self->starts[block + 1] = kept;
}

/* A lone block exposes nothing, so only a chunk of a loop gets as far as ts_fail. */
static void save_block(void *arg, size_t block, size_t begin, size_t end)
{
    compaction *self = arg;
    bookmark mark = {.next = &self->pages[block]};
    for (size_t c = 0; c < self->column_count; c++) {
        const ts_column *column = &self->columns[c];
        const size_t size = column->item_size;
        begin_column(&mark);
        for (stretch left = exposed_in(self, column, block, begin, end); left.begin < left.end;) {
            if (!provide(&mark, size)) {
                ts_fail(TS_NO_MEMORY);
                return;
            }
            char *copy;
            const size_t count = advance(&mark, size, left.end - left.begin, &copy);
            memcpy(copy, source_of(column) + left.begin * size, count * size);
            left.begin += count;
        }
    }
}

static void move_block(void *arg, size_t block, size_t begin, size_t end)
{
    compaction *self = arg;
    bookmark mark = {.next = &self->pages[block]};
    for (size_t c = 0; c < self->column_count; c++) {
        const ts_column *column = &self->columns[c];
        const size_t size = column->item_size;
        begin_column(&mark);
        stretch left = exposed_in(self, column, block, begin, end);
        char *to = (char *)column->items + self->starts[block] * size;
        to = filter(to, source_of(column) + begin * size, self->keep + begin, left.begin - begin, size);
        while (left.begin < left.end) {
            char *copy;
            const size_t count = advance(&mark, size, left.end - left.begin, &copy);
            to = filter(to, copy, self->keep + left.begin, count, size);
            left.begin += count;
        }
        filter(to, source_of(column) + left.end * size, self->keep + left.end, end - left.end, size);
    }
}

static ts_status save_and_move(compaction *self, const tsi_array_passes *passes)
{
    const size_t blocks = passes->blocks.count;
    memset(self->pages, 0, blocks * sizeof(page *));
    ts_status status = blocks > 1 ? tsi_array_passes_try(passes, save_block, self) : TS_OK;
    if (status == TS_OK) {
        tsi_array_passes_run(passes, move_block, self);
    } else if (status == TS_NO_MEMORY) {
        status = tsi_pattern_refuse(&passes->pattern, status, "no memory for a copy of the items");
    }
    for (size_t i = 0; i < blocks; i++) {
        free_pages(self->pages[i]);
    }
    return status;
}

static ts_status compact(const tsi_array_passes *passes, const ts_column *columns, size_t column_count,
                         const uint8_t *keep, size_t *kept)
{
    compaction self;
    self.columns = columns;
    self.column_count = column_count;
    self.keep = keep;
    self.starts[0] = 0;
    ts_status status = tsi_array_passes_try(passes, count_block, &self);
    if (status != TS_OK) {
        return status;
    }
    for (size_t i = 0; i < passes->blocks.count; i++) {
        self.starts[i + 1] += self.starts[i];
    }
    self.total = self.starts[passes->blocks.count];
    status = save_and_move(&self, passes);
    if (status == TS_OK && kept) {
        *kept = self.total;
    }
    return status;
}

/* ---- The call ---- */

static const char *complaint_about(const ts_column *column, const uint8_t *keep, size_t count)
{
    if (column->item_size == 0) {
        return "its item_size is 0";
    }
    if (column->item_size > PTRDIFF_MAX / (count ? count : 1)) {
        return "its items would take more than PTRDIFF_MAX bytes; was item_size negative?";
    }
    if (!column->items && count > 0) {
        return "items is NULL";
    }
    const size_t bytes = count * column->item_size;
    if (!is_in_place(column) && tsi_bytes_overlap(column->items, bytes, column->from, bytes)) {
        return "`items` overlaps `from`, and is not the same array";
    }
    return tsi_bytes_overlap(column->items, bytes, keep, count) ? "`items` overlaps `keep`; leave the flags out" : NULL;
}

static bool writes_over(const ts_column *writer, const ts_column *other, size_t count)
{
    const size_t written = count * writer->item_size, bytes = count * other->item_size;
    return tsi_bytes_overlap(writer->items, written, other->items, bytes) ||
           tsi_bytes_overlap(writer->items, written, source_of(other), bytes);
}

static ts_status check_columns(const tsi_pattern *pattern, const ts_column *columns, size_t column_count,
                               const uint8_t *keep, size_t count)
{
    if (column_count > MAX_COLUMNS) {
        return column_count > PTRDIFF_MAX
                   ? tsi_pattern_refuse(pattern, TS_INVALID, "column_count is above PTRDIFF_MAX; was it negative?")
                   : tsi_pattern_refuse(pattern, TS_LIMIT, "%zu columns are more than %d", column_count, MAX_COLUMNS);
    }
    for (size_t i = 0; i < column_count; i++) {
        const char *complaint = complaint_about(&columns[i], keep, count);
        if (complaint) {
            return tsi_pattern_refuse(pattern, TS_INVALID, "column %zu: %s", i, complaint);
        }
        for (size_t j = 0; j < i; j++) {
            if (writes_over(&columns[i], &columns[j], count) || writes_over(&columns[j], &columns[i], count)) {
                return tsi_pattern_refuse(pattern, TS_INVALID, "columns %zu and %zu overlap", j, i);
            }
        }
    }
    return TS_OK;
}

/* An item that fits no page must not be exposed, so it allows only one block. */
static void cut(tsi_array_passes *passes, const ts_column *columns, size_t column_count, size_t count)
{
    size_t row_bytes = 1;
    size_t most = tsi_pattern_width(&passes->pattern);
    for (size_t i = 0; i < column_count; i++) {
        row_bytes += clamp(columns[i].item_size, 0, USUAL_BLOCK_BYTES);
        most = columns[i].item_size > PAGE_ROOM && is_in_place(&columns[i]) ? 1 : most;
    }
    tsi_array_passes_cut(passes, count, USUAL_BLOCK_BYTES / row_bytes + 1, most);
}

ts_status ts_parallel_compact_at(ts_site site, const ts_column *columns, size_t column_count, const uint8_t *keep,
                                 size_t count, size_t *kept, const ts_pattern_options *options)
{
    tsi_array_passes passes;
    ts_status status = tsi_array_passes_begin(&passes, "ts_parallel_compact", site, options, count, SIZE_MAX);
    if (status != TS_OK) {
        return status;
    }
    if (!columns && column_count > 0) {
        return tsi_pattern_refuse(&passes.pattern, TS_INVALID, "columns is NULL");
    }
    if (!keep && count > 0) {
        return tsi_pattern_refuse(&passes.pattern, TS_INVALID, "keep is NULL");
    }
    status = check_columns(&passes.pattern, columns, column_count, keep, count);
    if (status != TS_OK) {
        return status;
    }
    cut(&passes, columns, column_count, count);
    status = compact(&passes, columns, column_count, keep, kept);
    TSI_AUDIT_ARRAY(status, keep, count, sizeof *keep, TS_MODE_READ);
    for (size_t i = 0; TSI_AUDIT_IS_ON && i < column_count; i++) {
        TSI_AUDIT_ARRAY(status, columns[i].from, count, columns[i].item_size, TS_MODE_READ);
        TSI_AUDIT_ARRAY(status, columns[i].items, count, columns[i].item_size, TS_MODE_WRITE);
    }
    return status;
}
