/* A benchmark that ignored a failed call would time the failure, so every ts call goes through these. */
#ifndef BENCH_REQUIRE_H
#define BENCH_REQUIRE_H

#include "support/support.h"

#include <ts/ts.h>

static inline void bench_require_at(ts_site site, bool succeeded)
{
    if (!succeeded) {
        bench_fail("%s: %s", site, ts_error_message());
    }
}

/* For a call that returns a ts_status. */
#define REQUIRE_OK(call) bench_require_at(TS_SITE, (call) == TS_OK)

/* For a call that returns NULL on failure. Evaluates to what the call returned. */
#define REQUIRE(call) \
    __extension__({ \
        __typeof__(call) required = (call); \
        bench_require_at(TS_SITE, required != NULL); \
        required; \
    })

#endif
