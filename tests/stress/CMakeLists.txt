# stress runs against the library as it is built. stress_delayed has a copy of its own, compiled with delays.h.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(stress_steps OBJECT ${sources})
target_include_directories(stress_steps PUBLIC . "$<TARGET_PROPERTY:ts,INTERFACE_INCLUDE_DIRECTORIES>")
target_compile_definitions(stress_steps PUBLIC "$<TARGET_PROPERTY:ts,INTERFACE_COMPILE_DEFINITIONS>")
target_link_libraries(stress_steps PUBLIC ts_platform $<$<NOT:$<BOOL:${WIN32}>>:m>)

add_executable(stress)
target_link_libraries(stress PRIVATE stress_steps ts)
add_test(NAME stress/plain COMMAND stress --seconds=1)
set_tests_properties(stress/plain PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT})

if(NOT TS_BUILD_HEAVY_TESTS OR MSVC OR BUILD_SHARED_LIBS)
    return()
endif()

get_target_property(engine ts SOURCES)
list(FILTER engine INCLUDE REGEX "^[a-z_/]+\\.c$")
list(TRANSFORM engine PREPEND "${PROJECT_SOURCE_DIR}/src/")
set_source_files_properties(${engine} PROPERTIES
    COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/delays/delays.h")
add_executable(stress_delayed ${engine} delays/delays.c)
target_link_libraries(stress_delayed PRIVATE stress_steps)
add_test(NAME stress/delayed COMMAND stress_delayed --seconds=15)
set_tests_properties(stress/delayed PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT} LABELS heavy)
