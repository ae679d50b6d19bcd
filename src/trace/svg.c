/* The pictures: a frame's timeline, the simulated scaling, and the makespan of each frame. */
#include "trace/writers.h"

#include "trace/analysis.h"

#include <string.h>

#define INK "#1f2933"
#define FAINT "#616e7c"
#define RULE "#e4e7eb"
#define CRITICAL "#f0883e"
#define CRITICAL_LOOP "#fbc9a0"
#define OTHER "#79aee3"
#define OTHER_LOOP "#c5dcf3"
#define NEIGHBOUR "#d9d0ee"
#define FUSED "#2f8f5b"
#define LINE "#2563ab"

/* ---- Shapes ---- */

static tsi_figure pixels(double value) { return tsi_decimal(value, 1); }

static void open_picture(FILE *stream, double width, double height, const char *label)
{
    tsi_print(stream,
              "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %s %s\" role=\"img\" aria-label=\"%s\" "
              "font-family=\"system-ui, sans-serif\" font-size=\"11\" fill=\"" FAINT "\">\n"
              "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
              pixels(width).text, pixels(height).text, label);
}

static void draw_box(FILE *stream, double x, double y, double width, double height, const char *colour)
{
    tsi_print(stream, "<rect x=\"%s\" y=\"%s\" width=\"%s\" height=\"%s\" fill=\"%s\"/>", pixels(x).text,
              pixels(y).text, pixels(width).text, pixels(height).text, colour);
}

static void open_text(FILE *stream, double x, double y, const char *anchor)
{
    tsi_print(stream, "<text x=\"%s\" y=\"%s\" text-anchor=\"%s\">", pixels(x).text, pixels(y + 4).text, anchor);
}

/* For ts's own words, which need no escaping. */
static void draw_text(FILE *stream, double x, double y, const char *anchor, const char *words)
{
    open_text(stream, x, y, anchor);
    tsi_print(stream, "%s</text>\n", words);
}

/* The least of 1, 2 and 5 times a power of ten that divides the range into at most that many steps. */
static double round_step(double range, double most_steps)
{
    double step = 1;
    for (int i = 0; step * most_steps < range; i++) {
        step *= i % 3 == 1 ? 2.5 : 2;
    }
    return step;
}

/* A round time, without the zeros that end its decimals. */
static tsi_figure tick_text(double time)
{
    tsi_figure figure = time > 0 ? tsi_time_text(time) : (tsi_figure){"0"};
    const char *point = strchr(figure.text, '.');
    char *unit = strchr(figure.text, ' ');
    for (; point && unit && unit > point && (unit[-1] == '0' || unit[-1] == '.'); unit--) {
        memmove(unit - 1, unit, strlen(unit) + 1);
    }
    return figure;
}

/* ---- The timeline ---- */

static const double WIDTH = 1120, LEFT = 78, RIGHT = 24, TOP = 24, PATH_HEIGHT = 28, GAP = 4, LEGEND_HEIGHT = 30;

typedef struct timeline {
    const ts_trace_report *report;
    const ts_trace_frame *frame;
    FILE *stream;
    const ts_trace_frame *first, *last; /* it, and the frames around it that overlap it */
    bool has_main_row;                  /* above the workers' */
    unsigned rows;
    double row_height;
} timeline;

static timeline lay_out(const ts_trace_report *report, const ts_trace_frame *frame, FILE *stream)
{
    timeline self = {.report = report, .frame = frame, .stream = stream, .first = frame, .last = frame};
    while (self.first > report->frames && self.first[-1].start + self.first[-1].makespan > frame->start) {
        self.first--;
    }
    while (self.last + 1 < report->frames + report->frame_count &&
           self.last[1].start < frame->start + frame->makespan) {
        self.last++;
    }
    bool has_outside_row = false;
    for (const ts_trace_frame *shown = self.first; shown <= self.last; shown++) {
        self.has_main_row |= shown->main_slice_count > 0;
        for (size_t i = shown->main_slice_count; i < shown->slice_count; i++) {
            has_outside_row |= shown->slices[i].worker == report->workers;
        }
    }
    self.rows = self.has_main_row + report->workers + has_outside_row;
    self.row_height = self.rows <= 8 ? 28 : 14;
    return self;
}

