#include "workloads/tasks.h"

static long fib_answer;
static struct BENCH_OWN_LINE {
    int side;
} next_turn;

wl_result wl_measure_spawn(wl_fn run) { return wl_measure_ticks(run, 1, WL_SPAWN_ROUNDS * wl.spawn_tasks); }

wl_result wl_measure_chain(wl_fn run) { return wl_measure_ticks(run, 1, WL_CHAIN_STAGES); }

void wl_fib_answer(long answer) { fib_answer = answer; }

static void verify_fib(void)
{
    long current = 0;
    long next = 1;
    for (int i = 0; i < wl.fib; i++) {
        next += current;
        current = next - current;
    }
    bench_check(fib_answer == current, "not the Fibonacci number");
    fib_answer = 0;
}

wl_result wl_measure_fib(wl_fn run)
{
    double ns = wl_sample_ns(run, (wl_sampling){.runs = 1, .verify = verify_fib});
    return (wl_result){.run_ns = ns, .value = ns / 1e6};
}

void wl_take_turn(int side)
{
    bench_check(side == next_turn.side, "a task ran out of turn");
    next_turn.side = !side;
    wl_tick();
}

wl_result wl_measure_suspend(wl_fn run) { return wl_measure_ticks(run, 1, 2 * WL_SUSPEND_TURNS); }
