# The archive may end up inside a shared object.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
add_compile_options(${TS_LIBRARY_WARNINGS})

# What it takes to include a header from src/.
add_library(ts_internal INTERFACE)
target_include_directories(ts_internal INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")

add_subdirectory(platform)
set(TS_PLATFORM_LIBRARIES ${TS_PLATFORM_LIBRARIES} PARENT_SCOPE)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
list(FILTER sources EXCLUDE REGEX "^(platform|audit)/")
if(NOT TS_SAFETY_CHECKS)
    list(FILTER sources EXCLUDE REGEX "^harness/")
    list(APPEND sources harness/api.c)
    if(TS_RULES_NEED_HARNESS)
        foreach(file blockage census cycles dump net open_guards ready rules spins stall threads visit waits)
            list(APPEND sources harness/${file}.c)
        endforeach()
    endif()
endif()

# x86's usual way to a thread-local in position-independent code saves registers as for a call, which
# is a quarter of a TS_CHECK's instructions.
if(TS_SAFETY_CHECKS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    include(CheckCCompilerFlag)
    check_c_compiler_flag(-mtls-dialect=gnu2 TS_HAVE_TLS_DESCRIPTORS)
    if(TS_HAVE_TLS_DESCRIPTORS AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
        set_property(SOURCE harness/check.c APPEND PROPERTY COMPILE_OPTIONS -mtls-dialect=gnu2)
    endif()
endif()

# The shared libraries of every configuration are installed in one folder, so only Release has the bare name.
get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(BUILD_SHARED_LIBS AND is_multi_config)
    foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES)
        string(TOUPPER "${configuration}" configuration)
        if(NOT configuration STREQUAL "RELEASE" AND NOT CMAKE_${configuration}_POSTFIX)
            string(TOLOWER "-${configuration}" CMAKE_${configuration}_POSTFIX)
        endif()
    endforeach()
endif()

add_library(ts ${sources} platform/flavour.c ${TS_PLATFORM_OBJECTS})
add_library(ts::ts ALIAS ts)
add_library(ts::${TS_FLAVOUR} ALIAS ts)
set_target_properties(ts PROPERTIES
    EXPORT_NAME ${TS_FLAVOUR}
    LINKER_LANGUAGE C
    DEFINE_SYMBOL TS_BUILDING_SHARED
    ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_include_directories(ts PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_definitions(ts PUBLIC TS_SAFETY_CHECKS=${TS_CHECKS_VALUE} ${TS_RULES_DEFINITION})
foreach(language IN ITEMS C CXX)
    target_compile_options(ts INTERFACE "$<$<COMPILE_LANG_AND_ID:${language},GNU,Clang>:${TS_USER_COMPILE_OPTIONS}>")
endforeach()
target_link_libraries(ts PRIVATE ${TS_PLATFORM_LIBRARIES})
if(MSVC)
    target_compile_features(ts PUBLIC c_std_11) # other compilers have _Generic by default
endif()

# Not linked, which would make ts_internal a part of the archive's exported interface.
foreach(property INCLUDE_DIRECTORIES COMPILE_OPTIONS)
    set_property(TARGET ts APPEND PROPERTY ${property} "$<TARGET_PROPERTY:ts_internal,INTERFACE_${property}>")
endforeach()
target_include_directories(ts SYSTEM PRIVATE "$<TARGET_PROPERTY:ts_internal,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>")

if(BUILD_SHARED_LIBS)
    # libts.so.0 belongs to tslib. Before 1.0, each minor version may change the ABI.
    set_target_properties(ts PROPERTIES
        OUTPUT_NAME ts-${TS_FLAVOUR}
        VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    target_compile_definitions(ts INTERFACE TS_SHARED)
    if(MINGW)
        target_link_options(ts PRIVATE -static-libgcc)
    elseif(CMAKE_C_COMPILER_ID STREQUAL "GNU")
        # This leaves TSan's runtime to the program, as Clang does. Loaded after the C library, it would crash.
        target_link_options(ts PRIVATE -static-libtsan)
    endif()
endif()

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/audit/CMakeLists.txt")
    add_subdirectory(audit)
endif()
