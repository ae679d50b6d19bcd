/* The life of a task block. The protocol is at the top of task.h. */
#include "task/task.h"

#include "base/lock.h"
#include "base/options.h"
#include "scheduler/lineage.h"

#include <string.h>

_Static_assert(TSI_TASK_NAMES || sizeof(ts_task) + TSI_BLOCK_HEADER <= 128, "a plain task must fit two cache lines");
_Static_assert(TS_MAX_WORKERS < TSI_TASK_HANDLE / TSI_TASK_HOLD, "every helper of a loop needs a hold");

tsi_label tsi_task_label(const ts_task *task)
{
    return tsi_label_of(tsi_task_type_of(task)->kind, tsi_task_name(task), task->site);
}

/* ---- Creating ---- */

static TSI_COLD ts_task *refuse(const tsi_task_request *request, ts_status status, const char *cause)
{
    const char *name = request->options ? request->options->name : NULL;
    tsi_error_record(status, "%s: %s", tsi_label_of(request->call, name, request->site).text, cause);
    return NULL;
}

void tsi_task_without_fn(const char *call, ts_site site)
{
    refuse(&(tsi_task_request){.call = call, .site = site}, TS_INVALID, "fn is NULL");
}

ts_task *tsi_task_create_in_full(tsi_thread *thread, tsi_task_request *request)
{
    static const ts_task_options defaults;
    if (!TSI_OPTIONS_ARE_KNOWN(request->options, request->call, request->site)) {
        return NULL;
    }
    const ts_task_options *options = request->options ? request->options : &defaults;
    if (TSI_UNLIKELY(!tsi_priority_is_valid(options->priority))) {
        return refuse(request, TS_INVALID, "the priority is not a ts_priority");
    }
    if (TSI_UNLIKELY(options->arg_size > TS_MAX_VALUE_SIZE || options->result_size > TS_MAX_VALUE_SIZE)) {
        return refuse(request, TS_LIMIT, "arg_size or result_size is above TS_MAX_VALUE_SIZE");
    }
    if (TSI_UNLIKELY(options->arg_size > 0 && !request->arg)) {
        return refuse(request, TS_INVALID, "arg_size is set but arg is NULL");
    }
    if (TSI_UNLIKELY(options->between_runs)) {
        return refuse(request, TS_INVALID, "between_runs is only for ts_access_async, which declares its objects");
    }
    tsi_placement placement = {0};
    if (TSI_UNLIKELY(options->affinity || options->worker || options->stack_size)) {
        const char *complaint =
            tsi_placement_parse(options->affinity, options->worker, options->stack_size, &placement);
        if (complaint || (complaint = tsi_place_complaint(placement.place))) {
            return refuse(request, TS_INVALID, complaint);
        }
    }
    const size_t result_at = tsi_align_up(request->type->size, TSI_MAX_ALIGN);
    const size_t arg_at = tsi_align_up(result_at + options->result_size, TSI_MAX_ALIGN);
    const size_t tail_at = tsi_align_up(arg_at + options->arg_size, TSI_MAX_ALIGN);
    if (!thread->seat && thread->fiber && !thread->vacated) {
        tsi_seat_pick_up(thread);
    }
    ts_task *task = tsi_block_allocate(thread->cache, tail_at + request->tail_size);
    if (TSI_UNLIKELY(!task)) {
        return refuse(request, TS_NO_MEMORY, "no memory for the task");
    }
    char *block = (char *)task;
    request->tail = block + tail_at;
    void *arg = options->arg_size > 0 ? block + arg_at : request->arg;
    tsi_body *caller = tsi_body_current(thread);
    const uint8_t mobility = tsi_body_pin(caller);
    const ts_status status = tsi_construct(options->arg_construct, arg, request->arg, options->arg_size);
    caller->mobility = mobility;
    if (TSI_UNLIKELY(status != TS_OK)) {
        tsi_free(thread->cache, task);
        return refuse(request, status, "its arg_construct has failed");
    }
    tsi_task_init(task, request->type, arg, tsi_site_keep(request->site));
    task->token = options->token ? ts_token_retain(options->token) : NULL;
    task->arg_destroy = options->arg_destroy;
    task->result_destroy = options->result_size > 0 ? options->result_destroy : NULL;
    task->result_size = (uint32_t)options->result_size;
    tsi_task_set_priority(task, tsi_priority_or(options->priority, TS_PRIORITY_NORMAL));
    task->placement = placement;
    task->mobility =
        tsi_mobility_of(options->pinned || placement.place >= TS_AFFINITY_WORKER, options->may_migrate) & TSI_PINNED;
    if (options->result_size > 0) {
        memset(block + result_at, 0, options->result_size);
    }
#if TSI_TASK_NAMES
    tsi_text_copy(task->name, sizeof task->name, options->name);
#endif
    return task;
}

