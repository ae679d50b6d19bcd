# Defines ts::checked and ts::shipping, whichever are installed, and ts::ts as the first of them.
# The components `checked` and `shipping` insist on one. ts::audit is always defined, and refuses to be
# linked unless TS_AUDIT_AVAILABLE; the component `audit` insists on that.
if(CMAKE_VERSION VERSION_LESS 3.18)
    set(ts_FOUND FALSE)
    set(ts_NOT_FOUND_MESSAGE "ts needs CMake 3.18 or later.")
    return()
endif()

if(NOT WIN32)
    include(CMakeFindDependencyMacro)
    find_dependency(Threads)
endif()

foreach(ts_flavour IN ITEMS checked shipping)
    include("${CMAKE_CURRENT_LIST_DIR}/ts-${ts_flavour}-targets.cmake" OPTIONAL)
    if(TARGET ts::${ts_flavour})
        set(ts_${ts_flavour}_FOUND TRUE)
        if(NOT TARGET ts::ts)
            add_library(ts::ts ALIAS ts::${ts_flavour})
        endif()
    endif()
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/ts-audit.cmake")
ts_audit_obstacle(ts_no_audit_because "${ts_checked_FOUND}")
if(NOT ts_no_audit_because AND NOT TARGET ts::audit_runtime)
    set(ts_no_audit_because "this ts was built without it")
endif()
if(NOT TARGET ts::audit)
    ts_add_audit_target("${ts_no_audit_because}" ts::audit_runtime "${CMAKE_CURRENT_LIST_DIR}/ts-audit-prelude.h")
endif()
set(ts_audit_FOUND ${TS_AUDIT_AVAILABLE})

foreach(ts_flavour IN LISTS ts_FIND_COMPONENTS)
    if(ts_flavour STREQUAL "audit" AND ts_FIND_REQUIRED_audit AND NOT ts_audit_FOUND)
        set(ts_FOUND FALSE)
        set(ts_NOT_FOUND_MESSAGE "ts::audit is not available because ${ts_no_audit_because}.")
    elseif(ts_FIND_REQUIRED_${ts_flavour} AND NOT ts_${ts_flavour}_FOUND)
        set(ts_FOUND FALSE)
        set(ts_NOT_FOUND_MESSAGE "The ${ts_flavour} library is not installed in this prefix. \
A build with TS_SAFETY_CHECKS=ON installs `checked`, and one with OFF installs `shipping`.")
    endif()
endforeach()
