add_executable(bench_steering main.c)
target_link_libraries(bench_steering PRIVATE bench_with_ts)
