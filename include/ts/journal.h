/* Staged writes. A recorder takes commands from a producer that holds no grant; a Deferred
 * (ts/deferred.h) or a Versioned (ts/versioned.h) applies them later, as one batch.
 *
 * A batch is cut when its commit or publish runs. It has everything staged before that call began,
 * and a command that races it lands whole in this batch or the next. Recorders apply in the order of
 * their creation, and each keeps the order of its commands.
 *
 * If a command or a recorder is refused, the next commit or publish applies the rest, and then returns that
 * status and its cause, once. A discard forgets the refusal.
 *
 * Staging never waits for other work and, in the steady state, allocates nothing. */
#ifndef TS_JOURNAL_H
#define TS_JOURNAL_H

#include <stdint.h>
#include <ts/typed.h>

TS_BEGIN_DECLS

/* Commands are kept in blocks of up to this size, and the byte limit is charged a block at a time. A payload
 * above a quarter of it has a block of its own, rounded up to a power of two. */
#define TS_JOURNAL_BLOCK_SIZE (TS_CAST_(size_t, 8) << 10)
#define TS_JOURNAL_DEFAULT_MAX_BYTES (TS_CAST_(size_t, 256) << 20)

typedef struct ts_recorder ts_recorder;

/* Applies one command, under a write grant on `value`. It may stage, for a later batch, but it is
 * fatal to commit, publish or discard its own journal. ts_fail works as in the body of a ts_access: it fails
 * the commit or publish, which still applies the whole batch. */
typedef void (*ts_command_fn)(void *value, void *payload);

typedef struct ts_recorder_options {
    const char *name; /* copied */
    bool parallel;    /* any threads may stage at once, in no set order; otherwise one producer at a time */
    bool sorted;      /* its commands apply by ascending key; two alike in a batch are fatal in checked builds */
    bool unordered;   /* which batch gets a command does not matter, so a node need not be ordered against the commit */
    void *reserved[8];
} ts_recorder_options;

typedef struct ts_stage_options {
    uint64_t key;          /* for a sorted recorder; TS_INVALID on another */
    size_t alignment;      /* of the payload, a power of two; 0: as by malloc */
    ts_destroy_fn destroy; /* on the payload, exactly once: after its last use, or when it is discarded */
    void *reserved[8];
} ts_stage_options;

/* Stages fn with a copy of the payload, which may be NULL if size is 0. TS_LIMIT at the journal's byte
 * limit; TS_INVALID once the journal is destroyed. On failure `destroy` is not called. Two producers
 * at once in a recorder that is not parallel are fatal, though Shipping may miss them. */
TS_API ts_status ts_stage(ts_recorder *recorder, ts_command_fn fn, const void *payload, size_t size,
                          const ts_stage_options *options);

/* ts_stage for a payload that is built in place: returns its uninitialised memory, or NULL on failure.
 * Pass that to one of the next two. The caller may wait in between, and may stage on a parallel
 * recorder, but on no other that it has begun a command on. */
TS_API TS_MUST_USE void *ts_stage_begin(ts_recorder *recorder, ts_command_fn fn, size_t size,
                                        const ts_stage_options *options);

/* Stages the command. Accepts NULL. */
TS_API void ts_stage_end(void *payload);

/* Forgets the command, without calling its `destroy`. Accepts NULL. */
TS_API void ts_stage_abandon(void *payload);

/* TS_STAGES(recorder), among a node's uses, declares that the node stages on it; the body's objects[i] is the recorder.
 * The node is then ordered against those that commit or publish the journal, as a reader is against writers. Unless
 * the recorder is parallel, it is also ordered against the recorder's other producers. It takes no turn.
 *
 * In a checked build it is fatal if no edges order a node that stages against one that commits or publishes, in one
 * run and between runs that overlap. ts_access accepts the use too; elsewhere it is TS_INVALID. */
#define TS_STAGES(recorder) ts_recorder_use(recorder)
TS_API ts_use ts_recorder_use(ts_recorder *recorder);

/* Its commands stay staged. Never waits. Any thread may destroy a recorder that nobody is staging on,
 * even while or after its Deferred or Versioned is destroyed. */
TS_API void ts_recorder_destroy(ts_recorder *recorder);

TS_END_DECLS

