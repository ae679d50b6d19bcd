/* The two ways in which a call goes wrong: an error, which it returns, and a fatal report. */
#ifndef TSI_ERROR_H
#define TSI_ERROR_H

#include "base/kinds.h"
#include "base/text.h"

#include <ts/status.h>

enum { TSI_MESSAGE_SIZE = 1024 };

void tsi_error_record(ts_status status, const char *format, ...) TSI_COLD TSI_PRINTF(2, 3);

/* Records the calling thread's latest failure, and yields `status`, which it evaluates twice. */
#define TSI_ERROR(status, ...) (tsi_error_record((status), __VA_ARGS__), (ts_status)(status))

/* Notes that the latest failure is why a user gets NULL for a handle of that kind. */
TSI_COLD void tsi_error_blame_for_null(tsi_tag_kind kind);

/* What a public call returns in place of a handle, once it has recorded its error. */
#define TSI_NO_HANDLE(kind) (tsi_error_blame_for_null(kind), NULL)

/* Records and returns the failure that a NULL handle stands for: that of the last one of its kind that this thread did
 * not get, or else TS_INVALID. */
TSI_COLD ts_status tsi_error_of_null(tsi_tag_kind kind, const char *call);

/* Prints the report and the stack, and aborts. A report says what happened, then "\n  fix: ...". */
TSI_NORETURN void tsi_fatal(const char *format, ...) TSI_COLD TSI_PRINTF(1, 2);

#endif
