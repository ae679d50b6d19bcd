/* Every header of the C and C++ libraries includes this one, so it brings the prelude to a place where even a module
 * unit may have declarations. */
#include "../prelude.h"

#include_next <features.h>
