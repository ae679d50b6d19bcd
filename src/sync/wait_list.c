/* The protocol is at the top of wait_list.h. */
#include "sync/wait_list.h"

#include "base/audit_hooks.h"

void tsi_wait_list_wake(tsi_wait_list detached, ts_status status)
{
    for (tsi_node *node = detached.entries.first; node;) {
        tsi_wait_entry *entry = TSI_CONTAINER(node, tsi_wait_entry, in_list);
        node = node->next; /* The entry may be gone as soon as it is woken. */
        entry->status = status;
        TSI_AUDIT(release(entry));
        tsi_waiter_wake(&entry->waiter, TS_PRIORITY_DEFAULT);
    }
}
