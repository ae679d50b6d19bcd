/* Learning that a thread has ended. Only the deadlock net has this. */
#ifndef TSI_THREAD_END_H
#define TSI_THREAD_END_H

struct tsi_thread;

/* The thread's own variables may be gone by now, so it may only compare the address. */
typedef void (*tsi_thread_end_fn)(const struct tsi_thread *thread);

#ifdef _WIN32

/* Windows cannot tell a thread's end from that of the process, or of one of its fibers. */
static inline void tsi_os_at_thread_end(tsi_thread_end_fn fn, const struct tsi_thread *thread)
{
    (void)fn, (void)thread;
}

#else

/* Has the calling thread call fn as it ends, unless the whole process does. All callers give the same fn. */
void tsi_os_at_thread_end(tsi_thread_end_fn fn, const struct tsi_thread *thread);

#endif

#endif
