/* Handles that were released too early, or never. The heap keeps a tag beside each block. */
#include "harness/handles.h"

#include "task/task.h"

#if TSI_ASAN
#include <sanitizer/asan_interface.h>
#endif

static bool is_handle_kind(unsigned kind) { return kind - TSI_TASK_TAG < TSI_KIND_COUNT; }

static tsi_label label_of(const char *handle, unsigned kind)
{
    const tsi_tag *tag = tsi_tag_of(handle);
    if (kind == TSI_TASK_TAG && tag->kind == kind) {
        return tsi_task_label((const ts_task *)(const void *)handle);
    }
    return tsi_label_of(tsi_kind_name((tsi_tag_kind)kind), tag->name_at ? handle + tag->name_at : NULL,
                        tag->site_at ? ((const ts_site *)(const void *)handle)[tag->site_at] : NULL);
}

void tsi_on_stale_handle(const void *handle, tsi_tag_kind kind, const char *call, ts_site site)
{
    const tsi_tag *tag = tsi_tag_of(handle);
    tsi_label label = tsi_label_of(tsi_kind_name(kind), NULL, NULL);
    /* Until a pooled block is used again, all but its first few words are as they were. */
    if ((tag->kind & ~TSI_TAG_FREED) == (int)kind) {
#if TSI_ASAN
        ASAN_UNPOISON_MEMORY_REGION(handle, tsi_block_size(handle));
#endif
        label = label_of(handle, kind);
    }
    tsi_fatal("use of a released handle: %s calls %s on %s, which has been released or destroyed\n"
              "  fix: %s",
              tsi_body_label(tsi_body_current(tsi_thread_self())).text, tsi_label_of(call, NULL, site).text, label.text,
              kind == TSI_NODE_TAG ? "forget a node when you remove it, or clear or destroy its graph"
                                   : "release a handle once, after its last use; ts_join and ts_detach release too");
}

typedef struct listing {
    tsi_heap_walker walker;
    FILE *stream;
    size_t count;
} listing;

static void list_if_unreleased(tsi_heap_walker *walker, const void *memory)
{
    listing *self = TSI_CONTAINER(walker, listing, walker);
    const unsigned kind = tsi_tag_of(memory)->kind;
    if (is_handle_kind(kind) && kind != TSI_NODE_TAG && (kind != TSI_TASK_TAG || tsi_task_has_handle(memory))) {
        (void)fprintf(self->stream, "ts: unreleased: %s\n", label_of(memory, kind).text);
        self->count++;
    }
}

size_t tsi_dump_handles(FILE *stream)
{
    listing self = {.walker = {list_if_unreleased}, .stream = stream};
    tsi_heap_walk(&self.walker);
    (void)fflush(stream);
    return self.count;
}
