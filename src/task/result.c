/* A task's result: written by its body, then read in place or moved out once. */
#include "task/task.h"

#include <string.h>

static TSI_COLD ts_status wrong_size(const char *call, const ts_task *task, size_t size)
{
    return TSI_ERROR(TS_INVALID, "%s: the size is %zu, but the result_size of %s is %zu", call, size,
                     tsi_task_label(task).text, (size_t)task->result_size);
}

void *ts_result(size_t size)
{
    const tsi_body *body = tsi_body_current(tsi_thread_self());
    while (body->kind == TSI_BODY_ACCESS) {
        body = body->outer;
    }
    tsi_storage result = {0};
    if (body->kind == TSI_BODY_NODE) {
        result = *body->node_result;
    } else if (body->task) {
        result = (tsi_storage){tsi_task_result(body->task), body->task->result_size};
    }
    if (result.size == 0 || result.size != size) {
        tsi_error_record(TS_INVALID, "ts_result: the size is %zu, but the result_size of %s is %zu", size,
                         tsi_body_label(body).text, result.size);
        return NULL;
    }
    return result.value;
}

const void *ts_task_result(const ts_task *task)
{
    TSI_HOOK(tsi_task_check(task, "ts_task_result", NULL));
    if (!task || task->result_size == 0) {
        return NULL;
    }
    return tsi_task_status(task) == TS_OK && !(tsi_load(&task->state) & TSI_TASK_TAKEN) ? tsi_task_result(task) : NULL;
}

static ts_status check_destination(const char *call, const ts_task *task, const void *result, size_t size)
{
    if (size != task->result_size) {
        return wrong_size(call, task, size);
    }
    return result || size == 0 ? TS_OK : TSI_ERROR(TS_INVALID, "%s: result is NULL", call);
}

/* The task has completed. */
static ts_status take(const char *call, ts_task *task, void *result)
{
    if (task->result_size == 0) {
        return TS_OK;
    }
    for (size_t state = tsi_load(&task->state); !(state & TSI_TASK_TAKEN); state = tsi_load(&task->state)) {
        if (tsi_cas(&task->state, state, state | TSI_TASK_TAKEN)) {
            memcpy(result, tsi_task_result(task), task->result_size);
            return TS_OK;
        }
    }
    return TSI_ERROR(TS_INVALID, "%s: the result of %s has already been taken", call, tsi_task_label(task).text);
}

ts_status ts_join_result_at(ts_site site, ts_task *task, void *result, size_t size)
{
    static const char call[] = "ts_join_result";
    TSI_HOOK(tsi_task_check(task, call, site));
    if (TSI_LIKELY(task && result && size == task->result_size) && tsi_task_join_alone(task, result, call, site)) {
        return TS_OK;
    }
    /* Joins first even if the size is wrong: the task may be using the caller's locals. */
    ts_status status = tsi_task_await(task, call, site);
    if (task) {
        const ts_status checked = check_destination(call, task, result, size);
        status = checked != TS_OK ? checked : status;
    }
    if (task && status == TS_OK) {
        status = take(call, task, result);
    }
    ts_task_release(task);
    return status;
}

ts_status ts_try_take(ts_task *task, void *result, size_t size)
{
    static const char call[] = "ts_try_take";
    if (!task) {
        return tsi_error_of_null(TSI_TASK_TAG, call);
    }
    TSI_HOOK(tsi_task_check(task, call, NULL));
    ts_status status = check_destination(call, task, result, size);
    if (status == TS_OK) {
        status = ts_poll(task);
    }
    return status == TS_OK ? take(call, task, result) : status;
}
