/* Background work that spans frames, and can be cancelled, without making the game depend on timing.
 *
 * A job sees only a copy of its request. Its answer is collected a fixed number of frames later,
 * waiting if need be, and a cancelled job's answer is never looked at, however far it got. */
#ifndef JOB_H
#define JOB_H

#include "frame.h"

#include <stdint.h>

typedef struct JobRequest {
    uint32_t key; /* the tile or the squad */
    float x, y, size;
} JobRequest;

typedef struct JobAnswer {
    float value[16];
} JobAnswer;

/* May return early once ts_cancelled(). */
typedef void (*JobFn)(JobRequest request, JobAnswer *answer);

typedef struct JobOrder {
    const char *name;
    JobFn fn;
    JobRequest request;
    uint32_t due_frame;
} JobOrder;

typedef struct Job {
    bool busy;
    JobOrder order;
    ts_task *task; /* NULL in a serial frame, which does the work when it collects the answer */
    ts_token *token;
} Job;

TS_DECLARE_GUARDED(Job);

typedef struct JobTally {
    uint32_t completed, cancelled;
} JobTally;

void job_start(Job *job, const Frame *frame, JobOrder order);
JobAnswer job_collect(Job *job);
void job_cancel(Job *job);

/* A ts_destroy_fn for a guarded Job. */
void job_destroy(void *job);

/* A ts_hash_fn for one, so that a digest is the same on every machine. */
uint64_t job_hash(const void *value, void *user);

#endif
