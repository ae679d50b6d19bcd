/* Task groups.
 *
 * `members` counts the unfinished launches, and has a WAITING bit, which a waiter sets under the lock
 * as it joins the list. The member that takes the count to zero with WAITING set does so under the
 * lock too, and takes the list in the same section. Any other member's last touch of the group is
 * its decrement. Destroying takes the lock, so nobody is still inside when the group is freed. A body
 * that joins the group keeps looking at it until it resumes, and so holds a reference.
 *
 * A member is a task block with no handle, and its job is a part of the group's owner. A bulk launch is one
 * block and one job. Whoever takes that job offers it again before claiming indices, so while any
 * index is unclaimed the job is queued, and a member that waits holds up no sibling. The indices are
 * divided into shares (see base/range.h), and each runner's home is the one that its seat stands for.
 * The last runner counts the launch out, even if its job is still queued. That job has a hold on the block, and a
 * runner joins only while `runners` is not zero, so one that comes late never touches the group. */
#include "base/lock.h"
#include "base/options.h"
#include "base/range.h"
#include "sync/wait_list.h"
#include "task/throttle.h"

#include <ts/group.h>

enum { WAITING = 1, MEMBER = 2 };

struct ts_group {
    tsi_atomic members;
    tsi_first_failure failure; /* since the last wait */
    tsi_atomic owner;          /* new each time that waiters are let go, so that they help with no later member */
    tsi_activity activity;
    tsi_atomic references;
    tsi_lock lock;
    tsi_wait_list waiters;
    char padding[TSI_CACHE_LINE - sizeof(ts_token *)]; /* Every member reads the token, and writes the count. */
    ts_token *token;
    const char *name;
    ts_site site;
};

typedef struct group_waiter {
    tsi_wait_entry entry;
    tsi_failure *failure;
} group_waiter;

typedef struct bulk {
    ts_task task;
    ts_index_fn fn;
    tsi_shares shares;
    size_t width;       /* the threads that it could use */
    size_t starts;      /* belongs to whoever has the job */
    tsi_atomic runners; /* plus one until it `is_closed` */
    tsi_atomic is_closed;
} bulk;

static void drop_reference(ts_group *group)
{
    if (tsi_subtract(&group->references, 1) == 1) {
        ts_token_release(group->token);
        tsi_free(tsi_thread_self()->cache, group);
    }
}

/* ---- Members ---- */

static ts_priority priority_of_member(tsi_job *job)
{
    const ts_task *member = tsi_task_of_job(job);
    return tsi_activity_priority(&member->group->activity, tsi_task_priority(member));
}

static void submit_member(ts_task *member, tsi_thread *thread)
{
    tsi_placement_submit(member->placement, &member->job, priority_of_member(&member->job), thread);
}

static void record(ts_group *group, tsi_failure *failure)
{
    if (TSI_UNLIKELY(failure)) {
        tsi_failure_offer(&group->failure, failure);
    }
}

/* Gives each of the waiters a reference, and uses up the caller's. */
static TSI_COLD void share_failure(const tsi_wait_list *waiters, tsi_failure *failure)
{
    TSI_LIST_EACH(node, &waiters->entries) {
        TSI_CONTAINER(node, group_waiter, entry.in_list)->failure = tsi_failure_retain(failure);
    }
    tsi_failure_release(failure);
}

/* False if another member was launched meanwhile. */
static TSI_NOINLINE bool leave_last(ts_group *group, size_t leaving)
{
    tsi_lock_acquire(&group->lock);
    const tsi_owner owner = tsi_load(&group->owner);
    tsi_store(&group->owner, tsi_owner_new(tsi_thread_self()));
    const bool last = tsi_cas(&group->members, leaving + WAITING, 0);
    if (!last) {
        tsi_store(&group->owner, owner);
    } else {
        tsi_store32(&group->activity.inherited, TS_PRIORITY_DEFAULT);
    }
    tsi_failure *failure = last ? tsi_failure_take(&group->failure) : NULL;
    const tsi_wait_list waiters = last ? tsi_wait_list_detach(&group->waiters) : (tsi_wait_list){0};
    tsi_lock_release(&group->lock);
    if (failure) {
        share_failure(&waiters, failure);
    }
    tsi_wait_list_wake(waiters, TS_OK);
    return last;
}

