/* The checks that TS_SAFETY_CHECKS and TS_ENABLED_RULES compile in. Every build has these calls; one
 * whose check is compiled out looks at its arguments and does nothing more. */
#ifndef TS_HARNESS_H
#define TS_HARNESS_H

#include <stdint.h>
#include <stdio.h>
#include <ts/guarded.h>

TS_BEGIN_DECLS

/* ---- Accesses ---- */

/* Aborts with a report if `pointer` lies in a guarded object that the caller does not hold in that
 * mode. Where objects nest, the innermost counts. Memory outside every object passes. */
TS_API void ts_check_at(ts_site site, const void *pointer, ts_mode mode);

/* Makes a heap block part of the object for the checks, until it is unregistered or the object is
 * destroyed. The memory stays the caller's: unregister it before freeing or reallocating it.
 * Registering it again changes its size. Any thread; never waits.
 *
 * TS_INVALID for a NULL or empty block. A checked build also refuses one that overlaps another
 * registered block (TS_INVALID), and may fail with TS_NO_MEMORY. */
TS_API ts_status ts_guarded_register_block(ts_guarded *object, const void *block, size_t size);

/* Does nothing unless the object has a block that starts there. */
TS_API void ts_guarded_unregister_block(ts_guarded *object, const void *block);

/* ---- The waiting rules. TS_ENABLED_RULES, in export.h, says which this build has. ---- */

/* Until the matching end, or the end of the body, the caller may break those of `rules`: any of
 * TS_RULE_IN_TASK_SYNC, TS_RULE_ACCESS_RANK and TS_RULE_CIRCULAR_WAIT. The scope follows the caller
 * across waits, and into the bodies of its ts_access calls and of loops that block or borrow, but
 * not into tasks or nodes. Never waits. TS_INVALID for any other rule; where scopes are kept, TS_LIMIT
 * for a 17th in one body. */
TS_API ts_status ts_relaxed_begin(unsigned rules);

/* Ends the body's latest scope. Fatal if it has none. */
TS_API void ts_relaxed_end(void);

/* Replaces the rules that are relaxed everywhere; at first, none. Any thread. Fails likewise. */
TS_API ts_status ts_set_relaxed_rules(unsigned rules);

/* How long a thread may wait, with the pool idle and nothing pending, before the deadlock net
 * reports; at first, 2 s. Also how long ready work may be stuck behind its thread, with no job starting,
 * before the net warns. 0 turns the net off for the waits that begin from now on. Any thread.
 *
 * Until this is called, the net only warns while the process has threads that ts does not know. Calling it
 * says that none of them takes longer to wake a waiter, so the report is fatal all the same. */
TS_API void ts_set_deadlock_window(uint64_t window_ns);

/* Between these two, something that ts cannot see (an I/O completion, a thread of the program's) is
 * expected to wake a waiter, so the deadlock net keeps quiet. They are counted, never wait, and may
 * be called on different threads. End after the wake-up. An end with no begin is fatal. */
TS_API void ts_external_wait_begin(void);
TS_API void ts_external_wait_end(void);

/* ---- Reports ---- */

/* Lists every suspended task and waiting thread: what it waits for, what it holds, and a task's
 * stack. Also lists the work that is ready for one thread only, and what that thread is doing instead.
 * Any thread, at any time; but a POSIX signal handler must leave it to a thread that it wakes. Those
 * listed cannot go on until it has looked at them all. A NULL stream is stderr, so a debugger can
 * `call ts_dump_tasks(0)`. Returns how many tasks and threads wait. Shipping with its default rules lists none, and
 * says so. */
TS_API size_t ts_dump_tasks(FILE *stream);

/* Lists the handles that have not been released or destroyed, each with the site that made it, and
 * returns how many there are. Call it when no other thread is in ts, as after ts_scheduler_destroy.
 * A NULL stream is stderr. Shipping lists none. */
TS_API size_t ts_dump_handles(FILE *stream);

/* `report` is the whole text, stack trace included, and is good until the handler returns. */
typedef void (*ts_report_fn)(const char *report, void *user);

/* The handler gets the first fatal report in place of stderr, on the thread that made it; the
 * process aborts when it returns. It must not wait in ts. NULL restores the default. Any thread. */
TS_API void ts_set_fatal_handler(ts_report_fn handler, void *user);

/* Likewise for TS_ENSURE, after which the program goes on. Several threads may call it at once. */
TS_API void ts_set_ensure_handler(ts_report_fn handler, void *user);

/* How many times a TS_ENSURE has failed, reported or not. */
TS_API size_t ts_ensure_failure_count(void);

/* What TS_ENSURE calls on failure. Returns false. */
TS_API bool ts_ensure_failed_at(ts_site site, const char *expression, const char *message);

TS_END_DECLS

/* An assertion that the program survives: if (!TS_ENSURE(count > 0, "no players")) return;
 * It evaluates the expression once in every build, and yields whether that holds. A checked build
 * counts every failure, and reports the first at each site. Only a failure evaluates the message. */
#define TS_ENSURE(expression, message) \
    ts_ensure_result_((expression)       ? true \
                      : TS_SAFETY_CHECKS ? ts_ensure_failed_at(TS_SITE, #expression, (message)) \
                                         : false)

/* A call, so that no compiler minds a TS_ENSURE whose value goes unused. */
static inline bool ts_ensure_result_(bool holds) { return holds; }

/* TS_CHECK_ACCESS picks the mode from the pointer's const-ness. Without TS_SAFETY_CHECKS all three
 * are empty, and do not evaluate the pointer. */
#define TS_CHECK_(pointer, mode) (TS_SAFETY_CHECKS ? ts_check_at(TS_SITE, (pointer), (mode)) : (void)0)
#define TS_CHECK_READ(pointer) TS_CHECK_(pointer, TS_MODE_READ)
#define TS_CHECK_WRITE(pointer) TS_CHECK_(pointer, TS_MODE_WRITE)
#define TS_CHECK_ACCESS(pointer) TS_CHECK_(pointer, TS_MODE_OF_(pointer))

#ifdef __cplusplus
extern "C++" char (&ts_mode_of_(const void *))[TS_MODE_READ];
extern "C++" char (&ts_mode_of_(void *))[TS_MODE_WRITE];
#define TS_MODE_OF_(pointer) static_cast<ts_mode>(sizeof(ts_mode_of_(pointer)))
#else
#define TS_MODE_OF_(pointer) \
    _Generic(1 ? (pointer) : (void *)(uintptr_t)1, const void *: TS_MODE_READ, default: TS_MODE_WRITE)
#endif

#endif
