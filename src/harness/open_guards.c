/* A thread's own body has no end at which its guards could be checked, so the thread's end stands in for that. */
#include "platform/thread_end.h"
#include "task/body.h"

#if TS_ENABLED_RULES & TS_RULE_DEADLOCK_NET

/* The guard is a block of the heap, so it outlives the thread's variables. */
static void report(const void *guard)
{
    tsi_fatal("a guard is still open at the end of a thread, so nobody can take its objects again: %s\n"
              "  fix: call ts_guard_end on every path out of the thread",
              tsi_guard_label(guard).text);
}

void tsi_on_thread_guards(const tsi_open_guard *first) { tsi_os_at_thread_end(TSI_END_UNDER_GUARD, report, first); }

#endif
