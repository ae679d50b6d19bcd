#include "base/parker.h"

#include "base/hooks.h"
#include "platform/cpu.h"

void tsi_park(tsi_parker *parker, unsigned seen, uint64_t deadline)
{
    enum { SPINS = 64 };
    for (int spin = 0; spin < SPINS && tsi_load32(&parker->word) == seen; spin++) {
        tsi_cpu_relax();
    }
    if (tsi_cas32(&parker->word, seen, seen | TSI_PARKER_PARKED)) {
        tsi_park_under_net(&parker->word, seen | TSI_PARKER_PARKED, deadline);
        tsi_cas32(&parker->word, seen | TSI_PARKER_PARKED, seen); /* unless a waker has cleared the bit */
    }
}

tsi_parker *tsi_parker_signal(tsi_parker *parker, unsigned event)
{
    for (;;) {
        const unsigned seen = tsi_load32(&parker->word);
        if (tsi_cas32(&parker->word, seen, (seen & ~(unsigned)TSI_PARKER_PARKED) + event)) {
            return seen & TSI_PARKER_PARKED ? parker : NULL;
        }
    }
}
