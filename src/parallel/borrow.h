/* What an async loop borrows of its starter. The protocol is at the top of borrow.c. */
#ifndef TSI_PARALLEL_BORROW_H
#define TSI_PARALLEL_BORROW_H

#include "task/body.h"

size_t tsi_room_for_snapshot(const tsi_body *starter);

/* Lends the running body's grants to a loop that has not started, and returns the lender for its chunks. `room` is in
 * the loop's block, and has that size. */
const tsi_body *tsi_lend_to_loop(tsi_body *starter, ts_task *loop, void *room);

#endif
