/* A program that compiles, and must fail to link. */
#undef TS_ENABLED_RULES
#ifdef CLAIMED_RULES
#define TS_ENABLED_RULES CLAIMED_RULES
#endif

#include <ts/scheduler.h>

int main(void) { return ts_scheduler_running(); }
