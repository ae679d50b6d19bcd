#include "platform/cpu.h"
#include "platform/cpu_groups.h"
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

TEST_IN(NO_SCHEDULER, a_bound_thread_counts_the_cpus_of_the_process)
{
    const unsigned cpus = tsi_os_cpu_count();
    tsi_os_bind_thread(1);
    EXPECT_EQ(tsi_os_cpu_count(), cpus);
    tsi_os_bind_thread(TSI_ANY_CPU);
}

static void expect_cpu(tsi_cpu cpu, unsigned group, unsigned bit)
{
    EXPECT_EQ(cpu.group, group);
    EXPECT(cpu.mask == UINT64_C(1) << bit);
}

TEST_IN(NO_SCHEDULER, the_nth_cpu_is_counted_across_groups_and_wraps_round)
{
    const tsi_cpu_groups groups = {{UINT64_MAX, 0, 0x0a}};
    expect_cpu(tsi_nth_cpu(&groups, 0, 63), 0, 63);
    expect_cpu(tsi_nth_cpu(&groups, 0, 64), 2, 1);
    expect_cpu(tsi_nth_cpu(&groups, 0, 65), 2, 3);
    expect_cpu(tsi_nth_cpu(&groups, 0, 66), 0, 0);
    expect_cpu(tsi_nth_cpu(&groups, 2, 0), 2, 1);
    expect_cpu(tsi_nth_cpu(&groups, 2, 2), 0, 0);
    expect_cpu(tsi_nth_cpu(&(tsi_cpu_groups){{0, 0x10}}, 0, 1023), 1, 4);
    EXPECT(tsi_nth_cpu(&(tsi_cpu_groups){{0}}, 0, 5).mask == 0);
}

#ifdef _WIN32
#include <windows.h>

static KAFFINITY own_cpus(void)
{
    GROUP_AFFINITY own = {0};
    EXPECT(GetThreadGroupAffinity(GetCurrentThread(), &own));
    return own.Mask;
}

TEST_IN(NO_SCHEDULER, binding_leaves_a_thread_one_cpu_and_can_be_undone)
{
    const KAFFINITY all = own_cpus();
    tsi_os_bind_thread(0);
    EXPECT(own_cpus() == (all & ~(all - 1)));
    tsi_os_bind_thread(TSI_ANY_CPU);
    EXPECT(own_cpus() == all);
}
#endif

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
