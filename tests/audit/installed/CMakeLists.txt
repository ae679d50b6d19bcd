cmake_minimum_required(VERSION 3.18)
project(audited C)

find_package(ts REQUIRED)
add_executable(game game.c)
target_link_libraries(game PRIVATE ts::audit)
target_link_options(game PRIVATE ${GAME_LINK_OPTIONS})

add_executable(own_names own_names.c own_names_caller.c)
target_link_libraries(own_names PRIVATE ts::audit)
target_compile_definitions(own_names PRIVATE _FILE_OFFSET_BITS=64)
target_compile_options(own_names PRIVATE -O0 -Wall -Wextra -Wpedantic -Werror)

if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
endif()
# Modules are incomplete in older compilers.
if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12) OR
   CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 19)
    add_executable(unit unit.cppm)
    set_source_files_properties(unit.cppm PROPERTIES LANGUAGE CXX)
    target_link_libraries(unit PRIVATE ts::audit)
    target_compile_options(unit PRIVATE -std=c++20 -Wall -Wextra -Werror
        "$<$<CXX_COMPILER_ID:GNU>:-xc++;-fmodules-ts;-Mno-modules>" "$<$<CXX_COMPILER_ID:Clang>:-xc++-module>")
endif()
