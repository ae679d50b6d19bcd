/* How the scheduler's end reaches the frame gates. */
#ifndef TSI_GATE_H
#define TSI_GATE_H

#include <stdbool.h>

/* While set, every wait on a gate is cancelled, those under way included. */
void tsi_gates_set_cancelled(bool cancelled);

#endif
