add_executable(bench_trace overhead.c)
target_link_libraries(bench_trace PRIVATE bench_with_ts)
