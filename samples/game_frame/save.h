/* Saving a game whose frames overlap, so that its objects are never all at the same frame by themselves. */
#ifndef SAVE_H
#define SAVE_H

#include "world.h"

/* The bytes of the world's objects, one after another. */
typedef struct Save {
    size_t size;
    unsigned char *bytes;
} Save;

/* Saves the state after the frames started so far. Never waits, so the caller may go on starting frames. */
ts_task *save_start(const World *world);

/* Waits for that task. The caller frees `bytes`. */
Save save_finish(ts_task *saving);

#endif
