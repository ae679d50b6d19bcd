#include "platform/memcheck.h"

#ifdef TSI_HAVE_VALGRIND
#include <valgrind/memcheck.h>
#endif

uint64_t tsi_as_defined(uint64_t value)
{
#ifdef TSI_HAVE_VALGRIND
    (void)VALGRIND_MAKE_MEM_DEFINED(&value, sizeof value);
#endif
    return value;
}
