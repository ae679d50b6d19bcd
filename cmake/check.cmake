# Finds Check, as the target ts_check. One that CMake built (vcpkg, the cross builds) has a package file,
# and a distribution's has a pkg-config file.
add_library(ts_check INTERFACE)
find_package(check CONFIG QUIET)
if(TARGET Check::check)
    # Its package file leaves out the threads that it was built with.
    target_link_libraries(ts_check INTERFACE Check::check $<$<BOOL:${MINGW}>:winpthread>)
elseif(TARGET Check::checkShared)
    target_link_libraries(ts_check INTERFACE Check::checkShared)
else()
    find_package(PkgConfig QUIET)
    if(PKG_CONFIG_FOUND)
        pkg_check_modules(Check QUIET IMPORTED_TARGET check)
    endif()
    if(NOT TARGET PkgConfig::Check)
        message(FATAL_ERROR "The tests need Check: `check` and `pkg-config` on Debian and Ubuntu. For the mingw, "
            "aarch64 and musl presets, run `sh cmake/dev.sh check PRESET`. Or set TS_BUILD_TESTS=OFF.")
    endif()
    target_link_libraries(ts_check INTERFACE PkgConfig::Check)
endif()