void tsi_task_abandon(ts_task *task, const ts_task_options *options)
{
    if (options->arg_size > 0 && options->arg_construct && options->arg_destroy) {
        options->arg_destroy(task->arg);
    }
    tsi_task_free(task, tsi_thread_self());
}

/* ---- References ---- */

static bool unreferenced(size_t state) { return state < TSI_TASK_HOLD; }

static bool has_failed(size_t state) { return state % TSI_TASK_HOLD >> TSI_TASK_STATUS_SHIFT != TS_OK; }

static inline void free_in(size_t state, ts_task *task, tsi_thread *thread)
{
    if (TSI_UNLIKELY(has_failed(state))) {
        tsi_failure_release(task->failure);
    }
    tsi_task_free(task, thread);
}

static void drop(ts_task *task, tsi_thread *thread, size_t amount)
{
    const size_t state = tsi_subtract(&task->state, amount) - amount;
    if (unreferenced(state)) {
        free_in(state, task, thread);
    }
}

void tsi_task_drop_hold(ts_task *task, tsi_thread *thread) { drop(task, thread, TSI_TASK_HOLD); }

ts_task *ts_task_retain(ts_task *task)
{
    TSI_HOOK(tsi_tag_check(task, TSI_TASK_TAG, "ts_task_retain", NULL));
    if (task) {
        tsi_add(&task->state, TSI_TASK_HANDLE);
    }
    return task;
}

/* The last handle destroys the result if the task has completed, and otherwise the settler does.
 * Each decides on the word that it replaces, so exactly one of them sees both conditions. */
static TSI_NOINLINE void release_with_result(ts_task *task)
{
    TSI_AUDIT(release(tsi_task_ending(task)));
    for (;;) {
        const size_t state = tsi_load_acquire(&task->state);
        if (state / TSI_TASK_HANDLE == 1 && tsi_status_in(state) == TS_OK && !(state & TSI_TASK_TAKEN)) {
            tsi_call_destructor(task->result_destroy, tsi_task_result(task), task->site, tsi_task_ending(task));
            drop(task, tsi_thread_self(), TSI_TASK_HANDLE);
            return;
        }
        if (tsi_cas(&task->state, state, state - TSI_TASK_HANDLE)) {
            if (unreferenced(state - TSI_TASK_HANDLE)) {
                free_in(state, task, tsi_thread_self());
            }
            return;
        }
    }
}

/* Only a handle can read a failure. Its cause goes with the last one, since dropping a hold should run no user code. */
static TSI_COLD void strip_failure(ts_task *task)
{
    tsi_failure *failure = task->failure;
    task->failure = tsi_failure_without_message(tsi_failure_status(failure));
    tsi_failure_release(failure);
}

void ts_task_release(ts_task *task)
{
    if (!task) {
        return;
    }
    TSI_HOOK(tsi_task_check(task, "ts_task_release", NULL));
    const size_t state = tsi_load_acquire(&task->state);
    if (TSI_UNLIKELY(has_failed(state)) && state / TSI_TASK_HANDLE == 1) {
        strip_failure(task);
    }
    if (TSI_UNLIKELY(task->result_destroy)) {
        release_with_result(task);
    } else if (state / TSI_TASK_HOLD == TSI_TASK_HANDLE / TSI_TASK_HOLD) {
        free_in(state, task, tsi_thread_self()); /* the only reference, so nobody can add one */
    } else {
        drop(task, tsi_thread_self(), TSI_TASK_HANDLE);
    }
}

/* ---- Starting ---- */

void tsi_task_make_ready(ts_task *task)
{
    tsi_add(&task->state, TSI_TASK_READY);
    tsi_task_submit(task, tsi_thread_self());
}

void tsi_task_hand_on(ts_task *task, tsi_thread *thread)
{
    if (task->placement.place || !tsi_hand_on(thread, &task->job, tsi_task_priority(task))) {
        tsi_task_make_ready(task);
    }
}

