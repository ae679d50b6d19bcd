/* A job is the scheduler's unit of work. It lives inside whatever submitted it. */
#ifndef TSI_JOB_H
#define TSI_JOB_H

#include "platform/atomic.h"

#include <stdint.h>
#include <ts/scheduler.h>

typedef struct tsi_job tsi_job;
typedef struct tsi_thread tsi_thread;

/* Names one piece of work that somebody may join: a task, a group, a loop or a run. Owners come from a
 * counter, so no two are ever equal. Each is a multiple of TSI_RELATIONS. */
typedef size_t tsi_owner;
#define TSI_NO_OWNER ((tsi_owner)0)

/* What a job is to its owner, the closest first. All but the last end before their owner does. */
typedef enum tsi_relation {
    TSI_NESTED_LOOP, /* a runner of a blocking loop that the owner called */
    TSI_RESUMED,     /* one of its bodies, which may change threads */
    TSI_PART,        /* one of its members, nodes or runners */
    TSI_LAUNCHED,    /* a task that it launched */
    TSI_RELATIONS
} tsi_relation;

/* An owner plus a relation. Only ever compared. */
typedef size_t tsi_ownership;

static inline tsi_owner tsi_owner_in(tsi_ownership ownership) { return ownership - ownership % TSI_RELATIONS; }

typedef struct tsi_job_type {
    /* `thread` is good until the job first waits. */
    void (*run)(tsi_job *job, tsi_thread *thread);
    /* Optional. If the job has nothing left to do, disposes of it, running no user code. */
    bool (*discard_if_spent)(tsi_job *job, tsi_thread *thread);
    /* For a TSI_LAUNCHED job: whether nobody can join it any more. */
    bool (*is_detached)(tsi_job *job);
    /* Optional, for whoever has the job: its priority now, which may have been raised since it was queued. */
    ts_priority (*priority)(tsi_job *job);
    bool is_optional; /* it only helps work that would finish without it */
} tsi_job_type;

/* A job is in at most one queue at a time. */
struct tsi_job {
    const tsi_job_type *type;
    tsi_job *next; /* in a tsi_job_list */
    tsi_ownership ownership;
};

/* Priorities are compared as numbers, and the lower number is the more urgent. */
enum { TSI_PRIORITIES = 3 };

static inline size_t tsi_priority_index(ts_priority priority) { return (size_t)priority - TS_PRIORITY_HIGH; }

static inline ts_priority tsi_priority_at(size_t index) { return (ts_priority)(TS_PRIORITY_HIGH + index); }

/* Either may be TS_PRIORITY_DEFAULT, for none. */
static inline ts_priority tsi_more_urgent(ts_priority a, ts_priority b) { return a && (!b || a < b) ? a : b; }

/* Makes a word that holds a priority, or 0, at least that urgent. False if it was already. */
static inline bool tsi_priority_word_raise(tsi_atomic32 *word, ts_priority priority)
{
    for (unsigned seen = tsi_load32(word); !seen || priority < (ts_priority)seen; seen = tsi_load32(word)) {
        if (tsi_cas32(word, seen, priority)) {
            return true;
        }
    }
    return false;
}

/* A job that has been taken from a queue; all zero if there was none. */
typedef struct tsi_taken {
    tsi_job *job;
    ts_priority priority;
    bool is_mail; /* It came from a mailbox, and so cannot be passed on. */
} tsi_taken;

/* For whoever has a job that was queued at that priority. */
static inline ts_priority tsi_job_priority(tsi_job *job, ts_priority queued)
{
    return job->type->priority ? tsi_more_urgent(job->type->priority(job), queued) : queued;
}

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

static inline void tsi_job_list_prepend(tsi_job_list *list, tsi_job *job)
{
    job->next = list->first;
    list->first = job;
    list->last = list->last ? list->last : job;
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

/* Moves the jobs of a list of that priority that have been raised to another list. */
static inline tsi_job_list tsi_job_list_take_raised(tsi_job_list *list, ts_priority priority)
{
    tsi_job_list raised = {0};
    tsi_job *previous = NULL;
    for (tsi_job *job; (job = previous ? previous->next : list->first);) {
        if (tsi_job_priority(job, priority) != priority) {
            tsi_job_list_append(&raised, tsi_job_list_remove_after(list, previous));
        } else {
            previous = job;
        }
    }
    return raised;
}

/* A job in a ring. Its ownership is beside it because a taker may not touch a job that it has not won. */
typedef struct tsi_entry {
    tsi_atomic job;
    tsi_atomic ownership;
} tsi_entry;

static inline void tsi_entry_fill(tsi_entry *entry, tsi_job *job)
{
    tsi_store(&entry->job, (uintptr_t)job);
    tsi_store(&entry->ownership, job->ownership);
}

/* What a taker will accept: that job, unless it is NULL, with an ownership from `lowest` to `highest`. */
typedef struct tsi_filter {
    const tsi_job *job;
    tsi_ownership lowest;
    tsi_ownership highest;
} tsi_filter;

#define TSI_ONLY_JOB(job) ((tsi_filter){(job), 0, SIZE_MAX})
#define TSI_ANY_JOB TSI_ONLY_JOB(NULL)

static inline bool tsi_filter_accepts(tsi_filter filter, const tsi_job *job, tsi_ownership ownership)
{
    return (!filter.job || filter.job == job) && ownership >= filter.lowest && ownership <= filter.highest;
}

/* The entry's job, or NULL if the filter refuses it. */
static inline tsi_job *tsi_entry_read(const tsi_entry *entry, tsi_filter filter)
{
    tsi_job *job = (tsi_job *)tsi_load(&entry->job);
    return tsi_filter_accepts(filter, job, tsi_load(&entry->ownership)) ? job : NULL;
}

#endif
