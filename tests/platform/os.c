#include "platform/cpu.h"
#include "platform/topology.h"
#include "support/test.h"

#include <errno.h>
#include <fenv.h>

TEST_IN(NO_SCHEDULER, parking_on_a_changed_word_returns_and_keeps_errno)
{
    tsi_atomic32 word = {1};
    errno = EDOM;
    tsi_os_park(&word, 0, TSI_FOREVER);
    ck_assert_int_eq(errno, EDOM);
}

/* A park may return early, but one that always did would be a busy loop. */
TEST_IN(NO_SCHEDULER, parking_sleeps_until_its_deadline)
{
    tsi_atomic32 word = {0};
    const uint64_t deadline = tsi_os_now() + TSI_SECOND / 50;
    unsigned parks = 0;
    for (; tsi_os_now() < deadline; parks++) {
        tsi_os_park(&word, 0, deadline);
    }
    ck_assert_uint_le(parks, 20);
    tsi_os_park(&word, 0, 0);
}

enum { PLAYERS = 4, TURNS = 2000 };

static void take_turns(size_t player, void *arg)
{
    tsi_atomic32 *turn = arg;
    for (unsigned now = tsi_load32(turn); now < TURNS; now = tsi_load32(turn)) {
        if (now % PLAYERS == player) {
            tsi_add32(turn, 1);
            tsi_os_unpark_all(turn);
        } else {
            tsi_os_park(turn, now, TSI_FOREVER - player); /* a far deadline must not overflow */
        }
    }
}

TEST_IN(NO_SCHEDULER, no_wake_up_is_lost)
{
    tsi_atomic32 turn = {0};
    threads_run(PLAYERS, take_turns, &turn);
    ck_assert_uint_eq(tsi_load32(&turn), TURNS);
}

#ifdef _WIN32
#include <windows.h>

static void expect_bound_to(uint32_t id)
{
    GROUP_AFFINITY own = {0};
    EXPECT(GetThreadGroupAffinity(GetCurrentThread(), &own));
    EXPECT_EQ(own.Group, id / 64);
    EXPECT(own.Mask == (KAFFINITY)1 << id % 64);
}

static void bind_to_each_in_turn(void *arg)
{
    const tsi_cpu_order *order = arg;
    for (unsigned nth = 0; nth <= order->count; nth++) {
        tsi_os_bind_thread(order, nth);
        expect_bound_to(order->cpus[nth % order->count].id);
    }
}

TEST_IN(NO_SCHEDULER, binding_follows_the_order_and_wraps_round)
{
    tsi_cpu_order *order = tsi_os_cpu_order(tsi_os_allocate);
    ck_assert(order && order->count >= tsi_os_cpu_count());
    outside_thread thread;
    thread_start(&thread, bind_to_each_in_turn, order);
    thread_join(&thread);
    tsi_os_deallocate(order);
}
#endif

static void bind_and_count(void *arg)
{
    const tsi_cpu_order *order = arg;
    const unsigned cpus = tsi_os_cpu_count();
    tsi_os_bind_thread(order, 1);
    EXPECT_EQ(tsi_os_cpu_count(), cpus);
    tsi_cpu_order *again = tsi_os_cpu_order(tsi_os_allocate);
    EXPECT(again && again->count == order->count);
    tsi_os_deallocate(again);
}

TEST_IN(NO_SCHEDULER, a_bound_thread_counts_the_cpus_of_the_process)
{
    tsi_cpu_order *order = tsi_os_cpu_order(tsi_os_allocate);
    ck_assert_ptr_nonnull(order);
    outside_thread thread;
    thread_start(&thread, bind_and_count, order);
    thread_join(&thread);
    tsi_os_deallocate(order);
}

TEST_IN(NO_SCHEDULER, memory_has_the_alignment_asked_for)
{
    for (size_t alignment = 1; alignment <= 65536; alignment *= 2) {
        void *memory = tsi_os_allocate(3, alignment);
        ck_assert(memory && (uintptr_t)memory % alignment == 0);
        tsi_os_deallocate(memory);
    }
}

TEST_IN(NO_SCHEDULER, float_modes_differ_in_the_rounding_but_not_in_the_status_flags)
{
    tsi_float_mode nearest;
    tsi_float_mode other;
    feclearexcept(FE_ALL_EXCEPT);
    tsi_float_mode_get(&nearest);
    volatile double third = 1;
    third /= 3;
    ck_assert(fetestexcept(FE_INEXACT));
    tsi_float_mode_get(&other);
    ck_assert(!tsi_float_modes_differ(&nearest, &other));

    fesetround(FE_UPWARD);
    tsi_float_mode_get(&other);
    ck_assert(tsi_float_modes_differ(&nearest, &other));
    tsi_float_mode_set(&nearest);
    ck_assert_int_eq(fegetround(), FE_TONEAREST);
    tsi_float_mode_set(&other);
    ck_assert_int_eq(fegetround(), FE_UPWARD);
    tsi_float_mode_set(&nearest);
}

#if defined(__x86_64__) && !defined(_MSC_VER)

TEST_IN(NO_SCHEDULER, a_mode_with_an_x87_trap_is_not_set_off_by_an_earlier_flag)
{
    enum { DIVISION_TRAP_MASKED = 1 << 2 };
    tsi_float_mode quiet;
    tsi_float_mode_get(&quiet);
    tsi_float_mode trapping = quiet;
    trapping.x87 &= (uint16_t)~DIVISION_TRAP_MASKED;
    volatile long double value = 0;
    value = 1 / value;

    tsi_float_mode_set(&trapping);
    value = 1;
    value += 1;
    tsi_float_mode_set(&quiet);
    ck_assert(value == 2);
}

#endif
