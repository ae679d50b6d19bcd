/* Task groups.
 *
 * `members` counts the unfinished launches, and has a WAITING bit, which a waiter sets under the lock
 * as it joins the list. The member that takes the count to zero with WAITING set does so under the
 * lock too, and takes the list in the same section. Any other member's last touch of the group is
 * its decrement. Destroying takes the lock, so nobody is still inside when the group is freed. A body
 * that joins the group keeps looking at it until it resumes, and so holds a reference.
 *
 * A member is a task block with no handle, and its job is a part of the group's owner. So is a bulk launch: see bulk.c.
 */
#include "task/group.h"

#include "base/options.h"
#include "task/throttle.h"

typedef struct group_waiter {
    tsi_wait_entry entry;
    tsi_failure *failure;
} group_waiter;

void tsi_group_release(ts_group *group)
{
    if (tsi_subtract(&group->references, 1) == 1) {
        ts_token_release(group->token);
        tsi_free(tsi_thread_self()->cache, group);
    }
}

/* ---- Members ---- */

ts_priority tsi_member_priority(tsi_job *job)
{
    const ts_task *member = tsi_task_of_job(job);
    return tsi_activity_priority(&member->group->activity, tsi_task_priority(member));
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
    const bool last = tsi_cas(&group->members, leaving + TSI_GROUP_WAITING, 0);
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

void tsi_group_count_out(ts_group *group, size_t finished)
{
    const size_t leaving = finished * TSI_GROUP_MEMBER;
    for (unsigned losses = 0;; tsi_lose_race(&losses)) {
        const size_t members = tsi_load(&group->members);
        if (members == leaving + TSI_GROUP_WAITING ? leave_last(group, leaving)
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
    tsi_group_record(member->group, tsi_task_call(member, thread, false, &member->group->activity, NULL));
}

static void run_single(tsi_job *job, tsi_thread *thread)
{
    ts_task *member = tsi_task_of_job(job);
    if (!tsi_throttle_holds(member, tsi_member_priority, thread) &&
        !tsi_placement_reruns(member->placement, job, thread)) {
        thread->fiber->owner = tsi_owner_in(job->ownership);
        call_single(member, thread);
        ts_group *group = member->group;
        free_single(member, tsi_thread_self());
        tsi_group_count_out(group, 1);
    }
}

#if TSI_WATCHING
const ts_task *tsi_member_of_job(tsi_job *job)
{
    return job->type->run == run_single ? tsi_task_of_job(job) : tsi_bulk_of_job(job);
}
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
        tsi_add(&group->members, TSI_GROUP_MEMBER);
        member->job.ownership = tsi_load(&group->owner) + TSI_PART;
    }
    return member;
}

ts_task *tsi_member_create(ts_group *group, tsi_task_request *request, bool has_fn)
{
    return create_member(group, request, has_fn);
}

TSI_COLD ts_status tsi_group_keep_refusal(ts_group *group)
{
    if (group) {
        tsi_group_record(group,
                         tsi_failure_create(ts_error_status(), "its launch was refused: %s", ts_error_message()));
    }
    return ts_error_status();
}

ts_status ts_group_launch_at(ts_site site, ts_group *group, ts_task_fn fn, void *arg, const ts_task_options *options)
{
    static const tsi_task_type type = {
        .job = {.run = run_single, .priority = tsi_member_priority}, .kind = "task", .size = sizeof(ts_task)};
    tsi_task_request request = {.type = &type, .call = "ts_group_launch", .site = site, .arg = arg, .options = options};
    ts_task *member = create_member(group, &request, fn != NULL);
    if (!member) {
        return tsi_group_keep_refusal(group);
    }
    member->fn = fn;
    tsi_member_submit(member, tsi_thread_self());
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
                tsi_group_count_out(group, finished); /* other waiters should not wait for this body */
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
        tsi_group_count_out(group, finished);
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
    const size_t bodiless = tsi_load32(&group->bulk_launches); /* Their runners are members too. */
    return waiting > 0 && waiting + bodiless >= tsi_load(&group->members) / TSI_GROUP_MEMBER ? TSI_STALLED
                                                                                             : TSI_RUNNING;
}

/* A waiter may have raised the group after its last member had left. */
static void forget_late_raise(ts_group *group)
{
    if (tsi_load32(&group->activity.inherited)) {
        tsi_lock_acquire(&group->lock);
        if (!(tsi_load(&group->members) & TSI_GROUP_WAITING)) {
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
    while (members != 0 && !tsi_cas(&group->members, members, members | TSI_GROUP_WAITING)) {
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
    tsi_group_release(group);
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
    tsi_group_release(group);
}
