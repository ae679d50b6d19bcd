/* Sleeps, delayed launches and periodic clocks. Times are nanoseconds on a monotonic clock. Nothing
 * fires early, a huge delay saturates, and no user code runs on a timer thread.
 * ts_scheduler_destroy cancels whatever has not fired. */
#ifndef TS_TIMERS_H
#define TS_TIMERS_H

#include <stdint.h>
#include <ts/task.h>

TS_BEGIN_DECLS

/* The count may be a fraction, and must come to less than 584 years. A negative one, as when a deadline has
 * passed, counts as 0; but in C compiled by cl.exe it is a huge delay. */
#define TS_MICROSECONDS(count) TS_SCALED_(count, UINT64_C(1000))
#define TS_MILLISECONDS(count) TS_SCALED_(count, UINT64_C(1000000))
#define TS_SECONDS(count) TS_SCALED_(count, UINT64_C(1000000000))

/* Now, from an arbitrary origin. Needs no scheduler. */
TS_API uint64_t ts_now(void);

typedef struct ts_sleep_options {
    ts_token *token; /* ends the sleep at once, with TS_CANCELLED */
    void *reserved[8];
} ts_sleep_options;

/* Waits for at least delay_ns. */
#define ts_sleep(...) ts_sleep_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_sleep_at(ts_site site, uint64_t delay_ns, const ts_sleep_options *options);

/* The same sleep as a task. */
#define ts_sleep_async(...) ts_sleep_async_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_task *ts_sleep_async_at(ts_site site, uint64_t delay_ns, const ts_sleep_options *options);

/* ts_launch after a delay. Cancelling its token settles it without waiting the delay out. */
#define ts_launch_after(...) ts_launch_after_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_task *ts_launch_after_at(ts_site site, uint64_t delay_ns, ts_task_fn fn, void *arg,
                                               const ts_task_options *options);

/* Ticks on a fixed grid that starts at its creation, so a late tick does not delay the next. */
typedef struct ts_clock ts_clock;

typedef struct ts_clock_options {
    const char *name; /* copied */
    ts_token *token;
    void *reserved[8];
} ts_clock_options;

/* A period of 0 is TS_INVALID. */
#define ts_clock_create(...) ts_clock_create_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_clock *ts_clock_create_at(ts_site site, uint64_t period_ns, const ts_clock_options *options);

/* Fatal while somebody waits on it. */
TS_API void ts_clock_destroy(ts_clock *clock);

/* Waits until a tick is due, and returns how many have passed since the last call: more than 1 when
 * the caller is late, and 0 once the token is cancelled or the scheduler is being destroyed. A
 * second caller meanwhile is fatal. Allocates nothing. */
#define ts_clock_wait(...) ts_clock_wait_at(TS_SITE, __VA_ARGS__)
TS_API uint64_t ts_clock_wait_at(ts_site site, ts_clock *clock);

TS_END_DECLS

#endif
