#ifndef REQUIRE_H
#define REQUIRE_H

#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>

/* The game cannot go on after a ts call has failed. */
static inline void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "game_frame: %s\n", ts_error_message());
        _Exit(EXIT_FAILURE);
    }
}

#endif
