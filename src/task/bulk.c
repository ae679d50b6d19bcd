/* Bulk launches. One is a single member of its group: one block and one job.
 *
 * Whoever takes that job offers it again before claiming indices, so while any index is unclaimed the job is queued,
 * and a member that waits holds up no sibling. The indices are divided into shares (see base/range.h).
 *
 * The job would take long to pass through a large pool. So its second taker, who shows that there are threads to spare,
 * also starts a tree of recruits. A recruit is an optional job that is submitted once, and is meant for one seat. It
 * has a span of numbers, and recruits another for the last half of what is left of that, again and again.
 *
 * A runner adds itself to `runners`, and takes itself away after. Whoever first finds no index left takes away the one
 * that the count began with. Whoever brings it to zero tries to make it ENDED, and if no runner has come meanwhile,
 * counts the launch out. Those updates carry every member's writes to it. A runner that finds ENDED does nothing.
 *
 * Jobs may still be queued then. So each has a hold, as has each recruit that it may yet make, and the last to go frees
 * the block and drops its reference to the group. */
#include "base/range.h"
#include "task/group.h"
#include "task/throttle.h"

typedef struct recruit {
    tsi_job job;
    struct bulk *launch;
    struct recruit *queued_before; /* by the same runner */
    unsigned span;                 /* itself, and those after it that it may recruit */
} recruit;

typedef struct bulk {
    ts_task task;
    ts_index_fn fn;
    tsi_shares shares;
    recruit *recruits;    /* `width` of them, or NULL. The first stands for the runner that starts the tree. */
    unsigned first_seat;  /* the index of that runner's */
    unsigned width;       /* the threads that it could use */
    tsi_atomic is_closed; /* its first count has been taken away */

    char padding[TSI_CACHE_LINE]; /* Every member reads the rest. */
    size_t starts;                /* belongs to whoever has the job */
    tsi_atomic runners;
    tsi_atomic holds;
} bulk;

#define ENDED (SIZE_MAX / 2 + 1)

static bulk *bulk_of(tsi_job *job) { return TSI_CONTAINER(tsi_task_of_job(job), bulk, task); }

static bool has_indices(const bulk *self) { return tsi_shares_have_more(&self->shares, 0); }

static void drop_holds(bulk *self, size_t count)
{
    if (tsi_subtract(&self->holds, count) == count) {
        ts_group *group = self->task.group;
        tsi_task_free(&self->task, tsi_thread_self());
        tsi_group_release(group);
    }
}

static bool discard_if_closed(bulk *self, size_t holds)
{
    const bool is_closed = tsi_load(&self->is_closed);
    if (is_closed) {
        drop_holds(self, holds);
    }
    return is_closed;
}

/* ---- Running ---- */

/* False if the runner should return to its thread's loop, and leave the rest to whoever takes the job next. */
static bool run_share(bulk *self, tsi_share *share, tsi_locals *locals)
{
    ts_task *task = &self->task;
    const bool may_return = !locals->body && !task->placement.place;
    if (!tsi_cursor_has_more(&share->cursor, share->end)) {
        return true; /* without writing a line that every other runner will read */
    }
    for (size_t index; tsi_cursor_claim_next(&share->cursor, share->end, &index);) {
        tsi_failure *obstacle = tsi_task_obstacle(task);
        if (obstacle) {
            TSI_AUDIT(pass(task, &task->group->activity));
            TSI_HOOK(if (task->token) { TSI_AUDIT(pass(task->token, &task->group->activity)); });
            tsi_cursor_skip_to(&share->cursor, share->end);
            tsi_group_record(task->group, obstacle);
            break;
        }
        tsi_body body;
        tsi_task_enter(task, locals, &body, NULL);
        body.activity = &task->group->activity;
        TSI_SHUFFLE(at_start());
        self->fn(index, task->arg);
        tsi_body_finish(&body);
        tsi_thread *thread = tsi_thread_self();
        /* Its job waits meanwhile for this very thread, which the net must not take for stuck. */
        TSI_NET_HOOK(tsi_count_job(thread->seat, task->placement.place ? &task->job : NULL));
        bool returns = may_return && (!tsi_may_start(thread, body.priority) || tsi_duty_has_work(thread));
        if (!returns && tsi_point_needs_care(thread, body.priority)) {
            if (may_return) {
                returns = tsi_should_return(thread, tsi_body_priority(&body));
            } else {
                tsi_runner_give_way(&body, &task->job);
            }
        }
        tsi_body_leave(locals, &body);
        tsi_group_record(task->group, body.failure);
        if (returns) {
            return false;
        }
    }
    return true;
}

