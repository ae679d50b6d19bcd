#include "options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ts/scheduler.h>

enum { DEFAULT_ENTITIES = 4000, DEFAULT_FRAMES = 300, MAX_COUNT = 1000000, EXIT_USAGE = 2 };

static void print_help(void)
{
    printf("Usage: game_frame [flags]\n"
           "Plays one game serially, as a graph, as tasks and with overlapping frames, and a variant with\n"
           "staged writes serially and as a graph. Compares time and outcome, and reports what bounds\n"
           "the frame.\n\n"
           "  --entities N   1 to %d (default %d)\n"
           "  --frames N     1 to %d (default %d)\n"
           "  --workers N    1 to %d (default: one for each CPU)\n"
           "  --workerless   create no threads: the main thread runs everything\n"
           "  --dot FILE     write the frame's graph for Graphviz\n"
           "  --report FILE  where the trace's report goes (default game_frame.html)\n"
           "  --json FILE    write the latest frames for Perfetto\n"
           "  --help         show this text\n",
           MAX_COUNT, DEFAULT_ENTITIES, MAX_COUNT, DEFAULT_FRAMES, TS_MAX_WORKERS);
}

static const char *value_of(const char *flag, const char *value)
{
    if (!value) {
        fprintf(stderr, "game_frame: %s needs a value\n", flag);
        exit(EXIT_USAGE);
    }
    return value;
}

static uint32_t count_of(const char *flag, const char *value, uint32_t most)
{
    const char *text = value_of(flag, value);
    const bool digits_only = text[strspn(text, "0123456789")] == '\0';
    const unsigned long count = digits_only ? strtoul(text, NULL, 10) : 0;
    if (count < 1 || count > most) {
        fprintf(stderr, "game_frame: %s takes a whole number from 1 to %u, not \"%s\"\n", flag, (unsigned)most, text);
        exit(EXIT_USAGE);
    }
    return (uint32_t)count;
}

Options options_parse(int argc, char **argv)
{
    Options options = {.entities = DEFAULT_ENTITIES, .frames = DEFAULT_FRAMES, .report_path = "game_frame.html"};
    for (int i = 1; i < argc; i++) {
        const char *flag = argv[i];
        if (strcmp(flag, "--entities") == 0) {
            options.entities = count_of(flag, argv[++i], MAX_COUNT);
        } else if (strcmp(flag, "--frames") == 0) {
            options.frames = count_of(flag, argv[++i], MAX_COUNT);
        } else if (strcmp(flag, "--workers") == 0) {
            options.workers = count_of(flag, argv[++i], TS_MAX_WORKERS);
        } else if (strcmp(flag, "--workerless") == 0) {
            options.workerless = true;
        } else if (strcmp(flag, "--dot") == 0) {
            options.dot_path = value_of(flag, argv[++i]);
        } else if (strcmp(flag, "--report") == 0) {
            options.report_path = value_of(flag, argv[++i]);
        } else if (strcmp(flag, "--json") == 0) {
            options.perfetto_path = value_of(flag, argv[++i]);
        } else if (strcmp(flag, "--help") == 0) {
            print_help();
            exit(EXIT_SUCCESS);
        } else {
            fprintf(stderr, "game_frame: unknown flag \"%s\"; --help lists the flags\n", flag);
            exit(EXIT_USAGE);
        }
    }
    if (options.workerless && options.workers != 0) {
        fprintf(stderr, "game_frame: give --workers or --workerless, not both\n");
        exit(EXIT_USAGE);
    }
    return options;
}
