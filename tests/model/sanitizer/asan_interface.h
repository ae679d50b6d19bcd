/* Stands in for Clang's header, whose macros do nothing unless AddressSanitizer itself is on. */
#ifndef MODEL_ASAN_INTERFACE_H
#define MODEL_ASAN_INTERFACE_H

#include "checker/checker.h"

#include <sanitizer/common_interface_defs.h> /* before the macros that hide two of its functions */

#define ASAN_POISON_MEMORY_REGION(memory, size) model_set_freed(memory, size, true, __builtin_return_address(0))
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) model_set_freed(memory, size, false, __builtin_return_address(0))
#define __asan_poison_memory_region ASAN_POISON_MEMORY_REGION
#define __asan_unpoison_memory_region ASAN_UNPOISON_MEMORY_REGION

#define __sanitizer_start_switch_fiber(fake_stack, bottom, size) ((void)(fake_stack), (void)(bottom), (void)(size))
#define __sanitizer_finish_switch_fiber __sanitizer_start_switch_fiber

#endif
