/* What takes many CPUs or a cpuset to show. This program replaces the C library's two calls for affinity with
 * a model of a kernel, in which the process was started under `taskset -c 1-6` and has one thread. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "platform/cgroup.h"
#include "platform/topology.h"
#include "support/test.h"

#include <errno.h>
#include <sched.h>

enum { MACHINE = 0xff, AT_START = 0x7e };

static struct {
    unsigned mask;
    unsigned cpuset;
    unsigned calls_to_set;
    bool forbids_setting;
} kernel = {.mask = AT_START, .cpuset = MACHINE};

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc uses reserved names */
int sched_getaffinity(pid_t thread, size_t size, cpu_set_t *mask)
{
    (void)thread;
    memset(mask, 0, size);
    for (size_t cpu = 0; cpu < 8; cpu++) {
        if (kernel.mask >> cpu & 1) {
            CPU_SET_S(cpu, size, mask);
        }
    }
    return 0;
}

int sched_setaffinity(pid_t thread, size_t size, const cpu_set_t *mask)
{
    (void)thread;
    kernel.calls_to_set++;
    unsigned asked = 0;
    for (size_t cpu = 0; cpu < 8; cpu++) {
        asked |= CPU_ISSET_S(cpu, size, mask) ? 1U << cpu : 0;
    }
    if (kernel.forbids_setting || (asked & kernel.cpuset) == 0) {
        errno = kernel.forbids_setting ? EPERM : EINVAL;
        return -1;
    }
    kernel.mask = asked & kernel.cpuset;
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void given(unsigned mask, unsigned cpuset)
{
    kernel.mask = mask;
    kernel.cpuset = cpuset;
    kernel.calls_to_set = 0;
    kernel.forbids_setting = false;
}

static void expect_process_has(unsigned cpus, unsigned count)
{
    const unsigned own = kernel.mask;
    const unsigned quota = tsi_cgroup_cpu_limit("");
    EXPECT_EQ(tsi_os_cpu_count(), count < quota ? count : quota);
    EXPECT_EQ(kernel.mask, own);

    /* The order is that of the real machine's topology, but it must have each of these CPUs once. */
    tsi_cpu_order *order = tsi_os_cpu_order(tsi_os_allocate);
    ck_assert_ptr_nonnull(order);
    EXPECT_EQ(kernel.mask, own);
    ck_assert_uint_eq(order->count, count);
    unsigned used = 0;
    for (unsigned nth = 0; nth < 10; nth++) {
        tsi_os_bind_thread(order, nth);
        EXPECT_EQ(kernel.mask, 1U << order->cpus[nth % order->count].id);
        used |= kernel.mask;
    }
    EXPECT_EQ(used, cpus);
    tsi_os_deallocate(order);
}

TEST_IN(NO_SCHEDULER, a_bound_main_thread_leaves_the_process_what_it_started_with)
{
    given(0x08, MACHINE);
    expect_process_has(AT_START, 6);
}

TEST_IN(NO_SCHEDULER, a_later_mask_of_several_cpus_is_followed)
{
    given(0x14, MACHINE);
    expect_process_has(0x14, 2);
    given(MACHINE, MACHINE);
    expect_process_has(MACHINE, 8);
}

TEST_IN(NO_SCHEDULER, cpus_that_have_left_the_cpuset_do_not_count)
{
    given(0x20, 0x38);
    expect_process_has(0x38, 3);
    given(0x80, 0x80);
    expect_process_has(0x80, 1);
}

TEST_IN(NO_SCHEDULER, a_creator_that_may_not_unbind_counts_only_its_own_cpu)
{
    given(0x08, MACHINE);
    kernel.forbids_setting = true;
    expect_process_has(0x08, 1);
}

TEST_IN(NO_SCHEDULER, no_mask_is_set_in_a_program_that_binds_nothing)
{
    given(AT_START, MACHINE);
    ASSERT_OK(ts_scheduler_create(NULL));
    ts_scheduler_destroy();
    EXPECT_EQ(kernel.calls_to_set, 0);
}
