cmake_minimum_required(VERSION 3.18)
project(installed C)

find_package(ts ${VERSION} REQUIRED ${COMPONENTS})
add_executable(consumer ../main.c ../consumer.c)
target_link_libraries(consumer PRIVATE ts::ts)

get_target_property(needs ts::ts INTERFACE_LINK_LIBRARIES)
if(needs AND NOT needs MATCHES "^.<LINK_ONLY:(Threads::Threads|synchronization)>$")
    message(FATAL_ERROR "ts::ts needs more than threads: ${needs}")
endif()
