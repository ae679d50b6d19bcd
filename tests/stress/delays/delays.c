/* A delay orders no memory, so it hides nothing from TSan. Each thread has a temper of its own, which
 * changes now and then: one that stalls often among others that do not is what opens narrow windows. */
#include "platform/cpu.h"
#include "stress.h"

enum { STEPS_PER_TEMPER = 1 << 12, LONGEST_SPIN = 256, LONGEST_SLEEP_NS = 200000 };

void delay_at_random(void);

TSI_NOINLINE void delay_at_random(void)
{
    static TSI_THREAD_LOCAL struct {
        uint64_t bits;
        unsigned steps_left;
        unsigned rarity;
    } temper;
    if (temper.steps_left-- == 0) {
        temper.bits = mix(temper.bits, tsi_os_now());
        temper.steps_left = STEPS_PER_TEMPER;
        temper.rarity = 16U << (temper.bits % 10);
    }
    temper.bits = mix(temper.bits, 0);
    if ((temper.bits & (temper.rarity - 1)) != 0) {
        return;
    }
    const uint64_t choice = temper.bits >> 32;
    if (choice % 16 == 0) {
        tsi_atomic32 nobody_wakes = {0};
        tsi_os_park(&nobody_wakes, 0, tsi_os_now() + choice / 16 % LONGEST_SLEEP_NS);
    } else {
        for (uint64_t left = choice / 16 % LONGEST_SPIN; left > 0; left--) {
            tsi_cpu_relax();
        }
    }
}
