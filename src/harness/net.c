/* The deadlock net. */
#include "base/error.h"
#include "base/hooks.h"

static tsi_atomic external_waits;

void tsi_on_external_wait_begun(void) { tsi_add(&external_waits, 1); }

void tsi_on_external_wait_ended(void)
{
    if (tsi_subtract(&external_waits, 1) == 0) {
        tsi_fatal("ts_external_wait_end: no external wait is open\n"
                  "  fix: call it once for each ts_external_wait_begin");
    }
}
