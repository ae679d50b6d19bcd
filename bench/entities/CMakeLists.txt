if(NOT TARGET TBB::tbb OR NOT TARGET OpenMP::OpenMP_C)
    message(STATUS "bench: no bench_entities, since oneTBB or OpenMP was not found")
    return()
endif()

add_executable(bench_entities main.c on_openmp.c on_tbb.cpp on_ts.c systems.c)
target_link_libraries(bench_entities PRIVATE bench_workloads ts::ts TBB::tbb OpenMP::OpenMP_C)
target_compile_features(bench_entities PRIVATE cxx_std_17)
