/* A group, for the files that launch its members. The protocol is at the top of group.c. */
#ifndef TSI_GROUP_H
#define TSI_GROUP_H

#include "base/lock.h"
#include "sync/wait_list.h"
#include "task/task.h"

#include <ts/group.h>

enum { TSI_GROUP_WAITING = 1, TSI_GROUP_MEMBER = 2 };

struct ts_group {
    tsi_atomic members;
    tsi_first_failure failure; /* since the last wait */
    tsi_atomic owner;          /* new each time that waiters are let go, so that they help with no later member */
    tsi_activity activity;
    tsi_atomic references;
    tsi_atomic32 bulk_launches; /* among its `members`; only a hint */
    tsi_lock lock;
    tsi_wait_list waiters;
    char padding[TSI_CACHE_LINE - sizeof(ts_token *)]; /* Every member reads the token, and writes the count. */
    ts_token *token;
    const char *name;
    ts_site site;
};

/* Drops a reference. */
void tsi_group_release(ts_group *group);

/* Uses up the reference to the failure, which may be NULL. */
static inline void tsi_group_record(ts_group *group, tsi_failure *failure)
{
    if (TSI_UNLIKELY(failure)) {
        tsi_failure_offer(&group->failure, failure);
    }
}

/* For that many members. The group may be gone afterwards. */
void tsi_group_count_out(ts_group *group, size_t finished);

/* The error that was just recorded also goes to the next wait, since the group lacks a member's work. */
TSI_COLD ts_status tsi_group_keep_refusal(ts_group *group);

/* Checks the request, and counts the member in. NULL, with the error recorded, if it is refused. */
ts_task *tsi_member_create(ts_group *group, tsi_task_request *request, bool has_fn);

ts_priority tsi_member_priority(tsi_job *job);

static inline void tsi_member_submit(ts_task *member, tsi_thread *thread)
{
    tsi_placement_submit(member->placement, &member->job, tsi_member_priority(&member->job), thread);
}

#if TSI_WATCHING
/* The bulk launch whose members the job runs, or NULL. */
const ts_task *tsi_bulk_of_job(tsi_job *job);
#endif

#endif
