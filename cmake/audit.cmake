# Defines the target ts::audit, for ts's own build and for an installed package alike. What matters is
# the compiler and the flags of the project that uses it, so the target is made and never exported.

# Sets `result` to why code compiled here cannot be audited, or to "".
function(ts_audit_obstacle result have_checked_ts)
    set(obstacle "")
    string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
    foreach(language IN ITEMS C CXX)
        set(id "${CMAKE_${language}_COMPILER_ID}")
        set(version "${CMAKE_${language}_COMPILER_VERSION}")
        if(id AND NOT ((id STREQUAL "GNU" AND version VERSION_GREATER_EQUAL 11) OR
                       (id STREQUAL "Clang" AND version VERSION_GREATER_EQUAL 14)))
            set(obstacle "it needs GCC 11 or Clang 14 or later")
        elseif("${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${config}}" MATCHES "-fsanitize=")
            set(obstacle "it cannot be combined with a sanitizer")
        endif()
    endforeach()
    if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
        set(obstacle "it needs 64-bit Linux")
    elseif(NOT have_checked_ts)
        set(obstacle "it needs a checked ts and this one is Shipping")
    endif()
    set(${result} "${obstacle}" PARENT_SCOPE)
endfunction()

# A usage requirement that stops the generation, quoting the obstacle, for just the targets that link
# ts::audit. CMake has no expression for an error, but an unknown one has that effect.
function(ts_audit_refusal result obstacle)
    set(${result} "$<ts - audit is not available because ${obstacle}>" PARENT_SCOPE)
endfunction()

# Also sets TS_AUDIT_AVAILABLE. `runtime` is the library, which need not exist if there is an obstacle.
function(ts_add_audit_target obstacle runtime prelude)
    add_library(ts::audit INTERFACE IMPORTED ${ARGN})
    if(obstacle)
        ts_audit_refusal(refusal "${obstacle}")
        target_compile_options(ts::audit INTERFACE "${refusal}")
        set(TS_AUDIT_AVAILABLE FALSE CACHE INTERNAL "Whether a target can link ts::audit")
        return()
    endif()
    set(TS_AUDIT_AVAILABLE TRUE CACHE INTERNAL "Whether a target can link ts::audit")

    # -fsanitize=thread is given only to the compiler, so no sanitizer's runtime is linked. LTO would
    # instrument too late, and a tail call would hide the line of a memcpy.
    set(common -fsanitize=thread -U__SANITIZE_THREAD__ -fno-lto -g -fno-optimize-sibling-calls)
    # C++ gets the prelude from a shim, which is a header that stands before the system's of that name.
    target_compile_options(ts::audit INTERFACE "$<$<COMPILE_LANGUAGE:C>:SHELL:-include \"${prelude}\">")
    get_filename_component(home "${prelude}" DIRECTORY)
    list(APPEND common "-isystem${home}/shims")
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
        list(APPEND common "-isystem${home}/shims/x86")
    endif()
    # A call that the prelude renames must stay a call, and of that function.
    file(STRINGS "${prelude}" renamings REGEX "^ *TS_AUDIT_(DECLARED|EMITTED)_")
    string(REGEX MATCHALL "\\([a-z][a-z_]*\\)" names "${renamings}")
    list(TRANSFORM names REPLACE "\\((.*)\\)" "-fno-builtin-\\1")
    list(APPEND common ${names})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${prelude}")
    set(GNU --param=tsan-instrument-func-entry-exit=0 -Wno-tsan)
    # Clang leaves out the hooks of wide vectors.
    set(Clang -fno-sanitize-thread-func-entry-exit -fno-vectorize -fno-slp-vectorize)
    foreach(id IN ITEMS GNU Clang)
        set(applies "$<OR:$<COMPILE_LANG_AND_ID:C,${id}>,$<COMPILE_LANG_AND_ID:CXX,${id}>>")
        foreach(option IN LISTS common ${id})
            target_compile_options(ts::audit INTERFACE "$<${applies}:${option}>")
        endforeach()
    endforeach()

    ts_audit_refusal(refusal "it cannot be combined with a sanitizer")
    target_compile_options(ts::audit INTERFACE
        "$<$<BOOL:$<FILTER:$<TARGET_PROPERTY:LINK_OPTIONS>,INCLUDE,-fsanitize=>>:${refusal}>")
    # Both flavours may be installed side by side.
    ts_audit_refusal(refusal "it needs a checked ts and the target links a Shipping one")
    target_compile_options(ts::audit INTERFACE
        "$<$<IN_LIST:TS_SAFETY_CHECKS=0,$<TARGET_PROPERTY:COMPILE_DEFINITIONS>>:${refusal}>")
    target_compile_definitions(ts::audit INTERFACE TS_AUDIT=1)
    target_link_libraries(ts::audit INTERFACE ${runtime})
endfunction()
