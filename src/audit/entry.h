/* Defines a function that instrumented code calls. No header declares these; the compiler knows them. */
#ifndef TSI_ENTRY_H
#define TSI_ENTRY_H

#define TSI_ENTRY(type, name, ...) \
    __attribute__((visibility("default"))) type name(__VA_ARGS__); \
    type name(__VA_ARGS__)

#endif
