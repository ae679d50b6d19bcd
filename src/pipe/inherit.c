#include "pipe/grants.h"
#include "task/hooks.h"

ts_priority tsi_grants_priority(const tsi_grants *grants)
{
    (void)grants;
    return TS_PRIORITY_DEFAULT;
}

void tsi_raise_turn(struct tsi_turn *turn, ts_priority priority) { (void)turn, (void)priority; }

void tsi_note_holder_waits(const tsi_grants *grants, ts_priority priority) { (void)grants, (void)priority; }
