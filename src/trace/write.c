/* Choosing a writer, and reporting a failed write. */
#include "trace/writers.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>

typedef void (*writer)(const ts_trace_report *report, FILE *stream);

static const writer writers[] = {
    [TS_FORMAT_TEXT] = tsi_write_text,
    [TS_FORMAT_SVG] = tsi_write_svg,
    [TS_FORMAT_HTML] = tsi_write_html,
    [TS_FORMAT_CHROME_JSON] = tsi_write_chrome_json,
};

void tsi_print(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stream, format, arguments);
    va_end(arguments);
}

static ts_status check(const ts_trace_report *report, ts_trace_format format, const char *call)
{
    if (!report) {
        return tsi_error_of_null(TSI_TRACE_REPORT_TAG, call);
    }
    if (format < TS_FORMAT_TEXT || format > TS_FORMAT_CHROME_JSON) {
        return TSI_ERROR(TS_INVALID, "%s: the format is not a ts_trace_format", call);
    }
    return TS_OK;
}

ts_status ts_trace_report_write(const ts_trace_report *report, ts_trace_format format, FILE *stream)
{
    static const char call[] = "ts_trace_report_write";
    const ts_status status = check(report, format, call);
    if (!report || status != TS_OK) {
        return status;
    }
    if (!stream) {
        return TSI_ERROR(TS_INVALID, "%s: the stream is NULL", call);
    }
    writers[format](report, stream);
    return tsi_write_finish(stream, call, tsi_label_of("the report on", report->name, NULL).text);
}

ts_status ts_trace_report_save(const ts_trace_report *report, ts_trace_format format, const char *path)
{
    static const char call[] = "ts_trace_report_save";
    ts_status status = check(report, format, call);
    if (status != TS_OK) {
        return status;
    }
    if (!path) {
        return TSI_ERROR(TS_INVALID, "%s: the path is NULL", call);
    }
    FILE *file = fopen(path, "wb");
    if (!file) {
        return TSI_ERROR(TS_SYSTEM_ERROR, "%s: could not create \"%s\": %s", call, path, strerror(errno));
    }
    writers[format](report, file);
    status = tsi_write_finish(file, call, tsi_label_of("file", path, NULL).text);
    if (fclose(file) != 0 && status == TS_OK) {
        return TSI_ERROR(TS_SYSTEM_ERROR, "%s: could not close \"%s\": %s", call, path, strerror(errno));
    }
    return status;
}
