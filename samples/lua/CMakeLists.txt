option(TS_REQUIRE_LUA "Fail if the Lua sample cannot be built" OFF)

# A cross build, or one against another C library, may find the host's copy; so try linking it.
include(CheckCSourceCompiles)
find_path(TS_LUA_INCLUDE_DIR lua.h PATH_SUFFIXES lua5.4 lua54)
find_library(TS_LUA_LIBRARY NAMES lua5.4 lua-5.4 lua54 lua)
if(TS_LUA_INCLUDE_DIR AND TS_LUA_LIBRARY)
    set(CMAKE_REQUIRED_INCLUDES "${TS_LUA_INCLUDE_DIR}")
    set(CMAKE_REQUIRED_LIBRARIES "${TS_LUA_LIBRARY}" ${CMAKE_DL_LIBS})
    set(CMAKE_REQUIRED_QUIET ON)
    if(UNIX)
        list(APPEND CMAKE_REQUIRED_LIBRARIES m)
    endif()
    check_c_source_compiles([[
        #include <lauxlib.h>
        _Static_assert(LUA_VERSION_NUM == 504, "Lua 5.4");
        int main(void) { return !lua_newuserdatauv(luaL_newstate(), 1, 0); }]] TS_LUA_LINKS)
endif()

if(NOT TS_LUA_LINKS)
    if(TS_REQUIRE_LUA)
        message(FATAL_ERROR "TS_REQUIRE_LUA is on, but Lua 5.4 (liblua5.4-dev) was not found")
    endif()
    message(STATUS "samples: no lua_scripts, since Lua 5.4 was not found")
    return()
endif()

add_executable(lua_scripts lua_scripts.c)
set_target_properties(lua_scripts PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/..")
target_include_directories(lua_scripts SYSTEM PRIVATE "${TS_LUA_INCLUDE_DIR}")
target_link_libraries(lua_scripts PRIVATE ts::ts ${CMAKE_REQUIRED_LIBRARIES})
add_sample_test(lua lua_scripts)
if(TS_BUILD_TESTS AND TS_SAFETY_CHECKS)
    add_sample_test(lua.shuffled lua_scripts)
    set_tests_properties(sample.lua.shuffled PROPERTIES ENVIRONMENT TS_SHUFFLE=7)
endif()
