/* What must hold of any body, wherever it runs. */
#include "stress.h"

void check_failed(ts_site site, const char *text)
{
    fprintf(stderr, "%s: this does not hold: %s\nthe thread's latest error: %s\n", site, text, ts_error_message());
    tsi_os_abort();
}

TSI_NOINLINE thread_facts *this_thread(void)
{
    static TSI_THREAD_LOCAL thread_facts facts;
    thread_facts *address = &facts;
    TSI_LAUNDER(address);
    return address;
}

bool bodies_stay(void) { return !world.config.may_migrate && !world.may_block && world.may_pin; }

placement any_placement(step *self)
{
    placement place = {.pinned = world.may_pin && whim(self, 4) == 0, .stack_size = whim(self, 24) == 0 ? 1 << 20 : 0};
    place.may_migrate = world.may_migrate && whim(self, 2);
    const unsigned choice = whim(self, 12);
    if (choice == 0) {
        place.affinity = TS_AFFINITY_MAIN;
    } else if (choice == 1 && world.config.background_workers > 0) {
        place.affinity = TS_AFFINITY_BACKGROUND;
    } else if (choice == 2 && world.may_pin) {
        place.affinity = TS_AFFINITY_WORKER;
        place.worker = whim(self, world.config.workers);
    }
    return place;
}

ts_task_options any_task_options(step *self, placement place)
{
    return (ts_task_options){.priority = any_priority(self),
                             .pinned = place.pinned,
                             .may_migrate = place.may_migrate,
                             .affinity = place.affinity,
                             .worker = place.worker,
                             .stack_size = place.stack_size};
}

static void check_place(placement place)
{
    const thread_facts *thread = this_thread();
    if (place.affinity == TS_AFFINITY_MAIN) {
        CHECK(thread == world.main_thread && ts_worker_index() == -1);
    } else if (world.config.single_threaded) {
        CHECK(!thread->made_by_ts);
    } else if (place.affinity == TS_AFFINITY_BACKGROUND) {
        CHECK(thread->made_by_ts && thread->worker == -1 && ts_worker_index() == -1);
    } else if (place.affinity == TS_AFFINITY_WORKER) {
        CHECK(thread->made_by_ts && thread->worker == (int)place.worker);
    }
}

uint64_t perform_placed(step self, placement place, int rounding)
{
    if (world.serial) {
        return perform(self);
    }
    CHECK(fegetround() == rounding);
    if (whim(&self, 4) == 0) {
        fesetround(rounding == FE_UPWARD ? FE_DOWNWARD : FE_UPWARD); /* and leaves it so, for ts to undo */
    }
    const thread_facts *thread = this_thread();
    check_place(place);
    const uint64_t hash = perform(self);
    check_place(place);
    CHECK(this_thread() == thread || (!place.pinned && (place.may_migrate || !bodies_stay())));
    return hash;
}
