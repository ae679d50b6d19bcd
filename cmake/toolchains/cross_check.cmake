# Points a cross build at the Check that `sh cmake/dev.sh check TOOLCHAIN` built for it, and away from
# the host's libraries. The including file sets ts_toolchain.
cmake_path(SET ts_check_prefix NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../build/check/${ts_toolchain}")
list(APPEND CMAKE_FIND_ROOT_PATH "${ts_check_prefix}")
list(APPEND CMAKE_PREFIX_PATH "${ts_check_prefix}")
set(ENV{PKG_CONFIG_LIBDIR} "${ts_check_prefix}/lib/pkgconfig")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