static void run_shares(bulk *self, size_t runner, tsi_thread *thread)
{
    tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    thread->fiber->owner = locals->body ? thread->fiber->owner : tsi_owner_in(self->task.job.ownership);
    const size_t home = tsi_home_share(&self->shares, runner, thread);
    tsi_look_soon(thread->seat);
    size_t step = 0;
    while (step < self->shares.count &&
           run_share(self, &self->shares.each[tsi_shares_walk(&self->shares, home, step)], locals)) {
        tsi_shares_prefetch(&self->shares, home, step++);
    }
}

/* A runner also counts as a member, so that the group can tell whether all that it has are waiting. */
static bool join_runners(bulk *self)
{
    const bool has_joined = tsi_add(&self->runners, 1) < ENDED;
    if (has_joined) {
        tsi_add(&self->task.group->members, TSI_GROUP_MEMBER);
    }
    return has_joined;
}

/* Also drops the hold of the runner's job. */
static void leave_runners(bulk *self)
{
    ts_task *task = &self->task;
    ts_group *group = task->group;
    tsi_subtract(&group->members, TSI_GROUP_MEMBER); /* never the last, since the launch is one too */
    const size_t leaving =
        1U + (!tsi_load(&self->is_closed) && !has_indices(self) && tsi_cas(&self->is_closed, false, true));
    const bool has_ended = tsi_subtract(&self->runners, leaving) == leaving && tsi_cas(&self->runners, 0, ENDED);
    if (has_ended && task->arg_destroy) {
        tsi_call_destructor(task->arg_destroy, task->arg, task->site, &group->activity);
    }
    drop_holds(self, 1);
    if (has_ended) {
        tsi_add32(&group->bulk_launches, 0U - 1);
        tsi_group_count_out(group, 1);
    }
}

/* ---- Recruits ---- */

static void run_recruit(tsi_job *job, tsi_thread *thread);

static bulk *launch_of(tsi_job *job) { return TSI_CONTAINER(job, recruit, job)->launch; }

static ts_priority priority_of_recruit(tsi_job *job) { return tsi_member_priority(&launch_of(job)->task.job); }

static bool discard_recruit(tsi_job *job, tsi_thread *thread)
{
    (void)thread;
    return discard_if_closed(launch_of(job), TSI_CONTAINER(job, recruit, job)->span);
}

/* Runs as the recruit with that number and span. */
static void recruit_and_run(bulk *self, unsigned number, unsigned span, tsi_thread *thread)
{
    static const tsi_job_type type = {
        .run = run_recruit, .discard_if_spent = discard_recruit, .priority = priority_of_recruit, .is_optional = true};
    const ts_priority priority = tsi_member_priority(&self->task.job);
    recruit *queued = NULL;
    for (; span > 1; span -= span / 2) {
        const unsigned next = number + span - span / 2;
        recruit *child = &self->recruits[next];
        *child = (recruit){.job.type = &type, .launch = self, .queued_before = queued, .span = span / 2};
        if (!tsi_invite(&child->job, priority, self->first_seat + next)) {
            queued = child;
            (void)tsi_offer_optional(thread, &child->job, priority, true);
        }
    }
    run_shares(self, number, thread);
    for (; queued; queued = queued->queued_before) {
        if (tsi_retract(tsi_thread_self(), &queued->job, priority)) {
            drop_holds(self, queued->span);
        }
    }
}

static void run_recruit(tsi_job *job, tsi_thread *thread)
{
    const recruit *me = TSI_CONTAINER(job, recruit, job);
    bulk *self = me->launch;
    const unsigned number = (unsigned)(me - self->recruits);
    if (tsi_shares_have_more(&self->shares, tsi_home_share(&self->shares, number, thread)) && join_runners(self)) {
        recruit_and_run(self, number, me->span, thread);
        leave_runners(self);
    } else {
        drop_holds(self, me->span);
    }
}

/* ---- The launch's own job ---- */

