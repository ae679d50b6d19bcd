/* The command line. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Options {
    uint32_t entities, frames;
    uint32_t workers; /* 0: one for each CPU */
    bool workerless;
    const char *dot_path, *report_path, *perfetto_path;
} Options;

/* Exits after --help, and with status 2 after a bad flag. */
Options options_parse(int argc, char **argv);

#endif