/* ---- In the style of ts/typed.h ----
 *
 *     TS_DECLARE_STAGED(Scores);
 *     TS_COMMAND(award, TS_OUT(Scores, scores), TS_IN(Prize, prize)) { scores->of[prize->team] += prize->points; }
 *     TS_STAGE(award, recorder, &prize, NULL);
 *
 * A recorder or a payload of the wrong type is diagnosed at compile time. */

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and declarators. */

/* Handles for a journal whose value is a `type`. Their one member, `recorder`, `deferred` or
 * `versioned`, is the plain handle and serves every other call. */
#define TS_RECORDER(type) struct TS_PASTE_(ts_recorder_of_, type)
#define TS_DEFERRED(type) struct TS_PASTE_(ts_deferred_of_, type)
#define TS_VERSIONED(type) struct TS_PASTE_(ts_versioned_of_, type)

/* Once for each type, at file scope, beside its TS_DECLARE_GUARDED. */
#define TS_DECLARE_STAGED(type) \
    TS_DEFERRED(type) { struct ts_deferred *deferred; }; \
    TS_VERSIONED(type) { struct ts_versioned *versioned; }; \
    TS_RECORDER(type) { ts_recorder *recorder; }

/* Parameters of a TS_BODY, beside TS_IN and TS_OUT: a TS_RECORDER(type) that it stages on, and a TS_DEFERRED(type)
 * that it commits. TS_CALL takes the same handles for them. */
#define TS_STAGER(type, name) \
    (TS_RECORDER(type), TS_RECORDER(type), name, TS_STAGES(name.recorder), TS_AS_RECORDER_, type)
#define TS_COMMITTER(type, name) \
    (TS_DEFERRED(type), TS_DEFERRED(type), name, TS_COMMITS(name.deferred), TS_AS_DEFERRED_, type)

/* Begins the definition of `static void command(value, payload)`. The value is a TS_OUT; the payload
 * is a TS_IN, or a TS_OUT for a command that takes something out of it and is never replayed. */
#define TS_COMMAND(command, value, payload) TS_APPLY_(TS_COMMAND_, command, TS_UNPACK_ value, TS_UNPACK_ payload)

/* TS_STAGE(command, recorder, payload pointer, options) is ts_stage. */
#define TS_STAGE(command, ...) ts_command_stage_##command(__VA_ARGS__)

/* TS_STAGE_BEGIN(command, recorder, options) is ts_stage_begin, returning a pointer to the payload's type. */
#define TS_STAGE_BEGIN(command, ...) ts_command_begin_##command(__VA_ARGS__)

TS_DEFINE_ALIGNED_(ts_stage_options)

#define TS_AS_RECORDER_(handle, value) TS_LITERAL_(handle, TS_CAST_(ts_recorder *, value))
#define TS_AS_DEFERRED_(handle, value) TS_LITERAL_(handle, TS_CAST_(struct ts_deferred *, value))

#define TS_COMMAND_(command, value_pointer, value_handle, value, value_use, value_cast, value_type, pointer, handle, \
                    payload, use, cast, type) \
    static void command(value_pointer value, pointer payload); \
    TS_UNUSED_ static inline void ts_command_fn_##command(void *ts_value_, void *ts_payload_) \
    { \
        command(TS_CAST_(value_type *, ts_value_), TS_CAST_(type *, ts_payload_)); \
    } \
    TS_UNUSED_ static inline ts_status ts_command_stage_##command( \
        TS_RECORDER(value_type) ts_to_, TS_SOURCE_(type) ts_from_, const ts_stage_options *ts_options_) \
    { \
        return ts_stage(ts_to_.recorder, ts_command_fn_##command, ts_from_, sizeof(type), \
                        TS_ALIGNED_(ts_stage_options, type, ts_options_)); \
    } \
    TS_UNUSED_ static inline type *ts_command_begin_##command(TS_RECORDER(value_type) ts_to_, \
                                                              const ts_stage_options *ts_options_) \
    { \
        return TS_CAST_(type *, ts_stage_begin(ts_to_.recorder, ts_command_fn_##command, sizeof(type), \
                                               TS_ALIGNED_(ts_stage_options, type, ts_options_))); \
    } \
    static void command(value_pointer value, pointer payload)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
