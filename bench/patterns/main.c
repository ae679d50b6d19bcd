/* The rivals take short turns, so that a change in the machine's speed falls on all of them. A round
 * gives each a speed-up over that round's serial loop, and the median round counts. */
#include "patterns/scene.h"

#include <stdio.h>
#include <string.h>

enum { ROUNDS = 41, WARM_UPS = 2, RUNS_PER_TURN = 3, SETTLE_US = 20000 };

static const pattern_case *const cases[] = {&reduce_case,     &accumulate_case,  &gather_cases[0],
                                            &gather_cases[1], &gather_cases[2],  &gather_cases[3],
                                            &coloured_case,   &islands_cases[0], &islands_cases[1]};

static double time_turn(const pattern_case *subject, rival who, double expected)
{
    /* The other pool's threads must have stopped spinning. */
    bench_sleep_us(SETTLE_US);
    double times[WARM_UPS + RUNS_PER_TURN];
    for (size_t i = 0; i < BENCH_COUNT(times); i++) {
        subject->reset();
        const double start = bench_now_ns();
        subject->run[who]();
        times[i] = bench_now_ns() - start;
    }
    bench_check(fabs(subject->checksum() - expected) <= subject->tolerance * expected, subject->name);
    return bench_median(times + WARM_UPS, RUNS_PER_TURN);
}

static void measure(const pattern_case *subject)
{
    scene_build(subject->reach);
    if (subject->set_up) {
        subject->set_up();
    }
    subject->reset();
    subject->run[SERIAL]();
    const double expected = subject->checksum();

    double serial[ROUNDS], speed_ups[RIVALS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        serial[round] = time_turn(subject, SERIAL, expected);
        for (rival who = PATTERN; who < RIVALS && subject->run[who]; who++) {
            speed_ups[who][round] = serial[round] / time_turn(subject, who, expected);
        }
    }
    printf("%-24s %8zu %10.0f", subject->name, pair_count, bench_median(serial, ROUNDS) / 1000);
    for (rival who = PATTERN; who < RIVALS && subject->run[who]; who++) {
        printf(" %7.2fx", bench_median(speed_ups[who], ROUNDS));
    }
    printf("\n");
    fflush(stdout);
    if (subject->tear_down) {
        subject->tear_down();
    }
}

static bool is_chosen(const pattern_case *subject, const char *prefix)
{
    return strncmp(subject->name, prefix, strlen(prefix)) == 0;
}

int main(int argc, char **argv)
{
    const char *prefix = argc > 1 ? argv[1] : "";
    bool known = false;
    for (size_t i = 0; i < BENCH_COUNT(cases); i++) {
        known |= is_chosen(cases[i], prefix);
    }
    if (!known || argc > 2) {
        printf("Usage: %s [reduce | accumulate | gather | coloured | islands]\n", argv[0]);
        return strcmp(prefix, "--help") == 0 ? 0 : 1;
    }

    REQUIRE_OK(ts_scheduler_create(NULL));
    printf("Speed-up over the serial loop, with %u workers\n", ts_worker_count());
    printf("%-24s %8s %10s %8s %8s %8s %8s\n", "", "pairs", "serial us", "ts", "spin", "OpenMP", "mutex");
    for (size_t i = 0; i < BENCH_COUNT(cases); i++) {
        if (is_chosen(cases[i], prefix)) {
            measure(cases[i]);
        }
    }
    ts_scheduler_destroy();
    return 0;
}
