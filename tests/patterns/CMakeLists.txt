# The code of docs/patterns.md. The patterns' own tests are in ../parallel.
set(page "${PROJECT_SOURCE_DIR}/docs/patterns.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}")
execute_process(COMMAND "${CMAKE_COMMAND}" "-DPAGES=${page}" "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/docs.inc"
    -P "${PROJECT_SOURCE_DIR}/tests/typed/extract_code.cmake" COMMAND_ERROR_IS_FATAL ANY)

add_executable(test_patterns docs.c)
target_include_directories(test_patterns PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(test_patterns PRIVATE ts_test_support)
add_test(NAME patterns/docs COMMAND test_patterns)
set_tests_properties(patterns/docs PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT})
