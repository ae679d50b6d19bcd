# Tracy's client announces itself on the network as it starts, so this sample is not run as a test.
find_package(Tracy CONFIG QUIET)
if(NOT TARGET Tracy::TracyClient)
    message(STATUS "samples: no tracy, since Tracy's client library was not found")
    return()
endif()

enable_language(CXX) # its package asks for C++ features
add_executable(tracy main.c)
target_link_libraries(tracy PRIVATE ts::ts Tracy::TracyClient)
