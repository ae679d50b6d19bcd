# Linux only. A program whose library is not installed is left out, and the log says so.
enable_language(CXX)

find_package(Threads REQUIRED)
find_package(benchmark CONFIG QUIET)
find_package(Boost CONFIG QUIET COMPONENTS context fiber)
find_package(OpenMP QUIET COMPONENTS C)
find_package(Taskflow 4 CONFIG QUIET)
find_package(TBB 2021.5 CONFIG QUIET)
find_path(TS_CALLGRIND_INCLUDE_DIR valgrind/callgrind.h)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

# The work itself is compiled once, so that every library runs the same machine code.
add_library(bench_workloads STATIC
    support/support.c
    workloads/driver.c
    workloads/exclusion.c
    workloads/graphs.c
    workloads/hammer.c
    workloads/loops.c
    workloads/physics.c
    workloads/sampling.c
    workloads/settings.c
    workloads/shapes.c
    workloads/stages.c
    workloads/steady_loops.c
    workloads/tasks.c
    workloads/ticks.c
    workloads/trees.c)
target_include_directories(bench_workloads PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(bench_workloads PUBLIC _GNU_SOURCE)
target_link_libraries(bench_workloads PUBLIC Threads::Threads m)
set_target_properties(bench_workloads PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)

add_library(bench_with_ts STATIC drivers/ts_driver.c workloads/declared.c)
target_include_directories(bench_with_ts PRIVATE "${PROJECT_SOURCE_DIR}/samples")
target_link_libraries(bench_with_ts PUBLIC bench_workloads ts::ts)

add_executable(bench_cliffs
    cliffs/busy.c
    cliffs/contention.c
    cliffs/fairness.c
    cliffs/growth.c
    cliffs/idle.c
    cliffs/main.c
    cliffs/options.c
    cliffs/oversubscription.c
    cliffs/pickup.c)
target_link_libraries(bench_cliffs PRIVATE bench_with_ts)

# Drivers. compare.py builds bench_drivers, and reads from drivers.txt which ones exist.
add_custom_target(bench_drivers)
set(drivers "")

function(add_driver name version source library)
    if(NOT TARGET ${library})
        message(STATUS "bench: no ${name} driver, since ${library} was not found")
        return()
    endif()
    add_executable(bench_${name} drivers/${source})
    target_link_libraries(bench_${name} PRIVATE bench_workloads ${library})
    target_compile_features(bench_${name} PRIVATE ${ARGN})
    add_dependencies(bench_drivers bench_${name})
    set(drivers "${drivers}${name} ${version}\n" PARENT_SCOPE)
endfunction()

add_driver(ts "${PROJECT_VERSION}" ts_main.c bench_with_ts c_std_11)
add_driver(tbb "${TBB_VERSION}" tbb.cpp TBB::tbb cxx_std_17)
add_driver(openmp "" openmp.c OpenMP::OpenMP_C c_std_11)
add_driver(taskflow "${Taskflow_VERSION}" taskflow.cpp Taskflow::Taskflow cxx_std_20)
add_driver(boost_fiber "${Boost_VERSION}" boost_fiber.cpp Boost::fiber cxx_std_17)
add_driver(pthread "" pthread.c Threads::Threads c_std_11)
add_driver(serial "" serial.c Threads::Threads c_std_11)

string(REGEX MATCH "^[0-9]+" compiler_major "${CMAKE_C_COMPILER_VERSION}")
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/drivers.txt" "${drivers}")
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/toolchain.txt"
    "${CMAKE_C_COMPILER_ID} ${compiler_major} on ${CMAKE_SYSTEM_PROCESSOR}\n")

# Cases register themselves, so they are objects: a linker would drop them from an archive.
file(GLOB cases CONFIGURE_DEPENDS micro/cases/*.c)
add_library(bench_cases OBJECT micro/micro.c ${cases})
target_link_libraries(bench_cases PUBLIC bench_with_ts)

if(benchmark_FOUND)
    add_executable(bench_micro micro/timed.cpp)
    target_link_libraries(bench_micro PRIVATE bench_cases benchmark::benchmark)
    target_compile_features(bench_micro PRIVATE cxx_std_17)
else()
    message(STATUS "bench: no bench_micro, since Google Benchmark was not found")
endif()

if(TS_CALLGRIND_INCLUDE_DIR)
    add_executable(bench_counted micro/counted.c)
    target_include_directories(bench_counted SYSTEM PRIVATE "${TS_CALLGRIND_INCLUDE_DIR}")
    target_link_libraries(bench_counted PRIVATE bench_cases)
else()
    message(STATUS "bench: no bench_counted, since valgrind was not found")
endif()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory("${folder}")
endforeach()
