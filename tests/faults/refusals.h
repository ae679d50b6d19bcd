/* Refuses the Nth request for a resource, for every N, under a scenario that uses each feature. */
#ifndef TESTS_REFUSALS_H
#define TESTS_REFUSALS_H

#include "require.h"

#include <ts/ts.h>

/* Whether the call succeeded. If not, something must have been refused, and the error must say so. */
#define DONE(call) check_outcome(TS_SITE, (call))
#define MADE(pointer) check_outcome(TS_SITE, (pointer) ? TS_OK : ts_error_status())
bool check_outcome(ts_site site, ts_status status);

/* It needs a scheduler with a background worker. The arg is unused. */
void use_each_feature(void *arg);

#endif
