/* A Versioned gives readers a stable version of a value while producers stage the next one
 * (ts/journal.h). Readers declare a read on its front, an ordinary guarded object.
 *
 * A publish applies the batch to a hidden replica while readers carry on, and swaps that with the front
 * under a short write turn. The other replica is then brought up to date, or resynced, beside the new
 * readers. Once a publish has ended, no command or destructor of its batch runs again. */
#ifndef TS_VERSIONED_H
#define TS_VERSIONED_H

#include <ts/graph.h>
#include <ts/journal.h>

TS_BEGIN_DECLS

typedef struct ts_versioned ts_versioned;

typedef enum ts_resync {
    TS_RESYNC_REPLAY = 0, /* each command runs once on each replica, so it must do the same each time */
    TS_RESYNC_COPY,       /* the front is copied over the hidden replica */
    TS_RESYNC_OVERWRITE   /* nothing: each batch starts from an older version, and rewrites all that is read */
} ts_resync;

typedef struct ts_versioned_options {
    const char *name;    /* copied */
    const void *initial; /* copied to each replica; NULL: zeroed */
    size_t alignment;    /* a power of two; 0: a cache line */
    unsigned rank;       /* of the front; waiting for a publish counts as waiting for the front */
    ts_resync resync;
    bool keep_previous; /* a third replica keeps the version before the front's; a copy replaces the replay */
    size_t max_bytes;   /* of what is staged between publishes; 0: TS_JOURNAL_DEFAULT_MAX_BYTES; at least one block */

    /* For a value that owns memory, once for each replica. `init` follows `initial`, and a status other
     * than TS_OK fails the creation. */
    ts_status (*init)(void *value, void *user);
    ts_destroy_fn destroy;

    /* Where the front is copied: makes `to`, a live value, equal to `from`. NULL copies the bytes, which suits
     * no value that points to memory of its own. That is TS_INVALID together with `destroy`, and also with `init`
     * if the copy replaces a replay. */
    void (*copy)(void *to, const void *from, void *user);

    /* A resync that leaves the replicas with different hashes is fatal, in every build. TS_INVALID with
     * TS_RESYNC_OVERWRITE. */
    uint64_t (*hash)(const void *value, void *user);
    void *user;
    ts_hash_fn digest_hash; /* for digests, with `user`; NULL: `hash`, or else the front's bytes */
    void *reserved[7];
} ts_versioned_options;

/* A value of `size` bytes, at least 1. Needs no scheduler. */
#define ts_versioned_create(...) ts_versioned_create_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_versioned *ts_versioned_create_at(ts_site site, size_t size, const ts_versioned_options *options);

/* Waits for publishes and readers. Fatal if the caller holds the front or a compiled graph uses it.
 * Commands that are still staged are fatal in checked builds, and discarded in Shipping. */
TS_API void ts_versioned_destroy(ts_versioned *versioned);

/* The last published version, owned by the Versioned. Declaring a write on it, or destroying it, is
 * fatal. Its address changes at each publish, so keep no pointer beyond a grant. */
TS_API ts_guarded *ts_versioned_front(const ts_versioned *versioned);

/* The same for the version before. Declare both in one access, which then sees neighbours. NULL and
 * TS_INVALID without keep_previous. */
TS_API ts_guarded *ts_versioned_previous(const ts_versioned *versioned);

typedef struct ts_front_info {
    uint64_t serial;           /* how many publishes have swapped */
    uint64_t time_ns;          /* of the front's publish; before the first, of the creation */
    uint64_t previous_time_ns; /* the same for the version before */
    void *reserved[8];
} ts_front_info;

/* Describes the front. It is a read of the front: at once if the caller holds that, which is how to get
 * an answer that matches the value, and otherwise after waiting for a turn. */
#define ts_versioned_info(...) ts_versioned_info_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_versioned_info_at(ts_site site, ts_versioned *versioned, ts_front_info *info);

