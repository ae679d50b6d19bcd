cmake_minimum_required(VERSION 3.18)
project(audited C)

find_package(ts REQUIRED)
add_executable(game game.c)
target_link_libraries(game PRIVATE ts::audit)
target_link_options(game PRIVATE ${GAME_LINK_OPTIONS})