static double x_of(const timeline *self, double time)
{
    return LEFT + time / tsi_most(self->frame->makespan, 1) * (WIDTH - LEFT - RIGHT);
}

static double top_of_row(const timeline *self, unsigned row)
{
    return TOP + PATH_HEIGHT + 3 * GAP + row * (self->row_height + GAP);
}

static void draw_bar(const timeline *self, const ts_trace_slice *slice, double y, double height, const char *colour)
{
    static const double CHARACTER = 7, MARGIN = 3, FEWEST_CHARACTERS = 4;
    FILE *stream = self->stream;
    const char *name = self->report->nodes[slice->node].name;
    const double x = x_of(self, tsi_most(slice->begin, 0));
    const double width = x_of(self, tsi_least(slice->end, self->frame->makespan)) - x;
    tsi_print(stream, "<g data-node=\"%zu\" fill=\"" INK "\"><title>", slice->node);
    tsi_write_escaped(stream, TSI_MARKUP, name);
    tsi_print(stream, "%s: %s, from %s</title>", slice->spread ? " (loop or nested run)" : "",
              tsi_time_text(slice->end - slice->begin).text,
              slice->begin < 0 ? "before this frame" : tsi_time_text(slice->begin).text);
    draw_box(stream, x, y, width > 3 ? width - 1 : tsi_most(width, 0.4), height, colour);
    if (width >= FEWEST_CHARACTERS * CHARACTER + 2 * MARGIN) {
        open_text(stream, x + MARGIN, y + height / 2, "start");
        tsi_write_shortened(stream, TSI_MARKUP, name, (size_t)((width - 2 * MARGIN) / CHARACTER));
        tsi_print(stream, "</text>");
    }
    tsi_print(stream, "</g>\n");
}

static double top_of_slice(const timeline *self, const ts_trace_frame *frame, const ts_trace_slice *slice)
{
    return top_of_row(self, slice < frame->slices + frame->main_slice_count ? 0 : self->has_main_row + slice->worker);
}

/* A line under its slices. */
static void draw_stretch(const timeline *self, const ts_trace_stretch *stretch)
{
    FILE *stream = self->stream;
    const double begin = stretch->slices->begin, end = tsi_end_of_stretch(stretch);
    tsi_print(stream, "<g><title>row %zu, each of ", stretch->row);
    tsi_write_escaped(stream, TSI_MARKUP, self->report->rows[stretch->row].items);
    tsi_print(stream, ", fused for %s: ", tsi_time_text(end - begin).text);
    tsi_write_stretch_shares(stream, TSI_MARKUP, self->report, stretch);
    tsi_print(stream, "</title>");
    draw_box(stream, x_of(self, begin), top_of_slice(self, self->frame, stretch->slices) + self->row_height - GAP / 2,
             tsi_most(x_of(self, end) - x_of(self, begin) - 1, 0.4), GAP, FUSED);
    tsi_print(stream, "</g>\n");
}

/* Of another frame's slices, only the part within this one's time shows. */
static void draw_slices(const timeline *self, const ts_trace_frame *frame)
{
    static const char *const colours[2][2] = {{OTHER, OTHER_LOOP}, {CRITICAL, CRITICAL_LOOP}};
    const double shift = frame->start - self->frame->start;
    for (size_t i = 0; i < frame->slice_count; i++) {
        ts_trace_slice slice = frame->slices[i];
        slice.begin += shift;
        slice.end += shift;
        if (frame == self->frame || (slice.end > 0 && slice.begin < self->frame->makespan)) {
            draw_bar(self, &slice, top_of_slice(self, frame, &frame->slices[i]), self->row_height,
                     frame == self->frame ? colours[slice.critical][slice.spread] : NEIGHBOUR);
        }
    }
}

