/* What AddressSanitizer has to be told of stacks and scratch memory. With ELF the references are weak, so that a plain
 * ts can tell it too. */
#ifndef TSI_ASAN_H
#define TSI_ASAN_H

#include "platform/compiler.h"

#if TSI_ASAN
#include <sanitizer/asan_interface.h>
#define TSI_ASAN_IS_RUNNING 1
#elif defined(__ELF__)
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom, size_t *size);
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *address, size_t size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *address, size_t size);
#define TSI_ASAN_IS_RUNNING TSI_UNLIKELY(__asan_unpoison_memory_region != NULL)
#else
#define __sanitizer_start_switch_fiber(fake_stack, bottom, size) ((void)(fake_stack), (void)(bottom), (void)(size))
#define __sanitizer_finish_switch_fiber(fake_stack, bottom, size) ((void)(fake_stack), (void)(bottom), (void)(size))
#define __asan_poison_memory_region(address, size) ((void)(address), (void)(size))
#define __asan_unpoison_memory_region(address, size) ((void)(address), (void)(size))
#define TSI_ASAN_IS_RUNNING 0
#endif

#endif
