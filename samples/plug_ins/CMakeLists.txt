# It needs a loader that unloads. musl's dlclose does nothing, and a static program on POSIX has no loader.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_QUIET ON)
if(WIN32)
    set(loader loader_windows.c)
elseif(NOT CMAKE_EXE_LINKER_FLAGS MATCHES "(^| )-static(-pie)?( |$)" AND NOT CMAKE_C_FLAGS MATCHES "(^| )-static( |$)")
    check_symbol_exists(__GLIBC__ stdio.h TS_HAVE_GLIBC)
    if(TS_HAVE_GLIBC OR CMAKE_SYSTEM_NAME MATCHES "^(Darwin|FreeBSD)$")
        set(loader loader_posix.c)
    endif()
endif()
if(NOT loader)
    message(STATUS "samples: no plug_in_host, since this build cannot unload modules")
    return()
endif()

# The generator expression keeps a multi-config generator from adding a folder of its own.
set(folder "${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>")

add_executable(plug_in_host host.c ${loader})
if(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY) # which is set where it must be beside the DLL
    set_target_properties(plug_in_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/..")
endif()
target_compile_definitions(plug_in_host PRIVATE "PLUG_IN_FOLDER=\"${folder}\"")
target_link_libraries(plug_in_host PRIVATE ts::ts ${CMAKE_DL_LIBS})
add_sample_test(plug_ins plug_in_host)

# A plug-in links ts even if it calls none of it, since the headers ask for a symbol that says which build it is.
function(add_plug_in name source)
    add_library(plug_in_${name} MODULE ${source})
    set_target_properties(plug_in_${name} PROPERTIES
        PREFIX "" OUTPUT_NAME ${name} SUFFIX .module LIBRARY_OUTPUT_DIRECTORY "${folder}" C_VISIBILITY_PRESET hidden)
    target_compile_definitions(plug_in_${name} PRIVATE ${ARGN})
    target_link_libraries(plug_in_${name} PRIVATE ts::ts)
    if(MINGW)
        target_link_options(plug_in_${name} PRIVATE -static-libgcc)
    endif()
    add_dependencies(plug_in_host plug_in_${name})
endfunction()

add_plug_in(camera camera.c)
foreach(version 1 2 3)
    add_plug_in(engine_${version} engine.c VERSION=${version})
endforeach()