static void count_out(ts_group *group, size_t finished)
{
    const size_t leaving = finished * MEMBER;
    for (unsigned losses = 0;; tsi_lose_race(&losses)) {
        const size_t members = tsi_load(&group->members);
        if (members == leaving + WAITING ? leave_last(group, leaving)
                                         : tsi_cas(&group->members, members, members - leaving)) {
            return;
        }
    }
}

/* A single member cannot outlast its group, and so has no reference to the group's token. */
static void free_single(ts_task *member, tsi_thread *thread)
{
    member->token = member->token == member->group->token ? NULL : member->token;
    tsi_task_free(member, thread);
}

static void call_single(ts_task *member, tsi_thread *thread)
{
    record(member->group, tsi_task_call(member, thread, false, &member->group->activity, NULL));
}

static void run_single(tsi_job *job, tsi_thread *thread)
{
    ts_task *member = tsi_task_of_job(job);
    if (!tsi_throttle_holds(member, priority_of_member, thread) &&
        !tsi_placement_reruns(member->placement, job, thread)) {
        thread->fiber->owner = tsi_owner_in(job->ownership);
        call_single(member, thread);
        ts_group *group = member->group;
        free_single(member, tsi_thread_self());
        count_out(group, 1);
    }
}

/* A bulk launch's job may outlast the launch, so it has a reference to the group as well as a hold. */
static void submit_bulk(ts_task *task, tsi_thread *thread)
{
    tsi_add(&task->group->references, 1);
    submit_member(task, thread);
}

static void drop_bulk_job(ts_task *task)
{
    ts_group *group = task->group;
    tsi_task_drop_hold(task, tsi_thread_self());
    drop_reference(group);
}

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
            record(task->group, obstacle);
            break;
        }
        tsi_body body;
        tsi_task_enter(task, locals, &body, NULL);
        body.activity = &task->group->activity;
        TSI_SHUFFLE(at_start());
        self->fn(index, task->arg);
        tsi_body_finish(&body);
        tsi_thread *thread = tsi_thread_self();
        bool returns = may_return && (!tsi_may_start(thread, body.priority) || tsi_duty_has_work(thread));
        if (!returns && tsi_point_needs_care(thread, body.priority)) {
            if (may_return) {
                returns = tsi_should_return(thread, tsi_body_priority(&body));
            } else {
                tsi_runner_give_way(&body, &task->job);
            }
        }
        tsi_body_leave(locals, &body);
        record(task->group, body.failure);
        if (returns) {
            return false;
        }
    }
    return true;
}

/* The runner counts as a member meanwhile, so that the group can tell whether all that it has are waiting. */
static void run_shares(bulk *self, tsi_thread *thread)
{
    ts_task *task = &self->task;
    tsi_locals *locals = tsi_fiber_locals(thread->fiber);
    thread->fiber->owner = locals->body ? thread->fiber->owner : tsi_owner_in(task->job.ownership);
    const size_t starts = ++self->starts;
    const size_t home = (thread->seat && tsi_takes_shortcuts() ? thread->seat->index : starts - 1) % self->shares.count;
    tsi_add(&task->group->members, MEMBER);
    tsi_task_hold(task);
    if (starts < self->width && !task->placement.place) {
        tsi_add(&task->group->references, 1);
        tsi_offer(thread, &task->job, priority_of_member(&task->job));
    } else {
        submit_bulk(task, thread);
    }
    if (starts == 1 && self->width > 2 && !task->placement.place) {
        enum { INDICES_WORTH_A_WAKE = 16 };
        const size_t worth = self->shares.each[self->shares.count - 1].end / INDICES_WORTH_A_WAKE;
        tsi_wake_many(worth < self->width ? worth : self->width - 1);
    } else if (starts + 1 < self->width && !task->placement.place && tsi_wake_for(self->width - starts)) {
        (void)tsi_wake_for(self->width - starts);
    }
    tsi_look_soon(thread->seat);
    size_t step = 0;
    while (step < self->shares.count &&
           run_share(self, &self->shares.each[tsi_shares_walk(&self->shares, home, step)], locals)) {
        tsi_shares_prefetch(&self->shares, home, step++);
    }
    thread = tsi_thread_self();
    if (!tsi_shares_have_more(&self->shares, 0) && !task->placement.place &&
        tsi_retract(thread, &task->job, priority_of_member(&task->job))) {
        drop_bulk_job(task); /* left in the queue, it would only wake somebody */
    }
    count_out(task->group, 1);
}

