/* Text of any length, for reports. It grows on the C heap, since the user's allocator may be what has
 * failed; when that refuses too, the report is cut short. */
#ifndef TSI_REPORT_H
#define TSI_REPORT_H

#include "base/lock.h"
#include "base/text.h"

#include <ts/harness.h>

typedef struct tsi_report {
    char *text;
    size_t length;
    size_t capacity;
    bool on_heap;
} tsi_report;

/* An empty report, which uses the buffer for as long as it fits. */
tsi_report tsi_report_in(char *buffer, size_t capacity);
void tsi_report_free(tsi_report *report);

void tsi_report_add(tsi_report *report, const char *format, ...) TSI_PRINTF(2, 3);
void tsi_report_add_list(tsi_report *report, const char *format, va_list arguments) TSI_PRINTF(2, 0);

/* One numbered line for each frame. */
void tsi_report_add_stack(tsi_report *report, const tsi_os_stack *stack, const char *indent);

/* Where reports of one kind go. All zero is stderr. */
typedef struct tsi_outlet {
    tsi_lock lock;
    ts_report_fn handler;
    void *user;
} tsi_outlet;

void tsi_outlet_set(tsi_outlet *outlet, ts_report_fn handler, void *user);

/* Ends the report with the stack, delivers and frees it, and stops in a debugger if there is one. With no stack it
 * is a mere warning, and does not stop. */
void tsi_report_deliver(tsi_report *report, const tsi_os_stack *stack, tsi_outlet *outlet);

#endif
