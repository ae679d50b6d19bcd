/* The whole report on one page. Names appear only as the text of elements, and the script reads only
 * numbers. The page is complete without the script, which adds sorting and highlighting. */
#include "trace/writers.h"

#include "trace/analysis.h"

static const char style[] =
    "body{margin:0;background:#f5f7fa;color:#1f2933;font:14px/1.45 system-ui,sans-serif}\n"
    "main{max-width:1160px;margin:auto;padding:20px}\n"
    "h1{margin:0;font-size:24px}h1 b{color:#b8500a}h2{margin:0 0 8px;font-size:15px}\n"
    "h1,li,td{overflow-wrap:anywhere}p{margin:4px 0}svg{display:block;width:100%}\n"
    "small,.note,dd{color:#52606d}h2 small{margin-left:8px;font-size:13px;font-weight:400}\n"
    "section,.figures div{background:#fff;border:1px solid #e4e7eb;border-radius:6px;padding:12px 16px}\n"
    "section{margin-top:12px}summary{cursor:pointer;color:#2563ab}\n"
    ".figures{display:grid;grid-template-columns:repeat(auto-fit,minmax(130px,1fr));gap:12px;margin-top:12px}\n"
    ".figures b{display:block;font-size:22px}.figures a{color:#52606d;text-decoration:none}\n"
    ".pair{display:grid;grid-template-columns:1fr 434px;gap:0 12px}\n"
    "@media(max-width:900px){.pair{grid-template-columns:1fr}}\n"
    "ol{margin:0;padding:0;list-style:none}li{display:flex;gap:12px;padding:6px 0;border-top:1px solid #e4e7eb}\n"
    "li b{flex:none;width:64px;text-align:right;white-space:nowrap}li small{flex:none;width:32px;text-align:right}\n"
    ".scroll{max-height:560px;overflow:auto}\n"
    "table{width:100%;border-collapse:collapse;font-size:13px;font-variant-numeric:tabular-nums}\n"
    "td,th{padding:3px 8px;text-align:left;border-bottom:1px solid #e4e7eb}td{min-width:48px}\n"
    "td[data-key],th.number{text-align:right;white-space:nowrap}\n"
    "th{position:sticky;top:0;background:#fff}\n"
    "th button{all:unset;cursor:pointer}th button:focus-visible{outline:2px solid #2563ab}\n"
    "th[aria-sort=descending] button:after{content:' \\25BE'}th[aria-sort=ascending] button:after{content:' \\25B4'}\n"
    ".share{background:linear-gradient(90deg,#fbc9a0 var(--share),transparent 0)}\n"
    ".flag{color:#ba2525;font-weight:600}tr.lit,li.lit{background:#eaf2fb}g.lit rect{stroke:#1f2933}\n"
    "dl{columns:340px;gap:32px;margin:0}dl div{break-inside:avoid;padding-bottom:8px}dt{font-weight:600}dd{margin:0}\n";

static const char script[] =
    "for (const head of document.querySelectorAll('th')) {\n"
    "  head.onclick = () => {\n"
    "    const numeric = head.classList.contains('number'), body = head.closest('table').tBodies[0];\n"
    "    const down = head.ariaSort ? head.ariaSort == 'ascending' : numeric;\n"
    "    for (const other of head.parentNode.cells) other.removeAttribute('aria-sort');\n"
    "    head.setAttribute('aria-sort', down ? 'descending' : 'ascending');\n"
    "    const rows = [...body.rows].map(row => [row.cells[head.cellIndex], row]);\n"
    "    rows.sort(([a], [b]) => (down ? -1 : 1) *\n"
    "      (numeric ? a.dataset.key - b.dataset.key : a.textContent.localeCompare(b.textContent)));\n"
    "    body.replaceChildren();\n"
    "    for (const [, row] of rows) body.append(row);\n"
    "  };\n"
    "}\n"
    "for (const head of document.querySelectorAll('th.first')) head.click();\n"
    "document.onmouseover = event => {\n"
    "  for (const lit of document.querySelectorAll('.lit')) lit.classList.remove('lit');\n"
    "  const node = event.target.closest('[data-node]')?.dataset.node;\n"
    "  for (const same of document.querySelectorAll(`[data-node=\"${node}\"]`)) same.classList.add('lit');\n"
    "};\n";

