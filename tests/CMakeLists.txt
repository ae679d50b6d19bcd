# Every .c file in a folder joins that folder's executable, test_FOLDER, and is one ctest test,
# FOLDER/FILE. A folder with a CMakeLists.txt builds itself, and may link ts_test_support, which
# brings main, or just ts_check. support/test.h says how to write a test and run it alone.

# The one place that finds Check. A cross build points PKG_CONFIG_LIBDIR at its own copy.
find_package(PkgConfig REQUIRED)
pkg_check_modules(Check REQUIRED IMPORTED_TARGET check)
add_library(ts_check INTERFACE)
target_link_libraries(ts_check INTERFACE PkgConfig::Check)

set(TS_TEST_TIMEOUT 120 CACHE STRING "Seconds after which ctest stops one test file")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(ts_test_support STATIC ${support_sources})
target_include_directories(ts_test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(ts_test_support PUBLIC ts ts_platform ts_check)
if(WIN32)
    target_sources(ts_test_support PRIVATE "${PROJECT_SOURCE_DIR}/src/platform/process_windows.c")
else()
    target_sources(ts_test_support PRIVATE "${PROJECT_SOURCE_DIR}/src/platform/process_posix.c")
    target_link_libraries(ts_test_support PUBLIC m)
    if(CMAKE_CROSSCOMPILING AND CMAKE_CROSSCOMPILING_EMULATOR)
        list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "\",\"" emulator)
        target_compile_definitions(ts_test_support PRIVATE "TSI_PROCESS_EMULATOR=\"${emulator}\",")
    endif()
endif()

function(ts_add_test_folder folder)
    file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.c")
    if(NOT sources)
        return()
    endif()
    add_executable(test_${folder} ${sources})
    target_link_libraries(test_${folder} PRIVATE ts_test_support)
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM stem)
        add_test(NAME ${folder}/${stem} COMMAND test_${folder} ${stem}.c)
        set_tests_properties(${folder}/${stem} PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT})
    endforeach()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
foreach(folder IN LISTS folders)
    if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
        add_subdirectory(${folder})
    elseif(NOT folder MATCHES "^(support|package|platform|typed)$")
        ts_add_test_folder(${folder})
    endif()
endforeach()
