add_executable(bench_journal main.c)
target_link_libraries(bench_journal PRIVATE bench_with_ts)
