# Finds the headers of libatomic_ops, and gives them to ts_internal.
#
# They are the same for every target, so a cross build may use the host's. They are copied so that the
# host's other headers do not come along.
find_path(TS_ATOMIC_OPS_INCLUDE_DIR atomic_ops.h PATHS /usr/include /usr/local/include CMAKE_FIND_ROOT_PATH_BOTH
    DOC "The folder that holds atomic_ops.h")
if(NOT EXISTS "${TS_ATOMIC_OPS_INCLUDE_DIR}/atomic_ops.h")
    message(FATAL_ERROR "Building ts needs the headers of libatomic_ops: libatomic-ops-dev on Debian and Ubuntu, "
        "libatomic_ops-devel on Fedora, libatomic-ops in vcpkg. Or set TS_ATOMIC_OPS_INCLUDE_DIR.")
endif()
file(COPY "${TS_ATOMIC_OPS_INCLUDE_DIR}/atomic_ops.h" "${TS_ATOMIC_OPS_INCLUDE_DIR}/atomic_ops"
    DESTINATION "${PROJECT_BINARY_DIR}/atomic_ops" FOLLOW_SYMLINK_CHAIN)
target_include_directories(ts_internal SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/atomic_ops")