void tsi_task_run_job(tsi_job *job, tsi_thread *thread)
{
    ts_task *task = tsi_task_of_job(job);
    if (tsi_placement_reruns(task->placement, job, thread)) {
        return;
    }
    const tsi_ownership origin = job->ownership;
    if (!tsi_task_type_of(task)->activity_at) {
        job->ownership = tsi_owner_new(thread);
        task->seat = (uint16_t)tsi_seat_hint(thread);
    }
    thread->fiber->owner = tsi_owner_in(job->ownership);
    for (size_t state = tsi_load(&task->state); !(state & TSI_TASK_CLAIMED); state = tsi_load(&task->state)) {
        const bool is_unseen = !(state & TSI_TASK_READY) && state < TSI_TASK_HANDLE; /* by rivals and joiners */
        if (is_unseen || tsi_cas(&task->state, state, state | TSI_TASK_CLAIMED | TSI_TASK_HAS_OWNER)) {
            const bool may_be_joined =
                tsi_was_stolen(thread, job) && state >= TSI_TASK_HANDLE && job->ownership != origin;
            tsi_descent *descent = may_be_joined ? tsi_descent_begin(job->ownership, origin) : NULL;
            tsi_task_type_of(task)->execute(task, thread);
            tsi_descent_end(descent);
            return;
        }
    }
    tsi_task_drop_hold(task, thread);
}

bool tsi_task_discard_if_spent(tsi_job *job, tsi_thread *thread)
{
    ts_task *task = tsi_task_of_job(job);
    const bool spent = tsi_load(&task->state) & TSI_TASK_CLAIMED;
    if (spent) {
        tsi_task_drop_hold(task, thread);
    }
    return spent;
}

bool tsi_task_is_detached(tsi_job *job) { return tsi_load(&tsi_task_of_job(job)->state) < TSI_TASK_HANDLE; }

ts_priority tsi_task_job_priority(tsi_job *job) { return tsi_task_priority(tsi_task_of_job(job)); }

/* ---- Settling ---- */

static TSI_NOINLINE void tell_watchers_and_unlock(ts_task *task, tsi_thread *thread)
{
    const ts_priority priority = tsi_task_type_of(task)->paces_waiters ? tsi_task_priority(task) : TS_PRIORITY_DEFAULT;
    for (tsi_node *node = task->watchers.first; node;) {
        tsi_watcher *watcher = TSI_CONTAINER(node, tsi_watcher, in_task);
        node = node->next;
        watcher->settled(watcher, priority);
    }
    drop(task, thread, TSI_TASK_LOCKED + TSI_TASK_HOLD);
}

void tsi_task_settle(ts_task *task, tsi_thread *thread, tsi_failure *failure)
{
    const size_t outcome = tsi_task_outcome(task, failure);
    bool has_result = task->result_destroy && !failure;
    for (unsigned steps = 0;;) {
        const size_t state = tsi_load_acquire(&task->state);
        if (TSI_UNLIKELY(has_result && state < TSI_TASK_HANDLE)) {
            has_result = false;
            tsi_call_destructor(task->result_destroy, tsi_task_result(task), task->site, tsi_task_ending(task));
            thread = tsi_thread_self();
        } else if (TSI_UNLIKELY(failure) && state < TSI_TASK_HANDLE) {
            failure = NULL;
            strip_failure(task);
        } else if (TSI_UNLIKELY(state & TSI_TASK_LOCKED)) {
            tsi_back_off(&steps);
        } else if (state & TSI_TASK_WATCHED) {
            if (tsi_cas(&task->state, state, state + outcome + TSI_TASK_LOCKED)) {
                tell_watchers_and_unlock(task, thread);
                return;
            }
        } else if (tsi_cas(&task->state, state, state + outcome - TSI_TASK_HOLD)) {
            if (unreferenced(state - TSI_TASK_HOLD)) {
                free_in(outcome, task, thread);
            }
            return;
        }
    }
}

ts_status tsi_task_explain(const ts_task *task, ts_site caller)
{
    const tsi_task_type *type = tsi_task_type_of(task);
    const tsi_label label = tsi_task_label(task);
    return tsi_failure_explain(task->failure, type->culprit ? type->culprit(task) : label.text, caller);
}

/* ---- Watching ---- */

static bool lock_and_set(ts_task *task, size_t bits)
{
    for (unsigned steps = 0;; tsi_back_off(&steps)) {
        const size_t state = tsi_load_acquire(&task->state);
        if (state & TSI_TASK_LOCKED) {
            continue;
        }
        if (state & TSI_TASK_SETTLED) {
            return false;
        }
        if (tsi_cas(&task->state, state, state | TSI_TASK_LOCKED | bits)) {
            return true;
        }
    }
}

bool tsi_task_lock(ts_task *task) { return lock_and_set(task, 0); }

bool tsi_task_watch(ts_task *task, tsi_watcher *watcher)
{
    if (!lock_and_set(task, TSI_TASK_WATCHED)) {
        return false;
    }
    tsi_list_append(&task->watchers, &watcher->in_task);
    tsi_task_unlock(task);
    return true;
}

void tsi_task_unwatch(ts_task *task, tsi_watcher *watcher)
{
    if (tsi_task_lock(task)) {
        tsi_list_remove(&task->watchers, &watcher->in_task);
        tsi_task_unlock(task);
    }
}
