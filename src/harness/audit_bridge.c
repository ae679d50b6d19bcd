/* The part of audit that lives inside the library. */
#include "base/audit_hooks.h"

const tsi_auditor *tsi_audit;
