option(TS_REQUIRE_BOEHM "Fail if the sample for the Boehm collector cannot be built" OFF)

# ThreadSanitizer holds back the signal with which the collector stops a thread.
if(CMAKE_C_FLAGS MATCHES "-fsanitize=[^ ]*thread")
    message(STATUS "samples: no collected_tasks, since the collector does not work under ThreadSanitizer")
    return()
endif()

# A cross build, or one against another C library, may find the host's copy; so try linking it.
include(CheckCSourceCompiles)
find_path(TS_BOEHM_INCLUDE_DIR gc/gc_mark.h)
find_library(TS_BOEHM_LIBRARY gc)
if(UNIX AND TS_BOEHM_INCLUDE_DIR AND TS_BOEHM_LIBRARY)
    set(CMAKE_REQUIRED_INCLUDES "${TS_BOEHM_INCLUDE_DIR}")
    set(CMAKE_REQUIRED_LIBRARIES "${TS_BOEHM_LIBRARY}" Threads::Threads)
    set(CMAKE_REQUIRED_QUIET ON)
    check_c_source_compiles([[
        #define GC_THREADS
        #include <gc/gc.h>
        int main(void) { struct GC_stack_base base; return !GC_get_my_stackbottom(&base); }]] TS_BOEHM_LINKS)
endif()

if(NOT TS_BOEHM_LINKS)
    if(TS_REQUIRE_BOEHM)
        message(FATAL_ERROR "TS_REQUIRE_BOEHM is on, but the Boehm collector 8.2 (libgc-dev) was not found")
    endif()
    message(STATUS "samples: no collected_tasks, since the Boehm collector 8.2 was not found")
    return()
endif()

add_executable(collected_tasks collected_tasks.c boehm_glue.c)
set_target_properties(collected_tasks PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/..")
# The collector could stop a thread that holds a lock of audit's, and then need that lock itself.
set_target_properties(collected_tasks PROPERTIES TS_UNAUDITABLE ON)
target_include_directories(collected_tasks SYSTEM PRIVATE "${TS_BOEHM_INCLUDE_DIR}")
target_link_libraries(collected_tasks PRIVATE ts::ts ${CMAKE_REQUIRED_LIBRARIES})
foreach(workers 0 2)
    add_sample_test(boehm.${workers} collected_tasks ${workers})
endforeach()
if(TS_BUILD_TESTS)
    set_tests_properties(sample.boehm.0 sample.boehm.2 PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=0)
endif()
