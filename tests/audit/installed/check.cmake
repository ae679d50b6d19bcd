# Installs the build in TS_BUILD, and uses its ts::audit from another project with the same compiler
# and flags. Unless AVAILABLE, that must be refused with the reason.
set(work "${TS_BUILD}/tests/audit/installed")
file(REMOVE_RECURSE "${work}")

function(expect outcome pattern)
    execute_process(COMMAND ${ARGN} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
    set(actual fails)
    if(status EQUAL 0)
        set(actual passes)
    endif()
    if(NOT actual STREQUAL outcome OR NOT "${output}" MATCHES "${pattern}")
        message(FATAL_ERROR "Expected that this ${outcome} with \"${pattern}\": ${ARGN}\n${output}")
    endif()
endfunction()

load_cache("${TS_BUILD}" READ_WITH_PREFIX ts_ CMAKE_C_COMPILER CMAKE_C_FLAGS CMAKE_GENERATOR)
set(configure "${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}" -B "${work}/build" -G "${ts_CMAKE_GENERATOR}"
    "-DCMAKE_PREFIX_PATH=${work}/prefix" "-DCMAKE_C_COMPILER=${ts_CMAKE_C_COMPILER}"
    "-DCMAKE_C_FLAGS=${ts_CMAKE_C_FLAGS}" -DCMAKE_BUILD_TYPE=Release)
expect(passes "" "${CMAKE_COMMAND}" --install "${TS_BUILD}" --prefix "${work}/prefix")
if(NOT AVAILABLE)
    expect(fails "audit is not available because it (needs|cannot)" ${configure})
    return()
endif()

set(game "${work}/build/game")
expect(passes "" ${configure})
expect(passes "" "${CMAKE_COMMAND}" --build "${work}/build")
expect(passes "^$" "${game}")
expect(fails "undeclared read: .* object \"score\"" "${game}" keep)
expect(passes "^ts: unused: [^\n]* only read it in 2 runs\n$" "${CMAKE_COMMAND}" -E env TS_AUDIT_UNUSED=2 "${game}")
expect(fails "TS_AUDIT_UNUSED is \"-1\"" "${CMAKE_COMMAND}" -E env TS_AUDIT_UNUSED=-1 "${game}")
expect(fails "because it cannot be combined with a sanitizer" ${configure} -DGAME_LINK_OPTIONS=-fsanitize=address)