static const char *const terms[][2] = {
    {"Makespan", "A frame's length, or latency: from the start of its run to the end of its last node."},
    {"Time per frame",
     "Where runs overlap, the time from the end of one to the end of the next. Otherwise the makespan."},
    {"Work", "The busy time of all nodes. One worker would need about this long."},
    {"Critical path", "The last node to finish, its latest predecessor, that one's, and so on; and the time for "
                      "which those nodes were working."},
    {"Dead time", "The makespan less the critical path: the path's next node was waiting for a worker or an object, "
                  "or was suspended."},
    {"Utilisation",
     "The workers' work, as a share of the time per frame on all of them. Tasks outside the graph do not count."},
    {"Main thread", "The work of the nodes that only the main thread may run. It is no part of the utilisation."},
    {"Overhead", "Workers' time between one body and the next: dispatch, turns on objects, and completion."},
    {"Duration", "From the start of a node's body to its end: the median, the 95th percentile, and the standard "
                 "deviation."},
    {"Busy", "A node's median time on threads, with its loops and nested runs, and without its waits."},
    {"Width", "How many workers a node's loops and nested runs could use."},
    {"Ready wait", "The mean time from the end of a node's last predecessor to its start."},
    {"Object wait", "The mean time for which a node waited for objects that other work held."},
    {"Thread wait", "The mean time for which a node was ready to resume after a wait, and waited for its own thread."},
    {"Slack", "How much longer a node could take before it lengthens the longest chain, given enough workers."},
    {"Critical", "The share of frames in which a node or an edge lay on the critical path."},
    {"Slowdown", "Busy time here over busy time on one worker. Well above 1, look for false sharing, a lock, or a "
                 "full memory bus."},
    {"Edge", "An explicit edge was asked for. A derived one keeps apart two nodes that conflict over an object."},
    {"Row", "Item-wise nodes that a run may fuse into one loop. They share its time as a sample of its tiles does, and "
            "are drawn one after another."},
    {"Simulated", "The measured costs, replayed with another number of workers or with a change. It knows nothing "
                  "of caches, memory bandwidth or other tasks."},
};

static void write_name(FILE *stream, const char *before, const char *name, const char *after)
{
    tsi_print(stream, "%s", before);
    tsi_write_escaped(stream, TSI_MARKUP, name);
    tsi_print(stream, "%s", after);
}

/* ---- The frame ---- */

static void write_figure(FILE *stream, const char *term, tsi_figure value, const char *remark, tsi_figure detail)
{
    tsi_print(stream, "<div><a href=\"#terms\">%s</a><b>%s</b><small>%s %s</small></div>\n", term, value.text,
              detail.text, remark);
}

static void write_header(const ts_trace_report *report, FILE *stream)
{
    const ts_trace_frame *frame = report->median_frame;
    const double makespan = tsi_most(frame->makespan, 1);
    write_name(stream, "<h1>&ldquo;", report->name, "&rdquo; is bound by ");
    tsi_print(stream, "<b>%s</b></h1>\n<p>%s <span class=note>%s</span></p>\n<div class=figures>\n",
              tsi_verdict_word(report->verdict), tsi_verdict_meaning(report->verdict), tsi_scope_text(report).text);
    if (report->runs_in_flight > 1) {
        write_figure(stream, "Time per frame", tsi_time_text(report->interval.median), "at p95",
                     tsi_time_text(report->interval.p95));
    }
    write_figure(stream, report->runs_in_flight > 1 ? "Median latency" : "Median makespan",
                 tsi_time_text(frame->makespan), "at p95", tsi_time_text(report->makespan.p95));
    write_figure(stream, "Work", tsi_time_text(frame->work), "&times; the makespan",
                 tsi_decimal(frame->work / makespan, 2));
    write_figure(stream, "Critical path", tsi_time_text(frame->critical_path),
                 frame->path_length == 1 ? "node" : "nodes", tsi_decimal((double)frame->path_length, 0));
    write_figure(stream, "Dead time", tsi_time_text(frame->dead_time), "of the makespan",
                 tsi_percent(frame->dead_time / makespan));
    write_figure(stream, "Utilisation", tsi_percent(frame->utilisation), report->workers == 1 ? "worker" : "workers",
                 tsi_decimal(report->workers, 0));
    if (frame->main_thread_work > 0) {
        write_figure(stream, "Main thread", tsi_time_text(frame->main_thread_work), "of its time",
                     tsi_main_thread_share(frame));
    }
    write_figure(stream, "Overhead", tsi_time_text(frame->overhead), "of busy time",
                 tsi_percent(frame->overhead / tsi_most(frame->work + frame->overhead, 1)));
    tsi_print(stream, "</div>\n");
}

