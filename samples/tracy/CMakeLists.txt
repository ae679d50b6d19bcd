# Tracy's client announces itself on the network as it starts, so this sample is not run as a test.
find_package(Tracy CONFIG QUIET)
if(NOT TARGET Tracy::TracyClient)
    message(STATUS "samples: no tracy, since Tracy's client library was not found")
    return()
endif()

# Before 0.14, Tracy's package does not give its version.
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
    include(CheckCXXSourceCompiles)
    set(CMAKE_REQUIRED_LIBRARIES Tracy::TracyClient)
    check_cxx_source_compiles([[
        #include <tracy/TracyC.h>
        int main() { return ___tracy_alloc_srcloc(0, "", 0, "", 0, 0) == 0; }]] TS_TRACY_IS_USABLE)
endif()
if(NOT TS_TRACY_IS_USABLE)
    message(STATUS "samples: no tracy, since it needs a C++ compiler and Tracy 0.11 or later, built with TRACY_ENABLE")
    return()
endif()

add_executable(tracy main.c)
target_link_libraries(tracy PRIVATE ts::ts Tracy::TracyClient)
