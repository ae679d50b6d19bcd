/* Loads a plug-in that has ts in it, uses it from a new thread, and unloads it before that thread exits.
 * This program has no ts of its own. */
#include "platform/host.h"
#include "platform/os.h"
#include "require.h"

enum { ROUNDS = 100 };

static const char *path;

static void use_and_unload(tsi_os_thread *thread)
{
    (void)thread;
    tsi_library *library = tsi_library_open(path);
    REQUIRE(library);
    const tsi_library_fn live_once = tsi_library_find(library, "traffic_live_once");
    REQUIRE(live_once && live_once());
    tsi_library_close(library);
}

static void run_round(void)
{
    tsi_os_thread caller;
    REQUIRE(tsi_os_thread_start(&caller, use_and_unload, "caller") == 0);
    tsi_os_thread_join(&caller);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    path = argv[1];
    run_round();
    const size_t keys = tsi_host_spare_thread_keys();
    for (int round = 1; round < ROUNDS; round++) {
        run_round();
    }
    REQUIRE(tsi_host_spare_thread_keys() == keys);
    return EXIT_SUCCESS;
}
