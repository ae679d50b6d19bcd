/* Which CPUs ts's threads get, by the kernel's own account. With one CPU there is nothing to tell apart, and
 * the tests return at once. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "platform/cgroup.h"
#include "platform/topology.h"
#include "scheduler/scheduler.h"
#include "support/test.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>

typedef struct cpus {
    cpu_set_t sets[8];
} cpus;

/* Thread 0 is the caller. */
static cpus mask_of(pid_t thread)
{
    cpus mask = {0};
    EXPECT_EQ(sched_getaffinity(thread, sizeof mask, mask.sets), 0);
    return mask;
}

static void set_own_mask(cpus mask) { EXPECT_EQ(sched_setaffinity(0, sizeof mask, mask.sets), 0); }

static unsigned count_of(cpus mask) { return (unsigned)CPU_COUNT_S(sizeof mask, mask.sets); }

static bool same(cpus first, cpus second) { return CPU_EQUAL_S(sizeof first, first.sets, second.sets); }

static cpus only(size_t cpu)
{
    cpus one = {0};
    CPU_SET_S(cpu, sizeof one, one.sets);
    return one;
}

/* Not the first, which a wrong count from zero would also give. */
static cpus last_of(cpus mask)
{
    size_t cpu = sizeof mask * 8 - 1;
    while (!CPU_ISSET_S(cpu, sizeof mask, mask.sets)) {
        cpu--;
    }
    return only(cpu);
}

/* The order of those CPUs on this machine. The caller frees it. */
static tsi_cpu_order *order_of(cpus mask)
{
    tsi_cpu_order *order = calloc(1, tsi_cpu_order_size(count_of(mask)));
    ck_assert_ptr_nonnull(order);
    for (uint32_t cpu = 0; cpu < sizeof mask * 8; cpu++) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask.sets)) {
            order->cpus[order->count++].id = cpu;
        }
    }
    tsi_cpu_order_read_sysfs(order, "");
    tsi_cpu_order_sort(order);
    return order;
}

static unsigned threads_allowed_on(cpus wanted)
{
    unsigned count = 0;
    DIR *threads = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(threads);
    for (const struct dirent *entry = readdir(threads); entry; entry = readdir(threads)) {
        cpus mask;
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        count += thread != 0 && sched_getaffinity(thread, sizeof mask, mask.sets) == 0 && same(mask, wanted);
    }
    closedir(threads);
    return count;
}

/* ---- A pool with every kind of thread ---- */

typedef struct pool {
    cpus process;
    tsi_cpu_order *order; /* NULL unless workers are bound. */
    counter others;       /* background and standby threads that have started */
} pool;

static void expect_its_cpus(int worker, void *arg)
{
    pool *self = arg;
    if (self->order && worker >= 0) {
        const uint32_t cpu = self->order->cpus[(size_t)worker % self->order->count].id;
        EXPECT(same(mask_of(0), only(cpu)));
        EXPECT_EQ(sched_getcpu(), cpu);
    } else {
        EXPECT(same(mask_of(0), self->process));
    }
    counter_add(&self->others, worker < 0);
}

static void start_a_standby_while_bound(void *arg)
{
    pool *self = arg;
    const cpus before = mask_of(0);
    set_own_mask(last_of(self->process));
    EXPECT(ts_blocking_begin());
    counter_wait(&self->others, 2);
    EXPECT(same(mask_of(0), last_of(self->process)));
    set_own_mask(before);
    ts_blocking_end();
}

static void check_pool(cpus process, unsigned workers, bool bind_workers)
{
    pool self = {.process = process, .order = bind_workers ? order_of(process) : NULL};
    const cpus own = mask_of(0);
    const unsigned quota = tsi_cgroup_cpu_limit("");
    EXPECT_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = workers,
                                                         .background_workers = 1,
                                                         .bind_workers = bind_workers,
                                                         .on_thread_start = expect_its_cpus,
                                                         .thread_user = &self}));
    const unsigned by_default = count_of(process) < quota ? count_of(process) : quota;
    EXPECT_EQ(ts_worker_count(), workers ? workers : by_default);
    EXPECT_OK(
        ts_join(ts_launch(start_a_standby_while_bound, &self, &(ts_task_options){.affinity = TS_AFFINITY_WORKER})));
    ts_scheduler_destroy();
    EXPECT(same(mask_of(0), own));
    free(self.order);
}

