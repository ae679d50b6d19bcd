/* The ordering alone, on any system. These machines are constructed; sysfs.c has recorded ones. */
#include "platform/topology.h"
#include "support/test.h"

static tsi_cpu_order *new_order(size_t count)
{
    tsi_cpu_order *order = tsi_os_allocate(tsi_cpu_order_size(count), _Alignof(tsi_cpu_order));
    ck_assert_ptr_nonnull(order);
    order->count = count;
    return order;
}

/* Each CPU is a core of its own, and its id is its index. */
static void expect_order_of_three(const tsi_cpu cpus[3], const char *expected)
{
    tsi_cpu_order *order = new_order(3);
    for (uint32_t id = 0; id < 3; id++) {
        order->cpus[id] = cpus[id];
        order->cpus[id].id = order->cpus[id].core = id;
    }
    tsi_cpu_order_sort(order);
    char actual[64];
    snprintf(actual, sizeof actual, "%u %u %u", order->cpus[0].id, order->cpus[1].id, order->cpus[2].id);
    tsi_os_deallocate(order);
    ck_assert_str_eq(actual, expected);
}

TEST_IN(NO_SCHEDULER, a_class_starts_more_than_fifteen_percent_below_the_next_faster_core)
{
    expect_order_of_three((tsi_cpu[]){{.capacity = 850}, {.capacity = 1000}, {.capacity = 1000}}, "0 1 2");
    expect_order_of_three((tsi_cpu[]){{.capacity = 849}, {.capacity = 1000}, {.capacity = 1000}}, "1 2 0");
    expect_order_of_three((tsi_cpu[]){{.capacity = 800}, {.capacity = 900}, {.capacity = 1000}}, "0 1 2");
}

TEST_IN(NO_SCHEDULER, frequency_counts_only_if_capacity_tells_nothing)
{
    tsi_cpu cpus[] = {{.frequency = 100}, {.frequency = 200}, {.frequency = 400}};
    expect_order_of_three(cpus, "2 1 0");
    cpus[0].capacity = cpus[1].capacity = 1024;
    expect_order_of_three(cpus, "2 1 0");
    cpus[2].capacity = 1024;
    expect_order_of_three(cpus, "2 1 0");
    cpus[0].capacity = 512;
    expect_order_of_three(cpus, "1 2 0");
}

TEST_IN(NO_SCHEDULER, a_cpu_of_unknown_speed_is_not_taken_for_a_slow_one)
{
    expect_order_of_three((tsi_cpu[]){{.frequency = 0}, {.frequency = 400}, {.frequency = 400}}, "0 1 2");
}

TEST_IN(NO_SCHEDULER, a_kind_outranks_a_speed)
{
    expect_order_of_three(
        (tsi_cpu[]){{.kind = 255, .frequency = 400}, {.kind = 253, .frequency = 100}, {.kind = 254, .frequency = 200}},
        "1 2 0");
}

TEST_IN(NO_SCHEDULER, thousands_of_cpus_are_ordered_from_any_start)
{
    enum { CORES = 4096, CPUS = 2 * CORES };
    tsi_cpu_order *order = new_order(CPUS);
    for (uint32_t i = 0; i < CPUS; i++) {
        const uint32_t id = i * 2731 % CPUS;
        order->cpus[i] = (tsi_cpu){.id = id, .core = id / 2, .cache = id / 16, .package = id / 512};
    }
    tsi_cpu_order_sort(order);
    for (uint32_t i = 0; i < CPUS; i++) {
        ck_assert_uint_eq(order->cpus[i].id, i % CORES * 2 + i / CORES);
    }
    tsi_os_deallocate(order);
}

/* The first request of a start is refused, then the second, and so on until it succeeds. */
TEST_IN(NO_SCHEDULER, a_start_that_binds_workers_fails_cleanly_without_memory)
{
    const ts_scheduler_config config = {.workers = 2, .bind_workers = true, .allocator = &counting_allocator};
    unsigned refused_orders = 0;
    ts_status status = TS_NO_MEMORY;
    for (size_t granted = 0; status == TS_NO_MEMORY; granted++) {
        allocator_refuse_after(granted);
        status = ts_scheduler_create(&config);
        allocator_refuse_after(ALLOCATOR_NEVER);
        if (status == TS_OK) {
            ts_scheduler_destroy();
        } else {
            refused_orders += strstr(ts_error_message(), "order of the CPUs") != NULL;
        }
        EXPECT_EQ(allocator_live_blocks(), 0);
    }
    EXPECT_OK(status);
    EXPECT_EQ(refused_orders, 1);
}
