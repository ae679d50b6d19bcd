/* The report of an access that no grant covers, from a TS_CHECK or from audit.
 *
 * Its fix must be one that the rules allow. So it names the body that can declare the object, which is often not the
 * one that touched it, and it never asks for a second guard, an upgrade, or a wait for what the waiter holds. */
#include "harness/check.h"

#include "base/report.h"
#include "graph/run.h"
#include "harness/regions.h"
#include "task/loans.h"

typedef struct fault {
    const tsi_body *body;
    const ts_guarded *object;
    bool writes;
    const char *use; /* the macro that would declare it */
    const char *write_use;
} fault;

/* Without the names of those that it runs in. */
static tsi_label own_label(const tsi_body *body)
{
    return tsi_label_of(tsi_body_kind_name(body->kind), body->name, body->site);
}

/* The frame of the body's uses, which its guards lie on top of. NULL if it has none. */
static const tsi_grants *frame_of_uses(const tsi_body *body)
{
    const tsi_grants *frame = body->grants;
    for (const tsi_open_guard *guard = body->guards; guard; guard = guard->earlier) {
        frame = frame->outer;
    }
    return body->kind == TSI_BODY_CHUNK || body->kind == TSI_BODY_CALL ? NULL : frame;
}

static bool is_item_wise(const tsi_body *body)
{
    while (body->lender && body->kind != TSI_BODY_NODE) {
        body = body->lender;
    }
    return body->kind == TSI_BODY_NODE && tsi_node_of_body(body)->each;
}

static bool takes_objects(const tsi_grants *frame)
{
    for (const tsi_link *link = frame->links; link < frame->links + frame->count; link++) {
        if (!link->lent) {
            return true;
        }
    }
    return false;
}

/* ---- No grant ---- */

/* Whether the object is better declared by the body's lender. A chunk's guard would wait under any of the lender's. */
static bool passes_on(const tsi_body *body)
{
    if (!body->lender || body->audit.calls != TSI_CALLS_BODY) {
        return false;
    }
    const tsi_grants *frame = frame_of_uses(body);
    return frame ? frame->outer && !takes_objects(frame) : !body->guards;
}

static void advise_declaring(tsi_report *report, const fault *self, const tsi_body *body)
{
    const tsi_grants *frame = frame_of_uses(body);
    tsi_report_add(report, "add %s of the object to the uses of %s", self->use, own_label(body).text);
    if (!frame->outer ||
        tsi_standing_of(body, self->object, self->writes ? TS_MODE_WRITE : TS_MODE_READ) == TSI_HELD_BY_STARTER) {
        return;
    }
    tsi_report_add(report, body->kind == TSI_BODY_NODE
                               ? ", and to those of the body that runs its graph"
                               : ". That is a nested access, so the object must rank above what its caller holds");
}

static void advise_taking(tsi_report *report, const fault *self, const tsi_body *body)
{
    if (body->kind == TSI_BODY_CHUNK) {
        tsi_report_add(report,
                       "an async loop holds nothing of its starter's. Set `borrow` in its options, or call "
                       "ts_parallel_for in its place, from a body that declares %s of the object, such as that of a "
                       "ts_access_async",
                       self->use);
        return;
    }
    tsi_report_add(report,
                   "take the object %s, with ts_access and %s or with %s, and use the pointer only until "
                   "that ends",
                   self->body->kind == TSI_BODY_CHUNK ? "around the loop" : "here", self->use,
                   self->writes ? "ts_guard_write" : "ts_guard_read");
    if (body->kind == TSI_BODY_THREAD) {
        tsi_report_add(report, ". If a body that holds the object waits for this thread, have it call ts_parallel_for "
                               "or ts_blocking_call instead, which share its grants");
    } else if (body->task || body->activity) {
        tsi_report_add(report, ". A launched task holds nothing of its launcher's; if that holds the object and waits "
                               "for the task, have it call ts_parallel_invoke instead, which shares its grants");
    }
}

static void advise_getting_grant(tsi_report *report, const fault *self, tsi_standing standing)
{
    const tsi_body *body = standing == TSI_HELD_BY_STARTER ? tsi_body_outermost(self->body) : self->body;
    while (passes_on(body)) {
        body = body->lender;
    }
    if (body->audit.calls == TSI_CALLS_DESTRUCTOR) {
        tsi_report_add(report,
                       "an object's `destroy` has the grants of whoever destroys it, so call "
                       "ts_guarded_destroy from a body that declares %s of this object",
                       self->use);
    } else if (frame_of_uses(body)) {
        advise_declaring(report, self, body);
    } else if (body->guards) {
        tsi_report_add(report,
                       "take the object together with those of the open guard (%s), by adding %s of it to "
                       "one ts_guard_begin",
                       body->guards->site, self->use);
    } else {
        advise_taking(report, self, body);
    }
}

/* ---- A read grant ---- */

