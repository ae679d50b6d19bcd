if(NOT TARGET OpenMP::OpenMP_C)
    message(STATUS "bench: no bench_patterns, since OpenMP was not found")
    return()
endif()

add_executable(bench_patterns accumulate.c coloured.c gather.c islands.c main.c reduce.c scene.c)
target_link_libraries(bench_patterns PRIVATE bench_workloads ts::ts OpenMP::OpenMP_C)
target_compile_options(bench_patterns PRIVATE -fno-math-errno)
