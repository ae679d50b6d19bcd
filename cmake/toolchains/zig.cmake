# Compiles and links with Zig's Clang, which carries other systems' headers and library stubs. `zig` must be on the
# PATH. The including file sets ts_zig_target.
find_program(TS_ZIG zig REQUIRED)
set(CMAKE_C_COMPILER "${TS_ZIG}" cc -target ${ts_zig_target})
set(CMAKE_C_COMPILER_LAUNCHER "") # Zig has a cache of its own
set(CMAKE_AR "${TS_ZIG}")
set(CMAKE_C_ARCHIVE_CREATE "<CMAKE_AR> ar qcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_APPEND "<CMAKE_AR> ar qs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")

# Nothing of the host's is of use, so every search is confined to a folder that has no libraries.
set(CMAKE_FIND_ROOT_PATH "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
