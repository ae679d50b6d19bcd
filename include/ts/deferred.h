/* A Deferred collects writes to a guarded object from producers that hold no grant, and applies them
 * under one write. Readers see all of a batch or none of it. ts/journal.h says how to stage. */
#ifndef TS_DEFERRED_H
#define TS_DEFERRED_H

#include <ts/journal.h>

TS_BEGIN_DECLS

typedef struct ts_deferred ts_deferred;

typedef struct ts_deferred_options {
    const char *name; /* copied; default: the target's */
    size_t max_bytes; /* of what is staged between commits; 0: TS_JOURNAL_DEFAULT_MAX_BYTES; at least one block */
    void *reserved[8];
} ts_deferred_options;

/* The target stays the caller's, and must outlive every commit and discard. The front of a Versioned is
 * TS_INVALID. Needs no scheduler. */
#define ts_deferred_create(...) ts_deferred_create_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_deferred *ts_deferred_create_at(ts_site site, ts_guarded *target,
                                                      const ts_deferred_options *options);

/* Waits for queued commits, which is fatal if the caller holds the target. Commands that are still
 * staged then are fatal in checked builds, and discarded in Shipping. */
TS_API void ts_deferred_destroy(ts_deferred *deferred);

/* The caller's to destroy. Never waits. Any thread. */
#define ts_deferred_create_recorder(...) ts_deferred_create_recorder_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_recorder *ts_deferred_create_recorder_at(ts_site site, ts_deferred *deferred,
                                                               const ts_recorder_options *options);

/* TS_COMMITS(deferred), among a node's uses, declares that the node commits or discards it; the body's objects[i] is
 * the Deferred. It includes a write of the target, and orders the node against those with a TS_STAGES. */
#define TS_COMMITS(deferred) ts_deferred_use(deferred)
TS_API ts_use ts_deferred_use(ts_deferred *deferred);

typedef struct ts_commit_options {
    ts_priority priority; /* of a queued ts_deferred_commit_async */
    ts_token *token;      /* cancelled before the cut: TS_CANCELLED, and the commands stay staged */
    void *reserved[8];
} ts_commit_options;

/* Applies what is staged, on the caller: at once if it holds the target's write grant, and otherwise
 * after waiting for one write turn, as ts_access does. Fatal under a read grant on the target, and in a
 * loop's chunk that only shares the write grant. */
#define ts_deferred_commit(...) ts_deferred_commit_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_deferred_commit_at(ts_site site, ts_deferred *deferred, const ts_commit_options *options);

/* The same commit as a task, which has settled already if the caller holds the write grant. Otherwise it
 * is one queued write, as by ts_access_async, and may be started under a read grant. */
#define ts_deferred_commit_async(...) ts_deferred_commit_async_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_task *ts_deferred_commit_async_at(ts_site site, ts_deferred *deferred,
                                                        const ts_commit_options *options);

/* ts_deferred_commit that drops the commands instead, calling only their destructors. */
#define ts_deferred_discard(deferred) ts_deferred_discard_at(TS_SITE, deferred)
TS_API ts_status ts_deferred_discard_at(ts_site site, ts_deferred *deferred);

TS_END_DECLS

/* TS_DEFERRED_CREATE(type, guarded handle, options) and TS_DEFERRED_CREATE_RECORDER(type, deferred handle, options)
 * are the two creating calls with typed handles. On failure the handle's member is NULL. */
#define TS_DEFERRED_CREATE(type, target, ...) \
    TS_LITERAL_(TS_DEFERRED(type), ts_deferred_create(TS_EXACTLY_(TS_GUARDED(type), target).object, __VA_ARGS__))
#define TS_DEFERRED_CREATE_RECORDER(type, handle, ...) \
    TS_LITERAL_(TS_RECORDER(type), \
                ts_deferred_create_recorder(TS_EXACTLY_(TS_DEFERRED(type), handle).deferred, __VA_ARGS__))

#endif
