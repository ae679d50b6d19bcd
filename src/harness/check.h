/* The report of an access that no grant covers. */
#ifndef TSI_CHECK_H
#define TSI_CHECK_H

#include "pipe/grants.h"

/* `where` follows the word "at": a site, and whatever else is known. */
TSI_NORETURN TSI_COLD void tsi_report_access(const tsi_body *body, const ts_guarded *object, uintptr_t address,
                                             ts_mode mode, const char *where);

#endif
