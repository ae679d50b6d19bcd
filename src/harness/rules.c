/* The rules that are checked where a wait is asked for, whether or not it would have to wait, and the
 * scopes that relax them.
 *
 * A body's `relaxed` is a stack of four bits a scope, the latest lowest. Three are rules, and the
 * fourth marks the scope as open. Nothing is inherited by copying: a rule that is about to fire looks
 * along the body's lenders. */
#include "harness/rules.h"

#include "graph/run.h"
#include "harness/census.h"
#include "sync/step.h"

#if TSI_WATCHING

enum { SCOPE_BITS = 4, MOST_SCOPES = 16, SCOPE_OPEN = TS_RULE_AWAIT_UNDER_GUARD };

static tsi_atomic relaxed_everywhere;

ts_status tsi_relaxed_begin(unsigned rules)
{
    tsi_body *body = tsi_body_current(tsi_thread_self());
    if (body->relaxed >> (MOST_SCOPES - 1) * SCOPE_BITS) {
        return TSI_ERROR(TS_LIMIT, "ts_relaxed_begin: %s has %d relaxed scopes open, which is the limit",
                         tsi_body_label(body).text, MOST_SCOPES);
    }
    body->relaxed = body->relaxed << SCOPE_BITS | SCOPE_OPEN | rules;
    return TS_OK;
}

void tsi_relaxed_end(void)
{
    tsi_body *body = tsi_body_current(tsi_thread_self());
    if (!body->relaxed) {
        tsi_fatal("ts_relaxed_end: no relaxed scope is open in %s\n"
                  "  fix: end a scope once, in the body that began it, and only if beginning it succeeded",
                  tsi_body_label(body).text);
    }
    body->relaxed >>= SCOPE_BITS;
}

void tsi_relax_everywhere(unsigned rules) { tsi_store(&relaxed_everywhere, rules); }

bool tsi_is_relaxed(const tsi_body *body, unsigned rule)
{
    const uint64_t in_any_scope = rule * UINT64_C(0x1111111111111111);
    for (; body; body = body->lender) {
        if (body->relaxed & in_any_scope) {
            return true;
        }
    }
    return tsi_load(&relaxed_everywhere) & rule;
}

#endif

#if TS_ENABLED_RULES & TS_RULE_IN_TASK_SYNC

void tsi_on_sync(const ts_task *task, ts_site site)
{
    const tsi_body *body = tsi_body_current(tsi_thread_self());
    const tsi_body *caller = body;
    while (caller->kind == TSI_BODY_ACCESS) {
        caller = caller->outer;
    }
    if (caller->kind != TSI_BODY_THREAD && !tsi_is_relaxed(body, TS_RULE_IN_TASK_SYNC)) {
        tsi_fatal("in_task_sync: %s calls %s on %s\n"
                  "  fix: in a task, use ts_await or ts_join; or relax the rule with ts_relaxed_begin",
                  tsi_body_label(body).text, tsi_label_of("ts_sync", NULL, site).text,
                  task ? tsi_task_label(task).text : "NULL");
    }
}

#endif

#if TS_ENABLED_RULES & TS_RULE_ACCESS_RANK

static tsi_label ranked_label(const tsi_link *link)
{
    /* An awaited task may have run long ago. */
    tsi_label label = tsi_census_label(link->object);
    if (link->rank) {
        tsi_text_append(label.text, sizeof label.text, ", rank %u", link->rank);
    } else {
        tsi_text_append(label.text, sizeof label.text, ", unranked");
    }
    return label;
}

/* A held link that the wanted one does not outrank: the one to the same object, if there is one. */
static const tsi_link *obstacle_to(const tsi_link *wanted, const tsi_grants *frame)
{
    const tsi_link *obstacle = NULL;
    for (; frame; frame = frame->outer) {
        for (const tsi_link *held = frame->links; held < frame->links + frame->count; held++) {
            if (held->object == wanted->object) {
                return held;
            }
            obstacle = !obstacle && (held->rank == 0 || held->rank >= wanted->rank) ? held : obstacle;
        }
    }
    return obstacle;
}

/* Whether the body has the object from the stepper of a script that it is, or is part of. */
static bool is_from_stepper(const tsi_body *body, const ts_guarded *object)
{
    while (body && !body->step) {
        body = body->lender;
    }
    return body && tsi_grants_include(body->step->stepper->grants, object);
}

