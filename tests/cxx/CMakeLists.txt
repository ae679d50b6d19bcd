if(NOT TS_TESTS_LINK_CXX)
    return()
endif()

set(TS_CXX_STANDARD 17 CACHE STRING "The C++ standard that the tests of ts/ts.hpp are built with")

set(page "${PROJECT_SOURCE_DIR}/docs/cxx.md")
set(extract "${PROJECT_SOURCE_DIR}/tests/typed/extract_code.cmake")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}" "${extract}")
execute_process(COMMAND "${CMAKE_COMMAND}" "-DPAGES=${page}" -DFENCE=cpp "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/guide.inc"
    -P "${extract}" COMMAND_ERROR_IS_FATAL ANY)

# One program has files of both kinds, as an engine may.
set(files objects tasks frames without_exceptions)
list(TRANSFORM files APPEND .cpp OUTPUT_VARIABLE sources)
add_executable(test_cxx ${sources} guide.cpp support.cpp)
set_target_properties(test_cxx PROPERTIES CXX_STANDARD ${TS_CXX_STANDARD} CXX_EXTENSIONS OFF)
target_include_directories(test_cxx PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(test_cxx PRIVATE ts_test_support)
if(MSVC)
    target_compile_options(test_cxx PRIVATE /Zc:preprocessor)
    set_source_files_properties(without_exceptions.cpp PROPERTIES COMPILE_OPTIONS /EHs-c-)
else()
    target_compile_options(test_cxx PRIVATE -Wall -Wextra -Wpedantic -Wshadow)
    set_source_files_properties(without_exceptions.cpp PROPERTIES COMPILE_OPTIONS "-fno-exceptions;-fno-rtti")
endif()
foreach(file IN LISTS files ITEMS guide)
    add_test(NAME cxx/${file} COMMAND test_cxx ${file}.cpp)
    set_tests_properties(cxx/${file} PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT})
endforeach()

if(NOT MSVC)
    add_test(NAME cxx/mistakes COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" -DSTANDARD=${TS_CXX_STANDARD}
        "-DINCLUDE=${PROJECT_SOURCE_DIR}/include" -P "${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cmake")
endif()

if(TS_AUDIT_AVAILABLE)
    add_executable(test_cxx_audited guide.cpp support.cpp)
    set_target_properties(test_cxx_audited PROPERTIES CXX_STANDARD ${TS_CXX_STANDARD})
    target_compile_options(test_cxx_audited PRIVATE -O0) # It compiles sooner, and keeps every access.
    target_include_directories(test_cxx_audited PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
    target_link_libraries(test_cxx_audited PRIVATE ts_test_support ts::audit)
    add_test(NAME cxx/audited COMMAND test_cxx_audited)
    set_tests_properties(cxx/audited PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT})
endif()
