# Turns libbacktrace.a into one object that shows only the functions ts calls, renamed to tsi_*. That
# object goes into libts.a, so users need no -lbacktrace and may link a libbacktrace of their own.
#
# Sets `object` to that file, or to nothing if any step fails, and `include_dir` to the header's folder.
function(ts_embed_libbacktrace object include_dir)
    set(${object} "" PARENT_SCOPE)
    if(NOT TS_LIBBACKTRACE OR NOT CMAKE_OBJCOPY OR NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
        return()
    endif()
    # A musl wrapper around the system's GCC would find the copy that was built for glibc.
    check_symbol_exists(__GLIBC__ stdio.h TS_IS_GLIBC)
    if(NOT TS_IS_GLIBC)
        return()
    endif()
    find_file(TS_LIBBACKTRACE_ARCHIVE libbacktrace.a PATHS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES}
        NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    cmake_path(GET TS_LIBBACKTRACE_ARCHIVE PARENT_PATH archive_dir)
    find_path(TS_LIBBACKTRACE_INCLUDE_DIR backtrace.h PATHS "${archive_dir}/include"
        ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    mark_as_advanced(TS_LIBBACKTRACE_ARCHIVE TS_LIBBACKTRACE_INCLUDE_DIR)
    if(NOT TS_LIBBACKTRACE_ARCHIVE OR NOT TS_LIBBACKTRACE_INCLUDE_DIR)
        return()
    endif()

    foreach(name backtrace_create_state backtrace_pcinfo backtrace_simple backtrace_syminfo)
        list(APPEND wanted -u ${name})
        # GNU's objcopy looks for the new name, and LLVM's for the old one.
        list(APPEND renames --redefine-sym ${name}=tsi_${name} -G tsi_${name} -G ${name})
    endforeach()
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/libbacktrace")
    file(MAKE_DIRECTORY "${folder}")
    # LLD 14 learns the architecture only from an object that is named on its own.
    execute_process(COMMAND "${CMAKE_AR}" x "${TS_LIBBACKTRACE_ARCHIVE}" state.o WORKING_DIRECTORY "${folder}"
        OUTPUT_QUIET ERROR_QUIET)
    execute_process(COMMAND "${CMAKE_LINKER}" -r ${wanted} state.o "${TS_LIBBACKTRACE_ARCHIVE}" -o merged.o
        WORKING_DIRECTORY "${folder}" RESULT_VARIABLE failed ERROR_QUIET)
    if(NOT failed)
        execute_process(COMMAND "${CMAKE_OBJCOPY}" ${renames} merged.o renamed.o
            WORKING_DIRECTORY "${folder}" RESULT_VARIABLE failed ERROR_QUIET)
    endif()
    if(failed)
        return()
    endif()
    file(COPY_FILE "${folder}/renamed.o" "${folder}/libbacktrace.o" ONLY_IF_DIFFERENT)

    # It has to be position-independent, and to need nothing but the C library.
    set(CMAKE_REQUIRED_LIBRARIES "${folder}/libbacktrace.o")
    set(CMAKE_REQUIRED_FLAGS -fPIC)
    set(CMAKE_REQUIRED_LINK_OPTIONS -shared -Wl,--no-undefined -fno-sanitize=all)
    include(CheckCSourceCompiles)
    check_c_source_compiles("int main(void) { return 0; }" TS_LIBBACKTRACE_LINKS)
    if(TS_LIBBACKTRACE_LINKS)
        set(${object} "${folder}/libbacktrace.o" PARENT_SCOPE)
        set(${include_dir} "${TS_LIBBACKTRACE_INCLUDE_DIR}" PARENT_SCOPE)
    endif()
endfunction()
