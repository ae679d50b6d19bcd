/* A body's scratch memory. Only the body touches its list of pages, which tsi_body_finish gives back. */
#include "task/scratch.h"

#include <ts/scratch.h>

void *tsi_scratch_refuse(const char *call, size_t size, ts_status status)
{
    const tsi_body *body = tsi_body_current(tsi_thread_self());
    if (body->kind == TSI_BODY_THREAD) {
        tsi_error_record(TS_INVALID, "%s was called outside any task, node, loop or access", call);
        return NULL;
    }
    if (status == TS_INVALID) {
        tsi_error_record(status, "%s: %s is no part of a run", call, tsi_body_label(body).text);
    } else if (status == TS_LIMIT) {
        tsi_error_record(status, "%s: a size of %zu is above 1 TiB; was it negative, or did it overflow?", call, size);
    } else {
        tsi_error_record(status, "%s: no memory for %zu bytes", call, size);
    }
    ts_fail_with(status, "%s", ts_error_message());
    return NULL;
}

TSI_NOINLINE void *ts_scratch(size_t size)
{
    static const char call[] = "ts_scratch";
    tsi_thread *thread = &tsi_this_thread;
    tsi_body *body = tsi_body_current(thread);
    if (TSI_UNLIKELY(body->kind == TSI_BODY_THREAD || size > TSI_MAX_SCRATCH_SIZE)) {
        return tsi_scratch_refuse(call, size, TS_LIMIT);
    }
    void *memory = tsi_pages_cut(&body->scratch, size, tsi_page_source_of(thread));
    return TSI_UNLIKELY(!memory) ? tsi_scratch_refuse(call, size, TS_NO_MEMORY) : memory;
}
