/* What the tasks ask of the gates and the pipes, which lie above them. */
#ifndef TSI_TASK_HOOKS_H
#define TSI_TASK_HOOKS_H

#include <ts/scheduler.h>

struct tsi_body;
struct tsi_grants;
struct tsi_turn;

/* The current script of a step has returned, and has no other debt. */
void tsi_step_end_script(struct tsi_body *script);

/* Whether they hold no object. A node has grants even if it has declared none. */
bool tsi_grants_are_empty(const struct tsi_grants *grants);

/* The most urgent priority that waits behind those grants, or TS_PRIORITY_DEFAULT. It takes no lock. */
ts_priority tsi_grants_priority(const struct tsi_grants *grants);

/* That of a turn, which those behind it may have raised. It takes no lock. */
ts_priority tsi_priority_of_turn(const struct tsi_turn *turn);

/* For a turn that a body waits for, and which may have been granted meanwhile: raises it and all that is ahead. */
void tsi_raise_turn(struct tsi_turn *turn, ts_priority priority);

/* Called before a body that has those grants waits. */
void tsi_note_holder_waits(const struct tsi_grants *grants, ts_priority priority);

#endif