/* The caller's to destroy. Never waits. Any thread. */
#define ts_versioned_create_recorder(...) ts_versioned_create_recorder_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_recorder *ts_versioned_create_recorder_at(ts_site site, ts_versioned *versioned,
                                                                const ts_recorder_options *options);

typedef struct ts_publish_options {
    ts_priority priority; /* of a ts_versioned_publish_async */
    ts_token *token;      /* cancelled before the cut: TS_CANCELLED, and the commands stay staged */
    uint64_t time_ns;     /* for ts_front_info; 0: ts_now() at the swap */
    void *reserved[8];
} ts_publish_options;

/* Publishes what is staged, on the caller, and waits until it is the front and has been replayed. With
 * nothing staged nothing is swapped. Publishes queue behind each other. Fatal if the caller holds the front. */
#define ts_versioned_publish(...) ts_versioned_publish_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_versioned_publish_at(ts_site site, ts_versioned *versioned, const ts_publish_options *options);

/* The same publish as a task. Never waits, so a reader may start one. */
#define ts_versioned_publish_async(...) ts_versioned_publish_async_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_task *ts_versioned_publish_async_at(ts_site site, ts_versioned *versioned,
                                                          const ts_publish_options *options);

/* Drops what is staged, calling only the destructors. Waits, and counts, as ts_versioned_publish does. */
#define ts_versioned_discard(versioned) ts_versioned_discard_at(TS_SITE, versioned)
TS_API ts_status ts_versioned_discard_at(ts_site site, ts_versioned *versioned);

/* ts_graph_add for a node that publishes; it is ordered against its producers by their TS_STAGES. It counts as
 * a write on the front, so nodes before it read the old version and nodes after it the new. Dynamic
 * publishes queue behind it, but it is fatal if one is unfinished when the node starts. Its `arg` is ts's
 * own and it has no result, so the options for those are ignored. */
#define ts_graph_add_publish(...) ts_graph_add_publish_at(TS_SITE, __VA_ARGS__)
TS_API ts_graph_node *ts_graph_add_publish_at(ts_site site, ts_graph *graph, ts_versioned *versioned,
                                              const ts_graph_node_options *options);

TS_END_DECLS

/* TS_VERSIONED_CREATE(type, options) and TS_VERSIONED_CREATE_RECORDER(type, versioned handle, options) are the two
 * creating calls with typed handles. On failure the handle's member is NULL. A C++ type with a constructor needs `init`
 * or `initial`, as a TS_ENSURE says. */
#define TS_VERSIONED_CREATE(type, ...) \
    TS_LITERAL_(TS_VERSIONED(type), ts_versioned_create_typed_(TS_SITE, sizeof(type), TS_MAY_BE_ZEROED_(type), \
                                                               TS_ALIGNED_(ts_versioned_options, type, __VA_ARGS__)))
#define TS_VERSIONED_CREATE_RECORDER(type, handle, ...) \
    TS_LITERAL_(TS_RECORDER(type), ts_versioned_create_recorder(TS_PLAIN_VERSIONED_(type, handle), __VA_ARGS__))

/* The front and the previous version, as a TS_GUARDED(type). */
#define TS_FRONT(type, handle) TS_TYPED(type, ts_versioned_front(TS_PLAIN_VERSIONED_(type, handle)))
#define TS_PREVIOUS(type, handle) TS_TYPED(type, ts_versioned_previous(TS_PLAIN_VERSIONED_(type, handle)))

#define TS_PLAIN_VERSIONED_(type, handle) TS_EXACTLY_(TS_VERSIONED(type), handle).versioned
TS_DEFINE_ALIGNED_(ts_versioned_options)

static inline ts_versioned *ts_versioned_create_typed_(ts_site site, size_t size, bool may_be_zeroed,
                                                       const ts_versioned_options *options)
{
    if (TS_SAFETY_CHECKS && !may_be_zeroed && !(options && (options->init || options->initial))) {
        ts_ensure_failed_at(site, "TS_VERSIONED_CREATE", "the type's constructor is skipped; use ts::versioned");
    }
    return ts_versioned_create_at(site, size, options);
}

#endif
