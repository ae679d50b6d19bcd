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

static TSI_NOINLINE void *take_slowly(size_t size)
{
    static const char call[] = "ts_scratch";
    tsi_thread *thread = tsi_thread_self();
    tsi_body *body = tsi_body_current(thread);
    if (body->kind == TSI_BODY_THREAD) {
        return tsi_scratch_refuse(call, size, TS_INVALID);
    }
    if (size > TSI_MAX_SCRATCH_SIZE) {
        return tsi_scratch_refuse(call, size, TS_LIMIT);
    }
    void *memory = tsi_pages_cut(&body->scratch, size, tsi_page_source_of(thread));
    return memory ? memory : tsi_scratch_refuse(call, size, TS_NO_MEMORY);
}

/* tsi_thread_self with no call. Laundering has the compiler work out the address once. */
static TSI_ALWAYS_INLINE tsi_thread *thread_here(void)
{
    tsi_thread *thread = &tsi_this_thread;
    TSI_LAUNDER(thread);
    return thread;
}

TSI_NOINLINE void *ts_scratch(size_t size)
{
    tsi_thread *thread = thread_here();
    if (TSI_UNLIKELY(!thread->fiber)) {
        return take_slowly(size);
    }
    tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    TSI_HOOK(tsi_on_body_used(locals));
    void *memory = locals->body ? tsi_pages_try_cut(&locals->body->scratch, size, &thread->spare_pages) : NULL;
    return TSI_UNLIKELY(!memory) ? take_slowly(size) : memory;
}

TSI_NOINLINE void tsi_scratch_release(tsi_scratch_page **list)
{
    tsi_thread *thread = thread_here();
    tsi_scratch_page *pages = *list;
    *list = NULL;
    if (TSI_UNLIKELY(!thread->fiber || !tsi_pages_try_release(pages, &thread->spare_pages))) {
        tsi_pages_release(pages, tsi_page_source_of(thread));
    }
}
