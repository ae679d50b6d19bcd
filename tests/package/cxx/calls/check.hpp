// Each program in this folder uses a part of the API from C++17, and exits with 0 if all went well.
// ../../run.sh fails if the headers have a call or a macro that none of them names.
#ifndef TESTS_CHECK_HPP
#define TESTS_CHECK_HPP

#include <cstdio>
#include <cstdlib>
#include <ts/status.h>

#define CHECK(condition) check((condition), #condition, TS_SITE)
#define CHECK_OK(call) check((call) == TS_OK, #call, TS_SITE)

inline void check(bool holds, const char *text, ts_site site)
{
    if (!holds) {
        std::fprintf(stderr, "%s: %s (last error: %s)\n", site, text, ts_error_message());
        std::_Exit(EXIT_FAILURE);
    }
}

#endif
