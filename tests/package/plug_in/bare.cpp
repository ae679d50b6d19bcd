// C++ that needs nothing of a runtime, so it can be linked with a stand-in, or with none.
#include <ts/ts.h>

extern "C" const ts_task_fn plug_in_entry = [](void *) { ts_sleep(TS_MILLISECONDS(1), nullptr); };
