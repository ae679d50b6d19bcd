/* A job is the scheduler's unit of work. It lives inside whatever submitted it. */
#ifndef TSI_JOB_H
#define TSI_JOB_H

#include "platform/atomic.h"

#include <stdint.h>

typedef struct tsi_job tsi_job;
typedef struct tsi_thread tsi_thread;

/* Says which larger piece of work a job is part of. Only ever compared. */
typedef uintptr_t tsi_owner;
#define TSI_NO_OWNER ((tsi_owner)0)

typedef struct tsi_job_type {
    /* `thread` is good until the job first waits. */
    void (*run)(tsi_job *job, tsi_thread *thread);
    /* Optional. If the job has nothing left to do, disposes of it, running no user code. */
    bool (*discard_if_spent)(tsi_job *job, tsi_thread *thread);
} tsi_job_type;

/* A job is in at most one queue at a time. */
struct tsi_job {
    const tsi_job_type *type;
    tsi_job *next; /* in a tsi_job_list */
    tsi_owner owner;
};

/* First in, first out. All zero is empty. */
typedef struct tsi_job_list {
    tsi_job *first;
    tsi_job *last;
} tsi_job_list;

static inline void tsi_job_list_append(tsi_job_list *list, tsi_job *job)
{
    job->next = NULL;
    *(list->last ? &list->last->next : &list->first) = job;
    list->last = job;
}

/* Removes the job after `previous`, or the first if that is NULL. There must be one. */
static inline tsi_job *tsi_job_list_remove_after(tsi_job_list *list, tsi_job *previous)
{
    tsi_job **link = previous ? &previous->next : &list->first;
    tsi_job *job = *link;
    *link = job->next;
    if (list->last == job) {
        list->last = previous;
    }
    return job;
}

/* A job in a ring. Its owner is beside it because a taker may not touch a job that it has not won. */
typedef struct tsi_slot {
    tsi_atomic job;
    tsi_atomic owner;
} tsi_slot;

static inline void tsi_slot_fill(tsi_slot *slot, tsi_job *job)
{
    tsi_store(&slot->job, (uintptr_t)job);
    tsi_store(&slot->owner, job->owner);
}

/* What a taker will accept. A zero field accepts anything. */
typedef struct tsi_filter {
    const tsi_job *job;
    tsi_owner owner;
} tsi_filter;

#define TSI_ANY_JOB ((tsi_filter){NULL, TSI_NO_OWNER})

static inline bool tsi_filter_accepts(tsi_filter filter, const tsi_job *job, tsi_owner owner)
{
    return (!filter.job || filter.job == job) && (!filter.owner || filter.owner == owner);
}

/* The slot's job, or NULL if the filter refuses it. */
static inline tsi_job *tsi_slot_read(const tsi_slot *slot, tsi_filter filter)
{
    tsi_job *job = (tsi_job *)tsi_load(&slot->job);
    return tsi_filter_accepts(filter, job, tsi_load(&slot->owner)) ? job : NULL;
}

#endif
