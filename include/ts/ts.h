/* ts: a task system that derives its schedule from declared accesses. This is the whole API. */
#ifndef TS_TS_H
#define TS_TS_H

#include <ts/audit.h>
#include <ts/cancellation.h>
#include <ts/deferred.h>
#include <ts/digest.h>
#include <ts/gate.h>
#include <ts/graph.h>
#include <ts/group.h>
#include <ts/guarded.h>
#include <ts/harness.h>
#include <ts/journal.h>
#include <ts/parallel_for.h>
#include <ts/patterns.h>
#include <ts/profiler.h>
#include <ts/scheduler.h>
#include <ts/scratch.h>
#include <ts/signals.h>
#include <ts/status.h>
#include <ts/task.h>
#include <ts/threads.h>
#include <ts/timers.h>
#include <ts/trace.h>
#include <ts/typed.h>
#include <ts/versioned.h>
#include <ts/wait.h>

#endif
