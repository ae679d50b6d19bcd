set(preprocessor "")
if(CMAKE_C_COMPILER_ID STREQUAL "MSVC")
    set(preprocessor /Zc:preprocessor)
endif()
add_compile_options(${preprocessor})

# The code of the docs becomes part of test_typed, and the README's program must be the sample that is run.
# It is extracted while configuring, so that clang-tidy finds it without a build.
set(pages guide.md graphs.md entities.md overlap.md tasks.md threads.md)
list(TRANSFORM pages PREPEND "${PROJECT_SOURCE_DIR}/docs/")
set(extract "${CMAKE_CURRENT_SOURCE_DIR}/extract_code.cmake")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} "${extract}")
execute_process(COMMAND "${CMAKE_COMMAND}" "-DPAGES=${pages}" "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/docs.inc"
    -P "${extract}" COMMAND_ERROR_IS_FATAL ANY)
add_test(NAME typed/readme COMMAND "${CMAKE_COMMAND}" "-DPAGES=${PROJECT_SOURCE_DIR}/README.md"
    "-DSAME_AS=${PROJECT_SOURCE_DIR}/samples/hello.c" -P "${extract}")

add_executable(test_typed typed.c docs.c)
target_include_directories(test_typed PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(test_typed PRIVATE ts_test_support)
foreach(file typed docs)
    add_test(NAME typed/${file} COMMAND test_typed ${file}.c)
    set_tests_properties(typed/${file} PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT})
endforeach()

function(add_mistakes_test name compiler)
    if(MSVC)
        set(flags -DCOMMON=/Zs "-DSTRICT=/W4 /WX")
    else()
        set(flags -DCOMMON=-fsyntax-only "-DSTRICT=-pedantic-errors -Wall -Wextra -Wshadow -Wconversion -Werror")
    endif()
    add_test(NAME typed/${name} COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${compiler}" "-DLANGUAGE=${ARGN}" ${flags}
        "-DINCLUDE=${PROJECT_SOURCE_DIR}/include" -P "${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cmake")
endfunction()

add_mistakes_test(mistakes_in_c "${CMAKE_C_COMPILER}" ${CMAKE_C11_STANDARD_COMPILE_OPTION} ${preprocessor})

if(CMAKE_CXX_COMPILER)
    set(as_cplusplus -xc++)
    if(MSVC)
        set(as_cplusplus /TP)
    endif()
    add_mistakes_test(mistakes_in_cplusplus "${CMAKE_CXX_COMPILER}" ${CMAKE_CXX17_STANDARD_COMPILE_OPTION}
        ${as_cplusplus} ${preprocessor})
    if(TS_TESTS_LINK_CXX)
        add_executable(test_typed_cplusplus cplusplus.cpp)
        target_compile_features(test_typed_cplusplus PRIVATE cxx_std_17)
        target_link_libraries(test_typed_cplusplus PRIVATE ts::ts)
        add_test(NAME typed/cplusplus COMMAND test_typed_cplusplus)
        set_tests_properties(typed/cplusplus PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT})
    endif()
endif()
