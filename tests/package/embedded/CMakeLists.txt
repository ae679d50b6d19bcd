# Builds ts as part of this project, from the folder SOURCE or the git URL REPOSITORY.
cmake_minimum_required(VERSION 3.21)
project(embedded C)
enable_testing()

if(REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(ts GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
    FetchContent_MakeAvailable(ts)
else()
    add_subdirectory("${SOURCE}" ts)
endif()

add_executable(consumer ../main.c ../consumer.c)
target_link_libraries(consumer PRIVATE ts::ts)

get_property(folders DIRECTORY "${ts_SOURCE_DIR}" PROPERTY SUBDIRECTORIES)
if(NOT folders STREQUAL "${ts_SOURCE_DIR}/src")
    message(FATAL_ERROR "ts builds more than its library: ${folders}")
endif()
