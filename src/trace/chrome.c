/* Every kept frame in Chrome's trace event format. Events on one track must nest, so there is a track for the frames of
 * each run in flight, one for each worker, one for the main thread, and one for all other threads. */
#include "trace/writers.h"

static tsi_figure microseconds(double nanoseconds) { return tsi_decimal(nanoseconds / 1000, 3); }

/* Tracks are numbered from 1. The one after the last worker's is that of the threads outside the pool. */
static unsigned worker_track(const ts_trace_report *report, unsigned worker)
{
    return 1 + report->runs_in_flight + worker;
}

static unsigned main_track(const ts_trace_report *report) { return worker_track(report, report->workers + 1); }

/* Leaves the event's arguments open. */
static void place_event(FILE *stream, unsigned track, double begin, double end)
{
    tsi_print(stream, ",\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"ts\":%s,\"dur\":%s,\"args\":{", track,
              microseconds(begin).text, microseconds(end - begin).text);
}

static unsigned track_of(const ts_trace_report *report, const ts_trace_frame *frame, const ts_trace_slice *slice)
{
    return slice < frame->slices + frame->main_slice_count ? main_track(report) : worker_track(report, slice->worker);
}

/* Its slices nest in it. */
static void write_stretch(const ts_trace_report *report, const ts_trace_frame *frame, const ts_trace_stretch *stretch,
                          FILE *stream)
{
    tsi_print(stream, ",\n{\"name\":\"row %zu, each of ", stretch->row);
    tsi_write_escaped(stream, TSI_JSON, report->rows[stretch->row].items);
    tsi_print(stream, "\",\"cat\":\"row\"");
    place_event(stream, track_of(report, frame, stretch->slices), frame->start + stretch->slices->begin,
                frame->start + tsi_end_of_stretch(stretch));
    tsi_print(stream, "\"frame\":%llu,\"shares\":\"", (unsigned long long)frame->number);
    tsi_write_stretch_shares(stream, TSI_JSON, report, stretch);
    tsi_print(stream, "\"}}");
}

static void write_frame(const ts_trace_report *report, const ts_trace_frame *frame, FILE *stream)
{
    const unsigned long long number = frame->number;
    tsi_print(stream, ",\n{\"name\":\"frame %llu\",\"cat\":\"frame\"", number);
    place_event(stream, 1 + (unsigned)(number % report->runs_in_flight), frame->start, frame->start + frame->makespan);
    tsi_print(
        stream,
        "\"bound by\":\"%s\",\"time per frame\":\"%s\",\"work\":\"%s\",\"critical path\":\"%s\",\"overhead\":\"%s\"}}",
        tsi_verdict_word(frame->verdict), tsi_time_text(frame->interval).text, tsi_time_text(frame->work).text,
        tsi_time_text(frame->critical_path).text, tsi_time_text(frame->overhead).text);
    for (size_t i = 0; i < frame->stretch_count; i++) {
        write_stretch(report, frame, &frame->stretches[i], stream);
    }
    for (size_t i = 0; i < frame->slice_count; i++) {
        const ts_trace_slice *slice = &frame->slices[i];
        tsi_print(stream, ",\n{\"name\":\"");
        tsi_write_escaped(stream, TSI_JSON, report->nodes[slice->node].name);
        tsi_print(stream, "\",\"cat\":\"%s\"", slice->spread ? "loop" : "node");
        place_event(stream, track_of(report, frame, slice), frame->start + slice->begin, frame->start + slice->end);
        tsi_print(stream, "\"frame\":%llu,\"critical\":%s}}", number, slice->critical ? "true" : "false");
    }
}

static void name_track(FILE *stream, unsigned track, const char *name)
{
    tsi_print(stream, ",\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"args\":{\"name\":\"%s\"}}",
              track, name);
}

void tsi_write_chrome_json(const ts_trace_report *report, FILE *stream)
{
    tsi_print(stream, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                      "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,\"args\":{\"name\":\"");
    tsi_write_escaped(stream, TSI_JSON, report->name);
    tsi_print(stream, "\"}}");
    for (unsigned track = 1; track < worker_track(report, 0); track++) {
        name_track(stream, track, "frames");
    }
    for (unsigned worker = 0; worker < report->workers; worker++) {
        name_track(stream, worker_track(report, worker), tsi_place_text(TS_AFFINITY_WORKER + worker).text);
    }
    name_track(stream, worker_track(report, report->workers), "outside the pool");
    name_track(stream, main_track(report), "main thread");
    for (size_t i = 0; i < report->frame_count; i++) {
        write_frame(report, &report->frames[i], stream);
    }
    tsi_print(stream, "\n]}\n");
}
