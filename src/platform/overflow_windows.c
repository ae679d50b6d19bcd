/* A vectored exception handler. It runs on the last pages of the stack that overflowed, so a new
 * thread makes the report. */
#include "platform/overflow.h"

#include "platform/compiler.h"

#include <windows.h>

static const tsi_overflow_handler *overflow_handler;
static void *registration;
static TSI_THREAD_LOCAL const struct tsi_thread *prepared;

static DWORD WINAPI report(void *culprit)
{
    overflow_handler->report(culprit);
    return 0;
}

/* The stack pointer says nothing here, since __chkstk probes a large frame before that is moved. */
static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception)
{
    enum { TOUCHED_ADDRESS = 1 };
    const EXCEPTION_RECORD *record = exception->ExceptionRecord;
    if (record->ExceptionCode == EXCEPTION_STACK_OVERFLOW && record->NumberParameters > TOUCHED_ADDRESS &&
        tsi_os_prepared_thread()) {
        const void *culprit =
            overflow_handler->find_culprit(prepared, (const char *)record->ExceptionInformation[TOUCHED_ADDRESS]);
        HANDLE reporter = culprit ? CreateThread(NULL, 0, report, (void *)(UINT_PTR)culprit, 0, NULL) : NULL;
        if (reporter) {
            WaitForSingleObject(reporter, INFINITE);
        }
    }
    return EXCEPTION_CONTINUE_SEARCH;
}

void tsi_os_catch_overflows(const tsi_overflow_handler *handler)
{
    overflow_handler = handler;
    registration = AddVectoredExceptionHandler(FALSE, on_exception);
}

bool tsi_os_stop_catching_overflows(void)
{
    if (registration) {
        RemoveVectoredExceptionHandler(registration);
        registration = NULL;
    }
    return true;
}

void tsi_os_prepare_thread_for_overflow(const struct tsi_thread *thread) { prepared = thread; }

const struct tsi_thread *tsi_os_prepared_thread(void) { return prepared; }
