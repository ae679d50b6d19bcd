if(NOT TARGET TBB::tbb)
    message(STATUS "bench: no bench_overlap, since oneTBB was not found")
    return()
endif()

add_executable(bench_overlap game.c main.c on_tbb.cpp on_ts.c)
target_link_libraries(bench_overlap PRIVATE bench_workloads ts::ts TBB::tbb)
target_compile_features(bench_overlap PRIVATE cxx_std_17)
