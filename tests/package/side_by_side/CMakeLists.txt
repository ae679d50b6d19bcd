cmake_minimum_required(VERSION 3.18)
project(side_by_side C)

find_package(ts REQUIRED COMPONENTS checked shipping)
add_executable(consumer ../main.c ../consumer.c)
target_link_libraries(consumer PRIVATE $<IF:$<CONFIG:Release>,ts::shipping,ts::checked>)
