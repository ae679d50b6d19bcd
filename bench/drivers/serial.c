/* No library: a plain loop on the main thread, to show whether sharing a short loop pays. */
#include "workloads/driver.h"

int main(int argc, char **argv)
{
    static const wl_spelling spellings[] = {{WL_SHORT_LOOP, "loop", wl_run_loop_serially, NULL}};
    return wl_main(&(wl_driver){spellings, BENCH_COUNT(spellings), NULL, NULL}, argc, argv);
}
