add_executable(bench_urgency main.c)
target_link_libraries(bench_urgency PRIVATE bench_with_ts)
