# 64-bit Windows from Linux, run under Wine.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
if(NOT CMAKE_C_COMPILER)
    set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)
endif()
set(CMAKE_C_COMPILER_TARGET x86_64-w64-mingw32) # for Clang
find_program(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++) # optional
set(CMAKE_CROSSCOMPILING_EMULATOR wine)
set(CMAKE_FIND_ROOT_PATH /usr/x86_64-w64-mingw32)

# The compiler's own DLLs are not on Wine's path.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)

set(ts_toolchain mingw)
include("${CMAKE_CURRENT_LIST_DIR}/cross_check.cmake")
