#include "base/error.h"

#include <stdint.h>
#include <string.h>

typedef struct failure {
    ts_status status;
    uint32_t explains;                   /* a bit for each kind whose NULL the message is about */
    uint8_t behind_null[TSI_KIND_COUNT]; /* a ts_status for each kind, which outlasts the message */
    char message[TSI_MESSAGE_SIZE];
} failure;

static TSI_NOINLINE failure *latest_failure(void)
{
    static TSI_THREAD_LOCAL failure latest;
    failure *address = &latest;
    TSI_LAUNDER(address);
    return address;
}

const char *ts_status_name(ts_status status)
{
#define NAME(enumerator) [enumerator] = #enumerator
    static const char *const names[] = {
        NAME(TS_OK),      NAME(TS_PENDING),   NAME(TS_CANCELLED), NAME(TS_FAILED), NAME(TS_TIMED_OUT),
        NAME(TS_INVALID), NAME(TS_NO_MEMORY), NAME(TS_LIMIT),     NAME(TS_CYCLE),  NAME(TS_SYSTEM_ERROR),
    };
#undef NAME
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}

ts_status ts_error_status(void) { return latest_failure()->status; }

const char *ts_error_message(void) { return latest_failure()->message; }

void tsi_error_record(ts_status status, const char *format, ...)
{
    /* Composed aside, because an argument may be the previous message. */
    char message[TSI_MESSAGE_SIZE];
    message[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    tsi_text_append_list(message, sizeof message, format, arguments);
    va_end(arguments);
    tsi_text_make_plain(message);

    failure *latest = latest_failure();
    latest->status = status;
    latest->explains = 0;
    memcpy(latest->message, message, strlen(message) + 1);
}

void tsi_error_blame_for_null(tsi_tag_kind kind)
{
    failure *latest = latest_failure();
    latest->explains |= 1U << (kind - TSI_TASK_TAG);
    latest->behind_null[kind - TSI_TASK_TAG] = (uint8_t)latest->status;
}

ts_status tsi_error_of_null(tsi_tag_kind kind, const char *call)
{
    const failure *latest = latest_failure();
    const ts_status status = (ts_status)latest->behind_null[kind - TSI_TASK_TAG];
    if (status == TS_OK) {
        return TSI_ERROR(TS_INVALID, "%s: the %s is NULL", call, tsi_kind_name(kind));
    }
    if (!(latest->explains & 1U << (kind - TSI_TASK_TAG))) {
        tsi_error_record(status, "%s: the %s is NULL, and the last one that this thread asked for was refused with %s",
                         call, tsi_kind_name(kind), ts_status_name(status));
    }
    return status;
}
