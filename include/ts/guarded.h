/* Guarded objects hold thread-unsafe state. Work declares which it reads and writes, and each
 * object's queue admits adjacent readers together and writers alone, in the order submitted. An
 * access holds nothing until it can hold everything that it declared, so it cannot deadlock.
 *
 * A body that holds objects may wait for another only if that one's rank is above all of theirs, and
 * only through a request made under those grants: an access, an async, a nested run, or a loop that
 * blocks or borrows. Such a request passes those that are queued from lower ranks or none, its
 * submitter's own included, though a stream of them does not keep the others out for ever. A launched
 * task, a group or a detached run passes nothing, so a holder that awaits one which takes objects can deadlock. */
#ifndef TS_GUARDED_H
#define TS_GUARDED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ts/task.h>

TS_BEGIN_DECLS

typedef struct ts_guarded ts_guarded;

/* What a digest records of a value, in place of a hash of its bytes: see ts/digest.h. It is called in the body of the
 * node that wrote the value, under that node's grants, and must change nothing. */
typedef uint64_t (*ts_hash_fn)(const void *value, void *user);

/* In place of a ts_hash_fn: digests leave the object out. */
#ifdef __cplusplus
#define TS_UNHASHED (reinterpret_cast<ts_hash_fn>(1))
#else
#define TS_UNHASHED ((ts_hash_fn)1)
#endif

typedef struct ts_guarded_options {
    const char *name;      /* copied */
    const void *initial;   /* copied; NULL: zeroed */
    size_t alignment;      /* a power of two; 0: a cache line */
    unsigned rank;         /* 0: unranked */
    ts_destroy_fn destroy; /* on the value, under a write grant, when the object is destroyed */
    ts_hash_fn hash;       /* for digests; NULL: its bytes, or nothing if its size is 0 */
    void *hash_user;
    ts_construct_fn construct; /* makes the value from `initial`, before anything else can reach it; NULL: a copy */
    void *reserved[5];
} ts_guarded_options;

/* An object with a value of `size` bytes. With size 0 it is a plain reader/writer queue, and its
 * value is NULL. Needs no scheduler. */
#define ts_guarded_create(...) ts_guarded_create_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_guarded *ts_guarded_create_at(ts_site site, size_t size, const ts_guarded_options *options);

/* An object whose value is the caller's memory, which must outlive it and is never freed by ts. It
 * may lie inside another object's value, and then has a queue and grants of its own; destroy it
 * first, which checked builds enforce. `initial`, `construct` and `alignment` are TS_INVALID here. */
#define ts_guarded_adopt(...) ts_guarded_adopt_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_guarded *ts_guarded_adopt_at(ts_site site, void *value, size_t size,
                                                   const ts_guarded_options *options);

/* Waits for queued accesses, then frees the object. Fatal if the caller holds it. No compiled
 * graph may use it, which checked builds enforce. */
TS_API void ts_guarded_destroy(ts_guarded *object);

/* The last two are only for the uses of ts_graph_add_each. */
typedef enum ts_mode { TS_MODE_READ = 1, TS_MODE_WRITE, TS_MODE_READ_EACH, TS_MODE_WRITE_EACH } ts_mode;

typedef struct ts_use {
    ts_guarded *object;
    ts_mode mode;
} ts_use;

/* objects[i] is the value of uses[i].object. An object listed twice is held once, in the stronger mode. */
typedef void (*ts_body_fn)(void *const objects[], void *arg);

typedef struct ts_access_options {
    const char *name; /* must last for the call */
    ts_token *token;  /* cancelled before the body starts: the call returns TS_CANCELLED at once */

    /* It follows all runs submitted so far of the graphs that use one of its objects, and their later runs follow it,
     * but for nested runs whose starter it may be waiting for: one that holds objects, or is in an earlier run.
     * Waiting for it is fatal inside such a run, and while holding any object. */
    bool between_runs;
    void *reserved[7];
} ts_access_options;

/* Waits for its turn, runs fn on the caller, and allocates nothing (beyond 16 uses, one pooled
 * block). An object that the caller already holds is lent to fn with no wait; asking to write one
 * that it only reads, or that a loop's chunks share, is fatal. */
#define ts_access(...) ts_access_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_access_at(ts_site site, const ts_use *uses, size_t count, ts_body_fn fn, void *arg,
                              const ts_access_options *options);

/* Never waits: fn runs as a task when its turn comes, and borrows nothing. `uses` is copied. */
#define ts_access_async(...) ts_access_async_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_task *ts_access_async_at(ts_site site, const ts_use *uses, size_t count, ts_body_fn fn, void *arg,
                                               const ts_task_options *options);

/* Guards: ts_access without a callback. The values go to objects[0..count), unless that is NULL.
 * Until ts_guard_end the caller must not wait, but for a loop and for access to what it holds, so
 * take several objects in one guard. A guard still open at the end of its body is fatal. */
#define ts_guard_begin(...) ts_guard_begin_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_guard_begin_at(ts_site site, const ts_use *uses, size_t count, void *objects[]);

/* Never waits: TS_PENDING, holding nothing, if an object is busy. */
#define ts_guard_try(...) ts_guard_try_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_guard_try_at(ts_site site, const ts_use *uses, size_t count, void *objects[]);

/* A guard on one object. NULL on failure, with no guard open. An object of size 0 has no value to
 * return, so it is TS_INVALID here: use ts_guard_begin. */
#define ts_guard_read(object) ts_guard_read_at(TS_SITE, object)
TS_API const void *ts_guard_read_at(ts_site site, ts_guarded *object);
#define ts_guard_write(object) ts_guard_write_at(TS_SITE, object)
TS_API void *ts_guard_write_at(ts_site site, ts_guarded *object);

/* Ends the caller's latest guard. Fatal if there is none, or if it is lent to an unfinished run. */
TS_API void ts_guard_end(void);

/* Whether the caller may touch the object in that mode. In every build. */
TS_API bool ts_holds(const ts_guarded *object, ts_mode mode);

TS_END_DECLS

#define TS_READ(object) TS_USE_(object, TS_MODE_READ)
#define TS_WRITE(object) TS_USE_(object, TS_MODE_WRITE)

/* For ts_graph_add_each: a promise that the call for a range touches only that range's items of the object. It may
 * also read what no range writes, such as the pointer to an array. Anywhere else these are TS_INVALID. */
#define TS_READ_EACH(object) TS_USE_(object, TS_MODE_READ_EACH)
#define TS_WRITE_EACH(object) TS_USE_(object, TS_MODE_WRITE_EACH)

/* TS_USES fills a call's `uses` and `count`: ts_access(TS_USES(TS_READ(a), TS_WRITE(b)), fn, arg, NULL). */
#define TS_NO_USES NULL, 0
#ifdef __cplusplus
extern "C++" {
#include <initializer_list>
template <size_t count> char (&ts_use_count_(const ts_use (&)[count]))[count];
}
#define TS_USE_(object, mode) (ts_use{(object), (mode)})
#define TS_USES(...) std::initializer_list<ts_use>{__VA_ARGS__}.begin(), sizeof(ts_use_count_({__VA_ARGS__}))
#else
#define TS_USE_(object, mode) ((ts_use){(object), (mode)})
#define TS_USES(...) (const ts_use[]){__VA_ARGS__}, sizeof((const ts_use[]){__VA_ARGS__}) / sizeof(ts_use)
#endif

#endif
