add_executable(bench_cxx main.cpp)
target_link_libraries(bench_cxx PRIVATE bench_workloads ts::ts)
target_compile_features(bench_cxx PRIVATE cxx_std_17)
