# The audit library, and the target ts::audit that brings it to a program with its compiler flags.
include("${PROJECT_SOURCE_DIR}/cmake/audit.cmake")

ts_audit_obstacle(obstacle ${TS_SAFETY_CHECKS})
ts_add_audit_target("${obstacle}" ts_audit "${CMAKE_CURRENT_SOURCE_DIR}/prelude.h" GLOBAL)
if(obstacle)
    message(STATUS "ts: no ts::audit, because ${obstacle}")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ts_audit ${sources})
target_link_libraries(ts_audit PUBLIC ts PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(ts_audit PRIVATE _GNU_SOURCE)
# It reads ts's structs, so it must see them as ts does.
target_include_directories(ts_audit PRIVATE "$<TARGET_PROPERTY:ts,INCLUDE_DIRECTORIES>")
target_include_directories(ts_audit SYSTEM PRIVATE "$<TARGET_PROPERTY:ts_internal,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>")
target_compile_definitions(ts_audit PRIVATE "$<TARGET_PROPERTY:ts,COMPILE_DEFINITIONS>")
target_compile_options(ts_audit PRIVATE "$<TARGET_PROPERTY:ts_internal,INTERFACE_COMPILE_OPTIONS>")
set_target_properties(ts_audit PROPERTIES
    OUTPUT_NAME ts-audit
    EXPORT_NAME audit_runtime
    ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(BUILD_SHARED_LIBS)
    # It reads ts's own structs, so even a patch release is another ABI.
    set_target_properties(ts_audit PROPERTIES SOVERSION ${PROJECT_VERSION} INSTALL_RPATH "$ORIGIN")
endif()
if(NOT TS_INSTALL)
    set_target_properties(ts_audit PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# It runs at every load and store, so it is optimised even in a debug build.
# It defines malloc, so the compiler must not reason about that.
target_compile_options(ts_audit PRIVATE -O2 -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-free)
# C++'s exceptions pass through its pthread_once. A compiler that is wrapped for musl may have no unwinder that links.
check_symbol_exists(_Unwind_Backtrace unwind.h TS_HAVE_UNWINDER)
if(TS_HAVE_UNWINDER)
    set_property(SOURCE threads.c PROPERTY COMPILE_OPTIONS -fexceptions)
    set_property(SOURCE blocks.c PROPERTY COMPILE_DEFINITIONS TSI_HAVE_UNWINDER)
endif()
if(TS_IS_X86_64)
    set_property(SOURCE atomics.c PROPERTY COMPILE_OPTIONS -mcx16)
    # With the default dialect, each hook would save its registers to find a thread-local.
    include(CheckCCompilerFlag)
    check_c_compiler_flag(-mtls-dialect=gnu2 TS_HAVE_TLS_DESCRIPTORS)
    target_compile_options(ts_audit PRIVATE $<$<BOOL:${TS_HAVE_TLS_DESCRIPTORS}>:-mtls-dialect=gnu2>)
endif()
