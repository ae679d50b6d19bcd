#include "base/report.h"

#include <string.h>

tsi_report tsi_report_in(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (tsi_report){.text = buffer, .capacity = capacity};
}

void tsi_report_free(tsi_report *report)
{
    if (report->on_heap) {
        tsi_os_deallocate(report->text);
    }
}

static void make_room(tsi_report *report, size_t added)
{
    const size_t needed = report->length + added + 1;
    char *larger = needed > report->capacity ? tsi_os_allocate(2 * needed, 1) : NULL;
    if (larger) {
        memcpy(larger, report->text, report->length + 1);
        tsi_report_free(report);
        *report = (tsi_report){.text = larger, .length = report->length, .capacity = 2 * needed, .on_heap = true};
    }
}

void tsi_report_add_list(tsi_report *report, const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    const int added = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    if (added > 0) {
        make_room(report, (size_t)added);
        char *end = report->text + report->length;
        (void)vsnprintf(end, report->capacity - report->length, format, arguments);
        report->length += strlen(end);
    }
}

void tsi_report_add(tsi_report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tsi_report_add_list(report, format, arguments);
    va_end(arguments);
}

typedef struct frame_list {
    tsi_os_frame_reader reader;
    tsi_report *report;
    const char *indent;
    unsigned count;
} frame_list;

static void add_frame(tsi_os_frame_reader *reader, const char *frame)
{
    frame_list *list = TSI_CONTAINER(reader, frame_list, reader);
    tsi_report_add(list->report, "%s#%u %s\n", list->indent, list->count++, frame);
}

void tsi_report_add_stack(tsi_report *report, const tsi_os_stack *stack, const char *indent)
{
    frame_list list = {.reader = {add_frame}, .report = report, .indent = indent};
    tsi_os_describe_stack(stack, &list.reader);
    if (list.count == 0) {
        tsi_report_add(report, "%s(no stack trace: this build has no unwinder)\n", indent);
    }
}

void tsi_outlet_set(tsi_outlet *outlet, ts_report_fn handler, void *user)
{
    tsi_lock_acquire(&outlet->lock);
    outlet->handler = handler;
    outlet->user = user;
    tsi_lock_release(&outlet->lock);
}

static void print(const char *text)
{
    (void)fputs(text, stderr);
    (void)fflush(stderr);
}

void tsi_report_deliver(tsi_report *report, const tsi_os_stack *stack, tsi_outlet *outlet)
{
    tsi_lock_acquire(&outlet->lock);
    const ts_report_fn handler = outlet->handler;
    void *user = outlet->user;
    tsi_lock_release(&outlet->lock);

    if (handler) {
        if (stack) {
            tsi_report_add_stack(report, stack, "  ");
        }
        handler(report->text, user);
    } else if (!stack) {
        print(report->text);
    } else {
        /* The message goes first, since reading symbols is slow and may not survive a broken process. */
        const size_t printed = report->length;
        print(report->text);
        tsi_report_add_stack(report, stack, "  ");
        print(report->text + printed);
    }
    tsi_report_free(report);
    if (stack) {
        tsi_os_break_into_debugger();
    }
}
