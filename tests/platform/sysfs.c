/* The order of the CPUs on the machines of sysfs_fixtures.cmake, which says which of those are recordings. */
#include "platform/topology.h"
#include "support/test.h"

#include <stdlib.h>

enum { MOST_CPUS = 96 };

/* Fills in the CPUs of a list such as "4 0-2", and returns how many there are. */
static size_t expand(const char *list, uint32_t ids[MOST_CPUS])
{
    size_t count = 0;
    while (*list != '\0') {
        char *rest = NULL;
        const unsigned long first = strtoul(list, &rest, 10);
        const unsigned long last = *rest == '-' ? strtoul(rest + 1, &rest, 10) : first;
        for (unsigned long id = first; id <= last; id++) {
            ck_assert_uint_lt(count, MOST_CPUS);
            ids[count++] = (uint32_t)id;
        }
        list = rest;
    }
    return count;
}

static void expect_order(const char *machine, const char *allowed, const char *expected)
{
    uint32_t ids[MOST_CPUS] = {0};
    const size_t count = expand(allowed, ids);
    tsi_cpu_order *order = malloc(tsi_cpu_order_size(count));
    ck_assert_ptr_nonnull(order);
    order->count = count;
    for (size_t i = 0; i < count; i++) {
        order->cpus[i].id = ids[i];
    }
    char root[sizeof SYSFS_FIXTURES + 32];
    snprintf(root, sizeof root, "%s/%s", SYSFS_FIXTURES, machine);
    tsi_cpu_order_read_sysfs(order, root);
    tsi_cpu_order_sort(order);

    ck_assert_uint_eq(order->count, expand(expected, ids));
    for (size_t i = 0; i < count; i++) {
        ck_assert_msg(order->cpus[i].id == ids[i], "with CPUs %s of %s, worker %zu gets CPU %u and not %u", allowed,
                      machine, i, order->cpus[i].id, ids[i]);
    }
    free(order);
}

TEST_IN(NO_SCHEDULER, efficiency_cores_come_between_the_first_and_second_threads_of_performance_cores)
{
    expect_order("raptor_lake", "0-19", "0 2 4 6 8 10 12-19 1 3 5 7 9 11");
}

TEST_IN(NO_SCHEDULER, three_classes_go_from_the_fastest_to_the_slowest)
{
    expect_order("three_classes", "0-7", "7 3-6 0-2");
}

TEST_IN(NO_SCHEDULER, a_class_outranks_a_cache_and_close_capacities_are_one_class)
{
    expect_order("gb10", "0-19", "5-9 15-19 0-4 10-14");
}

TEST_IN(NO_SCHEDULER, cores_of_one_cache_are_consecutive_and_so_are_caches_of_one_package)
{
    expect_order("two_xeons", "0-7", "0 4 2 6 1 5 3 7");
}

TEST_IN(NO_SCHEDULER, a_die_with_a_slightly_higher_clock_is_no_class)
{
    expect_order("two_dies", "0-7", "0 2 1 3 4 6 5 7");
}

TEST_IN(NO_SCHEDULER, every_core_of_every_package_comes_before_any_second_thread)
{
    expect_order("epyc", "0-95", "0-95");
    expect_order("power7", "0-15", "0 4 8 12 1 5 9 13 2 6 10 14 3 7 11 15");
}

TEST_IN(NO_SCHEDULER, a_second_thread_whose_sibling_is_not_allowed_counts_as_a_first)
{
    expect_order("epyc", "0 3 24 49-52", "0 49 50 3 52 24 51");
    expect_order("raptor_lake", "1-3 11-13", "1 2 11 12 13 3");
}

TEST_IN(NO_SCHEDULER, a_second_thread_whose_sibling_is_offline_counts_as_a_first)
{
    expect_order("offline", "0 1 3 4 6-12 15", "0 4 1 3 7 6 10 8 12 9 11 15");
}

TEST_IN(NO_SCHEDULER, listed_performance_cores_come_first_however_close_the_others_are)
{
    expect_order("close_hybrid", "0-10", "0 1 6-8 2-5 9 10");
    expect_order("close_hybrid", "3 8 9", "8 3 9");
}

TEST_IN(NO_SCHEDULER, missing_or_garbled_files_give_the_plain_order)
{
    expect_order("missing", "0 1 5 300 8191", "0 1 5 300 8191");
    expect_order("garbled", "0-3", "0-3");
    expect_order("one_frequency", "0 1", "0 1");
}
