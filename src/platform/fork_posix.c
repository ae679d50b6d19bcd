#include "platform/fork.h"

#include <pthread.h>
#include <string.h>

static tsi_forgettable *variables;
static const tsi_atomic *watched;
static void (*after_forgetting)(void);

void tsi_os_forget_at_fork(tsi_forgettable *variable)
{
    variable->next = variables;
    variables = variable;
}

static void in_child(void)
{
    if (!watched || !tsi_load(watched)) {
        return;
    }
    for (const tsi_forgettable *each = variables; each; each = each->next) {
        memset(each->address, 0, each->size);
    }
    if (after_forgetting) {
        after_forgetting();
    }
}

/* The C library drops the handler if it unloads this code. */
bool tsi_os_watch_forks(const tsi_atomic *in_use, void (*then)(void))
{
    if (!watched && pthread_atfork(NULL, NULL, in_child) == 0) {
        after_forgetting = then;
        watched = in_use;
    }
    return watched != NULL;
}