static void write_timelines(const ts_trace_report *report, FILE *stream)
{
    const ts_trace_frame *slowest = report->slowest_frame;
    tsi_print(stream, "<section><h2>The median frame<small>frame %llu</small></h2>\n",
              (unsigned long long)report->median_frame->number);
    tsi_draw_timeline(report, report->median_frame, stream);
    tsi_print(stream, "<details><summary>The slowest: frame %llu, %s, bound by %s</summary>\n",
              (unsigned long long)slowest->number, tsi_time_text(slowest->makespan).text,
              tsi_verdict_word(slowest->verdict));
    tsi_draw_timeline(report, slowest, stream);
    tsi_print(stream, "</details></section>\n");
}

/* ---- What if ---- */

static void write_advice(const ts_trace_report *report, FILE *stream)
{
    tsi_print(stream,
              "<section><h2>What to change<small>each one's simulated gain, from %s on %u worker%s</small></h2><ol>\n",
              tsi_time_text(report->advice_makespan).text, report->advice_workers, tsi_plural(report->advice_workers));
    for (const ts_trace_advice *advice = report->advice; advice < report->advice + report->advice_count; advice++) {
        if (advice->node == TS_TRACE_NO_NODE) {
            tsi_print(stream, "<li>");
        } else {
            tsi_print(stream, "<li data-node=%zu>", advice->node);
        }
        tsi_print(stream, "<b>%s</b><small>%s</small>", tsi_gain_text(advice).text,
                  advice->remedy == TS_REMEDY_FUSE ? "" : tsi_percent(advice->gain / report->advice_makespan).text);
        write_name(stream, "<span>", advice->text, "</span></li>\n");
    }
    tsi_print(stream, "</ol><p class=note>%s</p>\n",
              report->advice_count > 0
                  ? "Gains do not add up, and only you can say whether a change keeps the program right."
                  : "No single change to the schedule would gain 2%.");
    write_name(stream, "<h2 style=margin-top:12px>What stops more overlap</h2>\n<p>", report->overlap->text, "</p>\n");
    if (report->runs_in_flight > 1) {
        tsi_print(stream, "<p class=note>The simulated latency is %s.</p>\n",
                  tsi_time_text(tsi_latency(report->advice_makespan, report->runs_in_flight)).text);
    }
    tsi_print(stream, "</section>\n");
}

static void write_charts(const ts_trace_report *report, FILE *stream)
{
    tsi_print(stream, "<section><h2>What if<small>blue: simulated; orange: measured</small></h2>\n");
    tsi_draw_scaling(report, stream);
    if (report->predicted_from_one_worker > 0) {
        tsi_print(stream, "<p class=note>Predicted from one worker: %s on %u (%s).</p>\n",
                  tsi_time_text(report->predicted_from_one_worker).text, report->workers,
                  tsi_prediction_error(report).text);
    }
    tsi_print(stream, "<h2 style=margin-top:12px>Frame by frame</h2>\n");
    tsi_draw_history(report, stream);
    tsi_print(stream, "</section>\n");
}

/* ---- Tables ---- */

static void write_heading(FILE *stream, const char *classes, const char *label)
{
    tsi_print(stream, "<th class=\"%s\"><button>%s</button>", classes, label);
}

static void write_number(FILE *stream, double key, tsi_figure shown)
{
    tsi_print(stream, "<td data-key=%s>%s", tsi_decimal(key, 1).text, shown.text);
}

static void write_share(FILE *stream, double share)
{
    tsi_print(stream, "<td data-key=%s class=share style=--share:%s>%s", tsi_decimal(share, 3).text,
              tsi_percent(share).text, tsi_percent(share).text);
}

static void write_node(const ts_trace_node *node, bool compared, FILE *stream)
{
    const double times[] = {
        node->busy.median,     node->duration.median,  node->duration.p95,     tsi_deviation(&node->duration),
        node->ready_wait.mean, node->object_wait.mean, node->thread_wait.mean, node->slack.median};
    write_name(stream, "<td>", node->name, "");
    for (size_t i = 0; i < sizeof times / sizeof *times; i++) {
        write_number(stream, times[i], times[i] < 0.5 ? (tsi_figure){"0"} : tsi_time_text(times[i]));
    }
    write_number(stream, node->width, tsi_decimal(node->width, 0));
    write_share(stream, node->critical);
    if (compared) {
        const tsi_figure slowdown = tsi_decimal(node->slowdown, 2);
        tsi_print(stream, "<td data-key=%s%s%s&times;", slowdown.text,
                  node->slower_in_parallel ? " class=flag>&#9888; " : ">", slowdown.text);
    }
}

