# musl on a glibc host.
set(CMAKE_C_COMPILER musl-gcc)

set(ts_toolchain musl)
include("${CMAKE_CURRENT_LIST_DIR}/cross_check.cmake")
