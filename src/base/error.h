/* The two ways in which a call goes wrong: an error, which it returns, and a fatal report. */
#ifndef TSI_ERROR_H
#define TSI_ERROR_H

#include "base/text.h"

#include <ts/status.h>

enum { TSI_MESSAGE_SIZE = 1024 };

void tsi_error_record(ts_status status, const char *format, ...) TSI_COLD TSI_PRINTF(2, 3);

/* Records the calling thread's latest failure, and yields `status`, which it evaluates twice. */
#define TSI_ERROR(status, ...) (tsi_error_record((status), __VA_ARGS__), (ts_status)(status))

/* The failure that a NULL handle stands for: the thread's latest, or else TS_INVALID. */
TSI_COLD ts_status tsi_error_of_null(const char *call);

/* Prints the report and the stack, and aborts. A report says what happened, then "\n  fix: ...". */
TSI_NORETURN void tsi_fatal(const char *format, ...) TSI_COLD TSI_PRINTF(1, 2);

#endif
