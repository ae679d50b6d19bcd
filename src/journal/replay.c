/* A replay is an access that is known by the address of its name. Its own commands see it in `tsi_replays`, as they
 * see any earlier write of their caller's, and no other producer depends on that count. */
#include "journal/replay.h"

tsi_replay_count tsi_replays;

/* Not const, or a linker might merge them with a user's equal strings. */
static char replay_name[] = "replay";
static char exempt_name[] = "batch within a replay";

static void apply(void *const objects[], void *journal) { tsi_batch_apply(journal, objects[0]); }

void tsi_batch_replay(tsi_journal *journal, ts_use replica, ts_site site)
{
    tsi_add(&tsi_replays.count, 1);
    if (ts_access_at(site, &replica, 1, apply, journal, &(ts_access_options){.name = replay_name}) != TS_OK) {
        tsi_failure_forget_told();
    }
    tsi_subtract(&tsi_replays.count, 1);
}

bool tsi_body_is_replaying(void)
{
    const tsi_body *body = tsi_body_current(tsi_thread_self());
    while (body->name != replay_name && body->name != exempt_name && body->lender) {
        body = body->lender;
    }
    return body->name == replay_name;
}

void tsi_replay_exempt_caller(void)
{
    if (tsi_is_replaying()) {
        tsi_body_current(tsi_thread_self())->name = exempt_name;
    }
}

/* ---- Payloads that are dropped ---- */

/* Lies just before the payload. */
typedef struct dropped {
    void *block;
    ts_destroy_fn destroy;
    const tsi_lane *no_lane;
} dropped;

void *tsi_replay_payload(size_t size, size_t alignment, ts_destroy_fn destroy)
{
    char *block = tsi_block_allocate(tsi_thread_self()->cache, sizeof(dropped) + alignment + size);
    if (!block) {
        tsi_error_record(TS_NO_MEMORY, "no memory for what a replayed command stages");
        return NULL;
    }
    dropped *payload = (dropped *)(void *)tsi_align_pointer(block + sizeof(dropped), alignment);
    payload[-1] = (dropped){.block = block, .destroy = destroy};
    return payload;
}

void tsi_replay_drop(void *payload, bool is_whole)
{
    const dropped self = ((const dropped *)payload)[-1];
    if (is_whole && self.destroy) {
        self.destroy(payload);
    }
    tsi_free(tsi_thread_self()->cache, self.block);
}
