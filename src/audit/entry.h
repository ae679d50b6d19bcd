/* Defines a function that instrumented code calls. No header declares these; the compiler knows them. */
#ifndef TSI_ENTRY_H
#define TSI_ENTRY_H

#define TSI_ENTRY(type, name, ...) \
    __attribute__((visibility("default"))) type name(__VA_ARGS__); \
    type name(__VA_ARGS__)

/* The same for one of the C library's, which has declared it. A definition of the program's own goes first. */
#define TSI_WEAK_ENTRY(type, name, ...) TSI_ENTRY(__attribute__((weak)) type, name, __VA_ARGS__)

#endif
