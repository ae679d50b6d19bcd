/* What a command line sets, as NAME=VALUE. */
#ifndef SIMULATOR_SETTINGS_H
#define SIMULATOR_SETTINGS_H

enum { MOST_CORES = 256, MOST_ROUNDS = 10000 };

/* Name, default, least, most, meaning. */
#define SETTINGS(X) \
    X(cores, 16, 1, MOST_CORES, "cores, and workers") \
    X(seed, 1, 0, 1000000000, "varies the time that each wake-up takes") \
    X(rounds, 9, 1, MOST_ROUNDS, "that are timed, after the warm-up") \
    X(work, 100, 0, 100000, "percent of the usual time for each body or item") \
    X(leaves, 10000, 1, 1000000, "of fib and invoke, at least, for each core") \
    X(asleep, 0, 0, 1, "1: let the pool sleep before each round, and time until all workers are busy") \
    X(hot, 0, 0, 1, "1: list the hottest cache lines and locks") \
    X(transfer_ns, 95, 1, 10000, "for a cache line to go from one core to another") \
    X(wake_ns, 40000, 1, 10000000, "from a wake-up until the thread runs") \
    X(waker_ns, 8000, 0, 10000000, "that a wake-up takes its caller")

typedef struct setting_values {
#define SETTING_FIELD(name, ...) unsigned name;
    SETTINGS(SETTING_FIELD)
#undef SETTING_FIELD
} setting_values;

extern setting_values settings;

/* Prints the message, and exits. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