static const char *rank_fix(const tsi_body *body, const tsi_link *held, const tsi_link *wanted)
{
    if (held->object == wanted->object) {
        return "the work needs what its waiter holds, which is a circular_wait; use ts_access, which borrows the "
               "object, or wait after letting go of it";
    }
    if (is_from_stepper(body, held->object)) {
        return "a script holds what its stepper does, so declare the wanted object on the node or access that calls "
               "ts_gate_step, and borrow it with ts_access; or rank them, the held one lower, in ts_guarded_options; "
               "or relax the rule with ts_relaxed_begin";
    }
    return "declare both objects at the start; or rank them, the held one lower, in ts_guarded_options; or relax the "
           "rule with ts_relaxed_begin";
}

/* `through` is the task or node whose turn it is; NULL for the body's own. */
static TSI_COLD void report_rank(const tsi_body *body, const tsi_turn *turn, const char *through, const char *call,
                                 ts_site site)
{
    for (const tsi_link *wanted = turn->links; wanted < turn->links + turn->link_count; wanted++) {
        const tsi_link *held = wanted->lent ? NULL : obstacle_to(wanted, body->grants);
        if (!held) {
            continue;
        }
        tsi_fatal("access_rank: %s waits in %s for an object that does not rank above all it holds\n"
                  "  holds: %s\n  wants: %s%s%s\n  fix: %s",
                  tsi_body_label(body).text, tsi_label_of(call, NULL, site).text, ranked_label(held).text,
                  ranked_label(wanted).text, through ? ", through " : "", through ? through : "",
                  rank_fix(body, held, wanted));
    }
}

static bool breaks_rank(const tsi_body *body, const tsi_turn *turn)
{
    return !tsi_turn_outranks(turn, body->grants) && !tsi_is_relaxed(body, TS_RULE_ACCESS_RANK);
}

void tsi_on_holder_takes(const tsi_body *body, const tsi_turn *turn, const char *call, ts_site site)
{
    if (breaks_rank(body, turn)) {
        report_rank(body, turn, NULL, call, site);
    }
}

/* Rank alone is not enough. A turn passes those that are queued for what its submitter holds; one
 * submitted under other grants may stand behind a turn that needs what the waiter holds. */
static void check_async(const tsi_body *body, const ts_task *task, const char *call, ts_site site)
{
    const tsi_turn *turn = tsi_turn_of_async(task);
    if (!turn || turn->link_count == 0) {
        return;
    }
    if (breaks_rank(body, turn)) {
        report_rank(body, turn, tsi_task_label(task).text, call, site);
    }
    const bool covered = turn->level >= tsi_turn_level(turn, body->grants, false);
    const bool is_allowed = covered || tsi_is_relaxed(body, TS_RULE_ACCESS_RANK);
    const tsi_link *held = is_allowed ? NULL : obstacle_to(&(tsi_link){0}, body->grants);
    if (held) {
        tsi_fatal("access_rank: %s waits in %s for an access that was not submitted under its grants\n"
                  "  holds: %s\n  wants: %s, through %s\n"
                  "  fix: submit the access while holding these objects, or await it before taking them; or relax the "
                  "rule with ts_relaxed_begin",
                  tsi_body_label(body).text, tsi_label_of(call, NULL, site).text, ranked_label(held).text,
                  ranked_label(turn->links).text, tsi_task_label(task).text);
    }
}

void tsi_on_holder_awaits(const tsi_body *body, ts_task *const tasks[], size_t count, const char *call, ts_site site)
{
    for (size_t i = 0; i < count && body->grants; i++) {
        if (tasks[i]) {
            check_async(body, tasks[i], call, site);
        }
    }
}

void tsi_on_holder_runs(const tsi_body *body, const ts_graph *graph, const char *call, ts_site site)
{
    TSI_LIST_EACH(in_graph, &graph->nodes) {
        const ts_graph_node *node = tsi_node_at(in_graph);
        for (const tsi_link *link = node->turn.links; link < node->turn.links + node->link_count; link++) {
            const tsi_turn wanted = {
                .links = &(tsi_link){.object = link->object, .rank = link->rank, .mode = link->mode}, .link_count = 1};
            if (!tsi_is_marker(link->object) && !tsi_grants_include(body->grants, link->object) &&
                breaks_rank(body, &wanted)) {
                report_rank(body, &wanted, tsi_node_label(node).text, call, site);
            }
        }
    }
}

#endif
