/* What the tests need from the operating system and the compiler. No part of the library. */
#ifndef TSI_PROCESS_H
#define TSI_PROCESS_H

#include <stdbool.h>

typedef struct tsi_process_result {
    bool aborted;       /* ended by abort(), not by a return, an exit or a fault */
    long status;        /* the exit code, or minus the signal's number */
    char errors[16384]; /* the start of what it wrote to stderr */
} tsi_process_result;

/* Runs this executable again and waits for it. `arguments` ends with NULL; the first is main's
 * argv[0], and the others hold no space or quote. Returns 0, or the system's error code. */
int tsi_process_run_self(const char *const arguments[], tsi_process_result *result);

/* Sets an environment variable of this process; NULL removes it. No other thread may be reading any. */
void tsi_process_set_variable(const char *name, const char *value);

/* For a process that is meant to crash: no core file and no dialog box. */
void tsi_process_crash_quietly(void);

/* Defines a function that runs before main: TSI_BEFORE_MAIN(name) { ... }. The name must be unique
 * in the executable. */
#ifdef _MSC_VER
#pragma section(".CRT$XCU", read)
#define TSI_BEFORE_MAIN(name) \
    static void name(void); \
    extern void (*const name##_entry)(void); \
    __pragma(comment(linker, "/include:" #name "_entry")) \
        __declspec(allocate(".CRT$XCU")) void (*const name##_entry)(void) = name; \
    static void name(void)
#else
#define TSI_BEFORE_MAIN(name) __attribute__((constructor)) static void name(void)
#endif

#endif
