/* The harness's public calls. Every build has them and checks their arguments; what they go on to do
 * is a hook, and so is nothing where its check is compiled out. */
#include "base/error.h"
#include "base/hooks.h"
#include "harness/blocks.h"

#include <ts/harness.h>

#if !TS_SAFETY_CHECKS

void ts_check_at(ts_site site, const void *pointer, ts_mode mode)
{
    (void)site;
    (void)pointer;
    (void)mode;
}

#endif

ts_status ts_guarded_register_block(ts_guarded *object, const void *block, size_t size)
{
    static const char call[] = "ts_guarded_register_block";
    if (!object) {
        return tsi_error_of_null(call);
    }
    const uintptr_t begin = (uintptr_t)block;
    if (!block || size == 0 || size > UINTPTR_MAX - begin) {
        return TSI_ERROR(TS_INVALID, "%s: the block is NULL, is empty or runs past the end of memory", call);
    }
    ts_status status = TS_OK;
    TSI_HOOK(status = tsi_blocks_add(object, begin, begin + size));
    return status;
}

void ts_guarded_unregister_block(ts_guarded *object, const void *block)
{
    if (object && block) {
        TSI_HOOK(tsi_blocks_remove(object, (uintptr_t)block));
    }
}

void ts_external_wait_begin(void) { TSI_NET_HOOK(tsi_on_external_wait_begun()); }

void ts_external_wait_end(void) { TSI_NET_HOOK(tsi_on_external_wait_ended()); }
