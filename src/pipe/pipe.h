/* Guarded objects, and the turns that work takes on them. The protocol is at the top of pipe.c. */
#ifndef TSI_PIPE_H
#define TSI_PIPE_H

#include "base/hooks.h"
#include "base/lock.h"
#include "base/text.h"
#include "sync/token.h"

#include <limits.h>
#include <ts/guarded.h>

typedef struct tsi_turn tsi_turn;

/* One object of a turn. */
typedef struct tsi_link {
    ts_guarded *object;
    unsigned rank;     /* the object's */
    unsigned top_rank; /* In the first of more than TSI_FEW_LINKS: their tsi_links_top_rank. */
    ts_mode mode;
    bool lent; /* The caller already holds the object, so the turn neither takes nor releases it. */

    /* Under the object's lock. */
    bool queued;
    bool granted;
    bool kept;                              /* Its turn was promoted above its rank, so its grant cannot be revoked. */
    TSI_HARNESS_FIELD(tsi_atomic32 touched) /* The modes that audit saw a node use. Not under the lock. */
    tsi_turn *turn;
    tsi_node in_queue;
    struct tsi_link *in_levels[2]; /* Its children, while it is in its object's `levels`. */
} tsi_link;

enum { TSI_FEW_LINKS = 16 };

/* 0 if there are none. An unranked object counts as the highest, since nothing may follow it. */
static inline unsigned tsi_links_top_rank(const tsi_link *links, size_t count)
{
    unsigned top = 0;
    for (size_t i = 0; i < count; i++) {
        const unsigned rank = links[i].rank ? links[i].rank : UINT_MAX;
        top = rank > top ? rank : top;
    }
    return top;
}

enum { TSI_PIPE_WRITER = 1, TSI_PIPE_QUEUED = 2, TSI_PIPE_LEASED = 4, TSI_PIPE_READER = 8 };

struct ts_guarded {
    _Alignas(TSI_CACHE_LINE) tsi_atomic holders;
    tsi_lock lock;
    tsi_atomic32 waiting_priority; /* What its holders inherit, or 0. See inherit.c for this and the hint. */
    tsi_list queue;
    tsi_link *first_waiting;  /* the links before it are granted */
    tsi_link *levels;         /* the last link of each level but 0: see levels.c */
    struct tsi_lease *lease;  /* under the leases' lock */
    tsi_atomic32 holder_hint; /* The least urgent priority of a holder that may not be running, or 0. */
    tsi_atomic32 is_dying;

    /* These do not change, except `value` in an object that swaps, so every core can keep this line cached. */
    _Alignas(TSI_CACHE_LINE) void *value;
    size_t size;
    unsigned rank;
    ts_mode write_mode; /* how a use spells a write: TS_MODE_WRITE, TSI_MODE_SWAP or TSI_MODE_NONE */
    ts_destroy_fn destroy;
    struct ts_graph_node *producer; /* The node whose result this object holds, or NULL. */
    const char *name;
    ts_site site;
    tsi_atomic between_runs; /* Its marker, once there has been an access between runs: see graph/between.c. */
    ts_hash_fn hash;
    void *hash_user;

    TSI_HARNESS_FIELD(tsi_object_record record)
    TSI_WATCH_FIELD(tsi_node in_census)
};

TSI_COLD tsi_label tsi_object_label(const ts_guarded *object);

/* A write that only ts can declare. An object that needs it may have another value at each turn. */
#define TSI_MODE_SWAP ((ts_mode)0x5357)

/* The same for a marker: see marker.h. */
#define TSI_MODE_NONE ((ts_mode)0x4e4f)

/* For a new object: users may only read it, and its value may be swapped. */
static inline void tsi_guarded_make_swappable(ts_guarded *object) { object->write_mode = TSI_MODE_SWAP; }

/* Exchanges the adopted values of two such objects of one size. The caller holds both for writing. */
void tsi_guarded_swap(ts_guarded *first, ts_guarded *second);

/* A claim on several objects at once. Its links are in address order, one for each object. */
struct tsi_turn {
    tsi_link *links;
    size_t link_count;

    /* While it is queued. */
    tsi_atomic missing;
    size_t level;       /* as it was submitted */
    size_t queue_level; /* That, or more while it is promoted. Changed under the locks of all its queues. */
    void (*resolved)(tsi_turn *turn);
    struct tsi_waiter *waiter; /* What `resolved` wakes, if a caller is waiting for the turn. */
    tsi_turn *next_admitted;
    ts_token *token;
    tsi_cancel_hook hook;
    tsi_lock visit_lock;   /* Guards `withdrawn` until the turn is resolved. */
    tsi_atomic32 priority; /* Set before it is queued, and only raised from then on. */
    bool withdrawn;

