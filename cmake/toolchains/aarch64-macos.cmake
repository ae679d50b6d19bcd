# macOS on Apple silicon from Linux. It links, and nothing runs the result.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)

set(ts_zig_target aarch64-macos)
include("${CMAKE_CURRENT_LIST_DIR}/zig.cmake")
