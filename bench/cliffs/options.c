#include "cliffs/busy.h"
#include "cliffs/cliffs.h"
#include "workloads/settings.h"

#include <stdlib.h>
#include <string.h>

cliffs_options cliffs = {.workers = {{1, 2, 8}, 3},
                         .busy = ~0U,
                         .samples = 200,
                         .tasks = {{100000, 1000000}, 2},
                         .size = 4000,
                         .rounds = 9,
                         .job = ""};

static cliffs_list parse_numbers(const char *assignment, size_t most_numbers, long most)
{
    cliffs_list list = {0};
    for (const char *text = strchr(assignment, '='); *text != '\0';) {
        char *end = NULL;
        const long value = strtol(text + 1, &end, 10);
        if (value < 1 || value > most || (*end != '\0' && *end != ',') || list.count == most_numbers) {
            bench_fail("'%s' must give whole numbers from 1 to %ld, and no more than %zu", assignment, most,
                       most_numbers);
        }
        list.at[list.count++] = (unsigned)value;
        text = end;
    }
    return list;
}

static unsigned find_kind(const char *name, size_t length)
{
    for (unsigned i = 0; busy_kinds[i].name; i++) {
        if (strlen(busy_kinds[i].name) == length && strncmp(busy_kinds[i].name, name, length) == 0) {
            return i;
        }
    }
    cliffs_describe_options(stderr);
    bench_fail("'%.*s' is no kind of busy work", (int)length, name);
}

static unsigned parse_kinds(const char *assignment)
{
    unsigned kinds = 0;
    for (const char *text = strchr(assignment, '='); *text != '\0';) {
        const size_t length = strcspn(++text, ",");
        kinds |= 1U << find_kind(text, length);
        text += length;
    }
    return kinds;
}

static bool starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

void cliffs_set(const char *assignment)
{
    if (starts_with(assignment, "workers=")) {
        cliffs.workers = parse_numbers(assignment, CLIFFS_MOST_NUMBERS, TS_MAX_WORKERS);
    } else if (starts_with(assignment, "busy=")) {
        cliffs.busy = parse_kinds(assignment);
    } else if (starts_with(assignment, "samples=")) {
        cliffs.samples = parse_numbers(assignment, 1, 1000000).at[0];
    } else if (starts_with(assignment, "tasks=")) {
        cliffs.tasks = parse_numbers(assignment, CLIFFS_MOST_NUMBERS, 10000000);
    } else if (starts_with(assignment, "size=")) {
        cliffs.size = parse_numbers(assignment, 1, 100000).at[0];
    } else if (starts_with(assignment, "rounds=")) {
        cliffs.rounds = parse_numbers(assignment, 1, 1000).at[0];
    } else if (starts_with(assignment, "job=")) {
        cliffs.job = strchr(assignment, '=') + 1;
    } else {
        wl_set(assignment);
    }
}

void cliffs_describe_options(FILE *stream)
{
    fputs("For fairness, with their defaults:\n"
          "  workers=1,2,8  a table for each\n"
          "  samples=200    probes for each cell; a quarter as many at lower priority\n"
          "  busy",
          stream);
    for (size_t i = 0; busy_kinds[i].name; i++) {
        fprintf(stream, "%c%s", i == 0 ? '=' : ',', busy_kinds[i].name);
    }
    fputs("\nFor contention:\n  tasks=100000,1000000\n"
          "For growth:\n  size=4000\n  rounds=9\n  job=           only the jobs whose names begin so\n",
          stream);
}
