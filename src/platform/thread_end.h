/* Learning that a thread has ended. Only the deadlock net has this. */
#ifndef TSI_THREAD_END_H
#define TSI_THREAD_END_H

#ifdef _WIN32

/* Windows cannot tell a thread's end from that of the process, or of one of its fibers. */
static inline void tsi_os_at_thread_end(void (*fn)(void)) { (void)fn; }

#else

/* Has the calling thread call fn as it ends, unless the whole process does. A later fn replaces it. */
void tsi_os_at_thread_end(void (*fn)(void));

#endif

#endif
