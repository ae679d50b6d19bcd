/* Connecting the audit library to ts. This program's has been connected before main. */
#include "audited.h"
#include "harness/audit_bridge.h"

DEATH_TEST_IN(NO_SCHEDULER, an_audit_of_another_build_is_told_to_use_the_same_package, "from another build",
              "fix: take ts::audit from the same package")
{
    ts_audit_attach_(TSI_AUDIT_FINGERPRINT + 1, &(tsi_auditor){0});
}

DEATH_TEST_IN(NO_SCHEDULER, a_second_audit_is_told_to_share_the_first, "in the process twice", "one shared ts::audit")
{
    ts_audit_attach_(TSI_AUDIT_FINGERPRINT, &(tsi_auditor){0});
}
