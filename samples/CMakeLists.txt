add_compile_options($<$<C_COMPILER_ID:MSVC>:/Zc:preprocessor>)

# Every sample checks its own result, and exits with 0 only if it is right.
function(add_sample_test name)
    if(TS_BUILD_TESTS)
        add_test(NAME sample.${name} COMMAND ${ARGN})
        set_tests_properties(sample.${name} PROPERTIES TIMEOUT 120 LABELS sample)
    endif()
endfunction()

if(NOT MSVC)
    # A compiler may otherwise fuse a multiply and an add in one copy of a loop and not in another.
    add_compile_options(-ffp-contract=off)
endif()

file(GLOB files CONFIGURE_DEPENDS *.c)
foreach(file IN LISTS files)
    cmake_path(GET file STEM sample)
    add_executable(${sample} ${sample}.c)
    target_link_libraries(${sample} PRIVATE ts::ts $<$<BOOL:${UNIX}>:m>)
    add_sample_test(${sample} ${sample})
endforeach()

# A sample that needs another library has a folder and a CMakeLists.txt of its own.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory("${folder}")
endforeach()

file(GLOB game_frame_sources CONFIGURE_DEPENDS game_frame/*.c)
add_executable(game_frame ${game_frame_sources})
target_link_libraries(game_frame PRIVATE ts::ts $<$<BOOL:${UNIX}>:m>)

# Long enough for tile loads and route queries both to complete and to be cancelled.
set(short_game game_frame --entities 200 --frames 60)
add_sample_test(game_frame.workerless ${short_game} --workerless)
foreach(workers 1 2 8)
    add_sample_test(game_frame.${workers} ${short_game} --workers ${workers})
endforeach()
add_sample_test(game_frame.smallest game_frame --entities 1 --frames 1)

# Every platform must compute what x86-64 Linux recorded, after each node. CONTRIBUTING.md says how to record it anew.
set(digest "${CMAKE_CURRENT_SOURCE_DIR}/game_frame/x86-64.digest")
set(digested_game game_frame --entities 100 --frames 8 --workers 2)
if(TS_BUILD_TESTS)
    add_sample_test(game_frame.digest ${digested_game})
    set_tests_properties(sample.game_frame.digest PROPERTIES ENVIRONMENT "TS_DIGEST_CHECK=${digest}"
        PASS_REGULAR_EXPRESSION "56 of the recording's 56 runs checked" FAIL_REGULAR_EXPRESSION "the recording lacks")
    list(POP_FRONT digested_game)
    add_custom_target(record_game_frame
        COMMAND "${CMAKE_COMMAND}" -E env "TS_DIGEST_RECORD=${digest}" $<TARGET_FILE:game_frame> ${digested_game})
endif()

function(add_usage_test name expected)
    add_sample_test(game_frame.${name} game_frame ${ARGN})
    set_tests_properties(sample.game_frame.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endfunction()

if(TS_BUILD_TESTS AND TS_SAFETY_CHECKS)
    add_sample_test(game_frame.shuffled game_frame --entities 50 --frames 3)
    set_tests_properties(sample.game_frame.shuffled PROPERTIES ENVIRONMENT TS_SHUFFLE=7)
    add_usage_test(bad_shuffle_seed "TS_SHUFFLE is \"soon\", which is not a whole number" --entities 1 --frames 1)
    set_tests_properties(sample.game_frame.bad_shuffle_seed PROPERTIES ENVIRONMENT TS_SHUFFLE=soon)
endif()

if(TS_BUILD_TESTS)
    set_tests_properties(sample.game_frame.workerless PROPERTIES FAIL_REGULAR_EXPRESSION " 0 (completed|cancelled)")
    add_usage_test(help "Usage: game_frame" --help)
    add_usage_test(unknown_flag "unknown flag \"--fast\"" --fast)
    add_usage_test(missing_value "--frames needs a value" --frames)
    add_usage_test(negative_value "--entities takes a whole number from 1 to 1000000, not \"-5\"" --entities -5)
    add_usage_test(huge_value "--workers takes a whole number from 1 to 1024" --workers 99999999999999999999)
    add_usage_test(both_modes "not both" --workers 2 --workerless)
    add_usage_test(bad_report "could not create \"no/such/folder.html\"" --frames 1 --report no/such/folder.html)
    add_usage_test(report "Predicted from one worker: .*with a latency of .*The report is in report.html.*Perfetto is in report.json"
        --entities 50 --frames 3 --report report.html --json report.json)
    add_usage_test(bad_path "cannot write \"no/such/folder.dot\"" --dot no/such/folder.dot)
endif()
