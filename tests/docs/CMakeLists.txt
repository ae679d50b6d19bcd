option(TS_BUILD_PEERS "With the tests, build the C++ programs of docs/comparison.md" OFF)
add_compile_options($<$<C_COMPILER_ID:MSVC>:/Zc:preprocessor>)

set(page "${PROJECT_SOURCE_DIR}/docs/middleware.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}")
execute_process(COMMAND "${CMAKE_COMMAND}" "-DPAGES=${page}" "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/middleware.inc"
    -P "${PROJECT_SOURCE_DIR}/tests/typed/extract_code.cmake" COMMAND_ERROR_IS_FATAL ANY)

add_executable(test_docs limits.c middleware.c)
target_include_directories(test_docs PRIVATE "${CMAKE_CURRENT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/samples/middleware")
target_link_libraries(test_docs PRIVATE ts_test_support)
foreach(file limits middleware)
    add_test(NAME docs/${file} COMMAND test_docs ${file}.c)
    set_tests_properties(docs/${file} PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT})
endforeach()

set(page "${PROJECT_SOURCE_DIR}/docs/comparison.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}")

function(add_comparison file fence library)
    if(NOT TARGET ${library})
        message(STATUS "docs: no comparison with ${library}, which was not found")
        return()
    endif()
    cmake_path(GET file STEM name)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${file}")
    execute_process(COMMAND "${CMAKE_COMMAND}" "-DPAGES=${page}" "-DFENCE=${fence}" "-DOUTPUT=${source}"
        -P "${PROJECT_SOURCE_DIR}/tests/typed/extract_code.cmake" COMMAND_ERROR_IS_FATAL ANY)
    add_executable(${name} "${source}")
    set_target_properties(${name} PROPERTIES CXX_STANDARD 20)
    target_link_libraries(${name} PRIVATE ${library})
    add_test(NAME docs/${name} COMMAND ${name})
    # The whole output, because a match overrides the exit status that a sanitizer would set.
    set_tests_properties(docs/${name} PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT}
        PASS_REGULAR_EXPRESSION "^camera 100, volume 50\r?\n$")
    add_dependencies(comparisons ${name})
endfunction()

add_custom_target(comparisons)
add_comparison(compare_ts.c c ts::ts)
if(TS_BUILD_PEERS)
    add_comparison(compare_ts_cxx.cpp "cpp ts" ts::ts)
    find_package(Taskflow 4 CONFIG QUIET)
    find_package(TBB 2021.5 CONFIG QUIET)
    add_comparison(compare_taskflow.cpp "cpp taskflow" Taskflow::Taskflow)
    add_comparison(compare_tbb.cpp "cpp tbb" TBB::tbb)
endif()
