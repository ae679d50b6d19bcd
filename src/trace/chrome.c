/* Every kept frame in Chrome's trace event format: a track for the frames, and one for each worker. */
#include "trace/writers.h"

static tsi_figure microseconds(double nanoseconds) { return tsi_decimal(nanoseconds / 1000, 3); }

/* Leaves the event's arguments open. */
static void place_event(FILE *stream, unsigned track, double begin, double end)
{
    tsi_print(stream, ",\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"ts\":%s,\"dur\":%s,\"args\":{", track,
              microseconds(begin).text, microseconds(end - begin).text);
}

static void write_frame(const ts_trace_report *report, const ts_trace_frame *frame, FILE *stream)
{
    tsi_print(stream, ",\n{\"name\":\"frame %llu\",\"cat\":\"frame\"", (unsigned long long)frame->number);
    place_event(stream, 1, frame->start, frame->start + frame->makespan);
    tsi_print(stream, "\"bound by\":\"%s\",\"work\":\"%s\",\"critical path\":\"%s\",\"overhead\":\"%s\"}}",
              tsi_verdict_word(frame->verdict), tsi_time_text(frame->work).text,
              tsi_time_text(frame->critical_path).text, tsi_time_text(frame->overhead).text);
    for (const ts_trace_slice *slice = frame->slices; slice < frame->slices + frame->slice_count; slice++) {
        tsi_print(stream, ",\n{\"name\":\"");
        tsi_write_escaped(stream, TSI_JSON, report->nodes[slice->node].name);
        tsi_print(stream, "\",\"cat\":\"%s\"", slice->spread ? "loop" : "node");
        place_event(stream, slice->worker + 2, frame->start + slice->begin, frame->start + slice->end);
        tsi_print(stream, "\"critical\":%s}}", slice->critical ? "true" : "false");
    }
}

void tsi_write_chrome_json(const ts_trace_report *report, FILE *stream)
{
    static const char track[] = ",\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":";
    tsi_print(stream, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                      "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,\"args\":{\"name\":\"");
    tsi_write_escaped(stream, TSI_JSON, report->name);
    tsi_print(stream, "\"}}%s1,\"args\":{\"name\":\"frames\"}}", track);
    for (unsigned worker = 0; worker < report->workers; worker++) {
        tsi_print(stream, "%s%u,\"args\":{\"name\":\"worker %u\"}}", track, worker + 2, worker);
    }
    tsi_print(stream, "%s%u,\"args\":{\"name\":\"outside the pool\"}}", track, report->workers + 2);
    for (size_t i = 0; i < report->frame_count; i++) {
        write_frame(report, &report->frames[i], stream);
    }
    tsi_print(stream, "\n]}\n");
}
