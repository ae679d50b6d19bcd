# macOS on Intel from Linux. It links, and nothing runs the result.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR x86_64)

set(ts_zig_target x86_64-macos)
include("${CMAKE_CURRENT_LIST_DIR}/zig.cmake")
