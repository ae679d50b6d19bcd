/* Learning that a thread has ended. Only the deadlock net has this. */
#ifndef TSI_THREAD_END_H
#define TSI_THREAD_END_H

typedef enum tsi_thread_end { TSI_END_WITH_PINNED_WORK, TSI_END_UNDER_GUARD, TSI_THREAD_ENDS } tsi_thread_end;

/* The thread's own variables may be gone by now, so it may only compare the address of one. */
typedef void (*tsi_thread_end_fn)(const void *arg);

#ifdef _WIN32

/* Windows cannot tell a thread's end from that of the process, or of one of its fibers. */
static inline void tsi_os_at_thread_end(tsi_thread_end kind, tsi_thread_end_fn fn, const void *arg)
{
    (void)kind, (void)fn, (void)arg;
}

#else

/* Has the calling thread call fn(arg) as it ends, unless the whole process does. This replaces its earlier request of
 * that kind. `arg` is aligned as a pointer is, or NULL for no call. All callers give the same fn for one kind. */
void tsi_os_at_thread_end(tsi_thread_end kind, tsi_thread_end_fn fn, const void *arg);

#endif

#endif
