# Each of these is a program of its own, since it is about a whole process.
add_library(ts_test_host STATIC "${PROJECT_SOURCE_DIR}/src/platform/host_$<IF:$<BOOL:${WIN32}>,windows,posix>.c")
target_link_libraries(ts_test_host PUBLIC ts_platform ${CMAKE_DL_LIBS})

function(add_fault_test name)
    add_test(NAME faults/${name} COMMAND ${ARGN})
    set_tests_properties(faults/${name} PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT} SKIP_RETURN_CODE 77)
endfunction()

function(add_heavy_fault_test name)
    add_fault_test(${name} ${ARGN})
    set_tests_properties(faults/${name} PROPERTIES TIMEOUT 600 LABELS heavy)
endfunction()

add_executable(endings endings.c traffic.c)
target_link_libraries(endings PRIVATE ts ts_test_host)
foreach(ending exit exit_in_task)
    add_fault_test(${ending} endings ${ending})
endforeach()
# qemu fails an assertion of its own when the child of a threaded process starts a thread.
if(NOT CMAKE_CROSSCOMPILING_EMULATOR)
    add_fault_test(fork endings fork)
endif()

if(TS_IS_LINUX)
    add_executable(guards guards.c)
    target_link_libraries(guards PRIVATE ts_test_host)
    add_fault_test(guards_are_wide guards wide)
    # An emulator ignores these limits, and a sanitizer cannot work within them.
    if(NOT CMAKE_CROSSCOMPILING_EMULATOR AND NOT CMAKE_C_FLAGS MATCHES "sanitize=")
        foreach(limit address_space data)
            add_fault_test(guards_fit_${limit} guards ${limit})
        endforeach()
    endif()
endif()

# A program that is linked statically can load nothing.
if(NOT CMAKE_EXE_LINKER_FLAGS MATCHES "-static( |$)" OR WIN32)
    add_library(plugin MODULE traffic.c)
    target_link_libraries(plugin PRIVATE ts)
    target_link_options(plugin PRIVATE $<$<BOOL:${MINGW}>:-static-libgcc>)
    add_executable(reload reload.c)
    target_link_libraries(reload PRIVATE ts_test_host)
    add_dependencies(reload plugin)
    add_fault_test(reload reload $<TARGET_FILE:plugin>)
endif()

# --wrap needs calls from one object file to another, in one link.
if(TS_IS_LINUX AND NOT CMAKE_CROSSCOMPILING_EMULATOR AND NOT BUILD_SHARED_LIBS AND NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    add_executable(refusals refusals.c scenario.c "${PROJECT_SOURCE_DIR}/src/platform/process_posix.c")
    target_link_libraries(refusals PRIVATE ts ts_internal)
    foreach(call cache_init cache_refill block_allocate_uncached context_create context_destroy
            os_thread_start os_thread_join os_lower_thread_priority)
        target_link_options(refusals PRIVATE LINKER:--wrap=tsi_${call})
    endforeach()
    foreach(resource stack thread)
        add_fault_test(refuse_${resource} refusals ${resource})
    endforeach()
    if(TS_BUILD_HEAVY_TESTS)
        foreach(resource allocator block)
            add_heavy_fault_test(refuse_${resource} refusals ${resource})
        endforeach()
        add_executable(sleep_race sleep_race.c)
        target_link_libraries(sleep_race PRIVATE ts ts_internal)
        target_link_options(sleep_race PRIVATE LINKER:--wrap=tsi_os_now)
        add_heavy_fault_test(sleep_race sleep_race)
        set_tests_properties(faults/sleep_race PROPERTIES RUN_SERIAL ON)
    endif()
endif()

if(TS_BUILD_HEAVY_TESTS AND TS_IS_LINUX AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_C_FLAGS MATCHES "sanitize=")
    find_program(TS_VALGRIND valgrind REQUIRED)
    add_heavy_fault_test(valgrind "${TS_VALGRIND}" --quiet --error-exitcode=1 --leak-check=full --fair-sched=yes
        --errors-for-leak-kinds=definite,indirect $<TARGET_FILE:stress> --seconds=10)

    if(TS_IS_X86_64 AND CMAKE_BUILD_TYPE MATCHES "Debug|RelWithDebInfo")
        find_program(TS_GDB gdb REQUIRED)
        add_executable(debuggee debuggee.c)
        target_link_libraries(debuggee PRIVATE ts ts_internal)
        add_heavy_fault_test(debugger "${CMAKE_COMMAND}" -DGDB=${TS_GDB} -DPROGRAM=$<TARGET_FILE:debuggee>
            -DSCRIPT=${PROJECT_SOURCE_DIR}/cmake/package/ts-gdb.py -P "${CMAKE_CURRENT_SOURCE_DIR}/debugger.cmake")
    endif()
endif()