static void check_pool_of_bound_creator(unsigned workers, bool bind_workers)
{
    const cpus all = mask_of(0);
    if (count_of(all) > 1) {
        set_own_mask(last_of(all));
        check_pool(all, workers, bind_workers);
        set_own_mask(all);
    }
}

TEST_IN(NO_SCHEDULER, a_bound_creator_does_not_confine_the_pool) { check_pool_of_bound_creator(0, false); }

TEST_IN(NO_SCHEDULER, workers_of_a_bound_creator_are_bound_within_the_process_and_wrap_round)
{
    check_pool_of_bound_creator(5, true);
}

static void create_while_bound(void *arg)
{
    (void)arg;
    check_pool_of_bound_creator(0, false);
    check_pool_of_bound_creator(5, true);
}

TEST_IN(NO_SCHEDULER, a_bound_creator_need_not_be_the_main_thread)
{
    outside_thread creator;
    thread_start(&creator, create_while_bound, NULL);
    thread_join(&creator);
}

/* It runs no hook, so this looks from outside. An earlier test's threads may be listed for a while after their join. */
TEST_IN(NO_SCHEDULER, the_timer_thread_does_not_share_its_creators_binding)
{
    const cpus all = mask_of(0);
    if (count_of(all) > 1) {
        set_own_mask(last_of(all));
        const unsigned before = threads_allowed_on(last_of(all));
        EXPECT_OK(ts_scheduler_create(NULL));
        EXPECT(threads_allowed_on(last_of(all)) <= before);
        set_own_mask(all);
    }
}

#ifndef TS_SHARED /* which hides the scheduler's own functions */

static void note_worker_index(size_t begin, size_t end, unsigned slot, void *index)
{
    (void)begin, (void)end, (void)slot;
    *(int *)index = ts_worker_index();
}

TEST_IN(NO_SCHEDULER, an_outside_thread_borrows_the_seat_of_the_worker_on_its_own_cpu)
{
    const cpus all = mask_of(0);
    const unsigned workers = count_of(all) > 1 ? 2 : 1;
    tsi_cpu_order *order = order_of(all);
    ASSERT_OK(ts_scheduler_create(&(ts_scheduler_config){.workers = workers, .bind_workers = true}));
    for (unsigned round = 0; round < 4; round++) {
        for (unsigned worker = 0; worker < workers; worker++) {
            EXPECT_OK(ts_join(launch_on_worker(worker, idle_task, NULL)));
        }
        while (tsi_sleeping_seats() < workers) {
            tsi_os_yield();
        }
        int index = -1;
        set_own_mask(only(order->cpus[round % workers].id));
        EXPECT_OK(ts_parallel_for(1, note_worker_index, &index, &(ts_parallel_options){.balance = TS_BALANCE_SINGLE}));
        set_own_mask(all);
        EXPECT_EQ(index, round % workers);
    }
    free(order);
}

#endif

/* As taskset does, it sets a mask and then starts the program. */
TEST_IN(NO_SCHEDULER, a_mask_on_the_whole_process_confines_the_pool)
{
    const cpus all = mask_of(0);
    if (test_is_child()) {
        EXPECT_EQ(count_of(all), 1);
        check_pool(all, 0, false);
        check_pool(all, 3, true);
    } else if (count_of(all) > 1) {
        static tsi_process_result child;
        const char *arguments[] = {test_program(), "--die", __func__, NULL};
        set_own_mask(last_of(all));
        EXPECT_EQ(tsi_process_run_self(arguments, &child), 0);
        set_own_mask(all);
        ck_assert_msg(child.status == 0, "the child ended with %ld and said:\n%.1500s", child.status, child.errors);
    }
}