static bool join_runners(bulk *self)
{
    size_t runners = tsi_load(&self->runners);
    while (runners > 0 && !tsi_cas(&self->runners, runners, runners + 1)) {
        runners = tsi_load(&self->runners);
    }
    return runners > 0;
}

static void run_bulk(tsi_job *job, tsi_thread *thread)
{
    ts_task *task = tsi_task_of_job(job);
    bulk *self = TSI_CONTAINER(task, bulk, task);
    const bool has_indices = tsi_shares_have_more(&self->shares, 0);
    if (has_indices &&
        (tsi_throttle_holds(task, priority_of_member, thread) || tsi_placement_reruns(task->placement, job, thread))) {
        return;
    }
    ts_group *group = task->group;
    bool has_ended = false;
    if (join_runners(self)) {
        if (has_indices) {
            run_shares(self, thread);
        }
        const size_t leaving = 1U + (!tsi_shares_have_more(&self->shares, 0) && tsi_cas(&self->is_closed, false, true));
        has_ended = tsi_subtract(&self->runners, leaving) == leaving;
    }
    if (has_ended && task->arg_destroy) {
        tsi_call_destructor(task->arg_destroy, task->arg, task->site, &group->activity);
    }
    drop_bulk_job(task);
    if (has_ended) {
        count_out(group, 1);
    }
}

static bool discard_bulk(tsi_job *job, tsi_thread *thread)
{
    ts_task *task = tsi_task_of_job(job);
    const bool spent = tsi_load(&TSI_CONTAINER(task, bulk, task)->is_closed);
    if (spent) {
        drop_bulk_job(task);
    }
    (void)thread;
    return spent;
}

#if TSI_WATCHING
bool tsi_job_is_member(const tsi_job *job) { return job->type->run == run_single || job->type->run == run_bulk; }
#endif

/* ---- Launching ---- */

static TSI_ALWAYS_INLINE ts_task *create_member(ts_group *group, tsi_task_request *request, bool has_fn)
{
    TSI_HOOK(tsi_tag_check(group, TSI_GROUP_TAG, request->call, request->site));
    tsi_scheduler_require(request->call, request->site);
    if (!group) {
        tsi_error_of_null(TSI_GROUP_TAG, request->call);
        return NULL;
    }
    if (!has_fn) {
        tsi_task_without_fn(request->call, request->site);
        return NULL;
    }
    if (!TSI_OPTIONS_ARE_KNOWN(request->options, request->call, request->site)) {
        return NULL;
    }
    if (request->options && request->options->result_size > 0) {
        tsi_error_record(TS_INVALID, "%s: a group's member has no handle, so it cannot have a result_size",
                         tsi_label_of(request->call, request->options->name, request->site).text);
        return NULL;
    }
    ts_task *member = tsi_task_create(tsi_thread_self(), request);
    if (member) {
        member->group = group;
        tsi_throttle_note_launch(member, tsi_thread_self());
        if (TSI_UNLIKELY(member->token) && member->token == group->token) {
            ts_token_release(member->token);
        }
        member->token = member->token ? member->token : group->token;
        if (TSI_UNLIKELY(tsi_task_priority(member) == TS_PRIORITY_LOW)) {
            tsi_store32(&group->activity.has_low, true);
        }
        tsi_add(&group->members, MEMBER);
        member->job.ownership = tsi_load(&group->owner) + TSI_PART;
    }
    return member;
}

/* The error that was just recorded also goes to the next wait, since the group lacks a member's work. */
static TSI_COLD ts_status keep_refusal(ts_group *group)
{
    if (group) {
        record(group, tsi_failure_create(ts_error_status(), "its launch was refused: %s", ts_error_message()));
    }
    return ts_error_status();
}

ts_status ts_group_launch_at(ts_site site, ts_group *group, ts_task_fn fn, void *arg, const ts_task_options *options)
{
    static const tsi_task_type type = {
        .job = {.run = run_single, .priority = priority_of_member}, .kind = "task", .size = sizeof(ts_task)};
    tsi_task_request request = {.type = &type, .call = "ts_group_launch", .site = site, .arg = arg, .options = options};
    ts_task *member = create_member(group, &request, fn != NULL);
    if (!member) {
        return keep_refusal(group);
    }
    member->fn = fn;
    submit_member(member, tsi_thread_self());
    TSI_SHUFFLE(at_launch());
    return TS_OK;
}

