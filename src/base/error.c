#include "base/error.h"

#include <string.h>

typedef struct failure {
    ts_status status;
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
    memcpy(latest->message, message, strlen(message) + 1);
}

ts_status tsi_error_of_null(const char *call)
{
    const ts_status latest = ts_error_status();
    return latest != TS_OK ? latest : TSI_ERROR(TS_INVALID, "%s: the handle is NULL", call);
}
