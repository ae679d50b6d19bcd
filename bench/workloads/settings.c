#include "workloads/settings.h"

#include <stdlib.h>
#include <string.h>

typedef struct setting {
    const char *name;
    int *value;
    int initial, least, most;
    const char *meaning;
} setting;

#define INITIAL(name, initial, ...) initial,
wl_settings wl = {WL_SETTINGS(INITIAL)};

#define ENTRY(name, ...) {#name, &wl.name, __VA_ARGS__},
static const setting settings[] = {WL_SETTINGS(ENTRY)};

static void parse(const setting *target, const char *text)
{
    char *end = NULL;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end != '\0' || value < target->least || value > target->most) {
        bench_fail("%s must be a whole number from %d to %d, not '%s'", target->name, target->least, target->most,
                   text);
    }
    *target->value = (int)value;
}

void wl_set(const char *assignment)
{
    for (size_t i = 0; i < BENCH_COUNT(settings); i++) {
        size_t length = strlen(settings[i].name);
        if (strncmp(assignment, settings[i].name, length) == 0 && assignment[length] == '=') {
            parse(&settings[i], assignment + length + 1);
            return;
        }
    }
    wl_describe_settings(stderr);
    bench_fail("'%s' sets none of these", assignment);
}

void wl_describe_settings(FILE *stream)
{
    fputs("Settings, as NAME=VALUE, with their defaults:\n", stream);
    for (size_t i = 0; i < BENCH_COUNT(settings); i++) {
        fprintf(stream, "  %-14s %8d  %s\n", settings[i].name, settings[i].initial, settings[i].meaning);
    }
}
