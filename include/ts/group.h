/* A group launches many tasks and joins them without a handle each. */
#ifndef TS_GROUP_H
#define TS_GROUP_H

#include <ts/task.h>

TS_BEGIN_DECLS

typedef struct ts_group ts_group;
typedef void (*ts_index_fn)(size_t index, void *arg);

typedef struct ts_group_options {
    const char *name; /* copied */
    ts_token *token;  /* for members that are given none */
    void *reserved[8];
} ts_group_options;

#define ts_group_create(...) ts_group_create_at(TS_SITE, __VA_ARGS__)
TS_API TS_MUST_USE ts_group *ts_group_create_at(ts_site site, const ts_group_options *options);

/* Waits for the members that remain, then frees the group. */
TS_API void ts_group_destroy(ts_group *group);

/* ts_launch into the group, from any thread or member. A result_size is TS_INVALID. A launch that is
 * refused, here or in bulk, also counts as a member that failed, so the next wait tells of it. */
#define ts_group_launch(...) ts_group_launch_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_group_launch_at(ts_site site, ts_group *group, ts_task_fn fn, void *arg,
                                    const ts_task_options *options);

/* Launches fn(0, arg) to fn(count - 1, arg) for the price of one launch. Each is a task of its own:
 * it may wait, even for a sibling, and its failure skips no other. They share one copy of the arg,
 * destroyed after the last. A count above PTRDIFF_MAX is TS_INVALID. */
#define ts_group_launch_bulk(...) ts_group_launch_bulk_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_group_launch_bulk_at(ts_site site, ts_group *group, size_t count, ts_index_fn fn, void *arg,
                                         const ts_task_options *options);

/* Waits until the group is empty, and returns the first failure or cancellation since the last
 * wait. The group can then be used again. Members may run on the waiter's thread, even outside the pool.
 * A member must not wait for its own group. */
#define ts_group_wait(...) ts_group_wait_at(TS_SITE, __VA_ARGS__)
TS_API ts_status ts_group_wait_at(ts_site site, ts_group *group);

TS_END_DECLS

#endif
