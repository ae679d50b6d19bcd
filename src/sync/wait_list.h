/* A list of waiters that are all woken together, each with a status.
 *
 * The list has no lock of its own. Its owner has one, which also guards the condition that is waited for.
 *
 *   1. A waiter initialises an entry on its own stack. Under the lock it tests the condition, and joins if it must
 *      wait. It then releases the lock and waits on the entry's `waiter`.
 *   2. A waker changes the condition and detaches the list in one section under the lock. So a waiter either sees the
 *      change or is in the detached list, and no wake-up is lost.
 *   3. The waker wakes the detached list after it has released the lock. That touches only the entries, so a woken
 *      waiter may destroy the owner at once.
 *
 * An entry cannot leave early, and is woken exactly once. It carries its own status, so nothing that happens to the
 * owner afterwards can change what the wait returns. */
#ifndef TSI_WAIT_LIST_H
#define TSI_WAIT_LIST_H

#include "base/list.h"
#include "scheduler/scheduler.h"

typedef struct tsi_wait_entry {
    tsi_node in_list;
    tsi_waiter waiter;
    ts_status status; /* Set by the waker. Read it once the wait has returned. */
} tsi_wait_entry;

/* All zero is empty. */
typedef struct tsi_wait_list {
    tsi_list entries;
} tsi_wait_list;

static inline void tsi_wait_entry_init(tsi_wait_entry *entry, tsi_thread *thread)
{
    tsi_waiter_init(&entry->waiter, thread);
}

/* Call it under the owner's lock. */
static inline void tsi_wait_list_join(tsi_wait_list *list, tsi_wait_entry *entry)
{
    tsi_list_append(&list->entries, &entry->in_list);
}

/* Empties the list and returns what it held. Call it under the owner's lock. */
static inline tsi_wait_list tsi_wait_list_detach(tsi_wait_list *list)
{
    const tsi_wait_list detached = *list;
    *list = (tsi_wait_list){0};
    return detached;
}

/* Wakes the waiters in the order in which they joined. Call it after releasing the owner's lock. */
void tsi_wait_list_wake(tsi_wait_list detached, ts_status status);

#endif