ts_status ts_group_launch_bulk_at(ts_site site, ts_group *group, size_t count, ts_index_fn fn, void *arg,
                                  const ts_task_options *options)
{
    static const tsi_task_type type = {
        .job = {.run = run_bulk, .discard_if_spent = discard_bulk, .priority = priority_of_member},
        .kind = "task",
        .size = sizeof(bulk)};
    tsi_task_request request = {
        .type = &type, .call = "ts_group_launch_bulk", .site = site, .arg = arg, .options = options};
    if (count > PTRDIFF_MAX) {
        TSI_HOOK(tsi_tag_check(group, TSI_GROUP_TAG, request.call, site));
        tsi_error_record(TS_INVALID, "%s: the count is above PTRDIFF_MAX; was it negative?",
                         tsi_label_of(request.call, NULL, site).text);
        return keep_refusal(group);
    }
    const size_t workers = ts_worker_count();
    const size_t width = count < workers ? count : workers;
    const size_t share_count = width < TSI_MOST_SHARES ? width : TSI_MOST_SHARES;
    request.tail_size = (share_count + 1) * sizeof(tsi_share); /* the first only keeps the rest apart */
    ts_task *member = create_member(group, &request, fn != NULL);
    if (!member) {
        return keep_refusal(group);
    }
    bulk *self = TSI_CONTAINER(member, bulk, task);
    if (member->token == group->token) {
        (void)ts_token_retain(member->token);
    }
    self->fn = fn;
    tsi_shares_init(&self->shares, (tsi_share *)request.tail + 1, share_count, (tsi_range){0, count});
    self->width = width;
    self->starts = 0;
    tsi_store(&self->runners, 1);
    tsi_store(&self->is_closed, false);
    tsi_store(&member->state, TSI_TASK_HOLD);
    submit_bulk(member, tsi_thread_self());
    TSI_SHUFFLE(at_launch());
    return TS_OK;
}

/* ---- Waiting ---- */

/* Those that it finishes are counted out together: the group is not empty until the last is done. */
static void run_members_here(ts_group *group, const tsi_body *body)
{
    tsi_thread *thread = tsi_thread_self();
    if (!tsi_can_run_inline(thread) || !tsi_runs_pool_work(thread)) {
        return;
    }
    tsi_ambient ambient;
    tsi_ambient_save_on(thread, &ambient);
    size_t finished = 0;
    for (tsi_job *job; (job = tsi_retract_owned(thread, tsi_load(&group->owner) + TSI_PART));) {
        ts_task *member = tsi_task_of_job(job);
        if (tsi_placement_matters(member->placement)) {
            tsi_task_submit(member, thread);
            break;
        }
        if (job->type->run == run_single) {
            call_single(member, thread);
            thread = tsi_thread_self();
            free_single(member, thread);
            finished++;
            if (tsi_point_needs_care(thread, TS_PRIORITY_NORMAL)) {
                count_out(group, finished); /* other waiters should not wait for this body */
                finished = 0;
                tsi_body_give_way(body, TS_PRIORITY_NORMAL, NULL, true);
                thread = tsi_thread_self();
            }
        } else {
            job->type->run(job, thread);
            thread = tsi_thread_self();
        }
    }
    if (finished > 0) {
        count_out(group, finished);
    }
    tsi_ambient_restore_on(thread, &ambient);
}

typedef struct group_join {
    tsi_body_join join;
    const ts_group *group;
} group_join;

static tsi_progress progress_of_group(const tsi_join *join)
{
    const ts_group *group = ((const group_join *)join)->group;
    const size_t waiting = tsi_load32(&group->activity.waiting);
    return waiting > 0 && waiting >= tsi_load(&group->members) / MEMBER ? TSI_STALLED : TSI_RUNNING;
}

/* A waiter may have raised the group after its last member had left. */
static void forget_late_raise(ts_group *group)
{
    if (tsi_load32(&group->activity.inherited)) {
        tsi_lock_acquire(&group->lock);
        if (!(tsi_load(&group->members) & WAITING)) {
            tsi_store32(&group->activity.inherited, TS_PRIORITY_DEFAULT);
        }
        tsi_lock_release(&group->lock);
    }
}

