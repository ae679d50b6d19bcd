/* Gather and apply.
 *
 * The targets are cut into bins of consecutive indices. Each chunk of the first loop has an outbox,
 * with a list of pages for each bin, and files it under the first block that it covers. Each chunk of
 * the second loop takes whole bins, and reads a bin's lists in the order of the blocks. That is the
 * order of a serial loop, wherever the chunks and the bins happen to be cut.
 *
 * Nothing is shared within a loop, and the end of the first orders it before the second. Pages and
 * outboxes are pooled blocks. */
#include "base/options.h"
#include "parallel/pattern.h"

enum { BINS_PER_WORKER = 4, MAX_BINS = 256 };

/* A list starts small, since most may stay short. A page costs a visit to the heap, so later ones are large. */
enum { FIRST_PAGE_BYTES = 2048 - TSI_BLOCK_HEADER, LATER_PAGE_BYTES = 16384 - TSI_BLOCK_HEADER };

/* Every page but a list's last is full. */
typedef struct page {
    struct page *next;
    size_t capacity;
    char *messages; /* after the targets */
    uint32_t targets[];
} page;

typedef struct page_list {
    page *first;
    page *last;
} page_list;

typedef struct layout {
    size_t target_count;
    size_t message_size;
    size_t rooms_at;
    size_t spare_at; /* an outbox's room for the one message that failed posts are given */
    size_t bin_count;
    unsigned bin_shift;
} layout;

struct ts_outbox {
    ts_outbox_start_ start; /* a bin's room is what is left of its last page */
    const layout *layout;
    ts_status failure;
    size_t failed_target;
    TSI_HARNESS_FIELD(const tsi_body *owner)
    page_list bins[];
};

typedef struct exchange {
    layout layout;
    tsi_blocks blocks;
    ts_gather_fn gather;
    ts_apply_fn apply;
    void *arg;
    ts_outbox *outboxes[TSI_MAX_BLOCKS]; /* NULL where no chunk began */
} exchange;

static layout layout_of(size_t target_count, size_t message_size, unsigned width)
{
    const size_t most_bins = width < MAX_BINS / BINS_PER_WORKER ? width * BINS_PER_WORKER : MAX_BINS;
    const size_t last = target_count > 0 ? target_count - 1 : 0;
    unsigned shift = 0;
    while (last >> shift >= most_bins) {
        shift++;
    }
    const size_t bin_count = (last >> shift) + 1;
    const size_t rooms_at = sizeof(ts_outbox) + bin_count * sizeof(page_list);
    return (layout){
        .target_count = target_count,
        .message_size = message_size,
        .rooms_at = rooms_at,
        .spare_at = tsi_align_up(rooms_at + bin_count * sizeof(ts_outbox_room_), TSI_MAX_ALIGN),
        .bin_count = bin_count,
        .bin_shift = shift,
    };
}

/* ---- Gathering ---- */

static TSI_NOINLINE void *fail_post(ts_outbox *outbox, size_t target, ts_status status)
{
    if (outbox->failure == TS_OK) {
        outbox->failure = status;
        outbox->failed_target = target;
    }
    return (char *)outbox + outbox->layout->spare_at;
}

static bool add_page(ts_outbox *outbox, size_t bin)
{
    _Static_assert(FIRST_PAGE_BYTES > TS_MAX_PATTERN_VALUE_SIZE + 64, "a page holds at least one message");
    page_list *list = &outbox->bins[bin];
    const size_t bytes = list->last ? LATER_PAGE_BYTES : FIRST_PAGE_BYTES;
    page *fresh = outbox->failure == TS_OK ? tsi_block_allocate(tsi_thread_self()->cache, bytes) : NULL;
    if (!fresh) {
        return false;
    }
    const size_t capacity = (bytes - sizeof(page) - TSI_MAX_ALIGN) / (sizeof(uint32_t) + outbox->start.message_size);
    const size_t messages_at = tsi_align_up(sizeof(page) + capacity * sizeof(uint32_t), TSI_MAX_ALIGN);
    *fresh = (page){.capacity = capacity, .messages = (char *)fresh + messages_at};
    *(list->last ? &list->last->next : &list->first) = fresh;
    list->last = fresh;
    outbox->start.rooms[bin] = (ts_outbox_room_){fresh->targets, fresh->targets + capacity, fresh->messages};
    return true;
}

#if TS_SAFETY_CHECKS
/* The first post to each bin comes here, so another thread's posts hardly ever go unseen. */
static void check_poster(const ts_outbox *outbox)
{
    const tsi_body *poster = tsi_body_current(tsi_thread_self());
    const tsi_body *body = poster;
    while (body->kind == TSI_BODY_ACCESS || body->kind == TSI_BODY_CALL) {
        body = body->lender;
    }
    if (body != outbox->owner) {
        tsi_fatal("ts_outbox_post: %s posts to an outbox that another callback was given\n"
                  "  fix: post from the gather function itself, which already runs in parallel",
                  tsi_body_label(poster).text);
    }
}
#endif

/* The target is out of range, or its bin has no room. */
void *ts_outbox_post_slowly_(ts_outbox_start_ *start, size_t target)
{
    ts_outbox *outbox = TSI_CONTAINER(start, ts_outbox, start);
    TSI_HOOK(check_poster(outbox));
    if (target >= start->target_count) {
        return fail_post(outbox, target, TS_INVALID);
    }
    return add_page(outbox, target >> start->bin_shift) ? ts_outbox_post_(outbox, target)
                                                        : fail_post(outbox, target, TS_NO_MEMORY);
}

