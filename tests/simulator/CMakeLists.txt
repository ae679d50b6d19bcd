# The models' folder checks that this is Clang on Linux, with no safety checks.
if(NOT TS_BUILD_MODELS)
    return()
endif()
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-g)

# What runs on the virtual machine: the library's own sources and the workloads. The hooks of sanitizer coverage
# report their loads, stores and basic blocks; no runtime is linked. This folder's platform/ hides the real one.
get_target_property(library_sources ts SOURCES)
list(FILTER library_sources INCLUDE REGEX "\\.c$")
list(TRANSFORM library_sources PREPEND "${PROJECT_SOURCE_DIR}/src/")
add_library(simulated OBJECT ${library_sources} workloads.c)
target_include_directories(simulated PUBLIC . "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(simulated PUBLIC TS_SAFETY_CHECKS=0)
target_compile_definitions(simulated PRIVATE __errno_location=machine_errno)
target_compile_options(simulated PRIVATE -femulated-tls -Wno-unused-value
    -fsanitize-coverage=bb,no-prune,trace-pc,trace-loads,trace-stores)

add_executable(simulate main.c machine/cores.c machine/hot.c machine/memory.c machine/system.c)
target_link_libraries(simulate PRIVATE simulated ts_platform)
target_link_options(simulate PRIVATE -no-pie LINKER:--allow-multiple-definition
    LINKER:--wrap=tsi_lock_acquire_contended)

add_executable(simulate_native main.c native.c workloads.c)
target_link_libraries(simulate_native PRIVATE ts)

add_custom_target(simulator DEPENDS simulate simulate_native)
add_test(NAME simulator/short COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check.py" "$<TARGET_FILE:simulate>" --short)
