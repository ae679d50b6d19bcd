/* A running body lives on a stack that changes, so no other thread may look at it. Instead a thread copies the
 * name of what it runs to a slot of a static table, under the slot's lock. Nothing in a slot points to a body, a
 * task or a thread, so a reader cannot meet one that has gone.
 *
 * Only a thread that can hold up ready work does so: see tsi_thread_has_dependants. It writes when it takes a job,
 * when a body resumes, and at both ends of a blocking scope. A thread gains a dependant only by a wait, and each
 * wait empties the slot first, so a slot is up to date whenever somebody depends on its thread.
 *
 * Threads are numbered as they first need it. If two come to share a slot, it speaks for the last that wrote. */
#include "harness/threads.h"

#include "base/site.h"
#include "graph/graph.h"
#include "scheduler/roles/roles.h"
#include "task/task.h"

#if TSI_WATCHING

enum { CALLER = -1, BACKGROUND = -2, STANDBY = -3 };

/* All zero is nothing. */
typedef struct running {
    bool is_busy;
    bool in_scope;
    bool may_have_gone_on; /* to another node, since one job runs node after node */
    const char *kind;      /* NULL if the job has no name */
    ts_site site;
    char name[64];
} running;

typedef struct slot {
    _Alignas(TSI_CACHE_LINE) tsi_lock lock;
    unsigned number;
    running running;
} slot;

static slot slots[TSI_THREAD_SLOTS];
TSI_FORGET_AT_FORK(slots);

static TSI_THREAD_LOCAL unsigned own_number;
static TSI_THREAD_LOCAL slot *filled;

/* ---- Threads ---- */

static unsigned new_number(void)
{
    static tsi_atomic32 last;
    unsigned number;
    do {
        number = tsi_add32(&last, 1) + 1;
    } while (number % TSI_THREAD_SLOTS == TSI_MAIN_THREAD);
    return number;
}

TSI_NOINLINE tsi_thread_id tsi_thread_id_of(const tsi_thread *thread)
{
    if (tsi_is_main_thread(thread)) {
        return (tsi_thread_id){TSI_MAIN_THREAD, CALLER};
    }
    own_number = own_number ? own_number : new_number();
    const bool is_visitor = !thread->role || thread->role->is_visitor;
    const tsi_seat *seat = is_visitor ? NULL : thread->remote->own_seat;
    return (tsi_thread_id){own_number, seat           ? (int)seat->index
                                       : is_visitor   ? CALLER
                                       : thread->duty ? BACKGROUND
                                                      : STANDBY};
}

bool tsi_thread_id_is_outside(tsi_thread_id id) { return id.worker == CALLER; }

tsi_label tsi_thread_label(tsi_thread_id id)
{
    tsi_label label = {""};
    if (id.number == TSI_MAIN_THREAD) {
        tsi_text_append(label.text, sizeof label.text, "the main thread");
    } else if (id.worker >= 0) {
        tsi_text_append(label.text, sizeof label.text, "worker %d", id.worker);
    } else {
        const char *kind = id.worker == CALLER ? "outside" : id.worker == BACKGROUND ? "background" : "standby";
        tsi_text_append(label.text, sizeof label.text, "%s thread #%u", kind, id.number);
    }
    return label;
}

/* ---- Writing ---- */

static TSI_NOINLINE void fill(const tsi_thread *thread, running what, const char *name)
{
    const unsigned number = tsi_thread_id_of(thread).number;
    what.is_busy = true;
    tsi_text_copy(what.name, sizeof what.name, name);
    slot *own = filled = &slots[number % TSI_THREAD_SLOTS];
    tsi_lock_acquire(&own->lock);
    own->number = number;
    own->running = what;
    tsi_lock_release(&own->lock);
    TSI_NET_HOOK(if (tsi_duty_has_work(thread)) { tsi_net_alert(); });
}

TSI_NOINLINE void tsi_running_clear(void)
{
    if (filled) {
        tsi_lock_acquire(&filled->lock);
        filled->running.is_busy = false;
        tsi_lock_release(&filled->lock);
        filled = NULL;
    }
}

void tsi_on_job_taken(const tsi_thread *thread, tsi_job *job)
{
    if (!job || tsi_fiber_resumed_by(job)) {
        tsi_running_clear();
        return;
    }
    const ts_graph_node *node = tsi_node_of_job(job);
    const bool is_task = job->type->run == tsi_task_run_job || job->type == &tsi_plain_task.job;
    const ts_task *task = is_task ? tsi_task_of_job(job) : tsi_member_of_job(job);
    if (node) {
        fill(thread, (running){.kind = "node", .site = node->site, .may_have_gone_on = true}, node->name);
    } else if (task) {
        fill(thread, (running){.kind = tsi_task_type_of(task)->kind, .site = task->site}, tsi_task_name(task));
    } else if (!thread->fiber->stack.large_size) { /* which only reruns the job before */
        fill(thread, (running){0}, NULL);
    }
}

/* Nobody says when an inner body ends. So outside a scope this names the outermost, which lasts as long as the job. */
void tsi_on_body_goes_on(const tsi_thread *thread)
{
    if (!thread->fiber || !tsi_thread_has_dependants(thread)) {
        return;
    }
    const tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    const bool in_scope = locals->blocking > 0;
    const tsi_body *body = locals->body;
    while (body && body->outer && !(in_scope && body->blocking > 0)) {
        body = body->outer;
    }
    running what = {.in_scope = in_scope};
    if (body) {
        what.kind = tsi_body_kind_name(body->kind);
        what.site = tsi_site_keep(body->site);
        what.may_have_gone_on = body->kind == TSI_BODY_NODE && !in_scope;
    }
    fill(thread, what, body ? body->name : NULL);
}

/* ---- Reading ---- */

bool tsi_running_on(unsigned number, tsi_label *what)
{
    slot *theirs = &slots[number % TSI_THREAD_SLOTS];
    const running *now = &theirs->running;
    tsi_lock_acquire(&theirs->lock);
    const bool is_busy = theirs->number == number && now->is_busy;
    if (what) {
        what->text[0] = '\0';
    }
    if (what && is_busy && now->kind) {
        tsi_text_append(what->text, sizeof what->text, "%s%s", tsi_label_of(now->kind, now->name, now->site).text,
                        now->in_scope           ? ", in a blocking scope"
                        : now->may_have_gone_on ? ", or a later node of its run"
                                                : "");
    }
    tsi_lock_release(&theirs->lock);
    return is_busy;
}

#endif
