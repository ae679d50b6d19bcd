# game_frame's world and systems, without its program.
set(game "${PROJECT_SOURCE_DIR}/samples/game_frame")
file(GLOB systems CONFIGURE_DEPENDS "${game}/*.c")
list(FILTER systems EXCLUDE REGEX "/(main|options|tracing)\\.c$")
add_executable(bench_background main.c ${systems})
target_include_directories(bench_background PRIVATE "${PROJECT_SOURCE_DIR}/samples")
target_link_libraries(bench_background PRIVATE bench_with_ts)
