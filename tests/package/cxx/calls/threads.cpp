// The pool's threads.
#include "check.hpp"

#include <atomic>
#include <ts/threads.h>

int main()
{
    static_assert(TS_MAX_STANDBY_THREADS > 0);
    CHECK_OK(ts_scheduler_create(nullptr));
    std::atomic<unsigned> visits{0};
    const ts_worker_fn visit = [](unsigned, void *counter) {
        CHECK(ts_blocking_begin());
        ++*static_cast<std::atomic<unsigned> *>(counter);
        ts_blocking_end();
    };
    CHECK_OK(ts_on_every_worker(visit, &visits, nullptr));
    CHECK(visits == ts_worker_count());
    ts_scheduler_destroy();
}
