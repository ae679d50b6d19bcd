/* For the programs here, which are judged by how their process ends. */
#ifndef TESTS_REQUIRE_H
#define TESTS_REQUIRE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { SKIP_EXIT_CODE = 77 };

#define REQUIRE(condition) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, #condition))

static inline _Noreturn void fail_at(const char *file, int line, const char *text)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, text);
    fflush(stderr);
    _Exit(EXIT_FAILURE);
}

#endif