/* Those within it only borrow, so it is the outermost reader that must change. */
static void advise_writing(tsi_report *report, const fault *self)
{
    tsi_label reader = {""};
    bool starter_reads = false;
    for (const tsi_body *body = self->body; body; body = body->lender) {
        const tsi_grants *frame = body->grants;
        for (const tsi_open_guard *guard = body->guards; guard; guard = guard->earlier, frame = frame->outer) {
            if (tsi_grants_find(frame, self->object)) {
                reader = tsi_label_of("the guard", NULL, guard->site);
            }
        }
        frame = frame_of_uses(body);
        if (frame && tsi_grants_find(frame, self->object)) {
            const tsi_link *lent = NULL;
            for (frame = body->lender ? NULL : frame->outer; frame; frame = frame->outer) {
                const tsi_link *link = tsi_grants_find(frame, self->object);
                lent = link && (!lent || link->mode > lent->mode) ? link : lent;
            }
            starter_reads = lent && lent->mode == TS_MODE_READ;
            reader = own_label(body);
        }
    }
    tsi_report_add(report, "have %s take the object with %s in place of %s%s", reader.text, self->write_use,
                   is_item_wise(self->body) ? "its read" : "TS_READ",
                   starter_reads ? ", and likewise the body that runs its graph" : "");
}

/* ---- Any fault ---- */

static void advise_waiting(tsi_report *report, const fault *self)
{
    const tsi_loan *loan = tsi_loan_of(self->body, self->object, self->writes ? TS_MODE_WRITE : TS_MODE_READ);
    tsi_report_add(report, "await %s first", loan ? tsi_task_label(loan->borrower).text : "the run");
    if (tsi_body_is_guarded(self->body)) {
        tsi_report_add(report, ", and hold the object by ts_access, since nothing may be awaited under a guard");
    }
}

static bool is_in_command(const tsi_body *body)
{
    while (passes_on(body)) {
        body = body->lender;
    }
    return body->audit.calls == TSI_CALLS_COMMANDS;
}

/* No node of another graph may declare it. */
static bool is_foreign_result(const fault *self)
{
    const tsi_body *node = tsi_body_outermost(self->body);
    return self->object->producer && node->kind == TSI_BODY_NODE &&
           tsi_node_of_body(node)->graph != self->object->producer->graph;
}

/* The replicas of one Versioned are made at one site, under one name. */
static bool holds_other_replica(const fault *self)
{
    for (const tsi_grants *frame = self->body->grants; frame && frame->kind != TSI_GRANTS_SEALED;
         frame = frame->outer) {
        for (const tsi_link *link = frame->links; link < frame->links + frame->count; link++) {
            if (strcmp(tsi_object_label(link->object).text, tsi_object_label(self->object).text) == 0) {
                return true;
            }
        }
    }
    return false;
}

static void advise(tsi_report *report, const fault *self, tsi_standing standing)
{
    const bool is_replica = self->object->write_mode == TSI_MODE_SWAP;
    if (standing == TSI_ON_LOAN) {
        advise_waiting(report, self);
    } else if (is_in_command(self->body)) {
        tsi_report_add(report, "a command, or a callback of a Versioned, may touch only the value that it is given. "
                               "Copy what else it reads beforehand, as into the command's payload. Make any other "
                               "write afterwards, or stage it for that object");
    } else if (is_replica && self->writes) {
        tsi_report_add(report, "only commands may write a Versioned. Stage the change with ts_stage, and publish it");
    } else if (is_replica) {
        tsi_report_add(report, "a publish swaps the replicas of a Versioned, so keep no pointer into one. Use the one "
                               "that a grant on its front, or on its previous version, gives");
        if (!holds_other_replica(self)) {
            tsi_report_add(report, ". To get that grant, ");
            advise_getting_grant(report, self, standing);
        }
    } else if ((self->object->producer && self->writes) || is_foreign_result(self)) {
        tsi_report_add(report,
                       "only %s may write its result, and no node of another graph may use it. Have that node "
                       "write an object of your own instead, and declare %s of that",
                       tsi_node_label(self->object->producer).text, self->use);
    } else if (standing == TSI_HELD_READ_ONLY) {
        advise_writing(report, self);
    } else {
        advise_getting_grant(report, self, standing);
        /* The load of `*p += 1` comes first. */
        if (!self->writes) {
            tsi_report_add(report, "\n  or, if it goes on to change the object: the same, with %s", self->write_use);
        }
    }
}

void tsi_report_access(const tsi_body *body, const ts_guarded *object, uintptr_t address, ts_mode mode,
                       const char *where)
{
    const bool writes = mode == TS_MODE_WRITE;
    const tsi_standing standing = tsi_standing_of(body, object, mode);
    const char *problem = standing == TSI_HELD_READ_ONLY ? "write under a read grant"
                          : standing == TSI_ON_LOAN      ? "use of an object that is lent to an unfinished run"
                          : writes                       ? "undeclared write"
                                                         : "undeclared read";
    char buffer[TSI_MESSAGE_SIZE];
    tsi_report report = tsi_report_in(buffer, sizeof buffer);
    tsi_report_add(&report, "%s: %s %s %s at %s\n  fix: ", problem, tsi_body_label(body).text,
                   writes ? "writes" : "reads", tsi_object_label(object).text, where);
    const char *write_use = is_item_wise(body) ? "TS_WRITE_EACH" : "TS_WRITE";
    advise(&report, &(fault){body, object, writes, writes ? write_use : "TS_READ", write_use}, standing);
    if (is_item_wise(body)) {
        tsi_report_add(&report, "\n  or, if it changes more than the items of its range: do that in an ordinary node");
    }
    if (address - (uintptr_t)object->value >= object->size) {
        tsi_report_add(&report, "\n  or, if the object has freed this block: call ts_guarded_unregister_block first");
    }
    tsi_fatal("%s", report.text);
}