    bool was_promoted;        /* This and the next three are promote.c's, under `visit_lock`. */
    uint8_t doublings;        /* of its patience */
    uint8_t search_doublings; /* of how far it may search its queues */
    uint32_t offers_to_skip;  /* Pays for a long search that ended in a refusal. */
    tsi_turn *next_raised[TS_PRIORITY_LOW - TS_PRIORITY_HIGH]; /* For whoever raised it to each priority. */

    /* Only if `was_promoted`. */
    uint64_t time;     /* When its promotion began; or, after a demotion, when its rest ends. Under `visit_lock`. */
    tsi_node in_batch; /* Under the promotions' lock. It points to itself while the turn is in no batch. */
};

static inline size_t tsi_pipe_share(ts_mode mode) { return mode == TS_MODE_WRITE ? TSI_PIPE_WRITER : TSI_PIPE_READER; }

/* lease.c: ends the lease that the object is under, if there still is one. */
void tsi_lease_revoke_on(ts_guarded *object);

static inline bool tsi_link_try_once(const tsi_link *link)
{
    tsi_atomic *holders = &link->object->holders;
    if (TSI_LIKELY(link->mode == TS_MODE_WRITE)) {
        return tsi_cas(holders, 0, TSI_PIPE_WRITER);
    }
    for (size_t seen = 0; seen % TSI_PIPE_READER == 0; seen = tsi_load(holders)) {
        if (tsi_cas(holders, seen, seen + TSI_PIPE_READER)) {
            return true;
        }
    }
    return false;
}

/* After a failed try: tries again if only a lease was in the way. */
bool tsi_link_try_unleased(const tsi_link *link);

static inline bool tsi_link_try(const tsi_link *link)
{
    return TSI_LIKELY(tsi_link_try_once(link)) || tsi_link_try_unleased(link);
}

void tsi_link_release_queued(tsi_link *link);

static inline void tsi_link_release(tsi_link *link)
{
    tsi_atomic *holders = &link->object->holders;
    const size_t share = tsi_pipe_share(link->mode);
    for (size_t seen = share; !(seen & TSI_PIPE_QUEUED); seen = tsi_load(holders)) {
        if (tsi_cas(holders, seen, seen - share)) {
            return;
        }
    }
    tsi_link_release_queued(link);
}

static inline void tsi_links_release(tsi_link *links, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!links[i].lent) {
            tsi_link_release(&links[i]);
        }
    }
}

/* Takes all of the turn's objects, or none if one is busy or has a queue. */
static inline bool tsi_turn_try(const tsi_turn *turn)
{
    for (size_t i = 0; i < turn->link_count; i++) {
        if (!turn->links[i].lent && TSI_UNLIKELY(!tsi_link_try(&turn->links[i]))) {
            tsi_links_release(turn->links, i);
            return false;
        }
    }
    return true;
}

static inline ts_priority tsi_turn_priority(const tsi_turn *turn) { return (ts_priority)tsi_load32(&turn->priority); }

/* inherit.c: notes that a holder of that priority may be in one of the scheduler's queues, or suspended. */
void tsi_object_hint(ts_guarded *object, ts_priority priority);

/* The same, and returns the priority that the holder has inherited so far, or TS_PRIORITY_DEFAULT. */
static inline ts_priority tsi_object_note_idle_holder(ts_guarded *object, ts_priority priority)
{
    if (TSI_UNLIKELY((ts_priority)tsi_load32(&object->holder_hint) < priority)) {
        tsi_object_hint(object, priority);
    }
    return (ts_priority)tsi_load32(&object->waiting_priority);
}

/* inherit.c: all that a resolved turn has inherited. It must not be released during the call. */
ts_priority tsi_resolved_turn_priority(const tsi_turn *turn);

/* Queues the turn, whose `priority` is set, ahead of those of a lower level. `resolved` is called once, perhaps before
 * this returns, when the turn is admitted or its token withdraws it. It may only wake or submit. */
void tsi_turn_queue(tsi_turn *turn, size_t level, ts_token *token, void (*resolved)(tsi_turn *turn));

/* Call it after `resolved`. True if the turn holds its objects; otherwise it holds nothing. */
bool tsi_turn_was_admitted(tsi_turn *turn);

static inline void tsi_turn_release(const tsi_turn *turn) { tsi_links_release(turn->links, turn->link_count); }

/* Like tsi_turn_release, but quicker for a turn that had to queue. */
void tsi_turn_release_queued(const tsi_turn *turn);

/* promote.c, for tests: how long a turn's first promotion lasts. 0 restores the default. */
void tsi_promotions_set_patience(size_t patience_ns);

/* For the harness: no turn is demoted between these two calls. The caller may take a queue's lock meanwhile. */
void tsi_demotions_pause(void);
void tsi_demotions_resume(void);

/* For the harness: whether a promoted turn waits in the object's queue, whose order may therefore still change. */
bool tsi_pipe_has_promoted(ts_guarded *object);

/* For a holder: whether no turn waits behind it. */
bool tsi_pipe_is_deserted(ts_guarded *object);

#endif
