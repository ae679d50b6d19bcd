/* For the programs here, which are judged by how their process ends. */
#ifndef TESTS_REQUIRE_H
#define TESTS_REQUIRE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <ts/status.h>

enum { SKIP_EXIT_CODE = 77 };

#define REQUIRE(condition) ((condition) ? (void)0 : fail_at(TS_SITE, #condition))

static inline _Noreturn void fail_at(ts_site site, const char *text)
{
    fprintf(stderr, "%s: this does not hold: %s\n", site, text);
    fflush(stderr);
    _Exit(EXIT_FAILURE);
}

#endif
