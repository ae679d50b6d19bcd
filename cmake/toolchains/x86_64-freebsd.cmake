# FreeBSD on x86-64 from Linux. It links, and nothing runs the result.
set(CMAKE_SYSTEM_NAME FreeBSD)
set(CMAKE_SYSTEM_PROCESSOR amd64)

set(ts_zig_target x86_64-freebsd)
include("${CMAKE_CURRENT_LIST_DIR}/zig.cmake")
