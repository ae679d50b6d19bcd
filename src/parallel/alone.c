/* A blocking loop that no other thread would help with in time. Its caller runs the chunks as runner 0 would, but there
 * is no task, and nothing that another thread writes. If the reason for that ends, the rest becomes an ordinary loop.
 */
#include "parallel/runners.h"

/* How a short loop is cut up. */
typedef struct cut {
    uint64_t began;
    size_t later_size; /* of each chunk after the first */
} cut;

/* How the caller goes on: it returns the end of the next chunk, or `done` to stop. */
typedef size_t (*next_end_fn)(const tsi_loop_call *call, cut *how);

static TSI_COLD ts_status explain(const tsi_loop_call *call, tsi_failure *failure)
{
    const char *name = TSI_TASK_NAMES ? call->options->name : NULL;
    const ts_status status = tsi_failure_explain(failure, tsi_label_of("loop", name, call->site).text, call->site);
    tsi_failure_release(failure);
    return status;
}

/* `how` is NULL for branches. */
static TSI_ALWAYS_INLINE ts_status run_alone(tsi_loop_call *call, tsi_thread *thread, next_end_fn next_end, cut *how)
{
    tsi_locals *locals = tsi_locals_of(thread);
    const tsi_body *caller = tsi_body_current(thread);
    ts_token *token = call->options->token;
    tsi_chunks chunks;
    tsi_chunks_init(&chunks, NULL, token);
    tsi_chunks_set_caller(&chunks, caller);
    tsi_ambient ambient;
    tsi_ambient_save_on(thread, &ambient);
    tsi_body body;
    tsi_body_init(&body, TSI_BODY_CHUNK, call->options->name, call->site, caller->priority);
    tsi_chunks_enter(&chunks, locals, &body);
    for (size_t end; !body.failure && !tsi_token_cancelled(token) && (end = next_end(call, how)) > call->done;) {
        TSI_NET_HOOK(body.spin.began = 0; body.has_several_items = end - call->done > 1;
                     chunks.caller_has_more = end < call->count);
        if (how) {
            call->fn(call->done, end, 0, call->arg);
        } else {
            tsi_call_branch(call->arg, call->done);
        }
        tsi_body_finish(&body);
        call->done = end;
        thread = tsi_thread_self();
        if (thread->fiber && tsi_point_needs_care(thread, body.priority)) {
            tsi_body_give_way(&body, body.priority, NULL, false);
        }
    }
    tsi_body_leave(locals, &body);
    tsi_ambient_restore_on(thread, &ambient);
    return TSI_UNLIKELY(body.failure) ? explain(call, body.failure) : TS_OK;
}

static bool may_run_alone(const tsi_thread *thread, const ts_parallel_options *options)
{
    return !options->priority && !options->arg_size && !options->arg_destroy && !tsi_locals_of(thread)->span;
}

/* ---- A loop that is forecast to be short ---- */

/* The first chunk is an eighth. */
static inline size_t end_while_short(const tsi_loop_call *call, cut *how)
{
    const size_t count = call->count, done = call->done;
    const size_t grain = call->options->grain ? call->options->grain : 1;
    size_t size = done == 0 ? count / TSI_MOST_LONE_CHUNKS : how->later_size;
    if (done == 0) {
        how->began = tsi_rough_now();
    } else if (done < count && tsi_has_outlasted_forecast(done, count, tsi_rough_now() - how->began)) {
        return done;
    }
    size = size <= grain ? grain : grain == 1 ? size : size - size % grain;
    return size < count - done ? done + size : count;
}

ts_status tsi_run_short_loop(tsi_loop_call *call, unsigned chunks, tsi_sample *sample)
{
    tsi_thread *thread = tsi_thread_self();
    const bool on_own_stack = !thread->fiber;
    if (!may_run_alone(thread, call->options) ||
        !(on_own_stack ? tsi_own_stack_begin(thread) : tsi_can_run_inline(thread))) {
        return TS_OK;
    }
    const size_t later = call->count - call->count / TSI_MOST_LONE_CHUNKS;
    cut how = {.later_size = chunks == 2 ? later : (later + chunks - 2) / (chunks - 1)};
    const ts_status status = run_alone(call, thread, end_while_short, &how);
    *sample = (tsi_sample){.items = call->done, .time = tsi_rough_now() - how.began, .was_alone = true};
    if (on_own_stack) {
        tsi_own_stack_end(thread);
    }
    return status;
}

/* ---- Branches deep in a recursion ---- */

/* Thieves take the oldest jobs, which are the largest. While a recursion has left them enough, more would only be
 * taken back. Its bodies have lately been tiny, so it will soon be back to offer more. */
static inline bool has_offered_enough(const tsi_thread *thread)
{
    enum { ENOUGH = 3 };
    const tsi_seat *seat = thread->seat;
    return seat && tsi_points_are_close(seat) &&
           (tsi_concurrency() == 1 ||
            (tsi_deque_has_own(&seat->deque, ENOUGH, tsi_ownership_here(thread, TSI_NESTED_LOOP)) &&
             tsi_nobody_idle()));
}

static inline size_t end_while_offered(const tsi_loop_call *call, cut *how)
{
    (void)how;
    const size_t left = call->count - call->done;
    return call->done + (left == 1 || (left > 1 && (call->done == 0 || has_offered_enough(tsi_thread_self()))));
}

TSI_NOINLINE ts_status tsi_run_tiny_branches(tsi_loop_call *call)
{
    tsi_thread *thread = &tsi_this_thread;
    return tsi_can_run_inline(thread) && has_offered_enough(thread) && may_run_alone(thread, call->options) &&
                   !TSI_AUDIT_IS_ON
               ? run_alone(call, thread, end_while_offered, NULL)
               : TS_OK;
}
