/* The list of who waits for what, for the deadlock net and for ts_dump_tasks. */
#include "harness/census.h"
#include "harness/rules.h"
#include "harness/threads.h"
#include "harness/waits.h"
#include "task/task.h"

#if TSI_WATCHING

/* Every fiber is listed, but not in unbounded detail. */
enum { MOST_STACKS = 100, MOST_AWAITED = 16 };

static void add_awaited(tsi_report *report, const tsi_wait *wait)
{
    size_t pending = 0;
    for (size_t i = 0; i < wait->task_count; i++) {
        if (wait->tasks[i] && tsi_task_status(wait->tasks[i]) == TS_PENDING && pending++ < MOST_AWAITED) {
            tsi_report_add(report, "    awaits %s\n", tsi_task_label(wait->tasks[i]).text);
        }
    }
    if (pending > MOST_AWAITED) {
        tsi_report_add(report, "    awaits %zu more\n", pending - MOST_AWAITED);
    }
}

static void add_wanted(tsi_report *report, const tsi_turn *turn)
{
    for (const tsi_link *link = turn->links; link < turn->links + turn->link_count; link++) {
        if (!link->lent) {
            /* A turn that its token has withdrawn no longer keeps its objects alive. */
            const tsi_label label = turn->token ? tsi_census_label(link->object) : tsi_object_label(link->object);
            tsi_report_add(report, "    wants to %s %s\n", tsi_mode_name(link->mode), label.text);
        }
    }
}

static void add_needs(tsi_report *report, const tsi_wait_record *record)
{
    const tsi_subject *subject = &record->subject;
    add_awaited(report, record->wait);
    if (record->wait->turn) {
        add_wanted(report, record->wait->turn);
    }
    if (subject->kind) {
        tsi_report_add(report, "    awaits %s\n", tsi_label_of(subject->kind, subject->name, subject->site).text);
    }
}

void tsi_dump_wait(tsi_report *report, const tsi_wait_record *record)
{
    const tsi_wait *wait = record->wait;
    tsi_report_add(report, "  %s waits in %s\n", tsi_body_label(record->body).text,
                   tsi_label_of(wait->call, NULL, wait->site).text);
    if (tsi_record_awaits_thread(record)) {
        tsi_report_add(report, "    is ready, and waits for its own thread, %s\n",
                       tsi_thread_label(record->thread).text);
    } else if (tsi_record_is_task(record) && tsi_waiter_woken(record->waiter)) {
        tsi_report_add(report, "    is ready\n");
    } else {
        add_needs(report, record);
    }
    for (const tsi_body *body = record->body; body->outer; body = body->outer) {
        if (body->outer != tsi_chunk_caller(body)) {
            tsi_report_add(report, "    runs inside %s, which awaits it\n", tsi_body_label(body->outer).text);
        }
    }
    for (tsi_holding held = tsi_holdings_of(record); tsi_holding_next(&held);) {
        tsi_report_add(report, "    holds %s, to %s\n", tsi_object_label(held.link->object).text,
                       tsi_mode_name(held.link->mode));
    }
}

size_t tsi_dump_frozen(tsi_report *report, const tsi_wait_record *frozen)
{
    size_t count = 0;
    size_t stacks = 0;
    for (const tsi_wait_record *record = frozen; record; record = record->next_frozen, count++) {
        tsi_dump_wait(report, record);
        tsi_os_stack stack;
        if (tsi_record_is_task(record) && stacks < MOST_STACKS && tsi_capture_suspended(record, &stack)) {
            tsi_report_add_stack(report, &stack, "      ");
            stacks++;
        }
    }
    tsi_dump_held_up(report, frozen);
    return count;
}

/* Defined here, so that a debugger finds it in a program that never calls it. */
size_t ts_dump_tasks(FILE *stream)
{
    stream = stream ? stream : stderr;
    char buffer[TSI_MESSAGE_SIZE];
    tsi_report report = tsi_report_in(buffer, sizeof buffer);
    tsi_wait_record *frozen = tsi_waits_freeze();
    const size_t count = tsi_dump_frozen(&report, frozen);
    tsi_waits_thaw(frozen);
    (void)fprintf(stream, "ts: %zu waiting\n%s", count, report.text);
    (void)fflush(stream);
    tsi_report_free(&report);
    return count;
}

#endif