static void pass_on_and_run(bulk *self, tsi_thread *thread)
{
    enum { INDICES_WORTH_A_WAKE = 16 };
    ts_task *task = &self->task;
    const size_t starts = ++self->starts;
    const bool may_spread = starts < self->width && !task->placement.place;
    const bool recruits = starts == 2 && self->recruits && thread->seat;
    tsi_add(&self->holds, recruits ? self->width : 1); /* for the job, and for each recruit but the first */
    if (may_spread) {
        tsi_offer(thread, &task->job, tsi_member_priority(&task->job));
    } else {
        tsi_member_submit(task, thread);
    }
    if (may_spread && starts == 1 && self->width > 2) {
        const size_t count = self->shares.each[self->shares.count - 1].end;
        tsi_wake_many(tsi_smaller(count / INDICES_WORTH_A_WAKE, self->width - 1));
    } else if (may_spread && starts + 1 < self->width && tsi_wake_for(self->width - starts)) {
        (void)tsi_wake_for(self->width - starts);
    }
    if (recruits) {
        self->first_seat = thread->seat->index;
        recruit_and_run(self, 0, self->width, thread);
    } else {
        run_shares(self, starts - 1, thread);
    }
    if (!has_indices(self) && !task->placement.place &&
        tsi_retract(tsi_thread_self(), &task->job, tsi_member_priority(&task->job))) {
        drop_holds(self, 1); /* left in the queue, it would only wake somebody */
    }
}

static void run_bulk(tsi_job *job, tsi_thread *thread)
{
    bulk *self = bulk_of(job);
    const bool has_work = has_indices(self);
    if (has_work && (tsi_throttle_holds(&self->task, tsi_member_priority, thread) ||
                     tsi_placement_reruns(self->task.placement, job, thread))) {
        return;
    }
    if (!join_runners(self)) {
        drop_holds(self, 1);
        return;
    }
    if (has_work) {
        pass_on_and_run(self, thread);
    }
    leave_runners(self);
}

static bool discard_bulk(tsi_job *job, tsi_thread *thread)
{
    (void)thread;
    return discard_if_closed(bulk_of(job), 1);
}

#if TSI_WATCHING
const ts_task *tsi_bulk_of_job(tsi_job *job)
{
    return job->type->run == run_recruit ? &launch_of(job)->task
           : job->type->run == run_bulk  ? tsi_task_of_job(job)
                                         : NULL;
}
#endif

ts_status ts_group_launch_bulk_at(ts_site site, ts_group *group, size_t count, ts_index_fn fn, void *arg,
                                  const ts_task_options *options)
{
    static const tsi_task_type type = {
        .job = {.run = run_bulk, .discard_if_spent = discard_bulk, .priority = tsi_member_priority},
        .kind = "task",
        .size = sizeof(bulk)};
    tsi_task_request request = {
        .type = &type, .call = "ts_group_launch_bulk", .site = site, .arg = arg, .options = options};
    if (count > PTRDIFF_MAX) {
        TSI_HOOK(tsi_tag_check(group, TSI_GROUP_TAG, request.call, site));
        tsi_error_record(TS_INVALID, "%s: the count is above PTRDIFF_MAX; was it negative?",
                         tsi_label_of(request.call, NULL, site).text);
        return tsi_group_keep_refusal(group);
    }
    const size_t width = tsi_smaller(count, ts_worker_count());
    const size_t share_count = tsi_smaller(width, TSI_MOST_SHARES);
    const size_t recruit_count = width > TSI_FEW_SEATS && tsi_takes_shortcuts() ? width : 0;
    /* The first share only keeps the rest apart. */
    request.tail_size = (share_count + 1) * sizeof(tsi_share) + recruit_count * sizeof(recruit);
    ts_task *member = tsi_member_create(group, &request, fn != NULL);
    if (!member) {
        return tsi_group_keep_refusal(group);
    }
    bulk *self = TSI_CONTAINER(member, bulk, task);
    if (member->token == group->token) {
        (void)ts_token_retain(member->token);
    }
    self->fn = fn;
    tsi_shares_init(&self->shares, (tsi_share *)request.tail + 1, share_count, (tsi_range){0, count});
    self->recruits = recruit_count && !tsi_placement_matters(member->placement)
                         ? (recruit *)(void *)(self->shares.each + share_count)
                         : NULL;
    self->width = (unsigned)width;
    self->starts = 0;
    tsi_store(&self->runners, 1);
    tsi_store(&self->is_closed, false);
    tsi_store(&self->holds, 1);
    tsi_add(&group->references, 1);
    tsi_add32(&group->bulk_launches, 1);
    tsi_member_submit(member, tsi_thread_self());
    TSI_SHUFFLE(at_launch());
    return TS_OK;
}
