#include "support/scratch.h"

#ifdef _WIN32
#include "support/threads.h"

#include <process.h>

FILE *scratch_file(void)
{
    static counter made;
    char name[64];
    snprintf(name, sizeof name, "scratch-%d-%u", _getpid(), counter_add(&made, 1));
    return fopen(name, "w+bD"); /* D deletes it when it is closed. */
}
#else
FILE *scratch_file(void) { return tmpfile(); }
#endif