static void write_nodes(const ts_trace_report *report, FILE *stream)
{
    static const char *const columns[] = {"Busy",        "Duration", "p95",   "Deviation", "Ready wait", "Object wait",
                                          "Thread wait", "Slack",    "Width", "Critical",  "Slowdown"};
    const bool compared = report->predicted_from_one_worker > 0;
    tsi_print(stream, "<section><h2>Nodes<small>click a heading to sort</small></h2>"
                      "<div class=scroll><table id=nodes><thead><tr>");
    write_heading(stream, "", "Node");
    for (size_t i = 0; i < sizeof columns / sizeof *columns - !compared; i++) {
        write_heading(stream, i == 0 ? "number first" : "number", columns[i]);
    }
    tsi_print(stream, "<tbody>");
    for (size_t i = 0; i < report->node_count; i++) {
        tsi_print(stream, "\n<tr data-node=%zu>", i);
        write_node(&report->nodes[i], compared, stream);
    }
    tsi_print(stream, "</table></div></section>\n");
}

static void write_rows(const ts_trace_report *report, FILE *stream)
{
    tsi_print(stream, "<section><h2>Rows<small>item-wise nodes that may share a loop</small></h2>"
                      "<div class=scroll><table id=rows><thead><tr>");
    write_heading(stream, "number", "Row");
    write_heading(stream, "", "Items");
    write_heading(stream, "", "Nodes, with their shares");
    write_heading(stream, "number first", "Busy");
    write_heading(stream, "number", "Duration");
    tsi_print(stream, "<tbody>");
    for (const ts_trace_row *row = report->rows; row->nodes; row++) {
        const double number = (double)(row - report->rows);
        tsi_print(stream, "\n<tr>");
        write_number(stream, number, tsi_decimal(number, 0));
        write_name(stream, "<td>", row->items, "<td>");
        tsi_write_row_shares(stream, TSI_MARKUP, report, row);
        write_number(stream, row->busy.median, tsi_time_text(row->busy.median));
        write_number(stream, row->duration.median, tsi_time_text(row->duration.median));
    }
    tsi_print(stream, "</table></div></section>\n");
}

static void write_edges(const ts_trace_report *report, FILE *stream)
{
    tsi_print(stream, "<section><h2>Edges<small>why one node waits for another</small></h2>"
                      "<div class=scroll><table id=edges><thead><tr>");
    write_heading(stream, "", "From");
    write_heading(stream, "", "To");
    write_heading(stream, "", "Object");
    write_heading(stream, "", "Cause");
    write_heading(stream, "number first", "Critical");
    tsi_print(stream, "<tbody>");
    for (const ts_trace_edge *edge = report->edges; edge < report->edges + report->edge_count; edge++) {
        tsi_print(stream, "\n<tr data-node=%zu>", edge->to);
        write_name(stream, "<td>", report->nodes[edge->from].name, "<td>");
        write_name(stream, "", report->nodes[edge->to].name, "<td>");
        if (edge->object) {
            write_name(stream, "", edge->object, "<td>");
            tsi_print(stream, "%s, then %s", tsi_mode_word(edge->from_mode), tsi_mode_word(edge->to_mode));
        } else {
            tsi_print(stream, "<td>explicit");
        }
        write_share(stream, edge->critical);
    }
    tsi_print(stream, "</table></div></section>\n");
}

void tsi_write_html(const ts_trace_report *report, FILE *stream)
{
    write_name(stream,
               "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
               "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n<title>",
               report->name, ": ts trace</title>\n");
    tsi_print(stream, "<style>\n%s</style>\n<main>\n", style);
    write_header(report, stream);
    write_timelines(report, stream);
    tsi_print(stream, "<div class=pair>\n");
    write_advice(report, stream);
    write_charts(report, stream);
    tsi_print(stream, "</div>\n");
    write_nodes(report, stream);
    if (report->rows->nodes) {
        write_rows(report, stream);
    }
    write_edges(report, stream);
    tsi_print(stream, "<section id=terms><h2>Terms</h2><dl>\n");
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) {
        tsi_print(stream, "<div><dt>%s<dd>%s</div>\n", terms[i][0], terms[i][1]);
    }
    tsi_print(stream, "</dl></section>\n</main>\n<script>\n%s</script>\n</html>\n", script);
}
