option(TS_BUILD_MODELS "Build the models in tests/model, which need Clang and Relacy" OFF)
if(NOT TS_BUILD_MODELS)
    return()
endif()

enable_language(CXX)
find_path(TS_RELACY_INCLUDE_DIR relacy/relacy.hpp REQUIRED DOC "The folder that holds relacy/relacy.hpp")
if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR TS_SAFETY_CHECKS)
    message(FATAL_ERROR "The models need Clang on Linux, and TS_SAFETY_CHECKS=OFF")
endif()

# This folder comes first, so that its platform/ and sanitizer/ hide the real ones.
include_directories(. "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
add_compile_definitions(TS_SAFETY_CHECKS=0)
add_compile_options(-g)

# What runs under the checker: the library's own sources and the models. ThreadSanitizer's hooks report
# their plain accesses; its runtime is not linked.
get_target_property(library_sources ts SOURCES)
list(FILTER library_sources INCLUDE REGEX "\\.c$")
list(TRANSFORM library_sources PREPEND "${PROJECT_SOURCE_DIR}/src/")
file(GLOB model_sources CONFIGURE_DEPENDS models/*.c)
add_library(model_subject STATIC ${library_sources} ${model_sources})
target_compile_options(model_subject PRIVATE -O1 -fsanitize=thread -fno-sanitize-thread-func-entry-exit -femulated-tls
    -Wno-unused-value)
target_compile_definitions(model_subject PRIVATE TSI_DEQUE_CAPACITY=2 TSI_QUEUE_CAPACITY=2 TSI_LINEAGE_BUCKETS=1
    TSI_MOST_SEATS_ON_ONE_QUEUE=2 __errno_location=model_errno)

# The heap tells AddressSanitizer which of its blocks are free, and so tells the checker.
target_compile_definitions(model_subject PRIVATE __SANITIZE_ADDRESS__)

add_executable(model checker/checker.cpp checker/machine.c checker/main.c)
target_include_directories(model SYSTEM PRIVATE "${TS_RELACY_INCLUDE_DIR}")
target_compile_features(model PRIVATE cxx_std_17)
target_compile_options(model PRIVATE -U_FORTIFY_SOURCE) # Relacy switches stacks with _longjmp
target_link_libraries(model PRIVATE model_subject ts_platform)
target_link_options(model PRIVATE -no-pie LINKER:--allow-multiple-definition
    "LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/checker/statics.ld")

foreach(source IN LISTS model_sources)
    cmake_path(GET source STEM name)
    add_test(NAME model/${name} COMMAND model ${name})
endforeach()
set_tests_properties(model/misuse PROPERTIES PASS_REGULAR_EXPRESSION "misuse: use of freed memory")

add_executable(model_ranks ranks.c)
target_link_libraries(model_ranks PRIVATE ts)
add_test(NAME model/ranks_access_async_run COMMAND model_ranks access async run)
add_test(NAME model/ranks_async_run_access COMMAND model_ranks async run access)
add_test(NAME model/ranks_run_access_async COMMAND model_ranks run access async)
add_test(NAME model/ranks_without_passing COMMAND model_ranks child child child)
set_tests_properties(model/ranks_without_passing PROPERTIES PASS_REGULAR_EXPRESSION "^deadlock")

add_custom_target(models DEPENDS model model_ranks)