static void draw_rows(const timeline *self)
{
    const unsigned rows = self->rows;
    FILE *stream = self->stream;
    draw_text(stream, LEFT - 8, TOP + PATH_HEIGHT / 2.0, "end", "critical path");
    draw_box(stream, LEFT, TOP, WIDTH - LEFT - RIGHT, PATH_HEIGHT, RULE);
    for (unsigned row = 0; row < rows; row++) {
        open_text(stream, LEFT - 8, top_of_row(self, row) + self->row_height / 2, "end");
        if (row < self->has_main_row) {
            tsi_print(stream, "main thread</text>");
        } else if (row - self->has_main_row < self->report->workers) {
            tsi_print(stream, "worker %u</text>", row - self->has_main_row);
        } else {
            tsi_print(stream, "outside</text>");
        }
        draw_box(stream, LEFT, top_of_row(self, row), WIDTH - LEFT - RIGHT, self->row_height, "#f5f7fa");
    }
    const double step = round_step(self->frame->makespan, 12);
    for (int i = 0; i * step <= self->frame->makespan; i++) {
        draw_box(stream, x_of(self, i * step), TOP - GAP, 1, top_of_row(self, rows) - TOP, RULE);
        draw_text(stream, x_of(self, i * step), TOP / 2.0 - 1, "middle", tick_text(i * step).text);
    }
}

static void draw_legend(FILE *stream, double y, bool has_neighbours, bool has_stretches)
{
    const struct {
        const char *colour, *meaning;
        double width; /* 0 leaves it out */
    } keys[] = {{CRITICAL, "node on the critical path", 175},
                {CRITICAL_LOOP, "its loops and nested runs", 180},
                {OTHER, "other node", 100},
                {OTHER_LOOP, "its loops and nested runs", 180},
                {RULE, "dead time", 90},
                {FUSED, "fused row", has_stretches ? 85 : 0},
                {NEIGHBOUR, "other frames", has_neighbours ? 100 : 0}};
    double x = LEFT;
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (keys[i].width > 0) {
            draw_box(stream, x, y - 5, 10, 10, keys[i].colour);
            draw_text(stream, x + 15, y, "start", keys[i].meaning);
        }
        x += keys[i].width;
    }
}

void tsi_draw_timeline(const ts_trace_report *report, const ts_trace_frame *frame, FILE *stream)
{
    const timeline self = lay_out(report, frame, stream);
    const double bottom = top_of_row(&self, self.rows);
    open_picture(stream, WIDTH, bottom + LEGEND_HEIGHT * (frame->slices_dropped > 0 ? 1.5 : 1),
                 "Timeline of one frame");
    draw_rows(&self);
    for (const ts_trace_step *step = frame->path; step < frame->path + frame->path_length; step++) {
        const ts_trace_slice whole = {.node = step->node, .begin = step->begin, .end = step->end};
        draw_bar(&self, &whole, TOP, PATH_HEIGHT, CRITICAL);
    }
    for (const ts_trace_frame *shown = self.first; shown <= self.last; shown++) {
        draw_slices(&self, shown);
    }
    for (size_t i = 0; i < frame->stretch_count; i++) {
        draw_stretch(&self, &frame->stretches[i]);
    }
    draw_legend(stream, bottom + LEGEND_HEIGHT / 2.0, self.first != self.last, frame->stretch_count > 0);
    if (frame->slices_dropped > 0) {
        open_text(stream, WIDTH - RIGHT, bottom + LEGEND_HEIGHT, "end");
        tsi_print(stream, "%zu more slices were not kept</text>\n", frame->slices_dropped);
    }
    tsi_print(stream, "</svg>\n");
}

void tsi_write_svg(const ts_trace_report *report, FILE *stream)
{
    tsi_draw_timeline(report, report->median_frame, stream);
}

/* ---- Charts of times ---- */

static const double CHART_WIDTH = 400, CHART_LEFT = 56, CHART_RIGHT = 12, CHART_TOP = 10, CHART_FOOT = 36;

typedef struct chart {
    FILE *stream;
    double bottom;
    double highest; /* the time at the top */
} chart;

static double height_of(const chart *self, double time) { return time / self->highest * (self->bottom - CHART_TOP); }

static double across(double share) { return CHART_LEFT + share * (CHART_WIDTH - CHART_LEFT - CHART_RIGHT); }

