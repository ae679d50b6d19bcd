# TS_WARNINGS applies to all of the project's C; TS_LIBRARY_WARNINGS adds to it in src/.
if(MSVC)
    # Padding for _Alignas (4324), flexible array members (4200), constant conditions in macros (4127) and
    # non-constant initialisers (4204, 4221) are all plain C11.
    set(TS_WARNINGS /W4 /wd4127 /wd4200 /wd4204 /wd4221 /wd4324)
    set(TS_LIBRARY_WARNINGS "")
    add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
    set(TS_WARNINGS -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla)
    set(TS_LIBRARY_WARNINGS -Wpedantic -Wconversion -Wsign-conversion -Wmissing-prototypes -Wundef -Wformat=2
        -Wwrite-strings -Wpointer-arith -Wdouble-promotion -Wimplicit-fallthrough)
    # In C an enumerator is an int, and the usual way to name a constant.
    if(CMAKE_C_COMPILER_ID MATCHES "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 11)
        list(APPEND TS_LIBRARY_WARNINGS -Wno-enum-float-conversion)
    endif()
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${TS_WARNINGS}>")

# GCC warns that TSan does not model a fence. No data is published by a fence alone.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 11)
    add_compile_options(-Wno-tsan)
endif()