void *(ts_outbox_post)(ts_outbox *outbox, size_t target) { return ts_outbox_post_(outbox, target); }

static ts_outbox *create_outbox(const layout *shape)
{
    ts_outbox *outbox = tsi_block_allocate(tsi_thread_self()->cache, shape->spare_at + shape->message_size);
    if (outbox) {
        ts_outbox_room_ *rooms = (ts_outbox_room_ *)(void *)((char *)outbox + shape->rooms_at);
        *outbox =
            (ts_outbox){.start = {shape->target_count, shape->message_size, shape->bin_shift, rooms}, .layout = shape};
        TSI_HOOK(outbox->owner = tsi_body_current(tsi_thread_self()));
        for (size_t bin = 0; bin < shape->bin_count; bin++) {
            outbox->bins[bin] = (page_list){0};
            rooms[bin] = (ts_outbox_room_){0};
        }
    }
    return outbox;
}

static void gather_blocks(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    exchange *self = arg;
    ts_outbox *outbox = create_outbox(&self->layout);
    if (!outbox) {
        ts_fail(TS_NO_MEMORY);
        return;
    }
    self->outboxes[begin] = outbox;
    for (size_t i = begin; i < end && tsi_chunk_goes_on(); i++) {
        self->gather(tsi_block_begin(&self->blocks, i), tsi_block_begin(&self->blocks, i + 1), outbox, self->arg);
        ts_fail(outbox->failure);
    }
}

/* Replaces the loop's own message, if it was a post that failed. */
static ts_status explain(const exchange *self, const tsi_pattern *pattern, ts_status status)
{
    for (size_t i = 0; i < self->blocks.count; i++) {
        const ts_outbox *outbox = self->outboxes[i];
        if (outbox && outbox->failure == status) {
            return status == TS_NO_MEMORY
                       ? tsi_pattern_refuse(pattern, status, "no memory for the messages")
                       : tsi_pattern_refuse(pattern, status, "a message was posted to target %zu, and there are %zu",
                                            outbox->failed_target, self->layout.target_count);
        }
    }
    return status;
}

/* ---- Applying ---- */

static void free_first_page(page_list *bin)
{
    page *spent = bin->first;
    bin->first = spent->next;
    tsi_free(tsi_thread_self()->cache, spent);
}

static void apply_list(const exchange *self, page_list *bin, const ts_outbox_room_ *room)
{
    for (; bin->first && tsi_chunk_goes_on(); free_first_page(bin)) {
        const page *sheet = bin->first;
        const size_t count = sheet->next ? sheet->capacity : (size_t)(room->target - sheet->targets);
        self->apply((ts_indices){sheet->targets, count}, sheet->messages, self->arg);
    }
}

static void apply_bin(size_t bin, size_t end, unsigned slot, void *arg)
{
    (void)end;
    (void)slot;
    const exchange *self = arg;
    for (size_t i = 0; i < self->blocks.count; i++) {
        if (self->outboxes[i]) {
            apply_list(self, &self->outboxes[i]->bins[bin], &self->outboxes[i]->start.rooms[bin]);
        }
    }
}

static void destroy_outbox(ts_outbox *outbox)
{
    for (size_t bin = 0; bin < outbox->layout->bin_count; bin++) {
        while (outbox->bins[bin].first) {
            free_first_page(&outbox->bins[bin]);
        }
    }
    tsi_free(tsi_thread_self()->cache, outbox);
}

ts_status ts_parallel_gather_apply_at(ts_site site, size_t source_count, ts_gather_fn gather, size_t target_count,
                                      ts_apply_fn apply, size_t message_size, void *arg,
                                      const ts_pattern_options *options)
{
    static const char call[] = "ts_parallel_gather_apply";
    if (!TSI_OPTIONS_ARE_KNOWN(options, call, site)) {
        return TS_INVALID;
    }
    tsi_pattern pattern = tsi_pattern_begin(call, site, options);
    if (!gather || !apply) {
        return tsi_pattern_refuse(&pattern, TS_INVALID, "%s is NULL", gather ? "apply" : "gather");
    }
    if (target_count > UINT32_MAX) {
        return tsi_pattern_refuse(&pattern, TS_LIMIT, "%zu targets are more than UINT32_MAX", target_count);
    }
    ts_status status = tsi_pattern_check(&pattern, source_count, message_size);
    if (status != TS_OK) {
        return status;
    }

    exchange self = {
        .layout = layout_of(target_count, message_size, tsi_pattern_width(&pattern)),
        .blocks = tsi_blocks_of(source_count, pattern.options.grain, TSI_MAX_BLOCKS),
        .gather = gather,
        .apply = apply,
        .arg = arg,
    };
    status = tsi_pattern_loop(&pattern, self.blocks.count, TS_BALANCE_GUIDED, gather_blocks, &self, TSI_CHUNK_GATHER);
    if (status == TS_OK) {
        pattern.options.token = NULL; /* every message is applied, or none */
        status =
            tsi_pattern_loop(&pattern, self.layout.bin_count, TS_BALANCE_SINGLE, apply_bin, &self, TSI_CHUNK_APPLY);
    } else {
        status = explain(&self, &pattern, status);
    }
    for (size_t i = 0; i < self.blocks.count; i++) {
        if (self.outboxes[i]) {
            destroy_outbox(self.outboxes[i]);
        }
    }
    return status;
}
