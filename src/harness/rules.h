/* Relaxed scopes. */
#ifndef TSI_RULES_H
#define TSI_RULES_H

#include "task/body.h"

#include <ts/guarded.h>

/* These take only rules that can be relaxed. */
ts_status tsi_relaxed_begin(unsigned rules);
void tsi_relaxed_end(void);
void tsi_relax_everywhere(unsigned rules);

/* The body is running on the caller, or cannot go on. */
bool tsi_is_relaxed(const tsi_body *body, unsigned rule);

static inline const char *tsi_mode_name(ts_mode mode) { return mode == TS_MODE_WRITE ? "write" : "read"; }

#endif
