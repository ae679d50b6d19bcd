/* Stretches of code that audit passes over. They are in every build, so that a program links with audit or without. */
#include "task/body.h"

#include <ts/audit.h>

void ts_audit_exempt_begin(void)
{
#if TS_SAFETY_CHECKS
    tsi_body *body = tsi_body_current(tsi_thread_self());
    body->audit.exemptions++;
    TSI_AUDIT(rights_changed(body));
#endif
}

void ts_audit_exempt_end(void)
{
#if TS_SAFETY_CHECKS
    tsi_body *body = tsi_body_current(tsi_thread_self());
    if (body->audit.exemptions == 0) {
        tsi_fatal("ts_audit_exempt_end: no exemption is open in %s\n"
                  "  fix: call it once for each ts_audit_exempt_begin, in the same body",
                  tsi_body_label(body).text);
    }
    body->audit.exemptions--;
    TSI_AUDIT(rights_changed(body));
#endif
}
