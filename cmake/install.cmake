# Each flavour installs under names of its own, so the two can share a prefix. The plain names (libts.a,
# ts.pc, ts::ts, the default in export.h) mean the checked one if it is there, whichever came first.
#
# Likewise each configuration has a file of its own, which CMake links. The names that say no configuration
# mean the latest install; but of a multi-config build they mean Release if that is there.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(templates "${CMAKE_CURRENT_LIST_DIR}/package")
set(generated "${PROJECT_BINARY_DIR}/package")
set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/ts")
if(BUILD_SHARED_LIBS)
    set(archive_subdir "")
    set(archive_dir "${CMAKE_INSTALL_LIBDIR}")
else()
    set(archive_subdir "/ts/${TS_FLAVOUR}")
    set(archive_dir "${CMAKE_INSTALL_LIBDIR}${archive_subdir}/$<LOWER_CASE:$<IF:$<BOOL:$<CONFIG>>,$<CONFIG>,noconfig>>")
endif()

install(TARGETS ts EXPORT ts
    ARCHIVE DESTINATION "${archive_dir}"
    RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}"
    INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
if(TARGET ts_audit)
    install(TARGETS ts_audit EXPORT ts ARCHIVE DESTINATION "${archive_dir}")
    install(FILES src/audit/prelude.h DESTINATION "${config_dir}/audit")
    install(DIRECTORY src/audit/shims DESTINATION "${config_dir}/audit")
endif()
install(FILES cmake/audit.cmake DESTINATION "${config_dir}" RENAME ts-audit.cmake)
install(DIRECTORY include/ts TYPE INCLUDE PATTERN export.h EXCLUDE)

install(FILES "${templates}/ts-gdb.py" DESTINATION "${CMAKE_INSTALL_DATADIR}/ts")
install(FILES LICENSE TYPE DOC)
install(FILES cmake/notices/libatomic_ops.txt DESTINATION "${CMAKE_INSTALL_DOCDIR}/notices")
get_property(traces GLOBAL PROPERTY TS_STACK_TRACES)
if(traces STREQUAL "libbacktrace")
    install(FILES cmake/notices/libbacktrace.txt DESTINATION "${CMAKE_INSTALL_DOCDIR}/notices")
endif()

# find_package
install(EXPORT ts NAMESPACE ts:: FILE ts-${TS_FLAVOUR}-targets.cmake DESTINATION "${config_dir}")
# A program that was written for any release from this one on still compiles. Raise it when that stops being so.
set(oldest_compatible 0.1)
write_basic_package_version_file("${generated}/same-major.cmake" COMPATIBILITY SameMajorVersion)
file(READ "${generated}/same-major.cmake" same_major)
configure_file("${templates}/ts-config-version.cmake.in" "${generated}/ts-config-version.cmake" @ONLY)
install(FILES "${templates}/ts-config.cmake" "${generated}/ts-config-version.cmake" DESTINATION "${config_dir}")

# pkg-config, with paths relative to the file so that the prefix can move
file(RELATIVE_PATH pc_includedir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
if(BUILD_SHARED_LIBS)
    set(pc_cflags " -DTS_SHARED")
    set(pc_libs "")
else()
    set(pc_cflags "")
    list(TRANSFORM TS_PLATFORM_LIBRARIES PREPEND -l OUTPUT_VARIABLE pc_libs)
    list(TRANSFORM pc_libs REPLACE -lThreads::Threads -pthread)
    list(JOIN pc_libs " " pc_libs)
endif()
if(TS_RULES_DEFINITION)
    string(APPEND pc_cflags " -D${TS_RULES_DEFINITION}")
endif()
foreach(option IN LISTS TS_USER_COMPILE_OPTIONS)
    string(APPEND pc_cflags " ${option}")
endforeach()
configure_file("${templates}/ts.pc.in" "${generated}/ts.pc.in" @ONLY)
file(GENERATE OUTPUT "${generated}/ts-$<CONFIG>.pc" INPUT "${generated}/ts.pc.in")

# The plain names
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/ts/export.h)
file(READ include/ts/export.h export_h)
string(REPLACE "#define TS_SAFETY_CHECKS 1" "#define TS_SAFETY_CHECKS ${TS_CHECKS_VALUE}" export_h "${export_h}")
if(TS_RULES_DEFINITION)
    # Only for this flavour, since the other may share the header.
    string(REPLACE "#define TS_ENABLED_RULES TS_DEFAULT_RULES_" "#define TS_ENABLED_RULES \
(!TS_SAFETY_CHECKS == !${TS_CHECKS_VALUE} ? ${TS_RULES_VALUE}U : TS_DEFAULT_RULES_)" export_h "${export_h}")
endif()
file(WRITE "${generated}/export.h" "${export_h}")
get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
configure_file("${templates}/plain_names.cmake.in" "${generated}/plain_names.cmake" @ONLY)
install(CODE "set(ts_library [[$<TARGET_FILE:ts>]])
    set(ts_configuration [[$<CONFIG>]])
    include([[${generated}/plain_names.cmake]])")

if(PROJECT_IS_TOP_LEVEL)
    if(WIN32)
        set(CPACK_GENERATOR ZIP)
    else()
        set(CPACK_GENERATOR TGZ)
    endif()
    string(TOLOWER "ts-${PROJECT_VERSION}-${TS_FLAVOUR}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}"
        CPACK_PACKAGE_FILE_NAME)
    set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
    set(CPACK_SOURCE_GENERATOR TGZ)
    set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "^${PROJECT_SOURCE_DIR}/build/")
    set(CPACK_VERBATIM_VARIABLES ON)
    include(CPack)
endif()
