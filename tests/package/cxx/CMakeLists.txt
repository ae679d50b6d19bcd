cmake_minimum_required(VERSION 3.18)
project(cxx CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON) # or warnings from the macros would be hidden

find_package(ts REQUIRED)
file(GLOB sources calls/*.cpp)
foreach(source IN LISTS sources ITEMS exceptions.cpp)
    get_filename_component(program "${source}" NAME_WE)
    add_executable(${program} "${source}")
    target_link_libraries(${program} PRIVATE ts::ts)
endforeach()
