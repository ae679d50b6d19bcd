/* Goes before every file in the clang-cl toolchain. MinGW's headers need __GNUC__, and the code under
 * test must not see it, so they are all read first. */
#pragma clang system_header

#define __INTRIN_H /* Clang's intrin.h clashes with MinGW's */
#define WIN32_LEAN_AND_MEAN
#define NOMINMAX
#include <windows.h>

#include <assert.h>
#include <dbghelp.h>
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef __GNUC__