/* Uses up the reference. Only a wait `tells` of a failure. */
static ts_status conclude(const ts_group *group, tsi_failure *failure, bool tells, ts_site site)
{
    TSI_AUDIT(acquire(&group->activity));
    if (TSI_LIKELY(!failure)) {
        return TS_OK;
    }
    const ts_status status =
        tells ? tsi_failure_explain(failure, tsi_label_of("a task of group", group->name, group->site).text, site)
              : TS_OK;
    tsi_failure_release(failure);
    return status;
}

static ts_status wait_until_empty(ts_group *group, const char *call, ts_site site, bool tells)
{
    tsi_body *body = tsi_body_current(tsi_thread_self());
    tsi_body_may_wait(body, call, site);
    run_members_here(group, body);
    if (tsi_load_acquire(&group->members) == 0) {
        return conclude(group, tsi_failure_take(&group->failure), tells, site);
    }
    group_join join = {.join.join = {.progress = progress_of_group}, .group = group};
    group_waiter self;
    self.failure = NULL;
    tsi_wait_entry_init(&self.entry, tsi_thread_self());
    tsi_lock_acquire(&group->lock);
    size_t members = tsi_load_acquire(&group->members);
    while (members != 0 && !tsi_cas(&group->members, members, members | WAITING)) {
        members = tsi_load_acquire(&group->members);
    }
    if (members != 0) {
        join.join.join.owner = tsi_load(&group->owner);
        tsi_add(&group->references, 1);
        tsi_wait_list_join(&group->waiters, &self.entry);
        TSI_WATCH_HOOK(tsi_on_wait_subject(&self.entry.waiter, &(tsi_subject){.kind = "group",
                                                                              .name = group->name,
                                                                              .site = group->site,
                                                                              .group = &group->activity,
                                                                              .lock = &group->lock,
                                                                              .waiters = &group->waiters.entries,
                                                                              .place = &self.entry.in_list}));
    }
    tsi_lock_release(&group->lock);
    if (members == 0) {
        return conclude(group, tsi_failure_take(&group->failure), tells, site);
    }
    tsi_body_wait(body, &self.entry.waiter,
                  &(tsi_wait){.call = call, .site = site, .group = &group->activity, .join = &join.join});
    forget_late_raise(group);
    const ts_status status = conclude(group, self.failure, tells, site);
    drop_reference(group);
    return status;
}

ts_status ts_group_wait_at(ts_site site, ts_group *group)
{
    TSI_HOOK(tsi_tag_check(group, TSI_GROUP_TAG, "ts_group_wait", site));
    if (!group) {
        return tsi_error_of_null(TSI_GROUP_TAG, "ts_group_wait");
    }
    return wait_until_empty(group, "ts_group_wait", site, true);
}

ts_group *ts_group_create_at(ts_site site, const ts_group_options *options)
{
    if (!TSI_OPTIONS_ARE_KNOWN(options, "ts_group_create", site)) {
        return TSI_NO_HANDLE(TSI_GROUP_TAG);
    }
    const char *name = options ? options->name : NULL;
    ts_group *group = tsi_block_allocate(tsi_thread_self()->cache, sizeof *group + tsi_name_size(name));
    if (!group) {
        tsi_error_record(TS_NO_MEMORY, "no memory for %s", tsi_label_of("group", name, site).text);
        return TSI_NO_HANDLE(TSI_GROUP_TAG);
    }
    *group = (ts_group){
        .owner = {tsi_owner_new(tsi_thread_self())},
        .references = {1},
        .token = ts_token_retain(options ? options->token : NULL),
        .name = tsi_name_store(group + 1, name),
        .site = tsi_site_keep(site),
    };
    TSI_HOOK(tsi_tag_set(group, TSI_GROUP_TAG, &group->site, group->name));
    return group;
}

void ts_group_destroy(ts_group *group)
{
    TSI_HOOK(tsi_tag_check(group, TSI_GROUP_TAG, "ts_group_destroy", NULL));
    if (!group) {
        return;
    }
    if (tsi_load_acquire(&group->members) != 0) {
        wait_until_empty(group, "ts_group_destroy", group->site, false);
    }
    TSI_AUDIT(acquire(&group->activity));
    tsi_lock_acquire(&group->lock);
    tsi_lock_release(&group->lock);
    tsi_failure_release(tsi_failure_take(&group->failure));
    drop_reference(group);
}
