/* ts::audit puts this before each file that it compiles. */
#ifndef TS_AUDIT_PRELUDE_H
#define TS_AUDIT_PRELUDE_H

/* The flag is ThreadSanitizer's, but its runtime is not there to be called. */
#undef __SANITIZE_THREAD__

/* It would turn the calls below into others. */
#undef _FORTIFY_SOURCE

/* Renaming in the assembler catches the calls that the compiler itself makes, and leaves every other
 * file of the program alone. */
__asm__(".set memcpy, __tsan_memcpy\n"
        ".set memmove, __tsan_memmove\n"
        ".set memset, __tsan_memset");

#endif
