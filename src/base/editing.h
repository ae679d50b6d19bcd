/* For what one caller at a time may edit. A checked build holds a flag for the length of each edit, so two that would
 * corrupt it are fatal, and two that do not meet are ordered by the flag. */
#ifndef TSI_EDITING_H
#define TSI_EDITING_H

#include "base/error.h"
#include "platform/atomic.h"

static inline void tsi_edit_begin(tsi_atomic *flag, const char *kind, const char *name, ts_site site)
{
    if (!tsi_cas(flag, false, true)) {
        tsi_fatal("two callers edit %s at once\n"
                  "  fix: collect the edits in parallel, and then make them from one body",
                  tsi_label_of(kind, name, site).text);
    }
}

static inline void tsi_edit_end(tsi_atomic *flag) { tsi_store_release(flag, false); }

#endif
