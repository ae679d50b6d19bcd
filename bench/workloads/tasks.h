/* Workloads of plain tasks. Each comment says what one run must do. */
#ifndef BENCH_WORKLOADS_TASKS_H
#define BENCH_WORKLOADS_TASKS_H

#include "workloads/ticks.h"

BENCH_BEGIN_DECLS

/* Enough repeats to hide the cost of entering the pool. */
enum { WL_SPAWN_ROUNDS = 20, WL_CHAIN_STAGES = 100000, WL_SUSPEND_TURNS = 10000 };

/* In a task, WL_SPAWN_ROUNDS times: launch wl.spawn_tasks tasks that call wl_tick, then join them. */
wl_result wl_measure_spawn(wl_fn run);

/* In a task, WL_CHAIN_STAGES times: launch a task that calls wl_tick, and wait for it. */
wl_result wl_measure_chain(wl_fn run);

/* Pass fib(wl.fib) to wl_fib_answer. Each call makes a task of fib(n - 1) and computes fib(n - 2). */
wl_result wl_measure_fib(wl_fn run);
void wl_fib_answer(long answer);

/* Two tasks, sides 0 and 1, each WL_SUSPEND_TURNS times: wait, call wl_take_turn, wake the other. */
wl_result wl_measure_suspend(wl_fn run);
void wl_take_turn(int side);

BENCH_END_DECLS

#endif
