/* The harness's public calls. Every build has them and checks their arguments; what they go on to do
 * is a hook, and so is nothing where its check is compiled out. */
#include "base/error.h"
#include "base/hooks.h"
#include "harness/blocks.h"
#include "harness/handles.h"
#include "harness/rules.h"
#include "harness/waits.h"

#include <ts/harness.h>

#if !TS_SAFETY_CHECKS

void ts_check_at(ts_site site, const void *pointer, ts_mode mode)
{
    (void)site;
    (void)pointer;
    (void)mode;
}

bool ts_ensure_failed_at(ts_site site, const char *expression, const char *message)
{
    (void)site;
    (void)expression;
    (void)message;
    return false;
}

size_t ts_ensure_failure_count(void) { return 0; }

void ts_set_ensure_handler(ts_report_fn handler, void *user)
{
    (void)handler;
    (void)user;
}

#endif

ts_status ts_guarded_register_block(ts_guarded *object, const void *block, size_t size)
{
    static const char call[] = "ts_guarded_register_block";
    if (!object) {
        return tsi_error_of_null(TSI_OBJECT_TAG, call);
    }
    const uintptr_t begin = (uintptr_t)block;
    if (!block || size == 0 || size > UINTPTR_MAX - begin) {
        return TSI_ERROR(TS_INVALID, "%s: the block is NULL, is empty or runs past the end of memory", call);
    }
    ts_status status = TS_OK;
    TSI_HOOK(status = tsi_owned_blocks_add(object, begin, begin + size));
    return status;
}

void ts_guarded_unregister_block(ts_guarded *object, const void *block)
{
    if (object && block) {
        TSI_HOOK(tsi_owned_blocks_remove(object, (uintptr_t)block));
    }
}

static ts_status check_relaxable(const char *call, unsigned rules)
{
    if (rules & ~(TS_RULE_IN_TASK_SYNC | TS_RULE_ACCESS_RANK | TS_RULE_CIRCULAR_WAIT)) {
        return TSI_ERROR(TS_INVALID,
                         "%s: only TS_RULE_IN_TASK_SYNC, TS_RULE_ACCESS_RANK and TS_RULE_CIRCULAR_WAIT can be relaxed, "
                         "and the rules are 0x%x",
                         call, rules);
    }
    return TS_OK;
}

ts_status ts_relaxed_begin(unsigned rules)
{
    ts_status status = check_relaxable("ts_relaxed_begin", rules);
    if (status == TS_OK) {
        TSI_WATCH_HOOK(status = tsi_relaxed_begin(rules));
    }
    return status;
}

void ts_relaxed_end(void) { TSI_WATCH_HOOK(tsi_relaxed_end()); }

ts_status ts_set_relaxed_rules(unsigned rules)
{
    const ts_status status = check_relaxable("ts_set_relaxed_rules", rules);
    if (status == TS_OK) {
        TSI_WATCH_HOOK(tsi_relax_everywhere(rules));
    }
    return status;
}

void ts_set_deadlock_window(uint64_t window_ns)
{
    (void)window_ns;
    TSI_NET_HOOK(tsi_net_set_window(window_ns));
}

void ts_external_wait_begin(void) { TSI_NET_HOOK(tsi_on_external_wait_begun()); }

void ts_external_wait_end(void) { TSI_NET_HOOK(tsi_on_external_wait_ended()); }

#if !TSI_WATCHING

size_t ts_dump_tasks(FILE *stream)
{
    (void)fputs("ts: this build keeps no record of waits\n", stream ? stream : stderr);
    return 0;
}

#endif

size_t ts_dump_handles(FILE *stream)
{
    size_t count = 0;
    (void)stream;
    TSI_HOOK(count = tsi_dump_handles(stream ? stream : stderr));
    return count;
}
