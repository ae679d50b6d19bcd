/* A replay is an access that is known by the address of its name. Its own commands see it in `tsi_replays`, as they
 * see any earlier write of their caller's, and no other producer depends on that count. */
#include "journal/replay.h"

tsi_replay_count tsi_replays;

static char replay_name[] = "replay"; /* Not const, or a linker might merge it with a user's equal string. */

static void apply(void *const objects[], void *journal) { tsi_batch_apply(journal, objects[0]); }

void tsi_batch_replay(tsi_journal *journal, ts_use replica, ts_site site)
{
    tsi_add(&tsi_replays.count, 1);
    ts_access_at(site, &replica, 1, apply, journal, &(ts_access_options){.name = replay_name});
    tsi_subtract(&tsi_replays.count, 1);
}

bool tsi_body_is_replaying(void)
{
    const tsi_body *body = tsi_body_current(tsi_thread_self());
    while (body->kind == TSI_BODY_CHUNK && body->lender) {
        body = body->lender;
    }
    return body->name == replay_name;
}