static chart open_chart(FILE *stream, double height, double highest, const char *label, const char *axis)
{
    const double step = round_step(highest, height / 40);
    const int steps = (int)(highest / step) + 1;
    const chart self = {stream, height - CHART_FOOT, steps * step};
    open_picture(stream, CHART_WIDTH, height, label);
    for (int i = 0; i <= steps; i++) {
        const double y = self.bottom - height_of(&self, i * step);
        draw_box(stream, CHART_LEFT, y, across(1) - CHART_LEFT, 1, RULE);
        draw_text(stream, CHART_LEFT - 8, y, "end", tick_text(i * step).text);
    }
    draw_text(stream, across(0.5), height - 8, "middle", axis);
    return self;
}

/* Each doubling gets the same room. */
static double x_of_workers(unsigned workers)
{
    static const double DOUBLINGS = 6;
    unsigned doublings = 0;
    while (workers >> (doublings + 1)) {
        doublings++;
    }
    const double rest = (double)workers / (1U << doublings) - 1;
    return across((doublings + rest * (4 - rest) / 3) / DOUBLINGS);
}

static void draw_point(const chart *self, unsigned workers, double time, const char *colour, const char *kind)
{
    tsi_print(self->stream, "<circle cx=\"%s\" cy=\"%s\" r=\"3.5\" fill=\"%s\"><title>%s on %u: %s</title></circle>\n",
              pixels(x_of_workers(workers)).text, pixels(self->bottom - height_of(self, time)).text, colour, kind,
              workers, tsi_time_text(time).text);
}

void tsi_draw_scaling(const ts_trace_report *report, FILE *stream)
{
    double highest = report->interval.median;
    for (unsigned workers = 1; workers <= TS_TRACE_PLOTTED_WORKERS; workers++) {
        highest = tsi_most(highest, report->predicted[workers]);
    }
    const chart self = open_chart(stream, 230, highest, "Simulated time per frame by number of workers", "workers");
    tsi_print(stream, "<polyline fill=\"none\" stroke=\"" LINE "\" stroke-width=\"2\" points=\"");
    for (unsigned workers = 1; workers <= TS_TRACE_PLOTTED_WORKERS; workers++) {
        tsi_print(stream, "%s,%s ", pixels(x_of_workers(workers)).text,
                  pixels(self.bottom - height_of(&self, report->predicted[workers])).text);
    }
    tsi_print(stream, "\"/>\n");
    for (unsigned workers = 1; workers <= TS_TRACE_PLOTTED_WORKERS; workers *= 2) {
        draw_point(&self, workers, report->predicted[workers], LINE, "simulated");
        draw_text(stream, x_of_workers(workers), self.bottom + 12, "middle", tsi_decimal(workers, 0).text);
    }
    if (report->workers <= TS_TRACE_PLOTTED_WORKERS) {
        draw_point(&self, report->workers, report->interval.median, CRITICAL, "measured");
    }
    tsi_print(stream, "</svg>\n");
}

void tsi_draw_history(const ts_trace_report *report, FILE *stream)
{
    const chart self = open_chart(stream, 130, report->slowest_frame->makespan, "Makespan of each frame", "frame");
    const double width = (across(1) - CHART_LEFT) / (double)report->frame_count;
    for (size_t i = 0; i < report->frame_count; i++) {
        const ts_trace_frame *frame = &report->frames[i];
        const double height = height_of(&self, frame->makespan);
        tsi_print(stream, "<g><title>frame %llu: %s, bound by %s</title>", (unsigned long long)frame->number,
                  tsi_time_text(frame->makespan).text, tsi_verdict_word(frame->verdict));
        draw_box(stream, CHART_LEFT + width * (double)i, self.bottom - height, tsi_most(width * 0.9, 0.1), height,
                 frame == report->slowest_frame ? CRITICAL : OTHER);
        tsi_print(stream, "</g>\n");
    }
    const ts_trace_frame *last = &report->frames[report->frame_count - 1];
    draw_text(stream, across(0), self.bottom + 12, "start", tsi_decimal((double)report->frames[0].number, 0).text);
    draw_text(stream, across(1), self.bottom + 12, "end", tsi_decimal((double)last->number, 0).text);
    tsi_print(stream, "</svg>\n");
}
