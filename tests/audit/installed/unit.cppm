// A module unit. It has the C++ library touch an object with no grant, in the way that the argument names.
module;

#include <algorithm>
#include <cstring>
#include <string>
#include <ts/ts.h>

export module unit;

using traits = std::char_traits<char>;
static_assert(traits::compare("ab", "ac", 2) < 0 && traits::length("ab") == 2);

extern "C++" int main(int, char **argv)
{
    ts_guarded *name = ts_guarded_create(8, nullptr);
    char *kept = static_cast<char *>(ts_guard_write(name));
    ts_guard_end();
    const char text[] = "abcd";
    switch (argv[1][0]) {
    case 'c':
        return std::copy(text, text + 3, kept) == kept;
    case 'f':
        return std::fill_n(kept, 3, 'x') == kept;
    case 'o':
        return traits::compare(kept, text, 4) == 0;
    case 'l':
        return traits::length(kept) == 3;
    case 's':
        return std::strchr(kept, 'x') != nullptr;
    default:
        return 0;
    }
}
