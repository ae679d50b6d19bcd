file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
add_executable(test_harness ${sources})
target_link_libraries(test_harness PRIVATE ts_test_support)
if(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
    set_target_properties(test_harness PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/..")
endif()

if(TS_HAVE_STACK_PROBES)
    set_property(SOURCE overflow.c PROPERTY COMPILE_OPTIONS -fno-stack-clash-protection)
endif()

get_property(traces GLOBAL PROPERTY TS_STACK_TRACES)
if(traces STREQUAL "libbacktrace")
    target_compile_definitions(test_harness PRIVATE TEST_TRACES_HAVE_NAMES)
endif()

foreach(source IN LISTS sources)
    cmake_path(GET source STEM stem)
    add_test(NAME harness/${stem} COMMAND test_harness ${source})
endforeach()

# An archive of LTO objects, or a DLL, does not show what it holds.
if(CMAKE_NM AND NOT MSVC AND NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION AND NOT BUILD_SHARED_LIBS)
    list(JOIN TS_RULE_NAMES "," rules)
    add_test(NAME harness/symbols COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARY=$<TARGET_FILE:ts>"
        -DCHECKS=${TS_CHECKS_VALUE} -DRULES=${rules} -P "${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake")
endif()

# Code that claims other rules than the library's must not link.
if(NOT CMAKE_CONFIGURATION_TYPES)
    add_executable(test_harness_mixed_rules EXCLUDE_FROM_ALL mixed/rules.c)
    target_link_libraries(test_harness_mixed_rules PRIVATE ts)
    if("deadlock_net" IN_LIST TS_RULE_NAMES)
        target_compile_definitions(test_harness_mixed_rules PRIVATE CLAIMED_RULES=TS_RULE_ACCESS_RANK)
    else()
        target_compile_definitions(test_harness_mixed_rules PRIVATE CLAIMED_RULES=TS_RULE_DEADLOCK_NET)
    endif()
    add_test(NAME harness/mixed_rules
        COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --target test_harness_mixed_rules)
    set_tests_properties(harness/mixed_rules PROPERTIES RUN_SERIAL ON PASS_REGULAR_EXPRESSION
        "ts_this_code_needs_the_library_built_with_TS_ENABLED_RULES_(access_rank|deadlock_net)")
endif()

get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT} SKIP_RETURN_CODE 77)
